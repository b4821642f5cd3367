"""The Polars peer: polars_peer.py QUERY OUTPUT_FILE

QUERY is the SQL that DuckDB runs, in which a table is a quoted file name, or a key of NATIVE_QUERIES.
"""

import re
import sys

import polars as pl

SCANNERS = {"csv": pl.scan_csv, "parquet": pl.scan_parquet, "jsonl": pl.scan_ndjson}


def scan_table(path):
    return SCANNERS[path.rpartition(".")[2]](path)


def select_top_two(path):
    return scan_table(path).group_by("id6").agg(pl.col("v3").top_k(2)).explode("v3")


# Queries that are faster in Polars' own API.
NATIVE_QUERIES = {"top_two": select_top_two}


def build_frame(query):
    name, _, argument = query.partition(" ")
    if name in NATIVE_QUERIES:
        return NATIVE_QUERIES[name](argument)
    table_pattern = r"'(\w+)\.(csv|parquet|jsonl)'"
    tables = {
        stem: scan_table(f"{stem}.{extension}")
        for stem, extension in re.findall(table_pattern, query)
    }
    return pl.SQLContext(tables).execute(re.sub(table_pattern, r"\1", query))


def write_frame(frame, path):
    if path.endswith(".parquet"):
        frame.sink_parquet(path)
    elif path.endswith(".csv"):
        frame.sink_csv(path)
    else:
        frame.sink_ndjson(path, compression="zstd" if path.endswith(".zst") else "uncompressed")


if __name__ == "__main__":
    write_frame(build_frame(sys.argv[1]), sys.argv[2])
