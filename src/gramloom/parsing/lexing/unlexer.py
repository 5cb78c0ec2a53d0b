"""From tokens back to text: a spelling for each named token, and spacing that reads back as the same tokens."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from random import Random

from gramloom.errors import GramloomError
from gramloom.grammar.model import (
    Body,
    CharClass,
    Group,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    TokenRule,
    walk,
)
from gramloom.grammar.rewriting import common
from gramloom.parsing.lexing.kernel import DEDENT, INDENT, NEWLINE
from gramloom.parsing.lexing.scanner import Scanner, Tokens

_ATTEMPTS = 200  # at a spelling that is not a keyword or some other token
_FEW_ATTEMPTS = 10  # where a spelling that fails alone may still read back in its place
_GO_ON = 0.6  # the chance of one more round of a repetition, which makes names and strings a few letters long
_MAX_CALLS = 200  # of named patterns in one spelling, past which a recursive one is given up
_VISIBLE = CharClass.of([(32, 126)])
_VISIBLE_SHARE = 0.998  # a class such as [^"] is nearly all unassigned code points
INDENTATION = "    "


class Unlexer:
    """Writes tokens of `scanner`. A kind of token is given by its position in `scanner.kinds`."""

    def __init__(self, scanner: Scanner, scan: Callable[[str], Tokens] | None = None) -> None:
        """`scan` reads texts back, where the scanner alone cannot."""
        self._scan = scan or scanner.scan
        self.scanner, self._lexer = scanner, scanner.lexer
        self._tight_before = set(map(scanner.number, self._lexer.tight_before))
        self._enders = {scanner.number(Literal(text)) for text in self._lexer.ends_line}
        self._tight_after = set(map(scanner.number, self._lexer.tight_after))
        self._rules: dict[str, list[int]] = {}
        for at, rule in enumerate(scanner.rules):
            if rule.role != "more":
                self._rules.setdefault(rule.name, []).append(at)
        self._token_parts = [rule for rule in self._lexer.rules if rule.role == "more"]
        # Only a comment can part two runs of free text.
        skipped = (rule.pattern for rule in self._lexer.rules if rule.role == "skip")
        ends = ((body[0], body[-1]) for body in skipped if len(body) > 2)
        self._comments = tuple(
            a.text + b.text for a, b in ends if isinstance(a, Literal) and isinstance(b, Literal)
        )[:1]
        self._gaps = cache(self._find_gaps)
        self._visible = cache(lambda chars: common(chars, _VISIBLE))

    def draw(self, kind: int, random: Random) -> str:
        """A text that reads as a token of `kind`, so never a keyword. It is empty for a token of the layout."""
        token = self.scanner.kinds[kind]
        if isinstance(token, Literal):
            return token.text
        if token.name not in self._rules:
            return ""
        for attempt in range(_ATTEMPTS):
            at = random.choice(self._rules[token.name])
            rule = self.scanner.rules[at]
            text = self.spell(rule.pattern if rule.sample is None else rule.sample, random)
            if text and self.scanner.reads_as(text, at):
                return self._lead_in(rule, random) + text
            if attempt >= _FEW_ATTEMPTS and text and self._depends_on_place(rule):
                return text
        if rule.pop or rule.push:  # such a token may be empty
            return text
        message = f"no text drawn for the token {token.name} reads back as it"
        raise GramloomError(f"{message}; see whether a keyword or an earlier token always matches instead")

    def _depends_on_place(self, rule: TokenRule) -> bool:
        return self._lexer.contextual or any(isinstance(symbol, Lookaround) for symbol in walk(rule.pattern))

    def _lead_in(self, rule: TokenRule, random: Random) -> str:
        """What rules whose role is "more" match of a token, before `rule` ends it."""
        parts = self._token_parts
        openers = [part for part in parts if set(part.push) & set(rule.modes)]
        if not openers:
            return ""
        inner = [part for part in parts if part.modes == rule.modes and not part.pop and not part.push]
        chosen = [random.choice(openers), *random.choices(inner, k=random.randrange(4) if inner else 0)]
        return "".join(self.spell(part.pattern, random) for part in chosen)

    def join(self, kinds: Sequence[int], texts: Sequence[str]) -> str | None:
        """The tokens as one text, or None if no spacing makes it read back as them.

        The texts of NEWLINE, INDENT and DEDENT are not looked at.
        """
        words = ["" if kind <= DEDENT else text for kind, text in zip(kinds, texts)]
        gaps = self._candidate_gaps(kinds)
        pieces = [piece for options, word in zip(gaps, words) for piece in (options[0], word)]
        while True:
            text = "".join(pieces)
            suspects = self._misread(text, kinds, pieces)
            if not suspects:
                return text
            at = next((at for at in suspects if 0 <= at < len(gaps) and len(gaps[at]) > 1), None)
            if at is None:
                return None
            gaps[at] = gaps[at][1:]
            pieces[2 * at] = gaps[at][0]

    def _candidate_gaps(self, kinds: Sequence[int]) -> list[tuple[str, ...]]:
        """What may be written before each token, the best first."""
        gaps: list[tuple[str, ...]] = []
        depth, previous = 0, -1
        for kind in kinds:
            if kind <= DEDENT:
                depth += (kind == INDENT) - (kind == DEDENT)
                gaps.append(("\n" if kind == NEWLINE and self._lexer.has_lines else "",))
            elif previous <= DEDENT:
                gaps.append((INDENTATION * depth,))
            else:
                spaces = self._gaps(previous, previous in self._tight_after or kind in self._tight_before)
                gaps.append(spaces + self._comments if kind == previous else spaces)
            previous = kind
        return gaps

    def _find_gaps(self, previous: int, tight: bool) -> tuple[str, ...]:
        allowed = self.scanner.spaces_after(previous)
        return ("", *allowed) if tight or " " not in allowed else (" ", "", *allowed[1:])

    def _misread(self, text: str, kinds: Sequence[int], pieces: list[str]) -> tuple[int, ...]:
        """Nothing if `text` reads back. Otherwise the gaps beside the first token that does not, likelier first."""
        tokens = self._scan(text)
        found, starts, ends = tokens.kinds.tolist(), tokens.starts.tolist(), tokens.ends.tolist()
        places = len(found) - 1 if self._enders else 0
        for at in range(places):
            # A line end that only the next token stands for need not have been meant.
            if (
                at + 1 < len(found)
                and found[at] == NEWLINE
                and found[at + 1] in self._enders
                and found[at] not in kinds[at : at + 1]
            ):
                del found[at], starts[at], ends[at]
        bounds, soft = list(accumulate(map(len, pieces))), self.scanner.also_counts_as
        for at, kind in enumerate(kinds):
            if at == len(found):
                return (
                    (at, at + 1)
                    if tokens.error is not None and tokens.error < bounds[2 * at]
                    else (at + 1, at)
                )
            placed = kind <= DEDENT or (starts[at] == bounds[2 * at] and ends[at] == bounds[2 * at + 1])
            if not placed or (found[at] != kind and soft.get(found[at]) != kind):
                return (at, at + 1) if starts[at] < bounds[2 * at] else (at + 1, at)
        extra = found[len(kinds) :]
        passed_over = extra == [NEWLINE] and self._lexer.passable
        return () if tokens.error is None and (not extra or passed_over) else (-1,)

    def spell(self, pattern: Body, random: Random) -> str:
        """A random text of `pattern`, whose look-arounds are not heeded; empty if a recursion does not end."""
        pieces, pending, calls = [], list(reversed(pattern)), 0
        while pending:
            match pending.pop():
                case Literal(text):
                    pieces.append(text)
                case CharClass() as chars:
                    pieces.append(self._character(chars, random))
                case NonTerminal(name):
                    rule, calls = random.choice(self._lexer.definitions[name]), calls + 1
                    if calls > _MAX_CALLS:
                        return ""
                    pending += reversed(rule.pattern if rule.sample is None else rule.sample)
                case Lookaround():
                    pass
                case Group(options):
                    pending += reversed(random.choice(options))
                case Repeat(item, count, most):
                    while count != most and random.random() < _GO_ON:
                        count += 1
                    pending += [item] * count
        return "".join(pieces)

    def _character(self, chars: CharClass, random: Random) -> str:
        visible = self._visible(chars)
        if visible.ranges and visible != chars and random.random() < _VISIBLE_SHARE:
            chars = visible
        left = random.randrange(len(chars) or 1)
        for low, high in chars.ranges:
            if left <= high - low:
                return chr(low + left)
            left -= high - low + 1
        return ""
