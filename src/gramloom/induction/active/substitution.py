"""Distributional learning (Clark and Eyraud 2007): phrases that share one slot are tried in each other's slots."""

from collections import defaultdict
from functools import reduce
from operator import or_

from gramloom.induction.active.constituency import Constituency
from gramloom.induction.active.hypothesis import Phrase, Slot, numbers_in
from gramloom.induction.active.sorts import Sort, is_first, is_last, is_list
from gramloom.induction.active.splitting import split_by_places
from gramloom.induction.active.trials import Trials

_STRICT_PLACES = 2
_FIRST_TRIED = 10  # of a slot's candidates, before the others are looked at again
_OPERANDS = 4  # that a slot must have taken before it is given the others unasked
_LEAST_TESTS, _MOST_TESTS = 1, 5  # of a phrase in a slot, beyond its shortest text


class Substitution:
    """`leads` are valid sentences that the hypothesis lacks, and that no known phrase explains as it stands."""

    def __init__(self, trials: Trials, constituency: Constituency) -> None:
        self._constituency, self._sorts = constituency, constituency.sorts
        self._trials, self._hypothesis, self._oracle = trials, trials.hypothesis, trials.oracle
        self._kin = [sum(1 << ord(token) for token in group) for group in self._hypothesis.alphabet.kin]
        self._values = self._sorts.values
        self._rows_seen = 0
        self._listed: set[Slot] = set()
        self._tried: dict[Slot, int] = {}  # the members with which each slot was last tried as a repetition
        self.leads: list[str] = []

    def close(self) -> None:
        """Until every slot has been tried with all the phrases that its members keep company with."""
        while True:
            self._trials.tick()
            if (pairs := self._untried()) or self._repeat() or self._make_lists():
                self._try(pairs)
            else:
                return

    def reconsider(self) -> None:
        """Look again at what seemed to add nothing, since the phrases that made it so may have changed."""
        for slot in self._hypothesis.slots():
            slot.needless = 0

    def forbid_repeating(self, slot: Slot) -> None:
        self._tried[slot] = -1

    def _untried(self) -> list[tuple[Slot, Phrase]]:
        hypothesis = self._hypothesis
        slots = hypothesis.slots()
        closed = sum(phrase.bit for phrase in hypothesis.phrases if not phrase.open)
        sorts = {slot: self._sorts.of(slot) for slot in slots}
        sets = {sort: {slot.members for slot in slots if sorts[slot] is sort} for sort in Sort}
        sets[Sort.KEYWORDS].update(self._kin)
        line_end = 1 << ord(hypothesis.alphabet.optional) if hypothesis.alphabet.optional else 0
        company: dict[tuple[Sort, int], int] = {}
        pairs = []
        for slot in slots:
            key = sorts[slot], slot.members
            if key not in company:
                found = reduce(or_, [other for other in sets[sorts[slot]] if other & slot.members], 0)
                company[key] = found & ~line_end if slot.open else found & closed
            # The values come first, as they show what sort of slot it is.
            values = (
                self._values & ~(slot.members | slot.refused | slot.needless)
                if slot.members & self._values
                else 0
            )
            untried = values or company[key] & ~(slot.members | slot.refused | slot.needless)
            if untried and not self._is_bracket(slot):
                phrases = [hypothesis.phrases[number] for number in numbers_in(untried)]
                slot.needless |= sum(phrase.bit for phrase in phrases if not slot.may_hold(phrase))
                pairs += [(slot, phrase) for phrase in phrases if slot.may_hold(phrase)]
        return pairs

    def _is_bracket(self, slot: Slot) -> bool:
        alphabet = self._hypothesis.alphabet
        return len(slot.filler) == 1 and slot.filler in alphabet.openers + alphabet.closers

    def _try(self, pairs: list[tuple[Slot, Phrase]]) -> None:
        """Where one sentence has two readings, the phrase that stands in more places becomes the inner one."""
        plain = defaultdict[Slot, list[Phrase]](list)
        rivals = []
        for slot, phrase in pairs:
            if _has_two_readings(slot, phrase) and not (slot.owner.home and self._sorts.is_delimited(slot)):
                rivals.append((slot, phrase))
            else:
                plain[slot].append(phrase)
        if plain:
            # A phrase has all its members before it is tried elsewhere, or it would pass where they cannot.
            young = {slot: phrases for slot, phrases in plain.items() if slot.row >= self._rows_seen}
            if not young:
                self._rows_seen = 1 + max(slot.row for slot in self._hypothesis.slots())
            for slot, phrases in (young or plain).items():
                if not self._takes_any_operand(slot) and len(phrases) > _FIRST_TRIED:
                    phrases = sorted(phrases, key=lambda phrase: -len(phrase.places))[:_FIRST_TRIED]
                context = slot.context
                if self._takes_any_operand(slot):
                    for phrase in filter(self._is_operand, phrases):
                        self._hypothesis.allow(slot, phrase)
                    if self._trials.lets_in_negative(slot.owner):
                        for phrase in phrases:
                            self._hypothesis.forbid(slot, phrase)
                    phrases = [phrase for phrase in phrases if not slot.members & phrase.bit]
                self._oracle.ask_ahead(
                    text for p in phrases if not self._hypothesis.accepts(text := context.around(p.text))
                )
                # Refusals come first, as they show which members of the other phrases to suspect.
                for phrase, sentence in [(phrase, self._evidence(slot, phrase)) for phrase in phrases]:
                    self._admit(slot, phrase, sentence)
            return
        if self._repeat() or self._make_lists():
            return
        is_keyword = self._hypothesis.alphabet.is_keyword
        ranks = {
            p: (
                self._sorts.of(p.slots[-1]) is Sort.EXPRESSIONS,
                -self._constituency.distribution.reach(p.text),
                is_keyword(p.text[0]),
                _edges(p),
                p.number,
            )
            for p in {p for _, p in rivals}
        }
        rivals.sort(key=lambda pair: (self._is_last_name(pair[0]), ranks[pair[1]], pair[0].index))
        for slot, phrase in rivals:
            self._admit(slot, phrase, self._evidence(slot, phrase))

    def _takes_any_operand(self, slot: Slot) -> bool:
        """Whether it has taken a literal and several phrases that go wherever one does, and has refused none."""
        literal = self._hypothesis.alphabet.values[1:2]
        if not literal or slot.repeated or not slot.members >> ord(literal) & 1:
            return False
        phrases = self._hypothesis.phrases
        taken = sum(
            self._is_operand(phrases[number]) and bool(phrases[number].slots)
            for number in numbers_in(slot.members)
        )
        return taken >= _OPERANDS and not any(
            self._is_operand(phrases[n]) for n in numbers_in(slot.refused) if n < len(phrases)
        )

    def _is_operand(self, phrase: Phrase) -> bool:
        if (
            phrase.is_copy
            or phrase.home
            or phrase.lenient
            or len(phrase.places) < _OPERANDS
            or not phrase.open
        ):
            return False
        distribution = self._constituency.distribution
        literal = distribution.of(self._hypothesis.alphabet.values[1:2])
        return literal.bit_count() >= _OPERANDS and not literal & ~distribution.of(
            self._sorts.full_text(phrase)
        )

    def _is_last_name(self, slot: Slot) -> bool:
        """Whether it ends its phrase and takes one kind of value only, as after the dot of `a . b`."""
        return (
            is_last(slot)
            and (slot.members & self._values).bit_count() == 1
            and bool(slot.refused & self._values)
        )

    def _evidence(self, slot: Slot, phrase: Phrase) -> str | None:
        """A valid sentence that has the phrase in the slot, and that the hypothesis lacks."""
        context, accepts = slot.context, self._hypothesis.accepts
        if (
            phrase.lenient
            and slot.open
            and any(place.members | phrase.bit == slot.members | phrase.bit for place in phrase.places)
        ):
            return context.around(phrase.text)
        if (
            phrase.slots
            and slot.members & ~phrase.bit
            and is_list(phrase) != self._sorts.holds_only_lists(slot)
        ):
            slot.needless |= phrase.bit
            return None
        if slot.open and not self._constituency.suits(slot, phrase.text, context, related=True):
            slot.needless |= phrase.bit
            return None
        if (
            _has_two_readings(slot, phrase) or (is_first(slot) and len(slot.owner.slots) > 1)
        ) and not self._constituency.binds_tighter(phrase.text, slot):
            slot.needless |= phrase.bit
            return None
        if self._constituency.swallows_the_rest(phrase, slot) or (
            phrase.home and slot.owner.home and slot.index
        ):
            slot.needless |= phrase.bit
            return None
        texts = (
            [phrase.text, phrase.example, self._trials.instance(phrase)] if phrase.slots else [phrase.text]
        )
        for sentence in map(context.around, dict.fromkeys(texts)):
            if not self._oracle.is_plausible(sentence):
                break
            if not accepts(sentence):
                if self._oracle(sentence):
                    return sentence
                break
        else:
            # What adds no sentence is let in all the same, so that the wider of two phrases can oust the other.
            plain = slot.open and not (phrase.is_copy or _has_two_readings(slot, phrase))
            if plain and self._oracle(sentence := context.around(phrase.text)):
                return sentence
            slot.needless |= phrase.bit
            return None
        slot.refused |= phrase.bit
        return None

    def _admit(self, slot: Slot, phrase: Phrase, sentence: str | None) -> None:
        if sentence is None:
            return
        hypothesis, mark = self._hypothesis, self._hypothesis.mark()
        known = hypothesis.accepts(sentence)
        natural = slot.open or self._constituency.may_join(slot, phrase.text)
        natural = natural and (phrase.open or not self._constituency.changes_siblings(slot, phrase.text))
        if natural and (phrase.lenient or self._holds(slot, phrase)):
            hypothesis.allow(slot, phrase)
            if phrase.lenient or not self._trials.lets_in_negative(slot.owner, phrase):
                return
            hypothesis.undo(mark)
        elif natural and not known and self._splits(slot, phrase):
            return
        slot.refused |= phrase.bit
        if not known:
            self.leads.append(sentence)

    def _splits(self, slot: Slot, phrase: Phrase) -> bool:
        """Let a value in where the slot's owner bears it, and leave a copy of the owner in its other places."""
        hypothesis, mark, owner = self._hypothesis, self._hypothesis.mark(), slot.owner
        if not slot.open or is_list(owner) or owner.home or not phrase.bit & self._values:
            return False
        if split_by_places(self._trials, owner, slot.index, slot.index + 1, phrase.text):
            hypothesis.allow(slot, phrase)
            if not self._trials.lets_in_negative(owner, phrase):
                return True
        hypothesis.undo(mark)
        return False

    def _holds(self, slot: Slot, phrase: Phrase) -> bool:
        trials, index = self._trials, slot.index
        suspects = max(((inner.members & slot.refused).bit_count() for inner in phrase.slots), default=0)
        if slot.repeated and self._oracle(slot.context.around(2 * phrase.text)) is False:
            return False
        full = self._sorts.full_text(phrase)
        if not trials.passes(slot.context.around(full), [phrase.context.around(full)]):
            return False
        # A place that refuses the phrase may not take it inside its owner either.
        strict = [
            place
            for place in slot.owner.places
            if place.refused & phrase.bit and place.owner is not slot.owner
        ]
        for place in sorted(strict, key=lambda place: place.members.bit_count())[:_STRICT_PLACES]:
            frame = slot.owner.between(index, index + 1, place.context)
            if not trials.passes(frame.around(phrase.text), [frame.around(slot.filler)]):
                return False
        for _ in range(min(_LEAST_TESTS + suspects, _MOST_TESTS)):
            frame = trials.frame(slot.owner, index, index + 1, phrase)
            text = trials.instance(phrase, slot.refused)
            controls = [frame.around(slot.filler)] + [phrase.context.around(text)] * bool(phrase.slots)
            if not trials.passes(frame.around(text), controls):
                return False
        return True

    def _repeat(self) -> bool:
        """Make a repetition of each slot whose members may follow one another."""
        hypothesis, trials = self._hypothesis, self._trials
        start = hypothesis.mark()
        for slot in hypothesis.slots():
            if slot.repeated or slot.given or slot.owner.home or not slot.members:
                continue
            if slot in self._tried and (self._tried[slot] in (slot.members, -1) or slot.owner.places):
                continue
            self._tried[slot] = slot.members
            members = [member for member in hypothesis.members(slot) if not member.lenient]
            if not members or not (slot.optional or slot.open):
                continue
            if slot.owner.places and not self._doubles(slot, self._sorts.plainest(slot)):
                continue
            doubling = [member for member in members if self._doubles(slot, member)]
            mark, index = hypothesis.mark(), slot.index
            if doubling == members:
                frames = [trials.frame(slot.owner, index, index + 1) for _ in range(_MOST_TESTS)]
                runs = ["".join(trials.filling(slot) for _ in range(3)) for _ in frames]
                if all(trials.passes(f.around(run), [f.around(slot.filler)]) for f, run in zip(frames, runs)):
                    hypothesis.set_counts(slot, slot.optional, True)
            elif doubling and not slot.clause:
                self._list_before(slot, doubling)
            if hypothesis.mark() > mark and trials.lets_in_negative():
                hypothesis.undo(mark)
        root = hypothesis.root
        if len(root.slots) > 1 and all(slot.optional and not slot.given for slot in root.slots):
            hypothesis.fold(root, 0, len(root.slots))  # so that a block inside can be the same phrase
        return hypothesis.mark() > start

    def _make_lists(self) -> bool:
        """Give a list of its own to each slot whose shortest member may be followed by a comma, and by another."""
        hypothesis, trials, comma = self._hypothesis, self._trials, self._hypothesis.alphabet.comma
        made = False
        for slot in hypothesis.slots() if comma else []:
            if slot in self._listed or slot.given or not slot.open or slot.owner.home or not slot.members:
                continue
            self._listed.add(slot)
            item = self._sorts.plainest(slot)
            if slot.repeated and self._oracle.guess(slot.context.around(2 * comma + item.text)):
                self._admit(
                    slot, hypothesis.phrases[ord(comma)], slot.context.around(comma)
                )  # here a comma is a token like any other
            if (
                item.home
                or not item.open
                or not self._constituency.may_be_list(slot, item.text + comma + item.text)
            ):
                continue
            for parts in (
                [item, hypothesis.phrases[ord(comma)], item],
                [item, hypothesis.phrases[ord(comma)]],
            ):
                text = "".join(part.text for part in parts)
                sentence, mark = slot.context.around(text), hypothesis.mark()
                if hypothesis.accepts(sentence) or not self._oracle.guess(sentence):
                    continue
                if not trials.bears(slot.owner, slot.index, slot.index + 1, text):
                    self.leads.append(sentence)
                    continue
                listing = hypothesis.new_phrase(text, slot.context)
                listing.home = slot.home
                for index, part in enumerate(parts):
                    hypothesis.allow(hypothesis.insert_slot(listing, index, part.text, part.open), part)
                hypothesis.allow(slot, listing)
                if trials.lets_in_negative(listing):
                    hypothesis.undo(mark)
                made = True
        return made

    def _doubles(self, slot: Slot, member: Phrase) -> bool:
        sentence = slot.context.around(member.text * 2)
        return not self._hypothesis.accepts(sentence) and self._oracle.guess(sentence)

    def _list_before(self, slot: Slot, items: list[Phrase]) -> None:
        """Any number of these and then one of the others, as statements are followed by a `return`."""
        hypothesis = self._hypothesis
        others = [member for member in hypothesis.members(slot) if member not in items]
        if all(self._oracle.guess(slot.context.around(items[0].text + other.text)) for other in others):
            listing = hypothesis.insert_slot(slot.owner, slot.index, "", open=True)
            hypothesis.set_counts(listing, True, True)
            for item in items:
                hypothesis.allow(listing, item)
                if slot.optional:
                    hypothesis.forbid(slot, item)


def _edges(phrase: Phrase) -> int:
    """How many members its first and last slots have: an operator with fewer binds more tightly."""
    return min(phrase.slots[0].members.bit_count(), phrase.slots[-1].members.bit_count())


def _has_two_readings(slot: Slot, phrase: Phrase) -> bool:
    """Whether the slot's owner could as well stand inside the phrase, as with two operators."""
    if (
        not phrase.slots
        or not slot.open
        or not slot.owner.places
        or (slot.owner.home and not phrase.home and slot.index)
    ):
        return False
    return (phrase.slots[0].open and is_last(slot)) or (phrase.slots[-1].open and is_first(slot))
