"""Scoring candidate grammars against the strings, on every core."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np

from gramloom.formats.checkpoint import fingerprint
from gramloom.grammar.flat import Batch, FlatGrammar, code_points
from gramloom.induction.journal import Journal
from gramloom.induction.mdl.moves import Move, add, new_names
from gramloom.induction.mdl.novelty import rule_keys
from gramloom.induction.mdl.prior import rule_nats
from gramloom.induction.mdl.score import (
    Assessment,
    Candidates,
    Evidence,
    Parent,
    assess,
    assess_all,
    drop_derivable,
)
from gramloom.induction.mdl.tidy import flatten, tidy
from gramloom.induction.mdl.weights import log_shares
from gramloom.induction.rules import Rules, joined, split_cells, to_cells
from gramloom.parsing.earley import ACCEPTED, MAX_STEPS, Chart, Workspace, fill
from gramloom.parsing.forest import best_derivation
from gramloom.parsing.parser import recognise_batch
from gramloom.parsing.semirings import BEST
from gramloom.parsing.tables import Tables, Weights, build_tables, weigh
from gramloom.runtime.budget import Budget
from gramloom.runtime.jit import jit
from gramloom.runtime.parallel.threads import Threads

Task = TypeVar("Task")
Result = TypeVar("Result")

# Effort is shared out by work, counted in chart steps, so that no result depends on the clock.
SECOND = 50_000_000.0  # about what one core does in a second

_STEPS_A_STRING = 3_000_000  # a grammar that needs more is too ambiguous to be of use
_CHUNK_WORK = 60_000  # about a millisecond: worth waking a thread for, and short enough to share out evenly
_TASKS_A_CHUNK = 6
_ROUNDS = 5
_FIT_MARGIN = 3.0
_SMALL_GRAMMAR = 25


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A tidy grammar and its score on one body of evidence."""

    score: Assessment
    evidence: Evidence

    @property
    def nats(self) -> float:
        return self.score.nats

    @cached_property
    def size(self) -> float:
        """The cost of the rules alone."""
        return rule_nats(self.parser[0], self.evidence.prior)

    @property
    def rate(self) -> float:
        """The nats that a token of the parsed strings costs."""
        (_, starts), repeats, prices, _ = self.evidence
        parsed = self.score.parsed
        tokens = np.diff(starts)[parsed] @ repeats[parsed]
        return max(0.0, self.nats - self.size - prices[~parsed].sum()) / (tokens + 1)

    def work(self, reparse: bool) -> float:
        """About what it takes to score a grammar like this one."""
        parsing = self.score.steps * (1 + 2 * (self.score.ambiguity > 1)) + 20 * len(self.score.cells)
        return 2_000 + 14 * len(self.score.cells) + 50 * self._unparsed + reparse * parsing

    @cached_property
    def _unparsed(self) -> int:
        return int((~self.score.parsed).sum())

    @cached_property
    def rules(self) -> Rules:
        return dict(zip(split_cells(self.score.cells), self.score.counts.tolist()))

    @property
    def slack(self) -> float:
        """What fitting the weights gains."""
        return self.score.unfitted - self.nats

    @cached_property
    def as_parent(self) -> Parent:
        score = self.score
        # Fitting gains about the same before and after a move, the more surely the larger the grammar.
        margin = (_FIT_MARGIN + self.slack / 6) * min(1.0, (_SMALL_GRAMMAR / (len(score.counts) + 1)) ** 2)
        doubtful, keys = (score.unfitted - margin, score.unfitted + margin), rule_keys(score.cells)
        return Parent(
            score.cells, score.counts, keys, score.parsed, score.ambiguity, doubtful, _most_steps(self)
        )

    @cached_property
    def new_names(self) -> dict[int, str]:
        return new_names(self.rules)

    @cached_property
    def parser(self) -> tuple[FlatGrammar, Tables, Weights]:
        grammar = flatten(self.score.cells, len(self.score.counts), False)
        tables = build_tables(grammar)
        return grammar, tables, weigh(grammar, tables, log_shares(grammar, self.score.counts, 1e-9), BEST)


class Judge:
    def __init__(self, threads: Threads, budget: Budget, journal: Journal | None = None) -> None:
        self._threads, self.budget, self._journal = threads, budget, journal
        self.workspace = Workspace(step_limit=_STEPS_A_STRING)
        self.work = 0.0

    def apart(self) -> "Judge":
        """One with its own count of work."""
        judge = copy(self)
        judge.work = 0.0
        return judge

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task], heavy: bool = False) -> list[Result]:
        """`work` on each task, each counted as a step. The step limit is checked between calls, to be exact."""
        size = 1 if heavy else _TASKS_A_CHUNK
        chunks = [tasks[at : at + size] for at in range(0, len(tasks), size)]
        done = list(chain.from_iterable(self._spread(lambda chunk: list(map(work, chunk)), chunks)))
        self._charge(len(tasks))
        return done

    def _spread(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        def checked(task: Task) -> Result:
            self.budget.check()
            return work(task)

        return self._threads.map(checked, tasks)

    def _charge(self, steps: int) -> None:
        self.budget.check()
        self.budget.steps += steps
        self.work += 3_000 * steps

    def score(self, rules: Rules, evidence: Evidence, rival: Hypothesis | None = None) -> Hypothesis:
        """Parse every string afresh. Rules that take far longer to parse than a `rival` score infinity."""
        self.budget.check()
        self.budget.steps += 1
        cells, counts = to_cells({})
        everything = np.ones(len(evidence.prices), np.bool_)
        nobody = Parent(
            cells, counts, rule_keys(cells), everything, 0.0, (-math.inf, math.inf), _most_steps(rival)
        )
        result = Hypothesis(self.workspace.run(assess, *to_cells(rules), evidence, nobody, _ROUNDS), evidence)
        self.work += 2 * result.work(reparse=True)
        return result

    def estimates(self, parent: Hypothesis, moves: Sequence[Move]) -> list[float]:
        """About how much each move would change the score of `parent`."""
        self.work += sum(parent.work(move.reparse) for move in moves)
        if self._journal and moves:
            edits = [(move.edit.__name__, move.arguments, move.reparse) for move in moves]
            key = fingerprint(*parent.score, *parent.evidence.strings, parent.evidence.prices, edits)
            changes = self._journal.scores(key, lambda: self._changes(parent, moves))
        else:
            changes = self._changes(parent, moves)
        self._charge(len(moves))
        return changes

    def estimated(self, parent: Hypothesis, move: Move) -> Hypothesis | None:
        """The result of a move, scored from the parent's counts where they allow it."""
        self.work += parent.work(move.reparse)
        self._charge(1)
        if (rules := move.apply(parent.rules)) is None:
            return None
        score = self.workspace.run(
            assess, *to_cells(rules), parent.evidence, parent.as_parent, int(move.reparse)
        )
        if not score.nats < math.inf:
            return None
        nats = score.nats if score.nats < score.unfitted else score.unfitted - parent.slack
        return Hypothesis(score._replace(nats=nats, steps=parent.score.steps), parent.evidence)

    def size_after(self, parent: Hypothesis, move: Move) -> float:
        if (rules := move.apply(parent.rules)) is None:
            return math.inf
        prior = parent.evidence.prior
        cells, counts = tidy(*to_cells(rules), prior.designed)
        if not self.workspace.run(drop_derivable, cells, counts, parent.as_parent.keys):
            return math.inf
        cells, counts = tidy(cells, counts, prior.designed)
        return rule_nats(flatten(cells, len(counts), False), prior)

    def _changes(self, parent: Hypothesis, moves: Sequence[Move]) -> list[float]:
        def costs(chunk: Sequence[Move]) -> np.ndarray:
            return self.workspace.run(assess_all, _candidates(parent, chunk), parent.evidence, known)

        if not moves:
            return []
        known, chunks, work = parent.as_parent, [list[Move]()], 0.0
        for move in moves:
            if work > _CHUNK_WORK:
                chunks, work = [*chunks, []], 0.0
            chunks[-1].append(move)
            work += parent.work(move.reparse)
        nats, unfitted = np.concatenate(self._spread(costs, chunks)).T
        return (np.where(nats < unfitted, nats, unfitted - parent.slack) - parent.nats).tolist()

    def verdicts(self, hypothesis: Hypothesis, strings: Batch) -> np.ndarray:
        """The chart's verdict on each string."""
        verdicts = np.zeros(len(strings.starts) - 1, np.int8)
        self.workspace.run(recognise_batch, *hypothesis.parser, strings, verdicts)
        if len(verdicts):
            tokens = (strings.starts[-1] - strings.starts[0]) / (len(hypothesis.evidence.strings.codes) + 1)
            self.work += tokens * hypothesis.score.steps / 3 + 500
        return verdicts

    def accepted(self, hypothesis: Hypothesis, strings: Batch) -> np.ndarray:
        return self.verdicts(hypothesis, strings) == ACCEPTED

    def rules_used(self, hypothesis: Hypothesis, string: str) -> list[str]:
        """The rules in the best tree of a string, or all of them if it is too ambiguous to tell."""
        rules = list(hypothesis.rules)
        if self.verdicts(hypothesis, Batch.of_strings([string]))[0] != ACCEPTED:
            return rules
        return [rules[number] for number in best_derivation(self.workspace.chart, *hypothesis.parser, 0)]

    def rules_taken(self, hypothesis: Hypothesis) -> dict[tuple[str, int], Counter[str]]:
        """For each non-terminal in a rule, by its place there, the rules that it takes in the best trees."""
        self.work += hypothesis.work(reparse=True)
        grammar, tables, weights = hypothesis.parser
        counts = self.workspace.run(_count_pairs, grammar, tables, weights, hypothesis.evidence)
        rules, taken = list(hypothesis.rules), defaultdict[tuple[str, int], Counter[str]](Counter)
        for dot, choice in zip(*np.nonzero(counts)):
            parent, child = tables.rule_at[dot], grammar.head_starts[grammar.symbols[dot]] + choice
            taken[rules[parent], int(dot - grammar.rule_starts[parent] + 1)][rules[child]] = int(
                counts[dot, choice]
            )
        return taken


def _candidates(parent: Hypothesis, moves: Sequence[Move]) -> Candidates:
    """Most moves only add rules, which the kernel joins to the parent's. One that does not apply adds none."""
    texts, counts, starts, added, size = list[str](), list[float](), [(0, 0)], list[bool](), 0
    for move in moves:
        rules = None if move.edit is add else move.apply(parent.rules)
        added.append(rules is None)
        if move.edit is add:
            rules = {rule.translate(parent.new_names): 0.0 for rule in move.arguments}
        texts.append(joined(rules or {}))
        counts += (rules or {}).values()
        starts.append((size := size + len(texts[-1]), len(counts)))
    reparsed = [move.reparse and not only for move, only in zip(moves, added)]
    cells = code_points("".join(texts))
    return Candidates(cells, np.array(counts, float), np.array(starts), np.array(added), np.array(reparsed))


def _most_steps(rival: Hypothesis | None) -> int:
    return (
        MAX_STEPS
        if rival is None
        else 3 * rival.score.steps + 10 * len(rival.evidence.strings.codes) + 300_000
    )


@jit
def _count_pairs(
    chart: Chart, grammar: FlatGrammar, tables: Tables, weights: Weights, evidence: Evidence
) -> np.ndarray:
    """For each dot before a non-terminal, how often it takes that non-terminal's first, second... rule."""
    widest, start, strings = 0, 0, evidence.strings
    for head in range(len(tables.order)):
        widest = max(widest, grammar.head_starts[head + 1] - grammar.head_starts[head])
    counts = np.zeros((len(grammar.symbols), widest), np.int32)
    for index in range(len(strings.starts) - 1):
        tokens = strings.codes[strings.starts[index] : strings.starts[index + 1]]
        if fill(chart, grammar, tables, weights, tokens, start, False)[0] == ACCEPTED:
            pending = [start - 1]
            for rule in best_derivation(chart, grammar, tables, weights, start):
                parent = pending.pop()
                if parent >= 0:
                    counts[parent, rule - grammar.head_starts[grammar.heads[rule]]] += evidence.repeats[index]
                for dot in range(grammar.rule_starts[rule + 1] - 2, grammar.rule_starts[rule] - 1, -1):
                    if grammar.symbols[dot] >= 0:
                        pending.append(dot)
    return counts
