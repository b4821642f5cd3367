"""Jobs with several outputs; see programs/write_outputs.cpp for the job and its faults."""

import gzip
import os
import re
from pathlib import Path

import h5py
from support import CommandTest, write_file

LINES = [f"line{number}" + "x" * (number % 7) for number in range(200)]
TABLE = "text\tsize\n" + "".join(f"{line}\t{len(line)}\n" for line in LINES)
PATHS = ["extra", "extra.csv.gz", "extra.h5"]
JOB = f"tests/write_outputs copy in.txt -D paths={':'.join(PATHS)} -D millrace.split_bytes=256"
CHECKPOINTED_JOB = f"{JOB} -o out --checkpoint-every 0"


def read_parts(directory):
    return "".join(path.read_text() for path in sorted(Path(directory).glob("part-*")))


class MultipleOutputsTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_file("in.txt", "\n".join(LINES))

    def assert_additional_outputs(self):
        self.assertEqual(read_parts("extra"), TABLE)
        self.assertTrue(Path("extra/_SUCCESS").exists())
        csv_text = gzip.decompress(Path("extra.csv.gz").read_bytes()).decode()
        self.assertEqual(csv_text, TABLE.replace("\t", ","))
        with h5py.File("extra.h5") as file:
            self.assertEqual(file["text"].asstr()[:].tolist(), LINES)
            self.assertEqual(file["size"][:].tolist(), [len(line) for line in LINES])

    def assert_all_outputs(self):
        self.assert_additional_outputs()
        self.assertEqual(read_parts("out"), TABLE)
        self.assertEqual(sorted(os.listdir()), [*PATHS, "in.txt", "out"])

    def list_visible_outputs(self):
        return [path for path in [*PATHS, "out"] if Path(path).exists()]

    def test_each_output_has_its_format(self):
        self.get_output(f"{JOB} -o out --parts 2", rank_count=3)
        self.assert_all_outputs()
        self.assertEqual(len(list(Path("extra").glob("part-*"))), 2)

    def test_default_output_is_standard_output(self):
        self.assert_output(JOB, TABLE, rank_count=2)
        self.assert_additional_outputs()

    def test_existing_output_needs_overwrite(self):
        write_file("extra.h5", "original")
        self.assert_fails(f"{JOB} -o out", "extra.h5 exists")
        self.assertEqual(sorted(os.listdir()), ["extra.h5", "in.txt"])
        self.get_output(f"{JOB} -o out --overwrite")
        self.assert_all_outputs()

    def test_job_resumes_within_each_output(self):
        environment = {"MILLRACE_CHECKPOINT_PERCENT": "100"}
        # Each attempt gets at most 150 of the 800 rows further.
        for _ in range(12):
            result = self.run_command(CHECKPOINTED_JOB, FAIL_AT_ROW="150", **environment)
            if result.returncode == 0:
                break
            self.assertIn("injected failure", result.stderr)
            self.assertEqual(self.list_visible_outputs(), [])
        self.assert_all_outputs()

    def test_job_resumes_with_another_rank_count(self):
        environment = {"MILLRACE_CHECKPOINT_PERCENT": "100"}
        self.assert_fails(CHECKPOINTED_JOB, "injected failure", FAIL_AT_ROW="550", **environment)
        result = self.run_command(CHECKPOINTED_JOB, rank_count=3)
        row_counts = map(int, re.findall(r"rows written: (\d+)", result.stderr))
        self.assertIn(sum(row_counts), range(251, 400), result.stderr)
        self.assert_all_outputs()

    def test_rerun_after_a_kill_between_commits(self):
        for target, committed in (("/extra", PATHS[1:]), ("/out", PATHS)):
            with self.subTest(target=target):
                self.run_command(CHECKPOINTED_JOB, KILL_AT_COMMIT=target)
                self.assertEqual(self.list_visible_outputs(), committed)
        self.get_output(CHECKPOINTED_JOB, rank_count=2)
        self.assert_all_outputs()

    def test_rerun_keeps_an_output_that_was_modified_after_the_kill(self):
        self.run_command(f"{JOB} -o out", KILL_AT_COMMIT="/out")
        write_file("extra.h5", "modified")
        self.assert_fails(f"{JOB} -o out", "extra.h5 exists")
        self.assertEqual(Path("extra.h5").read_text(), "modified")

    def test_another_job_keeps_the_outputs_of_a_killed_job(self):
        self.run_command(f"{JOB} -o out", KILL_AT_COMMIT="/out")
        self.assert_fails(f"{JOB} -o other", "extra exists")
        self.assert_additional_outputs()

    def test_failed_commit_rolls_back_the_other_outputs(self):
        self.assert_fails(f"{JOB} -o out", "cannot create out", FAIL_AT_COMMIT="/out")
        self.assertEqual(os.listdir(), ["in.txt"])

    def test_overlapping_paths_are_rejected(self):
        os.symlink(".", "link")
        for paths, message in (
            ("a.csv:./a.csv", "./a.csv: it is the same path as the job's output a.csv"),
            ("link/out/", "is the same path as the job's output out"),
            ("out/a.csv", "is inside the job's output out"),
            (".", "contains the job's output out"),
        ):
            with self.subTest(paths=paths):
                job = f"tests/write_outputs copy in.txt -D paths={paths} -o out --overwrite"
                self.assert_fails(job, message)
                self.assertEqual(sorted(os.listdir()), ["in.txt", "link"])

    def test_output_cannot_replace_an_input(self):
        job = "tests/write_outputs copy in.txt -D paths=./in.txt -o out --overwrite"
        self.assert_fails(job, "cannot overwrite ./in.txt: the job reads in.txt", rank_count=2)
        self.assertEqual(Path("in.txt").read_text(), "\n".join(LINES))
