"""Learning a format from examples alone."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gramloom.grammar.model import Grammar
from gramloom.induction.corpus import Corpus
from gramloom.induction.designed.structure import Structure, as_shown
from gramloom.induction.examples import Examples
from gramloom.induction.lexical.assembly import accepted, lay_out, narrow
from gramloom.induction.lexical.census import Census
from gramloom.induction.lexical.dressing import dress, inferred
from gramloom.induction.lexical.gaps import move_gaps
from gramloom.induction.lexical.lexer import SPACES, Lexer, lines_matter, with_numbers
from gramloom.induction.lexical.prose import with_prose
from gramloom.induction.lexical.tokens import (
    PAIRED,
    Pairing,
    Reading,
    Token,
    paired_parts,
)
from gramloom.induction.rules import Rules, spelled_out
from gramloom.induction.run import Run
from gramloom.induction.search.bridges import LONGEST_BRIDGED
from gramloom.induction.search.negatives import tolerated
from gramloom.induction.search.procedure import search
from gramloom.induction.teaching.draft import Draft
from gramloom.induction.teaching.grower import Grower
from gramloom.induction.teaching.likeness import GUESSED_RULES, Likeness

_CHARACTERS_STUDIED = 200_000
_TOKENS_IN_A_HURRY = 20_000
_LONGEST_SEARCHED = LONGEST_BRIDGED - 1  # tokens
_TOKENS_EXPLORED = 2_000
_MENDING_STEPS = 600
_TELLING_GAPS = 3
_ROUNDS = 4


def studied(texts: Sequence[str], room: int = _CHARACTERS_STUDIED) -> Sequence[str]:
    """An even spread of `texts`, enough to show their conventions."""
    return texts[:: 1 + sum(map(len, texts)) // room]


def _few(strings: list[tuple[Token, ...]]) -> list[tuple[Token, ...]]:
    """An even spread of the distinct strings, which the search is quick on."""
    distinct = list(dict.fromkeys(strings))
    kept = set(distinct[:: 1 + sum(map(len, distinct)) // _TOKENS_EXPLORED])
    return [string for string in strings if string in kept]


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
        self._lexer, self._census = lexer, Census(lexed, Pairing(lexed))
        self.readings = [reading for reading in map(self._read, examples.valid_texts) if reading.tokens]

    def _read(self, text: str) -> Reading:
        return self._census.read(self._lexer.split(text))

    def learn(self) -> Grammar:
        examples, negatives = self._examples, list[tuple[Token, ...]]()
        gaps = any(any(reading.pieces[::2]) for reading in self.readings)
        for _ in range(_ROUNDS):
            corpus = Corpus.of_format([reading.tokens for reading in self.readings], negatives)
            rules = self._structure(corpus)
            self._run.report("reading tokens")
            layout = lay_out(rules, corpus, gaps)
            hurried = self._run.budget.spent in ("time limit", "interrupted")
            size = sum(len(reading.tokens) for reading in self.readings)
            layout.fill(readings := self.readings[:: 1 + hurried * size // _TOKENS_IN_A_HURRY])
            if not hurried and move_gaps(layout, layout.slots.copy().values(), _TELLING_GAPS):
                layout.fill(readings)
            patterns = inferred(layout.slots)
            # A list of the names seen would miss too many if new ones keep coming.
            names = sum(
                (slot.values for slot in layout.slots.values() if slot.token == PAIRED), Counter[str]()
            )
            paired = sum(count <= 2 for count in names.values()) <= len(self.readings) / 25
            grammar = dress(layout, patterns, examples.valid_texts, paired)
            if len(wrong := accepted(grammar, examples.invalid_texts)) <= tolerated(
                len(examples), self._run.noise
            ):
                break
            structural = narrow(layout, patterns, map(self._read, wrong), self.readings)
            grammar = dress(layout, patterns, examples.valid_texts, paired)
            if not structural or self._run.budget.spent:
                break
            negatives += (reading.tokens for reading in structural)
        return grammar

    def _structure(self, corpus: Corpus[Token]) -> Rules:
        """The search is slow on long strings, so it gets the short ones and parts, and growth adds the rest."""
        wholes, noisy = [reading.tokens for reading in self.readings], bool(self._run.noise)
        short = [tokens for tokens in wholes if len(tokens) <= _LONGEST_SEARCHED]
        if len(short) < len(wholes) / 2:
            parts = [part for reading in self.readings for part in paired_parts(reading, _LONGEST_SEARCHED)]
            short = short + parts if parts else wholes if noisy else []
        invalid = [list(map(corpus.token, string)) for string in corpus.negatives]
        few = _few(short)
        part = Corpus.of_format(few or wholes, invalid, corpus.vocabulary)
        structure = Structure(part, self._run)
        structure.offer(grown := spelled_out({}, part.positives) if noisy else self._grown(part, {}))
        with self._run.stage():
            if few:
                structure.explore(None if noisy else grown)
        rules = structure.best()
        if few != short:
            more = Corpus.of_format(short, invalid, corpus.vocabulary)
            more.prior = part.prior
            with self._run.limited(_MENDING_STEPS * 10):
                rules = search(more, self._run, rules, thorough=False, trusted=True)
        return rules if noisy or short == wholes else self._grown(corpus, rules)

    def _grown(self, corpus: Corpus[Token], rules: Rules) -> Rules:
        start = Draft.of(rules)
        brackets = corpus.brackets
        likeness = Likeness((corpus.spell(reading.tokens) for reading in self.readings), brackets)
        grower = Grower(corpus.positives, brackets, likeness, self._run)
        grower.negatives += corpus.negatives
        grower.start_from(start)
        # Mending the search's grammar is quick if that is nearly right, and not worth waiting for otherwise.
        steps = _MENDING_STEPS + len(corpus.positives) if start.rules else math.inf
        with self._run.limited(steps), self._run.stage():
            grower.explain_examples(most_rules=GUESSED_RULES)
        grown = grower.result()
        return rules if grown.keys() == start.rules.keys() else as_shown(grown, corpus)
