"""Peak memory of jobs on HDF5 tables with many columns or many chunks."""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
from support import CommandTest, build_command, write_file

BUDGET_MIB = 32
# The bound, and 4 MiB because the resident part of the libraries depends on the page cache.
MAX_PEAK_MIB = BUDGET_MIB + 64 + 4


class Hdf5MemoryTest(CommandTest):
    def run_within_budget(self, arguments):
        # A child inherits the peak RSS of its parent, so a new, small process measures it.
        script = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = build_command(f"millrace {arguments} --memory {BUDGET_MIB}M --quiet")
        peak_kib = int(subprocess.check_output([sys.executable, "-c", script, *command]))
        self.assertLess(peak_kib / 1024, MAX_PEAK_MIB)

    def test_one_column_of_many_datasets(self):
        with h5py.File("in.h5", "w") as file:
            space = h5py.h5s.create_simple((4,))
            for index in range(50_000):
                h5py.h5d.create(file.id, b"channel%d" % index, h5py.h5t.STD_I64LE, space)
            file["channel7"][:] = [1, 2, 3, 4]
        self.run_within_budget("aggregate in.h5 --sum channel7 -o out.tsv")
        self.assertEqual(Path("out.tsv").read_text(), "sum_channel7\n10\n")

    def test_one_row_chunks(self):
        with h5py.File("in.h5", "w") as file:
            dataset = file.create_dataset("n", (200_000,), "i8", chunks=(1,))
            for start in range(0, len(dataset), 1000):
                dataset[start : start + 1000] = 3
        self.run_within_budget("aggregate in.h5 --sum n -o out.tsv")
        self.assertEqual(Path("out.tsv").read_text(), "sum_n\n600000\n")

    def test_long_variable_length_strings(self):
        with h5py.File("in.h5", "w") as file:
            dataset = file.create_dataset("text", (512,), h5py.string_dtype())
            for row in range(len(dataset)):
                dataset[row] = "x" * 250_000
        self.run_within_budget("aggregate in.h5 --where text=y --count -o out.tsv")
        self.assertEqual(Path("out.tsv").read_text(), "count\n0\n")

    def test_wide_output_and_input(self):
        cells = np.arange(80 * 19_000).reshape(80, 19_000)
        lines = [[f"c{index}" for index in range(cells.shape[1])], *cells.astype(str)]
        text = "".join("\t".join(line) + "\n" for line in lines)
        write_file("in.tsv", text)
        write_file("keys.txt", "")
        copy_options = "--column c0 --keys keys.txt --invert"
        self.run_within_budget(f"filter in.tsv {copy_options} -o out.h5")
        with h5py.File("out.h5") as file:
            np.testing.assert_array_equal(file["c18999"], cells[:, -1])
        self.run_within_budget(f"filter out.h5 {copy_options} -o out.tsv")
        self.assertTrue(Path("out.tsv").read_text() == text, "out.tsv differs from in.tsv")
