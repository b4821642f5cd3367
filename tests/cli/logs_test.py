"""`--format access-log`, `--pattern` and `--null`."""

import gzip
import random
import shlex
from collections import Counter
from datetime import datetime, timedelta, timezone

from support import CommandTest, write_file

COLUMNS = "ip,user,time,method,url,protocol,status,bytes,referer,agent"
PREFIX = "10.0.0.1 - - [31/Jan/2027:13:55:36 +0000]"
VALID_LINE = f'{PREFIX} "GET /a HTTP/1.1" 200 5 "-" "curl"'


class AccessLogTest(CommandTest):
    def assert_row(self, line, columns, expected_cells):
        write_file("log", line + "\n")
        output = self.get_output(f"millrace cat log --format access-log --select {columns}")
        self.assertEqual(output.splitlines()[1].split("\t"), expected_cells)

    def test_combined_format_has_all_columns(self):
        self.assert_row(
            '::1 id Ada L [31/Jan/2027:23:55:36 -0700] "POST /a b HTTP/2.0" 201 12 "http://r" "M (X)"',
            COLUMNS,
            [
                *("::1", "Ada L", "2027-02-01 06:55:36+00", "POST", "/a b", "HTTP/2.0"),
                *("201", "12", "http://r", "M (X)"),
            ],
        )

    def test_common_format_and_dashes_give_nulls(self):
        line = f'{PREFIX} "GET /" 304 -'
        expected = ["", "/", "", "304", "", "", ""]
        self.assert_row(line, "user,url,protocol,status,bytes,referer,agent", expected)

    def test_malformed_request_is_a_row_with_null_parts(self):
        for request in ("-", "", r"\x16\x03 \x01"):
            line = f'{PREFIX} "{request}" 400 0 "-" "-"'
            self.assert_row(line, "method,url,protocol,status", ["", "", "", "400"])

    def test_escapes_empty_user_and_further_fields(self):
        line = r'h - "" [31/Jan/2027:13:55:36 +0000] "GET /\x22\xFF HTTP/1.0" 200 1 "a\\" "b \"c\"" "x" 7'
        self.assert_row(line, "user,url,referer,agent", ["", r'/"\xFF', "a\\", 'b "c"'])

    def test_every_truncation_is_skipped_or_is_a_common_line(self):
        lines = [VALID_LINE[:size] for size in range(1, len(VALID_LINE) + 1)]
        lines.append(VALID_LINE[:20] + VALID_LINE)
        lines.append(VALID_LINE.replace("31/Jan", "31/Feb"))
        lines.append(VALID_LINE.replace(":55:", ":61:"))
        write_file("log", "\r\n".join(lines))
        result = self.run_command(
            "millrace aggregate log --format access-log --by status --count --on-error skip"
        )
        self.assertEqual(result.stdout, "status\tcount\n200\t2\n", result.stderr)
        self.assertIn(f"skipped {len(lines) - 2} malformed rows", result.stderr)

    def test_error_names_the_line_and_the_options(self):
        write_file("log", f"{VALID_LINE}\n\n{VALID_LINE[:50]}\n")
        command = "millrace aggregate log --format access-log --by url --count"
        for expected in ("log, line 3: ", "--on-error skip", "--rejects"):
            self.assert_fails(command, expected)

    def test_times_match_a_model_at_any_split_size(self):
        generator = random.Random(1)
        lines, counts = [], Counter()
        for _ in range(1500):
            zone = timezone(timedelta(minutes=generator.choice((0, -420, 330))))
            time = datetime.fromtimestamp(1_800_000_000 + generator.randrange(400) * 9999, zone)
            lines.append(f'h - - [{time:%d/%b/%Y:%H:%M:%S %z}] "GET / HTTP/1.1" 200 1\n')
            counts[f"{time.astimezone(timezone.utc):%Y-%m-%d %H:%M:%S}+00"] += 1
        write_file("logs/a", "".join(lines[:1000]))
        write_file("logs/b.gz", gzip.compress("".join(lines[1000:]).encode()))
        expected = "time\tcount\n" + "".join(f"{t}\t{n}\n" for t, n in sorted(counts.items()))
        command = "millrace aggregate logs --format access-log --by time --count"
        self.assert_output(command, expected)
        self.assert_output(f"{command} -D millrace.split_bytes=999", expected, 3)

    def test_log_is_a_join_table(self):
        write_file("log", VALID_LINE + "\n")
        write_file("hosts.csv", "ip,name\n10.0.0.1,mill\n")
        for option in ("", "--shuffle"):
            self.assert_output(
                f"millrace join hosts.csv --with log:ip --format access-log --select name,url {option}",
                "name\turl\nmill\t/a\n",
            )


class PatternTest(CommandTest):
    def build_command(self, pattern, options=""):
        return f"millrace cat log --pattern {shlex.quote(pattern)} {options}"

    def test_named_groups_are_columns(self):
        write_file("log", "x [WARN] took 007 ms\n\n[INFO] done\n")
        for group in ("?P<", "?<"):
            pattern = rf"\[({group}level>\w+)\] (took ({group}ms>\d+))?"
            self.assert_output(self.build_command(pattern), "level\tms\nWARN\t007\nINFO\t\n")

    def test_group_syntax_in_a_class_or_after_an_escape_is_literal(self):
        write_file("log", "P(?<a <b\n")
        pattern = r"(?<first>[](?<[:digit:]]+)a \(?<(?<second>b)"
        self.assert_output(self.build_command(pattern), "first\tsecond\n(?<\tb\n")

    def test_invalid_patterns_and_unmatched_lines_fail(self):
        write_file("log", "1\nb\n")
        self.assert_fails(self.build_command(r"(?<n>\d"), "not a valid RE2 expression")
        self.assert_fails(self.build_command(r"(\d)"), "no named group")
        self.assert_fails(self.build_command(r"(?<n>\d)(?<n>b)"), "same name")
        self.assert_fails(self.build_command(r"(?<n>\d)", "--format csv"), "both --format and")
        self.assert_fails(self.build_command(r"(?<n>\d)"), "log, line 2: the line does not match")


class NullMarkerTest(CommandTest):
    def test_markers_are_missing_values(self):
        write_file("in.csv", "k,v\na,1\na,?\na,-999\na,3\n")
        self.assert_output(
            "millrace aggregate in.csv --by k --mean v --null ? --null -999", "k\tmean_v\na\t2\n"
        )
