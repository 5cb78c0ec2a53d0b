"""Prolog text. Facts and directives are read as terms, by operator precedence; of a rule, only the head is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.text import PathLike, read_text, source_name
from gramloom.relational.data.terms import (
    INFIX,
    MAX_NESTING,
    PREFIX,
    Compound,
    Constant,
    atom,
    show,
    unescaped,
)

_ESCAPE = r"\\(?:x[0-9a-fA-F]+\\?|[0-7]+\\?|[\s\S])"
_CHARACTER = rf"0'(?:{_ESCAPE}|''|[^\\\n])"
_RADIX = r"\d\d?'[0-9a-zA-Z]+"
_QUOTED = rf"""{_CHARACTER}|{_RADIX}|'(?:[^'\\\n]|{_ESCAPE}|'')*+'|"(?:[^"\\\n]|{_ESCAPE}|"")*+\""""
_COMMENT = r"%[^\n]*|/\*[\s\S]*?\*/"
_NUMBER = r"0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+|\d+(?:_\d{3})*(?:\.\d+)?(?:[eE][-+]?\d+)?"
_SYMBOL = r"[-+*/\\^<>=~:.?@#&$]"
_GAP = rf"(?:[\s\x1a\ufeff]+|{_COMMENT})*+"
_END = r"\.(?=[\s%\x1a]|/\*|[a-z]\w*\(|\Z)"
# Nearly every clause is a fact with plain arguments, and the first alternative takes those whole.
_CLAUSE = re.compile(
    rf"{_GAP}(?:([a-z]\w*)\(([-\w., ]+)\){_END}"
    rf"|((?:{_QUOTED}|{_COMMENT}|=\.\.|\w+|(?!{_END}|/\*)[^'\"])++){_END}|(\S[^\n]*)|\Z)"
)
_TOKEN = re.compile(rf"{_GAP}(-{_CHARACTER}|{_QUOTED}|-?(?:{_NUMBER})(?!\w)|\w+|{_SYMBOL}+|\S|\Z)(\(?)")
_IS_NUMBER = re.compile(rf"(-?)({_NUMBER}|{_CHARACTER}|{_RADIX})", re.ASCII).fullmatch
_IS_SYMBOLIC = re.compile(rf"{_SYMBOL}+|[;|!]").fullmatch
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NECKS = (":-", "-->", "=>")
_LONGEST_INTEGER = 100  # digits; Python refuses very long ones, and a float says enough about them


class Clause(NamedTuple):
    """`arguments` are a fact's own; for a rule, they are its head's; for a directive, None.

    `text` is empty for a ground fact. `stray` is a variable that is a whole argument of a fact, and occurs once.
    """

    name: str
    arguments: tuple | None
    line: int
    text: str = ""
    stray: str = ""


@dataclass
class Operators:
    """By name, each operator's priority and type."""

    infix: dict[str, tuple[int, str]] = field(default_factory=INFIX.copy)
    prefix: dict[str, tuple[int, str]] = field(default_factory=PREFIX.copy)
    postfix: dict[str, tuple[int, str]] = field(default_factory=dict)

    def declare(self, priority: Any, kind: Any, names: Any) -> None:
        if kind not in ("xfx", "xfy", "yfx", "fy", "fx", "xf", "yf") or priority not in range(1201):
            raise GramloomError("an operator needs a priority from 0 to 1200, and a type such as xfx")
        table = self.infix if len(kind) == 3 else self.prefix if kind[0] == "f" else self.postfix
        for name in map(show, names if isinstance(names, tuple) else [names]):
            name = name[1:-1] if name[0] == "'" and _IS_SYMBOLIC(name[1:-1]) else name
            table[name] = priority, kind
            if not priority:
                del table[name]


class _Words(dict):
    """The constant that each word spells, or None for a variable or a malformed word."""

    def __missing__(self, word: str) -> Constant:
        bare = word.strip()
        value: Constant = None
        if bare[:1].islower():
            value = bare if bare.isidentifier() else None
        elif found := _IS_NUMBER(bare):
            value = _number(found[2])
            value = -value if found[1] and value is not None else value
        self[word] = value
        return value


def _number(text: str) -> int | float | None:
    base, quote, digits = text.partition("'")
    if base == "0" and quote:
        return ord(unescaped(digits) or "\n")
    try:
        if quote or text[:2] in ("0x", "0o", "0b"):
            return int(digits, int(base)) if quote else int(text, 0)
        return int(text) if text.replace("_", "").isdigit() and len(text) < _LONGEST_INTEGER else float(text)
    except ValueError:
        return None


def read_clauses(
    path: PathLike, strict: tuple[str, ...] = ("",), operators: Operators | None = None
) -> Iterator[Clause]:
    return parse_clauses(normalize("NFC", read_text(path)), source_name(path), strict, operators)


def parse_clauses(
    text: str, source: str = "", strict: tuple[str, ...] = ("",), operators: Operators | None = None
) -> Iterator[Clause]:
    """What is not Prolog is an error if it starts with one of `strict`, and is otherwise passed over.

    An operator that the caller adds to `operators` holds from the next clause on.
    """
    words, line, counted, operators = _Words(), 1, 0, operators or Operators()
    for found in _CLAUSE.finditer(text):
        if found.lastindex is None:
            return
        start = found.start(found.lastindex)
        line, counted = line + text.count("\n", counted, start), start
        name, inside, whole, rest = found.groups()
        if name:
            arguments = tuple(map(words.__getitem__, inside.split(",")))
            if None not in arguments:
                yield Clause(name, arguments, line)
                continue
            whole = f"{name}({inside})"
        try:
            if rest:
                raise GramloomError("a quote or a comment is left open, or the last full stop is missing")
            yield _clause(whole, line, _Parser(words, operators))
        except GramloomError as error:
            if (rest or whole).startswith(strict):
                shown = (rest or whole + ".").strip().split("\n")[0][:200]
                raise type(error)(f"{error}; correct this clause:\n  {shown}", Place(source, line)) from None


def _clause(text: str, line: int, parser: "_Parser") -> Clause:
    if text.startswith((":-", "?-")):
        return Clause(":-", None, line, text[2:])
    head, neck = parser.read(text)
    if isinstance(head, Compound) and head.name == ":" and len(head.arguments) == 2:  # as in user:red(a)
        head, text = head.arguments[1], text.partition(":")[2]
    if isinstance(head, str) and not parser.variables:
        head = Compound(head, ())
    if not isinstance(head, Compound) or not head.name:
        raise GramloomError("this is neither a fact nor a rule")
    if neck:
        return Clause(head.name, (*head.arguments, "_", "_") if neck == "-->" else head.arguments, line, text)
    once = [name for name in parser.variables if name[0] != "_" and parser.variables.count(name) == 1]
    stray = next((name for name in once if name in head.arguments), "")
    return Clause(head.name, head.arguments, line, text if parser.variables else "", stray)


def parse_goals(text: str, operators: Operators | None = None) -> list:
    """The terms between a directive's or a body's commas. A variable is its name."""
    return _Parser(_Words(), operators or Operators()).read(text, many=True)[0]


def is_variable(term: Any) -> bool:
    return isinstance(term, str) and (term[:1] == "_" or term[:1].isupper())


class _Parser:
    """Reads one clause, and lists its `variables` as often as they occur."""

    def __init__(self, words: _Words, operators: Operators) -> None:
        self._words, self._operators = words, operators
        self.variables: list[str] = []

    def read(self, text: str, many: bool = False) -> tuple[Any, str]:
        """The term that ends at the text's end or at a rule's neck, and that neck. With `many`, a list of terms."""
        stack: list[tuple[str, str, list, list]] = []
        done: list = []  # the finished arguments of the innermost bracket
        run: list = []  # the operands and operators of the argument being read
        for token, bracket in _TOKEN.findall(text):
            if not stack and token in _NECKS and not many:
                return self._joined(run), token
            name = ""
            if token in _CLOSERS:
                stack.append(("{}" if token == "{" else "", _CLOSERS[token], done, run))
                done, run = [], []
            elif token == ",":
                done.append(self._joined(run))
                run = []
            elif token in (")", "]", "}"):
                if not stack or stack[-1][1] != token:
                    raise GramloomError(f"{token!r} closes no bracket")
                closed = self._closed(stack[-1][0], token, done, run)
                _, _, done, run = stack.pop()
                run.append(closed)
            elif token:
                value, follows_operand = self._value(token), bool(run) and not self._is_operator(run[-1])
                if bracket and isinstance(value, str) and not (follows_operand and self._is_operator(value)):
                    name = value
                elif follows_operand and token[0] == "-" and not isinstance(value, str):  # as in 3-1
                    run += ["-", -value]
                else:
                    run.append(value)
            if is_variable(name):
                raise GramloomError("a name with a capital is a variable, so put it in single quotes")
            if bracket:
                stack.append((name, ")", done, run))
                done, run = [], []
            if len(stack) > MAX_NESTING:
                raise LimitError(f"terms are nested over {MAX_NESTING} deep")
        if stack:
            raise GramloomError("a bracket is left open")
        if done and not many:
            raise GramloomError("a comma stands where a full stop should")
        return [*done, self._joined(run)] if many else self._joined(run), ""

    def _closed(self, name: str, closer: str, done: list, run: list) -> Any:
        """Plain brackets may end with a comma, as Popper's tuples do."""
        inner = (*done, self._joined(run)) if run or (done and (name or closer == "]")) else tuple(done)
        if closer != "]":
            return inner[0] if not name and run and not done else Compound(name, inner)
        match inner:
            case (*firsts, Compound("|", (last, tuple(tail)))):
                return (*firsts, last, *tail)
        return inner

    def _value(self, token: str) -> Constant:
        if (value := self._words[token]) is not None:
            return value
        if token[0] == "'" and len(token) > 1:
            return atom(normalize("NFC", unescaped(token[1:-1])))
        if is_variable(token):
            self.variables.append(token)
        elif not (token[0] == '"' or token.isidentifier() or _IS_SYMBOLIC(token)):
            raise GramloomError(f"{token!r} is not Prolog unless it is in single quotes")
        return token

    def _is_operator(self, item: Any) -> bool:
        return isinstance(item, str) and (item in self._operators.infix or item in self._operators.prefix)

    def _joined(self, run: list) -> Any:
        if not run:
            raise GramloomError("an argument is missing")
        if len(run) > 2 * MAX_NESTING:
            raise LimitError(f"terms are nested over {MAX_NESTING} deep")
        waiting = run[::-1]
        term = self._climb(waiting, 1200)
        if waiting:
            raise GramloomError(f"a comma or a full stop is missing before {show(waiting[-1])[:40]}")
        return term

    def _climb(self, waiting: list, most: int) -> Any:
        """Precedence climbing: take from the end of `waiting` a term with no operator of a priority above `most`."""
        infix, prefix, postfix = self._operators.infix, self._operators.prefix, self._operators.postfix
        term = waiting.pop()
        if term in prefix and waiting and (waiting[-1] not in infix or waiting[-1] in prefix):
            priority, kind = prefix[term]
            operand = self._climb(waiting, min(most, priority - (kind == "fx")))
            term = operand if term == "+" and isinstance(operand, int | float) else Compound(term, (operand,))
        while waiting and isinstance(name := waiting[-1], str):
            if name in infix and len(waiting) > 1 and infix[name][0] <= most:
                priority, kind = infix[waiting.pop()]
                term = Compound(name, (term, self._climb(waiting, priority - (kind != "xfy"))))
            elif name in postfix and postfix[name][0] <= most:
                term = Compound(waiting.pop(), (term,))
            else:
                break
        return term
