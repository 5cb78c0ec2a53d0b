"""How the rules for samples write each name and value: as it stands, by a stand-in, or as any token of its kind."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice, pairwise

from gramloom.induction.passive.token_trees import NAME, Node, groups_in
from gramloom.induction.passive.vocabulary import PUBLIC, SEVERAL, Vocabulary, is_plain, is_private_label

_WIDESPREAD = 0.25  # of the files have a name that is written out wherever it stands
_LEADING = 0.9  # of a word's uses begin a line, if it is a keyword that was not noticed
_RUN = re.compile(r"([^\W\d_]+|\d+)")
_LONGEST = 100  # characters of a value that has a shape
_LONGEST_AFFIX = 2  # letters, as in `px` and `v`
_NUMBERS = re.compile(r"""["']?[-\d .,:/]+["']?""")  # whose shape tells nothing, however rare
_WORDS = re.compile(r"""["']?[^\W\d_]+["']?|.*[^\W\d] .*""")  # one word, or prose: no shape worth keeping


class Quoting:
    """It is told of each token's part in its item, and then `settle` fills in `texts`.

    `common` has the names that many files have, and `leaders` the words that begin lines as keywords do.
    """

    def __init__(self, trees: Sequence[Node], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._file_of = {node: tree for tree in trees for node in _nodes(tree)}
        self._users = Counter(text for tree in trees for text in {node.text for node in _nodes(tree)})
        self._many = max(2, _WIDESPREAD * len(trees))
        self.common = {t for t, n in self._users.items() if n >= self._many and vocabulary.may_quote(t)}
        leading, self._beside_names = _doubtful_names(groups_in(trees))
        self.leaders = set(filter(self._is_shared, leading))
        self._values = defaultdict[tuple[str, str], list[Node]](list)  # by label and kind of token
        self._keys = defaultdict[str, list[Node]](list)
        self.texts: dict[Node, str] = {}

    def _is_shared(self, text: str) -> bool:
        return self._users[text] >= SEVERAL and self._vocabulary.may_quote(text)

    def add_name(self, node: Node) -> None:
        """One that is neither a key nor a value. A capital often marks a kind of name, such as a class's."""
        is_telling = node in self._beside_names or node.text[0].isupper()
        if (
            node.text in self.common
            or node.text in self.leaders
            or (is_telling and self._is_shared(node.text))
        ):
            self.texts[node] = node.text
        elif node.text[0].isupper():
            self.texts[node] = "ABC" if node.text.isupper() else "Abc"

    def add_markup(self, node: Node) -> None:
        """The name of an element or an attribute."""
        if is_plain(node.text):
            self.texts[node] = node.text

    def add_key(self, node: Node, label: str) -> None:
        """`label` is the key that its record stands under."""
        self._keys[label].append(node)

    def add_value(self, node: Node, label: str) -> None:
        self._values[label, node.key].append(node)

    def settle(self) -> None:
        """Keys get no stand-in, as two in one record must differ."""
        for nodes in self._keys.values():
            kept = self._enumeration(nodes)
            self.texts |= {node: node.text for node in nodes if node.text in kept or node.text in self.common}
        for (label, key), nodes in self._values.items():
            kept = set() if is_private_label(label) else self._enumeration(nodes)
            if label.partition(":")[0] == "xmlns":  # the name of a vocabulary
                kept = {node.text for node in nodes if self._users[node.text] >= self._many}
            others = stand_ins(node.text for node in nodes if node.text not in kept) if key != NAME else {}
            for node in nodes:
                if node.text in kept or node.text.strip("\"'") in PUBLIC:
                    self.texts[node] = node.text
                elif node.text in others:
                    self.texts[node] = others[node.text]

    def _enumeration(self, nodes: Iterable[Node]) -> set[str]:
        users = defaultdict[str, set[Node]](set)
        for node in nodes:
            users[node.text].add(self._file_of[node])
        return self._vocabulary.enumeration(users)


def _nodes(tree: Node) -> Iterator[Node]:
    for group in groups_in([tree]):
        yield from group.inner or []


def _doubtful_names(groups: Iterable[Node]) -> tuple[set[str], set[Node]]:
    """What may be keywords that were not noticed: words that only begin lines, and names beside other names."""
    first, uses, beside = Counter[str](), Counter[str](), set[Node]()
    for group in groups:
        names = [node for node in group.inner or [] if node.key == NAME and node.text.isalpha()]
        uses.update(node.text for node in names)
        first.update(node.text for node in names if node.broken and group.is_block)
        for left, right in pairwise(group.inner or []):
            if left.key == right.key == NAME and not right.broken:
                beside.update((left, right))
    return {word for word in first if first[word] >= _LEADING * uses[word]}, beside


def stand_ins(values: Iterable[str]) -> dict[str, str]:
    """For each value whose shape is shared, a text such as `1.1.1` or `abc@abcd.com`.

    A shape is a value's marks, and which of its runs are letters and which digits. It is used only if several
    different values have it, so that it tells nothing of any one.
    """
    by_shape = defaultdict[tuple, list[list[str]]](list)
    for value in dict.fromkeys(values):
        # Other letters would spoil an escape, an entity or the prefix of a string.
        is_delicate = re.search(r"""[\\&\n]|^\w+["']""", value)
        if len(value) <= _LONGEST and not is_delicate and not _WORDS.fullmatch(value):
            split = _RUN.split(value)
            by_shape[(*split[::2], *(run.isdigit() for run in split[1::2]))].append(split)
    found: dict[str, str] = {}
    for splits in by_shape.values():
        if len(splits) >= SEVERAL or _NUMBERS.fullmatch("".join(splits[0])):
            parts = (_stand_in(column) if at % 2 else column[0] for at, column in enumerate(zip(*splits)))
            found |= dict.fromkeys(map("".join, splits), "".join(parts))
    return found


def _stand_in(runs: Sequence[str]) -> str:
    """As wide as the narrowest. The letters are hexadecimal digits, and the digits make a valid part of a date."""
    first = runs[0]
    is_affix = first == "0" or (first.isalpha() and len(first) <= _LONGEST_AFFIX)
    if len(set(runs)) == 1 and (is_affix or first in PUBLIC):
        return first
    text = "".join(islice(cycle("1234567890" if first.isdigit() else "abcdef"), min(map(len, runs))))
    if all(run.isupper() for run in runs):
        return text.upper()
    return text.capitalize() if all(run[0].isupper() for run in runs) else text
