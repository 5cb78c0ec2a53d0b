"""Whether an edit adds a constituent, or a run of tokens that only happens to fit.

The oracle cannot tell the two apart, as both give valid sentences. But an edit of the second kind hides the phrase
that is really there, and each later edit builds on it.
"""

from gramloom.induction.active.distribution import Distribution
from gramloom.induction.active.hypothesis import Context, Hypothesis, Phrase, Slot
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.sorts import Sort, Sorts, is_first, is_last, is_list
from gramloom.induction.decomposition.alphabet import is_one_of

_SLACK = 1  # context, since one may take a phrase by chance
_VALUES_TRIED = 3  # the commonest kinds, in the slots beside a new keyword


class Constituency:
    def __init__(self, hypothesis: Hypothesis, oracle: Membership, distribution: Distribution) -> None:
        self.sorts, self.distribution = Sorts(hypothesis), distribution
        self._hypothesis, self._alphabet, self._is_valid = hypothesis, hypothesis.alphabet, oracle.guess

    # Members of open slots

    def suits(self, slot: Slot, text: str, beside: Context, related: bool) -> bool:
        """`beside` has the tokens around the text. A `related` phrase shares another slot with a member."""
        alphabet, sorts = self._alphabet, self.sorts
        if sorts.holds_only_lists(slot) or self._is_unended_statement(slot, text, beside):
            return False
        if sorts.holds_values(slot):
            if self._is_body(slot, text):
                return True
            if self._is_statement(slot, text) or self._is_suffix(slot, text):
                return False
        if slot.clause:
            return text[0] not in alphabet.values and not (len(text) > 1 and self._hypothesis.accepts(text))
        if is_one_of(text, alphabet.values):
            return sorts.holds_values(slot) or related or sorts.is_delimited(slot)
        if sorts.is_delimited(slot) or self._is_item(slot, text):
            return self._suits_delimited(slot, text, related)
        if alphabet.comma in text[1:] and text[0] in alphabet.values and not slot.owner.home:
            return self.may_be_list(slot, text)
        if sorts.holds_values(slot):
            return self._suits_values(slot, text, beside, related)
        statements = self._hypothesis.accepts(slot.filler or self._hypothesis.members(slot)[0].text)
        return related or (statements and (text[-1] in alphabet.closers or self._is_valid(text)))

    def _is_unended_statement(self, slot: Slot, text: str, beside: Context) -> bool:
        """`return a` in `{ return a }`, whose end the brace only stands in for."""
        alphabet = self._alphabet
        if slot.owner.home or not is_one_of(beside.right[:1], alphabet.ends_line):
            return False
        ended = text[-1] in alphabet.separators + alphabet.ends_line or alphabet.name(text[-1]) == ":"
        return not ended and self._is_valid(slot.context.around(text + alphabet.semicolon))

    def _is_body(self, slot: Slot, text: str) -> bool:
        """The block in `a => { b ; }`."""
        at_end = is_last(slot) and not (is_first(slot) or slot.repeated or slot.owner.home)
        return (
            at_end and len(text) > 2 and text[0] in self._alphabet.brackets and self._hypothesis.accepts(text)
        )

    def _is_statement(self, slot: Slot, text: str) -> bool:
        """`a ;` fits the value's place in `a ; ;`, and `try { }` an object's in `a => { try { } }`."""
        alphabet = self._alphabet
        if is_one_of(text, alphabet.separators):
            return not (slot.repeated or slot.optional)
        if text[-1] in alphabet.separators:
            return self._is_valid(text)
        compound = alphabet.is_keyword(text[0]) and text[-1] in alphabet.closers and not slot.repeated
        return compound and self._hypothesis.accepts(text) and not self.distribution.is_phrase(text)

    def _is_suffix(self, slot: Slot, text: str) -> bool:
        """`a . b ( )` calls `a . b`, and `f "x"` is no model for `f [ x ]`."""
        owner, sorts = slot.owner, self.sorts
        if len(text) == 1 or not slot.index or not owner.slots[0].open or owner.home:
            return False
        if owner.slots[slot.index - 1].open:
            return not sorts.holds_common_values(slot)
        only_names = sorts.of(slot) is Sort.NAMES and sorts.holds_common_values(slot)
        if not (only_names and is_last(slot) and text[0] in self._alphabet.values):
            return False
        return not self._is_valid(slot.context.around(sorts.literal))

    def _is_item(self, slot: Slot, text: str) -> bool:
        """Of a list that no bracket delimits. `return a` is none in `return a , b`."""
        statement = self._alphabet.is_keyword(text[0]) and len(text) > 1
        return bool(slot.owner.home) and not (statement and self._alphabet.comma in slot.owner.text)

    def _suits_delimited(self, slot: Slot, text: str, related: bool) -> bool:
        alphabet = self._alphabet
        if len(text) > 1:
            return text[0] not in alphabet.separators
        is_operator = not alphabet.is_keyword(text) and text not in alphabet.separators
        return not (is_operator and slot.repeated) or related or self._is_valid(slot.context.around(text))

    def _suits_values(self, slot: Slot, text: str, beside: Context, related: bool) -> bool:
        alphabet, hypothesis = self._alphabet, self._hypothesis
        if self.distribution.is_phrase(text, beside):
            return True
        if len(text) == 1:  # a keyword that serves as a name or a type
            among_keywords = related and bool(slot.members & hypothesis.closed_tokens)
            return among_keywords or (alphabet.is_keyword(text) and not is_first(slot))
        if text[0] not in alphabet.values:
            return False
        listed = any(member.home for member in hypothesis.members(slot))
        if listed and self._is_valid(slot.context.around(text + alphabet.comma + text)):
            return True
        return not (is_first(slot) or is_last(slot) or any(map(alphabet.is_keyword, text)))

    # Precedence

    def swallows_the_rest(self, phrase: Phrase, slot: Slot) -> bool:
        """Whether a phrase that ends in an expression would stand before a suffix of that expression."""
        sorts = self.sorts
        if not phrase.slots or phrase.home or sorts.of(phrase.slots[-1]) is not Sort.EXPRESSIONS:
            return False
        leads = is_first(slot) and not is_last(slot) and sorts.holds_values(slot)
        if not leads or slot.owner.home or sorts.is_delimited(slot):
            return False
        return sorts.of(slot) is Sort.NAMES or sorts.of(slot.owner.slots[-1]) is not Sort.EXPRESSIONS

    def binds_tighter(self, text: str, slot: Slot) -> bool:
        """Whether a phrase is as much like a literal as the one at whose edge it would stand."""
        alphabet, sorts, owner = self._alphabet, self.sorts, slot.owner
        if not sorts.holds_values(slot) or sorts.is_delimited(slot) or is_one_of(text, alphabet.values):
            return True
        if owner.home:
            listed = alphabet.comma in text or alphabet.comma not in owner.text
            return listed or self.distribution.reach(text) > self.distribution.reach(owner.text) // 2
        literal = self.distribution.of(sorts.literal)
        own, outer = (self.distribution.of(each) & literal for each in (text, owner.text))
        return own.bit_count() >= outer.bit_count() - _SLACK

    def may_be_list(self, slot: Slot, text: str) -> bool:
        """`return a , b` returns a list, but `- a , b` is one."""
        comma, owner = self._alphabet.comma, slot.owner
        if not (is_first(slot) or is_last(slot)) or not owner.places:
            return True
        if self._alphabet.levels(text)[text.index(comma)] >= 0:  # the comma is in brackets
            return self.distribution.is_phrase(text)
        if self.sorts.is_bracketed(owner) or comma in owner.context.left[-1:] + owner.context.right[:1]:
            return False  # the list is around its owner
        literal = self.distribution.of(self.sorts.literal) or -1
        own, outer = ((self.distribution.of(each) & literal).bit_count() for each in (text, owner.text))
        return outer < max(own - _SLACK, 1)

    # Keywords and marks

    def changes_siblings(self, slot: Slot, text: str) -> bool:
        """Whether beside this keyword another slot takes a value that it refuses: `return 1`, but not `int 1`."""
        owner = slot.owner
        siblings = [other for other in owner.slots if other is not slot and self.sorts.holds_values(other)]
        for other in [] if slot.repeated else siblings:
            for value in self._alphabet.values[:_VALUES_TRIED]:
                if other.members >> ord(value) & 1:
                    continue
                changed = owner.context.around(owner.filled({slot: text, other: value}))
                if self._is_valid(changed) and not self._is_valid(other.context.around(value)):
                    return True
        return False

    def may_join(self, slot: Slot, text: str) -> bool:
        """Whether these keywords or marks can be an alternative to a slot's, without mixing up two phrases."""
        old, alphabet, distribution = slot.filler, self._alphabet, self.distribution
        if slot.optional or not old:
            return True
        if slot.index == 0 and (alphabet.is_keyword(old[0]) or alphabet.is_keyword(text[0])):
            return False
        if is_one_of(text, alphabet.separators) != is_one_of(old, alphabet.separators):
            return False
        if is_one_of(text, alphabet.separators) and alphabet.comma not in (text, old):
            return is_last(slot)
        contexts = distribution.of(slot.owner.filled({}))
        if distribution.of(slot.owner.filled({slot: text})) != contexts:
            return False
        return len(text) == 1 or (bool(contexts) and all(map(alphabet.is_keyword, text)))

    # Optional parts

    def is_part(self, phrase: Phrase, index: int, text: str, known: bool) -> bool:
        """Whether an insertion before slot `index` is an optional part. Some phrase derives a `known` text."""
        alphabet, slots = self._alphabet, phrase.slots
        if not phrase.places:
            return len(slots) > 1 or not self.sorts.holds_only_lists(slots[0])
        if is_list(phrase):
            return self._is_valid(text)
        if index == 0:  # a modifier
            operand = slots[0].open and self.distribution.reach(self.sorts.full_text(phrase))
            return all(map(alphabet.is_keyword, text)) and not operand
        if self._belongs_to_item(phrase, index, text) or self._is_next_statement(phrase, index, text):
            return False
        is_operator = slots[0].open and slots[-1].open and (slots[0].members | slots[-1].members) & phrase.bit
        if phrase.home or (is_operator and index < len(slots)):
            return False
        if not any(slot.open and not slot.clause for slot in slots[index - 1 : index + 1]):
            return text[0] not in alphabet.separators or index == len(slots)
        # Next to a value, a new part begins with a keyword or a mark.
        return known or (text[0] not in alphabet.values and text[-1] not in alphabet.separators)

    def _belongs_to_item(self, phrase: Phrase, index: int, text: str) -> bool:
        """`get` in `class a { get b ( ) { } }` is the method's, but `else` in `if a then b else end` is the `if`'s."""
        alphabet, slots = self._alphabet, phrase.slots
        if alphabet.is_open(text) or (slots[-1].filler and alphabet.is_keyword(slots[-1].filler[0])):
            return False
        before_content = (
            index < len(slots) and slots[index].open and is_one_of(slots[index - 1].filler, alphabet.brackets)
        )
        return before_content or any(
            slot.repeated and not slot.clause for slot in slots[index - 1 : index + 1]
        )

    def _is_next_statement(self, phrase: Phrase, index: int, text: str) -> bool:
        """Or else the semicolon before it, which is the list's."""
        accepts = self._hypothesis.accepts
        ends_statement = index == len(phrase.slots) and accepts(phrase.text)
        if len(text) == 1:
            return ends_statement and text == self._alphabet.semicolon
        beside_block = any(map(self.sorts.holds_only_lists, phrase.slots[index - 1 : index + 1]))
        return (ends_statement or beside_block) and accepts(text)


def may_be_left_out(slot: Slot) -> bool:
    """`- a` is a phrase of its own, and not `a - b` less its first operand."""
    owner = slot.owner
    first, last = owner.slots[0], owner.slots[-1]
    if slot is first or (slot is last and first.open):
        return False
    return sum(not other.optional for other in owner.slots) > 1
