"""The parts of a recursive transition network (Woods 1970), which is the form of the active learner's grammar.

A *module* is a finite automaton. Each edge reads a token or *calls* a module, and a state with such a call is a
*site* of that module. A text is a string with one character for each token, and a *word* is a module's text.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

_LENIENT_LENGTH = 100  # tokens that a lenient edge counts for, so that no short text takes it


class Context(NamedTuple):
    left: str
    right: str

    def around(self, text: str) -> str:
        return self.left + text + self.right


class Kind(Enum):
    ROOT = auto()
    GROUP = auto()  # two brackets and all that is between them
    VALUE = auto()  # what may stand for a name or a literal, as an expression or a type does
    ITEM = auto()  # what may follow another with nothing between, as a statement does
    LIST = auto()  # of items


class Zone(Enum):
    """States of two zones are never one, whatever the oracle says."""

    PLAIN = auto()
    APART = auto()  # the first state of most modules, which is entered only once
    CLOSED = auto()  # the end of a group
    AFTER_LIST = auto()  # since two lists in a row would be one


Label: TypeAlias = "str | Module"


@dataclass(eq=False, repr=False)
class State:
    """`access` stands for it in a query, and `signature` has the verdicts on ends that tell it from others.

    `rest` is the end that it was made for. `samples` has, for a call, a word that fewer ends can follow than most.

    A `lenient` edge, such as that of `break`, is valid or not by something far away. It is never generated.
    """

    number: int
    module: "Module"
    access: str
    rest: str
    zone: Zone
    signature: list[tuple[str, bool]]
    samples: dict[Label, str] = field(default_factory=dict)
    edges: dict[Label, "State"] = field(default_factory=dict)
    final: bool = False
    lenient: set[Label] = field(default_factory=set)
    rests: list[str] = field(default_factory=list)  # before which the module that it calls was too wide
    ends_line: bool | None = None  # whether a soft line end may stand for its semicolon

    @property
    def calls(self) -> list[tuple["Module", "State"]]:
        return [(label, target) for label, target in self.edges.items() if isinstance(label, Module)]

    @property
    def is_live(self) -> bool:
        """Whether some word goes through it."""
        routes = self.module.routes()
        return self in routes.prefixes and self in routes.suffixes

    @property
    def prefix(self) -> str:
        """A shortest text that leads to it."""
        return self.module.routes().prefixes[self]

    @property
    def suffix(self) -> str:
        """A shortest text that ends a word from here. A state that is still being taught has only its `rest`."""
        found = self.module.routes().suffixes.get(self)
        return self.rest if found is None else found

    def text(self, label: Label) -> str:
        """What stands for one of its edges in a query."""
        return self.samples.get(label) or text_of(label)

    def entries(self) -> list[tuple["State", Label]]:
        """The edges that lead to it."""
        return self.module.routes().entries[self]

    def bundles(self) -> dict["State", list[Label]]:
        """The labels of its edges by their targets, without the lenient ones."""
        found = defaultdict["State", list[Label]](list)
        for label, target in self.edges.items():
            if label not in self.lenient:
                found[target].append(label)
        return found


class Routes(NamedTuple):
    prefixes: dict[State, str]
    suffixes: dict[State, str]
    entries: dict[State, list[tuple[State, Label]]]


@dataclass(eq=False, repr=False)
class Module:
    """`text` is a short word that stands for it in a query, and `words` are those that it was taught.

    `witnesses` are the words that told it from other modules. `places` are the contexts in which its words are
    asked about, each with the site that it comes from.
    """

    number: int
    kind: Kind
    text: str
    states: list[State] = field(default_factory=list)
    sites: dict[State, None] = field(default_factory=dict)
    words: dict[str, None] = field(default_factory=dict)
    witnesses: list[str] = field(default_factory=list)
    places: list[tuple[State | None, Context]] = field(default_factory=list)
    pinned: list[tuple[State | None, Context]] = field(default_factory=list)  # places that found a fault
    sites_changed: bool = False
    main: "Module | None" = None  # of the category that it is, or that it is a view of
    name: str = ""  # that the user gave it
    is_edited: bool = True  # since the user gave it
    _routes: Routes | None = None

    @property
    def is_view(self) -> bool:
        """Whether it is a part of another. Its states are then no sites."""
        return self.main is not None and self.main is not self

    @property
    def start(self) -> State:
        return self.states[0]

    def parts(self) -> list["Module"]:
        """Itself, and the modules of items and of the user that its words may begin with."""
        parts = [self]
        for module in parts:
            inner = (callee for callee, _ in module.start.calls if callee.kind is Kind.ITEM or callee.name)
            parts += (callee for callee in inner if callee not in parts)
        return parts

    @property
    def width(self) -> int:
        """How much it holds, by which the wider of two modules is tried first."""
        parts = self.parts()
        if self.kind is Kind.GROUP:  # one that holds expressions is wider than one that holds names
            parts += {
                callee: None
                for state in self.states
                for callee, _ in state.calls
                if callee.kind is Kind.VALUE
            }
        return sum(len(state.edges) for module in parts for state in module.states)

    def is_kin(self, other: "Module") -> bool:
        return self.kind is other.kind and (self.kind is not Kind.GROUP or self.text[0] == other.text[0])

    def routes(self) -> Routes:
        if self._routes is None:
            forward = {state: list(state.edges.items()) for state in self.states}
            entries: dict[State, list[tuple[State, Label]]] = {state: [] for state in self.states}
            for state in self.states:
                for label, target in state.edges.items():
                    entries[target].append((state, label))
            finals = [state for state in self.states if state.final]
            self._routes = Routes(_prefixes(self.start, forward), _suffixes(finals, entries), entries)
        return self._routes


def text_of(label: Label) -> str:
    return label if isinstance(label, str) else label.text


def ends_from(state: State) -> Iterator[str]:
    """One end of a word through each bundle of edges that can be reached from the state, the nearest first."""
    ways = {state: ""}
    for source in (waiting := [state]):
        for target, labels in source.bundles().items():
            yield ways[source] + text_of(labels[0]) + target.suffix
            if target not in ways:
                ways[target] = ways[source] + text_of(labels[0])
                waiting.append(target)


def _length(state: State, label: Label) -> int:
    return len(text_of(label)) + _LENIENT_LENGTH * (label in state.lenient)


def _prefixes(start: State, edges: dict[State, list[tuple[Label, State]]]) -> dict[State, str]:
    """Dijkstra's algorithm. Of two texts of one length, the one by the older edges wins."""
    found: dict[State, str] = {}
    waiting, order = [(0, 0, "", start)], 0
    while waiting:
        length, _, text, state = heapq.heappop(waiting)
        if state not in found:
            found[state] = text
            for label, target in edges[state]:
                if target not in found:
                    order += 1
                    heapq.heappush(
                        waiting, (length + _length(state, label), order, text + text_of(label), target)
                    )
    return found


def _suffixes(finals: list[State], entries: dict[State, list[tuple[State, Label]]]) -> dict[State, str]:
    found: dict[State, str] = {}
    waiting, order = [(0, at, "", state) for at, state in enumerate(finals)], len(finals)
    while waiting:
        length, _, text, state = heapq.heappop(waiting)
        if state not in found:
            found[state] = text
            for source, label in entries[state]:
                if source not in found:
                    order += 1
                    heapq.heappush(
                        waiting, (length + _length(source, label), order, text_of(label) + text, source)
                    )
    return found
