"""Asking the oracle how text splits into lexemes: where free text stands, and whether white space matters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.scannerless.lexical.lexer import LINE_ENDS, SPACES, Lexed, Splitter

_JUNK = " ?$ @x"
_PLACES_TRIED = 4  # for each opener of free text, at a query or more each
_LONGEST_OPENER = 4  # marks, as in <!--
_TEXTS_TRIED = 10  # a convention holds in all texts, so a few show it

_Place = tuple[Lexed, int]


def with_free_text(lexer: Splitter, examples: Sequence[str], oracle: MembershipOracle) -> Splitter:
    """Free text follows any mark after which every word can have nonsense added to it."""
    tried: set[str] = set()
    while True:
        for opener, places in _words_after_marks(lexer, examples).items():
            if opener not in tried:
                tried.add(opener)
                if oracle.accepts_all([_extended(place, _JUNK) for place in places]):
                    ends = _ends(places[0], examples, oracle)
                    candidate = replace(lexer, texts=(*lexer.texts, (opener, ends)))
                    if ends and oracle.accepts_all(_with_plain_texts(candidate, examples)):
                        lexer = candidate
                        break
        else:
            return lexer


def _with_plain_texts(lexer: Splitter, examples: Sequence[str]) -> list[str]:
    """Some examples with a word for each free text. They are invalid if a text has taken in more than it should."""
    found = []
    for lexed in map(lexer.split, examples):
        if places := {at: f"q{at}" for at, lexeme in enumerate(lexed.lexemes) if lexeme.kind == "text"}:
            found.append(lexed.replacing(places))
    return found[:: 1 + len(found) // _TEXTS_TRIED]


def _words_after_marks(lexer: Splitter, examples: Sequence[str]) -> dict[str, list[_Place]]:
    """A few places in different surroundings for each run of marks, in the order that they are met."""
    found = defaultdict[str, dict[tuple[str, str], _Place]](dict)
    for lexed in map(lexer.split, examples):
        for at, lexeme in enumerate(lexed.lexemes):
            if lexeme.kind != "word" or "\n" in lexeme.gap:
                continue
            for begin, opener in _openers(lexed, at):
                if len(found[opener]) < _PLACES_TRIED:
                    found[opener].setdefault((lexed.shape(begin - 1), lexed.shape(at + 1)), (lexed, at))
    return {opener: list(places.values()) for opener, places in found.items()}


def _openers(lexed: Lexed, at: int) -> Iterator[tuple[int, str]]:
    opener = ""
    for begin in range(at - 1, max(-1, at - 1 - _LONGEST_OPENER), -1):
        kind, text, gap = lexed.lexemes[begin]
        if kind != "mark" or text.isspace():
            return
        opener = text + opener
        yield begin, opener
        if lexed.lexemes[at].gap.startswith(" "):
            yield begin, opener + " "
        if gap:
            return


def _extended(place: _Place, extra: str) -> str:
    lexed, at = place
    return lexed.replacing({at: lexed.lexemes[at].text + extra})


def _ends(place: _Place, examples: Sequence[str], oracle: MembershipOracle) -> tuple[str, ...]:
    """The marks that end the text, or else the pairs of marks."""
    whole = "\n".join(examples) + "\n"
    pairs = Counter(re.findall(r"(?=([^\w\s]{2}))", whole))
    for marks in (sorted(set(re.findall(r"[^\w \t]", whole))), [pair for pair, _ in pairs.most_common(40)]):
        verdicts = oracle.verdicts([_extended(place, mark + "x" + _JUNK) for mark in marks])
        if ends := tuple(mark for mark, verdict in zip(marks, verdicts) if not verdict):
            return ends
    return ()


def with_layout(lexer: Splitter, examples: Sequence[str], oracle: MembershipOracle) -> Splitter:
    """White space is layout if one run of it is as good as another. Line ends may count while spaces do not."""
    for layout in (SPACES + LINE_ENDS, SPACES):
        candidate = replace(lexer, layout=layout)
        spaced = [
            lexed for lexed in map(candidate.split, examples) if any(each.gap for each in lexed.lexemes)
        ]
        spaced = spaced[:: max(1, len(spaced) // _TEXTS_TRIED)]
        if oracle.accepts_all([_respaced(lexed) for lexed in spaced]):
            return candidate
    return replace(lexer, layout="")


def _respaced(lexed: Lexed) -> str:
    return "".join("  " + text if gap else text for _, text, gap in lexed.lexemes) + lexed.tail
