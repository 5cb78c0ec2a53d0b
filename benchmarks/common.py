"""What the benchmark scripts share."""

import argparse
import resource
import sys
import time
from pathlib import Path


def arguments(description, data=False):
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--quick", action="store_true", help="run a small subset")
    return parser


def cpu_seconds(work, repeats=3):
    """The least CPU time of several calls, and the last result."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return min(times), result


def megabytes(usage):
    return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def peak_megabytes():
    return megabytes(resource.getrusage(resource.RUSAGE_SELF))


def row(*cells):
    """One row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def one_edit(tokens, alphabet, rng):
    """`tokens` with one token inserted, deleted or changed."""
    tokens = tuple(tokens)
    while True:
        at, (dropped, added) = rng.randrange(len(tokens) + 1), rng.choice([(0, 1), (1, 0), (1, 1)])
        edited = (*tokens[:at], *rng.choices(alphabet, k=added), *tokens[at + dropped :])
        if edited != tokens:
            return edited
