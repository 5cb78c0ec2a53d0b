"""ABNF, the notation of RFCs: RFC 5234, with the case marks of RFC 7405 and the lists of RFC 9110."""

import re
from dataclasses import replace
from functools import cache

from lark import Token, v_args

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.gram import read_gram
from gramloom.formats.grammars.syntax import RuleReader, parse_notation
from gramloom.grammar.model import (
    Body,
    Grammar,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    sequence,
    walk,
)
from gramloom.grammar.rewriting import in_either_case, join_literals, map_body, simplest_class

_SYNTAX = r"""
start: definition+
definition: HEAD choice
choice: body (("/" | "|") body)*
body: (counted | _element)+
counted: COUNT _element
_element: name | group | optional | text | codes | prose
name: NAME
group: "(" choice ")"
optional: "[" choice "]"
text: STRING
codes: CODES
prose: PROSE
HEAD.2: /[A-Za-z][\w-]*\s*=\/?/
NAME: /[A-Za-z][\w-]*/
COUNT: /[0-9]{0,12}[*#][0-9]{0,12}|[0-9]{1,12}/
STRING: /(%[si])?"[^"\n]*"/i
CODES: /%(b[01]+(-[01]+|(\.[01]+)*)|d[0-9]+(-[0-9]+|(\.[0-9]+)*)|x[0-9a-f]+(-[0-9a-f]+|(\.[0-9a-f]+)*))/i
PROSE: /<[^>]*>/
%ignore /\s+|;[^\n]*/
"""
_ADVICE = 'a rule looks like: name = "text" 1*DIGIT / [other] %x41-5A'
_CORE_RULES = r"""
ALPHA ::= [A-Za-z]  BIT ::= [01]  CHAR ::= [\x01-\x7f]  CR ::= "\r"  CRLF ::= "\r\n"  CTL ::= [\x00-\x1f\x7f]
DIGIT ::= [0-9]  DQUOTE ::= '"'  HEXDIG ::= [0-9A-Fa-f]  HTAB ::= "\t"  LF ::= "\n"  LWSP ::= ("\r\n"? [ \t])*
OCTET ::= [\x00-\xff]  SP ::= " "  VCHAR ::= [!-~]  WSP ::= [ \t]
"""
_PROSE = "<"  # starts the name that stands for prose, until it is known to be needed


def read_abnf(text: str, source: str) -> Grammar:
    return _Reader(source).read(parse_notation(_SYNTAX, text, source, _ADVICE))


@cache
def _core_rules() -> dict[str, Rule]:
    return {rule.head.lower(): replace(rule, line=0) for rule in read_gram(_CORE_RULES, "").rules}


@v_args(inline=True)
class _Reader(RuleReader):
    def start(self, *definitions: list[Rule]) -> Grammar:
        core = _core_rules()
        rules = [rule for rules in definitions for rule in rules if not _defers_to_core(rule)]
        # Names are the same in either case, and keep the spelling of their first definition.
        spellings = {rule.head.lower(): rule.head for rule in reversed(rules)}

        def resolve(symbol: Symbol) -> Symbol:
            if not isinstance(symbol, NonTerminal):
                return symbol
            key = symbol.name.lower()
            if key in core and key not in spellings:
                spellings[key] = core[key].head
                rules.append(core[key])
            return NonTerminal(spellings.get(key, symbol.name))

        resolved = []
        for rule in rules:  # grows as it is read
            for symbol in walk(rule.body):
                if isinstance(symbol, NonTerminal) and symbol.name.startswith(_PROSE):
                    message = (
                        f"{symbol.name:.60} is prose, which only a person can read; put a rule in its place"
                    )
                    raise GramloomError(message, Place(self.source, rule.line))
            resolved.append(
                replace(rule, head=spellings[rule.head.lower()], body=map_body(rule.body, resolve))
            )
        return Grammar(tuple(resolved), source=self.source)

    def definition(self, head: Token, options: tuple[Body, ...]) -> list[Rule]:
        return [Rule(head.rstrip("=/").strip(), body, line=head.line or 0) for body in options]

    def counted(self, count: Token, item: Symbol) -> Symbol:
        low, mark, high = re.split("([*#]|$)", count, maxsplit=1)
        least, most = int(low or 0), int(high) if high else None if mark else int(low)
        if most == 0:
            return Literal("")
        if mark != "#":
            return Repeat(item, least, most)
        space = Repeat(NonTerminal("WSP"))
        more = Repeat(Group(((space, Literal(","), space, item),)), max(least - 1, 0), most and most - 1)
        return Group(((item, more),)) if least else self.optional(((item, more),))

    def name(self, token: Token) -> NonTerminal:
        return NonTerminal(str(token))

    prose = name

    def text(self, token: Token) -> Symbol:
        literal = Literal(token[token.index('"') + 1 : -1])
        return literal if token[:2].lower() == "%s" else sequence(in_either_case((literal,)))

    def codes(self, token: Token) -> Symbol:
        base = {"b": 2, "d": 10, "x": 16}[token[1].lower()]
        spans = [[int(code, base) for code in part.split("-")] for part in token[2:].split(".")]
        return sequence(join_literals(simplest_class(self.code_range(s[0], s[-1], token)) for s in spans))


def _defers_to_core(rule: Rule) -> bool:
    """As in `DIGIT = <DIGIT, see RFC 5234>`."""
    prose = any(isinstance(symbol, NonTerminal) and symbol.name.startswith(_PROSE) for symbol in rule.body)
    return prose and rule.head.lower() in _core_rules()
