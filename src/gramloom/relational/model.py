"""The classifier as users see it."""

import difflib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.percentages import percent
from gramloom.formats.tables.html import Bar, html_table
from gramloom.formats.text import PathLike
from gramloom.phrasing import listed
from gramloom.relational import storage
from gramloom.relational.classifier import VIEWS, Classifier, Settings
from gramloom.relational.data.dataset import Dataset, Relation
from gramloom.relational.data.examples import Examples, prepare
from gramloom.relational.data.graphs import Graphs, build_graphs, joined
from gramloom.relational.data.roles import with_built_ins
from gramloom.relational.data.terms import plain
from gramloom.relational.data.vocabulary import Vocabulary
from gramloom.relational.divs.voting import EPSILONS
from gramloom.relational.readers import load_like
from gramloom.relational.results import Explanation, Neighbour, Prediction, Rules
from gramloom.relational.sequential_covering import Reasoner
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.progress import Listener, ignore

log = logging.getLogger(__name__)

_FAR = 20  # times the range in training


@dataclass(frozen=True, repr=False)
class Model:
    """`labels` names the classes, and `names` the training examples.

    Attributes:
        classifier: The fitted classifier.
    """

    classifier: Classifier
    labels: list[str]
    names: list[str]

    def __repr__(self) -> str:
        return f"<Model of {len(self.names)} examples in classes {', '.join(self.labels)}>"

    def _repr_html_(self) -> str:
        rows: list[tuple] = []
        for name, each in self.views.items():
            settings = [f"{each[key]:g}" if key in each else "" for key in ("epsilon", "m")]
            rows.append((name, Bar(percent(each["weight"], 0), each["weight"]), *settings))
        views = html_table(("view", "weight", "best epsilon", "best M"), rows)
        return f"<p><b>Model of {len(self.names):,} examples</b></p>{self.rules()._repr_html_()}{views}"

    @property
    def vocabulary(self) -> Vocabulary:
        return self.classifier.examples.vocabulary

    @property
    def views(self) -> dict[str, dict[str, float]]:
        """For each view: its weight, its accuracy with each example left out, and for DiVS its best epsilon and M."""
        found: dict[str, dict[str, float]] = {}
        settings = self.classifier.settings
        for name, weight in self.classifier.weights().items():
            if name == "forest" and (forest := self.classifier.learned.forest):
                found[name] = {"weight": weight, "inner_accuracy": forest.accuracy}
                continue
            record = self.classifier.learned.records[name]
            grid, setting_weights = record.best_settings(settings.epsilon, settings.m)
            row, column = divmod(
                int(np.where(setting_weights > 0, record.errors, np.inf).argmin()), len(EPSILONS)
            )
            found[name] = {
                "weight": weight,
                "epsilon": float(grid.epsilons[column]),
                "m": int(grid.ms[row]),
                "settings": int(np.count_nonzero(setting_weights)),
                "inner_accuracy": record.accuracy,
            }
        return found

    def read(self, *paths: PathLike, progress: Listener = ignore) -> Dataset:
        """New data from `paths`, as for `load_data`, with tables read as in training. Labels may be absent."""
        return load_like(paths, self.classifier.examples, self.labels, progress)

    def predict(
        self, data: Dataset, epsilon: float | None = None, m: int | None = None, jobs: int | None = None
    ) -> list[str]:
        """The class of each example in `data`, on `jobs` cores. `epsilon` and `m` replace the model's own."""
        with Threads(jobs) as threads:
            shares = self.classifier.classify(self._graphs(data), self._settings(epsilon, m), threads).shares
        return list(map(self.labels.__getitem__, shares.argmax(1).tolist()))

    def predictions(
        self,
        data: Dataset,
        epsilon: float | None = None,
        m: int | None = None,
        jobs: int | None = None,
        progress: Listener = ignore,
    ) -> list[Prediction]:
        """Like `predict`, with each example's name and its class's share of the vote."""
        return self._predictions(self._graphs(data), data.names, self._settings(epsilon, m), jobs, progress)

    def partial_fit(self, data: Dataset, jobs: int | None = None) -> "Model":
        """A model of this one's examples and the labelled ones in `data`, whose files need not be at hand.

        It is fitted anew, with this model's classes, roles and categories.
        """
        data = data.take([n for n, label in enumerate(data.labels) if label is not None])
        if new := sorted(set(map(str, data.labels)).difference(self.labels)):
            message = f"the model has no class {new[0]!r}; fit a new one on all the examples"
            raise GramloomError(message, Place(data.source))
        graphs, classes, vocabulary = self.classifier.examples
        added = np.array([self.labels.index(str(label)) for label in data.labels], np.int64)
        graphs, vocabulary = joined(graphs, self._graphs(data)), vocabulary.with_hubs(data.relations)
        examples = Examples(graphs, np.append(classes, added), vocabulary)
        with Threads(jobs) as threads:
            return Model(
                Classifier(examples, self.classifier.settings, threads), self.labels, self.names + data.names
            )

    def explain(
        self, data: Dataset, example: str | int, epsilon: float | None = None, m: int | None = None
    ) -> Explanation:
        """Why an `example` of `data`, such as `d1` or `active(d1)`, gets the class that `predict` gives it."""
        one = data.take([_position(data, str(example))])
        return self.explain_graph(self._graphs(one), one.names[0], self._settings(epsilon, m))

    def explain_graph(self, graph: Graphs, name: str, settings: Settings) -> Explanation:
        [prediction] = self._predictions(graph, [name], settings, None)
        shares, classes = self.classifier.neighbours(graph, settings), self.classifier.examples.classes
        voters = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        neighbours = [Neighbour(self.names[n], self.labels[classes[n]], float(shares[n])) for n in voters]
        rule = self._reasoner(graph).reason(self.labels.index(prediction.label))
        return Explanation(prediction, neighbours, rule)

    def rules(self) -> Rules:
        """A few clauses that describe each class. A class that is known by what it lacks comes last."""
        reasoner = self._reasoner()
        found = [reasoner.rules(label) for label in reversed(range(len(self.labels)))]
        found.sort(key=lambda rules: bool(rules) and reasoner.says_absent(rules[0]))
        return Rules(rule for rules in found for rule in rules)

    def save(self, path: PathLike) -> None:
        """Write a JSON file, which holds the training examples."""
        storage.save(path, self.classifier, self.labels, self.names)

    def _reasoner(self, example: Graphs | None = None) -> Reasoner:
        own = self.classifier
        return Reasoner(own.examples, own.learned.features, self.labels, own.settings.seed, example)

    def _settings(self, epsilon: float | None, m: int | None) -> Settings:
        own = self.classifier.settings
        return replace(own, epsilon=own.epsilon if epsilon is None else epsilon, m=own.m if m is None else m)

    def _predictions(
        self,
        graphs: Graphs,
        names: list[str],
        settings: Settings,
        jobs: int | None,
        progress: Listener = ignore,
    ) -> list[Prediction]:
        with Threads(jobs) as threads:
            shares, unclassified, _ = self.classifier.classify(graphs, settings, threads, progress=progress)
        labels = map(self.labels.__getitem__, shares.argmax(1).tolist())
        return list(map(Prediction, names, labels, shares.max(1).tolist(), unclassified.tolist()))

    def _graphs(self, data: Dataset) -> Graphs:
        vocabulary, place = self.vocabulary, Place(data.source)
        fits = len(data.head.arguments) == len(vocabulary.head.arguments)
        relations = with_built_ins(data, vocabulary) if fits else {}
        if not relations.keys() & vocabulary.shapes:
            known = listed(list(vocabulary.shapes))
            raise GramloomError(
                f"these are not the kind of data that the model was fitted on ({known})", place
            )
        self._check_absent(relations, place)
        for signature in relations.keys() & vocabulary.shapes:
            relations[signature].require_facts()
            relations[signature] = relations[signature].in_order_of(vocabulary.shapes[signature].arguments)
        graphs = build_graphs(replace(data, relations=relations), vocabulary)
        self._report_far_numbers(graphs)
        return graphs

    def _check_absent(self, relations: Mapping[str, Relation], place: Place) -> None:
        """Where files lack values that every training example had, one of them has been left behind."""
        graphs, _, vocabulary = self.classifier.examples
        for attribute, values in zip(vocabulary.attributes, graphs.values):
            if (attribute.form != "flag" or attribute.join) and attribute.relation not in relations:
                name = vocabulary.name(attribute._replace(via=()))
                if place.source and np.logical_or.reduceat(~np.isnan(values), graphs.starts[:-1]).all():
                    raise GramloomError(
                        f"has no values for {name}, which every training example had; add them", place
                    )
                log.warning("the data have no values for %s, which the model was fitted with", name)

    def _report_far_numbers(self, graphs: Graphs) -> None:
        """Only the order of numbers counts, so an outlier does no harm; but a whole column may have another unit."""
        for attribute, old, new in zip(
            self.vocabulary.attributes, self.classifier.examples.graphs.values, graphs.values
        ):
            if attribute.form == "number" and (low := np.fmin.reduce(old)) < (high := np.fmax.reduce(old)):
                known = new[~np.isnan(new)]
                if len(known) and (np.abs(known - low) > _FAR * (high - low)).all():
                    name = self.vocabulary.name(attribute)
                    log.warning(
                        "%s is %g, but was %g to %g in training; check its unit", name, known[0], low, high
                    )


def fit(
    data: Dataset,
    *,
    eta: int = 300,
    k: int = 3,
    epsilon: float | None = None,
    m: int | None = None,
    views: Sequence[str] = VIEWS,
    paper: bool = False,
    balanced: bool = False,
    roles: Mapping[str, str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Model:
    """Learn from the labelled examples.

    Args:
        data: The examples, as `load_data`, `from_objects` or `from_facts` gives them.
        eta: Matchings sampled for each seed, shared among its counter-examples.
        k: Matchings sampled from a seed to each example to classify.
        epsilon: The share (below 1) or number of a seed's counter-examples that a neighbour may fail against.
        m: The selectors that a neighbour must meet against a counter-example. Like `epsilon`, it is chosen inside
            the training data if None.
        views: Those that may vote, of "matchings", "summaries", "clauses" and "forest".
        paper: Use the source's method: matchings alone, one epsilon and M, and a plain majority.
        balanced: Weigh every class alike, however rare, which finds more of a rare class at a cost in accuracy.
        roles: By the name of an argument or a column, a role in place of the inferred one.
        seed: The seed of every random choice.
        jobs: How many cores to use, or None for all.
    """
    settings = Settings(eta, k, epsilon, m, tuple(views), seed, paper, balanced)
    data, examples, labels = prepare(data, roles)
    with Threads(jobs) as threads:
        return Model(Classifier(examples, settings, threads), labels, data.names)


def load_model(path: PathLike) -> Model:
    """Read the file at `path`, which `Model.save` or `gramloom still fit` wrote."""
    return Model(*storage.load(path))


def _position(data: Dataset, example: str) -> int:
    names, bare = data.names, example.strip().removesuffix(".")
    if bare.startswith(f"{plain(data.head.name)}(") and bare.endswith(")"):
        bare = bare[bare.index("(") + 1 : -1]
    for name in (example, bare, bare.replace(", ", ",")):
        if name in names:
            return names.index(name)
    near = ", ".join(difflib.get_close_matches(example, names, 3, 0))
    raise GramloomError(f"has no example named {example!r}; the nearest names are {near}", Place(data.source))
