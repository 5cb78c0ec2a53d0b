"""Bringing a candidate grammar into its normal form. Each rule's count of uses is carried along."""

import numpy as np

from gramloom.grammar.flat import FIRST_CLASS, STOP, FlatGrammar
from gramloom.induction.rules import FIRST_TERMINAL, RULE_END
from gramloom.runtime.jit import jit


@jit
def rule_bounds(cells: np.ndarray, rules: int) -> tuple[np.ndarray, int]:
    """Where each rule starts, and one more than the highest non-terminal."""
    starts, rule, width = np.zeros(rules + 1, np.int32), 0, 1
    for at in range(len(cells)):
        if cells[at] == RULE_END:
            rule += 1
            starts[rule] = at + 1
        elif cells[at] < RULE_END:
            width = max(width, cells[at] + 1)
    return starts, width


@jit
def tidy(cells: np.ndarray, counts: np.ndarray, sharing: bool) -> tuple[np.ndarray, np.ndarray]:
    """The same language with no duplicate or useless rule and no needless non-terminal, sorted by head.

    A rule with a negative count is dropped. With `sharing`, a sequence keeps its name where that saves symbols.
    """
    changed = True
    while changed:
        starts, width = rule_bounds(cells, len(counts))
        counts = _useful_counts(cells, starts, width, counts)
        cells, counts, changed = _inline(cells, starts, width, counts, sharing)
    return cells, counts


@jit
def _useful_counts(cells: np.ndarray, starts: np.ndarray, width: int, given: np.ndarray) -> np.ndarray:
    """The counts, with -1 for each rule that is a duplicate, derives nothing or cannot be reached."""
    counts, table = np.full(len(given), -1.0), np.full(2 * len(given) + 1, -1, np.int32)
    for rule in range(len(given)):
        begin, size = starts[rule], starts[rule + 1] - starts[rule]
        if given[rule] < 0 or (size == 3 and cells[begin] == cells[begin + 1]):
            continue
        key = 0
        for at in range(begin, begin + size):
            key = (key * 1_000_003 + cells[at]) & 0xFFFFFFFFFF
        slot = key % len(table)
        while table[slot] >= 0:
            other, same = starts[table[slot]], 0
            while same < size and cells[other + same] == cells[begin + same]:
                same += 1
            if same == size:
                break
            slot = (slot + 1) % len(table)
        if table[slot] < 0:
            table[slot], counts[rule] = rule, 0.0
        counts[table[slot]] += given[rule]

    productive, reached = np.zeros(width, np.bool_), np.zeros(width, np.bool_)
    level = np.zeros(len(given), np.int32)  # 1 once a rule is productive, 2 once it is reached too
    reached[0] = grew = True
    while grew:
        grew = False
        for rule in range(len(given)):
            head = cells[starts[rule]]
            if level[rule] == 0 and counts[rule] >= 0:
                at = starts[rule] + 1
                while cells[at] > RULE_END or (cells[at] < RULE_END and productive[cells[at]]):
                    at += 1
                if cells[at] == RULE_END:
                    level[rule], productive[head], grew = 1, True, True
            if level[rule] == 1 and reached[head]:
                level[rule], grew = 2, True
                for at in range(starts[rule] + 1, starts[rule + 1] - 1):
                    if cells[at] < RULE_END:
                        reached[cells[at]] = True
    for rule in range(len(given)):
        if level[rule] < 2:
            counts[rule] = -1.0
    return counts


@jit
def _inline(cells: np.ndarray, starts: np.ndarray, width: int, counts: np.ndarray, sharing: bool) -> tuple:
    """Write out the live rules by head, less the non-terminals with one rule or with one use as a whole body."""
    sizes, uses, only = np.zeros(width + 1, np.int32), np.zeros(width, np.int32), np.zeros(width, np.int32)
    for rule in range(len(counts)):
        if counts[rule] >= 0:
            sizes[cells[starts[rule]]] += 1
            only[cells[starts[rule]]] = rule
            for at in range(starts[rule] + 1, starts[rule + 1] - 1):
                if cells[at] < RULE_END:
                    uses[cells[at]] += 1

    name = np.zeros(width, np.int32)
    for head in range(width):
        name[head] = head
    merged = -1
    for rule in range(len(counts)):
        head, child = cells[starts[rule]], cells[starts[rule] + 1]
        whole = counts[rule] >= 0 and starts[rule + 1] - starts[rule] == 3 and 0 < child < RULE_END
        if whole and (uses[child] == 1 or (head == 0 and sizes[0] == 1)):
            name[child], merged = head, rule
            break

    # One level at a time: a body that is itself to be inlined waits for the next round.
    gone, room, waiting = np.zeros(width, np.bool_), len(cells), False
    needless = np.zeros(width, np.bool_)
    for head in range(1, width if merged < 0 else 0):
        length = starts[only[head] + 1] - starts[only[head]] - 2 if sizes[head] == 1 else 0
        needless[head] = sizes[head] == 1 and not (sharing and (uses[head] - 1) * (length - 1) > 1)
    for head in range(width):
        if needless[head]:
            gone[head] = waiting = True
            for at in range(starts[only[head]] + 1, starts[only[head] + 1] - 1):
                gone[head] &= not (cells[at] < RULE_END and needless[cells[at]])
            room += uses[head] * (starts[only[head] + 1] - starts[only[head]])

    place, order, kept = np.zeros(width + 1, np.int32), np.zeros(len(counts), np.int32), 0
    for head in range(width):
        place[head + 1] = place[head] + sizes[head]
    for rule in range(len(counts)):
        if counts[rule] >= 0:
            order[place[cells[starts[rule]]]] = rule
            place[cells[starts[rule]]] += 1
    out, out_counts, size = np.zeros(room, np.int32), np.zeros(len(counts)), 0
    for rule in order[: place[width]]:
        if gone[cells[starts[rule]]]:
            continue
        for cell in cells[starts[rule] : starts[rule + 1]]:
            if cell < RULE_END and gone[cell]:
                for at in range(starts[only[cell]] + 1, starts[only[cell] + 1] - 1):
                    out[size] = cells[at]
                    size += 1
            else:
                out[size] = name[cell] if cell < RULE_END else cell
                size += 1
        out_counts[kept] = counts[rule]
        kept += 1
    return out[:size], out_counts[:kept], waiting or merged >= 0


@jit
def flatten(cells: np.ndarray, rules: int, marked: bool) -> FlatGrammar:
    """The parser's form of rules that are sorted by head. A token's code is its cell.

    With `marked`, each non-terminal gets a first rule that matches its own cell as a token, so that rule
    bodies can be parsed; rule r of head h is then rule r + h + 1. A cell past all tokens matches any token.
    """
    starts, width = rule_bounds(cells, rules)
    total = rules + width * marked
    symbols = np.full(len(cells) - rules + 2 * width * marked, STOP, np.int32)
    heads, rule_starts = np.zeros(total, np.int32), np.zeros(total + 1, np.int32)
    head_starts, rule, made, size = np.zeros(width + 1, np.int32), 0, 0, 0
    for head in range(width):
        if marked:
            symbols[size], heads[made] = ~head, head
            size, made = size + 2, made + 1
            rule_starts[made] = size
        while rule < rules and cells[starts[rule]] == head:
            for cell in cells[starts[rule] + 1 : starts[rule + 1] - 1]:
                symbols[size] = ~cell if cell >= FIRST_TERMINAL else cell
                size += 1
            heads[made] = head
            size, made, rule = size + 1, made + 1, rule + 1
            rule_starts[made] = size
        head_starts[head + 1] = made
    class_starts, ranges = np.zeros(2, np.int32), np.zeros((1, 2), np.int32)
    class_starts[1], ranges[0, 1] = 1, FIRST_CLASS
    return FlatGrammar(symbols, heads, rule_starts, head_starts, class_starts, ranges)
