"""Telling states apart by a discrimination tree (Kearns and Vazirani 1994).

Two texts lead to one state unless the oracle takes some known end after one of them and not after the other. So a
module never has more states than its language needs. Each state keeps its own branch of the tree, as its `signature`.
"""

from gramloom.induction.active.network import Kind, Label, Module, State, Zone
from gramloom.induction.active.places import Places

_DEEPEST = 4  # new states in a row that one split may lead to; counter-examples find any others


class States:
    """`added` has the edges made since it was last cleared."""

    def __init__(self, places: Places) -> None:
        self._places, self._hypothesis, self._oracle = places, places.hypothesis, places.oracle
        self.added: list[tuple[State, Label]] = []
        self.newest = 0  # the number of the last state that has been checked
        self._depth = 0

    def add_edge(self, source: State, label: Label, rest: str) -> State:
        """Returns its target, from which `rest` is valid but may not be known yet."""
        module = source.module
        if isinstance(label, Module) and label.kind is Kind.GROUP and label not in source.samples:
            self._choose_sample(source, label, rest)
        access = source.access + source.text(label)
        zone = _zone(module, label, rest)
        target, signature = self._sifted(module, zone, access)
        if target:
            ends = [rest, target.suffix]
            verdicts = [self._ends(module, target.access, rest), self._ends(module, access, target.suffix)]
            if all(verdicts):
                self._link(source, label, target)
                return target
            end = ends[verdicts.index(False)]
            return self.split(target, end, source, label, rest) or target
        target = self._hypothesis.new_state(module, access, rest, zone, signature)
        self._link(source, label, target)
        return target

    def split(
        self, state: State, end: str, source: State | None = None, label: Label = "", rest: str = ""
    ) -> State | None:
        """Give a new state to the edges into this one that differ from it on `end`. None if no edge does.

        The edge from `source` is known to differ, and `rest` to be valid after it.
        """
        hypothesis, module = self._hypothesis, state.module
        verdict = self._ends(module, state.access, end) and not (state is module.start and not end)
        moving = [(source, label)] if source else []
        moving += (entry for entry in self._differing(state, end, verdict, source) if entry not in moving)
        if not moving:
            return None
        access = moving[0][0].access + moving[0][0].text(moving[0][1])
        twin = hypothesis.new_state(
            module, access, rest or end, state.zone, [*state.signature, (end, not verdict)]
        )
        state.signature.append((end, verdict))
        for each in moving:
            self._link(*each, twin)
        self._inherit(twin, state)
        return twin

    def _choose_sample(self, source: State, group: Module, rest: str) -> None:
        """A group with a literal or a type in it, if it may have one: `( a )` can be assigned to, and be a cast."""
        hypothesis, name = self._hypothesis, self._hypothesis.alphabet.values[:1]
        fillers = [*hypothesis.alphabet.values[1:2], *(main.text for main in hypothesis.mains)]
        words = [word for word in sorted(group.words, key=len) if name in word]
        filled = (word.replace(name, filler) for filler in fillers for word in words)
        word = next((word for word in filled if hypothesis.derives(group, word)), None)
        if word and self._ends(source.module, source.access + word, rest):
            source.samples[group] = word

    def _link(self, source: State, label: Label, target: State) -> None:
        if label not in source.edges:
            self.added.append((source, label))
        self._hypothesis.link(source, label, target)

    def _ends(self, module: Module, access: str, end: str) -> bool:
        if not access + end:
            return module.kind is Kind.ROOT and bool(self._oracle(""))
        return self._places.is_word(module, access + end)

    def _sifted(self, module: Module, zone: Zone, access: str) -> tuple[State | None, list[tuple[str, bool]]]:
        """The state whose signature the text has, if there is one, and that signature."""
        states, signature = [state for state in module.states if state.zone is zone], list[tuple[str, bool]]()
        while states and len(states[0].signature) > len(signature):
            end = states[0].signature[len(signature)][0]
            test = end, self._places.may_be_word(module, access + end)
            states = [state for state in states if state.signature[len(signature) :][:1] == [test]]
            signature.append(test)
        return next(iter(states), None), signature

    def _differing(
        self, state: State, end: str, verdict: bool, thorough: State | None
    ) -> list[tuple[State, Label]]:
        """Of the edges from one state the first and the last are asked about, and the others if these disagree."""
        module, found = state.module, []
        for source in dict.fromkeys(source for source, _ in state.entries()):
            labels = source.bundles().get(state, [])

            def differs(label: Label, source: State = source) -> bool:
                return self._ends(module, source.access + self._hardest(source, label, end), end) != verdict

            some = [
                label
                for at, label in enumerate(labels)
                if at in (0, len(labels) - 1) or not isinstance(label, str)
            ]
            if source is thorough or any(map(differs, some)):
                found += [(source, label) for label in labels if differs(label)]
        return found

    def _hardest(self, source: State, label: Label, end: str) -> str:
        """The text of an edge. A call takes on a word of its module that this end cannot follow, if it has one."""
        module, access = source.module, source.access
        if not isinstance(label, Module) or label.kind not in (Kind.GROUP, Kind.VALUE):
            return source.text(label)
        if not label.main and self._ends(module, access + source.text(label), end):
            suffix = source.edges[label].suffix
            for word in self._places.probes(label):
                if not self._ends(module, access + word, end) and self._ends(module, access + word, suffix):
                    source.samples[label] = word
                    break
        return source.text(label)

    def add_like(self, source: State, label: Label, model: State) -> State | None:
        """A new state for an edge that `model` does not suit, with as many of its edges as are valid."""
        known = len(source.module.states)
        target = self.add_edge(source, label, model.suffix)
        if len(source.module.states) > known and not target.edges:
            self._inherit(target, model)
        return target if target.edges or target.final else None

    def _inherit(self, twin: State, state: State) -> None:
        """Give a new state those edges of the old one that are valid from it."""
        hypothesis, module = self._hypothesis, state.module
        twin.ends_line, twin.rests, twin.samples = state.ends_line, list(state.rests), dict(state.samples)
        hypothesis.set_final(twin, state.final and self._ends(module, twin.access, ""))
        for target, labels in state.bundles().items():
            suffix = target.suffix

            def is_valid(label: Label, suffix: str = suffix) -> bool:
                return self._places.may_be_word(module, twin.access + state.text(label) + suffix)

            if not (is_valid(labels[0]) and is_valid(labels[-1])):
                labels = list(filter(is_valid, labels))
            for label in labels:
                if label is labels[0] or not isinstance(label, str):
                    access = twin.access + state.text(label)
                    found, _ = self._sifted(module, target.zone, access)
                    fits = found and (found is twin or self._ends(module, access, found.suffix))
                    following = found if found and fits else target
                    if not fits and self._depth < _DEEPEST:
                        self._depth += 1
                        try:
                            following = self.add_like(twin, label, target) or target
                        finally:
                            self._depth -= 1
                hypothesis.link(twin, label, following)
        for label in state.lenient & state.edges.keys():
            if not state.edges.keys() - twin.edges.keys() - state.lenient:
                hypothesis.link(twin, label, state.edges[label])
                hypothesis.set_lenient(twin, label)


def _zone(module: Module, label: Label, rest: str) -> Zone:
    if module.kind is Kind.GROUP and not rest:
        return Zone.CLOSED
    return Zone.AFTER_LIST if isinstance(label, Module) and label.kind is Kind.LIST else Zone.PLAIN
