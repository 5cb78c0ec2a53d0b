"""Less to learn from: a subsample of the examples, and short parts of a long one that are likely sentences too."""

from collections.abc import Iterator, Sequence
from itertools import chain, cycle, pairwise

from gramloom.induction.scannerless.lexical.tokens import PAIRED, Token, TokenStream

SUBSAMPLE_CHARACTERS = 200_000  # enough to show the conventions of a lexer
_LINES_TAKEN = (1, 2, 3, 1, 4)  # in turn, so that no one count looks like the format's rule
_OPENERS, _CLOSERS = "([{", ")]}"
_PAIRS: list[tuple[Token, Token]] = list(zip(_OPENERS, _CLOSERS))


def subsample(texts: Sequence[str], room: int = SUBSAMPLE_CHARACTERS) -> Sequence[str]:
    """An even spread of `texts`, of about `room` characters."""
    return texts[:: 1 + sum(map(len, texts)) // room]


def excerpts(stream: TokenStream, longest: int) -> Iterator[tuple[Token, ...]]:
    yield from _paired_parts(stream, longest)
    if len(stream.tokens) > longest:
        parts = chain(_lines(stream.tokens), _like_the_whole(stream.tokens, longest))
        yield from (part for part in parts if len(part) <= longest)


def shortened(text: str, room: int) -> str:
    """Whole lines from both ends, in about `room` characters, if that cuts no bracket or tag from its partner."""
    if len(text) <= room:
        return text
    head, tail = (
        text[: text.rfind("\n", 0, room // 2) + 1],
        text[text.find("\n", len(text) - room // 2) + 1 :],
    )
    matched = all(head.count(one) == head.count(other) for one, other in zip(_OPENERS, _CLOSERS))
    return head + tail if head and len(tail) < len(text) and matched and "</" not in tail else text


def _lines(tokens: tuple[Token, ...]) -> Iterator[tuple[Token, ...]]:
    """The first line, which may be a heading, alone and with each few of the others. Brackets hold line ends."""
    cuts, depth = [0], 0
    for at, token in enumerate(tokens):
        if isinstance(token, str):
            depth += (token in _OPENERS) - (token in _CLOSERS)
            if token.endswith("\n") and not depth:
                cuts.append(at + 1)
    first, *lines = (tokens[begin:end] for begin, end in pairwise(dict.fromkeys([*cuts, len(tokens)])))
    if lines:
        yield first
    for count in cycle(_LINES_TAKEN):
        if not lines:
            return
        yield sum(lines[-count:], first)
        del lines[-count:]


def _like_the_whole(tokens: tuple[Token, ...], longest: int) -> Iterator[tuple[Token, ...]]:
    """Where the whole is in brackets, each part that is in the same ones."""
    opened: list[int] = []
    for at, token in enumerate(tokens if (tokens[0], tokens[-1]) in _PAIRS else ()):
        if token == tokens[0]:
            opened.append(at)
        elif token == tokens[-1] and opened and at - (begin := opened.pop()) < longest:
            yield tokens[begin : at + 1]


def _paired_parts(stream: TokenStream, longest: int) -> Iterator[tuple[Token, ...]]:
    """Each stretch from a name to its certain twin, with the marks that stand around those of the whole text."""
    tokens, opened = stream.tokens, list[tuple[str, int]]()
    places = [at for at, token in enumerate(tokens) if token == PAIRED]
    for at in places[:-1]:
        name = stream.pieces[2 * at + 1]
        if tokens[at - 1] != tokens[places[-1] - 1] or at == places[0]:
            opened.append((name, at))
        elif begins := [begin for other, begin in opened if other == name]:
            del opened[opened.index((name, begins[-1])) :]
            if len(begins) == 1 and at - begins[0] < longest:
                yield tokens[: places[0]][-1:] + tokens[begins[0] : at] + tokens[places[-1] :][:2]
