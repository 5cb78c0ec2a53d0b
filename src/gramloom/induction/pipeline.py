"""Learning a language with an oracle: examples, lexer, token trees, fragments, hypothesis, grammar."""

import logging
import random
import re
from collections.abc import Sequence
from contextlib import suppress

from gramloom.errors import GramloomError
from gramloom.grammar.model import Grammar
from gramloom.induction.active import exploration
from gramloom.induction.active.hypothesis import HypothesisFullError
from gramloom.induction.active.learner import ActiveLearner
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.token_classes import TokenClasses
from gramloom.induction.decomposition.fragments import fragments, statement_breaks
from gramloom.induction.decomposition.tokenised import Tokenised
from gramloom.induction.examples import Examples
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.given import conventions_of
from gramloom.induction.lexing.inference import infer_conventions
from gramloom.induction.oracles.asking import Oracle
from gramloom.induction.output.export import export
from gramloom.induction.passes import Passes
from gramloom.induction.passive.learner import Outcome
from gramloom.induction.run import Run
from gramloom.parsing.lexing.scanner import Scanner
from gramloom.parsing.sampling import sample

log = logging.getLogger(__name__)

# The share of the queries and of the time that may be gone by the end of each stage. The rest is for the report.
_LEXER, _EXAMPLES, _GUESSES, _OWN_USES, _REPAIRS, _HELD_OUT, _LOST, _POLISHED = (
    0.5,
    0.7,
    0.6,
    0.65,
    0.78,
    0.86,
    0.9,
    0.97,
)
_LEAST_CHARACTERS = (
    4_000  # below this, examples with no comment are a format's values and not a language's files
)
_BLOCK_OR_PREFIX = re.compile(r"\w .*:\n[ \t]+\w|\b(\w{1,20}:) [^\n]*\n(?s:.*)\b\1\w")
_CHARACTERS_STUDIED = 1_000_000  # that the lexer is found from
_RESPELLED, _MOST_RESPELLED = (
    0.7,
    30,
)  # share of the examples that must stay valid with other names and values
_HELD_OUT_SHARE, _LEAST_TO_HOLD_OUT = 0.1, 20
_TESTS, _ROUNDS, _GOOD_ENOUGH = 150, 8, 0.005  # sentences of each kind in a round of repairs
_TEST_LENGTHS = (10, 80)
_GUESSING_ROUNDS = 2  # the second builds on what the first found; a third finds next to nothing
_GROWTH = 2  # by guesses, at most: a lax parser has oddities without end


def may_be_language(examples: Examples) -> bool:
    """Whether a lexer is worth its queries: the examples are long, or have comments, blocks or declared prefixes."""
    texts = examples.valid_texts
    openers = [f"{opener} " for opener in usual.LINE_COMMENTS[:3]] + [
        opener for opener, _ in usual.BLOCK_COMMENTS[:2]
    ]
    commented = sum(any(opener in text for opener in openers) and "\n" in text for text in texts)
    structured = sum(bool(_BLOCK_OR_PREFIX.search(text[:_LEAST_CHARACTERS])) for text in texts)
    return examples.tokens == "chars" and (
        sum(map(len, texts)) >= _LEAST_CHARACTERS or max(commented, structured) > 1
    )


def learn_language(
    examples: Examples,
    oracle: Oracle,
    run: Run,
    passes: Passes,
    dictionary: Sequence[str],
    given: Grammar | None,
) -> Outcome | None:
    """None if the examples are not made of tokens whose names, values and spacing are free."""
    texts = examples.valid_texts
    tokenised = _tokenised(examples, oracle, run, passes, dictionary, given)
    if tokenised is None:
        return None
    held_out = random.Random(run.seed).sample(
        texts, int(_HELD_OUT_SHARE * len(texts)) * (len(texts) >= _LEAST_TO_HOLD_OUT)
    )
    has_rules = given is not None and any(rule.body for rule in given.rules)
    stages = _Stages(
        tokenised, [text for text in texts if text not in held_out], oracle, run, passes, not has_rules
    )
    stages.negatives = list(filter(None, map(tokenised.sentence, examples.invalid_texts)))
    if given and has_rules:
        stages.start_from(given)
    with suppress(HypothesisFullError):
        with oracle.stage(_EXAMPLES):
            stages.explain(from_fragments=not has_rules)
        with oracle.stage(_GUESSES):
            stages.guess(everything=not has_rules)
    stages.untie()
    with suppress(HypothesisFullError):
        with oracle.stage(_OWN_USES):
            stages.guess_own_uses()
        with oracle.stage(_REPAIRS):
            if not has_rules:
                stages.repair()
    foreseen = sum(stages.learner.hypothesis.accepts(tokenised.sentences[text]) for text in held_out)
    with suppress(HypothesisFullError):
        with oracle.stage(_HELD_OUT):
            stages.add(held_out, repair=not has_rules)
        with oracle.stage(_LOST):
            stages.learner.keep_examples()
        with oracle.stage(_POLISHED):
            if not has_rules:
                stages.polish()
    return Outcome(stages.grammar(texts), len(held_out), foreseen)


def _tokenised(
    examples: Examples,
    oracle: Oracle,
    run: Run,
    passes: Passes,
    dictionary: Sequence[str],
    given: Grammar | None,
) -> Tokenised | None:
    texts, room = examples.valid_texts, _CHARACTERS_STUDIED
    studied = [text for text in sorted(texts, key=len) if (room := room - len(text)) >= 0] or [
        min(texts, key=len)
    ]
    run.report("finding tokens")
    conventions = None
    with oracle.stage(_LEXER):
        conventions = infer_conventions(
            studied, oracle, dictionary, passes, conventions_of(given, studied) if given else None
        )
    if conventions is None:
        return None
    settings = conventions.settings
    has_comments = bool(conventions.openers) and settings.layout == "free"
    has_blocks = settings.layout == "indentation" and any(text.isalpha() for text in conventions.literals)
    if not (
        given
        or dictionary
        or has_comments
        or has_blocks
        or settings.preamble
        or sum(map(len, texts)) >= _LEAST_CHARACTERS
    ):
        return None
    scanner = Scanner(conventions.lexer(), conventions.literals)
    for text in texts:
        # A character that no rule reads is a token of its own.
        while (at := scanner.scan(text).error) is not None and text[at : at + 1] not in {
            "",
            *conventions.literals,
        }:
            conventions.literals.add(text[at])
            scanner = Scanner(conventions.lexer(), conventions.literals)
    tokenised = Tokenised(conventions, texts)
    if len(tokenised.sentences) < len(texts):
        return None
    free = has_comments  # if the queries run out, comments are evidence enough
    with oracle.stage(_EXAMPLES), passes.run("respelling"):

        def is_valid(text: str) -> bool:
            spelled = (sentence := tokenised.sentence(text)) is not None and tokenised.spell(sentence)
            return bool(spelled and oracle.accepts(spelled))

        some = studied[:: 1 + len(studied) // int(min(_MOST_RESPELLED, 1 + oracle.left / 10))]
        free = sum(map(is_valid, some)) >= _RESPELLED * len(some) and not any(
            map(is_valid, examples.invalid_texts)
        )
    return tokenised if free or given else None


class _Stages:
    def __init__(
        self, tokenised: Tokenised, texts: Sequence[str], oracle: Oracle, run: Run, passes: Passes, tied: bool
    ) -> None:
        self._tokenised, self._texts, self._oracle, self._run, self._passes = (
            tokenised,
            texts,
            oracle,
            run,
            passes,
        )
        self._rounds = 0
        self._given: Grammar | None = None
        self.negatives: list[str] = []
        alphabet, sentences = tokenised.alphabet, [tokenised.sentences[text] for text in texts]
        with oracle.stage(_EXAMPLES), passes.run("line ends"):
            if alphabet.optional:
                tokenised.find_sentinel(fragments(alphabet, sentences, tokenised.line_breaks), oracle.accepts)
                sentences = self._plain(texts)
        valid, ends = Membership(tokenised.query, oracle.verdicts, ()), tokenised.line_breaks
        with oracle.stage(_LEXER), passes.run("line ends"):
            ends = statement_breaks(alphabet, fragments(alphabet, sentences, ends), ends, valid)
        classes = TokenClasses(alphabet, sentences, valid)
        with oracle.stage(_LEXER), passes.run("token classes") as counts:
            if tied and counts.name not in passes.disabled:
                classes.find()
        counts.gain, self._sentences, leaders = len(classes.leaders), sentences, classes.leaders
        log.debug("classes %s", sorted((alphabet.name(v), alphabet.name(chr(k))) for k, v in leaders.items()))
        plain = [sentence.translate(leaders) for sentence in sentences]
        breaks, ends = (
            pairs | {pair.translate(leaders) for pair in pairs} for pairs in (tokenised.line_breaks, ends)
        )
        self._membership = Membership(
            tokenised.query, oracle.verdicts, plain, ends, alphabet.values, oracle.is_command
        )
        self.learner = ActiveLearner(alphabet, plain, breaks, leaders, self._membership, run, passes)

    def start_from(self, given: Grammar) -> None:
        self._given = given
        self.learner.start_from(given)

    def explain(self, from_fragments: bool) -> None:
        learner = self.learner
        learner.survey()
        if from_fragments:
            learner.explain_fragments()
        learner.explain_examples()

    def guess(self, everything: bool) -> None:
        learner, hypothesis, oracle = self.learner, self.learner.hypothesis, self._membership
        most, name = int(hypothesis.size() * _GROWTH) + 30, hypothesis.alphabet.values[:1]
        learner.prune()
        learner.explore("guessed tokens", exploration.guessed_tokens(hypothesis), most)
        for _ in range(_GUESSING_ROUNDS if everything else 0):
            learner.verify()
            learner.explore("borrowed words", exploration.borrowed_words(learner.places), most)
            learner.explore("replacements", exploration.replacements(hypothesis), most, likely=True)
            learner.explore("borrowed edges", exploration.borrowed_edges(hypothesis, oracle), most)
            learner.explore("analogies", exploration.analogies(hypothesis, oracle), most)
        if everything:
            learner.explore("other keywords", exploration.other_keywords(hypothesis), most)
            learner.explore("borrowed edges", exploration.borrowed_edges(hypothesis, oracle), most)
        texts = [token + rest for token in hypothesis.alphabet.guessed for rest in ("", name)]
        learner.explore("guessed insertions", exploration.insertions(hypothesis, texts), most)

    def untie(self) -> None:
        self.learner.untie(self._sentences)

    def guess_own_uses(self) -> None:
        """Those that a token has beyond the uses of its class."""
        learner, hypothesis = self.learner, self.learner.hypothesis
        learner.check_classes()
        learner.explain_examples()
        most = int(hypothesis.size() * _GROWTH) + 30
        learner.explore("guessed tokens", exploration.guessed_tokens(hypothesis), most)
        learner.explore("replacements", exploration.replacements(hypothesis), most, likely=True)

    def repair(self, rounds: int = _ROUNDS) -> None:
        learner = self.learner
        for _ in range(rounds * ("repair" not in self._passes.disabled)):
            learner.prune()
            wrong = learner.test(learner.random_sentences(2 * _TESTS) + self._samples() + self.negatives)
            wrong += learner.test(learner.tours())
            learner.explain_examples()
            learner.cut()
            if wrong <= _GOOD_ENOUGH:
                break

    def polish(self) -> None:
        """Cut what makes `sample` write invalid sentences. Unlike a repair, this never loses an example."""
        for _ in range(_ROUNDS):
            samples = self._samples()
            self._membership.ask(samples)
            wrong = [each for each in samples if self._membership(each) is False]
            self.learner.cut(wrong)
            if len(wrong) <= _GOOD_ENOUGH * len(samples):
                break

    def add(self, texts: Sequence[str], repair: bool) -> None:
        lessons = len(self.learner.lessons)
        self.learner.explain_examples(*self._plain(texts))
        if repair:
            self.repair(rounds=2 * (len(self.learner.lessons) > lessons))
            self.learner.prune()
            self.learner.explain_examples()
            self.learner.share_items()
        # A line end that no semicolon's edge admits is learned as it stands.
        accepts = self.learner.hypothesis.accepts
        self.learner.explain_examples(
            *(each for each in self._tokenised.sentences.values() if not accepts(each))
        )

    def grammar(self, texts: Sequence[str]) -> Grammar:
        with self._passes.run("output"):
            return export(self.learner.hypothesis, self._tokenised, texts, self._given)

    def _plain(self, texts: Sequence[str]) -> list[str]:
        sentences = sorted((self._tokenised.sentences[text] for text in texts), key=len)
        return [
            self._tokenised.without_soft_line_ends(sentence, self._oracle.accepts) for sentence in sentences
        ]

    def _samples(self) -> list[str]:
        """What `sample` would print now, by weight and by length."""
        hypothesis, tokenised = self.learner.hypothesis, self._tokenised
        parsed = [
            text for text in self._texts[:_MOST_RESPELLED] if hypothesis.accepts(tokenised.sentences[text])
        ]
        if not parsed:
            return []
        self._rounds += 1
        grammar, seed = self.grammar(parsed), self._run.seed + self._rounds
        texts = sample(grammar, _TESTS, seed, weighted=True)
        with suppress(GramloomError):  # it may have no sentence of such a length
            texts += sample(grammar, _TESTS, seed, length=_TEST_LENGTHS)
        preamble, line_end = tokenised.scanner.lexer.preamble, hypothesis.alphabet.optional
        sentences = filter(None, (tokenised.sentence(text.removeprefix(preamble)) for text in texts))
        plain = (
            each.replace(line_end, hypothesis.alphabet.semicolon or line_end) if line_end else each
            for each in sentences
        )
        return [each for each in plain if hypothesis.derives(hypothesis.root, each)]
