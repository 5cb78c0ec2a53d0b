"""Every set of rules in Chomsky normal form of a given size: counted, listed and tested on strings.

A set is a skeleton of rules A -> B C, with a lexicon of rules A -> t. Skeletons are listed with their
non-terminals numbered in order of first mention, which skips most renamings and all unreachable symbols.
All the lexicons of a skeleton are tested at once, each as one bit of an integer.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from math import comb
from typing import NamedTuple, TypeAlias

Binary: TypeAlias = tuple[int, int, int]  # head, left, right
Lexicon: TypeAlias = tuple[tuple[int, int], ...]  # pairs of head and terminal
Word: TypeAlias = tuple[int, ...]


class Family(NamedTuple):
    """The rule sets of one size that have one skeleton. Bit i of a mask stands for `lexicons[i]`."""

    skeleton: tuple[Binary, ...]
    lexicons: list[Lexicon]
    spans: dict[Word, list[int]]  # for each string met so far, the mask of each non-terminal that derives it

    def derive(self, word: Word) -> list[int]:
        if (found := self.spans.get(word)) is None:
            found = self.spans[word] = [0] * len(self.spans[0,])
            for cut in range(1, len(word)):
                before, after = self.derive(word[:cut]), self.derive(word[cut:])
                for head, left, right in self.skeleton:
                    found[head] |= before[left] & after[right]
        return found


class _Stage(NamedTuple):
    """A skeleton under construction."""

    last: Binary
    mentioned: int
    heads: int
    missing: int


class RuleSets:
    """The sets of `size` rules over at most `most` non-terminals that have a rule for every terminal."""

    def __init__(self, size: int, terminals: int, most: int) -> None:
        self.size, self.terminals, self.most = size, terminals, most
        self._steps, self._skeleton_counts = cache(self._next), cache(self._count)
        self._lexicons = cache(self._list_lexicons)

    def count(self) -> int:
        return sum(
            skeletons * self._count_lexicons(nonterminals, lexical)
            for lexical in range(self.terminals, self.size + 1)
            for nonterminals, skeletons in self._skeleton_counts(self._start(lexical), lexical).items()
        )

    def __iter__(self) -> Iterator[Family]:
        for lexical in range(self.size, self.terminals - 1, -1):
            pending: list[tuple[tuple[Binary, ...], _Stage]] = [((), self._start(lexical))]
            while pending:
                skeleton, stage = pending.pop()
                if stage.missing:
                    pending += [((*skeleton, step.last), step) for step in self._steps(stage, lexical)]
                else:
                    lexicons, spans = self._lexicons(stage.mentioned, lexical)
                    yield Family(skeleton, lexicons, spans.copy())

    def _start(self, lexical: int) -> _Stage:
        return _Stage((-1, 0, 0), 1, 0, self.size - lexical)

    def _next(self, stage: _Stage, lexical: int) -> list[_Stage]:
        last, known, heads, missing = stage
        steps = (
            _Stage(
                (head, left, right), max(known, left + 1, right + 1), heads + (head > last[0]), missing - 1
            )
            for head in range(max(last[0], 0), known)
            for left in range(known + 1)
            for right in range(max(known, left + 1) + 1)
            if (head, left, right) > last
        )
        # Every non-terminal needs a rule of its own.
        return [
            step for step in steps if step.mentioned <= min(self.most, step.heads + step.missing + lexical)
        ]

    def _count(self, stage: _Stage, lexical: int) -> Counter[int]:
        """How many ways there are to finish a skeleton, by its number of non-terminals."""
        if not stage.missing:
            return Counter([stage.mentioned])
        return sum((self._skeleton_counts(step, lexical) for step in self._steps(stage, lexical)), Counter())

    def _count_lexicons(self, nonterminals: int, size: int) -> int:
        return sum(
            (-1) ** absent
            * comb(self.terminals, absent)
            * comb(nonterminals * (self.terminals - absent), size)
            for absent in range(self.terminals + 1)
        )

    def _list_lexicons(self, nonterminals: int, size: int) -> tuple[list[Lexicon], dict[Word, list[int]]]:
        lexicons: list[Lexicon] = [()]
        for terminal in range(self.terminals):
            later = self.terminals - terminal - 1
            lexicons = [
                (*lexicon, *((head, terminal) for head in heads))
                for lexicon in lexicons
                for count in range(
                    max(1, size - len(lexicon) - later * nonterminals), size - len(lexicon) - later + 1
                )
                for heads in combinations(range(nonterminals), count)
            ]

        def mask(rule: tuple[int, int]) -> int:
            return int("0" + "".join("01"[rule in lexicon] for lexicon in reversed(lexicons)), 2)

        return lexicons, {
            (t,): [mask((head, t)) for head in range(nonterminals)] for t in range(self.terminals)
        }

    def widest(self) -> int:
        """The most lexicons that one skeleton has, all of which are in memory at once."""
        return max(
            self._count_lexicons(nonterminals, lexical)
            for lexical in range(self.terminals, self.size + 1)
            for nonterminals in self._skeleton_counts(self._start(lexical), lexical)
        )
