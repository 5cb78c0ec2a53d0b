"""A user's rules as a hypothesis to go on from. Each rule becomes a module, by the subset construction."""

from gramloom.grammar.model import Body, Grammar, Group, NonTerminal, Repeat, Symbol, walk
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.network import Kind, Label, Module, Zone

Rest = tuple[Symbol, ...]  # what is still to be read of an alternative


class Loader:
    def __init__(self, grammar: Grammar, hypothesis: Hypothesis) -> None:
        self._grammar, self._hypothesis = grammar, hypothesis
        self._labels: dict[Symbol, Label] = {s: chr(at) for at, s in enumerate(hypothesis.alphabet.symbols)}
        self._nullable: set[str] = set()
        while fresh := {r.head for r in grammar.rules if () in self._closure(r.body)} - self._nullable:
            self._nullable |= fresh

    def load(self) -> None:
        grammar, hypothesis = self._grammar, self._hypothesis
        modules = {name: hypothesis.new_module(self._kind(name), "?") for name in grammar.alternatives}
        self._labels |= {NonTerminal(name): module for name, module in modules.items()}
        for name, module in modules.items():
            module.name = name
            self._build(module, [rule.body for rule in grammar.alternatives[name]])
            for rule in grammar.alternatives[name]:
                if not rule.weight and rule.body and self._labels.get(rule.body[0]) in module.start.edges:
                    hypothesis.set_lenient(module.start, self._labels[rule.body[0]])
        self._build(hypothesis.root, [(NonTerminal(grammar.start),)])
        self._find_texts(list(modules.values()))
        hypothesis.trim()
        for module in hypothesis.modules:
            module.is_edited = False
            for state in module.states:
                state.access = state.prefix

    def _kind(self, name: str) -> Kind:
        alphabet = self._hypothesis.alphabet
        ends = {
            (self._labels.get(b[0]), self._labels.get(b[-1])) if b else (None, None)
            for b in (r.body for r in self._grammar.alternatives[name])
        }
        (opener, closer), *others = ends
        if (
            not others
            and isinstance(opener, str)
            and isinstance(closer, str)
            and opener in alphabet.openers
            and closer in alphabet.closers
        ):
            return Kind.GROUP
        repeated = (
            s.item
            for rule in self._grammar.rules
            for s in walk(rule.body)
            if isinstance(s, Repeat) and s.most is None
        )
        return Kind.ITEM if NonTerminal(name) in repeated else Kind.VALUE

    def _closure(self, body: Body) -> dict[Rest, None]:
        """The ways to go on with a body that each begin with a token or a name, and () if it may end here."""
        found: dict[Rest, None] = {}
        for rest in (waiting := [body]):
            first, more = (rest[0] if rest else None), list[Rest]()
            if isinstance(first, Group):
                more = [option + rest[1:] for option in first.options]
            elif isinstance(first, Repeat):
                most = first.most and first.most - 1
                again = (Repeat(first.item, max(first.least - 1, 0), most),) if most != 0 else ()
                more = [(first.item, *again, *rest[1:])] + [rest[1:]] * (not first.least)
            else:
                found[rest] = None
                more = [rest[1:]] if isinstance(first, NonTerminal) and first.name in self._nullable else []
            waiting += (each for each in more if each not in waiting)
        return found

    def _build(self, module: Module, bodies: list[Body]) -> None:
        hypothesis = self._hypothesis
        module.start.zone, states = Zone.APART, {}
        for rests, state in (
            waiting := [({rest: None for body in bodies for rest in self._closure(body)}, module.start)]
        ):
            hypothesis.set_final(
                state, () in rests and (state is not module.start or module is hypothesis.root)
            )
            for symbol in dict.fromkeys(rest[0] for rest in rests if rest and rest[0] in self._labels):
                onward = {
                    more: None for rest in rests if rest[:1] == (symbol,) for more in self._closure(rest[1:])
                }
                if (key := frozenset(onward)) not in states:
                    states[key] = hypothesis.new_state(module, "", "", Zone.APART)
                    waiting.append((onward, states[key]))
                hypothesis.link(state, self._labels[symbol], states[key])

    def _find_texts(self, modules: list[Module]) -> None:
        """A shortest word for each, by lowering them all from one that is too long."""
        endless = chr(0) * 10_000
        for module in modules:
            self._hypothesis.set_text(module, endless)
        while shorter := [m for m in modules if len(m.routes().suffixes.get(m.start, endless)) < len(m.text)]:
            for module in shorter:
                self._hypothesis.set_text(module, module.start.suffix)
        for module in [module for module in modules if module.text is endless]:
            for site in list(module.sites):
                self._hypothesis.link(site, module, None)
