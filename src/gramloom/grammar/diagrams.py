"""Railroad diagrams of a grammar's rules, as SVG."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from html import escape

import railroad

from gramloom.grammar.lexer import Lexer
from gramloom.grammar.notation import HasRules, PatternNotation, options_of, show_lexer, show_rules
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
    parts_of,
)
from gramloom.phrasing import shortened

STYLE = """
.railroad-diagram path { stroke: var(--soft, #5b6675); stroke-width: 2; fill: none; }
.railroad-diagram rect { stroke: var(--soft, #5b6675); stroke-width: 1.5; fill: var(--green, #e0f3e4); }
.railroad-diagram .non-terminal rect { fill: var(--blue, #e4edfb); }
.railroad-diagram .chars rect { fill: var(--amber, #fdf0d5); }
.railroad-diagram text { font: 14px monospace; fill: var(--ink, #1c2430); text-anchor: middle; white-space: pre; }
.railroad-diagram text.comment { font-size: 11.5px; fill: var(--soft, #5b6675); }
"""
_LONGEST_LABEL = 60  # characters: half of a row
_WIDTH = 1_000  # pixels, which a page or a notebook shows without scrolling
_RAILS = 40  # pixels that the rails of a choice, a loop or a line break add to its width
_GAP = 20  # pixels between two boxes
_COLUMN = 8  # alternatives; a list of more than two such columns is too tall to see at once
_MOST_IN_A_NOTEBOOK = 300  # rules


def diagram(options: Sequence[Body], anchors: Mapping[str, str], lexer: Lexer | None = None) -> str:
    """The diagram of one rule's alternatives, to be shown under STYLE. The names in `anchors` are links."""
    pieces: list[str] = []
    drawing = _Drawing(anchors, lexer.token_names if lexer else ()).choice(options, _WIDTH)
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
    """Each method draws within `room` pixels, as far as single boxes allow."""

    def __init__(self, anchors: Mapping[str, str], tokens: Container[str]) -> None:
        self.anchors, self.tokens = anchors, tokens

    def choice(self, options: Sequence[Body], room: float) -> railroad.DiagramItem:
        items = [self.body(option, room - _RAILS) for option in options]
        count = min(math.ceil(len(items) / _COLUMN), int(room // (max(i.width for i in items) + 2 * _RAILS)))
        if len(items) <= 2 * _COLUMN or count < 2 or any(item.height for item in items):
            return _choice(0, items)
        rows = math.ceil(len(items) / count)
        return railroad.HorizontalChoice(
            *(_choice(0, items[at : at + rows]) for at in range(0, len(items), rows))
        )

    def body(self, body: Body, room: float) -> railroad.DiagramItem:
        rows, used = [list[railroad.DiagramItem]()], 0.0
        for item in self._items(body, room - _RAILS if body[1:] else room):
            if rows[-1] and used + item.width > room - _RAILS:
                rows, used = [*rows, []], 0.0
            rows[-1].append(item)
            used += item.width + _GAP
        if not rows[0]:
            return railroad.Skip()
        return _Row(*rows[0]) if len(rows) == 1 else _Row(railroad.Stack(*(_Row(*row) for row in rows)))

    def _items(self, body: Body, room: float) -> Iterator[railroad.DiagramItem]:
        """A list such as `x ("," x)*` is one loop, with its separator on the way back."""
        at = 0
        while at < len(body):
            if separator := _separator(*body[at : at + 2]):
                yield railroad.OneOrMore(self.symbol(body[at], room - _RAILS), self.symbol(separator, room))
                at += 2
            else:
                yield self.symbol(body[at], room)
                at += 1

    def symbol(self, symbol: Symbol, room: float) -> railroad.DiagramItem:
        match symbol:
            case NonTerminal(name):
                link = f"#{self.anchors[name]}" if name in self.anchors else None
                if name in self.tokens:
                    return railroad.Terminal(_label(name), href=link, cls="chars")
                return railroad.NonTerminal(_label(name), href=link)
            case Lookaround():
                return railroad.Comment(_label(PatternNotation().symbol(symbol)))
            case Group((option,)):
                return self.body(option, room)
            case Group(options):
                return self.choice(options, room)
            case Repeat(item, least, most):
                inner = self.symbol(item, room - _RAILS * ((most != 1) + (least == 0)))
                if most != 1:
                    counted = least > 1 or most is not None
                    note = railroad.Comment(_count(least, most)) if counted else None
                    note = railroad.Comment("as few as will do") if isinstance(symbol, Lazy) else note
                    inner = railroad.OneOrMore(inner, note)
                return inner if least else _choice(1, [railroad.Skip(), inner])
        label = "any character" if symbol == ANY_CHAR else _label(PatternNotation().symbol(symbol))
        return railroad.Terminal(label, cls="chars" if isinstance(symbol, CharClass) else "")


class _Row(railroad.Sequence):
    """A sequence that starts at the left of its room, so that alternatives can be read down the page."""

    def format(self, x: float, y: float, width: float) -> railroad.DiagramItem:
        railroad.Path(x + self.width, y + self.height).h(width - self.width).addTo(self)
        return super().format(x, y, self.width)


def _choice(straight: int, items: Sequence[railroad.DiagramItem]) -> railroad.DiagramItem:
    if len(items) == 1:
        return items[0]
    choice = railroad.Choice(straight, *items)
    choice.down += items[-1].height  # the library leaves out the further rows of the last item
    return choice


def _separator(first: Symbol, rest: Symbol | None = None) -> Symbol | None:
    """The `s` of `first (s first)*`, if the two have that form."""
    match rest:
        case Repeat(Group(((separator, item),)) as group, 0, None) if item == first:
            # The way back runs from right to left, so it can hold no sequence.
            single = all(len(each) == 1 and not parts_of(each[0]) for each in options_of((separator,)))
            return separator if single and type(rest) is Repeat and type(group) is Group else None
    return None


def _count(least: int, most: int | None) -> str:
    return f"{least} times" if least == most else f"{least} or more" if most is None else f"{least} to {most}"


def _label(text: str) -> str:
    return shortened(text, _LONGEST_LABEL)
