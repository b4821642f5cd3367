"""Jobs whose ranks are separate NFS clients; see nfs_client.cpp for the model."""

import gzip
import os
import random
import subprocess
import sys
from pathlib import Path

import h5py
from support import CommandTest, write_file

SORTED_ROWS = [f"key{number:05}-{'x' * (number % 61)}\n" for number in range(12_000)]
SORTED_BYTES = "".join(SORTED_ROWS).encode()


def get_model_environment():
    return {"LD_PRELOAD": os.environ["PRELOAD_LIBRARY"], "NFS_MOUNT": os.getcwd()}


class NfsTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_file("in.txt", "".join(random.Random(7).sample(SORTED_ROWS, len(SORTED_ROWS))))

    def run_on_nfs(self, arguments, negative_entry=None):
        environment = get_model_environment()
        if negative_entry:
            environment["NFS_NEGATIVE_ENTRY"] = os.path.abspath(negative_entry)
        self.get_output(f"millrace {arguments}", rank_count=3, **environment)
        self.assertEqual(list(Path().rglob("*.millrace")), [])

    def assert_bytes_equal(self, actual, expected):
        common_size = len(os.path.commonprefix([actual, expected]))
        self.assertTrue(actual == expected, f"the first difference is at offset {common_size}")

    def test_model_loses_data_if_two_clients_write_one_page(self):
        script = """if True:
            import os, sys
            descriptor = os.open("shared", os.O_WRONLY | os.O_CREAT)
            os.pwrite(descriptor, b"tail", 4)
            if os.fork() == 0:
                os.execv(sys.executable, [sys.executable, "-c", sys.argv[1]])
            os.wait()
            os.close(descriptor)
        """
        other_client = "with open('shared', 'r+') as file: file.write('head')"
        environment = {**os.environ, **get_model_environment()}
        subprocess.run([sys.executable, "-c", script, other_client], env=environment, check=True)
        self.assertEqual(Path("shared").read_bytes(), b"\0\0\0\0tail")

    def test_single_file(self):
        self.run_on_nfs("sort in.txt -o out.txt")
        self.assert_bytes_equal(Path("out.txt").read_bytes(), SORTED_BYTES)

    def test_compressed_file(self):
        self.run_on_nfs("sort in.txt -o out.txt.gz")
        self.assert_bytes_equal(gzip.decompress(Path("out.txt.gz").read_bytes()), SORTED_BYTES)

    def test_parts_replace_an_earlier_output(self):
        self.get_output("millrace wordcount in.txt -o out --parts 3")
        self.run_on_nfs("sort in.txt -o out --parts 2 --overwrite")
        parts = [path.read_bytes() for path in sorted(Path("out").glob("part-*"))]
        self.assertEqual(len(parts), 2)
        self.assert_bytes_equal(b"".join(parts), SORTED_BYTES)

    def test_partitions_start_with_the_header(self):
        lines = [f"{number // 8000},{row}" for number, row in enumerate(SORTED_ROWS)]
        write_file("in.csv", "group,key\n" + "".join(lines))
        self.run_on_nfs("cat in.csv --header -o out --partition-by group")
        for group, rows in enumerate([SORTED_ROWS[:8000], SORTED_ROWS[8000:]]):
            part = Path(f"out/group={group}/part-00000.tsv").read_bytes()
            self.assert_bytes_equal(part, "".join(["key\n", *rows]).encode())

    def test_job_resumes_from_a_checkpoint(self):
        write_file("in.txt", "".join(reversed(SORTED_ROWS[:20])))
        write_file("mapper.sh", f"touch {os.getcwd()}/mapped; cat")
        write_file("reducer.sh", f"test -e {os.getcwd()}/repaired && cut -f1")
        job = (
            "streaming -D mapreduce.reduce.maxattempts=1 -input in.txt -output out "
            "-mapper 'sh mapper.sh' -reducer 'sh reducer.sh' -file mapper.sh reducer.sh "
            "--checkpoint-every 0"
        )
        result = self.run_command(f"millrace {job}", rank_count=3, **get_model_environment())
        self.assertNotEqual(result.returncode, 0)
        Path("mapped").unlink()
        write_file("repaired", "")
        self.run_on_nfs(job, negative_entry=".out.millrace")
        self.assertFalse(Path("mapped").exists())
        self.assertEqual(Path("out/part-00000").read_text().split(), "".join(SORTED_ROWS[:20]).split())

    def test_staging_directory_has_a_negative_entry(self):
        self.run_on_nfs("sort in.txt -o out.txt", negative_entry=".out.txt.millrace")
        self.assert_bytes_equal(Path("out.txt").read_bytes(), SORTED_BYTES)

    def test_parent_directory_has_a_negative_entry(self):
        self.run_on_nfs("sort in.txt -o new/parent/out.txt", negative_entry="new")
        self.assert_bytes_equal(Path("new/parent/out.txt").read_bytes(), SORTED_BYTES)

    def test_negative_entry_does_not_hide_an_existing_output(self):
        write_file("out.txt", "original\n")
        self.assert_fails(
            "millrace sort in.txt -o out.txt",
            "out.txt exists",
            NFS_NEGATIVE_ENTRY=os.path.abspath("out.txt"),
            **get_model_environment(),
        )
        self.assertEqual(Path("out.txt").read_text(), "original\n")

    def test_hdf5_output(self):
        # The columns hold fixed-length strings, integers and variable-length strings.
        rows = [
            (f"key{number:05}", number + 1, "x" * (1 if number % 1000 else 5000))
            for number in range(12_000)
        ]
        lines = [f"{key},{number},{note}\n" for key, number, note in rows]
        write_file("in.csv", "key,number,note\n" + "".join(reversed(lines)))
        self.run_on_nfs("sort in.csv --column key -o out.h5")
        with h5py.File("out.h5") as file:
            columns = [file["key"].asstr()[:], file["number"][:], file["note"].asstr()[:]]
        self.assertTrue(list(zip(*columns)) == rows, "out.h5 differs from the sorted rows")
