"""A Hypothesis strategy for the sentences of a grammar."""

import math
from collections.abc import Callable, Iterator
from functools import cache

from gramloom.errors import GramloomError
from gramloom.grammar.analysis import checked
from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Symbol,
)
from gramloom.parsing.spelling import Speller

try:
    from hypothesis import assume
    from hypothesis import strategies as st
except ImportError:
    raise GramloomError('strategies need Hypothesis; install "gramloom[hypothesis]"') from None

__all__ = ["from_grammar"]

_CHOICES = 200  # after this many, a sentence is closed by the shortest rules
_DEEPEST = 24  # Hypothesis gives up on strategies that nest 100 deep, and each of ours counts as several
_LONGEST_DESCENT = 120  # Python's stack is the limit


def from_grammar(grammar: Grammar) -> st.SearchStrategy[str]:
    """A strategy for the sentences of a grammar.

    It shrinks towards short ones, by deleting items of lists and by replacing a subtree with one of its own.

    Args:
        grammar: The grammar. Its weights are not used.
    """
    checked(grammar)
    if not grammar.lexer:
        joined = _Deriver(_bodies(grammar)).strategy(grammar.start)
        return joined.map(
            lambda words: " ".join(" ".join(words).split()) if grammar.tokens == "words" else "".join(words)
        )
    speller = Speller(grammar)
    patterns = {name: [rule.pattern for rule in rules] for name, rules in grammar.lexer.definitions.items()}
    tokens = _Deriver(patterns)

    def word(draw: st.DrawFn, kind: str) -> str:
        """A text that a keyword or another token takes for itself gives way to a plain one."""
        token, scanner = speller.scanner.kinds[ord(kind)], speller.scanner
        if isinstance(token, NonTerminal) and token.name in patterns:
            text = "".join(draw(tokens.strategy(token.name)))
            if text and any(
                scanner.reads_as(text, at) for at, rule in enumerate(scanner.rules) if rule.name == token.name
            ):
                return text
        return speller.brief_word(ord(kind))

    sentences = _Deriver(_bodies(speller.over_kinds), lambda draw, kind: kind + word(draw, kind))

    def text_of(words: list[str]) -> str:
        text = speller.write("".join(word[0] for word in words), [word[1:] for word in words])
        assume(text is not None)
        return text or ""

    return sentences.strategy(grammar.start).map(text_of)


def _bodies(grammar: Grammar) -> dict[str, list[Body]]:
    return {head: [rule.body for rule in rules] for head, rules in grammar.alternatives.items()}


class _Deriver:
    """Draws derivations. Each subtree and each item of a list is a draw of its own, which is what Hypothesis moves."""

    def __init__(
        self, bodies: dict[str, list[Body]], word: Callable[[st.DrawFn, str], str] = lambda _, text: text
    ) -> None:
        self._bodies, self._word = bodies, word
        self._sizes = dict.fromkeys(bodies, math.inf)
        while (
            sizes := {name: 1 + min(map(self._size, options)) for name, options in bodies.items()}
        ) != self._sizes:
            self._sizes = sizes
        self._options = cache(
            lambda options: sorted((body for body in options if self._size(body) < math.inf), key=self._size)
        )
        self._characters = cache(_characters)
        self.strategy = cache(self._strategy)

    def _size(self, body: Body) -> float:
        """The least number of nodes, and of characters, in a derivation."""
        total = 0.0
        for symbol in body:
            match symbol:
                case NonTerminal(name):
                    total += self._sizes[name]
                case Group(options):
                    total += min(map(self._size, options))
                case Repeat(item, least):
                    total += least and least * self._size((item,))
                case Literal(text):
                    total += len(text)
                case CharClass():
                    total += 1
        return total

    def _strategy(self, name: str) -> st.SearchStrategy[list[str]]:
        @st.composite
        def derivation(draw: st.DrawFn) -> list[str]:
            return self._expand(draw, NonTerminal(name), iter(range(_CHOICES, 0, -1)), 0)

        return derivation()

    def _expand(self, draw: st.DrawFn, symbol: Symbol, choices: Iterator[int], depth: int) -> list[str]:
        def may_choose() -> bool:
            return depth < _LONGEST_DESCENT and bool(next(choices, 0))

        def part(action: Callable[[st.DrawFn], list[str] | None]) -> list[str] | None:
            return draw(_nested(action)) if depth < _DEEPEST else action(draw)

        def choose(draw: st.DrawFn, options: list[Body]) -> list[str]:
            body = options[draw(st.integers(0, len(options) - 1)) if options[1:] and may_choose() else 0]
            return [word for each in body for word in self._expand(draw, each, choices, depth + 1)]

        match symbol:
            case Literal(text):
                return [self._word(draw, text)] if text else []
            case CharClass():
                return [draw(self._characters(symbol))]
            case Lookaround():
                return []
            case Repeat(item, count, most):
                words = [word for _ in range(count) for word in self._expand(draw, item, choices, depth + 1)]
                while count != most and may_choose():
                    more = part(
                        lambda draw: (
                            self._expand(draw, item, choices, depth + 1) if draw(st.booleans()) else None
                        )
                    )
                    if more is None:
                        break
                    words, count = words + more, count + 1
                return words
        options = self._options(
            symbol.options if isinstance(symbol, Group) else tuple(self._bodies[symbol.name])
        )
        return (part(lambda draw: choose(draw, options)) or []) if options[1:] else choose(draw, options)


@st.composite
def _nested(draw: st.DrawFn, action: Callable[[st.DrawFn], list[str] | None]) -> list[str] | None:
    return action(draw)


def _characters(chars: CharClass) -> st.SearchStrategy[str]:
    """Shrinks towards letters and digits."""
    plain = sorted(
        (char for char in map(chr, range(32, 127)) if char in chars), key=lambda char: not char.isalnum()
    )
    spans = [st.characters(min_codepoint=low, max_codepoint=high) for low, high in chars.ranges]
    if len(plain) == len(chars):
        return st.sampled_from(plain)
    return st.one_of([st.sampled_from(plain), st.one_of(spans).map(str)] if plain else spans)
