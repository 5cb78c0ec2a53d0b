"""Brackets, which hint at structure wherever the examples keep them balanced."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, combinations
from typing import Generic, TypeVar

import numpy as np

from gramloom.grammar.model import Symbol

Token = TypeVar("Token", bound=Hashable)

_PAIRS = ("()", "[]", "{}", "<>", "«»", "（）", "「」", "【】", "⟨⟩")
_MOST_OPENERS, _MOST_TRIED = 4, 14  # every set of up to 4 of 14 symbols is tried: 1,470 sets
_REWEIGHTINGS, _SMALL_ERROR = 8, 0.01  # of least squares; the error keeps a weight from being infinite
RARE_SHARE = 0.05  # tokens that fewer of the texts have may nest by chance
# Texts with a closer, for some to be outvoted, and the share that must nest.
_LEAST_USERS, _MAJORITY = 10, 0.85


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

    def with_keywords(
        self, texts: Sequence[Sequence[Token]], keywords: Sequence[Token], by_majority: bool = False
    ) -> "Brackets[Token]":
        """Also keywords that nest in the same way, as `if` and `while` may with `end`.

        `by_majority` lets a few texts break the nesting, and allows any number of openers.
        """
        counts = [Counter(text) for text in texts]
        uses = {word: np.array([found[word] for found in counts]) for word in keywords}
        found = self
        for closer in keywords:
            if by_majority and np.count_nonzero(uses[closer]) < RARE_SHARE * len(texts):
                continue
            free = [w for w in keywords if w != closer and w not in found and (uses[w] <= uses[closer]).all()]
            sets = (s for size in range(1, _MOST_OPENERS + 1) for s in combinations(free[:_MOST_TRIED], size))
            fitting = (s for s in sets if np.array_equal(sum(uses[word] for word in s), uses[closer]))
            trials = (Brackets(found.closers | dict.fromkeys(openers, closer)) for openers in fitting)
            nesting = [
                (trial._enclosed(texts, closer), trial) for trial in trials if all(map(trial.balanced, texts))
            ]
            if by_majority and not nesting and closer not in found:
                others = {word: uses[word] for word in keywords if word != closer and word not in found}
                for openers in _likely_openers(others, uses[closer]):
                    nesting += found._by_majority(texts, closer, openers)
            size, widest = max(nesting, key=lambda pair: pair[0], default=(0, found))
            if size and closer not in found:
                found, texts = widest, list(filter(widest.balanced, texts))
        return found

    def _by_majority(
        self, texts: Sequence[Sequence[Token]], closer: Token, openers: Sequence[Token]
    ) -> list[tuple[int, "Brackets[Token]"]]:
        """These brackets with `closer` and its openers, and what they enclose, if most texts nest them."""
        trial = Brackets(self.closers | dict.fromkeys(openers, closer))
        users = [text for text in texts if closer in text]
        nested = list(filter(trial.balanced, users)) if openers else []
        enough = len(users) >= _LEAST_USERS and len(nested) >= _MAJORITY * len(users)
        return [(trial._enclosed(nested, closer), trial)] if enough else []

    def _enclosed(self, texts: Sequence[Sequence[Token]], closer: Token) -> int:
        """How many tokens the brackets that end with `closer` hold, or 0 if none of them holds another."""
        total = deepest = depth = 0
        for token in chain(*texts):
            depth += (self.closers.get(token) == closer) - (token == closer)
            total, deepest = total + depth, max(deepest, depth)
        return total if deepest > 1 else 0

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

    def nest(self, tokens: Iterable[Token]) -> bool:
        """Whether a bracket stands inside another of its kind."""
        depths = Counter[Token]()
        for token in tokens:
            depths[self.closers.get(token, token)] += (token in self.closers) - (token in self.openers)
            if depths[self.closers.get(token, token)] > 1:
                return True
        return False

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


def _likely_openers(counts: Mapping[Token, np.ndarray], total: np.ndarray) -> list[Sequence[Token]]:
    """Sets of words that are together as frequent as a closer in most of the texts that have it."""
    used = total > 0
    fewer = {word: each for word, each in counts.items() if np.mean(each <= total) >= _MAJORITY}
    alone = [[word] for word, each in fewer.items() if np.mean(each[used] == total[used]) >= _MAJORITY]
    return [*alone, _terms(fewer, total)]


def _terms(counts: Mapping[Token, np.ndarray], total: np.ndarray) -> list[Token]:
    """The words whose counts add up to the total in nearly every text, if there are any such. Else a poor guess."""
    if not counts:
        return []
    table = np.array(list(counts.values()), float).T
    weights = np.ones(len(total))
    for _ in range(_REWEIGHTINGS):  # towards the least absolute error, which a few odd texts do not move
        shares = np.linalg.lstsq(table * weights[:, None], total * weights, rcond=None)[0]
        weights = 1 / np.sqrt(np.abs(table @ shares - total) + _SMALL_ERROR)
    return [word for word, share in zip(counts, shares) if share > 0.5]
