"""A grammar as a page of railroad diagrams."""

from collections import defaultdict
from pathlib import Path

from markupsafe import Markup

from gramloom.grammar.diagrams import STYLE, diagram
from gramloom.grammar.model import Grammar, NonTerminal, walk
from gramloom.grammar.notation import show_definition
from gramloom.report.facts import grammar_facts
from gramloom.report.pages import render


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
            "diagram": Markup(diagram(grammar, name, anchors)),
            "text": show_definition(rules),
            "users": list(users[name].items()),
        }
        for name, rules in grammar.alternatives.items()
    ]
    return render(
        "grammar.html",
        title=Path(grammar.source).name or "Grammar",
        facts=facts,
        parts=parts,
        style=Markup(STYLE),
    )
