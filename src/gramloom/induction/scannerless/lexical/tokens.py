"""Tokens: a keyword or a mark stands for itself, and other lexemes for their class."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from gramloom.induction.scannerless.lexical.lexer import Kind, Lexed, quote_of


class TokenClass(NamedTuple):
    """`mark` tells classes of one kind apart: a string's quote, a member of the class, or marks that may end a text."""

    kind: Kind
    mark: str = ""


Token: TypeAlias = str | TokenClass

WORD, DIGITS, TEXT, GAP = TokenClass("word"), TokenClass("digits"), TokenClass("text"), TokenClass("gap")
PAIRED = TokenClass("word", "<paired>")
LISTED = "<listed>"  # starts the mark of a closed list of words


class TokenStream(NamedTuple):
    """A text as tokens. `pieces` has the layout and the tokens' texts in turn, with layout at both ends."""

    tokens: tuple[Token, ...]
    pieces: tuple[str, ...]

    @classmethod
    def of(cls, lexed: Lexed, token: Callable[[int], Token]) -> "TokenStream":
        pieces = [piece for lexeme in lexed.lexemes for piece in (lexeme.gap, lexeme.text)]
        return cls(tuple(map(token, range(len(lexed.lexemes)))), (*pieces, lexed.tail))

    def replacing(self, places: Iterable[int], text: str) -> str:
        pieces = list(self.pieces)
        for at in places:
            pieces[at] = text
        return "".join(pieces)


def plain_token(lexed: Lexed, at: int) -> Token:
    kind, text, _ = lexed.lexemes[at]
    return text if kind == "mark" else TokenClass(kind, quote_of(text) if kind == "string" else "")


class Pairing:
    """Names that open something and are repeated to close it, as in `<a>...</a>`, known by what precedes them."""

    def __init__(self, examples: Sequence[Lexed]) -> None:
        self._before: set[tuple[str, ...]] = set()
        echoes, fresh = defaultdict[tuple[str, ...], list](list), set()
        uses = Counter[tuple[str, ...]]()
        for lexed in examples:
            last: dict[str, int] = {}
            for at, lexeme in enumerate(lexed.lexemes):
                if lexeme.kind == "word" and at > 1 and lexed.lexemes[at - 1].kind == "mark":
                    if lexeme.text in last:
                        echoes[_before(lexed, at)].append((lexeme.text, _before(lexed, last[lexeme.text])))
                    else:
                        fresh.add(_before(lexed, at))
                if lexeme.kind == "word":
                    last[lexeme.text] = at
                    uses[_before(lexed, at)] += 1
        for closing, found in echoes.items():
            varied = len(found) >= 3 and len({name for name, _ in found}) > 1
            if varied and closing not in fresh and not closing[0].isdigit():
                openings = Counter(o[-width:] for _, o in found if o != closing for width in (2, 1))
                for opening, _ in openings.most_common(2):
                    opened = sum(n for before, n in uses.items() if before[-len(opening) :] == opening)
                    if 2 * len(found) >= opened and all(
                        _nests(lexed, opening, closing) for lexed in examples
                    ):
                        self._before |= {opening, closing}
                        break

    def __bool__(self) -> bool:
        return bool(self._before)

    def holds(self, lexed: Lexed, at: int) -> bool:
        if not self._before or lexed.lexemes[at].kind != "word":
            return False
        return (before := _before(lexed, at)) in self._before or before[1:] in self._before


def _before(lexed: Lexed, at: int) -> tuple[str, ...]:
    return tuple(lexed.lexemes[place].text if place >= 0 else "" for place in (at - 2, at - 1))


def _nests(lexed: Lexed, opening: tuple[str, ...], closing: tuple[str, ...]) -> bool:
    """Whether each closing name has an opening one, and few are left open at the end."""
    opened: list[str] = []
    closed = False
    for at, lexeme in enumerate(lexed.lexemes):
        if lexeme.kind == "word" and (before := _before(lexed, at)) == closing:
            while opened and opened[-1] != lexeme.text:
                opened.pop()
            if not opened:
                return False
            opened.pop()
            closed = True
        elif lexeme.kind == "word" and before[-len(opening) :] == opening:
            opened.append(lexeme.text)
    return not closed or len(opened) <= 2
