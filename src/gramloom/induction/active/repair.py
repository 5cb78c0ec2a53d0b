"""Learning from an invalid sentence that the hypothesis derives.

As in Rivest and Schapire's method (1993), each beginning of the sentence is replaced by its state's own prefix. The
edge at which the oracle's verdict turns is the one to blame: it leads to the wrong state, or calls too wide a module.
"""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from gramloom.induction.active.categories import Categories
from gramloom.induction.active.copies import drop_edges, is_crowded, narrowed
from gramloom.induction.active.network import Context, Kind, Label, Module, State, Zone
from gramloom.induction.active.paths import Paths, Step
from gramloom.induction.active.places import MISFITS, Places
from gramloom.induction.active.states import States
from gramloom.induction.active.transactions import Transactions
from gramloom.induction.decomposition.reduction import Reducer

log = logging.getLogger(__name__)

_WIDEST = 30  # parts of a level whose every span is tried: few of them parse, and only those are asked
_LONGEST = 30  # tokens; a counter-example that cannot be cut below this is beyond a context-free grammar
_MOST_EDITS = 25  # for one counter-example
_TRIES = 3  # times that a counter-example is excluded, if teaching what was lost brings it back
_MOST_LOST = 2  # lessons, by one repair; an example that needs one brings it back
_DEEPEST = 20  # modules inside one another
_RARE = 3  # lessons that may need an edge which is no longer generated
_RETURNS = 5  # of one counter-example, after which the examples are taken to need it


class Repair:
    """`unmended` has the short counter-examples that no edit has excluded for good.

    `recovery` gives a function that teaches again the lessons that were lost since, and tells how many stay lost.
    """

    def __init__(
        self,
        places: Places,
        reducer: Reducer,
        categories: Categories,
        states: States,
        recovery: Callable[[], Callable[[], int]],
    ) -> None:
        self._attempt, self._recovery = Transactions(places, categories, states).attempt, recovery
        self._states = states
        self._categories = categories
        self._places, self._hypothesis, self._oracle = places, places.hypothesis, places.oracle
        self._reducer = reducer
        self._seen = Counter[str]()
        self._blamed = self.failures = 0
        self.unmended: dict[str, None] = {}

    def mend(self, sentence: str) -> bool:
        """Make the hypothesis reject an invalid sentence. Returns whether that took an edit."""
        mended = False
        while self._is_wrong(sentence):
            negative = self._reducer.reduced(sentence, self._is_wrong, _WIDEST)
            self._seen[negative] += 1
            is_hopeless = self._seen[negative] > _RETURNS or len(negative) > _LONGEST
            if is_hopeless or not self._attempt(partial(self._exclude, negative)):
                self._seen[negative] += _RETURNS
                self.unmended[negative] = None
                self.failures += 1
                break
            mended = True
        return mended

    def _exclude(self, negative: str) -> bool:
        hypothesis, recover = self._hypothesis, self._recovery()
        log.debug("excluding %s", hypothesis.alphabet.show(negative))
        for _ in range(_TRIES):
            for _ in range(_MOST_EDITS):
                self._blamed = 0
                if not self._blame(hypothesis.root, negative, Context("", "")):
                    break
                self._categories.update()
                hypothesis.trim()
                if not self._is_wrong(negative):
                    break
            if self._is_wrong(negative):
                log.debug("  undone, as no edge is to blame")
                return False
            if (lost := recover()) > _MOST_LOST:
                log.debug("  undone, as it loses %s lessons", lost)
                return False
            if not self._is_wrong(negative):
                return True
        log.debug("  undone, as the lessons bring it back")
        return False

    def reduced(self, sentence: str) -> str:
        return (
            self._reducer.reduced(sentence, self._is_wrong, _WIDEST) if self._is_wrong(sentence) else sentence
        )

    def cut(self, negative: str, examples: Sequence[str], lessons: Sequence[str]) -> bool:
        """The last resort: take away an edge of its derivation that no example needs, and as few lessons as can be.

        If the examples need them all, the rarest that reads a token is no longer generated.
        """
        hypothesis, done = self._hypothesis, False
        for _ in range(_MOST_EDITS):
            if not self._is_wrong(negative):
                break
            steps = reversed(self._steps(hypothesis.root, negative, 0))
            edges = dict.fromkeys((step.source, step.label) for step, _ in steps)
            bundles = [(state, self._as_wrong(state, label, negative)) for state, label in edges]
            lost = [sum(len(hypothesis.needing(s, label, lessons)) for label in ls) for s, ls in bundles]
            ranked = sorted(zip(lost, bundles), key=lambda each: each[0])
            rare = (
                (state, labels)
                for count, (state, labels) in ranked
                if isinstance(labels[0], str) and len(state.edges) > len(labels) and count <= _RARE
            )
            if any(self._drop(*bundle, examples) for _, bundle in ranked):
                log.debug("  cut %s", hypothesis.alphabet.show(negative))
            elif bundle := next(rare, None):
                for label in bundle[1]:
                    hypothesis.set_lenient(bundle[0], label)
                self._categories.update()
            else:
                break
            done = True
        return done

    def _as_wrong(self, state: State, label: Label, negative: str) -> list[Label]:
        """The label, and the tokens beside it that would be no better. To cut one operator alone mends nothing."""
        beside = state.bundles().get(state.edges[label], [])
        if not isinstance(label, str) or label not in negative:
            return [label]
        others = (each for each in beside if isinstance(each, str) and each != label)
        return [label, *(each for each in others if self._oracle(negative.replace(label, each)) is False)]

    def _drop(self, state: State, labels: list[Label], examples: Sequence[str]) -> bool:
        """Take away these edges, unless an example needs one."""
        hypothesis = self._hypothesis

        def drop() -> bool:
            for label in labels:
                if state.module.is_view:
                    self._categories.of(state.module).bar(state, label)
                else:
                    hypothesis.link(state, label, None)
            self._categories.update()
            hypothesis.trim()
            return not hypothesis.rejected(examples)  # one may have taken a view's copy of the edge

        is_needed = any(hypothesis.needing(state, label, [each]) for each in examples for label in labels)
        return not is_needed and self._attempt(drop)

    def _is_wrong(self, sentence: str) -> bool:
        hypothesis = self._hypothesis
        if (
            not hypothesis.derives(hypothesis.root, sentence)
            or self._oracle.as_written(sentence) is not False
        ):
            return False
        lenient = {label for state in hypothesis.states() for label in state.lenient}
        readings = {*sentence, *map(hypothesis.alphabet.soft.get, sentence)}
        return lenient.isdisjoint(readings) or not any(
            step.label in step.source.lenient for step, _ in self._steps(hypothesis.root, sentence, 0)
        )

    def _steps(
        self, module: Module, word: str, depth: int, callers: tuple[Module, ...] = ()
    ) -> list[tuple[Step, int]]:
        """Those of one derivation, with their depths in modules other than lists and their items.

        `callers` derive the same word by a single call, and so may not be entered again.
        """
        found = []
        for step in Paths(self._hypothesis, module, word).derivation() or []:
            found.append((step, depth))
            same = (*callers, module) if step.end - step.begin == len(word) else ()
            if isinstance(step.label, Module) and depth < _DEEPEST and step.label not in same:
                deeper = depth + (step.label.kind is not Kind.ITEM)
                inner = self._steps(step.label, word[step.begin : step.end], deeper, same)
                found += [
                    (s._replace(begin=s.begin + step.begin, end=s.end + step.begin), d) for s, d in inner
                ]
        return found

    def _blame(self, module: Module, word: str, context: Context) -> bool:
        """Make one edit against a word of the module that is invalid in this context, which is one of its places."""
        hypothesis = self._hypothesis
        self._blamed += 1

        def holds(text: str) -> bool:
            is_list = module.kind is Kind.ITEM and self._places.is_list(module, text)
            return not is_list and self._oracle(context.around(text)) is not False

        way = Paths(hypothesis, module, word).derivation()
        if way is None or self._blamed > _DEEPEST:
            return False
        if module.is_view:
            return self._bar(way, word, context)
        last = way[-1].target if way else module.start
        if not holds(last.access):
            hypothesis.set_final(last, False)
            return True
        step = next((s for s in reversed(way) if not holds(s.source.access + word[s.begin :])), None)
        if step is None:
            return False
        source, label, inner, rest = step.source, step.label, word[step.begin : step.end], word[step.end :]
        if holds(source.access + source.text(label) + rest):
            if isinstance(label, str):
                return False  # a soft keyword that is no name here
            place = next(
                (each for each in self._places.of(label) if self._oracle(each.around(inner)) is False), None
            )
            if place and (label is not module or len(inner) < len(word)):
                return self._narrow(step, inner, None, place)
            return self._narrow(
                step, inner, rest, Context(context.left + source.access, rest + context.right)
            )
        return self._turn(step, rest)

    def _turn(self, step: Step, rest: str) -> bool:
        """Lead an edge to a state from which `rest` does not go on, or take it away if nothing does."""
        source, label, wrong = step.source, step.label, step.target
        valid = self._places.is_word(source.module, wrong.access + rest)
        if wrong.zone is Zone.APART or not valid or (rest, True) in wrong.signature:
            self._hypothesis.link(source, label, None)
            if (
                self._places.is_word(source.module, source.access + source.text(label) + wrong.suffix)
                and rest != wrong.suffix
            ):
                self._states.add_edge(source, label, wrong.suffix)
            return source.edges.get(label) is not wrong
        twin = self._states.split(wrong, rest, source, label, wrong.suffix)
        log.debug("  state %s from %s in #%s", twin and twin.number, wrong.number, source.module.number)
        return True

    def _bar(self, way: list[Step], word: str, context: Context) -> bool:
        """Take an edge from a view: the first whose own shortest word is invalid there, or the last to lead astray."""
        own = ((step, word[step.begin : step.end] + step.target.suffix) for step in way)
        onward = ((step, word[step.begin :]) for step in reversed(way))
        for step, rest in chain(own, onward):
            if self._oracle(context.around(step.source.prefix + rest)) is False:
                self._categories.of(step.source.module).bar(step.source, step.label)
                return True
        return False

    def _narrow(self, step: Step, word: str, rest: str | None, context: Context) -> bool:
        """The step's module derives a word that is invalid in this context. Without a `rest` it is the module's own."""
        places, hypothesis, site, module = self._places, self._hypothesis, step.source, step.label
        assert isinstance(module, Module)
        if main := module.main:
            place = next((each for each in places.of(main) if self._oracle(each.around(word)) is False), None)
            if place:
                return self._blame(main, word, place)
        taking = places.sites_taking(module, word)
        if (taking or module.is_view) and self._make_lenient(module, word, context):
            return True
        if module.kind is Kind.ITEM and places.is_list(module, word):
            return self._blame(module, word, context)
        if site in taking and rest is not None and module.kind in (Kind.ITEM, Kind.LIST):
            taking.remove(site)
        elif site in taking and rest is not None:
            # The word fits the site, but not this way on from it.
            if not main or places.misfits(module, [context], MISFITS) is None:
                if not main:
                    # Its other words keep the way on, by a call of their own.
                    narrow = self._narrower(module, word, context, site)
                    if not hypothesis.derives(narrow, word) and narrow.start.is_live:
                        hypothesis.link(site, narrow, step.target)
                site.samples[module] = word
                return self._turn(step, rest)
            site.rests.append(rest)
        if main:
            if rest is not None:
                self._categories.of(main).distinguish(word)
                if self._categories.of(main).reconsider(site, module):
                    return True
            return (rest is None or module.is_view) and self._blame(module, word, context)
        refusing = [each for each in module.sites if each not in taking] or [site]
        outside = [each for each in taking if each.module is not module]
        if outside and is_crowded(places, module):
            return False
        if not outside:
            narrow = module
        else:
            narrow = self._narrower(module, word, context, site)
            for each in refusing:
                if module in each.edges:
                    hypothesis.replace_call(each, module, narrow)
            if not hypothesis.derives(narrow, word):
                return True
        is_new = context not in places.of(narrow)
        if context not in places.of(narrow):
            narrow.pinned.append((site, context))
        return (is_new and drop_edges(places, narrow, context)) or self._blame(narrow, word, context)

    def _narrower(self, module: Module, word: str, context: Context, site: State) -> Module:
        """A known module that lacks the word and little else, or a copy with the edges that hold in the context."""
        places, hypothesis = self._places, self._hypothesis
        module.witnesses.append(word)
        probes = [each for each in places.probes(module) if self._oracle(context.around(each))]
        for other in hypothesis.kin(module.kind):
            if other is not module and other not in site.edges and not hypothesis.derives(other, word):
                covers = all(hypothesis.derives(other, each) for each in probes)
                if (
                    covers
                    and other.is_kin(module)
                    and 2 * other.width > module.width
                    and places.misfits(other, [context]) is not None
                ):
                    return other
        return narrowed(places, module, site, context)

    def _make_lenient(self, module: Module, word: str, context: Context) -> bool:
        """If a keyword that is a whole expression deep inside the word is the cause, as `...` is in Lua."""
        alphabet = self._hypothesis.alphabet
        for step, depth in self._steps(module, word, 0):
            owner = step.source.module
            is_constant = (
                self._hypothesis.is_expression(owner) and isinstance(step.label, str) and step.target.final
            )
            if depth and is_constant and not alphabet.is_open(word[step.begin]):
                literal = alphabet.values[1:2]
                if step.source.edges.get(literal) and self._oracle(
                    context.around(word[: step.begin] + literal + word[step.end :])
                ):
                    self._categories.of(owner).make_lenient(word[step.begin])
                    return True
        return False
