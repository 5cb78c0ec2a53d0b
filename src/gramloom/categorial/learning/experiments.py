"""The three experiments of Yao, Ma, Duarte and Çöltekin (2009), each with what the learner is given."""

import random
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any, NamedTuple

from gramloom.categorial.core.lexicon import Lexicon
from gramloom.categorial.io.conversion import sample
from gramloom.categorial.io.notation import read_lexicon
from gramloom.categorial.learning.learner import LearnedLexicon, learn
from gramloom.categorial.parsing.parser import CCGParser
from gramloom.errors import GramloomError
from gramloom.formats.percentages import percent
from gramloom.runtime.parallel.tasks import completed

_TARGET = {
    "NP": "Peter Mary",
    "N": "book telescope",
    "N/N": "big colorless",
    "NP/N": "a the",
    r"S\NP": "run sleep",
    r"(S\NP)/NP": "saw read",
    r"((S\NP)/NP)/NP": "give",
    r"(S\NP)\(S\NP)": "furiously",
    r"(N\N)/NP": "with",
    r"(NP\NP)/NP": "with",
    r"((S\NP)\(S\NP))/NP": "with",
}
_PROBES = 300  # sentences sampled to compare two languages, enough to show a 1% difference


class Check(NamedTuple):
    """The readings of a sentence that the learner never saw, and how many it should have."""

    sentence: str
    readings: int
    expected: int


class Recovery(NamedTuple):
    """A learned lexicon against its target. The rates are shares of sentences sampled from one and not the other."""

    right: list[str]
    wrong: list[str]
    missed: list[str]
    overgeneration: float
    undergeneration: float


@dataclass(frozen=True)
class Experiment:
    name: str
    given: Lexicon
    training: list[str]
    learned: LearnedLexicon
    checks: list[Check]
    recovery: Recovery | None = None

    @property
    def passed(self) -> bool:
        recovered = not self.recovery or (not self.recovery.wrong and len(self.recovery.missed) <= 1)
        return recovered and all(check.readings == check.expected for check in self.checks)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "given": list(map(str, self.given.entries)),
            "goals": list(map(str, self.given.goals)),
            "training": self.training,
            "learned": self.learned.to_json(),
            "checks": [check._asdict() for check in self.checks],
            "recovery": self.recovery and self.recovery._asdict(),
            "passed": self.passed,
        }

    def __str__(self) -> str:
        lines = [
            f"== {self.name}: {'passed' if self.passed else 'failed'} ==",
            f"given: {', '.join(map(str, self.given.entries))}",
            f"goals: {', '.join(map(str, self.given.goals))}"
            + (" (each sentence says which)" if len(self.given.goals) > 1 else ""),
            f"training: {len(self.training)} sentences, such as: {'; '.join(self.training[:3])}",
            "",
            str(self.learned),
            "",
        ]
        if found := self.recovery:
            lines += [
                f"target entries found: {len(found.right)} of {len(found.right) + len(found.missed)}",
                f"missed: {', '.join(found.missed) or 'none'}",
                f"wrong: {', '.join(found.wrong) or 'none'}",
                f"over-generation: {percent(found.overgeneration)}; "
                f"under-generation: {percent(found.undergeneration)}",
            ]
        for sentence, readings, expected in self.checks:
            verdict = f"accepted, readings: {readings}" if readings else "rejected"
            lines.append(f"unseen: {'' if expected else '*'}{sentence}: {verdict}")
        return "\n".join(lines)


def _lexicon(words: dict[str, str], header: str = "") -> Lexicon:
    lines = [f"{word} => {category}" for category, listed in words.items() for word in listed.split()]
    return read_lexicon("\n".join([header, *lines]))


def target_lexicon() -> Lexicon:
    """The source's artificial grammar."""
    return _lexicon(_TARGET)


def nouns_of(lexicon: Lexicon) -> Lexicon:
    """Only the entries whose category is NP or N."""
    nouns = tuple(entry for entry in lexicon.entries if entry.category.name in ("NP", "N"))
    return replace(lexicon, entries=nouns, declared=tuple(lexicon.atoms))


def shuffle_some(sentences: list[str], share: float, seed: int) -> list[str]:
    """The sentences, with the words of a `share` of them in random order."""
    if not 0 <= share <= 1:
        raise GramloomError(f"the share of shuffled sentences is {share}; give 0 to 1")
    chance, result = random.Random(seed), list(sentences)
    for at in chance.sample(range(len(result)), round(share * len(result))):
        words = result[at].split()
        result[at] = " ".join(chance.sample(words, len(words)))
    return result


def compare(learned: Lexicon, target: Lexicon, given: Lexicon, seed: int = 0) -> Recovery:
    ours, theirs = (
        {str(e) for e in each.entries} - set(map(str, given.entries)) for each in (learned, target)
    )

    def rejected(source: Lexicon, judge: Lexicon) -> float:
        accepts = CCGParser(judge, "application").accepts
        return sum(not accepts(sentence) for sentence in sample(source, _PROBES, seed)) / _PROBES

    rates = (rejected(learned, target), rejected(target, learned)) if ours else (0.0, 1.0)
    return Recovery(sorted(ours & theirs), sorted(ours - theirs), sorted(theirs - ours), *rates)


def _run(
    name: str, given: Lexicon, training: Iterable[str], tests: dict[str, int], paper: bool
) -> Experiment:
    unseen = {sentence.lower() for sentence in tests}
    training = [line for line in training if line.partition(" => ")[0].lower() not in unseen]
    learned = learn(training, given, paper=paper)
    if learned.stopped == "interrupted":
        raise KeyboardInterrupt  # half a lexicon would be reported as a failed experiment
    parser = CCGParser(learned.lexicon)
    checks = [
        Check(s, parser.parse(s).count if parser.accepts(s) else 0, wanted) for s, wanted in tests.items()
    ]
    return Experiment(name, given, training, learned, checks)


def artificial(paper: bool = False, seed: int = 0, sentences: int = 200, shuffled: float = 0.0) -> Experiment:
    """Recover a recursive, ambiguous lexicon from its sentences and its nouns."""
    target = target_lexicon()
    training = shuffle_some(sample(target, sentences, seed), shuffled, seed)
    result = _run(
        "artificial", nouns_of(target), training, {"Peter saw Mary with a big big telescope": 2}, paper
    )
    return replace(result, recovery=compare(result.learned.lexicon, target, result.given, seed + 1_000_003))


def fronting(paper: bool = False) -> Experiment:
    """Front the main clause's auxiliary, having seen no question with a relative clause."""
    names, adjectives = ["Peter", "Mary"], ["awake", "sleepy", "happy"]
    given = _lexicon({"NP": " ".join(names), "ADJ": " ".join(adjectives)}, "# gramloom goals: S[dcl], S[q]")
    forms = ["{0} is {1} => S[dcl]", "Is {0} {1} => S[q]", "{0} who is {2} is {1} => S[dcl]"]
    fillings = [(name, a, b) for name in names for a in adjectives for b in adjectives if a != b]
    training = dict.fromkeys(form.format(*filling) for filling in fillings for form in forms)
    tests = {"Is Peter who is sleepy awake": 1, "Is Peter who sleepy is awake": 0}
    return _run("fronting", given, training, tests, paper)


def word_order(paper: bool = False) -> Experiment:
    """Put three auxiliaries in order, having seen two at most."""
    verbs = [("go", "gone", "going"), ("eat", "eaten", "eating"), ("fall", "fallen", "falling")]
    words = {f"S[{form}]\\NP": " ".join(each) for form, each in zip(["b", "pt", "ng"], zip(*verbs))}
    given = _lexicon({"NP": "I", **words}, "# gramloom goals: S[dcl]")
    forms = ["should {0}", "have {1}", "am {2}", "have been {2}", "should have {1}", "should be {2}"]
    training = [f"I {form.format(*verb)}" for verb in verbs for form in forms]
    tests = {
        "I should have been going": 1,
        "I have should been going": 0,
        "I be going": 0,
        "I should am going": 0,
    }
    return _run("order", given, training, tests, paper)


def run_experiments(
    name: str = "all",
    *,
    paper: bool = False,
    seed: int = 0,
    sentences: int = 200,
    shuffled: float = 0.0,
    executor: Executor | None = None,
) -> list[Experiment]:
    """One experiment, or all. With `executor`, each is a task there."""
    every = {
        "artificial": partial(artificial, paper, seed, sentences, shuffled),
        "fronting": partial(fronting, paper),
        "order": partial(word_order, paper),
    }
    runs = list(every.values()) if name == "all" else [every[name]]
    done = dict(completed(call, runs, executor) if executor else enumerate(map(call, runs)))
    return [done[number] for number in range(len(runs))]
