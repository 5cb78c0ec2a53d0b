"""Scores a formula against the target, by variable projection.

The terms of its outermost sum get weights by linear least squares, and the constants inside them are fitted by
Levenberg-Marquardt steps.
"""

from typing import NamedTuple

import numpy as np

from gramloom.evolution.evaluators.base import EXACT
from gramloom.evolution.kernels import HASH_START, HASH_STEP, private
from gramloom.evolution.work_stealing import NO_ITEM
from gramloom.models.formulas.least_squares import (
    Store,
    centre,
    combine,
    dot,
    find,
    is_spike,
    solve,
    squared_distance,
)
from gramloom.models.vm import bytecode as b
from gramloom.models.vm.compiler import SIZE, Batch, Workspace, compile_next
from gramloom.models.vm.interpreter import LANES, Machine, aligned, run
from gramloom.runtime.jit import jit_bare, jit_inline, widen
from gramloom.runtime.seeds import generator

MAX_TERMS, MAX_CONSTANTS = 24, 32  # far more than a readable formula has; the scratch space is sized by them

# How a program's value becomes the prediction: as it is, as a weighted sum of its terms, or by its sign.
DIRECT, SCALED, POSITIVE, NOT_POSITIVE = range(4)

_NODES_A_PARAMETER = 6.0  # choosing this many nodes fits noise about as much as one weight does
_CLOSE_ENOUGH = 1e-4  # past this, piling up terms to creep towards an exact formula gains nothing
_ROWS_A_TERM = 3  # with fewer, weights would fit any target
# The shares by which a risk raises the loss. They are mild, since a risky formula may be a step to a good one.
_POLE_COST, _STRAY_COST = 0.15, 0.25  # a spike counts as a pole: on a new row, either can take any value
_ROWS_TO_SEE_SPIKES = 50  # among fewer, any skewed column looks like one
_CLEARLY = 0.99  # a random start that gains less than this only trades one fit of the noise for another
_SOFT_SHARE = 0.1  # of the squared error in a classifier's loss, so that equal error rates can be told apart


class DataMatrix(NamedTuple):
    """The rows to search on, followed in `columns` by made-up rows on which a model must not explode.

    `aim` is what terms are fitted to, less its mean: the target, or -1 and 1 for two classes. Where rows have
    weights, `roots` has their square roots, and `aim` and every centred term are multiplied by those.
    """

    columns: np.ndarray
    target: np.ndarray
    aim: np.ndarray
    mean: float
    spread: float  # the sum of the squares of `aim`
    low: float
    high: float
    classes: np.ndarray  # none for regression
    kind: int
    scaling: bool
    parameter_cost: float
    roots: np.ndarray


class Fit(NamedTuple):
    """One thread's scratch space, which holds the last program's fit."""

    store: Store
    slots: np.ndarray  # of each term in the store
    ends: np.ndarray  # of each term's code
    weights: np.ndarray
    factor: np.ndarray
    values: np.ndarray  # of a program that is not scaled
    prediction: np.ndarray
    constants: np.ndarray  # positions in the code
    before: np.ndarray
    form: np.ndarray  # how the value is read, and the number of terms

    @classmethod
    def of_matrix(cls, matrix: DataMatrix) -> "Fit":
        most, width = MAX_TERMS + MAX_CONSTANTS, matrix.columns.shape[1]
        slots, ends, constants = private(3 * most).reshape(3, most)
        (weights, before), (values, prediction) = (
            private(2 * most, np.float64).reshape(2, most),
            aligned(2, width),
        )
        store, factor = Store.of_size(most, width if matrix.scaling else LANES), np.empty((most, most))
        constants, form = constants[:MAX_CONSTANTS], private(2)
        return cls(store, slots, ends, weights, factor, values, prediction, constants, before, form)


@jit_bare
def _split(code: np.ndarray, most: int, ends: np.ndarray) -> int:
    """Find the terms of the outermost sum, in order, and return their number."""
    ends[0], count, at = len(code), 1, 0
    while at < count < most:
        if code[ends[at] - 1].op == b.ADD or code[ends[at] - 1].op == b.SUBTRACT:
            for later in range(count, at, -1):
                ends[later] = ends[later - 1]
            ends[at + 1] -= 1
            ends[at] = code[ends[at + 1] - 1].start
            count += 1
        else:
            at += 1
    return count


@jit_bare
def _only(values: np.ndarray, allowed: np.ndarray) -> bool:
    odd = False
    for i in range(len(values)):
        odd |= (values[i] != allowed[0]) & (values[i] != allowed[1])
    return not odd


@jit_bare
def _is_truth(values: np.ndarray) -> bool:
    odd = False
    for i in range(len(values)):
        odd |= (values[i] != 0) & (values[i] != 1)
    return not odd


@jit_inline
def _term_slot(term: np.ndarray, matrix: DataMatrix, machine: Machine, store: Store) -> int:
    key, rows = HASH_START, len(matrix.target)
    for step in term:
        key = (key ^ (key >> np.uint64(32)) ^ np.float64(step.value).view(np.uint64)) * HASH_STEP
        key = (key ^ (key >> np.uint64(32)) ^ np.uint64(widen(step.argument) << 8 | step.op)) * HASH_STEP
    slot, new = find(store, key | np.uint64(1))
    if new:
        facts, column = store.facts[slot], store.columns[slot]
        facts.pole = run(term, matrix.columns, machine, True, column)
        facts.mean = centre(column, rows, matrix.roots)
        facts.with_target = dot(column, matrix.aim, rows)
        if len(term) > 1 and rows >= _ROWS_TO_SEE_SPIKES and is_spike(column, rows):
            facts.pole = True
    return slot


@jit_inline
def _scale(
    code: np.ndarray, matrix: DataMatrix, machine: Machine, fit: Fit, count: int
) -> tuple[float, bool]:
    """Weigh the terms. Returns the squared error and whether one has a pole. `fit.prediction` lacks the mean."""
    store, slots, pole = fit.store, fit.slots[:count], False
    for term in range(count):
        end = fit.ends[term]
        slots[term] = _term_slot(code[code[end - 1].start : end], matrix, machine, store)
        pole |= store.facts[slots[term]].pole != 0
        if not abs(store.facts[slots[term]].mean) < np.inf:
            return np.inf, pole
    solve(store, slots, len(matrix.target), fit.factor, count, 0.0, fit.weights)
    combine(store.columns, slots, fit.weights, fit.prediction)
    return squared_distance(matrix.aim, fit.prediction), pole


@jit_bare
def _stray(matrix: DataMatrix, fit: Fit) -> float:
    """How far the predictions on the made-up rows lie outside a band twice as wide as the target's range."""
    middle, width, worst = (matrix.low + matrix.high) / 2 - matrix.mean, matrix.high - matrix.low, 0.0
    values, strays = fit.prediction[len(matrix.target) :], False
    for i in range(len(values)):
        strays |= not abs(values[i] - middle) <= width
    for value in values[: len(values) * strays]:
        worst = max(worst, abs(value - middle) if value == value else np.inf)
    return max(0.0, worst / width - 1)


def risk_on(code: np.ndarray, matrix: DataMatrix, probes: np.ndarray, machine: Machine) -> float:
    """The factor that the search would put on a finished model's error, had it looked at these made-up rows."""
    values = np.empty(probes.shape[1])
    pole, width = run(code, probes, machine, True, values), matrix.high - matrix.low
    stray = np.abs(values - (matrix.low + matrix.high) / 2).max() / width - 1
    return _risk(pole, max(stray, 0.0) if stray == stray else np.inf)


@jit_bare
def _risk(pole: bool, stray: float) -> float:
    return 1 + _POLE_COST * pole + _STRAY_COST * min(np.log1p(stray), 4.0)


@jit_bare
def _mistakes(matrix: DataMatrix, values: np.ndarray, reading: int, errors: np.ndarray) -> float:
    target, threshold, total = matrix.target, -matrix.mean if reading == SCALED else 0.0, 0.0
    for i in range(len(target)):
        root = matrix.roots[i] if len(matrix.roots) else 1.0
        if reading == DIRECT:
            wrong = values[i] != target[i]
        else:
            wrong = (values[i] > threshold * root) != (
                (target[i] == matrix.classes[-1]) != (reading == NOT_POSITIVE)
            )
        errors[i] = wrong
        total += wrong * root * root
    return total / len(target)


@jit_bare
def _score_code(
    code: np.ndarray, matrix: DataMatrix, machine: Machine, fit: Fit
) -> tuple[float, float, int, int]:
    """A program's fitness and loss, how its value is read, and how many terms it has.

    The loss adds the cost of its size and of the risk that it explodes. `fit.prediction` is left with the errors.
    """
    rows, classes, kind = len(matrix.target), len(matrix.classes), code[-1].kind
    if kind != matrix.kind and not (kind == b.NUMBER and classes == 2):
        return np.inf, np.inf, DIRECT, 0
    most = min(MAX_TERMS, rows // _ROWS_A_TERM) if matrix.scaling and classes <= 2 else 1
    count = _split(code, most, fit.ends)
    reading, values = SCALED if matrix.scaling else DIRECT, fit.values[:rows]
    if not matrix.scaling or (classes and count == 1):
        run(code, matrix.columns, machine, False, fit.values)
    if classes and count == 1:
        if classes != 2 or kind == b.TEXT or _only(values, matrix.classes):
            reading = DIRECT
        elif not matrix.scaling or _is_truth(values):
            reading = POSITIVE
    risk, error, pole = 1.0, 0.0, False
    if reading == SCALED:
        (error, pole), values = _scale(code, matrix, machine, fit, count), fit.prediction[:rows]
    elif not classes and len(matrix.roots):
        for i in range(rows):
            error += (matrix.roots[i] * (matrix.target[i] - values[i])) ** 2
    elif not classes:
        error = squared_distance(matrix.target, values)
    error /= matrix.spread
    if not error < np.inf:
        return np.inf, np.inf, reading, count
    if classes:
        fitness = _mistakes(matrix, values, reading, fit.prediction)
        if reading == POSITIVE and fitness > 0.5 and not _is_truth(matrix.classes):
            reading = NOT_POSITIVE
            fitness = _mistakes(matrix, values, reading, fit.prediction)
        loss = fitness + _SOFT_SHARE * (error if reading == SCALED else min(1.0, 4 * fitness)) * (fitness > 0)
    else:
        fitness = loss = np.sqrt(error)
        if matrix.scaling and fitness > EXACT:
            loss += _CLOSE_ENOUGH
            risk = _risk(pole, _stray(matrix, fit))
        aim, errors = matrix.aim if matrix.scaling else matrix.target, fit.prediction
        for i in range(rows):
            errors[i] = abs(errors[i] - aim[i]) if matrix.scaling else abs(values[i] - aim[i])
    if not matrix.scaling:
        return fitness, max(fitness, EXACT), reading, count
    parameters = count + len(code) / _NODES_A_PARAMETER
    return (
        fitness,
        max(loss, EXACT) * risk * np.exp(min(matrix.parameter_cost * parameters, 15.0)),
        reading,
        count,
    )


@jit_bare
def _free_constants(code: np.ndarray, found: np.ndarray) -> int:
    """Note the constants worth fitting. Whole exponents and bits keep their meaning, and truth values their type."""
    count = 0
    for at in range(len(code) - 1):
        step, user = code[at], code[at + 1].op
        if user == b.NEGATE and at + 2 < len(code):
            user = code[at + 2].op
        fixed = user == b.EQUAL or user == b.UNEQUAL or b.BIT_AND <= user <= b.BIT_XOR
        fixed |= user == b.POWER and step.argument == b.WHOLE
        if step.op == b.CONSTANT and step.kind == b.NUMBER and step.argument != b.TRUTH and not fixed:
            if count == len(found):
                break
            found[count] = at
            count += 1
    return count


@jit_bare
def _refine(code: np.ndarray, matrix: DataMatrix, machine: Machine, fit: Fit, steps: int) -> None:
    """Fit the constants in place: Levenberg-Marquardt steps, each with the terms' weights solved afresh."""
    free, rows, damping = _free_constants(code, fit.constants), len(matrix.target), 1e-3
    store = fit.store
    fitness, best, reading, count = _score_code(code, matrix, machine, fit)
    for _ in range(steps if free and reading == SCALED and fitness < np.inf else 0):
        term = 0
        for number in range(free):
            while fit.ends[term] <= fit.constants[number]:
                term += 1
            constant, end, slot = code[fit.constants[number]], fit.ends[term], find(store, np.uint64(0))[0]
            fit.slots[count + number], slope = slot, store.columns[slot]
            fit.before[number], nudge = constant.value, 1e-7 * (abs(constant.value) + 1e-2)
            constant.value += nudge
            run(code[code[end - 1].start : end], matrix.columns, machine, False, slope)
            constant.value = fit.before[number]
            centre(slope, rows, matrix.roots)
            own, scale = store.columns[fit.slots[term]], fit.weights[term] / nudge
            for i in range(rows):
                slope[i] = (slope[i] - own[i]) * scale
            # A slope that is only the rounding of its term then looks constant, and is dropped.
            store.facts[slot].mean = 1e-3 * store.facts[fit.slots[term]].mean * scale
            store.facts[slot].with_target = dot(slope, matrix.aim, rows)
        solve(store, fit.slots[: count + free], rows, fit.factor, count, damping, fit.weights)
        for number in range(free):
            code[fit.constants[number]].value += fit.weights[count + number]
        loss = _score_code(code, matrix, machine, fit)[1]
        if loss < best:
            if loss > best * (1 - 1e-9):
                return
            best, damping = loss, damping / 30
        else:
            for number in range(free):
                code[fit.constants[number]].value = fit.before[number]
            if damping > 10:
                return
            damping = max(damping * 100, 1e-2)
            _score_code(code, matrix, machine, fit)


def fit_from_starts(
    code: np.ndarray, matrix: DataMatrix, machine: Machine, fit: Fit, steps: int, starts: int
) -> None:
    """Fit the constants in place, from their own values and from `starts` random ones, and keep the best.

    `fit` is left as that of the result.
    """
    free = fit.constants[: _free_constants(code, fit.constants) if steps else 0].copy()
    rng, values, best, least = generator(0), code["value"], code["value"].copy(), np.inf
    for start in range(1 + starts if len(free) else 0):
        if start:  # a new value for one constant or for many, near its old one or of any size
            moved = rng.choice(free, rng.integers(len(free)) + 1, replace=False)
            scale = np.abs(best[moved]) + 0.1 if start % 2 else 1.0
            values[moved] = (
                scale * rng.choice([1, 1, -1], len(moved)) * np.exp(rng.normal(0, 1.5, len(moved)))
            )
        _refine(code, matrix, machine, fit, steps if not start else steps // 4)
        fitness, loss, _, _ = _score_code(code, matrix, machine, fit)
        if loss < least * _CLEARLY or not start:
            best, least = values.copy(), loss
        values[:] = best
        if fitness <= EXACT:
            break
    if len(free):
        _refine(code, matrix, machine, fit, steps)
    fit.form[:2] = _score_code(code, matrix, machine, fit)[2:]


@jit_bare
def score(
    batch: Batch,
    workspace: Workspace,
    matrix: DataMatrix,
    machine: Machine,
    fit: Fit,
    steps: int,
    fitness: np.ndarray,
    loss: np.ndarray,
    cases: np.ndarray,
) -> None:
    """With `steps`, fit the constants first. A program that has none keeps any score that it has."""
    rows, width = len(matrix.target), cases.shape[1]
    while True:
        index = compile_next(batch, workspace)
        if index == NO_ITEM:
            return
        code = workspace.code[: workspace.state[SIZE]]
        if steps and _free_constants(code, fit.constants):
            _refine(code, matrix, machine, fit, steps)
        elif not np.isnan(loss[index]):
            continue
        fitness[index], loss[index], fit.form[0], fit.form[1] = _score_code(code, matrix, machine, fit)
        if width and loss[index] < np.inf:
            totals = cases[index]
            for first in range(0, rows, width):
                errors = fit.prediction[first : min(rows, first + width)]
                for case in range(len(errors)):
                    totals[case] = (totals[case] if first else 0.0) + min(errors[case], 1e30)
