"""Removing the phrases that derive nothing or stand nowhere, and finding short texts and contexts afresh."""

import heapq
from collections import defaultdict

from gramloom.induction.active.hypothesis import Hypothesis, Phrase, Slot
from gramloom.induction.active.sorts import is_list

_AT_START = 4  # tokens that a context counts for in addition


def trim(hypothesis: Hypothesis) -> None:
    """Call this after members have been taken away."""
    productive = _shortest_texts(hypothesis)
    for phrase in hypothesis.compounds()[1:]:
        if phrase not in productive:
            for slot in list(phrase.places):
                hypothesis.forbid(slot, phrase)
    for phrase in hypothesis.compounds():
        kept = [slot for slot in phrase.slots if slot.members]
        if kept and len(kept) < len(phrase.slots):
            hypothesis.set_slots(phrase, kept)
    reachable = _shortest_contexts(hypothesis)
    for phrase in hypothesis.phrases:
        if phrase.slots and phrase not in reachable:
            for slot in phrase.slots:
                for member in hypothesis.members(slot):
                    hypothesis.forbid(slot, member)
            hypothesis.set_slots(phrase, [])


def _shortest_texts(hypothesis: Hypothesis) -> set[Phrase]:
    """Knuth's generalisation of Dijkstra's algorithm. Lenient phrases are the last choice."""
    values = hypothesis.alphabet.values
    tokens = hypothesis.phrases[: hypothesis.root.number]
    waiting = [(p.lenient, 1, (values + p.text).index(p.text), p.number, p.text) for p in tokens if p.places]
    heapq.heapify(waiting)
    done: set[Phrase] = set()
    filled: set[Slot] = set()
    missing = defaultdict[Phrase, int](int)
    for slot in hypothesis.slots():
        missing[slot.owner] += not slot.optional
        if slot.optional:
            slot.filler = ""
    while waiting:
        lenient, _, _, number, text = heapq.heappop(waiting)
        if (phrase := hypothesis.phrases[number]) in done:
            continue
        done.add(phrase)
        phrase.text = text
        for slot in phrase.places:
            if slot in filled or slot.owner not in missing:
                continue
            filled.add(slot)
            owner = slot.owner
            if not slot.optional:
                slot.filler = text
                missing[owner] -= 1
            if not missing[owner] and owner is not hypothesis.root:
                whole = "".join(each.filler for each in owner.slots) or text
                heapq.heappush(
                    waiting, (lenient or owner.lenient, len(whole), len(values), owner.number, whole)
                )
    return done


def _shortest_contexts(hypothesis: Hypothesis) -> set[Phrase]:
    root, braces = hypothesis.root, hypothesis.alphabet.brackets
    waiting, done = [(0, root.number, root.context)], set[Phrase]()
    while waiting:
        cost, number, context = heapq.heappop(waiting)
        if (phrase := hypothesis.phrases[number]) in done:
            continue
        done.add(phrase)
        phrase.context = context
        for index, slot in enumerate(phrase.slots):
            inner = phrase.between(index, index + 1)
            # At the start of a statement a phrase is most easily read as another, as an object is as a block.
            first = index == 0 and not slot.repeated and not is_list(phrase) and phrase is not root
            size = cost + len(inner.around("")) - len(context.around(""))
            for member in hypothesis.members(slot):
                if member not in done:
                    heapq.heappush(
                        waiting,
                        (
                            size
                            + _AT_START
                            * (first and not inner.left and bool(member.slots) and member.text[0] in braces),
                            member.number,
                            inner,
                        ),
                    )
    return done
