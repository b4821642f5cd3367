"""Tests composite keys and the join types, by both strategies."""

import unittest

from support import CommandTest, write_file

STRATEGIES = ("", "--shuffle")


class JoinTypesTest(CommandTest):
    def setUp(self):
        super().setUp()
        # The rows are in key order, so both strategies write the matched rows in the same order.
        write_file("in.csv", "id,a,b\n1,,x\n2,p,qr\n3,pq,r\n4,pq,s\n")
        write_file("t.csv", "x,b,value\np,qr,10\npq,s,20\npq,s,30\nz,z,40\n")

    def assert_rows(self, arguments, expected):
        """`expected` has a space between rows and a comma between cells."""
        for strategy in STRATEGIES:
            with self.subTest(arguments, strategy=strategy):
                self.assert_output(
                    f"millrace join {arguments} {strategy}",
                    expected.replace(" ", "\n").replace(",", "\t") + "\n",
                )

    def test_left_and_inner(self):
        matched = "2,p,qr,10 {}4,pq,s,20 4,pq,s,30"
        self.assert_rows("in.csv --with t.csv:a=x,b", "id,a,b,value 1,,x, " + matched.format("3,pq,r, "))
        for keys in ("a=x,b=b", "2,3", "'a = x, b'"):
            self.assert_rows(f"in.csv --with t.csv:{keys} --inner", "id,a,b,value " + matched.format(""))

    def test_semi_and_anti(self):
        self.assert_rows("in.csv --with t.csv:a=x,b --semi", "id,a,b 2,p,qr 4,pq,s")
        self.assert_rows("in.csv --with t.csv:a=x,b --anti", "id,a,b 1,,x 3,pq,r")
        self.assert_rows("in.csv --with t.csv:a=x --semi --select b", "b qr r s")

    def test_semi_and_anti_with_several_tables(self):
        write_file("ids.csv", "id\n1\n2\n")
        join = "millrace join in.csv --with t.csv:a=x,b --with ids.csv:id --select id"
        self.assert_output(f"{join} --semi", "id\n2\n")
        self.assert_output(f"{join} --anti", "id\n3\n")

    def test_full_join_has_the_keys_of_either_side(self):
        self.assert_rows(
            "in.csv --with t.csv:a=x,b --full --select id,a,b,x,value",
            "id,a,b,x,value 1,,x,, 2,p,qr,p,10 3,pq,r,, 4,pq,s,pq,20 4,pq,s,pq,30 ,z,z,z,40",
        )

    def test_null_keys_match_nothing(self):
        write_file("nulls.csv", "a,b,value\n,x,10\n")
        self.assert_rows("in.csv --with nulls.csv:a,b --semi", "id,a,b")
        join = "millrace join in.csv --with nulls.csv:a,b --full --select id,b,value"
        self.assert_output(join, "id\tb\tvalue\n1\tx\t\n2\tqr\t\n3\tr\t\n4\ts\t\n\tx\t10\n")
        self.assert_output(
            f"{join} --shuffle", "id\tb\tvalue\n\tx\t10\n1\tx\t\n2\tqr\t\n3\tr\t\n4\ts\t\n"
        )

    def test_full_join_with_an_empty_side(self):
        write_file("empty.csv", "a,b\n")
        for strategy in STRATEGIES:
            self.assert_output(
                f"millrace join empty.csv --with t.csv:a=x,b --full --select a {strategy}",
                "a\np\npq\npq\nz\n",
                rank_count=3,
            )
        self.assert_rows("in.csv --with empty.csv:a,b --full --select id", "id 1 2 3 4")

    def test_row_options_follow_the_join(self):
        self.assert_rows(
            "in.csv --with t.csv:a=x,b --full --where 'value > 10 and id is not null' "
            "--select 'id, value * 2 as twice' --limit 1",
            "id,twice 4,40",
        )
        self.assert_rows("in.csv --with t.csv:a=x,b --full --where 'id is null' --select a", "a z")

    def test_key_names_with_commas(self):
        write_file("left.tsv", "City, State\tyear\nYork, NY\t2020\n")
        write_file("right.tsv", "Town, St\tyear\tn\nYork, NY\t2019\t1\nYork, NY\t2020\t2\n")
        self.assert_rows("left.tsv --with 'right.tsv:City, State=Town, St,year' --select n", "n 2")

    def test_usage_errors(self):
        for arguments, message in {
            "t.csv:b --semi --inner": "only one of --inner, --semi, --anti and --full",
            "t.csv:b --with t.csv:b --full": "--full joins two tables",
            "t.csv:b --anti --select 2.value": "a semi or anti join yields no column of t.csv",
            "t.csv:b --semi --select value": "column 'value'",
            "t.csv:a=x,": "a column reference is empty",
            "t.csv:a=,b": "a column reference is empty",
            "t.csv:a,b": "t.csv has no column 'a'",
        }.items():
            with self.subTest(arguments):
                self.assert_fails(f"millrace join in.csv --with {arguments}", message)


if __name__ == "__main__":
    unittest.main()
