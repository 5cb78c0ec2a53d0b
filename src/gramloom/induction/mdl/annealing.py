"""The smallest grammar that fits labelled strings, by simulated annealing over Chomsky normal form.

A dense language, such as "more a than b", is nearly as long to describe as no language at all, so only the
negatives show its shape. With few terminals and short strings, a million grammars can be tried in a second.
"""

import math
from typing import NamedTuple

import numpy as np

from gramloom.induction.rules import FIRST_TERMINAL, START, Rules, shortest_first
from gramloom.runtime.jit import jit, jit_inline
from gramloom.runtime.seeds import below, start_stream, uniform

_MOST = 7  # non-terminals: a set of them is a byte, and the table of products fits the fastest cache
_SETS = 1 << _MOST
_SPLITS = 3_000  # the shortest strings are taken until parsing them all has this many steps
_CLASS_WEIGHT = 40.0
_RULE_COST = 0.25
_BOOST = 1.5


class Puzzle(NamedTuple):
    """Every distinct substring of the strings, shortest first. The first are the terminals."""

    starts: np.ndarray  # substring s has splits starts[s] up to starts[s + 1]
    splits: np.ndarray  # rows of the left and the right substring
    stakes: np.ndarray  # the cost of an error: positive for a valid string, negative for an invalid one
    terminals: int


def shortest_labelled(labels: dict[str, bool]) -> dict[str, bool]:
    """As many of the shortest strings as `_SPLITS` allows, from both classes in turn."""
    ranked = [[s for s in shortest_first(labels) if labels[s] == label] for label in (True, False)]
    chosen, seen, steps = {}, set[str](), 0
    for string in (
        s for _, s in sorted((len(s) + place / 20, s) for kind in ranked for place, s in enumerate(kind))
    ):
        fresh = _substrings(string) - seen
        if (steps := steps + sum(map(len, fresh))) > _SPLITS:
            break
        seen |= fresh
        chosen[string] = labels[string]
    return chosen


def _substrings(string: str) -> set[str]:
    return {string[begin:end] for end in range(len(string) + 1) for begin in range(end)}


def build_puzzle(labels: dict[str, bool], terminals: int) -> Puzzle:
    alphabet = {chr(FIRST_TERMINAL + number) for number in range(terminals)}
    parts = shortest_first(alphabet.union(*map(_substrings, labels)))
    numbers = {part: number for number, part in enumerate(parts)}
    splits = [(numbers[part[:at]], numbers[part[at:]]) for part in parts for at in range(1, len(part))]
    stakes = np.zeros(len(parts))
    for label, sign in ((True, 1), (False, -1)):
        members = [numbers[string] for string in labels if string and labels[string] == label]
        stakes[members] = sign * _CLASS_WEIGHT / max(len(members), 1)
    starts = np.cumsum([0, *(len(part) - 1 for part in parts)]).astype(np.uint32)
    return Puzzle(starts, np.array(splits, np.uint32).reshape(-1, 2), stakes, terminals)


def to_rules(genes: np.ndarray, terminals: int) -> Rules:
    """`genes` holds sets of heads: for each pair of non-terminals, for each terminal, and last for the start."""
    names = [chr(number + 1) for number in range(_MOST)]
    bodies = [left + right for left in names for right in names]
    bodies += [chr(FIRST_TERMINAL + number) for number in range(terminals)]
    rules = [
        head + body for body, heads in zip(bodies, genes) for n, head in enumerate(names) if heads >> n & 1
    ]
    return dict.fromkeys([*rules, *(START + head for n, head in enumerate(names) if genes[-1] >> n & 1)], 1.0)


class Chain:
    """One run of annealing. The strings that it keeps getting wrong come to count for more."""

    def __init__(self, puzzle: Puzzle, seed: np.uint64, genes: np.ndarray | None = None) -> None:
        self._puzzle, self._random = puzzle, np.random.default_rng(seed)
        self._genes = self.best = (
            np.zeros(_MOST * _MOST + puzzle.terminals + 1, np.uint8) if genes is None else genes.copy()
        )
        self.solved = False

    def advance(self) -> int:
        """Returns the work done, as `shrink` does."""
        self.best, wrong, work = self._anneal(4_000, 0.16, 0.15)
        self.solved = not wrong.any()
        stakes = self._puzzle.stakes * np.where(wrong, _BOOST, 1.0)
        for kind in (stakes > 0, stakes < 0):
            stakes[kind] *= _CLASS_WEIGHT / (abs(stakes[kind].sum()) or 1)
        self._puzzle = self._puzzle._replace(stakes=stakes)
        return work

    def shrink(self) -> int:
        """Look for fewer rules that solve the puzzle too."""
        self._genes = self.best.copy()
        self._puzzle = self._puzzle._replace(stakes=np.sign(self._puzzle.stakes))
        best, wrong, work = self._anneal(60_000, 0.3, 0.03)
        self.best = self.best if wrong.any() else best
        return work

    def _anneal(self, steps: int, hot: float, cold: float) -> tuple[np.ndarray, np.ndarray, int]:
        return anneal(
            self._puzzle, self._genes, steps, hot, cold, self._random.integers(2**64, dtype=np.uint64)
        )


@jit_inline
def _flip(genes: np.ndarray, rows: np.ndarray, products: np.ndarray, gene: int, head: int) -> None:
    """Add or remove one rule, and bring the table of products of sets up to date."""
    genes[gene] ^= 1 << head
    if gene < _MOST * _MOST:
        left, right = gene // _MOST, gene % _MOST
        for others in range(_SETS):
            if others >> right & 1:
                rows[left, others] = rows[left, others ^ (1 << right)] | genes[gene]
        for members in range(_SETS):
            if members >> left & 1:
                with_left, without = np.uint64(members), np.uint64(members ^ (1 << left))
                for at in range(np.uint64(_SETS)):
                    products[with_left, at] = products[without, at] | rows[left, at]


@jit
def anneal(puzzle: Puzzle, genes: np.ndarray, steps: int, hot: float, cold: float, seed: np.uint64) -> tuple:
    """Change `genes` in place. Returns the best genes, their errors as a mask, and the work."""
    starts, splits, stakes, terminals = puzzle
    rows, products = np.zeros((_MOST, _SETS), np.uint8), np.zeros((_SETS, _SETS), np.uint8)
    heads, stream = np.zeros(len(stakes), np.uint8), np.zeros(1, np.uint64)
    start_stream(stream, seed, 0)
    given, best = genes.copy(), genes.copy()
    held, count = np.zeros(len(genes) * _MOST + 2, np.int64), 0  # the rules present, as gene * 8 + head
    for gene in range(len(genes)):
        genes[gene] = 0
    for rule in range(8 * len(genes)):
        if given[rule >> 3] >> (rule & 7) & 1:
            _flip(genes, rows, products, rule >> 3, rule & 7)
            held[count] = rule
            count += 1
    wrong = np.ones(len(stakes), np.bool_)
    cost = least = math.inf
    work = 0
    for step in range(steps):
        # A step adds a rule, removes one, or changes one part of one.
        kind, place, added = uniform(stream), below(stream, count), -1
        removed = held[place] if count and kind < 0.6 else -1
        if removed < 0 or kind > 0.15:
            left, right, head = below(stream, _MOST), below(stream, _MOST), below(stream, _MOST)
            gene = (
                left * _MOST + right
                if uniform(stream) < 0.8
                else _MOST * _MOST + below(stream, terminals + 1)
            )
            if removed >= 0 and kind > 0.25:
                old, part = removed >> 3, below(stream, 3)
                head = head if part == 0 or old >= _MOST * _MOST else removed & 7
                gene = old
                if part and old < _MOST * _MOST:
                    gene = left * _MOST + old % _MOST if part == 1 else old - old % _MOST + right
            added = gene * 8 + head
            if genes[gene] >> head & 1:
                continue
        for rule in (removed, added):
            if rule >= 0:
                _flip(genes, rows, products, rule >> 3, rule & 7)
        rules = _RULE_COST * (count + (added >= 0) - (removed >= 0))
        # The chance of acceptance is drawn first, so that most grammars can be dropped on the shortest strings.
        allowed = cost - rules - hot * (cold / hot) ** (step / steps) * math.log(uniform(stream) + 1e-300)
        errors, accepting = 0.0, genes[len(genes) - 1]
        for part in range(len(stakes)):
            found = genes[_MOST * _MOST + part] if part < terminals else np.uint8(0)
            for split in range(starts[part], starts[part + 1]):
                found |= products[heads[splits[split, 0]], heads[splits[split, 1]]]
            heads[part] = found
            errors += max(0.0, -stakes[part] if found & accepting else stakes[part])
            if errors > allowed:
                break
        work += starts[part + 1] + 400
        if errors > allowed:
            for rule in (added, removed):
                if rule >= 0:
                    _flip(genes, rows, products, rule >> 3, rule & 7)
            continue
        if removed >= 0:
            count -= 1
            held[place] = held[count]
        if added >= 0:
            held[count] = added
            count += 1
        cost = errors + rules
        if cost + 1000 * (errors > 0) < least:
            least, best = cost + 1000 * (errors > 0), genes.copy()
            for part in range(len(stakes)):
                wrong[part] = stakes[part] < 0 if heads[part] & accepting else stakes[part] > 0
    return best, wrong, work
