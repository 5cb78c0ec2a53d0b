"""Recover lexicons from 200 of their sentences, with only the NP and N words known.

A run is clean with no wrong entry and at most one missed. It has the language when at most 1% of the sentences
sampled from either lexicon are rejected by the other.
"""

from pathlib import Path

import numpy as np
from common import arguments, header, row

from gramloom.categorial import learn, load_lexicon, sample
from gramloom.categorial.learning.experiments import compare, nouns_of, shuffle_some

LEXICONS = Path(__file__).parents[1] / "examples" / "ccg"
NAMES = sorted(path.stem for path in LEXICONS.glob("*.ccg") if path.stem != "nouns")


def measure(name, paper, shuffled, runs):
    target, results = load_lexicon(LEXICONS / f"{name}.ccg"), []
    given = nouns_of(target)
    for seed in range(runs):
        learned = learn(shuffle_some(sample(target, 200, seed), shuffled, seed), given, paper=paper)
        _, wrong, missed, over, under = compare(learned.lexicon, target, given, seed + 1_000_003)
        results.append(
            [not wrong and len(missed) <= 1, not wrong + missed, max(over, under) <= 0.01, over, under]
        )
    counts, rates = np.sum(results, 0)[:3].astype(int), np.mean(results, 0)[3:]
    row(name, "paper" if paper else "default", f"{shuffled:.0%}", runs, *counts, *(f"{x:.1%}" for x in rates))


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", default=NAMES, help="names of lexicons in examples/ccg")
    parser.add_argument("--runs", type=int, default=50)
    options = parser.parse_args()
    header("lexicon", "learner", "shuffled", "runs", "clean", "all entries", "the language", "over", "under")
    for name in options.only:
        for paper in [False, True] if name == "english" else [False]:
            for shuffled in 0.0, 0.05:
                measure(name, paper, shuffled, 2 if options.quick else options.runs)
