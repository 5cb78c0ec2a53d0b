"""`.gram`, the native grammar format. docs/grammar-files.md describes it."""

import re
import sys
from dataclasses import replace
from typing import Any, cast

from lark import Token, Tree, v_args

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.gram_directives import Directive, assemble
from gramloom.formats.grammars.syntax import RuleReader, parse_notation
from gramloom.grammar.model import (
    ANY_CHAR,
    Body,
    CharClass,
    Grammar,
    Group,
    Lazy,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    TokenRule,
)
from gramloom.grammar.notation import BARE_NAME, Notation
from gramloom.parsing.precedence import Operator

VERSION = 2  # adds the lexer; a grammar without one is written as version 1

_NAME = rf"({BARE_NAME}|<([^>\\\n]|\\.)+>)"
_SYNTAX = rf"""
start: (directive | definition | token_rule | sample)*
directive: DIRECTIVE (NAME | WORD | STRING)*
definition: HEAD alternative ("|" alternative)*
token_rule: ROLE HEAD choice
sample: SAMPLE choice
alternative: body [WEIGHT]
choice: body ("|" body)*
body: _item*
_item: repeat | name | literal | char_class | any_char | group | lookaround
repeat: _item COUNT
name: NAME
literal: STRING
char_class: CLASS
any_char: "."
group: "(" choice ")"
lookaround: LOOK choice ")"
ROLE.2: /%(token|skip|fragment|more)\b/
SAMPLE.2: /%sample\b/
DIRECTIVE: /%[a-z][-a-z]*/
WORD.1: /[a-z]+(-[a-z]+)+|-?[0-9]{{1,9}}|\^/
LOOK: /\(\?<?[=!]/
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
    if version and not 1 <= int(version[1]) <= VERSION:
        message = (
            f"this is format version {version[1]}, and this gramloom reads up to {VERSION}; upgrade gramloom"
        )
        raise GramloomError(message, Place(source, text.count("\n", 0, version.start()) + 1))
    return _read(_SYNTAX, text, source)


def _read(syntax: str, text: str, source: str) -> Grammar:
    tree = parse_notation(syntax, text, source, _ADVICE)
    _mark_lazy(tree)
    return _Reader(source).read(tree)


def read_gbnf(text: str, source: str) -> Grammar:
    """GBNF is `.gram` with dashes in its names."""
    syntax = _SYNTAX.replace(_NAME, r"[\w-]+").replace("{1,12} *(", "{0,12} *(")
    grammar = _read(syntax, text, source)
    return replace(grammar, start="root") if "root" in grammar.alternatives else grammar


def write_gram(grammar: Grammar) -> str:
    header = [f"%gramloom {VERSION}"] if grammar.lexer else ["%gramloom 1", f"%tokens {grammar.tokens}"]
    header += [f"%start {Notation().name(grammar.start)}", *(f"%marks {mark}" for mark in grammar.marks)]
    for head, rules in grammar.alternatives.items():
        if operators := {number: rule for number, rule in enumerate(rules, 1) if isinstance(rule, Operator)}:
            right = (str(number) for number, rule in operators.items() if rule.right)
            header.append(" ".join(["%precedence", Notation().name(head), *right]))
    return "\n".join([*header, "", str(grammar), ""])


def _mark_lazy(tree: Tree) -> None:
    """In a token's pattern `x*?` is lazy. Elsewhere it is `(x*)?`."""
    for part in tree.children:
        if part.data not in ("token_rule", "sample"):
            continue
        for node in part.find_data("repeat"):
            if node.children[1] == "?" and node.children[0].data == "repeat":
                node.data = "lazy"


def _pattern(options: tuple[Body, ...]) -> Body:
    return options[0] if len(options) == 1 else (Group(options),)


@v_args(inline=True)
class _Reader(RuleReader):
    def start(self, *parts: Directive | TokenRule | list[Rule]) -> Grammar:
        rules = tuple(rule for part in parts if isinstance(part, list) for rule in part)
        return assemble(rules, parts, self.source)

    def directive(self, key: Token, *words: Token) -> Directive:
        def value(word: Token) -> Symbol:
            return self.literal(word) if word.type == "STRING" else self.name(word)

        return Directive(key[1:], tuple(map(value, words)), Place(self.source, key.line or 0))

    def token_rule(self, role: Token, head: Token, options: tuple[Body, ...]) -> TokenRule:
        name = self._name(head.removesuffix("::=").rstrip(), head)
        return TokenRule(name, _pattern(options), cast(Any, role[1:]), line=head.line or 0)

    def sample(self, key: Token, options: tuple[Body, ...]) -> Directive:
        return Directive("sample", _pattern(options), Place(self.source, key.line or 0))

    def definition(self, head: Token, *alternatives: tuple[Body, float, int]) -> list[Rule]:
        name = self._name(head.removesuffix("::=").rstrip(), head)
        return [Rule(name, body, weight, line or head.line or 0) for body, weight, line in alternatives]

    @v_args(meta=True)
    def alternative(self, meta: Any, parts: list) -> tuple[Body, float, int]:
        body, weight = parts
        return body, float(weight[1:]) if weight else 1.0, getattr(meta, "line", 0)

    def lookaround(self, mark: Token, options: tuple[Body, ...]) -> Lookaround:
        return Lookaround(options, negated="!" in mark, behind="<" in mark)

    def lazy(self, repeat: Repeat, _: Token) -> Lazy:
        return Lazy(repeat.item, repeat.least, repeat.most)

    def any_char(self) -> CharClass:
        return ANY_CHAR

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
                raise self.error(f"the range {low}-{high} runs backwards; write {high}-{low}", token)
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
            raise self.error(rf"{written} is no escape; use \n, \r, \t, \xHH, \uHHHH or \\", token)

        return "".join(map(char, re.findall(_CHAR, text)))
