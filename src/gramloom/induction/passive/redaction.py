"""Patterns in place of the private text that a finished grammar spells out.

A grammar of short examples takes whatever never varies for the format's own text, be it a key or a password.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from gramloom.grammar.model import Body, Grammar, Literal, Rule, Symbol
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.lexing.conventions import pattern
from gramloom.induction.output.algebra import rewrite
from gramloom.induction.output.shapes import number_range
from gramloom.induction.passive.value_patterns import joined
from gramloom.induction.passive.vocabulary import (
    IP_ADDRESS,
    PUBLIC,
    SEVERAL,
    WORD,
    Vocabulary,
    is_plain,
    marked_secrets,
)

_SETTING = re.compile(r"""\b([A-Za-z]\w*)["']? ?[:=] ?("[^"\n]*"|'[^'\n]*'|[A-Za-z]\w*)""")
_SHORTEST_WORD, _SHORTEST_KEY = 4, 8  # characters of a private word, and of one that only looks random
_KINDS = ("[0-9]", "[a-z]", "[A-Z]", "[A-Za-z]", "[0-9A-Za-z]", "[0-9A-Za-z\xaa-\U0010ffff]")


def redacted(grammar: Grammar, texts: Sequence[str], invalid: Sequence[str]) -> Grammar:
    """A wider grammar over characters, unless that would accept more of `invalid`."""
    vocabulary, constants = Vocabulary(texts), _constant_values(texts)

    def is_private(word: str) -> bool:
        if len(word) >= _SHORTEST_KEY and not is_plain(word):
            return True
        return len(word) >= _SHORTEST_WORD and (vocabulary.is_private(word) or word in constants)

    secrets = sorted({secret for text in texts for secret in marked_secrets(text)}, key=len, reverse=True)

    def hidden(symbol: Symbol) -> Body:
        return (
            _hidden(symbol.text, secrets, is_private)
            if isinstance(symbol, Literal) and symbol.text
            else (symbol,)
        )

    weights = defaultdict[tuple[str, Body], float](float)
    changed = False
    for rule in grammar.rules:
        body = rewrite(rule.body, hidden)
        is_same = body == rewrite(rule.body, lambda symbol: (symbol,))
        weights[rule.head, rule.body if is_same else body] += rule.weight
        changed |= not is_same
    if not changed:
        return grammar
    wider = replace(
        grammar, rules=tuple(Rule(head, body, weight) for (head, body), weight in weights.items())
    )
    before, after = (sum(bounded_parser(each, invalid).accepts_all(invalid)) for each in (grammar, wider))
    return wider if after == before else grammar


def _constant_values(texts: Sequence[str]) -> set[str]:
    """The words of each value whose key never has another."""
    values = defaultdict[str, list[str]](list)
    for text in texts:
        for key, value in _SETTING.findall(text):
            values[key].append(value)
    constant = [found for found in values.values() if len(found) >= SEVERAL and len(set(found)) == 1]
    words = {word for found in constant for word in WORD.findall(found[0])}
    return words - values.keys() - PUBLIC


def _hidden(text: str, secrets: Sequence[str], is_private: Callable[[str], bool]) -> Body:
    def around(start: int, end: int, body: Body) -> Body:
        before, after = (_hidden(part, secrets, is_private) for part in (text[:start], text[end:]))
        return joined(before + body + after)

    for secret in secrets:
        if (start := text.find(secret)) >= 0:
            marks = re.escape("".join(sorted(set(WORD.sub("", secret)))))
            return around(start, start + len(secret), pattern(f"({_kind(WORD.findall(secret))}|[{marks}])+"))
    if found := IP_ADDRESS.search(text):
        byte = number_range(0, 255, 0)
        return around(*found.span(), byte + (Literal("."), *byte) * 3)
    body: Body = ()
    for at, part in enumerate(WORD.split(text)):
        body += (
            pattern(_kind([part]) + f"{{{_SHORTEST_WORD},}}")
            if at % 2 and is_private(part)
            else (Literal(part),)
        )
    return joined(body)


def _kind(words: Sequence[str]) -> str:
    """The narrowest class that has all their characters."""
    return next(kind for kind in _KINDS if re.fullmatch(kind + "*", "".join(words)))
