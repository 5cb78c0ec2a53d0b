"""Railroad diagrams of a grammar's rules, as SVG."""

from html import escape

import railroad

from gramloom.grammar.model import Body, CharClass, Grammar, Group, NonTerminal, Repeat, Symbol
from gramloom.grammar.notation import Notation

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


def diagram(grammar: Grammar, name: str, anchors: dict[str, str]) -> str:
    """One non-terminal's diagram, to be shown under STYLE. Those in `anchors` are links."""
    pieces: list[str] = []
    drawing = _Drawing(anchors).choice([rule.body for rule in grammar.alternatives[name]])
    railroad.Diagram(drawing).writeSvg(pieces.append)  # the library escapes labels
    return "".join(pieces)


def grammar_html(grammar: Grammar) -> str:
    if len(grammar.rules) > _MOST_IN_A_NOTEBOOK:
        return f"<pre>{escape(str(grammar))}</pre>"
    parts = (
        f"<div><b>{escape(name)}</b><br>{diagram(grammar, name, {})}</div>" for name in grammar.alternatives
    )
    return f"<style>{STYLE}</style>{''.join(parts)}"


class _Drawing:
    def __init__(self, anchors: dict[str, str]) -> None:
        self.anchors = anchors

    def choice(self, options: list[Body] | tuple[Body, ...]) -> railroad.DiagramItem:
        return railroad.Choice(0, *map(self.body, options))

    def body(self, body: Body) -> railroad.DiagramItem:
        return railroad.Sequence(*map(self.symbol, body)) if body else railroad.Skip()

    def symbol(self, symbol: Symbol) -> railroad.DiagramItem:
        match symbol:
            case NonTerminal(name):
                return railroad.NonTerminal(
                    _label(name), href=f"#{self.anchors[name]}" if name in self.anchors else None
                )
            case Group(options):
                return self.choice(options)
            case Repeat(item, least, most):
                inner = self.symbol(item)
                if most != 1:
                    counted = least > 1 or most is not None
                    note = railroad.Comment(_count(least, most)) if counted else None
                    inner = railroad.OneOrMore(inner, note)
                return inner if least else railroad.Optional(inner)
        return railroad.Terminal(
            _label(Notation().symbol(symbol)), cls="chars" * isinstance(symbol, CharClass)
        )


def _count(least: int, most: int | None) -> str:
    return f"{least} times" if least == most else f"{least} or more" if most is None else f"{least} to {most}"


def _label(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
