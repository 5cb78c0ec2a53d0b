"""How good a learned grammar is, as far as the examples and an oracle can tell."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gramloom.errors import GramloomError, LimitError
from gramloom.grammar.model import CharClass, Grammar
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.oracles.asking import Oracle
from gramloom.parsing.parser import Parser
from gramloom.parsing.sampling import sample

_STEPS_PARSED = 1_000_000  # a report's estimates must be quick beside the learning
_MOST_DELETIONS, _MOST_DAMAGED = 600, 200  # most deletions in a comment or a string do no damage
_LONGEST_DAMAGED = 50_000  # characters of an example among which the deleted piece is chosen
_LEAST_SAMPLES, _MOST_SAMPLES = 50, 1_000  # for a precision within about 14 and 3 points


class Precision(NamedTuple):
    """Of `asked` distinct random sentences the oracle accepted `accepted`. `counterexample` is the shortest other."""

    accepted: int
    asked: int
    counterexample: str | None


def _spread(texts: Sequence[str]) -> Sequence[str]:
    return texts[:: 1 + 10 * sum(map(len, texts)) // _STEPS_PARSED]


def derivations(parser: Parser, texts: Sequence[str]) -> Iterator[list[int]]:
    """Those of an even spread of `texts`, as many as are quick to find. A text with none has an empty one."""
    spent = 0
    for text in _spread(texts):
        try:
            yield parser.derivation(text)
        except LimitError:
            yield []
            return
        except GramloomError:
            yield []
        if (spent := spent + parser.work(text)) > 4 * _STEPS_PARSED:
            return


def estimated_recall(grammar: Grammar, counts: Mapping[str, int]) -> float:
    """The share of the examples that need no alternative of their own, which is Good and Turing's estimate."""
    texts = list(counts)
    parser = bounded_parser(grammar, texts)
    rules = parser.plain.rules
    # How often something repeats is no novelty.
    repeats = {r.head for r in rules if r.head >= parser.plain.named and r.body[:1] == (r.head,)}
    used = [
        (set(derivation), counts[text])
        for text, derivation in zip(_spread(texts), derivations(parser, texts))
    ]
    users = Counter[int]()
    for numbers, count in used:
        users.update(dict.fromkeys(numbers, count))
    foreseen = (
        count for ns, count in used if ns and all(users[n] > 1 or rules[n].head in repeats for n in ns)
    )
    return sum(foreseen) / sum(count for _, count in used)


def description_length(grammar: Grammar, texts: Sequence[str]) -> float:
    """The nats that it takes to state the rules, and then the texts with the weights that suit them best."""
    parser = bounded_parser(grammar, texts)
    plain, found = parser.plain, list(derivations(parser, texts))
    uses, totals = Counter(number for derivation in found for number in derivation), Counter[int]()
    for number, count in uses.items():
        totals[plain.rules[number].head] += count
    data = sum(len(text) for text, d in zip(texts, found) if not d) * math.log(len(set("".join(texts))) + 1)
    for number, count in uses.items():
        rule = plain.rules[number]
        classes = sum(
            math.log(min(len(symbol), 100)) for symbol in rule.body if isinstance(symbol, CharClass)
        )
        data += count * (math.log(totals[rule.head] / count) + classes)
    size = sum(
        1 + sum(1 if isinstance(s, int) else plain.width(s) for s in rule.body) for rule in plain.rules
    )
    symbols = len(plain.names) + len(set("".join(texts)))
    return size * math.log(symbols) + data * len(texts) / len(found)


def measured_precision(grammar: Grammar, oracle: Oracle, seed: int) -> Precision | None:
    """On the distinct sentences that `sample` prints. None if there is none, or no query is left."""
    count = int(min(max(len(oracle.answers) // 3, _LEAST_SAMPLES), _MOST_SAMPLES, oracle.left * 2 / 3))
    try:
        texts = list(dict.fromkeys(sample(grammar, 3 * count, seed)))[:count]
    except GramloomError:  # the grammar still checks texts, and must not be lost with its report
        return None
    with oracle.stage(1):
        oracle.verdicts(texts)
    asked = [text for text in texts if text in oracle.answers]
    wrong = [text for text in asked if not oracle.answers[text]]
    if not asked:
        return None
    return Precision(len(asked) - len(wrong), len(asked), min(wrong, key=len, default=None))


def measured_leak(
    grammar: Grammar | None, texts: Sequence[str], oracle: Oracle, seed: int
) -> tuple[int, int] | None:
    """How many the grammar accepts, and how many there are, of the examples that one deletion makes invalid."""
    rng, damaged = random.Random(seed), list[str]()
    room = int(min(max(len(oracle.answers) // 10, _LEAST_SAMPLES // 2), _MOST_DELETIONS))
    with oracle.stage(1):
        for text in rng.choices(texts, k=room if grammar else 0):
            if len(damaged) < _MOST_DAMAGED and (
                pieces := list(re.finditer(r"\w+|\S", text[:_LONGEST_DAMAGED]))
            ):
                piece = rng.choice(pieces)
                if not oracle.accepts(edited := text[: piece.start()] + text[piece.end() :]):
                    damaged.append(edited)
    if not grammar or not (damaged := list(dict.fromkeys(damaged))):
        return None
    return sum(bounded_parser(grammar, damaged).accepts_all(damaged)), len(damaged)
