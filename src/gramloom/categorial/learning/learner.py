"""Learning the categories of unknown words from sentences, with the reason for each."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from html import escape
from itertools import takewhile
from typing import Any

from gramloom.categorial.core.category import Category
from gramloom.categorial.core.lexicon import Entry, Lexicon
from gramloom.categorial.core.words import Sentence
from gramloom.categorial.io.corpus import Example, read_examples
from gramloom.categorial.learning.explanations import Explanations, Finding, Unexplained
from gramloom.categorial.learning.local_search import search
from gramloom.categorial.learning.paper import learn_as_published
from gramloom.categorial.parsing.cky import MAX_WORDS
from gramloom.errors import GramloomError
from gramloom.formats.samples import Samples
from gramloom.formats.tables.html import Code, html_table
from gramloom.runtime.budget import Budget, StopReason
from gramloom.runtime.progress import Listener, ignore

_SECONDS_AFTER_INTERRUPT = 0.15  # so that Ctrl-C feels immediate


@dataclass(frozen=True)
class LearnedLexicon:
    """`lexicon` has the known entries and the `findings`.

    Attributes:
        unexplained: The sentences that still have no parse.
        sentences: How many sentences the figures are for.
        seconds: How long it took.
        stopped: Why it ended.
    """

    lexicon: Lexicon
    findings: tuple[Finding, ...]
    unexplained: tuple[Unexplained, ...]
    sentences: int
    seconds: float
    stopped: StopReason

    def summary(self) -> str:
        parsed = f"{self.sentences - len(self.unexplained):,} of {self.sentences:,} sentences parse"
        early = "" if self.stopped == "converged" else f" Stopped early: {self.stopped}."
        return f"Learned {len(self.findings):,} entries in {self.seconds:.1f} s; {parsed}.{early}"

    def to_json(self) -> dict[str, Any]:
        return {
            "entries": [finding._asdict() | {"category": finding.category.text} for finding in self.findings],
            "unexplained": [
                {"sentence": s, "reason": why, "line": at.line} for s, why, at in self.unexplained
            ],
            "sentences": self.sentences,
            "seconds": self.seconds,
            "stopped": self.stopped,
        }

    def __str__(self) -> str:
        rows = [Finding._fields, *(tuple(map(str, finding)) for finding in self.findings)]
        widths = [max(map(len, column)) for column in zip(*rows)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        rows = [
            (w, Code(c.text), rule, f"{support:,}", example) for w, c, rule, support, example in self.findings
        ]
        return f"<p>{escape(self.summary())}</p>{html_table(Finding._fields, rows)}"


def learn(
    sentences: Samples | Iterable[Sentence],
    known: Lexicon,
    *,
    paper: bool = False,
    time_limit: float | None = 600,
    progress: Listener = ignore,
) -> LearnedLexicon:
    """Find categories that make the sentences parse. Nothing is random.

    On Ctrl-C, the result has the entries so far, and its figures are for as many sentences as a moment allows.

    Args:
        sentences: Texts or lists of words. A text may tag a word as `word|category`, and end with `=> GOAL`.
        known: The entries to start from, with the goals and rules.
        paper: Use the source's learner.
        time_limit: Seconds after which to stop with the entries so far, or None.
        progress: Hears how many words have been revised.

    Args:
        sentences: Valid sentences.
        known: The entries to start from.
        time_limit: Stop after this many seconds.
        progress: Gets an event as the work goes on.
    """
    budget = Budget(time_limit)
    examples, known = read_examples(sentences, known)
    if not examples:
        raise GramloomError("there are no sentences to learn from; give one on each line")
    usable = [example for example in examples if len(example.words) <= MAX_WORDS]
    learned: Mapping[str, Iterable[Category]] = {}
    if paper:
        learned = learn_as_published(usable, known, budget)
    elif usable:
        learned = search(usable, known, budget, progress)
    stopped = budget.spent or "converged"
    explanations = Explanations(known, learned)
    counted = _fill(explanations, Counter(examples), budget)
    findings = explanations.findings()
    entries = [
        Entry(word, category, support, note=f"{rule}; as in: {example}")
        for word, category, rule, support, example in findings
    ]
    lexicon = replace(known, entries=(*known.entries, *entries))
    stopped = "interrupted" if budget.interrupted else stopped
    unexplained = explanations.unexplained(examples, lexicon)
    return LearnedLexicon(lexicon, findings, unexplained, counted, budget.seconds, stopped)


def _fill(explanations: Explanations, counts: Counter[Example], budget: Budget) -> int:
    """Add the sentences, or after Ctrl-C as many as a moment allows, and return their number."""
    waiting = dict(counts)
    try:
        if not budget.interrupted:
            for example in counts:
                explanations.add(example, waiting.pop(example))
    except KeyboardInterrupt:
        budget.interrupted = True
    ordered, deadline = _new_words_first(waiting), time.monotonic() + _SECONDS_AFTER_INTERRUPT
    for example in takewhile(lambda _: time.monotonic() < deadline, ordered):
        explanations.add(example, waiting.pop(example))
    return counts.total() - sum(waiting.values())


def _new_words_first(examples: Iterable[Example]) -> list[Example]:
    """From the shortest up, but with each word's shortest sentence before all others."""
    ordered = sorted(examples, key=lambda example: len(example.words))
    shortest = {word: example for example in reversed(ordered) for word in example.words}
    firsts = set(shortest.values())
    return sorted(ordered, key=lambda example: example not in firsts)
