"""The ways through one module that a short text can take."""

from collections.abc import Iterator
from typing import NamedTuple

from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.network import Kind, Label, Module, State

Point = tuple[State, int]


class Step(NamedTuple):
    """An edge that reads the tokens from `begin` up to `end`."""

    source: State
    label: Label
    target: State
    begin: int
    end: int


class Paths:
    """`reached` has the points that the text's beginnings lead to, each with the last step of a shortest way there."""

    def __init__(self, hypothesis: Hypothesis, module: Module, text: str) -> None:
        self.module, self.text, self._soft = module, text, hypothesis.alphabet.soft
        self.spans = hypothesis.spans(text)
        self._finishes: dict[Point, bool] = {}
        self.reached: dict[Point, Step | None] = {(module.start, 0): None}
        for point in (waiting := [(module.start, 0)]):
            for step in self.steps(*point):
                if (step.target, step.end) not in self.reached:
                    self.reached[step.target, step.end] = step
                    waiting.append((step.target, step.end))

    def steps(self, state: State, at: int) -> Iterator[Step]:
        if at == len(self.text):
            return
        for token in (self.text[at], self._soft.get(self.text[at], "")):
            if token in state.edges:
                yield Step(state, token, state.edges[token], at, at + 1)
        for module, ends in self.spans[at].items():
            if module in state.edges:
                yield from (Step(state, module, state.edges[module], at, end) for end in ends)

    def ends(self, at: int, kind: Kind) -> list[int]:
        """Where the words of this kind of module that begin at a position end, the furthest first."""
        found = {end for module, ends in self.spans[at].items() if module.kind is kind for end in ends}
        return sorted(found, reverse=True)

    def deriving(self, at: int, end: int, kind: Kind) -> list[Module]:
        return [module for module, ends in self.spans[at].items() if module.kind is kind and end in ends]

    def finishes(self, state: State, at: int) -> bool:
        """Whether the rest of the text ends a word from this point."""
        if (state, at) not in self._finishes:
            steps = self.steps(state, at)
            found = (
                state.final if at == len(self.text) else any(self.finishes(s.target, s.end) for s in steps)
            )
            self._finishes[state, at] = found
        return self._finishes[state, at]

    def way_to(self, point: Point) -> list[Step]:
        way = []
        while step := self.reached[point]:
            way.append(step)
            point = step.source, step.begin
        return way[::-1]

    def derivation(self) -> list[Step] | None:
        """The steps of one way that makes the text a word."""
        ends = (point for point in self.reached if point[1] == len(self.text) and point[0].final)
        return next(map(self.way_to, ends), None)
