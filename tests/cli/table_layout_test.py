"""Dialect and header inference, and the rows that table jobs skip."""

import gzip
import unittest

from support import CommandTest, write_file

BOM = "\ufeff"
SMALL_SPLITS = "-D millrace.split_bytes=13"
UNDECIDED = "pass --header or --no-header"


class TableTest(CommandTest):
    def assert_aggregate(self, name, text, options, expected):
        """Checks the result with one split, and with splits shorter than most rows."""
        write_file(name, text)
        for splits in ("", SMALL_SPLITS):
            with self.subTest(text=text[:60], splits=splits):
                self.assert_output(f"millrace aggregate {name} {options} {splits}", expected)

    def assert_rejected(self, name, text, options, message):
        write_file(name, text)
        with self.subTest(text=text[:60]):
            self.assert_fails(f"millrace aggregate {name} {options}", message)


class DialectTest(TableTest):
    def test_csv_is_not_split_at_whitespace(self):
        text = "red oak\nred pine\nred oak\n"
        self.assert_aggregate("t.csv", text, "--no-header --by 1", "red oak\t2\nred pine\t1\n")

    def test_tsv_is_split_only_at_tabs(self):
        self.assert_aggregate("t.tsv", "a,1\nb,2\n", "--no-header --by 1", "a,1\t1\nb,2\t1\n")

    def test_log_is_split_at_whitespace_without_quoting(self):
        text = '09:00:00,5 "GET /a" ok\n09:00:01,7 "GET /b" ok\n'
        self.assert_aggregate("web.log", text, "--by 2", '"GET\t2\n')
        write_file("web.log.2.gz", gzip.compress(text.encode()))
        self.assert_output("millrace aggregate web.log.2.gz --by 4", "ok\t2\n")

    def test_files_read_by_number_must_have_one_dialect(self):
        write_file("a", "k,v\nx,1\n")
        write_file("b", "k;v\nx;2\n")
        self.assert_fails("millrace aggregate a b --sum 2", "must have one dialect")
        self.assert_output("millrace aggregate a b --sum v", "sum_v\n3\n")

    def test_summary_states_the_dialect(self):
        write_file("t.csv", "k;v\nx;1,5\n")
        summary = self.run_command("millrace aggregate t.csv --sum v").stderr
        self.assertIn("t.csv: separator semicolon, header, double quotes, decimal comma", summary)

    def test_ctrl_a(self):
        self.assert_aggregate("t", '"a,b\x012\nc,d\x013\n', "--sum 2", "5\n")

    def test_multibyte_delimiters(self):
        for delimiter in ("::", "\u00a6", " | "):
            rows = [("k", "v"), ("a:b", "1"), (f'"c{delimiter}\nd"', "2"), ("", "4")]
            text = "".join(delimiter.join(row) + "\n" for row in rows)
            self.assert_aggregate("t", text, f"--delimiter '{delimiter}' --sum v", "sum_v\n7\n")
        self.assert_rejected("t", "a|1\n", "--delimiter pipe", "--delimiter must be")

    def test_backslash_escapes(self):
        text = 'k,v\n"5\\"",1\n"x\\",\ny",2\n"5\\"",4\n"c:\\\\",8\n'
        self.assert_aggregate("t.csv", text, "--sum v --where 'k=5\"'", "sum_v\n5\n")
        self.assert_aggregate("t.csv", text, "--sum v --where 'k=c:\\'", "sum_v\n8\n")

    def test_backslash_before_a_closing_quote_is_literal(self):
        self.assert_aggregate("t.csv", 'k,v\n"c:\\",1\n"d:\\",2\n', "--sum v", "sum_v\n3\n")

    def test_backslash_escapes_below_the_sample_need_the_option(self):
        text = "k,v\n" + "a,1\n" * 150 + '"a \\"b\\" c",1\n'
        self.assert_rejected("t.csv", text, "--sum v", "--backslash-escapes")
        self.assert_output("millrace aggregate t.csv --sum v --backslash-escapes", "sum_v\n151\n")

    def test_trailing_delimiters(self):
        for text in ("k,v\na,1,\nb,2,\n", "k,v,\na,1\nb,2\n", "k,v,\na,1,\nb,2,\n"):
            self.assert_aggregate("t", text, "--sum 2", "sum_v\n3\n")

    def test_r_row_names(self):
        for text in ('"k" "v"\n"1" "a" 1\n"2" "a" 2\n', "k\tv\nr1\ta\t1\nr2\ta\t2\n"):
            self.assert_aggregate("t", text, "--by k --sum v", "k\tsum_v\na\t3\n")
            self.assert_aggregate("t", text, "--count", "count\n2\n")

    def test_empty_cell_of_a_one_column_csv_is_a_row(self):
        self.assert_aggregate("t.csv", 'k\n""\na\n\n""\n', "--by k", "k\tcount\n\t2\na\t1\n")


class HeaderTest(TableTest):
    def test_text_above_numbers_or_dates_is_a_header(self):
        for text in (
            "k,v\na,NA\nb,2\n",
            "k,day\na,2026-01-02\nb,2026-01-03T10:00:00Z\n",
            ",k\n0,a\n1,b\n",
            "Inventory\nk,v\na,1\nb,2\n",
            "Inventory,\nk,v\na,1\nb,2\n",
            "k,v,note\na,1\nb,2,x\n",
        ):
            self.assert_aggregate("t.csv", text, "--count", "count\n2\n")

    def test_number_above_numbers_is_data(self):
        for text in ("a,1\nb,2\n", "a,NaN\nb,2\n", "a,inf\nb,2\n"):
            self.assert_aggregate("t.csv", text, "--count", "2\n")

    def test_undecidable_first_row_is_an_error(self):
        for text in (
            "k,v\na,b\n",
            "k,1990,1991\na,5,6\n",
            "k,1990\na,0.5\n",
            "k,0,1,2\na,7,8,9\n",
        ):
            self.assert_rejected("t.csv", text, "--count", UNDECIDED)
            self.assert_output("millrace aggregate t.csv --count --header", "count\n1\n")
            self.assert_output("millrace aggregate t.csv --count --no-header", "2\n")
        self.assert_rejected("t.tsv", "k\tv\na\tb\n", "--count", UNDECIDED)
        self.assert_aggregate("t.txt", "k\tv\na\tb\n", "--count", "2\n")

    def test_header_name_takes_precedence_over_a_number(self):
        self.assert_aggregate("t.csv", "k,03,04\na,1,20\n", "--sum 03", "sum_03\n1\n")
        self.assert_aggregate("t.csv", "k,1990,1991\na,1,20\n", "--sum 1991", "sum_1991\n20\n")
        self.assert_aggregate("t.csv", "k,3,x\na,1,20\n", "--sum 3", "sum_3\n1\n")
        self.assert_aggregate("t.csv", "k,3,x\na,1,20\n", "--sum @3", "sum_x\n20\n")

    def test_concatenated_files(self):
        for part in ("k,v\na,1\n", f'{BOM}"k","v"\r\n"a",1\r\n', "k v\na 1\n", "v\n1\n"):
            self.assert_aggregate("t", part * 3, "--sum v --count", "count\tsum_v\n3\t3\n")
        self.assert_aggregate("t.csv", f"{BOM}a,1\n" * 3, "--by 1", "a\t3\n")

    def test_value_equal_to_the_header_of_a_text_column_is_data(self):
        self.assert_aggregate("t.csv", "word\nword\n", "--by word", "word\tcount\nword\t1\n")

    def test_later_files_follow_the_first(self):
        write_file("a.csv", "k,v\nx,1\n")
        write_file("b.csv", "k,v\n")
        write_file("c.csv", "y,2\n")
        self.assert_output("millrace aggregate a.csv b.csv c.csv --count", "count\n2\n")
        self.assert_fails("millrace aggregate c.csv a.csv --count", UNDECIDED)

    def test_copied_header_stays_first_when_the_output_is_sorted(self):
        write_file("a.tsv", "name\tcity\nzoe\toslo\nann\tlima\n")
        write_file("b.tsv", "city\tname\nbern\tbob\n")
        write_file("none", "")
        for inputs, rows in (("a.tsv", ""), ("a.tsv b.tsv", "bob\tbern\n")):
            copy = f"millrace filter {inputs} --column name --keys none --invert"
            self.get_output(f"{copy} -o copy --overwrite", 2)
            self.assert_output("millrace sort copy", f"name\tcity\nann\tlima\n{rows}zoe\toslo\n")


class CommentTest(TableTest):
    def test_long_preamble_with_an_unbalanced_quote(self):
        text = '# a,"b\n' + "##key=value\n" * 300 + "#id,v\na,1\nb,2\n"
        self.assert_aggregate("t.csv", text, "--sum v", "sum_v\n3\n")
        self.assert_output(f"millrace aggregate t.csv --count {SMALL_SPLITS}", "count\n2\n", 3)
        write_file("t.csv.gz", gzip.compress(text.encode()))
        self.assert_output("millrace aggregate t.csv.gz --by id", "#id\tcount\na\t1\nb\t1\n")

    def test_header_in_a_comment(self):
        for text in ("# run 7\n# t x y\n1 2 3\n4 5 6\n", "# t,x,y\n1,2,3\n# a,b,c\n4,5,6\n"):
            self.assert_aggregate("t", text, "--sum x", "sum_x\n7\n")
            self.assert_aggregate("t", text, "--sum 2", "sum_x\n7\n")

    def test_comments_among_rows(self):
        for text in ("# start\nk,v\na,1\n# b,5\nc,2\n", "k,v\na,1\n# pause\nc,2\n"):
            self.assert_aggregate("t.csv", text, "--count", "count\n2\n")

    def test_values_that_start_with_a_hash_are_data(self):
        self.assert_aggregate("t.csv", "#abc,1\n#def,2\nred,4\n", "--sum 2", "7\n")
        self.assert_aggregate("t.csv", "#note\n#abc,1\nred,4\n", "--sum 2", "5\n")
        self.assert_aggregate("t.csv", "k,v\n# 1 hit,1\n#abc,2\n", "--sum v", "sum_v\n3\n")
        self.assert_aggregate("t.csv", "# a,1\nb,2\n", "--sum 2 --no-comments", "3\n")


class DecimalSeparatorTest(TableTest):
    def test_unambiguous_cell_decides(self):
        self.assert_aggregate("t.csv", "k;v\na;1.500\nb;0.25\n", "--sum v", "sum_v\n1.75\n")
        self.assert_aggregate("t.csv", "k;v\na;1,500\nb;0,25\n", "--sum v", "sum_v\n1.75\n")


if __name__ == "__main__":
    unittest.main()
