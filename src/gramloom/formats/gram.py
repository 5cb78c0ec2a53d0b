"""`.gram`, the native grammar format. docs/formats.md describes it."""

import re
import sys
from typing import Any

from lark import Token, Transformer_NonRecursive, v_args
from lark.exceptions import VisitError

from gramloom.errors import GramloomError, Place
from gramloom.formats.syntax import parse_notation
from gramloom.grammar.model import (
    MARKS,
    Body,
    CharClass,
    Grammar,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
)
from gramloom.grammar.notation import BARE_NAME, Notation, show_definition

VERSION = 1

_NAME = rf"({BARE_NAME}|<([^>\\\n]|\\.)+>)"
_SYNTAX = rf"""
start: (DIRECTIVE | definition)*
definition: HEAD alternative ("|" alternative)*
alternative: body [WEIGHT]
body: _item*
_item: repeat | name | literal | char_class | group
repeat: _item COUNT
name: NAME
literal: STRING
char_class: CLASS
group: "(" body ("|" body)* ")"
DIRECTIVE: /%[a-z]+[ \t]+({_NAME}|[0-9]+)/
HEAD.2: /{_NAME}\s*::=/
NAME: /{_NAME}/
STRING: /"([^"\\\n]|\\.)*"|'([^'\\\n]|\\.)*'/
CLASS: /\[([^\]\\\n]|\\.)+\]/
COUNT: /[*+?]|\{{ *[0-9]{{1,12}} *(, *[0-9]{{0,12}} *)?\}}/
WEIGHT: /@([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
%ignore /\s+|#[^\n]*/
"""
_ADVICE = 'a rule looks like: name ::= "text" [a-z]+ other | ""'
_CHAR = r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|\\.|."


def read_gram(text: str, source: str) -> Grammar:
    version = re.search(r"^%gramloom[ \t]+([0-9]{1,9})", text, re.MULTILINE)
    if version and int(version[1]) != VERSION:
        message = f"this is format version {version[1]}, and this gramloom reads {VERSION}; upgrade gramloom"
        raise GramloomError(message, Place(source, text.count("\n", 0, version.start()) + 1))
    try:
        return _Reader(source).transform(parse_notation(_SYNTAX, text, source, _ADVICE))
    except VisitError as error:
        raise error.orig_exc from None


def write_gram(grammar: Grammar) -> str:
    header = [f"%gramloom {VERSION}", f"%tokens {grammar.tokens}", f"%start {Notation().name(grammar.start)}"]
    header += [f"%marks {mark}" for mark in grammar.marks]
    return "\n".join([*header, "", *map(show_definition, grammar.alternatives.values()), ""])


@v_args(inline=True)
class _Reader(Transformer_NonRecursive):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.source = source

    def start(self, *parts: Token | list[Rule]) -> Grammar:
        settings: dict[str, Any] = {}
        marks = set()
        for directive in (part for part in parts if isinstance(part, Token)):
            key, value = directive[1:].split(maxsplit=1)
            if key not in ("gramloom", "tokens", "start", "marks"):
                raise self._error(f"%{key} is unknown; use %gramloom, %tokens, %start or %marks", directive)
            if key == "tokens" and value not in ("chars", "words"):
                raise self._error(f"tokens are chars or words, not {value}", directive)
            if key == "marks":
                if value not in MARKS:
                    raise self._error(f"marks are {' or '.join(MARKS)}, not {value}", directive)
                marks.add(value)
            settings[key] = self._name(value, directive)
        rules = tuple(rule for part in parts if isinstance(part, list) for rule in part)
        start, tokens = settings.get("start", ""), settings.get("tokens", "chars")
        return Grammar(rules, start, tokens, self.source, tuple(mark for mark in MARKS if mark in marks))

    def definition(self, head: Token, *alternatives: tuple[Body, float, int]) -> list[Rule]:
        name = self._name(head.removesuffix("::=").rstrip(), head)
        return [Rule(name, body, weight, line or head.line or 0) for body, weight, line in alternatives]

    @v_args(meta=True)
    def alternative(self, meta: Any, parts: list) -> tuple[Body, float, int]:
        body, weight = parts
        return body, float(weight[1:]) if weight else 1.0, getattr(meta, "line", 0)

    def body(self, *symbols: Symbol) -> Body:
        return tuple(symbol for symbol in symbols if not (isinstance(symbol, Literal) and not symbol.text))

    def group(self, *options: Body) -> Symbol:
        return options[0][0] if len(options) == len(options[0]) == 1 else Group(options)

    def repeat(self, item: Symbol, count: Token) -> Repeat:
        least, comma, most = {"?": "0,1", "*": "0,", "+": "1,"}.get(count, count[1:-1]).partition(",")
        return Repeat(item, int(least), int(most) if most.strip() else None if comma else int(least))

    def name(self, token: Token) -> NonTerminal:
        return NonTerminal(self._name(token, token))

    def literal(self, token: Token) -> Literal:
        return Literal(self._unescape(token[1:-1], token))

    def char_class(self, token: Token) -> CharClass:
        negated = token.startswith("[^")
        ranges = []
        for low, high in re.findall(f"({_CHAR})(?:-({_CHAR}))?", token[1 + negated : -1]):
            ranges.append((ord(self._unescape(low, token)), ord(self._unescape(high or low, token))))
            if ranges[-1][0] > ranges[-1][1]:
                raise self._error(f"the range {low}-{high} runs backwards; write {high}-{low}", token)
        return CharClass.of(ranges).complement() if negated else CharClass.of(ranges)

    def _name(self, written: str, token: Token) -> str:
        return self._unescape(written[1:-1], token) if written.startswith("<") else str(written)

    def _unescape(self, text: str, token: Token) -> str:
        def char(written: str) -> str:
            if len(written) > 2 and int(written[2:], 16) <= sys.maxunicode:
                return chr(int(written[2:], 16))
            if len(written) == 1 or (len(written) == 2 and not written[1].isalnum()):
                return written[-1]
            if written[1] in "nrt":
                return {"n": "\n", "r": "\r", "t": "\t"}[written[1]]
            raise self._error(rf"{written} is no escape; use \n, \r, \t, \xHH, \uHHHH or \\", token)

        return "".join(map(char, re.findall(_CHAR, text)))

    def _error(self, message: str, token: Token) -> GramloomError:
        return GramloomError(message, Place(self.source, token.line or 0))
