"""Parquet output, as pyarrow, DuckDB and Polars read it."""

import contextlib
import datetime
import decimal
import json
import os
import random
import subprocess
import time
import uuid
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from support import CommandTest, build_command, write_file

SMALL_SPLITS = "-D millrace.split_bytes=4096"


def write_columns(path, columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    write_file(path, "".join(",".join(row) + "\n" for row in rows))


def has_checkpointed_rows():
    """A checkpoint manifest grows with each output fragment that it lists."""
    with contextlib.suppress(FileNotFoundError):
        return any(path.stat().st_size > 2000 for path in Path().glob(".*.millrace/*/state-*"))
    return False


def make_typed_table():
    """Returns a column of each type, with nulls and extreme values."""
    instant = datetime.datetime(1969, 12, 31, 23, 59, 59, tzinfo=datetime.UTC)
    point = pa.struct([pa.field("x", pa.int16(), nullable=False), ("tags", pa.list_(pa.string()))])
    columns = {
        pa.bool_(): [True, False],
        pa.int8(): [-128, 127],
        pa.int32(): [-(2**31), 2**31 - 1],
        pa.int64(): [-(2**63), 2**63 - 1],
        pa.uint16(): [0, 65535],
        pa.uint32(): [1, 2**32 - 1],
        pa.uint64(): [1, 2**64 - 1],
        pa.float16(): [-1.5, 2.0**-24],
        pa.float32(): [0.25, float("inf")],
        pa.float64(): [-0.1, 1e300],
        pa.decimal128(5, 2): [decimal.Decimal("-999.99"), decimal.Decimal("0.10")],
        pa.decimal128(38, 0): [decimal.Decimal(-(10**38) + 1), decimal.Decimal(1)],
        pa.decimal256(50, 1): [decimal.Decimal(f"-{'9' * 49}.5"), decimal.Decimal("0.1")],
        pa.date32(): [datetime.date.min, datetime.date.max],
        pa.time32("ms"): [0, 86_399_999],
        pa.time64("ns"): [1, 86_399_999_999_999],
        pa.timestamp("us", "Europe/Paris"): [instant, instant.replace(year=9999)],
        pa.timestamp("ns"): [-1, 2**63 - 1],
        pa.duration("ms"): [-5, 5],
        pa.string(): ["", "007 ü" * 40],
        pa.large_string(): ["1", "2"],
        pa.dictionary(pa.int32(), pa.string()): ["a", "b"],
        pa.binary(): [b"\xff\0", b""],
        pa.binary(3): [b"abc", b"\xff\xfe\xfd"],
        pa.uuid(): [uuid.UUID(int=1).bytes, uuid.UUID(int=2**127).bytes],
        pa.json_(): ['{"a": 1}', "2"],
        pa.null(): [None, None],
        pa.list_(pa.list_(pa.int32())): [[[1, None], [], None], []],
        pa.map_(pa.string(), point): [[("k", {"x": 1, "tags": ["t", None]}), ("n", None)], []],
        point: [{"x": 1, "tags": None}, {"x": -1, "tags": []}],
    }
    arrays = [pa.array([*values, None] * 400, data_type) for data_type, values in columns.items()]
    fields = [pa.field(f"c{index}", array.type) for index, array in enumerate(arrays)]
    for data_type in (pa.int32(), pa.date32()):
        arrays.append(pa.array(range(1200), data_type))
        fields.append(pa.field(f"required_{len(fields)}", data_type, nullable=False))
    return pa.table(arrays, pa.schema(fields))


class ParquetOutputTest(CommandTest):
    def assert_columns(self, path, expected):
        """Checks that all three readers find the values `expected` in a file or directory."""
        pattern = f"{path}/*.parquet" if os.path.isdir(path) else path
        self.assertEqual(pq.read_table(path).to_pydict(), expected)
        self.assertEqual(pl.read_parquet(pattern).to_dict(as_series=False), expected)
        self.assertEqual(duckdb.read_parquet(pattern).to_arrow_table().to_pydict(), expected)

    def test_every_type_is_preserved(self):
        pq.write_table(make_typed_table(), "in.parquet", row_group_size=500)
        expected = pq.read_table("in.parquet")
        for command, rank_count in [("cat", 1), ("cat", 3), ("sort --column required_30", 2)]:
            job = f"millrace {command} in.parquet -o out.parquet --overwrite {SMALL_SPLITS}"
            self.get_output(job, rank_count)
            actual = pq.read_table("out.parquet")
            self.assertEqual(actual.schema, expected.schema)
            for name, column in zip(expected.column_names, expected.columns, strict=True):
                # Equal dictionary columns can have their dictionaries in different orders.
                plain_type = pa.string() if pa.types.is_dictionary(column.type) else column.type
                self.assertTrue(actual[name].cast(plain_type).equals(column.cast(plain_type)), name)

    def test_int96_keeps_dates_that_nanoseconds_cannot_hold(self):
        table = pa.table({"at": pa.array([253_402_300_799_000_001, -1], pa.timestamp("us"))})
        pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
        self.get_output("millrace cat in.parquet -o out.parquet")
        self.assertEqual(pq.read_table("out.parquet", coerce_int96_timestamp_unit="us"), table)

    def test_outer_join_makes_a_required_column_optional(self):
        schema = pa.schema([pa.field(name, pa.int64(), nullable=False) for name in ("id", "value")])
        pq.write_table(pa.table([range(2000)] * 2, schema), "values.parquet")
        write_columns("in.csv", {"id": [str(number) for number in range(2001)]})
        self.get_output(f"millrace join in.csv --with values.parquet:id -o o.parquet {SMALL_SPLITS}", 2)
        self.assert_columns("o.parquet", {"id": [*range(2001)], "value": [*range(2000), None]})

    def test_last_cell_determines_the_type_of_text(self):
        literals = ["1", "1.50", "0.1", "", "100000", "1e3", "-0", "0.30000000000000004", "inf"] * 400
        integers = [str(number) for number in range(len(literals))]
        texts = {
            "integers": [*integers, ""],
            "floats": [*literals, "2.5"],
            "late_float": [*integers, "0.5"],
            "late_word": [*literals, "word"],
            "zeros": [*integers, "007"],
            "inexact": ["9007199254740993", *integers[1:], "0.5"],
            "unsigned": [*integers, str(2**64 - 1)],
            "late_value": [*[""] * len(integers), "1"],
            "empty": [""] * (len(integers) + 1),
        }
        parsers = [int, float, float, str, str, str, int, int, str]
        expected = {
            name: [parse(cell) if cell else None for cell in cells]
            for (name, cells), parse in zip(texts.items(), parsers, strict=True)
        }
        write_columns("in.csv", texts)
        for rank_count in (1, 3):
            job = f"millrace cat in.csv --header -o out.parquet --overwrite {SMALL_SPLITS}"
            self.get_output(job, rank_count)
            self.assert_columns("out.parquet", expected)
            self.assertEqual(
                " ".join(map(str, pq.read_schema("out.parquet").types)),
                "int64 double double string string string uint64 int64 string",
            )

    def test_encodings_and_statistics_of_several_pages_and_row_groups(self):
        generator = random.Random(1)
        row_count = 40_000
        columns = {
            "id": [generator.randrange(-(2 ** (row % 63)), 2 ** (row % 63)) for row in range(row_count)],
            "price": [generator.choice([None, generator.uniform(-9, 9)]) for _ in range(row_count)],
            "city": [generator.choice([None, "Zürich", "Oslo", "a" * 30]) for _ in range(row_count)],
            "key": [generator.randbytes(60).hex() for _ in range(row_count)],
            "flag": [generator.choice([None, True, False]) for _ in range(row_count)],
        }
        pq.write_table(pa.table(columns), "in.parquet")
        self.get_output("millrace cat in.parquet -o out.parquet --memory 16M")
        self.assert_columns("out.parquet", columns)
        file = pq.ParquetFile("out.parquet")
        self.assertGreater(file.num_row_groups, 1)
        for group in range(file.num_row_groups):
            for index, column in enumerate(file.read_row_group(group).columns):
                chunk = file.metadata.row_group(group).column(index)
                values = column.drop_null().to_pylist()
                self.assertEqual(chunk.compression, "ZSTD")
                self.assertEqual(chunk.statistics.null_count, column.null_count)
                self.assertEqual((chunk.statistics.min, chunk.statistics.max), (min(values), max(values)))

    def test_json_values_become_typed_and_nested_columns(self):
        rows = [{"id": row, "user": {"tags": ["a"] * (row % 3)}, "any": row} for row in range(2000)]
        rows.append({"id": 0.5, "user": {"tags": None, "age": 7}, "any": "7"})
        write_file("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        expected = [{**row, "user": {"age": None, **row["user"]}, "any": json.dumps(row["any"])} for row in rows]
        for rank_count in (1, 3):
            self.get_output(f"millrace cat in.jsonl -o out.parquet --overwrite {SMALL_SPLITS}", rank_count)
            self.assertEqual(pq.read_table("out.parquet").to_pylist(), expected)

    def test_text_that_is_not_utf8_is_binary(self):
        write_file("in.csv", b"name,city\nJos\xe9,Oslo\n")
        self.get_output("millrace cat in.csv --header -o out.PARQUET")
        self.assertEqual(pq.read_table("out.PARQUET").to_pylist(), [{"name": b"Jos\xe9", "city": "Oslo"}])

    def test_wordcount_with_empty_ranks_and_without_rows(self):
        write_file("in.txt", "7 mill 7\n")
        self.get_output("millrace wordcount in.txt -o out.parquet", 4)
        self.assert_columns("out.parquet", {"word": ["7", "mill"], "count": [2, 1]})
        write_file("in.txt", "")
        self.get_output("millrace wordcount in.txt -o empty --output-format parquet", 2)
        self.assert_columns("empty", {"word": [], "count": []})
        self.assertEqual(pq.read_table("empty").schema, pq.read_schema("out.parquet"))

    def test_directory_has_the_requested_parts_in_order(self):
        write_columns("in.csv", {"n": [str(number) for number in reversed(range(6000))]})
        job = "millrace sort in.csv --column n --numeric -o out --output-format parquet --overwrite"
        for options, rank_count in [("", 3), ("--parts 4", 2)]:
            self.get_output(f"{job} {options}", rank_count)
            self.assert_columns("out", {"n": [*range(6000)]})
        row_counts = [pq.read_metadata(path).num_rows for path in Path("out").glob("*.parquet")]
        self.assertEqual([count > 0 for count in row_counts], [True] * 4)

    def test_partitions_have_one_schema_and_keep_their_values(self):
        keys = ["007", "a/../b", "50% =?", "ü", "", None]
        table = pa.table({"value": [*["1"] * 5, "x"], "key": keys, "day": range(6)})
        pq.write_table(table, "in.parquet")
        write_columns("in.csv", {"key": ["a", "b"], "value": ["1", "0.5"]})
        options = "--output-format parquet --partition-by key"
        self.get_output(f"millrace cat in.parquet -o typed {options}", 2)
        table = pyarrow.dataset.dataset("typed", partitioning="hive").to_table()
        self.assertEqual(table.sort_by("day")["key"].to_pylist(), keys)
        query = "SELECT key FROM 'typed/*/*.parquet' ORDER BY day"
        self.assertEqual([key for (key,) in duckdb.sql(query).fetchall()], keys)
        self.get_output(f"millrace cat in.csv --header -o text {options}", 2)
        self.assertEqual(pq.read_schema("text/key=a/part-00000.parquet").types, [pa.float64()])

    def test_killed_job_resumes_with_another_rank_count(self):
        cells = [f"{number}.0" for number in range(60_000)] + ["end"]
        write_columns("in.csv", {"cell": cells, "key": ["a"] * len(cells)})
        for output, options in [("out.parquet", ""), ("out", "--output-format parquet --partition-by key")]:
            job = f"millrace cat in.csv --header -o {output} {options} {SMALL_SPLITS} --checkpoint-every 0"
            environment = {**os.environ, "MILLRACE_CHECKPOINT_PERCENT": "100"}
            with subprocess.Popen(build_command(job), env=environment) as process:
                while process.poll() is None and not has_checkpointed_rows():
                    time.sleep(0.001)
                process.kill()
            self.assertFalse(os.path.exists(output))
            result = self.run_command(job, rank_count=3)
            self.assertIn("resuming from", result.stderr)
            self.assertEqual(pq.read_table(output)["cell"].to_pylist(), cells)

    def test_invalid_options_are_rejected(self):
        write_file("in.txt", "a\n")
        for options, message in [
            ("--output-format parquet", "Parquet output needs -o"),
            ("-o out.parquet --compress gz", "--compress is for text"),
            ("-o out.parquet.gz", "cannot write out.parquet.gz"),
            ("-o out.parquet --output-format csv", "does not agree with the name out.parquet"),
        ]:
            self.assert_fails(f"millrace wordcount in.txt {options}", message)
        self.assertEqual(os.listdir(), ["in.txt"])
