"""Tests how cells are parsed where a number is required, and how `--where` compares them."""

import unittest
from fractions import Fraction

from support import CommandTest, write_file


def write_column(cells, separator=","):
    """Writes input.csv with the columns `id` and `x`."""
    rows = [("id", "x"), *((f"r{index}", cell) for index, cell in enumerate(cells))]
    write_file("input.csv", "".join(separator.join(row) + "\n" for row in rows))


class NumericCellsTest(CommandTest):
    def assert_aggregate(self, options, expected_rows):
        output = self.get_output(f"millrace aggregate input.csv {options}")
        self.assertEqual(output.splitlines()[1:], expected_rows)

    def assert_sorted(self, options, expected_cells, separator=","):
        output = self.get_output(f"millrace sort input.csv --column x --numeric {options}")
        cells = [line.split(separator)[1] for line in output.splitlines()[1:]]
        self.assertEqual(cells, expected_cells)

    def test_markers_are_missing_values_but_text_keys(self):
        markers = ["NA", "N/A", "n/a", "#N/A", "NaN", "-nan", "null", "NULL", "\\N"]
        write_column(["4", *markers, " NA ", "-2"])
        self.assert_aggregate("--count --sum x --min x --mean x", ["12\t2\t-2\t1"])
        self.assert_aggregate("--where 'x < 5'", ["2"])
        self.assert_aggregate("--where 'x != 4'", ["1"])
        self.assert_aggregate("--where 'x = NA'", ["2"])
        self.assert_aggregate("--bin x:10", ["-10\t1", "0\t1"])
        self.assert_aggregate("--by x --top 1", ["NA\t2"])
        self.assert_sorted("", [*markers, " NA ", "-2", "4"])

    def test_other_text_is_an_error(self):
        write_column(["1", "nano"])
        for command in ("aggregate input.csv --sum x", "sort input.csv --column x --numeric"):
            self.assert_fails(f"millrace {command}", "line 3: 'nano' in column x is not a number")

    def test_infinity_is_a_number(self):
        write_column(["Inf", "3", "-inf", "-8", "+Infinity"])
        self.assert_aggregate("--sum x --min x --max x", ["nan\t-inf\tinf"])
        self.assert_aggregate("--where 'x > -inf' --mean x", ["inf"])
        self.assert_aggregate("--bin x:5", ["-inf\t1", "-10\t1", "0\t1", "inf\t2"])
        self.assert_aggregate("--bin x:5 --by id --top 1", ["-inf\tr2\t1"])
        self.assert_sorted("", ["-inf", "-8", "3", "Inf", "+Infinity"])
        self.assert_sorted("--reverse", ["Inf", "+Infinity", "3", "-8", "-inf"])

    def test_integers_are_exact_up_to_96_bits(self):
        base = 2**80
        write_column([str(base + 1), str(base), str(base + 2)])
        self.assert_aggregate("--sum x --max x", [f"{3 * base + 3}\t{base + 2}"])
        self.assert_aggregate(f"--where 'x = {base + 1}'", ["1"])
        self.assert_aggregate(f"--where 'x > {base}.0'", ["2"])

    def test_longer_integers_are_errors_except_as_keys(self):
        write_column([str(10**40), str(9 * 10**39), "5"])
        self.assert_fails("millrace aggregate input.csv --max x", "more than 96 bits")
        self.assert_fails(f"millrace aggregate input.csv --where x={10**40}", "quote it")
        self.assert_aggregate(f"--where \"x='{10**40}'\"", ["1"])
        self.assert_aggregate("--by x", ["5\t1", f"{9 * 10**39}\t1", f"{10**40}\t1"])
        write_column([str(2**94)] * 2)
        self.assert_fails("millrace aggregate input.csv --sum x", "96 bits")

    def test_ambiguous_decimal_mark_is_an_error(self):
        write_column(["2.500", "40"], ";")
        for command in (
            "aggregate input.csv --sum x",
            "aggregate input.csv --where x=40",
            "sort input.csv --column x --numeric",
        ):
            self.assert_fails(f"millrace {command}", "'2.500' in column x has either a decimal")
        self.assert_aggregate("--sum x --decimal point", ["42.5"])
        self.assert_aggregate("--sum x --decimal comma", ["2540"])
        self.assert_aggregate("--by x", ["2.500\t1", "40\t1"])

    def test_decimal_commas_make_points_thousands_separators(self):
        write_column(["2.500", "0,25", "-1.000.000,5", "40"], ";")
        self.assert_aggregate("--sum x", ["-997460.25"])
        self.assert_sorted("", ["-1.000.000,5", "0,25", "40", "2.500"], ";")
        self.assert_fails("millrace aggregate input.csv --where 'x > 2.000'", "thousands separator")

    def test_mean_is_correctly_rounded(self):
        groups = [
            [0.1, 0.1, 0.1],
            [1e308, 1e308],
            [5e-324, 5e-324, 0.0],
            [5e-324, 0.0],
            [1.5e-323, 0.0],
            [2**53 + 1] * 3,
            [2.0**53, 1.0, 1e-300, 0.0],
            [1e300, 1.0, -1e300],
            [-(2**70) - 1, 3],
            [1, -1],
        ]
        lines = [f"{index},{value}\n" for index, values in enumerate(groups) for value in values]
        write_file("input.csv", "id,x\n" + "".join(lines))
        output = self.get_output("millrace aggregate input.csv --by id --mean x")
        means = [float(line.split("\t")[1]) for line in output.splitlines()[1:]]
        self.assertEqual(means, [float(sum(map(Fraction, group)) / len(group)) for group in groups])

    def test_where_compares_two_columns(self):
        write_file("input.csv", "id,low,high\np,9,10\nq,10,9\nr,2,2.0\ns,NA,1\nt,1,\n")
        self.assert_aggregate("--by id --where 'low < high'", ["p\t1"])
        self.assert_aggregate("--by id --where 'low = HIGH'", ["r\t1"])
        self.assert_aggregate("--by id --where 'low != high'", ["p\t1", "q\t1"])
        self.assert_fails("millrace aggregate input.csv --where 'id < low'", "'p' in column id")
        write_file("limits.csv", "id,limit\np,5\nq,50\n")
        self.assert_aggregate("--with limits.csv:id --by id --where 'low > limit'", ["p\t1"])

    def test_where_compares_text_columns_as_bytes(self):
        write_file("input.csv", "start,end\n2024-01-05,2024-02-01\n2024-03-01,2024-01-01\nend,a\n")
        self.assert_aggregate("--by start --where 'start < end'", ["2024-01-05\t1"])
        self.assert_aggregate("--by start --where \"start = 'end'\"", ["end\t1"])

    def test_where_treats_values_in_a_headerless_file_as_literals(self):
        write_file("input.csv", "a,1\nb,2\na,3\n")
        self.assert_output("millrace aggregate input.csv --where '1 = a' --sum 2", "4\n")

    def test_where_requires_backticks_for_numeric_column_names(self):
        write_file("input.csv", "site,2023,2024\np,1,2\nq,4,3\n")
        self.assert_fails("millrace aggregate input.csv --by site --where '2023 < 2024'", "`2024`")
        self.assert_aggregate("--by site --where '2023 < `2024`'", ["p\t1"])


if __name__ == "__main__":
    unittest.main()
