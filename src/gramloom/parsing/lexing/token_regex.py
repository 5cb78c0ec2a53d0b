"""The texts that read as one token, as a plain regular expression: no keywords, laziness or look-arounds.

They are read off the lexer's automaton, which is minimised by Moore's method and then has its states eliminated.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from gramloom.errors import LimitError
from gramloom.grammar.model import Body, CharClass, Lexer, Repeat, TokenRule, walk
from gramloom.grammar.rewriting import join_literals, simplest_class
from gramloom.grammar.symbols import choice, optional
from gramloom.parsing.lexing.scanner import Scanner

MAX_TOKEN_STATES = 5_000  # room for the names of a language with a thousand keywords
_MAX_SYMBOLS = 200_000
_MAX_RECURSION = 1  # each further level multiplies the states of a nested comment
_FINAL, _START = -1, -2


class TokenLanguage:
    """The part of the automaton in which `scanner.rules[rule]` can still match, among the rules of `entry`."""

    def __init__(self, scanner: Scanner, rule: int, entry: int) -> None:
        self._scanner, self._rule = scanner, rule
        dfa, kind = scanner.dfa, scanner.rule_kinds[rule]
        first = dfa.first_state(entry)
        self.matches_empty = dfa.matches_at_end(first)[:1] == [rule]  # though no token is empty
        self.moves: dict[int, dict[int, CharClass]] = {}
        self.ends: set[int] = set()
        self.loses_texts = False  # whether another token wins some text that the rule matches
        self.is_partial = False  # whether deeply nested texts of a recursive pattern are left out
        pending = [_START]
        while pending:
            state = pending.pop()
            if state in self.moves:
                continue
            if len(self.moves) == MAX_TOKEN_STATES:
                raise self._too_large()
            matches = [] if state == _START else dfa.matches_at_end(state)
            moves = dfa.moves_from(first if state == _START else state)
            moves = {to: chars for to, chars in moves.items() if dfa.reads(to, rule)}
            self.moves[state] = {
                to: chars for to, chars in moves.items() if dfa.recursion(to) <= _MAX_RECURSION
            }
            self.is_partial |= len(self.moves[state]) < len(moves)
            if any(scanner.rules[other].priority > scanner.rules[rule].priority for other in matches):
                self.moves[state], self.loses_texts = {}, True  # that match wins over any longer one
            pending += self.moves[state]
            if rule in matches:
                winner = scanner.rule_kinds[matches[0]]
                outranked = scanner.rules[matches[0]].priority > scanner.rules[rule].priority
                if kind in (winner, scanner.also_counts_as.get(winner)) and not outranked:
                    self.ends.add(state)
                else:
                    self.loses_texts = True

    @cached_property
    def first_chars(self) -> CharClass:
        return CharClass.of(span for chars in self.moves[_START].values() for span in chars.ranges)

    @cached_property
    def glue_chars(self) -> CharClass:
        """The characters that, right after such a token, may keep it from being read."""
        dfa = self._scanner.dfa
        return CharClass.of(
            span
            for state in self.ends
            for to, chars in dfa.moves_from(state, dead=True).items()
            if not dfa.ends_before(state, to, self._rule)
            for span in chars.ranges
        )

    def pattern(self, greedy: bool = False) -> Body | None:
        """None if there is no such text. With `greedy`, a backtracking matcher finds its longest match first."""
        blocks = self._minimised()
        spans: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        for state, block in blocks.items():
            for to, chars in self.moves[state].items():
                spans[block, blocks[to]] += chars.ranges
        outs: dict[int, dict[int, list[Body]]] = defaultdict(dict)
        ins: dict[int, set[int]] = defaultdict(set)
        for (source, target), ranges in spans.items():
            outs[source][target] = [(simplest_class(CharClass.of(ranges)),)]
            ins[target].add(source)
        for state in self.ends:
            outs[blocks[state]][_FINAL] = [()]
        outs[_START][blocks[_START]] = [()]
        ins[blocks[_START]].add(_START)

        size = cache(lambda body: sum(1 for _ in walk(body)))
        # Taking the states with few ways in first writes little twice. Taking the deepest first leaves no choice open.
        shortest = sorted(set(blocks.values()), key=lambda state: (len(ins[state] - {state}), -state))
        for state in _postorder(outs, blocks[_START]) if greedy else shortest:
            own = outs.pop(state, {})
            loop = (Repeat(choice(own.pop(state))),) if state in own else ()
            for source in sorted(ins[state] & outs.keys()):
                before = _either(outs[source].pop(state)) + loop
                for target, options in own.items():
                    body = join_literals(before + _either(options))
                    if size(body) > _MAX_SYMBOLS:
                        raise self._too_large()
                    outs[source].setdefault(target, []).append(body)
                    ins[target].add(source)
        options = outs[_START].get(_FINAL, [])
        return _either(options) if options else None

    def _minimised(self) -> dict[int, int]:
        """For each state, the number of its block of equivalent ones. A state's number is above its parent's."""
        blocks = {state: int(state in self.ends) for state in self.moves}
        while True:
            numbers: dict[tuple, int] = {}
            refined = {}
            for state, moves in self.moves.items():
                spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
                for to, chars in moves.items():
                    spans[blocks[to]] += chars.ranges
                key = blocks[state], frozenset((to, CharClass.of(ranges)) for to, ranges in spans.items())
                refined[state] = numbers.setdefault(key, len(numbers))
            if len(numbers) == len(set(blocks.values())):
                return refined
            blocks = refined

    def _too_large(self) -> LimitError:
        name = self._scanner.rules[self._rule].name
        return LimitError(f"<{name}> is too large to write as a regular expression; simplify it")


def first_matches(pattern: Body) -> Body | None:
    """The texts that a regular expression, with its order of preference, reads to their end."""
    scanner = Scanner(Lexer((TokenRule("terminal", pattern),), first_match=True))
    return TokenLanguage(scanner, 0, scanner.entry([0])).pattern()


def outranked_language(scanner: Scanner, rule: int) -> TokenLanguage:
    """The texts of a rule, less those that a rule of higher priority takes wherever it applies."""
    own = scanner.rules[rule].priority
    higher = [
        at
        for at, other in enumerate(scanner.rules)
        if other.priority > own and not other.after + other.not_after
    ]
    return TokenLanguage(scanner, rule, scanner.entry([rule, *higher]))


def _postorder(edges: Mapping[int, Iterable[int]], root: int) -> list[int]:
    order, seen, path = [], {root, _FINAL}, [(root, iter(edges[root]))]
    while path:
        child = next((child for child in path[-1][1] if child not in seen), None)
        if child is None:
            order.append(path.pop()[0])
        else:
            seen.add(child)
            path.append((child, iter(edges[child])))
    return order


def _either(options: list[Body]) -> Body:
    filled = [option for option in options if option]
    if len(options) == 1 or not filled:
        return options[0]
    return (choice(filled),) if len(filled) == len(options) else (optional(choice(filled)),)
