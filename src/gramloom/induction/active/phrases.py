"""Whether a span is a constituent, or a run of tokens that only happens to fit.

The oracle takes both. But a module that is taught the second kind hides the phrase that is really there.
"""

from itertools import islice

from gramloom.induction.active.categories import Categories
from gramloom.induction.active.distribution import Distribution
from gramloom.induction.active.network import Context, Kind, Module
from gramloom.induction.active.places import Places, is_placed

_VOTERS = 30  # sites that are asked whether a word is a phrase
_PAIRING = ("=", ":")  # what these join is a part of a statement or a list, and no name or type


class Phrases:
    def __init__(self, places: Places, distribution: Distribution, categories: Categories) -> None:
        self._places, self._hypothesis, self._alphabet = places, places.hypothesis, places.hypothesis.alphabet
        self._distribution, self._categories = distribution, categories

    def is_item(self, module: Module, word: str) -> bool:
        """Whether it is one item, and may follow itself in a list."""
        lists = [site.module for site in module.sites if site.module.kind is Kind.LIST]
        contexts = (self._places.of(each)[:1] for each in lists or self._hypothesis.kin(Kind.LIST))
        if self._places.is_list(module, word) or (self._alphabet.is_label(word) and not module.name):
            return False
        return bool(module.name) or any(self._places.hold(each, 2 * word) for each in contexts)

    def is_phrase(self, module: Module, word: str, beside: Context) -> bool:
        """Whether a module of values should take a word that is valid `beside` it."""
        alphabet, main = self._alphabet, self._hypothesis.kept
        if len(word) == 1 and word in alphabet.values:
            return True
        if module.name and any(callee.kind is Kind.ITEM for callee, _ in module.start.calls):
            return True  # a user's rule for a run of statements
        spans = self._hypothesis.spans(word)
        outer = {at: token for at, (token, level) in enumerate(zip(word, alphabet.levels(word))) if level < 0}
        for at, token in outer.items():
            is_list = at in spans[0].get(module, ()) or len(word) in spans[at + 1].get(module, ())
            is_inner_comma = token == alphabet.comma and 0 < at < len(word) - 1 and not is_list
            if token in alphabet.separators and not is_inner_comma:
                return False
        if module.name:
            return True
        if module.main and module is not main:
            return alphabet.comma not in outer.values() and self._places.is_word(module, word)
        verdict = self._categories.may_enclose(word) and self._distribution.is_expression(word)
        if module is main:
            return self._fits_elsewhere([module], word, beside) if verdict is None else verdict
        if any(alphabet.name(token) in _PAIRING for token in outer.values()):
            return False
        if verdict and any(len(known) > 1 for known in module.words):
            return True
        # After a whole name or type, a keyword or another value begins the next part of the statement.
        nexts = (word[end] for end in spans[0].get(module, ()) if end < len(word))
        if any(token in alphabet.values or token in alphabet.keywords for token in nexts):
            return False
        return self._fits_elsewhere(self._hypothesis.kin(Kind.VALUE), word, beside)

    def _fits_elsewhere(self, modules: list[Module], word: str, beside: Context) -> bool:
        sites = (self._places.at(site, each)[0] for each in modules for site in each.sites if is_placed(site))
        return self._distribution.is_phrase(word, beside, islice(sites, _VOTERS))
