"""PAutomaC (Verwer, Eyraud and de la Higuera 2014): the perplexity of learned grammars, beside a trigram model's.

The folder is data/PAutomaC-competition_sets of tudelft-cda-lab/FlexFringe. The score is the competition's: the
cross-entropy between the target's and the model's probabilities, each normalised over the test strings.
"""

import logging
import math
import statistics
import time
from collections import Counter

import numpy as np
from common import arguments, header, peak_megabytes, row

import gramloom

ADDED = (0.01, 0.1, 1.0)  # to each count of the trigram model, which is given whichever scores best


def strings(path):
    return [tuple(line.split()[1:]) for line in path.read_text().splitlines()[1:]]


def perplexity(target, logs):
    """Infinite if any test string is rejected."""
    return math.exp(-target @ (logs - np.logaddexp.reduce(logs)))


def trigram_logs(train, test, added):
    def trigrams(text):
        padded = ("", "", *text, "")
        return zip(padded, padded[1:], padded[2:])

    counts, contexts = Counter(trigram for text in train for trigram in trigrams(text)), Counter()
    for trigram, count in counts.items():
        contexts[trigram[:2]] += count
    room = added * len({trigram[2] for trigram in counts})
    return np.array(
        [
            sum(math.log((counts[t] + added) / (contexts[t[:2]] + room)) for t in trigrams(text))
            for text in test
        ]
    )


def main():
    parser = arguments(__doc__.splitlines()[0], data=True)
    parser.add_argument("problems", nargs="*", type=int, help="the odd numbers up to 47 by default")
    parser.add_argument("--time-limit", type=float, default=60)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_intermixed_args()
    logging.disable(logging.WARNING)
    gramloom.learn(["ab", "aabb"])  # compiles the kernels
    header("problem", "target", "gramloom", "excess", "trigram", "alternatives", "CPU seconds", "stopped")
    excesses, wins = [], 0
    for problem in [7] if options.quick else options.problems or range(1, 48, 2):
        train, test = (strings(options.data / f"{problem}.pautomac.{part}") for part in ("train", "test"))
        target = np.loadtxt(options.data / f"{problem}.pautomac_solution.txt")[1:]
        target /= target.sum()
        began = time.process_time()
        result = gramloom.learn(train, time_limit=options.time_limit, jobs=options.jobs)
        seconds, model = time.process_time() - began, gramloom.Parser(result.grammar)
        best, own = (
            perplexity(target, np.log(target)),
            perplexity(target, np.array([*map(model.log_probability, test)])),
        )
        trigram = min(perplexity(target, trigram_logs(train, test, added)) for added in ADDED)
        excesses.append(own / best - 1)
        wins += own < trigram
        figures = f"{best:.3f}", f"{own:.3f}", f"{excesses[-1]:.2%}", f"{trigram:.3f}"
        row(problem, *figures, len(result.grammar.rules), f"{seconds:.1f}", result.stopped)
    print(
        f"\nMedian excess {statistics.median(excesses):.2%}; better than the trigram on {wins} of {len(excesses)}"
    )
    print(f"Peak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
