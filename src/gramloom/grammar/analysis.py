"""What is wrong with a grammar, and what is true of its language."""

import graphlib
import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass

from gramloom.errors import GramloomError, Place
from gramloom.grammar.lexer_checks import check_lexer, undefined
from gramloom.grammar.model import CharClass, Grammar, Lookaround, NonTerminal, walk
from gramloom.grammar.plain import PlainGrammar, lower

log = logging.getLogger(__name__)

_MOST_WARNINGS = 3


@dataclass(frozen=True)
class Analysis:
    """Lengths count tokens; `longest` is infinite for an infinite language.

    Attributes:
        nonterminals: How many non-terminals there are.
        alternatives: How many alternatives they have in all.
        terminals: How many terminals there are.
        shortest: The length of the shortest sentence.
        nullable: The rules that can derive the empty string.
        recursive: The rules that can derive themselves.
        unreachable: The rules that the start never leads to.
    """

    nonterminals: int
    alternatives: int
    terminals: int
    shortest: int
    longest: float
    nullable: tuple[str, ...]
    recursive: tuple[str, ...]
    unreachable: tuple[str, ...]


def checked(grammar: Grammar) -> PlainGrammar:
    """The plain form of `grammar`. An undefined symbol, or one that derives no string, is an error."""
    if grammar.start not in grammar.alternatives:
        raise undefined(grammar.start, grammar.alternatives, Place(grammar.source))
    defined = {*grammar.alternatives, *(grammar.lexer.token_names if grammar.lexer else ())}
    if grammar.lexer:
        check_lexer(grammar, grammar.lexer)
    for rule in grammar.rules:
        for symbol in walk(rule.body):
            if isinstance(symbol, NonTerminal) and symbol.name not in defined:
                raise undefined(symbol.name, defined, grammar.place(rule))
            if isinstance(symbol, Lookaround):
                message = "only a token's pattern can look ahead or behind; move this into a %token"
                raise GramloomError(message, grammar.place(rule))
            if symbol == CharClass(()):
                raise GramloomError("a character class is empty; put a character in it", grammar.place(rule))
            if grammar.tokens == "words" and isinstance(symbol, CharClass) and all(map(str.isspace, symbol)):
                raise GramloomError("a class of white space matches no word; remove it", grammar.place(rule))
    plain = lower(grammar)
    _check_productive(grammar, plain)
    return plain


def warn_unreachable(grammar: Grammar, plain: PlainGrammar) -> None:
    names = _unreachable(plain)
    for name in names[:_MOST_WARNINGS]:
        place = grammar.place(grammar.alternatives[name][0])
        log.warning("%s: <%s> cannot be reached from the start symbol <%s>", place, name, grammar.start)
    if names[_MOST_WARNINGS:]:
        log.warning(
            "nor can %d more; `show` lists them, and --start names another start", len(names) - _MOST_WARNINGS
        )


def analyse(grammar: Grammar) -> Analysis:
    """A grammar's sizes, and which of its rules are nullable, recursive or unreachable.

    Args:
        grammar: The grammar.
    """
    plain = checked(grammar)
    named = list(enumerate(plain.names[: plain.named]))
    parts = components(children(plain))
    looping = {rule.head for rule in plain.rules if parts[rule.head] in _parts_used(rule.body, parts)}
    looping_parts = {parts[head] for head in looping}
    return Analysis(
        nonterminals=plain.named,
        alternatives=len(grammar.rules),
        terminals=len(plain.terminals),
        shortest=int(plain.shortest[0][0]),
        longest=longest(plain),
        nullable=tuple(name for number, name in named if plain.shortest[number][0] == 0),
        recursive=tuple(name for number, name in named if parts[number] in looping_parts),
        unreachable=_unreachable(plain),
    )


def children(plain: PlainGrammar) -> list[set[int]]:
    """The non-terminals that each non-terminal's rules mention."""
    found: list[set[int]] = [set() for _ in plain.names]
    for rule in plain.rules:
        found[rule.head].update(symbol for symbol in rule.body if isinstance(symbol, int))
    return found


def reachable(edges: list[set[int]], root: int) -> set[int]:
    reached, pending = set(), {root}
    while pending:
        reached |= pending
        pending = {child for node in pending for child in edges[node] if child not in reached}
    return reached


def components(edges: list[set[int]]) -> list[int]:
    """For each node, the number of its strongly connected component (Gabow's method, without recursion)."""
    part, depth = [-1] * len(edges), [-1] * len(edges)
    path: list[int] = []
    bounds: list[int] = []
    work = [(root, False) for root in range(len(edges))]
    while work:
        node, leaving = work.pop()
        if leaving:
            if bounds[-1] == depth[node]:
                for member in path[bounds.pop() :]:
                    part[member] = node
                del path[depth[node] :]
        elif depth[node] < 0:
            depth[node] = len(path)
            bounds.append(len(path))
            path.append(node)
            work += [(node, True), *((child, False) for child in edges[node])]
        elif part[node] < 0:
            while bounds[-1] > depth[node]:
                bounds.pop()
    return part


def longest(plain: PlainGrammar) -> float:
    """The length of the longest sentence, in tokens, or infinity."""
    parts = components(children(plain))
    rules: dict[int, list] = {part: [] for part in parts}
    for rule in plain.rules:
        rules[parts[rule.head]].append(rule.body)
    below = {part: {p for body in rules[part] for p in _parts_used(body, parts)} - {part} for part in rules}
    lengths: dict[int, float] = {}
    for part in graphlib.TopologicalSorter(below).static_order():
        shapes = []
        for body in rules[part]:
            used = _parts_used(body, parts)
            sizes = [lengths[p] for p in used if p != part]
            fixed = sum(plain.width(symbol) for symbol in body if not isinstance(symbol, int))
            shapes.append((used.count(part), math.inf if math.inf in sizes else fixed + sum(sizes)))
        most = max(length for _, length in shapes)
        grows = any((loops and length) or (loops > 1 and most) for loops, length in shapes)
        lengths[part] = math.inf if grows else most
    return lengths[parts[0]]


def _parts_used(body: Iterable[object], parts: list[int]) -> list[int]:
    return [parts[symbol] for symbol in body if isinstance(symbol, int)]


def _unreachable(plain: PlainGrammar) -> tuple[str, ...]:
    reached = reachable(children(plain), 0)
    return tuple(plain.names[number] for number in range(plain.named) if number not in reached)


def _check_productive(grammar: Grammar, plain: PlainGrammar) -> None:
    barren = {number for number, (_, rule) in enumerate(plain.shortest) if rule < 0}
    if barren:
        # Blame a symbol whose own recursion has no way out, not one that only depends on it.
        edges = [used & barren for used in children(plain)]
        parts = components(edges)
        dependent = {parts[head] for head in barren if any(parts[s] != parts[head] for s in edges[head])}
        name = plain.names[
            min(barren, key=lambda head: (head >= plain.named, parts[head] in dependent, head))
        ]
        message = f"<{name}> derives no string; give it an alternative that ends the recursion"
        raise GramloomError(message, grammar.place(grammar.alternatives[name][0]))
