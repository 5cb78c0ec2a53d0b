"""Comments and strings, chosen among the usual ones by description length."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from gramloom.induction.lexing import usual

COMMENT, STRING, REGEX, LINK = "COMMENT", "STRING", "REGEX", "LINK"

_PIECE = re.compile(r"(?P<a>[^\W\d]\w*)|(?P<b>\d\w*)|(?P<c>[ \t]+)|(?P<d>\r?\n\s*)|.", re.DOTALL)
_PROSE = re.compile(r"[^\W\d_]{2,}[,.:]? [^\W\d_]+,? [^\W\d_]{2,}")
_OTHER_OPENER = re.compile(r"(?<=\S) +(?:#|//|--|/\*) ")
_KINDS = 100  # of piece: words, numbers, spaces, line ends and the ASCII marks
_PRIOR = 0.05  # uses that each piece is given in each context beforehand
_FAULT = 15.0  # nats for a bracket or a quote that has no partner
_USUAL = 200.0  # nats that a usual convention may cost, as it may occur too seldom to pay for its mode
_BEFORE_REGEX = r"(?:(?<=[(,=:\[!&|?])|(?<=[(,=:\[!&|?] )|(?<=return ))"


class Delimiter(NamedTuple):
    """`evidence` is what its matches must show, since the same marks are operators elsewhere."""

    name: str
    opener: str
    regex: str
    evidence: Literal["closed", "comment", "directive", "dashes", "path", "markup", "none"]

    @property
    def search(self) -> str:
        return _BEFORE_REGEX + self.regex if self.name == REGEX else self.regex


def quoted(quote: str, escapes: bool = True, lines: bool = False) -> Delimiter:
    if len(quote) > 1:
        return Delimiter(STRING, quote, rf"{quote}(?:[^\\]|\\.)*?{quote}", "closed")
    barred = quote + (r"\\" if escapes else "") + ("" if lines else r"\n")
    inside = rf"(?:[^{barred}]|\\.)*" if escapes else f"[^{barred}]*"
    return Delimiter(STRING, quote, quote + inside + quote, "closed")


def _candidates() -> Iterator[Delimiter]:
    for opener in usual.LINE_COMMENTS:
        # The longest match wins, so a line comment must leave the start of a block comment alone.
        longer = [re.escape(o[len(opener) :]) for o, _ in usual.BLOCK_COMMENTS if o.startswith(opener + "[")]
        guard = f"(?!{'|'.join(longer)})" if opener == "--" else ""
        yield Delimiter(COMMENT, opener, re.escape(opener) + guard + r"[^\n]*", "comment")
    directive = r"#[ \t]*(?:include|define|undef|if|else|elif|endif|pragma|error)(?:[^\\\n]|\\.)*"
    yield Delimiter(COMMENT, "#", directive, "directive")
    for opener, closer in usual.BLOCK_COMMENTS:
        if len(opener) > 1:
            yield Delimiter(COMMENT, opener, f"{re.escape(opener)}.*?{re.escape(closer)}", "comment")
    for quote in usual.QUOTES:
        yield from dict.fromkeys(
            quoted(quote, escapes, lines) for escapes in (True, False) for lines in (False, True)
        )
    for opener, closer in usual.LONG_QUOTES:
        regex = f"{re.escape(opener)}.*?{re.escape(closer)}"
        yield Delimiter(STRING, opener, regex, "dashes" if opener == "[[" else "closed")
    yield Delimiter(REGEX, "/", r"/(?![*/])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/[a-z]*", "none")
    yield Delimiter(LINK, "<", r'<[^ \t\n<>"=][^ \t\n<>"]*>', "path")
    yield Delimiter(STRING, "<", r"<(?:[^<>]*<[^<>]*>)+[^<>]*>", "markup")
    yield Delimiter(LINK, "url(", r"""url\([^ \t\n"'()]+\)""", "path")


def find_delimiters(texts: Sequence[str], check: Callable[[], None]) -> list[Delimiter]:
    """Adds the one that shortens the description most, until none does. An earlier choice may then be undone."""
    judge, chosen = _Judge(texts), list[Delimiter]()
    waiting = [each for each in _candidates() if each.opener in judge.text]
    while True:
        check()
        now = judge.cost(chosen)
        trials = (([*(c for c in chosen if c[:2] != each[:2]), each], each) for each in waiting)
        scored = [
            (judge.cost(trial) - (_allowance(each, now) if len(trial) > len(chosen) else 0), at, trial, each)
            for at, (trial, each) in enumerate(trials)
            if judge.bears_out(each, trial)
        ]
        if not scored or min(scored)[0] >= now:
            break
        _, _, chosen, best = min(scored)
        waiting.remove(best)
    chosen = [judge.narrowed(each, chosen) for each in chosen if judge.bears_out(each, chosen)]
    return _with_kin(chosen, "".join(without_delimited(text, chosen) for text in texts))


def _allowance(each: Delimiter, cost: float) -> float:
    """A long quote, a link or a directive is much like code, and so costs more in a mode of its own."""
    like_code = (
        each.name == LINK or each.evidence == "directive" or (each.name == STRING and len(each.opener) > 1)
    )
    return _USUAL + like_code * cost / 25


def without_delimited(text: str, chosen: Sequence[Delimiter]) -> str:
    """With no comments, and with every string as `""`."""
    ordered = _in_order(chosen)
    return _regex(ordered).sub(lambda m: "" if ordered[_which(m)].name == COMMENT else '""', text)


def _with_kin(chosen: list[Delimiter], strays: str) -> list[Delimiter]:
    """Also those that go with the ones found, though no example has them."""
    openers = {each.opener for each in chosen}
    kin = (
        {"/*", "//"}
        if "//" in openers or ("/*" in openers and "=" in strays and ("/" not in strays or "#" in openers))
        else set()
    )
    kin |= {"'''", '"""'} if "'" in openers and {"'''", '"""'} & openers else set()
    has_comments = any(each.name == COMMENT for each in chosen)
    if has_comments and '"' in openers and "'" not in openers and "'" not in strays:
        chosen = [*chosen, quoted("'")]
    if "--" in openers and {"[[", "--[["} & openers:
        kin |= {f"{dashes}[{'=' * level}[" for dashes in ("", "--") for level in range(3)}
    found = chosen + [each for each in _candidates() if each.opener in kin - openers]
    if "--[[" not in kin:
        found = [each._replace(regex=r"--[^\n]*") if each.opener == "--" else each for each in found]
    return _in_order(found)


def _in_order(chosen: Sequence[Delimiter]) -> list[Delimiter]:
    return sorted(chosen, key=lambda each: (-len(each.opener), each))


def _regex(ordered: Sequence[Delimiter]) -> re.Pattern[str]:
    # The look-ahead lets the search skip to the next opener.
    firsts = re.escape("".join(each.opener[0] for each in ordered))
    options = "|".join(f"({each.search})" for each in ordered)
    return re.compile(f"(?=[{firsts}])(?:{options})" if ordered else "(?!)", re.DOTALL)


def _which(match: re.Match[str]) -> int:
    return (match.lastindex or 1) - 1


class _Judge:
    """Codes each piece of the texts, given the piece before it and whether it is code, a comment or a string."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = [text + "\n" for text in texts]
        self.text = "".join(self._texts)
        self._offsets = np.cumsum([0, *map(len, self._texts)])
        pieces = list(_PIECE.finditer(self.text))
        self._starts = np.array([piece.start() for piece in pieces])
        self._kinds = np.array(
            [(p.lastindex or 0) or min(ord(p[0]) - 27, _KINDS - 1) % _KINDS for p in pieces]
        )
        self._files = np.searchsorted(self._offsets, self._starts, "right") - 1
        self._found: dict[tuple[Delimiter, ...], list[tuple[int, int, Delimiter]]] = {}

    def _spans(self, chosen: Sequence[Delimiter]) -> list[tuple[int, int, Delimiter]]:
        ordered = tuple(_in_order(chosen))
        if ordered not in self._found:
            regex = _regex(ordered)
            self._found[ordered] = [
                (offset + match.start(), offset + match.end(), ordered[_which(match)])
                for offset, text in zip(self._offsets.tolist(), self._texts)
                for match in regex.finditer(text)
            ]
        return self._found[ordered]

    def _modes(self, chosen: Sequence[Delimiter]) -> np.ndarray:
        steps, spans = np.zeros(len(self._starts) + 1, int), self._spans(chosen)
        modes = np.array([1 + (each.name != COMMENT) for _, _, each in spans], int)
        for side, sign in ((0, 1), (1, -1)):
            np.add.at(steps, np.searchsorted(self._starts, [span[side] for span in spans]), sign * modes)
        return np.cumsum(steps)[:-1]

    def _outside(self, modes: np.ndarray, mark: str) -> np.ndarray:
        """How often each text has the mark in its code."""
        found = (modes == 0) & (self._kinds == ord(mark) - 27)
        return np.bincount(self._files[found], minlength=len(self._texts))

    def _unbalanced(self, modes: np.ndarray) -> int:
        return sum(
            int(abs(self._outside(modes, a) - self._outside(modes, b)).sum()) for a, b in usual.BRACKETS
        )

    def cost(self, chosen: Sequence[Delimiter]) -> float:
        modes = self._modes(chosen)
        cells = (modes[1:] * _KINDS + self._kinds[:-1]) * _KINDS + self._kinds[1:]
        counts = np.bincount(cells, minlength=3 * _KINDS**2).reshape(-1, _KINDS)
        steps = np.arange(len(cells) + 1)
        rising = [np.concatenate([[0], np.cumsum(np.log(steps + a))]) for a in (_PRIOR, _PRIOR * _KINDS)]
        strays = sum(int(self._outside(modes, mark).sum()) for mark in "\"'`\\")
        code = rising[1][counts.sum(axis=1)].sum() - rising[0][counts].sum()
        return float(code) + _FAULT * (strays + self._unbalanced(modes))

    def narrowed(self, each: Delimiter, chosen: Sequence[Delimiter]) -> Delimiter:
        """A string keeps to one line if it does so in the examples. One in backticks seldom has to."""
        if each.name != STRING or each.opener not in usual.QUOTES:
            return each
        contents = (self.text[start:end] for start, end, found in self._spans(chosen) if found == each)
        lines = each.opener == "`" or any(re.search(r"[^\\\r]\r?\n", content) for content in contents)
        return quoted(each.opener, "\\." in each.regex, lines)

    def bears_out(self, each: Delimiter, chosen: Sequence[Delimiter]) -> bool:
        spans = [(start, end) for start, end, found in self._spans(chosen) if found == each]
        if not spans:
            return False
        text, modes = self.text, self._modes(chosen)
        if (
            self._unbalanced(modes)
            > self._unbalanced(self._modes([c for c in chosen if c != each])) + len(spans) / 20
        ):
            return False
        shown = Counter[str]()
        for start, end in spans:
            content, before = text[start:end], text[text.rfind("\n", max(0, start - 200), start) + 1 : start]
            # What follows another opener is no evidence for this one.
            words = _OTHER_OPENER.split(content[len(each.opener) :])[0]
            prose = _PROSE.search(words) is not None
            begins_line = not before.strip() and bool(words.strip()) and not words[0].isalnum()
            shown["comment"] += begins_line or (prose and before[-1:] in " \t")
            shown["directive"] += not before.strip() and content[1:2] != " "
            shown["text"] += prose or content[2:3] == "\n"
            shown["path"] += "/" in content[2:] or "." in content
            shown["markup"] += "</" in content or "/>" in content
            shown["touching"] += before[-2:].isalpha() and len(before) > 1 and text[end : end + 1].isalpha()
        if each.evidence == "dashes":  # elsewhere, two brackets begin a list of lists
            return shown["text"] >= len(spans) / 10 and any(other.opener == "--" for other in chosen)
        if each.evidence == "path":
            return shown["path"] >= 2 * len(spans) / 3
        if each.evidence == "closed":
            strays = self._outside(modes, each.opener).sum() if len(each.opener) == 1 else 0
            return bool(strays + shown["touching"] <= len(spans) / 4)
        return each.evidence == "none" or shown[each.evidence] >= len(spans) / 3
