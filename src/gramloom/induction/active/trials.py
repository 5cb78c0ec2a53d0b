"""Sentences that put an edit to the test before it is made."""

import random
from collections.abc import Callable, Iterable, Iterator

from gramloom.induction.active.hypothesis import Context, Hypothesis, Phrase, Slot, numbers_in
from gramloom.induction.active.membership import Membership

_FRAMES = 10  # random contexts that an edit must hold in
_DRAWS = 3  # members drawn, of which the one with the fewest places is taken: what is rare is what clashes


class Trials:
    """`negatives` are short invalid sentences that no edit may let in.

    `suspects` are sentences of the hypothesis that the oracle has rejected, and that await repair.
    `tick` raises once the time is up, for loops that may ask nothing new for long.
    """

    def __init__(
        self, hypothesis: Hypothesis, oracle: Membership, rng: random.Random, tick: Callable[[], None]
    ) -> None:
        self.hypothesis, self.oracle, self.rng, self.tick = hypothesis, oracle, rng, tick
        self.negatives: dict[str, frozenset[str]] = {}
        self.suspects: list[str] = []

    def holds(self, sentence: str) -> bool:
        """Whether it is valid. What the hypothesis derives already, or cannot be written, is not asked."""
        if (known := self.oracle.answers.get(sentence)) is not None:
            return known
        return self.hypothesis.accepts(sentence) or self.oracle(sentence) is not False

    def passes(self, sentence: str, controls: Iterable[str]) -> bool:
        """Whether it holds, or else one of the hypothesis's own sentences shows that the fault is an old one."""
        if self.holds(sentence):
            return True
        for control in controls:
            if self.oracle(control) is False:
                self.suspects.append(control)
                return True
        return False

    def bears(self, phrase: Phrase, first: int, last: int, text: str) -> bool:
        """Whether the text may stand for some of a phrase's slots, wherever the phrase stands."""
        usual = "".join(slot.filler for slot in phrase.slots[first:last])
        if self.oracle(phrase.between(first, last).around(text)) is not True:
            return False
        repeated = last == first + 1 and phrase.slots[first].repeated
        if repeated and self.oracle(phrase.between(first, last).around(2 * text)) is False:
            return False
        frames = self.frames(phrase, first, last, _FRAMES)
        return all(self.passes(frame.around(text), [frame.around(usual)]) for frame in frames)

    def add_negative(self, sentence: str) -> None:
        soft = self.hypothesis.alphabet.soft
        self.negatives[sentence] = frozenset(sentence).union(soft[t] for t in sentence if t in soft)

    def lets_in_negative(self, *phrases: Phrase) -> bool:
        """After an edit that only sentences with all of `phrases` can use."""
        needed = {token for phrase in phrases for token in self.fixed_tokens(phrase)}
        accepts = self.hypothesis.accepts
        return any(needed <= tokens and accepts(sentence) for sentence, tokens in self.negatives.items())

    def fixed_tokens(self, phrase: Phrase) -> str:
        if not phrase.slots:
            return phrase.text
        fixed = (s for s in phrase.slots if not s.optional and len(s.filler) == 1)
        return "".join(slot.filler for slot in fixed if slot.members == 1 << ord(slot.filler))

    def rare_member(self, members: int) -> Phrase | None:
        phrases, numbers = self.hypothesis.phrases, numbers_in(members)
        drawn = (
            [phrases[n] for n in self.rng.choices(numbers, k=self.rng.randint(1, _DRAWS))] if numbers else []
        )
        return min((p for p in drawn if not p.lenient), key=lambda p: len(p.places), default=None)

    def filling(self, slot: Slot, among: int = 0) -> str:
        """A random text for a slot, by one of the phrases `among` if it has any of them."""
        if slot.optional and not slot.members & among and self.rng.random() < 0.3:
            return ""
        if not slot.members & (slot.members - 1) and slot.filler:
            return slot.filler
        usual = 1 << ord(slot.filler) if len(slot.filler) == 1 and not slot.open else 0
        member = self.rare_member(slot.members & among or slot.members & ~usual)
        return member.text if member else slot.filler

    def instance(self, phrase: Phrase, among: int = 0) -> str:
        """A random text of a phrase."""
        return "".join([self.filling(slot, among) for slot in phrase.slots]) or phrase.text

    def instances(self, phrase: Phrase) -> Iterator[str]:
        """Its texts that differ from the shortest in one slot."""
        yield phrase.text
        for index, slot in enumerate(phrase.slots):
            context = phrase.between(index, index + 1, Context("", ""))
            texts = [member.text for member in self.hypothesis.members(slot) if not member.lenient]
            texts += [""] * slot.optional + [text * 2 for text in texts[:1] if slot.repeated]
            yield from filter(None, map(context.around, texts))

    def frame(self, phrase: Phrase, first: int, last: int, lacking: Phrase | None = None) -> Context:
        """A random context for some of a phrase's slots, by choice in a place that refuses `lacking`."""
        places = [slot for slot in phrase.places if not slot.owner.lenient]
        places = [slot for slot in places if lacking and slot.refused & lacking.bit] or places
        outer = self._among_neighbours(self.rng.choice(places)) if places else phrase.context
        left = outer.left + "".join([self.filling(slot) for slot in phrase.slots[:first]])
        right = "".join([self.filling(slot) for slot in phrase.slots[last:]]) + outer.right
        if last == first + 1:
            return self._among_neighbours(phrase.slots[first], Context(left, right))
        return Context(left, right)

    def frames(self, phrase: Phrase, first: int, last: int, count: int) -> Iterator[Context]:
        """The shortest context, one for each keyword or mark of the phrase's other slots, and `count` random ones."""
        yield phrase.between(first, last)
        if last == first + 1 and (slot := phrase.slots[first]).repeated and (other := self.filling(slot)):
            yield Context(slot.context.left, other + slot.context.right)
            yield Context(slot.context.left + other, slot.context.right)
        for index, slot in enumerate(phrase.slots):
            if not slot.open and not first <= index < last:
                filler = slot.filler
                frames = []
                for member in self.hypothesis.members(slot):
                    slot.filler = member.text
                    frames.append(phrase.between(first, last))
                slot.filler = filler
                yield from frames
        # Where few other phrases stand is where this one is most likely to be there by chance.
        for place in sorted(phrase.places, key=lambda place: place.members.bit_count())[: count // 2]:
            yield phrase.between(first, last, place.context)
        yield from (self.frame(phrase, first, last) for _ in range(count))

    def _among_neighbours(self, slot: Slot, context: Context | None = None) -> Context:
        left, right = context or slot.context
        if slot.repeated:
            return Context(left + self.filling(slot), self.filling(slot) + right)
        return Context(left, right)
