"""Strings with a head and any pair of delimiters, such as `%w[a b]`, `qr/a/` and `s{a}{b}`."""

import re
from collections.abc import Sequence
from string import ascii_letters
from typing import NamedTuple

from gramloom.grammar.model import TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import Site, Study, either, grouped, pattern

HEADED = "HEADED_STRING"
_HEADS_TRIED, _HOSTS = 20, 2
_NESTING = 2  # of its own delimiters inside one
_NOT_AFTER = r"(?<![A-Za-z0-9_$@%~&.)\]])"  # where a head is part of a name, or an operator
_START = re.compile(_NOT_AFTER + r"([%~][A-Za-z]?|[a-z]{1,2})[(\[{</|!#,]")

Pair = tuple[str, str]


class _Host(NamedTuple):
    """A span of an example that may be such a string. It has `parts` texts, as a substitution has two."""

    site: Site
    end: int
    parts: int

    def holding(self, head: str, pair: Pair, flags: str = "") -> str:
        opener, closer = pair
        junk = "x,=;]y" if opener == "(" else "x,=;)y".replace(opener, "")
        more = (opener * (opener != closer) + junk + closer) * (self.parts - 1)
        return self.site.example.edited(
            [(self.site.token.start, self.end, head + opener + junk + closer + more + flags)]
        )


def find_headed_strings(study: Study) -> None:
    starts = (
        (Site(example, at), found[1])
        for example in study.examples
        for at, token in enumerate(example.tokens)
        if len(token.text) < 3 and (found := _START.match(example.text, token.start))
    )
    heads: dict[str, _Host] = {}
    for group in grouped(starts, lambda each: each[1])[:_HEADS_TRIED]:
        hosts = (host for site, head in group[:_HOSTS] for host in _hosts(site, head))
        head = group[0][1]
        if fitting := next((each for each in hosts if _is_head(study, each, head)), None):
            heads[head] = fitting
    for mark, host in {head[0]: host for head, host in heads.items() if not head.isalpha()}.items():
        others = [mark, *(mark + letter for letter in ascii_letters)]
        heads |= {head: host for head in others if study.accepts(host.holding(head, usual.DELIMITERS[0]))}
    for alike in grouped(heads.items(), lambda each: (each[0].isalpha(), each[1].parts)):
        head, host = alike[0]
        pairs = [pair for pair in usual.DELIMITERS if study.accepts(host.holding(head, pair))]
        flags = any(study.accepts(each.holding(text, pairs[0], "i")) for text, each in alike)
        regex = (
            _NOT_AFTER + either(text for text, _ in alike) + _delimited(pairs, host.parts) + "[a-z]*" * flags
        )
        spelling = head + "x".join(pairs[0]) * host.parts
        study.conventions.delimited.append(
            TokenRule(HEADED, pattern(regex), sample=pattern(re.escape(spelling)))
        )
        study.conventions.spellings[HEADED] = spelling


def _hosts(site: Site, head: str) -> list[_Host]:
    """Only a word is tried with two parts."""
    found = (
        (
            re.compile(_delimited(usual.DELIMITERS, parts) + "[a-z]*", re.DOTALL).match(
                site.example.text, site.token.start + len(head)
            ),
            parts,
        )
        for parts in (1, 2)[: 1 + head.isalpha()]
    )
    return [_Host(site, each.end(), parts) for each, parts in found if each]


def _is_head(study: Study, host: _Host, head: str) -> bool:
    pair = usual.DELIMITERS[0]
    return study.accepts(host.holding(head, pair)) and not study.accepts(host.holding("qz", pair))


def _delimited(pairs: Sequence[Pair], parts: int) -> str:
    options = []
    for opener, closer in (map(re.escape, pair) for pair in pairs):
        plain = content = rf"\\.|[^\\{opener}{closer}]"
        for _ in range(_NESTING * (opener != closer)):
            content = f"{plain}|{opener}({content})*{closer}"
        part = (
            f"({content})*{closer}" if len(closer) < 3 else f"({plain}|{closer[0]}(?!{closer[1:]}))*{closer}"
        )
        options.append(opener + part + (rf"[ \t\n]*{opener}" * (opener != closer) + part) * (parts - 1))
    return f"({'|'.join(options)})"
