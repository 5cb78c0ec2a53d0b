"""A hypothesis as rules in EBNF, with the same language."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import partial

from gramloom.grammar.model import Body, Group, Literal, NonTerminal, Repeat, Symbol, walk
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.network import Kind, Label, Module, State
from gramloom.induction.brackets import Brackets
from gramloom.induction.output.algebra import (
    Definitions,
    choice,
    is_keyword,
    merged,
    names_in,
    options_of,
    repeat,
    rewrite,
    size,
    substitute,
)
from gramloom.induction.output.elimination import Automaton, Elimination
from gramloom.induction.output.simplification import reachable

_LONGEST_INLINED = 6  # symbols of a rule that is written where it is used
_LONGEST_OPTION = 9  # symbols of a choice inside an alternative
_LENIENT = "lenient "  # begins the name of some tokens that are accepted, but not generated


class Rules:
    """`definitions` has the start first. `modules` tells which of the names stand for a whole module.

    `lenient` has the alternatives that are not to be generated. The definitions that are `given` are kept.
    """

    def __init__(self, hypothesis: Hypothesis, given: Definitions) -> None:
        self._hypothesis, alphabet = hypothesis, hypothesis.alphabet
        self._classes = _equivalent_states(hypothesis)
        self.definitions: Definitions = {}
        self.modules: dict[str, Module] = {}
        self._names: dict[Hashable, str] = {}
        pairs = zip(alphabet.brackets, alphabet.closers)
        self._brackets = Brackets[Symbol](
            {alphabet.symbols[ord(a)]: alphabet.symbols[ord(b)] for a, b in pairs}
        )
        self._tails: dict[str, Body] = {}
        self._call(hypothesis.root)
        for name, tail in self._tails.items():
            self.definitions[name] = [body + tail for body in self.definitions[name]]
        self._given = {
            name: bodies
            for name, bodies in given.items()
            if name not in self.definitions or not self.modules[name].is_edited
        }
        self.definitions = reachable(self.definitions | self._given)
        self._inline()
        self._share_groups()
        for name in [name for name in self.definitions if name not in self._given]:
            self.definitions[name] = self._readable(name)
        self._share_alternatives()
        self._inline()
        self.lenient = {
            (name, self._plain(body))
            for name, bodies in self.definitions.items()
            for body in bodies
            if _is_lenient(body)
        }
        self.definitions = {
            name: list(map(self._plain, bodies)) for name, bodies in reachable(self.definitions).items()
        }

    def _call(self, module: Module) -> Symbol:
        key = module.name or self._classes[module.start]
        if key not in self._names:
            name = self._names[key] = module.name or f"rule {len(self._names)}"
            self.modules[name], self.definitions[name] = module, []
            self.definitions[name] = self._alternatives(module, name)
        return NonTerminal(self._names[key])

    def _alternatives(self, module: Module, name: str) -> list[Body]:
        """A statement is written whole for each way to begin it, and a group's brackets stay outside the rest."""
        edges, finals = (automaton := self._automaton(module)).edges, automaton.finals
        start = next(iter(edges))
        ends = {
            (symbol, target) for ways in edges.values() for symbol, target in ways.items() if target in finals
        }
        tail: Body = ()
        if module.kind is Kind.GROUP and len(ends) == 1 and not any(edges[state] for state in finals):
            tail = (closer := ends.pop()[0],)
            finals = {state for state, ways in edges.items() if ways.get(closer) in finals}
            edges = {state: {s: t for s, t in ways.items() if s != closer} for state, ways in edges.items()}
        entered = any(start in ways.values() for ways in edges.values())
        if entered or module.kind not in (Kind.GROUP, Kind.ITEM):
            return list(options_of(self._expression(Automaton(edges, finals), name) + tail))
        bodies: list[Body] = []
        for target in dict.fromkeys(edges[start].values()):
            firsts = [(symbol,) for symbol, each in edges[start].items() if each == target]
            rest = self._expression(Automaton(edges, finals).reached_from(target), f"{name} {target}")
            bodies += options_of(rewrite(choice(firsts) + rest + tail, lambda symbol: (symbol,)))
        return bodies

    def _expression(self, automaton: Automaton, name: str) -> Body:
        automaton = automaton.reached_from(next(iter(automaton.edges)))
        rest_of = partial(self._rest_of, name)
        body, rests = Elimination(automaton, self._named, rest_of).result()
        self.definitions |= {rest_of(state).name: bodies for state, bodies in rests.items()}
        return body

    def _share_groups(self) -> None:
        """A choice that is written more than once gets a name."""
        names = [name for name in self.definitions if name not in self._given]
        groups = Counter(
            s
            for name in names
            for body in self.definitions[name]
            for s in walk(body)
            if isinstance(s, Group) and len(s.options) > 1
        )
        known = {frozenset(bodies): name for name, bodies in self.definitions.items()}

        def shared(body: Body) -> Body:
            found: Body = ()
            for symbol in body:
                if isinstance(symbol, Repeat):
                    found += repeat(shared((symbol.item,)), symbol.least, symbol.most)
                elif not isinstance(symbol, Group):
                    found += (symbol,)
                elif name := known.get(frozenset(symbol.options)):
                    found += (NonTerminal(name),)
                elif groups[symbol] > 1 and size((symbol,)) > 2:
                    found += self._named(list(map(shared, symbol.options)))
                else:
                    found += choice(map(shared, symbol.options))
            return found

        for name in names:
            self.definitions[name] = list(map(shared, self.definitions[name]))

    def _rest_of(self, name: str, state: Hashable) -> NonTerminal:
        return NonTerminal(f"rest of {name} from {state}")

    def _automaton(self, module: Module) -> Automaton:
        alphabet, automaton = self._hypothesis.alphabet, Automaton({}, set())
        for state in module.states:
            edges = automaton.edges[self._classes[state]] = {}
            for label, target in sorted(state.edges.items(), key=lambda edge: _order(edge[0])):
                symbol = self._call(label) if isinstance(label, Module) else alphabet.symbols[ord(label)]
                if isinstance(label, Module) and list(target.edges) == [alphabet.tag]:
                    symbol, target = self._with_closing_tag(symbol, target)
                if label in state.lenient and isinstance(label, str):
                    alike = (each for each in state.lenient if state.edges.get(each) is target)
                    symbol = NonTerminal(
                        _LENIENT + "".join(sorted(each for each in alike if isinstance(each, str)))
                    )
                edges[symbol] = self._classes[target]
                if label == alphabet.semicolon and state.ends_line:
                    edges.setdefault(alphabet.symbols[ord(alphabet.optional)], self._classes[target])
            automaton.finals.update([self._classes[state]] * state.final)
        return automaton

    def _with_closing_tag(self, element: Symbol, state: State) -> tuple[Symbol, State]:
        """A rule that has the tokens after an element's closer too, since a tag is spelled alike within one rule."""
        assert isinstance(element, NonTerminal)
        tail: Body = ()
        while len(state.edges) == 1 and len(tail) < 2 and isinstance(token := next(iter(state.edges)), str):
            tail, state = (*tail, self._hypothesis.alphabet.symbols[ord(token)]), state.edges[token]
        self._tails[element.name] = tail
        return element, state

    def _named(self, options: Iterable[Body]) -> Body:
        """The same alternatives get the same name."""
        bodies = list(options)
        name = self._names.setdefault(frozenset(bodies), f"rule {len(self._names)}")
        self.definitions.setdefault(name, bodies)
        return (NonTerminal(name),)

    def _plain(self, body: Body) -> Body:
        def plain(symbol: Symbol) -> Body:
            if not (isinstance(symbol, NonTerminal) and symbol.name.startswith(_LENIENT)):
                return (symbol,)
            symbols = self._hypothesis.alphabet.symbols
            return choice((symbols[ord(token)],) for token in symbol.name.removeprefix(_LENIENT))

        return rewrite(body, plain)

    def _readable(self, name: str) -> list[Body]:
        """With like alternatives merged, and names for long statements and for long choices inside them."""
        bodies, module = self.definitions[name], self.modules.get(name)
        if not (module and module.kind is Kind.ITEM):
            bodies = merged([body for body in bodies if not _is_lenient(body)], self._brackets) + list(
                filter(_is_lenient, bodies)
            )
        bodies = [self._flat(body) for body in bodies]
        if len(bodies) > 2 and not (module and module.kind is Kind.GROUP):
            long = [body for body in bodies if size(body) > _LONGEST_INLINED and not _is_lenient(body)]
            long = [body for body in long if _is_led(body) or (module and module.kind is Kind.ITEM)]
            bodies = [self._named([body]) if body in long else body for body in bodies]
        return bodies

    def _flat(self, body: Body) -> Body:
        found: Body = ()
        for symbol in body:
            if isinstance(symbol, Repeat):
                item = self._flat((symbol.item,))
                whole = repeat(item, symbol.least, symbol.most)
                is_rare = not symbol.least and any(map(_is_lenient, options_of(item)))
                found += self._named([(), item if symbol.most == 1 else item + whole]) if is_rare else whole
            elif isinstance(symbol, Group):
                options = [self._flat(option) for option in symbol.options]
                long = len(options) > 1 and size(choice(options)) > _LONGEST_OPTION
                # Only a rule's own alternatives have weights.
                if long or (len(options) > 1 and any(map(_is_lenient, options))):
                    found += (named := self._named(options))
                    self.definitions[named[0].name] = self._readable(named[0].name)  # type: ignore[union-attr]
                else:
                    found += choice(options)
            else:
                found += (symbol,)
        return found

    def _share_alternatives(self) -> None:
        """A rule that has all the alternatives of another names that one. Many that two rules share get a name."""
        definitions = self.definitions
        sets = {name: set(bodies) for name, bodies in definitions.items()}  # which keep their members' hashes
        for name in sorted(
            (name for name in definitions if name not in self._given), key=lambda n: len(definitions[n])
        ):
            while len(own := definitions[name]) > 2:
                others = (
                    sets[name] & bodies for other, bodies in sets.items() if other != name and len(bodies) > 2
                )
                common = max(others, key=len, default=set())
                holder = next(
                    (other for other, bodies in sets.items() if other != name and bodies == common), None
                )
                if len(common) < 3 or (holder is None and (len(common) < 5 or len(common) == len(own))):
                    break
                if holder is None:
                    holder = f"rule {len(self._names)}"
                    self._names[holder], sets[holder] = holder, common
                    definitions[holder] = [body for body in own if body in common]
                definitions[name] = [(NonTerminal(holder),), *(body for body in own if body not in common)]
                sets[name] = set(definitions[name])

    def _inline(self) -> None:
        """A rule that is one symbol, or that is short and used once, is written where it is used."""
        start = next(iter(self.definitions))
        uses = Counter(
            name for bodies in self.definitions.values() for body in bodies for name in names_in(body)
        )
        for name in reversed(list(self.definitions)):
            bodies, module = self.definitions[name], self.modules.get(name)
            body = choice(bodies)
            if name == start or name in self._given or (module and module.name) or name in names_in(body):
                continue
            alias = (
                len(bodies) == 1 and len(body) <= 1 and not any(isinstance(s, Group | Repeat) for s in body)
            )
            is_phrase = (module and module.kind in (Kind.ITEM, Kind.GROUP) and size(body) > 3) or (
                module and module.main
            )
            # The alternatives of a group have no weights, so only those of keywords and marks go into one.
            plain = len(bodies) == 1 or not any(name in self.definitions for name in names_in(body))
            short = uses[name] == 1 and size(body) <= _LONGEST_INLINED and plain and not is_phrase
            if (alias or short) and not any(map(_is_lenient, bodies)):
                del self.definitions[name]
                for inner in names_in(body):
                    uses[inner] += uses[name] - 1
                for user, options in self.definitions.items():
                    if any(name in names_in(option) for option in options):
                        edited = (substitute(option, name, body) for option in options)
                        self.definitions[user] = list(
                            dict.fromkeys(o for each in edited for o in options_of(each))
                        )


def _order(label: Label) -> tuple[bool, int]:
    return (True, label.number) if isinstance(label, Module) else (False, ord(label))


def _is_lenient(body: Body) -> bool:
    return any(isinstance(symbol, NonTerminal) and symbol.name.startswith(_LENIENT) for symbol in body)


def _is_led(body: Body) -> bool:
    """Whether a keyword or a mark begins it."""
    return isinstance(body[0], Literal) or any(is_keyword(option[0]) for option in options_of(body[:1]))


def _equivalent_states(hypothesis: Hypothesis) -> dict[State, int]:
    """The same number for states that have the same ways on, all the way down, by Moore's partition refinement."""
    states = hypothesis.states()
    classes, count = dict.fromkeys(states, 0), 0
    while True:
        shapes: dict[Hashable, int] = {}
        refined = {}
        for state in states:
            edges = frozenset(
                (
                    label if isinstance(label, str) else label.name or classes[label.start],
                    classes[target],
                    label in state.lenient,
                )
                for label, target in state.edges.items()
            )
            refined[state] = shapes.setdefault(
                (classes[state], state.final, bool(state.ends_line), edges), len(shapes)
            )
        if len(shapes) == count:
            return refined
        classes, count = refined, len(shapes)
