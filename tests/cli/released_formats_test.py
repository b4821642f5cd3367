"""Every job reads the results that Millrace 0.2.0 wrote."""

import shutil
from pathlib import Path

from support import CommandTest, write_file

RELEASED_DIRECTORY = Path(__file__).resolve().parents[1] / "released"
TABLE_DIRECTORIES = ("table", "compressed")
TABLES = (*TABLE_DIRECTORIES, "table.h5")
TABLE_TEXT = "city\tsum_amount\nKyiv\t2.5\nLima, PE\t7\nOslo\t15\n"
WORDCOUNT_TEXT = "mill\t2\nrace\t1\nthe\t3\nwheel\t1\n"
TEXT_BY_DIRECTORY = {"table": TABLE_TEXT, "compressed": TABLE_TEXT, "wordcount": WORDCOUNT_TEXT}


class ReleasedFormatsTest(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASED_DIRECTORY, ".", dirs_exist_ok=True)

    def assert_table_output(self, command, expected):
        """Runs `command` with each released table in place of `{}`."""
        for table in TABLES:
            with self.subTest(table):
                self.assert_output(command.format(table), expected)

    def test_aggregate(self):
        self.assert_table_output(
            "millrace aggregate {} --count --sum sum_amount", "count\tsum_sum_amount\n3\t24.5\n"
        )
        self.assert_output("millrace aggregate wordcount --sum count", "sum_count\n7\n", 3)

    def test_sort(self):
        self.assert_table_output(
            "millrace sort {} --column sum_amount --numeric --reverse",
            "city\tsum_amount\nOslo\t15\nLima, PE\t7\nKyiv\t2.5\n",
        )
        self.assert_output(
            "millrace sort wordcount --column word", "word\tcount\n" + WORDCOUNT_TEXT
        )

    def test_filter(self):
        write_file("keys.txt", "Kyiv\nLima, PE\nOslo\nmill\nrace\nthe\nwheel\n")
        self.assert_table_output("millrace filter {} --keys keys.txt --column city", TABLE_TEXT)
        self.assert_output("millrace filter wordcount --keys keys.txt", WORDCOUNT_TEXT)

    def test_join_reads_results_as_input(self):
        write_file("codes.tsv", "city\tcode\nKyiv\t1\nLima, PE\t2\nOslo\t3\nthe\t4\n")
        self.assert_table_output(
            "millrace join {} --with codes.tsv:city --select code,sum_amount",
            "code\tsum_amount\n1\t2.5\n2\t7\n3\t15\n",
        )
        self.assert_output(
            "millrace join wordcount --with codes.tsv:word=city --select count,code",
            "count\tcode\n2\t\n1\t\n3\t4\n1\t\n",
        )

    def test_join_reads_results_as_tables(self):
        write_file("cities.tsv", "city\tcode\nKyiv\t1\nLima, PE\t2\nOslo\t3\n")
        write_file("words.tsv", "word\tcode\nmill\t1\nrace\t2\nthe\t3\nwheel\t4\n")
        for option in ("", "--shuffle"):
            self.assert_table_output(
                "millrace join cities.tsv --with {}:city --select city,sum_amount " + option,
                TABLE_TEXT,
            )
            self.assert_output(
                "millrace join words.tsv --with wordcount:word --select word,count " + option,
                "word\tcount\n" + WORDCOUNT_TEXT,
            )

    def test_wordcount(self):
        expected = "".join(f"{word}\t1\n" for word in sorted(TABLE_TEXT.split()))
        for directory in TABLE_DIRECTORIES:
            self.assert_output(f"millrace wordcount {directory}", expected)
        self.assert_output(
            "millrace wordcount wordcount",
            "1\t2\n2\t1\n3\t1\nmill\t1\nrace\t1\nthe\t1\nwheel\t1\n",
        )

    def test_index(self):
        for directory, text in TEXT_BY_DIRECTORY.items():
            lines = self.get_output(f"millrace index {directory}").splitlines()
            self.assertEqual([line.split("\t")[0] for line in lines], sorted(set(text.split())))

    def test_streaming(self):
        for directory, text in TEXT_BY_DIRECTORY.items():
            self.get_output(
                f"millrace streaming -input {directory} -output {directory}-copy"
                " -mapper cat -reducer cat"
            )
            lines = Path(f"{directory}-copy/part-00000").read_text().splitlines()
            self.assertCountEqual(lines, text.splitlines())

    def test_report(self):
        for directory, input_name in (
            ("table", "sales.csv"),
            ("compressed", "sales.csv"),
            ("wordcount", "words.txt"),
        ):
            page = self.get_output(f"millrace report {directory}")
            self.assertIn(input_name, page)
            self.assertTrue(page.rstrip().endswith("</html>"))
