"""Cross-validation. Clauses, summaries, epsilon, M and the views' weights are chosen anew inside each fold."""

import logging
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.relational.classifier import VIEWS, Classifier, Settings
from gramloom.relational.facts import Dataset
from gramloom.relational.graphs import Graphs
from gramloom.relational.model import Prepared, prepare
from gramloom.relational.vocabulary import Vocabulary
from gramloom.runtime.progress import Listener, Progress, ignore
from gramloom.runtime.seeds import generator
from gramloom.runtime.tasks import completed
from gramloom.runtime.threads import Threads

log = logging.getLogger(__name__)

Split = tuple[np.ndarray, np.ndarray]  # the training and the test examples


@dataclass(frozen=True)
class Validation:
    """`confusion` is by true class and then predicted class. Unclassified examples count as the largest class.

    `weights` has each view's mean say, and `grids`, if asked for, its accuracy by `ms` and `epsilons`.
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

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def spread(self) -> float:
        """The standard deviation of the folds' accuracies."""
        return float(np.std(self.fold_accuracies, ddof=1))

    @property
    def baseline(self) -> float:
        """The accuracy of always naming the largest class."""
        return float(self.confusion.sum(1).max() / self.confusion.sum())

    def to_json(self) -> dict[str, Any]:
        plain = (
            "accuracy",
            "spread",
            "baseline",
            "unclassified",
            "fold_accuracies",
            "labels",
            "weights",
            "ms",
            "epsilons",
        )
        grids = {name: grid.tolist() for name, grid in self.grids.items()}
        return {name: getattr(self, name) for name in plain} | {
            "confusion": self.confusion.tolist(),
            "grids": grids,
        }


def cross_validate(
    data: Dataset,
    folds: int | Sequence[Any] | None = None,
    *,
    eta: int = 300,
    k: int = 3,
    epsilon: float | None = None,
    m: int | None = None,
    views: Sequence[str] = VIEWS,
    roles: Mapping[str, str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Listener = ignore,
    grids: bool = False,
    executor: Executor | None = None,
) -> Validation:
    """`folds` is a number of stratified folds, or each example's fold. By default: the data's own, or ten.

    With `grids`, every view is also scored under every epsilon and M. With `executor`, each fold is a task there.
    """
    settings = Settings(eta, k, epsilon, m, tuple(views), seed)
    if folds is not None and not isinstance(folds, int | np.integer):
        data, folds = data.with_folds(folds), None
    return validate(prepare(data, roles), folds, settings, jobs, progress, grids, executor)


def validate(
    prepared: Prepared,
    folds: int | np.integer | None,
    settings: Settings,
    jobs: int | None,
    progress: Listener,
    every_view: bool = False,
    executor: Executor | None = None,
) -> Validation:
    data, vocabulary, graphs, labels, classes = prepared
    splits, began = make_splits(data, classes, folds, settings.seed), time.monotonic()
    predicted, alone = np.zeros(len(classes), int), 0
    weights = dict.fromkeys(settings.views, 0.0)
    scores: dict[
        str, list[tuple[np.ndarray, np.ndarray]]
    ] = {}  # for each fold, its Ms and the verdicts' rightness
    epsilons = np.zeros(0)
    work, found = partial(_fold, graphs, classes, vocabulary, settings, every_view), dict[int, _Fold]()
    with Threads(jobs) as threads:
        here = enumerate(work(split, threads) for split in splits)
        progress(Progress(f"fold 1 of {len(splits)}", 0.0))
        for number, fold in completed(work, splits, executor) if executor else here:
            found[number] = fold
            progress(
                Progress(
                    f"fold {min(len(found) + 1, len(splits))} of {len(splits)}", time.monotonic() - began
                )
            )
    for number, (_, test) in enumerate(splits):
        fold = found[number]
        predicted[test], alone = fold.predicted, alone + fold.unclassified
        for name, weight in fold.weights.items():
            weights[name] = weights.get(name, 0) + weight / len(splits)
        for name, (ms, epsilons, right) in fold.grids.items():  # noqa: B007 (the epsilons are the same in each)
            scores.setdefault(name, []).append((ms, right))
    pooled = {name: _pooled(each) for name, each in scores.items()}
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, (classes, predicted), 1)
    return Validation(
        labels,
        confusion,
        [float(np.mean(predicted[test] == classes[test])) for _, test in splits],
        alone / len(classes),
        {name: labels[n] for name, n in zip(data.names, predicted)},
        weights,
        {name: grid for name, (_, grid) in pooled.items()},
        {name: ms for name, (ms, _) in pooled.items()},
        tuple(epsilons.tolist()),
    )


class _Fold(NamedTuple):
    predicted: np.ndarray
    unclassified: int
    weights: dict[str, float]
    grids: dict[
        str, tuple[np.ndarray, np.ndarray, np.ndarray]
    ]  # the Ms, the epsilons, and which verdicts were right


def _fold(
    graphs: Graphs,
    classes: np.ndarray,
    vocabulary: Vocabulary,
    settings: Settings,
    every_view: bool,
    split: Split,
    threads: Threads | None = None,
) -> _Fold:
    (train, test), threads, rights = split, threads or Threads(1), {}
    classifier = Classifier(graphs.take(train), classes[train], vocabulary, settings, threads)
    shares, unclassified, grids = classifier.classify(graphs.take(test), settings, threads, every_view)
    for name in grids if every_view else ():
        ms, epsilons = classifier.learned.records[name].committee(settings.epsilon, settings.m)[0]
        rights[name] = ms, epsilons, grids[name] == classes[test]
    return _Fold(shares.argmax(1), int(unclassified.sum()), classifier.weights(), rights)


def _pooled(folds: list[tuple[np.ndarray, np.ndarray]]) -> tuple[list[int], np.ndarray]:
    """Folds try slightly different Ms, so the median fold's are shown, and the others give their nearest."""
    shown = sorted((ms.tolist() for ms, _ in folds), key=max)[len(folds) // 2]
    rights = [right[np.abs(ms[:, None] - shown).argmin(0)] for ms, right in folds]
    return shown, np.concatenate(rights, -1).mean(-1)


def make_splits(data: Dataset, classes: np.ndarray, folds: int | np.integer | None, seed: int) -> list[Split]:
    if folds is None and data.folds:
        numbers = np.unique(data.folds, return_inverse=True)[1]
        if not numbers.any():
            raise GramloomError("every example is in the same fold; give two folds or more")
        return [
            (np.flatnonzero(numbers != n), np.flatnonzero(numbers == n)) for n in range(numbers.max() + 1)
        ]
    count = min(10, len(classes)) if folds is None else int(folds)
    if not 2 <= count <= len(classes):
        raise GramloomError(
            f"the number of folds is {count}; give 2 to {len(classes)}, the number of examples"
        )
    random = generator(seed, 0, 1)
    if splits := _whole_things_held_out(data, count, random):
        return splits
    order, numbers = random.permutation(len(classes)), np.empty(len(classes), int)
    numbers[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(classes)) % count
    return [(np.flatnonzero(numbers != n), np.flatnonzero(numbers == n)) for n in range(count)]


def _whole_things_held_out(data: Dataset, count: int, random: np.random.Generator) -> list[Split]:
    """Where examples are tuples that share things, a random split would test on things seen in training."""
    types, rows = [argument.type for argument in data.head.arguments], data.head.rows
    things = list(dict.fromkeys(row[0] for row in rows))
    if len(types) == 1 or not 3 <= len(things) <= len(rows) // 2:
        return []
    fold_of = dict(zip(things, (random.permutation(len(things)) % count).tolist()))
    held = np.array([[fold_of.get(c, -1) for c, kind in zip(row, types) if kind == types[0]] for row in rows])
    splits = [
        (np.flatnonzero((held != n).all(1)), np.flatnonzero(held[:, 0] == n))
        for n in range(min(count, len(things)))
    ]
    if not all(len(train) for train, _ in splits):
        return []
    log.info("Examples share their arguments, so each fold holds out whole ones: %d in all.", len(things))
    return splits
