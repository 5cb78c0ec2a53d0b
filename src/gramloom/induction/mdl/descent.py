"""Improving a grammar on fixed evidence, one move after another."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile

import numpy as np

from gramloom.grammar.flat import from_code_points
from gramloom.induction.mdl import moves, proposals, specialising
from gramloom.induction.mdl.bridges import Bridger
from gramloom.induction.mdl.judge import Hypothesis, Judge
from gramloom.induction.mdl.moves import Move
from gramloom.induction.mdl.negatives import Negatives
from gramloom.induction.rules import START
from gramloom.runtime.budget import BudgetSpentError

GAIN = 0.5  # nats; anything less may be an error of the fit
WRONG_LABEL = 12.0  # nats, for each negative that is taken to be noise
_CLEAR_GAIN = 3.0
_BROADENINGS = 3
_KINDS = 3
_BRIDGES_A_STRING = 6
_STRINGS_BRIDGED = 120
_BRIDGES_TRIED = 80

Ranking = list[tuple[float, Move]]  # each move's change of the score, best first


class Examined:
    """What a descent need not try again: for each kind of move, the rules that it has been tried on."""

    def __init__(self, rules: Iterable[str] = ()) -> None:
        self.rules = [frozenset(rules)] * _KINDS
        self.losses: dict[Move, float] = {}


class Descent:
    def __init__(self, judge: Judge, negatives: Negatives, empty_rules: bool = True) -> None:
        self._judge, self._negatives, self._empty_rules = judge, negatives, empty_rules

    def descend(
        self, current: Hypothesis, examined: Examined, undone: Hypothesis | None = None
    ) -> Iterator[Hypothesis]:
        """Yields the grammar after each round, cheap kinds of move first, until none helps or it is `undone`."""
        yield current
        kinds, level = [self._bridging, self._generalising, self._specialising], 0
        waiting: list[list[Move]] = [[] for _ in kinds]
        while level < _KINDS and not (undone and current.rules.keys() == undone.rules.keys()):
            focus = dict.fromkeys(rule for rule in current.rules if rule not in examined.rules[level])
            examined.rules[level] = frozenset(current.rules)
            ranking = self.rank(current, [*kinds[level](current, focus, examined), *waiting[level]])
            examined.losses |= {move: change for change, move in ranking if change > -GAIN}
            improved, waiting[level] = self._take(current, ranking, examined, undone)
            current, level = improved, level + 1 if improved is current else 0
            yield current

    def after(self, current: Hypothesis, move: Move, bar: float = math.inf) -> Hypothesis | None:
        """The result of `move`, if it scores under `bar` and the negatives allow it."""
        if (rules := move.apply(current.rules)) is None:
            return None
        result = self._judge.score(rules, current.evidence, rival=current)
        return result if self._allowed(current, result, bar) else None

    def kicked(self, current: Hypothesis, move: Move) -> Hypothesis | None:
        """The result of `move`, with an estimate for its score, if the negatives allow it."""
        result = self._judge.estimated(current, move)
        return result if result and self._allowed(current, result, math.inf) else None

    def _allowed(self, current: Hypothesis, result: Hypothesis, bar: float) -> bool:
        fresh = result.rules.keys() - current.rules.keys()
        if not result.nats < bar or result.rules.keys() == current.rules.keys():
            return False
        if not self._empty_rules and any(len(rule) == 1 for rule in fresh):
            return False
        most = tolerated = self._negatives.tolerated
        if tolerated and bar < math.inf:
            already = len(self._negatives.accepted(current, tolerated))
            most = min(tolerated, already + int((bar - result.nats) / WRONG_LABEL))
        return len(self._negatives.accepted(result, most)) <= most

    def broadened(self, current: Hypothesis, doubt: float, total: float = math.inf) -> Hypothesis:
        """Put non-terminals for what they derive wherever that costs under `doubt`, and `total` in all."""
        ceiling = current.nats + total
        with suppress(BudgetSpentError):  # at a limit, what is done so far is kept
            for _ in range(_BROADENINGS):  # a rule may have several such places
                before, found = current, proposals.reductions(current.rules, current.rules)
                for change, move in self.rank(current, (move for move in found if move.edit is moves.add)):
                    bar = min(current.nats + doubt, ceiling)
                    if change < doubt and (wider := self.after(current, move, bar)):
                        current = wider if len(wider.rules) <= len(current.rules) else current
                if current is before:
                    break
        return current

    def rank(self, current: Hypothesis, proposed: Iterable[Move]) -> Ranking:
        distinct = list(dict.fromkeys(proposed))
        changes = self._judge.estimates(current, distinct)
        return sorted(
            (pair for pair in zip(changes, distinct) if pair[0] < math.inf), key=lambda pair: pair[0]
        )

    def _take(
        self,
        start: Hypothesis,
        ranking: Ranking,
        examined: Examined,
        undone: Hypothesis | None,
        trusting: bool = True,
    ) -> tuple[Hypothesis, list[Move]]:
        """Make each promising move that still helps after those before it. Returns the moves put off, too.

        While `trusting`, a clear gain is taken on its estimate, and the strings are parsed once at the end.
        """
        current, best_gain, put_off, estimated = start, 0.0, [], False
        for change, move in takewhile(lambda ranked: ranked[0] < -GAIN, ranking):
            # A move that gains far less than the best may only patch what the next round does better.
            guess = self._judge.estimated(current, move) if -change > best_gain / 8 else None
            gain = current.nats - guess.nats if guess else -change * (-change <= best_gain / 8)
            if guess is None or gain < max(best_gain / 8, -change / 2):
                put_off += [move] * (gain > GAIN)
                continue
            bar, clear = current.nats - GAIN, trusting and gain > _CLEAR_GAIN + current.score.ambiguity / 10
            better = (
                (guess if self._allowed(current, guess, bar) else None)
                if clear
                else self.after(current, move, bar)
            )
            if better:
                best_gain, current, estimated = max(best_gain, current.nats - better.nats), better, clear
            else:
                examined.losses[move] = math.inf
        if undone and current.rules.keys() == undone.rules.keys():
            return undone, put_off
        if estimated:
            current = self._judge.score(current.rules, current.evidence, rival=start)
        if trusting and current is not start and not current.nats < start.nats - GAIN:
            return self._take(start, ranking, examined, undone, trusting=False)
        return current, put_off

    def _bridging(self, current: Hypothesis, focus: Collection[str], examined: Examined) -> Iterator[Move]:
        (codes, starts), _, prices, prior = current.evidence
        unparsed = np.flatnonzero(~current.score.parsed)[:_STRINGS_BRIDGED].tolist()
        wanted = {START + from_code_points(codes[starts[i] : starts[i + 1]]): prices[i] for i in unparsed}
        bridger, judge = Bridger(current.rules, prior.terminals), self._judge
        targets = list(dict.fromkeys([*wanted, *proposals.related(current.rules, focus)]))
        found = judge.map(lambda rule: bridger.bridges(judge.workspace, rule, _BRIDGES_A_STRING), targets)
        support: dict[str, float] = defaultdict(float)
        for target, bridges in zip(targets, found):
            for place, (bridge, cost) in enumerate(bridges):
                move = Move(moves.add, (bridge,))
                if target in wanted and examined.losses.get(move) != math.inf:
                    support[bridge] += wanted[target] - cost + 3 * len(bridge) * (bridge in support)
                elif place < 3 and len(bridge) < len(target) and move not in examined.losses:
                    yield move
        for bridge in sorted(support, key=lambda bridge: -support[bridge])[:_BRIDGES_TRIED]:
            yield Move(moves.add, (bridge,))
        yield from (Move(moves.add, (target,)) for target in list(wanted)[:8])
        yield from proposals.reductions(current.rules, focus)

    def _generalising(
        self, current: Hypothesis, focus: Collection[str], examined: Examined
    ) -> Iterator[Move]:
        for propose in (proposals.merges, proposals.factors, proposals.shifts, proposals.recursions):
            yield from propose(current.rules, focus)

    def _specialising(
        self, current: Hypothesis, focus: Collection[str], examined: Examined
    ) -> Iterator[Move]:
        if focus:
            taken = self._judge.rules_taken(current)
            yield from specialising.deletions(current.rules, focus, current.score.ambiguity)
            yield from specialising.associations(current.rules, focus)
            yield from specialising.hoists(current.rules, taken, focus)
            yield from specialising.splits(current.rules, taken, focus)
