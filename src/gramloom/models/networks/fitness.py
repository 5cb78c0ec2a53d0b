"""Fitness from a table of classes: how well a neural network tells them apart."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.base import Evaluator, RunContext, Scores, failed, require_one_error
from gramloom.evolution.identity import fitness_identity
from gramloom.evolution.kernels import Programs
from gramloom.evolution.work_stealing import ALONE, Schedule, Stop, WorkQueues, in_parallel
from gramloom.formats.text import PathLike
from gramloom.grammar.model import Grammar
from gramloom.models.choice_of_columns import row_labels
from gramloom.models.dataset import Dataset
from gramloom.models.features import features
from gramloom.models.networks import training
from gramloom.models.networks.grammar import network_grammar
from gramloom.models.networks.network import Network, Node, average, winners
from gramloom.models.networks.training import TrainingSet
from gramloom.models.networks.wiring import BAD, Wiring, read
from gramloom.models.vm.tokens import rounded
from gramloom.runtime.parallel.threads import Threads

MAX_NODES = 256  # each thread's scratch space is sized by this
SEARCH_ROWS, LAST_ROWS = 1_000, 20_000  # enough to rank networks, and to train the chosen one
_STEPS, _LAST_STEPS = 50, 400  # of L-BFGS, in the search and for its results
_LINK_COST, _MEMBER_LINK_COST = 0.03, 0.003  # in nats. Lean members would all make the same mistakes
_DECAYS = tuple(3.0**-power for power in range(-2, 6))
_FOLDS, _TRIAL_NODES = 5, 6  # of the cross-validation of decay, and the hidden nodes of its network
_MOST_FREEDOM = 5  # the most by which averaging lowers the decay
_POPULATION = 40  # small, since every network is trained
_WORK = 12_000_000  # of a default search: networks, times rows, times what a node costs on a row
_SLICE_CELLS = 30_000_000  # of work between two looks at the clock
_DIGITS = 5  # of a printed weight
_NOT_A_NETWORK = f"the text is not a network of under {MAX_NODES} nodes for this table (see docs/models.md)"


class _Scratch(threading.local):
    def __init__(self, inputs: int, training_set: Callable[[Wiring], TrainingSet]) -> None:
        self.net = Wiring.of_size(MAX_NODES, inputs)
        self.training_set = training_set(self.net)


class NetworkFitness(Evaluator):
    """Scores the networks of `network_grammar` on a table whose target is a class.

    With `refine`, the inputs are standardised, each network is trained from its spelled weights, and the fitness
    is its cross entropy for each row, with a charge for large weights and for links. `decay` sets the first
    charge, and is otherwise chosen by cross-validation. The result is the average of `members` trainings.

    Without `refine`, as under the paper's settings, a network is taken as it is spelled, and the fitness is the
    product over the classes of exp(RMSE).

    Args:
        data: A table's path, or a mapping of names to columns such as a data frame.
        target: The column to predict; the last by default.
        rows: Search on about this many rows.
    """

    def __init__(
        self,
        data: PathLike | Mapping[str, Any] | Dataset,
        target: str | None = None,
        *,
        refine: bool | None = None,
        decay: float | None = None,
        members: int = 1,
        rows: int | None = None,
    ) -> None:
        if members not in range(1, 101):
            raise GramloomError(f"members is {members}; give a whole number from 1 to 100")
        if rows is not None and rows < 2:
            raise GramloomError(f"the number of rows to search on is {rows}; give 2 or more")
        if decay is not None and not 0 <= decay < np.inf:
            raise GramloomError(f"decay is {decay}; give a number of 0 or more")
        self.data = Dataset.of(data, target, "classification")
        columns = self.data.cells()
        self.features = features(columns)
        if not self.features:
            raise GramloomError(
                "every column is empty, or has no text that occurs twice; add a column of numbers"
            )
        self._table = np.array([feature.of(columns) for feature in self.features])
        self._classes = np.searchsorted(self.data.classes, self.data.target)
        self.inputs = len(self.features)
        self.outputs = 1 if len(self.data.classes) == 2 else len(self.data.classes)
        self._wishes, self._finished = (refine, decay, rows), dict[str, Network]()
        self.members, self._link_cost = members, _LINK_COST if members == 1 else _MEMBER_LINK_COST
        self._cost = (self.inputs + 3 * self.outputs + 15) * (1 + self.outputs // 4)
        networks = _WORK // (min(self.data.rows, rows or SEARCH_ROWS) * self._cost)
        self.defaults = {
            "population": _POPULATION,
            "generations": int(np.clip(networks // _POPULATION, 3, 30)),
            "tournament": 3,
            "initial_size": 50 + 10 * self.outputs,
            "max_size": 200 + 40 * self.outputs,
        }
        if refine is False:
            self.defaults = {"population": 1000, "generations": 200, "initial_size": 150, "max_size": 2000}
        self.slow_to_finish = refine is not False

    def prepare(self, examples: Programs, context: RunContext) -> None:
        require_one_error(context)
        refine, decay, rows = self._wishes
        self._steps = _STEPS * (not context.paper if refine is None else refine)
        self._spreads = np.where(np.ptp(self._table, axis=1) > 0, self._table.std(1), 1.0)
        self._centres, self._scales = np.zeros(self.inputs), np.ones(self.inputs)
        if self._steps or not context.paper:
            numeric = np.array([feature.kind == "number" for feature in self.features])
            self._centres, self._scales = self._table.mean(1), np.where(numeric, self._spreads, 0.5)
        self._order = self.data.shuffled(0)
        self._rows = self._order[: rows or (SEARCH_ROWS if self._steps else None)]
        self._scratch, self._finished = _Scratch(self.inputs, partial(self._training_set, self._rows)), {}
        self.decay = decay or 0.0
        if self._steps and decay is None:  # averaging curbs variance too, so each member may be freer
            self.decay = self._choose_decay() / min(self.members, _MOST_FREEDOM)
        losses = np.zeros(examples.total)
        if len(losses) and (self._score(examples, losses, 0, ALONE) == np.inf).all():
            raise GramloomError(failed(examples.text(0), _NOT_A_NETWORK))

    def evaluate(self, programs: Programs, scores: Scores, threads: Threads, stop: Stop) -> None:
        most = _SLICE_CELLS // (len(self._rows) * self._cost * (1 + self._steps))
        try:
            self._score(programs, scores.loss, self._steps, Schedule(threads, stop, most))
        finally:
            scores.fitness[:] = scores.loss
        for index in np.flatnonzero(scores.loss == np.inf)[:1]:
            scores.cause = failed(programs.text(index), _NOT_A_NETWORK)

    def finish(self, text: str, fitness: float) -> tuple[str, float]:
        network, fitness = self._finish(text, fitness)
        references = dict(zip(self.data.names, self.data.references()))
        text = network.text(references, self.data.labels())
        self._finished[text] = network
        return text, fitness

    def network(self, text: str) -> Network:
        """The network of a run's result, or of any text of the grammar, such as those in its history."""
        return self._finished.get(text) or self._finish(text, 0.0)[0]

    def accuracy(self, text: str, data: PathLike | Mapping[str, Any] | Dataset | None = None) -> float:
        """The share of rows that the network gets right, in the training table or in another like it."""
        table = self.data if data is None else Dataset.of(data, self.data.target_name, "classification")
        found = winners(self.network(text).scores(table.cells(), table.rows))
        truth = np.array(table.labels())[np.searchsorted(table.classes, table.target)]
        return float(np.mean(np.array(self.data.labels())[found] == truth))

    def identity(self) -> dict[str, Any]:
        setup = {
            "_centres": self._centres,
            "_classes": self._classes,
            "_cost": self._cost,
            "_link_cost": self._link_cost,
            "_order": self._order,
            "_rows": self._rows,
            "_scales": self._scales,
            "_spreads": self._spreads,
            "_steps": self._steps,
            "_table": self._table,
            "_wishes": self._wishes,
            "decay": self.decay,
            "inputs": self.inputs,
            "members": self.members,
            "outputs": self.outputs,
            "slow_to_finish": self.slow_to_finish,
        }
        return fitness_identity("NetworkFitness", setup) | self.data.identity()

    def _training_set(self, rows: np.ndarray, net: Wiring) -> TrainingSet:
        inputs = (self._table[:, rows] - self._centres[:, None]) / self._scales[:, None]
        weights = (
            np.ones(len(rows))
            if self.data.weights is None
            else self.data.weights[rows] / self.data.weights.mean()
        )
        return TrainingSet.of_rows(inputs, self._classes[rows], len(self.data.classes), net, weights)

    def _score(self, programs: Programs, losses: np.ndarray, steps: int, schedule: Schedule) -> np.ndarray:
        def work(queues: WorkQueues) -> None:
            room = self._scratch.net, self._scratch.training_set
            training.score(programs, queues, *room, float(self.decay), steps, self._link_cost, losses)

        in_parallel(work, programs.total, schedule)
        return losses

    def _read(self, text: str) -> tuple[Wiring, int, bool]:
        net = Wiring.of_size(min(text.count("sig") + 1, MAX_NODES), self.inputs)
        data, _, ends = Programs.of_texts([text])
        nodes, summed = read(data[: ends[0]], self.inputs, self.outputs, net)
        if nodes == BAD:
            raise GramloomError(failed(text, _NOT_A_NETWORK))
        return net, nodes, summed

    def _choose_decay(self) -> float:
        """The decay under which a small, fully linked network best predicts rows that it has not seen."""
        width, folds = max(_TRIAL_NODES, min(self.outputs, 20)), min(_FOLDS, len(self._rows))
        text = "; ".join(map(", ".join, [["sig(1 * x + 0)"] * width, ["sig(1 * h + 0)"] * self.outputs]))
        rows = self._rows[np.argsort(self._classes[self._rows], kind="stable")]
        losses = np.zeros(len(_DECAYS))
        for fold in range(folds):
            held = np.arange(len(rows)) % folds == fold
            seen, unseen = (self._training_set(rows[part], self._read(text)[0]) for part in (~held, held))
            for number, decay in enumerate(_DECAYS):
                net, nodes = self._trained(text, 0, seen, decay, 2 * _STEPS)
                losses[number] += training.objective(net, nodes, unseen, 0.0, unseen.vectors[0])
        return _DECAYS[int(losses.argmin())]

    def _trained(
        self, text: str, member: int, training_set: TrainingSet, decay: float, steps: int
    ) -> tuple[Wiring, int]:
        net, nodes, _ = self._read(text)
        net.weights[: net.starts[nodes]] += member  # each member starts elsewhere
        training.loosen(net, nodes)
        training.train(net, nodes, training_set, float(decay), steps)
        return net, nodes

    def _finish(self, text: str, fitness: float) -> tuple[Network, float]:
        net, nodes, summed = self._read(text)
        if not self._steps:
            if summed:
                net.weights[net.starts[nodes] - 1] = -0.5  # the sum is a confidence, from 0 to 1
            return self._network(net, nodes).pruned(), fitness
        rows, links = self._order[: max(LAST_ROWS, len(self._rows))], int(net.starts[nodes])
        first, last = self._training_set(self._rows, net), self._training_set(rows, net)
        total = _LAST_STEPS if len(rows) <= 2 * SEARCH_ROWS else _LAST_STEPS // 4
        steps, members, losses = int(np.clip(40 * _SLICE_CELLS // (len(rows) * links), 10, total)), [], []
        for member in range(self.members):
            net, _ = self._trained(text, member, first, self.decay, _STEPS)
            for _ in range(total // steps):  # in parts, so that Ctrl-C is heard
                loss = training.train(net, nodes, last, float(self.decay), steps)
            members.append(self._network(net, nodes))
            losses.append(loss)
        return average(members).pruned(), float(np.mean(losses) + self._link_cost * links) / len(rows)

    def _network(self, net: Wiring, nodes: int) -> Network:
        made = tuple(self._node(net, node) for node in range(nodes))
        return Network(tuple(self.features), tuple(self._spreads.tolist()), made, self.outputs)

    def _node(self, net: Wiring, node: int) -> Node:
        """With short weights, for inputs in their own units."""
        span, links, bias = slice(*net.starts[node : node + 2]), [], 0.0
        for source, weight in zip(net.sources[span].tolist(), net.weights[span].tolist()):
            if source == self.inputs:
                bias += weight
            elif abs(weight) < 10.0**-_DIGITS:
                continue
            elif source > self.inputs:
                links.append((source - 1, rounded(weight, _DIGITS)))
            else:
                links.append((source, rounded(weight / self._scales[source], _DIGITS)))
                bias -= links[-1][1] * float(self._centres[source])
        return Node(tuple(links), round(bias, _DIGITS))


def network_problem(
    data: PathLike | Mapping[str, Any] | Dataset,
    target: str | None = None,
    *,
    layers: int | None = None,
    paper: bool = False,
    **options: Any,
) -> tuple[Grammar, NetworkFitness]:
    """Networks that classify a table's rows. With `paper`, give `evolve` the same. `options` go to the fitness.

    Args:
        data: A table's path, or a mapping of names to columns such as a data frame.
        target: The column to predict; the last by default.
        layers: The most hidden layers.
    """
    if not isinstance(data, Dataset):
        data = Dataset.of(data, target, "classification")
        data = data.without(row_labels(data))
    fitness = NetworkFitness(data, target, **({"refine": False} if paper else {}) | options)
    spelled = paper or options.get("refine") is False
    return network_grammar(fitness.inputs, fitness.outputs, layers=layers, paper=spelled), fitness
