"""Start-up: the MPI session, standard descriptors, launchers, limits and checkpoint settings."""

import json
import os
import subprocess
from pathlib import Path

from support import CommandTest, build_command, write_file


def run_in_shell(script, command):
    """Runs `script`, in which "$@" is `command`."""
    return subprocess.run(
        ["bash", "-c", script, "bash", *build_command(command)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def read_budget(output_directory):
    report = json.loads(Path(output_directory, "_report.json").read_text())
    return report["by_rank"][0]["budget_bytes"]


class StartupTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_file("in", "b\na\n")

    def test_a_run_without_launcher_creates_no_session_directory(self):
        os.mkdir("tmp")
        os.utime("tmp", (0, 0))
        directory = os.path.abspath("tmp")
        self.assert_output(
            "millrace sort in --scratch .",
            "a\nb\n",
            TMPDIR=directory,
            OMPI_MCA_orte_tmpdir_base=directory,
        )
        self.assertEqual(os.stat("tmp").st_mtime, 0)

    def test_closed_standard_input_is_an_error_only_if_it_is_read(self):
        for path, expected_message in (("-", "standard input"), ("/dev/stdin", "/dev/stdin")):
            with self.subTest(path=path):
                result = run_in_shell('"$@" <&-', f"millrace sort {path}")
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn(expected_message, result.stderr)
        self.assertEqual(run_in_shell('"$@" <&-', "millrace sort in").stdout, "a\nb\n")

    def test_closed_standard_output_is_an_error(self):
        result = run_in_shell('"$@" >&-', "millrace sort in")
        self.assertEqual(result.returncode, 1)
        self.assertIn("standard output", result.stderr)

    def test_output_file_is_written_with_all_standard_descriptors_closed(self):
        result = run_in_shell('"$@" <&- >&- 2>&-', "millrace sort in -o out.txt")
        self.assertEqual((result.returncode, Path("out.txt").read_text()), (0, "a\nb\n"))

    def test_independent_slurm_tasks_need_the_standalone_variable(self):
        step = {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "0"}
        self.assert_fails("millrace sort in", "set MILLRACE_STANDALONE=1", **step)
        self.assert_output("millrace sort in", "a\nb\n", MILLRACE_STANDALONE="1", **step)

    def test_standalone_processes_under_mpirun_each_run_the_job(self):
        self.assert_output("millrace sort in", "a\nb\n" * 2, 2, MILLRACE_STANDALONE="1")

    def test_standalone_tasks_divide_the_memory_of_their_node(self):
        self.get_output(
            "millrace sort in -o out",
            MILLRACE_STANDALONE="1",
            SLURM_GTIDS="4,5,6",
            SLURM_MEM_PER_NODE="400",
        )
        self.assertEqual(read_budget("out"), (400 * 3 // 4 // 3 - 64) << 20)

    def test_checkpoints_take_a_bounded_share_of_the_run_time(self):
        """The last row fails the job, which leaves one data file per checkpoint."""
        write_file("in", "k\t1234567\n" * 200 + "k\tinvalid\n")
        file_counts = []
        for output, percent in (("unbounded", "100"), ("default", "")):
            self.assert_fails(
                "millrace sort in --column 2 --numeric -D millrace.split_bytes=10 "
                f"--checkpoint-every 0 -o {output}",
                "is not a number",
                MILLRACE_CHECKPOINT_PERCENT=percent,
            )
            file_counts.append(len(list(Path(f".{output}.millrace").rglob("*"))))
        self.assertGreaterEqual(file_counts[0], 200)
        self.assertLess(file_counts[1], 100)

    def test_checkpoint_percent_is_validated(self):
        for percent in ("0", "101", "half"):
            self.assert_fails(
                "millrace sort in", "from 1 to 100", MILLRACE_CHECKPOINT_PERCENT=percent
            )
