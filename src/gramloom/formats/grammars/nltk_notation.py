"""NLTK's grammar notation, with or without probabilities."""

import re
from collections import defaultdict
from typing import Any, cast

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.syntax import commented_mode, mode_comment, parse_notation, rename
from gramloom.grammar.analysis import checked
from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule, TokenMode, walk
from gramloom.grammar.notation import quote
from gramloom.grammar.plain import PlainSymbol
from gramloom.grammar.rewriting import listed

_SYNTAX = r"""
start: _NEWLINE? ((root | definition) _NEWLINE)*
root: _START NAME
definition: NAME "->" alternative ("|" alternative)*
alternative: (NAME | STRING)* [PROBABILITY]
_START: /%[ \t]*start/
NAME: /[\w\/]([\w\/^<>]|-(?!>))*/
STRING: /"[^"\n]*"|'[^'\n]*'/
PROBABILITY: /\[([0-9]+\.?[0-9]*|\.[0-9]+)([eE]-?[0-9]+)?\]/
_NEWLINE: /\n(\s|#[^\n]*)*/
%ignore /[^\S\n]+|\\[ \t]*\n|#[^\n]*/
"""
_ADVICE = "a rule is one line, and looks like: S -> NP 'word' | VP"


def read_cfg(text: str, source: str) -> Grammar:
    rules, start = [], ""
    statement: Any
    tree = parse_notation(_SYNTAX, text + "\n", source, _ADVICE)
    # Among probabilities, NLTK takes an alternative that has none to have 0.
    usual = 0.0 if any(node.children[-1] for node in tree.find_data("alternative")) else 1.0
    for statement in tree.children:
        head, *alternatives = statement.children
        if statement.data == "root":
            start = str(head)
        for *symbols, chance in (alternative.children for alternative in alternatives):
            body = (
                NonTerminal(str(s)) if s.type == "NAME" else Literal(s[1:-1])
                for s in symbols
                if s[1:-1] or s.type == "NAME"
            )
            rules.append(Rule(str(head), tuple(body), float(chance[1:-1]) if chance else usual, head.line))
    # NLTK leaves tokenising to its caller. A terminal that is a space can only be a character.
    spaces = any(isinstance(s, Literal) and s.text.isspace() for rule in rules for s in walk(rule.body))
    tokens: TokenMode = commented_mode(text) or ("chars" if spaces else "words")
    return Grammar(tuple(rules), start, tokens, source)


def write_pcfg(grammar: Grammar) -> str:
    return write_cfg(grammar, probabilities=True)


def write_cfg(grammar: Grammar, probabilities: bool = False) -> str:
    """NLTK's loader takes probabilities in a `.pcfg` file, and refuses them in a `.cfg`."""
    plain = checked(listed(grammar))
    names = [*rename(plain.names, lambda name: re.sub(r"^(?![\w/])|[^\w/^<>-]|-(?=>)", "_", name)).values()]

    def show(symbol: PlainSymbol, line: int) -> list[str]:
        if isinstance(symbol, Literal):
            return [_terminal(token, Place(plain.source, line)) for token in plain.split(symbol.text)]
        return [names[cast(int, symbol)]]

    options: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for rule, chance in zip(plain.rules, plain.probabilities):
        options[names[rule.head]][" ".join(part for s in rule.body for part in show(s, rule.line))] += chance
    lines = [mode_comment("#", grammar.tokens)]
    for head, bodies in options.items():
        shown = (body + probabilities * f" [{_decimal(chance)}]" for body, chance in bodies.items())
        lines.append(f"{head} -> {' | '.join(shown)}".rstrip())
    return "\n".join([*lines, ""])


def _decimal(chance: float) -> str:
    """NLTK reads no exponents."""
    return f"{chance:.12f}".rstrip("0").rstrip(".")


def _terminal(token: str, place: Place) -> str:
    if re.search("[\n\r\0]", token) or ('"' in token and "'" in token):
        message = f"NLTK's notation has no escapes, so it cannot hold the token {quote(token)}"
        raise GramloomError(f"{message}; use .gram or .lark", place)
    return f"'{token}'" if '"' in token else f'"{token}"'
