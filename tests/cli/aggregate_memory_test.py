"""Tests quantiles and distinct counts of one group whose values far exceed the memory budget."""

import os
import subprocess
import unittest
from pathlib import Path

from support import CommandTest, build_command

ROW_COUNT = 4_000_001
# It is coprime to ROW_COUNT, so the values are a permutation of the row numbers.
STRIDE = 1_234_567
# The budget, and the 64 MiB that the budget excludes.
MAX_PEAK_KIB = (16 + 64) * 1024
ARGUMENTS = "--median 1 --quantile 1:0,0.25,1 --count-distinct 1 --memory 16M --overwrite -o out.tsv"
EXPECTED = f"{ROW_COUNT // 2}\t0\t{ROW_COUNT // 4}\t{ROW_COUNT - 1}\t{ROW_COUNT}\n"


class AggregateMemoryTest(CommandTest):
    def test_one_group_has_every_row(self):
        with open("input.txt", "w", encoding="ascii") as file:
            file.writelines(f"{row * STRIDE % ROW_COUNT}\n" for row in range(ROW_COUNT))
        # Each value occurs three times, and its copies meet only after the shuffle.
        for name in ("copy1.txt", "copy2.txt"):
            os.link("input.txt", name)
        command = f"millrace aggregate input.txt copy1.txt copy2.txt --quiet {ARGUMENTS}"
        with subprocess.Popen(build_command(command, 2), stdin=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss, MAX_PEAK_KIB)
        self.assertEqual(Path("out.tsv").read_text(encoding="ascii"), EXPECTED)


if __name__ == "__main__":
    unittest.main()
