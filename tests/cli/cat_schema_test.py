"""The jobs `cat` and `schema`, and `--column` of `wordcount` and `index`."""

import unittest

from support import CommandTest, write_file


class CatTest(CommandTest):
    def test_copies_lines_in_input_order(self):
        write_file("a.csv", 'k,v\n2,"x"\n007,y\n')
        write_file("b.csv", "k,v\n1,z\n")
        self.assert_output("millrace cat a.csv b.csv --header", 'k,v\n2,"x"\n007,y\n1,z\n', 3)
        self.assert_output("millrace cat a.csv b.csv --where 'k < 5' --select v --limit 1", "v\nx\n")


class SchemaTest(CommandTest):
    def test_prints_columns_once_and_summarizes_the_format(self):
        write_file("a.csv", "k;v\nx;1\ny;2\n")
        write_file("a.jsonl", '{"k":1}\n')
        for arguments, expected, summary in (
            ("a.csv --header", "k\ttext\nv\ttext\n", "separator semicolon, header"),
            ("a.csv --no-header", "1\ttext\n2\ttext\n", "no header"),
            ("a.jsonl", "k\tint64\n", "format jsonl"),
        ):
            with self.subTest(arguments):
                result = self.run_command(f"millrace schema {arguments}", 2)
                self.assertEqual(result.stdout, expected)
                self.assertIn(summary, result.stderr)


class WordColumnTest(CommandTest):
    def test_reads_only_the_column(self):
        write_file("in/a.jsonl", '{"id":"z","text":"a b\\nA\\tb"}\n{"id":"z"}\n')
        write_file("in/b.jsonl", '{"text":"b"}\n')
        self.assert_output("millrace wordcount in --column text", "A\t1\na\t1\nb\t3\n", 2)
        self.assert_output(
            "millrace index in --column text --fold-case", "a\ta.jsonl-->2\nb\ta.jsonl-->2\tb.jsonl-->1\n"
        )

    def test_errors(self):
        write_file("a.csv", b'id,text\n1,"a\nb"\n2,\xff\n3,c\n')
        self.assert_fails("millrace wordcount a.csv --column text --fold-case", "a.csv, line 4: the text is not UTF-8")
        self.assert_fails("millrace wordcount a.csv --header", "--header needs --column")


if __name__ == "__main__":
    unittest.main()
