"""NLTK's grammar notation, with or without probabilities."""

import re
from collections import defaultdict
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.formats.syntax import commented_mode, mode_comment, parse_notation, rename
from gramloom.grammar.analysis import checked
from gramloom.grammar.model import CharClass, Grammar, Literal, NonTerminal, Rule, TokenMode, walk
from gramloom.grammar.notation import Notation, quote
from gramloom.grammar.plain import PlainGrammar, PlainSymbol

MAX_CLASS_SIZE = 5_000

_SYNTAX = r"""
start: _NEWLINE? ((root | definition) _NEWLINE)*
root: "%start" NAME
definition: NAME "->" alternative ("|" alternative)*
alternative: (NAME | STRING)* [PROBABILITY]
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
    for statement in parse_notation(_SYNTAX, text + "\n", source, _ADVICE).children:
        head, *alternatives = statement.children
        if statement.data == "root":
            start = str(head)
        for *symbols, chance in (alternative.children for alternative in alternatives):
            body = (
                NonTerminal(str(s)) if s.type == "NAME" else Literal(s[1:-1])
                for s in symbols
                if s[1:-1] or s.type == "NAME"
            )
            rules.append(Rule(str(head), tuple(body), float(chance[1:-1]) if chance else 1.0, head.line))
    # NLTK leaves tokenising to its caller. A terminal that is a space can only be a character.
    spaces = any(isinstance(s, Literal) and s.text.isspace() for rule in rules for s in walk(rule.body))
    tokens: TokenMode = commented_mode(text) or ("chars" if spaces else "words")
    return Grammar(tuple(rules), start, tokens, source)


def write_cfg(grammar: Grammar) -> str:
    plain = checked(grammar)
    renamed = rename(plain.names, lambda name: re.sub(r"^(?![\w/])|[^\w/^<>-]|-(?=>)", "_", name))
    names = [renamed[name] for name in plain.names]
    classes = list(dict.fromkeys(s for rule in plain.rules for s in rule.body if isinstance(s, CharClass)))
    class_names = rename((f"chars{n}" for n in range(1, len(classes) + 1)), str, names)
    class_name = dict(zip(classes, class_names.values()))

    def show(symbol: PlainSymbol) -> str:
        if isinstance(symbol, Literal):
            return " ".join(_terminal(token, plain) for token in plain.split(symbol.text))
        return names[symbol] if isinstance(symbol, int) else class_name[symbol]

    options: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for rule, chance in zip(plain.rules, plain.probabilities):
        options[names[rule.head]][" ".join(map(show, rule.body))] += chance
    for chars, name in class_name.items():
        if len(chars) > MAX_CLASS_SIZE:
            message = (
                f"NLTK has no character classes, and {Notation().symbol(chars):.40} is too large to list"
            )
            raise GramloomError(f"{message}; use .gram or .lark", Place(plain.source))
        options[name] = dict.fromkeys((_terminal(char, plain) for char in chars), 1 / len(chars))
    lines = [mode_comment("#", grammar.tokens)]
    for head, bodies in options.items():
        shown = (body + grammar.weighted * f" [{_decimal(chance)}]" for body, chance in bodies.items())
        lines.append(f"{head} -> {' | '.join(shown)}".rstrip())
    return "\n".join([*lines, ""])


def _decimal(chance: float) -> str:
    """NLTK reads no exponents."""
    return f"{chance:.12f}".rstrip("0").rstrip(".")


def _terminal(token: str, plain: PlainGrammar) -> str:
    if re.search("[\n\r\0]", token) or ('"' in token and "'" in token):
        message = f"NLTK's notation has no escapes, so it cannot hold the token {quote(token)}"
        raise GramloomError(f"{message}; use .gram or .lark", Place(plain.source))
    return f"'{token}'" if '"' in token else f'"{token}"'
