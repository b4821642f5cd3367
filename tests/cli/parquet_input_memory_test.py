"""Peak memory while reading a Parquet row group that is far larger than the budget."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from support import CommandTest

MEBIBYTE = 1 << 20
VALUE_BYTES = MEBIBYTE // 2
ROW_COUNT = 200


class LargeRowGroupTest(CommandTest):
    def measure_peak_bytes(self, value, row_count, **options):
        row = pa.table({"value": [value]})
        table = pa.concat_tables([row] * row_count)
        pq.write_table(table, "in.parquet", compression="zstd", write_batch_size=1, **options)
        self.get_output("millrace cat in.parquet --memory 16M --overwrite -o out")
        size = sum(part.stat().st_size for part in Path("out").glob("part-*"))
        self.assertGreater(size, row_count * VALUE_BYTES)
        return json.loads(Path("out/_report.json").read_text())["by_rank"][0]["peak_bytes"]

    def test_large_values(self):
        text = "x" * VALUE_BYTES
        limit = self.measure_peak_bytes(text, 1) + 32 * MEBIBYTE
        for value, use_dictionary in ((text, False), (text, True), ([text], True)):
            with self.subTest(type=type(value), use_dictionary=use_dictionary):
                peak_bytes = self.measure_peak_bytes(value, ROW_COUNT, use_dictionary=use_dictionary)
                self.assertLess(peak_bytes, limit)
