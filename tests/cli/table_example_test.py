"""Runs the example of `<millrace/table.hpp>`."""

import unittest

from support import CommandTest, write_file


class TableExampleTest(CommandTest):
    def test_sales_by_region(self):
        write_file("stores.csv", "store,region\na,west\nb,east\nc,west\n")
        write_file("sales.csv", "store,quantity,amount\na,1,2.5\nb,2,4\nc,1,3\nc,0,9\nd,1,7\n")
        self.assert_output(
            "examples/sales_by_region sales.csv -D stores=stores.csv",
            "region\tsale_count\trevenue\neast\t1\t4\nwest\t2\t5.5\n",
            rank_count=2,
        )


if __name__ == "__main__":
    unittest.main()
