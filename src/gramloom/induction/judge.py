"""Scoring candidate grammars against the strings, on every core."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from gramloom.grammar.flat import Batch, FlatGrammar
from gramloom.induction.moves import Move
from gramloom.induction.rules import Rules, split_cells, to_cells
from gramloom.induction.score import Assessment, Evidence, assess
from gramloom.induction.tidy import flatten
from gramloom.induction.weights import log_shares
from gramloom.parsing.chart import ACCEPTED, Chart, Workspace, fill
from gramloom.parsing.forest import best_derivation
from gramloom.parsing.parser import recognise_batch
from gramloom.parsing.semirings import BEST
from gramloom.parsing.tables import Tables, Weights, build_tables, weigh
from gramloom.runtime.budget import Budget
from gramloom.runtime.jit import jit
from gramloom.runtime.threads import Threads

Task = TypeVar("Task")
Result = TypeVar("Result")

_STEPS_A_STRING = 3_000_000  # a grammar that needs more is too ambiguous to be of use
_ROUNDS = 8
_FIT_MARGIN = 25.0


class BudgetSpentError(Exception):
    """Unwinds the search, whatever it is doing."""


@dataclass(frozen=True)
class Hypothesis:
    """A tidy grammar and its score on one body of evidence."""

    score: Assessment
    evidence: Evidence

    @property
    def nats(self) -> float:
        return self.score.nats

    @cached_property
    def rules(self) -> Rules:
        return dict(zip(split_cells(self.score.cells), self.score.counts.tolist()))

    @cached_property
    def parser(self) -> tuple[FlatGrammar, Tables, Weights]:
        grammar = flatten(self.score.cells, len(self.score.counts), False)
        tables = build_tables(grammar)
        return grammar, tables, weigh(grammar, tables, log_shares(grammar, self.score.counts, 1e-9), BEST)


class Judge:
    def __init__(self, threads: Threads, budget: Budget) -> None:
        self._threads, self.budget = threads, budget
        self._local = threading.local()

    @property
    def workspace(self) -> Workspace:
        if not hasattr(self._local, "workspace"):
            self._local.workspace = Workspace(step_limit=_STEPS_A_STRING)
        return self._local.workspace

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """`work` on each task, each counted as a step. The step limit is checked between calls, to be exact."""

        def run(share: int) -> list[Result]:
            return [work(task) for task in tasks[share::shares] if not self.budget.spent]

        shares = self._threads.jobs if len(tasks) > 8 else 1
        done = self._threads.map(run, range(shares))
        self._check()
        self.budget.steps += len(tasks)
        return [done[index % shares][index // shares] for index in range(len(tasks))]

    def _check(self) -> None:
        if self.budget.spent:
            raise BudgetSpentError

    def score(self, rules: Rules, evidence: Evidence) -> Hypothesis:
        """Parse every string afresh."""
        self._check()
        self.budget.steps += 1
        nothing = np.zeros(len(evidence.prices), np.bool_)
        score = self.workspace.run(assess, *to_cells(rules), evidence, nothing, 0.0, _ROUNDS, math.inf)
        return Hypothesis(score, evidence)

    def estimate(self, parent: Hypothesis, move: Move) -> float:
        """About what `parent` would score after `move`, from the counts where they allow it."""
        if (rules := move.apply(parent.rules)) is None:
            return math.inf
        base = parent.score
        slack = base.unfitted - base.nats
        hopeless = base.unfitted + _FIT_MARGIN + slack / 4
        arguments = parent.evidence, base.parsed, base.ambiguity, int(move.reparse), hopeless
        score = self.workspace.run(assess, *to_cells(rules), *arguments)
        if len(score.cells) == len(base.cells) and score.cells.tobytes() == base.cells.tobytes():
            return math.inf
        return score.nats if score.unfitted < hopeless else score.unfitted - slack

    def verdicts(self, hypothesis: Hypothesis, strings: Batch) -> np.ndarray:
        """The chart's verdict on each string."""
        verdicts = np.zeros(len(strings.starts) - 1, np.int8)
        self.workspace.run(recognise_batch, *hypothesis.parser, strings, verdicts)
        return verdicts

    def rules_used(self, hypothesis: Hypothesis, string: str) -> list[str]:
        """The rules in the best tree of a string, or all of them if it is too ambiguous to tell."""
        rules = list(hypothesis.rules)
        if self.verdicts(hypothesis, Batch.of_strings([string]))[0] != ACCEPTED:
            return rules
        return [rules[number] for number in best_derivation(self.workspace.chart, *hypothesis.parser, 0)]

    def rules_taken(self, hypothesis: Hypothesis) -> dict[tuple[str, int], Counter[str]]:
        """For each non-terminal in a rule, by its place there, the rules that it takes in the best trees."""
        grammar, tables, weights = hypothesis.parser
        counts = self.workspace.run(_count_pairs, grammar, tables, weights, hypothesis.evidence.strings)
        rules, taken = list(hypothesis.rules), defaultdict[tuple[str, int], Counter[str]](Counter)
        for dot, choice in zip(*np.nonzero(counts)):
            parent, child = tables.rule_at[dot], grammar.head_starts[grammar.symbols[dot]] + choice
            taken[rules[parent], int(dot - grammar.rule_starts[parent] + 1)][rules[child]] = int(
                counts[dot, choice]
            )
        return taken


@jit
def _count_pairs(
    chart: Chart, grammar: FlatGrammar, tables: Tables, weights: Weights, strings: Batch
) -> np.ndarray:
    """For each dot before a non-terminal, how often it takes that non-terminal's first, second... rule."""
    widest, start = 0, 0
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
                    counts[parent, rule - grammar.head_starts[grammar.heads[rule]]] += 1
                for dot in range(grammar.rule_starts[rule + 1] - 2, grammar.rule_starts[rule] - 1, -1):
                    if grammar.symbols[dot] >= 0:
                        pending.append(dot)
    return counts
