"""What a search found, and how it went."""

from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal, NamedTuple

from gramloom.evolution.charts import code_html, curves_svg, front_svg, scatter_svg
from gramloom.evolution.engine import Tradeoff
from gramloom.evolution.settings import Settings
from gramloom.phrasing import counted

Ending = Literal["solved", "converged", "step limit", "time limit", "interrupted"]

_ENDINGS = {
    "solved": "Found a perfect program",
    "converged": "Found no more new programs",
    "step limit": "Ran all generations",
    "time limit": "Reached the time limit",
    "interrupted": "Interrupted",
}


class Member(NamedTuple):
    """A program on the front. `size` counts the nodes of its derivation.

    Attributes:
        fitness: Its fitness.
        text: The program.
    """

    size: int
    fitness: float
    text: str


class Step(NamedTuple):
    """The best program so far, as the grammar derives it, after a generation in which it changed.

    Attributes:
        generation: The generation, from 0.
        evaluations: How many programs had been scored.
        seconds: The time so far.
        fitness: Its fitness.
        text: The program.
    """

    generation: int
    evaluations: int
    seconds: float
    fitness: float
    text: str


@dataclass(frozen=True)
class Evolved:
    """The best program, and how the search went. Duplicates are not counted as evaluations.

    `front` has the best program of each size that beats all smaller ones. With several objectives, `fitness` is
    their sum, and `pareto_front` has the programs that no other matches in all of them.

    Attributes:
        best: The best program's text.
        size: The nodes in its derivation.
        evaluations: How many programs were scored.
        duplicates: How many individuals repeated a program.
        invalid: How many individuals gave no program.
        failures: How many of those failed.
        first_failure: The cause of the first failure.
        first_failed_text: The program that failed first, whole.
        generations: How many followed the first.
        seconds: How long it took.
        stopped: Why it ended.
        history: Each change of the best program.
        settings: The settings, with the defaults filled in.
    """

    best: str
    fitness: float
    size: int
    evaluations: int
    duplicates: int
    invalid: int
    failures: int
    first_failure: str
    first_failed_text: str = field(repr=False)
    generations: int
    seconds: float
    stopped: Ending
    front: tuple[Member, ...] = field(repr=False)
    history: tuple[Step, ...] = field(repr=False)
    settings: Settings = field(repr=False)
    pareto_front: tuple[Tradeoff, ...] = field(default=(), repr=False)

    def summary(self) -> str:
        counts = {
            "generation": self.generations,
            "evaluation": self.evaluations,
            "duplicate": self.duplicates,
        }
        work = ", ".join(counted(count, noun) for noun, count in counts.items())
        if self.invalid:
            work += f", {self.invalid:,} individuals invalid"
        found = (
            f"{counted(len(self.pareto_front), 'program')} on the Pareto front"
            if self.pareto_front
            else f"Fitness {self.fitness:.6g}"
        )
        return f"{found}. {_ENDINGS[self.stopped]} in {self.seconds:.1f} s: {work}."

    def _repr_html_(self) -> str:
        if self.pareto_front:
            points = [(each.objectives[0], each.objectives[1], each.text) for each in self.pareto_front]
            return f"<p>{escape(self.summary())}</p>{scatter_svg(points, 'objective 1', 'objective 2')}"
        curve = [(step.evaluations, step.fitness) for step in self.history]
        curve.append((self.evaluations, curve[-1][1]))
        pictures = curves_svg({"": curve}, "evaluations", "best fitness") if curve[0] != curve[-1] else ""
        if len(self.front) > 1:
            pictures += front_svg(self.front, (self.size, self.fitness), "fitness")
        return f"{code_html(self.best)}<p>{escape(self.summary())}</p><div>{pictures}</div>"

    def to_json(self) -> dict[str, Any]:
        rows = {
            name: [row._asdict() for row in getattr(self, name)]
            for name in ("front", "history", "pareto_front")
        }
        return vars(self) | rows | {"settings": vars(self.settings)}
