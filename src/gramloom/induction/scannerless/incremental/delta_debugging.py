"""Delta debugging: from a long sentence that a grammar misses to a short one that it also misses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise

from gramloom.induction.brackets import Brackets
from gramloom.induction.rules import shortest_first

_EDGE = " "
_EXHAUSTIVE = 12  # tokens; longer pieces are only sampled
_PIECES_TRIED = 30  # each can cost a query


class DeltaDebugger:
    """Tries only edits that keep brackets balanced, and that put side by side what some example does."""

    def __init__(self, examples: Iterable[str], brackets: Brackets[str]) -> None:
        self.brackets = brackets
        self._pairs = {pair for example in examples for pair in pairwise(_EDGE + example + _EDGE)}

    def joins(self, *pieces: str) -> bool:
        """Whether each seam of the sentence made of `pieces` is found in an example."""
        filled = [_EDGE, *filter(None, pieces), _EDGE]
        return all((left[-1], right[0]) in self._pairs for left, right in pairwise(filled))

    def shrink(self, text: str, missed: Callable[[str], bool], valid: Callable[[str], bool]) -> str:
        def wanted(candidate: str) -> bool:
            return bool(candidate) and missed(candidate) and valid(candidate)

        while True:
            size, before = len(text), text
            while size:
                text, size = self._cut(text, size // 2 + 1, size, wanted), min(size // 2, len(text))
            pieces = islice(filter(missed, self._unwrapped(text)), _PIECES_TRIED)
            text = next(filter(valid, pieces), text)
            if text == before:
                return text

    def _cut(self, text: str, least: int, most: int, wanted: Callable[[str], bool]) -> str:
        """Delete, from left to right, every piece of these lengths that can go."""
        begin, levels = 0, self.brackets.levels(text)
        while begin + least <= len(text):
            left = text[begin - 1 : begin] or _EDGE
            ends = (
                end
                for end in range(min(begin + most, len(text)), begin + least - 1, -1)
                if levels[end] == levels[begin] and (left, text[end : end + 1] or _EDGE) in self._pairs
            )
            tried = [text[:begin] + text[end:] for end in islice(ends, None if most <= _EXHAUSTIVE else 2)]
            if shorter := next(filter(wanted, tried), None):
                text, levels = shorter, self.brackets.levels(shorter)
            else:
                begin += 1 + (least // _EXHAUSTIVE if tried else 0)
        return text

    def _unwrapped(self, text: str) -> Iterator[str]:
        """A part on its own, or a bracketed part in the place of one that holds it."""
        levels = self.brackets.levels(text)
        places = defaultdict(list)
        for position, level in enumerate(levels):
            places[level].append(position)
        found = []
        for level, inside in places.items():
            begins = [begin for begin in inside if self.joins(text[begin:])][:_PIECES_TRIED]
            ends = [end for end in inside if self.joins(text[:end])][:_PIECES_TRIED]
            found += [("", text[begin:end], "") for begin in begins for end in ends if begin < end]
            if level >= 0:
                content, after = text[inside[0] : inside[-1]], text[inside[-1] + 1 :]
                found.append((text[:level], content, after))
                if (outer := levels[level]) >= 0:
                    found.append((text[:outer], text[level : inside[-1] + 1], text[places[outer][-1] + 1 :]))
        shorter = {"".join(pieces) for pieces in found if self.joins(*pieces)} - {text, ""}
        return iter(shortest_first(shorter))
