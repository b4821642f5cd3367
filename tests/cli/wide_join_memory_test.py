"""Tests the peak memory of `join` and `aggregate` on tables with 19,000 columns."""

import os
import subprocess
import unittest
from pathlib import Path

from support import CommandTest, build_command, write_file

COLUMN_COUNT = 19_000
ROW_COUNT = 40
NAMES = [f"c{index}" for index in range(COLUMN_COUNT)]
# The budget, 64 MiB, and four times the largest record. Another 4 MiB are allowed because the
# resident part of the libraries depends on the page cache.
MAX_PEAK_KIB = (32 + 64 + 1 + 4) * 1024


class WideJoinMemoryTest(CommandTest):
    def setUp(self):
        super().setUp()
        rows = [["id", *NAMES]] + [[f"r{row}", *["1"] * COLUMN_COUNT] for row in range(ROW_COUNT)]
        write_file("wide.csv", "".join(",".join(row) + "\n" for row in rows))
        write_file("narrow.csv", "id,label\n" + "".join(f"r{row},x\n" for row in range(ROW_COUNT)))

    def run_within_budget(self, arguments):
        """Returns the data rows of the output."""
        command = f"millrace {arguments} --memory 32M --quiet --overwrite -o out.tsv"
        with subprocess.Popen(build_command(command), stdin=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss, MAX_PEAK_KIB)
        return [line.split("\t") for line in Path("out.tsv").read_text().splitlines()[1:]]

    def test_join(self):
        for arguments in (
            "wide.csv --with narrow.csv:id",
            "narrow.csv --with wide.csv:id",
            "wide.csv --with narrow.csv:id --shuffle",
        ):
            with self.subTest(arguments):
                rows = self.run_within_budget(f"join {arguments}")
                self.assertEqual({row[0] for row in rows}, {f"r{row}" for row in range(ROW_COUNT)})
                self.assertEqual([len(row) for row in rows], [COLUMN_COUNT + 2] * ROW_COUNT)

    def test_aggregate_with_many_measures(self):
        measures = " ".join(f"--sum {name}" for name in NAMES)
        rows = self.run_within_budget(f"aggregate wide.csv --by id {measures}")
        self.assertEqual([row[1:] for row in rows], [["1"] * COLUMN_COUNT] * ROW_COUNT)
        rows = self.run_within_budget(f"aggregate narrow.csv --with wide.csv:id {measures}")
        self.assertEqual(rows, [[str(ROW_COUNT)] * COLUMN_COUNT])

    def test_aggregate_with_many_keys(self):
        rows = self.run_within_budget(f"aggregate wide.csv --by {','.join(NAMES)}")
        self.assertEqual(rows, [["1"] * COLUMN_COUNT + [str(ROW_COUNT)]])


if __name__ == "__main__":
    unittest.main()
