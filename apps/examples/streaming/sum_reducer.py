#!/usr/bin/env python3
"""Sums the counts in sorted `word<TAB>count` lines. Also usable as the combiner."""

import sys
from itertools import groupby
from operator import itemgetter


def main() -> None:
    pairs = (line.split(b"\t") for line in sys.stdin.buffer)
    for word, group in groupby(pairs, key=itemgetter(0)):
        sys.stdout.buffer.write(b"%s\t%d\n" % (word, sum(int(count) for _, count in group)))


if __name__ == "__main__":
    main()
