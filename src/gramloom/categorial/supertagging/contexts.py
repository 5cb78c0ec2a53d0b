"""What the supertagger sees: the features of a word in its sentence, and the parts of a category."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from gramloom.categorial.core.category import Category, bare, is_named
from gramloom.categorial.core.lexicon import Lexicon

_RARE = 8  # a word with fewer uses is also known by its letters
_LONGEST_AFFIX = 5  # a longer one mostly stands for a single word
_MOST_LISTED = 4  # of a word's categories

WHOLE, SHAPE, HEAD, BARE_HEAD, FIRST, BARE_FIRST, RESULT, SECOND, THIRD, LAST_LEFT = range(10)
# The parts of a word's category, and of the next word's, that are weighed together.
PAIRED = ((WHOLE, WHOLE), (SHAPE, SHAPE), (FIRST, HEAD), (BARE_FIRST, SHAPE), (HEAD, LAST_LEFT))


def parts_of(category: Category) -> list[str | None]:
    """In the order of the constants above. The head is what remains after every argument, or what is modified."""
    arguments, head = [], category
    while head.slash and not head.is_modifier:
        arguments.append(head)
        head = head.result
    taken = [f"{each.slash}{each.argument}" for each in arguments]
    if head.slash:
        taken.append(f"{head.slash}itself")
    left = [each for each in taken if each[0] == "\\"]
    return [
        f"whole {category}",
        f"shape {bare(category)}",
        f"head {head}",
        f"bare head {bare(head)}",
        f"first {taken[0] if taken else ''}",
        f"bare first {category.slash}{bare(category.argument) if category.slash else ''}",
        f"atom {category.atoms[0]}",
        f"takes {taken[1]}" if len(taken) > 1 else None,
        f"takes {taken[2]}" if len(taken) > 2 else None,
        f"left {left[0] if left else ''}",
    ]


class _Word(NamedTuple):
    """`text` is ? for an unknown word. `usual` is its commonest category, and `kind` a rough form of that."""

    text: str
    usual: str
    kind: str
    ending: str
    shape: str
    is_verb: bool
    own: list[str]


_EDGE = _Word("#", "#", "#", "#", "#", False, [])


class Contexts:
    """A word's own use is left out of what is known of it, so training meets unknown words as often as tagging."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._counts: dict[str, Counter[Category]] = defaultdict(Counter)
        for entry in lexicon.entries:
            self._counts[fold(entry.word)][entry.category] += round(entry.weight)
        self._word = cache(self._describe)

    def knows(self, word: str) -> bool:
        return fold(word) in self._counts

    def features(self, words: Sequence[str], own: Sequence[Category] | None = None) -> list[list[str]]:
        """For each word. In training, `own` has the categories that the lexicon counted in this sentence."""
        inner = [self._word(word, own[at] if own else None) for at, word in enumerate(words)]
        row = [_EDGE, _EDGE, *inner, _EDGE, _EDGE]
        verbs = [at for at, word in enumerate(inner) if word.is_verb]
        kinds, opening, closing = [word.kind for word in inner], inner[0], inner[-1].text
        found = []
        for at, word in enumerate(inner):
            a, b, _, c, d = row[at : at + 5]
            left = next((inner[n] for n in reversed(verbs) if n < at), _EDGE)
            right = next((inner[n] for n in verbs if n > at), _EDGE)
            text, usual, kind = word.text, word.usual, word.kind
            place, rest = min(at, 3), min(len(inner) - 1 - at, 4)
            ahead = " ".join(kinds[at + 1 : at + 6])
            found.append(
                [
                    *word.own,
                    f"at {place} {word.shape}",
                    f"end {rest} {kind}",
                    f"-1 {b.text}",
                    f"+1 {c.text}",
                    f"-2 {a.text}",
                    f"+2 {d.text}",
                    f"-1 0 {b.text} {text}",
                    f"0 +1 {text} {c.text}",
                    f"-1e {b.ending}",
                    f"+1e {c.ending}",
                    f"shapes {b.shape} {word.shape} {c.shape}",
                    f"-1u {b.usual}",
                    f"+1u {c.usual}",
                    f"-2u {a.usual}",
                    f"+2u {d.usual}",
                    f"-2-1k {a.kind} {b.kind}",
                    f"+1+2k {c.kind} {d.kind}",
                    f"-1+1k {b.kind} {c.kind}",
                    f"-1k0 {b.kind} {usual}",
                    f"0+1k {usual} {c.kind}",
                    f"-1kw {b.kind} {text}",
                    f"w+1k {text} {c.kind}",
                    f"-1ke {b.kind} {word.ending}",
                    f"e+1k {word.ending} {c.kind}",
                    f"0+1+2k {kind} {c.kind} {d.kind}",
                    f"ahead {kind} {ahead}",
                    f"only ahead {ahead}",
                    f"behind {kind} {' '.join(kinds[max(at - 4, 0) : at])}",
                    f"left {left.usual}",
                    f"left word {left.text}",
                    f"left 0 {left.usual} {kind}",
                    f"left w {left.text} {text}",
                    f"right {right.usual}",
                    f"right 0 {right.usual} {kind}",
                    f"right w {right.usual} {text}",
                    f"verbs {left.is_verb} {right.is_verb} {word.ending}",
                    f"opening {opening.text}",
                    f"frame {opening.kind} {closing} {place}",
                    f"closing {closing} {kind}",
                    f"last {row[-4].kind} {row[-4].ending} {kind}",
                    *(f"later {each} {kind}" for each in dict.fromkeys(kinds[at + 1 : at + 8])),
                ]
            )
        return found

    def _describe(self, spelled: str, own: Category | None) -> _Word:
        text, shape = fold(spelled), _shape(spelled)
        counts = self._counts.get(text, Counter()) - Counter([own] if own else [])
        listed = sorted(counts, key=lambda category: (-counts[category], category.key))[:_MOST_LISTED]
        features = ["", f"shape {shape}", f"uses {min(counts.total(), 3)}"]
        if counts.total() < _RARE:
            for length in range(1, min(len(text), _LONGEST_AFFIX) + 1):
                features += [f"starts {text[:length]}", f"ends {text[-length:]}"]
        if not listed:
            features += [f"new {shape}", f"new {shape} {text[-1:]}", f"new {shape} {text[-2:]}"]
            return _Word("?", f"?{shape}{text[-1:]}", f"?{shape}", text[-2:], shape, False, features)
        usual, head = listed[0], listed[0]
        while head.slash and not head.is_modifier:
            head = head.result
        is_verb = is_named(head, "S")
        features += [f"word {text}", f"usual {usual}", *(f"has {category}" for category in listed)]
        kind = head.text if is_verb else bare(usual).text
        return _Word(text, usual.text, kind, text[-2:], shape, is_verb, features)


def fold(word: str) -> str:
    return normalize("NFC", word).lower().replace("’", "'")


def _shape(word: str) -> str:
    """Such as Xx for Paris, and 0.0 for 3.14."""
    classes = ("X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word)
    return re.sub(r"(.)\1+", r"\1", "".join(classes))[:4]
