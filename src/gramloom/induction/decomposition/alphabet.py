"""The kinds of token that a syntax is learned over. A sentence is a string with one character for each token."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gramloom.grammar.model import Literal, NonTerminal

OPENING_ANGLE, CLOSING_ANGLE = "\x02", "\x03"  # stand for `<` and `>` where those are brackets


def is_one_of(text: str, tokens: str) -> bool:
    return len(text) == 1 and text in tokens


@dataclass(frozen=True)
class Alphabet:
    """Token `chr(n)` stands for `symbols[n]`. The other fields hold tokens.

    `values` are the open classes, such as names and numbers, with the commonest first. `soft` gives the class that a
    soft keyword also belongs to. A parser may pass over `optional`, which is the line end where that is soft.
    One stands before `ends_line` even where no line ends.
    `brackets` are the `openers` that are marks or indentation, and not keywords. `separators` end or part the
    items of lists. `kin` has groups of tokens that tend to stand in each other's places, and
    `guessed` those that no example holds. A `tag` is a name that follows an opener, and again its closer.
    """

    symbols: tuple[Literal | NonTerminal, ...]
    values: str = ""
    soft: Mapping[str, str] = field(default_factory=dict)
    optional: str = ""
    ends_line: str = ""
    openers: str = ""
    closers: str = ""
    brackets: str = ""
    separators: str = ""
    kin: tuple[str, ...] = ()
    guessed: str = ""
    tag: str = ""

    @cached_property
    def keywords(self) -> frozenset[str]:
        return frozenset(filter(self.is_keyword, map(chr, range(len(self.symbols)))))

    @cached_property
    def comma(self) -> str:
        return next((token for token in self.separators if self.name(token) == ","), "")

    @cached_property
    def semicolon(self) -> str:
        return next((token for token in self.separators if self.name(token) == ";"), "")

    @cached_property
    def angle(self) -> str:
        """The opening angle bracket, if the language has one."""
        return next((token for token in self.brackets if self.name(token) == "⟨"), "")

    def name(self, token: str) -> str:
        symbol = self.symbols[ord(token)]
        name = symbol.text if isinstance(symbol, Literal) else symbol.name
        return {OPENING_ANGLE: "⟨", CLOSING_ANGLE: "⟩"}.get(name, name)

    def show(self, sentence: str) -> str:
        return " ".join(map(self.name, sentence))

    def spelled(self, phrase: str) -> str:
        """The tokens of a phrase with spaces, in which `a` is a name and `1` a literal. Empty if one is lacking."""
        tokens = {self.name(token): token for token in map(chr, range(len(self.symbols)))}
        tokens |= dict(zip("a1", self.values))
        found = [tokens.get(word, "") for word in phrase.split()]
        return "".join(found) if all(found) else ""

    def is_literal(self, token: str) -> bool:
        return isinstance(self.symbols[ord(token)], Literal)

    def is_keyword(self, token: str) -> bool:
        symbol = self.symbols[ord(token)]
        return isinstance(symbol, Literal) and symbol.text[-1].isalnum()

    def ends_statement(self, token: str) -> bool:
        """Whether it is one that statements end with."""
        return (
            token != self.comma and token in self.separators + self.closers and self.name(token) not in ")]⟩"
        )

    def is_label(self, text: str) -> bool:
        """Whether it ends as `default :` does, which is only the start of a statement."""
        return self.name(text[-1]) == ":"

    def is_open(self, text: str) -> bool:
        """Whether it has more than keywords and marks."""
        return any(token in self.values or token in self.openers for token in text)

    def levels(self, sentence: str) -> list[int]:
        """For each position between tokens, where its innermost bracket opens, or -1.

        A span is balanced just when both of its ends have the same number.
        """
        opened, levels = [-1], [-1]
        for position, token in enumerate(sentence):
            if token in self.openers:
                opened.append(position)
            elif token in self.closers and len(opened) > 1:
                opened.pop()
            levels.append(opened[-1])
        return levels

    def outline(self, sentence: str) -> set[str]:
        """Its runs of three neighbours on each level, where a group counts as its opener and any value as a name."""
        found, levels = set(), [""]
        for token in sentence:
            levels[-1] += self.values[0] if token in self.values else token
            if token in self.openers:
                levels.append(token)
            elif token in self.closers and len(levels) > 1:
                found.add(levels.pop())
        return {run[at : at + 3] for run in {*found, *levels} for at in range(len(run) - 2)}

    def groups(self, sentence: str) -> dict[int, int]:
        """The position of each opener's closer."""
        opened, found = [], {}
        for position, token in enumerate(sentence):
            if token in self.openers:
                opened.append(position)
            elif token in self.closers and opened:
                found[opened.pop()] = position
        return found
