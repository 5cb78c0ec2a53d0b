"""Hierarchical delta debugging (Misherghi and Su 2006) on a sentence's brackets.

A file of thousands of tokens becomes the few that show one construct. The cost follows the depth of that construct,
and hardly the file's length.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product

from gramloom.grammar.model import Literal
from gramloom.induction.decomposition.alphabet import Alphabet

Test = Callable[[str], bool]
Edit = tuple[int, int, str]  # what replaces a span

_EVERY_SPAN = 10  # parts of a level, by default: each span may cost a query
_SLACK = 3  # how many parts a cut may move, to where the two sides fit together
_STARTS, _ENDS = 12, 4  # tried at each level when a statement is lifted out
_CONTENTS = 2  # shortest contents kept for each kind of bracket


class Reducer:
    """`line_breaks` are the pairs of tokens between which statements tend to end. `seen` has the examples' n-grams."""

    def __init__(
        self, alphabet: Alphabet, examples: Sequence[str], line_breaks: set[str], seen: set[str]
    ) -> None:
        self._alphabet, self._breaks, self._seen = alphabet, line_breaks, seen
        contents = defaultdict[str, Counter[str]](Counter)
        for example in examples:
            for opener, closer in alphabet.groups(example).items():
                if closer - opener <= _EVERY_SPAN:
                    contents[example[opener] + example[closer]][example[opener + 1 : closer]] += 1
        self._contents = {
            pair: sorted(found, key=lambda text: (len(text), -found[text]))[:_CONTENTS]
            for pair, found in contents.items()
        }

    def isolated(self, sentence: str, at: int, progress: Callable[[str], int], valid: Test) -> str:
        """The smallest run of statements around token `at` that is valid alone, and whose parse fails there too."""
        at = min(at, len(sentence) - 1)
        levels, inner = self._alphabet.levels(sentence), at
        while True:
            level = levels[inner]
            cuts = [place for place, own in enumerate(levels) if own == level]
            cuts = [c for c in cuts if c in (cuts[0], cuts[-1]) or sentence[c - 1 : c + 1] in self._breaks]
            starts = (cut for cut in reversed(cuts) if cut <= at)
            ends = [cut for cut in cuts if cut > at]
            viable = (s for s in islice(starts, _STARTS) if progress(sentence[s : at + 1]) == at - s)
            for start, end in product(islice(viable, 2), ends[:_ENDS] + ends[_ENDS:][-1:]):
                if progress(part := sentence[start:end]) <= len(part) and valid(part):
                    return part
            if level < 0:
                return sentence
            inner = level

    def reduced(self, sentence: str, keeps: Test, widest: int = _EVERY_SPAN) -> str:
        """A sentence that passes `keeps`, and from which no span can be cut.

        A level of up to `widest` parts has all its spans tried.
        """
        while (shorter := self._sweep(sentence, keeps, widest)) != sentence:
            sentence = shorter
        return sentence

    def _sweep(self, sentence: str, keeps: Test, widest: int) -> str:
        """An edit that fails is not tried again between the same two tokens."""
        failed: set[tuple[str, ...]] = set()
        while True:
            for begin, end, text in self._edits(sentence, widest):
                key = sentence[max(begin - 1, 0) : begin], sentence[begin:end], text, sentence[end : end + 1]
                if key in failed and len(sentence) > _EVERY_SPAN:
                    continue
                if keeps(shorter := sentence[:begin] + text + sentence[end:]):
                    sentence = shorter
                    break
                failed.add(key)
            else:
                return sentence

    def _edits(self, sentence: str, widest: int) -> Iterator[Edit]:
        """The largest first."""
        alphabet, edits = self._alphabet, list[Edit]()
        groups, by_level = alphabet.groups(sentence), defaultdict[int, list[int]](list)
        for place, level in enumerate(alphabet.levels(sentence)):
            by_level[level].append(place)
        value = alphabet.values[:1]
        for opener, closer in groups.items():
            content = sentence[opener + 1 : closer]
            shortest = self._contents.get(sentence[opener] + sentence[closer], [])
            edits += [(opener + 1, closer, text) for text in shortest if len(text) < len(content)]
            edits.append((0, len(sentence), content))
        for cuts in by_level.values():
            if len(cuts) > widest + 1:
                edits += self._chunks(sentence, cuts)
            else:
                spans = [(begin, end) for begin in cuts for end in cuts if begin < end]
                edits += [(begin, end, "") for begin, end in spans]
                edits += [(begin, end, value) for begin, end in spans if value and end - begin > 1]
        if alphabet.optional and alphabet.optional in sentence[:-1]:
            yield 0, len(sentence) - 1, sentence[:-1].replace(alphabet.optional, "")
        edits += [(at, at + 1, "") for at, token in enumerate(sentence) if token == alphabet.optional]
        edits.sort(key=lambda edit: len(edit[2]) - edit[1] + edit[0])
        yield from edits
        yield from self._unwrappings(sentence, groups, by_level.values())
        for at, token in enumerate(sentence):
            if token == alphabet.optional:
                yield from (
                    (at, at + 1, end) for end in alphabet.separators if end not in (token, alphabet.comma)
                )
            elif token not in alphabet.openers and token not in alphabet.closers:
                plainer = alphabet.values.partition(token)[0]
                yield from ((at, at + 1, other) for other in plainer[:2])

    def _chunks(self, sentence: str, cuts: list[int]) -> Iterator[Edit]:
        """Halves, quarters and so on, each moved to where its neighbours fit together best."""
        size, found = len(cuts) - 1, dict[Edit, None]()
        while size:
            for first in range(0, len(cuts) - 1, size):
                slack = min(_SLACK, size)
                begins = cuts[max(first - slack, 0) : first + slack + 1]
                last = min(first + size, len(cuts) - 1)
                ends = cuts[max(last - slack, 0) : last + slack + 1]
                if size <= _SLACK:
                    begins, ends = [cuts[first]], cuts[first + 1 : first + 2 * _SLACK + 1]
                spans = [(self._fit(sentence, b, e), e - b, b, e) for b in begins for e in ends if b < e]
                found.update(((b, e, ""), None) for fit, _, b, e in sorted(spans)[-2:] if fit)
            size = size // 2 if size > 2 * _SLACK else int(size > 1)
        yield from found

    def _fit(self, sentence: str, begin: int, end: int) -> int:
        """How likely it is that cutting this span leaves a valid sentence; 0 if no example has the join."""
        left, right = sentence[max(begin - 2, 0) : begin], sentence[end : end + 2]
        if not left or not right:
            return 1 + 3 * (sentence[(begin or end) - 1 : (begin or end) + 1] in self._breaks)
        if left[-1] + right[0] not in self._seen:
            return 0
        alike = (sentence[begin - 1] == sentence[end - 1]) + (sentence[begin] == sentence[end])
        breaks = (
            sentence[begin - 1 : begin + 1] in self._breaks and sentence[end - 1 : end + 1] in self._breaks
        )
        return 1 + alike + 2 * breaks + (left + right[0] in self._seen) + (left[-1] + right in self._seen)

    def _unwrappings(
        self, sentence: str, groups: dict[int, int], levels: Iterable[list[int]]
    ) -> Iterator[Edit]:
        """A bracket's content in the place of the bracket and of some parts before it, and the middle of the whole."""
        for cuts in levels:
            for number, opener in enumerate(cuts[:-1]):
                # A block is not folded onto one line, which is the rarer form.
                if opener in groups and isinstance(self._alphabet.symbols[ord(sentence[opener])], Literal):
                    content, end = sentence[opener + 1 : groups[opener]], groups[opener] + 1
                    begins = cuts[max(number - _EVERY_SPAN // 2, 0) : number + 1]
                    yield from ((b, end, content) for b in begins if content)
                    if sentence[opener] not in self._alphabet.brackets:
                        yield from (
                            (opener, end, content[at:]) for at in range(1, min(len(content), _EVERY_SPAN))
                        )
            if cuts[0] == 0 and len(cuts) <= _EVERY_SPAN + 1:
                inner = [(b, e) for b in cuts[1:] for e in cuts[:-1] if b < e]
                yield from ((0, len(sentence), sentence[b:e]) for b, e in inner)
