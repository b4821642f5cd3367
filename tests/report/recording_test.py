"""The contents of `_report.json`, and the argument and input validation of `millrace report`."""

import collections
import gzip
import json
import os
import shutil
from pathlib import Path

from support import ProgramTest

RELEASED = Path(__file__).resolve().parent / "released"


class RecordingTest(ProgramTest):
    def run_and_read_report(self, job, rank_count=1):
        self.get_output(f"millrace {job} -o out --overwrite --report-keys", rank_count)
        return json.loads(Path("out/_report.json").read_text(encoding="utf-8"))

    def get_heaviest_keys(self, job, rank_count=1, stage=0):
        keys = self.run_and_read_report(job, rank_count)["stages"][stage]["keys"]
        return [(key["key"], key["weight"]) for key in keys["heaviest"]]

    def test_stage_metrics_sum_to_totals_and_key_weights_are_counts(self):
        words = [f"w{i * i % 1009 % (1 + i % 40)}" for i in range(50_000)]
        self.write_file("in", "\n".join(words))
        Path("in.gz").write_bytes(gzip.compress(b"w0 \xff\x1b " * 3000))
        report = self.run_and_read_report(
            "wordcount in in.gz --top 3 -D millrace.split_bytes=9000", rank_count=3
        )
        first, second = report["stages"]

        counts = collections.Counter(words + ["w0", "\\xff\\x1b"] * 3000)
        keys = first["keys"]
        self.assertEqual(
            [key["weight"] for key in keys["heaviest"]], sorted(counts.values())[:-11:-1]
        )
        for key in keys["heaviest"]:
            self.assertEqual(key["weight"], counts[key["key"]])
        self.assertEqual((keys["count"], keys["total_weight"]), (len(counts), counts.total()))

        self.assertEqual(sum(first["input_bytes"]), report["counters"]["input"]["bytes"])
        self.assertEqual(sum(second["input_bytes"]), 0)
        for rank, metrics in enumerate(report["by_rank"]):
            spent = sum(seconds[rank] for seconds in first["seconds"].values())
            self.assertAlmostEqual(spent, second["start_seconds"][rank], delta=1e-4)
            reduced = first["reduced_bytes"][rank] + second["reduced_bytes"][rank]
            self.assertEqual(reduced, metrics["shuffled_bytes"])
            self.assertRegex(metrics["timeline"], r"^(\d*[pkmsrvcow])+$")
            self.assertGreater(min(first["peak_bytes"][rank], second["peak_bytes"][rank]), 1 << 20)

    def test_encoded_keys_are_shown_as_cells(self):
        rows = ["Oslo,-0.025"] * 4 + ["Oslo,1200"] * 3 + ["Bern,1e30", "Bern,1e30", "Bern,7.5"]
        self.write_file("in.csv", "\n".join(["town,sales", *rows]))
        self.assertEqual(
            self.get_heaviest_keys("aggregate in.csv --by town --count", rank_count=2),
            [("Oslo", 7), ("Bern", 3)],
        )
        job = "aggregate in.csv --by sales,town --count --top 1 --per town"
        self.assertEqual(self.get_heaviest_keys(job)[:2], [("-0.025, Oslo", 4), ("1200, Oslo", 3)])
        self.assertEqual(set(dict(self.get_heaviest_keys(job, stage=1))), {"Oslo", "Bern"})
        by_number = self.get_heaviest_keys("sort in.csv --column sales --numeric --reverse")
        self.assertEqual(list(dict(by_number)), ["-0.025", "1200", "1e30", "7.5"])
        by_text = self.get_heaviest_keys("sort in.csv --column town --column sales", rank_count=2)
        self.assertEqual(by_text[0][0], "Oslo, -0.025")

    def test_output_of_an_earlier_release_is_read_and_rendered(self):
        # Only the report says that the first row is a header.
        self.assertIn("12", self.get_output(f"millrace aggregate {RELEASED} --sum 2").split())
        self.assertIn("Shuffle balance", self.get_output(f"millrace report {RELEASED}"))

    def test_the_page_is_written_once_and_replaced_on_request(self):
        self.get_output(f"millrace report {RELEASED} -o new/page.html", rank_count=2)
        page = Path("new/page.html").read_text(encoding="utf-8")
        self.assertEqual(page, self.get_output(f"millrace report {RELEASED}/_report.json"))
        self.assert_fails(f"millrace report {RELEASED} -o new/page.html", "--overwrite")
        self.get_output(f"millrace report {RELEASED} -o new/page.html --overwrite")
        self.assertEqual(os.listdir("new"), ["page.html"])

    def test_invalid_report_is_rejected(self):
        self.write_file("in", "a b\n")
        self.assert_fails("millrace report in", "in has no _report.json")
        self.assert_fails("millrace report missing", "missing")
        self.assert_fails(f"millrace report {RELEASED} -o in --overwrite", ".html")
        self.assert_fails(f"millrace report {RELEASED} --parts 2", "does not accept --parts")
        valid = json.dumps(self.run_and_read_report("wordcount in"))
        shutil.rmtree("out")
        for old, new, expected_text in [
            (valid[100:], "", "is not a valid job report"),
            ('"format": 1', '"format": 2', "format 2"),
            ('"ranks": 1', '"ranks": 9', "each rank"),
            ('"rank": 0', '"rank": 5', "rank 5 is out of range"),
            ('"timeline": "', '"timeline": "99999999999z', "invalid phase code"),
            ('"lines": 1, "shuffled', '"lines": -1, "shuffled', "out of range"),
        ]:
            self.write_file("bad.json", valid.replace(old, new))
            self.assert_fails("millrace report bad.json -o page.html", expected_text)
        self.assertEqual(sorted(os.listdir()), ["bad.json", "in"])
