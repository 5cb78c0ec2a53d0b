"""The one module of expressions, and its views for the sites that refuse some of them.

Python has no `lambda` after a comprehension's `in`, and JavaScript no `{` at the start of a statement. Such a site
calls a *view*: the module's edges, less those that are invalid there. So an expression is learned only once.
"""

import logging
from collections.abc import Sequence

from gramloom.induction.active.network import Context, Kind, Label, Module, State, Zone, text_of
from gramloom.induction.active.places import Places, is_placed, most_unlike

log = logging.getLogger(__name__)

_MOST_WITNESSES = 40  # beyond these, a site's oddities are left alone
_MISFITS = 0.5  # of the probes may be invalid at a site of expressions


class Expressions:
    """`main` holds them all. Its witnesses are the words that some site refuses, which tell the views apart."""

    def __init__(self, places: Places, panel: Sequence[Context]) -> None:
        self._places, self._hypothesis, self._oracle = places, places.hypothesis, places.oracle
        self._panel = panel
        self.main: Module | None = None
        self._parenthesised: Context | None = None
        self._views: dict[frozenset[str], Module] = {}
        self._twins: dict[Module, dict[State | None, State]] = {}
        self._barred: dict[Module, set[tuple[State, Label]]] = {}
        self._copied: dict[Module, object] = {}

    def begin(self, contexts: list[Context]) -> bool:
        """Make the module, if there is none and these contexts take both a name and a literal."""
        hypothesis, values = self._hypothesis, self._hypothesis.alphabet.values[:2]
        if self.main or len(values) < 2 or not all(self._places.hold(contexts, value) for value in values):
            return False
        self.main = hypothesis.kept = main = hypothesis.new_module(Kind.VALUE, values[1])
        main.words = dict.fromkeys(
            values
        )  # and a literal stands for them, as it fits fewer places than a name
        end = hypothesis.new_state(main, values[1], "", Zone.PLAIN, [("", True)])
        main.start.signature.append(("", False))
        hypothesis.set_final(end, True)
        for value in values:
            hypothesis.link(main.start, value, end)
        self._place_main([*self._panel] or contexts)
        names = {
            hypothesis.alphabet.name(token): token
            for token in hypothesis.alphabet.openers + hypothesis.alphabet.closers
        }
        left, right = self._places.main(main)
        inner = Context(left + names.get("(", ""), names.get(")", "") + right)
        if "(" in names and self._oracle(inner.around(main.text)):
            self._parenthesised = inner
        return True

    def may_enclose(self, word: str) -> bool:
        """False if the language groups expressions in parentheses, and the word is invalid in them."""
        return self._parenthesised is None or bool(self._oracle(self._parenthesised.around(word)))

    def fitting(self, contexts: list[Context]) -> Module | None:
        """The view for a site with these contexts. None if it is no site of expressions."""
        main, places = self.main, self._places
        if main is None or not all(
            places.hold(contexts, value) for value in self._hypothesis.alphabet.values[1::-1]
        ):
            return None
        refused = places.misfits(main, contexts, _MISFITS, witnesses=False)
        if refused is None:
            return None
        unexplained = [word for word in refused if self._hypothesis.derives(self._view(contexts), word)]
        for word in unexplained[:1]:
            self.distinguish(word, contexts)
        return self._view(contexts)

    def distinguish(self, word: str, more: Sequence[Context] = ()) -> bool:
        """Part the sites that take a word from those that refuse it. False if no place takes it and all the others."""
        main, places = self.main, self._places
        assert main
        if word in main.witnesses:
            return True
        if len(main.witnesses) == _MOST_WITNESSES:
            return False
        calls = [(site, m) for m in [main, *self._views.values()] for site in m.sites if is_placed(site)]
        contexts = [places.at(site, module) for site, module in calls]
        self._oracle.ask_ahead(each[0].around(word) for each in contexts)
        literal = self._hypothesis.alphabet.values[1:2]
        is_constant = word in main.start.edges and not self._hypothesis.alphabet.is_open(word)
        if is_constant and any(
            places.hold(c, literal) and not places.hold(c, word) for c in [*contexts, more]
        ):
            self.make_lenient(word)
            return True
        main.witnesses.append(word)
        if not self._place_main([*self._panel, *more, *(each[0] for each in contexts)]):
            main.witnesses.pop()
            return False
        old, self._views = self._views, {}
        for refused, view in old.items():
            self._views[refused if places.hold(places.of(view), word) else refused | {word}] = view
        for (site, module), each in zip(calls, contexts):
            if (view := self._view(each)) is not module:
                self._hypothesis.replace_call(site, module, view)
        log.debug("  views part by %s", self._hypothesis.alphabet.show(word))
        return True

    def make_lenient(self, constant: str) -> None:
        """For one that is refused where a literal is not, as Lua's `...` is, and so depends on something far away."""
        for state in self._hypothesis.states():
            if constant in state.edges and self._hypothesis.alphabet.values[1:2] in state.edges:
                self._hypothesis.set_lenient(state, constant)
        self._hypothesis.kept.words.pop(constant, None)

    def reconsider(self, site: State, module: Module) -> bool:
        """Let a site call the view that suits it now. Returns whether that is no longer this module."""
        if module in site.edges and (view := self._view(self._places.at(site, module))) is not module:
            self._hypothesis.replace_call(site, module, view)
        return module not in site.edges

    def bar(self, state: State, label: Label) -> None:
        """Take an edge from a view for good."""
        self._barred[state.module].add((state, label))
        self._hypothesis.link(state, label, None)

    def update(self) -> None:
        """Call this once `main` has changed."""
        self._views = {
            refused: view for refused, view in self._views.items() if view in self._hypothesis.modules
        }
        for view in self._views.values():
            self._update(view)

    def _place_main(self, contexts: list[Context]) -> bool:
        assert self.main
        taking = [
            each for each in contexts if all(self._oracle(each.around(w)) for w in self.main.witnesses[::-1])
        ]
        old = self._places.overrides.get(self.main, [])
        if taking and not (old and set(old) <= set(taking) and len(old) > 1):
            self._places.overrides[self.main] = most_unlike(taking)
            self.main.places = [(None, each) for each in most_unlike(taking)]
        return bool(taking)

    def _view(self, contexts: list[Context]) -> Module:
        assert self.main
        refused = frozenset(word for word in self.main.witnesses if not self._places.hold(contexts, word))
        if not refused:
            return self.main
        if refused not in self._views or self._views[refused] not in self._hypothesis.modules:
            view = self._views[refused] = self._hypothesis.new_module(Kind.VALUE, self.main.text)
            view.is_view, view.places = True, [(None, context) for context in contexts]
            self._places.overrides[view] = contexts
            self._twins[view], self._barred[view] = {None: view.start}, set()
            self._update(view)
        return self._views[refused]

    def _valid_labels(
        self, state: State, prefix: str, contexts: list[Context], refused: set[Label]
    ) -> list[Label]:
        """Of tokens that lead to one state, the first speaks for all but those that were `refused` somewhere before."""
        found = [label for label in state.edges if label in state.lenient]
        for target, labels in state.bundles().items():
            quiet = [label for label in labels if isinstance(label, str) and label not in refused]
            for label in labels if target.is_live else ():
                asked = quiet[0] if label in quiet and len(prefix) > 1 else label
                if self._places.hold(contexts, prefix + text_of(asked) + target.suffix):
                    found.append(label)
                else:
                    refused.add(label)
        return found

    def _update(self, view: Module) -> None:
        """Copy the edges whose shortest words are valid in the view's places. Its first state is entered only once."""
        main, hypothesis, twins = self.main, self._hypothesis, self._twins[view]
        assert main
        if self._copied.get(view) is main.routes():
            return
        self._copied[view] = main.routes()
        contexts, prefixes = self._places.of(view), {view.start: ""}
        refused: set[Label] = set()
        for original, state in (waiting := [(main.start, view.start)]):
            edges, prefix = {}, prefixes[state]
            for label in self._valid_labels(original, prefix, contexts, refused):
                if (state, label) not in self._barred[view]:
                    target = original.edges[label]
                    if target not in twins or twins[target] not in view.states:
                        twins[target] = hypothesis.new_state(view, "", target.suffix, Zone.APART)
                    if twins[target] not in prefixes:
                        prefixes[twins[target]] = prefix + text_of(label)
                        waiting.append((target, twins[target]))
                    edges[label] = twins[target]
            state.lenient = set(original.lenient)
            hypothesis.set_final(state, original.final)
            for label in [*edges, *state.edges]:
                if state.edges.get(label) is not edges.get(label):
                    hypothesis.link(state, label, edges.get(label))
        hypothesis.trim_module(view)
