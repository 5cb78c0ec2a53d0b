"""Texts for the sentences of a grammar that has a lexer."""

from functools import cached_property
from random import Random

from gramloom.grammar.model import Grammar, NonTerminal
from gramloom.parsing.lexing.lexed import LexedGrammar
from gramloom.parsing.lexing.unlexer import Unlexer
from gramloom.parsing.parser import Parser

_SPELLINGS = 3  # tried for one sentence of kinds, before the fault is taken to lie in the kinds


class Speller(LexedGrammar):
    """Turns sentences of `over_kinds` into texts."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__(grammar)
        self.unlexer = Unlexer(self.scanner)

    def spell(self, sentence: str, seed: int, index: int = 0) -> str | None:
        """A text for a sentence of kinds, or None if none was found that reads back as it."""
        random, kinds = Random(f"{seed} {index}"), [*map(ord, sentence)]
        models = self._models(sentence)
        for _ in range(_SPELLINGS):
            words = [self.unlexer.draw(kind, random) for kind in kinds]
            text = self.unlexer.join(kinds, [words[models.get(at, at)] for at in range(len(words))])
            if text is not None:
                return self.lexer.preamble + text
        return None

    def _models(self, sentence: str) -> dict[int, int]:
        """For each token that `Lexer.same` ties to an earlier one, the position of that."""
        tied = {(head, chr(self.scanner.number(NonTerminal(name)))) for head, name in self.lexer.same}
        if not any(kind in sentence for _, kind in tied) or not self._kind_parser.accepts(sentence):
            return {}
        models: dict[int, int] = {}
        path: list[tuple[str, dict[str, int]]] = []  # each open rule, and where it first has each kind
        for label, depth, leaf in self._kind_parser.parse(sentence).nodes():
            del path[depth:]
            if leaf:
                head, firsts = path[-1]
                at = len(models)
                models[at] = firsts.setdefault(label, at) if (head, label) in tied else at
            else:
                path.append((label, {}))
        return models

    @cached_property
    def _kind_parser(self) -> Parser:
        return Parser(self.over_kinds)
