"""Making rules as general as a teacher allows. Every step keeps all that the grammar derived before."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice, product
from typing import NamedTuple

from gramloom.induction.brackets import Brackets
from gramloom.induction.rules import START, common_prefix, is_terminal
from gramloom.induction.scannerless.incremental import trials
from gramloom.induction.scannerless.incremental.conjecture import Conjecture
from gramloom.induction.scannerless.incremental.partial_parses import PartialParses

# Whether all of these strings are sentences.
Teacher = Callable[[Sequence[str]], bool]

_LONGEST_RULE = 400  # symbols; the partial parses of a body take cubic time
_DRAWN, _DRAWN_ASKED = 60, 20  # random sentences to test a rule, and how many new ones are queries
_WIDEST_ITEM = 12  # symbols that a list's item may reach to either side of a difference
_FACTORINGS_TRIED = 4  # each generalises the whole grammar again


class Generaliser:
    def __init__(
        self,
        conjecture: Conjecture,
        teacher: Teacher,
        brackets: Brackets[str],
        space: str,
        negatives: Sequence[str],
        tick: Callable[[], None],
    ) -> None:
        self.conjecture = conjecture
        self._teacher, self._brackets, self._negatives, self._tick = teacher, brackets, negatives, tick
        self._space = space
        self._refused: set[str] = set()
        self._fresh = map(chr, count(ord(max(conjecture.bodies, default=START)) + 1))

    def add(self, sentence: str) -> None:
        before = self.conjecture
        if before.rules:
            self.conjecture = before.edited([], [START + sentence])
        else:
            inner = next(self._fresh)
            self.conjecture = Conjecture([START + inner, inner + sentence])
        self._settle()
        done = set(before.rules)
        while rule := next((rule for rule in self.conjecture.rules if rule not in done), None):
            done.add(rule)
            self._factor(rule)

    def _settle(self) -> None:
        met = set(self.conjecture.rules)
        changed = True
        while changed:
            changed = False
            for rule in reversed(list(self.conjecture.rules)):
                while rule in self.conjecture.rules and (better := self._improve(rule, met)):
                    rule, changed = better, True

    def _improve(self, rule: str, met: set[str]) -> str | None:
        """Replace `rule` by one that implies it, and return that."""
        self._tick()
        head, body = rule[0], rule[1:]
        if len(body) > _LONGEST_RULE:
            return None
        spans = self.conjecture.spans_of(rule)
        if spans.derives(head):
            self.conjecture = self.conjecture.edited([rule], []).trimmed()
            return None
        for candidate, place in wider_rules(self.conjecture, spans, head, self._brackets):
            if candidate in met or candidate in self._refused or candidate[1:] == candidate[0]:
                continue
            self._tick()
            conjecture = self.conjecture.edited([rule], [candidate])
            if self._holds(conjecture, candidate, place):
                met.add(candidate)
                self.conjecture = conjecture.trimmed()
                return candidate
            self._refused.add(candidate)
        return None

    def _holds(self, conjecture: Conjecture, rule: str, place: int | None) -> bool:
        rng, novel = random.Random(rule.encode("utf-8", "surrogatepass")), []
        # Most candidates fail at the first test, so the others are not even parsed until it has passed.
        for test in dict.fromkeys(trials.planned(conjecture, rule, place, rng)):
            if not self.conjecture.accepts(test):
                novel.append(test)
                if len(novel) == 1 and not self._teacher(novel):
                    return False
        if conjecture.accepted(self._negatives) or not self._teacher(novel[1:]):
            return False
        drawn = list(dict.fromkeys(islice(trials.at_random(conjecture, rule, rng), _DRAWN)))
        known = set(self.conjecture.accepted(drawn))
        return self._teacher(
            [test for test in drawn if test not in known][: min(len(conjecture.rules), _DRAWN_ASKED)]
        )

    def _factor(self, rule: str) -> None:
        """Give the place where `rule` differs from a sibling a non-terminal, if that leads anywhere."""
        before, fallback = self.conjecture, None
        if rule not in before.rules:
            return
        frames = [frame for body in before.bodies[rule[0]] for frame in self._frames(rule[1:], body)]
        frames.sort(key=lambda frame: frame.rank)
        for left, own, other, right, _ in frames[:_FACTORINGS_TRIED]:
            new, old = next(self._fresh), [rule, rule[0] + left + other + right]
            self.conjecture = before.edited(old, [rule[0] + left + new + right, new + other, new + own])
            try:
                self._settle()
            finally:
                tried, self.conjecture = self.conjecture, before
            if len(tried.uses(new)) > 1 or (
                new not in tried.bodies and len(tried.rules) <= len(before.rules)
            ):
                self.conjecture = tried
                return
            if not fallback and ((left and right) or len(own + other) == 2):
                fallback = tried
        self.conjecture = fallback or before

    def _frames(self, first: str, second: str) -> list["_Frame"]:
        """The widest x and y such that the bodies are x u y and x v y, with u and v balanced and not empty."""
        before, after = len(common_prefix([first, second])), len(common_prefix([first[::-1], second[::-1]]))
        if first == second or not before + after or max(len(first), len(second)) > _LONGEST_RULE:
            return []
        levels, frames = [self._brackets.levels(body) for body in (first, second)], []
        for i, j in product(
            range(max(0, before - _WIDEST_ITEM), before + 1), range(max(0, after - _WIDEST_ITEM), after + 1)
        ):
            own, other = first[i : len(first) - j], second[i : len(second) - j]
            if (
                i + j
                and i + j < min(len(first), len(second))
                and all(level[i] == level[-1 - j] for level in levels)
            ):
                short, long = sorted((own, other), key=len)
                listed = len(long) >= 2 * len(short) and long.startswith(short) and long.endswith(short)
                listed &= self._space not in (short[0], short[-1])
                # A list's items are as wide as they can be, and other differences as narrow.
                rank = (-(i + j + len(short)), -len(short), -i) if listed else (-(i + j), 0, -i)
                frames.append(_Frame(first[:i], own, other, first[len(first) - j :], rank))
        frames.sort(key=lambda frame: frame.rank)
        return frames[:1] + [frame for frame in frames[1:2] if frame.rank[:2] == frames[0].rank[:2]]


def wider_rules(
    conjecture: Conjecture, spans: PartialParses, head: str, brackets: Brackets[str]
) -> Iterator[tuple[str, int | None]]:
    """Rules that imply the one whose body `spans` has parsed.

    First come its cores under lower heads, then the rule with a part replaced, and that part's place.
    """
    body, levels = spans.text, brackets.levels(spans.text)
    breadth = {symbol: len(conjecture.below(symbol)) for symbol in conjecture.bodies}
    for symbol, begin, end in sorted(
        spans.holes(head), key=lambda hole: (hole[2] - hole[1], breadth[hole[0]])
    ):
        if levels[begin] == levels[end] and not _is_misplaced(conjecture, symbol, body[begin:end], brackets):
            yield symbol + body[begin:end], None
    for symbol, begin, end in sorted(spans.constituents(), key=lambda c: (c[1] - c[2], -breadth[c[0]])):
        if symbol != START:
            yield head + body[:begin] + symbol + body[end:], begin


def _is_misplaced(conjecture: Conjecture, head: str, body: str, brackets: Brackets[str]) -> bool:
    """A class of keywords is no home for a phrase, as `do S while` would be beside `if`, though it may fit."""
    levels, above = brackets.levels(body), conjecture.above(head) - {head}
    keywords = all(map(is_terminal, "".join(conjecture.bodies[head])))
    return keywords and len(body) > 1 and any(s in above and levels[at] < 0 for at, s in enumerate(body))


class _Frame(NamedTuple):
    left: str
    own: str
    other: str
    right: str
    rank: tuple[int, int, int]
