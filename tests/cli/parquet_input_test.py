"""Reading Parquet files that pyarrow, DuckDB and Polars write."""

import datetime
import json
import math
import os
import random
import uuid
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from support import CommandTest, write_file

MOMENT = datetime.datetime.fromisoformat("1969-12-31 23:59:58.25")
LAST_MOMENT = datetime.datetime.fromisoformat("9999-12-31 23:59:59")
IDENTIFIER = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
WIDE_DECIMAL = "-1234567890123456789012345678901234567890123456.7800"

# The Arrow type of each column, one value, and the text that Millrace prints for it.
SCALARS = {
    "bool": (pa.bool_(), True, "TRUE"),
    "int8": (pa.int8(), -128, "-128"),
    "int16": (pa.int16(), -32768, "-32768"),
    "int32": (pa.int32(), -(2**31), "-2147483648"),
    "int64": (pa.int64(), -(2**63), "-9223372036854775808"),
    "uint8": (pa.uint8(), 255, "255"),
    "uint16": (pa.uint16(), 65535, "65535"),
    "uint32": (pa.uint32(), 2**32 - 1, "4294967295"),
    "uint64": (pa.uint64(), 2**64 - 1, "18446744073709551615"),
    "float16": (pa.float16(), -1.5, "-1.5"),
    "float32": (pa.float32(), 0.1, "0.1"),
    "float64": (pa.float64(), 0.1, "0.1"),
    "decimal": (pa.decimal128(9, 2), Decimal("-0.50"), "-0.50"),
    "decimal38": (pa.decimal128(38, 0), Decimal("-" + "9" * 38), "-" + "9" * 38),
    "decimal50": (pa.decimal256(50, 4), Decimal(WIDE_DECIMAL), WIDE_DECIMAL),
    "date": (pa.date32(), LAST_MOMENT.date(), "9999-12-31"),
    "time_ms": (pa.time32("ms"), MOMENT.time(), "23:59:58.25"),
    "time_ns": (pa.time64("ns"), 1, "00:00:00.000000001"),
    "timestamp_ms": (pa.timestamp("ms"), MOMENT, "1969-12-31 23:59:58.25"),
    "timestamp_us": (pa.timestamp("us"), LAST_MOMENT, "9999-12-31 23:59:59"),
    "zoned": (pa.timestamp("ns", "Europe/Paris"), -1, "1969-12-31 23:59:59.999999999+00"),
    "duration": (pa.duration("ms"), 1500, "1500"),
    "string": (pa.string(), "größe", "größe"),
    "large_string": (pa.large_string(), "007", "007"),
    "category": (pa.dictionary(pa.int32(), pa.string()), "elm", "elm"),
    "binary": (pa.binary(), b"ab", "ab"),
    "fixed": (pa.binary(3), b"abc", "abc"),
    "uuid": (pa.uuid(), IDENTIFIER.bytes, str(IDENTIFIER)),
    "json": (pa.json_(), "[1]", "[1]"),
    "null": (pa.null(), None, ""),
}

POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
NESTED = {
    "lists": pa.list_(pa.list_(pa.int64())),
    "record": pa.struct([("point", POINT), ("name", pa.string())]),
    "points": pa.list_(POINT),
    "lookup": pa.map_(pa.string(), POINT),
}


def draw_value(generator, arrow_type):
    if generator.random() < 0.15:
        return None
    if pa.types.is_struct(arrow_type):
        return {field.name: draw_value(generator, field.type) for field in arrow_type}
    size = generator.randrange(4)
    if pa.types.is_map(arrow_type):
        return {f"k{index}": draw_value(generator, arrow_type.item_type) for index in range(size)}
    if pa.types.is_list(arrow_type):
        return [draw_value(generator, arrow_type.value_type) for _ in range(size)]
    number = generator.randrange(1000)
    return f"s{number}" if pa.types.is_string(arrow_type) else number


def generate_rows(types, row_count):
    """Returns random rows as dicts, and as an Arrow table."""
    generator = random.Random(1)
    rows = [
        {name: draw_value(generator, arrow_type) for name, arrow_type in types.items()}
        for _ in range(row_count)
    ]
    return rows, pa.Table.from_pylist(rows, pa.schema(types))


def make_scalar_table():
    """Returns a row of the values of SCALARS, and a row of nulls."""
    return pa.table({name: pa.array([value, None], of) for name, (of, value, _) in SCALARS.items()})


class ParquetTest(CommandTest):
    def read_rows(self, arguments, rank_count=1):
        self.get_output(f"millrace cat {arguments} -o rows.jsonl --overwrite", rank_count)
        return [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]

    def assert_rows(self, arguments, expected, rank_count=1):
        rows = self.read_rows(arguments, rank_count)
        self.assertEqual(len(rows), len(expected))
        for row, expected_row in zip(rows, expected, strict=True):
            self.assertEqual(row, expected_row)

    def assert_preserved(self, path):
        self.get_output(f"millrace cat {path} -o copy.parquet --overwrite")
        expected, actual = pq.read_table(path), pq.read_table("copy.parquet")
        self.assertEqual(actual.column_names, expected.column_names)
        for name in expected.column_names:
            with self.subTest(column=name):
                self.assertEqual(actual[name].type, expected[name].type)
                self.assertTrue(actual[name].equals(expected[name]), actual[name])


class TypeTest(ParquetTest):
    def test_text_of_scalars(self):
        expected = {name: text for name, (_, _, text) in SCALARS.items()}
        for options in ({}, {"use_dictionary": False, "store_decimal_as_integer": True}):
            pq.write_table(make_scalar_table(), "in.parquet", **options)
            self.get_output("millrace cat in.parquet -o out.tsv --overwrite")
            names, cells, nulls = (
                line.split("\t") for line in Path("out.tsv").read_text().splitlines()
            )
            self.assertEqual(dict(zip(names, cells, strict=True)), expected)
            self.assertEqual(set(nulls), {""})

    def test_copy_of_pyarrow_file(self):
        table = make_scalar_table().append_column(
            "pair", pa.array([[1.5, 2], [3, None]], pa.list_(pa.float32(), 2))
        )
        pq.write_table(table, "scalars.parquet")
        self.assert_preserved("scalars.parquet")
        pq.write_table(generate_rows(NESTED, 300)[1], "nested.parquet")
        self.assert_preserved("nested.parquet")

    def test_copy_of_duckdb_file(self):
        duckdb.sql(
            """COPY (SELECT i::UTINYINT AS tiny, (i / 8)::DECIMAL(4, 2) AS narrow,
                 (i / -8)::DECIMAL(30, 3) AS wide, uuid() AS id, DATE '2027-01-01' + i::INT AS day,
                 TIMESTAMPTZ '2027-01-01 00:00:00+00' AS instant, TIME '12:00' AS noon,
                 to_days(i::INT) AS period, 'a'::ENUM('a', 'b') AS choice, to_json(i) AS document,
                 [i, NULL] AS list, {'a': {'b': nullif(i % 3, 0)}} AS record, MAP {i: 'x'} AS lookup
               FROM range(200) AS numbers(i)) TO 'in.parquet'"""
        )
        self.assert_preserved("in.parquet")

    def test_copy_of_polars_file(self):
        names = ["int8", "uint64", "decimal", "date", "zoned", "duration", "string", "category"]
        pl.from_arrow(make_scalar_table().select(names)).write_parquet("scalars.parquet")
        self.assert_preserved("scalars.parquet")
        table = generate_rows(NESTED, 300)[1].drop_columns("lookup")
        pl.from_arrow(table).write_parquet("nested.parquet")
        self.assert_preserved("nested.parquet")

    def test_int96_beyond_the_range_of_nanoseconds(self):
        table = pa.table({"t": pa.array([LAST_MOMENT, MOMENT], pa.timestamp("us"))})
        pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True)
        self.get_output("millrace cat in.parquet -o copy.parquet")
        for path in ("in.parquet", "copy.parquet"):
            self.assert_rows(path, [{"t": "9999-12-31 23:59:59"}, {"t": "1969-12-31 23:59:58.25"}])


class LayoutTest(ParquetTest):
    def test_encodings_and_codecs(self):
        rows, table = generate_rows({"n": pa.int64(), "s": pa.string(), **NESTED}, 1500)
        for options in (
            {"compression": "none", "dictionary_pagesize_limit": 1000},
            {"compression": "lz4", "data_page_version": "2.0", "use_compliant_nested_type": False},
            {"column_encoding": {"n": "DELTA_BINARY_PACKED", "s": "DELTA_BYTE_ARRAY"}},
            {"column_encoding": {"n": "BYTE_STREAM_SPLIT", "s": "DELTA_LENGTH_BYTE_ARRAY"}},
        ):
            with self.subTest(options=options):
                options["use_dictionary"] = "column_encoding" not in options
                pq.write_table(
                    table, "in.parquet", data_page_size=700, write_batch_size=37, **options
                )
                self.assert_rows("in.parquet", rows)

    def test_row_groups_on_several_ranks(self):
        rows, table = generate_rows({"n": pa.int64(), **NESTED}, 1000)
        pq.write_table(table, "in.parquet", row_group_size=70)
        self.assert_rows("in.parquet -D millrace.split_bytes=3000", rows, rank_count=3)

    def test_one_row_group_on_several_ranks(self):
        row_count = 2**21 + 5
        query = f"SELECT i, [i % 7] AS list FROM range({row_count}) AS numbers(i)"
        table = duckdb.sql(query).to_arrow_table()
        pq.write_table(table, "in.parquet", row_group_size=row_count, use_dictionary=False)
        expected = [{"i": i, "list": [i % 7]} for i in range(0, row_count, 2**19 + 1)]
        condition = f"--where 'i % {2**19 + 1} = 0'"
        self.assert_rows(f"in.parquet {condition} -D millrace.split_bytes=1000000", expected, 2)

    def test_fields_of_structs(self):
        rows, table = generate_rows(NESTED, 700)
        pq.write_table(table, "in.parquet")
        points = [(row["record"] or {}).get("point") or {} for row in rows]
        expected = [{"x": point.get("x"), "tags": point.get("tags")} for point in points]
        selection = "record.point.x AS x, record.point.tags AS tags"
        self.assert_rows(f"in.parquet --select '{selection}'", expected)

    def test_union_of_schemas(self):
        Path("in").mkdir()
        pq.write_table(pa.table({"a": pa.array([1], pa.int8()), "b": ["x"]}), "in/1.parquet")
        pq.write_table(pa.table({"c": [1.5], "a": [2**40]}), "in/2.parquet")
        pq.write_table(pa.table({"a": pa.array([], pa.int8())}), "in/3.parquet")
        expected = [{"a": 1, "b": "x", "c": None}, {"a": 2**40, "b": None, "c": 1.5}]
        self.assert_rows("in", expected, rank_count=2)
        pq.write_table(pa.table({"b": [[1]]}), "in/4.parquet")
        for path in ("in/1.parquet", "in/4.parquet"):
            self.assert_fails("millrace cat in", path)


def corrupt_chunks(path, chunks):
    """Overwrites the column chunks with these (row group, column) indexes."""
    metadata = pq.read_metadata(path)
    content = bytearray(Path(path).read_bytes())
    for row_group, column in chunks:
        chunk = metadata.row_group(row_group).column(column)
        begin = chunk.dictionary_page_offset or chunk.data_page_offset
        content[begin + 1 : begin + chunk.total_compressed_size] = b"\xff" * (
            chunk.total_compressed_size - 1
        )
    write_file(path, content)


class SkippingTest(ParquetTest):
    """A job that succeeds on a corrupted file has not decoded the corrupted chunks."""

    def test_columns_that_are_not_selected(self):
        pq.write_table(pa.table({"a": [1], "s": [{"x": 2, "y": 3}]}), "in.parquet")
        corrupt_chunks("in.parquet", [(0, 0), (0, 1)])
        self.assert_rows("in.parquet --select 's.y AS y'", [{"y": 3}])
        self.assert_fails("millrace cat in.parquet --select s.x", "in.parquet")

    def test_row_groups_outside_the_bounds(self):
        numbers = [0, 1, 2, 3, 4, 5, None, None]
        columns = {
            "n": lambda n: n,
            "ratio": lambda n: n / 2,
            "price": lambda n: Decimal(n).scaleb(-1),
            "name": lambda n: f"k{n}",
            "day": lambda n: datetime.date(2027, 1, n + 1),
            "record": lambda n: {"n": n},
        }
        table = pa.table(
            {
                name: [None if n is None else convert(n) for n in numbers]
                for name, convert in columns.items()
            }
        )
        pq.write_table(table, "in.parquet", row_group_size=2)
        corrupt_chunks("in.parquet", [(0, 0), (2, 0), (3, 0)])
        for condition in (
            "n > 2 AND n < 4",
            "n IN (3, 9)",
            "ratio = 1.5",
            "price = 0.3",
            "name = 'k3'",
            "day = DATE '2027-01-04'",
            "record.n = 3",
        ):
            with self.subTest(condition=condition):
                self.assert_rows(f'in.parquet --select n --where "{condition}"', [{"n": 3}])
        self.assert_fails("millrace cat in.parquet --where 'n >= 5'", "row group 3")

    def test_nan_is_not_in_the_statistics(self):
        pq.write_table(pa.table({"n": [1, 2], "x": [1.0, math.nan]}), "in.parquet")
        self.assert_rows("in.parquet --select n --where 'x + 0 > 5'", [{"n": 2}])
        self.assert_rows("in.parquet --select n --where '(x > 5)'", [{"n": 2}])


class CorruptionTest(ParquetTest):
    def assert_one_error(self, reason, rank_count=1):
        result = self.run_command("millrace cat in.parquet -o out.jsonl", rank_count)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(result.stderr.count("in.parquet"), 1, result.stderr)
        self.assertIn(reason, result.stderr)
        self.assertFalse(Path("out.jsonl").exists())

    def test_truncated_file(self):
        pq.write_table(make_scalar_table(), "complete.parquet")
        content = Path("complete.parquet").read_bytes()
        for size in (0, 4, len(content) - 1):
            write_file("in.parquet", content[:size])
            self.assert_one_error("truncated", rank_count=2)

    def test_page_checksum(self):
        table = pa.table({"s": ["first", "second", "third"]})
        pq.write_table(table, "in.parquet", compression="none", write_page_checksum=True)
        write_file("in.parquet", Path("in.parquet").read_bytes().replace(b"second", b"secant"))
        self.assert_one_error("CRC")

    def test_mutated_files(self):
        """Each job succeeds or reports an error. It neither crashes nor hangs."""
        names = ["int8", "decimal", "decimal50", "time_ms", "zoned", "uuid", "float16", "string"]
        table = generate_rows(NESTED, 40)[1]
        for name in names:
            table = table.append_column(name, make_scalar_table()[name].take([0, 1] * 20))
        generator = random.Random(int(os.environ.get("MILLRACE_FUZZ_SEED", "1")))
        for trial in range(int(os.environ.get("MILLRACE_FUZZ_TRIALS", "24"))):
            pq.write_table(
                table,
                "in.parquet",
                compression="none",
                store_schema=False,
                use_dictionary=trial % 2 == 0,
                data_page_version=generator.choice(["1.0", "2.0"]),
            )
            content = bytearray(Path("in.parquet").read_bytes())
            for _ in range(generator.choice([1, 3, 10])):
                content[generator.randrange(len(content))] = generator.randrange(256)
            write_file("in.parquet", content)
            result = self.run_command("millrace cat in.parquet --where 'int8 < 0'")
            self.assertIn(result.returncode, (0, 1, 2), f"trial {trial}: {result.stderr}")
            if result.returncode == 1:
                self.assertIn("in.parquet", result.stderr, f"trial {trial}")
