"""Partial parses of a short string, which may hold non-terminals. Sets of positions are the bits of an int."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from gramloom.induction.rules import bodies_by_head, nonterminals_in


def positions(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


class PartialParses:
    """`ends[i][symbol]` is where the symbol can end if it starts at i. No rule may be empty."""

    def __init__(self, rules: Iterable[str], text: str) -> None:
        self.rules, self.text = list(rules), text
        starting = defaultdict(list)
        for rule in self.rules:
            starting[rule[1]].append(rule)
        self.ends: list[dict[str, int]] = [{} for _ in range(len(text) + 1)]
        for begin in reversed(range(len(text))):
            row, agenda = self.ends[begin], [(text[begin], 2 << begin)]
            while agenda:
                symbol, mask = agenda.pop()
                if mask := mask & ~row.get(symbol, 0):
                    row[symbol] = row.get(symbol, 0) | mask
                    agenda += ((rule[0], self.advance(mask, rule[2:])) for rule in starting.get(symbol, ()))

    def advance(self, mask: int, symbols: str) -> int:
        for symbol in symbols:
            if not mask:
                break
            reached = 0
            for position in positions(mask):
                reached |= self.ends[position].get(symbol, 0)
            mask = reached
        return mask

    def derives(self, head: str) -> bool:
        return bool(self.ends[0].get(head, 0) >> len(self.text))

    def constituents(self) -> Iterator[tuple[str, int, int]]:
        for begin, row in enumerate(self.ends[:-1]):
            for symbol, mask in row.items():
                ends = positions(mask & ~(2 << begin) if symbol == self.text[begin] else mask)
                yield from ((symbol, begin, end) for end in ends)

    def holes(self, head: str) -> list[tuple[str, int, int]]:
        """Each (A, i, j) for which `head` derives text[:i] A text[j:]."""
        size, bodies = len(self.text), bodies_by_head(self.rules)
        mirror = PartialParses((rule[0] + rule[:0:-1] for rule in self.rules), self.text[::-1])
        found = [(head, 0, size)]
        seen = set(found)
        for outer, begin, end in found:
            for body in bodies.get(outer, ()):
                for place, inner in nonterminals_in(body):
                    if not (lefts := self.advance(1 << begin, body[:place])):
                        break
                    for back in positions(mirror.advance(1 << (size - end), body[:place:-1])):
                        fresh = {
                            (inner, left, size - back) for left in positions(lefts) if left < size - back
                        }
                        found += sorted(fresh - seen)
                        seen |= fresh
        return found[1:]
