"""Learns languages from files that people wrote, through the command and with its defaults.

FILES holds NAME/train and NAME/test, one example a file. TOOLS holds `oracles.py`, with a function for each NAME,
and `score.py`, whose `score` gives recall, precision and leak. With `--published`, FILES is the `experiments` folder
of the XVADA repository, whose oracles are commands.
"""

import json
import os
import runpy
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from common import arguments, cpu_seconds, header, megabytes, row

import gramloom

QUICK = ["json", "css", "lua"]
PUBLISHED = ["lua", "c", "java"]


def learn(*options):
    """What `learn --json` prints, with the CPU time and the peak memory of the command."""
    command = [sys.executable, "-m", "gramloom", "learn", "--json", "--quiet", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"`{shlex.join(command)}` ended with status {child.returncode}")
    return json.loads(printed) | {"MB": megabytes(usage), "CPU": usage.ru_utime + usage.ru_stime}


def checking_speed(grammar, folder):
    """Megabytes a CPU second, on the files that the grammar accepts."""
    parser = gramloom.Parser(gramloom.load_grammar(grammar))
    texts = [text for path in folder.iterdir() if parser.accepts(text := path.read_bytes().decode())]
    seconds, _ = cpu_seconds(lambda: list(map(parser.accepts, texts)))
    return f"{sum(map(len, texts)) / 1e6 / seconds:.1f}" if texts else "-"


def own_set(name):
    """The folders, the options that name the oracle, and the oracle as a function that raises."""
    oracles = options.oracles or options.tools / "oracles.py"
    asking = ["--time-limit", 180] if options.no_oracle else ["--oracle-python", f"{oracles}:{name}"]
    return (
        options.files / name / "train",
        options.files / name / "test",
        asking,
        runpy.run_path(str(oracles))[name],
    )


def published_set(name):
    folder = options.files.resolve() / name
    command = folder / f"parse_{name}"

    def oracle(text):
        with tempfile.NamedTemporaryFile("w") as file:
            print(text, end="", file=file, flush=True)
            subprocess.run([command, file.name], capture_output=True, check=True, timeout=10)

    asking = ["--oracle", f"{command} {{}}", "--time-limit", 1800]
    return folder / f"{name}-train", folder / f"{name}-test", asking, oracle


def measure(name, grammar):
    train, test, asking, oracle = (published_set if options.published else own_set)(name)
    run = learn(train, "-o", grammar, *asking, *shlex.split(options.options))
    scores = score(grammar, test, oracle)
    row(
        name,
        *(f"{scores[figure]:.3f}" for figure in ("recall", "precision", "leak")),
        run["alternatives"],
        f"{run['queries']:,}",
        f"{run['seconds']:.0f}",
        f"{run['CPU']:.0f}",
        f"{run['MB']:,.0f}",
        checking_speed(grammar, test),
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("files", type=Path)
    parser.add_argument("tools", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--oracles", type=Path, help="another file of oracles")
    parser.add_argument("--no-oracle", action="store_true", help="use the oracle only to judge")
    parser.add_argument("--published", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the grammars")
    parser.add_argument("--options", default="", help="more options for `learn`")
    options = parser.parse_args()
    sys.path.append(str(options.tools))
    score = runpy.run_path(str(options.tools / "score.py"))["score"]
    every = sorted(path.parent.name for path in options.files.glob("*/train")) or PUBLISHED
    header(
        "set", "recall", "precision", "leak", "alternatives", "queries", "s", "CPU s", "MB", "checks, MB/s"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only or (QUICK if options.quick else every):
            measure(name, Path(options.keep or scratch, f"{name}.gram"))
