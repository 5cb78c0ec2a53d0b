"""Learning with an oracle: first the tokens, then the rules, then what each token may hold."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from gramloom.grammar.model import Grammar
from gramloom.induction.corpus import Corpus
from gramloom.induction.examples import Examples
from gramloom.induction.lexical.assembly import accepted, brackets_of, lay_out, narrow
from gramloom.induction.lexical.dressing import dress, inferred
from gramloom.induction.lexical.evidence import may_have_tokens
from gramloom.induction.lexical.lexer import SPACES, Lexer
from gramloom.induction.lexical.tokens import TEXT, Reading, Token, TokenClass
from gramloom.induction.lexical.unaided import studied
from gramloom.induction.oracle.asking import Oracle
from gramloom.induction.oracle.classes import KIN, NUMERALS, Sorter, Speller
from gramloom.induction.oracle.conventions import with_free_text, with_layout
from gramloom.induction.oracle.namesakes import Namesakes
from gramloom.induction.oracle.probing import Prober, names_must_differ
from gramloom.induction.presentation import present
from gramloom.induction.rules import START, Rules, spelled_out
from gramloom.induction.run import Run
from gramloom.induction.teaching.draft import Draft
from gramloom.induction.teaching.grower import Grower
from gramloom.induction.teaching.likeness import GUESSED_RULES, Likeness

# The share of the queries that may be gone by the end of each stage. The rest measure precision.
_TOKENS, _SEARCH, _RULES, _PATTERNS = 0.35, 0.55, 0.75, 0.92
_CHARACTERS_STUDIED = 30_000
_MOST_HOSTS = 2_000
_MOST_KIN = 12


class _Pupil:
    """Asks about strings of terminals, and remembers the answers in those terms.

    A string that cannot be written, or whose acceptance `misleads`, counts as invalid.
    """

    def __init__(
        self,
        oracle: Oracle,
        write: Callable[[str], str | None],
        misleads: Callable[[str], bool] | None = None,
    ) -> None:
        self._oracle, self._write, self._misleads = oracle, write, misleads
        self.accepted: dict[str, None] = {}
        self.rejected: list[str] = []

    def __call__(self, strings: Sequence[str]) -> bool:
        texts = [text for text in map(self._write, strings) if text is not None]
        if len(texts) < len(strings):
            return False
        if verdict := self._oracle.accepts_all(texts):
            if self._misleads and any(map(self._misleads, strings)):
                return False
            self.accepted |= dict.fromkeys(strings)
        else:
            self.rejected += (
                s for s, text in zip(strings, texts) if not self._oracle.answers.get(text, True)
            )
        return verdict


def learn_aided(examples: Examples, oracle: Oracle, run: Run) -> Grammar:
    texts = examples.valid_texts
    undivided = all(map(str.isalnum, filter(None, texts)))
    if examples.tokens == "words" or (undivided and not may_have_tokens(texts)):
        return _from_symbols(examples, oracle, run)
    return _from_tokens(examples, oracle, run) or _from_symbols(examples, oracle, run)


def _grow(grower: Grower, pupil: _Pupil, corpus: Corpus, oracle: Oracle, run: Run) -> Rules:
    with oracle.stage(_RULES):
        grower.perfect(pupil.rejected)
        grower.prune([*grower.examples, *pupil.accepted])
    # With no queries left, the examples that remain are explained by their likeness to the others.
    brackets = brackets_of(corpus)
    rest = Grower(grower.examples, brackets, Likeness([*grower.examples, *pupil.accepted], brackets), run)
    rest.negatives += [*grower.negatives, *set(pupil.rejected) - set(grower.draft.accepted(pupil.rejected))]
    rest.start_from(grower.draft)
    with oracle.stage(_PATTERNS):
        rest.explain_examples(most_rules=GUESSED_RULES)
    return rest.result()


def _from_symbols(examples: Examples, oracle: Oracle, run: Run) -> Grammar:
    """Each character, or each word, is a terminal. The search's grammar is the start, if the oracle bears it out."""
    corpus = Corpus(examples.positives, examples.negatives)
    pupil = _Pupil(oracle, lambda string: examples.text(tuple(map(corpus.token, string))))
    terminals = corpus.spell(corpus.vocabulary)
    kin = dict.fromkeys(terminals, terminals) if len(terminals) <= _MOST_KIN else {}
    grower = Grower(list(filter(None, corpus.positives)), brackets_of(corpus), pupil, run, kin)
    grower.negatives += corpus.negatives
    rules, empty = spelled_out({}, corpus.positives), not corpus.positives[0]
    with oracle.stage(_SEARCH):
        rules = run.search(corpus)
        empty = empty or oracle.accepts("")
        for attempt in range(4 * bool(grower.examples)):
            grower.start_from(Draft.of(rules))
            if not (wrong := grower.test(attempt)[1]):
                break
            grower.negatives += wrong
            grower.start_from(Draft())
            known = [list(map(corpus.token, string)) for string in grower.negatives]
            rules = run.search(Corpus(examples.positives, known, corpus.vocabulary), thorough=False)
    if grower.examples and not run.budget.spent:
        rules = _grow(grower, pupil, corpus, oracle, run) | ({START: 1.0} if empty else {})
    return present(rules, corpus.token, examples.tokens, examples.positives)


def _from_tokens(examples: Examples, oracle: Oracle, run: Run) -> Grammar | None:
    """None if the words are neither names nor keywords, as in a formal language."""
    run.report("finding tokens")
    lexer, sorter, speller = _find_tokens(examples.valid_texts, oracle)
    readings = [reading for reading in sorter.readings() if reading.tokens]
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
    extra = (token for others in kin.values() for other in others for token in other)
    corpus = Corpus[Token]((reading.tokens for reading in readings), vocabulary=extra)

    namesakes = Namesakes(readings, oracle)
    with oracle.stage(_TOKENS):
        namesakes.find(corpus.vocabulary)

    def written(string: str) -> Reading:
        return speller.reading(list(map(corpus.token, string)), bool(lexer.layout))

    def text(string: str) -> str | None:
        """None if its tokens would run together, or vanish into a comment."""
        tokens, pieces = written(string)
        whole = "".join(pieces)
        found = [(each.text, each.kind == "text") for each in lexer.split(whole).lexemes]
        return (
            whole if found == [(piece, token == TEXT) for piece, token in zip(pieces[1::2], tokens)] else None
        )

    pupil = _Pupil(oracle, text, lambda string: namesakes.stand_as_names(written(string)))
    spelled = {corpus.spell([token]): list(map(corpus.spell, others)) for token, others in kin.items()}
    grower = Grower(
        corpus.positives, brackets_of(corpus), pupil, run, spelled, "".join(corpus.spell_all([" "]))
    )
    layout = lay_out(_grow(grower, pupil, corpus, oracle, run), corpus, bool(lexer.layout))
    layout.fill(readings, list(map(written, sorted(pupil.accepted, key=len)[:_MOST_HOSTS])))
    patterns = inferred(layout.slots)
    with oracle.stage(_PATTERNS):
        prober = Prober(oracle, lexer.layout, names_must_differ(readings, oracle))
        slots = sorted(layout.slots.items(), key=lambda item: -item[1].values.total())
        for number, (name, slot) in enumerate(slots):
            run.report("probing tokens", places=f"{number}/{len(slots)}")
            if slot.hosts:
                patterns[name] = prober.pattern(slot)
    grammar = dress(layout, patterns, examples.valid_texts, paired=True)
    if wrong := accepted(grammar, examples.invalid_texts):
        narrow(layout, patterns, (sorter.read(lexer.split(text)) for text in wrong), readings)
        grammar = dress(layout, patterns, examples.valid_texts, paired=True)
    return grammar


def _find_tokens(texts: Sequence[str], oracle: Oracle) -> tuple[Lexer, Sorter, Speller]:
    some = studied(texts, _CHARACTERS_STUDIED)
    lexer = Lexer.for_examples(studied(texts))
    with oracle.stage(_TOKENS):
        lexer = with_free_text(lexer, some, oracle)
        lexer = with_layout(lexer, some, oracle)
    while True:
        speller = Speller()
        sorter = Sorter(list(map(lexer.split, texts)), oracle, speller)
        sound = True
        with oracle.stage(_TOKENS):
            sorter.sort()
            speller.learn_gaps(readings := sorter.readings())
            # The layout is no mere layout if the examples do not survive being written out afresh.
            rewritten = [
                "".join(speller.reading(r.tokens, True).pieces) for r in readings if any(r.pieces[::2])
            ]
            verdicts = oracle.verdicts(studied(rewritten, _CHARACTERS_STUDIED)[:40])
            sound = sum(verdicts) >= 0.9 * len(verdicts)
        if sound or not lexer.layout:
            speller.learn_gaps(sorter.readings())
            return lexer, sorter, speller
        lexer = replace(lexer, layout="" if lexer.layout == SPACES else SPACES)
