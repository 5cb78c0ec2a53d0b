"""Sentences built to use chosen rules: all of them in few sentences, or one in the shortest."""

import heapq
import logging
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeAlias

import numpy as np

from gramloom.errors import LimitError, Place
from gramloom.grammar.analysis import checked, children, reachable
from gramloom.grammar.model import CharClass, Grammar, Group, Literal, Repeat, Symbol
from gramloom.grammar.plain import PlainGrammar, PlainSymbol
from gramloom.grammar.rewriting import map_symbols
from gramloom.parsing.limits import MAX_SENTENCE, require_short_sentence
from gramloom.parsing.spelling import Speller
from gramloom.runtime.seeds import generator

log = logging.getLogger(__name__)

Tokens: TypeAlias = tuple[str, ...]
# A rule, the place in its body where the route goes on, and the rest of the route. It ends at place -1.
Route: TypeAlias = tuple[int, int, "Route"] | None
# For each non-terminal reached, the rule and the place in its body that lead to it.
Parents: TypeAlias = dict[int, tuple[int, int] | None]

_READABLE_LENGTH = 200  # tokens; a longer sentence is hard to check by eye


def cover(grammar: Grammar, seed: int = 0) -> list[str]:
    """Few sentences that between them use every reachable rule, every option and every repetition.

    A sentence takes on no further rules once it has 200 tokens. A bounded repetition is shown with its least
    count, one more, and its greatest.

    Args:
        grammar: The grammar.
        seed: The seed of every random choice.
    """
    if grammar.lexer:
        speller = Speller(grammar)
        kinds = cover(speller.over_kinds, seed)
        texts = speller.spell_all(kinds, seed)
        if len(texts) < len(kinds):
            left_out = f"{len(kinds) - len(texts)} of the {len(kinds)} sentences are left out"
            log.warning("%s, as no spacing makes them read back as the same tokens", left_out)
        return texts
    plain = checked(map_symbols(grammar, _at_bounds))
    require_short_sentence(plain)
    rng = generator(seed)
    unused = _Unused(plain, rng)
    sentences = []
    while route := unused.claim(0):
        sentences.append(plain.join(_expand(plain, route, unused.claim, rng)))
    return list(dict.fromkeys(sentences))


def shortest_uses(plain: PlainGrammar) -> Iterator[tuple[int, Tokens]]:
    """Each reachable rule's position, and a shortest sentence that has a derivation with it."""
    require_short_sentence(plain)
    parents, rng = _cheapest_parents(plain), generator(0)
    for number, rule in enumerate(plain.rules):
        if rule.head in parents:
            yield number, _expand(plain, _route(plain, parents, number), lambda head: None, rng)


def typical_members(plain: PlainGrammar, chars: CharClass) -> list[str]:
    """A class's printable ASCII characters or, where it has none, its first few."""
    printable = [char for char in map(chr, range(32, 127)) if char in chars and plain.split(char)]
    return printable or list(islice(chars, 20))


def _at_bounds(symbol: Symbol) -> Symbol:
    if not isinstance(symbol, Repeat) or symbol.most is None or symbol.most - symbol.least < 3:
        return symbol
    return Group(tuple((Repeat(symbol.item, n, n),) for n in (symbol.least, symbol.least + 1, symbol.most)))


def _expand(
    plain: PlainGrammar, route: Route, claim: Callable[[int], Route], rng: np.random.Generator
) -> Tokens:
    """Derive a sentence along `route`. Off it, follow what `claim` offers, or else the shortest rules."""
    tokens: list[str] = []
    pending: list[tuple[PlainSymbol, Route]] = [(0, route)]
    while pending:
        symbol, route = pending.pop()
        if isinstance(symbol, Literal):
            tokens += plain.split(symbol.text)
        elif isinstance(symbol, CharClass):
            members = typical_members(plain, symbol)
            tokens.append(members[rng.integers(len(members))])
        else:
            route = route or (claim(symbol) if len(tokens) < _READABLE_LENGTH else None)
            least, closing = plain.shortest[symbol]
            if len(tokens) + least > MAX_SENTENCE:
                message = f"<{plain.names[symbol]}> needs a sentence of over {MAX_SENTENCE:,} tokens"
                raise LimitError(f"{message}; give it a shorter one", Place(plain.source))
            if route or least:
                number, place, rest = route or (closing, -1, None)
                body = plain.rules[number].body
                pending += [(body[at], rest if at == place else None) for at in reversed(range(len(body)))]
    return tuple(tokens)


def _route(plain: PlainGrammar, parents: Parents, number: int) -> Route:
    found: Route = (number, -1, None)
    head = plain.rules[number].head
    while step := parents[head]:
        found, head = (*step, found), plain.rules[step[0]].head
    return found


def _uses(plain: PlainGrammar) -> list[list[tuple[int, int, int]]]:
    """For each head, the non-terminals in its bodies, each with its rule and place."""
    found: list[list[tuple[int, int, int]]] = [[] for _ in plain.names]
    for number, rule in enumerate(plain.rules):
        found[rule.head] += [(s, number, at) for at, s in enumerate(rule.body) if isinstance(s, int)]
    return found


def _cheapest_parents(plain: PlainGrammar) -> Parents:
    """The way from the start to each non-terminal that puts the fewest tokens around it."""
    least = [length for length, _ in plain.shortest]
    sizes = [sum(least[s] if s >= 0 else ~s for s in shape) for shape in plain.shapes]
    uses = _uses(plain)
    parents: Parents = {}
    queue: list[tuple[float, int, int, int]] = [(0, 0, -1, -1)]
    while queue:
        around, head, number, place = heapq.heappop(queue)
        if head not in parents:
            parents[head] = (number, place) if number >= 0 else None
            for child, number, place in uses[head]:
                heapq.heappush(queue, (around + sizes[number] - least[child], child, number, place))
    return parents


class _Unused:
    """The rules that no sentence has taken on yet."""

    def __init__(self, plain: PlainGrammar, rng: np.random.Generator) -> None:
        self.plain, self.uses = plain, _uses(plain)
        self.finished = set(range(len(plain.names))) - reachable(children(plain), 0)
        self.rules: list[list[int]] = [[] for _ in plain.names]
        # Rules with more non-terminals are taken first, as they make room for others in the same sentence.
        order = rng.permutation(len(plain.rules)).tolist()
        for number in sorted(order, key=lambda n: sum(isinstance(s, int) for s in plain.rules[n].body)):
            self.rules[plain.rules[number].head].append(number)

    def claim(self, root: int) -> Route:
        """A route from `root` to the nearest unused rule, which then counts as used."""
        if root in self.finished:
            return None
        parents: Parents = {root: None}
        queue = deque([root])
        while queue:
            if self.rules[head := queue.popleft()]:
                return _route(self.plain, parents, self.rules[head].pop())
            for child, number, place in self.uses[head]:
                if child not in parents and child not in self.finished:
                    parents[child] = (number, place)
                    queue.append(child)
        self.finished.update(parents)
        return None
