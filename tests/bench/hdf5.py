"""The benchmark's HDF5 input and its pandas peer.

hdf5.py generate PERCENT     writes sales.h5: 100 M rows of 1,000 keys
hdf5.py aggregate FILE OUT   counts and sums by key, into OUT/part-0
hdf5.py checksum OUT         turns a result of bench_numbers into a line that bench_digest can compare
"""

import os
import sys
import zlib

import h5py
import numpy as np


def generate(percent: str) -> None:
    random = np.random.default_rng(1)
    rows = 1_000_000 * int(percent)
    with h5py.File("sales.h5", "w") as file:
        file["key"] = random.integers(0, 1000, rows)
        # Sums of quarters are exact in any order, so that the results can be compared.
        file["price"] = random.integers(0, 4000, rows) / 4


def aggregate(path: str, out: str) -> None:
    import pandas as pd

    with h5py.File(path) as file:
        frame = pd.DataFrame({name: file[name][:] for name in ("key", "price")}, copy=False)
    os.mkdir(out)
    frame.groupby("key")["price"].agg(["size", "sum"]).to_csv(f"{out}/part-0", sep="\t", header=False)


def checksum(out: str) -> None:
    total = 0
    if os.path.exists(f"{out}/plain"):
        total = zlib.crc32(np.memmap(f"{out}/plain", mode="r").data)
        os.remove(f"{out}/plain")
    else:
        with h5py.File(f"{out}/result.h5") as file:
            for column in file.values():
                total = zlib.crc32(column[:], total)
        os.remove(f"{out}/result.h5")
    with open(f"{out}/part-0", "w", encoding="ascii") as part:
        print(total, file=part)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
