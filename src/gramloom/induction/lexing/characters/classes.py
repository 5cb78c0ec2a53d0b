"""Classes of interchangeable units, by partition refinement.

All units of a span, or of the text outside spans, begin as one class, whether an example has them or not. A place in
an example that takes some members of its class and not the others splits it.
"""

import re
from collections.abc import Iterable, Sequence
from string import printable
from typing import NamedTuple, TypeAlias

from gramloom.induction.lexing.characters.units import CODES, RANGE, Splitter, Unit
from gramloom.induction.oracles.asking import Oracle

# Each stands for all of its kind. A letter beyond ASCII would pass in names, where most such characters do not.
CONTROL, BEYOND_ASCII = "\x01", "€"
_LISTED = printable.rstrip("\v\f")
_CHARACTERS = _LISTED + CONTROL + BEYOND_ASCII
_PANEL = 60  # places of plain units in which another must pass for one
_ODD_PLACES = 0.05  # of them may refuse it, as `{1,2}` refuses a 9 for its 1

Members: TypeAlias = tuple[Unit, ...]


class Place(NamedTuple):
    units: list[Unit]
    at: int


class Classes:
    """`of` has the class of each kind of unit, as far as asking has got. `seen` has its first place.

    `plain` has the largest class of each span, and `also_plain` the other kinds that may stand wherever that does, as
    the `P` of `(?P<name>...)` may. `references`, such as `\\1`, may do so once something has been declared.
    """

    def __init__(self, splitter: Splitter, texts: Sequence[str], oracle: Oracle) -> None:
        self._splitter, self._oracle = splitter, oracle
        self._places = [Place(units, at) for units in map(splitter.split, texts) for at in range(len(units))]
        self.seen: dict[Unit, Place] = {}
        for place in self._places:
            self.seen.setdefault(self.kind(place.units[place.at]), place)
        self.of: dict[Unit, Members] = {unit: (unit,) for unit in self.seen}
        self.plain: dict[str, Members] = {}
        self.also_plain: dict[Unit, None] = {}
        self.references: dict[Unit, None] = {}

    def kind(self, unit: Unit) -> Unit:
        """The unit, or the specimen of its kind if those are too many to list."""
        text = unit.text
        if self._splitter.is_range(text):
            text = RANGE
        elif len(text) > 2:
            text = text[0] + next(code for code in CODES if re.fullmatch(CODES[code], text[1:]))
        elif text[-1] not in _LISTED:
            text = text[:-1] + (CONTROL if text[-1].isascii() else BEYOND_ASCII)
        return unit._replace(text=text)

    def find(self) -> None:
        """If this is cut short, each unit that was seen stays a class of its own."""
        classes = dict(self.of)
        for opener in ["", *self._splitter.spans]:
            members = tuple(self._candidates(opener))
            classes |= dict.fromkeys(members, members)
        tried: set[object] = set()
        while sum(self._refine(classes, number, tried) for number in range(len(self._places))):
            pass
        self.of = {unit: members for unit, members in classes.items() if members[0] in self.seen}
        for opener in ["", *self._splitter.spans]:
            self._find_plain(opener, [unit for unit in classes if unit not in self.of])

    def _candidates(self, opener: str) -> Iterable[Unit]:
        """Those that the examples have come first. A range is apart, since a hyphen after it begins no other."""
        splitter, texts = self._splitter, [char for char in _CHARACTERS if char != self._splitter.escape]
        if splitter.escape:
            texts += (splitter.escape + text for text in [*_CHARACTERS, *splitter.codes])
        units = dict.fromkeys([*self.seen, *(Unit(text, opener) for text in texts)])
        usual = (unit for unit in units if not (splitter.is_special(unit) or unit.text == RANGE))
        return (unit for unit in usual if self._is_inside(unit, opener))

    def _is_inside(self, unit: Unit, opener: str) -> bool:
        return unit.opener == opener and not self._splitter.is_bracket(unit)

    def _refine(self, classes: dict[Unit, Members], number: int, tried: set[object]) -> bool:
        """Returns whether the place split its class. Beside a new neighbour all members are tried, and else one."""
        units, at = place = self._places[number]
        own = self.kind(units[at])
        members = classes[own]
        before, after = (
            classes[self.kind(units[near])][0] if 0 <= near < len(units) else None
            for near in (at - 1, at + 1)
        )
        meetings = {("after", before, members[0]), ("before", after, members[0])}
        is_new = not meetings <= tried
        tried |= meetings
        if len(members) == 1 or (not is_new and self._fits(place, members[number % len(members)])):
            return False
        edits = (self._with(units, [at], unit) for unit in members)
        self._oracle.verdicts(list(filter(None, edits)))  # at once, for an oracle that runs on several cores
        fitting = tuple(unit for unit in members if unit == own or self._fits(place, unit))
        others = tuple(unit for unit in members if unit not in fitting)
        classes |= dict.fromkeys(fitting, fitting) | dict.fromkeys(others, others)
        return bool(others)

    def _find_plain(self, opener: str, unseen: Sequence[Unit]) -> None:
        classes = [each for each in dict.fromkeys(self.of.values()) if self._is_inside(each[0], opener)]
        if not classes:
            return
        plain = self.plain[opener] = max(classes, key=len)
        classes = [each for each in classes if each is not plain and not self._splitter.is_special(each[0])]
        panel = self._panel(plain[0])
        for members in [*classes, *((unit,) for unit in unseen if unit.opener == opener)] if panel else ():
            if self._passes(members[0], panel):
                self.also_plain |= dict.fromkeys(members)
            elif members[0] in self.seen:
                host = self.seen[members[0]].units
                if self._passes(members[0], [Place(host + units, len(host) + at) for units, at in panel]):
                    self.references |= dict.fromkeys(members)

    def _panel(self, plain: Unit) -> list[Place]:
        """Places that take this unit, each between other classes."""
        distinct: dict[object, Place] = {}
        for units, at in self._places:
            if self._is_inside(units[at], plain.opener):
                around = (self.of[self.kind(unit)][0] for unit in units[max(at - 1, 0) : at + 2])
                distinct.setdefault((at == 0, *around), Place(units, at))
        spread = list(distinct.values())[:: 1 + len(distinct) // (2 * _PANEL)]
        return [place for place in spread if self._fits(place, plain)]

    def _passes(self, unit: Unit, panel: list[Place]) -> bool:
        """Places that refuse one unit are likely to refuse the next, so they move to the front."""
        refusals = 0
        for place in list(panel):
            if not self._fits(place, unit):
                panel.insert(0, panel.pop(panel.index(place)))
                refusals += 1
                if refusals > _ODD_PLACES * len(panel):
                    return False
        return True

    def _fits(self, place: Place, unit: Unit) -> bool:
        """A letter or digit may be part of a name that must recur, so it is also replaced throughout."""
        units, at = place
        ways = [[at]]
        if units[at].text.isalnum() and unit.text.isalnum():
            ways.append([other for other, each in enumerate(units) if each == units[at]])
        texts = (self._with(units, places, unit) for places in ways)
        return any(text and self._oracle.accepts(text) for text in texts)

    def _with(self, units: list[Unit], places: list[int], unit: Unit) -> str | None:
        return self._splitter.join([unit if at in places else each for at, each in enumerate(units)])
