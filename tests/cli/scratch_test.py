"""Removal of the scratch directories that a killed job left."""

import os
import signal
import subprocess
import time
from pathlib import Path

from support import CommandTest, build_command, write_file


class ScratchTest(CommandTest):
    def wait_until(self, predicate):
        deadline = time.monotonic() + 60
        while not predicate():
            self.assertLess(time.monotonic(), deadline, "timeout")
            time.sleep(0.02)

    def test_next_job_removes_only_the_directories_of_killed_jobs(self):
        write_file("in.txt", "a\n")
        write_file("scratch/millrace-output/file", "mine")
        write_file("mapper.sh", "touch started; exec sleep 120")
        job = subprocess.Popen(
            build_command(
                "millrace streaming --scratch scratch --quiet -input in.txt -output out "
                "-mapper 'sh mapper.sh' -file mapper.sh"
            ),
            stdin=subprocess.DEVNULL,
        )
        self.addCleanup(job.wait)
        self.addCleanup(job.kill)
        self.wait_until(lambda: any(Path("scratch").rglob("started")))
        next_job = "millrace wordcount in.txt --scratch scratch"
        self.get_output(next_job)
        self.assertTrue(any(Path("scratch").rglob("started")))

        # A scheduler or the OOM killer also kills the child processes that would clean up.
        job.send_signal(signal.SIGSTOP)
        for children in Path(f"/proc/{job.pid}/task").glob("*/children"):
            for child in children.read_text().split():
                os.kill(int(child), signal.SIGKILL)
        job.kill()
        job.wait()
        self.assertTrue(any(Path("scratch").rglob("started")))
        self.get_output(next_job)
        self.assertEqual(os.listdir("scratch"), ["millrace-output"])
        self.assertEqual(Path("scratch/millrace-output/file").read_text(), "mine")
