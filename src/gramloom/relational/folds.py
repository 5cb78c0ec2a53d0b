"""The folds of a cross-validation."""

import logging

import numpy as np

from gramloom.errors import GramloomError
from gramloom.relational.data.dataset import Dataset
from gramloom.runtime.seeds import generator

log = logging.getLogger(__name__)

Split = tuple[np.ndarray, np.ndarray]  # the training and the test examples


def make_splits(data: Dataset, classes: np.ndarray, folds: int | None, seed: int) -> list[Split]:
    """Without a number of folds: the data's own, or ten."""
    if folds is None and data.folds:
        numbers = np.unique(data.folds, return_inverse=True)[1]
        if not numbers.any():
            raise GramloomError("every example is in the same fold; give two folds or more")
        return _by_number(numbers)
    count = min(10, len(classes)) if folds is None else folds
    return (
        stratified(classes, count, seed)
        if len(data.head.arguments) == 1
        else _of_tuples(data, classes, count, seed)
    )


def stratified(classes: np.ndarray, count: int, seed: int) -> list[Split]:
    if not 2 <= count <= len(classes):
        raise GramloomError(
            f"the number of folds is {count}; give 2 to {len(classes)}, the number of examples"
        )
    order, numbers = generator(seed, 0, 1).permutation(len(classes)), np.empty(len(classes), int)
    numbers[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(classes)) % count
    return _by_number(numbers)


def _by_number(numbers: np.ndarray) -> list[Split]:
    return [(np.flatnonzero(numbers != n), np.flatnonzero(numbers == n)) for n in range(numbers.max() + 1)]


def _of_tuples(data: Dataset, classes: np.ndarray, count: int, seed: int) -> list[Split]:
    """Where examples share their arguments, a random split would test on things seen in training."""
    usual = stratified(classes, count, seed)
    types, rows = [argument.type for argument in data.head.arguments], data.head.rows
    things = list(dict.fromkeys(row[0] for row in rows))
    if not 3 <= len(things) <= len(rows) // 2:
        return usual
    fold_of = dict(zip(things, (generator(seed, 0, 1).permutation(len(things)) % count).tolist()))
    held = np.array([[fold_of.get(c, -1) for c, kind in zip(row, types) if kind == types[0]] for row in rows])
    splits = [
        (np.flatnonzero((held != n).all(1)), np.flatnonzero(held[:, 0] == n))
        for n in range(min(count, len(things)))
    ]
    if not all(len(train) for train, _ in splits):
        return usual
    log.info("Examples share their arguments, so each fold holds out whole ones: %d in all.", len(things))
    return splits
