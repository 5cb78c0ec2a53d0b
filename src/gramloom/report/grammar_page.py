"""A grammar as a page of railroad diagrams."""

from collections import defaultdict
from pathlib import Path

from markupsafe import Markup

from gramloom.grammar.diagrams import STYLE, diagram
from gramloom.grammar.model import Grammar, Group, NonTerminal, walk
from gramloom.grammar.notation import options_of, show_definition, show_token_rule
from gramloom.induction.passive.typical import without_typical
from gramloom.report.facts import grammar_facts
from gramloom.report.pages import render


def grammar_page(grammar: Grammar) -> str:
    """A self-contained HTML page: the grammar's facts, an index, and a diagram for each rule and token.

    Args:
        grammar: The grammar. Rules that `learn` added only for samples are left out.
    """
    language = without_typical(grammar)
    lexer = language.lexer
    sections = {
        name: ([rule.body for rule in rules], show_definition(rules))
        for name, rules in language.alternatives.items()
    }
    token_rules = lexer.definitions if lexer else {}
    for name, tokens in token_rules.items():
        options = [option for token in tokens for option in options_of(token.pattern)]
        sections[name] = options, "\n".join(show_token_rule(token, sampling=False) for token in tokens)
    anchors = {name: f"symbol-{number}" for number, name in enumerate(sections)}
    users: dict[str, dict[str, str]] = defaultdict(dict)
    for name, (options, _) in sections.items():
        for symbol in walk((Group(tuple(options)),)):
            if isinstance(symbol, NonTerminal):
                users[symbol.name][name] = anchors[name]
    parts = [
        {
            "name": name,
            "anchor": anchors[name],
            "diagram": Markup(diagram(options, anchors, lexer)),
            "text": text,
            "users": list(users[name].items()),
        }
        for name, (options, text) in sections.items()
    ]
    return render(
        "grammar.html",
        title=Path(grammar.source).name or "Grammar",
        facts=grammar_facts(grammar),
        parts=parts,
        style=Markup(STYLE),
    )
