"""Tests headers in `sort`, and tables as the key list of `filter`."""

import unittest

from support import CommandTest, write_file


class SortTest(CommandTest):
    def test_keeps_the_header_first(self):
        write_file("t.csv", 'name,n\nz,1\n"b\ny",2\nname,n\na,3\n')
        self.assert_output("millrace sort t.csv", 'name,n\n"b\ny",2\na,3\nz,1\n')
        self.assert_output(
            "millrace sort t.csv --reverse -D millrace.split_bytes=5",
            'name,n\nz,1\na,3\n"b\ny",2\n',
            rank_count=2,
        )

    def test_keeps_the_header_of_an_output_directory(self):
        write_file("t.csv", "name,n\nz,1\na,2\n")
        self.get_output("millrace sort t.csv --column n -o result")
        self.assert_output("millrace sort result", "name,n\na,2\nz,1\n")

    def test_rejects_an_undecidable_header(self):
        write_file("t.csv", "name\nz\na\n")
        self.assert_fails("millrace sort t.csv", "--header or --no-header")
        self.assert_output("millrace sort t.csv --header", "name\na\nz\n")
        self.assert_output("millrace sort t.csv --no-header", "a\nname\nz\n")

    def test_keeps_every_line_of_a_text_file(self):
        write_file("t.txt", "n\n2\n\n# c\n1\n")
        self.assert_output("millrace sort t.txt", "\n# c\n1\n2\nn\n")

    def test_does_not_drop_a_sparse_header(self):
        write_file("t.csv", "p,q,,\nw,x,y,z\na,b,,\n")
        self.assert_output("millrace sort t.csv --header --column 1", "p,q,,\na,b,,\nw,x,y,z\n")
        write_file("t.csv", "p,,,\nw,x,y,z\na,b,,\n")
        self.assert_fails("millrace sort t.csv --header --column 1", "a title or the header")

    def test_default_column_is_positional(self):
        write_file("t.csv", "n,1\n9,1\n8,2\n")
        self.assert_output("millrace sort t.csv --numeric", "n,1\n8,2\n9,1\n")


class FilterKeysTest(CommandTest):
    COMMAND = "millrace filter t.csv --column id --keys"

    def setUp(self):
        super().setUp()
        write_file("t.csv", 'id,n\na,1\nb,2\n,3\n"c, d",4\n')

    def test_uses_the_column_with_the_same_name(self):
        for name in ("keys.csv", "keys.txt"):
            write_file(name, "note,id\nx,b\ny,\n")
            self.assert_output(f"{self.COMMAND} {name}", "id,n\nb,2\n")

    def test_requires_a_column_of_a_multi_column_file(self):
        for name, text in (("k.csv", "x,a\ny,z\n"), ("k1", "x\ta\ny\tz\n"), ("k2", "x a\ny z\n")):
            write_file(name, text)
            self.assert_fails(f"{self.COMMAND} {name}", "--keys-column")
            self.assert_fails(f"{self.COMMAND} {name} --invert", "--keys-column", rank_count=2)
            self.assert_output(f"{self.COMMAND} {name} --keys-column 2", "id,n\na,1\n")

    def test_key_may_contain_a_comma(self):
        for name, text in (("keys.txt", "c, d\n"), ("keys.csv", '"c, d"\n')):
            write_file(name, text)
            self.assert_output(f"{self.COMMAND} {name}", 'id,n\n"c, d",4\n')


if __name__ == "__main__":
    unittest.main()
