"""Angle brackets, whose marks are operators too: `List<T>` and `a < b`.

The learner sees the brackets as two tokens of their own. The finished grammar has `<` and `>` for both.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gramloom.induction.decomposition.alphabet import CLOSING_ANGLE, OPENING_ANGLE, Alphabet
from gramloom.parsing.lexing.scanner import Scanner

_LEAST_SHARE = 0.05  # of the examples must have a pair that cannot be two operators
_LONGEST = 60  # tokens between two angle brackets
_BEFORE, _AFTER = 4, 5  # tokens around a pair by which it is taken to be like another
_TYPES = (", q < z > ", ", q [ ] ")  # one that is no operand is valid only before a closing bracket


class _Pair(NamedTuple):
    """Where the two marks stand in a text. Pairs with one `shape` are all brackets or all operators."""

    opener: int
    closer: int
    shape: object


def marked(texts: Sequence[str], scanner: Scanner, accepts: Callable[[str], bool]) -> dict[str, str]:
    """Each text with other characters for its angle brackets. Empty if the language has none."""
    verdicts: dict[object, bool] = {}
    forced: set[object] = set()  # the shapes that cannot be operators
    found, users = {}, 0
    for text in sorted(texts, key=len):
        chars, inside, shapes = list(text), -1, set[object]()
        for opener, closer, shape in sorted(_pairs(text, scanner), key=lambda pair: pair.opener):
            if opener > inside and shape not in verdicts:
                if not accepts(_as_operators(text, opener, closer)):
                    forced.add(shape)
                verdicts[shape] = shape in forced or _takes_type(text, opener, closer, accepts)
            if opener < inside or verdicts[shape]:
                chars[opener], chars[closer] = OPENING_ANGLE, CLOSING_ANGLE
                inside = max(inside, closer)
                shapes.add(shape)
        found[text] = "".join(chars)
        users += not forced.isdisjoint(shapes)
    return found if users >= _LEAST_SHARE * len(texts) else {}


def _takes_type(text: str, opener: int, closer: int, accepts: Callable[[str], bool]) -> bool:
    """Whether the pair may hold one more type, which could not stand between two operators."""
    for added in _TYPES:
        longer = text[:closer] + added + text[closer:]
        if accepts(longer) and not accepts(_as_operators(longer, opener, closer + len(added))):
            return True
    return False


def _as_operators(text: str, opener: int, closer: int) -> str:
    return f"{text[:opener]} <= {text[opener + 1 : closer]} >= {text[closer + 1 :]}"


def _pairs(text: str, scanner: Scanner) -> Iterator[_Pair]:
    """Each `<` with the `>` that would close it, inside one pair of other brackets. `>>` closes two."""
    tokens = scanner.scan(text)
    kinds, starts = tokens.kinds.tolist(), tokens.starts.tolist()
    words = [text[start:end] for start, end in zip(starts, tokens.ends.tolist())]
    levels: list[list[int]] = [[]]
    for at, word in enumerate(words):
        opened = levels[-1]
        if word in ("(", "[", "{"):
            levels.append([])
        elif word in (")", "]", "}") and len(levels) > 1:
            levels.pop()
        elif word == ";":
            opened.clear()
        elif word == "<":
            opened.append(at)
        elif set(word) == {">"} and len(word) <= len(opened):
            for offset in range(len(word)):
                if at - (first := opened.pop()) <= _LONGEST:
                    marks = frozenset(kinds[i] for i in range(first + 1, at) if not words[i][:1].isalnum())
                    around = tuple(kinds[max(first - 1, 0) : first] + kinds[at + 1 : at + 2])
                    yield _Pair(starts[first], starts[at] + offset, (around, marks))


def unmarked(text: str) -> str:
    return text.replace(OPENING_ANGLE, "<").replace(CLOSING_ANGLE, ">")


class Readings:
    """Tells whether a sentence that the oracle accepts is valid with its angle brackets read as brackets.

    `spell` gives a sentence's text with its marks, and `accepts` asks about a text without them.
    """

    def __init__(
        self,
        alphabet: Alphabet,
        examples: Sequence[str],
        spell: Callable[[str], str | None],
        accepts: Callable[[str], bool],
    ) -> None:
        self._alphabet, self._spell, self._accepts = alphabet, spell, accepts
        self._known = {place: True for example in examples for _, _, place in self._doubtful(example)}

    def are_meant(self, sentence: str) -> bool:
        for opener, closer, place in self._doubtful(sentence):
            if place not in self._known:
                self._known[place] = self._is_meant(sentence, opener, closer)
            if not self._known[place]:
                return False
        return True

    def _is_meant(self, sentence: str, opener: int, closer: int) -> bool:
        text = self._spell(sentence) or ""
        begin, end = (
            [at for at, char in enumerate(text) if char == mark][sentence.count(sentence[token], 0, token)]
            for mark, token in ((OPENING_ANGLE, opener), (CLOSING_ANGLE, closer))
        )
        text, accepts = unmarked(text), self._accepts
        return not accepts(_as_operators(text, begin, end)) or _takes_type(text, begin, end, accepts)

    def _doubtful(self, sentence: str) -> Iterator[tuple[int, int, str]]:
        """The pairs that an operand could follow, each with the tokens around it."""
        alphabet = self._alphabet
        for opener, closer in (
            alphabet.groups(sentence).items() if alphabet.angle and alphabet.angle in sentence else ()
        ):
            following = sentence[closer + 1 : closer + 2]
            is_last = following in alphabet.closers + alphabet.separators.replace(alphabet.optional, "")
            if (
                sentence[opener] == alphabet.angle
                and sentence[closer - 1] not in alphabet.angle + sentence[closer]
                and not is_last
            ):
                yield opener, closer, sentence[max(opener - _BEFORE, 0) : closer + 1 + _AFTER]
