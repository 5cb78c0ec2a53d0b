"""The peers' CPU seconds. A slow peer does part of the work, and its time is scaled up."""

import json
import subprocess
from functools import cache
from pathlib import Path

from common import cpu_seconds

python = None  # the one that has alogos, GRAPE and pyoperon


def llguidance(grammar, texts):
    from parsing import llguidance_judge

    return cpu_seconds(lambda: llguidance_judge(grammar)(texts), 1)[0]


def lark(grammar, text):
    from lark import Lark

    return cpu_seconds(lambda: Lark(grammar, parser="lalr").parse(text), 1)[0]


def nltk(lexicon, words):
    from ccg_speed import nltk_chart

    return nltk_chart(lexicon, words) if len(words) <= 25 else None


def evolution(peer, problem, table, count, unit="evaluations"):
    if python:
        found = _evolution_run(peer, problem, table)
        return found["seconds"] / found[unit] * count
    return None


@cache
def _evolution_run(peer, problem, table):
    folder = table.parent
    (folder / "boston_housing.csv").write_bytes(table.read_bytes())  # the script's name for its table
    line = [python, Path(__file__).parents[1] / "evolution_peers.py", peer, problem, "5", folder]
    return json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)
