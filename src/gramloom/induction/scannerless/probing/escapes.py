"""Escapes such as `%2F`: a mark and two hex digits, which run on into the letters after them.

While the rest is learned, the mark alone stands for an escape.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gramloom.grammar.model import Body, CharClass, Grammar, Literal, NonTerminal, Rule, Symbol
from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.output.algebra import choice, repeat, rewrite
from gramloom.induction.output.shapes import HEX, minus

ESCAPE, DIGITS = "escape", "2b"
_LEAST_ESCAPES = 5  # fewer may be a mark that hex digits follow by chance


def escape_mark(texts: Sequence[str], oracle: MembershipOracle) -> str:
    """The mark that the oracle takes before any two hex digits and before nothing less, or else nothing."""
    uses = Counter(mark for text in texts for mark in re.findall(r"([^\w\s])(?=[0-9A-Fa-f]{2})", text))
    for mark, count in uses.most_common():
        if count < _LEAST_ESCAPES or count < sum(text.count(mark) for text in texts):
            continue
        host = next(text for text in texts if mark in text)
        before, after = host[: host.index(mark) + 1], host[host.index(mark) + 3 :]
        valid = [before + digits + after for digits in ("00", "7e", "Af", f"{DIGITS}z")]
        if oracle.accepts_all(valid) and not any(
            oracle.accepts(before + wrong + after) for wrong in ("z4", "4z")
        ):
            return mark
    return ""


def without_digits(text: str, mark: str) -> str:
    return re.sub(f"(?<={re.escape(mark)})[0-9A-Fa-f]{{2}}", "", text)


def with_escapes(grammar: Grammar, mark: str) -> Grammar:
    """With an escape wherever the grammar has the mark."""
    name = next(name for name in (ESCAPE, f"hex_{ESCAPE}") if name not in grammar.alternatives)
    escape = NonTerminal(name)

    def restored(symbol: Symbol) -> Body:
        if isinstance(symbol, Literal):
            pieces = filter(None, re.split(f"({re.escape(mark)})", symbol.text))
            return tuple(escape if piece == mark else Literal(piece) for piece in pieces)
        if isinstance(symbol, CharClass) and mark in symbol:
            others = minus(symbol, CharClass.of_chars(mark))
            return choice([(others,), (escape,)]) if len(others) else (escape,)
        return (symbol,)

    rules = (replace(rule, body=rewrite(rule.body, restored)) for rule in grammar.rules)
    return replace(grammar, rules=(*rules, Rule(name, (Literal(mark), *repeat((HEX,), 2, 2)))))
