"""JSON Lines as input and as output."""

import gzip
import json
import math
import os
import subprocess
import time
import unittest
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from parquet_output_test import has_checkpointed_rows
from support import CommandTest, build_command, write_file

SMALL_SPLITS = "-D millrace.split_bytes=4096"
# More than the 1 MiB that the sample covers.
SAMPLED_ROWS = [{"k": index % 3, "n": None, "m": {"a": 1}, "pad": "x" * 2000} for index in range(600)]


def format_rows(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def parse_rows(text):
    """Parses strictly: Python's NaN and Infinity fail."""

    def reject_constant(name):
        raise ValueError(f"{name} is not JSON")

    return [json.loads(line, parse_constant=reject_constant) for line in text.split("\n")[:-1]]


class JsonLinesTest(CommandTest):
    def get_rows(self, arguments, rank_count=1):
        return parse_rows(self.get_output(f"millrace {arguments} --output-format jsonl", rank_count))


class InputTest(JsonLinesTest):
    def test_types(self):
        columns = {
            "b": ([True, None], "boolean"),
            "i": ([-(2**63), 2**63 - 1], "int64"),
            "f": ([1, 2.5e-300], "float64"),
            "n": ([2**53 + 1, 0.5], "number"),
            "d": ([2**64, -(10**38) + 1], "decimal(38,0)"),
            "huge": ([10**60 + 1, 1], "json"),
            "s": (["", 'é\n"\\\0😀\ud800'], "string"),
            "list": ([[], [1, None, 2**64 + 1]], "list<decimal(38,0)>"),
            "struct": ([{"a": 1}, {"b": {"c": "x"}}], "struct<a: int64, b: struct<c: string>>"),
            "mixed": ([1, "1"], "json"),
            "null": ([None, None], "null"),
        }
        rows = [{name: values[row] for name, (values, _) in columns.items()} for row in range(2)]
        write_file("a.jsonl", format_rows(rows))
        expected = "".join(f"{name}\t{kind}\n" for name, (_, kind) in columns.items())
        self.assert_output("millrace schema a.jsonl", expected)
        self.assert_output("millrace schema a.jsonl -D millrace.split_bytes=16", expected, 3)
        self.assertEqual(self.get_rows("cat a.jsonl --select '*'"), rows)

    def test_nested_and_missing_fields(self):
        write_file("a.jsonl", '{"a":{"b":{"c":1}}}\n{"a":7}\n{}\n{"\\u0061":{"b":{"c":2},"b":{}}}\n')
        self.assert_output("millrace cat a.jsonl --select a.b.c,@file", "a.b.c\t@file\n1\ta.jsonl\n" + "\ta.jsonl\n" * 3)
        self.assert_fails("millrace cat a.jsonl --select a.x", "has no column 'a.x'")
        write_file("b.jsonl", "{}\n")
        self.assert_fails("millrace cat b.jsonl --select a", "has no column 'a'")

    def test_bare_nan_is_read_and_written_as_null(self):
        write_file("a.jsonl", format_rows([{"x": math.nan, "y": [-math.inf]}, {"x": 1.5, "y": []}]))
        expected = [{"x": None, "y": [None]}, {"x": 1.5, "y": []}]
        self.assertEqual(self.get_rows("cat a.jsonl --select x,y"), expected)

    def test_late_fields(self):
        late_row = {"k": 0, "n": 7, "m": {"a": 2.5, "b": "new"}, "late": True}
        write_file("a.jsonl", format_rows([*SAMPLED_ROWS, late_row]))
        self.assertEqual(self.get_rows("cat a.jsonl --where late", 2), [late_row])
        self.assertEqual(self.get_rows("cat a.jsonl --where 'n + 1 > 5'"), [late_row])
        self.assertEqual(self.get_rows("cat a.jsonl --where 'm.a > 2' --select m.b"), [{"m.b": "new"}])
        self.assert_fails("millrace cat a.jsonl --select absent", "has no column 'absent'")
        self.get_output("millrace cat a.jsonl --select n,m -o a.parquet", 2)
        self.assertEqual(pq.read_table("a.parquet").to_pylist()[-1], {"n": 7, "m": late_row["m"]})

    def test_late_types_do_not_depend_on_the_splits(self):
        keys = [1.5, 2, "x", 2**70, True, None, [1]]
        write_file("a.jsonl", format_rows(SAMPLED_ROWS + [{"k": key, "pad": "x" * 999} for key in keys]))
        for rank_count, options in (1, ""), (3, SMALL_SPLITS):
            rows = self.get_rows(f"cat a.jsonl --select k {options}", rank_count)
            self.assertEqual([row["k"] for row in rows[600:]], keys)
            groups = self.get_output(f"millrace aggregate a.jsonl --by k --count {options}", rank_count)
            expected = {"k\tcount", "0\t200", "1\t200", "2\t201", "1.5\t1", "x\t1", f"{2**70}\t1", "TRUE\t1", "\t1", "[1]\t1"}
            self.assertCountEqual(groups.splitlines(), expected)

    def test_late_floats_are_sorted_and_summed_by_value(self):
        write_file("a.jsonl", format_rows([*SAMPLED_ROWS, {"k": 2.25, "n": 10}, {"k": 2.125, "n": 9}]))
        rows = self.get_rows("sort a.jsonl --column k:desc --top 3")
        self.assertEqual([row["k"] for row in rows], [2.25, 2.125, 2])
        self.assertEqual(self.get_rows("aggregate a.jsonl --sum k --sum n"), [{"sum_k": 604.375, "sum_n": 19}])

    def test_filtered_and_sorted_rows_are_copied(self):
        lines = ['{ "k" :\t2, "v": 1.50, "w": NaN } \n', ' {"v":"\\u00e9","k":1}\n', '{"k":3}\n']
        write_file("a.jsonl", "".join(lines))
        write_file("keys.txt", "1\n2\n")
        for arguments, indexes in (
            ("cat a.jsonl --where 'k > 1'", [0, 2]),
            ("cat a.jsonl --limit 1", [0]),
            ("sort a.jsonl --column k", [1, 0, 2]),
            ("sort a.jsonl", [1, 0, 2]),
            ("filter a.jsonl --column k --keys keys.txt", [0, 1]),
        ):
            with self.subTest(arguments):
                expected = "".join(lines[index] for index in indexes)
                self.assert_output(f"millrace {arguments}", expected)
                self.get_output(f"millrace {arguments} -o out.jsonl.gz --overwrite", 2)
                self.assertEqual(gzip.decompress(Path("out.jsonl.gz").read_bytes()).decode(), expected)

    def test_names_encodings_and_standard_input(self):
        text = b'\xef\xbb\xbf{"a":1}\r\n\r\n  \n{"a":2}'
        for name in "a.JSONL", "a.ndjson", "a.Json", "a.jsonl.gz", "no_extension":
            with self.subTest(name):
                write_file(name, gzip.compress(text) if name.endswith(".gz") else text)
                self.assert_output(f"millrace cat {name} --select a", "a\n1\n2\n")
        command = build_command("millrace cat - --select a")
        result = subprocess.run(command, input=text, capture_output=True, check=True)
        self.assertEqual(result.stdout, b"a\n1\n2\n")

    def test_files_are_unified_by_name(self):
        write_file("in/0.jsonl", "")
        write_file("in/1.jsonl", '{"a":1}\n')
        write_file("in/2.jsonl", '{"b":"x","a":0.5}\n')
        self.assertEqual(self.get_rows("cat in --select '*'", 4), [{"a": 1, "b": None}, {"a": 0.5, "b": "x"}])
        self.assert_output("millrace cat in/0.jsonl", "")

    def test_joined_table_and_key_file(self):
        write_file("a.csv", "id,v\n1,x\n2,y\n")
        write_file("b.jsonl", '{"id":2,"m":{"n":[1]}}\n')
        expected = [{"id": 2, "v": "y", "m": {"n": [1]}}]
        for option in "", "--shuffle":
            self.assertEqual(self.get_rows(f"join a.csv --with b.jsonl:id --inner {option}", 2), expected)
        self.assert_output("millrace filter a.csv --column id --keys b.jsonl", "id,v\n2,y\n")

    def test_strings_of_a_mixed_column_are_keys_and_words(self):
        write_file("a.jsonl", '{"k":1}\n{"k":"x\\u00e9"}\n{"k":"y"}\n')
        write_file("b.csv", "k,v\n1,one\nx\u00e9,two\n")
        for option in "", "--shuffle":
            command = f"millrace join a.jsonl --with b.csv:k --inner --select v {option}"
            self.assert_output(command, "v\none\ntwo\n")
        self.assert_output("millrace filter a.jsonl --column k --keys b.csv --invert", '{"k":"y"}\n')
        self.assert_output("millrace filter b.csv --column k --keys a.jsonl --invert", "k,v\n")
        self.assert_output("millrace wordcount a.jsonl --column k", "1\t1\nx\u00e9\t1\ny\t1\n")

    def test_parquet_has_structs_and_lists(self):
        rows = [{"m": {"a": [1, 2.5], "b": "x"}, "l": [{"c": 2**63}]}, {"m": None, "l": []}]
        write_file("a.jsonl", format_rows(rows) + '{"m":{"b":"old","b":"new"},"mixed":{"a":1}}\n{"mixed":1}\n')
        self.get_output("millrace cat a.jsonl -o a.parquet", 2)
        table = pq.read_table("a.parquet")
        rows += [{"m": {"a": None, "b": "new"}, "l": None}, {"m": None, "l": None}]
        self.assertEqual(table.select(["m", "l"]).to_pylist(), rows)
        self.assertEqual(table["mixed"].to_pylist(), [None, None, '{"a":1}', "1"])


class MalformedInputTest(JsonLinesTest):
    def test_errors_name_the_line_also_for_unread_columns(self):
        cases = {
            b'{"a":1,"b":01}': "invalid JSON at byte 12 of the line: '01}'",
            b'{"a":1,"b":[tru]}': "invalid JSON at byte 13",
            b'{"a":1} {"a":2}': "invalid JSON at byte 9",
            b'{"a":1,"b":"x': "invalid JSON: a string is not closed",
            b'{"a":1,"b":"\\x"}': "invalid JSON: a backslash does not start an escape sequence",
            b'{"a":1,"b":"\xff"}': "invalid JSON: the text is not UTF-8",
            b'{"b":': "the JSON object does not end on this line",
            b"null": "'null' is not a JSON object",
            b"[1]": "the line starts a JSON array",
        }
        for line, reason in cases.items():
            with self.subTest(line):
                write_file("a.jsonl", b'{"a":0}\n\n' + line + b'\n{"a":9}\n')
                self.assert_fails("millrace aggregate a.jsonl --sum a", f"a.jsonl, line 3: {reason}")
        write_file("a.jsonl", b"".join(line + b'\n{"a":0}\n' for line in cases))
        command = "cat a.jsonl --select '*' --on-error skip --rejects bad.tsv -D millrace.split_bytes=64"
        self.assertEqual(self.get_rows(command, 3), [{"a": 0}] * len(cases))
        line_numbers = [line.split("\t")[1] for line in Path("bad.tsv").read_text().splitlines()[1:]]
        self.assertEqual(line_numbers, [str(2 * index + 1) for index in range(len(cases))])

    def test_error_after_the_sample(self):
        write_file("a.jsonl", format_rows(SAMPLED_ROWS) + '{"k":1,"pad":[1,]}\n')
        self.assert_fails(f"millrace aggregate a.jsonl --sum k {SMALL_SPLITS}", "a.jsonl, line 601: invalid JSON", 3)

    def test_array_file_is_refused(self):
        write_file("a.json", json.dumps([{"a": 1}], indent=2))
        self.assert_fails("millrace cat a.json --on-error skip", "a.json holds one JSON array")

    def test_nesting_limit(self):
        line = '{"a":' + "[" * 999 + "]" * 999 + "}\n"
        write_file("a.jsonl", line)
        self.assert_output("millrace cat a.jsonl --select a --output-format jsonl", line)
        write_file("a.jsonl", line.replace("[]", "[[]]"))
        self.assert_fails("millrace cat a.jsonl", "line 1: the nesting depth exceeds the limit of 1000")

    def test_field_limits(self):
        write_file("a.jsonl", format_rows({"m": {"x": 1, "map": {f"k{index}": 1}}} for index in range(501)))
        for options in "", SMALL_SPLITS:
            self.assert_output(f"millrace schema a.jsonl {options}", "m\tstruct<x: int64, map: json>\n")
        write_file("a.jsonl", format_rows({f"k{index}": 1} for index in range(50_001)))
        self.assert_fails("millrace schema a.jsonl", "more than 50000 distinct fields")


class OutputTest(JsonLinesTest):
    def test_text_column_is_numeric_only_if_all_cells_are(self):
        cells = [[index, f"{index}.50", 10**30 + index, ""] for index in range(1000)] + [["007", "", "-1", "x"]]
        write_file("a.csv", "zip,price,big,note\n" + "".join(",".join(map(str, row)) + "\n" for row in cells))
        expected = "".join(
            f'{{"zip":"{code}","price":{price or "null"},"big":{big},"note":{json.dumps(note or None)}}}\n'
            for code, price, big, note in cells
        )
        command = f"millrace cat a.csv --header {SMALL_SPLITS}"
        self.assert_output(f"{command} --output-format jsonl", expected, 3)
        self.get_output(f"{command} -o a.jsonl.zst", 3)
        self.assert_output("millrace cat a.jsonl.zst", expected)
        self.get_output(f"{command} -o parts --output-format jsonl --parts 4", 2)
        parts = [path.read_text() for path in sorted(Path("parts").glob("part-*.jsonl"))]
        self.assertEqual("".join(parts), expected)
        self.assertEqual([part.endswith("}\n") for part in parts], [True] * 4)

    def test_decimal_comma_and_invalid_bytes(self):
        write_file("a.csv", b"a;b;c\n1,5;1,5;NaN\n2;x\xff;1e999\n")
        expected = [{"a": 1.5, "b": "1,5", "c": "NaN"}, {"a": 2, "b": "x\ufffd", "c": "1e999"}]
        self.assertEqual(self.get_rows("cat a.csv --header --delimiter semicolon --decimal comma"), expected)

    def test_jobs_without_a_header(self):
        write_file("a.txt", "7 b\nb\n")
        self.assertEqual(self.get_rows("wordcount a.txt"), [{"word": "7", "count": 1}, {"word": "b", "count": 2}])
        self.assertEqual(self.get_rows("index a.txt")[0], {"word": "7", "files": "a.txt-->1"})
        self.assertEqual(self.get_rows("sort a.txt"), [{"column1": "7 b"}, {"column1": "b"}])

    def test_json_column_of_parquet_stays_on_one_line(self):
        pq.write_table(pa.table({"j": pa.array(['{\n "a": 1\n}', "{"], pa.json_())}), "a.parquet")
        self.assertEqual(self.get_rows("cat a.parquet"), [{"j": {"a": 1}}, {"j": "{"}])

    def test_resumed_job_types_a_column_from_all_cells(self):
        cells = ["007", *map(str, range(60_000))]
        write_file("a.csv", "zip\n" + "\n".join(cells))
        job = f"millrace cat a.csv --header -o a.jsonl {SMALL_SPLITS} --checkpoint-every 0"
        environment = {**os.environ, "MILLRACE_CHECKPOINT_PERCENT": "100"}
        with subprocess.Popen(build_command(job), env=environment) as process:
            while process.poll() is None and not has_checkpointed_rows():
                time.sleep(0.001)
            process.kill()
        self.assertIn("resuming from", self.run_command(job, 3).stderr)
        self.assertEqual([row["zip"] for row in parse_rows(Path("a.jsonl").read_text())], cells)

    def test_partitions(self):
        write_file("a.csv", "p,v\nx,1\ny,02\nx,3\n")
        self.get_output("millrace cat a.csv --header -o out --output-format jsonl --partition-by p", 3)
        expected = [{"v": "1", "p": "x"}, {"v": "3", "p": "x"}, {"v": "02", "p": "y"}]
        self.assertEqual(self.get_rows("cat out"), expected)


if __name__ == "__main__":
    unittest.main()
