"""Exact identification: does `learn`, with default settings, find the very language behind a sample?

Each part is a function of the data folder that yields `Case`s: (name, positives, negatives, check). Strings
are tuples of tokens, and `check(grammar)` gives a `Verdict`. `only` keeps the cases whose names hold one of
its strings.
"""

import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from common import arguments, header, one_edit, peak_megabytes, row
from languages import CLASSIC, TABLE_1, TOMITA, sentences

import gramloom
from gramloom import omphalos
from gramloom.formats.samples import Samples

SIZES = ("tiny", "small", "medium", "medium-nondet")
KINDS = {"labelled": {}, "positive": {"labelled": False}, "skewed": {"labelled": False, "skewed": True}}
NOISE = 0.02


class Verdict(NamedTuple):
    """`wrong` holds the misjudged strings, shortest first, each with its true label."""

    wrong: list[tuple[tuple[str, ...], bool]]
    total: int
    passed: bool
    note: str = ""

    @property
    def errors(self):
        return len(self.wrong)


class Case(NamedTuple):
    name: str
    positives: list
    negatives: list
    check: Callable[..., Verdict]


def judge(texts, labels, grammar, allowed=0.0):
    verdicts = gramloom.Parser(grammar).accepts_all(texts)
    wrong = [(text, label) for text, label, verdict in zip(texts, labels, verdicts) if label != verdict]
    wrong.sort(key=lambda pair: len(pair[0]))
    missed = sum(label for _, label in wrong)
    note = f"{missed} rejected, {len(wrong) - missed} accepted in error" if wrong else ""
    return Verdict(wrong, len(texts), len(wrong) <= allowed * len(texts), note)


def wanted(names, only):
    return [name for name in names if not only or any(part in name for part in only)]


def read_problem(folder):
    return (gramloom.load_samples(folder / name, format="abbadingo") for name in ("train.txt", "test.txt"))


def tested(name, train, test):
    return Case(name, train.positives, train.negatives, partial(judge, test.texts, test.labels))


def generated(data, only=(), sizes=SIZES):
    """The 12 tiny to medium problems with known targets."""
    for name in wanted([f"{size}.{kind}" for size in sizes for kind in KINDS], only):
        yield tested(name, *read_problem(data / "generated" / name))


def large(data, only=()):
    """The six large problems with known targets."""
    return generated(data, only, ("large", "large-nondet"))


def fresh_problems(only=(), first_seed=0):
    """Twenty new problems, five of each size, by name. Each has its target as `grammar`."""
    plans = {}
    for index in range(20):
        size, kind = SIZES[index % len(SIZES)], list(KINDS)[index % len(KINDS)]
        plans[f"{size}.{kind}.{first_seed + index}"] = size, first_seed + index, KINDS[kind]
    for name in wanted(plans, only):
        size, seed, changes = plans[name]
        yield name, omphalos.make(size, seed, **changes)


def fresh(data=None, only=(), first_seed=0):
    """Twenty new problems, on the seeds from `first_seed` on."""
    return (tested(name, problem.train, problem.test) for name, problem in fresh_problems(only, first_seed))


def longer_strings(language, grammar, n, lengths):
    """`n` positives and near misses, and also the learned grammar's own sentences, which show its excess."""
    valid = language.positives(n // 2, lengths, 2)
    invalid = language.negatives(n - len(valid), lengths, 3)
    if language.outside:  # here the hard positives lie next to the negatives
        rng = random.Random(4)
        valid += [one_edit(tokens, language.alphabet, rng) for tokens in invalid]
    return valid + invalid + sentences(grammar, n // 2, lengths, 5)


def judge_classic(language, test, with_empty, grammar):
    texts = []
    if language:
        texts = language.short_strings(12 if len(language.alphabet) == 2 else 6)[not with_empty :]
        texts += longer_strings(language, grammar, 2_000, (7, 60)) + language.random_strings(500, (7, 60), 6)
    on_test = judge(test.texts, test.labels, grammar)
    defined = judge(texts, [language.label(text) for text in texts], grammar)
    note = f"{on_test.errors} on the test file" + f", {defined.errors} against the definition" * bool(texts)
    wrong = sorted(on_test.wrong + defined.wrong, key=lambda pair: len(pair[0]))
    return Verdict(wrong, on_test.total + defined.total, not wrong, note if wrong else "")


def classic(data, only=()):
    """Eight published samples. All but toy-english are also checked against a definition, up to 60 tokens."""
    for name in wanted(sorted([*CLASSIC, "toy-english"]), only):
        train, test = read_problem(data / "classic" / name)
        # A data set that never labels the empty string leaves it open.
        check = partial(judge_classic, CLASSIC.get(name), test, () in train.texts + test.texts)
        yield Case(name, train.positives, train.negatives, check)


def judge_textbook(language, grammar):
    texts = language.short_strings(12) + sentences(grammar, 1_000, (1, 12), 7)
    texts += longer_strings(language, grammar, 1_000, (13, 60))
    return judge(texts, [*map(language.label, texts)], grammar)


def textbook(data=None, only=(), first_seed=0):
    """The Tomita and Table 1 languages, from up to 300 positives, 300 near misses and 100 random strings."""
    languages, lengths = TOMITA | TABLE_1, (0, 24)
    for name in wanted(languages, only):
        language, seed = languages[name], 1_000 + first_seed
        texts = [(), *language.positives(300, lengths, seed), *language.negatives(300, lengths, seed)]
        texts = list(dict.fromkeys(texts + language.random_strings(100, lengths, seed)))
        valid, invalid = ([text for text in texts if language.label(text) == side] for side in (True, False))
        yield Case(name, valid, invalid, partial(judge_textbook, language))


def judge_agreement(test_file, verdicts, subset, grammar):
    texts = gramloom.load_samples(test_file, format="abbadingo").texts
    if others := [labels for name, labels in verdicts.items() if name != subset]:
        verdict = judge(texts, others[0], grammar, allowed=0.01)
        return verdict._replace(note=f"the two subsets agree on {1 - verdict.errors / verdict.total:.2%}")
    verdicts[subset] = gramloom.Parser(grammar).accepts_all(texts)
    return Verdict([], 0, True, f"accepts {sum(verdicts[subset]):,} of {len(texts):,} test strings")


def stability(data, only=()):
    """Omphalos problems 1-6: `N.whole` is for timing, and `N.a` and `N.b` each lack a different tenth.

    The test files have no labels, so whichever subset is checked second is judged by the other one's grammar.
    """
    for problem in range(1, 7):
        names = wanted([f"omphalos-{problem}.{subset}" for subset in ("whole", "a", "b")], only)
        train = gramloom.load_samples(data / "omphalos" / f"train.{problem}", format="abbadingo")
        (test_file,), verdicts = (data / "omphalos").glob(f"test.{problem}*"), {}
        order = random.Random(problem).sample(range(len(train)), len(train))
        for name in names:
            if name.endswith(".whole"):
                yield tested(name, train, train)
                continue
            dropped = set(order[name.endswith(".b") :: 10])
            kept = Samples.of(item for at, item in enumerate(train.items) if at not in dropped)
            yield Case(
                name, kept.positives, kept.negatives, partial(judge_agreement, test_file, verdicts, name)
            )


def judge_noisy(test, corrupted, grammar, set_aside=None):
    verdict = judge(test.texts, test.labels, grammar, allowed=0.01)
    if set_aside is None:
        return verdict
    listed = {"".join("".join(getattr(item, "text", item)).split()) for item in set_aside}
    caught = sum("".join(tokens) in listed for tokens in corrupted)
    note = f"{caught} of {len(corrupted)} corrupted strings set aside, and {len(listed) - caught} others"
    return verdict._replace(note=note, passed=verdict.passed and bool(listed))


def noise(data, only=()):
    """The 12 generated problems, with 2% of the positives edited to be invalid and 2% of the negatives valid.

    `check(grammar, set_aside)` also counts how many of the corrupted strings were listed.
    """
    for name, positives, negatives, _ in generated(data, only):
        rng, folder = random.Random(name), data / "generated" / name
        target, (_, test) = gramloom.load_grammar(folder / "target.cfg"), read_problem(folder)
        parser, alphabet = gramloom.Parser(target), sorted({token for text in positives for token in text})
        known, corrupted = {*positives, *negatives, *test.texts}, []
        spare = [
            text for text in sentences(target, 500, (1, max(map(len, positives))), 0) if text not in known
        ]
        for at in rng.sample(range(len(positives)), round(NOISE * len(positives))):
            while (edited := one_edit(positives[at], alphabet, rng)) in known or parser.accepts(edited):
                pass
            positives[at] = edited
            corrupted.append(edited)
        for at, valid in zip(rng.sample(range(len(negatives)), round(NOISE * len(negatives))), spare):
            negatives[at] = valid
            corrupted.append(valid)
        yield Case(name, positives, negatives, partial(judge_noisy, test, corrupted))


PARTS = {part.__name__: part for part in (generated, fresh, large, classic, textbook, stability, noise)}


def run(part, options):
    seeded = {"first_seed": options.first_seed} if part in ("fresh", "textbook") else {}
    settings = {"time_limit": options.time_limit or (600 if part == "large" else 60), "jobs": options.jobs}
    settings |= {"noise": NOISE} if part == "noise" else {}
    header(part, "errors", "passed", "alternatives", "CPU seconds", "note")
    passed, seconds = [], []
    for name, positives, negatives, check in PARTS[part](options.data, options.only, **seeded):
        began = time.process_time()
        result = gramloom.learn(positives, negatives, **settings)
        spent = time.process_time() - began
        verdict = check(result.grammar, result.set_aside) if part == "noise" else check(result.grammar)
        errors = f"{verdict.errors} of {verdict.total:,}" if verdict.total else "-"
        outcome = ("yes" if verdict.passed else "NO") if verdict.total else "-"
        row(name, errors, outcome, len(result.grammar.rules), f"{spent:.1f}", verdict.note)
        # In `stability`, whole files give the time and subsets the agreement.
        timed = part != "stability" or name.endswith(".whole")
        seconds += [spent] * timed
        passed += [verdict.passed] * bool(verdict.total and (part != "stability" or not timed))
        if options.quick:
            break
    median = f"; median {statistics.median(seconds):.1f} s" if seconds else ""
    print(f"\n{part}: {sum(passed)} of {len(passed)} passed{median}")


def main():
    parser = arguments(__doc__.splitlines()[0], data=True)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--only", action="append", default=[], help="run the cases whose names hold this")
    parser.add_argument("--first-seed", type=int, default=0, help="for the fresh and textbook samples")
    parser.add_argument("--time-limit", type=float, help="seconds a case; 60 by default, and 600 for large")
    parser.add_argument("--jobs", type=int, help="cores for the learner; all by default")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no part is called {min(unknown)}; choose from {', '.join(PARTS)}")
    gramloom.learn(["ab", "aabb"])  # compiles the kernels
    for part in options.parts or PARTS:
        run(part, options)
    print(f"\nPeak memory: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
