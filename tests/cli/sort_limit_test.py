"""Sort directions, --top, --per and --limit, compared with a model in Python."""

import json
import random
from pathlib import Path

import h5py
import numpy as np
from support import CommandTest, write_file

HEADER = "id,city,amount\n"
SMALL_SPLITS = "-D millrace.split_bytes=2000"


def format_rows(rows):
    return HEADER + "".join(f"{index},{city},{amount}\n" for index, city, amount in rows)


def take_per_city(rows, count):
    cities = sorted({row[1] for row in rows})
    return [row for city in cities for row in [row for row in rows if row[1] == city][:count]]


class SortAndLimitTest(CommandTest):
    def setUp(self):
        super().setUp()
        generator = random.Random(1)
        self.rows = [
            (index, f"c{generator.randrange(40)}", generator.randrange(-30, 30))
            for index in range(3000)
        ]
        self.descending = sorted(self.rows, key=lambda row: -row[2])
        write_file("in.csv", format_rows(self.rows))

    def assert_rows(self, arguments, expected):
        for rank_count in (1, 3):
            with self.subTest(arguments, rank_count=rank_count):
                command = f"millrace {arguments} {SMALL_SPLITS} --overwrite -o out.csv"
                self.get_output(command, rank_count)
                self.assertEqual(Path("out.csv").read_text(), format_rows(expected))

    def test_mixed_directions(self):
        expected = sorted(self.rows, key=lambda row: row[1], reverse=True)
        expected.sort(key=lambda row: str(row[2]))
        self.assert_rows("sort in.csv --column amount:asc --column city:desc", expected)
        self.assert_rows("sort in.csv --column amount:desc --column city --reverse", expected)

    def test_top(self):
        command = "sort in.csv --column amount:desc --numeric"
        self.assert_rows(f"{command} --top 70", self.descending[:70])
        self.assert_rows(f"{command} --top 70 --limit 9 --select id,city,amount", self.descending[:9])

    def test_top_per_partition(self):
        command = "sort in.csv --column amount:desc --numeric --per city"
        expected = take_per_city(self.descending, 3)
        self.assert_rows(f"{command} --top 3", expected)
        self.assert_rows(f"{command} --top 3 --limit 50 --select id,city,amount", expected[:50])
        self.assert_rows(f"{command} --top 0", [])

    def test_top_counts_unique_rows(self):
        first_rows = {row[1:]: row for row in reversed(self.rows)}
        unique = sorted(first_rows.values(), key=lambda row: row[2])
        command = "sort in.csv --column amount --numeric --unique --top 4"
        self.assert_rows(f"{command} --per city", take_per_city(unique, 4))
        self.assert_rows(command, [next(r for r in self.rows if r[2] == n) for n in range(-30, -26)])

    def test_top_compares_beyond_a_common_prefix(self):
        prefix = "x" * 40
        write_file("long.csv", "key,url\n" + "".join(f"a,{prefix}{n}\n" for n in (5, 7, 3, 9, 1)))
        self.assert_output(
            "millrace sort long.csv --column url --top 1 --per key", f"key,url\na,{prefix}1\n"
        )

    def test_per_needs_top(self):
        self.assert_fails("millrace sort in.csv --column id --per city", "--per needs --top")

    def test_limit_of_plain_lines(self):
        write_file("lines.txt", 'b 1\n"a\nc\tx\n"a\n')
        self.assert_output("millrace sort lines.txt --limit 3", '"a\n"a\nb 1\n', 2)
        self.assert_output("millrace sort lines.txt --unique --top 2", '"a\nb 1\n')
        self.assert_output("millrace sort lines.txt --reverse --top 1", "c\tx\n")

    def test_limit_keeps_the_input_order(self):
        for count in (0, 1, 1700, 5000):
            self.assert_rows(f"cat in.csv --limit {count}", self.rows[:count])
        self.assert_rows(
            "cat in.csv --where 'amount > 25' --select id,city,amount --limit 100",
            [row for row in self.rows if row[2] > 25][:100],
        )

    def test_limit_is_a_prefix_for_every_job(self):
        write_file("cities.csv", "city,rank\n" + "".join(f"c{n},{n}\n" for n in range(0, 40, 2)))
        for arguments in (
            "aggregate in.csv --by city --count --mean amount",
            "join in.csv --with cities.csv:city",
            "join in.csv --with cities.csv:city --shuffle",
            "join in.csv --with cities.csv:city --select city,rank --distinct",
        ):
            with self.subTest(arguments):
                lines = self.get_output(f"millrace {arguments}").splitlines(keepends=True)
                command = f"millrace {arguments} --limit 25 {SMALL_SPLITS}"
                self.assert_output(command, "".join(lines[:26]), 3)

    def test_limit_stops_reading(self):
        write_file("large.csv", format_rows(self.rows * 20))
        for options in ("", SMALL_SPLITS):
            result = self.run_command(f"millrace cat large.csv --limit 5 --overwrite -o out {options}")
            self.assertEqual(result.returncode, 0, result.stderr)
            report = json.loads(Path("out/_report.json").read_text())
            # The reader counts the lines of a whole block.
            self.assertLess(report["counters"]["input"]["lines"], 10_000)

    def test_typed_columns_sort_by_value(self):
        with h5py.File("a.h5", "w") as file:
            file["value"] = np.array([10, -3, 9, 2], dtype=np.int32)
        with h5py.File("b.h5", "w") as file:
            file["value"] = np.array([9.5, np.nan, -np.inf, 1e30, -2.5])
        expected = ["-inf", "-3", "-2.5", "2", "9", "9.5", "10", "1e+30"]
        for inputs in ("a.h5 b.h5", "b.h5 a.h5"):
            lines = self.get_output(f"millrace sort {inputs} --column value:desc").splitlines()
            self.assertEqual(lines[1:-1], expected[::-1])
