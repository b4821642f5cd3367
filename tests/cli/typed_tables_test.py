"""Tests that the table jobs preserve the types, values and attributes of HDF5 columns."""

import unittest

import h5py
import numpy as np
from support import CommandTest, write_file

COLUMNS = {
    "id": np.array([3, 1, 2], "i2"),
    "flag": np.array([True, False, True]),
    "huge": np.array([2**64 - 1, 2**63 + 1, 5], "u8"),
    "label": np.array([b"1e5", b"7", b"007"]),
    "ratio": np.array([0.1, -np.inf, 2], "f4"),
    "stamp": np.array([2**62 + 1, -(2**62), 0], "i8"),
    "weight": np.array([3, 1, 1e300], "f8"),
}


def write_table(path, columns):
    with h5py.File(path, "w", track_order=True) as file:
        for name, values in columns.items():
            file[name] = values
            file[name].attrs["units"] = f"unit of {name}"


def take_rows(rows):
    return {name: values[rows] for name, values in COLUMNS.items()}


class TypedTablesTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_table("in.h5", COLUMNS)

    def assert_columns(self, arguments, expected):
        """Checks the datasets in `expected`, whose names may have a `min_` or `max_` prefix."""
        self.get_output(f"millrace {arguments} -o out.h5 --overwrite", rank_count=2)
        with h5py.File("out.h5") as file:
            for name, values in expected.items():
                self.assertEqual(file[name][:].tolist(), values.tolist(), name)
                if values.dtype.kind != "S":
                    self.assertEqual(file[name].dtype, values.dtype, name)
                self.assertEqual(file[name].attrs["units"], f"unit of {name.split('_')[-1]}")

    def test_sort_and_filter(self):
        write_file("keys.txt", "0.1\n2\n2.0\n")
        self.assert_columns("sort in.h5 --column huge --numeric", take_rows([2, 1, 0]))
        self.assert_columns("sort in.h5", take_rows([1, 2, 0]))
        self.assert_columns("filter in.h5 --keys keys.txt --column ratio", take_rows([0, 2]))

    def test_columns_of_the_joined_table(self):
        write_file("ids.csv", "id\n1\n01\n2\n2\n")
        for options, rows in (("", [1, 2, 2]), ("--shuffle", [1, 2, 2]), ("--distinct", [1, 2])):
            with self.subTest(options):
                expected = take_rows(rows)
                del expected["id"]
                self.assert_columns(f"join ids.csv --with in.h5:id --inner {options}", expected)

    def test_unmatched_rows_have_nulls(self):
        write_file("ids.csv", "id\n1\n4\n")
        for options in ("", "--shuffle"):
            self.assert_output(
                f"millrace join ids.csv --with in.h5:id --select id,flag,label,ratio {options}",
                "id\tflag\tlabel\tratio\n1\tFALSE\t7\t-inf\n4\t\t\t\n",
            )

    def test_group_keys_and_extrema(self):
        self.assert_columns(f"aggregate in.h5 --by {','.join(COLUMNS)}", take_rows([1, 2, 0]))
        self.assert_columns(f"aggregate in.h5 --by {','.join(COLUMNS)} --top 1", take_rows([1]))
        extrema = {f"max_{name}": COLUMNS[name][:1] for name in ("id", "huge", "stamp")}
        extrema["min_ratio"] = COLUMNS["ratio"][1:2]
        self.assert_columns("aggregate in.h5 --max id --max huge --max stamp --min ratio", extrema)

    def test_files_with_different_types_share_keys(self):
        write_table("a.h5", {"key": np.array([0.1, 2], "f4")})
        write_table("b.h5", {"key": np.array([2, 300], "i2")})
        write_file("c.csv", "key\n0.1\n2\nother\n")
        expected = "key\tcount\n0.1\t2\n2\t3\n300\t1\nother\t1\n"
        self.assert_output("millrace aggregate a.h5 b.h5 c.csv --by key", expected)
        self.assert_output("millrace aggregate b.h5 a.h5 c.csv --by key", expected)


if __name__ == "__main__":
    unittest.main()
