"""`--on-error skip` omits malformed rows, and `--rejects` lists them."""

import csv
import gzip
import os
import signal
import subprocess
import time
from pathlib import Path

from support import CommandTest, build_command, write_file

SUM_JOB = "millrace aggregate in --by k --sum v --on-error skip"


def read_rejects(path, delimiter="\t"):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def list_positions(path):
    return [(row["file"], int(row["line"])) for row in read_rejects(path)]


def generate_table(row_count):
    """Returns CSV text, the sum of its valid rows, and the line numbers of the others."""
    lines, total, line_numbers = ["k,note,v"], 0, []
    malformed_rows = {3: "a,x", 5: "a,x,oops", 8: "a,x,1,2", 11: 'a,"x"y,1'}
    for index in range(row_count):
        if index >= 150 and index % 13 in malformed_rows:
            lines.append(malformed_rows[index % 13])
            line_numbers.append(len(lines))
        else:
            lines += ['a,"two', f'lines",{index}'] if index % 7 == 0 else [f"a,x,{index}"]
            total += index
    return "\n".join(lines) + "\n", total, line_numbers


class RejectsTest(CommandTest):
    def test_rejects_are_independent_of_splits_and_ranks(self):
        text, total, line_numbers = generate_table(1500)
        write_file("in/a.csv", text)
        write_file("in/b.csv.gz", gzip.compress(text.encode()))
        expected = [(file, line) for file in ("in/a.csv", "in/b.csv.gz") for line in line_numbers]
        for rank_count, split_bytes in ((1, 1 << 20), (3, 500)):
            self.assert_output(
                f"{SUM_JOB} --rejects bad{rank_count} -D millrace.split_bytes={split_bytes}",
                f"k\tsum_v\na\t{2 * total}\n",
                rank_count,
            )
        self.assertEqual(list_positions("bad1"), expected)
        self.assertEqual(Path("bad1").read_bytes(), Path("bad3").read_bytes())
        reasons = {row["reason"] for row in read_rejects("bad1")}
        self.assertIn("'oops' in column v is not a number", reasons)
        self.assertIn("4 fields, but the table has 3 columns", reasons)

    def test_skipped_rows_are_reported_in_quiet_mode(self):
        write_file("in/a.csv", 'k,v\n"a",1\n' + "a,1\n" * 200 + 'a,"2')
        result = self.run_command(f"{SUM_JOB} --quiet")
        self.assertEqual(result.stdout, "k\tsum_v\na\t201\n", result.stderr)
        self.assertIn("skipped 1 malformed row;", result.stderr)

    def test_short_row_among_the_first_rows_is_skipped(self):
        write_file("in/a.csv", "k,v\na,1\na\na,2\n")
        self.assert_fails(SUM_JOB.removesuffix(" --on-error skip"), "--on-error skip")
        self.assert_output(f"{SUM_JOB} --rejects bad.csv", "k\tsum_v\na\t3\n")
        self.assertEqual([row["line"] for row in read_rejects("bad.csv", ",")], ["3"])

    def test_json_lines_in_partitions_are_detected_and_skipped(self):
        write_file("in/k=a/rows", '{"v":1}\n{"v":"x"}\n{"v\n{"v":2}\n')
        self.assert_output(f"{SUM_JOB} --rejects bad", "k\tsum_v\na\t3\n")
        self.assertEqual(list_positions("bad"), [("in/k=a/rows", 2), ("in/k=a/rows", 3)])

    def test_policy_applies_to_joined_tables(self):
        write_file("left.csv", "id,a\n1,x\n2\n")
        write_file("right.csv", "id,b\n3\n1,y\n")
        for option in ("", "--shuffle"):
            self.assert_output(
                "millrace join left.csv --with right.csv:id --select a,b --on-error skip "
                f"--rejects bad.tsv --overwrite {option}",
                "a\tb\nx\ty\n",
                2,
            )
            self.assertCountEqual(list_positions("bad.tsv"), [("left.csv", 3), ("right.csv", 2)])

    def test_rejects_file_is_an_output(self):
        write_file("in/a.csv", "k,v\na,1\n")
        self.get_output(f"{SUM_JOB} --rejects bad.log")
        self.assertEqual(Path("bad.log").read_text(), "file\tline\treason\n")
        self.assert_fails(f"{SUM_JOB} --rejects bad.log", "bad.log exists")
        self.assert_fails(f"{SUM_JOB} --rejects in/a.csv --overwrite", "cannot overwrite")
        write_file("in/b.csv.gz", gzip.compress(b"k,v\na\n")[:-4])
        self.assert_fails(f"{SUM_JOB} --rejects other.log", "truncated")
        self.assertFalse(Path("other.log").exists())

    def test_rejects_survive_a_resume(self):
        text, total, line_numbers = generate_table(20_000)
        write_file("in/a.csv", text)
        job = f"{SUM_JOB} --rejects bad -o out.tsv -D millrace.split_bytes=100"
        environment = {"MILLRACE_CHECKPOINT_PERCENT": "100", "MILLRACE_ADVANCED_FILE": "advanced"}
        with subprocess.Popen(
            build_command(f"{job} --checkpoint-every 0 --quiet"),
            env={**os.environ, **environment},
            stderr=subprocess.DEVNULL,
        ) as process:
            # Each checkpoint creates the marker. The malformed rows start in split 14.
            for _ in range(20):
                while not Path("advanced").exists() and process.poll() is None:
                    time.sleep(0.001)
                Path("advanced").unlink(missing_ok=True)
            process.send_signal(signal.SIGUSR1)
        self.assertEqual(process.returncode, 75)
        self.assertFalse(Path("bad").exists())
        result = self.run_command(job, 2)
        self.assertIn("resum", result.stderr)
        self.assertIn(f"skipped {len(line_numbers)} malformed rows", result.stderr)
        self.assertEqual(Path("out.tsv").read_text(), f"k\tsum_v\na\t{total}\n")
        self.assertEqual(list_positions("bad"), [("in/a.csv", line) for line in line_numbers])

    def test_invalid_option_values_are_usage_errors(self):
        write_file("in/a.csv", "k,v\na,1\n")
        self.assert_fails("millrace aggregate in --count --on-error drop", "must be fail or skip")
        self.assert_fails("millrace aggregate in --count --format xml", "--format must be one of")
