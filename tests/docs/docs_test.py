"""Runs the examples in the manual and in `--help`.

The blocks of a page run in order, in one directory with the sample data. The language of a block
determines the check:

    console      Each command must succeed and print the standard output that is shown. If the shown
                 output has a `millrace: ` line, standard error is included in the comparison, and
                 the command must fail unless that line is the summary's.
    sh, python   The block must succeed.
    cpp, cmake   The block must be an excerpt of one of COMPILED_SOURCES.
    text         The block is a synopsis or a diagram, and is not checked.
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from blocks import (
    CHECKOUT,
    PAGES,
    is_excerpt,
    matches_output,
    parse_blocks,
    parse_transcript,
)
from samples import create_workspace

# The build or the installation tests compile all of these.
COMPILED_SOURCES = [
    "apps/examples/*.cpp",
    "src/millrace/shuffle/statistics/*.cpp",
    "tests/docs/*.cpp",
    "tests/install/*/CMakeLists.txt",
]

# Commands that build or benchmark are not run here. Each prefix maps to the script that runs it.
EXTERNAL_COMMANDS = {
    "./bootstrap run": ".ci/run",
    "./bootstrap test": ".ci/run",
    "./bootstrap build": "tests/install/bootstrap",
    "cmake --install": "tests/install/find_package",
    "cmake -S project -B project/build": "tests/install/outside.sh",
    "cmake --build project/build": "tests/install/outside.sh",
    "cpack --config": "tests/install/deb",
    "micromamba create --yes --prefix ../millrace-env --file environment.yml": "tests/install/conda",
    "micromamba run --prefix ../millrace-env ./bootstrap test": "tests/install/conda",
    "tests/bench/run": "tests/bench/run",
    "tests/bench/limits": "tests/bench/limits",
}

BASH = ("bash", "-euo", "pipefail")


class DocsTest(unittest.TestCase):
    def reset_workspace(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.environment = create_workspace(self.directory)

    def run_script(self, script, interpreter=BASH, stderr=subprocess.PIPE):
        return subprocess.run(
            [*interpreter, "-c", script],
            cwd=self.directory,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            timeout=120,
            check=False,
        )

    def get_output(self, script, interpreter=BASH):
        result = self.run_script(script, interpreter)
        self.assertEqual(result.returncode, 0, script + result.stderr)
        self.assertNotIn("millrace: warning", result.stderr)
        return result.stdout

    def is_external_command(self, line):
        for prefix, script in EXTERNAL_COMMANDS.items():
            if line.startswith(prefix):
                self.assertIn(prefix.removeprefix("./"), (CHECKOUT / script).read_text())
                return True
        return False

    def check_command(self, command, expected):
        if re.search(r"(?m)^millrace: ", expected):
            result = self.run_script(command, stderr=subprocess.STDOUT)
            actual = result.stdout
            self.assertEqual(result.returncode == 0, "millrace: done" in expected, command + actual)
        else:
            actual = self.get_output(command)
        message = f"\n$ {command}expected:\n{expected}actual:\n{actual}"
        self.assertTrue(matches_output(expected, actual), message)

    def check_block(self, block):
        if block.language == "console":
            for command, expected in parse_transcript(block.text):
                self.check_command(command, expected)
        elif block.language == "sh":
            lines = block.text.splitlines(keepends=True)
            self.get_output("".join(line for line in lines if not self.is_external_command(line)))
        elif block.language == "python":
            self.get_output(block.text, [sys.executable])
        elif block.language in ("cpp", "cmake"):
            paths = [path for pattern in COMPILED_SOURCES for path in CHECKOUT.glob(pattern)]
            is_compiled = any(is_excerpt(block.text, path.read_text()) for path in paths)
            self.assertTrue(is_compiled, f"none of {COMPILED_SOURCES} contains:\n{block.text}")
        else:
            self.assertEqual(block.language, "text", "unsupported block language")

    def test_code_blocks(self):
        languages = set()
        for page in PAGES:
            self.reset_workspace()
            for block in parse_blocks(page):
                languages.add(block.language)
                with self.subTest(block.location):
                    self.check_block(block)
        self.assertLessEqual({"console", "sh", "cpp", "cmake", "python"}, languages)

    def test_link_targets_exist(self):
        for page in PAGES:
            prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
            for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(f"{page.name}: {target}#{anchor}"):
                    path = page.parent / target if target else page
                    self.assertTrue(path.exists())
                    if anchor:
                        headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
                        slugs = [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
                        self.assertIn(anchor, slugs)

    def test_chart_matches_benchmark_table(self):
        self.reset_workspace()
        chart = self.get_output(f"awk -f '{CHECKOUT}/tests/bench/chart.awk' docs/benchmarks.md")
        self.assertEqual(chart, (CHECKOUT / "docs/ratios.svg").read_text())

    def test_help_examples(self):
        self.reset_workspace()
        jobs = re.findall(r"(?m)^  (\w+) ", self.get_output("millrace --help"))
        self.assertIn("wordcount", jobs)
        for job in jobs:
            with self.subTest(job):
                self.reset_workspace()
                example = self.get_output(f"millrace {job} --help").partition("Example:")[2]
                self.assertIn(f"millrace {job} ", example)
                old_paths = set(self.directory.iterdir())
                self.assertTrue(self.get_output(example) or set(self.directory.iterdir()) - old_paths)

    def test_cpp_fragments(self):
        self.reset_workspace()
        self.get_output("printf 'detector,energy,layer\\nnorth,1.5,1\\nsouth,NA,2\\n' >hits.csv")
        expected_outputs = {
            "books -D part=hooks": "a.txt\t21\nb.txt\t19\n",
            "hits.csv -D part=hits": "north\t1.5\t1\n",
            "books -D part=loop": f"0\t{3 * 2**20}\n",
            "books -D part=embedded": "0\t1\n1\t2\n",
            "stop.txt -D part=config": "3\n",
            "books/a.txt -D part=outputs && cat frequent.csv": (
                "and\t1\nmill\t2\nrace\t1\nthe\t3\nword,count\nthe,3\n"
            ),
            "hits.csv -D part=projection": "detector\tlayer\nnorth\t1\nsouth\t2\n",
        }
        for arguments, expected in expected_outputs.items():
            with self.subTest(arguments):
                self.check_command(f"build/bin/tests/docs_fragments {arguments}\n", expected)


class ComparisonTest(unittest.TestCase):
    def test_output_is_compared_exactly(self):
        self.assertTrue(matches_output("a\t1\n", "a\t1\n"))
        for actual in ("a 1\n", "a\t12\n", "a\t1\nb\t2\n", ""):
            self.assertFalse(matches_output("a\t1\n", actual), actual)

    def test_output_wildcards(self):
        self.assertTrue(matches_output("in ... s\n...\n", "in 0.1 s\nx\ny\n"))
        self.assertFalse(matches_output("in ... s\n", "in 0.1\n2 s\n"))

    def test_excerpt_is_contiguous(self):
        source = "a();\nb();  // comment\nc();\n"
        self.assertTrue(is_excerpt("b(); c();\n", source))
        self.assertTrue(is_excerpt("a();\n...\nc();\n", source))
        self.assertFalse(is_excerpt("a();\nc();\n", source))

    def test_transcript_has_continuation_lines(self):
        entries = parse_transcript("$ a \\\n  b\n$ c\n1\n")
        self.assertEqual(entries, [("a \\\n  b\n", ""), ("c\n", "1\n")])
