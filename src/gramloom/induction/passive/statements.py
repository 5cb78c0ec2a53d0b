"""Blocks cut into statements, at terminators and where lines tend to end."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from gramloom.induction.passive.expressions import ASSIGNMENTS, BLOCK, SLOT, Part, Phrases, is_group
from gramloom.induction.passive.token_trees import ELEMENT, FILE, INDENTED, NEWLINE, Node, groups_in

Signature = tuple[str, ...]
_MAJORITY = 0.9  # a convention holds despite a few odd files or lines


class Statement(NamedTuple):
    """`ending` is its terminator, or empty if it has none."""

    parts: list[Part]
    ending: str


def signature(parts: Sequence[Part]) -> Signature:
    """What an item is known by: its first keyword or mark, and whether an expression comes before that."""
    at = next((at for at, part in enumerate(parts) if part.key != SLOT), None)
    if at is None:
        return (SLOT,)
    return (SLOT, class_of(parts[at].key)) if at else (class_of(parts[0].key),)


def class_of(key: str) -> str:
    return "=" if key in ASSIGNMENTS else key


class Cutter:
    """`terminators` end statements. With `soft_lines`, a line end is one where nothing else is."""

    def __init__(self, phrases: Phrases, has_lines: bool) -> None:
        levels = [level for kind, found in phrases.levels.items() if kind.endswith(BLOCK) for level in found]
        self._has_lines = has_lines
        lasts = Counter(parts[-1].key for group, parts in levels if group.key == FILE and parts)
        plain = sum(count for key, count in lasts.items() if not key.endswith(BLOCK))
        final = next((mark for mark in ".;" if lasts[mark] > 0.97 * plain), "")
        self.terminators = [NEWLINE] * has_lines + [final or ";"]
        before, after, totals = Counter[str](), Counter[str](), Counter[str]()
        for _, parts in levels:
            totals.update(part.key for part in parts)
            before.update(part.key for at, part in enumerate(parts) if part.first.broken or not at)
            after.update(a.key for a, b in pairwise(parts) if b.first.broken)
            after.update(part.key for part in parts[-1:])
        self._enders = {key for key in totals if key.endswith(BLOCK)}
        self._starters = set[str]()
        self._before_operands = set[str]()
        if not final and not has_lines:
            self._enders |= {
                key for key in totals if (key.isalpha() or key == ":") and after[key] >= 0.6 * totals[key]
            }
            self._starters = {key for key in totals if before[key] >= 0.6 * totals[key] and key != SLOT}
            meetings = Counter(
                (a.key, b.first.broken) for _, p in levels for a, b in pairwise(p) if b.key == SLOT
            )
            self._before_operands = {
                key for key, broken in meetings if broken and meetings[key, True] > meetings[key, False] / 4
            }
        joining = (key for key in totals if key.isalpha() or is_group(key) or key in (",", ".", "->", "--"))
        self._continuations = {key for key in joining if before[key] < totals[key] / 3}
        self.soft_lines = False
        loose = Counter(
            b.parts[0].first.broken
            for group, parts in levels
            for a, b in pairwise(self.cut(group, parts)[1])
            if not a.ending and a.parts[-1].key == SLOT and b.parts
        )
        self.breaks_lines = loose[True] > 0
        self.soft_lines = loose[True] > 0 and loose[False] <= loose[True] / 100
        self.needs_terminators = self.soft_lines or not self.breaks_lines
        if self.breaks_lines and self._always_terminates(levels):
            self.soft_lines, self.needs_terminators = False, True
        self.headed = {
            kind for kind, found in phrases.levels.items() if kind.endswith(BLOCK) and _has_header(found)
        }

    def _always_terminates(self, levels: Sequence[tuple[Node, list[Part]]]) -> bool:
        """Whether terminators are the rule in each of many files. A line with none is then a label or the like."""
        shares, endings = [], Counter[bool]()
        blocks = dict(levels)
        for group in filter(blocks.__contains__, groups_in(each for each in blocks if each.key == FILE)):
            parts = blocks[group]
            endings.update(
                each.ending in self.terminators
                for each in self.cut(group, parts)[1]
                if each.parts and each.parts[-1].key == SLOT
            )
            if group.key == FILE:
                shares += [endings[True] / endings.total()] if endings.total() >= 3 else []
                endings.clear()
        return len(shares) >= 30 and sorted(shares)[len(shares) // 30] > 0.5

    def cut(self, group: Node, parts: list[Part]) -> tuple[list[Part], list[Statement]]:
        """The rest of an opening tag, and the statements."""
        header: list[Part] = []
        if group.key == ELEMENT:
            end = next((at + 1 for at, part in enumerate(parts) if part.key == ">"), 0)
            header, parts = parts[:end], parts[end:]
        statements, current = [], list[Part]()
        for part, following in zip(parts, [*parts[1:], None]):
            opens_block = following is not None and following.key.startswith(INDENTED)
            if part.key in self.terminators and not opens_block:
                statements.append(Statement(current, part.key))
                current = []
                continue
            current.append(part)
            if following is None or group.key == ELEMENT or self._ends(part, following):
                by_line = (
                    self.soft_lines and following and following.first.broken and part.key not in self._enders
                )
                statements.append(Statement(current, NEWLINE if by_line else ""))
                current = []
        return header, statements

    def _ends(self, part: Part, following: Part) -> bool:
        if following.key in self.terminators:
            return False
        if part.key in self._enders:
            in_line = part.key.isalpha() and not following.first.broken and following.key.endswith(BLOCK)
            return part.key.startswith(INDENTED) or not (following.key in self._continuations or in_line)
        if self._has_lines or (part.key != SLOT and not is_group(part.key)):
            return part.key.isalpha() and following.first.broken and following.key in self._starters
        if following.key == SLOT:
            return part.key in self._before_operands
        return following.key in self._starters or (
            bool(self._starters)
            and following.first.broken
            and following.key.isalpha()
            and following.key not in self._continuations
        )


def _has_header(levels: Sequence[tuple[Node, list[Part]]]) -> bool:
    """Whether a group of several lines begins on its opener's line, as in `if x then`."""
    long = [
        parts
        for group, parts in levels
        if group.key[0].isalpha() and any(part.first.broken for part in parts)
    ]
    return bool(long) and sum(not parts[0].first.broken for parts in long) >= _MAJORITY * len(long)
