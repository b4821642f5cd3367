"""Tests joins with hot keys, with a table that all ranks parse, and after an interruption."""

import json
import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from support import CommandTest, build_command, write_file


def write_rows(path, header, rows):
    write_file(path, "".join(f"{key},{value}\n" for key, value in [header, *rows]))


def read_result(directory):
    return "".join(path.read_text() for path in sorted(Path(directory).glob("part-*")))


def read_rank_metrics(directory, name):
    return [rank[name] for rank in json.loads(Path(directory, "_report.json").read_text())["by_rank"]]


class JoinScaleTest(CommandTest):
    def assert_lines(self, directory, expected):
        lines = read_result(directory).splitlines()[1:]
        self.assertEqual(len(lines), len(expected))
        for index, (line, expected_line) in enumerate(zip(lines, expected, strict=True)):
            if line != expected_line:
                self.fail(f"row {index} is {line!r}, not {expected_line!r}")

    def test_hot_key_is_divided_among_ranks(self):
        write_rows("many.csv", ("k", "m"), [("a", 0), *(("hot", i) for i in range(20_000)), ("y", 0)])
        write_rows("few.csv", ("k", "f"), [("a", 1), ("hot", 1), ("hot", 2), ("z", 1)])
        write_rows("none.csv", ("k", "f"), [("a", 1)])
        pairs = [f"hot\t{m}\t{f}" for m in range(20_000) for f in (1, 2)]
        unmatched = [f"hot\t{m}\t" for m in range(20_000)]
        full = ["a\t0\t1", *pairs, "y\t0\t", "z\t\t1"]
        full_unmatched = ["a\t0\t1", *unmatched, "y\t0\t"]
        for arguments, expected, matched_count in (
            ("many.csv --with few.csv:k --full --select k,m,f", full, 20_001),
            ("few.csv --with many.csv:k --full --select k,m,f", full, 3),
            ("none.csv --with many.csv:k --full --select k,m,f", full_unmatched, 1),
            ("many.csv --with few.csv:k --semi --select k", ["a"] + ["hot"] * 20_000, 20_001),
            ("few.csv --with many.csv:k --anti --select k", ["z"], 3),
        ):
            with self.subTest(arguments):
                command = f"millrace join {arguments} --shuffle -o out --overwrite"
                summary = self.run_command(f"{command} -D millrace.split_bytes=20000", 4).stderr
                self.assertRegex(summary, f"matched {matched_count:,}\\b".replace(",", ",?"))
                self.assert_lines("out", expected)
                sizes = read_rank_metrics("out", "shuffled_bytes")
                self.assertLess(max(sizes), 0.45 * sum(sizes), sizes)
                self.get_output(command)
                self.assert_lines("out", expected)

    def test_hot_key_stays_within_the_budget(self):
        # The key has more bytes than the budget and the fixed overhead of 64 MiB together.
        write_rows("many.csv", ("k", "m"), [("hot", "x" * 10_000)] * 10_000)
        write_rows("few.csv", ("k", "f"), [("hot", 1)])
        for tables in ("many.csv --with few.csv:k", "few.csv --with many.csv:k"):
            with self.subTest(tables):
                self.get_output(f"millrace join {tables} --shuffle --memory 16M -o out --overwrite")
                self.assertGreater(sum(path.stat().st_size for path in Path("out").iterdir()), 1e8)
                self.assertLess(max(read_rank_metrics("out", "peak_bytes")), (16 + 64) << 20)

    def test_large_table_is_parsed_by_all_ranks(self):
        rows = [(f"a key with many bytes {i % 3000}", f"{i}{'x' * 500}") for i in range(9000)]
        write_rows("table.csv", ("k", "v"), rows)
        write_rows("in.csv", ("k", "n"), [(rows[5][0], 1), ("absent", 2)])
        matched = [f"{key}\t1\t{value}" for key, value in rows[5::3000]]
        unmatched = [f"{key}\t\t{value}" for key, value in rows if key != rows[5][0]]
        command = "millrace join in.csv --with table.csv:k --full -o out --overwrite"
        for rank_count in (1, 3):
            self.get_output(f"{command} -D millrace.split_bytes=100000", rank_count)
            self.assert_lines("out", [*matched, "absent\t2\t", *unmatched])
            self.assertGreater(sum(read_rank_metrics("out", "lines")), len(rows))

    def fail_at_output_size(self, command, size):
        """Runs `command` with a checkpoint after each task, until a file exceeds `size`."""

        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        result = subprocess.run(
            build_command(f"{command} --checkpoint-every 0"),
            env={**os.environ, "MILLRACE_CHECKPOINT_PERCENT": "100"},
            preexec_fn=limit_file_size,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        self.assertIn("File too large", result.stderr)

    def test_full_join_resumes_on_other_ranks(self):
        # Only the first rows have a match, so the resumed job must restore which ones did.
        padding = "x" * 2000
        write_rows("in.csv", ("k", "n"), [(f"{i:04}", i) for i in range(6000)])
        write_rows("table.csv", ("k", "v"), [(f"{i:04}", i) for i in (*range(100), 9999)])
        expected = [f"{i:04}\t{i if i < 100 else ''}\t{padding}" for i in (*range(6000), 9999)]
        expected[-1] = f"9999\t9999\t{padding}"
        command = (
            f"millrace join in.csv --with table.csv:k --full --select \"k, v, '{padding}' as p\" "
            "-D millrace.split_bytes=10000 -o out"
        )
        self.fail_at_output_size(command, 8 << 20)
        self.assertIn("resum", self.run_command(command, 3).stderr)
        self.assert_lines("out", expected)


if __name__ == "__main__":
    unittest.main()
