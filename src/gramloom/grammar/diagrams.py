"""Railroad diagrams of a grammar's rules, as SVG."""

from collections.abc import Container, Mapping, Sequence
from html import escape

import railroad

from gramloom.grammar.lexer import (
    Lexer,
)
from gramloom.grammar.notation import HasRules, PatternNotation, show_lexer, show_rules
from gramloom.grammar.symbols import (
    ANY_CHAR,
    Body,
    CharClass,
    Group,
    Lazy,
    Lookaround,
    NonTerminal,
    Repeat,
    Symbol,
)

STYLE = """
.railroad-diagram path { stroke: var(--soft, #5b6675); stroke-width: 2; fill: none; }
.railroad-diagram rect { stroke: var(--soft, #5b6675); stroke-width: 1.5; fill: var(--green, #e0f3e4); }
.railroad-diagram .non-terminal rect { fill: var(--blue, #e4edfb); }
.railroad-diagram .chars rect { fill: var(--amber, #fdf0d5); }
.railroad-diagram text { font: 14px monospace; fill: var(--ink, #1c2430); text-anchor: middle; white-space: pre; }
.railroad-diagram text.comment { font-size: 11.5px; fill: var(--soft, #5b6675); }
"""
_LONGEST_LABEL = 60
_MOST_IN_A_NOTEBOOK = 300  # rules


def diagram(options: Sequence[Body], anchors: Mapping[str, str], lexer: Lexer | None = None) -> str:
    """The diagram of one rule's alternatives, to be shown under STYLE. The names in `anchors` are links."""
    pieces: list[str] = []
    drawing = _Drawing(anchors, lexer.token_names if lexer else ()).choice(options)
    railroad.Diagram(drawing).writeSvg(pieces.append)  # the library escapes labels
    return "".join(pieces)


def rules_html(grammar: HasRules) -> str:
    """A grammar as a notebook shows it."""
    alternatives, lexer = grammar.alternatives, grammar.lexer
    if sum(map(len, alternatives.values())) > _MOST_IN_A_NOTEBOOK:
        return f"<pre>{escape(show_rules(grammar))}</pre>"
    parts = [
        f"<div><b>{escape(name)}</b><br>{diagram([rule.body for rule in rules], {}, lexer)}</div>"
        for name, rules in alternatives.items()
    ]
    if lexer:
        parts.append(f"<pre>{escape(show_lexer(lexer))}</pre>")
    return f"<style>{STYLE}</style>{''.join(parts)}"


class _Drawing:
    def __init__(self, anchors: Mapping[str, str], tokens: Container[str]) -> None:
        self.anchors, self.tokens = anchors, tokens

    def choice(self, options: Sequence[Body]) -> railroad.DiagramItem:
        return railroad.Choice(0, *map(self.body, options))

    def body(self, body: Body) -> railroad.DiagramItem:
        return railroad.Sequence(*map(self.symbol, body)) if body else railroad.Skip()

    def symbol(self, symbol: Symbol) -> railroad.DiagramItem:
        match symbol:
            case NonTerminal(name):
                link = f"#{self.anchors[name]}" if name in self.anchors else None
                if name in self.tokens:
                    return railroad.Terminal(_label(name), href=link, cls="chars")
                return railroad.NonTerminal(_label(name), href=link)
            case Lookaround():
                return railroad.Comment(_label(PatternNotation().symbol(symbol)))
            case Group(options):
                return self.choice(options)
            case Repeat(item, least, most):
                inner = self.symbol(item)
                if most != 1:
                    counted = least > 1 or most is not None
                    note = railroad.Comment(_count(least, most)) if counted else None
                    note = railroad.Comment("as few as will do") if isinstance(symbol, Lazy) else note
                    inner = railroad.OneOrMore(inner, note)
                return inner if least else railroad.Optional(inner)
        label = "any character" if symbol == ANY_CHAR else _label(PatternNotation().symbol(symbol))
        return railroad.Terminal(label, cls="chars" if isinstance(symbol, CharClass) else "")


def _count(least: int, most: int | None) -> str:
    return f"{least} times" if least == most else f"{least} or more" if most is None else f"{least} to {most}"


def _label(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
