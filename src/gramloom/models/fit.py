"""`fit_model`: from a table to a model, with a grammar made to suit it if none is given."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np

from gramloom import functions
from gramloom.errors import GramloomError, LimitError
from gramloom.evolution.charts import front_svg
from gramloom.evolution.checkpoints import CheckpointRefusedError
from gramloom.evolution.result import Evolved, Member
from gramloom.evolution.run import evolve
from gramloom.formats.text import PathLike
from gramloom.grammar.model import Grammar, Literal
from gramloom.models.choice_of_columns import candidate_tables
from gramloom.models.dataset import Dataset, Task, listed
from gramloom.models.features import Feature, features
from gramloom.models.formulas.expression import excerpt, parse, substitute
from gramloom.models.formulas.fitness import SEARCH_ROWS, TableFitness
from gramloom.models.formulas.grammar import formula_grammar
from gramloom.models.inputs import describe_inputs
from gramloom.models.model import Label, Model, margin, percent, r_squared
from gramloom.models.networks.fitness import network_problem
from gramloom.models.networks.network import Network, decision
from gramloom.models.searches import Search, as_one, front_of, run_in_turn
from gramloom.models.vm import bytecode as b

log = logging.getLogger(__name__)

MAX_CLASSES = 100
_POPULATION, _GENERATIONS, _LEAST_GENERATIONS = 500, 1_000, 20
_USUAL_ROWS = 500  # on more rows than these, a default search has fewer generations
_FREE = {"selection": "tournament", "max_size": 100, "patience": 25}
_THRIFTY = {"max_size": 80, "patience": 12}
_THRIFT, _THRIFTY_SHARE, _NATS_A_NODE = 0.03, 0.7, 1.5
_SETTLING_ROWS = 20_000


@dataclass(frozen=True)
class Fitted:
    """`front` has the model of each member of `result.front`. Errors are RRSEs, or error rates for classes."""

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
    adapt: bool = True,
    options: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Fitted:
    """Evolve a formula for the target, or a network. A share `holdout` of the rows is kept back to score it.

    With `adapt`, gaps are filled, and each of three or more classes gets a formula of its own, unless the grammar
    spells the classes. `options` go to `TableFitness` or `network_problem`, and `settings` to `evolve`.
    """
    data = Dataset.of(data, target, "classification" if network else task)
    if network and (data.classes % 1).any():
        raise GramloomError(
            f"{data.target_name!r} holds fractions, and a network classifies; evolve a formula"
        )
    if len(data.classes) > MAX_CLASSES and (adapt or network):
        count = f"{data.target_name!r} has {len(data.classes):,} classes, and the limit is {MAX_CLASSES}"
        raise LimitError(f"{count}; choose another target, or merge some")
    refusals = []
    for table in candidate_tables(data, prune=not grammar):
        try:
            fitted = _fit(table, grammar, network, holdout, adapt, options, settings)
        except CheckpointRefusedError as refusal:
            refusals.append(refusal)
            continue
        if refusals:
            log.warning(
                "an earlier version began this checkpoint, so its inputs stay: %s", listed(table.names)
            )
        return fitted
    raise refusals[0]


def _fit(
    data: Dataset,
    grammar: Grammar | None,
    network: bool,
    holdout: float,
    adapt: bool,
    options: Mapping[str, Any] | None,
    settings: dict[str, Any],
) -> Fitted:
    data, held = data.split(holdout, settings.get("seed", 0))
    maker = _Maker(data, dict(options or {}), settings)
    result = maker.networks(grammar) if network else maker.formulas(grammar, adapt)
    front = tuple(maker.model(member.text) for member in result.front)
    model = front[[member.text for member in result.front].index(result.best)]
    fitted = Fitted(model, front, result, data.rows, model.error(maker.cells, data.answers()))
    if held is None:
        return fitted
    return replace(fitted, held_rows=held.rows, held_error=model.error(held.cells(), held.answers()))


class _Maker:
    def __init__(self, data: Dataset, options: dict[str, Any], settings: dict[str, Any]) -> None:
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
        if grammar and not adapt:
            return evolve(grammar, TableFitness(data, **self.options), **self.settings)
        table, spelled, usable = self._completed()
        searched = data.with_inputs(table)
        if len(data.classes) > 2 and not (grammar and _spells_classes(grammar, data)):
            name, share = data.target_name, 1 / len(data.classes)
            ones = (
                Dataset(table | {name: data.target == label}, name, "classification")
                for label in data.classes
            )
            searches = (self._search(one, grammar, usable, share) for one in ones)
            return self._joined(
                [_respelled(result, spelled) for result in run_in_turn(searches, self.settings)]
            )
        if grammar or len(data.classes) or self.settings.get("paper"):
            return _respelled(
                run_in_turn([self._search(searched, grammar, usable, 1)], self.settings)[0], spelled
            )
        # Thrift finds laws, where free spending piles up terms that only come close. Other data needs the terms.
        thrifty, free = (
            self._search(searched, None, usable, share) for share in (_THRIFTY_SHARE, 1 - _THRIFTY_SHARE)
        )
        thrifty.fitness.parsimony, thrifty.fitness.nats_a_node = _THRIFT, _NATS_A_NODE
        thrifty.fitness.defaults = {**thrifty.fitness.defaults, **_THRIFTY}
        results = run_in_turn([thrifty, free], self.settings, alternatives=True)
        front = front_of([member for result in results for member in result.front])
        best = front[thrifty.fitness.choose([(member.text, member.fitness) for member in front])]
        return _respelled(as_one(results, front, best), spelled)

    def _search(self, data: Dataset, grammar: Grammar | None, usable: list[Feature], share: float) -> Search:
        fitness = TableFitness(data, **self.options)
        rows = min(data.rows, self.options.get("rows") or SEARCH_ROWS)
        generations = share * _GENERATIONS * min(rows / 100, 1.0, (_USUAL_ROWS / rows) ** 0.7)
        generations /= 2 if len(data.classes) else 1
        suited = {"population": _POPULATION, "generations": max(round(generations), _LEAST_GENERATIONS)}
        fitness.defaults = {**fitness.defaults, **suited, **({} if grammar else _FREE)}
        return Search(grammar or formula_grammar(data, usable), fitness, share)

    def _completed(self) -> tuple[dict[str, np.ndarray], dict[str, str], list[Feature]]:
        """Columns with no gaps, how the model says those that are not the table's own, and their features."""
        table, references = dict(self.cells), dict(zip(self.data.names, self.data.references()))
        spelled, usable = {}, []
        for each in filter(lambda each: each.gaps, self.inputs):
            if each.kind == "text":
                table[each.name] = np.where(functions.missing(table[each.name]), "\0", table[each.name])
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
            return Member(sum(member.size for member in members), float(wrong.mean()), text)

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
