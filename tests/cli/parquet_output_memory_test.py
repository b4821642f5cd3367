"""Peak memory while writing Parquet output that is far larger than the budget."""

import json
import random
from pathlib import Path

import pyarrow.dataset
from support import CommandTest, write_file

MEBIBYTE = 1 << 20


class OutputMemoryTest(CommandTest):
    def measure_peak_bytes(self, row_count, options=""):
        generator = random.Random(1)
        rows = (f"{row % 200},{generator.randbytes(500).hex()}\n" for row in range(row_count))
        write_file("in.csv", "key,text\n" + "".join(rows))
        job = "millrace cat in.csv --header --memory 16M -o out --output-format parquet --overwrite"
        self.get_output(f"{job} {options}")
        self.assertEqual(pyarrow.dataset.dataset("out").count_rows(), row_count)
        return json.loads(Path("out/_report.json").read_text())["by_rank"][0]["peak_bytes"]

    def test_row_groups_and_partitions_stay_within_the_budget(self):
        limit = self.measure_peak_bytes(1) + 32 * MEBIBYTE
        for options in ("", "--partition-by key"):
            self.assertLess(self.measure_peak_bytes(80_000, options), limit)
