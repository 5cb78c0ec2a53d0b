"""STILL's seeds: their objects and slots, and the rows that sampled matchings make of other examples."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.features import Focus
from gramloom.relational.divs.rank_codes import Scales
from gramloom.relational.divs.version_space import UNKNOWN, MatchedRows, count_failures, padded
from gramloom.relational.still.matching import DIFFERENCE, LINK, MATCHED, SAME, VALUE, Coded, Seeds, describe
from gramloom.runtime.seeds import generator, kernel_seed

_CELLS_AT_ONCE = 4_000_000  # matchings times slots, for the seeds that are laid out together
_FEWEST_SEEDS, _SLOTS_A_TASK = 8, 833  # a task must be long enough to repay handing it to a thread


def _stacked(arrays: Sequence[np.ndarray], fill: int = 0) -> np.ndarray:
    """One on another, each filled up to the largest."""
    shape = map(max, zip(*(each.shape for each in arrays)))
    stack = np.full((len(arrays), *shape), fill, arrays[0].dtype)
    for layer, each in zip(stack, arrays):
        layer[tuple(map(slice, each.shape))] = each
    return stack


class Sampling(NamedTuple):
    """`eta` matchings are drawn for a seed of at most `objects` objects, and `k` for an example.

    `exclusive` ones are one to one.
    """

    eta: int
    k: int
    objects: int
    random_seed: int
    exclusive: bool = False


class _Seed(NamedTuple):
    """One of `Seeds`, with its own value in each slot, and which slots are numeric."""

    kinds: np.ndarray
    codes: np.ndarray
    steps: np.ndarray
    slots: np.ndarray
    values: np.ndarray
    numeric: np.ndarray
    key: np.uint64


class MatchingView:
    """STILL. A seed is its root and some of the `usable` objects, `favoured` ones first."""

    def __init__(
        self,
        index: Index,
        classes: np.ndarray,
        focus: Focus,
        usable: np.ndarray,
        favoured: np.ndarray,
        sampling: Sampling,
    ) -> None:
        self.focus, self.k, self._sampling = focus, sampling.k, sampling
        self.classes, self._usable, self._favoured = classes, usable, favoured
        self._scales = Scales(self._table(index))
        self._numeric = dict(zip(focus.attributes, focus.numeric))
        self.training = self.encode(index)
        self._seeds: dict[int, _Seed] = {}
        sizes = np.add.reduceat(usable, index.roots, dtype=np.int64)
        self.slots = len(self._seed(int(sizes.argmax())).numeric)
        self.seeds_a_task = max(_FEWEST_SEEDS, _SLOTS_A_TASK // (self.slots + 20))

    def _table(self, index: Index) -> np.ndarray:
        return np.array([index.values(n) for n in self.focus.attributes]).reshape(-1, len(index.graphs.kinds))

    def encode(self, index: Index) -> Coded:
        """The attributes' ranks, and then the amounts of the paired ones."""
        graphs, focus, scales, size = index.graphs, self.focus, self._scales, len(index.graphs.kinds)
        amounts = [scales.amounts(focus.attributes.index(n), index.values(n)) for n in focus.paired]
        codes = np.vstack([scales.ranks(self._table(index)), *amounts])
        spans = np.where(focus.numeric, 1 / np.maximum(scales.sizes, 1), 1).astype(np.float32)
        pairs = [sources * size + targets for sources, targets in map(index.pairs, self.focus.steps)]
        links, places = np.unique(np.concatenate([np.zeros(0, np.int64), *pairs]), return_inverse=True)
        steps = np.zeros(len(links), np.int64)
        np.bitwise_or.at(steps, places, np.repeat(1 << np.arange(len(pairs)), [len(each) for each in pairs]))
        firsts = links.searchsorted(np.arange(size + 1) * size)
        return Coded(graphs.starts, graphs.kinds, codes, spans, firsts, links % size, steps)

    def failures(self, seeds: np.ndarray, examples: Coded, ms: np.ndarray) -> np.ndarray:
        """As for a table, with `k` matchings in place of each example."""
        excused, laid_out = self.k if examples is self.training else 0, self._lay_out(seeds, examples)
        return np.concatenate([count_failures(matched, self.classes, excused, ms) for matched in laid_out])

    def _lay_out(self, seeds: np.ndarray, examples: Coded) -> Iterator[MatchedRows]:
        count, eta, classes = len(examples.starts) - 1, self._sampling.eta, self.classes
        shares = {label: _share(eta, classes != label) for label in set(classes[seeds].tolist())}
        size = max(1, _CELLS_AT_ONCE // ((eta + len(classes) + count * self.k) * (self.slots + 1)))
        for batch in (seeds[start : start + size] for start in range(0, len(seeds), size)):
            kinds, codes, steps, slots, values, numeric, keys = zip(*map(self._seed, batch.tolist()))
            sizes = np.array([(len(objects), len(own)) for objects, own in zip(kinds, slots)])
            stack = Seeds(
                sizes, _stacked(kinds), _stacked(codes), _stacked(steps), _stacked(slots), np.array(keys)
            )
            draws = np.array([shares[label] for label in classes[batch].tolist()])
            owners = _stacked([np.repeat(np.arange(len(classes)), each) for each in draws], -1)
            rows = np.empty((*owners.shape, stack.slots.shape[1]), np.int16)
            queries = np.empty((len(batch), count * self.k, stack.slots.shape[1]), np.int16)
            exclusive, each = self._sampling.exclusive, np.full((len(batch), count), self.k)
            describe(stack, self.training, draws, rows, exclusive)
            describe(stack._replace(keys=~stack.keys), examples, each, queries, exclusive)
            own = _stacked(values, UNKNOWN)
            yield MatchedRows(
                own, classes[batch], _stacked(numeric), rows, owners, padded(queries.swapaxes(1, 2))
            )

    def _seed(self, example: int) -> _Seed:
        if example not in self._seeds:
            graphs, objects = self.training, self._objects(example)
            places = {each: n for n, each in enumerate(objects)}
            steps = np.zeros((len(objects), len(objects)), np.int64)
            for n, each in enumerate(objects):
                links = slice(graphs.firsts[each], graphs.firsts[each + 1])
                for target, bits in zip(graphs.targets[links].tolist(), graphs.steps[links].tolist()):
                    if target in places:
                        steps[n, places[target]] = bits
            kinds, codes = graphs.kinds[objects], graphs.codes[:, objects]
            slots = np.array(self._slots(kinds.tolist(), codes.T.tolist(), steps), np.int64).reshape(-1, 6)
            values, numeric = slots[:, 4].astype(np.int16), slots[:, 5].astype(bool)
            key = kernel_seed(self._sampling.random_seed, example)
            self._seeds[example] = _Seed(kinds, codes, steps, slots[:, :4], values, numeric, key)
        return self._seeds[example]

    def _objects(self, example: int) -> list[int]:
        """The root, and then objects that are linked to those before them where possible."""
        graphs, start = self.training, int(self.training.starts[example])
        span = slice(start + 1, graphs.starts[example + 1])
        usable = np.flatnonzero(self._usable[span]) + start + 1
        own = generator(self._sampling.random_seed, example).permutation(usable)
        rank = dict(zip(own.tolist(), (2 * self._favoured[own]).tolist()))
        objects = [start]
        while rank and len(objects) <= self._sampling.objects:
            objects.append(last := max(rank, key=rank.__getitem__))
            del rank[last]
            for target in graphs.targets[graphs.firsts[last] : graphs.firsts[last + 1]].tolist():
                if target in rank:
                    rank[target] |= 1
        return objects

    def _slots(self, kinds: list[int], codes: list[list[int]], steps: np.ndarray) -> list[tuple]:
        """Each slot's type, two objects, attribute or step, value in the seed, and whether it is numeric."""
        focus, count = self.focus, len(self.focus.attributes)
        slots: list[tuple] = [
            (MATCHED, kinds.index(kind), 0, 0, 1, False) for kind in sorted(set(kinds) - {0})
        ]
        for n, own in enumerate(codes):
            slots += [(VALUE, n, n, a, own[a], focus.numeric[a]) for a in range(count) if own[a] != UNKNOWN]
        pairs = [(i, j) for i, j in np.argwhere(steps).tolist() if i <= j or not steps[j, i]]
        for i, j in pairs:
            bits = int(steps[i, j])
            slots += [(LINK, i, j, step, 1, False) for step in range(len(focus.steps)) if bits >> step & 1]
        # Values are compared between linked objects, and along a chain through the others of a kind.
        chain = pairwise(sorted(range(len(kinds)), key=kinds.__getitem__))
        for i, j in pairs + [(i, j) for i, j in chain if not steps[i, j] and not steps[j, i]]:
            for a, attribute in enumerate(focus.paired, count):
                if i != j and UNKNOWN not in (codes[i][a], codes[j][a]):
                    gap, numeric = codes[i][a] - codes[j][a], self._numeric[attribute]
                    slots.append(
                        (DIFFERENCE, i, j, a, gap, True) if numeric else (SAME, i, j, a, gap == 0, False)
                    )
        return slots


def _share(eta: int, counters: np.ndarray) -> np.ndarray:
    """The matchings of each example. Those in the mask `counters` share eta, and each gets at least one."""
    draws, count = np.zeros(len(counters), np.int64), int(counters.sum())
    draws[counters] = np.maximum(np.diff(np.arange(count + 1) * eta // max(count, 1)), 1)
    return draws
