"""A job fails if an input differs from its plan, unless the input was only appended to."""

import gzip
import os
import shutil
import subprocess
import threading
from pathlib import Path

import h5py
from support import CommandTest, build_command, write_file

CHANGE_MESSAGE = "was changed during the job, or differs between ranks"
WORDCOUNT = "millrace wordcount in --stopwords pipe"


def append_to_file(path, content):
    with open(path, "ab") as file:
        file.write(content)


def replace_file(path, content):
    write_file("replacement", content)
    os.replace("replacement", path)


def write_table(path, keys):
    with h5py.File(path, "w") as file:
        file["key"] = keys


class ChangedInputTest(CommandTest):
    def schedule_change(self, change, *arguments):
        """Calls `change` when the next job, which has planned its input by then, opens `pipe`."""

        def change_and_write_pipe():
            with open("pipe", "w") as pipe:
                change(*arguments)
                pipe.write("1\n")

        Path("pipe").unlink(missing_ok=True)
        os.mkfifo("pipe")
        threading.Thread(target=change_and_write_pipe, daemon=True).start()

    def test_overwritten_or_replaced_text_fails(self):
        old = b"old\n" * 3000
        cases = {
            "same size": (write_file, old[:6000] + b"new\n" + old[6004:]),
            "shorter": (write_file, b"new\n"),
            "longer, other start": (write_file, b"new\n" + old),
            "longer, other end": (write_file, old[:-4] + b"new\nnew\n"),
            "replaced": (replace_file, b"new\n" * 3000),
            "replaced, same prefix": (replace_file, old + b"new\n"),
        }
        for name, (change, content) in cases.items():
            with self.subTest(name):
                write_file("in", old)
                self.schedule_change(change, "in", content)
                self.assert_fails(WORDCOUNT, f"input in {CHANGE_MESSAGE}")

    def test_overwritten_compressed_file_fails(self):
        write_file("in", gzip.compress(b"old\n"))
        self.schedule_change(write_file, "in", gzip.compress(b"new and longer\n"))
        self.assert_fails(WORDCOUNT, CHANGE_MESSAGE, 2)

    def test_replaced_hdf5_file_fails(self):
        write_table("in.h5", [1, 2, 3])
        write_table("new.h5", [1, 1, 1])
        self.schedule_change(os.replace, "new.h5", "in.h5")
        self.assert_fails("millrace filter in.h5 --column key --keys pipe", CHANGE_MESSAGE)

    def test_appended_file_is_read_to_its_planned_size(self):
        for count, encode in ((0, bytes), (2, bytes), (300_000, bytes), (2, gzip.compress)):
            write_file("in", encode(b"old\n" * count))
            self.schedule_change(append_to_file, "in", encode(b"new\n"))
            self.assert_output(WORDCOUNT, f"old\t{count}\n" if count else "", 2)

    def test_changed_permissions_and_links_are_no_change(self):
        write_file("in", "old\n")
        self.schedule_change(lambda: (os.chmod("in", 0o400), os.link("in", "link")))
        self.assert_output(WORDCOUNT, "old\t1\n")

    def test_many_files(self):
        for index in range(300):
            write_file(f"in/{index}", "old\n")
            os.utime(f"in/{index}", (index, index))
        self.schedule_change(append_to_file, "in/299", b"new\n")
        self.assert_output(WORDCOUNT, "old\t300\n", 2)
        for path, content in (("in/7", "new\n"), ("in/8", "new and longer\n")):
            self.schedule_change(write_file, path, content)
            self.assert_fails("millrace index in --stopwords pipe", f"{path} {CHANGE_MESSAGE}")

    def run_in_directories(self, *directories):
        """Counts the words of `in` with one rank in each of `directories`."""
        command = [os.environ["MILLRACE_MPIEXEC"]]
        for directory in directories:
            command += ["-np", "1", "--wdir", os.path.abspath(directory)]
            command += [*build_command("millrace wordcount in"), ":"]
        return subprocess.run(
            command[:-1],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def test_copies_on_different_ranks_must_match(self):
        write_file("node0/in", "old\n")
        shutil.copytree("node0", "node1")
        self.assertEqual(self.run_in_directories("node0", "node1").stdout, "old\t1\n")
        for content in ("new\n", "old\nnew\n"):
            write_file("node1/in", content)
            shutil.copystat("node0/in", "node1/in")
            result = self.run_in_directories("node0", "node1")
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn(CHANGE_MESSAGE, result.stderr)

    def test_streaming(self):
        command = "millrace streaming -input in -output out -numReduceTasks 0 -mapper 'sh {}'"
        script = os.path.abspath("mapper.sh")
        write_file("in", "old\n")
        write_file(script, f"cat; echo new and longer > {os.path.abspath('in')}\n")
        self.assert_fails(command.format(script), CHANGE_MESSAGE)
        self.assertFalse(Path("out").exists())
        write_file("in", "old\n")
        write_file(script, f"echo new >> {os.path.abspath('in')}; cat\n")
        self.get_output(command.format(script))
        self.assertEqual(Path("out/part-00000").read_text().split(), ["old"])
