"""The scanning loop: the longest match at each place, and the tokens that line ends and indentation give.

It stops whenever it lacks a part of the automaton or room for its results, and can be resumed from there.
"""

from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.parsing.lexing.dfa import DEAD, DIRECT_CHARS, UNKNOWN, DfaTables
from gramloom.runtime.jit import jit_bare

# The kinds of token that every lexer numbers alike. LINE_END is a line end that gives no NEWLINE. The layout
# MARKED_END uses NEWLINE's number for the end of the text.
NEWLINE, INDENT, DEDENT, LINE_END, ERROR, START = range(6)

FREE, LINES, SOFT_LINES, INDENTATION, MARKED_END = range(5)
TOKEN, SKIP, MORE = range(3)
MAX_EMPTY_MATCHES = 100  # in a row; past this the modes are taken to go round in a circle
TAB_STOP = 8  # as in Python

# Why `scan` stopped.
DONE, NEEDS_ENTRY, NEEDS_MOVE, NEEDS_ROOM = range(4)

_RULE_FIELDS = "kind role priority joins ends_line nesting pop push_from push_to"
RULE = np.dtype([(name, "i4") for name in _RULE_FIELDS.split()])
# `begin` is where the token starts, which is before `at` after a rule whose role is MORE. `line` is where the
# line starts, or -1 once it has a token. `row` and `column` name the table entry that is lacking.
# `last` is where the last token ends. Unless they are 0, `entry` replaces the entry state while `last` equals
# `entry_at`, and scanning pauses after the first token that brings `count` to `pause`.
_CURSOR_FIELDS = (
    "text at begin count previous line nesting indents modes empty row column last entry entry_at pause"
)
CURSOR = np.dtype([(name, "i8") for name in _CURSOR_FIELDS.split()])


class Program(NamedTuple):
    rules: np.ndarray  # of RULE
    pushes: np.ndarray
    entries: np.ndarray  # for each mode, and twice the previous kind plus one at a line's start, a state
    layout: int
    fold_crlf: bool  # whether patterns read CR LF as one LF


class Output(NamedTuple):
    """The tokens of text i are those from `offsets[i]` up to `offsets[i + 1]`. Places count from its start."""

    kinds: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    offsets: np.ndarray
    stacks: np.ndarray  # a row of the open indentations, and a row of modes
    cursor: np.ndarray  # one CURSOR


@jit_bare
def scan(dfa: DfaTables, program: Program, texts: Batch, keep_skipped: bool, out: Output) -> int:
    moves, accepts, direct, cuts, columns = dfa
    rules, pushes, entries, layout, fold_crlf = program
    kinds, starts, ends, offsets, stacks, _ = out
    cursor, edge = out.cursor[0], moves.shape[1] - 1

    # Indices on the hot path are unsigned, which spares Numba's test for negative ones.
    def column_of(char: int) -> int:
        if char < DIRECT_CHARS:
            return direct[np.uint32(char)]
        low, high = 0, len(cuts) - 1
        while low < high:
            middle = (low + high + 1) >> 1
            if cuts[middle] <= char:
                low = middle
            else:
                high = middle - 1
        return columns[low]

    def emit(kind: int, start: int, end: int) -> None:
        count = np.uint64(cursor.count)
        kinds[count], starts[count], ends[count] = kind, start, end
        cursor.count += 1

    while cursor.text < len(offsets) - 1:
        text = texts.codes[texts.starts[cursor.text] : texts.starts[cursor.text + 1]]
        size, failed = len(text), False
        if not cursor.modes:
            cursor.at = cursor.begin = cursor.line = cursor.nesting = cursor.indents = cursor.last = 0
            cursor.previous, cursor.modes = START, 1
            stacks[0, 0] = stacks[1, 0] = 0
        while True:
            # One match gives at most a DEDENT for each open indentation, and three tokens more.
            if cursor.count + cursor.indents + 3 > len(kinds):
                return NEEDS_ROOM
            if max(cursor.indents + 2, cursor.modes + len(pushes)) > stacks.shape[1]:
                return NEEDS_ROOM
            start = cursor.at
            if failed or start == size:
                break
            if 0 < cursor.pause <= cursor.count and start == cursor.last:
                return DONE

            cursor.row = stacks[1, cursor.modes - 1]
            cursor.column = 2 * cursor.previous + (cursor.line >= 0)
            state = entries[np.uint64(cursor.row), np.uint64(cursor.column)]
            if cursor.entry and cursor.last == cursor.entry_at:
                state = cursor.entry
            if state == UNKNOWN or state >= len(moves):  # another thread may have replaced the tables
                return NEEDS_ENTRY
            at, best, end = start, -1, start
            column = column_of(text[np.uint64(start - 1)]) if start else edge
            while True:
                target = moves[np.uint32(state), np.uint32(column)]
                if target <= DEAD:
                    if target == DEAD:
                        break
                    cursor.row, cursor.column = state, column
                    return NEEDS_MOVE
                state, found = target, accepts[np.uint32(target), 0]
                # Most characters lie inside a name, a string or a comment, where the state stays the same.
                while at < size:
                    char = np.uint32(text[np.uint64(at)])
                    if (
                        char >= DIRECT_CHARS
                        or char == 13
                        or moves[np.uint32(state), np.uint32(direct[char])] != state
                    ):
                        break
                    at += 1
                if found >= 0:
                    stop = at
                    for _ in range(accepts[np.uint32(state), 1]):
                        pair = (
                            fold_crlf and 1 < stop <= size and text[stop - 1] == 10 and text[stop - 2] == 13
                        )
                        stop -= 2 if pair else 1
                    if stop > start or rules[found].pop or rules[found].push_to > rules[found].push_from:
                        gain = 1 if best < 0 else rules[found].priority - rules[best].priority
                        if gain > 0 or (gain == 0 and (stop > end or (stop == end and found < best))):
                            best, end = found, stop
                if at < size:
                    if text[np.uint64(at)] == 13 and fold_crlf and at + 1 < size and text[at + 1] == 10:
                        at += 1
                    column = column_of(text[np.uint64(at)])
                elif at == size:
                    column = edge
                else:
                    break
                at += 1
            if best < 0 or rules[best].pop >= cursor.modes + rules[best].push_to - rules[best].push_from:
                failed = True
                continue
            cursor.empty = cursor.empty + 1 if end == start else 0
            if cursor.empty > MAX_EMPTY_MATCHES:
                failed, cursor.empty = True, 0
                continue

            rule, begin = rules[np.uint32(best)], cursor.begin
            if rule.role == SKIP:
                line = -1
                if LINES <= layout <= INDENTATION and not rule.joins and not cursor.nesting:
                    for at in range(begin, end):
                        if text[at] == 10:
                            line = at + 1
                ends_line = line >= 0 and cursor.line < 0
                if ends_line:
                    emit(NEWLINE, begin, end if rule.kind == LINE_END else begin)
                    if layout != SOFT_LINES:
                        cursor.previous = NEWLINE
                if line >= 0:
                    cursor.line = line
                if keep_skipped and not (ends_line and rule.kind == LINE_END):
                    emit(rule.kind, begin, end)
            elif rule.role == TOKEN:
                if layout == INDENTATION and cursor.line >= 0:
                    width = _indentation(text, cursor.line, begin)
                    if width > stacks[0, cursor.indents]:
                        cursor.indents += 1
                        stacks[0, cursor.indents] = width
                        emit(INDENT, begin, begin)
                    while width < stacks[0, cursor.indents]:
                        cursor.indents -= 1
                        emit(DEDENT, begin, begin)
                    if width != stacks[0, cursor.indents]:
                        failed = True
                        continue
                if rule.ends_line and layout == SOFT_LINES and cursor.line < 0:
                    emit(NEWLINE, begin, begin)
                emit(rule.kind, begin, end)
                cursor.previous, cursor.line, cursor.last = rule.kind, -1, end
                cursor.nesting = max(0, cursor.nesting + rule.nesting)
            cursor.at = end
            if rule.role != MORE:
                cursor.begin = end
            cursor.modes = max(0, cursor.modes - rule.pop)
            for at in range(rule.push_from, rule.push_to):
                stacks[1, cursor.modes] = pushes[at]
                cursor.modes += 1

        if failed or cursor.begin < size:
            emit(ERROR, cursor.begin, cursor.begin)
        elif layout != FREE:
            if cursor.line < 0:
                emit(NEWLINE, size, size)
            for _ in range(cursor.indents):
                emit(DEDENT, size, size)
        cursor.text, cursor.modes = cursor.text + 1, 0
        offsets[cursor.text] = cursor.count
    return DONE


@jit_bare
def _indentation(text: np.ndarray, line: int, token: int) -> int:
    width = 0
    for at in range(line, token):
        if text[at] == 32:
            width += 1
        elif text[at] == 9:
            width += TAB_STOP - width % TAB_STOP
        elif text[at] == 12:  # a form feed starts the count again, as in Python
            width = 0
        else:
            break
    return width
