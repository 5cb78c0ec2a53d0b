"""Texts for the sentences of a grammar that has a lexer."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random

from gramloom.errors import GramloomError
from gramloom.grammar.model import CharClass, Grammar, Literal, NonTerminal, walk
from gramloom.grammar.notation import Notation
from gramloom.grammar.rewriting import substitute, without_barren
from gramloom.parsing.lexing.lexed import LexedGrammar
from gramloom.parsing.lexing.unlexer import Unlexer
from gramloom.parsing.parser import Parser

log = logging.getLogger(__name__)

_DRAWS_FOR_BRIEF = 40  # enough to meet one of a token's shortest spellings
_SPELLINGS = 3  # tried for one sentence of kinds, before the fault is taken to lie in the kinds


class Speller(LexedGrammar):
    """Turns sentences of `over_kinds` into texts."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__(grammar)
        self.unlexer = Unlexer(self.scanner)
        self._brief_words: dict[int, str] = {}

    @cached_property
    def over_kinds(self) -> Grammar:
        """Without the tokens that no text reads as, such as one whose every text an earlier rule takes."""
        grammar, missing = super().over_kinds, {}
        for kind in sorted(
            {s.text for rule in grammar.rules for s in walk(rule.body) if isinstance(s, Literal)}
        ):
            try:
                self.unlexer.draw(ord(kind), Random(0))
            except GramloomError as error:
                missing[Literal(kind)] = error
        if not missing:
            return grammar
        rules = without_barren(substitute(grammar, dict.fromkeys(missing, CharClass(()))).rules)
        if not any(rule.head == grammar.start for rule in rules):
            raise next(iter(missing.values()))
        names = ", ".join(Notation().symbol(self.scanner.kinds[ord(kind.text)]) for kind in missing)
        log.warning("other tokens take the texts drawn for %.100s, so no sentence has these", names)
        return replace(grammar, rules=rules)

    def spell(self, sentence: str, seed: int, index: int = 0, briefly: bool = False) -> str | None:
        """A text for a sentence of kinds, or None if none was found that reads back as it.

        With `briefly`, each token has one of its shortest spellings.
        """
        random, kinds = Random(f"{seed} {index}"), [*map(ord, sentence)]
        if max(kinds, default=0) >= len(self.scanner.kinds):
            return None
        for attempt in range(_SPELLINGS):
            brief = briefly and not attempt
            try:
                words = [
                    self.brief_word(kind) if brief else self.unlexer.draw(kind, random) for kind in kinds
                ]
            except GramloomError:  # a token that can be drawn, but seldom
                continue
            if (text := self.write(sentence, words)) is not None:
                return text
        return None

    def write(self, sentence: str, words: Sequence[str]) -> str | None:
        """A text for a sentence of kinds with these words, or None if no spacing makes it read back as them."""
        kinds, models = [*map(ord, sentence)], self._models(sentence)
        words = [words[models.get(at, at)] for at in range(len(words))]
        text = self.unlexer.join(kinds, words)
        if text is None and self.lexer.contextual:
            text = self._contextual_unlexer.join(kinds, words)
        return None if text is None else self.lexer.preamble + text

    def spell_all(self, sentences: Iterable[str], seed: int, briefly: bool = False) -> list[str]:
        """The texts of those sentences that have one."""
        texts = (self.spell(sentence, seed, at, briefly) for at, sentence in enumerate(sentences))
        return [text for text in texts if text is not None]

    def brief_word(self, kind: int) -> str:
        if kind not in self._brief_words:
            random = Random(0)
            words = [self.unlexer.draw(kind, random) for _ in range(_DRAWS_FOR_BRIEF)]
            self._brief_words[kind] = min(words, key=lambda word: (len(word), not word.islower(), word))
        return self._brief_words[kind]

    def _models(self, sentence: str) -> dict[int, int]:
        """For each token that `Lexer.same` ties to an earlier one, the position of that."""
        tied = {(head, chr(self.scanner.number(NonTerminal(name)))) for head, name in self.lexer.same}
        if not any(kind in sentence for _, kind in tied) or not self.kind_parser.accepts(sentence):
            return {}
        models: dict[int, int] = {}
        path: list[tuple[str, dict[str, int]]] = []  # each open rule, and where it first has each kind
        for label, depth, leaf in self.kind_parser.parse(sentence).nodes():
            del path[depth:]
            if leaf:
                head, firsts = path[-1]
                at = len(models)
                models[at] = firsts.setdefault(label, at) if (head, label) in tied else at
            else:
                path.append((label, {}))
        return models

    @cached_property
    def _contextual_unlexer(self) -> Unlexer:
        return Unlexer(self.scanner, Parser(self.grammar).scan)

    @cached_property
    def kind_parser(self) -> Parser:
        return Parser(self.over_kinds)
