"""Strings just outside a language: edits, splices, and sentences of a slightly wrong grammar."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import CharClass, Grammar
from gramloom.grammar.plain import PlainGrammar
from gramloom.parsing.covering import Tokens, typical_members
from gramloom.parsing.limits import checked_lengths
from gramloom.parsing.parser import Parser
from gramloom.parsing.sampling import sample
from gramloom.parsing.spelling import Speller
from gramloom.runtime.seeds import kernel_seed

log = logging.getLogger(__name__)

MAX_NEAR_MISSES = 1_000_000
_MOST_SOURCES = 2_000  # each may be parsed, and gives many changes
_PATIENCE = 500  # a kind of change is given up after this many tries in a row that find nothing new
_USUAL_MARGIN = 200  # tokens past the shortest sentence; see `_misses`
_SPARE = 3  # times as many are made with a lexer, as some have no text or read back as a valid one
_STRANGERS = "?#~"
_EDITS = {"insert": 0, "delete": 1, "replace": 1, "swap": 2}  # how many items each takes away


def near_misses(
    grammar: Grammar, n: int, seed: int = 0, *, length: int | tuple[int, int] | None = None
) -> list[str]:
    """`n` distinct strings that the grammar rejects, each a small change to its sentences.

    `length` is a number of tokens or an inclusive range. A language with few near misses gives fewer.

    Args:
        grammar: The grammar.
        seed: The seed of every random choice.
    """
    if not 0 <= n <= MAX_NEAR_MISSES:
        raise GramloomError(f"cannot make {n:,} near misses; ask for 0 to {MAX_NEAR_MISSES:,}")
    parser = Parser(grammar)
    if grammar.lexer:
        speller = Speller(grammar)
        changed = _misses(speller.kind_parser, _SPARE * (n + 10), seed, length)
        texts = list(dict.fromkeys(speller.spell_all(changed, seed)))
        found = [text for text, valid in zip(texts, parser.accepts_all(texts)) if not valid][:n]
    else:
        found = _misses(parser, n, seed, length) or _misses(parser, n, seed, length, _STRANGERS)
    if n and not found:
        message = "the grammar accepts every changed sentence that was tried, so it has no near misses"
        raise GramloomError(message + ("" if length is None else " of that length"), Place(grammar.source))
    if len(found) < n:
        log.warning("found only %d distinct near misses", len(found))
    return found


def _misses(
    parser: Parser, n: int, seed: int, length: int | tuple[int, int] | None, strangers: str = ""
) -> list[str]:
    sentences = sample(parser.grammar, min(max(n, 100), _MOST_SOURCES), seed, length=length, weighted=True)
    sources = [tuple(parser.plain.split(sentence)) for sentence in dict.fromkeys(sentences)]
    if length is not None:
        low, high = checked_lengths(length)
        lengths = range(low, high + 1)
    else:
        # A fault is easier to see in a short string, and an ambiguous grammar takes cubic time over a long one.
        lengths, usual = None, min(map(len, sources)) + _USUAL_MARGIN
        sources = [tokens for tokens in sources if len(tokens) <= usual]
    found = misses_near(parser, sources, n, seed, lengths, strangers=strangers)
    return [parser.plain.join(tokens) for tokens in found]


def misses_near(
    parser: Parser,
    sources: Sequence[Tokens],
    n: int,
    seed: int = 0,
    lengths: range | None = None,
    avoid: Collection[Tokens] = (),
    strangers: Sequence[str] = (),
) -> list[Tokens]:
    """Up to `n` rejected changes to the sentences `sources`, a third of each kind while all kinds last."""
    changer = Changer(parser, sources, seed, strangers)
    seen = set(avoid)

    def rejected(change: Callable[[], Tokens]) -> Iterator[Tokens]:
        failures = 0
        while failures < _PATIENCE:
            tokens, failures = change(), failures + 1
            if tokens not in seen and (lengths is None or len(tokens) in lengths):
                seen.add(tokens)
                if not parser.accepts(tokens):
                    failures = 0
                    yield tokens

    found: list[Tokens] = []
    streams = [rejected(change) for change in changer.kinds]
    while streams and len(found) < n:
        stream = streams.pop(0)
        if (tokens := next(stream, None)) is not None:
            found.append(tokens)
            streams.append(stream)
    return found


def alphabet(plain: PlainGrammar) -> list[str]:
    """The tokens worth trying: those of literals, and the members and neighbours of classes."""
    tokens = set(plain.literal_tokens)
    for symbol in plain.terminals:
        if isinstance(symbol, CharClass):
            edges = [chr(code) for low, high in symbol.complement().ranges for code in (low, high)]
            tokens.update(
                typical_members(plain, symbol),
                (char for char in edges if char.isprintable() or char in "\t\n"),
            )
    return sorted(token for token in tokens if plain.split(token))


class _Node(NamedTuple):
    """One use of a rule. Each of its parts is a terminal's tokens, or the position of a later node."""

    rule: int
    parts: list[Tokens | int]


class Changer:
    """Small random changes to the sentences `sources`. A changed sentence may still be valid."""

    def __init__(
        self, parser: Parser, sources: Sequence[Tokens], seed: int, strangers: Sequence[str] = ()
    ) -> None:
        self._parser, self._sources = parser, sources
        self._rng = random.Random(int(kernel_seed(seed, 1)))
        self._alphabet = [*alphabet(parser.plain), *strangers] or list(_STRANGERS)
        self._trees: dict[Tokens, list[_Node]] = {}
        self._phrases: dict[int, list[Tokens]] = defaultdict(list)
        self.kinds = (self.edit, self.splice, self.wrong_rule)

    def edit(self) -> Tokens:
        """Insert, delete or replace a token, or swap two neighbours."""
        tokens = self._rng.choice(self._sources)
        return tuple(self._one_edit(tokens, self._token()))

    def splice(self) -> Tokens:
        """The start of one sentence and the end of another, or of the same one."""
        first = self._rng.choice(self._sources)
        second = first if self._rng.random() < 0.25 else self._rng.choice(self._sources)
        cut = self._rng.randint(0, len(first))
        # Where both have the same token at the cut, no pair of neighbours gives the splice away.
        smooth = [at + 1 for at, token in enumerate(second) if cut and token == first[cut - 1]]
        return first[:cut] + second[self._rng.choice(smooth or range(len(second) + 1)) :]

    def wrong_rule(self) -> Tokens:
        """Derive a sentence again with one rule's body edited, at one of its uses or at all of them."""
        nodes = self._tree(self._rng.choice(self._sources))
        rule = self._rng.choice(sorted({node.rule for node in nodes}))
        uses = [at for at, node in enumerate(nodes) if node.rule == rule]
        places = range(len(nodes[uses[0]].parts))
        order = self._one_edit(places, -1)
        stray: Tokens = (self._token(),)
        if self._rng.random() < 0.7:
            stray = self._rng.choice(self._phrases[self._rng.choice(list(self._phrases))])
        nodes = nodes.copy()
        for at in uses if self._rng.random() < 0.3 else [self._rng.choice(uses)]:
            nodes[at] = _Node(rule, [nodes[at].parts[place] if place >= 0 else stray for place in order])
        return _spell(nodes, 0)

    def _token(self) -> str:
        # A large class would crowd out the punctuation, so half of the tokens come from the sentences.
        return self._rng.choice(
            (self._rng.random() < 0.5 and self._rng.choice(self._sources)) or self._alphabet
        )

    def _one_edit(self, items: Sequence, new: object) -> list:
        kind, dropped = self._rng.choice([edit for edit in _EDITS.items() if edit[1] <= len(items)])
        at = self._rng.randint(0, len(items) - dropped)
        added = [] if kind == "delete" else [items[at + 1], items[at]] if kind == "swap" else [new]
        return [*items[:at], *added, *items[at + dropped :]]

    def _tree(self, tokens: Tokens) -> list[_Node]:
        if tokens not in self._trees:
            plain = self._parser.plain
            nodes = self._trees[tokens] = _nodes(plain, self._parser.derivation(tokens), tokens)
            for at in self._rng.sample(range(len(nodes)), min(len(nodes), 10)):
                self._phrases[plain.rules[nodes[at].rule].head].append(_spell(nodes, at))
        return self._trees[tokens]


def _nodes(plain: PlainGrammar, derivation: Sequence[int], tokens: Tokens) -> list[_Node]:
    nodes: list[_Node] = []
    open_nodes: list[_Node] = []
    position = 0
    for rule in derivation:
        if open_nodes:
            open_nodes[-1].parts.append(len(nodes))
        nodes.append(_Node(int(rule), []))
        open_nodes.append(nodes[-1])
        while open_nodes:
            body, parts = plain.rules[open_nodes[-1].rule].body, open_nodes[-1].parts
            if len(parts) == len(body):
                open_nodes.pop()
            elif isinstance(symbol := body[len(parts)], int):
                break
            else:
                parts.append(tokens[position : position + plain.width(symbol)])
                position += plain.width(symbol)
    return nodes


def _spell(nodes: list[_Node], root: int) -> Tokens:
    pieces = []
    pending: list[Tokens | int] = [root]
    while pending:
        if isinstance(part := pending.pop(), int):
            pending += reversed(nodes[part].parts)
        else:
            pieces.append(part)
    return tuple(chain.from_iterable(pieces))
