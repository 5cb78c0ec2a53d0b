"""The artificial ant: a program of moves, turns and looks ahead, repeated until the steps run out."""

from typing import Any

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.base import Evaluator, RunContext, Scores, failed, require_one_error
from gramloom.evolution.identity import fitness_identity
from gramloom.evolution.kernels import Programs, copy, private
from gramloom.evolution.work_stealing import ALONE, NO_ITEM, Schedule, Stop
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.compiler import SIZE, Batch, Workspace, compile_next
from gramloom.models.vm.language import FAULTS, Language
from gramloom.models.vm.tokens import PUNCTUATION, Token
from gramloom.runtime.jit import jit_bare
from gramloom.runtime.parallel.threads import Threads

_CALLS = {"move": b.MOVE, "left": b.LEFT, "right": b.RIGHT, "food_ahead": b.FOOD_AHEAD}
_MOST, _LOT = 10_000, 4  # programs between two looks at the clock, and taken by a thread at a time

# A node of the program as a graph. `after` is the node that follows it, and `table` where its moves start.
# `action` is the first action from it on, with no food ahead and with some. `then` is the same for `after`.
_NODE = np.dtype([("after", "u4"), ("action", "u4", 2), ("then", "u4", 2), ("table", "u8")])


class AntFitness(Evaluator):
    """The food left on a torus after `steps` moves and turns. The ant starts top left, facing east.

    A program is Python: `move()`, `left()`, `right()`, `a, b` and `a if food_ahead() else b`.
    """

    defaults = {"population": 1000, "generations": 2000, "selection": "lexicase", "max_size": 100}  # noqa: RUF012
    ideal = 0.0

    def __init__(self, food: np.ndarray, steps: int) -> None:
        self.steps, self.cases = steps, int(food.sum())
        self._food = np.asarray(food, np.uint8).ravel()
        self._cells = np.flatnonzero(self._food)
        # The ant's state is 4 * cell + heading. For each: the state after a move, a left and a right turn.
        cells, headings = np.arange(food.size).reshape(food.shape), np.arange(4)
        ahead = np.stack(
            [np.roll(cells, shift, axis) for shift, axis in [(-1, 1), (-1, 0), (1, 1), (1, 0)]], -1
        )
        here = 4 * cells[..., None]
        moves = [4 * ahead + headings, here + (headings - 1) % 4, here + (headings + 1) % 4]
        self._moves = np.stack(moves).ravel().astype(np.uint32)
        self._language = Language(
            PUNCTUATION | {name: Token(b.FUNCTION, op) for name, op in _CALLS.items()}, _unknown
        )

    def identity(self) -> dict[str, Any]:
        trail = {"_cells": self._cells, "_food": self._food, "_moves": self._moves}
        return fitness_identity("AntFitness", trail | {"cases": self.cases, "steps": self.steps})

    def prepare(self, examples: Programs, context: RunContext) -> None:
        require_one_error(context)
        first = examples.take(slice(1))
        self._score(first, Scores.pending(first.total), ALONE)

    def evaluate(self, programs: Programs, scores: Scores, threads: Threads, stop: Stop) -> None:
        self._score(programs, scores, Schedule(threads, stop, _MOST, _LOT))

    def _score(self, programs: Programs, scores: Scores, schedule: Schedule) -> None:
        def work(batch: Batch, workspace: Workspace) -> None:
            world = self._food, self._cells, self._moves, self.steps
            room = np.empty(len(workspace.code), _NODE), private(len(self._food), np.uint8)
            _score(batch, workspace, *world, *room, scores.loss, scores.cases)

        faults = self._language.run(work, programs, np.arange(programs.total), schedule)
        scores.loss[faults != 0] = np.inf
        for index in np.flatnonzero(faults)[:1]:
            scores.cause = failed(programs.text(index), FAULTS[faults[index]])
        scores.fitness[:] = scores.loss


def _unknown(token: str, called: bool) -> Token:
    raise GramloomError(
        f"the ant does not know {token!r}; use {', '.join(_CALLS)}, or score it with --fitness"
    )


@jit_bare
def _link(code: np.ndarray, graph: np.ndarray, states: int) -> None:
    """Give each action the two that can follow it, so that a step of the ant needs no stack and no search."""
    for at in range(len(code)):
        node, op = graph[at], code[at].op
        node.table = (op - b.MOVE) * states
        node.action[0] = node.action[1] = at
        if op == b.THEN or op == b.CHOOSE:
            other = graph[at - 1]
            first = graph[code[at - 1].start - 1 - (op == b.CHOOSE)]
            node.action[0], node.action[1] = (first if op == b.THEN else other).action[0], first.action[1]
    graph[len(code) - 1].after = len(code) - 1
    for at in range(len(code) - 1, -1, -1):
        node, op = graph[at], code[at].op
        if op == b.THEN or op == b.CHOOSE:
            first = graph[code[at - 1].start - 1 - (op == b.CHOOSE)]
            graph[at - 1].after, first.after = node.after, at - 1 if op == b.THEN else node.after
        if op != b.FOOD_AHEAD:
            node.then[0], node.then[1] = graph[node.after].action[0], graph[node.after].action[1]


@jit_bare
def _score(
    batch: Batch,
    workspace: Workspace,
    food: np.ndarray,
    cells: np.ndarray,
    moves: np.ndarray,
    steps: int,
    graph: np.ndarray,
    grid: np.ndarray,
    loss: np.ndarray,
    cases: np.ndarray,
) -> None:
    while True:
        index = compile_next(batch, workspace)
        if index == NO_ITEM:
            return
        code = workspace.code[: workspace.state[SIZE]]
        odd = code[-1].kind != b.ACTION
        for at in range(len(code)):
            odd |= code[at].op == b.CONSTANT or (code[at].op == b.CHOOSE and code[at].kind != b.ACTION)
        if odd:
            batch.faults[index] = b.BAD_TYPES
            continue
        _link(code, graph, len(moves) // 3)
        copy(food, 0, len(food), grid, 0)
        place, state, grid[0] = np.uint32(len(code) - 1), np.uint32(0), 0
        for _ in range(steps):
            ahead = moves[state] >> np.uint32(2)
            if grid[ahead]:
                place = graph[place].then[1]
                grid[ahead] = graph[place].table != 0
            else:
                place = graph[place].then[0]
            state = moves[graph[place].table + state]
        left = 0
        for case in range(len(cells)):
            left += grid[cells[case]]
            if cases.shape[1]:
                cases[index, case] = grid[cells[case]]
        loss[index] = left
