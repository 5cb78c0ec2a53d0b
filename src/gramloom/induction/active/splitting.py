"""Splitting a phrase in two, where an edit suits only some of its places or some of its members."""

from gramloom.induction.active.bridges import Bridges
from gramloom.induction.active.hypothesis import Context, Phrase, Slot
from gramloom.induction.active.trials import Trials

_INSTANCES = 2  # random texts of a member that must be valid too


def split_by_places(trials: Trials, phrase: Phrase, first: int, last: int, text: str) -> bool:
    """Leave a copy in the places where `text` cannot stand for the slots. Returns whether the rest then bear it."""
    hypothesis, mark = trials.hypothesis, trials.hypothesis.mark()
    outside = [place for place in phrase.places if place.owner is not phrase]
    sentences = {place: phrase.between(first, last, place.context).around(text) for place in outside}
    trials.oracle.ask_ahead(sentences.values())
    failing = [place for place in outside if not trials.oracle.guess(sentences[place])]
    if not failing or len(failing) == len(outside):
        return False
    twin = hypothesis.copy(phrase)
    for place in [*failing, *(slot for slot in twin.slots if slot.members & phrase.bit)]:
        hypothesis.allow(place, twin)
        hypothesis.forbid(place, phrase)
        hypothesis.assign(place, "refused", place.refused | phrase.bit)
    twin.context = _shortest(failing).context
    hypothesis.assign(phrase, "context", _shortest([p for p in outside if p not in failing]).context)
    for slot in phrase.slots:
        hypothesis.assign(slot, "refused", 0)
    if trials.bears(phrase, first, last, text):
        return True
    hypothesis.undo(mark)
    return False


def narrowed(trials: Trials, phrase: Phrase, context: Context) -> Phrase | None:
    """A copy with only the members that are valid in this context. Where it held itself, it holds the copy."""
    hypothesis, oracle = trials.hypothesis, trials.oracle
    if not oracle.guess(context.around(phrase.text)):
        return None
    twin = hypothesis.copy(phrase)
    twin.context = context
    for slot in twin.slots:
        members, inner = hypothesis.members(slot), slot.context
        at_edge = slot in (twin.slots[0], twin.slots[-1]) and not twin.home
        oracle.ask_ahead(inner.around(member.text) for member in members)
        fitting = [
            member
            for member in members
            if not (at_edge and member.home) and oracle.guess(inner.around(member.text))
        ]
        slot.refused = slot.members & ~sum(member.bit for member in fitting)
        for member in members:
            texts = (trials.instance(member, slot.refused) for _ in range(_INSTANCES if member.slots else 0))
            if member is phrase and member in fitting:
                hypothesis.allow(slot, twin)
            elif member in fitting and all(oracle(inner.around(text)) is not False for text in texts):
                continue
            hypothesis.forbid(slot, member)
            slot.refused |= member.bit
        if slot.repeated and not oracle.guess(inner.around(2 * members[0].text)):
            hypothesis.set_counts(slot, slot.optional, False)
    if any(not slot.optional and not slot.members & ~twin.bit for slot in twin.slots):
        return None
    hypothesis.set_slots(twin, [slot for slot in twin.slots if slot.members])
    return twin if twin.slots else None


def _shortest(places: list[Slot]) -> Slot:
    return min(places, key=lambda place: len("".join(place.context)))


def split_by_members(
    trials: Trials, phrase: Phrase, first: int, last: int, text: str, chart: Bridges
) -> Phrase | None:
    """A copy beside the phrase, one of whose other slots has only the members that go with `text`."""
    hypothesis, present = trials.hypothesis, 0
    for row in chart.spans:
        for phrases in row.values():
            present |= phrases
    others = phrase.slots[:first] + phrase.slots[last:] if phrase.places else []
    for slot in sorted(others, key=lambda slot: slot.open):
        if slot.members.bit_count() < 2 or not slot.members & present:
            continue
        members, filler, fitting = hypothesis.members(slot), slot.filler, []
        for member in members:
            slot.filler = member.text
            sentence = phrase.between(first, last).around(text)
            slot.filler = filler
            if trials.oracle.guess(sentence):
                fitting.append(member)
        if len(fitting) == len(members) or not any(member.bit & present for member in fitting):
            continue
        mark, twin = hypothesis.mark(), hypothesis.copy(phrase)
        own = twin.slots[slot.index]
        own.filler = min((member.text for member in fitting), key=len)
        twin.text = "".join(each.filler for each in twin.slots)
        twin.example = twin.between(first, last, Context("", "")).around(text)
        for member in members:
            if member not in fitting:
                hypothesis.forbid(own, member)
        for each in twin.slots:
            each.refused = 0
        for place in list(phrase.places):
            hypothesis.allow(place, twin)
        if trials.bears(twin, first, last, text):
            return twin
        hypothesis.undo(mark)
    return None


def part_from_places(trials: Trials, slot: Slot, member: Phrase, places: list[Slot]) -> bool:
    """If the member is invalid where its slot's owner stands in one of these places, put a narrower copy there."""
    hypothesis, owner = trials.hypothesis, slot.owner

    def is_invalid_in(place: Slot) -> bool:
        return trials.oracle(place.context.around(owner.filled({slot: member.text}))) is False

    for place in filter(is_invalid_in, places):
        if twin := narrowed(trials, owner, place.context):
            outside = [other for other in owner.places if other.owner not in (owner, twin)]
            for other in filter(is_invalid_in, outside):
                hypothesis.allow(other, twin)
                hypothesis.forbid(other, owner)
                hypothesis.assign(other, "refused", other.refused | owner.bit)
            return True
    return False


def part_from_siblings(trials: Trials, slot: Slot, member: Phrase, node: list[tuple[Slot, Phrase]]) -> bool:
    """If the member is invalid beside what another slot holds in this node, move it to a copy without that."""
    hypothesis, owner, index = trials.hypothesis, slot.owner, slot.index
    filled = dict(node)
    for other in owner.slots:
        if other is slot:
            continue

        def is_valid(text: str, own: str = member.text, other: Slot = other) -> bool:
            texts = [own if each is slot else text if each is other else each.filler for each in owner.slots]
            return trials.oracle(owner.context.around("".join(texts))) is not False

        text = filled[other].text if other in filled else ""
        fitting = [each for each in hypothesis.members(other) if is_valid(each.text)]
        if is_valid(text) or not (fitting or (other.optional and is_valid(""))):
            continue
        twin = hypothesis.copy(owner)
        own, beside = twin.slots[index], twin.slots[other.index]
        for each in hypothesis.members(slot):
            # Other members that clash in the same way move too.
            moves = each is member or not is_valid(text, each.text)
            hypothesis.forbid(slot if moves else own, each)
            hypothesis.assign(slot if moves else own, "refused", (slot if moves else own).refused | each.bit)
        for each in hypothesis.members(other):
            if each not in fitting:
                hypothesis.forbid(beside, each)
                beside.refused |= each.bit
        hypothesis.set_counts(own, False, own.repeated)
        hypothesis.set_counts(beside, beside.optional and is_valid(""), beside.repeated)
        for place in list(owner.places):
            hypothesis.allow(place, twin)
        return True
    return False
