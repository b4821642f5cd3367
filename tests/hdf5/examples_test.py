"""Compares the iterative and embedded examples with reference implementations."""

import contextlib
import math
import sqlite3

import h5py
import numpy as np
from support import ProgramTest, split_rows


class ExamplesTest(ProgramTest):
    def test_kmeans(self):
        random = np.random.default_rng(1)
        points = random.normal(size=(2000, 3)) + 3 * random.integers(0, 2, (2000, 3))
        with h5py.File("in.h5", "w") as file:
            file["xyz"] = np.insert(points, 1, [0, np.nan, 0], axis=0)
        centres = points[:4]
        for _ in range(10):
            nearest = ((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
            clusters = [points[nearest == k] for k in range(4)]
            centres = np.array([[math.fsum(axis) / len(axis) for axis in c.T] for c in clusters])
        for ranks in (1, 3):
            self.get_output(
                "examples/kmeans in.h5:/xyz -D k=4 -D rounds=10 -D millrace.split_bytes=5000 "
                "-o out.h5 --overwrite",
                ranks,
            )
            with h5py.File("out.h5") as file:
                np.testing.assert_array_equal(np.transpose([file[a][:] for a in "xyz"]), centres)
                self.assertEqual(file.attrs["counter.input.incomplete rows"], 1)

    def test_pagerank(self):
        random = np.random.default_rng(1)
        # The last ten pages have no links.
        links = np.transpose([random.integers(0, 40, 600), np.arange(600) % 50])
        self.write_file("in", "".join(f"p{a:02} p{b:02}\n" for a, b in links))
        transitions = np.zeros((50, 50))
        np.add.at(transitions, (links[:, 1], links[:, 0]), 1)
        transitions[:, transitions.sum(axis=0) == 0] = 1
        expected = np.full(50, 1 / 50)
        for _ in range(8):
            expected = 0.15 / 50 + 0.85 * (transitions / transitions.sum(axis=0)) @ expected
        command = "examples/pagerank in -D rounds=8 -D millrace.split_bytes=500"
        output = self.get_output(command, 3)
        np.testing.assert_allclose([float(rank) for _, rank in split_rows(output)[1:]], expected, 1e-12)
        self.assertEqual(self.get_output(command), output)

    def test_histogram_in_a_simulation(self):
        positions = (np.arange(10_000) + 0.5) / 10_000
        expected = []
        for step in range(1, 31):
            positions = 3.9 * positions * (1 - positions)
            if step % 10 == 0:
                counts = zip(*np.unique((positions * 10).astype(int), return_counts=True))
                expected += [[str(step), str(index), str(count)] for index, count in counts]
        self.assertEqual(split_rows(self.get_output("examples/simulation_histogram", 3)), expected)

    def test_sqlite_source(self):
        sales = [(n * n, f"item{n % 7}", n / 10) for n in range(1000)]
        with contextlib.closing(sqlite3.connect("in.db")) as database, database:
            database.execute("CREATE TABLE sales (item TEXT, amount REAL)")
            database.executemany("INSERT INTO sales (rowid, item, amount) VALUES (?, ?, ?)", sales)
        totals = split_rows(self.get_output("examples/sqlite_totals in.db -D rows_per_split=64", 3))[1:]
        self.assertEqual(
            [(item, float(total)) for item, total in totals],
            [(f"item{k}", math.fsum(sale[2] for sale in sales[k::7])) for k in range(7)],
        )
