"""Improving a grammar on fixed evidence, one move after another."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

import numpy as np

from gramloom.grammar.flat import from_code_points
from gramloom.induction import moves, proposals
from gramloom.induction.bridges import Bridger
from gramloom.induction.judge import Hypothesis, Judge
from gramloom.induction.moves import Move
from gramloom.induction.negatives import Negatives
from gramloom.induction.rules import START

GAIN = 0.5  # nats; anything less may be an error of the fit
WRONG_LABEL = 12.0  # nats, for each example that is taken to be noise
_BRIDGES_A_STRING = 6
_STRINGS_BRIDGED = 100
_BRIDGES_TRIED = 80

Ranking = list[tuple[float, Move]]


class Descent:
    def __init__(self, judge: Judge, negatives: Negatives, watch: Callable[[Hypothesis], None]) -> None:
        self._judge, self._negatives, self._watch = judge, negatives, watch
        self.near_misses: Ranking = []

    def descend(self, current: Hypothesis, base: Hypothesis | None = None) -> Hypothesis:
        """Go on until no move helps. Given a `base`, look only at the rules that differ from its rules."""
        kinds, level = [self._bridging, self._generalising, self._reshaping], 0
        rankings: dict[int, Ranking] = {}
        while level < len(kinds):
            focus = dict.fromkeys(rule for rule in current.rules if base is None or rule not in base.rules)
            rankings[level] = self._rank(current, kinds[level](current, focus))
            improved = self._take(current, rankings[level])
            current, level = improved, level + 1 if improved is current else 0
        if base is None:
            self.near_misses = sorted(chain(*rankings.values()), key=lambda ranked: ranked[0])
        return current

    def after(self, current: Hypothesis, move: Move, bar: float = math.inf) -> Hypothesis | None:
        """The result of `move`, if it scores under `bar` and accepts no negative."""
        if (rules := move.apply(current.rules)) is None:
            return None
        result = self._judge.score(rules, current.evidence)
        if not result.nats < bar or result.rules.keys() == current.rules.keys():
            return None
        most = tolerated = self._negatives.tolerated
        if tolerated and bar < math.inf:
            already = len(self._negatives.accepted(current, tolerated))
            most = min(tolerated, already + int((bar - result.nats) / WRONG_LABEL))
        refuted = len(self._negatives.accepted(result, most)) > most or self._negatives.vetoed(
            current, result
        )
        return None if refuted else result

    def _rank(self, current: Hypothesis, proposed: Iterable[Move]) -> Ranking:
        distinct = list(dict.fromkeys(proposed))
        estimates = self._judge.map(lambda move: self._judge.estimate(current, move), distinct)
        return sorted(
            (pair for pair in zip(estimates, distinct) if pair[0] < math.inf), key=lambda pair: pair[0]
        )

    def _take(self, start: Hypothesis, ranking: Ranking) -> Hypothesis:
        """Make each promising move that still helps after those before it."""
        current, best_gain = start, 0.0
        for estimate, move in ranking:
            # A move that gains far less than the best may only be patching what the next round does better.
            if start.nats - estimate < max(GAIN, best_gain / 8):
                break
            needed = max(GAIN, (start.nats - estimate) / 2)
            if current is not start and current.nats - self._judge.estimate(current, move) < needed:
                continue
            if better := self.after(current, move, current.nats - GAIN):
                best_gain, current = max(best_gain, current.nats - better.nats), better
                self._watch(current)
        return current

    def _bridging(self, current: Hypothesis, focus: Collection[str]) -> Iterator[Move]:
        (codes, starts), prices, terminals = current.evidence
        unparsed = np.flatnonzero(~current.score.parsed)[:_STRINGS_BRIDGED].tolist()
        wanted = {START + from_code_points(codes[starts[i] : starts[i + 1]]): prices[i] for i in unparsed}
        bridger, judge = Bridger(current.rules, terminals), self._judge
        targets = list(dict.fromkeys([*wanted, *current.rules]))
        found = judge.map(lambda rule: bridger.bridges(judge.workspace, rule, _BRIDGES_A_STRING), targets)
        support: dict[str, float] = defaultdict(float)
        for target, bridges in zip(targets, found):
            for place, (bridge, cost) in enumerate(bridges):
                if target in wanted:
                    support[bridge] += wanted[target] - cost + 3 * len(bridge) * (bridge in support)
                elif place < 3 and len(bridge) < len(target):
                    yield Move(moves.add, (bridge,))
        for bridge in sorted(support, key=lambda bridge: -support[bridge])[:_BRIDGES_TRIED]:
            yield Move(moves.add, (bridge,))
        yield from (Move(moves.add, (target,)) for target in list(wanted)[:8])
        yield from proposals.reductions(current.rules, focus)

    def _generalising(self, current: Hypothesis, focus: Collection[str]) -> Iterator[Move]:
        for propose in (proposals.merges, proposals.factors, proposals.shifts, proposals.recursions):
            yield from propose(current.rules, focus)

    def _reshaping(self, current: Hypothesis, focus: Collection[str]) -> Iterator[Move]:
        yield from proposals.inclusions(current.rules, focus)
        yield from proposals.removals(current.rules, focus, ambiguous=current.score.ambiguity > 1)
        yield from proposals.splits(current.rules, self._judge.rules_taken(current), focus)
