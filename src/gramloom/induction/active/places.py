"""The contexts in which a module's words are put to the oracle.

A module means the texts that are valid at its sites, and a state the ends that are valid after its prefix. So every
edit can be checked by a query, whatever was learned before it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.network import Context, Kind, Module, State, ends_from

MISFITS = 0.25  # of a module's probes may be invalid at a site that a narrower copy of it will suit
_PROBES = 6  # of a module's words, beyond its witnesses, that are tried at a new site
_MOST_WITNESSES = 12
_EDGES_TRIED = 20  # of a module, the nearest to its start
_SITES_TRIED = 10  # if these take a word, the others are not asked


class Places:
    """`suspects` are sentences of the hypothesis that the oracle has rejected, and that await repair."""

    def __init__(self, hypothesis: Hypothesis, oracle: Membership) -> None:
        self.hypothesis, self.oracle = hypothesis, oracle
        self.suspects: list[str] = []
        self.overrides: dict[Module, list[Context]] = {}

    def of(self, module: Module) -> list[Context]:
        """The shortest context, and one more that is unlike it."""
        if module in self.overrides:
            return self.overrides[module]
        if module.sites_changed:
            module.sites_changed = False
            outside = [
                site
                for site in module.sites
                if site.module is not module and site.module.places and is_placed(site)
            ]
            found = [(site, context) for site in outside for context in self.at(site, module, fresh=False)]
            found.sort(key=lambda place: (len(place[1].around("")), place[0].number))
            if chosen := most_unlike([context for _, context in found], partial(self._takes, module)):
                module.places = [(None, context) for context in chosen]
            module.pinned = [(site, context) for site, context in module.pinned if site in module.sites]
        return list(dict.fromkeys(context for _, context in module.pinned[-2:] + module.places))

    def _takes(self, module: Module, context: Context) -> bool:
        """A fault in the hypothesis may suggest a context in which nothing is valid."""
        return bool(self.oracle(context.around(module.text)))

    def at(self, site: State, callee: Module, fresh: bool = True) -> list[Context]:
        """The contexts of one call. An item of a list is tried alone, and between two others."""
        outer = self.main(site.module) if fresh else site.module.places[0][1]
        if callee.kind is Kind.ITEM and site.module.kind is Kind.LIST:
            return [outer, Context(outer.left + callee.text, callee.text + outer.right)]
        left = outer.left + site.prefix
        more = (Context(left, rest + outer.right) for rest in site.rests if callee.kind is Kind.VALUE)
        pinned = (context for each, context in callee.pinned[-2:] if each is site)
        found = [
            Context(left, site.edges[callee].suffix + outer.right),
            *(c for c in more if self.hold([c], callee.text)),
        ]
        return list(dict.fromkeys([*found, *pinned]))

    def main(self, module: Module) -> Context:
        return self.of(module)[0]

    def inside(self, state: State, rest: str) -> list[Context]:
        """The contexts of a call that would lead from the state to this rest of a word."""
        outer = self.main(state.module)
        return [Context(outer.left + state.access, rest + outer.right)]

    def hold(self, contexts: Iterable[Context], text: str) -> bool:
        return all(self.oracle(context.around(text)) for context in contexts)

    def is_word(self, module: Module, text: str) -> bool:
        """Whether the oracle takes the text as one word of the module."""
        return self.hold(self.of(module), text) and not (
            module.kind is Kind.ITEM and self.is_list(module, text)
        )

    def goes_on(self, state: State, rest: str) -> bool:
        """Whether the rest of a word is valid after the state."""
        text = state.access + rest
        return self.is_word(state.module, text) if text else state.module.kind is Kind.ROOT

    def may_be_word(self, module: Module, text: str) -> bool:
        """The same, for a text that is likely to be none."""
        plausible = (self.oracle.is_plausible(context.around(text)) for context in self.of(module))
        return all(plausible) and self.is_word(module, text)

    def is_list(self, module: Module, text: str) -> bool:
        """Whether it is several items in a row, of this module or of one that holds it or that it holds."""
        spans, reached = self.hypothesis.spans(text), {0: 0}
        for at in range(len(text)):
            for other, ends in spans[at].items() if at in reached else ():
                if other.kind is Kind.ITEM and (module in other.parts() or other in module.parts()):
                    for end in ends:
                        reached[end] = max(reached.get(end, 0), reached[at] + 1)
        return reached.get(len(text), 0) > 1

    def probes(self, module: Module, witnesses: bool = True) -> list[str]:
        """Words of the module that between them show most of what it holds."""
        words = list(module.words)
        spread = words[:: -(1 + len(words) // _PROBES)] if words else []
        # A lesson has a mere name where any phrase may stand, so the edges speak too.
        edges = [] if module.main else list(dict.fromkeys(ends_from(module.start)))[:_EDGES_TRIED]
        edges = [
            word
            for word in edges[:: 1 + len(edges) // _PROBES]
            if self.oracle(self.main(module).around(word))
        ]
        found = dict.fromkeys(
            [module.text, *edges, *module.witnesses[-_MOST_WITNESSES:] * witnesses, *spread]
        )
        return [word for word in found if self.hypothesis.derives(module, word)]

    def misfits(self, module: Module, contexts: Sequence[Context], share: float = 0) -> list[str] | None:
        """The probes that are invalid in these contexts. None if they are more than that share, or its own text."""
        probes = self.probes(module)
        if probes[:1] == [module.text] and self.invalid(probes[:1], contexts) is None:
            return None
        return self.invalid(probes, contexts, share)

    def fits_whole(self, module: Module, contexts: Sequence[Context]) -> bool:
        """A harder test, with a word through each edge."""
        if self.misfits(module, contexts) is None:
            return False
        words = (word for part in module.parts() for word in islice(ends_from(part.start), _EDGES_TRIED))
        return all(
            self.oracle(contexts[0].around(word)) or not self.oracle(self.main(module).around(word))
            for word in words
        )

    def invalid(
        self, words: Sequence[str], contexts: Sequence[Context], share: float = 0
    ) -> list[str] | None:
        """Those that are invalid in these contexts. None if they are more than that share, or there is no word."""
        found = []
        for word in words:
            if not all(self.oracle.guess(context.around(word)) for context in contexts):
                found.append(word)
                if len(found) > share * len(words):
                    return None
        return found if words else None

    def is_taken_everywhere(self, module: Module, word: str) -> bool:
        """Whether the word is valid at a few of the module's sites, which are unlike each other."""
        contexts = [self.at(site, module) for site in module.sites if is_placed(site)]
        some = list({(each[0].left[-1:], each[0].right[:1]): each for each in contexts}.values())
        some = some[:: 1 + len(some) // _SITES_TRIED]
        self.oracle.ask_ahead(each[0].around(word) for each in some)
        return all(self.hold(each, word) for each in some)

    def sites_taking(self, module: Module, word: str) -> list[State]:
        contexts = {site: self.at(site, module) for site in module.sites if is_placed(site)}
        self.oracle.ask_ahead(each[0].around(word) for each in contexts.values())
        return [site for site in module.sites if site not in contexts or self.hold(contexts[site], word)]


def is_placed(site: State) -> bool:
    return site in site.module.routes().prefixes


def most_unlike(contexts: list[Context], is_good: Callable[[Context], bool] = bool) -> list[Context]:
    """Of the good ones, the shortest, and the shortest of those that are least like it."""
    ordered = sorted(contexts, key=lambda context: len(context.around("")))
    first = next(filter(is_good, ordered), None)
    if first is None:
        return []
    ordered.sort(key=lambda other: -_differences(other, first))
    return list(dict.fromkeys([first, next(filter(is_good, ordered))]))


def _differences(one: Context, other: Context) -> int:
    return (one.left[-1:] != other.left[-1:]) + (one.right[:1] != other.right[:1])
