"""Counter-examples: random sentences that the oracle rejects, each shrunk and blamed on one bit of the hypothesis."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from gramloom.induction.active.hypothesis import Hypothesis, Phrase, Slot
from gramloom.induction.active.splitting import part_from_places, part_from_siblings
from gramloom.induction.active.substitution import Substitution
from gramloom.induction.active.trials import Trials
from gramloom.induction.active.trimming import trim
from gramloom.induction.decomposition.reduction import Reducer

log = logging.getLogger(__name__)

# A member of a slot, or with None the slot's repetition.
Feature = tuple[Slot, Phrase | None]

_EXPANSIONS = 14  # the most phrases in a random sentence
_WIDEST = 30  # parts of a level whose every span is tried: few of them parse, and only those are asked
_MOST_DERIVATIONS = 4  # of one counter-example that are taken away
_MANY_PLACES = 8  # that a keyword has if it is an expression


def features(hypothesis: Hypothesis, sentence: str) -> list[Feature]:
    """What one derivation of the sentence uses, from the root down."""
    found: list[Feature] = []
    for node in hypothesis.derivation(sentence):
        found += node
        found += [(slot, None) for (slot, _), (following, _) in pairwise(node) if slot is following]
    return found


class Repair:
    def __init__(self, trials: Trials, substitution: Substitution, reducer: Reducer) -> None:
        self._trials, self._substitution, self._reducer = trials, substitution, reducer
        self._hypothesis, self._oracle = trials.hypothesis, trials.oracle
        self._users = defaultdict[Feature, list[str]](list)
        self.tolerated: set[str] = set()

    def count_uses(self, sentences: Iterable[str]) -> None:
        """Note the valid sentences, which no repair may lose."""
        self._users.clear()
        for sentence in sorted(sentences, key=len):
            for feature in set(features(self._hypothesis, sentence)):
                self._users[feature].append(sentence)

    def random_sentence(self) -> str:
        """Grown at random leaves, so that it is short and yet may be deep."""
        rng, trials = self._trials.rng, self._trials
        parts: list[Slot | str] = list(self._hypothesis.root.slots)
        for _ in range(rng.randint(2, _EXPANSIONS)):
            leaves = [at for at, part in enumerate(parts) if isinstance(part, Slot) and part.open]
            if not leaves:
                break
            slot = parts[at := rng.choice(leaves)]
            assert isinstance(slot, Slot)
            members = [member for member in self._hypothesis.members(slot) if not member.lenient]
            member = rng.choice(members) if members else None
            grown: list[Slot | str] = [*member.slots] or [member.text] if member else [slot.filler]
            again = [slot] if slot.repeated and rng.random() < 0.5 else []
            parts[at : at + 1] = [*grown, *again]
        return "".join(trials.filling(part) if isinstance(part, Slot) else part for part in parts)

    def mend(self, sentence: str) -> bool:
        """Make the hypothesis reject an invalid sentence, if that can be done near the cause and at no loss."""
        mended = False
        while self._is_wrong(sentence):
            negative = self._reducer.reduced(sentence, self._is_wrong, _WIDEST)
            if negative in self.tolerated or not self._exclude(negative):
                self.tolerated.add(negative)
                break
            mended = True
        return mended

    def _is_wrong(self, sentence: str) -> bool:
        phrases = self._hypothesis.phrases
        if any(
            phrases[ord(token)].lenient and token != self._hypothesis.alphabet.optional for token in sentence
        ):
            return False
        return self._hypothesis.accepts(sentence) and self._oracle(sentence) is False

    def _exclude(self, negative: str) -> bool:
        hypothesis, used = self._hypothesis, features(self._hypothesis, negative)
        for slot, keyword in used:
            if keyword and self._depends_on_distance(negative, slot, keyword, used):
                self._make_lenient(keyword)
                return True
        mark = hypothesis.mark()
        for _ in range(_MOST_DERIVATIONS):
            if not (
                self._drop_unneeded(negative, False)
                or self._split(negative)
                or self._drop_unneeded(negative, True)
            ):
                break
            if not hypothesis.accepts(negative):
                self._trials.add_negative(negative)
                log.debug("excluded %s", hypothesis.alphabet.show(negative))
                trim(hypothesis)
                return True
        hypothesis.undo(mark)
        return False

    def _depends_on_distance(self, negative: str, slot: Slot, keyword: Phrase, used: list[Feature]) -> bool:
        """Whether a keyword that is a whole expression is the cause, though it fits all that is near it."""
        literal, owner = self._hypothesis.alphabet.values[1:2], slot.owner
        if keyword.open or keyword.slots or keyword.is_operator or not slot.open or not literal:
            return False
        places = [place for place, phrase in used if phrase is owner]
        near = [
            owner.between(slot.index, slot.index + 1, place.context).around(keyword.text) for place in places
        ]
        if len(keyword.places) < _MANY_PLACES or not near or not all(map(self._oracle, near)):
            return False
        return bool(self._oracle(negative.replace(keyword.text, literal))) and any(
            self._users[place, keyword] for place in keyword.places
        )

    def _keeps_users(self, features: Iterable[Feature]) -> bool:
        users = {sentence: None for feature in features for sentence in self._users[feature]}
        return all(map(self._hypothesis.accepts, sorted(users, key=len)))

    def _drop_unneeded(self, negative: str, at_a_loss: bool) -> bool:
        """Clear a bit that no valid sentence needs: by choice one that adds nothing, or else the youngest."""
        hypothesis = self._hypothesis
        options: list[tuple[bool, int, int, Slot, Phrase | None]] = []
        for slot, phrase in dict.fromkeys(features(hypothesis, negative)):
            if phrase and (
                (slot.members == phrase.bit and not slot.optional) or self._is_plain(slot, phrase)
            ):
                continue
            mark, own = hypothesis.mark(), slot.context.around(phrase.text if phrase else "")
            self._drop(slot, phrase)
            if self._keeps_users([(slot, phrase)]):
                loses = not phrase or (not hypothesis.accepts(own) and self._oracle(own) is not False)
                if at_a_loss or not loses:
                    options.append(
                        (loses, -slot.born[phrase.number] if phrase else 0, len(options), slot, phrase)
                    )
            hypothesis.undo(mark)
        if not options:
            return False
        *_, slot, phrase = min(options)
        log.debug("dropping %s from #%s[%s]", phrase and phrase.number, slot.owner.number, slot.index)
        self._drop(slot, phrase)
        if phrase is None:
            self._substitution.forbid_repeating(slot)
        else:
            self._substitution.leads.append(slot.context.around(phrase.text))
        return True

    def _is_plain(self, slot: Slot, phrase: Phrase) -> bool:
        """The shortest filling of a slot is there because something had to be, and is not the cause."""
        return phrase.text in (self._hypothesis.alphabet.optional, slot.filler) and not phrase.home

    def _drop(self, slot: Slot, phrase: Phrase | None) -> None:
        if phrase is None:
            self._hypothesis.set_counts(slot, slot.optional, False)
        else:
            self._hypothesis.forbid(slot, phrase)
            self._hypothesis.assign(slot, "refused", slot.refused | phrase.bit)

    def _split(self, negative: str) -> bool:
        """Find two members that cannot go together, one inside or beside the other, and part them by a copy."""
        hypothesis, nodes = self._hypothesis, self._hypothesis.derivation(negative)
        used = [pair for node in nodes for pair in node]
        for node in reversed(nodes):
            owner = node[0][0].owner if node else hypothesis.root
            for slot, member in node:
                if (
                    not owner.places
                    or self._is_plain(slot, member)
                    or (slot.members == member.bit and not slot.optional)
                ):
                    continue
                mark = hypothesis.mark()
                places = [place for place, phrase in used if phrase is owner]
                parted = part_from_places(self._trials, slot, member, places) or part_from_siblings(
                    self._trials, slot, member, node
                )
                if parted and self._keeps_users([(slot, member), *((place, owner) for place in places)]):
                    return True
                hypothesis.undo(mark)
        return False

    def _make_lenient(self, keyword: Phrase) -> None:
        keyword.lenient = True
        for slot in self._hypothesis.slots():
            slot.refused &= ~keyword.bit
        for negative in [each for each in self._trials.negatives if keyword.text in each]:
            del self._trials.negatives[negative]
