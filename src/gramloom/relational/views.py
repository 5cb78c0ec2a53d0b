"""The two ways to set examples before a seed: as rows of a table, or through sampled matchings."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gramloom.relational.matching import DIFFERENCE, LINK, MATCHED, SAME, VALUE, Coded, Seed, describe
from gramloom.relational.patterns import Index, Step
from gramloom.relational.version_space import UNKNOWN
from gramloom.runtime.seeds import generator, kernel_seed

MOST_STEPS = 63
_LEVELS = 16_000  # so that codes, and differences of codes, fit in int16
_LANES = 32  # queries are padded to a multiple of this, which spares the kernel its slow loop tails


class Laid(NamedTuple):
    """The arguments of `count_failures` that depend on the view."""

    seed: np.ndarray
    numeric: np.ndarray
    counters: np.ndarray
    owners: np.ndarray
    queries: np.ndarray


class Scale:
    """Codes that keep an attribute's order, exactly so against up to _LEVELS training values."""

    def __init__(self, values: np.ndarray) -> None:
        known = np.unique(values[~np.isnan(values)])
        self.levels = known[:: len(known) // _LEVELS + 1]

    def ranks(self, values: np.ndarray) -> np.ndarray:
        ranks = self.levels.searchsorted(values, "left") + self.levels.searchsorted(values, "right")
        return np.where(np.isnan(values), UNKNOWN, ranks).astype(np.int16)

    def amounts(self, values: np.ndarray) -> np.ndarray:
        """Codes that keep differences too. The unit is a power of two, so whole numbers stay exact."""
        low, span = (self.levels[0], np.ptp(self.levels)) if len(self.levels) else (0, 0)
        unit = 2.0 ** np.ceil(np.log2((span or 1) / _LEVELS))
        amounts = np.clip(np.round((values - low) / unit), -_LEVELS // 2, _LEVELS * 3 // 2)
        return np.where(np.isnan(values), UNKNOWN, amounts).astype(np.int16)


def _padded(queries: np.ndarray) -> np.ndarray:
    padded = np.full((len(queries), -(-queries.shape[1] // _LANES) * _LANES), UNKNOWN, np.int16)
    padded[:, : queries.shape[1]] = queries
    return padded


class TableView:
    """DiVS proper. `columns` has a row for each attribute and a column for each training example."""

    k = 1

    def __init__(self, columns: np.ndarray, numeric: np.ndarray) -> None:
        self.slots, self._numeric = len(columns), numeric
        self._scales = [Scale(column) for column in columns]
        self.training = self.encode(columns)
        self._rows = np.ascontiguousarray(self.training.T)

    def encode(self, columns: np.ndarray) -> np.ndarray:
        codes = [scale.ranks(column) for scale, column in zip(self._scales, columns)]
        return _padded(np.array(codes, np.int16).reshape(columns.shape))

    def lay_out(self, seed: int, counters: np.ndarray, examples: np.ndarray) -> Laid:
        return Laid(self._rows[seed], self._numeric, self._rows[counters], counters, examples)


@dataclass(frozen=True)
class Focus:
    """What matchings look at. `numeric` tells which of `attributes` are numbers."""

    attributes: tuple[int, ...]
    numeric: tuple[bool, ...]
    paired: tuple[int, ...]  # those that are also compared between two objects
    steps: tuple[Step, ...]


class MatchingView:
    """STILL. A seed is its root and at most `most_objects` of the `usable` objects, `favoured` ones first."""

    def __init__(
        self,
        index: Index,
        focus: Focus,
        usable: np.ndarray,
        favoured: np.ndarray,
        most_objects: int,
        eta: int,
        k: int,
        random_seed: int,
    ) -> None:
        self.focus, self.eta, self.k, self._random_seed = focus, eta, k, random_seed
        self._usable, self._favoured, self._most_objects = usable, favoured, most_objects
        self._scales = {n: Scale(index.values(n)) for n in focus.attributes}
        self._numeric = dict(zip(focus.attributes, focus.numeric))
        self.training = self.encode(index)
        self._seeds: dict[int, tuple[Seed, np.ndarray, np.ndarray]] = {}
        sizes = np.add.reduceat(usable, index.roots, dtype=np.int64)
        self.slots = len(self._seed(int(sizes.argmax()))[1])

    def encode(self, index: Index) -> Coded:
        """The attributes' ranks, and then the amounts of the paired ones."""
        graphs, scales, size = index.graphs, self._scales, len(index.graphs.kinds)
        codes = [scale.ranks(index.values(n)) for n, scale in scales.items()]
        codes += [scales[n].amounts(index.values(n)) for n in self.focus.paired]
        spans = [1 / max(len(scale.levels), 1) if self._numeric[n] else 1 for n, scale in scales.items()]
        pairs = [sources * size + targets for sources, targets in map(index.pairs, self.focus.steps)]
        links, places = np.unique(np.concatenate([np.zeros(0, np.int64), *pairs]), return_inverse=True)
        steps = np.zeros(len(links), np.int64)
        np.bitwise_or.at(steps, places, np.repeat(1 << np.arange(len(pairs)), [len(each) for each in pairs]))
        firsts = links.searchsorted(np.arange(size + 1) * size)
        table = np.array(codes, np.int16).reshape(-1, size)
        return Coded(
            graphs.starts, graphs.kinds, table, np.array(spans, np.float32), firsts, links % size, steps
        )

    def lay_out(self, seed: int, counters: np.ndarray, examples: Coded) -> Laid:
        structure, values, numeric = self._seed(seed)
        key = kernel_seed(self._random_seed, seed)
        # Eta is shared among the counter-examples, and each gets at least one matching.
        draws = np.maximum(np.diff(np.arange(len(counters) + 1) * self.eta // max(len(counters), 1)), 1)
        rows = describe(structure, self.training, counters, draws, key)
        count = len(examples.starts) - 1
        queries = describe(structure, examples, np.arange(count), np.full(count, self.k), ~key)
        return Laid(values, numeric, rows, np.repeat(counters, draws), _padded(queries.T))

    def _seed(self, example: int) -> tuple[Seed, np.ndarray, np.ndarray]:
        """The seed's structure, its own value in each slot, and which slots are numeric."""
        if example not in self._seeds:
            graphs, objects = self.training, self._objects(example)
            places = {each: n for n, each in enumerate(objects)}
            steps = np.zeros((len(objects), len(objects)), np.int64)
            for n, each in enumerate(objects):
                links = slice(graphs.firsts[each], graphs.firsts[each + 1])
                for target, bits in zip(graphs.targets[links].tolist(), graphs.steps[links].tolist()):
                    if target in places:
                        steps[n, places[target]] = bits
            kinds, codes = graphs.kinds[objects], np.ascontiguousarray(graphs.codes[:, objects])
            slots = np.array(self._slots(kinds.tolist(), codes.T.tolist(), steps), np.int64).reshape(-1, 6)
            structure = Seed(kinds, codes, steps, np.ascontiguousarray(slots[:, :4]))
            self._seeds[example] = structure, slots[:, 4].astype(np.int16), slots[:, 5].astype(bool)
        return self._seeds[example]

    def _objects(self, example: int) -> list[int]:
        """The root, and then objects that are linked to those before them where possible."""
        graphs, start = self.training, int(self.training.starts[example])
        span = slice(start + 1, graphs.starts[example + 1])
        own = generator(self._random_seed, example).permutation(
            np.flatnonzero(self._usable[span]) + start + 1
        )
        rank = dict(zip(own.tolist(), (2 * self._favoured[own]).tolist()))
        objects = [start]
        while rank and len(objects) <= self._most_objects:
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
