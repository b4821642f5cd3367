#!/usr/bin/env python3
"""Writes `word<TAB>1` for each word that is not in the cached file `stopwords`."""

import sys


def main() -> None:
    with open("stopwords", "rb") as file:
        stopwords = set(file.read().split())
    skipped = 0
    for line in sys.stdin.buffer:
        for word in line.split():
            if word in stopwords:
                skipped += 1
            else:
                sys.stdout.buffer.write(word + b"\t1\n")
    print(f"reporter:counter:words,skipped,{skipped}", file=sys.stderr)


if __name__ == "__main__":
    main()
