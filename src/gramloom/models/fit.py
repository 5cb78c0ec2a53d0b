"""`fit_model`: from a table to a model, with a grammar made to suit it if none is given."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np

from gramloom.errors import GramloomError, LimitError
from gramloom.evolution.charts import front_svg
from gramloom.evolution.checkpoints import CheckpointRefusedError
from gramloom.evolution.result import Evolved, Member
from gramloom.evolution.run import evolve
from gramloom.formats.percentages import percent
from gramloom.formats.text import PathLike
from gramloom.functions import missing
from gramloom.grammar.model import Grammar, Literal
from gramloom.models.choice_of_columns import candidate_tables
from gramloom.models.dataset import Dataset, Task
from gramloom.models.features import Feature, features
from gramloom.models.formulas.expression import excerpt, parse, substitute
from gramloom.models.formulas.fitness import TableFitness
from gramloom.models.formulas.macros import Macros
from gramloom.models.inputs import describe_inputs
from gramloom.models.model import Label, Model, margin, r_squared
from gramloom.models.networks.fitness import network_problem
from gramloom.models.networks.network import Network, decision
from gramloom.models.searches import (
    as_one,
    best_of,
    front_of,
    general_searches,
    run_in_sequence,
    table_search,
)
from gramloom.models.symbolic_regression import LEAST_ROWS_TO_VALIDATE, fit_formula, with_plain_best
from gramloom.models.vm import bytecode as b
from gramloom.phrasing import listed

log = logging.getLogger(__name__)

MAX_CLASSES = 100  # each takes a search or an output of its own
_SETTLING_ROWS = 20_000  # enough to scale probabilities, and to see which protections are needed


@dataclass(frozen=True)
class Fitted:
    """`front` has the model of each member of `result.front`. Errors are RRSEs, or error rates for classes.

    Attributes:
        model: The chosen model.
        rows: How many rows it was fitted to.
        error: Its error on those.
        held_rows: How many rows were held out.
        held_error: Its error on those, if any.
    """

    model: Model
    front: tuple[Model, ...]
    result: Evolved
    rows: int
    error: float
    held_rows: int = 0
    held_error: float | None = None

    def summary(self) -> str:
        def said(error: float, rows: int, which: str) -> str:
            score = (
                f"accuracy {percent(1 - error)}"
                if self.model.classes
                else f"R² {r_squared(1 - error * error)}"
            )
            return f"{score} on {rows:,} {which} rows"

        text = said(self.error, self.rows, "training")
        text += (
            "" if self.held_error is None else f", and {said(self.held_error, self.held_rows, 'held-out')}"
        )
        return f"{text[0].upper()}{text[1:]}."

    def svg(self) -> str:
        """The network, or for a formula the front."""
        if self.model.network:
            return self.model.svg()
        measure = "training error rate" if self.model.classes else "training RRSE"
        return front_svg(self.result.front, (self.result.size, self.result.fitness), measure)

    def _repr_html_(self) -> str:
        formula = "" if self.model.network else self.model._repr_html_()
        return f"<p>{escape(self.summary())}</p>{formula}{self.svg()}"

    def to_json(self) -> dict[str, Any]:
        finite = self.held_error is not None and np.isfinite(self.held_error)
        held = {"rows": self.held_rows, "error": self.held_error if finite else None}
        return self.result.to_json() | {
            "training": {"rows": self.rows, "error": self.error},
            "holdout": held if self.held_rows else None,
        }


def fit_model(
    data: PathLike | Mapping[str, Any] | Dataset,
    target: str | None = None,
    *,
    grammar: Grammar | None = None,
    network: bool = False,
    task: Task | None = None,
    holdout: float = 0.0,
    weights: str | Sequence[float] | np.ndarray | None = None,
    balanced: bool = False,
    functions: PathLike | None = None,
    adapt: bool = True,
    options: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Fitted:
    """Evolve a formula that predicts a table's target, or a neural network that classifies its rows.

    Args:
        data: A table's file, or a mapping of names to columns such as a data frame.
        target: The column to predict; the last by default.
        grammar: The formulas or networks to search. By default one is made to suit the columns.
        network: Evolve a network in place of a formula.
        task: "regression" or "classification". By default a target of text or of two whole numbers is classified.
        holdout: The share of the rows that is kept back to score the model.
        weights: A weight for each row, or the name of the column that has them.
        balanced: Weigh the rows so that every class counts the same.
        functions: A Python file of functions that return a formula, which formulas may then call.
        adapt: Fill gaps, and give each of three or more classes a formula of its own unless the grammar spells them.
        options: Keywords of `TableFitness`, or of `network_problem`.
        **settings: Keywords of `evolve`.
    """
    data = Dataset.of(
        data, target, "classification" if network else task, weights if isinstance(weights, str) else None
    )
    data = data.weighted(None if isinstance(weights, str) else weights, balanced)
    options = dict(options or {})
    if functions and network:
        raise GramloomError("functions are for formulas, and a network calls none; leave them out")
    if functions:
        options["functions"] = Macros.load(functions)
    if network and (data.classes % 1).any():
        raise GramloomError(
            f"{data.target_name!r} holds fractions, and a network classifies; evolve a formula"
        )
    if len(data.classes) > MAX_CLASSES and (adapt or network):
        count = f"{data.target_name!r} has {len(data.classes):,} classes, and the limit is {MAX_CLASSES}"
        raise LimitError(f"{count}; choose another target, or merge some")
    refusals: list[GramloomError] = []
    for table in candidate_tables(data, prune=not grammar, small=LEAST_ROWS_TO_VALIDATE):
        try:
            fitted = _fit(table, grammar, network, holdout, adapt, options, settings, bool(refusals))
        except CheckpointRefusedError as refusal:
            refusals.append(refusal)
            continue
        if refusals:
            log.warning(
                "an earlier version began this checkpoint, so it goes on with the inputs %s",
                listed(table.names),
            )
        return fitted
    raise refusals[0]


def _fit(
    data: Dataset,
    grammar: Grammar | None,
    network: bool,
    holdout: float,
    adapt: bool,
    options: dict[str, Any],
    settings: dict[str, Any],
    begun_earlier: bool,
) -> Fitted:
    data, held = data.split(holdout, settings.get("seed", 0))
    search = _ModelSearch(data, options, settings, begun_earlier)
    result = search.networks(grammar) if network else search.formulas(grammar, adapt)
    front = tuple(search.model(member.text) for member in result.front)
    model = front[[member.text for member in result.front].index(result.best)]
    fitted = Fitted(model, front, result, data.rows, model.error(search.cells, data.answers(), data.weights))
    if held is None:
        return fitted
    return replace(
        fitted, held_rows=held.rows, held_error=model.error(held.cells(), held.answers(), held.weights)
    )


class _ModelSearch:
    """Runs the searches that suit the table. A checkpoint `begun_earlier` ends as its own version would end it."""

    def __init__(
        self, data: Dataset, options: dict[str, Any], settings: dict[str, Any], begun_earlier: bool
    ) -> None:
        self.begun_earlier = begun_earlier
        self.data, self.cells, self.options, self.settings = data, data.cells(), options, settings
        self.inputs = describe_inputs(data)
        self.found: dict[str, Network] = {}

    def model(self, text: str) -> Model:
        data, network = self.data, self.found.get(text)
        used = {feature.column for feature in network.inputs} if network else parse(text).columns
        values = [data.text_of(each) if data.kind == b.TEXT else each for each in data.classes.tolist()]
        inputs = tuple(each for each in self.inputs if each.name in used)
        model = Model(
            str(data.target_name), inputs, tuple(map(Label, values, data.class_names())), text, network
        )
        some = slice(None, None, 1 + data.rows // _SETTLING_ROWS)
        positions = np.searchsorted(data.classes, data.target[some])
        return model.settled({name: self.cells[name][some] for name in used}, positions, len(positions))

    def networks(self, grammar: Grammar | None) -> Evolved:
        made, fitness = network_problem(self.data, paper=bool(self.settings.get("paper")), **self.options)
        result = evolve(grammar or made, fitness, **self.settings)
        self.found = {member.text: fitness.network(member.text) for member in result.front}
        return result

    def formulas(self, grammar: Grammar | None, adapt: bool) -> Evolved:
        data = self.data
        self.settings.setdefault("report_failures", bool(grammar))  # with our grammar, overflows are usual
        unfitted = False in (self.options.get("scaling"), self.options.get("constants"))
        if grammar and not adapt:
            result = evolve(grammar, TableFitness(data, **self.options), **self.settings)
            return result if unfitted or self.settings.get("paper") else with_plain_best(result, data)
        table, spelled, usable = self._completed()
        searched = data.with_inputs(table)
        if len(data.classes) > 2 and not (grammar and _spells_classes(grammar, data)):
            ones = (searched.with_target(data.target == label, "classification") for label in data.classes)
            searches = (
                table_search(one, grammar, usable, self.options, 1 / len(data.classes)) for one in ones
            )
            return self._joined(
                [_respelled(result, spelled) for result in run_in_sequence(searches, self.settings)]
            )
        if grammar or len(data.classes) or self.settings.get("paper"):
            result = run_in_sequence(
                [table_search(searched, grammar, usable, self.options, 1)], self.settings
            )[0]
        elif unfitted or self.begun_earlier:
            result = best_of(general_searches(searched, usable, self.options), self.settings)
        else:
            result = fit_formula(searched, usable, self.options, self.settings)
        return _respelled(result, spelled)

    def _completed(self) -> tuple[dict[str, np.ndarray], dict[str, str], list[Feature]]:
        """Columns with no gaps, how the model says those that are not the table's own, and their features."""
        table, references = dict(self.cells), dict(zip(self.data.names, self.data.references()))
        spelled, usable = {}, []
        for each in filter(lambda each: each.gaps, self.inputs):
            if each.kind == "text":
                table[each.name] = np.where(missing(table[each.name]), "\0", table[each.name])
            else:
                filled = Feature(each.name, "number", each.usual, gaps=True)
                table[each.name], spelled[each.name] = filled.of(table), filled.text(references[each.name])
        for feature in features(self.cells):
            if feature.kind == "missing":
                name = f"{feature.column}\0missing"
                table[name], spelled[name] = feature.of(self.cells), feature.text(references[feature.column])
            usable.append(Feature(name) if feature.kind == "missing" else feature)
        return table, spelled, usable

    def _joined(self, results: list[Evolved]) -> Evolved:
        """One run for each class, as one. For each limit on size, every class has its best formula within it."""

        def joined(members: list[Member]) -> Member:
            text = decision([_as_score(member.text) for member in members], self.data.labels())
            wrong = parse(text).values(self.cells, self.data.rows) != self.data.answers(named=False)
            return Member(
                sum(member.size for member in members),
                float(np.average(wrong, weights=self.data.weights)),
                text,
            )

        limits = sorted({member.size for result in results for member in result.front})
        best = joined([Member(result.size, result.fitness, result.best) for result in results])
        members = [
            joined([max((m for m in r.front if m.size <= limit), default=r.front[0]) for r in results])
            for limit in limits[:: 1 + len(limits) // 20]
        ]
        front = front_of([best, *members])
        return as_one(results, front, max(member for member in front if member.size <= best.size))


def _respelled(result: Evolved, spelled: Mapping[str, str]) -> Evolved:
    front = tuple(member._replace(text=substitute(member.text, spelled)) for member in result.front)
    return replace(result, best=substitute(result.best, spelled), front=front)


def _as_score(condition: str) -> str:
    score = margin(parse(condition))
    return excerpt(condition, score) if score else f"where({condition}, 1.0, -1.0)"


def _spells_classes(grammar: Grammar, data: Dataset) -> bool:
    texts = [symbol.text for rule in grammar.rules for symbol in rule.body if isinstance(symbol, Literal)]
    names = data.class_names() if data.kind == b.TEXT else []
    return any(name == text or f'"{name}"' in text or f"'{name}'" in text for name in names for text in texts)
