"""The finished lexer: only the tokens that are used, with the examples' own values and spacing for samples."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from gramloom.grammar.model import Body, Lexer, Literal, NonTerminal, Rule, Symbol, TokenKind, TokenRule, walk
from gramloom.induction.output.algebra import choice
from gramloom.induction.passive.keywords import USUAL_WORDS, Keywords
from gramloom.induction.passive.trees import NAME, Node, is_named, symbol

_SAMPLES, _LONGEST_SAMPLE = 24, 40  # values of a token, and characters of one
_TIGHT = 3  # times that a mark must touch its neighbour for each time that it does not


def finished_lexer(
    lexer: Lexer, keywords: Keywords, files: Sequence[list[Node]], rules: Sequence[Rule]
) -> Lexer:
    used = {each for rule in rules for each in walk(rule.body)}
    kept = [rule for rule in lexer.rules if rule.role != "token" or NonTerminal(rule.name) in used]
    samples = _samples(files, keywords.soft)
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


def _samples(files: Sequence[list[Node]], literals: set[str]) -> dict[str, Body]:
    """For each named token, common values that are valid wherever it is."""
    values, users = defaultdict[str, Counter[str]](Counter), Counter[str]()
    for nodes in files:
        users.update({node.text for node in nodes})
        for node in nodes:
            if is_named(node.key) and node.text and node.text not in literals:
                values[node.key][node.text] += 1
    found = {}
    for key, counts in values.items():
        texts = [text for text, _ in counts.most_common() if "\n" not in text.strip()]
        texts = [text for text in texts if len(text) <= _LONGEST_SAMPLE] or sorted(texts, key=len)[:1]
        if key == NAME:
            # A keyword that was not noticed is most likely a plain word that many files have.
            texts = [
                text for text in texts if users[text] <= max(1, len(files) / 25) and text not in USUAL_WORDS
            ]
            texts = [text for text in texts if not text[0].isupper()]
            compound = [text for text in texts if not text.isalpha()]
            texts = compound if len(compound) >= _SAMPLES else texts
        elif key == "<STRING>" and texts:
            quote = Counter(text[0] for text in texts).most_common(1)[0][0]
            texts = [text for text in texts if text[0] == quote and "\\" not in text]
        if texts and key[1:-1] != "NEWLINE":
            found[key[1:-1]] = choice((Literal(text),) for text in texts[:_SAMPLES])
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
