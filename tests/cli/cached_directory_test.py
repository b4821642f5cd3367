"""Tests directories whose files differ in layout, as `--with` and `--keys` tables."""

import gzip
import unittest

from support import CommandTest, write_file

JOIN = "millrace join orders.csv --with parts:part"
EXPECTED = "part\tcolor\tsize\nbolt\tred\t1\nnut\tblue, dark\t2\n"


class CachedDirectoryTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_file("orders.csv", "part\nbolt\nnut\n")

    def test_files_differ_in_column_order_and_dialect(self):
        write_file("parts/0.csv", "")
        write_file("parts/1.csv", "part,color,size\nbolt,red,1")
        write_file("parts/2.tsv.gz", gzip.compress(b"size\tPart\tcolor\n2\tnut\tblue, dark\n"))
        self.assert_output(JOIN, EXPECTED, rank_count=2)
        self.assert_output(f"{JOIN} --shuffle", EXPECTED)
        self.assert_output(f"{JOIN} --select 2.@file", "@file\n1.csv\n2.tsv.gz\n")
        self.assert_output("millrace filter orders.csv --column part --keys parts", "part\nbolt\nnut\n")

    def test_part_files_differ_in_column_order(self):
        write_file("parts/_SUCCESS", "")
        write_file("parts/part-00000", "part,color,size\n")
        write_file("parts/part-00001", "part,color,size\nbolt,red,1\n")
        write_file("parts/part-00002", 'color,part,size\n"blue, dark",nut,2\n')
        self.assert_output(JOIN, EXPECTED)

    def test_files_differ_in_decimal_separator(self):
        write_file("parts/1.csv", "part,size\nbolt,1.5\n")
        write_file("parts/2.csv", "part;size\nnut;1.200\nrod;0,5\n")
        self.assert_fails("millrace aggregate orders.csv --with parts:part --sum size", "decimal")

    def test_rejects_files_that_cannot_be_matched(self):
        write_file("parts/1.csv", "part,size\nbolt,1\n")
        for text, options, message in (
            ("part,weight\nnut,2\n", "", "parts/2.csv has no column 'size'"),
            ("size,part\n2,nut\n", "=1", "column 1 is 'part' in parts/1.csv but 'size'"),
            ("part;size\nnut;2\n", "=1", "must have one dialect"),
        ):
            with self.subTest(message):
                write_file("parts/2.csv", text)
                self.assert_fails(JOIN + options, message)


if __name__ == "__main__":
    unittest.main()
