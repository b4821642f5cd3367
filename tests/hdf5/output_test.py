"""Checks HDF5 output with h5py and h5dump."""

import os
import subprocess

import h5py
import numpy as np
from support import ProgramTest


def read_columns(path):
    """Returns each dataset's type, or `text`, and its cells."""
    with h5py.File(path) as file:
        return {
            name: ("text", data.asstr()[:].tolist())
            if h5py.check_string_dtype(data.dtype)
            else (data.dtype.name, data[:].tolist())
            for name, data in file["/"].items()
        }


class OutputTest(ProgramTest):
    def test_word_counts_with_idle_ranks_and_attributes(self):
        self.write_file("in", "7 磨坊 7\n")
        self.get_output("millrace wordcount in -o out.h5 -D 'site=the weir'", 3)
        self.assertEqual(
            list(read_columns("out.h5").items()),
            [("word", ("text", ["7", "磨坊"])), ("count", ("int64", [2, 1]))],
        )
        with h5py.File("out.h5") as file:
            self.assertEqual(file["word"].dtype, "S6")
            self.assertEqual(file.attrs["millrace_format"], 1)
            self.assertIn("wordcount in -o out.h5 -D 'site=the weir'", file.attrs["command"])
            self.assertEqual(file.attrs["parameter.site"], "the weir")
            self.assertEqual(file.attrs["counter.input.lines"], 1)
        self.assertIn("(0): 2, 1", subprocess.check_output(["h5dump", "out.h5"], encoding="latin1"))
        self.assertEqual(sorted(os.listdir()), ["in", "out.h5"])

    def test_attribute_too_large_for_an_object_header(self):
        self.write_file("in", "mill")
        name = "n" * 65_500
        self.get_output(f"millrace wordcount in -o out.h5 -D {name}=1")
        with h5py.File("out.h5") as file:
            self.assertEqual(file.attrs["parameter." + name], "1")

    def test_empty_result(self):
        self.write_file("in", "")
        self.get_output("millrace wordcount in -o out.h5", 2)
        self.assertEqual(read_columns("out.h5"), {"word": ("text", []), "count": ("int64", [])})

    def test_uneven_strings_have_variable_length_and_the_same_bytes_at_any_rank_count(self):
        lines = [f"{n:05}" + "x" * (5000 if n % 1000 == 0 else 0) for n in range(9000)]
        self.write_file("in", "\n".join(reversed(lines)))
        files = []
        for rank_count in (1, 3):
            self.get_output(
                "millrace sort in -o out.h5 --overwrite -D millrace.split_bytes=9000", rank_count
            )
            with open("out.h5", "rb") as file:
                files.append(file.read())
        self.assertEqual(files[0], files[1])
        self.assertEqual(read_columns("out.h5"), {"line": ("text", lines)})
        with h5py.File("out.h5") as file:
            self.assertIsNone(h5py.check_string_dtype(file["line"].dtype).length)

    def test_many_slabs_from_spilled_columns(self):
        keys = np.random.default_rng(1).permutation(1_200_000)
        with h5py.File("in.h5", "w") as file:
            file["k"], file["v"] = keys, keys / 4
        self.get_output("millrace aggregate in.h5 --by k --sum v -o out.h5 --memory 16M", 2)
        with h5py.File("out.h5") as file:
            np.testing.assert_array_equal(file["k"], np.arange(len(keys)))
            np.testing.assert_array_equal(file["sum_v"], np.arange(len(keys)) / 4)

    def test_cells_are_typed_where_nothing_is_lost(self):
        self.write_file("in", "id;zip;price;n\n2;007;1,50;\n1;12;2;5\n")
        self.write_file("keys", "1\n2\n")
        self.write_file("names", "id,name\n2,elm\n")
        table = {
            "id": ("int64", [2, 1]),
            "zip": ("text", ["007", "12"]),
            "price": ("float64", [1.5, 2]),
            "n": ("int64", [-(2**63), 5]),
        }
        self.get_output("millrace filter in --keys keys --column id -o filter.h5", 2)
        self.assertEqual(read_columns("filter.h5"), table)
        self.get_output("millrace join in --with names:id -o join.h5")
        self.assertEqual(read_columns("join.h5"), {**table, "name": ("text", ["elm", ""])})
        self.get_output("millrace aggregate join.h5 --by zip --sum price --min n -o sums.h5")
        self.assertEqual(
            read_columns("sums.h5"),
            {"zip": table["zip"], "sum_price": table["price"], "min_n": table["n"]},
        )

    def test_long_path(self):
        self.write_file("in", "mill")
        path = f"{'d' * 150}/{'f' * 150}.h5"
        self.get_output(f"millrace wordcount in -o {path}", 2)
        self.assertEqual(read_columns(path)["count"], ("int64", [1]))

    def test_colon_in_the_path(self):
        self.write_file("in", "mill")
        self.get_output("millrace wordcount in -o 12:30.h5", 2)
        self.assertEqual(read_columns("12:30.h5")["count"], ("int64", [1]))

    def test_cells_of_every_size_relative_to_the_column_buffer(self):
        sizes = [*range(1, 300, 7), *range(32_720, 32_780, 3), 200_000]
        lines = [f"{index:03}".ljust(size, "x") for index, size in enumerate(sizes)]
        self.write_file("in", "\n".join(lines))
        self.get_output("millrace sort in -o out.h5", 2)
        self.assertEqual(read_columns("out.h5"), {"line": ("text", lines)})

    def test_invalid_link_names_are_replaced(self):
        self.write_file("in", "k,a/b,a\0b,.\n1,2,3,4\n")
        self.get_output("millrace sort in --column k -o out.h5")
        self.assertEqual(list(read_columns("out.h5")), ["k", "a_b", "a_b_3", "column4"])

    def test_index(self):
        self.write_file("a", "mill weir")
        self.write_file("b", "mill mill")
        self.get_output("millrace index a b -o out.h5", 2)
        self.assertEqual(
            read_columns("out.h5"),
            {"word": ("text", ["mill", "weir"]), "files": ("text", ["a-->1\tb-->2", "a-->1"])},
        )

    def test_failure_keeps_the_previous_output(self):
        self.write_file("in", "mill")
        self.get_output("millrace wordcount in -o out.h5")
        self.write_file("in", "a\0b")
        self.assert_fails("millrace wordcount in -o out.h5 --overwrite", "zero byte", 2)
        self.write_file("in", "n\n" + f"{2**64 - 1}\n" * 2)
        self.assert_fails("millrace aggregate in --sum n -o out.h5 --overwrite", "64-bit")
        self.write_file("in", f"k,n\na,-1\nb,{2**63}\n")
        self.assert_fails("millrace aggregate in --by k --sum n -o out.h5 --overwrite", "2^63", 2)
        self.assertEqual(read_columns("out.h5")["word"], ("text", ["mill"]))
        self.assertEqual(sorted(os.listdir()), ["in", "out.h5"])

    def test_fill_value_differs_from_every_cell(self):
        for dtype, default_fill in (("int64", -(2**63)), ("uint64", 2**63)):
            self.write_file("in", f"k,n\na,\nb,{default_fill}\nc,{default_fill + 1}\n")
            self.get_output("millrace aggregate in --by k --max n -o out.h5 --overwrite", 2)
            cells = [default_fill + 2, default_fill, default_fill + 1]
            self.assertEqual(read_columns("out.h5")["max_n"], (dtype, cells))
            with h5py.File("out.h5") as file:
                self.assertEqual(int(file["max_n"].attrs["_FillValue"]), cells[0])

    def test_type_inference_never_rounds(self):
        numeric_columns = {
            "unsigned": (["1", str(2**64 - 1)], ("uint64", [1, 2**64 - 1])),
            "mixed": (["9007199254740992", "0.5"], ("float64", [2**53, 0.5])),
            "exponent": (["1e5", "-inf"], ("float64", [1e5, -np.inf])),
            "printf": (
                ["0.10000000000000001", "1.100000000000000089e+00"],
                ("float64", [0.1, 1.1]),
            ),
            "shortest": (["5.684341886080802e-14", "5e-324"], ("float64", [2**-44, 5e-324])),
            "zero": (["-0", "0.0"], ("float64", [0, 0])),
        }
        text_columns = {
            "inexact": ["9007199254740993", "0.5"],
            "inexact_fraction": ["9007199254740993.0", "0.5"],
            "long_fraction": ["3.14159265358979323846", "0.5"],
            "leading_zeros": ["008.45", "1.5"],
            "both_signs": ["-1", str(2**63)],
            "too_large": ["1", str(2**64)],
            "out_of_range": ["1e-400", "1e400"],
        }
        cases = {
            **numeric_columns,
            **{name: (cells, ("text", cells)) for name, cells in text_columns.items()},
        }
        rows = [["id", *cases]]
        rows += [[str(row), *(cells[row] for cells, _ in cases.values())] for row in range(2)]
        self.write_file("in.csv", "".join(",".join(row) + "\n" for row in rows))
        self.get_output("millrace sort in.csv --column id -o out.h5", 2)
        expected = {name: column for name, (_, column) in cases.items()}
        self.assertEqual(read_columns("out.h5"), {"id": ("int64", [0, 1]), **expected})

    def test_field_types_of_a_program(self):
        self.get_output("tests/write_outputs types -o out.h5", 2)
        expected = {
            "bool": ("int64", [1, 0]),
            "int8": ("int64", [0, 1]),
            "small": ("int64", [7, 7]),
            "large": ("uint64", [2**64 - 1] * 2),
            "float": ("float32", [0.5, 0.5]),
            "double": ("float64", [2, 2]),
            "string": ("text", ["1e5", "1e5"]),
        }
        self.assertEqual(read_columns("out.h5"), expected)

    def test_field_types_that_change_between_rows(self):
        self.get_output("tests/write_outputs numbers -o out.h5")
        expected = {
            "integers": ("int64", list(range(2000))),
            "mixed": ("float64", [row + 0.5 * (row % 700 == 699) for row in range(2000)]),
        }
        self.assertEqual(read_columns("out.h5"), expected)


class TypedCopyTest(ProgramTest):
    """A job that copies HDF5 columns to HDF5 preserves their types, values and attributes."""

    def setUp(self):
        super().setUp()
        self.columns = {
            "id": np.array([1, 2, 3], "i4"),
            "string": np.array([b"1e5", b"7", b"2.50"]),
            "flag": np.array([True, False, True]),
            "float32": np.array([0.1, 2, np.inf], "f4"),
            "float64": np.array([1, 2, 3], "f8"),
            "infinite": np.array([-np.inf, np.nan, 0.5]),
        }
        for dtype in ("i1", "i2", "i8", "u1", "u2", "u4", "u8"):
            self.columns[dtype] = np.array([np.iinfo(dtype).min, 1, np.iinfo(dtype).max], dtype)
        with h5py.File("in.h5", "w", track_order=True) as file:
            file.update(self.columns)
            file["float32"].attrs["units"] = "m/s"
        self.write_file("keys.txt", "1\n3\n")

    def assert_copied(self, command, selection=slice(None)):
        self.get_output(f"millrace {command} -o out.h5 --overwrite", 2)
        with h5py.File("out.h5") as file:
            for name, cells in self.columns.items():
                np.testing.assert_array_equal(file[name][:], cells[selection], name)
                self.assertEqual(file[name].dtype.kind, cells.dtype.kind, name)
                if name != "string":
                    self.assertEqual(file[name].dtype, cells.dtype, name)
            self.assertEqual(file["float32"].attrs["units"], "m/s")

    def test_filter(self):
        self.assert_copied("filter in.h5 --keys keys.txt --column id", [0, 2])

    def test_filter_without_matches(self):
        self.write_file("keys.txt", "9\n")
        self.assert_copied("filter in.h5 --keys keys.txt --column id", [])

    def test_sort(self):
        self.assert_copied("sort in.h5 --column id --numeric --reverse", [2, 1, 0])

    def test_join(self):
        self.write_file("ids.csv", "id,name\n1,elm\n2,oak\n3,yew\n")
        for strategy in ("", "--shuffle"):
            with self.subTest(strategy=strategy):
                self.assert_copied(f"join in.h5 --with ids.csv:id {strategy}")

    def test_aggregate_keys(self):
        self.assert_copied(f"aggregate in.h5 --by {','.join(self.columns)}")

    def test_nulls_round_trip(self):
        # Each case has the input's type, its cells with 5 as the fill value, and the output's type
        # and fill value.
        cases = {
            "default": ("i2", [1, 5, 2], "i2", -(2**15)),
            "other_extreme": ("u1", [255, 5, 2], "u1", 0),
            "widened": ("i1", [-128, 5, 127], "i2", -(2**15)),
            "full_range": ("i8", [-(2**63), 5, 2**63 - 1], "i8", -(2**63) + 1),
        }
        with h5py.File("nulls.h5", "w", track_order=True) as file:
            file["id"] = [1, 2, 3]
            for name, (dtype, cells, _, _) in cases.items():
                file[name] = np.array(cells, dtype)
                file[name].attrs["_FillValue"] = np.array(5, dtype)
        self.get_output("millrace sort nulls.h5 --column id -o out.h5", 2)
        with h5py.File("out.h5") as file:
            for name, (_, cells, dtype, fill_value) in cases.items():
                self.assertEqual(file[name].dtype, dtype, name)
                self.assertEqual(file[name].attrs["_FillValue"], fill_value, name)
                self.assertEqual(file[name][:].tolist(), [cells[0], fill_value, cells[2]], name)
        self.assertEqual(
            self.get_output("millrace sort out.h5 --column id"),
            self.get_output("millrace sort nulls.h5 --column id"),
        )

    def test_types_that_differ_between_files_are_widened(self):
        with h5py.File("a.h5", "w") as first, h5py.File("b.h5", "w") as second:
            first["id"], second["id"] = [1], [3]
            first["integer"], second["integer"] = np.array([-1], "i1"), np.array([200], "u1")
            first["real"], second["real"] = np.array([0.5], "f4"), np.array([2**24 + 1], "i4")
        self.get_output("millrace filter a.h5 b.h5 --keys keys.txt --column id -o out.h5", 2)
        expected = {"integer": ("int16", [-1, 200]), "real": ("float64", [0.5, 2**24 + 1])}
        self.assertEqual(read_columns("out.h5"), {"id": ("int64", [1, 3]), **expected})
