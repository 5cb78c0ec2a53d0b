"""Learning with an oracle: first the tokens, then the rules, then what each token may hold."""

import math
from collections import Counter

from gramloom.grammar.model import Grammar
from gramloom.induction.corpus import Corpus
from gramloom.induction.examples import Examples, gather
from gramloom.induction.lexing import usual
from gramloom.induction.mdl.procedure import search
from gramloom.induction.oracles.base import Expanding, MembershipOracle
from gramloom.induction.presentation import present
from gramloom.induction.rules import START, Rules, spelled_out
from gramloom.induction.run import Run
from gramloom.induction.scannerless.incremental.conjecture import Conjecture
from gramloom.induction.scannerless.incremental.learner import IncrementalLearner
from gramloom.induction.scannerless.incremental.membership import TerminalOracle
from gramloom.induction.scannerless.incremental.ngram_oracle import GUESSED_RULES, NgramOracle
from gramloom.induction.scannerless.lexical.assembly import accepted, narrow, with_slots
from gramloom.induction.scannerless.lexical.formal_languages import may_have_tokens
from gramloom.induction.scannerless.lexical.to_characters import to_characters
from gramloom.induction.scannerless.lexical.tokens import WORD, Token, TokenClass, TokenStream
from gramloom.induction.scannerless.probing.escapes import DIGITS, escape_mark, with_escapes, without_digits
from gramloom.induction.scannerless.probing.slots import probed
from gramloom.induction.scannerless.probing.soft_keywords import SoftKeywords
from gramloom.induction.scannerless.probing.token_classes import NUMERALS, POSITIVE, SUBSTITUTES
from gramloom.induction.scannerless.probing.tokenising import ProbedTokens
from gramloom.induction.scannerless.relearning import relearned

# The share of the queries that may be gone by the end of each stage. The rest measure precision.
_TOKENS, _SEARCH, _RULES, _RELEARNING, _PATTERNS = 0.35, 0.55, 0.75, 0.8, 0.92
_SEARCHES = 4  # each with the counter-examples that the oracle found to the last
_MOST_VALUES = 4  # kinds of value that are tried in each other's places
_MOST_HOSTS = 2_000  # accepted sentences in which slots may be probed; each has to be parsed
_FRESH_WORD = "qzjw"  # no formal language over a few letters has it
_MOST_SUBSTITUTES = 12  # terminals; each is tried in every other's place, so queries grow as the square
_RELEARNING_STEPS = 15_000  # the result is only a smaller grammar, so it gets a short search


def learn_actively(examples: Examples, oracle: MembershipOracle, run: Run) -> Grammar:
    mark = ""
    with oracle.stage(_TOKENS):
        mark = escape_mark(examples.valid_texts, oracle) if examples.tokens == "chars" else ""
    if not mark:
        return _learn(examples, oracle, run)
    plain = gather([without_digits(text, mark) for text in examples.valid_texts], (), "chars")
    return with_escapes(_learn(plain, Expanding(oracle, mark, mark + DIGITS), run), mark)


def _learn(examples: Examples, oracle: MembershipOracle, run: Run) -> Grammar:
    texts = examples.valid_texts
    undivided = all(map(str.isalnum, filter(None, texts)))
    is_formal = undivided and not may_have_tokens(texts)
    with oracle.stage(_TOKENS):
        is_formal = is_formal and not (examples.tokens == "chars" and oracle.accepts(_FRESH_WORD))
    if examples.tokens == "words" or is_formal:
        return _from_symbols(examples, oracle, run)
    return _from_tokens(examples, oracle, run) or _from_symbols(examples, oracle, run)


def _grow(
    learner: IncrementalLearner,
    membership: TerminalOracle,
    corpus: Corpus,
    oracle: MembershipOracle,
    run: Run,
) -> Rules:
    with oracle.stage(_RULES):
        learner.converge(membership.rejected)
        learner.prune([*learner.examples, *membership.accepted])
    # With no queries left, the examples that remain are generalised by an n-gram model of the others.
    brackets = corpus.brackets
    rest = IncrementalLearner(
        learner.examples, brackets, NgramOracle([*learner.examples, *membership.accepted], brackets), run
    )
    rest.negatives += [*learner.negatives, *learner.conjecture.missed(membership.rejected)]
    rest.start_from(learner.conjecture)
    with oracle.stage(_PATTERNS):
        rest.explain_examples(most_rules=GUESSED_RULES)
    return rest.result()


def _from_symbols(examples: Examples, oracle: MembershipOracle, run: Run) -> Grammar:
    """Each character, or each word, is a terminal. The search's grammar is the start, if the oracle bears it out."""
    corpus = Corpus(examples.positives, examples.negatives)
    membership = TerminalOracle(oracle, lambda string: examples.text(tuple(map(corpus.token, string))))
    terminals = corpus.spell(corpus.vocabulary)
    substitutes = dict.fromkeys(terminals, terminals) if len(terminals) <= _MOST_SUBSTITUTES else {}
    learner = IncrementalLearner(
        list(filter(None, corpus.positives)), corpus.brackets, membership, run, substitutes
    )
    learner.negatives += corpus.negatives
    rules, empty = spelled_out({}, corpus.positives), not corpus.positives[0]
    with oracle.stage(_SEARCH):
        rules = search(corpus, run)
        empty = empty or oracle.accepts("")
        for attempt in range(_SEARCHES if learner.examples else 0):
            learner.start_from(Conjecture.of(rules))
            if not (wrong := learner.test(attempt)[1]):
                break
            learner.negatives += wrong
            learner.start_from(Conjecture())
            known = [list(map(corpus.token, string)) for string in learner.negatives]
            rules = search(Corpus(examples.positives, known, corpus.vocabulary), run, effort=math.inf)
    if learner.examples and not run.budget.spent:
        rules = _grow(learner, membership, corpus, oracle, run) | ({START: 1.0} if empty else {})
    return present(rules, corpus.token, examples.tokens, examples.positives)


def _from_tokens(examples: Examples, oracle: MembershipOracle, run: Run) -> Grammar | None:
    """None if the words are neither names nor keywords, as in a formal language."""
    run.report("finding tokens")
    tokens = ProbedTokens(examples.valid_texts, oracle, _TOKENS)
    streams, spaced = tokens.streams, bool(tokens.lexer.layout)
    uses = Counter(token for stream in streams for token in stream.tokens)
    words = [count for token, count in uses.items() if isinstance(token, str) and token.isalnum()]
    named = any(isinstance(token, TokenClass) for token in uses)
    if not streams or (not named and words.count(1) > len(words) / 2 and words.count(1) > len(streams) / 3):
        return None
    # A format with no fractions is not worth the queries about exponents.
    decimal = "." in uses and any(token in uses for token in NUMERALS)
    substitutes = {
        token: [other for other in others if decimal or "e" not in other[1:]]
        for token, others in SUBSTITUTES.items()
        if decimal or token in uses
    }
    for group in usual.SMALL_KIN:
        used = [mark for mark in group if mark in uses]
        if len(used) > 1 or any(len(mark) > 1 for mark in used):  # one alone may be a bracket or a dash
            substitutes |= {mark: [(other,) for other in group if other not in uses] for mark in used}
    values = [t for t in uses if t in (WORD, POSITIVE) or (isinstance(t, TokenClass) and t.kind == "string")]
    for token in values[:_MOST_VALUES]:
        substitutes[token] = substitutes.get(token, []) + [
            (other,) for other in values[:_MOST_VALUES] if other != token
        ]
    extra = (token for others in substitutes.values() for other in others for token in other)
    corpus = Corpus[Token]((stream.tokens for stream in streams), vocabulary=extra)

    soft_keywords = SoftKeywords(streams, oracle)
    with oracle.stage(_TOKENS):
        soft_keywords.find(corpus.vocabulary)

    def written(string: str) -> TokenStream:
        return tokens.unlexer.stream(list(map(corpus.token, string)), spaced)

    membership = TerminalOracle(
        oracle, lambda s: tokens.text(written(s)), lambda s: soft_keywords.stand_as_names(written(s))
    )
    spelled = {
        corpus.spell([token]): list(map(corpus.spell, others)) for token, others in substitutes.items()
    }
    learner = IncrementalLearner(
        corpus.positives, corpus.brackets, membership, run, spelled, "".join(corpus.spell_all([" "]))
    )
    rules = _grow(learner, membership, corpus, oracle, run)
    with oracle.stage(_RELEARNING), run.limited(_RELEARNING_STEPS):
        rules = relearned(rules, corpus, membership, run)
    slotted = with_slots(rules, corpus, spaced)
    hosts = list(map(written, sorted(membership.accepted, key=len)[:_MOST_HOSTS]))
    patterns = probed(slotted, tokens, hosts, oracle, run, _PATTERNS)
    grammar = to_characters(slotted, patterns, examples.valid_texts, paired=True)
    if wrong := accepted(grammar, examples.invalid_texts):
        narrow(slotted, patterns, map(tokens.read, wrong), streams)
        grammar = to_characters(slotted, patterns, examples.valid_texts, paired=True)
    return grammar
