"""Learning from a short valid sentence that the hypothesis lacks.

The innermost module that can take the new part is taught it. There the part becomes a path, each of whose states
is a known one if the oracle takes the same ends after both.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

from gramloom.induction.active.categories import Categories
from gramloom.induction.active.copies import is_crowded, split
from gramloom.induction.active.labels import Labels
from gramloom.induction.active.network import Context, Kind, Module, State, Zone, ends_from
from gramloom.induction.active.paths import Paths, Point, Step
from gramloom.induction.active.phrases import Phrases
from gramloom.induction.active.places import MISFITS, Places
from gramloom.induction.active.states import States
from gramloom.induction.active.transactions import Transactions

log = logging.getLogger(__name__)

_DEEPEST = 12  # modules inside one another that one lesson may edit
_MOST_INNER = 100  # parts of one lesson that are passed on, since each that fails may be tried in many ways
_MOST_CALLS = 20  # from one state


class Teacher:
    def __init__(self, places: Places, phrases: Phrases, categories: Categories, states: States) -> None:
        self._attempt = Transactions(places, categories, states).attempt
        self._phrases, self._categories, self._states = phrases, categories, states
        self._labels = Labels(places, categories, self._learn)
        self._places, self._hypothesis, self._oracle = places, places.hypothesis, places.oracle
        self._alphabet = places.hypothesis.alphabet
        self._cautious = False
        self._depth = self._edits = 0

    def teach(self, module: Module, word: str) -> bool:
        """Make the module derive a word that is valid in its places."""
        self._edits = self._edits + 1 if self._depth else 0
        if self._depth == _DEEPEST or self._edits > _MOST_INNER:
            return False
        self._depth += 1
        try:
            refused: set[tuple[State, Module, int, int]] = set()
            for _ in range(3 * len(word) + 3):
                if self._hypothesis.derives(module, word):
                    return True
                paths = Paths(self._hypothesis, module, word)
                if module.name and self._add_alternative(paths):
                    continue
                if not (self._descend(paths, refused) or self._call_instead(paths) or self._extend(paths)):
                    break
            log.debug("  #%s cannot take %s", module.number, self._alphabet.show(word))
            return False
        finally:
            self._depth -= 1

    def teach_word(self, module: Module, word: str) -> bool:
        """The same, but nothing changes if it fails."""
        return self._attempt(lambda: self._learn(module, word))

    def teach_guess(self, module: Module, word: str) -> bool:
        """The same for a word that no example needs, and for which no module is split."""
        self._cautious = True
        try:
            return self.teach_word(module, word)
        finally:
            self._cautious = False

    # Passing a part on to an inner module

    def _descend(self, paths: Paths, refused: set[tuple[State, Module, int, int]]) -> bool:
        def rank(hole: tuple[State, Module, int, int]) -> tuple[bool, int, int]:
            _, callee, begin, end = hole
            is_minor = callee.kind is Kind.VALUE and not (callee.name or callee.main)
            return is_minor, end - begin, -callee.width

        for hole in sorted(self._holes(paths), key=rank):
            site, callee, begin, end = hole
            if hole not in refused and callee in site.edges and site.is_live:
                refused.add(hole)
                if self._teach_at(site, callee, paths.text[begin:end]):
                    return True
        return False

    def _call_instead(self, paths: Paths) -> bool:
        """Put a call beside an edge of a value that reads a name or a literal, if it then derives the word."""
        values = set(self._alphabet.values)
        for state, at in paths.reached if paths.module.kind is Kind.VALUE else ():
            targets = dict.fromkeys(target for label, target in state.edges.items() if at and label in values)
            for target, end in product(targets, paths.ends(at, Kind.VALUE)):
                fits = paths.finishes(target, end) and not (target.final and paths.module.main)
                if fits and (found := self._labels.value(paths, state, at, end)):
                    self._hypothesis.link(state, found, target)
                    self._states.added.append((state, found))
                    return True
        return False

    def _add_alternative(self, paths: Paths) -> bool:
        """In a user's rule, put a token beside another if that is all it takes, as with a new operator."""
        word, places = paths.text, self._places
        for state, at in paths.reached:
            token = word[at : at + 1]
            for target, labels in state.bundles().items() if token and token not in state.edges else ():
                is_like = isinstance(labels[0], str) and not self._alphabet.is_open(labels[0] + token)
                if (
                    is_like
                    and paths.finishes(target, at + 1)
                    and all(places.goes_on(state, token + end) for end in ends_from(target))
                ):
                    self._hypothesis.link(state, token, target)
                    return True
        return False

    def _holes(self, paths: Paths) -> Iterator[tuple[State, Module, int, int]]:
        """The calls that would take the text further if their modules derived one more span."""
        word = paths.text
        levels, groups = self._alphabet.levels(word), self._alphabet.groups(word)
        furthest = max(at for _, at in paths.reached)
        for site, begin in paths.reached:
            for callee, target in site.calls if begin < len(word) else ():
                known = paths.spans[begin].get(callee, ())
                if callee.kind is Kind.GROUP:
                    end = groups.get(begin, -1) + 1
                    if word[begin] != callee.text[0] or not end or end in known:
                        continue
                    if paths.finishes(target, end) or (
                        begin == furthest and self._places.is_word(site.module, target.prefix + word[end:])
                    ):
                        yield site, callee, begin, end
                    continue
                for end in range(begin + 1, len(word) + 1):
                    if levels[end] == levels[begin] and end not in known and paths.finishes(target, end):
                        yield site, callee, begin, end

    def _teach_at(self, site: State, callee: Module, word: str) -> bool:
        places, hypothesis = self._places, self._hypothesis
        contexts = places.at(site, callee)
        if not places.hold(contexts, word):
            return False
        if callee.main:
            if hypothesis.derives(callee.main, word):
                return self._call_another(site, callee, word, contexts)
            return self._teach_category(callee.main, word, contexts)
        if callee.kind is Kind.VALUE:
            if self._call_another(site, callee, word, contexts):
                return True
            if (self._cautious and not callee.name) or not self._phrases.is_phrase(callee, word, contexts[0]):
                return False
        if callee.kind is Kind.ITEM and not self._phrases.is_item(callee, word):
            return False
        return callee not in site.edges or self._share(site, callee, word, contexts)

    def _share(self, site: State, callee: Module, word: str, contexts: list[Context]) -> bool:
        """Teach the word to the module if all its sites take it, and otherwise to a copy for those that do."""
        places, hypothesis = self._places, self._hypothesis
        everywhere = callee in places.overrides or places.is_taken_everywhere(callee, word)
        if everywhere and places.is_word(callee, word):
            return self._learn(callee, word)
        if site is site.module.start and site.module.kind is Kind.ITEM is callee.kind:
            return False  # the caller holds all that the callee does, and is to hold this too
        taking = places.sites_taking(callee, word)
        if len(taking) == len(callee.sites):
            return False
        if self._part_sites(taking, callee, word):
            return True
        if self._depends_on_distance(callee, word, contexts[0], taking):
            return self._teach_leniently(callee, word, contexts)
        if (wider := self._wider(callee, word, contexts)) and wider is not site.module:
            hypothesis.replace_call(site, callee, wider)
            return True
        if self._cautious or callee.name:
            return False
        if callee.kind in (Kind.ITEM, Kind.LIST):
            in_list = site.module.kind is Kind.LIST or callee.kind is Kind.LIST
            ended = self._alphabet.ends_statement(word[-1]) or not contexts[0].around("")
            if not (in_list and ended and places.hold(contexts[:1], 2 * word)):
                return False
            if is_crowded(places, callee):
                with self._placed(callee, contexts):
                    return self._learn(callee, word)
        return self._attempt(lambda: self._learn(split(places, callee, taking, word), word))

    def _part_sites(self, sites: list[State], callee: Module, word: str) -> bool:
        """Split those sites that take the word only after some of the ways to them. Returns whether there were any."""
        live = (site for site in sites if site.is_live and site.zone is not Zone.APART)
        return any([self._states.split(site, word + site.edges[callee].suffix) for site in live])  # noqa: C419

    def _learn(self, module: Module, word: str) -> bool:
        if not self.teach(module, word):
            return False
        module.words[word] = None
        for site in module.sites:
            if site.module.kind is Kind.LIST and module.kind is Kind.ITEM:
                site.module.words[word] = None
        if module.main:
            self._categories.update()
        return True

    def _call_another(self, site: State, callee: Module, word: str, contexts: list[Context]) -> bool:
        """Let the site call a module that derives the word as well, if one fits there."""
        hypothesis, categories = self._hypothesis, self._categories
        if site.module.kind is Kind.VALUE and site.edges[callee].final:
            return False
        others = (other for other in hypothesis.kin(Kind.VALUE) if hypothesis.derives(other, word))
        found = next((other for other in others if self._places.misfits(other, contexts) is not None), None)
        view = categories.fitting(contexts, categories.deriving(word))
        found = view if view and hypothesis.derives(view, word) else found
        if found is None or found in site.edges or callee not in site.edges:
            return False
        hypothesis.link(site, found, site.edges[callee])
        self._states.added.append((site, found))
        return True

    def _teach_category(self, main: Module, word: str, contexts: list[Context]) -> bool:
        places = self._places
        if not self._phrases.is_phrase(main, word, contexts[0]):
            return False
        fits = places.is_word(main, word) and places.is_taken_everywhere(main, word)
        if not fits and not self._categories.of(main).distinguish(word, contexts):
            return False
        return self._learn(main, word)

    def _wider(self, callee: Module, word: str, contexts: list[Context]) -> Module | None:
        """A module that fits these contexts, and that has or could have the word and those of `callee`."""
        places, derives = self._places, self._hypothesis.derives
        probes = [word, *places.probes(callee)]
        others = [other for other in self._hypothesis.kin(callee.kind) if other.is_kin(callee)]
        for other in sorted(others, key=lambda other: not derives(other, word)):
            may_grow = other is not callee and callee.kind is not Kind.VALUE and not other.name
            covers = all(
                derives(other, each) or (may_grow and places.may_be_word(other, each)) for each in probes
            )
            fits = covers and places.fits_whole(other, contexts)
            if fits and (derives(other, word) or places.is_taken_everywhere(other, word)):
                return other
        return None

    def _depends_on_distance(self, callee: Module, word: str, inner: Context, taking: list[State]) -> bool:
        """Whether a site that refuses a statement takes it, once it stands inside the site that does."""
        if callee.kind not in (Kind.ITEM, Kind.LIST) or not inner.left:
            return False
        refusing = [self._places.at(site, callee)[0] for site in callee.sites if site not in taking]
        refusing = [
            context for context in refusing if context.left and not self._oracle(context.around(word))
        ]
        nested = (inner.around(context.around(word)) for context in refusing[:2])
        return bool(refusing) and not self._oracle(word) and any(map(self._oracle.guess, nested))

    def _teach_leniently(self, callee: Module, word: str, contexts: list[Context]) -> bool:
        known = len(self._states.added)
        try:
            with self._placed(callee, contexts):
                return self.teach(callee, word)
        finally:
            for state, label in self._states.added[known:]:
                if label == word[0]:
                    self._hypothesis.set_lenient(state, label)

    @contextmanager
    def _placed(self, callee: Module, contexts: list[Context]) -> Iterator[None]:
        """A block in which a module of items, or a list and its items, is asked about in these contexts alone."""
        items = [inner for inner, _ in callee.start.calls if inner.kind is Kind.ITEM]
        moved = {callee, *items} - self._places.overrides.keys()
        self._places.overrides |= dict.fromkeys(moved, contexts)
        try:
            yield
        finally:
            for module in moved:
                del self._places.overrides[module]

    # A new path

    def _extend(self, paths: Paths) -> bool:
        """Make one edit towards deriving the word, as near to its end as can be."""
        word = paths.text

        def rank(point: Point) -> tuple[int, int, int]:
            way = paths.way_to(point)
            last = way[-1].label if way else ""
            return -point[1], len(way), -last.width if isinstance(last, Module) else 0

        for state, at in sorted(paths.reached, key=rank):
            way = paths.way_to((state, at))
            blocked = next(
                (step for step in way if not self._places.goes_on(step.target, word[step.end :])), None
            )
            if blocked:
                rest = word[blocked.end :]
                if self._is_general(blocked, word) and blocked.target.zone is not Zone.APART:
                    return bool(self._states.split(blocked.target, rest, blocked.source, blocked.label, rest))
            elif not way or self._is_general(way[-1], word):
                if state.zone is not Zone.APART and self._states.split(state, word[at:]):
                    return True
                if at == len(word):
                    self._hypothesis.set_final(state, True)
                    return True
                if self._add_edge(paths, state, at):
                    return True
        return False

    def _is_general(self, step: Step, word: str) -> bool:
        """Whether the rest of the word may follow whatever the step's edge reads."""
        source, label, rest = step.source, step.label, word[step.end :]
        if not self._places.goes_on(source, source.text(label) + rest):
            return False
        if isinstance(label, str):
            return True
        share = MISFITS if label.main or label.kind in (Kind.ITEM, Kind.LIST) else 0
        return self._places.misfits(label, self._places.inside(source, rest), share) is not None

    def _add_edge(self, paths: Paths, state: State, at: int) -> bool:
        if state.module.kind is Kind.LIST and state.zone is Zone.APART:
            # A list holds only items, and last of all a statement such as Lua's `return`, which nothing may follow.
            last = paths.text[at:]
            if not self._alphabet.is_keyword(last[0]) or self._places.is_word(state.module, 2 * last):
                return False
        label, end = self._labels.next(paths, state, at)
        if label in state.edges or len(state.calls) > _MOST_CALLS:
            return False
        self._states.add_edge(state, label, paths.text[end:])
        if isinstance(label, Module) and end not in paths.spans[at].get(label, ()):
            word = paths.text[at:end]
            if not (self._hypothesis.derives(label, word) or self._teach_at(state, label, word)):
                if label in state.edges:
                    self._hypothesis.link(state, label, None)
                if label.kind is not Kind.GROUP or self._cautious:
                    return False
                rest = paths.text[end:]
                self._states.add_edge(state, self._labels.new_module(Kind.GROUP, state, word, rest), rest)
        return True
