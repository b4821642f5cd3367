"""`--words unicode` counts canonically equivalent words as one."""

from support import CommandTest, write_file


class UnicodeWordsTest(CommandTest):
    def test_words_are_normalized_to_nfc(self):
        write_file("in", "mu\u0308hle m\u00fchle, \u1112\u1161\u11ab \ud55c \u212bs \u00c5s\n")
        self.assert_output(
            "millrace wordcount in --words unicode", "m\u00fchle\t2\n\u00c5s\t2\n\ud55c\t2\n"
        )

    def test_invisible_characters_are_ignored(self):
        marks = "\u00ad\u061c\u200e\u200f\u202a\u202c\u202e\u2060\u2066\u2069\ufeff"
        lines = [f"mi{mark}ll {mark}mill{mark} {mark} re{mark}\u0301\n" for mark in marks]
        write_file("in", "".join(lines))
        self.assert_output("millrace wordcount in --words unicode", "mill\t22\nr\u00e9\t11\n")

    def test_folded_words_are_in_nfc(self):
        write_file("in", "\u01f0a J\u030cA E\u0301TE\u0301\n")
        self.assert_output(
            "millrace wordcount in --words unicode --fold-case", "\u00e9t\u00e9\t1\n\u01f0a\t2\n"
        )

    def test_stop_words_follow_the_same_rules(self):
        write_file("in", "\u00fcber fu\u0308r under race\n")
        write_file("stop", "u\u0308ber f\u00fcr un\u00adder\u200e\n")
        self.assert_output("millrace wordcount in --words unicode --stopwords stop", "race\t1\n")

    def test_default_words_keep_their_bytes(self):
        write_file("in", "e\u0301 \u00e9 a\u00adb\n")
        self.assert_output("millrace wordcount in", "a\u00adb\t1\ne\u0301\t1\n\u00e9\t1\n")
