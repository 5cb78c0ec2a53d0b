"""Learning with no oracle: first the tokens, then the rules, then what each token may hold."""

from collections import Counter
from dataclasses import replace

from gramloom.grammar.model import Grammar
from gramloom.induction.corpus import Corpus
from gramloom.induction.examples import Examples
from gramloom.induction.mdl.negatives import tolerated
from gramloom.induction.rules import Rules
from gramloom.induction.run import Run
from gramloom.induction.scannerless.ebnf.corpus import FormatCorpus
from gramloom.induction.scannerless.ebnf.large_samples import LONGEST_SEARCHED, structure_of
from gramloom.induction.scannerless.lexical.assembly import accepted, narrow, with_slots
from gramloom.induction.scannerless.lexical.excerpts import SUBSAMPLE_CHARACTERS, excerpts, subsample
from gramloom.induction.scannerless.lexical.fields import irregular_columns, joined
from gramloom.induction.scannerless.lexical.free_text import with_likely_free_text
from gramloom.induction.scannerless.lexical.gaps import move_gaps, telling_gaps
from gramloom.induction.scannerless.lexical.lexer import SPACES, Lexed, Splitter, lines_matter, with_numbers
from gramloom.induction.scannerless.lexical.slots import SlotGrammar
from gramloom.induction.scannerless.lexical.templates import opened, templated_places, words_are_codes
from gramloom.induction.scannerless.lexical.to_characters import inferred, to_characters
from gramloom.induction.scannerless.lexical.token_classes import PassiveClassifier
from gramloom.induction.scannerless.lexical.tokens import (
    PAIRED,
    Pairing,
    Token,
    TokenStream,
)

_TOKENS_IN_A_HURRY = 20_000  # that fill the slots once the time is up
_ROUNDS = 4  # of learning again with the negatives that got in; each is a whole search


class PassiveLearner:
    def __init__(self, examples: Examples, run: Run) -> None:
        self._examples, self._run = examples, run
        texts = subsample(examples.valid_texts)
        lexer = with_likely_free_text(
            Splitter.for_examples(texts), subsample(texts, SUBSAMPLE_CHARACTERS // 8)
        )
        lexer = with_numbers(lexer, texts)
        lexed = list(map(lexer.split, texts))
        if lines_matter(lexed) and not Pairing(lexed):
            lexer = replace(lexer, layout=SPACES)
            lexed = list(map(lexer.split, texts))
        self._templated, self._irregular = templated_places(lexed), irregular_columns(lexed)
        self.coded = words_are_codes(lexed)
        lexed = list(map(self._regrouped, lexed))
        self._lexer, self._classifier = lexer, PassiveClassifier(lexed, Pairing(lexed))
        self.streams = [stream for stream in map(self._read, examples.valid_texts) if stream.tokens]

    def _regrouped(self, lexed: Lexed) -> Lexed:
        return opened(joined(lexed, self._irregular), self._templated, self.coded)

    def _read(self, text: str) -> TokenStream:
        return self._classifier.read(self._regrouped(self._lexer.split(text)))

    def learn(self) -> Grammar:
        examples, negatives = self._examples, list[tuple[Token, ...]]()
        for _ in range(_ROUNDS):
            corpus = FormatCorpus([stream.tokens for stream in self.streams], negatives)
            parts = (part for stream in self.streams for part in excerpts(stream, LONGEST_SEARCHED))
            slotted = self._filled(structure_of(corpus, map(corpus.spell, parts), self._run), corpus)
            patterns, paired = inferred(slotted.slots), self._names_are_few(slotted)
            grammar = to_characters(slotted, patterns, examples.valid_texts, paired)
            wrong = accepted(grammar, examples.invalid_texts)
            if len(wrong) <= tolerated(len(examples), self._run.noise):
                break
            structural = narrow(slotted, patterns, map(self._read, wrong), self.streams)
            grammar = to_characters(slotted, patterns, examples.valid_texts, paired)
            if not structural or self._run.budget.spent:
                break
            negatives += (stream.tokens for stream in structural)
        return grammar

    def _filled(self, rules: Rules, corpus: Corpus[Token]) -> SlotGrammar:
        self._run.report("reading tokens")
        slotted = with_slots(rules, corpus, any(any(stream.pieces[::2]) for stream in self.streams))
        hurried = self._run.budget.spent in ("time limit", "interrupted")
        size = sum(len(stream.tokens) for stream in self.streams)
        streams = self.streams[:: 1 + size // _TOKENS_IN_A_HURRY] if hurried else self.streams
        slotted.fill(streams)
        if not hurried and move_gaps(slotted, telling_gaps(slotted), sure=False):
            slotted.fill(streams)
        return slotted

    def _names_are_few(self, slotted: SlotGrammar) -> bool:
        """A list of the paired names seen would miss too many if new ones keep coming."""
        names = sum((slot.values for slot in slotted.slots.values() if slot.token == PAIRED), Counter[str]())
        return sum(count <= 2 for count in names.values()) <= len(self.streams) / 25
