"""From slots and their members to non-terminals: phrases that are alike become one, and shared sets get a name."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import combinations

from gramloom.induction.active.hypothesis import Hypothesis, Phrase, Slot, numbers_in

_SETS_TRIED = 60  # of those that two choices share, at each step


@dataclass(eq=False)
class Choice:
    """A set of phrases that some slots hold. Its `parts` are phrases and smaller choices."""

    phrases: frozenset[Phrase]
    parts: set["Phrase | Choice"] = field(default_factory=set)


Part = Phrase | Choice


def distinct_phrases(hypothesis: Hypothesis) -> dict[Phrase, Phrase]:
    """For each phrase, the first that has the same shape all the way down, by partition refinement."""
    compounds = hypothesis.compounds()
    first = {phrase: phrase for phrase in hypothesis.phrases} | dict.fromkeys(compounds[1:], compounds[-1])
    count = 0
    while True:
        shapes: dict[Hashable, Phrase] = {}
        refined = {}
        for phrase in compounds:
            slots = [
                (s.optional, s.repeated, frozenset(first[m] for m in hypothesis.members(s)))
                for s in phrase.slots
            ]
            refined[phrase] = shapes.setdefault((first[phrase], *slots), phrase)
        first |= refined
        if len(shapes) == count:
            return first
        count = len(shapes)


def choices(hypothesis: Hypothesis, named: Iterable[frozenset[Phrase]]) -> dict[Slot, Part]:
    """What each slot of each distinct phrase holds, with every set of phrases written once."""
    first = distinct_phrases(hypothesis)
    slots = [slot for slot in hypothesis.slots() if first[slot.owner] is slot.owner and slot.members]
    held = {slot: frozenset(first[member] for member in hypothesis.members(slot)) for slot in slots}
    found = {
        phrases: Choice(phrases, set(phrases)) for phrases in [*held.values(), *named] if len(phrases) > 1
    }
    ordered = sorted(found.values(), key=lambda choice: (-len(choice.phrases), _numbers(choice)))
    for at, choice in enumerate(ordered):
        left = set(choice.phrases)
        for smaller in ordered[at + 1 :]:
            if smaller.phrases <= left:
                left -= smaller.phrases
                choice.parts = choice.parts - smaller.phrases | {smaller}
    while shared := _most_shared(ordered):
        phrases = frozenset(phrase for part in shared for phrase in phrases_of(part))
        common = next((choice for choice in ordered if choice.parts == shared), None) or Choice(
            phrases, set(shared)
        )
        for choice in ordered:
            if shared < choice.parts:
                choice.parts = choice.parts - shared | {common}
        if common not in ordered:
            ordered.append(common)
    return {slot: found.get(phrases) or next(iter(phrases)) for slot, phrases in held.items()}


def in_order(parts: set[Part]) -> list[Part]:
    return sorted(parts, key=_numbers)


def phrases_of(part: Part) -> frozenset[Phrase]:
    return part.phrases if isinstance(part, Choice) else frozenset([part])


def _numbers(part: Part) -> list[int]:
    return sorted(phrase.number for phrase in phrases_of(part))


def _most_shared(all_choices: list[Choice]) -> frozenset[Part] | None:
    """The parts whose naming saves the most alternatives, if it saves any."""
    parts = in_order({part for choice in all_choices for part in choice.parts})
    bits = {part: 1 << at for at, part in enumerate(parts)}
    masks = [sum(bits[part] for part in choice.parts) for choice in all_choices]
    meets = Counter(one & other for one, other in combinations(masks, 2))

    def saved(shared: int) -> int:
        users = sum(mask & shared == shared != mask for mask in masks)
        return users * (shared.bit_count() - 1) - (0 if shared in masks else shared.bit_count())

    likely = sorted(meets, key=lambda shared: -(shared.bit_count() - 1) * (meets[shared] + 1) ** 0.5)[
        :_SETS_TRIED
    ]
    best = max(likely, key=saved, default=0)
    return (
        frozenset(parts[at] for at in numbers_in(best)) if best.bit_count() > 1 and saved(best) > 0 else None
    )
