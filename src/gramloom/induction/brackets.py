"""Brackets, which hint at structure wherever the examples keep them balanced."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

from gramloom.grammar.model import Symbol

Token = TypeVar("Token", bound=Hashable)

_PAIRS = ("()", "[]", "{}", "<>", "«»", "（）", "「」", "【】", "⟨⟩")


class Brackets(Generic[Token]):
    def __init__(self, closers: Mapping[Token, Token]) -> None:
        self.closers = dict(closers)
        self.openers = {closer: opener for opener, closer in closers.items()}

    @classmethod
    def found_in(cls, texts: Sequence[Sequence[Token]], token: Callable[[str], Token]) -> "Brackets[Token]":
        """The usual pairs that every text nests properly. `token` gives a character's token."""
        found: dict[Token, Token] = {}
        for opener, closer in (map(token, pair) for pair in _PAIRS):
            users = [text for text in texts if opener in text or closer in text]
            if users and all(map(cls(found | {opener: closer}).balanced, users)):
                found[opener] = closer
        return cls(found)

    def mapped(self, symbol: Callable[[Token], Symbol]) -> "Brackets[Symbol]":
        return Brackets({symbol(opener): symbol(closer) for opener, closer in self.closers.items()})

    def __contains__(self, token: object) -> bool:
        return token in self.closers or token in self.openers

    def balanced(self, tokens: Iterable[Token]) -> bool:
        wanted = []
        for token in tokens:
            if token in self.closers:
                wanted.append(self.closers[token])
            elif token in self.openers and (not wanted or wanted.pop() != token):
                return False
        return not wanted

    def levels(self, tokens: Sequence[Token]) -> list[int]:
        """For each position between tokens, where its innermost bracket opens, or -1.

        A span is balanced just when both of its ends have the same number.
        """
        opened, levels = [-1], [-1]
        for position, token in enumerate(tokens):
            if token in self.closers:
                opened.append(position)
            elif token in self.openers and len(opened) > 1:
                opened.pop()
            levels.append(opened[-1])
        return levels
