"""Sorts of typed Parquet columns, compared with a stable sort in Python."""

import datetime
import decimal
import random

import pyarrow as pa
import pyarrow.parquet as pq
from support import CommandTest

ROW_COUNT = 1500


def make_table():
    generator = random.Random(2)
    epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)

    def make_column(data_type, convert):
        numbers = (generator.randrange(-40, 40) for _ in range(ROW_COUNT))
        return pa.array([None if n % 13 == 5 else convert(n) for n in numbers], data_type)

    return pa.table(
        {
            "id": range(ROW_COUNT),
            "small": make_column(pa.int8(), lambda n: n // 8),
            "ratio": make_column(pa.float32(), lambda n: n / 4),
            "price": make_column(pa.decimal128(28, 2), lambda n: decimal.Decimal(n**13) / 100),
            "day": make_column(pa.date32(), lambda n: epoch.date() + datetime.timedelta(n * 999)),
            "moment": make_column(
                pa.timestamp("us", "UTC"), lambda n: epoch + datetime.timedelta(seconds=n / 4)
            ),
            "name": make_column(pa.string(), lambda n: " " * (n % 3) + "a" * (n % 4)),
            "blob": make_column(pa.binary(), lambda n: bytes([n % 256, 0])),
            "items": make_column(pa.list_(pa.int32()), lambda n: [n, None]),
        }
    )


def sort_rows(rows, keys):
    for key in reversed(keys):
        name = key.removesuffix(":desc")
        nulls = [row for row in rows if row[name] is None]
        values = [row for row in rows if row[name] is not None]
        values.sort(key=lambda row, name=name: row[name], reverse=name != key)
        rows = nulls + values if name == key else values + nulls
    return rows


class ParquetSortTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.table = make_table()
        pq.write_table(self.table, "in.parquet", row_group_size=600)

    def assert_rows(self, options, expected):
        self.get_output(f"millrace sort in.parquet {options} --overwrite -o out.parquet", 2)
        actual = pq.read_table("out.parquet")
        self.assertEqual(actual.schema.types, self.table.schema.types)
        self.assertEqual(actual["id"].to_pylist(), [row["id"] for row in expected])
        self.assertEqual(actual.to_pylist(), expected)

    def test_every_type_sorts_by_value(self):
        for keys in (["small:desc", "price"], ["name", "moment:desc"], ["day", "ratio"], ["blob"]):
            with self.subTest(keys):
                options = " ".join(f"--column {key}" for key in keys)
                self.assert_rows(options, sort_rows(self.table.to_pylist(), keys))

    def test_top_per_partition_with_a_limit(self):
        rows = sort_rows(self.table.to_pylist(), ["small", "ratio:desc"])
        expected = [
            row for i, row in enumerate(rows) if i < 2 or rows[i - 2]["small"] != row["small"]
        ]
        self.assert_rows("--column ratio:desc --top 2 --per small --limit 15", expected[:15])
