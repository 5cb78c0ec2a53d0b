"""Learning from a short valid sentence that the hypothesis lacks: the cheapest edit that the oracle bears out."""

from itertools import chain, islice

from gramloom.grammar.model import NonTerminal
from gramloom.induction.active.bridges import Bridge, Bridges
from gramloom.induction.active.constituency import Constituency
from gramloom.induction.active.costs import Costs, Span, Terms
from gramloom.induction.active.exploration import Rewrite
from gramloom.induction.active.hypothesis import Context, Phrase, Slot, numbers_in
from gramloom.induction.active.sorts import is_list
from gramloom.induction.active.splitting import narrowed, split_by_members, split_by_places
from gramloom.induction.active.trials import Trials
from gramloom.induction.decomposition.alphabet import is_one_of

_INSTANCES = 6  # random texts of a known phrase that must fit where it is used again
_OTHER_PLACES = 3
_MOST_EDITS = 40  # tried for one sentence, apart from those at the root
_LONG = 5  # tokens, from which a known phrase is not found inside a new one by chance
_RICH = 5  # members from which a slot is one of statements or expressions


class Generaliser:
    def __init__(self, trials: Trials, constituency: Constituency) -> None:
        self._trials, self._hypothesis, self._sorts = trials, trials.hypothesis, constituency.sorts
        self._constituency = constituency
        self._alphabet = trials.hypothesis.alphabet
        self.rewrite: Rewrite | None = None  # the last edit

    def learn(self, sentence: str, cautious: bool) -> Bridge | None:
        """Make the hypothesis derive the sentence. None if every edit for it lets in an invalid one."""
        hypothesis = self._hypothesis
        self._chart = Bridges(hypothesis, sentence)
        self._statements = self._embedded_statements(sentence)
        for number, (bridge, terms) in enumerate(
            Costs(self._chart, self._constituency, self._statements).ranked(cautious)
        ):
            if number >= _MOST_EDITS and bridge.phrase is not hypothesis.root:
                continue
            mark, self.rewrite, kept = hypothesis.mark(), self._as_rewrite(bridge), False
            try:
                kept = self._try(bridge, terms) and hypothesis.accepts(sentence)
                kept = kept and not self._trials.lets_in_negative()
            finally:
                if not kept:
                    hypothesis.undo(mark)
            if kept:
                return bridge
        return None if cautious else self._forced(sentence)

    def _forced(self, sentence: str) -> Bridge | None:
        """An example must parse, even if a fault elsewhere makes every edit for it look wrong."""
        hypothesis, trials = self._hypothesis, self._trials
        for bridge, terms in Costs(self._chart, self._constituency, self._statements).ranked(cautious=True):
            mark = hypothesis.mark()
            if self._try(bridge, terms, tested=False) and hypothesis.accepts(sentence):
                self.rewrite = None
                for negative in list(filter(hypothesis.accepts, trials.negatives)):
                    del trials.negatives[negative]
                    trials.suspects.append(negative)
                return bridge
            hypothesis.undo(mark)
        return None

    def _embedded_statements(self, sentence: str) -> list[Span]:
        """The spans that are sentences, and that others beginning with a keyword can replace."""
        hypothesis, is_keyword = self._hypothesis, self._alphabet.is_keyword
        spans = [(b, e) for b, row in enumerate(self._chart.spans) for e in row if b]
        spans = [(b, e) for b, e in spans if hypothesis.accepts(sentence[b:e])]
        if not spans:
            return []
        items = (p for slot in hypothesis.slots() if slot.repeated for p in hypothesis.members(slot))
        texts = {text for p in items if p.slots for text in islice(self._trials.instances(p), 40)}
        keyworded = (
            t for t in sorted(texts, key=lambda t: (len(t), t)) if is_keyword(t[0]) and hypothesis.accepts(t)
        )
        # A keyword alone may pass for a name, as after a dot.
        others = list(
            islice(
                (text for text in keyworded if not set(text).isdisjoint(self._alphabet.values)), _OTHER_PLACES
            )
        )

        def is_replaceable(begin: int, end: int) -> bool:
            replaced = (sentence[:begin] + other + sentence[end:] for other in others)
            return bool(others) and all(map(self._trials.oracle.guess, replaced))

        return [span for span in spans if is_replaceable(*span)]

    def _as_rewrite(self, bridge: Bridge) -> Rewrite | None:
        """The edit as other phrases could take it. None for a member of a slot, which spreads by substitution."""
        phrase, first, last, begin, end = bridge
        if last == first + 1 and phrase.slots[first].open:
            return None
        left, right = phrase.between(first, last, Context("", ""))
        old = "".join(slot.filler for slot in phrase.slots[first:last])
        return Rewrite(left[-1:], old, self._chart.sentence[begin:end], right[:1])

    def _try(self, bridge: Bridge, terms: Terms, tested: bool = True) -> bool:
        phrase, first, last, begin, end = bridge
        hypothesis, trials, text = self._hypothesis, self._trials, self._chart.sentence[begin:end]
        slot = phrase.slots[first] if last == first + 1 else None
        if slot and text and slot.clause and not slot.repeated and self._may_follow_members(slot, text):
            return False
        lenient = False
        if not tested:
            if not trials.oracle(phrase.between(first, last).around(text)):
                return False
        elif not trials.bears(phrase, first, last, text):
            if slot and self._depends_on_distance(slot, text):
                lenient = True
            elif terms not in (Terms.SPLITTING, Terms.AFRESH) or phrase.home:
                return False
            elif not split_by_places(trials, phrase, first, last, text):
                if not (twin := split_by_members(trials, phrase, first, last, text, self._chart)):
                    return False
                phrase, slot = twin, twin.slots[first] if slot else None
        if first == last:
            slot = hypothesis.insert_slot(phrase, first, "", self._alphabet.is_open(text))
            hypothesis.set_counts(slot, True, False)
            bracketed = first and is_one_of(phrase.slots[first - 1].filler[-1:], self._alphabet.brackets)
            content = bracketed or not phrase.places or is_list(phrase)
            slot.open |= bool(content)
            slot.clause = (
                not content and text[0] not in self._alphabet.values and not hypothesis.accepts(text)
            )
        elif slot is None:
            slot = hypothesis.fold(phrase, first, last)
        if not text:
            hypothesis.set_counts(slot, True, slot.repeated)
            return True
        if terms is Terms.AFRESH or end not in self._chart.spans[begin]:
            member: Phrase | None = self._new(begin, end, slot.context, slot.home)
        elif lenient:
            member = hypothesis.phrases[ord(text)]
        else:
            member = self._known(begin, end, slot.context, slot)
            if member is None and terms is Terms.SPLITTING:
                member = self._narrowed(begin, end, slot.context)
        if member is None:
            return False
        hypothesis.assign(slot, "open", slot.open or member.open)
        if not slot.members and not slot.optional:
            slot.filler = text
        hypothesis.allow(slot, member)
        member.lenient |= lenient
        return True

    def _may_follow_members(self, slot: Slot, text: str) -> bool:
        """Then it is a further part of the phrase, and no alternative to them."""
        others = [member.text for member in self._hypothesis.members(slot)[:1]]
        pairs = (pair for other in others for pair in (other + text, text + other) if other != text)
        return any(
            self._trials.oracle.guess(sentence) and not self._hypothesis.accepts(sentence)
            for sentence in map(slot.context.around, pairs)
        ) and not any(self._trials.oracle.guess(slot.context.around(other * 2)) for other in others)

    def _depends_on_distance(self, slot: Slot, text: str) -> bool:
        """Whether a keyword, as a whole statement or expression, fits here only in some contexts."""
        if len(text) > 1 or text in self._alphabet.values + self._alphabet.optional or not slot.open:
            return False
        keyword = self._hypothesis.phrases[ord(text)]
        if keyword.lenient or keyword.is_operator or slot.members.bit_count() < _RICH:
            return keyword.lenient
        inner = slot.owner.between(slot.index, slot.index + 1, Context("", "")).around(text)
        usual = slot.owner.text
        oracle, contexts = self._trials.oracle, [place.context for place in slot.owner.places]
        fitting = [context for context in contexts if oracle(context.around(inner))]
        unfit = [context for context in contexts if context not in fitting]
        pairs = [(a, b, True) for a in fitting[-_OTHER_PLACES:] for b in unfit[-_OTHER_PLACES:]]
        pairs += [(b, a, False) for a, b, _ in pairs]
        # It is the outer of two nested contexts that decides.
        return any(
            any(near)
            and oracle(far.around(near.around(usual)))
            and oracle(far.around(near.around(inner))) is verdict
            for far, near, verdict in pairs
        )

    def _member(self, begin: int, end: int, context: Context, slot: Slot) -> Phrase:
        """A known phrase that derives the span and suits the context, or else a new one."""
        known = self._known(begin, end, context, slot) or self._narrowed(begin, end, context)
        return known or self._new(begin, end, context, slot.home)

    def _deriving(self, begin: int, end: int) -> list[Phrase]:
        """The phrases that derive a span, the widest first."""
        found = self._chart.spans[begin].get(end, 0)
        phrases = [self._hypothesis.phrases[number] for number in numbers_in(found)]

        def breadth(phrase: Phrase) -> tuple[int, bool, int]:
            own = phrase.text == self._chart.sentence[begin:end]
            return sum((slot.members & found).bit_count() for slot in phrase.slots), own, len(phrase.places)

        return sorted((p for p in phrases if p.places or not p.slots), key=breadth, reverse=True)

    def _known(self, begin: int, end: int, context: Context, target: Slot | None = None) -> Phrase | None:
        """The widest phrase that derives the span and suits the context."""
        trials, refused = self._trials, target.refused if target else 0
        for phrase in self._deriving(begin, end):
            if not phrase.slots:
                return phrase
            if phrase.home and not (target and target.may_hold(phrase)):
                continue
            if target and ((target.members | refused) & phrase.bit or (target.repeated and is_list(phrase))):
                continue
            texts = chain(
                [self._sorts.full_text(phrase)], (trials.instance(phrase, refused) for _ in range(_INSTANCES))
            )
            if all(trials.passes(context.around(text), [phrase.context.around(text)]) for text in texts):
                return phrase
        return None

    def _narrowed(self, begin: int, end: int, context: Context) -> Phrase | None:
        """A copy of a phrase that derives the span, with only the members that suit the context."""
        for phrase in self._deriving(begin, end)[:_OTHER_PLACES]:
            if phrase.slots and not phrase.home and (twin := narrowed(self._trials, phrase, context)):
                twin.example = self._chart.sentence[begin:end]
                return twin
        return None

    def _new(self, begin: int, end: int, context: Context, home: Slot) -> Phrase:
        hypothesis, sentence = self._hypothesis, self._chart.sentence
        phrase = hypothesis.new_phrase(sentence[begin:end], context)
        marks = self._alphabet.separators[:2] if home.members & self._sorts.values else ""
        comma = self._chart.last_comma(begin, end, marks)
        if comma is not None:
            phrase.home = home
        at = begin
        while at < end:
            slot = hypothesis.insert_slot(phrase, len(phrase.slots), "", open=True)
            stop, member = self._part(slot, at, (begin, end), comma)
            slot.filler = sentence[at:stop]
            hypothesis.allow(slot, member)
            hypothesis.set_counts(
                slot,
                is_list(member)
                and self._trials.oracle.guess(context.around(sentence[begin:at] + sentence[stop:end])),
                False,
            )
            at = stop
        phrase.open = self._alphabet.is_open(phrase.text) or any(slot.open for slot in phrase.slots)
        return phrase

    def _part(self, slot: Slot, at: int, whole: Span, comma: int | None) -> tuple[int, Phrase]:
        """Where the slot that starts `at` a token of a new phrase ends, and its first member."""
        sentence, levels, alphabet = self._chart.sentence, self._chart.levels, self._alphabet
        (begin, end), context = whole, slot.owner.context

        def around(stop: int) -> Context:
            return Context(context.left + sentence[begin:at], sentence[stop:end] + context.right)

        if comma is not None and at != comma:
            stop = comma if at < comma else end
            return stop, self._member(at, stop, around(stop), slot)
        if at > begin and sentence[at - 1] in alphabet.brackets:
            stop = max(place for place in range(at, end) if levels[place] == at - 1)
            if stop > at:
                return stop, self._member(at, stop, around(stop), slot)
        opener = at + (
            sentence[at] in alphabet.separators
            and isinstance(alphabet.symbols[ord(sentence[at])], NonTerminal)
        )
        closer = self._chart.groups.get(opener, end)
        inside = at > begin and sentence[at - 1] not in alphabet.separators
        if (
            inside
            and closer < end
            and sentence[opener] in alphabet.brackets
            and (opener + 1, closer) in self._statements
        ):
            return closer + 1, self._member(at, closer + 1, around(closer + 1), slot)  # a block
        for stop in sorted(self._chart.spans[at], reverse=True):
            if stop > end or stop - at == end - begin or at == begin:
                continue
            if (at, stop) in self._statements:
                return stop, self._member(at, stop, around(stop), slot)
            if known := self._known(at, stop, around(stop)):
                grouped = sentence[stop - 1] in alphabet.closers and sentence[at] not in alphabet.values
                grouped &= sentence[at - 1] not in alphabet.values or alphabet.name(sentence[at]) not in "(["
                long = stop - at >= _LONG or (
                    sentence[at] in alphabet.brackets and any(s.repeated for s in known.slots)
                )
                if is_list(known) or (grouped and (long or self._has_alternative(known, around(stop)))):
                    return stop, known
        token = self._hypothesis.phrases[ord(sentence[at])]
        slot.open = token.open
        return at + 1, token

    def _has_alternative(self, phrase: Phrase, context: Context) -> bool:
        """Whether something else fits where the phrase stands, which shows that it is more than a likeness."""
        company = 0
        for place in phrase.places:
            company |= place.members
        others = [self._hypothesis.phrases[number] for number in numbers_in(company & ~phrase.bit)]
        unlike = (p for p in others if not (p.text.startswith(phrase.text) or p.text.endswith(phrase.text)))
        tried = islice(sorted(unlike, key=lambda other: -len(other.places)), _OTHER_PLACES)
        return any(self._trials.oracle.guess(context.around(other.text)) for other in tried)
