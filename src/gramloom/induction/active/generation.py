"""Random sentences of a hypothesis, spread evenly over its edges."""

import random
from itertools import islice

from gramloom.induction.active.network import Kind, Label, Module, State, ends_from, text_of
from gramloom.induction.active.places import Places

_STEPS = 3  # the most that are taken at random, before and after the edge under test
_NEAR = 6  # edges that are tested after a new one
_FRAMES = 2  # the most sites around it that are chosen at random


class Generator:
    def __init__(self, places: Places, rng: random.Random) -> None:
        self._places, self._hypothesis, self._rng = places, places.hypothesis, rng

    def sentences(self, count: int) -> list[str]:
        edges = [
            (state, labels) for state in self._hypothesis.states() for labels in state.bundles().values()
        ]
        chosen = self._rng.choices(edges, k=count) if edges else []
        return [self.through(state, self._rng.choice(labels)) for state, labels in chosen]

    def onward(self, source: State, label: Label) -> list[str]:
        """Sentences through an edge and each of the nearest edges after it, unless it is the usual way there."""
        target, way = source.edges[label], source.prefix + text_of(label)
        if way == target.access or len(source.bundles()[target]) > 1:
            return []
        context = self._places.main(source.module)
        return [context.around(way + end) for end in islice(ends_from(target), _NEAR)]

    def through(self, state: State, label: Label) -> str:
        """A sentence that takes this edge."""
        module, word = state.module, self.word_through(state, label)
        for _ in range(self._rng.randint(1, _FRAMES)):
            if not module.sites:
                break
            site = self._rng.choice(list(module.sites))
            module, word = site.module, self._before(site) + word + self._after(site.edges[module], 1)
        return self._places.main(module).around(word)

    def word_through(self, state: State, label: Label) -> str:
        return self._before(state) + self._text(label, 2) + self._after(state.edges[label], 1)

    def _before(self, state: State) -> str:
        text = ""
        for _ in range(self._rng.randint(0, _STEPS)):
            entries = [(source, label) for source, label in state.entries() if label not in source.lenient]
            if not entries:
                break
            source = self._rng.choice(list(dict.fromkeys(source for source, _ in entries)))
            label = self._rng.choice([label for each, label in entries if each is source])
            state, text = source, self._text(label, 1) + text
        return state.prefix + text

    def _after(self, state: State, depth: int) -> str:
        text = ""
        for _ in range(self._rng.randint(0 if state is not state.module.start else 1, _STEPS)):
            if not (bundles := list(state.bundles().items())):
                break
            state, labels = self._rng.choice(bundles)
            text += self._text(self._rng.choice(labels), depth)
        return text + state.suffix

    def _text(self, label: Label, depth: int) -> str:
        if not isinstance(label, Module) or not depth or (depth == 1 and self._rng.random() < 0.5):
            return text_of(label)
        return self._after(label.start, depth - (label.kind is not Kind.LIST))
