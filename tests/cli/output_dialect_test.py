"""Tests that an output file has the dialect of its extension."""

import gzip
import unittest
from pathlib import Path

from support import CommandTest, write_file


class OutputDialectTest(CommandTest):
    def assert_written(self, command, output_path, expected, rank_count=1):
        self.get_output(f"millrace {command} -o {output_path} --overwrite", rank_count)
        content = Path(output_path).read_bytes()
        if output_path.endswith(".gz"):
            content = gzip.decompress(content)
        self.assertEqual(content.decode(), expected)

    def test_sort_and_filter_convert_tsv_to_csv(self):
        write_file("input.tsv", 'part\tsize\nrod\t5" long\nbolt\tM4, M5\n')
        write_file("keys.txt", "bolt\n")
        expected = 'part,size\nbolt,"M4, M5"\n'
        self.assert_written("filter input.tsv --keys keys.txt --column part", "out.csv", expected)
        expected += 'rod,"5"" long"\n'
        self.assert_written("sort input.tsv --column part", "out.csv.gz", expected)
        self.assert_written("sort input.tsv --column part", "out.csv", expected, rank_count=3)

    def test_sort_converts_several_semicolon_files(self):
        write_file("first.csv", 'part;size\nrod;"a;b"\n')
        write_file("second.csv", "size;part\n1,5;bolt\n")
        command = "sort first.csv second.csv --column part"
        self.assert_written(command, "out.tsv", "part\tsize\nbolt\t1,5\nrod\ta;b\n")
        self.assert_written(command, "out.csv", 'part,size\nbolt,"1,5"\nrod,a;b\n')

    def test_sort_without_columns_converts_a_table(self):
        write_file("input.csv", "part,units\nrod,1\nbolt,2\n")
        self.assert_written("sort input.csv", "out.tsv", "part\tunits\nbolt\t2\nrod\t1\n")
        write_file("input.tsv", "rod\t1\nbolt, M4\t2\n")
        self.assert_written("sort input.tsv", "out.csv", '"bolt, M4",2\nrod,1\n')

    def test_header_line_is_converted_to_the_column_names(self):
        write_file("input.tsv", '"part"\t"units"\n"1"\t"rod"\t5\n"2"\t"bolt"\t6\n')
        expected = ",part,units\n2,bolt,6\n1,rod,5\n"
        self.assert_written("sort input.tsv --column part", "out.csv", expected)

    def test_rows_are_copied_if_the_dialects_agree_or_the_extension_has_none(self):
        write_file("input.csv", '"part",size\n"rod",1\n"bolt",2\n')
        for output_path in ("out.csv", "out.txt"):
            self.assert_written(
                "sort input.csv --column part", output_path, '"part",size\n"bolt",2\n"rod",1\n'
            )

    def test_empty_cell_of_a_single_column_survives_a_round_trip(self):
        write_file("input.csv", "part,size\nrod,\nbolt,M4\nnut,\n")
        command = "join input.csv --with input.csv:part --select 1.size"
        self.assert_written(command, "out.csv", 'size\n""\nM4\n""\n')
        self.assert_output("millrace aggregate out.csv --by size", "size\tcount\n\t2\nM4\t1\n")

    def test_empty_cell_of_a_single_column_is_converted_from_tsv_to_csv(self):
        write_file("input.tsv", 'size\nM4\n""\n')
        self.assert_written("sort input.tsv --column size", "out.csv", 'size\n""\nM4\n')

    def test_empty_cell_of_a_single_tab_separated_column_survives_a_round_trip(self):
        # The second input has its first empty cell after the rows that dialect detection samples.
        for value_count in (1, 30_000):
            write_file("input.csv", "part,size\n" + "bolt,M4\n" * value_count + "rod,\nnut,\n")
            write_file("names.csv", "part,name\nbolt,hex\n")
            for path in ("out.tsv", "out"):
                with self.subTest(value_count=value_count, path=path):
                    command = "millrace join input.csv --with names.csv:part --select 1.size"
                    self.get_output(f"{command} -o {path} --overwrite", rank_count=2)
                    expected = f"size\tcount\n\t2\nM4\t{value_count}\n"
                    self.assert_output(f"millrace aggregate {path} --by size", expected)


if __name__ == "__main__":
    unittest.main()
