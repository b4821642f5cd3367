"""Runs `millrace streaming` in a temporary directory."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

HADOOP_LIB = "org.apache.hadoop.mapred.lib."
ONE_MAP = "-D mapreduce.job.maps=1"


def write_file(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data.encode() if isinstance(data, str) else data)


def read_parts():
    return [part.read_bytes().decode("latin-1") for part in sorted(Path("out").glob("part-*"))]


def read_counters():
    return json.loads(Path("out/_report.json").read_text())["counters"]


class StreamingTest(unittest.TestCase):
    def setUp(self):
        self.directory = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.directory)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(self.directory)
        os.mkdir("scratch")

    def start_job(self, flags, ranks=1, launcher_options=""):
        """The input defaults to `in`, and the output to `out`."""
        arguments = shlex.split(flags)
        for flag, path in (("-input", "in"), ("-output", "out")):
            arguments += [] if flag in arguments else [flag, path]
        arguments = [
            os.environ["MILLRACE"],
            "streaming",
            "--scratch",
            "scratch",
            "--quiet",
            *arguments,
        ]
        if ranks > 1 or launcher_options:
            arguments[:0] = [
                os.environ["MILLRACE_MPIEXEC"],
                "-np",
                str(ranks),
                *launcher_options.split(),
            ]
        return subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def wait_for_job(self, job, status):
        """Asserts the job's exit status, and returns its standard error."""
        stderr = job.communicate(timeout=120)[1].decode(errors="replace")
        self.assertEqual(job.returncode, status, stderr)
        self.wait_until(lambda: not os.listdir("scratch"))
        return stderr

    def run_job(self, flags, ranks=1):
        """Returns the contents of the part files."""
        shutil.rmtree("out", ignore_errors=True)
        self.stderr = self.wait_for_job(self.start_job(flags, ranks), 0)
        return read_parts()

    def assert_fails(self, flags, expected_text, status=1, ranks=1):
        shutil.rmtree("out", ignore_errors=True)
        self.stderr = self.wait_for_job(self.start_job(flags, ranks), status)
        self.assertIn(expected_text, self.stderr)
        self.assertFalse(Path("out").exists())

    def wait_until(self, predicate):
        deadline = time.monotonic() + 30
        while not predicate():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
