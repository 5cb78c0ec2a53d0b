"""Learning a format from examples alone."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gramloom.grammar.model import Grammar
from gramloom.induction.corpus import Corpus
from gramloom.induction.examples import Examples
from gramloom.induction.lexical.assembly import accepted, brackets_of, lay_out, narrow
from gramloom.induction.lexical.choice import chosen
from gramloom.induction.lexical.dressing import dress, inferred
from gramloom.induction.lexical.lexer import SPACES, Lexer, lines_matter, with_numbers
from gramloom.induction.lexical.prose import with_prose
from gramloom.induction.lexical.tokens import (
    PAIRED,
    Census,
    Pairing,
    Reading,
    Token,
    paired_parts,
)
from gramloom.induction.negatives import tolerated
from gramloom.induction.rules import Rules
from gramloom.induction.run import Run
from gramloom.induction.teaching.draft import Draft
from gramloom.induction.teaching.grower import Grower
from gramloom.induction.teaching.likeness import GUESSED_RULES, Likeness

_CHARACTERS_STUDIED = 200_000
_TOKENS_IN_A_HURRY = 20_000
_LONGEST_SEARCHED = 150  # tokens
_FEW_SEARCHED = 40
_SEARCH_STEPS, _MENDING_STEPS = 6_000, 600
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
        self._lexer, self._census = lexer, Census(lexed, Pairing(lexed))
        self.readings = [reading for reading in map(self._read, examples.valid_texts) if reading.tokens]

    def _read(self, text: str) -> Reading:
        return self._census.read(self._lexer.split(text))

    def learn(self) -> Grammar:
        examples, negatives = self._examples, list[tuple[Token, ...]]()
        gaps = any(any(reading.pieces[::2]) for reading in self.readings)
        for _ in range(_ROUNDS):
            corpus = Corpus((reading.tokens for reading in self.readings), negatives)
            rules = self._structure(corpus)
            self._run.report("reading tokens")
            layout = lay_out(rules, corpus, gaps)
            hurried = self._run.budget.spent in ("time limit", "interrupted")
            size = sum(len(reading.tokens) for reading in self.readings)
            layout.fill(self.readings[:: 1 + hurried * size // _TOKENS_IN_A_HURRY])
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
        """Growth is quick and keeps brackets together, but sees only neighbours. The search sees any nesting."""
        found = [] if self._run.noise else [self._grown(corpus, Draft())]
        wholes = [reading.tokens for reading in self.readings]
        short = [tokens for tokens in wholes if len(tokens) <= _LONGEST_SEARCHED]
        if len(short) < len(wholes) / 2:
            parts = [part for reading in self.readings for part in paired_parts(reading, _LONGEST_SEARCHED)]
            short = short + parts if parts else [] if found else wholes
        invalid = [list(map(corpus.token, string)) for string in corpus.negatives]
        part = Corpus(short, invalid, corpus.vocabulary)
        for start in [*found, None] if short else []:
            if not (found and self._run.budget.spent):
                rules = self._searched(part, start)
                complete = short == wholes or self._run.noise
                found.append(rules if complete else self._grown(corpus, Draft.of(rules)))
        # Fewer examples pay for fewer distinctions, so a part of them often gives the plainer grammar.
        if len(part.positives) >= 2 * _FEW_SEARCHED and not (self._run.budget.spent or self._run.noise):
            few = (
                list(map(corpus.token, s)) for s in part.positives[:: len(part.positives) // _FEW_SEARCHED]
            )
            rules = self._searched(Corpus(few, invalid, corpus.vocabulary), None)
            found.append(self._grown(corpus, Draft.of(rules)))
        return chosen(found, corpus, self._run)

    def _searched(self, corpus: Corpus[Token], start: Rules | None) -> Rules:
        """One of several tries, so one that does not settle is cut off."""
        with self._run.limited(_SEARCH_STEPS):
            return self._run.search(corpus, start, thorough=False)

    def _grown(self, corpus: Corpus[Token], start: Draft) -> Rules:
        brackets = brackets_of(corpus)
        likeness = Likeness((corpus.spell(reading.tokens) for reading in self.readings), brackets)
        grower = Grower(corpus.positives, brackets, likeness, self._run)
        grower.negatives += corpus.negatives
        grower.start_from(start)
        # Mending the search's grammar is quick if that is nearly right, and not worth waiting for otherwise.
        steps = _MENDING_STEPS + len(corpus.positives) if start.rules else math.inf
        with self._run.limited(steps), self._run.stage():
            grower.explain_examples(most_rules=GUESSED_RULES)
        return grower.result()
