"""Learning a format from examples alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gramloom.grammar.model import Grammar
from gramloom.induction.corpus import Corpus
from gramloom.induction.ebnf.corpus import FormatCorpus
from gramloom.induction.ebnf.samples import LONGEST_SEARCHED, structure_of
from gramloom.induction.examples import Examples
from gramloom.induction.lexical.assembly import accepted, lay_out, narrow
from gramloom.induction.lexical.census import Census
from gramloom.induction.lexical.dressing import dress, inferred
from gramloom.induction.lexical.excerpts import excerpts
from gramloom.induction.lexical.fields import irregular_columns, joined
from gramloom.induction.lexical.gaps import move_gaps, telling_gaps
from gramloom.induction.lexical.lexer import SPACES, Lexed, Lexer, lines_matter, with_numbers
from gramloom.induction.lexical.prose import with_prose
from gramloom.induction.lexical.slots import Layout
from gramloom.induction.lexical.templates import opened, templated_places, words_are_codes
from gramloom.induction.lexical.tokens import (
    PAIRED,
    Pairing,
    Reading,
    Token,
)
from gramloom.induction.mdl.negatives import tolerated
from gramloom.induction.rules import Rules
from gramloom.induction.run import Run

_CHARACTERS_STUDIED = 200_000
_TOKENS_IN_A_HURRY = 20_000
_ROUNDS = 4


def studied(texts: Sequence[str], room: int = _CHARACTERS_STUDIED) -> Sequence[str]:
    """An even spread of `texts`, enough to show their conventions."""
    return texts[:: 1 + sum(map(len, texts)) // room]


class Unaided:
    def __init__(self, examples: Examples, run: Run) -> None:
        self._examples, self._run = examples, run
        texts = studied(examples.valid_texts)
        lexer = with_prose(Lexer.for_examples(texts), studied(texts, _CHARACTERS_STUDIED // 8))
        lexer = with_numbers(lexer, texts)
        lexed = list(map(lexer.split, texts))
        if lines_matter(lexed) and not Pairing(lexed):
            lexer = replace(lexer, layout=SPACES)
            lexed = list(map(lexer.split, texts))
        self._templated, self._irregular = templated_places(lexed), irregular_columns(lexed)
        self.coded = words_are_codes(lexed)
        lexed = list(map(self._regrouped, lexed))
        self._lexer, self._census = lexer, Census(lexed, Pairing(lexed))
        self.readings = [reading for reading in map(self._read, examples.valid_texts) if reading.tokens]

    def _regrouped(self, lexed: Lexed) -> Lexed:
        return opened(joined(lexed, self._irregular), self._templated, self.coded)

    def _read(self, text: str) -> Reading:
        return self._census.read(self._regrouped(self._lexer.split(text)))

    def learn(self) -> Grammar:
        examples, negatives = self._examples, list[tuple[Token, ...]]()
        for _ in range(_ROUNDS):
            corpus = FormatCorpus([reading.tokens for reading in self.readings], negatives)
            parts = (part for reading in self.readings for part in excerpts(reading, LONGEST_SEARCHED))
            layout = self._filled(structure_of(corpus, map(corpus.spell, parts), self._run), corpus)
            patterns, paired = inferred(layout.slots), self._names_are_few(layout)
            grammar = dress(layout, patterns, examples.valid_texts, paired)
            wrong = accepted(grammar, examples.invalid_texts)
            if len(wrong) <= tolerated(len(examples), self._run.noise):
                break
            structural = narrow(layout, patterns, map(self._read, wrong), self.readings)
            grammar = dress(layout, patterns, examples.valid_texts, paired)
            if not structural or self._run.budget.spent:
                break
            negatives += (reading.tokens for reading in structural)
        return grammar

    def _filled(self, rules: Rules, corpus: Corpus[Token]) -> Layout:
        self._run.report("reading tokens")
        layout = lay_out(rules, corpus, any(any(reading.pieces[::2]) for reading in self.readings))
        hurried = self._run.budget.spent in ("time limit", "interrupted")
        size = sum(len(reading.tokens) for reading in self.readings)
        layout.fill(readings := self.readings[:: 1 + hurried * size // _TOKENS_IN_A_HURRY])
        if not hurried and move_gaps(layout, telling_gaps(layout), sure=False):
            layout.fill(readings)
        return layout

    def _names_are_few(self, layout: Layout) -> bool:
        """A list of the paired names seen would miss too many if new ones keep coming."""
        names = sum((slot.values for slot in layout.slots.values() if slot.token == PAIRED), Counter[str]())
        return sum(count <= 2 for count in names.values()) <= len(self.readings) / 25
