"""The CKY algorithm, on a chart whose cells are shared.

Spans with the same phrases share one `Cell`, and what two cells make together is worked out once. A split of
a span then costs one look-up, however many categories and rules are involved.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from gramloom.categorial.core.category import Category, fits
from gramloom.categorial.core.combinators import CONJUNCT, RAISED, Rules, State
from gramloom.errors import LimitError

MAX_WORDS = 200
MAX_CELL = 5_000
_MOST_REMEMBERED = 300_000  # results in a cache, which is then emptied to bound memory


class Cell:
    """The phrases of a span. Each state comes after those that it is made from by a unary rule."""

    __slots__ = ("categories", "states", "unary")

    def __init__(self, made: frozenset[State], rules: Rules) -> None:
        self.unary: dict[State, list[tuple[str, State]]] = {}
        finished: dict[State, None] = {}

        def visit(state: State) -> None:
            if state not in finished:
                for rule, parent in rules.unary_steps(state):
                    self.unary.setdefault(parent, []).append((rule, state))
                    visit(parent)
                finished[state] = None

        for state in sorted(made, key=lambda state: (state[0].key, state[1]), reverse=True):
            visit(state)
        self.states = tuple(reversed(finished))
        self.categories = tuple(dict.fromkeys(c for c, form in self.states if form not in (RAISED, CONJUNCT)))

    def reaching(self, goals: Sequence[Category]) -> list[State]:
        """The states that are a whole sentence."""
        whole = (state for state in self.states if state[1] not in (RAISED, CONJUNCT))
        return [state for state in whole if any(fits(goal, state[0]) for goal in goals)]


class Join(NamedTuple):
    """What two neighbouring cells make, and by which rule from which two states."""

    made: frozenset[State]
    steps: dict[State, list[tuple[str, State, State]]]


# For each start, the cells of the spans that are phrases, by their end, in rising order.
Chart: TypeAlias = list[dict[int, Cell]]


class Combiner:
    """Builds charts under one set of rules. What it remembers saves time, and never changes a result."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._cells: dict[frozenset[State], Cell] = {}
        self._joins: dict[tuple[Cell, Cell], Join] = {}
        self._steps: dict[tuple[State, State], tuple[tuple[str, State], ...]] = {}

    def word(self, categories: Iterable[Category], first: bool = False) -> Cell:
        return self.cell(frozenset(self.rules.word_state(category, first) for category in categories))

    def cell(self, made: frozenset[State]) -> Cell:
        if (cell := self._cells.get(made)) is None:
            if len(made) > MAX_CELL:
                raise LimitError(f"one span has more than {MAX_CELL:,} categories; choose fewer rules")
            cell = self._cells[made] = Cell(made, self.rules)
        return cell

    def steps(self, left: State, right: State) -> tuple[tuple[str, State], ...]:
        if (found := self._steps.get((left, right))) is None:
            found = self._steps[left, right] = tuple(self.rules.binary_steps(left, right))
        return found

    def join(self, left: Cell, right: Cell) -> Join:
        if (join := self._joins.get((left, right))) is None:
            steps: dict[State, list[tuple[str, State, State]]] = {}
            for first in left.states:
                for second in right.states:
                    for rule, state in self.steps(first, second):
                        steps.setdefault(state, []).append((rule, first, second))
            join = self._joins[left, right] = Join(frozenset(steps), steps)
        return join

    def chart(self, words: Sequence[Cell]) -> Chart:
        if len(words) > MAX_WORDS:
            raise LimitError(f"a sentence has {len(words):,} words, past the limit of {MAX_WORDS}; split it")
        if len(self._joins) + len(self._steps) > _MOST_REMEMBERED:
            self._cells, self._joins, self._steps = {}, {}, {}
        chart: Chart = [{} for _ in range(len(words) + 1)]
        joins = self._joins
        for start in reversed(range(len(words))):
            row, cell = chart[start], words[start]
            pending: dict[int, frozenset[State]] = {}
            for middle in range(start + 1, len(words) + 1):
                if middle > start + 1:
                    if middle not in pending:
                        continue
                    cell = self.cell(pending[middle])
                row[middle] = cell
                for end, right in chart[middle].items():
                    if made := (joins.get((cell, right)) or self.join(cell, right))[0]:
                        known = pending.get(end)
                        if known is None:
                            pending[end] = made
                        elif not made <= known:
                            pending[end] = known | made
        return chart

    def accepts(self, words: Sequence[Cell], goals: Sequence[Category]) -> bool:
        whole = self.chart(words)[0].get(len(words))
        return whole is not None and bool(whole.reaching(goals))
