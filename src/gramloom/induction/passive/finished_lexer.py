"""The finished lexer: only the tokens that are used, with patterns and the examples' spacing for samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from gramloom.grammar.model import Body, Lexer, Literal, NonTerminal, Rule, Symbol, TokenKind, TokenRule, walk
from gramloom.induction.lexing.conventions import NUMBER, pattern
from gramloom.induction.passive.delimiters import STRING
from gramloom.induction.passive.keywords import Keywords
from gramloom.induction.passive.token_trees import NAME, NEWLINE, Node, is_named, symbol
from gramloom.induction.passive.vocabulary import LETTERS

_OPENER = re.compile(r"""^(?:url\(|"{3}|'{3}|\[=*\[|\$\$|["'`<\[{/])""")  # of a delimited token
_TIGHT = 3  # times that a mark must touch its neighbour for each time that it does not


def finished_lexer(
    lexer: Lexer, keywords: Keywords, files: Sequence[list[Node]], rules: Sequence[Rule]
) -> Lexer:
    used = {each for rule in rules for each in walk(rule.body)}
    kept = [rule for rule in lexer.rules if rule.role != "token" or NonTerminal(rule.name) in used]
    samples = _samples(files)
    names = Counter(rule.name for rule in kept)
    shared = {name: f"{name}_SAMPLE" for name in samples if names[name] > 1}

    def finished(rule: TokenRule) -> TokenRule:
        sample = (NonTerminal(shared[rule.name]),) if rule.name in shared else samples.get(rule.name)
        after, not_after = (
            tuple(kind for kind in kinds if kind in used) for kinds in (rule.after, rule.not_after)
        )
        return replace(rule, sample=rule.sample or sample, after=after, not_after=not_after)

    fragments = (TokenRule(fragment, samples[name], "fragment") for name, fragment in shared.items())
    before, after = _tight_marks(files, used)
    return replace(
        lexer,
        rules=(*map(finished, kept), *fragments),
        soft=tuple(sorted(word for word in keywords.soft if Literal(word) in used)),
        ignore_case=keywords.ignore_case,
        tight_before=before,
        tight_after=tuple(kind for kind in lexer.tight_after if kind in used) + after,
        same=tuple(
            dict.fromkeys((r.head, "NAME") for r in rules if {Literal("</"), symbol(NAME)} <= set(r.body))
        ),
    )


def _samples(files: Sequence[list[Node]]) -> dict[str, Body]:
    """For each named token, a number or a word, in the quotes or brackets that it mostly has."""
    openers = defaultdict[str, Counter[str]](Counter)
    for nodes in files:
        for node in nodes:
            if is_named(node.key) and node.key != NEWLINE and node.text:
                openers[node.key[1:-1]]["".join(_OPENER.findall(node.text))] += 1
    found = {}
    for name, counts in openers.items():
        if name == STRING:
            del counts[""]  # those with a prefix
        opener = max(counts, key=counts.__getitem__, default='"')
        closer = opener.removeprefix("url")[::-1].translate(str.maketrans("(<[{", ")>]}"))
        inside = "[1-9][0-9]{0,2}" if name == NUMBER else LETTERS
        found[name] = pattern(re.escape(opener) + inside + re.escape(closer))
    return found


def _tight_marks(
    files: Sequence[list[Node]], used: set[Symbol]
) -> tuple[tuple[TokenKind, ...], tuple[TokenKind, ...]]:
    """Those that mostly touch the token before them, and those that mostly touch the one after."""
    before, after = Counter[str](), Counter[str]()
    for nodes in files:
        for left, right in pairwise(nodes):
            if not right.broken and left.text and right.text:
                for votes, key in ((before, right.key), (after, left.key)):
                    votes[key] += 1 if right.tight else -_TIGHT

    def marks(votes: Counter[str]) -> tuple[TokenKind, ...]:
        return tuple(Literal(key) for key in sorted(+votes) if not key[0].isalnum() and Literal(key) in used)

    return marks(before), marks(after)
