"""Compares random expressions on random tables with DuckDB, in each format."""

import os
import random
import re
import shlex
import unittest

from differential import FORMATS, DifferentialTest, generate_table
from support import write_file

# The grammar of the expressions: `{KIND}` is a random expression of that kind. A float's text has
# no trace of its type if it is integral, so floats are not converted to strings or divided by `//`.
LEAVES = {
    "integer": ["small", "small", "large", "id", "#2", "3", "0", "(-2)", "17"],
    "exact": ["price", "price", "0.25", "(-1.5)", "small"],
    "real": ["ratio", "noise", '"ratio"', "2.5e0", "1e-3"],
    "string": ["word", "word", "label", "'ash'", "'It''s'", "' é '"],
    "time": ["moment", "day", "DATE '2024-02-01'", "TIMESTAMP '2024-01-31 12:30:00'"],
    "boolean": ["flag", "TRUE", "FALSE", "(small > 0)", "(label = 'Elm')", "(noise < ratio)"],
    "operator": ["=", "!=", "<>", "<", "<=", ">", ">="],
    "unit": ["minute", "hour", "day", "week", "month", "quarter", "year"],
    "index": ["-7", "-2", "-1", "0", "1", "2", "3", "9"],
    "pattern": ["'%a%'", "'a%'", "'%e'", "'_l_'", "'%a_b%'", "'gr__e'", "'%'", "'ash'", "label"],
}
PRODUCTIONS = {
    "integer": [
        "({integer} + {integer} * small - 5)",
        "({integer} - {integer})",
        "({integer} // {integer})",
        "({integer} % {integer})",
        "(- {integer})",
        "abs({integer})",
        "round({integer}, -1)",
        "length({string})",
        "CAST(ratio AS BIGINT)",
        "coalesce({integer}, {integer})",
        "nullif(0 + {integer}, 0 + {integer})",
        "CASE WHEN {boolean} THEN {integer} WHEN {boolean} THEN {integer} END",
        "CASE {integer} WHEN 0 THEN {integer} WHEN 3 THEN NULL ELSE {integer} END",
        "month({time})",
        "EXTRACT(hour FROM {time})",
        "(CAST({time} AS DATE) - DATE '2024-01-01')",
        "TRY_CAST(split_part(word, '_', 2) AS INTEGER)",
    ],
    "exact": [
        "({exact} + {exact})",
        "({exact} - small)",
        "({exact} * 0.5)",
        "abs({exact})",
        "floor(price)",
        "ceil(price)",
        "coalesce({exact}, {exact})",
        "round(CAST(ratio AS DECIMAL(12, 6)), 2)",
    ],
    "real": [
        "({real} + {real} * {integer})",
        "({real} - {exact})",
        "({integer} / (abs({real}) + 1))",
        "(small / 4)",
        "(ratio % 3)",
        "round(noise, 2)",
        "round(ratio)",
        "floor(noise)",
        "ceil(ratio)",
        "sqrt(abs({real}))",
        "ln(abs({real}) + 1)",
        "exp(small)",
        "pow({real}, 2)",
        "(- ratio ^ 2)",
        "CAST({integer} AS DOUBLE)",
        "CASE WHEN noise > 0 THEN ln(noise) ELSE {real} END",
        "coalesce({real}, {integer})",
    ],
    "string": [
        "({string} || '-' || {string})",
        "({string} || {integer})",
        "lower({string})",
        "upper({string})",
        "trim({string})",
        "trim({string}, 'ae')",
        "substr({string}, {index})",
        "substr({string}, {index}, {index})",
        "substr(word, small, 2)",
        "split_part({string}, 'a', {index})",
        "split_part({string}, '', {index})",
        "regexp_extract({string}, '[a-z]+')",
        "regexp_extract({string}, '(.)(\\w+)$', 2)",
        "CAST({boolean} AS VARCHAR)",
        "CAST(CAST(ratio AS DOUBLE) AS VARCHAR)",
        "coalesce({string}, {string})",
        "CASE WHEN {boolean} THEN {string} ELSE {string} END",
    ],
    "time": [
        "date_trunc('{unit}', {time})",
        "({time} + INTERVAL 13 {unit})",
        "({time} - INTERVAL '1 {unit}')",
        "(CAST({time} AS DATE) + 40)",
        "coalesce(day, TIMESTAMP '2024-01-01 08:00:00')",
    ],
    "boolean": [
        "({boolean} AND {boolean})",
        "({boolean} OR {boolean} AND NOT {boolean})",
        "(NOT {boolean})",
        "({integer} {operator} {integer})",
        "({real} {operator} {integer})",
        "(price {operator} 12.5)",
        "(word {operator} label)",
        "(lower({string}) {operator} label)",
        "({time} {operator} {time})",
        "(day {operator} '2024-02-01')",
        "(flag = ({boolean}))",
        "({integer} BETWEEN {integer} AND {integer})",
        "(ratio NOT BETWEEN -10 AND 20.5)",
        "({integer} IN (1, -2, 3, 17))",
        "({integer} NOT IN (0, {integer}, NULL))",
        "(word IN ('ash', 'größe', label))",
        "({string} LIKE {pattern})",
        "({string} NOT ILIKE {pattern})",
        "(word LIKE '%!%' ESCAPE '!')",
        "regexp_matches({string}, '^[a-e].*[hm]')",
        "({integer} IS NULL)",
        "({string} IS NOT NULL)",
    ],
}
SEED_COUNT = int(os.environ.get("MILLRACE_SEED_COUNT", "2"))


class ExpressionGenerator:
    """A mapping for str.format_map() that returns a new random expression for each lookup."""

    def __init__(self, generator, depth):
        self.generator = generator
        self.depth = depth

    def __getitem__(self, kind):
        if kind not in PRODUCTIONS or self.depth == 0 or self.generator.random() < 0.3:
            return self.generator.choice(LEAVES[kind])
        return self.expand_template(self.generator.choice(PRODUCTIONS[kind]))

    def expand_template(self, template):
        return template.format_map(ExpressionGenerator(self.generator, self.depth - 1))


class ExpressionsTest(DifferentialTest):
    def generate_cases(self):
        """Yields a path, a generator and a rank count, after creating the table `input`."""
        for seed in range(SEED_COUNT):
            for index, extension in enumerate(FORMATS):
                generator = random.Random(f"{self.id()} {seed} {extension}")
                self.create_table("input", extension, generate_table(generator, 700))
                yield (
                    f"input.{extension} -D millrace.split_bytes=30000",
                    ExpressionGenerator(generator, depth=3),
                    1 + (seed + index) % 3,
                )

    def test_every_production_in_a_projection(self):
        for path, expressions, rank_count in self.generate_cases():
            items = ", ".join(
                expressions.expand_template(template)
                for templates in PRODUCTIONS.values()
                for template in templates
            )
            with self.subTest(path=path):
                self.assert_matches_query(
                    f"millrace sort {path} --column id --numeric --select {shlex.quote(items)}",
                    f"SELECT {items} FROM input ORDER BY input.id",
                    rank_count,
                )

    def test_filters(self):
        for path, expressions, rank_count in self.generate_cases():
            for index in range(6):
                condition = expressions.expand_template("{boolean} OR {boolean}")
                first_id = expressions.generator.randrange(500)
                value = expressions["integer"]
                with self.subTest(path=path, condition=condition):
                    self.assert_matches_query(
                        f"millrace sort {path} --column id --numeric --where 'id >= {first_id}' "
                        + shlex.join(["--where", condition, "--select", f"id, ({value}) AS v"]),
                        f"SELECT id, {value} FROM input WHERE id >= {first_id} AND ({condition}) "
                        "ORDER BY id",
                        rank_count if index == 0 else 1,
                    )

    def test_keys_measures_and_result_columns(self):
        for path, expressions, rank_count in self.generate_cases():
            key = expressions.expand_template("{integer} % 5")
            measure = expressions.expand_template("{real} * (1 - ratio)")
            condition = expressions.expand_template("{boolean} OR small > 2")
            options = ["--where", condition, "--by", f"{key} AS k", "--count"]
            options += ["--sum", f"{measure} AS total", "--max", "ratio"]
            options += ["--select", "k, total / count, max_ratio - 1 AS peak"]
            with self.subTest(path=path):
                self.assert_matches_query(
                    f"millrace aggregate {path} {shlex.join(options)}",
                    f"SELECT {key} AS k, sum({measure}) / count(*), max(ratio) - 1 FROM input "
                    f"WHERE {condition} GROUP BY k ORDER BY k NULLS FIRST",
                    rank_count,
                )


class TypedColumnsTest(DifferentialTest):
    def create_parquet_table(self):
        self.database.execute(
            """CREATE TABLE input AS SELECT i::INTEGER AS id, printf('n%05d', i) AS name,
                 (i * 1234567.89)::DECIMAL(15, 2) AS price, (i / 10)::FLOAT AS ratio,
                 DATE '2024-01-01' + (i // 100)::INTEGER AS day, {'part': i} AS item
               FROM range(8192) AS numbers(i);
               COPY input TO 'input.parquet' (ROW_GROUP_SIZE 2048)"""
        )

    def test_decimals_are_exact_and_floats_keep_their_width(self):
        self.create_parquet_table()
        items = "price * price * (1 - 0.07), price % 0.25, round(price, -3), item.part + 1, "
        items += "ratio = 819.1, (ratio * 1.1)::VARCHAR"
        self.assert_matches_query(
            f"millrace cat input.parquet --where 'id > 8180' --select {shlex.quote(items)}",
            f"SELECT {items} FROM input WHERE id > 8180".replace("price *", "price::DECIMAL(38, 2) *"),
        )
        self.assert_fails(
            f"millrace cat input.parquet --select 'price * {10**27}' -o out.csv", "numeric overflow"
        )

    def test_type_errors(self):
        self.create_parquet_table()
        for condition, message in (
            ("name + 1 > 0", "expected a number, but column name has the type string"),
            ("id LIKE 'a%'", "expected a string, but column id has the type int32"),
            ("day > id", "expected a date or a timestamp"),
            ("item = 1", "expected a scalar"),
            ("price > cheap", "'cheap' is not a number"),
            ("item.prat > 1", "did you mean 'item.part'?"),
        ):
            self.assert_fails(f"millrace cat input.parquet --where {shlex.quote(condition)}", message)

    def test_conjuncts_skip_row_groups(self):
        self.create_parquet_table()
        for condition, expected_row_count in (
            ("id BETWEEN 2050 AND 2060 AND ratio * 2 > 0", 2048),
            ("id IN (1, 8000) OR id = 2", 4096),
            ("100 > id", 2048),
            ("name = 'n04100'", 2048),
            ("price < 1234567.90", 2048),
            ("day >= DATE '2024-03-20'", 2048),
            ("id < 5 OR name = 'n08000'", 8192),
        ):
            command = f"millrace cat input.parquet --select id --where {shlex.quote(condition)}"
            self.assert_matches_query(command, f"SELECT id FROM input WHERE {condition}")
            row_count = re.search(r"lines (\d+)", self.run_command(command).stderr)[1]
            self.assertEqual(int(row_count), expected_row_count, condition)

    def test_json_values_that_differ_from_the_sample(self):
        late_line = '{"a": 2.5, "b": 7, "late": 1}\n{"a": 1, "b": "x\\u00e9", "late": 2}\n'
        write_file("input.jsonl", '{"a": 1, "b": "x"}\n' * 60_000 + late_line)
        self.assert_output("millrace cat input.jsonl --where 'a * 2 = 5' --select b", "b\n7\n")
        self.assert_output(
            "millrace cat input.jsonl --where 'b = xé' --select 'a + 1 AS c'", "c\n2\n"
        )
        self.assert_output("millrace cat input.jsonl --where 'late > 1' --select a", "a\n1\n")


if __name__ == "__main__":
    unittest.main()
