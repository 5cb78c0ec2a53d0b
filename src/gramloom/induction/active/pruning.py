"""Removing what other phrases derive anyway."""

from collections.abc import Iterable, Iterator
from itertools import chain

from gramloom.induction.active.hypothesis import Phrase, Slot
from gramloom.induction.active.trials import Trials
from gramloom.induction.active.trimming import trim

_FRAMES = 16  # random contexts in which a phrase must be needless too


def prune(trials: Trials, lessons: Iterable[str], thorough: bool) -> int:
    """Returns how many members went. The lessons that the hypothesis derives stay derived."""
    hypothesis, removed = trials.hypothesis, 0
    kept = [(lesson, frozenset(lesson)) for lesson in lessons if hypothesis.accepts(lesson)]

    def is_needless(phrase: Phrase, places: list[Slot]) -> bool:
        """Then it is taken from these places."""
        if any(slot.members == phrase.bit and not slot.optional for slot in places):
            return False
        trials.tick()
        mark = hypothesis.mark()
        for slot in places:
            hypothesis.forbid(slot, phrase)
        needed = set(trials.fixed_tokens(phrase))
        touched = (lesson for lesson, tokens in kept if needed <= tokens)
        uses = (
            use
            for slot in places
            if slot.owner is not phrase or len(places) == 1
            for use in _uses(trials, slot, phrase)
        )
        if not all(map(hypothesis.accepts, chain(uses, touched))):
            hypothesis.undo(mark)
            return False
        for slot in places:
            slot.needless |= phrase.bit
        return True

    for phrase in hypothesis.compounds()[1:]:
        removed += is_needless(phrase, list(phrase.places))
    trim(hypothesis)
    for slot in hypothesis.slots() if thorough else []:
        removed += sum(is_needless(phrase, [slot]) for phrase in hypothesis.members(slot))
    trim(hypothesis)
    return removed


def _uses(trials: Trials, slot: Slot, phrase: Phrase) -> Iterator[str]:
    yield from map(slot.context.around, trials.instances(phrase))
    for frame in trials.frames(slot.owner, slot.index, slot.index + 1, _FRAMES):
        yield frame.around(trials.instance(phrase))
