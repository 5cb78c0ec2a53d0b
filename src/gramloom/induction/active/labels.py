"""What a new edge reads: the widest module that fits there, or else a token.

A lesson is as short as can be, so it has a mere name where any expression may stand, and one short statement where
any may. This is where they are widened again.
"""

from collections.abc import Callable
from itertools import islice

from gramloom.induction.active.categories import Categories
from gramloom.induction.active.copies import is_crowded, narrowed
from gramloom.induction.active.network import Kind, Label, Module, State
from gramloom.induction.active.paths import Paths
from gramloom.induction.active.places import MISFITS, Places

_LED = 5  # short statements with different keywords, two of which must be valid where statements are called
_SMALL = 12  # edges of a module that must fit whole, as it is cheap to learn again


class Labels:
    """`teach` makes a new module derive its first word."""

    def __init__(self, places: Places, categories: Categories, teach: Callable[[Module, str], bool]) -> None:
        self._places, self._hypothesis, self._alphabet = places, places.hypothesis, places.hypothesis.alphabet
        self._categories, self._teach = categories, teach

    def next(self, paths: Paths, state: State, at: int) -> tuple[Label, int]:
        """The label of an edge from this point of the word, and how far it reads."""
        word, module, alphabet = paths.text, state.module, self._alphabet
        if not at and module.kind is Kind.GROUP:
            return word[0], 1
        is_own = not any(each.name for each in self._hypothesis.modules)
        contexts = self._places.inside(state, word[at + 1 :])
        if is_own and word[at] in alphabet.values[:2] and self._categories.begin_expressions(contexts):
            paths.spans = self._hypothesis.spans(word)
        for kind in _kinds_called(module, at):
            for end in paths.ends(at, kind):
                if (
                    found := self.value(paths, state, at, end)
                    if kind is Kind.VALUE
                    else self._items(paths, state, at, end, kind)
                ):
                    return found, end
        if end := self._item_end(paths, state, at):
            return self._new_list(state, word[at:end], word[end:]), end
        if word[at] in alphabet.values and module.kind is not Kind.VALUE:
            view = self._categories.fitting(contexts, self._hypothesis.mains)
            if view and view not in state.edges:
                return view, at + 1
            if self._hypothesis.has_minor_values:
                return self.new_module(Kind.VALUE, state, word[at], word[at + 1 :]), at + 1
        if (closer := alphabet.groups(word).get(at)) is not None:
            group, rest = word[at : closer + 1], word[closer + 1 :]
            candidates, deriving = (
                self._hypothesis.kin(Kind.GROUP, word[at]),
                paths.deriving(at, closer + 1, Kind.GROUP),
            )
            if any(each in state.edges for each in deriving):  # then that one is too wide for the rest
                exact = (each for each in deriving if each in candidates)
                contexts = self._places.inside(state, rest)
                candidates = [each for each in exact if self._places.misfits(each, contexts) is not None]
            found = self._fitting(candidates, state, rest)
            return found or self.new_module(Kind.GROUP, state, group, rest), closer + 1
        return word[at], at + 1

    def value(self, paths: Paths, state: State, at: int, end: int) -> Module | None:
        """The module of values to call for a span. At a value's right edge a loop does that, with one reading."""
        places, module = self._places, state.module
        text, rest, deriving = paths.text[at:end], paths.text[end:], paths.deriving(at, end, Kind.VALUE)
        inside = module.kind is Kind.VALUE and not module.name
        mains = [each for each in deriving if each.main is each]
        # Only a type may begin an expression, so that no call leads back to the caller.
        is_type = module is self._hypothesis.kept and module not in mains and len(mains) == 1
        if inside and state is module.start and not (is_type and rest):
            return None
        at_edge = inside and places.goes_on(state, text)
        mains = [each for each in mains if not (at_edge and each is module)]
        view = self._categories.fitting(places.inside(state, rest), mains)
        if view and view not in state.edges and self._hypothesis.derives(view, text):
            return view if places.goes_on(state, view.text + rest) else None
        if inside and state is module.start:
            return None
        is_marked = len(text) == 2 and not self._alphabet.is_open(text[0])
        if at_edge or (is_marked and places.goes_on(state, text[0] + self._alphabet.values[1:2] + rest)):
            return None  # such as `... a`, where the mark may stand before any expression
        others = [each for each in deriving if each.sites and not each.main]
        # A call at the very start could lead back to the caller.
        others = [
            each
            for each in others
            if at or module.kind is not Kind.VALUE or not (each is module or each.start.calls)
        ]
        return self._fitting([each for each in others if each.width > inside], state, rest)

    def new_module(self, kind: Kind, state: State, word: str, rest: str) -> Module:
        module = self._hypothesis.new_module(kind, word)
        module.places = [(state, context) for context in self._places.inside(state, rest)]
        self._teach(module, word)
        return module

    def _items(self, paths: Paths, state: State, at: int, end: int, kind: Kind) -> Module | None:
        """The items to call, where more fits than an expression and its end: the word itself, or what keywords lead."""
        places, module, rest = self._places, state.module, paths.text[end:]
        if kind is Kind.LIST and module.kind is not Kind.ROOT and not rest:
            return None  # it could not be told from the items that follow
        candidates = [each for each in paths.deriving(at, end, kind) if each.sites]
        is_modifier = all(token in self._alphabet.keywords for token in state.access)
        nests = module.kind is Kind.ITEM and not is_modifier and places.goes_on(state, paths.text + rest)
        for items in sorted(candidates, key=lambda each: -each.width):
            words = sorted(items.words, key=len, reverse=True)
            led = sorted(
                {each[0]: each for each in words if each[0] in self._alphabet.keywords}.values(), key=len
            )
            valid = (each for each in led[:_LED] if places.goes_on(state, each + rest))
            enough = max(2, len(led[:_LED]) // 2 + 1)
            is_led = len(list(islice(valid, enough))) == enough
            is_content = module.kind is Kind.GROUP and not self._alphabet.values  # among mere characters
            if not (is_led or nests or is_content or items.name or module.kind is Kind.ROOT):
                continue
            if (items is not module or places.goes_on(state, paths.text + rest)) and self._fitting(
                [items], state, rest
            ):
                return items
            if items is module and is_led:
                other = self._fitting([each for each in candidates if each is not module], state, rest)
                if not (other or is_crowded(places, module)):
                    other = narrowed(places, module, state, places.inside(state, rest)[0])
                return other if other and self._hypothesis.derives(other, paths.text[at:end]) else None
        return None

    def _fitting(self, candidates: list[Module], state: State, rest: str) -> Module | None:
        """The widest whose words are valid between the state and the rest. What is not goes to the suspects."""
        places, contexts = self._places, self._places.inside(state, rest)
        best, best_width, suspects = None, 0.0, list[str]()
        for module in sorted(candidates, key=lambda module: -module.width):
            if (width := module.width) <= best_width or module in state.edges:
                continue
            wrong = places.misfits(module, contexts, MISFITS if width > _SMALL and not module.name else 0)
            if wrong is None or not places.goes_on(state, module.text + rest):
                continue
            if module.kind is Kind.LIST and not places.goes_on(state, 2 * module.text + rest):
                continue
            if (worth := width / 2 if wrong else width) > best_width:
                best, best_width, suspects = module, worth, wrong
        places.suspects += map(contexts[0].around, suspects)
        return best

    def _item_end(self, paths: Paths, state: State, at: int) -> int:
        """Where a span ends that may be repeated as it stands, and that looks like a statement. Or 0."""
        word, module, alphabet = paths.text, state.module, self._alphabet
        in_group, levels = module.kind is Kind.GROUP, alphabet.levels(word)
        if not (in_group or module.kind is Kind.ROOT) or word[at] in alphabet.separators:
            return 0
        if at and not in_group and not alphabet.ends_statement(word[at - 1]):
            return 0  # a loop does for the options of a command
        for end in range(at + 1 + in_group, len(word) + 1):
            is_whole = not in_group and end == len(word) and not alphabet.is_label(word)
            if levels[end] != levels[at] or not (is_whole or alphabet.ends_statement(word[end - 1])):
                continue
            ends_in_list = any(end in paths.ends(inner, Kind.LIST) for inner in range(at + 1, end))
            is_block = alphabet.ends_statement(word[-1]) and end - at > 2
            if in_group and (ends_in_list or not (is_block or word[at] in alphabet.keywords)):
                return 0  # a loop does for the cases of a switch
            if self._places.may_be_word(module, state.access + 2 * word[at:end] + word[end:]):
                return end
        return 0

    def _new_list(self, state: State, word: str, rest: str) -> Module:
        taking = [each for each in self._hypothesis.kin(Kind.ITEM) if self._places.is_word(each, word)]
        items = self._fitting(taking, state, word + rest)
        listing = self._hypothesis.new_list(items or self.new_module(Kind.ITEM, state, word, rest))
        listing.places = [(state, context) for context in self._places.inside(state, rest)]
        return listing


def _kinds_called(module: Module, at: int) -> list[Kind]:
    if module.kind is Kind.VALUE:
        return [Kind.LIST, *[Kind.ITEM] * bool(module.name), Kind.VALUE] if at or module.name else []
    if module.kind is Kind.LIST or (module.kind is Kind.ITEM and not at):
        return [Kind.VALUE]
    return [Kind.LIST, Kind.ITEM, Kind.VALUE]
