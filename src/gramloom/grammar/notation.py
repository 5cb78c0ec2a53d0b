"""Symbols and rules as text, in the EBNF of `.gram` files. Other EBNF dialects override parts of it."""

import re
from collections.abc import Iterable, Mapping
from typing import Protocol

from gramloom.grammar.lexer import (
    DEFAULT_MODE,
    START_OF_TEXT,
    Lexer,
    TokenKind,
    TokenRule,
)
from gramloom.grammar.symbols import (
    ANY_CHAR,
    Body,
    CharClass,
    Group,
    Lazy,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
)

_NAME_CHARS = 70  # of ASCII, at most
BARE_NAME = r"[^\W\d]\w*"
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": "\\\\"}
LINE_WIDTH = 100


def escape(text: str, special: str = "") -> str:
    """`text` with Python's escapes for what cannot be seen, and a backslash before each `special`."""
    return "".join("\\" + char if char in special else _escape_char(char) for char in text)


def _escape_char(char: str) -> str:
    if char in _ESCAPES or char.isprintable():
        return _ESCAPES.get(char, char)
    code = ord(char)
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def quote(text: str) -> str:
    return '"' + escape(text, '"') + '"'


class Notation:
    def name(self, name: str) -> str:
        return name if re.fullmatch(BARE_NAME, name) else f"<{escape(name, '>')}>"

    def literal(self, text: str) -> str:
        return quote(text)

    def empty(self) -> str:
        return '""'

    def class_member(self, char: str) -> str:
        return escape(char, "[]^-")

    def char_class(self, chars: CharClass) -> str:
        others = chars.complement()
        # The letters of a name read better listed, even with all those beyond ASCII.
        most_of_ascii = (
            sum(min(last, 127) - first + 1 for first, last in chars.ranges if first < 128) > _NAME_CHARS
        )
        negated = (0 < len(others) < len(chars) and most_of_ascii) or not chars.ranges
        return f"[{'^' * negated}{''.join(map(self.span, (others if negated else chars).ranges))}]"

    def span(self, span: tuple[int, int]) -> str:
        ends = [self.class_member(chr(code)) for code in sorted(set(span))]
        return ("-" if span[1] > span[0] + 1 else "").join(ends)

    def group(self, group: Group) -> str:
        return f"({' | '.join(map(self.body, group.options))})"

    def repeated(self, repeat: Repeat) -> str:
        item = self.symbol(repeat.item)
        return f"({item})" if isinstance(repeat.item, Repeat) else item

    def repeat(self, repeat: Repeat) -> str:
        item = self.repeated(repeat)
        mark = {(0, 1): "?", (0, None): "*", (1, None): "+"}.get((repeat.least, repeat.most))
        return item + mark if mark else self.counted(item, repeat.least, repeat.most)

    def counted(self, item: str, least: int, most: int | None) -> str:
        return f"{item}{{{least}}}" if least == most else f"{item}{{{least},{most or ''}}}"

    def symbol(self, symbol: Symbol) -> str:
        match symbol:
            case NonTerminal(name):
                return self.name(name)
            case Literal(text):
                return self.literal(text) if text else self.empty()
            case CharClass():
                return self.char_class(symbol)
            case Group():
                return self.group(symbol)
            case Repeat():
                return self.repeat(symbol)

    def body(self, body: Body) -> str:
        return " ".join(map(self.symbol, body)) or self.empty()


class PatternNotation(Notation):
    """The patterns of token rules."""

    def char_class(self, chars: CharClass) -> str:
        return "." if chars == ANY_CHAR else super().char_class(chars)

    def group(self, group: Group) -> str:
        if not isinstance(group, Lookaround):
            return super().group(group)
        return f"(?{'<' if group.behind else ''}{'!' if group.negated else '='} {super().group(group)[1:]}"

    def repeat(self, repeat: Repeat) -> str:
        return super().repeat(repeat) + ("?" if isinstance(repeat, Lazy) else "")

    def kinds(self, kinds: Iterable[TokenKind]) -> str:
        return " ".join("^" if kind == START_OF_TEXT else self.symbol(kind) for kind in kinds)


def options_of(pattern: Body) -> tuple[Body, ...]:
    """The alternatives of a pattern, which are written without brackets."""
    return pattern[0].options if len(pattern) == 1 and type(pattern[0]) is Group else (pattern,)


def lay_out(head: str, arrow: str, options: list[str]) -> str:
    """A definition on one line where it fits, and otherwise with one alternative a line."""
    line = f"{head}{arrow} {' | '.join(options)}"
    if len(line) <= LINE_WIDTH:
        return line
    return f"{head}{arrow} " + f"\n{' ' * (len(head) + len(arrow) - 1)}| ".join(options)


def show_definition(rules: tuple[Rule, ...], weights: bool = True) -> str:
    notation = Notation()
    weights = weights and any(rule.weight != 1 for rule in rules)
    options = [notation.body(rule.body) + weights * f" @{rule.weight!r}".removesuffix(".0") for rule in rules]
    return lay_out(notation.name(rules[0].head), " ::=", options)


def show_token_rule(rule: TokenRule, sampling: bool = True) -> str:
    """With its conditions, and unless `sampling` is false, with the pattern that samples are drawn from."""
    notation = PatternNotation()
    text = lay_out(
        f"%{rule.role} {notation.name(rule.name)}", " ::=", [*map(notation.body, options_of(rule.pattern))]
    )
    drawn = options_of(rule.sample) if sampling and rule.sample is not None else ()
    settings = {
        "after": notation.kinds(rule.after),
        "not-after": notation.kinds(rule.not_after),
        "priority": str(rule.priority or ""),
        "in": "" if rule.modes == (DEFAULT_MODE,) else " ".join(map(notation.name, rule.modes)),
        "pop": str(rule.pop or ""),
        "push": " ".join(map(notation.name, rule.push)),
        "sample": " | ".join(map(notation.body, drawn)),
    }
    flags = {"%ignore-case": rule.ignore_case, "%joins-lines": rule.joins_lines}
    parts = [text, *(flag for flag, on in flags.items() if on)]
    parts += [f"%{key} {value}" for key, value in settings.items() if value]
    return "  ".join(parts) if len("  ".join(parts)) <= LINE_WIDTH else "\n    ".join(parts)


def show_lexer(lexer: Lexer, sampling: bool = True) -> str:
    """Its settings and token rules. Unless `sampling` is false, also what only matters to samples."""
    notation = PatternNotation()
    settings = [
        ("layout", "" if lexer.layout == "free" and lexer.rules else lexer.layout),
        ("ends-line", " ".join(map(quote, lexer.ends_line))),
        ("brackets", " ".join(quote(text) for pair in lexer.brackets for text in pair)),
        ("literals", "ignore-case" if lexer.ignore_case else ""),
        ("lexing", "contextual" if lexer.contextual else ""),
        ("patterns", "first-match" if lexer.first_match else ""),
        ("reserved", " ".join(map(quote, lexer.reserved))),
        ("soft", " ".join(map(quote, lexer.soft))),
    ]
    if sampling:
        settings += [
            ("tight-before", notation.kinds(lexer.tight_before)),
            ("tight-after", notation.kinds(lexer.tight_after)),
            ("preamble", lexer.preamble and quote(lexer.preamble)),
            *(("same", " ".join(map(notation.name, pair))) for pair in lexer.same),
        ]
    lines = [f"%{key} {value}" for key, value in settings if value]
    return "\n".join([*lines, *(show_token_rule(rule, sampling) for rule in lexer.rules)])


class HasRules(Protocol):
    """What is shown of a grammar."""

    @property
    def alternatives(self) -> Mapping[str, tuple[Rule, ...]]: ...

    @property
    def lexer(self) -> Lexer | None: ...


def show_rules(grammar: HasRules, weights: bool = True) -> str:
    """The rules and then the lexer. Without `weights`, only what decides the language is shown."""
    text = "\n".join(show_definition(rules, weights) for rules in grammar.alternatives.values())
    return f"{text}\n\n{show_lexer(grammar.lexer, weights)}" if grammar.lexer else text
