"""Compares `aggregate` with DuckDB on seeded random tables and queries, in every input format."""

import random
import shlex
import unittest
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from differential import FORMATS, DifferentialTest, generate_table

NUMERIC_ARGUMENTS = ["small", "large", "ratio", "noise", "small * ratio", "abs(large) % 7"]
KEYS = ["small", "word", "label", "flag", "day", "ratio", "price", "abs(large) % 3"]
# By the order of the output columns.
FUNCTIONS = {
    "sum": "sum",
    "min": "min",
    "max": "max",
    "mean": "avg",
    "stddev": "stddev_samp",
    "median": "median",
}


def name_argument(argument, name):
    return argument if argument.isidentifier() else f"{argument} AS {name}"


def generate_measures(generator, extension):
    """Returns (option, value, SQL) for each measure, in the order of the output columns."""
    measures = []
    for statistic, function in FUNCTIONS.items():
        arguments = list(NUMERIC_ARGUMENTS)
        if statistic != "median":  # DuckDB rounds the median of decimals to their scale.
            arguments.append("price")
        if statistic in ("min", "max") and extension == "parquet":
            arguments += ["word", "day", "moment", "flag"]
        for index, argument in enumerate(generator.sample(arguments, generator.randint(0, 3))):
            value = name_argument(argument, f"{statistic}{index}")
            measures.append((f"--{statistic}", value, f"{function}({argument})"))
    argument, fraction = generator.choice(NUMERIC_ARGUMENTS), generator.randint(0, 100) / 100
    value = f"{name_argument(argument, 'q')}:{fraction}"
    measures.append(("--quantile", value, f"quantile_cont({argument}, {fraction})"))
    for column in generator.sample(["large", "noise", "price", "word", "flag", "moment"], 2):
        measures.append(("--count-distinct", column, f"count(DISTINCT {column})"))
    columns = ",".join(generator.sample(["id", "large", "ratio", "noise"], 2))
    return [*measures, ("--corr", columns, f"corr({columns})")]


def generate_query(generator, extension):
    """Returns the options of `aggregate`, and the equivalent SQL."""
    keys = generator.sample(KEYS, generator.choice([0, 1, 1, 2, 3]))
    key_names = [key if key.isidentifier() else "bucket" for key in keys]
    measures = generate_measures(generator, extension)
    condition = generator.choice(["id >= 0", "small > 0 OR ratio < 0", "id < 0"])
    options = ["--count", "--where", condition]
    options += [word for key in keys for word in ("--by", name_argument(key, "bucket"))]
    options += [word for option, value, _ in measures for word in (option, value)]
    columns = [name_argument(key, "bucket") for key in keys] + ["count(*) AS row_count"]
    columns += [sql for *_, sql in measures]
    query = f"SELECT {', '.join(columns)} FROM input WHERE {condition} GROUP BY ALL"
    order = [f"{name} NULLS FIRST" for name in key_names]
    if keys and generator.random() < 0.4:
        per_count = generator.randrange(len(keys))
        options += ["--top", "3"]
        options += [word for name in key_names[:per_count] for word in ("--per", name)]
        order.insert(per_count, "row_count DESC")
        partition = ", ".join(key_names[:per_count]) or "NULL"
        query = (
            f"FROM ({query}) QUALIFY "
            f"row_number() OVER (PARTITION BY {partition} ORDER BY {', '.join(order)}) <= 3"
        )
    return shlex.join(options), f"{query} ORDER BY {', '.join(order)}" if order else query


class DifferentialStatisticsTest(DifferentialTest):
    def test_random_queries(self):
        for seed in range(24):
            generator = random.Random(seed)
            extension = FORMATS[seed % len(FORMATS)]
            table = generate_table(generator, generator.choice([30, 1500]))
            self.create_table("input", extension, table)
            options, query = generate_query(generator, extension)
            command = f"millrace aggregate input.{extension} {options}"
            with self.subTest(seed=seed):
                self.assert_matches_query(command, query)
                if seed % 2:
                    continue
                expected = Path("actual.csv").read_bytes()
                command += " -D millrace.split_bytes=8000 -D millrace.table_bytes=20000"
                self.get_output(f"{command} -o parallel.csv --overwrite", generator.choice([2, 3, 5]))
                self.assertEqual(Path("parallel.csv").read_bytes(), expected)

    def test_dictionaries_and_ranges_change_between_row_groups(self):
        table = generate_table(random.Random(1), 3000)
        self.create_table("input", "parquet", table)
        pq.write_table(table, "input.parquet", row_group_size=40)
        for keys in ("word, label", "label, small, word", "day, label", "label, id"):
            self.assert_matches_query(
                f"millrace aggregate input.parquet --by '{keys}' --count --sum id",
                f"SELECT {keys}, count(*), sum(id) FROM input GROUP BY ALL ORDER BY ALL NULLS FIRST",
            )

    def test_keys_and_extrema_keep_their_types(self):
        table = generate_table(random.Random(0), 50)
        self.create_table("input", "parquet", table)
        names = ["price", "word", "flag", "day", "moment"]
        options = " ".join(f"--by {name} --min {name}" for name in names)
        self.get_output(f"millrace aggregate input.parquet {options} --sum price -o out.parquet", 2)
        result = pq.read_table("out.parquet")
        self.assertEqual(result["sum_price"].type, pa.decimal128(38, 2))
        for name in names:
            self.assertEqual(result[name].type, table[name].type)
            self.assertEqual(result[f"min_{name}"], result[name])
            self.assertEqual(set(result[name].to_pylist()), set(table[name].to_pylist()))

    def test_strings_are_not_trimmed_and_nan_is_greatest(self):
        keys = ["a", " a", "", None, "a", "a"]
        values = [float("nan"), 0.0, -0.0, 2.0, 1.0, 3.0]
        self.create_table("input", "parquet", pa.table({"key": keys, "x": values}))
        self.assert_matches_query(
            "millrace aggregate input.parquet --by key --min x --max x --median x",
            "SELECT key, min(x), max(x), median(x) FROM input GROUP BY 1 ORDER BY 1 NULLS FIRST",
        )
        self.assert_output(
            "millrace aggregate input.parquet --count-distinct key --count-distinct x",
            "distinct_key\tdistinct_x\n3\t5\n",
        )

    def test_decimal_sum_is_exact_up_to_38_digits(self):
        largest = Decimal("9" * 37 + ".9")
        values = [largest] * 3 + [Decimal("0.1")] + [largest.copy_negate()] * 3
        self.create_table("input", "parquet", pa.table({"x": pa.array(values, pa.decimal128(38, 1))}))
        self.assert_output("millrace aggregate input.parquet --sum x", "sum_x\n0.1\n")
        self.assert_fails(
            "millrace aggregate input.parquet --where 'x > 0' --sum x -o out.tsv",
            "a decimal sum exceeds the limit of 38 digits",
        )

    def test_numeric_statistic_rejects_other_types(self):
        self.create_table("input", "parquet", generate_table(random.Random(0), 5))
        self.assert_fails(
            "millrace aggregate input.parquet --median day",
            "median requires numbers, but column day has the type date",
        )


if __name__ == "__main__":
    unittest.main()
