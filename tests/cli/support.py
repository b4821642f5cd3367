"""Base class for tests that run the built programs in a temporary working directory.

MILLRACE_BIN_DIR is the directory of the programs, and MILLRACE_MPIEXEC is the launcher.
"""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path


def write_file(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def build_command(command, rank_count=1):
    """Returns the argument list for `command`, whose first word is a path in MILLRACE_BIN_DIR."""
    program, *arguments = shlex.split(command)
    launcher = [os.environ["MILLRACE_MPIEXEC"], "-np", str(rank_count)] if rank_count > 1 else []
    return [*launcher, os.path.join(os.environ["MILLRACE_BIN_DIR"], program), *arguments]


class CommandTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)

    def run_command(self, command, rank_count=1, **environment):
        return subprocess.run(
            build_command(command, rank_count),
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=120,
            check=False,
        )

    def get_output(self, command, rank_count=1, **environment):
        result = self.run_command(command, rank_count, **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_output(self, command, expected, rank_count=1, **environment):
        self.assertEqual(self.get_output(command, rank_count, **environment), expected)

    def assert_fails(self, command, expected_message, rank_count=1, **environment):
        result = self.run_command(command, rank_count, **environment)
        self.assertIn(result.returncode, (1, 2), result.stderr)
        self.assertIn(expected_message, result.stderr)
        self.assertEqual(result.stdout, "")
