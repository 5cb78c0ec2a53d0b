"""Every match of a grammar in a longer text: the leftmost, and of those the longest, as `grep -o` finds them.

The chart parser is started at each place, and stops at the first token that fits nothing. That is linear unless
attempts keep failing late. If they do, one backward pass of a finite automaton rules out the places that cannot work.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gramloom.grammar.analysis import children, components
from gramloom.grammar.flat import FIRST_CLASS, STOP, FlatGrammar
from gramloom.grammar.model import Body, CharClass, Grammar, Group, Literal, NonTerminal, Repeat
from gramloom.parsing.earley import CONSTITUENT, NODES, POSITION, Chart, fill
from gramloom.parsing.lexing.kernel import DEDENT
from gramloom.parsing.parser import Parser
from gramloom.parsing.tables import END, Tables, Weights, token_bit
from gramloom.runtime.jit import jit_bare

_SLICE_TOKENS = 1 << 18  # read in one call of the kernel; Ctrl-C is seen between calls
_WASTE = 8  # times the text's length may be read in all, before the backward pass is worth its cost
_FIRST_WINDOW = 1 << 12  # characters given to a lexer; more follow for as long as the parser wants them
_LONGEST_TOKEN = 1 << 16  # a place where no token ends within this many characters has none


class Match(NamedTuple):
    """`text` is the searched text from `start` up to `end`. Its `line` and `column` count from 1."""

    text: str
    start: int
    end: int
    line: int
    column: int


def find(grammar: Grammar, text: str) -> list[Match]:
    """Every sentence of a grammar in a longer text. Matches are not empty, and do not overlap.

    Args:
        grammar: The grammar. If it has a lexer or is over words, a match starts and ends with a whole word.
        text: The text to search.
    """
    return Finder(grammar).find(text)


class Finder(Parser):
    """`find`, for many texts."""

    def __init__(self, grammar: Grammar) -> None:
        super().__init__(grammar)
        viable, (word, mask) = self._tables.viable, token_bit(END)
        viable[viable[:, word] & np.uint64(mask) != 0] = ~np.uint64(0)  # any token may follow a match

    def find(self, text: str) -> list[Match]:
        matches, line, line_start, counted = [], 1, 0, 0
        for start, end in self._lexed_spans(text) if self.lexed else self._spans(text):
            if breaks := text.count("\n", counted, start):
                line, line_start = line + breaks, text.rfind("\n", counted, start) + 1
            matches.append(Match(text[start:end], start, end, line, start - line_start + 1))
            counted = start
        return matches

    def _search(self, codes: np.ndarray, may_start: np.ndarray, begin: int) -> tuple[np.ndarray, int, int]:
        """Some matches from `begin` on, the place to go on from, and the number of tokens read."""
        found = np.empty((min(len(may_start), _SLICE_TOKENS) + 1, 2), np.int64)
        arguments = self._flat, self._tables, self._best, codes, may_start, begin, found
        count, reached, read = self._workspace.run(_search, *arguments)
        return found[:count], reached, read

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        codes = self._codes(text)
        words = [word.span() for word in re.finditer(r"\S+", text)] if self.plain.tokens == "words" else None
        may_start, position, allowance = np.ones(len(codes), bool), 0, _WASTE * len(codes) + _SLICE_TOKENS
        while position < len(codes):
            found, position, read = self._search(codes, may_start, position)
            for first, end in found.tolist():
                yield (words[first][0], words[end - 1][1]) if words else (first, end)
            if 0 <= allowance < read:
                may_start = _Backwards(self._flat, components(children(self.plain))).starts(codes)
            allowance -= read

    def _lexed_spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Each attempt cuts its own tokens, or an apostrophe in the text around could open a string."""
        firsts = _first_characters(self.grammar)
        ranges = "".join(f"{re.escape(chr(low))}-{re.escape(chr(high))}" for low, high in firsts.ranges)
        candidates, position = re.compile(rf"(?!(?<=\w)\w|\s)[{ranges}]", re.IGNORECASE), 0
        while ranges and (candidate := candidates.search(text, position)):
            start, window = candidate.start(), _FIRST_WINDOW
            while True:
                kinds, starts, ends, error = self.scan(text[start : start + window])
                found, _, read = self._search(kinds, np.ones(1, bool), 0)
                # The window may have cut the last token short, and the layout adds tokens after that.
                if start + window >= len(text) or np.count_nonzero(kinds[read:] > DEDENT):
                    break
                if error is not None and window > error + _LONGEST_TOKEN:
                    break
                window *= 2 if error is None else 32
            own = np.flatnonzero(kinds[: found[0, 1] if len(found) else 0] > DEDENT)
            position = start + (int(ends[own[-1]]) if len(own) else 1)
            if len(own):
                yield start + int(starts[own[0]]), position


@jit_bare
def _search(
    chart: Chart,
    grammar: FlatGrammar,
    tables: Tables,
    weights: Weights,
    tokens: np.ndarray,
    may_start: np.ndarray,
    position: int,
    found: np.ndarray,
) -> tuple[int, int, int]:
    count = read = 0
    while position < len(may_start) and read < _SLICE_TOKENS:
        longest = 0
        if may_start[position]:
            fill(chart, grammar, tables, weights, tokens[position:], 0, False)
            read += chart.state[POSITION] + 1
            for node in chart.nodes[: chart.state[NODES]]:
                if node.slot == CONSTITUENT and node.call == 0:
                    longest = max(longest, node.next)
        if longest:
            found[count, 0], found[count, 1] = position, position + longest
            count += 1
        position += max(longest, 1)
    return count, position, read


class _Backwards:
    """A lazily built automaton for a regular superset of the language, read from right to left.

    An item is a dot, with the dots to return to. A recursive call pushes none, so it may return to any caller.
    """

    def __init__(self, grammar: FlatGrammar, parts: list[int]) -> None:
        self._symbols, self._parts = grammar.symbols.tolist(), parts
        self._heads = np.repeat(grammar.heads, np.diff(grammar.rule_starts)).tolist()
        self._classes = np.split(grammar.ranges, grammar.class_starts[1:-1])
        self._ends: dict[int, list[int]] = defaultdict(list)
        self._recursive_calls: dict[int, list[int]] = defaultdict(list)
        for dot, (symbol, head) in enumerate(zip(self._symbols, self._heads)):
            if symbol == STOP:
                self._ends[head].append(dot)
            elif symbol >= 0 and parts[symbol] == parts[head]:
                self._recursive_calls[symbol].append(dot)

    def starts(self, codes: np.ndarray) -> np.ndarray:
        """For each token, whether a match may start there."""
        entry = {(dot, ()) for dot in self._ends[0]}
        numbers: dict[tuple[frozenset, bool], int] = {self._closure(entry): 0}
        states, moves, state, found = list(numbers), dict[tuple[int, int], int](), 0, []
        for code in reversed(codes.tolist()):
            if (state, code) not in moves:
                moved = {(dot - 1, stack) for dot, stack in states[state][0] if self._matches(dot - 1, code)}
                target = self._closure(moved | entry)[0], self._closure(moved)[1]
                if target not in numbers:
                    numbers[target] = len(states)
                    states.append(target)
                moves[state, code] = numbers[target]
            state = moves[state, code]
            found.append(states[state][1])
        return np.array(found[::-1], bool)

    def _matches(self, dot: int, code: int) -> bool:
        wanted = ~self._symbols[dot]
        return (
            any(low <= code <= high for low, high in self._classes[wanted - FIRST_CLASS])
            if wanted >= FIRST_CLASS
            else wanted == code
        )

    def _closure(self, items: set) -> tuple[frozenset, bool]:
        """The items after a terminal that these lead to, and whether they lead to the start of a sentence."""
        seen, pending, waiting, complete = set(items), list(items), [], False
        while pending:
            dot, stack = item = pending.pop()
            before, head, following = self._symbols[dot - 1], self._heads[dot], []
            if before == STOP:
                following = [(call, stack) for call in self._recursive_calls[head]]
                if stack and self._symbols[stack[-1]] == head:
                    following.append((stack[-1], stack[:-1]))
                complete |= head == 0 and not stack
            elif before >= 0:
                pushed = stack if self._parts[before] == self._parts[head] else (*stack, dot - 1)
                following = [(end, pushed) for end in self._ends[before]]
            else:
                waiting.append(item)
            pending += (new := [each for each in following if each not in seen])
            seen.update(new)
        return frozenset(waiting), complete


def _first_characters(grammar: Grammar) -> CharClass:
    """The characters with which a sentence may start, and perhaps some more."""
    assert grammar.lexer
    bodies = {name: [rule.pattern for rule in rules] for name, rules in grammar.lexer.definitions.items()}
    bodies |= {name: [rule.body for rule in rules] for name, rules in grammar.alternatives.items()}
    ranges: set[tuple[int, int]] = set()
    may_be_empty: dict[str, bool] = {grammar.start: False}

    def visit(body: Body) -> bool:
        """Whether it may be empty."""
        for symbol in body:
            empty = True
            match symbol:
                case Literal(text) if text:
                    ranges.add((ord(text[0]), ord(text[0])))
                    empty = False
                case CharClass():
                    ranges.update(symbol.ranges)
                    empty = False
                case Group(options):
                    empty = any([*map(visit, options)])
                case Repeat(item, least):
                    empty = visit((item,)) or not least
                case NonTerminal(name):
                    empty = may_be_empty.setdefault(name, False)
            if not empty:
                return False
        return True

    before = None
    while before != may_be_empty:
        before = dict(may_be_empty)
        for name in before:
            may_be_empty[name] = any([*map(visit, bodies.get(name, [()]))])
    more = [rule.pattern for rule in grammar.lexer.rules if rule.role == "more"]
    return CharClass.of([(0, 0x10FFFF)] if more else ranges)
