"""A grammar's description length, in nats: its rules, its weights, and the strings given both."""

import math
from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import Batch, FlatGrammar
from gramloom.induction.mdl.novelty import may_use, new_signatures
from gramloom.induction.mdl.prior import Prior, rule_nats
from gramloom.induction.mdl.tidy import flatten, rule_bounds, tidy
from gramloom.induction.mdl.weights import fit, log_shares
from gramloom.induction.rules import RULE_END
from gramloom.parsing.earley import ACCEPTED, STEPS, TOO_AMBIGUOUS, Chart, fill
from gramloom.parsing.forest import add_empty_uses, add_uses, best_derivation
from gramloom.parsing.inside_outside import scale_uses
from gramloom.parsing.semirings import BEST, NOTHING, TOTAL
from gramloom.parsing.tables import build_tables, weigh
from gramloom.runtime.jit import jit, widen

# Z(n) takes quadratic time, so with a longer string the lengths are not taken as given.
LONGEST_CONDITIONED = 256

# A string's further derivations count for a little less than they should, as ambiguity is slow and hard to read.
_AMBIGUITY_CREDIT = 0.9
_UNUSED = 1e-3


class Evidence(NamedTuple):
    """The strings that are scored, how often each counts, and what it costs to leave each unparsed."""

    strings: Batch
    repeats: np.ndarray
    prices: np.ndarray
    prior: Prior


class Assessment(NamedTuple):
    nats: float
    unfitted: float  # the cost with the rules' shares as their weights
    cells: np.ndarray
    counts: np.ndarray
    parsed: np.ndarray
    ambiguity: float  # the entropy of the derivations, given the strings
    steps: int


class Parent(NamedTuple):
    """What is known of the grammar that a candidate was made from. One with no rules stands for none."""

    cells: np.ndarray
    counts: np.ndarray
    keys: np.ndarray  # from `novelty.rule_keys`
    parsed: np.ndarray
    ambiguity: float
    doubtful: tuple[float, float]  # weights are fitted only where the unfitted cost is in this range
    most_steps: int


class Candidates(NamedTuple):
    """Grammars end to end: number i has the cells and the counts between rows i and i + 1 of `starts`."""

    cells: np.ndarray
    counts: np.ndarray
    starts: np.ndarray
    added: np.ndarray  # whether it has the parent's rules too
    reparsed: np.ndarray


@jit
def weight_nats(grammar: FlatGrammar, counts: np.ndarray) -> float:
    """What it costs not to know the weights beforehand, under a uniform prior on each head's shares."""
    nats = 0.0
    for head in range(len(grammar.head_starts) - 1):
        size, total = grammar.head_starts[head + 1] - grammar.head_starts[head], 0.0
        for count in counts[grammar.head_starts[head] : grammar.head_starts[head + 1]]:
            total += count
            nats += count * math.log(count + 1e-300) - math.lgamma(count + 1)
        if size:
            nats += math.lgamma(total + size) - math.lgamma(size) - total * math.log(total + 1e-300)
    return nats


@jit
def drop_derivable(chart: Chart, cells: np.ndarray, counts: np.ndarray, known: np.ndarray) -> bool:
    """Give a count of -1 to each rule that the others imply, and hand its uses on to them.

    `known` is a table of rules among which none is implied. Returns false if the grammar has a cycle, which no tidy
    grammar needs.
    """
    grammar = flatten(cells, len(counts), True)
    starts, _ = rule_bounds(cells, len(counts))
    tables = build_tables(grammar)
    for cyclic in tables.cyclic:
        if cyclic:
            return False
    weights = weigh(grammar, tables, np.full(len(grammar.heads), -1.0), BEST)
    signatures = new_signatures(cells, known)
    for rule in range(len(counts)):
        if not may_use(signatures, cells, starts[rule], starts[rule + 1]):
            continue
        head, body = widen(cells[starts[rule]]), cells[starts[rule] + 1 : starts[rule + 1] - 1]
        weights.rules[rule + head + 1] = NOTHING
        in_empty = tables.nullable[head] and weights.empty_rule[head] == rule + head + 1
        without = weigh(grammar, tables, weights.rules, BEST) if in_empty else weights
        if fill(chart, grammar, tables, without, body, head, False)[0] != ACCEPTED:
            weights.rules[rule + head + 1] = -1.0
            continue
        for used in best_derivation(chart, grammar, tables, without, head):
            if used != grammar.head_starts[grammar.heads[used]]:
                counts[used - grammar.heads[used] - 1] += counts[rule]
        counts[rule], weights = -1.0, without
    return True


@jit
def _accounts_for(cells: np.ndarray, counts: np.ndarray, evidence: Evidence, parsed: np.ndarray) -> bool:
    """Whether the counts could be those of derivations of the parsed strings."""
    starts, width = rule_bounds(cells, len(counts))
    balance = np.zeros(width + 1)  # the last entry is for the tokens
    for index in range(len(parsed)):
        repeats = parsed[index] * evidence.repeats[index]
        balance[0] += repeats
        balance[width] -= repeats * (evidence.strings.starts[index + 1] - evidence.strings.starts[index])
    for rule in range(len(counts)):
        balance[cells[starts[rule]]] -= counts[rule]
        for cell in cells[starts[rule] + 1 : starts[rule + 1] - 1]:
            balance[cell if cell < RULE_END else width] += counts[rule]
    for left in balance:
        if abs(left) > 0.05:
            return False
    return True


@jit
def _parse_rest(
    chart: Chart,
    grammar: FlatGrammar,
    rules: np.ndarray,
    evidence: Evidence,
    parsed: np.ndarray,
    wanted: np.ndarray,
    counts: np.ndarray,
    most_steps: int,
) -> tuple[float, int]:
    """Add the uses of the `wanted` strings, and mark those that parse.

    Returns their ambiguity, and the steps or -1 for too many.
    """
    if not len(wanted):
        return 0.0, 0
    tables = build_tables(grammar)
    weights = weigh(grammar, tables, rules, TOTAL)
    uses, empty_uses = np.zeros(len(counts)), np.zeros(len(tables.order))
    ambiguity, steps, start, strings = 0.0, 0, 0, evidence.strings
    for index in wanted:
        tokens = strings.codes[strings.starts[index] : strings.starts[index + 1]]
        verdict, inside = fill(chart, grammar, tables, weights, tokens, start, True)
        steps += chart.state[STEPS]
        if verdict == TOO_AMBIGUOUS or steps > most_steps:
            return 0.0, -1
        if verdict == ACCEPTED:
            # Counts are in units of this string's repeats while its uses are added.
            repeats = evidence.repeats[index]
            scale_uses(uses, empty_uses, 1 / repeats)
            add_uses(chart, tables, start, uses, empty_uses)
            scale_uses(uses, empty_uses, repeats)
            parsed[index] = True
            ambiguity += repeats * inside
    add_empty_uses(grammar, tables, weights, uses, empty_uses)
    for rule in range(len(counts)):
        counts[rule] += uses[rule]
        ambiguity -= uses[rule] * rules[rule]
    return ambiguity, steps


@jit
def _lengths(evidence: Evidence, parsed: np.ndarray) -> np.ndarray:
    """How many strings have each length, or nothing if lengths are not taken as given."""
    found, longest, strings = np.zeros(LONGEST_CONDITIONED + 1), 0, evidence.strings
    for index in range(len(parsed)):
        length = strings.starts[index + 1] - strings.starts[index]
        if length > LONGEST_CONDITIONED or not evidence.prior.lengths_given:
            return found[:0]
        if parsed[index]:
            found[length] += evidence.repeats[index]
            longest = max(longest, length)
    return found[: longest + 1]


@jit
def _worth_parsing(strings: Batch, known: np.ndarray, reuse: bool, signatures: np.ndarray) -> np.ndarray:
    """The strings that the parent, which parses those marked `known`, leaves in doubt."""
    wanted, count = np.zeros(len(known), np.int64), 0
    for index in range(len(known)):
        begin, end = strings.starts[index], strings.starts[index + 1]
        if not reuse if known[index] else may_use(signatures, strings.codes, begin, end):
            wanted[count] = index
            count += 1
    return wanted[:count]


@jit
def _same(cells: np.ndarray, others: np.ndarray) -> bool:
    same = len(cells) == len(others)
    for at in range(len(cells) if same else 0):
        same &= cells[at] == others[at]
    return same


@jit
def assess(
    chart: Chart, cells: np.ndarray, counts: np.ndarray, evidence: Evidence, parent: Parent, rounds: int
) -> Assessment:
    """Tidy a candidate and score it. One that turns out to be its parent again scores infinity.

    With no `rounds`, the strings that the parent parses are not parsed again if the counts still account for them.
    Otherwise all are parsed, up to `rounds` times while ambiguity leaves the weights in doubt.
    """
    prices, sharing = evidence.prices, evidence.prior.designed
    parsed = np.zeros(len(prices), np.bool_)
    cells, counts = tidy(cells, counts, sharing)
    if not drop_derivable(chart, cells, counts, parent.keys):
        return Assessment(math.inf, math.inf, cells, counts, parsed, 0.0, 0)
    for count in counts:
        if count < 0:
            cells, counts = tidy(cells, counts, sharing)
            break
    reuse = rounds == 0 and _accounts_for(cells, counts, evidence, parent.parsed)
    wanted = _worth_parsing(evidence.strings, parent.parsed, reuse, new_signatures(cells, parent.keys))
    grammar = flatten(cells, len(counts), False)
    weights = log_shares(grammar, counts, 0.5)
    nats = unfitted = ambiguity = math.inf
    steps = 0
    for _ in range(max(rounds, 1)):
        for index in range(len(parsed)):
            parsed[index] = reuse and parent.parsed[index]
        counts = counts if reuse else np.zeros(len(counts))
        ambiguity, steps = _parse_rest(
            chart, grammar, weights, evidence, parsed, wanted, counts, parent.most_steps
        )
        if steps < 0:
            return Assessment(math.inf, math.inf, cells, counts, parsed, 0.0, 0)
        ambiguity += reuse * parent.ambiguity
        unused = False
        for rule in range(len(counts)):
            if counts[rule] < _UNUSED:
                counts[rule], unused = -1.0, True
        if unused:
            cells, counts = tidy(cells, counts, sharing)
            grammar = flatten(cells, len(counts), False)
        if len(cells) and _same(cells, parent.cells):
            return Assessment(math.inf, math.inf, cells, counts, parsed, 0.0, 0)
        fixed = (
            rule_nats(grammar, evidence.prior) + weight_nats(grammar, counts) - _AMBIGUITY_CREDIT * ambiguity
        )
        for index in range(len(parsed)):
            fixed += 0.0 if parsed[index] else prices[index]
        low, high = parent.doubtful
        weights, least, first = fit(grammar, counts, _lengths(evidence, parsed), low - fixed, high - fixed)
        gain, nats, unfitted = nats - fixed - least, fixed + least, fixed + first
        if ambiguity < 0.5 + len(prices) / 50 or not gain > 0.3:
            break
    return Assessment(nats, unfitted, cells, counts, parsed, ambiguity, steps)


@jit
def assess_all(chart: Chart, candidates: Candidates, evidence: Evidence, parent: Parent) -> np.ndarray:
    """Each candidate's cost, and its unfitted cost. One call does many, so that threads seldom wait for Python."""
    costs = np.zeros((len(candidates.added), 2))
    for index in range(len(costs)):
        begin, end = candidates.starts[index], candidates.starts[index + 1]
        cells = _joined(parent.cells, candidates.added[index], candidates.cells[begin[0] : end[0]])
        counts = _joined(parent.counts, candidates.added[index], candidates.counts[begin[1] : end[1]])
        score = assess(chart, cells, counts, evidence, parent, widen(candidates.reparsed[index]))
        costs[index, 0], costs[index, 1] = score.nats, score.unfitted
    return costs


@jit
def _joined(first: np.ndarray, with_first: bool, second: np.ndarray) -> np.ndarray:
    size = len(first) * with_first
    joined = np.empty(size + len(second), first.dtype)
    for at in range(size):
        joined[at] = first[at]
    for at in range(len(second)):
        joined[size + at] = second[at]
    return joined
