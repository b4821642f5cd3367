"""Tests join keys, and how `join` and `aggregate` resolve column names."""

import unittest

from support import CommandTest, write_file


class JoinColumnsTest(CommandTest):
    def test_empty_keys_match_nothing(self):
        write_file("parts.csv", "part,bin\nbolt,\nnut, \nrod,b1\n")
        write_file("bins.csv", "bin,aisle\n,lost\nb1,east\n ,spare\n")
        for mode in ("", "--shuffle"):
            command = f"millrace join parts.csv --with bins.csv:bin --select part,aisle {mode}"
            self.assert_output(command, "part\taisle\nbolt\t\nnut\t\nrod\teast\n")
            self.assert_output(f"{command} --inner", "part\taisle\nrod\teast\n")
        self.assert_output(
            "millrace aggregate parts.csv --with bins.csv:bin --by aisle",
            "aisle\tcount\n\t2\neast\t1\n",
        )

    def test_lists_accept_names_with_commas(self):
        write_file("staff.csv", 'id,"Last, First",Last\n1,"Ng, Al",x\n2,"Ng, Al",y\n')
        write_file("rooms.csv", 'id,"a,b,c"\n1,p\n2,q\n')
        self.assert_output(
            "millrace aggregate staff.csv --by 'Last, First:1-2,Last' --top 1 --per 'Last, First'",
            "Last, First\tLast\tcount\nNg\tx\t1\n",
        )
        self.assert_output(
            "millrace join staff.csv --with rooms.csv:id --select 'a,b,c,Last, First,2.a,b,c'",
            "a,b,c\tLast, First\ta,b,c\np\tNg, Al\tp\nq\tNg, Al\tq\n",
        )

    def test_numeric_names_take_precedence_over_column_numbers(self):
        write_file("sites.csv", "site,region\np,north\n")
        write_file("yields.csv", "site,2023,1,10.5\np,7,8,9\n")
        self.assert_output(
            "millrace join sites.csv --with yields.csv:site --select region,2023,10.5",
            "region\t2023\t10.5\nnorth\t7\t9\n",
        )
        self.assert_output(
            "millrace aggregate sites.csv --with yields.csv:site --by region --sum 2023",
            "region\tsum_2023\nnorth\t7\n",
        )

    def test_default_selection_is_not_shadowed_by_numeric_names(self):
        write_file("matrix.csv", ",key,1,1\nr,k,5,6\n")
        write_file("labels.csv", "key,label\nk,x\n")
        self.assert_output(
            "millrace join matrix.csv --with labels.csv:key", "\tkey\t1\t1\tlabel\nr\tk\t5\t6\tx\n"
        )

    def test_table_key_defaults_to_the_same_numeric_name(self):
        write_file("input.csv", "name,2023\np,7\n")
        write_file("grades.csv", "grade,2023\ngood,7\n")
        self.assert_output(
            "millrace join input.csv --header --with grades.csv:2023 --header",
            "name\t2023\tgrade\np\t7\tgood\n",
        )

    def test_detected_headers_are_written(self):
        write_file("stock.csv", "part,units\nbolt,3\nnut,4\n")
        write_file("prices.csv", "item,cents\nbolt,20\n")
        self.assert_output("millrace aggregate stock.csv", "count\n2\n")
        self.assert_output("millrace aggregate stock.csv --sum 2", "sum_units\n7\n")
        self.assert_output(
            "millrace join stock.csv --with prices.csv:1 --inner",
            "part\tunits\tcents\nbolt\t3\t20\n",
        )


if __name__ == "__main__":
    unittest.main()
