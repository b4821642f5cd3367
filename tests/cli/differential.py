"""Random tables, and a base class for tests that compare Millrace's results with DuckDB's."""

import csv
import datetime
import io
import json
import math
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from support import CommandTest, write_file

FORMATS = ("csv", "jsonl", "parquet")
WORDS = ("ash", "Elm", "oak tree", "a,b", "it's", "größe", "x_1", "50%", "/a/b/c", "Éa", "yew")
EPOCH = datetime.datetime.fromisoformat("2023-12-25")

# The Arrow type of each column, and a function that draws a value from a random.Random.
COLUMNS = {
    "small": (pa.int64(), lambda generator: generator.randint(-6, 6)),
    "large": (pa.int64(), lambda generator: generator.randint(-20_000, 20_000)),
    "ratio": (pa.float64(), lambda generator: generator.randint(-4000, 4000) / 64),
    "noise": (pa.float64(), lambda generator: generator.uniform(-50, 50)),
    "price": (
        pa.decimal128(9, 2),
        lambda generator: Decimal(generator.randint(-9999, 9999)).scaleb(-2),
    ),
    "word": (pa.string(), lambda generator: generator.choice(WORDS)),
    "label": (pa.string(), lambda generator: generator.choice(WORDS[:4])),
    "flag": (pa.bool_(), lambda generator: generator.random() < 0.5),
    "day": (
        pa.date32(),
        lambda generator: EPOCH.date() + datetime.timedelta(generator.randrange(90)),
    ),
    "moment": (
        pa.timestamp("us"),
        lambda generator: EPOCH + datetime.timedelta(seconds=generator.randrange(90 * 86_400)),
    ),
}


def generate_table(generator, row_count, null_fraction=0.15):
    """Returns an Arrow table with the row number `id`, which is never null, and COLUMNS."""
    columns = {"id": pa.array(range(row_count), pa.int64())}
    for name, (arrow_type, draw_value) in COLUMNS.items():
        values = [
            None if generator.random() < null_fraction else draw_value(generator)
            for _ in range(row_count)
        ]
        columns[name] = pa.array(values, arrow_type)
    return pa.table(columns)


def encode_json_value(value):
    return float(value) if isinstance(value, Decimal) else str(value)


def write_table(path, table):
    """Writes an Arrow table in the format of the extension of `path`, which is one of FORMATS."""
    if path.endswith(".parquet"):
        pq.write_table(table, path, row_group_size=max(1, table.num_rows // 3))
    elif path.endswith(".jsonl"):
        lines = [json.dumps(row, default=encode_json_value) + "\n" for row in table.to_pylist()]
        write_file(path, "".join(lines))
    else:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(table.column_names)
        for row in table.to_pylist():
            writer.writerow(
                str(value).lower() if isinstance(value, bool) else value for value in row.values()
            )
        write_file(path, text.getvalue())


def matches_value(cell, expected):
    """Whether the text `cell` denotes `expected`. Floats may differ by rounding errors."""
    if expected is None or cell == "":
        return cell == "" and expected in (None, "")
    if isinstance(expected, bool):
        return cell.lower() == str(expected).lower()
    if isinstance(expected, float):
        if math.isnan(expected):
            return math.isnan(float(cell))
        return math.isclose(float(cell), expected, rel_tol=1e-9, abs_tol=1e-9)
    if isinstance(expected, (int, Decimal)):
        return Decimal(cell) == expected
    if isinstance(expected, datetime.date):
        return datetime.datetime.fromisoformat(cell) == datetime.datetime.fromisoformat(
            str(expected)
        )
    return cell == expected


class DifferentialTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.database = duckdb.connect(config={"threads": 1})
        self.addCleanup(self.database.close)

    def create_table(self, name, extension, table):
        """Writes NAME.EXTENSION, and creates the DuckDB table NAME with the same values."""
        write_table(f"{name}.{extension}", table)
        # A text format has no decimal type.
        columns = [
            f'"{field.name}"::DOUBLE AS "{field.name}"'
            if pa.types.is_decimal(field.type) and extension != "parquet"
            else f'"{field.name}"'
            for field in table.schema
        ]
        self.database.register("arrow_table", table)
        self.database.execute(
            f"CREATE OR REPLACE TABLE {name} AS SELECT {', '.join(columns)} FROM arrow_table"
        )

    def assert_matches_query(self, command, query, rank_count=1):
        """Checks that `command`, which has no `-o`, writes a header and the rows of `query`."""
        cursor = self.database.execute(query)
        names = [column[0] for column in cursor.description]
        expected_rows = cursor.fetchall()
        self.get_output(f"{command} -o actual.csv --overwrite", rank_count)
        with open("actual.csv", newline="", encoding="utf-8") as file:
            rows = list(csv.reader(file))[1:]
        self.assertEqual(len(rows), len(expected_rows), command)
        for index, (row, expected_row) in enumerate(zip(rows, expected_rows, strict=True)):
            for name, cell, expected in zip(names, row, expected_row, strict=True):
                if not matches_value(cell, expected):
                    self.fail(f"{name} in row {index} is {cell!r}, not {expected!r}: {command}")
