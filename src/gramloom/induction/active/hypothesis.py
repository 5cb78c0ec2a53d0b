"""The working grammar of the active learner: a local tree grammar that is edited in place.

A *phrase* is a single token or a sequence of *slots*. A slot has a set of phrases as its *members*, and may be
optional or repeated. There are no non-terminals: whether one phrase may stand in one slot is a bit of its own, so
that one query can set it and one counter-example can clear it. Sets of phrases are the bits of an int.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from gramloom.induction.active import earley
from gramloom.induction.decomposition.alphabet import Alphabet

# Ten times what a large programming language needs. A hypothesis that reaches either is only memorising.
MAX_PHRASES, MAX_SLOTS = 8_192, 40_000


class HypothesisFullError(Exception):
    """The hypothesis has no room for another phrase."""


@lru_cache(maxsize=1 << 14)
def numbers_in(mask: int) -> tuple[int, ...]:
    """The positions of the bits that are set."""
    return tuple(at for at, digit in enumerate(bin(mask)[:1:-1]) if digit == "1")


class Context(NamedTuple):
    left: str
    right: str

    def around(self, text: str) -> str:
        return self.left + text + self.right


@dataclass(eq=False, repr=False)
class Slot:
    """`filler` is a short text that fits. A slot that is not `open` holds only keywords and marks."""

    row: int
    owner: "Phrase"
    filler: str
    open: bool
    members: int = 0
    optional: bool = False
    repeated: bool = False
    clause: bool = False  # an optional part that begins with a keyword or a mark
    given: bool = False  # by the user, who knows best whether it repeats
    refused: int = 0  # phrases that the oracle does not allow here
    needless: int = 0  # phrases that would add no sentence here
    born: dict[int, int] = field(default_factory=dict)  # when each member came

    @property
    def index(self) -> int:
        return self.owner.slots.index(self)

    def may_hold(self, phrase: "Phrase") -> bool:
        """False for another slot's list."""
        return phrase.home is None or phrase.home is self.home

    @property
    def home(self) -> "Slot":
        """The slot whose lists it may hold: itself, unless it is a part of a list."""
        return self.owner.home or self

    @property
    def context(self) -> Context:
        return self.owner.between(self.index, self.index + 1)


@dataclass(eq=False, repr=False)
class Phrase:
    """`text` is a short instance, and `context` a short place for it. `example` is the instance that it was made for.

    A `lenient` phrase, such as `break`, is valid or not by something far away. It is accepted, but not generated.
    A list with commas belongs to one slot, its `home`, since lists that look alike at first seldom stay so.
    """

    number: int
    text: str
    example: str
    open: bool
    context: Context = Context("", "")  # noqa: RUF009
    slots: list[Slot] = field(default_factory=list)
    places: dict[Slot, None] = field(default_factory=dict)
    end: int = -1  # the row that stands for its end
    lenient: bool = False
    home: Slot | None = None
    is_copy: bool = False

    @property
    def bit(self) -> int:
        return 1 << self.number

    @property
    def is_operator(self) -> bool:
        return any(not place.open and place.members != self.bit for place in self.places)

    def filled(self, texts: Mapping[Slot, str]) -> str:
        """Its text with these in some of its slots."""
        return "".join([texts.get(slot, slot.filler) for slot in self.slots])

    def between(self, begin: int, end: int, outer: Context | None = None) -> Context:
        """The context of its slots from `begin` up to `end`."""
        left, right = outer or self.context
        return Context(
            left + "".join([slot.filler for slot in self.slots[:begin]]),
            "".join([slot.filler for slot in self.slots[end:]]) + right,
        )


class Hypothesis:
    """Every edit can be taken back: `mark` before it, and `undo` after."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        count = len(alphabet.symbols)
        self.phrases = [Phrase(n, chr(n), chr(n), chr(n) in alphabet.values) for n in range(count)]
        self.closed_tokens = sum(phrase.bit for phrase in self.phrases if not phrase.open)
        if alphabet.optional:  # a line may end nearly anywhere, so a test with a line end shows little
            self.phrases[ord(alphabet.optional)].lenient = True
        self._rows: list[Slot | None] = []
        self._history: list[Callable[[], object]] = []
        self._clock = 0
        room = count + MAX_PHRASES
        self._matrix = earley.Matrix(
            np.zeros((MAX_SLOTS, room // 64 + 1), np.uint64),
            np.zeros((MAX_SLOTS, 4), np.int32),
            np.full((room + 64, 2), -1, np.int32),
            np.array([0, 0, count, ord(alphabet.optional) if alphabet.optional else -1, -1], np.int64),
        )
        for keyword, value in alphabet.soft.items():
            self._matrix.phrases[ord(keyword), earley.ALSO] = ord(value)
        self._chart = self._new_chart(1 << 14, 1 << 8)
        self.root = self.new_phrase("", Context("", ""))
        self.insert_slot(self.root, 0, "", open=True)

    # Looking

    def members(self, slot: Slot) -> list[Phrase]:
        return [self.phrases[number] for number in numbers_in(slot.members)]

    def compounds(self) -> list[Phrase]:
        """The root, and the phrases of several slots that stand somewhere."""
        return [self.root, *(phrase for phrase in self.phrases[self.root.number :] if phrase.places)]

    def slots(self) -> list[Slot]:
        return [slot for phrase in self.compounds() for slot in phrase.slots]

    def progress(self, sentence: str, everywhere: bool = False) -> int:
        """How many of its tokens begin a sentence, and one more if it is one."""
        closer, line_end = self.alphabet.ends_line, self.alphabet.optional
        if not closer or everywhere or closer not in sentence:
            return self._recognise(sentence, everywhere)
        ended = sentence.replace(closer, line_end + closer)
        found = self._recognise(ended, False)
        return found - ended.count(line_end + closer, 0, found + 1)

    def _recognise(self, sentence: str, everywhere: bool) -> int:
        tokens = np.frombuffer(sentence.encode("utf-32-le"), np.int32)
        if len(tokens) + 2 > len(self._chart.starts):
            self._chart = self._new_chart(len(self._chart.items), 2 * len(tokens) + 2)
        while (found := earley.recognise(self._matrix, self._chart, tokens, everywhere)) == earley.FULL:
            self._chart = self._new_chart(2 * len(self._chart.items), len(self._chart.starts))
        return found

    def accepts(self, sentence: str) -> bool:
        return self.progress(sentence) > len(sentence)

    def derivation(self, sentence: str) -> list[list[tuple[Slot, Phrase]]]:
        """For each node of one tree, its filled slots and what fills them. Empty if it is no sentence."""
        if not self.accepts(sentence):
            return []
        state = self._matrix.state
        items = self._chart.items[: state[earley.SIZE]]
        ends, nodes = [int(state[earley.ACCEPTING])], []
        for item in ends:
            node = []
            while item >= 0:
                item, filled, member, child = items[item, earley.BEFORE : earley.TWIN].tolist()
                if filled >= 0 and (slot := self._rows[filled]):
                    node.append((slot, self.phrases[member]))
                if child >= 0:
                    ends.append(child)
            nodes.append(node[::-1])
        return nodes

    def spans(self, sentence: str) -> list[dict[int, int]]:
        """`spans[i][j]` is the set of phrases that derive `sentence[i:j]`."""
        self.progress(sentence, everywhere=True)
        found = [{at + 1: 1 << ord(token)} for at, token in enumerate(sentence)] + [{}]
        for at, token in enumerate(sentence):
            if token in self.alphabet.soft:
                found[at][at + 1] |= 1 << ord(self.alphabet.soft[token])
        items, slots = self._chart.items[: self._matrix.state[earley.SIZE]], self._matrix.slots
        rows = slots[items[:, earley.SLOT]]
        done = np.flatnonzero((rows[:, earley.NEXT] < 0) & (rows[:, earley.OWNER] != self.root.number))
        ends = np.searchsorted(self._chart.starts[: len(sentence) + 1], done, "right") - 1
        owners, origins = rows[done, earley.OWNER].tolist(), items[done, earley.ORIGIN].tolist()
        for owner, begin, end in zip(owners, origins, ends.tolist()):
            found[begin][end] = found[begin].get(end, 0) | 1 << owner
        return found

    def show(self) -> Iterator[str]:
        """A line for each phrase."""

        def name(phrase: Phrase) -> str:
            return f"#{phrase.number}" if phrase.slots else self.alphabet.name(phrase.text)

        def shown(slot: Slot) -> str:
            names = "|".join(map(name, self.members(slot)))
            count = [["", "+"], ["?", "*"]][slot.optional][slot.repeated]
            return (f"<{names}>" if slot.members.bit_count() != 1 else names) + count

        for phrase in self.compounds():
            yield f"{name(phrase)} [{self.alphabet.show(phrase.text)}] = {' '.join(map(shown, phrase.slots))}"

    # Editing

    def mark(self) -> int:
        return len(self._history)

    def undo(self, mark: int) -> None:
        steps = self._history[mark:]
        for step in reversed(steps):
            step()
        del self._history[mark:]

    def forget_history(self) -> None:
        self._history.clear()

    def new_phrase(self, text: str, context: Context) -> Phrase:
        """With no slots yet, and no place."""
        if len(self.phrases) >= len(self.alphabet.symbols) + MAX_PHRASES:
            raise HypothesisFullError
        phrase = Phrase(len(self.phrases), text, text, False, context, end=self._new_row())
        self.phrases.append(phrase)
        self._matrix.state[earley.WORDS] = phrase.number // 64 + 1
        self._matrix.slots[phrase.end] = -1, phrase.number, 0, 0
        self._history.append(partial(self._drop_last, phrase))
        return phrase

    def insert_slot(self, phrase: Phrase, index: int, filler: str, open: bool) -> Slot:
        slot = Slot(self._new_row(), phrase, filler, open)
        self._rows[slot.row] = slot
        self._history.append(self._rows.pop)
        self.set_slots(phrase, [*phrase.slots[:index], slot, *phrase.slots[index:]])
        return slot

    def set_slots(self, phrase: Phrase, slots: Sequence[Slot]) -> None:
        self._history.append(partial(self.set_slots, phrase, phrase.slots))
        phrase.slots = list(slots)
        phrase.open = any(slot.open for slot in slots)
        rows = [*(slot.row for slot in slots), phrase.end]
        for slot, following in zip(slots, rows[1:]):
            slot.owner = phrase
            self._matrix.slots[slot.row] = following, phrase.number, slot.optional, slot.repeated
        self._matrix.phrases[phrase.number, earley.FIRST] = rows[0] if slots else -1

    def set_counts(self, slot: Slot, optional: bool, repeated: bool) -> None:
        self._history.append(partial(self.set_counts, slot, slot.optional, slot.repeated))
        slot.optional, slot.repeated = optional, repeated
        self._matrix.slots[slot.row, earley.OPTIONAL :] = optional, repeated

    def assign(self, target: Slot | Phrase, attribute: str, value: object) -> None:
        """Set an attribute that the parser does not read, in a way that can be undone."""
        self._history.append(partial(setattr, target, attribute, getattr(target, attribute)))
        setattr(target, attribute, value)

    def allow(self, slot: Slot, phrase: Phrase) -> None:
        if not slot.members & phrase.bit:
            self._clock += 1
            slot.born[phrase.number] = self._clock
            self._flip(slot, phrase)

    def forbid(self, slot: Slot, phrase: Phrase) -> None:
        if slot.members & phrase.bit:
            self._flip(slot, phrase)

    def fold(self, phrase: Phrase, begin: int, end: int) -> Slot:
        """Make a phrase of these slots, in one new slot. The language stays the same."""
        slots, context = phrase.slots[begin:end], phrase.between(begin, end)
        filler = "".join(slot.filler for slot in slots)
        inner = self.new_phrase(filler or self.members(slots[0])[0].text, context)
        self.set_slots(phrase, phrase.slots[:begin] + phrase.slots[end:])
        self.set_slots(inner, slots)
        slot = self.insert_slot(phrase, begin, filler, inner.open)
        self.allow(slot, inner)
        self.set_counts(slot, all(each.optional for each in slots), False)
        return slot

    def copy(self, phrase: Phrase) -> Phrase:
        """One with the same slots and with lists of its own, that stands nowhere yet."""
        twins: dict[Phrase, Phrase] = {}
        homes: dict[Slot, Slot] = {}

        def copied(old: Phrase) -> Phrase:
            twin = twins[old] = self.new_phrase(old.text, old.context)
            twin.is_copy = True
            twin.home = old.home and homes.get(old.home, old.home)
            for index, original in enumerate(old.slots):
                slot = homes[original] = self.insert_slot(twin, index, original.filler, original.open)
                slot.refused, slot.clause = original.refused, original.clause
                self.set_counts(slot, original.optional, original.repeated)
                for member in self.members(original):
                    private = member.home in homes
                    self.allow(slot, twins.get(member) or copied(member) if private else member)
            return twin

        return copied(phrase)

    def _flip(self, slot: Slot, phrase: Phrase) -> None:
        self._history.append(partial(self._flip, slot, phrase))
        slot.members ^= phrase.bit
        self._matrix.members[slot.row, phrase.number >> 6] ^= np.uint64(1 << (phrase.number & 63))
        if slot in phrase.places:
            del phrase.places[slot]
        else:
            phrase.places[slot] = None

    def _drop_last(self, phrase: Phrase) -> None:
        self.phrases.pop()
        self._rows.pop()

    def _new_row(self) -> int:
        if len(self._rows) >= MAX_SLOTS:
            raise HypothesisFullError
        self._rows.append(None)
        return len(self._rows) - 1

    def _new_chart(self, items: int, positions: int) -> earley.Chart:
        return earley.Chart(
            np.zeros((items, 7), np.int32),
            np.zeros(positions, np.int32),
            np.zeros((positions, self._matrix.members.shape[1]), np.uint64),
            np.zeros(MAX_SLOTS, np.int32),
        )
