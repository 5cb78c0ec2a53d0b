"""Tag and parse open text: train on LANGUAGE.train.txt of the Parallel Meaning Bank, and score on LANGUAGE.test.txt.

Every language in DATA/categorial is run. Settings were chosen on the development files.
"""

import time

from common import arguments, header, row

from gramloom import categorial as ccg


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def score(language, training, test):
    model, learning = timed(lambda: ccg.train(training))
    found, tagging = timed(lambda: ccg.evaluate(model, test))
    strict = ccg.evaluate(ccg.read_lexicon(str(model.lexicon)), test[:400])
    shares = found.coverage, found.accuracy, found.unknown_right / found.unknown_words, strict.coverage
    row(
        language,
        len(training),
        *(f"{x:.1%}" for x in shares),
        f"{learning:.1f}",
        f"{len(test) / tagging:.0f}",
    )


def additions(language, training, test):
    """With up to 400 tagged sentences, and up to 2,000 more of training without their categories."""
    size = min(400, len(training) // 2)
    plain = [[word for word, _ in sentence] for sentence in training[size : size + 2000]]
    model, tokens = ccg.train(training[:size]), [[(word, None) for word, _ in sentence] for sentence in test]
    true, cells = [category for sentence in test for _, category in sentence], []
    for each, infer in (model, False), (model, True), (ccg.train(training[:size], plain), True):
        found = list(each.analyse(tokens, infer))
        right = sum(a is b for a, b in zip((c for one in found for c in one.categories), true))
        cells.append(f"{sum(one.parsed for one in found) / len(test):.1%}, {right / len(true):.1%}")
    row(language, size, len(plain), *cells)


if __name__ == "__main__":
    options = arguments(__doc__, data=True).parse_args()
    corpora = {
        path.name.split(".")[0]: [
            ccg.load_tagged(str(path).replace(".train.", part)) for part in (".train.", ".test.")
        ]
        for path in sorted((options.data / "categorial").glob("*.train.txt"))[: 1 if options.quick else None]
    }
    ccg.evaluate(ccg.read_lexicon("a|n"), [(("a", ccg.read_category("N")),)])  # compiles
    header(
        "language",
        "training",
        "parsed",
        "words",
        "unknown words",
        "parsed strictly",
        "CPU s to train",
        "a CPU s",
    )
    for language, parts in corpora.items():
        score(language, *parts)
    header("language", "tagged", "untagged", "parsed, words", "with inference", "and untagged text")
    for language, parts in corpora.items():
        additions(language, *parts)
