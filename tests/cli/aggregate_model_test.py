"""Compares `aggregate` with an exact reference model on seeded random tables and queries."""

import itertools
import math
import operator
import random
import re
import shlex
import unittest
from collections import defaultdict
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction

from support import CommandTest, write_file

MISSING_CELLS = ["", "NA", "N/A", "NaN", "null", "\\N"]
KEY_CELLS = ["", "NA", "a", "b", "ab", "Z", "é", "7", "007", "7.0", "-3", "10", "2.5", "1e1", "inf"]
NUMERIC_COLUMNS = ["small", "large", "price", "scattered"]
COLUMNS = ["key", "day", *NUMERIC_COLUMNS]
NUMERIC_STATISTICS = ["sum", "min", "max", "mean", "stddev", "median"]
STATISTICS = ["count", *NUMERIC_STATISTICS, "quantile", "count-distinct", "corr"]
OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass
class Query:
    """`keys` are (column, bin width or None), and `measures` are (statistic, argument or None)."""

    keys: list
    conditions: list
    measures: list
    top_count: int | None
    per_key_count: int

    def format_options(self):
        options = []
        for column, width in self.keys:
            options += ["--bin", f"{column}:{width}"] if width else ["--by", column]
        for condition in self.conditions:
            options += ["--where", " ".join(condition)]
        for statistic, column in self.measures:
            options += [f"--{statistic}", column] if column else ["--count"]
        if self.top_count:
            options += ["--top", str(self.top_count)]
        for column, _ in self.keys[: self.per_key_count]:
            options += ["--per", column]
        return shlex.join(options)


def generate_row(generator):
    row = {
        "small": str(generator.randint(-12, 12)),
        "large": str(generator.choice([-1, 1, 1]) * (10**20 + generator.randrange(10**5))),
        "price": f"{generator.randint(-500, 1500) / 100:.2f}",
        "scattered": f"{generator.uniform(-9, 9):.15f}e{generator.choice([-300, -20, 0, 0, 300])}",
    }
    for column in NUMERIC_COLUMNS:
        if generator.random() < 0.15:
            row[column] = generator.choice(MISSING_CELLS)
    return {"key": generator.choice(KEY_CELLS), "day": f"d{generator.randint(1, 3)}", **row}


def generate_query(generator):
    candidate_keys = [
        ("key", None),
        ("day", None),
        ("small", generator.choice(["1", "5"])),
        ("price", generator.choice(["0.1", "2.5", "3"])),
    ]
    keys = generator.sample(candidate_keys, generator.randint(0, 3))
    operands = [
        ("small", "3"),
        ("price", "4.5"),
        ("large", str(10**20 + 50_000)),
        ("key", "ab"),
        ("small", "price"),
    ]
    conditions = [
        (left, generator.choice(["!=", *OPERATORS]), right)
        for left, right in generator.sample(operands, generator.randint(0, 2))
    ]
    candidate_measures = [("count", None)]
    candidate_measures += itertools.product(NUMERIC_STATISTICS, NUMERIC_COLUMNS)
    for column in NUMERIC_COLUMNS:
        candidate_measures += [
            ("quantile", f"{column}:{generator.choice([0, 0.25, 0.95, 0.999, 1])}"),
            ("corr", f"{column},{generator.choice(NUMERIC_COLUMNS)}"),
        ]
    candidate_measures += [("count-distinct", column) for column in COLUMNS]
    measures = generator.sample(candidate_measures, generator.randint(1, len(candidate_measures)))
    top_count = generator.choice([None, 1, 4]) if keys else None
    per_key_count = generator.randrange(len(keys)) if top_count else 0
    return Query(keys, conditions, measures, top_count, per_key_count)


def parse_number(cell):
    if cell in MISSING_CELLS:
        return None
    return int(cell) if re.fullmatch(r"-?\d+", cell) else float(cell)


def evaluate_condition(row, left, symbol, right):
    if left == "key":
        return row[left] != "" and OPERATORS[symbol](row[left].encode(), right.encode())
    values = parse_number(row[left]), parse_number(row.get(right, right))
    return None not in values and OPERATORS[symbol](*values)


def compute_key_cell(cell, width):
    """Returns (sort order, output value), or None if a binned cell is missing."""
    if width:
        if cell in MISSING_CELLS:
            return None
        edge = math.floor(Fraction(cell) / Fraction(width)) * Fraction(width)
        return (1, edge), float(edge)
    if not re.fullmatch(r"-?[\d.]+(e\d+)?", cell):
        return (2 if cell else 0, cell.encode()), cell
    is_canonical = re.fullmatch(r"-?[1-9]\d*", cell) is not None
    return (1, Fraction(cell), not is_canonical, cell), cell


def compute_square_root(fraction):
    context = Context(prec=40)
    return float(context.sqrt(context.divide(fraction.numerator, fraction.denominator)))


def compute_comoment(left, right):
    left, right = list(map(Fraction, left)), list(map(Fraction, right))
    return len(left) * sum(map(operator.mul, left, right)) - sum(left) * sum(right)


def compute_correlation(rows, columns):
    pairs = [[parse_number(row[column]) for column in columns] for row in rows]
    pairs = [pair for pair in pairs if None not in pair]
    if not pairs:
        return None
    left, right = zip(*pairs, strict=True)
    divisor = compute_comoment(left, left) * compute_comoment(right, right)
    if divisor == 0:
        return math.nan
    comoment = compute_comoment(left, right)
    return compute_square_root(comoment**2 / divisor) * (-1 if comoment < 0 else 1)


def compute_quantile(values, fraction):
    values = sorted(map(float, values))
    weight, index = math.modf(fraction * (len(values) - 1))
    lower, upper = values[int(index)], values[int(index) + (weight > 0)]
    # This is the formula of std::lerp.
    if lower <= 0 <= upper:
        return weight * upper + (1 - weight) * lower
    return lower + weight * (upper - lower)


def compute_measure(rows, statistic, argument):
    if statistic == "count":
        return len(rows)
    if statistic == "count-distinct":
        return len({row[argument] for row in rows} - {""})
    if statistic == "corr":
        return compute_correlation(rows, argument.split(","))
    column, _, fraction = argument.partition(":")
    values = [value for row in rows if (value := parse_number(row[column])) is not None]
    if not values:
        return None
    if statistic in ("median", "quantile"):
        return compute_quantile(values, float(fraction or 0.5))
    if statistic == "stddev":
        divisor = len(values) * (len(values) - 1)
        return compute_square_root(compute_comoment(values, values) / divisor) if divisor else None
    if statistic in ("min", "max"):
        return min(values) if statistic == "min" else max(values)
    total = sum(map(Fraction, values))
    if statistic == "mean":
        return float(total / len(values))
    return int(total) if isinstance(values[0], int) else float(total)


def select_top_keys(groups, query):
    def get_rank(key):
        value = compute_measure(groups[key], *query.measures[0])
        is_missing = value is None or math.isnan(value)
        return key[: query.per_key_count], is_missing, 0 if is_missing else -value, key

    partitions = defaultdict(list)
    for key in sorted(groups, key=get_rank):
        partitions[key[: query.per_key_count]].append(key)
    return [key for keys in partitions.values() for key in keys[: query.top_count]]


def get_result_name(statistic, argument):
    if statistic == "quantile":
        column, fraction = argument.split(":")
        return f"p{100 * float(fraction):g}_{column}"
    prefix = statistic.removeprefix("count-")
    return "_".join([prefix, *argument.split(",")]) if argument else prefix


def matches_cell(cell, expected, name):
    if expected is None or not cell:
        return cell == "" and expected in (None, "")
    if isinstance(expected, float) and name.startswith(("stddev", "corr")):
        # The square root is rounded twice.
        return cell == str(expected) or abs(float(cell) - expected) <= math.ulp(expected)
    return type(expected)(cell) == expected


def compute_expected_table(rows, query):
    groups = defaultdict(list, {} if query.keys else {(): []})
    for row in rows:
        key = tuple(compute_key_cell(row[column], width) for column, width in query.keys)
        if None not in key and all(evaluate_condition(row, *item) for item in query.conditions):
            groups[key].append(row)
    measures = sorted(query.measures, key=lambda measure: STATISTICS.index(measure[0]))
    header = [column for column, _ in query.keys]
    header += [get_result_name(*measure) for measure in measures]
    return [header] + [
        [value for _, value in key] + [compute_measure(groups[key], *item) for item in measures]
        for key in (select_top_keys(groups, query) if query.top_count else sorted(groups))
    ]


class AggregateModelTest(CommandTest):
    def assert_matches_model(self, seed, rank_count):
        generator = random.Random(seed)
        rows = [generate_row(generator) for _ in range(generator.choice([5, 80, 700]))]
        lines = [COLUMNS, *([row[column] for column in COLUMNS] for row in rows)]
        write_file("input.csv", "".join(",".join(line) + "\n" for line in lines))
        query = generate_query(generator)
        command = f"millrace aggregate input.csv {query.format_options()}"
        if rank_count > 1:
            command += " -D millrace.split_bytes=2000"
        if seed % 2:
            command += " -D millrace.table_bytes=4000"
        with self.subTest(seed=seed, command=command):
            output_lines = self.get_output(command, rank_count).splitlines()
            expected_rows = compute_expected_table(rows, query)
            self.assertEqual(len(output_lines), len(expected_rows))
            for line, expected_row in zip(output_lines, expected_rows, strict=True):
                cells = zip(line.split("\t"), expected_row, expected_rows[0], strict=True)
                self.assertEqual([cell for cell in cells if not matches_cell(*cell)], [])

    def test_one_rank_matches_model(self):
        for seed in range(30):
            self.assert_matches_model(seed, rank_count=1)

    def test_three_ranks_match_model(self):
        for seed in range(30, 40):
            self.assert_matches_model(seed, rank_count=3)

    def test_non_finite_values(self):
        write_file("input.csv", "key,x\na,inf\na,1\nb,-inf\nb,inf\nc,-inf\nc,-1\nc,-0.0\n")
        self.assert_output(
            "millrace aggregate input.csv --by key --stddev x --median x --quantile x:0.25,1",
            "key\tstddev_x\tmedian_x\tp25_x\tp100_x\n"
            "a\tnan\tinf\tinf\tinf\nb\tnan\tnan\tnan\tinf\nc\tnan\t-1\t-inf\t0\n",
        )

    def test_products_that_overflow_128_bits(self):
        write_file("input.csv", "x\n" + f"{2**63 - 1}\n{2**63 - 2}\n{2**63 - 3}\n" * 3 + f"{2**63 - 2}\n" * 16)
        self.assert_output("millrace aggregate input.csv --stddev x", "stddev_x\n0.5\n")

    def test_invalid_options(self):
        write_file("input.csv", "x,y\n1,2\n")
        for options, message in (
            ("--quantile x", "--quantile takes COL:Q"),
            ("--quantile x:95", "from 0 to 1, not 'x:95'"),
            ("--quantile x:0.5,", "not 'x:0.5,'"),
            ("--quantile x:nan", "not 'x:nan'"),
            ("--corr x", "corr requires two columns A,B, not 'x'"),
        ):
            with self.subTest(options):
                self.assert_fails(f"millrace aggregate input.csv {options}", message)


if __name__ == "__main__":
    unittest.main()
