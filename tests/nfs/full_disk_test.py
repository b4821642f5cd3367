"""`mpirun ... >file` where rank 0 may not duplicate mpirun's standard output."""

import os
import subprocess
from pathlib import Path

from support import CommandTest, build_command, write_file

ROWS = "".join(f"row{number:06}\n" for number in range(10_000))
CONFIGURATIONS = [("w", {}), ("w", {"DISK_LACKS_FALLOCATE": "1"}), ("a", {})]


class RedirectedOutputTest(CommandTest):
    def run_sort(self, mode, capacity, environment):
        """Runs the job between two other writes to the same open file, as a shell script would."""
        write_file("in.txt", ROWS)
        write_file("out.txt", "")
        with open("out.txt", mode + "b", buffering=0) as output:
            output.write(b"before\n")
            result = subprocess.run(
                build_command("millrace sort in.txt --quiet", rank_count=2),
                env={
                    **os.environ,
                    **environment,
                    "LD_PRELOAD": os.environ["PRELOAD_LIBRARY"],
                    "DISK_FILE": os.path.abspath("out.txt"),
                    "DISK_CAPACITY": str(capacity),
                },
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
                timeout=120,
                check=False,
            )
            output.write(b"after\n")
        return result

    def test_full_disk_fails_the_job(self):
        for mode, environment in CONFIGURATIONS:
            with self.subTest(mode=mode, **environment):
                result = self.run_sort(mode, len(ROWS) // 2, environment)
                self.assertEqual(result.returncode, 1)
                self.assertIn("cannot write standard output: No space left", result.stderr)

    def test_output_is_written_at_the_shared_offset(self):
        for mode, environment in CONFIGURATIONS:
            with self.subTest(mode=mode, **environment):
                result = self.run_sort(mode, len("before\n" + ROWS), environment)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(Path("out.txt").read_text(), f"before\n{ROWS}after\n")
