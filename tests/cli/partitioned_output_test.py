"""`--output-format` and `--partition-by` with text formats."""

import gzip
import os
import resource
import subprocess
from pathlib import Path

from support import CommandTest, build_command, write_file


def read_parts(directory):
    paths = sorted(Path(directory).rglob("part-*"))
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


class PartitionedOutputTest(CommandTest):
    def test_each_part_of_a_named_format_has_the_header(self):
        rows = [f"{number:05},a b\n" for number in range(9000)]
        write_file("in.tsv", "id\tname\n" + "".join(rows).replace(",", "\t"))
        options = "--output-format csv --compress gz --parts 3"
        self.get_output(f"millrace sort in.tsv --column id -o out {options}", 2)
        parts = read_parts("out")
        self.assertEqual(list(parts), [f"part-0000{index}.csv.gz" for index in range(3)])
        texts = [gzip.decompress(part).decode() for part in parts.values()]
        self.assertEqual([text[:8] for text in texts], ["id,name\n"] * 3)
        self.assertEqual("".join(text[8:] for text in texts), "".join(rows))
        self.assert_output("millrace aggregate out --count", "count\n9000\n")

    def test_format_applies_to_standard_output(self):
        write_file("in.txt", "a,b a,b\n")
        self.assert_output("millrace wordcount in.txt --output-format csv", '"a,b",2\n')

    def test_values_are_escaped_and_read_back(self):
        names = {
            "007": "007",
            "../../x": "..%2F..%2Fx",
            "100%25": "100%2525",
            "a=b ü": "a%3Db ü",
            "": "__HIVE_DEFAULT_PARTITION__",
            "__HIVE_DEFAULT_PARTITION__": "%5F_HIVE_DEFAULT_PARTITION__",
        }
        table = "n,key\n" + "".join(f"{index},{key}\n" for index, key in enumerate(names))
        write_file("in.csv", table)
        self.get_output("millrace cat in.csv --header -o out --partition-by key", 3)
        expected = {
            f"key={name}/part-00000.tsv": f"n\n{index}\n".encode()
            for index, name in enumerate(names.values())
        }
        self.assertEqual(read_parts("out"), expected)
        self.assertEqual(sorted(os.listdir()), ["in.csv", "out"])
        self.get_output("millrace sort out --column n -o copy.csv")
        self.assertEqual(Path("copy.csv").read_text(), table)

    def test_files_do_not_depend_on_the_rank_count(self):
        rows = [(number % 7 // 6, number, number % 2) for number in range(30_000)]
        write_file("in.csv", "a,n,b\n" + "".join(f"{a},{n},{b}\n" for a, n, b in rows))
        expected = {}
        for a, number, b in rows:
            expected.setdefault(f"b={b}/a={a}/part-00000.csv", bytearray(b"n\n")).extend(b"%d\n" % number)
        job = "millrace cat in.csv --header -o out --output-format csv --partition-by B,1 --overwrite"
        for rank_count in (1, 3):
            tuning = "-D millrace.split_bytes=20000 -D millrace.table_bytes=50000"
            self.get_output(f"{job} {tuning}", rank_count)
            self.assertTrue(read_parts("out") == expected)

    def test_more_partitions_than_descriptors(self):
        write_file("in.txt", " ".join(f"w{number}" for number in range(300)))
        subprocess.run(
            build_command("millrace wordcount in.txt -o out --partition-by word --quiet"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)),
            check=True,
        )
        expected = {f"word=w{number}/part-00000.tsv": b"1\n" for number in range(300)}
        self.assertEqual(read_parts("out"), expected)

    def test_empty_result_has_no_partitions(self):
        write_file("in.txt", "")
        self.get_output("millrace wordcount in.txt -o out --partition-by count", 2)
        self.assertEqual(sorted(os.listdir("out")), ["_SUCCESS", "_report.json"])

    def test_invalid_options_are_rejected(self):
        write_file("in.txt", "x" * 300)
        for options, message in [
            ("-o out --output-format orc", "--output-format must be one of tsv, csv"),
            ("-o out.csv --partition-by word", "--partition-by needs -o with a directory"),
            ("-o out --partition-by word --parts 2", "--parts cannot be combined"),
            ("-o out --partition-by day", "no column 'day'; it has word, count"),
            ("-o out --partition-by word,1", "names the column '1' twice"),
            ("-o out --partition-by word,count", "names every output column"),
            ("-o out --partition-by word", "is longer than 255 bytes"),
        ]:
            self.assert_fails(f"millrace wordcount in.txt {options}", message)
        self.assertEqual(os.listdir(), ["in.txt"])
