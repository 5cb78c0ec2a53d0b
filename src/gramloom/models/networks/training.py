"""Runs networks on a table, and trains their weights by back-propagation and L-BFGS."""

from typing import NamedTuple

import numpy as np

from gramloom.evolution.kernels import Programs, copy
from gramloom.evolution.work_stealing import NO_ITEM, WorkQueues, next_item
from gramloom.models.formulas.least_squares import combine, dot
from gramloom.models.networks.wiring import BAD, Wiring, read
from gramloom.models.vm import elementary
from gramloom.models.vm.interpreter import LANES, aligned
from gramloom.runtime.jit import jit_bare, jit_bare_sums

_MEMORY = 6  # steps that L-BFGS remembers
_INNER_SHARE = 0.05  # of the decay of an input's weights, for biases and links between nodes
_SETTLED = 1e-5  # a step that gains a smaller share of the loss ends the training


class TrainingSet(NamedTuple):
    """The rows to learn from, and one thread's room to work in."""

    values: np.ndarray  # a row for each source of a link
    slopes: np.ndarray  # of the loss, by each node's sum; and two rows to spare
    wanted: np.ndarray  # for each output, 1 or 0 on each row
    weighted: np.ndarray  # `wanted`, times the rows' weights
    classes: np.ndarray
    counts: np.ndarray  # of each class's rows, and room for its error
    vectors: np.ndarray
    inputs: int
    weights: np.ndarray  # of the rows, with a mean of 1

    @classmethod
    def of_rows(
        cls, inputs: np.ndarray, classes: np.ndarray, count: int, net: Wiring, weights: np.ndarray
    ) -> "TrainingSet":
        nodes, width = len(net.outer), len(classes) + -len(classes) % LANES
        values, slopes = aligned(len(inputs) + 1 + nodes, width), aligned(nodes + 2, width)
        values[: len(inputs)] = 0
        values[: len(inputs), : len(classes)], values[len(inputs)] = inputs, 1
        wanted = (classes == np.arange(count == 2, count)[:, None]).astype(np.float64)
        counts = np.array([np.bincount(classes, weights, count)] * 2, np.float64)
        vectors = np.empty((2 * _MEMORY + 5, max(len(net.weights), 2 * _MEMORY)))
        return cls(
            values,
            slopes,
            wanted,
            wanted * weights,
            classes.astype(np.int64),
            counts,
            vectors,
            len(inputs),
            weights,
        )


@jit_bare
def _squash(values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = 1 / (1 + elementary.exp(-values[i]))


@jit_bare
def _add(target: np.ndarray, weight: float, source: np.ndarray, count: int) -> None:
    for i in range(count):
        target[i] += weight * source[i]


@jit_bare
def _forward(net: Wiring, nodes: int, training_set: TrainingSet) -> None:
    """The outputs are left as sums."""
    for node in range(nodes):
        first = net.starts[node]
        end = net.starts[node + 1]
        out = training_set.values[training_set.inputs + 1 + node]
        combine(training_set.values, net.sources[first:end], net.weights[first:end], out)
        if node < nodes - len(training_set.wanted):
            _squash(out)


@jit_bare
def _class_errors(nodes: int, summed: bool, training_set: TrainingSet) -> float:
    """The product over the classes of exp(RMSE), so that a rare class counts as much as a common one."""
    outputs, rows, errors = len(training_set.wanted), training_set.counts[0], training_set.counts[1]
    for label in range(len(errors)):
        errors[label] = 0.0
    for output in range(outputs):
        values = training_set.values[training_set.inputs + 1 + nodes - outputs + output]
        wanted = training_set.wanted[output]
        if not summed:
            _squash(values)
        for i in range(len(wanted)):
            errors[training_set.classes[i]] += (
                (values[i] - wanted[i]) * (values[i] - wanted[i]) * training_set.weights[i]
            )
    total = 0.0
    for label in range(len(errors)):
        total += np.sqrt(errors[label] / ((rows[label] or 1.0) * outputs))
    return np.exp(total)


@jit_bare_sums
def _log_sum(values: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * elementary.log(values[i])
    return total


@jit_bare
def _cross_entropy(nodes: int, training_set: TrainingSet) -> float:
    """The cross entropy of the outputs' softmax, and their slopes. A lone output stands against 0."""
    outputs, rows, loss = len(training_set.wanted), len(training_set.classes), 0.0
    top = training_set.slopes[-1]
    total = training_set.slopes[-2]
    first = training_set.inputs + 1 + nodes - outputs
    for i in range(rows):
        top[i] = 0.0 if outputs == 1 else -np.inf
    for output in range(outputs):
        values = training_set.values[first + output]
        for i in range(rows):
            top[i] = values[i] if values[i] > top[i] else top[i]
    for i in range(rows):
        total[i] = elementary.exp(-top[i]) if outputs == 1 else 0.0
    for output in range(outputs):
        values, slopes = training_set.values[first + output], training_set.slopes[nodes - outputs + output]
        for i in range(rows):
            slopes[i] = elementary.exp(values[i] - top[i])
            total[i] += slopes[i]
        loss -= dot(values, training_set.weighted[output], rows)
    for output in range(outputs):
        slopes, wanted = training_set.slopes[nodes - outputs + output], training_set.wanted[output]
        for i in range(rows):
            slopes[i] = (slopes[i] / total[i] - wanted[i]) * training_set.weights[i]
    return loss + _log_sum(total, training_set.weights) + dot(top, training_set.weights, rows)


@jit_bare
def objective(
    net: Wiring, nodes: int, training_set: TrainingSet, decay: float, gradient: np.ndarray
) -> float:
    """The cross entropy plus the weights' decay. Its gradient is found by back-propagation."""
    _forward(net, nodes, training_set)
    loss = _cross_entropy(nodes, training_set)
    rows = len(training_set.classes)
    hidden = nodes - len(training_set.wanted)
    for node in range(hidden):
        slopes = training_set.slopes[node]
        for i in range(rows):
            slopes[i] = 0.0
    for node in range(nodes - 1, -1, -1):
        slopes, own = training_set.slopes[node], training_set.values[training_set.inputs + 1 + node]
        for i in range(rows if node < hidden else 0):
            slopes[i] *= own[i] * (1 - own[i])
        for link in range(net.starts[node], net.starts[node + 1]):
            source, weight = net.sources[link], net.weights[link]
            pull = weight * decay * (1.0 if source < training_set.inputs else _INNER_SHARE)
            gradient[link], loss = (
                dot(slopes, training_set.values[source], rows) + pull,
                loss + pull * weight / 2,
            )
            if source > training_set.inputs:
                _add(training_set.slopes[source - training_set.inputs - 1], weight, slopes, rows)
    return loss


@jit_bare
def _direction(vectors: np.ndarray, size: int, known: int) -> None:
    """L-BFGS's two loops. The vectors are: gradient, direction, two to spare, scalars, steps and changes."""
    direction, scalars, scale = vectors[1], vectors[4], 0.0
    copy(vectors[0], 0, size, direction, 0)
    for age in range(known - 1, max(known - _MEMORY, 0) - 1, -1):
        slot = age % _MEMORY
        step, change = vectors[5 + slot], vectors[5 + _MEMORY + slot]
        scalars[_MEMORY + slot] = dot(step, direction, size) / scalars[slot]
        _add(direction, -scalars[_MEMORY + slot], change, size)
        scale = scale or scalars[slot] / dot(change, change, size)
    scale = scale or 1 / np.sqrt(dot(direction, direction, size) + 1e-12)
    for i in range(size):
        direction[i] *= scale
    for age in range(max(known - _MEMORY, 0), known):
        slot = age % _MEMORY
        back = dot(vectors[5 + _MEMORY + slot], direction, size) / scalars[slot]
        _add(direction, scalars[_MEMORY + slot] - back, vectors[5 + slot], size)


@jit_bare
def train(net: Wiring, nodes: int, training_set: TrainingSet, decay: float, steps: int) -> float:
    """Lower the objective in place, computing it at most `steps` more times."""
    vectors, size, known, length = training_set.vectors, net.starts[nodes], 0, 1.0
    gradient, direction, before, trial = vectors[0], vectors[1], vectors[2], vectors[3]
    best = objective(net, nodes, training_set, decay, gradient)
    for _ in range(steps):
        if length == 1:
            _direction(vectors, size, known)
            copy(net.weights, 0, size, before, 0)
        _add(net.weights, -length, direction, size)
        loss = objective(net, nodes, training_set, decay, trial)
        if not loss <= best - 1e-4 * length * dot(gradient, direction, size):
            copy(before, 0, size, net.weights, 0)
            length *= 0.3
            continue
        _add(gradient, -1.0, trial, size)
        curvature = length * dot(direction, gradient, size)
        if curvature > 1e-12:
            slot, known = known % _MEMORY, known + 1
            step, change, vectors[4, slot] = vectors[5 + slot], vectors[5 + _MEMORY + slot], curvature
            for i in range(size):
                step[i], change[i] = -length * direction[i], -gradient[i]
        copy(trial, 0, size, gradient, 0)
        gain, best, length = best - loss, loss, 1.0
        if gain < _SETTLED * best:
            break
    return best


@jit_bare
def loosen(net: Wiring, nodes: int) -> None:
    """Spelled weights would saturate the nodes, and equal ones would stay equal: make them small and distinct."""
    for node in range(nodes):
        links = net.starts[node + 1] - net.starts[node]
        for link in range(net.starts[node], net.starts[node + 1]):
            weight = net.weights[link]
            net.weights[link] = (0.1 * weight + 2 * np.sin(link * link + 100 * weight)) / np.sqrt(links)


@jit_bare
def score(
    programs: Programs,
    queues: WorkQueues,
    net: Wiring,
    training_set: TrainingSet,
    decay: float,
    steps: int,
    link_cost: float,
    loss: np.ndarray,
) -> None:
    """With `steps`, the trained objective and the links' cost, for each row. With none, the errors by class."""
    index = NO_ITEM
    while True:
        index = next_item(queues, index)
        if index == NO_ITEM:
            return
        text = programs.data[programs.starts[index] : programs.ends[index]]
        nodes, summed = read(text, training_set.inputs, len(training_set.wanted), net)
        value = np.inf
        if nodes != BAD and steps:
            loosen(net, nodes)
            value = train(net, nodes, training_set, decay, steps) + link_cost * net.starts[nodes]
            value /= len(training_set.classes)
        elif nodes != BAD:
            _forward(net, nodes, training_set)
            value = _class_errors(nodes, summed, training_set)
        loss[index] = value if value < np.inf else np.inf
