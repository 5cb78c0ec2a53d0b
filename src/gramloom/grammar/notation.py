"""Symbols and rules as text, in the EBNF of `.gram` files. Other EBNF dialects override parts of it."""

import re

from gramloom.grammar.model import Body, CharClass, Grammar, Group, Literal, NonTerminal, Repeat, Rule, Symbol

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
        negated = 0 < len(others) < len(chars)
        spans = []
        for low, high in (others if negated else chars).ranges:
            ends = [self.class_member(chr(code)) for code in sorted({low, high})]
            spans.append(("-" if high > low + 1 else "").join(ends))
        return f"[{'^' * negated}{''.join(spans)}]"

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


def show_rules(grammar: Grammar, weights: bool = True) -> str:
    return "\n".join(show_definition(rules, weights) for rules in grammar.alternatives.values())
