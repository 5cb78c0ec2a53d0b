"""Which edit to try first. Many explain a sentence equally well, and the smallest is often no phrase.

An edit is *natural* if what it adds is a constituent: of the sort that its slot holds, or all that stands between
two delimiters. Natural edits are ranked by size, and the others serve only if none of them holds.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from gramloom.induction.active.bridges import Bridge, Bridges
from gramloom.induction.active.constituency import Constituency, may_be_left_out
from gramloom.induction.active.hypothesis import Context, Slot, numbers_in
from gramloom.induction.active.sorts import is_list
from gramloom.induction.decomposition.alphabet import is_one_of

Span = tuple[int, int]

# An edit costs one for each token that it spells out, or one in all for a known phrase, and these on top.
_KEYWORD = 0.05  # one more keyword or mark for a slot
_KEYWORDS = 0.5  # such as `not in` for an operator
_IN_LIST = -0.1  # a statement belongs in the list of statements if it can be there
_NEW_PHRASE = 0.4
_CONTENT = 0.6  # for a bracket that was empty
_INSERTION = 2.3  # so `a . b` for a name is better than `. b` after it: a phrase can spread to other slots
_AT_END = 0.05  # a word between two phrases more often begins the second
_UNLED = 0.1  # `else : B` after a block is the same edit as `B else :` before it
_OMISSION = 3.5
_SPLIT = 0.35  # of a phrase into one that takes the edit and one that does not
_SPLIT_TO_INSERT = 1.5
_SPLIT_OF_LIST = 8.0  # a copy of a block soon needs a copy of every statement
_KNOWN_ALTERNATIVE, _ALTERNATIVE = 3.5, 12.0  # to several slots
_UNNATURAL = 30.0


class Terms(Enum):
    """What an edit may do."""

    PLAIN = auto()
    SPLITTING = auto()  # it may copy a phrase
    AFRESH = auto()  # it spells out tokens that a known phrase derives


class Costs:
    """`statements` are spans that are known to be constituents, which an edit should not cut."""

    def __init__(self, chart: Bridges, constituency: Constituency, statements: Sequence[Span]) -> None:
        self._chart, self._constituency, self._statements = chart, constituency, statements
        self._hypothesis, self._alphabet = chart.hypothesis, chart.hypothesis.alphabet

    def ranked(self, cautious: bool) -> Iterator[tuple[Bridge, Terms]]:
        """The cheapest first. Whether an edit is natural takes queries, so that is left until its turn."""
        entries = []
        for order, bridge in enumerate(self._chart):
            slots = bridge.phrase.slots[bridge.first : bridge.last]
            tie = (bridge.end - bridge.begin, -order)  # the chart gives outer phrases first
            for cost, terms in self._costs(bridge):
                entries.append((cost, tie, bridge, terms))
                if terms is Terms.PLAIN and (
                    not slots or (len(slots) == 1 and (slots[0].open or slots[0].optional))
                ):
                    split = (
                        _SPLIT_OF_LIST if is_list(bridge.phrase) else _SPLIT if slots else _SPLIT_TO_INSERT
                    )
                    entries.append((cost + split, tie, bridge, Terms.SPLITTING))
        entries.sort(key=lambda entry: entry[:2])
        unnatural = []
        for cost, _, bridge, terms in entries:
            if cost < _UNNATURAL and self._is_natural(bridge):
                yield bridge, terms
            else:
                unnatural.append((bridge, terms))
        yield from [] if cautious else unnatural

    def _costs(self, bridge: Bridge) -> Iterator[tuple[float, Terms]]:
        phrase, first, last, begin, end = bridge
        alphabet, slots, text = self._alphabet, phrase.slots[first:last], self._chart.sentence[begin:end]
        left = "".join(slot.filler for slot in phrase.slots[:first])
        levels = alphabet.levels(left + "".join(slot.filler for slot in slots))
        if levels[len(left)] != levels[-1] or not (slots or text):
            return
        known, tokens = end in self._chart.spans[begin], self._tokens(begin, end)
        if not text:
            yield _OMISSION if len(slots) == 1 else _UNNATURAL, Terms.PLAIN
            return
        if not slots:
            whole = self._is_content(bridge) or (known and self._hypothesis.accepts(text))
            first_cost = (1 if known and whole else tokens) + (
                _CONTENT
                if whole
                else _INSERTION
                + _AT_END * (first == len(phrase.slots))
                + _UNLED * (not alphabet.is_keyword(text[0]))
            )
            afresh = tokens + _INSERTION + _SPLIT
        elif len(slots) == 1 and (slots[0].open or slots[0].optional):
            bonus = _IN_LIST * slots[0].repeated
            extends = slots[0].clause and slots[0].members >> ord(text[0]) & 1  # as `else b` does `else`
            afresh = tokens + _NEW_PHRASE + bonus - extends
            first_cost = 1 + bonus - self._reach(text) if known else afresh
        elif len(slots) == 1 and not alphabet.is_open(text):
            first_cost = afresh = len(text) + (_KEYWORD if len(text) == 1 else _KEYWORDS)
        else:
            afresh = tokens + (_ALTERNATIVE if first else _UNNATURAL)
            first_cost = (
                1 + _KNOWN_ALTERNATIVE if first and known and self._hypothesis.accepts(text) else afresh
            )
        yield first_cost, Terms.PLAIN
        if known and len(text) > 1:
            yield afresh, Terms.AFRESH

    def _reach(self, text: str) -> float:
        """Less than any other difference in cost: of two readings, the one whose inner phrase is more like a name."""
        return self._constituency.distribution.reach(text) / 1_000

    def _tokens(self, begin: int, end: int) -> int:
        """How many there are, with a statement or a bracket's content as one if it is a known phrase."""
        size, at = 0, begin
        if (comma := self._chart.last_comma(begin, end)) is not None:
            items = [(begin, comma), (comma + 1, end)]
            return 1 + sum(
                1 if stop in self._chart.spans[start] else self._tokens(start, stop) for start, stop in items
            )
        while at < end:
            closer = self._chart.groups.get(at, at)
            stop = max((e for b, e in self._statements if b == at > begin and e <= end), default=0)
            if stop:
                size, at = size + 1, stop
            elif closer == at or closer >= end:
                size, at = size + 1, at + 1
            else:
                size += 2 + (1 if closer in self._chart.spans[at + 1] else self._tokens(at + 1, closer))
                at = closer + 1
        return size

    def _is_content(self, bridge: Bridge) -> bool:
        """Whether an insertion is between two keywords or marks, the second of which closes a bracket."""
        slots, index = bridge.phrase.slots, bridge.first
        return (
            0 < index < len(slots)
            and not slots[index - 1].open
            and is_one_of(slots[index].filler, self._alphabet.closers)
        )

    def _is_natural(self, bridge: Bridge) -> bool:
        phrase, first, last, begin, end = bridge
        sentence, slots = self._chart.sentence, phrase.slots[first:last]
        text = sentence[begin:end]
        cut = (span for span in self._statements if span[0] < end or len(text) > 2)
        if any(begin < start <= end < stop for start, stop in cut):
            return False
        if not text:
            return not phrase.places or may_be_left_out(slots[0])
        if not slots:
            return self._constituency.is_part(phrase, first, text, end in self._chart.spans[begin])
        return len(slots) > 1 or self._is_member(slots[0], begin, end)

    def _is_member(self, slot: Slot, begin: int, end: int) -> bool:
        constituency, sentence, owner = self._constituency, self._chart.sentence, slot.owner
        text = sentence[begin:end]
        if not self._alphabet.is_open(text) and constituency.changes_siblings(slot, text):
            return False
        if not (slot.open or slot.optional):
            return self._alphabet.is_open(text) or constituency.may_join(slot, text)
        if slot is owner.slots[0] and len(owner.slots) > 1 and not constituency.binds_tighter(text, slot):
            return False
        if owner.home and slot.index and self._chart.last_comma(begin, end) is not None:
            return False  # a list grows at its start
        known = [self._hypothesis.phrases[n] for n in numbers_in(self._chart.spans[begin].get(end, 0))]
        if known and all(constituency.swallows_the_rest(each, slot) for each in known):
            return False
        related = any(place.members & slot.members for each in known for place in each.places)
        return constituency.suits(slot, text, Context(sentence[:begin], sentence[end:]), related)
