"""What sort of phrase a slot is for, as its members and its neighbours show."""

from enum import Enum, auto

from gramloom.induction.active.hypothesis import Hypothesis, Phrase, Slot
from gramloom.induction.decomposition.alphabet import is_one_of


class Sort(Enum):
    """Only slots of one sort try each other's members."""

    KEYWORDS = auto()
    EXPRESSIONS = auto()  # it takes a literal as well as a name
    NAMES = auto()  # it takes one kind of value, as what is assigned to or declared does
    PHRASES = auto()  # such as statements and clauses


def is_list(phrase: Phrase) -> bool:
    """Whether it is a block of statements or the like, all of whose slots are optional."""
    return bool(phrase.slots) and all(slot.optional for slot in phrase.slots)


def is_first(slot: Slot) -> bool:
    return all(other.optional for other in slot.owner.slots[: slot.index])


def is_last(slot: Slot) -> bool:
    return all(other.optional for other in slot.owner.slots[slot.index + 1 :])


class Sorts:
    """`values` is the set of tokens that carry a value, and `literal` the commonest of them after names."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._hypothesis, self._alphabet = hypothesis, hypothesis.alphabet
        self._commonest = sum(1 << ord(token) for token in self._alphabet.values[:2])
        self.values = sum(1 << ord(token) for token in self._alphabet.values)
        self.literal = self._alphabet.values[1:2]

    def of(self, slot: Slot) -> Sort:
        if not slot.open:
            return Sort.KEYWORDS
        if not self.holds_values(slot):
            return Sort.PHRASES
        return Sort.NAMES if self._commonest & ~slot.members else Sort.EXPRESSIONS

    def holds_values(self, slot: Slot) -> bool:
        return bool(slot.members & self.values)

    def holds_common_values(self, slot: Slot) -> bool:
        """False for one that holds only strings, say."""
        return bool(slot.members & self._commonest)

    def holds_only_lists(self, slot: Slot) -> bool:
        """Then the list should take what is new, and not the slot."""
        members = self._hypothesis.members(slot)
        return bool(members) and all(map(is_list, members))

    def is_delimited(self, slot: Slot) -> bool:
        """Whether whatever stands in it is a constituent: an item of a list, or all that a bracket holds."""
        owner, index, alphabet = slot.owner, slot.index, self._alphabet
        if not owner.places or is_list(owner) or (slot.repeated and slot.optional):
            return True
        if owner.home:
            return self.is_bracketed(owner)
        before = owner.slots[index - 1].filler if index else ""
        after = owner.slots[index + 1].filler if slot is not owner.slots[-1] else ""
        if is_one_of(before, alphabet.brackets + alphabet.separators):
            return slot is owner.slots[-1] or is_one_of(after, alphabet.closers + alphabet.separators)
        return index == 0 and is_one_of(after, alphabet.separators)

    def is_bracketed(self, phrase: Phrase) -> bool:
        left, right = phrase.context
        return is_one_of(left[-1:], self._alphabet.brackets) and is_one_of(right[:1], self._alphabet.closers)

    def plainest(self, slot: Slot) -> Phrase:
        """Its shortest member, and a name if it can be."""
        values = self._alphabet.values

        def oddity(phrase: Phrase) -> tuple[bool, bool, int, int]:
            return (
                phrase.lenient,
                not phrase.open,
                len(phrase.text),
                (values + phrase.text).find(phrase.text[0]),
            )

        return min(self._hypothesis.members(slot), key=oddity)

    def full_text(self, phrase: Phrase) -> str:
        """Its shortest text with no optional part left out, since `{ }` fits where `{ a ; }` does not."""
        parts = (slot.filler or self.plainest(slot).text for slot in phrase.slots if slot.members)
        return "".join(parts) or phrase.text
