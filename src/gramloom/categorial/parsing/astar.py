"""A* parsing over scored categories, after Lewis and Steedman (2014): the cheapest parse, without a full chart.

Each word's best category costs 0, so the estimate for the words outside a phrase is 0 too.
"""

import heapq
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

from gramloom.categorial.core.category import Category, fits
from gramloom.categorial.core.combinators import CONJUNCT, RAISED, Rules, State
from gramloom.categorial.parsing.derivation import Derivation

# In nats, roughly as rare as each rule is in treebanks. Application, coordination and N => NP are free.
_RULE_COSTS = {"lex": 2.0, ">T": 2.0, "<T": 4.0, ">B": 1.0, "<B": 1.0, ">Bx": 2.0, "<Bx": 0.5}
_RULE_COSTS |= dict.fromkeys([">S", "<S", ">Sx", "<Sx"], 3.0)
_OTHER_GOAL = 3.0  # for a sentence that fits only a later goal, such as NP
_PIECE = 2.0  # for each phrase of a sentence that has no parse
_MOST_PHRASES, _SPARE_PHRASES = 60, 200  # for each word, and in all; a parse found later is seldom right

# Its cost, a number that breaks ties, its start and end, its state's number, and its rule and parts.
_Phrase: TypeAlias = tuple[float, int, int, int, int, str, Any, Any]
_Steps: TypeAlias = tuple[
    tuple[float, int, str], ...
]  # each with its cost, the state that it makes, and its rule


class Analysis(NamedTuple):
    """A sentence's best parse as the only one of `pieces` or, unless `parsed`, the best phrases that cover it."""

    pieces: tuple[Derivation, ...]
    parsed: bool
    cost: float

    @property
    def categories(self) -> list[Category]:
        return [leaf.category for piece in self.pieces for leaf in piece.leaves]


class AStarParser:
    def __init__(self, rules: Rules, goals: Sequence[Category]) -> None:
        self._rules, self._goals = rules, goals
        self._numbers: dict[State, int] = {}
        # By a state's number: the state, what it makes before each other state and by itself, and its cost as a whole.
        self._states: list[State] = []
        self._binary: list[dict[int, _Steps]] = []
        self._unary: list[_Steps | None] = []
        self._whole: list[float | None] = []

    def parse(self, words: Sequence[str], options: Sequence[Mapping[Category, float]]) -> Analysis:
        """`options` has the cost of each category of each word."""
        length, binary, push = len(words), self._binary, heapq.heappush
        agenda: list[_Phrase] = []
        for at, own in enumerate(options):
            for category, cost in own.items():
                state = self._number(self._rules.word_state(category, at == 0))
                agenda.append((cost, len(agenda), at, at + 1, state, "", None, None))
        heapq.heapify(agenda)
        done: set[tuple[int, int, int]] = set()
        starting: list[list[_Phrase]] = [[] for _ in range(length + 1)]
        ending: list[list[_Phrase]] = [[] for _ in range(length + 1)]
        made, most = len(agenda), _MOST_PHRASES * length + _SPARE_PHRASES
        while agenda and len(done) < most:
            cost, _, start, end, state, _, _, _ = phrase = heapq.heappop(agenda)
            if state < 0:
                return Analysis((self._derivation(phrase[6], words),), True, cost)
            if (start, end, state) in done:
                continue
            done.add((start, end, state))
            if end - start == length and (extra := self._whole[state]) is not None:
                made += 1
                push(agenda, (cost + extra, made, start, end, -1, "", phrase, None))
            for extra, parent, rule in self._unary_steps(state):
                made += 1
                push(agenda, (cost + extra, made, start, end, parent, rule, phrase, None))
            for right in starting[end]:
                if (steps := binary[state].get(right[4])) is None:
                    steps = self._binary_steps(state, right[4])
                for extra, parent, rule in steps:
                    made += 1
                    push(
                        agenda, (cost + right[0] + extra, made, start, right[3], parent, rule, phrase, right)
                    )
            for left in ending[start]:
                if (steps := binary[left[4]].get(state)) is None:
                    steps = self._binary_steps(left[4], state)
                for extra, parent, rule in steps:
                    made += 1
                    push(agenda, (cost + left[0] + extra, made, left[2], end, parent, rule, left, phrase))
            starting[start].append(phrase)
            ending[end].append(phrase)
        return self._best_pieces(words, starting)

    def _best_pieces(self, words: Sequence[str], starting: list[list[_Phrase]]) -> Analysis:
        covers: dict[int, tuple[float, tuple[_Phrase, ...]]] = {len(words): (0.0, ())}
        for start in reversed(range(len(words))):
            usable = [p for p in starting[start] if self._states[p[4]][1] not in (RAISED, CONJUNCT)]
            best = min(usable, key=lambda phrase: phrase[0] + covers[phrase[3]][0])
            covers[start] = best[0] + covers[best[3]][0] + _PIECE, (best, *covers[best[3]][1])
        return Analysis(
            tuple(self._derivation(phrase, words) for phrase in covers[0][1]), False, covers[0][0]
        )

    def _derivation(self, phrase: _Phrase, words: Sequence[str]) -> Derivation:
        cost, _, start, end, state, rule, *parts = phrase
        made = tuple(map(self._derivation, filter(None, parts), repeat(words)))
        return Derivation(self._states[state][0], tuple(words[start:end]), start, rule, made, None, -cost)

    def _number(self, state: State) -> int:
        if (number := self._numbers.get(state)) is None:
            number = self._numbers[state] = len(self._states)
            goals = [] if state[1] in (RAISED, CONJUNCT) else self._goals
            rank = next((n for n, goal in enumerate(goals) if fits(goal, state[0])), None)
            self._states.append(state)
            self._binary.append({})
            self._unary.append(None)
            self._whole.append(None if rank is None else _OTHER_GOAL if rank else 0.0)
        return number

    def _unary_steps(self, state: int) -> _Steps:
        if (steps := self._unary[state]) is None:
            source = self._states[state]
            steps = self._unary[state] = tuple(
                (
                    0.0 if rule == "lex" and not source[0].slash else _RULE_COSTS[rule],
                    self._number(parent),
                    rule,
                )
                for rule, parent in self._rules.unary_steps(source)
            )
        return steps

    def _binary_steps(self, left: int, right: int) -> _Steps:
        found = self._rules.binary_steps(self._states[left], self._states[right])
        steps = self._binary[left][right] = tuple(
            (_RULE_COSTS.get(rule, 0.0), self._number(parent), rule) for rule, parent in found
        )
        return steps
