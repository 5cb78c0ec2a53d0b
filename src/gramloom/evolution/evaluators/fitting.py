"""Scores code against a table's target, after scaling its terms and fitting its constants."""

from typing import NamedTuple

import numpy as np

from gramloom.evolution.evaluators import bytecode as b
from gramloom.evolution.evaluators.least_squares import centre, combine, solve, squared_distance
from gramloom.evolution.evaluators.numbers import Machine, aligned, run
from gramloom.evolution.kernels import Ragged, kernel

MAX_TERMS = 24
MAX_CONSTANTS = 12
EXACT = 1e-12  # an error below this is rounding

# How a program's value becomes the prediction: as it is, as a weighted sum of its terms, or by its sign.
DIRECT, SCALED, POSITIVE, NOT_POSITIVE = range(4)

_NODES_A_PARAMETER = 6.0
_CLOSE_ENOUGH = 1e-4  # past this, piling up terms to creep towards an exact formula gains nothing
_ROWS_A_TERM = 3
_POLE_COST = 0.15
_STRAY_COST = 0.25
_SOFT_SHARE = 0.1


class Sheet(NamedTuple):
    """The rows to search on, followed in `columns` by made-up rows on which a model must not explode.

    `aim` is what terms are fitted to, less its mean: the target, or -1 and 1 for two classes.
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


class Fit(NamedTuple):
    """One thread's scratch space, which holds the last program's fit."""

    terms: np.ndarray
    ends: np.ndarray  # of each term's code
    means: np.ndarray
    weights: np.ndarray
    factor: np.ndarray
    prediction: np.ndarray
    constants: np.ndarray  # positions in the code
    before: np.ndarray

    @classmethod
    def of_sheet(cls, sheet: Sheet) -> "Fit":
        most, width = MAX_TERMS + MAX_CONSTANTS if sheet.scaling else 1, sheet.columns.shape[1]
        ends, constants = np.empty(MAX_TERMS, np.int64), np.empty(MAX_CONSTANTS, np.int64)
        means, weights, before = np.empty((3, most))
        return cls(
            aligned(most, width),
            ends,
            means,
            weights,
            np.empty((most, most)),
            aligned(1, width)[0],
            constants,
            before,
        )


@kernel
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


@kernel
def _run_term(code: np.ndarray, end: int, sheet: Sheet, machine: Machine, out: np.ndarray) -> bool:
    return run(code[code[end - 1].start : end], sheet.columns, machine, sheet.scaling, out)


@kernel
def _only(values: np.ndarray, allowed: np.ndarray) -> bool:
    odd = False
    for i in range(len(values)):
        odd |= (values[i] != allowed[0]) & (values[i] != allowed[1])
    return not odd


@kernel
def _is_truth(values: np.ndarray) -> bool:
    odd = False
    for i in range(len(values)):
        odd |= (values[i] != 0) & (values[i] != 1)
    return not odd


@kernel
def _scale(sheet: Sheet, fit: Fit, count: int) -> float:
    """Weigh the terms, and return the squared error. `fit.prediction` lacks the mean."""
    rows = len(sheet.target)
    for term in range(count):
        fit.means[term] = centre(fit.terms[term], rows)
        if not abs(fit.means[term]) < np.inf:
            return np.inf
    solve(fit.terms, fit.means, sheet.aim, fit.factor, count, 0.0, fit.weights[:count])
    combine(fit.terms, fit.weights[:count], fit.prediction)
    return squared_distance(sheet.aim, fit.prediction)


@kernel
def _stray(sheet: Sheet, fit: Fit) -> float:
    """How far the predictions on the made-up rows lie outside a band twice as wide as the target's range."""
    middle, width, worst = (sheet.low + sheet.high) / 2 - sheet.mean, sheet.high - sheet.low, 0.0
    values, strays = fit.prediction[len(sheet.target) :], False
    for i in range(len(values)):
        strays |= not abs(values[i] - middle) <= width
    for value in values[: len(values) * strays]:
        worst = max(worst, abs(value - middle) if value == value else np.inf)
    return max(0.0, worst / width - 1)


@kernel
def _mistakes(sheet: Sheet, values: np.ndarray, reading: int, errors: np.ndarray) -> float:
    target, threshold, total = sheet.target, -sheet.mean if reading == SCALED else 0.0, 0
    for i in range(len(target)):
        if reading == DIRECT:
            wrong = values[i] != target[i]
        else:
            wrong = (values[i] > threshold) != ((target[i] == sheet.classes[-1]) != (reading == NOT_POSITIVE))
        errors[i] = wrong
        total += wrong
    return total / len(target)


@kernel
def judge(code: np.ndarray, sheet: Sheet, machine: Machine, fit: Fit) -> tuple[float, float, int, int]:
    """A program's fitness and loss, how its value is read, and how many terms it has.

    The loss adds the cost of its size and of the risk that it explodes. `fit.prediction` is left with the errors.
    """
    rows, classes, kind = len(sheet.target), len(sheet.classes), code[-1].kind
    if kind != sheet.kind and not (kind == b.NUMBER and classes == 2):
        return np.inf, np.inf, DIRECT, 0
    most = min(MAX_TERMS, rows // _ROWS_A_TERM) if sheet.scaling and classes <= 2 else 1
    count = _split(code, most, fit.ends)
    pole, values = False, fit.terms[0, :rows]
    for term in range(count):
        pole |= _run_term(code, fit.ends[term], sheet, machine, fit.terms[term])
    reading = SCALED if sheet.scaling else DIRECT
    if classes and count == 1:
        if classes != 2 or kind == b.TEXT or _only(values, sheet.classes):
            reading = DIRECT
        elif not sheet.scaling or _is_truth(values):
            reading = POSITIVE
    risk, error = 1.0, 0.0
    if reading == SCALED:
        error, values = _scale(sheet, fit, count) / sheet.spread, fit.prediction[:rows]
    elif not classes:
        error = squared_distance(sheet.target, values) / sheet.spread
    if not error < np.inf:
        return np.inf, np.inf, reading, count
    if classes:
        fitness = _mistakes(sheet, values, reading, fit.prediction)
        if reading == POSITIVE and fitness > 0.5 and not _is_truth(sheet.classes):
            reading = NOT_POSITIVE
            fitness = _mistakes(sheet, values, reading, fit.prediction)
        loss = fitness + _SOFT_SHARE * (error if reading == SCALED else min(1.0, 4 * fitness)) * (fitness > 0)
    else:
        fitness = loss = np.sqrt(error)
        if sheet.scaling and fitness > EXACT:
            loss += _CLOSE_ENOUGH
            risk += _POLE_COST * pole + _STRAY_COST * min(np.log1p(_stray(sheet, fit)), 4.0)
        aim, errors = sheet.aim if sheet.scaling else sheet.target, fit.prediction
        for i in range(rows):
            errors[i] = abs(errors[i] - aim[i]) if sheet.scaling else abs(values[i] - aim[i])
    if not sheet.scaling:
        return fitness, max(fitness, EXACT), reading, count
    parameters = count + len(code) / _NODES_A_PARAMETER
    return (
        fitness,
        max(loss, EXACT) * risk * np.exp(min(sheet.parameter_cost * parameters, 15.0)),
        reading,
        count,
    )


@kernel
def _free_constants(code: np.ndarray, found: np.ndarray) -> int:
    """Note the constants worth fitting. Exponents and bits keep their meaning, and truth values their type."""
    count = 0
    for at in range(len(code) - 1):
        step, user = code[at], code[at + 1].op
        fixed = user == b.POWER or user == b.EQUAL or user == b.UNEQUAL or b.BIT_AND <= user <= b.BIT_XOR
        if step.op == b.CONSTANT and step.kind == b.NUMBER and step.argument != b.TRUTH and not fixed:
            if count == len(found):
                break
            found[count] = at
            count += 1
    return count


@kernel
def refine(code: np.ndarray, sheet: Sheet, machine: Machine, fit: Fit, steps: int) -> None:
    """Fit the constants in place: Levenberg-Marquardt steps, each with the terms' weights solved afresh."""
    free, rows, damping = _free_constants(code, fit.constants), len(sheet.target), 1e-3
    fitness, best, reading, count = judge(code, sheet, machine, fit)
    for _ in range(steps if free and reading == SCALED and fitness < np.inf else 0):
        term = 0
        for number in range(free):
            constant, slope = code[fit.constants[number]], fit.terms[count + number]
            while fit.ends[term] <= fit.constants[number]:
                term += 1
            fit.before[number], nudge = constant.value, 1e-7 * (abs(constant.value) + 1e-2)
            constant.value += nudge
            _run_term(code, fit.ends[term], sheet, machine, slope)
            constant.value = fit.before[number]
            centre(slope, rows)
            own, scale = fit.terms[term], fit.weights[term] / nudge
            for i in range(rows):
                slope[i] = (slope[i] - own[i]) * scale
            # A slope that is only the rounding of its term then looks constant, and is dropped.
            fit.means[count + number] = 1e-3 * fit.means[term] * scale
        solve(fit.terms, fit.means, sheet.aim, fit.factor, count, damping, fit.weights[: count + free])
        for number in range(free):
            code[fit.constants[number]].value += fit.weights[count + number]
        loss = judge(code, sheet, machine, fit)[1]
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
            judge(code, sheet, machine, fit)


@kernel
def score(
    programs: Ragged,
    chosen: np.ndarray,
    sheet: Sheet,
    machine: Machine,
    fit: Fit,
    steps: int,
    fitness: np.ndarray,
    loss: np.ndarray,
    cases: np.ndarray,
) -> None:
    """Score the chosen programs. With `steps`, fit their constants first, and pass over those that have none."""
    rows, width = len(sheet.target), cases.shape[1]
    for index in chosen:
        code = programs.items[programs.starts[index] : programs.starts[index + 1]]
        if steps:
            if not _free_constants(code, fit.constants):
                continue
            refine(code, sheet, machine, fit, steps)
        fitness[index], loss[index], _, _ = judge(code, sheet, machine, fit)
        if width and loss[index] < np.inf:
            totals = cases[index]
            for first in range(0, rows, width):
                errors = fit.prediction[first : min(rows, first + width)]
                for case in range(len(errors)):
                    totals[case] = (totals[case] if first else 0.0) + min(errors[case], 1e30)
