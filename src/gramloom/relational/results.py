"""What users get back, as data, as text and as HTML for notebooks."""

from dataclasses import dataclass, field
from html import escape
from math import floor
from typing import Any, NamedTuple

import numpy as np

from gramloom.formats.percentages import percent
from gramloom.formats.tables.html import Bar, Code, html_table, part_of
from gramloom.relational.clauses.patterns import Pattern

_NEIGHBOURS_SHOWN = 8  # so that an explanation fits on a screen


@dataclass(frozen=True)
class Rule:
    """`covered` has the number of training examples of each class that the clause covers, and `totals` all.

    Attributes:
        label: The class that it describes.
        clause: The clause, in Prolog.
        pattern: The same, as the learner holds it.
    """

    label: str
    clause: str
    covered: dict[str, int]
    totals: dict[str, int]
    pattern: Pattern = field(repr=False)

    @property
    def own(self) -> tuple[int, int]:
        """How many of its class the clause covers, and how many there are."""
        return self.covered[self.label], self.totals[self.label]

    @property
    def others(self) -> tuple[int, int]:
        return sum(self.covered.values()) - self.own[0], sum(self.totals.values()) - self.own[1]

    @property
    def coverage(self) -> str:
        (own, size), (others, rest) = self.own, self.others
        return f"covers {own} of the {size} in class {self.label}, and {others} of the {rest} others"

    def to_json(self) -> dict[str, Any]:
        return {"class": self.label, "clause": self.clause, "covered": self.covered, "totals": self.totals}

    def __str__(self) -> str:
        return f"{self.clause}\n% {' '.join(self.coverage.split())}"

    def _repr_html_(self) -> str:
        return Rules([self])._repr_html_()


class Rules(list[Rule]):
    """A list of `Rule`, which prints as Prolog.

    Args:
        iterable: The rules.
    """

    def __str__(self) -> str:
        return "\n\n".join(map(str, self)) or "% No short clause describes a class."

    def _repr_html_(self) -> str:
        rows = [(rule.label, Code(rule.clause), part_of(*rule.own), part_of(*rule.others)) for rule in self]
        titles = "class", "clause", "covers of this class", "of the others"
        return html_table(titles, rows) if rows else "<p>No short clause describes a class.</p>"


class Prediction(NamedTuple):
    """`share` is the class's part of the vote. With no neighbour, an example is `unclassified`.

    Attributes:
        example: The example's name.
        label: The predicted class.
    """

    example: str
    label: str
    share: float
    unclassified: bool


class Neighbour(NamedTuple):
    """A training example that voted.

    Attributes:
        example: The example's name.
        label: Its class.
        share: Its part of the vote.
    """

    example: str
    label: str
    share: float


@dataclass(frozen=True)
class Explanation:
    """`neighbours` has every training example that voted, the weightiest first.

    Attributes:
        prediction: What is explained.
        rule: A clause that gives the reason.
    """

    prediction: Prediction
    neighbours: list[Neighbour]
    rule: Rule

    @property
    def verdict(self) -> str:
        example, label, share, unclassified = self.prediction
        why = (
            "the largest class, as it has no neighbour"
            if unclassified
            else f"with {percent(share, 0)} of the vote"
        )
        return f"{example} is {label}, {why}."

    def to_json(self) -> dict[str, Any]:
        neighbours = [each._asdict() for each in self.neighbours]
        return {**self.prediction._asdict(), "neighbours": neighbours, "rule": self.rule.to_json()}

    def __str__(self) -> str:
        lines = [self.verdict, "", str(self.rule)]
        if shown := self.neighbours[:_NEIGHBOURS_SHOWN]:
            width = max(len(each.example) for each in shown)
            lines += ["", f"neighbours ({len(shown)} of {len(self.neighbours)})"]
            lines += [f"  {name:<{width}}  {percent(share):>6}  {label}" for name, label, share in shown]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        shown = self.neighbours[:_NEIGHBOURS_SHOWN]
        titles = f"neighbour ({len(shown)} of {len(self.neighbours)})", "class", "share of the vote"
        rows = [(name, label, Bar(percent(share), share)) for name, label, share in shown]
        neighbours = html_table(titles, rows) if rows else ""
        return f"<p><b>{escape(self.verdict)}</b></p>{self.rule._repr_html_()}{neighbours}"


@dataclass(frozen=True)
class Validation:
    """`confusion` is by true class and then predicted class. Unclassified examples count as the largest class.

    `weights` has each view's mean weight, and `grids`, if asked for, its accuracy by `ms` and `epsilons`.
    `shares` has the vote on each example, by class. `auc` is the mean of each class's area under the ROC curve.

    Attributes:
        labels: The classes' names.
        fold_accuracies: The accuracy on each fold.
        unclassified: The share of the examples that had no neighbour.
        predictions: The class predicted for each example, by its name.
    """

    labels: list[str]
    confusion: np.ndarray
    fold_accuracies: list[float]
    unclassified: float
    predictions: dict[str, str]
    weights: dict[str, float]
    grids: dict[str, np.ndarray]
    ms: dict[str, list[int]]
    epsilons: tuple[float, ...]
    shares: np.ndarray = field(repr=False)
    auc: float

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean, over the classes, of the share of its examples that are found."""
        return float(np.mean(self.confusion.diagonal() / self.confusion.sum(1)))

    @property
    def spread(self) -> float:
        """The standard deviation of the folds' accuracies."""
        return float(np.std(self.fold_accuracies, ddof=1))

    @property
    def baseline(self) -> float:
        """The accuracy of always naming the largest class."""
        return float(self.confusion.sum(1).max() / self.confusion.sum())

    def to_json(self) -> dict[str, Any]:
        figures = (
            "accuracy",
            "balanced_accuracy",
            "auc",
            "spread",
            "baseline",
            "unclassified",
            "fold_accuracies",
        )
        plain = {name: getattr(self, name) for name in (*figures, "labels", "weights", "ms", "epsilons")}
        grids = {name: grid.tolist() for name, grid in self.grids.items()}
        return plain | {"confusion": self.confusion.tolist(), "grids": grids}

    def _facts(self) -> dict[str, str]:
        return {
            "accuracy": f"{percent(self.accuracy)} of {self.confusion.sum():,} examples",
            "balanced": f"{percent(self.balanced_accuracy)}, the mean over the classes",
            "AUC": f"{floor(1000 * self.auc) / 1000:.3f}",
            "spread": f"{100 * self.spread:.1f} points over {len(self.fold_accuracies)} folds",
            "largest class": percent(self.baseline),
            "unclassified": percent(self.unclassified),
            "views": ", ".join(f"{name} {percent(weight, 0)}" for name, weight in self.weights.items()),
        }

    def __str__(self) -> str:
        rows = [["true \\ predicted", *self.labels]]
        rows += [[label, *map(str, row)] for label, row in zip(self.labels, self.confusion)]
        first, *widths = (max(map(len, column)) for column in zip(*rows))
        table = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
        return "\n".join([*(f"{name:<13}  {value}" for name, value in self._facts().items()), "", *table])

    def _repr_html_(self) -> str:
        rows: list[list[Any]] = [
            [label, *(Bar(f"{count:,}", count / max(sum(row), 1)) for count in row)]
            for label, row in zip(self.labels, self.confusion.tolist())
        ]
        return html_table((), self._facts().items()) + html_table(["true \\ predicted", *self.labels], rows)
