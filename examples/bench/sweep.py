"""Times each feature through each way in, beside Python, and lists the cases worst first. Usage: sweep.py DIR [options of bench sweep]"""

import functools
import itertools
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import sweep_peers
import torch
from compare import MILLRACE
from make_sweep import SIZES

PASS_SECONDS, CASE_SECONDS, LEAST_PASSES = 0.15, 0.3, 2
FOLDER = Path(sys.argv[1])
orders_of = functools.cache(lambda size: sweep_peers.Orders(FOLDER, size))


def whole_seconds(timing: dict, rows: float) -> float:
    """A pass that was cut short would have gone on at the same rate."""
    return timing["seconds"] if timing["whole"] else timing["first"] + (timing["seconds"] - timing["first"]) * max(1, rows / timing["later"])


def one_pass(sizes: Callable[[], Iterable[int]]) -> dict:
    start, first, later = time.perf_counter(), None, 0
    for size in sizes():
        now = time.perf_counter() - start
        first, later = (now, 0) if first is None else (first, later + size)
        if now - first > PASS_SECONDS:
            return {"first": first, "later": later, "seconds": now, "whole": False}
    return {"seconds": time.perf_counter() - start, "whole": True}


def best(sizes: Callable[[], Iterable[int]], rows: float) -> float:
    began, seconds = time.perf_counter(), []
    while len(seconds) < LEAST_PASSES or time.perf_counter() - began < CASE_SECONDS:
        seconds.append(whole_seconds(one_pass(sizes), rows))
    return min(seconds)


@functools.cache
def peer(feature: str, kind: str, rows: int, batch: int) -> tuple[float, float]:
    """Returns the rows that a pass gives, and its seconds."""
    if kind == "one thread":
        steps = sweep_peers.transforms(FOLDER / "photo.jpg")[feature]
        return rows, min(best(lambda step=step: (step() is not None for _ in itertools.repeat(0, rows)), rows) for step in steps)
    orders = orders_of(rows if rows in SIZES else min(SIZES))
    if kind in ("call", "command"):
        call = orders.calls(batch)[feature]
        return rows, best(lambda: [call()][:0], rows)
    given, batches = orders.loaders(batch)[feature]
    return given, best(lambda: (len(each[0]) for each in (sweep_peers.trained(batches()) if kind == "trainer" else batches())), given)


def beside_peer(timing: dict) -> tuple[float, str]:
    feature, way, rows, batch = (timing[key] for key in ("feature", "way", "rows", "batch"))
    given, theirs = peer(feature, way if way in ("one thread", "call", "command", "trainer") else "loader", rows, batch)
    ours = whole_seconds(timing, given)
    return theirs / ours, f"| {feature} | {way} | {rows:,} | {batch:,} | {1e3 * ours:,.2f} | {1e3 * theirs:,.2f} | {theirs / ours:.2f} |"


if __name__ == "__main__":
    torch.set_num_threads(1)
    command = [MILLRACE, "bench", "sweep", "--data", FOLDER, "--rows", str(max(SIZES)), "--json", *sys.argv[2:]]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, cwd=MILLRACE.parent).stdout.splitlines()
    print("| Feature | Way | Rows | Batch | Millrace, ms | Python, ms | Ratio |\n| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    print("\n".join(line for _, line in sorted(beside_peer(json.loads(line)) for line in lines)))
