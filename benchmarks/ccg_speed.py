"""Time categorial parsing beside NLTK, and learning from 10,000 sentences."""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from common import arguments, cpu_seconds, header, peak_megabytes, row

from gramloom.categorial import CCGParser, learn, load_lexicon, sample
from gramloom.categorial.learning.experiments import nouns_of, shuffle_some

ENGLISH = Path(__file__).parents[1] / "examples" / "ccg" / "english.ccg"


def nltk_chart(lexicon, words):
    """NLTK lists its derivations only when asked, so this builds the chart and no more."""
    from nltk.ccg import chart
    from nltk.ccg.lexicon import fromstring

    parser = chart.CCGChartParser(fromstring(str(lexicon)), chart.DefaultRuleSet)
    return cpu_seconds(lambda: parser.parse(words))[0]


def count_and_best(parser, words):
    parses = parser.parse(words)
    return parses.count, parses.best


def time_parsing(lexicon, name, words):
    used = CCGParser(lexicon, "all")
    ours = [
        cpu_seconds(work, 5)[0]
        for work in (
            lambda: CCGParser(lexicon, "all").parse(words),
            lambda: used.parse(words),
            lambda: count_and_best(CCGParser(lexicon, "all"), words),
        )
    ]
    began = time.perf_counter()
    command = [sys.executable, "-m", "gramloom", "ccg", "parse", ENGLISH, " ".join(words), "--rules", "all"]
    subprocess.run(command, check=True, capture_output=True)
    wall = time.perf_counter() - began
    peer = nltk_chart(lexicon, words) if len(words) <= 25 else None
    compared = [f"{peer * 1000:.2f} ms", f"{peer / ours[2]:.1f}"] if peer else ["", ""]
    row(name, len(words), *(f"{seconds * 1000:.2f} ms" for seconds in ours), f"{wall:.2f} s", *compared)


def time_learning(lexicon, copies, sentences):
    """`copies` words stand in for each word of an open class, with Zipf's frequencies."""
    entries = [
        replace(entry, word=f"{entry.word}{number}", weight=1 / (number + 1))
        for entry in lexicon.entries
        for number in range(1 if entry.word in ("a", "the", "with") else copies)
    ]
    target = replace(lexicon, entries=tuple(entries))
    corpus = shuffle_some(sample(target, sentences), 0.05, seed=0)
    seconds, result = cpu_seconds(lambda: learn(corpus, nouns_of(target)), 1)
    wrong = sum(finding.category not in target.categories(finding.word) for finding in result.findings)
    row(
        sentences,
        len(target.words),
        len(result.findings),
        wrong,
        f"{seconds:.1f} s",
        f"{peak_megabytes():.0f} MB",
    )


if __name__ == "__main__":
    quick, english = arguments(__doc__).parse_args().quick, load_lexicon(ENGLISH)
    header("sentences", "words", "entries", "wrong", "time", "peak memory")
    for copies in 1, 200:
        time_learning(english, copies, 500 if quick else 10_000)
    header(
        "sentence", "words", "new parser", "used parser", "new, count and best", "command", "NLTK", "ratio"
    )
    for phrases in [7] if quick else [0, 1, 7, 19]:
        time_parsing(english, "attachments", ("Peter saw a book" + " with a telescope" * phrases).split())
    for length in [25] if quick else [25, 60]:
        time_parsing(english, "sampled", sample(english, 1, length=length)[0].split())
