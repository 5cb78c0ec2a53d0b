"""Learning the categories of unknown words from sentences, with the reason for each."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gramloom.categorial.category import Category
from gramloom.categorial.chart import MAX_WORDS, Combiner
from gramloom.categorial.corpus import Example, read_examples
from gramloom.categorial.forest import Forest
from gramloom.categorial.inference import name_rule
from gramloom.categorial.lexicon import Entry, Lexicon, Sentence
from gramloom.categorial.paper import learn_as_published
from gramloom.categorial.parser import CCGParser, build_derivation
from gramloom.categorial.search import search
from gramloom.errors import NOWHERE, GramloomError, Place
from gramloom.formats.samples import Samples
from gramloom.runtime.budget import Budget, StopReason
from gramloom.runtime.progress import Listener, ignore


class Finding(NamedTuple):
    """A learned entry. `support` counts the sentences that have a parse with it."""

    word: str
    category: Category
    rule: str
    support: int
    example: str


class Unexplained(NamedTuple):
    """A sentence that the learned lexicon does not parse."""

    sentence: str
    reason: str
    place: Place = NOWHERE


@dataclass(frozen=True)
class LearnedLexicon:
    """`lexicon` has the known entries and the `findings`."""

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


def learn(
    sentences: Samples | Iterable[Sentence],
    known: Lexicon,
    *,
    paper: bool = False,
    time_limit: float | None = 600,
    progress: Listener = ignore,
) -> LearnedLexicon:
    """Find categories that make the sentences parse. `paper` picks the source's learner. Neither is random."""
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
    findings, unexplained = _account(examples, known, {word: sorted(each) for word, each in learned.items()})
    entries = [
        Entry(word, category, support, note=f"{rule}; as in: {example}")
        for word, category, rule, support, example in findings
    ]
    lexicon = replace(known, entries=(*known.entries, *entries))
    return LearnedLexicon(lexicon, findings, unexplained, len(examples), budget.seconds, stopped)


def _account(
    examples: list[Example], known: Lexicon, learned: dict[str, list[Category]]
) -> tuple[tuple[Finding, ...], tuple[Unexplained, ...]]:
    """Each learned entry's rule, support and shortest example, and why other sentences do not parse."""
    combiner = Combiner(known.rules.context_free())
    vocabulary = {word for example in examples for word in example.words}
    options = {
        word: dict.fromkeys([*known.categories(word), *learned.get(word, ())], 1.0) for word in vocabulary
    }
    cells = {word: combiner.word(categories) for word, categories in options.items()}
    support: Counter[tuple[str, Category]] = Counter()
    clearest: dict[tuple[str, Category], tuple[tuple[bool, int], Example, int]] = {}
    shares: dict[tuple, list[dict[Category, float]]] = {}
    reasons: dict[Example, str] = {}

    def forest(example: Example, weights: list[dict[Category, float]]) -> Forest:
        chart = combiner.chart([combiner.word(each, at == 0) for at, each in enumerate(weights)])
        return Forest(combiner, chart, example.goals or known.goals, weights)

    for example, repeats in Counter(examples).items():
        words = example.words
        if len(words) > MAX_WORDS:
            reasons[example] = f"more than {MAX_WORDS} words"
        elif unknown := [word for word in dict.fromkeys(words) if not options[word]]:
            reasons[example] = f"no category found for {', '.join(unknown)}"
        else:
            if (key := (example.goals, *map(cells.__getitem__, words))) not in shares:
                shares[key] = forest(example, [options[word] for word in words]).shares()
            if not shares[key][0]:
                reasons[example] = "no parse"
            used = {(words[at], category): at for at, found in enumerate(shares[key]) for category in found}
            for entry, at in used.items():
                support[entry] += repeats
                rank = (len(shares[key][at]) > 1, len(words))
                if entry not in clearest or rank < clearest[entry][0]:
                    clearest[entry] = rank, example, at
    findings = []
    for word, category in sorted(entry for entry in support if entry[1] in learned.get(entry[0], ())):
        _, example, at = clearest[word, category]
        weights = [
            {category: 1.0} if place == at else options[each] for place, each in enumerate(example.words)
        ]
        derivation = build_derivation(next(forest(example, weights).ranked())[1], example.words)
        findings.append(
            Finding(word, category, name_rule(derivation, at), support[word, category], str(example))
        )
    # The lexicon's other rules, such as composition, may parse what application does not.
    entries = (*known.entries, *(Entry(finding.word, finding.category) for finding in findings))
    parsers = {
        g: CCGParser(replace(known, entries=entries, goals=g or known.goals))
        for g in {e.goals for e in reasons}
    }
    for example in [each for each, reason in reasons.items() if reason == "no parse"]:
        if parsers[example.goals].accepts(example.words):
            del reasons[example]
    return tuple(findings), tuple(Unexplained(str(e), reasons[e], e.place) for e in examples if e in reasons)
