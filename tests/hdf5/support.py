"""Base class for HDF5 tests, which run the built programs in a temporary working directory.

MILLRACE_BIN_DIR is the directory of the programs, and MILLRACE_MPIEXEC is the launcher.
"""

import os
import shlex
import subprocess
import tempfile
import unittest


def split_rows(text):
    return [line.split("\t") for line in text.splitlines()]


class ProgramTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(directory.name)

    def run_command(self, command, rank_count=1):
        program, *arguments = shlex.split(command)
        launcher = [os.environ["MILLRACE_MPIEXEC"], "-np", str(rank_count)] if rank_count > 1 else []
        path = os.path.join(os.environ["MILLRACE_BIN_DIR"], program)
        return subprocess.run(
            [*launcher, path, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )

    def get_output(self, command, rank_count=1):
        result = self.run_command(command, rank_count)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_fails(self, command, expected_message, rank_count=1):
        result = self.run_command(command, rank_count)
        self.assertIn(result.returncode, (1, 2), result.stderr)
        self.assertIn(expected_message, result.stderr)
        self.assertNotIn("HDF5-DIAG", result.stderr)

    def write_file(self, path, text):
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
