"""Peak memory with very large records, and the default budget under `ulimit`."""

import filecmp
import json
import resource
import subprocess
from functools import partial
from pathlib import Path

from support import CommandTest, build_command

MEBIBYTE = 1 << 20
RECORD_BYTES = 8 * MEBIBYTE
RECORD_COUNT = 20
PEAK_LIMIT = (16 + 64) * MEBIBYTE + 4 * RECORD_BYTES


def write_records(path, numbers, suffix=b""):
    """The records differ only in their last bytes, so every comparison reads them completely."""
    with open(path, "wb") as file:
        file.writelines(b"x" * RECORD_BYTES + b"%02d%s\n" % (number, suffix) for number in numbers)


def read_rank_metrics():
    return json.loads(Path("out/_report.json").read_text())["by_rank"]


class LargeRecordTest(CommandTest):
    def assert_bounded(self, arguments, rank_count=1):
        self.get_output(f"millrace {arguments} in --memory 16M --overwrite -o out", rank_count)
        with open("actual", "wb") as actual:
            actual.writelines(part.read_bytes() for part in sorted(Path("out").glob("part-*")))
        self.assertTrue(filecmp.cmp("actual", "expected", shallow=False))
        for rank in read_rank_metrics():
            self.assertLess(rank["peak_bytes"], PEAK_LIMIT)

    def write_input(self, suffix=b""):
        write_records("in", (index * 7 % RECORD_COUNT for index in range(RECORD_COUNT)), suffix)

    def test_sort(self):
        self.write_input()
        write_records("expected", range(RECORD_COUNT))
        for rank_count in (1, 3):
            with self.subTest(rank_count=rank_count):
                self.assert_bounded("sort", rank_count)

    def test_reverse_sort(self):
        self.write_input()
        write_records("expected", reversed(range(RECORD_COUNT)))
        self.assert_bounded("sort --reverse")

    def test_sort_by_a_large_column(self):
        self.write_input(b"\t1")
        write_records("expected", range(RECORD_COUNT), b"\t1")
        self.assert_bounded("sort --column 1")

    def test_sort_with_several_merge_passes(self):
        self.write_input(b"\t1")
        write_records("expected", (n * 7 % RECORD_COUNT for n in range(RECORD_COUNT)), b"\t1")
        self.assert_bounded("sort --column 2 -D millrace.merge_bytes=50000")

    def test_wordcount(self):
        write_records("in", (index % 10 for index in range(RECORD_COUNT)))
        write_records("expected", range(10), b"\t2")
        self.assert_bounded("wordcount")


class AddressSpaceTest(CommandTest):
    def test_default_budget_fits_the_limit(self):
        limit = 600 * MEBIBYTE
        Path("in").write_text("b a b\n")
        for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            with self.subTest(kind=kind):
                subprocess.run(
                    build_command("millrace wordcount in --quiet --overwrite -o out"),
                    preexec_fn=partial(resource.setrlimit, kind, (limit, limit)),
                    timeout=120,
                    check=True,
                )
                self.assertEqual(Path("out/part-00000").read_text(), "a\t1\nb\t2\n")
                self.assertLess(read_rank_metrics()[0]["budget_bytes"], limit / 3)
