"""Guesses at valid sentences that no example has. Each pass is a source of sentences to ask about."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gramloom.induction.active.hypothesis import Hypothesis, Phrase


class Rewrite(NamedTuple):
    """An edit that one phrase took: `new` for `old`, between two tokens. At a phrase's end that token is empty."""

    before: str
    old: str
    new: str
    after: str


def _cuts(phrase: Phrase) -> tuple[str, list[int]]:
    """A text of the phrase, and where its slots begin and end in it."""
    cuts = [0]
    for slot in phrase.slots:
        cuts.append(cuts[-1] + len(slot.filler))
    return "".join(slot.filler for slot in phrase.slots), list(dict.fromkeys(cuts))


def analogies(hypothesis: Hypothesis, rewrites: Iterable[Rewrite]) -> Iterator[str]:
    """Each edit that one phrase took, in the like places of the others: `else` after `for`, as after `if`."""
    phrases = [(phrase.context, *_cuts(phrase)) for phrase in hypothesis.compounds()]
    for before, old, new, after in list(rewrites):
        for context, text, cuts in phrases:
            for cut in cuts:
                left, right = text[:cut], text[cut + len(old) :]
                same = (before and left[-1:] == before) or (after and right[:1] == after)
                edge = (not before and not left) or (not after and not right and not before)
                if text.startswith(old, cut) and (same or edge):
                    yield context.around(left + new + right)


def omissions(hypothesis: Hypothesis) -> Iterator[str]:
    """Each phrase less one or two slots in a row."""
    for phrase in hypothesis.compounds():
        text, cuts = _cuts(phrase)
        for width in (1, 2):
            yield from (phrase.context.around(text[:a] + text[b:]) for a, b in zip(cuts, cuts[width:]))


def replacements(hypothesis: Hypothesis, tokens: str) -> Iterator[str]:
    """Each of these tokens for each keyword of the same sort, word or mark, and in the richest slots."""
    alphabet, slots = hypothesis.alphabet, hypothesis.slots()
    fixed = [
        (s.context, s.filler or hypothesis.members(s)[0].text) for s in slots if not s.open and s.members
    ]
    richest = {slot.members: slot.context for slot in slots if slot.open and slot.members.bit_count() > 1}
    for token in tokens:
        for context, old in fixed:
            bracket = old[0] in alphabet.openers + alphabet.closers
            if not bracket and alphabet.is_keyword(old[0]) == alphabet.is_keyword(token):
                yield context.around(token)
        if alphabet.is_keyword(token):
            yield from (context.around(token) for context in richest.values())


def insertions(hypothesis: Hypothesis, tokens: str) -> Iterator[str]:
    """Each of these tokens, alone or with a name, before and after each slot."""
    name = hypothesis.alphabet.values[:1]
    phrases = [(phrase.context, *_cuts(phrase)) for phrase in hypothesis.compounds()]
    for token in tokens:
        for context, text, cuts in phrases:
            for cut in cuts:
                yield from (context.around(text[:cut] + new + text[cut:]) for new in (token, token + name))
