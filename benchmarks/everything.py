"""Times every feature through the command and through Python, on a small input and one ten times as large.

A cell holds the figure for each size. Python is timed once its kernels are loaded. Memory is the command's, or
Python's where there is no command. `--quick` leaves out the large inputs.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import arguments, header, megabytes, row
from features import FEATURES

WORST = 3


def run(line, folder, **environment):
    """Seconds and peak megabytes of a command. This process stays small, since a child inherits its peak."""
    began = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "gramloom", *shlex.split(line), "--quiet"],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        raise SystemExit(f"`gramloom {line}` ended with status {child.returncode}")
    return time.perf_counter() - began if options.wall else usage.ru_utime + usage.ru_stime, megabytes(usage)


def measure(name, scratch):
    """The figures of each size. A process of its own writes the inputs, and times Python and the peer."""
    settings = json.dumps(vars(options) | {"name": name, "scratch": scratch})
    worker = [sys.executable, "-m", "features.timing", settings]
    done = subprocess.run(worker, cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True)
    sizes = json.loads(done.stdout)
    for size in sizes:
        if size["line"]:
            runs = [run(size["line"], size["folder"]) for _ in range(2 if size is sizes[0] else 1)]
            size["command"], size["MB"] = min(runs)
    if options.cold and (small := sizes[0])["line"]:
        cold, _ = run(small["line"], small["folder"], GRAMLOOM_CACHE_DIR=f"{scratch}/empty")
        small["compiling"] = max(0, cold - small["command"])
    return sizes


def figure(value):
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def show(name, sizes):
    cells = [", ".join(figure(size.get(column)) for size in sizes) for column in COLUMNS]
    cells = ["" if not cell.strip("-, ") else cell for cell in cells]
    compiling = [figure(sizes[0].get("compiling"))] * options.cold
    row(name, sizes[0]["input"], *cells, sizes[0]["peer name"], *compiling)


def gaps(sizes):
    """What each kind of gap comes to for one feature. More is worse."""
    small, large = sizes[0], sizes[-1]
    if large is not small:
        yield "Python's time on ten times the input, as a factor", large["python"] / small["python"]
    if small["line"]:
        yield "seconds that the command adds to Python's", max(s["command"] - s["python"] for s in sizes)
    if small["peer"]:
        yield "Python's time over the peer's", max(s["python"] / s["peer"] for s in sizes if s["peer"])
    if "compiling" in small:
        yield "seconds of compiling on the first run", small["compiling"]


def rank(results):
    kinds = {}
    for name, sizes in results.items():
        for kind, value in gaps(sizes):
            kinds.setdefault(kind, []).append((value, name))
    print("\nThe worst gaps:\n")
    for kind, found in kinds.items():
        worst = sorted(found, reverse=True)[:WORST]
        print(f"- {kind}: " + ", ".join(f"{name} {figure(value)}" for value, name in worst))


COLUMNS = {
    "python": "Python, s",
    "command": "command, s",
    "MB": "peak MB",
    "peer": "peer, s",
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=list(FEATURES), metavar="NAME")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the inputs")
    parser.add_argument("--cold", action="store_true", help="also run each command with nothing compiled")
    parser.add_argument("--wall", action="store_true", help="use the wall clock, not CPU time")
    parser.add_argument(
        "--peers", help="a Python that has alogos, grape-bds and pyoperon", type=os.path.abspath
    )
    options, results = parser.parse_args(), {}
    header("feature", "small input", *COLUMNS.values(), "peer", *["compiling, s"] * options.cold)
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            results[name] = measure(name, scratch)
        show(name, results[name])
    rank(results)
