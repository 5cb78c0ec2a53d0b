"""The total weight of a grammar's derivations of each length, and its gradient.

Each non-terminal is a power series in the length. A rule is its weight, times a shift for its terminals,
times the product of its non-terminals' series. Products are built in pairs, each a row of the table.
"""

from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import FlatGrammar
from gramloom.runtime.jit import jit, jit_inline, jit_sums

_MAX_ROUNDS = 10_000  # sums over a cycle converge slowly where its weight is near 1


class Series(NamedTuple):
    """Rows are the non-terminals, then the constant 1, then the products."""

    heads: np.ndarray
    rows: np.ndarray  # for each rule, the row of the product of its non-terminals
    shifts: np.ndarray  # for each rule, its number of terminals
    factors: np.ndarray  # for each product row, its first non-terminal and the row of the rest
    one: int


@jit
def build_series(grammar: FlatGrammar) -> Series:
    one = len(grammar.head_starts) - 1
    rows, shifts = np.zeros(len(grammar.heads), np.int32), np.zeros(len(grammar.heads), np.int32)
    factors = np.zeros((one + 1 + len(grammar.symbols), 2), np.int32)
    count = one + 1
    for rule in range(len(rows)):
        row = one
        for dot in range(grammar.rule_starts[rule + 1] - 2, grammar.rule_starts[rule] - 1, -1):
            symbol = grammar.symbols[dot]
            if symbol < 0:
                shifts[rule] += 1
            elif row == one:
                row = symbol
            else:
                factors[count, 0], factors[count, 1] = symbol, row
                row, count = count, count + 1
        rows[rule] = row
    return Series(grammar.heads, rows, shifts, factors[:count], one)


@jit_inline
def _dot(left: np.ndarray, row: int, begin: int, right: np.ndarray, other: int, at: int, count: int) -> float:
    total = 0.0
    for step in range(np.uint64(max(count, 0))):  # unsigned, or the check for negative indices stops SIMD
        total += left[row, np.uint64(begin) + step] * right[other, np.uint64(at) + step]
    return total


@jit
def _same_length_links(series: Series, weights: np.ndarray, totals: np.ndarray) -> tuple:
    """Where one row feeds another at the same length, and by what factor, given the empty derivations."""
    heads, rows, shifts, factors, one = series
    ends = np.zeros((2 * len(factors) + len(rows), 2), np.int32)
    gains = np.zeros(2 * len(factors) + len(rows))
    count = 0
    for row in range(one + 1, len(factors)):
        for side in range(2):
            if totals[factors[row, 1 - side], 0] > 0:
                ends[count, 0], ends[count, 1] = factors[row, side], row
                gains[count] = totals[factors[row, 1 - side], 0]
                count += 1
    for rule in range(len(rows)):
        if shifts[rule] == 0 and rows[rule] != one:
            ends[count, 0], ends[count, 1], gains[count] = rows[rule], heads[rule], weights[rule]
            count += 1
    return ends, gains[:count]


@jit_inline
def _spread(
    table: np.ndarray, length: int, fresh: np.ndarray, ends: np.ndarray, gains: np.ndarray, up: int
) -> None:
    """Pass the values of one length along the links, up or down, until nothing more moves."""
    for link in range(len(gains)):
        fresh[0, ends[link, 1 - up]] = table[ends[link, 1 - up], length]
        fresh[1, ends[link, up]] = 0.0
    for _ in range(_MAX_ROUNDS):
        moved = False
        for link in range(len(gains)):
            flow = gains[link] * fresh[0, ends[link, 1 - up]]
            if flow > 1e-16 * table[ends[link, up], length]:
                table[ends[link, up], length] += flow
                fresh[1, ends[link, up]] += flow
                moved = True
        if not moved:
            break
        for link in range(len(gains)):
            fresh[0, ends[link, 1 - up]] = fresh[1, ends[link, 1 - up]]
        for link in range(len(gains)):
            fresh[1, ends[link, up]] = 0.0


@jit
def _empty_totals(series: Series, weights: np.ndarray, totals: np.ndarray) -> None:
    heads, rows, shifts, factors, one = series
    totals[one, 0] = 1.0
    sums = np.zeros(one)
    for _ in range(_MAX_ROUNDS):
        for rule in range(len(rows)):
            if shifts[rule] == 0:
                sums[heads[rule]] += weights[rule] * totals[rows[rule], 0]
        settled = True
        for head in range(one):
            settled &= sums[head] <= totals[head, 0] * (1 + 1e-15)
            totals[head, 0], sums[head] = sums[head], 0.0
        for row in range(one + 1, len(factors)):
            totals[row, 0] = totals[factors[row, 0], 0] * totals[factors[row, 1], 0]
        if settled:
            break


@jit_sums
def length_totals(series: Series, weights: np.ndarray, longest: int) -> np.ndarray:
    """For each row and each length up to `longest`, the total weight of its derivations."""
    heads, rows, shifts, factors, one = series
    totals = np.zeros((len(factors), longest + 1))
    mirrored, fresh = np.zeros((one, longest + 1)), np.zeros((2, len(factors)))
    _empty_totals(series, weights, totals)
    ends, gains = _same_length_links(series, weights, totals)
    for length in range(1, longest + 1):
        for row in range(one + 1, len(factors)):
            first, rest = factors[row, 0], factors[row, 1]
            totals[row, length] = _dot(totals, rest, 1, mirrored, first, longest - length + 1, length - 1)
        for rule in range(len(rows)):
            if 0 < shifts[rule] <= length:
                totals[heads[rule], length] += weights[rule] * totals[rows[rule], length - shifts[rule]]
        _spread(totals, length, fresh, ends, gains, 1)
        for head in range(one):
            mirrored[head, longest - length] = totals[head, length]
    return totals


@jit_sums
def expected_uses(series: Series, weights: np.ndarray, totals: np.ndarray, strings: np.ndarray) -> np.ndarray:
    """Each rule's expected uses in a sample from non-terminal 0 with `strings[n]` strings of length n."""
    heads, rows, shifts, factors, one = series
    longest = len(strings) - 1
    outside, fresh = np.zeros((len(factors), longest + 1)), np.zeros((2, len(factors)))
    ends, gains = _same_length_links(series, weights, totals)
    for length in range(longest, -1, -1):
        if strings[length]:
            outside[0, length] += strings[length] / totals[0, length]
        for row in range(one + 1, len(factors)):
            for side in range(2):
                partner = factors[row, 1 - side]
                outside[factors[row, side], length] += _dot(
                    outside, row, length + 1, totals, partner, 1, longest - length
                )
        for rule in range(len(rows)):
            if 0 < shifts[rule] <= longest - length:
                outside[rows[rule], length] += weights[rule] * outside[heads[rule], length + shifts[rule]]
        _spread(outside, length, fresh, ends, gains, 0)
    uses = np.zeros(len(rows))
    for rule in range(len(rows)):
        span = longest + 1 - shifts[rule]
        uses[rule] = weights[rule] * _dot(outside, heads[rule], shifts[rule], totals, rows[rule], 0, span)
    return uses
