"""Parses the code blocks of the manual, and compares them with source files and command output."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(CHECKOUT.glob("*.md")), *sorted(CHECKOUT.glob("docs/*.md"))]

FENCED_BLOCK = re.compile(r"^ *```(?P<language>\w*)\n(?P<text>(?s:.*?))^ *```$", re.MULTILINE)
# A command follows a `$ ` prompt and continues after a backslash. Its output ends at the next prompt.
TRANSCRIPT_ENTRY = re.compile(r"\$ (?P<command>(?:.*\\\n)*.*\n)(?P<output>(?:(?!\$ ).*\n)*)")


@dataclass
class Block:
    location: str
    language: str
    text: str


def parse_blocks(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    blocks = []
    for match in FENCED_BLOCK.finditer(text):
        line_number = text.count("\n", 0, match.start()) + 1
        location = f"{page.name}:{line_number}"
        blocks.append(Block(location, match["language"], textwrap.dedent(match["text"])))
    return blocks


def parse_transcript(text: str) -> list[tuple[str, str]]:
    """Returns each command of a `console` block with its expected output."""
    if not text.startswith("$ "):
        raise ValueError(f"a console block must start with a `$ ` prompt:\n{text}")
    return [(match["command"], match["output"]) for match in TRANSCRIPT_ENTRY.finditer(text)]


def matches_output(expected: str, actual: str) -> bool:
    """Compares exactly, except that a line of `...` in `expected` matches any number of lines, and
    `...` within a line matches any text in that line."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
        for line in expected.splitlines(keepends=True)
    )
    return re.fullmatch(pattern, actual) is not None


def is_excerpt(fragment: str, source: str) -> bool:
    """Whether `fragment` is a contiguous part of `source`, ignoring whitespace and `//` comments.
    A line of `...` in `fragment` matches any text."""

    def normalize(code: str) -> str:
        return re.sub(r"(?<!:)(?<!:/)//.*|\s", "", code)

    parts = re.split(r"(?m)^ *\.\.\.$", fragment)
    pattern = ".*".join(re.escape(normalize(part)) for part in parts)
    return re.search(pattern, normalize(source)) is not None
