"""Reads files that h5py, pandas and netCDF wrote."""

import math
import os
import resource
from unittest import mock

import h5py
import netCDF4
import numpy as np
import pandas as pd
from support import ProgramTest, split_rows

SMALL_SPLITS = "-D millrace.split_bytes=3000"


class InputTest(ProgramTest):
    def read_table(self, address, rank_count=1):
        """Returns the header and all rows of a table, in their order."""
        self.write_file("none", "")
        return split_rows(self.get_output(f"millrace filter {address} --keys none --invert {SMALL_SPLITS}", rank_count))

    def write_virtual(self, path, sources, length):
        """Its dataset `n` concatenates those of the sources."""
        layout = h5py.VirtualLayout((len(sources) * length,), "i8")
        for i, source in enumerate(sources):
            layout[i * length : (i + 1) * length] = h5py.VirtualSource(source, "n", (length,))
        with h5py.File(path, "w") as file:
            file.create_virtual_dataset("n", layout)

    def test_virtual_dataset_needs_all_its_sources(self):
        os.mkdir("set")
        for part in (0, 1):
            with h5py.File(f"set/{part}.h5", "w") as file:
                file["n"] = [2 * part + 1, 2 * part + 2]
        self.write_virtual("set/all.h5", ["0.h5", "1.h5"], 2)
        self.assertEqual(self.read_table("set/all.h5:/n"), [["value"], ["1"], ["2"], ["3"], ["4"]])
        self.write_virtual("outer.h5", ["set/all.h5"], 4)
        self.write_virtual("loop.h5", ["loop.h5"], 4)
        self.assert_fails("millrace aggregate loop.h5:/n --sum value", "form a loop")
        # HDF5 uses the file in the virtual dataset's directory, even if it lacks the dataset.
        os.rename("set/1.h5", "1.h5")
        h5py.File("set/1.h5", "w").close()
        self.assert_fails("millrace aggregate set/all.h5:/n --sum value", "1.h5:n is missing")
        os.remove("1.h5")
        os.remove("set/1.h5")
        self.assert_fails("millrace aggregate outer.h5:/n --sum value", "1.h5:n is missing")

    def test_virtual_dataset_in_more_files_than_can_be_open(self):
        sources = [f"{n}.h5" for n in range(100)]
        for source in sources:
            with h5py.File(source, "w") as file:
                file["n"] = [1]
        self.write_virtual("all.h5", sources, 1)
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
        self.assert_fails("millrace aggregate all.h5:/n --sum value", "ulimit -n")

    # The sanitizers fail when they cannot open descriptors of their own.
    if os.environ.get("MILLRACE_SANITIZE") == "ON":
        del test_virtual_dataset_in_more_files_than_can_be_open

    def get_cells(self, address, rank_count=1):
        """Returns the cells of each column by its name."""
        return {name: cells for name, *cells in zip(*self.read_table(address, rank_count))}

    def test_unwritten_chunks_without_a_fill_value_are_missing(self):
        with netCDF4.Dataset("in.nc", "w") as file:
            file.createDimension("time", 5000)
            file.createVariable("n", "i8", "time", fill_value=False, chunksizes=[100])[:1000] = 1
        result = self.run_command(f"millrace aggregate in.nc --sum n --min n {SMALL_SPLITS}", 2)
        self.assertEqual(result.stdout, "sum_n\tmin_n\n1000\t1\n")
        self.assertRegex(result.stderr, "missing values 4,?000")

    def test_unwritten_storage_of_each_layout(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("g/chunked", (6,), "i4", chunks=(2,))[2:4] = [0, 5]
            file.create_dataset("g/deflated", (6,), "f8", chunks=(4,), compression=1)[4:] = 2
            file.create_dataset("g/filled", (6,), "i4", chunks=(2,), fillvalue=0)[:2] = 3
            file.create_dataset("g/no_chunks", (6,), "i4", chunks=(2,))
            file.create_dataset("g/unallocated", (6,), "i4")
            file.create_dataset("g/tiles", (6, 3), "i4", chunks=(4, 2))[4:, :2] = 7
            file.create_dataset("cube", (2, 2, 3), "i4", chunks=(2, 1, 2))[:, 1, :2] = 4
            record = np.dtype([("id", "i4"), ("name", h5py.string_dtype())])
            file.create_dataset("records", (2,), record, chunks=(1,))[1] = (0, "elm")
            file.create_dataset("long", (100_000,), "i8", chunks=(70_000,))[70_000:] = 1
        self.assertEqual(
            self.get_cells("in.h5:/g"),
            {
                "chunked": ["", "", "0", "5", "", ""],
                "deflated": ["", "", "", "", "2", "2"],
                "filled": ["3", "3", "0", "0", "0", "0"],
                "no_chunks": [""] * 6,
                "tiles.1": ["", "", "", "", "7", "7"],
                "tiles.2": ["", "", "", "", "7", "7"],
                "tiles.3": [""] * 6,
                "unallocated": [""] * 6,
            },
        )
        self.assertEqual(
            self.get_output("millrace aggregate in.h5:/cube --by value"), "value\tcount\n\t8\n4\t4\n"
        )
        self.assertEqual(self.get_cells("in.h5:/records"), {"id": ["", "0"], "name": ["", "elm"]})
        # The unwritten chunk spans several slabs.
        self.assertEqual(self.get_output("millrace aggregate in.h5:/long --min value"), "min_value\n1\n")

    def test_unmapped_virtual_rows_are_missing(self):
        with h5py.File("source.h5", "w") as file:
            file["n"] = [0, 1, 2]
        source = h5py.VirtualSource("source.h5", "n", (3,))
        layouts = {name: h5py.VirtualLayout((6,), "i8") for name in ("middle", "strided")}
        layouts["middle"][2:5] = source
        layouts["strided"][::2] = source
        layouts["matrix"] = h5py.VirtualLayout((6, 2), "i8")
        layouts["matrix"][3:, 1] = source
        with h5py.File("in.h5", "w") as file:
            for name, layout in layouts.items():
                file.create_virtual_dataset(name, layout, fillvalue=-1)
        self.assertEqual(
            self.get_cells("in.h5"),
            {
                "matrix.1": [""] * 6,
                "matrix.2": ["", "", "", "0", "1", "2"],
                "middle": ["", "", "0", "1", "2", ""],
                "strided": ["0", "", "1", "", "2", ""],
            },
        )
        with h5py.File("n.h5", "w") as file:
            file.create_virtual_dataset("n", layouts["middle"])
        self.write_virtual("outer.h5", ["n.h5"], 6)
        self.assert_fails("millrace aggregate outer.h5:/n --sum value", "has unwritten elements")

    def test_unlimited_virtual_mappings_of_different_lengths(self):
        unlimited = h5py.h5s.UNLIMITED
        with h5py.File("growing.h5", "w") as file:
            file.create_dataset("n", data=[1, 2, 3], maxshape=(None,))
        for index in (0, 1):
            with h5py.File(f"frame{index}.h5", "w") as file:
                file["n"] = [10 + index]
        space = h5py.h5s.create_simple((0,), (unlimited,))
        growing_space = h5py.h5s.create_simple((0,), (unlimited,))
        growing_space.select_hyperslab((0,), (1,), block=(unlimited,))
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        space.select_hyperslab((0,), (unlimited,), stride=(2,))
        creation.set_virtual(space, b"frame%b.h5", b"n", h5py.h5s.create_simple((1,)))
        space.select_hyperslab((1,), (unlimited,), stride=(2,))
        creation.set_virtual(space, b"growing.h5", b"n", growing_space)
        with h5py.File("in.h5", "w") as file:
            h5py.h5d.create(file.id, b"n", h5py.h5t.STD_I64LE, space, dcpl=creation)
            file["id"] = range(6)
        self.assertEqual(self.get_cells("in.h5")["n"], ["10", "1", "11", "2", "", "3"])

    def test_incomplete_virtual_source_is_an_error(self):
        self.write_virtual("in.h5", ["source.h5"], 4)
        command = "millrace aggregate in.h5:/n --sum value"
        with h5py.File("source.h5", "w") as file:
            file["n"] = [1, 2]
        self.assert_fails(command, "source.h5:n does not have the shape that is mapped")
        with h5py.File("source.h5", "w") as file:
            file.create_dataset("n", (4,), "i8", chunks=(2,))[:2] = 1
        self.assert_fails(command, "source.h5:n has unwritten elements and no fill value")
        with h5py.File("source.h5", "a") as file:
            file["n"][2:] = 2
        self.assertEqual(self.get_output(command), "sum_value\n6\n")

    def test_truncated_external_storage_is_an_error(self):
        segments = [("first.raw", 8, 16), ("second.raw", 0, h5py.h5f.UNLIMITED)]
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("n", data=np.array([1, 2, 3, 4], "i8"), external=segments)
        self.write_virtual("virtual.h5", ["in.h5"], 4)
        self.assertEqual(self.get_output("millrace aggregate in.h5 --sum n"), "sum_n\n10\n")
        os.mkdir("raw")
        for name, _, _ in segments:
            os.rename(name, f"raw/{name}")
        self.assert_fails("millrace aggregate in.h5 --sum n", "first.raw, which cannot be read")
        with mock.patch.dict(os.environ, HDF5_EXTFILE_PREFIX="${ORIGIN}/raw"):
            self.assertEqual(self.get_output("millrace aggregate in.h5 --sum n"), "sum_n\n10\n")
            os.truncate("raw/second.raw", 15)
            for path in ("in.h5", "virtual.h5"):
                self.assert_fails(
                    f"millrace aggregate {path} --sum n",
                    "second.raw, which is truncated: it has 15 bytes, expected 16",
                )

    def test_matrices_are_columns_of_their_group(self):
        with h5py.File("in.h5", "w") as file:
            file["g/id"], file["g/weight"] = [1, 2], [0.5, 1.5]
            file["g/position"], file["g/rotation"] = [[3, 4, 5], [6, 7, 8]], np.eye(3)
            file["only/a"], file["only/b"] = [[1, 2]], [[3]]
            file["uneven/a"], file["uneven/b"] = [[1, 2]], [[3], [4]]
            file["wide/id"] = [1, 2]
            file.create_dataset("wide/image", (2, 30_000), "u1")
        self.assertEqual(
            self.read_table("in.h5:/g"),
            [
                ["id", "position.1", "position.2", "position.3", "weight"],
                ["1", "3", "4", "5", "0.5"],
                ["2", "6", "7", "8", "1.5"],
            ],
        )
        self.assertEqual(self.read_table("in.h5:/only"), [["a.1", "a.2", "b.1"], ["1", "2", "3"]])
        self.assert_fails("millrace aggregate in.h5:/uneven", "differ in length")
        self.assertEqual(self.get_output("millrace aggregate in.h5:/wide --sum id"), "sum_id\n3\n")
        self.assert_fails("millrace sort in.h5:/wide --column id", "2-D dataset of 30000 columns")

    def test_more_datasets_than_stay_open(self):
        cells = np.arange(600 * 300).reshape(600, 300)
        layouts = [{}, {"chunks": (7,)}, {"chunks": (50,), "compression": 1}]
        with h5py.File("in.h5", "w") as file:
            for index, column in enumerate(cells.T):
                file.create_dataset(f"c{index:03}", data=column, **layouts[index % 3])
        self.assertEqual(self.read_table("in.h5")[1:], cells.astype(str).tolist())

    def test_anndata_columns(self):
        def add_array(parent, name, encoding, **datasets):
            group = parent.create_group(name)
            group.attrs["encoding-type"] = encoding
            group.update(datasets)
            return group

        mask = [False, True, False]
        with h5py.File("in.h5ad", "w") as file:
            frame = add_array(file, "obs", "dataframe", _index=["c1", "c2", "c3"])
            add_array(frame, "tissue", "categorical", codes=[1, -1, 0], categories=["lung", "skin"])
            add_array(frame, "dose", "categorical", codes=[0, 0, 1], categories=[10, 20])
            add_array(frame, "age", "nullable-integer", values=[30, 1, 0], mask=mask)
            add_array(frame, "alive", "nullable-boolean", values=[True, True, False], mask=mask)
            add_array(frame, "donor", "nullable-string-array", values=["a", "x", "b"], mask=mask)
            batch = add_array(frame, "batch", "categorical", codes=[0, 0, 0])
            add_array(batch, "categories", "nullable-string-array", values=["b1"], mask=[False])
            frame["legacy"], frame["__categories/legacy"] = [-1, 0, 0], ["old"]
            frame["legacy"].attrs["categories"] = frame["__categories/legacy"].ref
            frame = add_array(file, "var", "dataframe", n=[1])
            add_array(frame, "corrupt", "categorical", codes=[2], categories=["a"])
            add_array(frame, "unknown", "awkward-array")
        self.assertEqual(
            self.get_cells("in.h5ad:/obs"),
            {
                "_index": ["c1", "c2", "c3"],
                "age": ["30", "", "0"],
                "alive": ["TRUE", "", "FALSE"],
                "batch": ["b1", "b1", "b1"],
                "donor": ["a", "", "b"],
                "dose": ["10", "10", "20"],
                "legacy": ["", "old", "old"],
                "tissue": ["skin", "", "lung"],
            },
        )
        self.assertEqual(
            self.get_output("millrace aggregate in.h5ad:/obs --sum age --sum dose"),
            "sum_age\tsum_dose\n30\t40\n",
        )
        self.assertEqual(self.get_cells("in.h5ad:/obs/dose"), {"value": ["10", "10", "20"]})
        self.assert_fails("millrace aggregate in.h5ad:/var --by corrupt", "category code 2")
        self.assert_fails("millrace aggregate in.h5ad:/var --by unknown", "unsupported AnnData")

    def test_pandas_time_units_become_nanoseconds(self):
        times = pd.to_datetime([7, None]).astype("datetime64[ns]")
        frame = pd.DataFrame({"time": times, "duration": times - pd.Timestamp(0)}, index=times)
        frame.to_hdf("in.h5", key="t", format="table", data_columns=True)
        for unit, nanoseconds in (("ns", 1), ("us", 10**3), ("ms", 10**6), ("s", 10**9)):
            # These are the attributes that pandas 3 writes.
            with h5py.File("in.h5", "a") as file:
                attributes = file["t/table"].attrs
                attributes["index_kind"] = np.bytes_(f"datetime64[{unit}]")
                attributes["time_dtype"] = np.bytes_(f"datetime64[{unit}, UTC]")
                attributes["duration_dtype"] = np.bytes_(f"timedelta64[{unit}]")
            self.assertEqual(
                self.get_cells("in.h5:/t"),
                {name: [str(7 * nanoseconds), ""] for name in ("index", "time", "duration")},
            )

    def test_pandas_nan_rep_and_encoding(self):
        for encoding, word in (("latin-1", "Mühle"), ("cp1251", "мельница"), ("euc_jp", "水車")):
            frame = pd.DataFrame(
                {"text": [word, None, "nan"], "category": pd.Categorical([None, word, word])},
                index=["a", word, "b"],
            )
            frame.to_hdf("in.h5", key="t", format="table", encoding=encoding, nan_rep=f"?{word}")
            self.assertEqual(
                self.get_cells("in.h5:/t"),
                {"index": ["a", word, "b"], "text": [word, "", "nan"], "category": ["", word, word]},
            )
        frame.to_hdf("in.h5", key="t", format="table", nan_rep="")
        self.assertEqual(self.get_cells("in.h5:/t")["text"], [word, "", "nan"])
        frame.to_hdf("in.h5", key="t", format="table", encoding="utf-7")
        self.assert_fails("millrace aggregate in.h5:/t --by text", "encoding utf-7 is unsupported")

    def test_netcdf_signedness_and_valid_ranges(self):
        variables = {
            "unsigned": ("i1", [-56, -1, 5], {"_Unsigned": "true", "missing_value": np.int8(-1)}),
            "signed": ("u2", [65534, 1, 2], {"_Unsigned": "false"}),
            "both": ("i1", [-6, -5, 0], {"_Unsigned": "true", "valid_range": np.int8([1, -6])}),
            "minimum": ("i4", [-1, 0, 1], {"valid_min": 0}),
            "maximum": ("f4", [0.1, 0.2, -1], {"valid_max": 0.1}),
            "packed": ("i2", [4, 10, 11], {"scale_factor": 0.5, "valid_range": np.int16([5, 10])}),
            "unpacked": ("i2", [4, 10, 11], {"scale_factor": 0.5, "valid_range": [1.0, 5.0]}),
        }
        with h5py.File("in.nc", "w") as file:
            for name, (dtype, values, attributes) in variables.items():
                file[name] = np.array(values, dtype)
                file[name].attrs.update(attributes)
        self.assertEqual(
            self.get_cells("in.nc"),
            {
                "unsigned": ["200", "", "5"],
                "signed": ["-2", "1", "2"],
                "both": ["250", "", ""],
                "minimum": ["", "0", "1"],
                "maximum": ["0.1", "", "-1"],
                "packed": ["", "5", ""],
                "unpacked": ["2", "5", ""],
            },
        )

    def test_a_dangling_link_fails_the_jobs_that_need_it(self):
        with h5py.File("in.h5", "w") as file:
            file["away"], file["here"] = h5py.ExternalLink("gone.h5", "n"), [1, 2]
        self.assertEqual(self.get_output("millrace aggregate in.h5 --sum here"), "sum_here\n3\n")
        self.assert_fails("millrace sort in.h5 --column here", "away of in.h5:/ cannot be opened")
        self.assert_fails("millrace aggregate in.h5:/away", "in.h5:/away cannot be opened")

    def test_data_in_other_files_disables_checkpoints(self):
        with h5py.File("data.h5", "w") as file:
            file["n"] = np.array([b"1"] * 5000 + [b"x"])
        with h5py.File("link.h5", "w") as file:
            file["n"] = h5py.ExternalLink("data.h5", "n")
        for name, has_checkpoint in (("link", False), ("data", True)):
            self.assert_fails(
                f"millrace aggregate {name}.h5:/n --sum value -o {name} "
                "-D millrace.split_bytes=1000 --checkpoint-every 0",
                "number",
            )
            self.assertEqual(os.path.exists(f".{name}.millrace"), has_checkpoint)

    def test_every_width_and_byte_order(self):
        expected = {}
        with h5py.File("in.h5", "w", track_order=True) as file:
            for order in "<>":
                for kind in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"):
                    limits = np.iinfo(kind)
                    expected[order + kind] = [limits.min, limits.max]
                for kind in ("f2", "f4", "f8"):
                    expected[order + kind] = [-0.375, 1024]
            expected["f16"] = [-0.375, 1024]
            for kind, values in expected.items():
                file[kind] = np.array(values, kind)
        self.assertEqual(
            self.read_table("in.h5"),
            [list(expected)] + [[str(values[i]) for values in expected.values()] for i in (0, 1)],
        )

    def test_compound_with_strings_enums_and_arrays(self):
        kind = h5py.enum_dtype({"water": 1, "wind": -2}, basetype=">i2")
        fields = [("fixed", "S4"), ("kind", kind), ("at", "f4", (2,)), ("ok", "?")]
        first, second = (b"ash", 1, (0.1, np.nan), True), (b"elms", -2, (2, 3), False)
        with h5py.File("in.h5", "w") as file:
            file["plain"] = np.array([first, second], fields)
            file["free"] = np.array(
                [(*first, "磨坊"), (*second, 'a\t"b"')], [*fields, ("name", h5py.string_dtype())]
            )
        table = [
            ["fixed", "kind", "at.1", "at.2", "ok"],
            ["ash", "water", "0.1", "", "TRUE"],
            ["elms", "wind", "2", "3", "FALSE"],
        ]
        self.assertEqual(self.read_table("in.h5:/plain"), table)
        self.assertEqual(
            self.read_table("in.h5:/free"),
            [table[0] + ["name"], table[1] + ["磨坊"], table[2] + ['"a', '""b"""']],
        )

    def test_chunks_and_shapes(self):
        cube = np.arange(7 * 31 * 11).reshape(7, 31, 11)
        matrix = np.arange(600 * 70).reshape(600, 70)
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("cube", data=cube, chunks=(2, 5, 4), compression="gzip")
            file.create_dataset("tiles", data=matrix, chunks=(37, 8), shuffle=True, compression=1)
            file["flat_cube"], file["matrix"], file["one"] = cube, matrix, 2.5
            file["none"] = np.zeros(0)
        for name in ("cube", "flat_cube"):
            self.assertEqual(
                self.read_table(f"in.h5:/{name}", 3), [["value"]] + [[str(n)] for n in cube.flat]
            )
        for name in ("tiles", "matrix"):
            self.assertEqual(self.read_table(f"in.h5:/{name}", 2), matrix.astype(str).tolist())
        self.assertEqual(self.read_table("in.h5:/one"), [["value"], ["2.5"]])
        self.assertEqual(self.get_output("millrace aggregate in.h5:/none --by value"), "value\tcount\n")

    def test_sums_over_a_glob_are_exact_at_any_rank_count(self):
        random = np.random.default_rng(1)
        keys = random.integers(-2, 3, 6000)
        values = random.normal(size=6000) * 10.0 ** random.integers(-20, 20, 6000)
        values[::100] = np.nan
        for part in (0, 1):
            with h5py.File(f"in{part}.h5", "w") as file:
                file.create_dataset("g/k", data=keys[part::2], chunks=(100,), compression="gzip")
                file["g/v"] = values[part::2]
        expected = [[k, math.fsum(values[(keys == k) & ~np.isnan(values)])] for k in range(-2, 3)]
        for rank_count in (1, 3):
            result = self.run_command(f"millrace aggregate in*.h5:/g --by k --sum v {SMALL_SPLITS}", rank_count)
            self.assertEqual([[int(k), float(v)] for k, v in split_rows(result.stdout)[1:]], expected)
            self.assertIn("missing values 60", result.stderr)

    def test_long_strings_shorten_batches_without_losing_rows(self):
        # Each column exceeds the limit on a batch's strings at different rows.
        first = [str(row) * (20_000 if 100 <= row < 300 else 1) for row in range(700)]
        second = [str(row) * (9_000 if row % 3 == 0 else 2) for row in range(700)]
        second[650] = "x" * 3_000_000
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("first", data=first, dtype=h5py.string_dtype())
            file.create_dataset("second", data=second, dtype=h5py.string_dtype(), chunks=(64,))
            file["row"] = np.arange(700)
        expected = {"first": first, "row": [str(row) for row in range(700)], "second": second}
        self.assertTrue(self.get_cells("in.h5") == expected, "the cells differ")

    def test_nanoseconds_beyond_64_bits_are_exact(self):
        times = pd.to_datetime([7, 10**10, None]).astype("datetime64[ns]")
        pd.DataFrame({"time": times}).to_hdf("in.h5", key="t", format="table", data_columns=True)
        with h5py.File("in.h5", "a") as file:
            file["t/table"].attrs["time_dtype"] = np.bytes_("datetime64[s]")
        self.assertEqual(self.get_cells("in.h5:/t")["time"], [str(7 * 10**9), str(10**19), ""])

    def test_warning_without_a_match_shows_the_first_keys(self):
        with h5py.File("in.h5", "w") as file:
            file["id"] = [41, 42, 43, 44]
        self.write_file("keys", "7\n")
        warning = self.run_command("millrace filter in.h5 --column id --keys keys", 2).stderr
        self.assertRegex(warning, "41.*42.*43")

    def test_single_precision_keeps_its_decimal_meaning(self):
        with h5py.File("in.h5", "w") as file:
            file["x"] = np.array([0.7, 0.3, 0.1], "f4")
        self.assertEqual(
            self.get_output("millrace aggregate in.h5 --bin x:0.1 --where x>0.1 --max x"),
            "x\tmax_x\n0.3\t0.3\n0.7\t0.7\n",
        )

    def test_pandas_table(self):
        frame = pd.DataFrame(
            {
                "a": [1.5, np.nan],
                "höhe水": [2.0, 3.0],
                "n": [7, 8],
                "s": ["ash", None],
                "c": pd.Categorical(["wye", None]),
                "b": [True, False],
            }
        )
        frame.to_hdf("in.h5", key="blocks", format="table", complevel=1)
        frame.to_hdf("in.h5", key="columns", format="table", data_columns=["s", "c", "n"])
        frame[["a"]].to_hdf("in.h5", key="fixed")
        for key in ("blocks", "columns"):
            self.assertEqual(
                self.get_cells(f"in.h5:/{key}"),
                {
                    "index": ["0", "1"],
                    "a": ["1.5", ""],
                    "höhe水": ["2", "3"],
                    "n": ["7", "8"],
                    "s": ["ash", ""],
                    "c": ["wye", ""],
                    "b": ["1", "0"],
                },
            )
        self.assert_fails("millrace aggregate in.h5:/fixed", 'format="table"')

    def test_netcdf_conventions(self):
        with netCDF4.Dataset("in.nc", "w") as file:
            file.createDimension("time", 3)
            file.createDimension("letters", 4)
            packed = file.createVariable("packed", "i2", "time", fill_value=-99, zlib=True)
            packed.scale_factor, packed.add_offset = 0.5, 100.0
            packed[:] = np.ma.array([101.5, 0, 90], mask=[0, 1, 0])
            file.createVariable("partly", "f4", "time")[0] = 4
            names = file.createVariable("name", "S1", ("time", "letters"))
            names[:] = np.array(["ash", "elms", "o"], "S4").view("S1").reshape(3, 4)
        self.assertEqual(
            self.read_table("in.nc"),
            [["packed", "partly", "name"], ["101.5", "4", "ash"], ["", "", "elms"], ["90", "", "o"]],
        )

    def test_table_jobs_read_it_as_input_and_as_cached_table(self):
        with h5py.File("in.h5", "w") as file:
            file["sacks"] = np.array([(2, 10), (1, 9), (3, 5)], [("id", "i4"), ("n", "u1")])
            file["turned"] = np.array([(7, 4)], [("n", "i8"), ("id", "i8")])
            file["mills/id"], file["mills/name"] = [1, 2], ["a\nsh", "elm"]
        joined = "millrace join in.h5:/sacks --with in.h5:/mills:id"
        self.assertEqual(self.get_output(joined, 2), 'id\tn\tname\n2\t10\telm\n1\t9\t"a\nsh"\n3\t5\t\n')
        self.assertEqual(
            self.get_output(joined + " --shuffle --inner --select n"), "n\n9\n10\n"
        )
        self.assertEqual(
            self.get_output("millrace filter in.h5:/sacks --keys in.h5:/mills/id --column id"),
            "id\tn\n2\t10\n1\t9\n",
        )
        self.assertEqual(
            self.get_output("millrace sort in.h5:/sacks in.h5:/turned --column n --numeric"),
            "id\tn\n3\t5\n4\t7\n1\t9\n2\t10\n",
        )
        self.assertEqual(
            self.get_output("millrace aggregate in.h5:/sacks --with in.h5:/mills:id --where name=elm --sum n"),
            "sum_n\n10\n",
        )

    def test_errors_name_their_cause_and_affect_only_jobs_that_read_the_column(self):
        with h5py.File("in.h5", "w") as file:
            file["g/good"], file["g/text"] = [1, 2], ["5", "five"]
            file.create_dataset("g/packed", data=[1, 2], compression="lzf")
            file.create_dataset("g/ragged", (2,), h5py.vlen_dtype("i4"))
            file["uneven/a"], file["uneven/b"] = [1], [1, 2]
        self.write_file("text.h5", "a,b\n")
        self.assertEqual(self.get_output("millrace aggregate in.h5:/g --sum good"), "sum_good\n3\n")
        self.assert_fails("millrace aggregate in.h5:/h", "/g/good (2), /g/packed (2)", 2)
        self.assert_fails("millrace aggregate in.h5:/g --sum packed", "filter 32000 (lzf)")
        self.assert_fails("millrace aggregate in.h5:/g --by ragged", "a variable-length sequence")
        self.assert_fails("millrace aggregate in.h5:/g --sum text", "in.h5:/g, row 2: 'five'")
        self.assert_fails("millrace aggregate in.h5:/g --sum no", "good, packed, ragged, text")
        self.assert_fails("millrace aggregate in.h5:/g --sum 5", "has no column 5")
        self.assert_fails("millrace aggregate in.h5:/uneven", "/uneven/a (1) and /uneven/b (2)")
        self.assert_fails("millrace aggregate text.h5:/g", "cannot read text.h5 as HDF5")
        self.assert_fails("millrace wordcount in.h5:/g", "has columns and no lines")
        self.assert_fails("millrace aggregate in.h5:/g -o in.h5 --overwrite", "the job reads")
