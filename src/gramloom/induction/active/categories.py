"""The categories of phrase that are learned only once, as expressions and types are.

Each has one main module. Python has no `lambda` after a comprehension's `in`, and Java no `int` after `extends`. Such
a site calls a *view*: the main module's edges, less those that are invalid there.
"""

import logging
from collections.abc import Callable, Collection, Sequence

from gramloom.induction.active.concepts import Types
from gramloom.induction.active.network import Context, Kind, Label, Module, State, Zone, text_of
from gramloom.induction.active.places import Places, is_placed, most_unlike

log = logging.getLogger(__name__)

_MOST_WITNESSES = 40  # beyond these, a site's oddities are left alone
_MISFITS = 0.5  # of a category's probes may be invalid at one of its sites


class Categories:
    """`panel` has contexts of expressions."""

    def __init__(self, places: Places, panel: Sequence[Context]) -> None:
        self._places, self._hypothesis, self._oracle = places, places.hypothesis, places.oracle
        self._panel = panel
        self._by_main: dict[Module | None, Category] = {}
        self.expressions: Category | None = None
        self.types: Category | None = None
        self._distinctive: Sequence[str] = ()
        self._takes_expressions: Callable[[Context], bool] = lambda _: True
        self._parenthesised: Context | None = None

    def of(self, module: Module) -> "Category":
        return self._by_main[module.main]

    def begin_expressions(self, contexts: list[Context]) -> bool:
        """Make their module, if there is none and these contexts take both a name and a literal."""
        hypothesis, values = self._hypothesis, self._hypothesis.alphabet.values[:2]
        if self.expressions or len(values) < 2 or not all(self._places.hold(contexts, v) for v in values):
            return False
        # A literal stands for them, as it fits fewer places than a name.
        self.expressions = self._begin(values[::-1], [values[1]], [*self._panel] or contexts, moves=True)
        hypothesis.kept = main = self.expressions.main
        alphabet = hypothesis.alphabet
        names = {alphabet.name(token): token for token in alphabet.openers + alphabet.closers}
        left, right = self._places.main(main)
        inner = Context(left + names.get("(", ""), names.get(")", "") + right)
        if "(" in names and self._oracle(inner.around(main.text)):
            self._parenthesised = inner
        return True

    def begin_types(self, found: Types, takes_expressions: Callable[[Context], bool]) -> Module:
        """Make their module, with only a name in it."""
        texts = sorted(found.phrases, key=lambda text: (len(text) == 1, text not in found.distinctive))
        self.types = self._begin(self._hypothesis.alphabet.values[:1], texts, [found.context], moves=False)
        self._distinctive, self._takes_expressions = found.distinctive, takes_expressions
        return self.types.main

    def _begin(self, tokens: str, texts: list[str], contexts: list[Context], moves: bool) -> "Category":
        category = Category(self._places, tokens, texts, contexts, moves)
        self._by_main[category.main] = category
        return category

    def fitting(self, contexts: list[Context], among: Collection[Module]) -> Module | None:
        """The view for a site with these contexts, of one of these main modules. None if none fits."""
        expressions, types, places = self.expressions, self.types, self._places
        name, literal = (self._hypothesis.alphabet.values[at : at + 1] for at in (0, 1))
        if not (types and among and places.hold(contexts, name) and types.is_site(contexts)):
            types = None
        if types and not self._takes_expressions(contexts[0]):
            return types.view_for(contexts) if types.main in among else None
        if (
            expressions
            and expressions.main in among
            and all(places.hold(contexts, v) for v in (literal, name))
        ):
            return expressions.view_for(contexts) if expressions.is_site(contexts) else None
        if types and types.main in among and any(places.hold(contexts, t) for t in self._distinctive):
            return types.view_for(contexts)
        return None

    def deriving(self, word: str) -> list[Module]:
        """The main modules that derive it."""
        return [main for main in self._hypothesis.mains if self._hypothesis.derives(main, word)]

    def update(self) -> None:
        """Call this once a main module has changed."""
        for category in self._by_main.values():
            category.update()

    def may_enclose(self, word: str) -> bool:
        """False if the language groups expressions in parentheses, and the word is invalid in them."""
        return self._parenthesised is None or bool(self._oracle(self._parenthesised.around(word)))


class Category:
    """`main` holds all its phrases. Its witnesses are the words that some site refuses, which tell the views apart.

    It begins with these `tokens`. The first of the `texts` that a site takes stands for it there. If it `moves`, it is
    asked about in the widest contexts found, and otherwise only in the `panel`.
    """

    def __init__(
        self, places: Places, tokens: str, texts: list[str], panel: list[Context], moves: bool
    ) -> None:
        self._places, self._hypothesis, self._oracle = places, places.hypothesis, places.oracle
        self._texts, self._panel, self._moves = texts, panel, moves
        self._views: dict[frozenset[str], Module] = {}
        self._twins: dict[Module, dict[State | None, State]] = {}
        self._barred: dict[Module, set[tuple[State, Label]]] = {}
        self._copied: dict[Module, object] = {}
        hypothesis = self._hypothesis
        self.main = main = hypothesis.new_module(Kind.VALUE, tokens[0])
        main.main, main.words = main, dict.fromkeys(tokens[::-1])
        hypothesis.mains.append(main)
        end = hypothesis.new_state(main, tokens[0], "", Zone.PLAIN, [("", True)])
        main.start.signature.append(("", False))
        hypothesis.set_final(end, True)
        for token in tokens[::-1]:
            hypothesis.link(main.start, token, end)
        self._place_main(panel)

    def is_site(self, contexts: list[Context]) -> bool:
        return self._refused(contexts) is not None

    def view_for(self, contexts: list[Context]) -> Module:
        """The module that a site with these contexts calls."""
        refused = self._refused(contexts) or []
        unexplained = [word for word in refused if self._hypothesis.derives(self._view(contexts), word)]
        for word in unexplained[:1]:
            self.distinguish(word, contexts)
        return self._view(contexts)

    def _refused(self, contexts: list[Context]) -> list[str] | None:
        """Those of its probes that are invalid in the contexts, or None if they are too many."""
        probes = self._places.probes(self.main, witnesses=False) if self._moves else self._texts
        return self._places.invalid(probes, contexts, _MISFITS)

    def distinguish(self, word: str, more: Sequence[Context] = ()) -> bool:
        """Part the sites that take a word from those that refuse it. False if no place takes it and all the others."""
        main, places = self.main, self._places
        if word in main.witnesses:
            return True
        if len(main.witnesses) == _MOST_WITNESSES:
            return False
        calls = [(site, m) for m in [main, *self._views.values()] for site in m.sites if is_placed(site)]
        contexts = [places.at(site, module) for site, module in calls]
        self._oracle.ask_ahead(each[0].around(word) for each in contexts)
        literal = self._hypothesis.alphabet.values[1:2]
        is_constant = self._moves and word in main.start.edges and not self._hypothesis.alphabet.is_open(word)
        if is_constant and any(
            places.hold(c, literal) and not places.hold(c, word) for c in [*contexts, more]
        ):
            self.make_lenient(word)
            return True
        main.witnesses.append(word)
        if self._moves and not self._place_main([*self._panel, *more, *(each[0] for each in contexts)]):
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
        hypothesis, main = self._hypothesis, self.main
        text = next((text for text in self._texts if hypothesis.derives(main, text)), main.text)
        if text != main.text:
            hypothesis.set_text(main, text)
        self._views = {
            refused: view for refused, view in self._views.items() if view in self._hypothesis.modules
        }
        for view in self._views.values():
            self._update(view)

    def _place_main(self, contexts: list[Context]) -> bool:
        taking = [
            each for each in contexts if all(self._oracle(each.around(w)) for w in self.main.witnesses[::-1])
        ]
        old = self._places.overrides.get(self.main, [])
        if taking and not (old and set(old) <= set(taking) and len(old) > 1):
            self._places.overrides[self.main] = most_unlike(taking)
            self.main.places = [(None, each) for each in most_unlike(taking)]
        return bool(taking)

    def _view(self, contexts: list[Context]) -> Module:
        refused = frozenset(word for word in self.main.witnesses if not self._places.hold(contexts, word))
        if not refused:
            return self.main
        if refused not in self._views or self._views[refused] not in self._hypothesis.modules:
            texts = (text for text in self._texts if self._places.hold(contexts, text))
            view = self._views[refused] = self._hypothesis.new_module(Kind.VALUE, next(texts, self.main.text))
            view.main, view.places = self.main, [(None, context) for context in contexts]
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
