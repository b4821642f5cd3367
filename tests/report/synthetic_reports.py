"""Synthetic reports of jobs that are too large to run in a test."""

import random
from typing import Any

GIB = 1 << 30


def make_report(
    ranks: int, hot_rank: int | None = None, slow_rank: int | None = None
) -> dict[str, Any]:
    """One stage, balanced except for a rank with a hot key and a rank that maps slowly."""
    jitter = random.Random(1).uniform
    map_seconds = [jitter(57, 60) for _ in range(ranks)]
    loads = [jitter(0.9, 1.1) * (12 if rank == hot_rank else 1) for rank in range(ranks)]
    reduce_seconds = [15 * load for load in loads]
    total = 2 + 60 + 12 + max(reduce_seconds) + 1
    slot = total / 800

    def make_timeline(rank: int) -> str:
        ends = [2, 2 + map_seconds[rank], 62, 74, 74 + reduce_seconds[rank], total - 1, total]
        slots = [0] + [round(end / slot) for end in ends]
        return "".join(f"{b - a}{letter}" for a, b, letter in zip(slots, slots[1:], "pmwsrwc"))

    reduced = [int(load * GIB) for load in loads]
    keys = [(f"user{i}", GIB // (20 + 9 * i), i % ranks) for i in range(1, 10)]
    if hot_rank is not None:
        keys.insert(0, ("anonymous", 11 * GIB, hot_rank))
    stage = {
        "first": 1,
        "last": 1,
        "keys": {
            "stage": 1,
            "count": 40_000 * ranks,
            "weighed_by": "bytes",
            "total_weight": sum(reduced),
            "heaviest": [{"key": k, "weight": n, "bytes": n, "rank": r} for k, n, r in keys],
        },
        "slowest_split": None,
        "start_seconds": [0] * ranks,
        "seconds": {
            "plan": [2] * ranks,
            "map": map_seconds,
            "shuffle": [12] * ranks,
            "reduce": reduce_seconds,
            "commit": [1] * ranks,
            "waiting": [total - 15 - m - r for m, r in zip(map_seconds, reduce_seconds)],
        },
        "input_bytes": [int(GIB * (1 if r == slow_rank else jitter(5.6, 6))) for r in range(ranks)],
        "mapped_bytes": [sum(reduced) // ranks] * ranks,
        "reduced_bytes": reduced,
        "spilled_bytes": [0] * ranks,
        "peak_bytes": [size + GIB for size in reduced],
    }
    by_rank = [
        {
            "budget_bytes": 16 * GIB,
            "peak_bytes": reduced[rank] + GIB,
            "lines": 50_000_000,
            "shuffled_bytes": reduced[rank],
            "shuffle_seconds": 12,
            "spilled_bytes": 0,
            "host": f"node{rank // 50:03}",
            "slot_seconds": slot,
            "timeline": make_timeline(rank),
        }
        for rank in range(ranks)
    ]
    return {
        "format": 1,
        "command": ["./sessions", "logs/", "-o", "result"],
        "ranks": ranks,
        "seconds": total,
        "notes": [],
        "table": None,
        "counters": {"input": {"bytes": 6 * GIB * ranks, "files": 9000}, "output": {"bytes": GIB}},
        "by_rank": by_rank,
        "stages": [stage],
    }
