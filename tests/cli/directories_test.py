"""Which files of a directory or a glob are data."""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

from support import CommandTest, build_command, write_file

METADATA_PATHS = (
    "_temporary/0/task_1/part-00000",
    "_committed_481",
    "_started_481",
    "_metadata",
    "_common_metadata",
    "_spark_metadata/0",
    "part-00009._COPYING_",
    "day=1_$folder$",
)
UNPRIVILEGED_ID = 65534


def write_files(directory, content_by_path):
    for path, content in content_by_path.items():
        write_file(f"{directory}/{path}", content)


def write_metadata(directory):
    write_files(directory, dict.fromkeys(METADATA_PATHS, "metadata\n"))


class DirectoriesTest(CommandTest):
    def test_success_marker_hides_neither_partitions_nor_named_outputs(self):
        write_files("in", {"_SUCCESS": '{"committer": "magic"}', "_logs/history": "log\n"})
        write_files("in", {"part-r-00000": "a\n", "errors-r-00000": "b\n", "__init__.py": "c\n"})
        write_files("in", {"day=1/hour=2/part-00000": "d\n", "_bucket=1/part-00000": "e\n"})
        write_metadata("in")
        write_metadata("in/day=1")
        for rank_count in (1, 3):
            self.assert_output(
                "millrace wordcount in", "a\t1\nb\t1\nc\t1\nd\t1\ne\t1\n", rank_count
            )

    def test_metadata_is_skipped_without_a_success_marker(self):
        write_files("in", {"part-00000": "a\n", "__init__.py": "b\n", "_config.yml": "c\n"})
        write_metadata("in")
        expanded_glob = " ".join(map(str, Path("in").iterdir()))
        for inputs in ("in", "in/*", expanded_glob):
            self.assert_output(f"millrace wordcount {inputs}", "a\t1\nb\t1\nc\t1\n")

    def test_glob_does_not_descend_into_uncommitted_output(self):
        write_files("in", {"day=1/part-00000": "a\n", "_temporary/0/part-00000": "b\n"})
        self.assert_output("millrace wordcount in/*/*", "a\t1\n")

    def test_metadata_is_read_if_it_is_named(self):
        write_files("in", {"_metadata": "a\n", "_temporary/1": "b\n", "_temporary/2": "c\n"})
        self.assert_output("millrace wordcount in/_metadata", "a\t1\n")
        for inputs in ("in/_temporary", "in/_temporary/*"):
            self.assert_output(f"millrace wordcount {inputs}", "b\t1\nc\t1\n")

    def test_cached_directory_has_the_files_of_an_input_directory(self):
        write_file("in", "a b c d metadata\n")
        write_files("stop", {"day=1/part-00000": "a", "day=2/part-00000.gz": gzip.compress(b"b")})
        write_files("stop", {"extra-r-00000": "\ufeffc\n"})
        write_metadata("stop")
        self.assert_output("millrace wordcount in --stopwords stop", "d\t1\nmetadata\t1\n")
        write_file("stop/_SUCCESS", "")
        self.assert_output("millrace wordcount in --stopwords stop", "d\t1\nmetadata\t1\n", 2)

    def test_partitioned_directory_is_a_join_table(self):
        write_file("orders.csv", "id,quantity\n1,5\n2,6\n")
        write_files("users", {"_SUCCESS": "", "day=1/part-00000.csv": "id,name\n1,Ada"})
        write_files("users", {"day=2/part-00000.csv": "id,name\n2,Lin\n"})
        write_files("users", {"_temporary/0/part-00000.csv": "id,name\n2,Lin\n"})
        for option in ("", "--shuffle"):
            self.assert_output(
                f"millrace join orders.csv --with users:id --select name,quantity {option}",
                "name\tquantity\nAda\t5\nLin\t6\n",
            )

    def run_unprivileged(self, arguments):
        """Runs a copy of the program, because another user may not reach the build directory."""
        if not Path("millrace").exists():
            shutil.copy(build_command("millrace")[0], "millrace")
        os.chmod(".", 0o777)
        identity = {"user": UNPRIVILEGED_ID, "group": UNPRIVILEGED_ID, "extra_groups": []}
        directories = dict.fromkeys(("HOME", "TMPDIR", "OMPI_MCA_orte_tmpdir_base"), os.getcwd())
        return subprocess.run(
            ["./millrace", *arguments.split()],
            env={**os.environ, **directories},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **(identity if os.geteuid() == 0 else {}),
        )

    def test_unreadable_directory_is_an_error(self):
        self.addCleanup(os.umask, os.umask(0o022))
        write_files("in", {"open/logs/a.txt": "a\n", "closed/logs/a.txt": "b\n"})
        self.assertEqual(self.run_unprivileged("wordcount in/*/logs/*").stdout, "a\t1\nb\t1\n")
        os.chmod("in/closed", 0)
        self.addCleanup(os.chmod, "in/closed", 0o755)
        for pattern in ("in", "in/*", "in/*/*", "in/*/logs/*", "in/*/logs/a.txt"):
            for command in ("wordcount", "streaming -output out -mapper cat -input"):
                with self.subTest(pattern=pattern, command=command):
                    result = self.run_unprivileged(f"{command} {pattern}")
                    self.assertNotEqual(result.returncode, 0)
                    self.assertIn("in/closed", result.stderr)
                    self.assertEqual(result.stdout, "")
