"""Learning with an oracle: first the tokens, then the rules, then what each token may hold."""

import math
from collections import Counter

from gramloom.grammar.model import Grammar
from gramloom.induction.corpus import Corpus
from gramloom.induction.examples import Examples, gather
from gramloom.induction.lexical.assembly import accepted, lay_out, narrow
from gramloom.induction.lexical.dressing import dress
from gramloom.induction.lexical.evidence import may_have_tokens
from gramloom.induction.lexical.tokens import WORD, Reading, Token, TokenClass
from gramloom.induction.lexing import usual
from gramloom.induction.mdl.procedure import search
from gramloom.induction.oracles.base import Expanding, MembershipOracle
from gramloom.induction.presentation import present
from gramloom.induction.rules import START, Rules, spelled_out
from gramloom.induction.run import Run
from gramloom.induction.scannerless.classes import KIN, NUMERALS, POSITIVE
from gramloom.induction.scannerless.draft import Draft
from gramloom.induction.scannerless.escapes import DIGITS, escape_mark, with_escapes, without_digits
from gramloom.induction.scannerless.grower import Grower
from gramloom.induction.scannerless.likeness import GUESSED_RULES, Likeness
from gramloom.induction.scannerless.namesakes import Namesakes
from gramloom.induction.scannerless.neatening import neatened
from gramloom.induction.scannerless.patterns import probed
from gramloom.induction.scannerless.pupil import Pupil
from gramloom.induction.scannerless.tokenising import Tokens

# The share of the queries that may be gone by the end of each stage. The rest measure precision.
_TOKENS, _SEARCH, _RULES, _NEATENING, _PATTERNS = 0.35, 0.55, 0.75, 0.8, 0.92
_MOST_VALUES = 4  # kinds of value that are tried in each other's places
_MOST_HOSTS = 2_000
_FRESH_WORD = "qzjw"  # no formal language over a few letters has it
_MOST_KIN = 12
_NEATENING_STEPS = 15_000


def learn_aided(examples: Examples, oracle: MembershipOracle, run: Run) -> Grammar:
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


def _grow(grower: Grower, pupil: Pupil, corpus: Corpus, oracle: MembershipOracle, run: Run) -> Rules:
    with oracle.stage(_RULES):
        grower.perfect(pupil.rejected)
        grower.prune([*grower.examples, *pupil.accepted])
    # With no queries left, the examples that remain are explained by their likeness to the others.
    brackets = corpus.brackets
    rest = Grower(grower.examples, brackets, Likeness([*grower.examples, *pupil.accepted], brackets), run)
    rest.negatives += [*grower.negatives, *grower.draft.missed(pupil.rejected)]
    rest.start_from(grower.draft)
    with oracle.stage(_PATTERNS):
        rest.explain_examples(most_rules=GUESSED_RULES)
    return rest.result()


def _from_symbols(examples: Examples, oracle: MembershipOracle, run: Run) -> Grammar:
    """Each character, or each word, is a terminal. The search's grammar is the start, if the oracle bears it out."""
    corpus = Corpus(examples.positives, examples.negatives)
    pupil = Pupil(oracle, lambda string: examples.text(tuple(map(corpus.token, string))))
    terminals = corpus.spell(corpus.vocabulary)
    kin = dict.fromkeys(terminals, terminals) if len(terminals) <= _MOST_KIN else {}
    grower = Grower(list(filter(None, corpus.positives)), corpus.brackets, pupil, run, kin)
    grower.negatives += corpus.negatives
    rules, empty = spelled_out({}, corpus.positives), not corpus.positives[0]
    with oracle.stage(_SEARCH):
        rules = search(corpus, run)
        empty = empty or oracle.accepts("")
        for attempt in range(4 * bool(grower.examples)):
            grower.start_from(Draft.of(rules))
            if not (wrong := grower.test(attempt)[1]):
                break
            grower.negatives += wrong
            grower.start_from(Draft())
            known = [list(map(corpus.token, string)) for string in grower.negatives]
            rules = search(Corpus(examples.positives, known, corpus.vocabulary), run, effort=math.inf)
    if grower.examples and not run.budget.spent:
        rules = _grow(grower, pupil, corpus, oracle, run) | ({START: 1.0} if empty else {})
    return present(rules, corpus.token, examples.tokens, examples.positives)


def _from_tokens(examples: Examples, oracle: MembershipOracle, run: Run) -> Grammar | None:
    """None if the words are neither names nor keywords, as in a formal language."""
    run.report("finding tokens")
    tokens = Tokens(examples.valid_texts, oracle, _TOKENS)
    readings, spaced = tokens.readings, bool(tokens.lexer.layout)
    uses = Counter(token for reading in readings for token in reading.tokens)
    words = [count for token, count in uses.items() if isinstance(token, str) and token.isalnum()]
    named = any(isinstance(token, TokenClass) for token in uses)
    if not readings or (not named and words.count(1) > len(words) / 2 and words.count(1) > len(readings) / 3):
        return None
    # A format with no fractions is not worth the queries about exponents.
    decimal = "." in uses and any(token in uses for token in NUMERALS)
    kin = {
        token: [other for other in others if decimal or "e" not in other[1:]]
        for token, others in KIN.items()
        if decimal or token in uses
    }
    for group in usual.SMALL_KIN:
        used = [mark for mark in group if mark in uses]
        if len(used) > 1 or any(len(mark) > 1 for mark in used):  # one alone may be a bracket or a dash
            kin |= {mark: [(other,) for other in group if other not in uses] for mark in used}
    values = [t for t in uses if t in (WORD, POSITIVE) or (isinstance(t, TokenClass) and t.kind == "string")]
    for token in values[:_MOST_VALUES]:
        kin[token] = kin.get(token, []) + [(other,) for other in values[:_MOST_VALUES] if other != token]
    extra = (token for others in kin.values() for other in others for token in other)
    corpus = Corpus[Token]((reading.tokens for reading in readings), vocabulary=extra)

    namesakes = Namesakes(readings, oracle)
    with oracle.stage(_TOKENS):
        namesakes.find(corpus.vocabulary)

    def written(string: str) -> Reading:
        return tokens.speller.reading(list(map(corpus.token, string)), spaced)

    pupil = Pupil(oracle, lambda s: tokens.text(written(s)), lambda s: namesakes.stand_as_names(written(s)))
    spelled = {corpus.spell([token]): list(map(corpus.spell, others)) for token, others in kin.items()}
    grower = Grower(corpus.positives, corpus.brackets, pupil, run, spelled, "".join(corpus.spell_all([" "])))
    rules = _grow(grower, pupil, corpus, oracle, run)
    with oracle.stage(_NEATENING), run.limited(_NEATENING_STEPS):
        rules = neatened(rules, corpus, pupil, run)
    layout = lay_out(rules, corpus, spaced)
    hosts = list(map(written, sorted(pupil.accepted, key=len)[:_MOST_HOSTS]))
    patterns = probed(layout, tokens, hosts, oracle, run, _PATTERNS)
    grammar = dress(layout, patterns, examples.valid_texts, paired=True)
    if wrong := accepted(grammar, examples.invalid_texts):
        narrow(layout, patterns, map(tokens.read, wrong), readings)
        grammar = dress(layout, patterns, examples.valid_texts, paired=True)
    return grammar
