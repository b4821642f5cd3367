"""Format selection and the union of schemas, on files that pyarrow writes."""

import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from support import CommandTest, build_command, write_file


def write_table(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


class ParquetTablesTest(CommandTest):
    def test_schemas_are_unified_by_name(self):
        write_table("in/a.parquet", id=pa.array([1], pa.int8()), late=[None], s=[{"x": 1}])
        write_table("in/b.parquet", name=["b"], late=["v"], id=[2**40], s=[{"y": 2}])
        write_table("in/c.parquet", id=pa.array([3], pa.uint16()))
        expected = "id\tlate\ts.x\ts.y\tname\n1\t\t1\t\t\n3\t\t\t\t\n1099511627776\tv\t\t2\tb\n"
        write_file("ids.csv", "id\n1\n3\n1099511627776\n")
        columns = "--select id,late,s.x,s.y,name"
        for rank_count in (1, 4):
            self.assert_output(f"millrace sort in --column id {columns}", expected, rank_count)
        self.assert_output(f"millrace join ids.csv --with in:id {columns}", expected, 2)

    def test_conflict_names_both_files(self):
        write_table("in/a.parquet", other=[1])
        write_table("in/b.parquet", id=[1])
        write_table("in/c.parquet", id=["x"])
        expected = "column 'id' has the type int64 in in/b.parquet, but string in in/c.parquet"
        self.assert_fails("millrace aggregate in --count", expected, 2)

    def test_magic_number_precedes_the_extension(self):
        for path in ("data", "data.csv"):
            write_table(path, v=[1, 2])
            self.assert_output(f"millrace aggregate {path} --sum v", "sum_v\n3\n")
        self.assert_fails("millrace wordcount data", "Parquet")
        result = subprocess.run(
            build_command("millrace aggregate - --sum v"),
            input=Path("data").read_bytes(),
            capture_output=True,
            check=False,
        )
        self.assertEqual(result.stdout, b"sum_v\n3\n", result.stderr)

    def test_many_small_files_without_an_extension(self):
        write_table("in/0", v=[1])
        for index in range(1, 300):
            write_file(f"in/{index}", Path("in/0").read_bytes())
        self.assert_output("millrace aggregate in --sum v", "sum_v\n300\n", 2)

    def test_format_option_precedes_the_extension(self):
        write_file("text.parquet", "v\n4\n")
        self.assert_fails("millrace aggregate text.parquet --sum v", "text.parquet")
        self.assert_output("millrace aggregate text.parquet --sum v --format csv", "sum_v\n4\n")

    def test_mixed_formats_are_rejected(self):
        write_table("in/a.parquet", v=[1])
        write_file("in/b.csv", "v\n1\n")
        self.assert_fails("millrace aggregate in --sum v", "must have one format")

    def test_partitioned_directory_of_spark(self):
        for day in ("01", "02"):
            write_table(f"in/day={day}/part-00000-c000.snappy.parquet", v=[int(day)])
            write_file(f"in/day={day}/.part-00000-c000.snappy.parquet.crc", b"crc\0")
        write_file("in/_SUCCESS", "")
        self.assert_output("millrace sort in --column v", "v\tday\n1\t01\n2\t02\n")
        self.assert_output("millrace aggregate in --sum v --where 'day = 2'", "sum_v\n2\n")

    def test_keys_and_stop_words(self):
        write_table("words.parquet", word=["the", "a"])
        write_file("in.csv", "word,n\nthe,1\nmill,2\n")
        write_file("text", "the mill\n")
        self.assert_output(
            "millrace filter in.csv --keys words.parquet --column word", "word,n\nthe,1\n", 2
        )
        self.assert_output("millrace wordcount text --stopwords words.parquet", "mill\t1\n")
