"""Saturation: collecting each example's facts, as for a bottom clause.

These are the facts with its key, and those that its objects lead to, found breadth first.
"""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from gramloom.errors import LimitError, Place
from gramloom.relational.data.dataset import Dataset
from gramloom.relational.data.terms import Constant
from gramloom.relational.data.vocabulary import MEMBER, NETWORK_RADIUS, OWN_HUB, Vocabulary
from gramloom.runtime.jit import jit_bare

MAX_OBJECTS = 20_000  # in one example
_NONE = -1
_ALWAYS, _FROM_ORIGIN, _NEVER = range(3)
# A fact's columns: its record's kind or 0, how many things it has, and those.
_RECORD, _WIDTH, _THINGS = range(3)
# A thing's columns. The last three change from one example to the next.
_KIND, _BOUNDED, _EXAMPLE, _OBJECT, _DISTANCE = range(5)


class _FactGraph(NamedTuple):
    """A thing is a key, or a constant of some kind. Thing n leads to the facts `about[firsts[n] : firsts[n + 1]]`.

    `origins` has the things that each example starts from. `reach` says, for each of `about`, when it is followed.
    """

    facts: np.ndarray
    things: np.ndarray
    firsts: np.ndarray
    about: np.ndarray
    origins: np.ndarray
    reach: np.ndarray


class Saturated(NamedTuple):
    """`starts` and `kinds` are as in `Graphs`. In a network, `heads` has the objects that each example is about.

    `uses` has, by relation, a row for each fact in an example: its own row, the root or the record, and its objects.
    """

    starts: np.ndarray
    kinds: np.ndarray
    heads: np.ndarray
    uses: dict[str, np.ndarray]


def saturate(data: Dataset, vocabulary: Vocabulary, most_objects: int) -> Saturated:
    graph, spans = _fact_graph(data, vocabulary)
    starts, heads = np.zeros(len(graph.origins) + 1, np.int64), np.zeros(graph.origins.shape, np.int64)
    room = len(starts) + len(graph.things) + len(graph.facts), len(graph.facts)
    while True:  # again, with enough room, if examples share much
        kinds, uses = np.zeros(room[0], np.int64), np.zeros((room[1], graph.facts.shape[1]), np.int64)
        graph.things[:, _EXAMPLE] = _NONE
        scratch = np.empty(len(graph.things), np.int64), np.full(len(graph.facts), _NONE)
        done, objects, used = _visit(graph, *scratch, starts, heads, kinds, uses)
        if done < len(graph.origins):
            advice = "if examples share these, give them the role category"
            message = f"example {data.names[done]} has over {MAX_OBJECTS:,} objects; {advice}"
            raise LimitError(message, Place(data.source))
        if objects > most_objects:
            size = f"{objects:,} objects, and with {len(vocabulary.attributes):,} attributes"
            message = f"there are {size} the limit is {most_objects:,}; ignore some relations"
            raise LimitError(message, Place(data.source))
        if objects <= room[0] and used <= room[1]:
            break
        room = objects, used
    uses, by_relation = uses[:used], {}
    for signature, (first, last, width) in spans.items():
        by_relation[signature] = uses[(first <= uses[:, 0]) & (uses[:, 0] < last), : 2 + width]
        by_relation[signature][:, 0] -= first
    return Saturated(starts, kinds[:objects].copy(), heads, by_relation)


def _fact_graph(data: Dataset, vocabulary: Vocabulary) -> tuple[_FactGraph, dict[str, tuple[int, int, int]]]:
    """Also, for each relation, where its facts start and end, and how many objects each has."""
    fresh = count().__next__
    numbers: list[dict[Constant, int]] = [defaultdict(fresh, {None: _NONE}) for _ in vocabulary.kinds]

    def things_in(column: list[Constant], kind: int) -> np.ndarray:
        return np.fromiter(map(numbers[kind].__getitem__, column), np.int64, len(column))

    shapes = {
        s: each for s, each in vocabulary.shapes.items() if each.layout != "lookup" and s in data.relations
    }
    widest = max((len(shape.positions("object")) for shape in shapes.values()), default=0)
    facts = np.zeros((sum(len(data.relations[s].rows) for s in shapes), _THINGS + widest), np.int64)
    spans, entries, first = {}, [np.zeros((3, 0), np.int64)], 0
    for signature, shape in shapes.items():
        relation, own = data.relations[signature], facts[first : first + len(data.relations[signature].rows)]
        objects = [
            things_in(relation.column(n), vocabulary.kinds.index(str(shape.arguments[n].type)))
            for n in shape.positions("object")
        ]
        own[:, _RECORD] = vocabulary.kinds.index(signature) if shape.layout == "record" else 0
        own[:, _WIDTH] = len(objects)
        for n, column in enumerate(objects, _THINGS):
            own[:, n] = column
        ways = [things_in(relation.column(n), 0) for n in shape.positions("key")[:1]] or objects
        if not shape.positions("key"):
            ways = [
                way
                for n, way in zip(shape.positions("object"), ways)
                if (signature, n) not in vocabulary.closed
            ]
        if signature.startswith(MEMBER):
            ways = ways[-1:]
        for column in ways:
            rows = np.flatnonzero((own != _NONE).all(1) & (column != _NONE))
            reach = np.full(len(rows), _ALWAYS)
            if vocabulary.hub and len(objects) > 1 and not signature.startswith(MEMBER):
                limits = [vocabulary.hub, vocabulary.hub * OWN_HUB]
                reach = np.searchsorted(limits, np.bincount(column[rows])[column[rows]])
            entries.append(np.stack([column[rows], first + rows, reach])[:, reach != _NEVER])
        spans[signature], first = (first, first + len(own), len(objects)), first + len(own)
    kinds = (
        [vocabulary.kinds.index(str(a.type)) for a in vocabulary.head.arguments]
        if vocabulary.network
        else [0]
    )
    for known in numbers:
        del known[None]  # in an example's own key, it is a thing that leads nowhere
    origins = np.stack([things_in(data.head.column(n), kind) for n, kind in enumerate(kinds)], 1)
    things = np.zeros((fresh(), _DISTANCE + 1), np.int64)
    for kind, known in enumerate(numbers):
        things[list(known.values()), : _BOUNDED + 1] = kind, kind in kinds
    sources, about, reach = np.concatenate(entries, axis=1)
    firsts = np.append(0, np.bincount(sources, minlength=len(things)).cumsum())
    order = np.argsort(sources, kind="stable")
    return _FactGraph(facts, things, firsts, about[order], origins, reach[order]), spans


@jit_bare
def _visit(
    graph: _FactGraph,
    queue: np.ndarray,
    last_used: np.ndarray,
    starts: np.ndarray,
    heads: np.ndarray,
    kinds: np.ndarray,
    uses: np.ndarray,
) -> tuple[int, int, int]:
    """Breadth first. Counts the examples done, their objects and their uses, and writes those that have room."""
    facts, things, firsts, about, origins, reach = graph
    objects, used = 0, 0
    for example in range(len(origins)):
        root, taken, waiting = objects, 0, 0
        objects += 1
        for n in range(origins.shape[1]):
            thing = origins[example, n]
            if things[thing, _EXAMPLE] != example:
                things[thing, _EXAMPLE], things[thing, _OBJECT], things[thing, _DISTANCE] = (
                    example,
                    objects,
                    0,
                )
                if objects < len(kinds):
                    kinds[objects] = things[thing, _KIND]
                queue[waiting] = thing
                waiting, objects = waiting + 1, objects + (things[thing, _KIND] > 0)
            heads[example, n] = things[thing, _OBJECT]
        own = waiting
        while taken < waiting:
            thing, taken = queue[taken], taken + 1
            distance = things[thing, _DISTANCE]
            for entry in range(firsts[thing], firsts[thing + 1]):
                if reach[entry] == _FROM_ORIGIN and taken > own:
                    continue
                fact = about[entry]
                record, end = facts[fact, _RECORD], _THINGS + facts[fact, _WIDTH]
                if things[thing, _KIND] and facts[fact, _WIDTH] > 1:
                    outside = False
                    for n in range(_THINGS, end):
                        other = facts[fact, n]
                        outside |= things[other, _BOUNDED] > 0 and things[other, _EXAMPLE] != example
                    if last_used[fact] == example or (outside and distance >= NETWORK_RADIUS):
                        continue
                    last_used[fact] = example
                if used < len(uses):
                    uses[used, 0], uses[used, 1] = fact, objects if record else root
                if record and objects < len(kinds):
                    kinds[objects] = record
                objects += record > 0
                for n in range(_THINGS, end):
                    other = facts[fact, n]
                    if things[other, _EXAMPLE] != example:
                        things[other, _EXAMPLE], things[other, _OBJECT] = example, objects
                        things[other, _DISTANCE] = distance + things[other, _BOUNDED]
                        if objects < len(kinds):
                            kinds[objects] = things[other, _KIND]
                        queue[waiting] = other
                        waiting, objects = waiting + 1, objects + 1
                    if used < len(uses):
                        uses[used, n] = things[other, _OBJECT]
                used += 1
            if objects - root > MAX_OBJECTS:
                return example, objects, used
        starts[example + 1] = objects
    return len(origins), objects, used
