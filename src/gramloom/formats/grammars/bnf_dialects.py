"""The four dialects of BNF, each read as its own tool reads it. docs/grammar-files.md compares them."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.grammar.model import MAX_REPEAT, Body, Literal, NonTerminal, Rule, Symbol
from gramloom.grammar.rewriting import join_literals

DIALECTS = ("classic", "ponyge2", "sge", "grape")
SGE_ESCAPES = {r"\le": "<=", r"\ge": ">=", r"\l": "<", r"\g": ">", r"\eb": "|", r"\n": "\n"}

_EXAMPLE = "a rule looks like: <name> ::= first | second<name>"
_QUOTED = r"""(?P<quoted>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?P<quote>["'])"""
_COMMON = r"(?P<head><[^<>|\n]+>)\s*::=|(?P<arrow>::=)|(?P<bar>\|)|(?P<space>\s+)"
_TEXT = r"(?P<text>(?:\\[^\s|<]|[^\s|<:\#\"'\\])+|.)"
_OWN_TOKENS = {
    "classic": rf"(?P<comment>#.*)|{_QUOTED}",
    "ponyge2": rf"(?P<comment>#.*)|{_QUOTED}",
    "sge": r"(?P<comment>^#.*)",
    "grape": r"(?P<comment>^#.*)",
}
_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|[abfnrtv\\'\"])")


class DataSizes(NamedTuple):
    """What PonyGE2's `GE_RANGE:dataset_n_vars`, `dataset_n_is` and `dataset_n_os` count in a table.

    Attributes:
        variables: The input columns.
        input_values: The distinct values in those columns.
        output_values: The distinct values of the target.
    """

    variables: int | None = None
    input_values: int | None = None
    output_values: int | None = None


_SIZES = {
    "dataset_n_vars": "the number of input columns; give the table (--data), or --variables N",
    "dataset_n_is": "the number of distinct input values; give the table (--data), or write the number",
    "dataset_n_os": "the number of distinct output values; give the table (--data), or write the number",
}


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


@dataclass(frozen=True)
class DialectReader:
    """`guessing` lets a stray quote stand as text, so that a typing slip does not rule a dialect out."""

    dialect: str
    source: str
    sizes: DataSizes
    guessing: bool = False

    def rules(self, text: str) -> list[Rule]:
        rules: list[Rule] = []
        for head, *tokens in self._definitions(text):
            name, count = head.text[1:-1], len(rules)
            for line, option in self._options(tokens, head.line):
                rules += [Rule(name, body, line=line) for body in self._bodies(option, line)]
            if len(rules) == count:
                raise self._error(f'{head.text} has no alternative; write "" for the empty string', head.line)
        return rules

    def _tokens(self, text: str) -> Iterator[_Token]:
        # Unless rules have such names, the spaces in `a<b and c>d` show that it is text.
        spaced = self.dialect == "classic" or re.search(
            r"^[ \t]*<[^<>|\n ]+ [^<>|\n]*>\s*::=", text, re.MULTILINE
        )
        name = r"<[^<>|\s](?:[^<>|\n]*[^<>|\s])?>" if spaced else r"<[^<>|\s]+>"
        pattern = f"{_OWN_TOKENS[self.dialect]}|{_COMMON}|(?P<name>{name})|{_TEXT}"
        line = 1
        for found in re.finditer(pattern, text, re.MULTILINE):
            kind = str(found.lastgroup)
            yield _Token(kind, found[kind], line)
            line += found[0].count("\n")

    def _definitions(self, text: str) -> list[list[_Token]]:
        definitions: list[list[_Token]] = []
        for token in self._tokens(text):
            if token.kind == "head":
                definitions.append([])
            elif token.kind == "arrow":
                raise self._error(f"::= does not follow a name in angle brackets; {_EXAMPLE}", token.line)
            elif not definitions and token.kind not in ("space", "comment"):
                raise self._error(f"unexpected {token.text[:30]!r} before any rule; {_EXAMPLE}", token.line)
            if definitions:
                definitions[-1].append(token)
        return definitions

    def _options(self, tokens: list[_Token], first_line: int) -> Iterator[tuple[int, list[_Token]]]:
        options: list[tuple[int, list[_Token]]] = [(first_line, [])]
        for token in tokens:
            if token.kind == "comment" and self.dialect == "grape":
                raise self._error("GRAPE has no comments after the first rule; remove this one", token.line)
            if self.dialect == "sge" and token.line > first_line and token.kind not in ("space", "comment"):
                raise self._error("in sge a rule is one line; join this to the line above", token.line)
            if token.kind == "bar" or (token.kind == "comment" and self.dialect == "ponyge2"):
                options.append((token.line, []))
            elif token.kind != "comment":
                options[-1][1].append(token)
        for line, option in options:
            solid = [at for at, token in enumerate(option) if token.kind != "space"]
            yield (option[solid[0]].line, option[solid[0] : solid[-1] + 1]) if solid else (line, [])

    def _bodies(self, option: list[_Token], line: int) -> list[Body]:
        written = "".join(token.text for token in option)
        if self.dialect == "ponyge2":
            if counted := re.match(r"GE_(RANGE|GENERATE):(.*)", written, re.DOTALL):
                return [
                    (Literal(str(number)),) for number in range(self._count(counted[1], counted[2], line))
                ]
            if not option:
                return []
        if self.dialect == "classic" and not option and not self.guessing:
            raise self._error('an alternative is blank; write "" for the empty string', line)
        if self.dialect == "sge" and written == "None":
            return [()]
        symbols = [self._symbol(token, before) for before, token in zip([None, *option], option)]
        body = tuple(symbol for symbol in symbols if symbol != Literal(""))
        return [body if self.dialect == "classic" else join_literals(body)]

    def _count(self, kind: str, size: str, line: int) -> int:
        if kind == "GENERATE":
            raise self._error("GE_GENERATE runs Python, which a grammar may not; list the alternatives", line)
        count = dict(zip(_SIZES, self.sizes)).get(size)
        if size in _SIZES and count is None:
            raise self._error(f"GE_RANGE:{size} needs {_SIZES[size]}", line)
        count = int(size) if re.fullmatch(r" *[0-9]{1,18}", size) else count
        if count is None or count < 1:
            raise self._error(f"GE_RANGE:{size:.30} is no count; give 1 or more, or dataset_n_vars", line)
        if count > MAX_REPEAT:
            raise LimitError(
                f"GE_RANGE counts past {MAX_REPEAT:,}; spell the digits", Place(self.source, line)
            )
        return count

    def _symbol(self, token: _Token, before: _Token | None) -> Symbol:
        kind, text = token.kind, token.text
        if kind == "name":
            return NonTerminal(text[1:-1])
        if self.dialect == "sge":
            return Literal(re.sub(r"\\(?:[lg]e?|eb|n)", lambda escape: SGE_ESCAPES[escape[0]], text))
        if self.dialect == "grape":
            return Literal(" " if kind == "space" else text)
        if kind == "quoted":
            return Literal(self._unescape(text[1:-1], token.line))
        apostrophe = self.dialect == "ponyge2" and (self.guessing or (before and before.text[-1].isalnum()))
        if kind == "quote" and not apostrophe:
            raise self._error(
                f"a {text} is never closed; close it, or put it in the other quotes", token.line
            )
        if self.dialect == "ponyge2":
            lines = text.split("\n")
            return Literal(
                "\n".join(s.strip(" ") for s in lines) if lines[1:] else self._unescape(text, token.line)
            )
        if kind != "space":
            raise self._error(f"{text[:30]} has no quotes; quote it, or choose another --dialect", token.line)
        return Literal("")

    def _unescape(self, text: str, line: int) -> str:
        """Python's escapes. As there, any other backslash stays, so that a pattern can hold `\\w`."""

        def char(escape: re.Match[str]) -> str:
            if escape[0][1] == "U" and int(escape[0][2:], 16) > sys.maxunicode:
                raise self._error(f"{escape[0]} is past the last character; correct it", line)
            if escape[0][1].isdigit():
                return chr(int(escape[0][1:], 8))
            return escape[0].encode().decode("unicode-escape")

        return _ESCAPE.sub(char, text)

    def _error(self, message: str, line: int) -> GramloomError:
        return GramloomError(message, Place(self.source, line))
