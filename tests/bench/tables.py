"""Generates the inputs of tables.sh, and summarizes a result so that it can be compared.

tables.py generate INPUT PERCENT
tables.py digest FILE [ordered]
"""

import sys
from pathlib import Path

import duckdb

# Each value is a function of the row number `i` and a `stream` number, so the inputs are repeatable.
MACROS = """
CREATE MACRO scaled(n) AS n::BIGINT * {percent} // 100;
CREATE MACRO draw(i, stream, n) AS (hash(i * 1024 + stream) % n::UBIGINT + 1)::INTEGER;
CREATE MACRO pick(i, stream, items) AS items[draw(i, stream, len(items))];
-- One of 100,000 words, with frequencies that follow Zipf's law.
CREATE MACRO word(i, stream) AS
  'w' || lower(hex((37 * floor(pow(1e5, draw(i, stream, 1_000_000) / 1e6)))::BIGINT));
"""
NUMERIC_TYPES = ("INT", "DOUBLE", "FLOAT", "DECIMAL")


def generate_input(name, percent):
    script = Path(__file__).parent / "tables" / f"{name}.sql"
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(MACROS.format(percent=int(percent)) + script.read_text())


def print_digest(path, order=None):
    """Prints the row count, a hash of the text cells, and a weighted sum of each numeric column.

    The sums have 8 digits, because the peers' last digits depend on the order of addition. With
    `order`, the weights depend on the row number.
    """
    duckdb.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
    table = duckdb.sql(f"FROM '{path}'")
    texts, numbers = ["''"], []
    for name, data_type in zip(table.columns, map(str, table.types), strict=True):
        if any(part in data_type for part in NUMERIC_TYPES):
            numbers.append(f'"{name}"::DOUBLE')
        elif data_type.startswith(("DATE", "TIMESTAMP")):
            texts.append(f'epoch("{name}")')
        else:
            texts.append(f'"{name}"')
    row_hash = f"hash({', '.join(texts)}{', row_number() OVER ()' if order else ''})"
    sums = "".join(f", printf('%.8g', fsum({number} * (1 + _hash % 7)))" for number in numbers)
    query = f"SELECT count(*), sum(_hash){sums} FROM (SELECT *, {row_hash} AS _hash FROM '{path}')"
    row_count, *checksums = duckdb.sql(query).fetchone()
    print(row_count, "lines,", *checksums)


if __name__ == "__main__":
    {"generate": generate_input, "digest": print_digest}[sys.argv[1]](*sys.argv[2:])
