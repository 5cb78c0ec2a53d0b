"""Recall, precision, queries and time on real input formats, with an oracle and without one."""

import random
import time

import lark
from common import arguments, header, one_edit, peak_megabytes, row
from format_samples import FORMATS, documents, json_document, verdict

import gramloom
from gramloom.formats.grammars.lark_writer import write_lark
from gramloom.grammar.notation import show_rules

BUDGETS = {"arith": 350, "fol": 20_000, "json": 4_000, "lisp": 2_400, "mathexpr": 18_000, "tinyc": 10_000}
BUDGETS |= {"while": 15_000, "xml": 5_500}
QUICK = ["arith", "json", "real JSON"]


def problem(name, options):
    """Examples to learn from with an oracle, other valid texts, and the oracle."""
    if name in FORMATS:
        texts = documents(name, 440, options.seed)
        return texts[400:], texts[:400], FORMATS[name][1]
    folder = options.data / "formats" / name
    train, test = (gramloom.load_samples(folder / f"{part}.jsonl").texts for part in ("train", "test"))
    return train, test, verdict(lark.Lark((folder / "oracle.lark").read_text(), parser="lalr").parse)


def share(verdicts):
    verdicts = list(verdicts)
    return f"{sum(verdicts) / len(verdicts):.3f}"


def equal_weight_sample(grammar, test, count):
    """Distinct sentences, with every derivation equally likely, at lengths drawn from the test texts'."""
    rng, found = random.Random(0), {}
    lengths = sorted(map(len, test))
    bands = [
        (lengths[at], lengths[min(at + len(lengths) // 10, len(lengths) - 1)])
        for at in range(0, len(lengths), len(lengths) // 10)
    ]
    for attempt in range(10):
        drawn = [
            text for band in bands for text in gramloom.sample(grammar, count // 10, attempt, length=band)
        ]
        found |= dict.fromkeys(rng.sample(drawn, len(drawn)))
        if len(found) >= count:
            break
    return list(found)[:count]


def show(options, result, missed, wrong):
    if options.show:
        print(show_rules(result.grammar, weights=False)[:6000])
        print("missed:", sorted(missed, key=len)[:3], "\nwrongly accepted:", sorted(wrong, key=len)[:4])


def with_oracle(name, options):
    train, test, accepts = problem(name, options)
    test, asking = test[:200] if name in FORMATS else test, 0.0

    def oracle(text):
        nonlocal asking
        began = time.process_time()
        answer = accepts(text)
        asking += time.process_time() - began
        return answer

    began = time.process_time()
    result = gramloom.learn(train, oracle=oracle, seed=options.seed, jobs=1)
    seconds = time.process_time() - began - asking
    parsed = gramloom.Parser(result.grammar).accepts_all(test)
    drawn = equal_weight_sample(result.grammar, test, 200 if options.quick else 1_000)
    valid = list(map(accepts, drawn))
    exported = (
        share(map(verdict(lark.Lark(write_lark(result.grammar)).parse), test[::10])) if options.lark else ""
    )
    figures = share(parsed), share(valid), exported, f"{result.queries:,}", f"{BUDGETS.get(name, '')}"
    row(name, *figures, len(result.grammar.rules), f"{seconds:.1f}")
    show(
        options,
        result,
        [t for t, p in zip(test, parsed) if not p],
        [t for t, v in zip(drawn, valid) if not v],
    )


def without_oracle(name, options):
    _, texts, accepts = problem(name, options)
    texts = list(dict.fromkeys(texts))
    train, test = texts[:200], texts[200:]
    began = time.process_time()
    result = gramloom.learn(train, seed=options.seed, jobs=1, time_limit=options.time_limit)
    seconds = time.process_time() - began
    rng, alphabet = random.Random(0), sorted(set("".join(texts)))
    edits = (
        "".join(one_edit(rng.choice(test), alphabet, rng)) for _ in range(300 if options.quick else 1_500)
    )
    invalid = [text for text in edits if not accepts(text)]
    parser = gramloom.Parser(result.grammar)
    parsed, passed = parser.accepts_all(test), parser.accepts_all(invalid)
    row(
        name,
        share(parsed),
        f"{result.recall:.2f}",
        share(passed),
        len(result.grammar.rules),
        f"{seconds:.1f}",
    )
    show(
        options, result, [t for t, p in zip(test, parsed) if not p], [t for t, p in zip(invalid, passed) if p]
    )


def at_scale(options):
    rng = random.Random(options.seed)
    large = (text for _ in range(10_000) if 8_000 < len(text := json_document(rng, width=400)) < 12_000)
    cases = {
        "1,000 documents": documents("real JSON", 1_100, options.seed),
        "30 of 10 kB": [next(large) for _ in range(60)],
    }
    for (title, texts), count in zip(cases.items(), (1_000, 30)):
        for oracle in (None, FORMATS["real JSON"][1]):
            began = time.process_time()
            result = gramloom.learn(texts[:count], oracle=oracle, jobs=1)
            seconds, recall = (
                time.process_time() - began,
                share(gramloom.Parser(result.grammar).accepts_all(texts[count:])),
            )
            row(
                title,
                "yes" if oracle else "no",
                recall,
                result.stopped,
                f"{seconds:.1f}",
                f"{peak_megabytes():.0f}",
            )
            show(options, result, [], [])


def main():
    parser = arguments(__doc__, data=True)
    parser.add_argument("--only", nargs="+", help="the formats to run")
    parser.add_argument(
        "--parts", nargs="+", default=["oracle", "alone", "scale"], help="oracle, alone or scale"
    )
    parser.add_argument(
        "--lark", action="store_true", help="also parse every tenth test text with the Lark export"
    )
    parser.add_argument("--show", action="store_true", help="print each grammar and its shortest errors")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time-limit", type=float, default=600, help="for each run without an oracle")
    options = parser.parse_args()
    names = options.only or (QUICK if options.quick else [*BUDGETS, *FORMATS])
    gramloom.learn(
        ["ab", "aabb"], oracle=lambda text: text.count("a") == text.count("b")
    )  # compiles the kernels
    if "oracle" in options.parts:
        header("format", "recall", "precision", "Lark's recall", "queries", "budget", "alternatives", "CPU s")
        for name in names:
            with_oracle(name, options)
    if "alone" in options.parts:
        header("format", "recall", "estimated", "invalid edits accepted", "alternatives", "CPU s")
        for name in names:
            without_oracle(name, options)
    if "scale" in options.parts and not (options.quick or options.only):
        header("JSON examples", "oracle", "recall", "stopped", "CPU s", "peak MB so far")
        at_scale(options)


if __name__ == "__main__":
    main()
