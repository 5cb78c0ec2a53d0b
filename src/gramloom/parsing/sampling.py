"""Random sentences: by the rules' weights, or uniformly over the derivations of a length."""

import math
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.grammar.analysis import checked, longest
from gramloom.grammar.flat import FIRST_CLASS, Batch, Encoding, FlatGrammar
from gramloom.grammar.model import Grammar
from gramloom.grammar.plain import PlainGrammar
from gramloom.parsing.boltzmann import SPREAD, length_tickets, tuned_weights, weights_leave_size_open
from gramloom.parsing.covering import cover
from gramloom.parsing.lengths import Series, build_series, length_totals
from gramloom.parsing.limits import MAX_SENTENCE, checked_lengths, require_short_sentence
from gramloom.parsing.spelling import Speller
from gramloom.parsing.tables import build_tables
from gramloom.runtime.jit import jit, jit_bare
from gramloom.runtime.seeds import below, kernel_seed, start_stream, uniform

MAX_SENTENCES = 100_000_000
_USUAL_CAP = 1_000  # by weight, sentences longer than this are drawn again
_ATTEMPTS = 200  # at one sentence, before the weights are taken never to end it
_LEAST_DRAWN = 50  # at a time, where some may have to be drawn again
_NEVER = 1e-50  # a rule of weight 0 has less than this, unless all those of its head weigh 0
_SLICE_TOKENS = 1 << 20  # Ctrl-C is seen between slices
_COVER_EVERY = 5  # so that rare rules show early, and most sentences stay random
_WIDE_CLASS = 200  # members; more than an alphabet has


class _Odds(NamedTuple):
    """How rules are chosen. By weight alone, `totals` and `lengths` are empty."""

    weights: np.ndarray
    totals: np.ndarray
    lengths: np.ndarray  # those to choose from
    least: np.ndarray  # each non-terminal's least length
    closing: np.ndarray  # and a rule that gives it
    cap: int


def sample(
    grammar: Grammar,
    n: int,
    seed: int = 0,
    *,
    length: int | tuple[int, int] | None = None,
    weighted: bool = False,
) -> list[str]:
    """`n` random sentences.

    A grammar that has no weights would give mostly its shortest sentences, so its lengths are evened out, and every
    fifth sentence is one of `cover`'s until these run out. One that has weights is sampled by them. But if its rules
    nest and it has options or repetitions, which carry no weight, its lengths are evened out too.

    Args:
        grammar: The grammar.
        n: How many sentences.
        seed: The seed of every random choice.
        length: A number of tokens or an inclusive range. Each length that has a sentence is equally likely, and so
            is each derivation of that length. A rule of weight 0 is avoided where it can be.
        weighted: Follow the weights exactly, even if they are all equal, and also within a `length`.
    """
    if not 0 <= n <= MAX_SENTENCES:
        raise GramloomError(f"cannot sample {n:,} sentences; ask for 0 to {MAX_SENTENCES:,}")
    if not grammar.lexer:
        return _Sampler(grammar, length, weighted).draw(seed, 0, n)
    speller = Speller(grammar)
    sampler = _Sampler(speller.over_kinds, length, weighted)
    texts: list[str] = []
    drawn = 0
    while len(texts) < n:
        if drawn > _ATTEMPTS * (len(texts) + 1):
            message = "hardly any sentence can be written so that it reads back as the same tokens"
            raise GramloomError(f"{message}; check the token rules and the layout", Place(grammar.source))
        sentences = sampler.draw(seed, drawn, drawn + max(n - len(texts), _LEAST_DRAWN))
        spelled = (speller.spell(sentence, seed, drawn + at) for at, sentence in enumerate(sentences))
        texts += islice((text for text in spelled if text is not None), n - len(texts))
        drawn += len(sentences)
    return texts


class _Sampler:
    def __init__(self, grammar: Grammar, length: int | tuple[int, int] | None, weighted: bool) -> None:
        plain = checked(grammar)
        require_short_sentence(plain)
        self._encoding = Encoding(plain)
        self._series = build_series(self._encoding.flat)
        self._odds = _by_weight(plain)
        self._covering: list[str] = []
        if length is None:
            if weighted or longest(plain) < math.inf:
                return
            if not grammar.weighted:
                self._odds = _evened_out(plain, self._series, self._odds, tuned_weights(plain))
                with suppress(LimitError):
                    self._covering = cover(grammar)
            elif weights_leave_size_open(grammar, plain):
                self._odds = _evened_out(plain, self._series, self._odds, None)
            return
        low, high = checked_lengths(length)
        # A cycle gives infinitely many derivations, among which there is no uniform choice.
        weighted = weighted or bool(build_tables(self._encoding.flat).cyclic.any())
        weights = self._odds.weights if weighted else np.ones(len(plain.rules))
        avoided = (self._odds.weights < _NEVER) & np.array([not rule.weight for rule in plain.rules])
        odds = _by_length(self._series, self._odds._replace(weights=weights * ~avoided), low, high)
        if avoided.any() and not len(odds.lengths):
            odds = _by_length(self._series, self._odds._replace(weights=weights), low, high)
        if not len(odds.lengths):
            message = (
                f"no sentence has from {low} to {high} tokens; the shortest has {plain.shortest[0][0]:,}"
            )
            raise GramloomError(message, Place(plain.source))
        self._odds = odds

    def draw(self, seed: int, begin: int, end: int) -> list[str]:
        """The sentences numbered from `begin` up to `end`."""
        sentences: list[str] = []
        while (done := begin + len(sentences)) < end:
            batch = _draw(self._encoding.flat, self._series, self._odds, kernel_seed(seed), done, end)
            if len(batch.starts) == 1:
                raise LimitError("a derivation grows without end; remove the grammar's empty repetitions")
            sentences += self._encoding.decode(batch)
        for at, sentence in zip(range(_COVER_EVERY - 1, end, _COVER_EVERY), self._covering):
            if at >= begin:
                sentences[at - begin] = sentence
        return sentences


def _by_weight(plain: PlainGrammar) -> _Odds:
    least = np.array([min(length, 4 * MAX_SENTENCE) for length, _ in plain.shortest], np.int64)
    closing = np.array([rule for _, rule in plain.shortest], np.int64)
    cap = int(2 * least[0]) + _USUAL_CAP
    return _Odds(np.array(plain.probabilities), np.zeros((0, 0)), np.zeros(0, np.int64), least, closing, cap)


def _evened_out(plain: PlainGrammar, series: Series, odds: _Odds, tuned: np.ndarray | None) -> _Odds:
    cap = int(odds.least[0]) + SPREAD
    if cap > _USUAL_CAP:
        return odds  # the table of lengths takes quadratic time
    weights = odds.weights if tuned is None else tuned
    totals = length_totals(series, weights, cap)
    lengths = length_tickets(totals[0], nested=tuned is not None)
    return odds._replace(weights=weights, totals=totals, lengths=lengths, cap=cap) if len(lengths) else odds


def _by_length(series: Series, odds: _Odds, low: int, high: int) -> _Odds:
    # A factor for each token leaves the odds within a length alone, and keeps the totals inside a float.
    weights, reach = odds.weights, 16
    while True:
        totals = length_totals(series, weights, min(reach, high))
        if reach >= high:
            break
        top = totals[0, reach // 2 :].max() or totals[:, reach // 2 :].max() or 1.0
        weights, reach = weights * top ** (-series.shifts / reach), 2 * reach
    if not np.isfinite(totals[0]).all():
        raise LimitError("the grammar has too many derivations to weigh; sample without a length")
    lengths = low + np.flatnonzero(totals[0, low:])
    return odds._replace(weights=weights, totals=totals, lengths=lengths, cap=high)


@jit
def _draw(grammar: FlatGrammar, series: Series, odds: _Odds, seed: np.uint64, begin: int, end: int) -> Batch:
    """Sentences `begin` up to `end`, or as many of them as fill one slice."""
    symbols, _, rule_starts, head_starts, class_starts, ranges = grammar
    weights, totals, lengths, least, closing, cap = odds
    _, rows, shifts, factors, one = series
    end = min(end, begin + _SLICE_TOKENS)
    codes, starts = np.empty(_SLICE_TOKENS + cap + 1, np.int32), np.zeros(end - begin + 1, np.int64)
    max_steps = 100 * (cap + len(symbols))
    stack = np.empty((max_steps + 2, 3), np.int32)  # the next dot, and the row and length of what is left
    stream = np.zeros(1, np.uint64)
    growth = np.zeros(len(rows), np.int64)  # what a rule adds to the least length of its head
    for rule in range(len(rows)):
        growth[rule] = shifts[rule] - least[grammar.heads[rule]]
        for dot in range(rule_starts[rule], rule_starts[rule + 1]):
            growth[rule] += least[symbols[dot]] if symbols[dot] >= 0 else 0

    def choose_rule(head: int, length: int) -> int:
        left, chosen = uniform(stream) * (totals[head, length] if len(lengths) else 1.0), closing[head]
        for rule in range(head_starts[head], head_starts[head + 1]):
            share = weights[rule]
            if len(lengths):
                share *= totals[rows[rule], length - shifts[rule]] if shifts[rule] <= length else 0.0
            if share > 0:
                left, chosen = left - share, rule
                if left < 0:
                    break
        return chosen

    def choose_split(row: int, length: int) -> int:
        left, chosen = uniform(stream) * totals[row, length], 0
        for step in range(length + 1):
            part = length - (step >> 1) if step & 1 else step >> 1  # the odds lie mostly at the two ends
            share = totals[factors[row, 0], part] * totals[factors[row, 1], length - part]
            if share > 0:
                left, chosen = left - share, part
                if left < 0:
                    break
        return chosen

    done = attempt = 0
    while begin + done < end and starts[done] < _SLICE_TOKENS and attempt <= _ATTEMPTS:
        if attempt == 0:
            start_stream(stream, seed, begin + done)
        length = lengths[below(stream, len(lengths))] if len(lengths) else 0
        head, size, promised, depth, steps, dot, row, left = 0, starts[done], least[0], 0, 0, -1, 0, 0
        while steps < max_steps:
            if head >= 0:
                rule = choose_rule(head, length)
                if not len(lengths):
                    # Weights that almost never end a sentence are overruled on the last attempt.
                    if attempt == _ATTEMPTS and (promised + growth[rule] > cap or 2 * steps > max_steps):
                        rule = closing[head]
                    promised += growth[rule]
                    if promised > cap:
                        break
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = dot, row, left
                dot, row, left = rule_starts[rule], rows[rule], length - shifts[rule]
                head, depth, steps = -1, depth + 1, steps + 1
            symbol, dot = symbols[dot], dot + 1
            if symbol >= 0:
                head, length = symbol, left
                if len(lengths) and row > one:
                    length = choose_split(row, left)
                    row, left = factors[row, 1], left - length
            elif ~symbol < FIRST_CLASS + len(class_starts):
                code = ~symbol
                if code >= FIRST_CLASS:
                    number = code - FIRST_CLASS
                    code = _choose_char(ranges, class_starts[number], class_starts[number + 1], stream)
                codes[size] = code
                size += 1
            else:
                depth -= 1
                dot, row, left = stack[depth, 0], stack[depth, 1], stack[depth, 2]
                if depth == 0:
                    done, attempt = done + 1, -1
                    starts[done] = size
                    break
        attempt += 1
    return Batch(codes[: starts[done]], starts[: done + 1])


@jit
def _choose_char(ranges: np.ndarray, begin: int, end: int, stream: np.ndarray) -> int:
    """A member of a class. One such as [^"] is nearly all unassigned code points, so letters are favoured."""
    low, high = 0, FIRST_CLASS
    size = _members(ranges, begin, end, low, high)
    if size > _WIDE_CLASS or _members(ranges, begin, end, 1, 8):  # or it holds control characters
        point = uniform(stream)
        if point < 0.6 and _members(ranges, begin, end, 97, 122):
            low, high = 97, 122
        elif 0.98 < point < 0.995 and _members(ranges, begin, end, 0xC0, 0x17F):
            low, high = 0xC0, 0x17F
        elif point < 0.995 and _members(ranges, begin, end, 32, 126):
            low, high = 32, 126
        size = _members(ranges, begin, end, low, high)
    left, code = below(stream, size), 0
    for span in range(begin, end):
        if left >= 0:
            code = max(ranges[span, 0], low) + left
            left -= max(0, min(ranges[span, 1], high) - max(ranges[span, 0], low) + 1)
    return code


@jit_bare
def _members(ranges: np.ndarray, begin: int, end: int, low: int, high: int) -> int:
    """How many members of a class lie from `low` to `high`."""
    count = 0
    for span in range(begin, end):
        count += max(0, min(ranges[span, 1], high) - max(ranges[span, 0], low) + 1)
    return count
