"""The rules of a grammar that a corpus never uses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from gramloom.errors import ParseError
from gramloom.grammar.analysis import children, reachable
from gramloom.grammar.flat import Text
from gramloom.grammar.model import Body, Grammar, Group, Literal, Repeat
from gramloom.grammar.notation import Notation
from gramloom.parsing.parser import Parser


@dataclass(frozen=True)
class Unused:
    """An alternative of `rule` that no text uses or, if `inside` is true, an option or a repetition within one.

    Attributes:
        part: It, as the grammar writes it.
        line: Where it was read, for messages.
    """

    rule: str
    part: str
    inside: bool
    line: int

    def __str__(self) -> str:
        shown = f"{self.part} in {self.rule}" if self.inside else f"{self.rule} ::= {self.part}"
        return f"line {self.line}: {shown}" if self.line else shown


@dataclass(frozen=True)
class Coverage:
    """Of the `alternatives` that can be reached from the start, how many are `used`, and what is `unused`."""

    alternatives: int
    used: int
    unused: tuple[Unused, ...]

    def to_json(self) -> dict[str, Any]:
        """The same, as JSON would hold it."""
        return asdict(self)

    def __str__(self) -> str:
        summary = f"{self.used:,} of {self.alternatives:,} alternatives are used."
        return "\n  ".join([f"{summary} Never used:", *map(str, self.unused)]) if self.unused else summary


def coverage(grammar: Grammar, texts: Iterable[Text]) -> Coverage:
    """Which rules the most probable parses of some texts use.

    Args:
        grammar: The grammar.
        texts: The corpus. Texts that do not parse use nothing.
    """
    parser, used = Parser(grammar), set[int]()
    for text in texts:
        with suppress(ParseError):
            used.update(parser.derivation(text))
    plain, notation = parser.plain, Notation()
    numbers: dict[object, list[int]] = defaultdict(list)
    for number, rule in enumerate(plain.rules):
        numbers[rule.head].append(number)

    def unused_parts(body: Body, number: int, skip: int = 0) -> Iterator[str]:
        """`body` is that of plain rule `number`, past its first `skip` symbols."""
        symbols = [symbol for symbol in body if symbol != Literal("")]
        for symbol, helper in zip(symbols, plain.rules[number].body[skip:]):
            if isinstance(symbol, Group):
                for option, own in zip(symbol.options, numbers[helper]):
                    yield from unused_parts(option, own) if own in used else [notation.body(option)]
            elif isinstance(symbol, Repeat):
                with_item = [own for own in numbers[helper] if plain.rules[own].body and own in used]
                if with_item:
                    recurs = plain.rules[with_item[0]].body[0] == helper
                    yield from unused_parts((symbol.item,), with_item[0], int(recurs))
                else:
                    yield notation.symbol(symbol)

    unused, heads = [], sorted(head for head in reachable(children(plain), 0) if head < plain.named)
    for head in heads:
        name = notation.name(plain.names[head])
        for written, number in zip(grammar.alternatives[plain.names[head]], numbers[head]):
            parts = unused_parts(written.body, number) if number in used else [notation.body(written.body)]
            unused += [Unused(name, part, number in used, written.line) for part in parts]
    alternatives = [number for head in heads for number in numbers[head]]
    return Coverage(len(alternatives), len(used.intersection(alternatives)), tuple(dict.fromkeys(unused)))
