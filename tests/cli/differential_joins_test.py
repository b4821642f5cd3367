"""Compares joins of random tables with DuckDB's, for all types, strategies and formats."""

import itertools
import random
import unittest

import pyarrow as pa
import pyarrow.parquet as pq
from differential import COLUMNS, FORMATS, DifferentialTest, generate_table
from support import write_file

JOIN_TYPES = ("left", "inner", "semi", "anti", "full")
STRATEGIES = ("", "--shuffle")
KEY_COLUMNS = ("small", "word", "label", "day", "flag", "ratio", "price", "moment")
# The canonical text of the other types differs from that in the text files.
CROSS_FORMAT_KEY_COLUMNS = KEY_COLUMNS[:4]


def generate_joined_table(generator, left, row_count):
    """Returns random rows and some rows of `left`. Each column has the prefix `r_`."""
    shared = left.take(generator.sample(range(left.num_rows), row_count // 2))
    table = pa.concat_tables([generate_table(generator, row_count - shared.num_rows), shared])
    table = table.set_column(0, "id", pa.array(range(row_count), pa.int64()))
    return table.rename_columns([f"r_{name}" for name in table.column_names])


class JoinTest(DifferentialTest):
    def assert_matches_join(self, formats, keys, join_type, strategy, rank_count, condition=None):
        has_right_columns = join_type not in ("semi", "anti")
        names = ["id", *COLUMNS]
        columns = [
            f"coalesce({name}, r_{name})" if name in keys and join_type == "full" else name
            for name in names
        ]
        order = ["id"]
        if has_right_columns:
            columns += [f"r_{name}" for name in names if name not in keys]
            order.append("r_id")
        equalities = " AND ".join(f"{key} = r_{key}" for key in keys)
        query = (
            f"SELECT {', '.join(columns)} FROM l {join_type} JOIN r ON {equalities} "
            f"WHERE {condition or 'true'} ORDER BY {', '.join(order)}"
        )
        command = (
            f"millrace join l.{formats[0]} {strategy} -D millrace.split_bytes=4000 "
            f"--with r.{formats[1]}:{','.join(f'{key}=r_{key}' for key in keys)}"
        )
        command += "" if join_type == "left" else f" --{join_type}"
        command += f' --where "{condition}"' if condition else ""
        if strategy:
            self.get_output(f"{command} -o one_rank.tsv --overwrite")
            self.get_output(f"{command} -o joined.tsv --overwrite", rank_count)
            with open("one_rank.tsv", "rb") as expected, open("joined.tsv", "rb") as actual:
                self.assertEqual(actual.read(), expected.read(), command)
            # An unmatched table row has no `id`, and DuckDB sorts nulls last.
            keys_in_order = " ".join(f"--column {name}" for name in order)
            query += " NULLS FIRST" if len(order) == 1 else ""
            query = query.replace("ORDER BY id,", "ORDER BY id NULLS FIRST,")
            self.assert_matches_query(f"millrace sort joined.tsv {keys_in_order} --numeric", query)
        else:
            self.assert_matches_query(command, query, rank_count)

    def test_random_joins(self):
        format_pairs = list(itertools.product(FORMATS, repeat=2))
        cases = list(itertools.product(JOIN_TYPES, STRATEGIES)) * 3
        for seed, (join_type, strategy) in enumerate(cases):
            generator = random.Random(seed)
            formats = format_pairs[seed % len(format_pairs)]
            left = generate_table(generator, 150)
            self.create_table("l", formats[0], left)
            self.create_table("r", formats[1], generate_joined_table(generator, left, 24))
            candidates = KEY_COLUMNS if formats[0] == formats[1] else CROSS_FORMAT_KEY_COLUMNS
            keys = generator.sample(candidates, generator.randint(1, 3))
            conditions = [None, "large > 0"]
            if join_type not in ("semi", "anti"):
                conditions += ["large < r_large or id is null"]
            condition = generator.choice(conditions)
            with self.subTest(seed=seed, formats=formats, keys=keys):
                self.assert_matches_join(
                    formats, keys, join_type, strategy, generator.choice((1, 2, 3, 5)), condition
                )

    def test_each_key_type_in_parquet(self):
        generator = random.Random(0)
        left = generate_table(generator, 100)
        self.create_table("l", "parquet", left)
        self.create_table("r", "parquet", generate_joined_table(generator, left, 12))
        for key in KEY_COLUMNS:
            with self.subTest(key):
                self.assert_matches_join(("parquet", "parquet"), [key], "full", "", 1)

    def test_text_joins_a_typed_key_by_its_canonical_text(self):
        keys = pa.array([7, -3, 0, None, -(2**63)], pa.int64())
        pq.write_table(pa.table({"k": keys, "v": list("abcde")}), "r.parquet")
        write_file("l.csv", f"k,n\n{-(2**63)},1\n-3,2\n0,3\n7,4\n+7,5\n-0,6\n007,7\n7.0,8\n")
        for strategy in STRATEGIES:
            self.assert_output(
                f"millrace join l.csv --with r.parquet:k --inner --select n,v {strategy}",
                "n\tv\n1\te\n2\tb\n3\tc\n4\ta\n",
            )

    def test_full_join_widens_the_key(self):
        pq.write_table(pa.table({"k": pa.array([1, 2], pa.int8())}), "l.parquet")
        pq.write_table(pa.table({"k": pa.array([2, 2**40], pa.int64())}), "r.parquet")
        for strategy in STRATEGIES:
            self.get_output(
                f"millrace join l.parquet --with r.parquet:k --full {strategy} "
                "-o out.parquet --overwrite"
            )
            self.assertEqual(pq.read_table("out.parquet"), pa.table({"k": [1, 2, 2**40]}))

    def test_decimal_keys_are_compared_by_value(self):
        for name, scale in (("l", 1), ("r", 3)):
            keys = pa.array(["1.5", "20", "0"]).cast(pa.decimal128(9, scale))
            pq.write_table(pa.table({"k": keys}), f"{name}.parquet")
        pq.write_table(pa.table({"k": [2, 20]}), "integers.parquet")
        self.assert_output("millrace join l.parquet --with r.parquet:k --semi", "k\n1.5\n20.0\n0.0\n")
        self.assert_output("millrace join l.parquet --with integers.parquet:k --semi", "k\n20.0\n")

    def test_key_filter_on_row_groups_with_different_dictionaries(self):
        words = ["a_1", "b_1", None, "a_1", "b_2", "c_2", "a_2", None]
        pq.write_table(pa.table({"k": words, "n": range(8)}), "l.parquet", row_group_size=4)
        write_file("keys.txt", "a\nc\n")
        self.assert_output(
            "millrace filter l.parquet --keys keys.txt --column k --until _ --select n",
            "n\n0\n3\n5\n6\n",
        )


if __name__ == "__main__":
    unittest.main()
