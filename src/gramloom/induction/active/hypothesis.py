"""The working grammar of the active learner: a transition network that is edited in place, and its recogniser."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from gramloom.induction.active import earley
from gramloom.induction.active.network import Context, Kind, Label, Module, State, Zone
from gramloom.induction.decomposition.alphabet import Alphabet

# Ten times what a large programming language needs. A hypothesis that reaches one of these is only memorising.
MAX_STATES, MAX_MODULES, MAX_CALLS = 30_000, 4_000, 48


class HypothesisFullError(Exception):
    """The hypothesis has no room for more."""


class Hypothesis:
    """Only the root derives the empty text.

    If it `has_minor_values`, then types, targets and the like get modules, as expressions do.
    """

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet, self.has_minor_values = alphabet, True
        self.modules: list[Module] = []
        self._numbered: list[Module] = []
        self._count = 0
        tokens = len(alphabet.symbols)
        also = np.full(tokens, -1, np.int32)
        for keyword, value in alphabet.soft.items():
            also[ord(keyword)] = ord(value)
        self._tables = earley.Tables(
            np.empty((MAX_STATES, tokens), np.int32),
            np.empty((MAX_STATES, MAX_CALLS, 2), np.int32),
            np.empty((MAX_STATES, 4), np.int32),
            np.full(MAX_MODULES, -1, np.int32),
            also,
        )
        self._chart = _new_chart(1 << 14, 1 << 8)
        self.root = self.new_module(Kind.ROOT, "")
        self.kept = self.root  # the main module of expressions, once there is one
        self.mains: list[Module] = []  # of the categories; they stay even while nothing calls them
        self.in_use: set[State] | None = None  # the states that guesses start from, if not all
        self.root.places = [(None, Context("", ""))]

    # Looking

    def size(self) -> int:
        return sum(len(module.states) for module in self.modules if not module.is_view)

    def states(self) -> list[State]:
        return [state for module in self.modules for state in module.states]

    def kin(self, kind: Kind, opener: str = "") -> list[Module]:
        """The modules of a kind, the widest first, but for those of the categories."""
        found = [m for m in self.modules if m.kind is kind and m.text.startswith(opener) and m.sites]
        found = [module for module in found if not module.main]
        return sorted(found, key=lambda module: -module.width)

    def callers_first(self) -> list[Module]:
        """The modules in use, each after one that calls it."""
        found = dict.fromkeys([self.root, *self.mains])
        for module in (waiting := list(found)):
            for callee in (callee for state in module.states for callee, _ in state.calls):
                if callee not in found:
                    found[callee] = None
                    waiting.append(callee)
        return waiting

    def is_expression(self, label: Label) -> bool:
        return isinstance(label, Module) and label.main is self.kept

    def progress(self, sentence: str) -> int:
        """How many of its tokens begin a sentence, and one more if it is one. Soft line ends may be passed over."""
        closer, line_end = self.alphabet.ends_line, self.alphabet.optional
        if not line_end:
            return self._recognise(sentence, self.root.number, earley.NO_TOKEN)
        ended = self._ended(sentence)
        found = self._recognise(ended, self.root.number, ord(line_end))
        return found - (ended.count(line_end + closer, 0, found + 1) if closer else 0)

    def _ended(self, sentence: str) -> str:
        """With the soft line end that stands before a closing brace even where no line ends."""
        closer = self.alphabet.ends_line
        return sentence.replace(closer, self.alphabet.optional + closer) if closer else sentence

    def accepts(self, sentence: str) -> bool:
        return self.progress(sentence) > len(sentence)

    def derives(self, module: Module, word: str) -> bool:
        """Token for token, with no regard to soft line ends."""
        return self._recognise(word, module.number, earley.NO_TOKEN) > len(word)

    def derives_without(self, state: State, label: Label, words: Iterable[str]) -> bool:
        """Whether the state's module would derive these words without that edge."""
        with self._without(state, label):
            return all(self.derives(state.module, word) for word in words)

    def rejected(self, sentences: Iterable[str]) -> list[str]:
        """Those that are not its sentences. This is faster than asking about each."""
        given = list(sentences)
        texts, line_end = list(map(self._ended, given)), self.alphabet.optional
        ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
        tokens, verdicts = self._tokens("".join(texts)), np.zeros(len(texts), np.bool_)
        soft = ord(line_end) if line_end else earley.NO_TOKEN
        while not earley.judge(self._tables, self._chart, tokens, ends, self.root.number, soft, verdicts):
            self._enlarge_chart()
        return [given[at] for at in np.flatnonzero(~verdicts)]

    def visited(self, sentences: Iterable[str]) -> set[State]:
        """The states that the beginnings of these sentences lead to, and those of the categories."""
        seen = np.zeros(self._count, np.bool_)
        for sentence in sentences:
            self.progress(sentence)
            seen[self._chart.items[: self._chart.size[0], earley.STATE]] = True
        return {state for state in self.states() if seen[state.number] or state.module.main}

    def readers(self, sentence: str, tokens: str) -> list[tuple[str, State]]:
        """Each use of these soft keywords, with each state that may read it as a name."""
        if not self.accepts(sentence):
            return []
        by_number, (items, sets, *_) = {state.number: state for state in self.states()}, self._chart
        return [
            (token, by_number[number])
            for at, token in enumerate(self._ended(sentence))
            if token in tokens
            for number in np.unique(items[sets[at] : sets[at + 1], earley.STATE]).tolist()
            if self.alphabet.soft[token] in by_number[number].edges
        ]

    def needing(self, state: State, label: Label, sentences: Iterable[str]) -> list[str]:
        """Those of these sentences that would be none without that edge."""
        with self._without(state, label):
            return self.rejected(each for each in sentences if self._may_read(label, each))

    def _may_read(self, label: Label, sentence: str) -> bool:
        alphabet = self.alphabet
        return (
            isinstance(label, Module) or label in sentence or label in alphabet.values + alphabet.separators
        )

    @contextmanager
    def _without(self, state: State, label: Label) -> Iterator[None]:
        if isinstance(label, str):
            table, at = self._tables.shifts, (state.number, ord(label))
        else:
            callees = [callee for callee, _ in state.calls]
            table, at = self._tables.calls[..., earley.TARGET], (state.number, callees.index(label))
        line_end = self._tables.states[state.number, earley.LINE_END]
        target, table[at] = table[at], -1
        if label == self.alphabet.semicolon:
            self._tables.states[state.number, earley.LINE_END] = -1
        try:
            yield
        finally:
            table[at], self._tables.states[state.number, earley.LINE_END] = target, line_end

    def spans(self, text: str) -> list[dict[Module, list[int]]]:
        """For each position, where the words of each module that begin there end, the nearest first."""
        self._recognise(text, earley.EVERYWHERE, earley.NO_TOKEN)
        items = self._chart.items[: self._chart.size[0]]
        rows = self._tables.states[items[:, earley.STATE]]
        done = np.flatnonzero(rows[:, earley.FINAL])
        ends = np.searchsorted(self._chart.sets[: len(text) + 1], done, "right") - 1
        found: list[dict[Module, list[int]]] = [{} for _ in range(len(text) + 1)]
        triples = zip(rows[done, earley.MODULE].tolist(), items[done, earley.ORIGIN].tolist(), ends.tolist())
        for number, begin, end in dict.fromkeys(triples):
            if begin < end:
                found[begin].setdefault(self._numbered[number], []).append(end)
        return found

    def _recognise(self, text: str, module: int, line_end: int) -> int:
        tokens = self._tokens(text)
        while (found := earley.recognise(self._tables, self._chart, tokens, module, line_end)) == earley.FULL:
            self._enlarge_chart()
        return found

    def _tokens(self, text: str) -> np.ndarray:
        """As an array, for which the chart then has room."""
        if len(text) + 2 > len(self._chart.sets):
            self._chart = _new_chart(len(self._chart.items), 2 * len(text) + 2)
        return np.frombuffer(text.encode("utf-32-le"), np.int32)

    def _enlarge_chart(self) -> None:
        self._chart = _new_chart(2 * len(self._chart.items), len(self._chart.sets))

    def show(self) -> Iterator[str]:
        """A line for each module, and for each of its states."""

        def name(label: Label) -> str:
            return self.alphabet.name(label) if isinstance(label, str) else f"#{label.number}"

        for module in self.modules:
            yield f"#{module.number} {module.kind.name} [{self.alphabet.show(module.text)}] {len(module.sites)} sites"
            for state in module.states:
                edges = (
                    f"{' '.join(map(name, labels))} > {t.number}" for t, labels in state.bundles().items()
                )
                yield f"    {state.number}{'.' * state.final}: {' | '.join(edges)}"

    # Editing

    def new_module(self, kind: Kind, text: str) -> Module:
        """With a first state, and no site."""
        if len(self._numbered) == MAX_MODULES:
            raise HypothesisFullError
        zone = Zone.PLAIN if kind in (Kind.VALUE, Kind.ROOT) else Zone.APART
        module = Module(len(self._numbered), kind, text)
        self._tables.starts[module.number] = self.new_state(module, "", text, zone).number
        self._numbered.append(module)
        self.modules.append(module)
        return module

    def new_state(
        self, module: Module, access: str, rest: str, zone: Zone, signature: Iterable[tuple[str, bool]] = ()
    ) -> State:
        if self._count == MAX_STATES:
            raise HypothesisFullError
        state = State(self._count, module, access, rest, zone, list(signature))
        self._count += 1
        self._tables.shifts[state.number] = -1
        self._tables.states[state.number] = module.number, 0, 0, -1
        module.states.append(state)
        module._routes = None
        return state

    def set_final(self, state: State, final: bool) -> None:
        self._tables.states[state.number, earley.FINAL] = state.final = final
        state.module._routes, state.module.is_edited = None, True

    def set_line_end(self, state: State, ends_line: bool | None) -> None:
        state.ends_line, target = ends_line, state.edges.get(self.alphabet.semicolon)
        self._tables.states[state.number, earley.LINE_END] = target.number if ends_line and target else -1

    def set_lenient(self, state: State, label: Label) -> None:
        state.lenient.add(label)
        state.module._routes = None

    def set_text(self, module: Module, text: str) -> None:
        module.text = text
        for site in module.sites:
            site.module._routes = None

    def link(self, state: State, label: Label, target: State | None) -> None:
        """Add or turn an edge, or with no target take it away."""
        if isinstance(label, Module) and label not in state.edges and len(state.calls) == MAX_CALLS:
            raise HypothesisFullError
        if target:
            state.edges[label] = target
        else:
            del state.edges[label]
        state.module._routes, state.module.is_edited = None, True
        if isinstance(label, str):
            self._tables.shifts[state.number, ord(label)] = target.number if target else -1
            self.set_line_end(state, state.ends_line)
            return
        self._write_calls(state)
        if state.module.is_view:
            return
        label.sites_changed = True
        if target:
            label.sites[state] = None
        else:
            del label.sites[state]

    def rewrite_tables(self) -> None:
        """Call this once the modules and states have been put back as they were."""
        tables = self._tables
        tables.starts[:] = -1
        for module in self.modules:
            tables.starts[module.number] = module.start.number
        for state in self.states():
            tables.shifts[state.number] = -1
            tables.states[state.number] = state.module.number, state.final, 0, -1
            for label, target in state.edges.items():
                if isinstance(label, str):
                    tables.shifts[state.number, ord(label)] = target.number
            self._write_calls(state)
            self.set_line_end(state, state.ends_line)

    def _write_calls(self, state: State) -> None:
        for at, (callee, following) in enumerate(calls := state.calls):
            self._tables.calls[state.number, at] = callee.number, following.number
        self._tables.states[state.number, earley.CALLS] = len(calls)

    def replace_call(self, site: State, old: Module, new: Module) -> None:
        target = site.edges[old]
        self.link(site, old, None)
        if new not in site.edges:
            self.link(site, new, target)
            if (sample := site.samples.get(old)) and self.derives(new, sample):
                site.samples[new] = sample

    def new_list(self, items: Module) -> Module:
        listing = self.new_module(Kind.LIST, items.text)
        listing.words = dict(items.words)
        more = self.new_state(listing, items.text, "", Zone.APART)
        self.set_final(more, True)
        self.link(listing.start, items, more)
        self.link(more, items, more)
        return listing

    def copy(self, module: Module) -> tuple[Module, dict[State, State]]:
        """One with the same words and no site yet, and the twin of each state."""
        twin = self.new_module(module.kind, module.text)
        twin.words, twin.witnesses, twin.places = (
            dict(module.words),
            list(module.witnesses),
            list(module.places),
        )
        twins = {module.start: twin.start}
        twins |= {s: self.new_state(twin, s.access, s.rest, s.zone) for s in module.states[1:]}
        for state, copied in twins.items():
            copied.signature, copied.samples = list(state.signature), dict(state.samples)
            copied.lenient, copied.ends_line, copied.rests = (
                set(state.lenient),
                state.ends_line,
                list(state.rests),
            )
            self.set_final(copied, state.final)
            for label, target in state.edges.items():
                self.link(copied, label, twins[target])
        return twin, twins

    def trim(self) -> None:
        """Take away the states and modules that no sentence needs, and see that each module derives its text."""
        if not all(self.derives(module, module.text) for module in self.modules[1:]):
            self._drop_endless()
        while any([self.trim_module(module) for module in self.modules]):  # noqa: C419 (each must be trimmed)
            pass
        reached = set(self.callers_first())
        for module in self.modules:
            if module not in reached:
                self._tables.starts[module.number] = -1
                for state in module.states:
                    self._clear(state)
        self.modules = [module for module in self.modules if module in reached]
        for module in self.modules[1:]:
            if not self.derives(module, module.text):
                words = (word for word in sorted(module.words, key=len) if self.derives(module, word))
                self.set_text(module, next(words, module.start.suffix))

    def _drop_endless(self) -> None:
        """Take away the calls of each module that has no word, as its every way leads to such a call."""
        endless = set(self.modules)

        def can_end(module: Module) -> bool:
            for state in (reached := [module.start]):
                reached += {
                    t: None for label, t in state.edges.items() if label not in endless and t not in reached
                }
            return any(state.final for state in reached)

        while ending := set(filter(can_end, endless)):
            endless -= ending
        for state in self.states() if endless else ():
            for callee, _ in state.calls:
                if callee in endless:
                    self.link(state, callee, None)

    def trim_module(self, module: Module) -> bool:
        """Returns whether another module has lost an edge by it."""
        prefixes, suffixes, entries = module.routes()
        useless = [state for state in module.states if state not in prefixes or state not in suffixes]
        for state in useless:
            for source, label in entries[state]:
                if label in source.edges:
                    self.link(source, label, None)
            self._clear(state)
        if useless:
            module.states[1:] = [state for state in module.states[1:] if state not in useless]
            module._routes = None
        # The states of views are no sites.
        dead = [state for state in self.states() if module in state.edges] if module.start in useless else []
        for site in dead:
            self.link(site, module, None)
        return bool(dead)

    def _clear(self, state: State) -> None:
        for label in list(state.edges):
            self.link(state, label, None)


def _new_chart(items: int, positions: int) -> earley.Chart:
    return earley.Chart(
        np.zeros((items, 3), np.int32),
        np.zeros(positions, np.int32),
        np.zeros(MAX_STATES, np.int32),
        np.zeros(1, np.int32),
    )
