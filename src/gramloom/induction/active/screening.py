"""Which guesses are worth a query, and which of those are worth learning."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from gramloom.induction.active.exploration import Guess
from gramloom.induction.active.network import Kind, Module
from gramloom.induction.active.phrases import Phrases
from gramloom.induction.active.places import Places

_AHEAD = 32  # guesses that a slow oracle is asked about at once


class Screen:
    """A guess may hold no token that has one of the `leaders`. `tick` may end the run."""

    def __init__(
        self, places: Places, phrases: Phrases, leaders: dict[int, str], tick: Callable[[], None]
    ) -> None:
        self._places, self._hypothesis, self._oracle = places, places.hypothesis, places.oracle
        self._phrases, self.leaders, self._tick = phrases, leaders, tick
        self._as_names = str.maketrans(dict(places.hypothesis.alphabet.soft))

    def asked_ahead(self, guesses: Iterable[Guess]) -> Iterator[Guess]:
        """The same guesses. A slow oracle gets the first query of each in batches, so that all cores work."""
        waiting = iter(guesses)
        while batch := list(islice(waiting, _AHEAD if self._oracle.is_slow else 1)):
            if self._oracle.is_slow:
                lacking = (guess for guess in batch if self._is_lacking_word(*guess))
                self._oracle.ask_ahead(self._places.main(module).around(word) for module, word in lacking)
            yield from batch

    def is_new(self, module: Module, word: str) -> bool:
        """Whether a guess is a word that adds to the language, wherever the module is called."""
        places = self._places
        if not self._is_lacking_word(module, word):
            return False
        if not places.may_be_word(module, word):
            return False
        named = word.translate(self._as_names)
        if named != word and places.is_word(module, named):
            return False  # its soft keywords are only names here
        if module.kind is Kind.ITEM and not self._phrases.is_item(module, word):
            return False
        if self._is_recombination(module, word):
            return True
        if module.kind is Kind.VALUE and not self._phrases.is_phrase(module, word, places.main(module)):
            return False
        return places.is_taken_everywhere(module, word)

    def _is_lacking_word(self, module: Module, word: str) -> bool:
        """Whether a guess is worth a query."""
        hypothesis = self._hypothesis
        if not (word and module in hypothesis.modules) or module.is_view or hypothesis.derives(module, word):
            return False
        if word != word.translate(self.leaders):
            return False
        is_group = word[0] == module.text[:1] and hypothesis.alphabet.groups(word).get(0) == len(word) - 1
        if module.kind is Kind.GROUP and not is_group:
            return False
        self._tick()
        if not self._has_usual_keywords(module, word):
            return False
        known = [hypothesis.accepts(context.around(word)) for context in self._places.of(module)]
        return not (all(known) if module.main else any(known))

    def _has_usual_keywords(self, module: Module, word: str) -> bool:
        """False if a keyword of the examples is to stand for a name, and beside a token that it never stands beside."""
        alphabet, oracle = self._hypothesis.alphabet, self._oracle
        if module is self._hypothesis.kept and word[0] in module.start.edges and len(word) == 1:
            return True
        left, right = self._places.main(module)
        sentence = left + word + right
        for at, token in enumerate(word, len(left)):
            if token in alphabet.keywords and token not in alphabet.guessed:
                is_usual = oracle.may_join(sentence[:at], token) and oracle.may_join(
                    token, sentence[at + 1 :]
                )
                is_constant = token in self._hypothesis.kept.start.edges and module is self._hypothesis.kept
                if not (is_usual or is_constant) and self._hypothesis.accepts(
                    sentence[:at] + alphabet.values[:1] + sentence[at + 1 :]
                ):
                    return False
        return True

    def _is_recombination(self, module: Module, word: str) -> bool:
        """Whether it is an expression of known tokens only, and so as much one as the others."""
        alphabet = self._hypothesis.alphabet
        known = {label for state in module.states for label in state.edges}
        outer = (token for token, level in zip(word, alphabet.levels(word)) if level < 0)
        return module.main is not None and all(
            token in alphabet.openers or (token in known and token not in alphabet.separators)
            for token in outer
        )
