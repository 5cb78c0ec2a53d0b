"""Marks that stand in a derived text for what a context-free rule cannot say, and how to resolve them."""

import re
from itertools import count

from gramloom.grammar.model import Grammar

DIVISION = "|_div_|"
_INDENTATION = re.compile(r"(\{:|:\}|\n)")
_STEPS = {"{:": 1, ":}": -1, "\n": 0}
_TOKEN = re.compile(
    r"""(?P<divide>\ *\|\ *_div_\ *\|\ *) | (?P<open>[(\[{]) | (?P<close>[)\]}])
    | (?P<looser>(?:[-+*/%&|^@]|\*\*|//|<<|>>|[<>=!:])?=\ * | (?:<(?!<)|>(?!>)|[,:;\n])\ *
        | (?:and|or|not|if|elif|else|in|is|for|while|return|yield|assert|lambda)\b\ *)
    | (?P<bar>\|) | "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | \w+ | << | >> | \ + | .""",
    re.VERBOSE | re.DOTALL,
)


def finish_text(text: str, grammar: Grammar) -> str:
    """The program that a derived `text` stands for. Where `grammar.marks` is empty, that is `text` itself.

    With the mark `indentation`, `{:` opens an indented block, `:}` closes it, and `{::}` starts a new line.
    PonyGE2's `loopBreak%` is then one counter of all loops' rounds, and each `forCounter%` a variable of its own.
    With `division`, the infix `a |_div_| b`, which binds as Python's `|` does, becomes `pdiv(a, b)`.
    """
    if "indentation" in grammar.marks:
        text = _indent(_resolve_counters(text) if "%" in text else text)
    if "division" in grammar.marks and "_div_" in text:
        text = _call_division(text)
    return text


def _resolve_counters(text: str) -> str:
    if "loopBreak%" in text:
        text = "loopBreak = 0\n" + text.replace("loopBreak% = 0", "").replace("loopBreak%", "loopBreak")
    numbers = count()
    return re.sub("forCounter%", lambda _: f"forCounter{next(numbers)}", text)


def _indent(text: str) -> str:
    pieces = _INDENTATION.split(text)
    level, lines = 0, []
    for mark, line in zip(["\n", *pieces[1::2]], pieces[::2]):
        level += _STEPS[mark]
        if line.strip():
            lines.append("  " * level + (line if mark == "\n" else line.lstrip(" ")))
    return "\n".join(lines)


def _call_division(text: str) -> str:
    """One pass with no recursion, since evolved programs nest deeper than Python's parser allows."""
    pieces = [""]
    start, dividing = 0, False  # the empty piece before the left operand, and whether a call is open
    outer: list[tuple[int, bool]] = []
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if dividing and kind in ("divide", "close", "looser", "bar"):
            pieces.insert(len(pieces) - pieces[-1].isspace(), ")")
            dividing = False
        if kind == "divide":
            pieces[start] += "pdiv("
            dividing = True
        pieces.append(", " if kind == "divide" else token[0])
        if kind == "open":
            outer.append((start, dividing))
        if kind in ("open", "looser"):
            start, dividing = len(pieces), False
            pieces.append("")
        elif kind == "close" and outer:
            start, dividing = outer.pop()
    return "".join(pieces) + ")" * dividing
