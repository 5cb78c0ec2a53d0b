"""A gap may depend on what its neighbour turns out to be, as in `f(x)` and `f = x`. It then moves inside that."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from gramloom.grammar.model import Body, Group, NonTerminal, Repeat, Symbol, sequence
from gramloom.induction.output.algebra import names_in, options_of, repeat, size, spread
from gramloom.induction.scannerless.lexical.slots import Slot, SlotGrammar
from gramloom.induction.scannerless.lexical.tokens import GAP, Token

_MOST_COPIED = 12  # symbols
_TELLING = 3  # uses of each kind


def telling_gaps(slotted: SlotGrammar) -> list[Slot]:
    """The few gaps that vary in a layout that is otherwise fixed. Where many vary, white space is free."""
    used = [slot for slot in slotted.slots.values() if slot.token == GAP and slot.values]
    varying = [slot for slot in used if len(slot.values) > 1]
    return varying if len(varying) <= max(2, len(used) / 8) else []


def move_gaps(slotted: SlotGrammar, slots: Iterable[Slot], sure: bool) -> bool:
    """Move each of these that is always empty beside some tokens and never beside others.

    Where an oracle has made that `sure`, one use of each kind is enough, and larger rules are copied for it.

    Returns whether any moved. The layout must then be filled again.
    """
    before, (least, most) = dict(slotted.rules), (1, 3 * _MOST_COPIED) if sure else (_TELLING, _MOST_COPIED)
    for slot in slots:
        for step in (1, -1):
            if slot.token == GAP and _depends(slot, step, least):
                mover = _Mover(slotted, NonTerminal(slot.name), step, most)
                for name, bodies in list(slotted.rules.items()):
                    slotted.rules[name] = list(map(mover.within, bodies))
                if mover.moved:
                    break
    if moved := slotted.rules != before:
        slotted.refresh()
    return moved


def _depends(slot: Slot, step: int, least: int) -> bool:
    """On the token after it, or with a `step` of -1, on the one before."""
    kinds, uses = defaultdict[Token, set[bool]](set), Counter[bool]()
    for (left, right, empty), count in slot.between.items():
        kinds[right if step > 0 else left].add(empty)
        uses[empty] += count
    return all(len(found) == 1 for found in kinds.values()) and min(uses[True], uses[False]) >= least


class _Mover:
    def __init__(self, slotted: SlotGrammar, gap: NonTerminal, step: int, most: int) -> None:
        self._slotted, self._gap, self._step, self._most = slotted, gap, step, most
        self.moved = False

    def within(self, body: Body) -> Body:
        parts = list(map(self._inside, body))[:: self._step]
        if self._gap in parts[:-1] and (spaced := self._spaced(parts[(at := parts.index(self._gap)) + 1])):
            parts[at : at + 2], self.moved = [spaced], True
        return tuple(parts[:: self._step])

    def _inside(self, symbol: Symbol) -> Symbol:
        if (
            isinstance(symbol, Repeat)
            and not symbol.most
            and self._step < 0
            and spread(symbol.item)[0] == self._gap
        ):
            # The gap before a list's first item is not the one between its items.
            first, self.moved = (
                (*self._slotted.slot(GAP), *spread(symbol.item)[1:], Repeat(symbol.item)),
                True,
            )
            return sequence(repeat(first, symbol.least, 1))
        if isinstance(symbol, Repeat):
            return Repeat(sequence(self.within(spread(symbol.item))), symbol.least, symbol.most)
        return Group(tuple(map(self.within, symbol.options))) if isinstance(symbol, Group) else symbol

    def _spaced(self, symbol: Symbol) -> Symbol | None:
        """A copy of a choice, with a gap of its own at one end of each option."""
        rules = self._slotted.rules
        named = isinstance(symbol, NonTerminal) and symbol.name in rules
        options = rules[symbol.name] if isinstance(symbol, NonTerminal) and named else options_of((symbol,))
        if isinstance(symbol, Repeat) and symbol.most == 1:
            options = [spread(symbol.item), ()]
        if len(options) < 2 and not named:
            return None
        uses = Counter(name for bodies in rules.values() for body in bodies for name in names_in(body))
        if isinstance(symbol, NonTerminal) and uses[symbol.name] > 1 and sum(map(size, options)) > self._most:
            return None
        step = self._step
        spaced = [(*self._slotted.slot(GAP), *option[::step])[::step] for option in options]
        if not named:
            return Group(tuple(spaced))
        rules[name := f"{self._gap.name} {len(rules)}"] = spaced
        return NonTerminal(name)
