"""Secrets and key values in the report, the HTML page, the summary and HDF5 attributes."""

import json
from pathlib import Path

from support import CommandTest, write_file

SECRET = "hunter2value"


def read_report():
    return json.loads(Path("out/_report.json").read_text(encoding="utf-8"))


class PrivacyTest(CommandTest):
    def setUp(self):
        super().setUp()
        write_file("in.txt", "common common confidential\n")

    def get_recorded_text(self, arguments):
        """Runs a job that writes `out`, and returns its summary, report and page."""
        result = self.run_command(f"millrace {arguments}")
        self.assertEqual(result.returncode, 0, result.stderr)
        report = Path("out/_report.json").read_text(encoding="utf-8")
        return result.stderr + report + self.get_output("millrace report out")

    def test_parameters_are_redacted_by_name(self):
        templates = [
            "db.Password={}",
            "fs.s3a.access.key={}",
            "API_KEY={}",
            "DB_PASS={}",
            "child.env=LANG=C,GITHUB_TOKEN={}",
            "url=postgres://ann:{}@db/sales",
            "tokenizer=simple",
            "passes=3",
        ]
        options = " ".join(f"-D {template.format(SECRET)}" for template in templates)
        text = self.get_recorded_text(f"wordcount in.txt -o out -Dsecret={SECRET} {options}")
        self.assertNotIn(SECRET, text)
        expected = [template.format("[redacted]") for template in templates]
        self.assertEqual(read_report()["command"][5::2], ["-Dsecret=[redacted]", *expected])

    def test_streaming_tasks_receive_secrets_that_the_report_omits(self):
        text = self.get_recorded_text(
            f"streaming -Da.token={SECRET} --D b.secret={SECRET} -D copy=${{a.token}} "
            f"-input in.txt -output out -verbose -jobconf c.credentials={SECRET} "
            f"-cmdenv PASSWORD={SECRET} --cmdenv '\"TOKEN={SECRET}\"' "
            "-mapper 'sh -c \"cat >/dev/null; printenv PASSWORD\"' -reducer NONE"
        )
        self.assertNotIn(SECRET, text)
        self.assertIn("a.token=[redacted]", read_report()["notes"])
        self.assertIn(SECRET, Path("out/part-00000").read_text())

    def test_hdf5_attributes_are_redacted(self):
        self.get_output(f"millrace wordcount in.txt -o out.h5 -D password={SECRET} -D user=annika")
        content = Path("out.h5").read_bytes()
        self.assertIn(b"annika", content)
        self.assertNotIn(SECRET.encode(), content)

    def test_keys_are_recorded_only_on_request(self):
        job = "wordcount in.txt --top 1 -o out --overwrite"
        self.assertNotIn("confidential", self.get_recorded_text(job))
        heaviest = read_report()["stages"][0]["keys"]["heaviest"]
        self.assertEqual([key["weight"] for key in heaviest], [2, 1])
        self.assertIn("<code>confidential</code>", self.get_recorded_text(f"{job} --report-keys"))

    def test_advice_reports_a_hot_key_without_its_value(self):
        write_file("left.tsv", "".join(f"confidential\t{i:x>500}\n" for i in range(2000)))
        job = "aggregate left.tsv --no-header --by 1 --count-distinct 2 -o out"
        self.get_output(f"millrace {job}", rank_count=2)
        page = self.get_output("millrace report out")
        self.assertIn("A hot key", page)
        self.assertNotIn("confidential", page)

    def test_page_of_an_older_report_is_redacted(self):
        self.get_output("millrace wordcount in.txt --top 1 -o out --report-keys")
        report = read_report()
        report["command"] += ["-D", f"password={SECRET}", "--api-token", SECRET]
        report["notes"].append(f"password={SECRET}")
        for stage in report["stages"]:
            if stage["keys"]:
                del stage["keys"]["redacted"]
        write_file("old.json", json.dumps(report))
        page = self.get_output("millrace report old.json")
        self.assertNotIn(SECRET, page)
        self.assertNotIn("confidential", page)
        self.assertIn("confidential", self.get_output("millrace report old.json --report-keys"))
