"""The single edits that would let a hypothesis derive a sentence, from the inside and outside of its chart."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gramloom.induction.active.hypothesis import Hypothesis, Phrase, Slot, numbers_in


class Bridge(NamedTuple):
    """The sentence parses if the tokens `begin` up to `end` may stand for `phrase`'s slots `first` up to `last`.

    With no slot it is an insertion, and with no token an omission.
    """

    phrase: Phrase
    first: int
    last: int
    begin: int
    end: int


class Bridges:
    """Sets of positions are the bits of an int."""

    def __init__(self, hypothesis: Hypothesis, sentence: str) -> None:
        self.hypothesis, self.sentence = hypothesis, sentence
        self.spans = hypothesis.spans(sentence)
        self.levels, self.groups = hypothesis.alphabet.levels(sentence), hypothesis.alphabet.groups(sentence)
        self._ending: list[dict[int, int]] = [{} for _ in self.spans]
        for begin, row in enumerate(self.spans):
            for end, phrases in row.items():
                self._ending[end][begin] = phrases
        self._prefixes, self._suffixes = cache(self._prefixes_of), cache(self._suffixes_of)

    def __iter__(self) -> Iterator[Bridge]:
        found: set[Bridge] = set()
        holes = [(self.hypothesis.root, 0, len(self.sentence))]
        seen = set(holes)
        for phrase, origin, finish in holes:
            before, after = self._prefixes(phrase, origin), self._suffixes(phrase, finish)
            count = len(phrase.slots)
            for first in range(count + 1):
                if not before[first]:
                    break
                for last in range(count, first - 1, -1):
                    if not after[last]:
                        break
                    begins, ends = before[first], after[last]
                    slot = phrase.slots[first] if last == first + 1 else None
                    if slot and slot.repeated:
                        begins, ends = begins | before[last], ends | after[first]
                    if first == 0 and last == count and not slot and phrase is not self.hypothesis.root:
                        continue
                    for begin in numbers_in(begins):
                        for end in numbers_in(ends):
                            if begin > end or self.levels[begin] != self.levels[end]:
                                continue
                            if (bridge := Bridge(phrase, first, last, begin, end)) in found:
                                continue
                            found.add(bridge)
                            yield bridge
                            for member in self.hypothesis.members(slot) if slot and begin < end else ():
                                if member.slots and (member, begin, end) not in seen:
                                    seen.add((member, begin, end))
                                    holes.append((member, begin, end))

    def last_comma(self, begin: int, end: int, marks: str = "") -> int | None:
        """The last comma, or else one of `marks`, if the span is a list. One that a keyword leads is none."""
        alphabet, sentence = self.hypothesis.alphabet, self.sentence
        commas = [
            at
            for at in range(begin + 1, end)
            if sentence[at] in alphabet.comma + marks and self.levels[at] == self.levels[begin]
        ]
        commas = [at for at in commas if sentence[at] != alphabet.comma] or commas
        led = commas and alphabet.is_keyword(sentence[begin]) and commas[0] > begin + 1
        return commas[-1] if commas and not (led and commas[0] not in self.spans[begin]) else None

    def _prefixes_of(self, phrase: Phrase, origin: int) -> list[int]:
        """Where the first n slots can end, for each n."""
        masks = [1 << origin]
        for slot in phrase.slots:
            masks.append(_step(slot, masks[-1], self.spans))
        return masks

    def _suffixes_of(self, phrase: Phrase, finish: int) -> list[int]:
        """Where the slots from the nth on can begin, for each n."""
        masks = [1 << finish]
        for slot in reversed(phrase.slots):
            masks.append(_step(slot, masks[-1], self._ending))
        return masks[::-1]


def _step(slot: Slot, positions: int, spans: list[dict[int, int]]) -> int:
    reached, fresh = 0, positions
    while fresh:
        found = 0
        for position in numbers_in(fresh):
            for other, phrases in spans[position].items():
                if phrases & slot.members:
                    found |= 1 << other
        fresh = found & ~reached if slot.repeated else 0
        reached |= found
    return reached | positions if slot.optional else reached
