"""A grammar as a page of railroad diagrams."""

from collections import defaultdict
from pathlib import Path

import railroad
from markupsafe import Markup

from gramloom.grammar.model import Body, CharClass, Grammar, Group, NonTerminal, Repeat, Symbol, walk
from gramloom.grammar.notation import Notation, show_definition
from gramloom.report.facts import grammar_facts
from gramloom.report.pages import render

_LONGEST_LABEL = 60


def grammar_page(grammar: Grammar) -> str:
    """A self-contained HTML page: the grammar's facts, then a diagram for each non-terminal."""
    facts = grammar_facts(grammar)
    anchors = {name: f"symbol-{number}" for number, name in enumerate(grammar.alternatives)}
    users: dict[str, dict[str, str]] = defaultdict(dict)
    for rule in grammar.rules:
        for symbol in walk(rule.body):
            if isinstance(symbol, NonTerminal):
                users[symbol.name][rule.head] = anchors[rule.head]
    parts = [
        {
            "name": name,
            "anchor": anchors[name],
            "diagram": _svg(_Drawing(anchors).choice([rule.body for rule in rules])),
            "text": show_definition(rules),
            "users": list(users[name].items()),
        }
        for name, rules in grammar.alternatives.items()
    ]
    return render("grammar.html", title=Path(grammar.source).name or "Grammar", facts=facts, parts=parts)


def _svg(item: railroad.DiagramItem) -> Markup:
    pieces: list[str] = []
    railroad.Diagram(item).writeSvg(pieces.append)  # the library escapes labels
    return Markup("".join(pieces))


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
                return railroad.NonTerminal(_label(name), href=f"#{self.anchors[name]}")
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
