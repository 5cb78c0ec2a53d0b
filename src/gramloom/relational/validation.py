"""Cross-validation. Clauses, summaries, epsilon, M and the views' weights are chosen anew inside each fold."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gramloom.relational.classifier import VIEWS, Classifier, Settings
from gramloom.relational.data.dataset import Dataset
from gramloom.relational.data.examples import Examples, prepare
from gramloom.relational.divs.version_space import Grid
from gramloom.relational.folds import Split, make_splits
from gramloom.relational.results import Validation
from gramloom.runtime.parallel.tasks import completed
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.progress import Listener, Progress, ignore

_SIDE_BY_SIDE_BYTES = 1 << 28  # each fold that is under way has a copy of its examples


def cross_validate(
    data: Dataset,
    folds: int | Sequence[Any] | None = None,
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
    progress: Listener = ignore,
    grids: bool = False,
    executor: Executor | None = None,
) -> Validation:
    """Measure accuracy on examples that training did not see.

    Args:
        data: The examples, as `load_data`, `from_objects` or `from_facts` gives them.
        folds: A number of stratified folds, or each example's fold. By default: the data's own, or ten.
        eta, k, epsilon, m, views, paper, balanced, roles, seed, jobs: As for `fit`.
        progress: Hears of each fold.
        grids: Also score every view of DiVS under every epsilon and M.
        executor: Run each fold as a task there.
    """
    settings = Settings(eta, k, epsilon, m, tuple(views), seed, paper, balanced)
    if folds is not None and not isinstance(folds, int | np.integer):
        data, folds = data.with_folds(folds), None
    data, examples, labels = prepare(data, roles)
    splits = make_splits(data, examples.classes, None if folds is None else int(folds), seed)
    found = run_folds(Trial(examples, settings, grids), splits, jobs, executor, progress)
    return combine(found, examples.classes, labels, data.names)


class Fold(NamedTuple):
    """The class `shares` of the `tested` examples. `grids` has each view's settings, and its verdicts under them."""

    tested: np.ndarray
    shares: np.ndarray
    unclassified: int
    weights: dict[str, float]
    grids: dict[str, tuple[Grid, np.ndarray]]


class Trial(NamedTuple):
    """What all the folds share."""

    examples: Examples
    settings: Settings
    with_grids: bool = False

    def run(self, split: Split, threads: Threads | None = None) -> Fold:
        (train, test), threads, settings = split, threads or Threads(1), self.settings
        classifier = Classifier(self.examples.take(train), settings, threads)
        verdicts = classifier.classify(self.examples.graphs.take(test), settings, threads, self.with_grids)
        grids = {
            name: (classifier.learned.records[name].best_settings(settings.epsilon, settings.m)[0], predicted)
            for name, predicted in verdicts.grids.items()
        }
        weights = dict.fromkeys(settings.used_views, 0.0) | classifier.weights()
        return Fold(test, verdicts.shares, int(verdicts.unclassified.sum()), weights, grids)


def run_folds(
    trial: Trial, splits: list[Split], jobs: int | None, executor: Executor | None, progress: Listener
) -> list[Fold]:
    found, began = dict[int, Fold](), time.monotonic()
    progress(Progress(f"fold 1 of {len(splits)}", 0.0))
    with Threads(jobs) as threads:
        ended = completed(trial.run, splits, executor) if executor else _run_here(trial, splits, threads)
        for number, fold in ended:
            found[number] = fold
            stage = f"fold {min(len(found) + 1, len(splits))} of {len(splits)}"
            progress(Progress(stage, time.monotonic() - began))
    return [found[number] for number in range(len(splits))]


def _run_here(trial: Trial, splits: list[Split], threads: Threads) -> Iterator[tuple[int, Fold]]:
    """Side by side, so that one fold's Python runs during another's kernels; as many as memory allows."""
    graphs = trial.examples.graphs
    most = max(1, _SIDE_BY_SIDE_BYTES // (graphs.values.nbytes + graphs.links.nbytes + 1))
    size = len(splits) if most >= threads.jobs else most
    for start in range(0, len(splits), size):
        for n, fold in completed(
            partial(trial.run, threads=threads), splits[start : start + size], threads.executor
        ):
            yield start + n, fold


def combine(folds: list[Fold], classes: np.ndarray, labels: list[str], names: list[str]) -> Validation:
    shares, weights = np.zeros((len(classes), len(labels))), dict[str, float]()
    rights: dict[str, list[tuple[Grid, np.ndarray]]] = {}
    for fold in folds:
        shares[fold.tested, : fold.shares.shape[1]] = fold.shares
        for view, weight in fold.weights.items():
            weights[view] = weights.get(view, 0) + weight / len(folds)
        for view, (grid, verdicts) in fold.grids.items():
            rights.setdefault(view, []).append((grid, verdicts == classes[fold.tested]))
    pooled = {view: _pooled(each) for view, each in rights.items()}
    confusion, predicted = np.zeros((len(labels), len(labels)), int), shares.argmax(1)
    np.add.at(confusion, (classes, predicted), 1)
    return Validation(
        labels=labels,
        confusion=confusion,
        fold_accuracies=[float(np.mean((predicted == classes)[fold.tested])) for fold in folds],
        unclassified=sum(fold.unclassified for fold in folds) / len(classes),
        predictions={name: labels[n] for name, n in zip(names, predicted)},
        weights=weights,
        shares=shares,
        auc=float(np.mean([_auc(shares[:, n], classes == n) for n in np.unique(classes)])),
        grids={view: accuracies for view, (_, accuracies) in pooled.items()},
        ms={view: grid.ms.tolist() for view, (grid, _) in pooled.items()},
        epsilons=next((tuple(grid.epsilons.tolist()) for grid, _ in pooled.values()), ()),
    )


def _auc(scores: np.ndarray, own: np.ndarray) -> float:
    """The chance that an example of the class scores above one of another, with a tie as half."""
    others = np.sort(scores[~own])
    below = others.searchsorted(scores[own], "left") + others.searchsorted(scores[own], "right")
    return float(below.mean() / (2 * len(others)))


def _pooled(folds: list[tuple[Grid, np.ndarray]]) -> tuple[Grid, np.ndarray]:
    """Folds try slightly different Ms, so the median fold's are shown, and the others give their nearest."""
    shown = sorted((grid for grid, _ in folds), key=lambda grid: grid.ms.max())[len(folds) // 2]
    rights = [right[np.abs(grid.ms[:, None] - shown.ms).argmin(0)] for grid, right in folds]
    return shown, np.concatenate(rights, -1).mean(-1)
