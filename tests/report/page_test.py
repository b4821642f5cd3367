"""The page of `millrace report`, as rendered by headless Chromium."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
import unittest
import urllib.parse
from pathlib import Path

import synthetic_reports
from support import ProgramTest

TEST_DIRECTORY = Path(__file__).resolve().parent
BROWSER = shutil.which("chromium-headless-shell") or shutil.which("chromium")
DESKTOP_WIDTH, PHONE_WIDTH = 1280, 400
MARKUP = "<img src=x onerror=alert(1)>\"'&amp;{0}</title></style><script>"


@unittest.skipUnless(BROWSER, "Chromium is not installed")
class PageTest(ProgramTest):
    def inspect_pages(self, *results):
        """Checks the invariants of every page, and returns each one's summary at desktop width."""
        pages = [os.path.abspath(f"{i}.html") for i in range(len(results))]
        for result, page in zip(results, pages):
            self.get_output(f"millrace report {result} -o {page}")
        frames = json.dumps(
            [[page, width] for page in pages for width in (DESKTOP_WIDTH, PHONE_WIDTH)]
        )
        options = "--headless --disable-gpu --no-first-run --disable-background-networking"
        options += " --disable-component-update --allow-file-access-from-files"
        options += " --user-data-dir=profile --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
        url = f"{(TEST_DIRECTORY / 'inspect.html').as_uri()}#{urllib.parse.quote(frames)}"
        dump = subprocess.run(
            [BROWSER, *options.split(), url], capture_output=True, timeout=120, check=True
        ).stdout.decode()
        summaries = json.loads(html.unescape(re.search('id="summaries">(.*?)</pre>', dump)[1]))
        self.assertEqual(len(summaries), 2 * len(pages))
        for name, page in summaries.items():
            self.assertEqual((page["overflow"], page["collisions"]), (0, []), name)
            self.assertFalse({"script", "img", "link", "a"} & set(page["tags"]), name)
            self.assertFalse({"src", "href", "onerror"} & set(page["attributes"]), name)
        return [summaries[f"{page} {DESKTOP_WIDTH}"] for page in pages]

    def test_real_jobs(self):
        key = MARKUP + "k" * 60
        name = MARKUP.replace("/", "") + ".tsv"
        rows = (f"{key if i % 3 else i}\t{i:0100}\n" for i in range(30_000))
        self.write_file(name, "".join(rows))
        job = ["aggregate", name, "--no-header", "--by", "1", "--count-distinct", "2"]
        job += ["-D", "millrace.run_bytes=100000"]
        job.append("--report-keys")
        self.get_output(f"millrace {shlex.join(job)} -o hot", rank_count=4)
        self.write_file("edges", "".join(f"{i} {i * i % 50}\n" for i in range(50)))
        self.get_output("examples/pagerank edges -D rounds=60 -o loop", rank_count=2)
        hot, loop, released = self.inspect_pages("hot", "loop", TEST_DIRECTORY / "released")

        self.assertEqual(shlex.split(hot["command"])[1:-2], job)
        self.assertEqual(hot["keys"][0], key)
        self.assertTrue(any(note.startswith(name) for note in hot["notes"]), hot["notes"])
        self.assertIn(f"The key {key} has ", hot["advice"]["A hot key"])
        self.assertIn("to scratch", hot["advice"]["Spilling"])
        self.assertEqual([row["title"][:6] for row in hot["rows"]], [f"Rank {r}" for r in range(4)])

        self.assertLessEqual(len(loop["stages"]), 20)
        self.assertRegex(loop["stages"][2], r"^Stages 3–\d+$")
        self.assertGreater(int(loop["stages"][-1].split()[1]), 60)

        self.assertEqual(released["bars"][2:], ["Rank 0: 30 bytes", "Rank 1: 0"])
        self.assertEqual((released["rows"], released["advice"]), ([], {}))

    def test_one_outlier_among_1000_ranks_is_visible(self):
        one_file = synthetic_reports.make_report(40)
        one_file["stages"][0]["slowest_split"] = {
            "file": MARKUP,
            "bytes": 1 << 30,
            "whole_file": True,
            "seconds": 85,
            "rank": 7,
        }
        jobs = [
            synthetic_reports.make_report(1000, hot_rank=613, slow_rank=77),
            synthetic_reports.make_report(1000),
            one_file,
        ]
        for i, job in enumerate(jobs):
            self.write_file(f"{i}.json", json.dumps(job))
        skewed, balanced, delayed = self.inspect_pages("0.json", "1.json", "2.json")

        self.assertLess(skewed["height"], 2300)
        self.assertLess(os.path.getsize("0.html"), 400_000)
        self.assertGreater(min(row["height"] for row in skewed["rows"]), 2.5)
        long_reduce_rows = [row["title"][:8] for row in skewed["rows"] if row["reduce"] > 0.5]
        self.assertEqual(
            long_reduce_rows, ["Rank 613"] * 2, "in its own row, and among its neighbours"
        )
        advice = skewed["advice"]
        self.assertEqual(list(advice), ["A hot key", "A slow rank", "Idle ranks"])
        self.assertIn("go to rank 613 (on node012)", advice["A hot key"])
        self.assertIn("Rank 77 (on node001)", advice["A slow rank"])
        self.assertIn("999 of 1,000 ranks", advice["Idle ranks"])
        self.assertEqual(balanced["advice"], {})
        self.assertIn(MARKUP, delayed["advice"]["One file delays the job"])
