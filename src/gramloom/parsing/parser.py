"""The parser as users see it."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, pairwise, starmap
from operator import countOf
from typing import TypeVar

import numpy as np

from gramloom.errors import GramloomError, LimitError, ParseError
from gramloom.grammar.analysis import checked
from gramloom.grammar.flat import Batch, Encoding, FlatGrammar, Text, code_points
from gramloom.grammar.model import Grammar
from gramloom.grammar.notation import Notation, quote
from gramloom.grammar.tree import Tree
from gramloom.parsing import earley
from gramloom.parsing.compaction import Derivation, parse_compacting
from gramloom.parsing.contextual_lexing import ContextualScanner, EarleyParse
from gramloom.parsing.earley import ACCEPTED, TOO_AMBIGUOUS, Chart, Workspace, fill
from gramloom.parsing.forest import add_empty_uses, add_uses
from gramloom.parsing.glr import GlrParse
from gramloom.parsing.lexing.kernel import DEDENT, ERROR
from gramloom.parsing.lexing.lexed import LexedGrammar
from gramloom.parsing.lexing.scanner import Tokens
from gramloom.parsing.parse_tree import ParseTree, Shapes, tree_shapes
from gramloom.parsing.precedence import Precedence
from gramloom.parsing.semirings import BEST, COUNT, NOTHING, TOTAL
from gramloom.parsing.slr import SlrAutomaton, UndecidedError
from gramloom.parsing.tables import ANY, Tables, Weights, build_tables, weigh
from gramloom.parsing.word_splitting import split_words
from gramloom.phrasing import listed
from gramloom.runtime.jit import jit_bare
from gramloom.runtime.parallel.threads import Threads

MAX_COUNT_DIGITS = 4_000  # Python refuses to print an integer of over 4,300 digits
_SLICE_CHARS = 100_000  # Ctrl-C is seen between slices
_EXPECTED_SHOWN = 12
# Earley's parser reads about this many characters in the time that it takes to make the LR table of a language.
_CHARS_BEFORE_LR = 1_000_000
_SHORTEST_FOR_LR = 2000  # characters; it takes longer to start

_Answer = TypeVar("_Answer")


class TooAmbiguousError(LimitError):
    """A text takes more chart steps than the parser may spend."""


class Parser:
    """Parses any context-free grammar. A text is a string, or a list of tokens. Threads may share it.

    A text that takes more than `step_limit` chart steps raises `LimitError`.

    Args:
        grammar: The grammar.
    """

    def __init__(self, grammar: Grammar, step_limit: int = earley.MAX_STEPS) -> None:
        self.grammar, self._step_limit = grammar, step_limit
        self.plain = checked(grammar)
        self.lexed = LexedGrammar(grammar) if grammar.lexer else None
        self._encoding = Encoding(self.plain, self.lexed.stand_ins if self.lexed else None)
        self._flat = self._encoding.flat
        self._words = Batch.of_strings(self._encoding.words)
        self._tables = build_tables(self._flat)._replace(passable=self.lexed.passable if self.lexed else 0)
        self._workspace = Workspace(step_limit=self._step_limit)
        self._contextual = None
        if self.lexed and self.lexed.lexer.contextual:
            self._contextual = ContextualScanner(self.lexed.scanner, self._flat, self._tables)
        # LR parsing passes over no token, and counts no chart steps.
        suits_lr = not self._tables.passable and step_limit >= earley.MAX_STEPS
        # The count of characters read from which verdicts, and trees, are tried by LR parsing.
        self._chars_read, self._lr_from = 0, [_CHARS_BEFORE_LR if suits_lr else math.inf] * 2

    def __reduce__(self) -> tuple:
        return Parser, (self.grammar, self._step_limit)

    def accepts(self, text: Text) -> bool:
        verdict = self._by_lr(self._lr_accepts, self._string(text))
        return self._read(text, self._best)[0] if verdict is None else verdict

    def accepts_all(self, texts: Iterable[Text], jobs: int | None = None) -> list[bool]:
        """The verdict on each text, in order."""
        if isinstance(texts, str):
            raise GramloomError("accepts_all takes a list of texts; for one text, call accepts")
        return self._verdicts(texts, self._best, jobs)

    def needs(self, rule: int, sentences: Iterable[Text]) -> list[bool]:
        """For each sentence, whether all its derivations use `self.plain.rules[rule]`."""
        weights = self._best.rules.copy()
        weights[rule] = NOTHING
        return [not verdict for verdict in self._verdicts(sentences, self._weigh(weights, BEST), 1)]

    def parse(self, text: Text) -> Tree:
        """The most probable tree, the same one each time. Raises `ParseError` if there is none."""
        rules = partial(self._rules, self._derive(text))
        return ParseTree(self.plain, self._shapes, rules, self._string(text), self.scan)

    def derivation(self, text: Text) -> list[int]:
        """The most probable leftmost derivation, as positions in `self.plain.rules`."""
        return self._rules(self._derive(text)).tolist()

    def log_count(self, text: Text) -> float:
        """The natural logarithm of the number of derivations."""
        return self._read(text, self._weigh(np.zeros(len(self.plain.rules)), COUNT))[1]

    def count(self, text: Text) -> int | float:
        """The exact number of derivations, or `math.inf` where a cycle gives no end of them."""
        size = self.log_count(text)
        if size == math.inf:
            return size
        if size < 12:
            return round(math.exp(size))
        if size > MAX_COUNT_DIGITS * math.log(10):
            raise LimitError(f"the count has over {MAX_COUNT_DIGITS:,} digits; use log_count")
        count, modulus, primes, codes = 0, 1, _primes(), self._codes(text)
        while math.log(modulus) < size + 1:  # the Chinese remainder theorem
            prime = next(primes)
            rest = int(self._fill(self._weigh(np.ones(len(self.plain.rules)), prime), None, codes)[1])
            count += modulus * ((rest - count) * pow(modulus, -1, prime) % prime)
            modulus *= prime
        return count

    def log_probability(self, text: Text) -> float:
        """The natural logarithm of the text's inside probability. A character class counts as one token."""
        return self._read(text, self._total)[1]

    def expected_uses(self, text: Text) -> np.ndarray:
        """How often each of `self.plain.rules` is used in the text's derivations, weighed by probability."""
        codes = self._codes(text)
        verdict = self._workspace.run(fill, self._flat, self._tables, self._total, codes, 0, True)[0]
        if not self._accepted(verdict):
            raise self._rejection(text)
        uses, empty_uses = np.zeros(len(self.plain.rules)), np.zeros(len(self.plain.names))
        add_uses(self._workspace.chart, self._tables, 0, uses, empty_uses)
        add_empty_uses(self._flat, self._tables, self._total, uses, empty_uses)
        return uses

    def work(self, text: Text) -> int:
        """The chart steps that recognising `text` takes: a measure of cost that no machine changes."""
        self._read(text, self._best)
        return int(self._workspace.chart.state[earley.STEPS])

    @cached_property
    def _best(self) -> Weights:
        return self._weigh(np.log(self.plain.probabilities), BEST)

    @cached_property
    def _total(self) -> Weights:
        return self._weigh(np.log(self.plain.probabilities), TOTAL)

    @cached_property
    def _shapes(self) -> tuple[Shapes, list[str]]:
        return tree_shapes(self.plain)

    @cached_property
    def _automaton(self) -> SlrAutomaton:
        return SlrAutomaton(self._flat, self._tables)

    @cached_property
    def _precedence(self) -> Precedence:
        return Precedence(self.grammar, self.plain)

    def _rules(self, derivation: Derivation | GlrParse) -> np.ndarray:
        rules = derivation.rules()
        return (
            np.array(self._precedence.regrouped(rules.tolist()), np.int32)
            if self._precedence.operators
            else rules
        )

    def _weigh(self, rules: np.ndarray, semiring: int) -> Weights:
        return weigh(self._flat, self._tables, rules, semiring)

    def _string(self, text: Text) -> str:
        try:
            return text if isinstance(text, str) else self.plain.join(text)
        except TypeError:
            message = f"a text is a string or a list of tokens, not {text!r:.60}; decode it first"
            raise GramloomError(message) from None

    def tokens(self, text: Text) -> Sequence[str]:
        """The text of each token that the parser reads. One that a lexer's layout adds is empty."""
        string = self._string(text)
        if not self.lexed:
            return self.plain.split(string)
        kinds, starts, ends = (part.tolist() for part in self.scan(string)[:3])
        return [string[start:end] if kind > DEDENT else "" for kind, start, end in zip(kinds, starts, ends)]

    def scan(self, text: str) -> Tokens:
        """The kinds and places of the tokens that the parser reads, for a grammar with a lexer."""
        if not self.lexed:
            raise GramloomError("this grammar has no lexer; `tokens` gives its characters or words")
        if self._contextual:
            read = self._contextual.read
            by_earley = EarleyParse(self._flat, self._workspace, partial(self._fill, self._best, None))
            return self._by_lr(read, text) or read(text, by_earley)
        return self.lexed.scanner.scan(text)

    def _split(self, characters: Batch) -> Batch:
        """With contextual lexing this is a guess, which is right wherever the parser accepts it."""
        if self.lexed:
            tokens = (self._contextual.guesser if self._contextual else self.lexed.scanner).scan_batch(
                characters
            )
            return Batch(tokens.kinds, tokens.offsets)
        if self.plain.tokens == "words":
            split_words(characters, self._words)
        return characters

    def _codes(self, text: Text) -> np.ndarray:
        if self._contextual:
            tokens = self.scan(self._string(text))
            return tokens.kinds if tokens.error is None else np.append(tokens.kinds, np.int32(ERROR))
        codes, starts = self._split(Batch.of_strings([self._string(text)]))
        return codes[: starts[1]]

    def _verdicts(self, texts: Iterable[Text], weights: Weights, jobs: int | None) -> list[bool]:
        """Threads take turns at Python, so there is no Python step for each string."""
        strings: list = texts if isinstance(texts, list) else list(texts)
        if countOf(map(type, strings), str) < len(strings):
            strings = list(map(self._string, strings))
        starts = np.fromiter(chain([0], map(len, strings)), np.int64, len(strings) + 1).cumsum()
        cuts = np.searchsorted(starts, np.arange(_SLICE_CHARS, starts[-1], _SLICE_CHARS)).tolist()
        long = np.flatnonzero(np.diff(starts) > _SLICE_CHARS)
        cuts += [*long.tolist(), *(long + 1).tolist()]
        verdicts = np.zeros(len(strings), np.int8)

        def alone(text: str) -> bool:
            return self.accepts(text) if weights is self._best else self._read(text, weights)[0]

        def judge(span: slice) -> None:
            if span.stop - span.start == 1:  # a long text, whose chart is compacted as it goes
                verdicts[span] = alone(strings[span.start])
                return
            own_starts = starts[span.start : span.stop + 1] - starts[span.start]
            batch = self._split(Batch(code_points("".join(strings[span])), own_starts))
            self._workspace.run(recognise_batch, self._flat, self._tables, weights, batch, verdicts[span])
            if TOO_AMBIGUOUS in verdicts[span]:
                raise _too_ambiguous(self._step_limit)
            if self._contextual:
                for at in span.start + np.flatnonzero(verdicts[span] != ACCEPTED):
                    verdicts[at] = alone(strings[at])

        with Threads(jobs) as threads:
            threads.map(judge, starmap(slice, pairwise(sorted({0, *cuts, len(strings)}))))
        return (verdicts == ACCEPTED).tolist()

    def _by_lr(
        self, work: Callable[[str, GlrParse], _Answer], text: str, tree: bool = False
    ) -> _Answer | None:
        """The answer of `work`, or None where Earley's parser is the better choice."""
        if len(text) < _SHORTEST_FOR_LR:
            return None
        self._chars_read += len(text)
        if self._chars_read < self._lr_from[tree]:
            return None
        try:
            return work(text, GlrParse(self._automaton, self._best.rules if tree else None))
        except UndecidedError:
            self._lr_from[tree] = self._chars_read + _CHARS_BEFORE_LR
            return None

    def _lr_accepts(self, text: str, parse: GlrParse) -> bool:
        if not self._contextual:
            return parse.accepts(self._codes(text))
        tokens = self._contextual.read(text, parse)
        return tokens.error is None and parse.accepts(tokens.kinds)

    def _read(self, text: Text, weights: Weights, derivation: Derivation | None = None) -> tuple[bool, float]:
        if not self._contextual:
            return self._fill(weights, derivation, self._codes(text))
        parse = partial(self._fill, weights, derivation)
        tokens = self._contextual.read(self._string(text), EarleyParse(self._flat, self._workspace, parse))
        if tokens.error is not None or self._workspace.chart.state[earley.POSITION] < len(tokens.kinds):
            return False, NOTHING
        return parse(tokens.kinds, True)

    def _fill(
        self, weights: Weights, derivation: Derivation | None, codes: np.ndarray, resume: bool = False
    ) -> tuple[bool, float]:
        arguments = self._flat, self._tables, weights, codes, derivation, resume
        verdict, value = self._workspace.run(parse_compacting, *arguments)
        return self._accepted(verdict), value

    def _accepted(self, verdict: int) -> bool:
        if verdict == TOO_AMBIGUOUS:
            raise _too_ambiguous(self._step_limit)
        return verdict == ACCEPTED

    def _derive(self, text: Text) -> Derivation | GlrParse:
        if parse := self._by_lr(lambda text, lr: self._lr_accepts(text, lr) and lr, self._string(text), True):
            return parse
        derivation = Derivation()
        if not self._read(text, self._best, derivation)[0]:
            raise self._rejection(text)
        return derivation

    def _rejection(self, text: Text) -> ParseError:
        """Why the text that was just parsed is not in the language."""
        position, string = int(self._workspace.chart.state[earley.POSITION]), self._string(text)
        expected = self._expected_after(self._codes(string)[:position])
        if not self.lexed:
            return ParseError(_explain(self.tokens(string), position, expected), position, expected)
        found, where = self.lexed.describe(string, self.scan(string), position)
        return ParseError(_explain(string, where, expected, found), position, expected)

    def _expected_after(self, prefix: np.ndarray) -> tuple[str, ...]:
        may_end, _ = self._fill(self._best, None, np.append(prefix, np.int32(ANY)))
        chart = self._workspace.chart
        dots = chart.nodes["dot"][chart.scans[: chart.state[earley.SCANS]]]
        terminals = map(self._encoding.terminal, set(self._flat.symbols[dots].tolist()))
        shown = map(self.lexed.name_of if self.lexed else Notation().symbol, terminals)
        return (*sorted(shown), *["the end"] * may_end)


@jit_bare
def recognise_batch(
    chart: Chart, grammar: FlatGrammar, tables: Tables, weights: Weights, batch: Batch, verdicts: np.ndarray
) -> None:
    for index in range(len(verdicts)):
        tokens = batch.codes[batch.starts[index] : batch.starts[index + 1]]
        verdicts[index] = fill(chart, grammar, tables, weights, tokens, 0, False)[0]


def _too_ambiguous(limit: int) -> LimitError:
    return TooAmbiguousError(f"parsing a text takes over {limit:,} steps; make the grammar less ambiguous")


def _primes() -> Iterator[int]:
    """Primes whose squares fit an int64, largest first."""
    divisors = np.arange(3, 1 << 16, 2)
    return (number for number in range((1 << 31) - 1, 1 << 30, -2) if (number % divisors).all())


def _explain(tokens: Sequence[str], position: int, expected: tuple[str, ...], found: str = "") -> str:
    if position < len(tokens):
        found = found or f"unexpected {quote(tokens[position])}"
    found = found or "the text ends too soon"
    if isinstance(tokens, str):
        line, begin = tokens.count("\n", 0, position) + 1, tokens.rfind("\n", 0, position) + 1
        where = f"line {line}, column {position - begin + 1}"
        before, after = tokens[begin:position], tokens[position:].partition("\n")[0]
    else:
        where = f"word {position + 1}"
        before, after = "".join(f"{word} " for word in tokens[:position]), " ".join(tokens[position:])
    before, after = ("".join(c if c.isprintable() else " " for c in s) for s in (before[-50:], after[:25]))
    choices = listed(expected, _EXPECTED_SHOWN)
    return f"{found} at {where}; expected {choices}\n  {before}{after}\n  {' ' * len(before)}^"
