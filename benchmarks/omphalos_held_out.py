"""Omphalos problems 1-6, with a fifth of each training file held out and a 30 s limit."""

import random

from common import arguments, header, one_edit, peak_megabytes, row

import gramloom


def held_out(items, rng):
    items = rng.sample(items, len(items))
    return items[len(items) // 5 :], items[: len(items) // 5]


def main():
    options = arguments(__doc__, data=True).parse_args()
    header(
        "problem",
        "held-out positives accepted",
        "negatives accepted",
        "edits accepted",
        "alternatives",
        "seconds",
    )
    for problem in [3] if options.quick else range(1, 7):
        rng = random.Random(problem)
        samples = gramloom.load_samples(options.data / "omphalos" / f"train.{problem}")
        positives, unseen = held_out(samples.positives, rng)
        result = gramloom.learn(positives, held_out(samples.negatives, rng)[0], time_limit=30)
        alphabet = sorted({token for text in positives for token in text})
        edits = [one_edit(text, alphabet, rng) for text in samples.positives for _ in range(4)]
        parser = gramloom.Parser(result.grammar)
        valid, invalid, edited = (
            sum(parser.accepts_all(texts)) for texts in (unseen, samples.negatives, edits)
        )
        counts = (
            f"{valid} of {len(unseen)}",
            f"{invalid} of {len(samples.negatives)}",
            f"{edited / len(edits):.1%}",
        )
        row(problem, *counts, len(result.grammar.rules), f"{result.seconds:.1f}")
    print(f"\nPeak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
