"""The competition's training files, with a fifth held out: problems 1-6 in 30 s each, 7 and 9 in 60 s."""

import random
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from common import arguments, header, one_edit, peak_megabytes, row

import gramloom

LIMITS = {1: 30, 2: 30, 3: 30, 4: 30, 5: 30, 6: 30, 7: 60, 9: 60}
TIMED_STEPS = 120_000  # more than problems 1 to 6 take, and about 20 s of problem 7


def held_out(items, rng):
    items = rng.sample(items, len(items))
    return items[len(items) // 5 :], items[: len(items) // 5]


def measure(samples, problem, settings):
    rng = random.Random(problem)
    positives, unseen = held_out(samples.positives, rng)
    began = time.process_time()
    result = gramloom.learn(positives, held_out(samples.negatives, rng)[0], **settings)
    seconds = f"{result.seconds:.1f}", f"{time.process_time() - began:.1f}"
    alphabet = sorted({token for text in positives for token in text})
    edits = [one_edit(text, alphabet, rng) for text in samples.positives for _ in range(4)]
    parser = gramloom.Parser(result.grammar)
    valid, invalid, edited = (sum(parser.accepts_all(texts)) for texts in (unseen, samples.negatives, edits))
    counts = (
        f"{valid} of {len(unseen)}",
        f"{invalid} of {len(samples.negatives)}",
        f"{edited / len(edits):.1%}",
    )
    row(problem, *counts, len(result.grammar.rules), *seconds, result.stopped)


def agreement(samples, test, problem, settings):
    """Two grammars, each learned without a different tenth. No test string is used in learning."""
    verdicts = []
    for part in range(2):
        kept = [
            [
                text
                for at, text in enumerate(random.Random(problem).sample(texts, len(texts)))
                if at % 10 != part
            ]
            for texts in (samples.positives, samples.negatives)
        ]
        grammar = gramloom.learn(*kept, **settings).grammar
        verdicts.append(gramloom.Parser(grammar).accepts_all(test.texts))
    same = sum(first == second for first, second in zip(*verdicts))
    row(problem, f"{len(test):,}", *(f"{sum(each):,}" for each in verdicts), f"{same / len(test):.2%}")


def seconds_on(jobs, samples):
    return gramloom.learn(samples, max_steps=TIMED_STEPS, jobs=jobs).seconds


def speed_up(samples, problem):
    """By the wall clock, so it needs an idle machine. The steps, and so the grammar, are the same on any cores.

    Two separate searches at once show what the machine allows, as its two cores may be threads of one.
    """
    one, two = (seconds_on(jobs, samples) for jobs in (1, 2))
    with ProcessPoolExecutor(2, get_context("spawn"), gramloom.learn, [["ab", "aabb"]]) as pool:
        together = max(pool.map(seconds_on, [1, 1], [samples] * 2))
    row(problem, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}", f"{2 * one / together:.2f}")


def main():
    parser = arguments(__doc__, data=True)
    parser.add_argument("problems", nargs="*", type=int, help="1 to 6 by default")
    parser.add_argument("--agreement", action="store_true", help="compare two 90%% subsets on the test file")
    parser.add_argument("--speed-up", action="store_true", help="time the whole files on one core and on two")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--time-limit", type=float)
    options = parser.parse_intermixed_args()
    gramloom.learn(["ab", "aabb"])  # compiles the kernels
    if options.agreement:
        header("problem", "test strings", "one accepts", "the other accepts", "agreement")
    elif options.speed_up:
        header("problem", "one core, s", "two cores, s", "speed-up", "of two separate searches")
    else:
        header(
            "problem",
            "held-out positives accepted",
            "negatives accepted",
            "edits accepted",
            "alternatives",
            "seconds",
            "CPU seconds",
            "stopped",
        )
    for problem in [3] if options.quick else options.problems or range(1, 7):
        samples = gramloom.load_samples(options.data / "omphalos" / f"train.{problem}")
        settings = {"time_limit": options.time_limit or LIMITS[problem], "jobs": options.jobs}
        if options.agreement:
            (test,) = (options.data / "omphalos").glob(f"test.{problem}*")
            agreement(samples, gramloom.load_samples(test), problem, settings)
        elif options.speed_up:
            speed_up(samples, problem)
        else:
            measure(samples, problem, settings)
    print(f"\nPeak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
