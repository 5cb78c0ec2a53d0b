"""An n-gram model of the examples, which answers membership queries where there is no oracle.

It rejects a string with an n-gram that no example has, though its frequency predicts several.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from gramloom.induction.brackets import Brackets

GUESSED_RULES = 60  # this teacher refuses some valid strings, and is not worth following past so many rules

_EDGE = " "
_MEMORY = 4  # tokens


class NgramOracle:
    """N-grams are read inside one pair of brackets, in which any inner pair counts as a single token.

    An n-gram is rejected when `surprise` of it were expected, and none seen.
    """

    def __init__(self, examples: Iterable[str], brackets: Brackets[str], surprise: float = 3) -> None:
        self._brackets, self._surprise = brackets, surprise
        self._following = defaultdict[tuple[str, str], Counter[str]](Counter)
        self._preceding = defaultdict[str, set[str]](set)
        steps = Counter(
            step for example in filter(brackets.balanced, examples) for step in self._steps(example)
        )
        self._verdicts = dict.fromkeys(steps, True)
        for (inside, recent, token), count in steps.items():
            self._preceding[token].add(recent[-1])
            for history in _histories(inside, recent):
                self._following[history][token] += count

    def __call__(self, texts: Sequence[str]) -> bool:
        return all(
            self._brackets.balanced(text) and all(map(self._passes, self._steps(text))) for text in texts
        )

    def _steps(self, text: str) -> Iterator[tuple[str, str, str]]:
        """Each token, after the bracket that it stands in and the tokens that lead up to it."""
        recent, inside = [_EDGE], [_EDGE]
        for token in text + _EDGE:
            yield inside[-1], recent[-1], token
            before = recent[-1][-1]
            recent[-1] = (recent[-1] + self._brackets.closers.get(token, token))[-_MEMORY:]
            if token in self._brackets.closers:
                recent.append(before + token)
                inside.append(token)
            elif token in self._brackets.openers:
                del recent[-1], inside[-1]

    def _passes(self, step: tuple[str, str, str]) -> bool:
        if step not in self._verdicts:
            self._verdicts[step] = self._judge(*step)
        return self._verdicts[step]

    def _judge(self, inside: str, recent: str, token: str) -> bool:
        shortest, *longer = (
            self._following.get(history, Counter()) for history in _histories(inside, recent)
        )
        if token not in shortest:
            return self._by_analogy(recent[-1], token)
        share = shortest[token] / shortest.total()
        for following in longer:
            if token not in following:
                return following.total() * share < self._surprise
            share = following[token] / following.total()
        return True

    def _by_analogy(self, last: str, token: str) -> bool:
        """Two rare tokens may never have met, though one of them is much like another that has."""
        own, before = self._following.get(("", last), Counter()), self._preceding.get(token, set())
        for other in before:
            theirs = self._following["", other]
            if (
                _is_like(set(own), own.total(), set(theirs))
                and own.total() * theirs[token] / theirs.total() < self._surprise
            ):
                return True
        uses = self._uses(token)
        return any(
            _is_like(before, uses, self._preceding[other])
            and uses * count / self._uses(other) < self._surprise
            for other, count in own.items()
        )

    def _uses(self, token: str) -> int:
        return sum(self._following["", other][token] for other in self._preceding.get(token, ()))


def _histories(inside: str, recent: str) -> list[tuple[str, str]]:
    """From the vaguest to the most exact."""
    return [("", recent[-1]), *((inside, recent[-length:]) for length in range(1, len(recent) + 1))]


def _is_like(neighbours: set[str], uses: int, others: set[str]) -> bool:
    """Whether a token has nearly all of another's neighbours and no more, or has had no chance to."""
    return (
        bool(uses)
        and neighbours <= others
        and (4 * len(neighbours) >= 3 * len(others) or uses <= len(others))
    )
