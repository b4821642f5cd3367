"""Directories named COL=VALUE give columns, and predicates skip them."""

from support import CommandTest, write_file


class PartitionedInputTest(CommandTest):
    def setUp(self):
        super().setUp()
        values = ("007", "7", "a%2Fb%3D%25", "__HIVE_DEFAULT_PARTITION__", "%5F_HIVE_DEFAULT_PARTITION__")
        for index, value in enumerate(values):
            write_file(f"in/year=202{index}/code={value}/part-0.csv", f"id,v\n{index},1\n")
        write_file("in/_SUCCESS", "")
        write_file("in/year=2020/code=007/.part-0.csv.crc", b"crc\0\0\0\2")

    def test_values_are_decoded_and_follow_the_columns_of_the_files(self):
        expected = (
            "id\tv\tyear\tcode\n0\t1\t2020\t007\n1\t1\t2021\t7\n2\t1\t2022\ta/b=%\n3\t1\t2023\t\n"
            "4\t1\t2024\t__HIVE_DEFAULT_PARTITION__\n"
        )
        for rank_count in (1, 3):
            self.assert_output("millrace sort in --column id", expected, rank_count)

    def test_partition_column_alone_and_by_number(self):
        expected = "year\tcount\n" + "".join(f"202{index}\t1\n" for index in range(5))
        for key in ("year", "3"):
            self.assert_output(f"millrace aggregate in --by {key} --count", expected)

    def test_predicate_skips_directories(self):
        write_file("in/year=2030/code=x/part-0.csv", "id,v\n1,2,3\n")
        command = "millrace aggregate in --sum v --where"
        self.assert_fails(f"{command} 'year > 2021'", "3 fields")
        self.assert_output(f"{command} 'year < 2022'", "sum_v\n2\n")
        result = self.run_command(f"{command} \"code = 'a/b=%'\"")
        self.assertEqual(result.stdout, "sum_v\n1\n", result.stderr)
        self.assertIn("pruned files 5", result.stderr)

    def test_partitions_of_joined_and_key_tables(self):
        write_file("ids.csv", "id,year\n1,2021\n2,1999\n")
        for option in ("", "--shuffle"):
            self.assert_output(
                f"millrace join ids.csv --with in:id --select id,code {option}",
                "id\tcode\n1\t7\n2\ta/b=%\n",
            )
        self.assert_output("millrace filter ids.csv --keys in --column year", "id,year\n1,2021\n")

    def test_column_of_the_files_takes_precedence(self):
        write_file("own/id=9/a.csv", "id,v\n1,2\n")
        self.assert_output("millrace sort own --column id", "id,v\n1,2\n")

    def test_file_argument_and_headerless_text_are_unchanged(self):
        path = "in/year=2020/code=007/part-0.csv"
        self.assert_output(f"millrace sort {path} --column id", "id,v\n0,1\n")
        self.assert_output(f"millrace aggregate {path} --by code --count", "code\tcount\n007\t1\n")
        write_file("plain/day=1/part-00000", "2\t5\n1\t6\n")
        self.assert_output("millrace sort plain --column 1", "1\t6\n2\t5\n")

    def test_directory_without_the_column_gives_null(self):
        write_file("mixed/a.csv", "id,v\n1,2\n")
        write_file("mixed/day=1/a.csv", "id,v\n2,2\n")
        self.assert_output("millrace sort mixed --column id", "id\tv\tday\n1\t2\t\n2\t2\t1\n")
