"""Tests the rules of expressions that DuckDB cannot check: the shorthand, untyped text and errors."""

import shlex
import unittest

from support import CommandTest, write_file

ORDERS = """id,net-price,full name,qty,state,url,time
1,2.5,Ann Lee,3,OR,/url/a,2027-01-01T23:30:00-02:00
2,10,Bo,,WA,/b,01/Jan/2027:10:00:00 +0000
3,-4,Cy,NA,OR,/b,2027-01-03 00:00:00
4,7,Di,9223372036854775807,IN,/c,
"""


class ExpressionsTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_file("orders.csv", ORDERS)

    def get_rows(self, *options, job="aggregate"):
        return self.get_output(f"millrace {job} orders.csv {shlex.join(options)}").splitlines()

    def assert_selects(self, condition, expected_ids):
        rows = self.get_rows("--where", condition, "--column", "id", "--select", "id", job="sort")
        self.assertEqual("".join(rows[1:]), expected_ids, condition)

    def assert_rejects(self, option, text, expected_message):
        command = f"millrace sort orders.csv --column id {option} {shlex.quote(text)}"
        self.assert_fails(command, expected_message)

    def test_shorthand_needs_no_quotes(self):
        self.assert_selects("state = OR", "13")
        self.assert_selects("url = /url/a", "1")
        self.assert_selects("full name = Ann Lee", "1")
        self.assert_selects('"full name" = "Bo"', "2")
        self.assert_selects("net-price < 3", "13")
        self.assert_selects("5 = WA", "2")
        self.assert_selects("#5 = WA", "2")
        self.assert_selects("time:1-4 = 2027", "13")

    def test_keywords_and_columns_select_sql(self):
        self.assert_selects("net-price > id + 2", "24")
        self.assert_selects("state = 'WA' or #1 = 4", "24")
        self.assert_selects("id > 2 * 1", "34")
        self.assert_selects("3 < id", "4")
        self.assert_rejects("--where", "1 = 2 or 1 = 3", "write #1 for column 1")

    def test_times_compare_and_truncate_in_any_spelling(self):
        self.assert_selects("time >= 2027-01-02", "13")
        self.assert_selects("time = 2027-01-03", "3")
        self.assert_selects("time > 2027-01-02", "13")
        self.assert_selects("time < 2027-01-02 or id = 4", "24")
        self.assert_selects("time = TIMESTAMP '2027-01-01 10:00'", "2")
        rows = self.get_rows("--by", "date_trunc('month', time)::DATE AS month")
        self.assertEqual(rows, ["month\tcount", "\t1", "2027-01-01\t3"])

    def test_markers_are_null_only_where_a_number_is_needed(self):
        self.assert_selects("qty IS NULL", "2")
        self.assert_selects("qty + 0 IS NULL", "23")

    def test_names_take_precedence_over_expressions(self):
        items = "net-price, full name AS name, \"net-price\" * 2, 1, 1 AS one, qty * 0.1 AS tenth"
        rows = self.get_rows("--column", "id", "--select", items, "--where", "id = 1", job="sort")
        self.assertEqual(rows[0].split("\t")[:2], ["net-price", "name"])
        self.assertEqual(rows[1:], ["2.5\tAnn Lee\t5\t1\t1\t0.3"])

    def test_alias_is_a_sort_key(self):
        options = ["--select", "*, -id AS rank", "--column", "rank", "--numeric"]
        ranks = [row.split("\t")[-1] for row in self.get_rows(*options, job="sort")]
        self.assertEqual(ranks, ["rank", "-4", "-3", "-2", "-1"])

    def test_overflow_fails_unless_the_row_is_excluded(self):
        self.assert_rejects("--select", "qty + 1", "line 5: numeric overflow in 'qty + 1'")
        self.assert_selects("id < 4 AND qty + 1 > 0", "1")
        self.assert_selects("id = 4 OR qty + 1 > 0", "14")
        self.assert_selects("CASE WHEN id < 4 THEN qty + 1 ELSE qty END > 0", "14")
        self.assert_rejects("--select", "qty::INTEGER", "cannot be converted to int32")
        self.assert_rejects("--select", "sqrt(#2)", "line 4: '-4' in")

    def test_filter_after_a_join_sees_both_tables(self):
        write_file("states.csv", "state,rate\nOR,2\nWA,3\n")
        options = ["--with", "states.csv:state", "--where", "id * 2.rate > 2 OR rate IS NULL"]
        rows = self.get_rows(*options, "--sum", "id * coalesce(rate, 10) AS total")
        self.assertEqual(rows, ["total", "52"])

    def test_errors_have_a_position(self):
        for text, message in (
            ("id > 1 and", "expected an operand, but found the end (at position 11 of"),
            ("id > (1 + 2", "expected ')', but found the end (at position 12"),
            ("id = 1 or url = 'é", "no closing quote (at position 17"),
            ("id > 0 and qyt > 1", "did you mean 'qty'? (at position 12 of"),
            ("lenght(url) > 1", "did you mean 'length'? (at position 1"),
            ("upper(url) + 1 > 0", "expected a number, but 'upper(url)' has the type string"),
            ("lower(url)", "expected a boolean"),
            ("substr(url) = url", "takes at least 2 argument(s), not 1"),
            ("regexp_matches(url, '(')", "invalid regular expression"),
            ("time > DATE '2027-02-30'", "is not a date"),
        ):
            self.assert_rejects("--where", text, message)
        self.assert_rejects("--select", "net-prise", "did you mean 'net-price'?")

    def test_limits(self):
        self.assert_selects("(" * 200 + "id = 2" + ")" * 200, "2")
        self.assert_selects(" OR ".join(f"id = {-n}" for n in range(-1, 1000)), "1")
        self.assert_selects(f"id IN ({','.join(map(str, range(4, 9000)))})", "4")
        self.assert_rejects("--where", "(" * 300 + "id" + ")" * 300, "depth limit of 256")
        self.assert_rejects("--select", "id" + " + id" * 300, "depth limit of 256")
        self.assert_rejects("--where", f"url LIKE '{'x' * 66_000}'", "limit of 65536")
        condition = " OR ".join(f"id={n}" for n in range(4200))
        self.assert_rejects("--where", condition, "limit of 4096 operations")


if __name__ == "__main__":
    unittest.main()
