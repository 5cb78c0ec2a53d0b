"""Prolog text. Facts and directives are read as terms; of a rule, only the head's name is."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.text import PathLike, read_text, source_name
from gramloom.relational.data.terms import MAX_NESTING, Compound, Constant, atom, plain, show

_QUOTED = r"""0'(?:\\.|''|[^\\\n])|'(?:[^'\\\n]|\\[\s\S]|'')*+'|"(?:[^"\\\n]|\\[\s\S]|"")*+\""""
_COMMENT = r"%[^\n]*|/\*[\s\S]*?\*/"
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_SYMBOL = r"[-+*/\\^<>=~:.?@#&$]"
_GAP = rf"(?:[\s\x1a\ufeff]+|{_COMMENT})*+"
_END = r"\.(?=[\s%\x1a]|/\*|[a-z]\w*\(|\Z)"
# Nearly every clause is a fact with plain arguments, and the first alternative takes those whole.
_CLAUSE = re.compile(
    rf"{_GAP}(?:([a-z]\w*)\(([-\w., ]+)\){_END}"
    rf"|((?:{_QUOTED}|{_COMMENT}|=\.\.|\w+|(?!{_END}|/\*)[^'\"])++){_END}|(\S[^\n]*)|\Z)"
)
_TOKEN = re.compile(rf"{_GAP}({_QUOTED}|{_NUMBER}(?!\w)|\w+|{_SYMBOL}+|\S|\Z)(\(?)")
_IS_NUMBER = re.compile(_NUMBER, re.ASCII).fullmatch
_IS_OPERATOR = re.compile(rf"{_SYMBOL}+|[;|!]|is|mod|rem|dynamic|discontiguous|table").fullmatch
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Clause(NamedTuple):
    """`arguments` are a fact's own; for a rule, they are its head's; for a directive, None."""

    name: str
    arguments: tuple | None
    line: int
    text: str = ""  # of a rule or a directive


class _Words(dict):
    """The constant that each word spells, or None for a variable or a malformed word."""

    def __missing__(self, word: str) -> Constant:
        bare = word.strip()
        value: Constant = None
        if _IS_NUMBER(bare):
            value = int(bare) if bare.lstrip("-").isdigit() and len(bare) < 100 else float(bare)
        elif bare[:1].islower() and bare.isidentifier():
            value = bare
        self[word] = value
        return value


def read_clauses(path: PathLike, strict: tuple[str, ...] = ("",)) -> Iterator[Clause]:
    return parse_clauses(normalize("NFC", read_text(path)), source_name(path), strict)


def parse_clauses(text: str, source: str = "", strict: tuple[str, ...] = ("",)) -> Iterator[Clause]:
    """What is not Prolog is an error if it starts with one of `strict`, and is otherwise passed over."""
    words, line, counted = _Words(), 1, 0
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
            yield _clause(whole, line, words)
        except GramloomError as error:
            if (rest or whole).startswith(strict):
                shown = (rest or whole + ".").strip().split("\n")[0][:200]
                raise type(error)(f"{error}; correct this clause:\n  {shown}", Place(source, line)) from None


def _clause(text: str, line: int, words: _Words) -> Clause:
    if text.startswith((":-", "?-")):
        return Clause(":-", None, line, text[2:])
    variables: list[str] = []
    head, is_rule = _parse(text, words, variables, lenient=False)
    if isinstance(head, str) and not variables:
        head = Compound(head, ())
    if not isinstance(head, Compound) or not head.name.strip():
        raise GramloomError("this is neither a fact nor a rule")
    if not is_rule and any(name[0] != "_" and variables.count(name) == 1 for name in variables):
        raise GramloomError("a word with a capital is a variable, so put it in single quotes")
    return Clause(head.name, head.arguments, line, text if is_rule or variables else "")


def parse_term(text: str) -> Any:
    """A directive's goal. Brackets may end with a comma, as Popper's tuples do."""
    return _parse(text, _Words(), [], lenient=True)[0]


def _parse(text: str, words: _Words, variables: list[str], lenient: bool) -> tuple[Any, bool]:
    """The term that ends at the text's end or at a rule's neck, and whether it was a neck."""
    stack: list[tuple[str, str, list, list]] = []
    done: list = []  # the finished arguments of the innermost bracket
    run: list = []  # the operands and operators of the argument being read
    for token, bracket in _TOKEN.findall(text):
        if not stack and token in (":-", "-->"):
            return _joined(run), True
        name = ""
        if token in _CLOSERS:
            stack.append(("", _CLOSERS[token], done, run))
            done, run = [], []
        elif token == ",":
            done.append(_joined(run))
            run = []
        elif token in (")", "]", "}"):
            if not stack or stack[-1][1] != token:
                raise GramloomError(f"{token!r} closes no bracket")
            inner = (*done, _joined(run)) if run or (done and token == "]") else tuple(done)
            if done and not run and stack[-1][0]:
                raise GramloomError("an argument is missing")
            called, _, done, run = stack.pop()
            run.append(inner if token == "]" else Compound(called, inner))
        elif token:
            value = words[token]
            if value is None:
                value = _unusual(token, variables)
            if bracket and isinstance(value, str) and not _IS_OPERATOR(token):
                name = value
            else:
                run.append(value)
        if bracket:
            stack.append((name, ")", done, run))
            done, run = [], []
        if len(stack) > MAX_NESTING:
            raise LimitError(f"terms are nested over {MAX_NESTING} deep")
    if stack:
        raise GramloomError("a bracket is left open")
    if done and not lenient:
        raise GramloomError("a comma stands where a full stop should")
    return (Compound("", (*done, _joined(run))) if done else _joined(run)), False


def _unusual(token: str, variables: list[str]) -> Constant:
    if token[0] == "'" and len(token) > 1:
        return atom(plain(token))
    if token[0] == "_" or token[0].isupper():
        variables.append(token)
    elif not (token[0] == '"' or token[:2] in ("0'", "0x") or token.isidentifier() or _IS_OPERATOR(token)):
        raise GramloomError(f"{token!r} is not Prolog unless it is in single quotes")
    return token


def _joined(run: list) -> Any:
    if len(run) == 1:
        return run[0]
    if not run:
        raise GramloomError("an argument is missing")
    operators = [isinstance(item, str) and bool(_IS_OPERATOR(item)) for item in run]
    for n in range(1, len(run)):
        if not (operators[n - 1] or operators[n] or show(run[n]).startswith("-")):  # 3-1 reads as 3, -1
            raise GramloomError(f"a comma or a full stop is missing before {show(run[n])[:40]}")
    if len(run) == 2 and run[0] == "+" and isinstance(run[1], int | float):
        return run[1]
    return Compound(" ", tuple(run))
