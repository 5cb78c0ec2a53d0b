"""The EBNF of W3C's specifications, and that of ISO 14977. A file whose rules have `::=` is the former."""

import re
from dataclasses import dataclass, replace

from lark import Token, v_args

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.grammars.syntax import RuleReader, parse_notation
from gramloom.grammar.lexer_checks import undefined
from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Lexer,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    TokenRule,
    sequence,
    walk,
)
from gramloom.grammar.rewriting import map_body, simplest_class
from gramloom.parsing.lexing.scanner import Scanner
from gramloom.parsing.lexing.token_regex import TokenLanguage

_SHARED = r"""
start: definition+
name: NAME
literal: STRING
group: "(" choice ")"
STRING: /"[^"\n]*"|'[^'\n]*'/
"""
_W3C = r"""
definition: HEAD choice
choice: body ("|" body)*
body: (_item | exception)*
exception: _item "-" _item
_item: repeat | name | literal | char_class | code | group
repeat: _item COUNT
char_class: CLASS
code: CODE
HEAD.3: /(\[[0-9]+[a-z]*\]\s*)?[^\W\d]([\w.]|-(?=\w))*\s*::=/
NAME: /[^\W\d]([\w.]|-(?=\w))*/
CLASS: /\[[^\]\n]+\]/
CODE: /#x[0-9a-fA-F]+/
COUNT: /[*+?]/
CONSTRAINT.2: /\[\s*(wfc|vc|nsc):[^\]]*\]/i
%ignore CONSTRAINT
%ignore /\s+|\/\*(.|\n)*?\*\/|\/\/[^\n]*/
"""
_ISO = r"""
definition: NAME "=" choice (";" | ".")
choice: body (("|" | "/" | "!") body)*
body: (_term ","?)*
_term: _factor | exception | at_least_once
exception: _factor "-" _factor
at_least_once: any_number _BARE_DASH
_factor: _primary | times
times: NUMBER "*" _primary
_primary: name | literal | group | optional | any_number | special
optional: "[" choice "]"
any_number: "{" choice "}"
special: SPECIAL
NAME: /[^\W\d](\w|-(?=\w)|[ \t]+(?=\w))*/
NUMBER: /[0-9]{1,12}/
SPECIAL: /\?[^?]*\?/
_BARE_DASH.2: /-(?=\s*[,;|.)\]}])/
COMMENT.2: /\(\*(.|\n)*?\*\)/
%ignore COMMENT
%ignore /\s+/
"""
_W3C_ADVICE = "a rule looks like: name ::= 'text' [a-z]+ | other? #x20"
_ISO_ADVICE = 'a rule looks like: name = "text", {digit} | [other];'
_MEMBER = r"#x[0-9a-fA-F]+|."


@dataclass(frozen=True, slots=True)
class _Difference(Group):
    """The strings of the first option that are not those of the second."""


def read_ebnf(text: str, source: str) -> Grammar:
    w3c = re.search(r"\w\s*::=", text)
    syntax, advice = (_W3C, _W3C_ADVICE) if w3c else (_ISO, _ISO_ADVICE)
    return _Reader(source).read(parse_notation(_SHARED + syntax, text, source, advice))


@v_args(inline=True)
class _Reader(RuleReader):
    def start(self, *definitions: list[Rule]) -> Grammar:
        rules = _Differences([rule for rules in definitions for rule in rules], self.source).resolved()
        return Grammar(rules, source=self.source)

    def definition(self, head: Token, options: tuple[Body, ...]) -> list[Rule]:
        name = " ".join(head.removesuffix("::=").rpartition("]")[2].split())
        return [Rule(name, body, line=head.line or 0) for body in options]

    def name(self, token: Token) -> NonTerminal:
        return NonTerminal(" ".join(token.split()))

    def literal(self, token: Token) -> Literal:
        return Literal(token[1:-1])

    def code(self, token: Token) -> Symbol:
        return simplest_class(self.code_range(_code(token), _code(token), token))

    def char_class(self, token: Token) -> CharClass:
        negated = token.startswith("[^")
        members = re.findall(f"({_MEMBER})(?:-({_MEMBER}))?", token[1 + negated : -1])
        classes = [self.code_range(_code(low), _code(high or low), token) for low, high in members]
        chars = CharClass.of(span for each in classes for span in each.ranges)
        return chars.complement() if negated else chars

    def any_number(self, options: tuple[Body, ...]) -> Repeat:
        return Repeat(self.group(options))

    def at_least_once(self, repeat: Repeat) -> Repeat:
        return Repeat(repeat.item, 1)

    def times(self, count: Token, item: Symbol) -> Repeat:
        return Repeat(item, int(count), int(count))

    def exception(self, kept: Symbol, left_out: Symbol) -> _Difference:
        return _Difference(((kept,), (left_out,)))

    def special(self, token: Token) -> None:
        raise self.error(
            f"{token:.60} is prose, which only a person can read; put a rule in its place", token
        )


def _code(written: str) -> int:
    return int(written[2:], 16) if len(written) > 1 else ord(written)


class _Differences:
    """Works out each `A - B`, as the token A of a lexer in which B comes first. Neither may be recursive."""

    def __init__(self, rules: list[Rule], source: str) -> None:
        self._rules, self._source = rules, source
        self._positions: dict[str, list[int]] = {}
        for at, rule in enumerate(rules):
            self._positions.setdefault(rule.head, []).append(at)
        self._open: set[int] = set()

    def resolved(self) -> tuple[Rule, ...]:
        return tuple(map(self._resolve, range(len(self._rules))))

    def _resolve(self, at: int) -> Rule:
        rule = self._rules[at]
        if any(isinstance(symbol, _Difference) for symbol in walk(rule.body)):
            place = Place(self._source, rule.line)
            if at in self._open:
                raise _not_regular(place)
            self._open.add(at)
            self._rules[at] = replace(
                rule, body=map_body(rule.body, lambda symbol: self._subtract(symbol, place))
            )
        return self._rules[at]

    def _subtract(self, symbol: Symbol, place: Place) -> Symbol:
        if not isinstance(symbol, _Difference):
            return symbol
        kept, left_out = symbol.options
        tokens, seen = [TokenRule("left-out ", left_out), TokenRule("kept ", kept)], set[str]()
        for token in tokens:  # grows as it is read
            for name in sorted(
                {part.name for part in walk(token.pattern) if isinstance(part, NonTerminal)} - seen
            ):
                if name not in self._positions:
                    raise undefined(name, self._positions, place)
                seen.add(name)
                tokens += [
                    TokenRule(name, self._resolve(at).body, "fragment") for at in self._positions[name]
                ]
        try:
            scanner = Scanner(Lexer(tuple(tokens)))
            language = TokenLanguage(scanner, 1, scanner.entry([0, 1]))
            pattern = language.pattern()
        except LimitError:
            raise _not_regular(place) from None
        if language.is_partial:
            raise _not_regular(place)
        if language.matches_empty:
            return Literal("") if pattern is None else Repeat(sequence(pattern), 0, 1)
        if pattern is None:
            raise GramloomError("an exception leaves no string; correct it", place)
        return sequence(pattern)


def _not_regular(place: Place) -> GramloomError:
    return GramloomError(
        "a side of the exception A - B is recursive or too large; write the rule without it", place
    )
