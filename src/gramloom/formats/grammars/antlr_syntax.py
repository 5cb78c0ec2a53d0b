"""One `.g4` file as rules and options. Embedded code is only noted, never run."""

import re
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.grammars.unicode_properties import property_class
from gramloom.grammar.lexer_checks import single_characters
from gramloom.grammar.model import (
    ANY_CHAR,
    DEFAULT_MODE,
    EOF,
    MAX_NESTING,
    Body,
    CharClass,
    Group,
    Lazy,
    Literal,
    NonTerminal,
    Repeat,
    Symbol,
    not_before,
)

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_WORD = re.compile(
    rf"""(?P<space>[\s\ufeff]+|{_COMMENT}) | (?P<name>[^\W\d]\w*) | (?P<number>\d+) | (?P<string>'(?:[^'\\\n]|\\.)*')
    | (?P<set>\[(?:[^\]\\]|\\.)*\]) | (?P<mark>->|\.\.|\+=|::|.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_CODE = re.compile(rf"""{_COMMENT}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\\.|[][{{}}]""", re.DOTALL)
_MEMBER = r"\\[pP]\{[^}]*\}|\\u\{[0-9a-fA-F]+\}|\\u[0-9a-fA-F]{4}|\\.|."
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_COUNTS = {"?": (0, 1), "*": (0, None), "+": (1, None)}


@dataclass(frozen=True, slots=True)
class AnyTokenBut(Group):
    """`.` or `~` in a parser rule. Each option is one token that is left out."""


class Alternative(NamedTuple):
    body: Body
    commands: tuple[tuple[str, str], ...]  # of the lexer, each with its argument
    right: bool  # whether it is an operator that groups to the right


class Definition(NamedTuple):
    name: str
    alternatives: tuple[Alternative, ...]
    fragment: bool
    mode: str
    options: dict[str, str]
    place: Place

    @property
    def is_token(self) -> bool:
        return self.name[0].isupper()


class Code(NamedTuple):
    kind: str  # "predicate", "lexer action", "parser action", or "members" for a named action
    text: str
    place: Place


@dataclass
class AntlrFile:
    kind: str = "combined"
    options: dict[str, str] = field(default_factory=dict)
    imports: list[str] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    code: list[Code] = field(default_factory=list)


class _Word(NamedTuple):
    kind: str
    text: str
    line: int


def parse_antlr(text: str, source: str) -> AntlrFile:
    return _FileParser(text, source).file


def _end_of_code(text: str, at: int, pair: str, place: Place) -> int:
    depth = 0
    for found in _IN_CODE.finditer(text, at):
        depth += (found[0] == pair[0]) - (found[0] == pair[1])
        if not depth:
            return found.end()
    raise GramloomError(f"a {pair[0]} is never closed; close it", place)


class _FileParser:
    """Recursive descent. Each method reads what it is named after."""

    def __init__(self, text: str, source: str) -> None:
        self._text, self._source = text, source
        self._at, self._line, self._depth = 0, 1, 0
        self._in_token = False
        self._word = _Word("", "", 1)
        self._next()
        self.file = AntlrFile()
        if self._word.text in ("lexer", "parser"):
            self.file.kind = self._next().text
        self._expect("grammar")
        self._skip_past(";")
        mode = DEFAULT_MODE
        while self._word.kind != "end":
            if self._take("mode"):
                mode = self._skip_past(";")[0].replace("DEFAULT_MODE", DEFAULT_MODE)
            elif self._take("import"):
                self.file.imports += [
                    part.rpartition("=")[2] for part in "".join(self._skip_past(";")).split(",")
                ]
            elif self._word.text in ("tokens", "channels"):
                self._next()
                self._next()
            elif not self._prequel(self.file.options):
                self.file.definitions.append(self._definition(mode))

    def _next(self) -> _Word:
        """Move on, and return the word that was passed. Braces hold code, and so do brackets in a parser rule."""
        passed = self._word
        while found := _WORD.match(self._text, self._at):
            kind, begin, line, self._at = str(found.lastgroup), self._at, self._line, found.end()
            if found[0] == "{" or (kind == "set" and not self._in_token):
                kind = "code" if found[0] == "{" else "arguments"
                self._at = _end_of_code(
                    self._text, begin, "{}" if kind == "code" else "[]", Place(self._source, line)
                )
            self._line += self._text.count("\n", begin, self._at)
            if kind != "space":
                self._word = _Word(kind, self._text[begin : self._at], line)
                return passed
        self._word = _Word("end", "", self._line)
        return passed

    def _take(self, text: str) -> bool:
        return self._word.text == text and bool(self._next())

    def _expect(self, text: str) -> None:
        if not self._take(text):
            raise self._unexpected(repr(text))

    def _skip_past(self, text: str) -> list[str]:
        passed = []
        while not self._take(text):
            if self._word.kind == "end":
                raise self._unexpected(repr(text))
            passed.append(self._next().text)
        return passed or [""]

    @property
    def _place(self) -> Place:
        return Place(self._source, self._word.line)

    def _unexpected(self, wanted: str) -> GramloomError:
        found = repr(self._word.text[:30]) if self._word.text else "end of file"
        return GramloomError(f"unexpected {found}; ANTLR 4 has {wanted} here", self._place)

    def _prequel(self, options: dict[str, str]) -> bool:
        """Options or a named action, if one comes next."""
        if self._take("options"):
            listed = re.sub(_COMMENT, "", self._next().text, flags=re.DOTALL)
            options |= {key: value.strip("'") for key, value in re.findall(r"(\w+)\s*=\s*([^;\s]+)", listed)}
        elif self._take("@"):
            while self._word.kind not in ("code", "end"):
                self._next()
            self.file.code.append(Code("members", self._word.text, self._place))
            self._next()
        else:
            return False
        return True

    def _definition(self, mode: str) -> Definition:
        fragment, place, options = self._take("fragment"), self._place, dict[str, str]()
        if self._word.kind != "name":
            raise self._unexpected("a rule's name")
        self._in_token = self._word.text[0].isupper()
        name = self._next().text
        while not self._take(":"):  # arguments, results and locals
            if not self._prequel(options) and self._next().text in ("", ";"):
                raise GramloomError(f"the rule {name} has no colon; add one after its name", place)
        alternatives = self._alternatives()
        self._expect(";")
        while self._word.text in ("catch", "finally"):
            while self._next().kind not in ("code", "end"):
                pass
        return Definition(name, alternatives, fragment, mode, options, place)

    def _alternatives(self) -> tuple[Alternative, ...]:
        found = [self._alternative()]
        while self._take("|"):
            found.append(self._alternative())
        return tuple(found)

    def _alternative(self) -> Alternative:
        body: list[Symbol] = []
        commands: list[tuple[str, str]] = []
        right = False
        while self._word.text not in ("|", ";", ")"):
            if self._take("<"):
                right |= "assoc=right" in "".join(self._skip_past(">"))
            elif self._take("#"):
                self._next()
            elif self._take("->") or (commands and self._take(",")):
                name = self._next().text
                commands.append(
                    (name[:1].lower() + name[1:], self._skip_past(")")[0] if self._take("(") else "")
                )
            elif self._word.kind == "code":
                place, text = self._place, self._next().text
                action = "lexer action" if self._in_token else "parser action"
                self.file.code.append(Code("predicate" if self._take("?") else action, text, place))
            else:
                body.append(self._repeated(self._atom()))
        return Alternative(tuple(body), tuple(commands), right)

    def _repeated(self, item: Symbol) -> Symbol:
        if self._take("<"):
            self._skip_past(">")
        if self._word.text not in _COUNTS:
            return item
        least, most = _COUNTS[self._next().text]
        return (Lazy if self._take("?") and self._in_token else Repeat)(item, least, most)

    def _atom(self) -> Symbol:
        place = self._place
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise LimitError(f"brackets nest more than {MAX_NESTING} deep; name some of the parts", place)
        symbol = self._bare_atom(place)
        self._depth -= 1
        return symbol

    def _bare_atom(self, place: Place) -> Symbol:
        if self._take("("):
            while self._prequel({}) or self._take(":"):
                pass
            options = tuple(each.body for each in self._alternatives())
            self._expect(")")
            return options[0][0] if len(options) == len(options[0]) == 1 else Group(options)
        if self._take("."):
            return ANY_CHAR if self._in_token else AnyTokenBut(())
        if self._take("~"):
            inner = self._atom()
            options = inner.options if isinstance(inner, Group) else ((inner,),)
            return (
                single_characters(options, "~", place).complement()
                if self._in_token
                else AnyTokenBut(options)
            )
        if self._word.kind == "set":
            return _set(self._next().text[1:-1], place)
        if self._word.kind == "string":
            text = _unescape(self._next().text[1:-1], place)
            if not self._take(".."):
                return Literal(text)
            high = _unescape(self._next().text[1:-1], place)
            if len(text) != 1 or len(high) != 1:
                raise GramloomError("each end of a range is one character; correct the range", place)
            return CharClass.of([(ord(text), ord(high))])
        if self._word.kind != "name":
            raise self._unexpected("a name, a literal or a bracket")
        name = NonTerminal(self._next().text)
        if self._take("=") or self._take("+="):
            return self._atom()
        if self._word.kind == "arguments":
            self._next()
        return not_before(ANY_CHAR) if self._in_token and name == EOF else name


def _set(text: str, place: Place) -> CharClass:
    ranges: list[tuple[int, int]] = []
    for low, high in re.findall(f"({_MEMBER})(?:-({_MEMBER}))?", text, re.DOTALL):
        if low[:3] in ("\\p{", "\\P{"):
            chars = property_class(low[3:-1], place)
            ranges += (chars if low[1] == "p" else chars.complement()).ranges
        else:
            ranges.append((ord(_unescape(low, place)), ord(_unescape(high or low, place)[0])))
    return CharClass.of(ranges)


def _unescape(text: str, place: Place) -> str:
    def char(found: re.Match[str]) -> str:
        if found[0][1] != "u" or len(found[0]) == 2:
            return _ESCAPES.get(found[0][1], found[0][1])
        code = int(found[0][2:].strip("{}"), 16)
        if code > sys.maxunicode:
            raise GramloomError(f"{found[0]} is past the last character; correct it", place)
        return chr(code)

    unescaped = re.sub(r"\\u\{[0-9a-fA-F]+\}|\\u[0-9a-fA-F]{4}|\\.", char, text, flags=re.DOTALL)
    # Joins surrogate pairs.
    return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
