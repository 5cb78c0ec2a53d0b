"""A hypothesis as rules in EBNF, with the same language."""

from collections import Counter
from collections.abc import Iterable, Iterator

from gramloom.grammar.model import Body, Literal, NonTerminal, Symbol
from gramloom.induction.active.hypothesis import Hypothesis, Phrase, Slot
from gramloom.induction.active.sorts import is_list
from gramloom.induction.brackets import Brackets
from gramloom.induction.output.algebra import (
    Definitions,
    choice,
    merged,
    names_in,
    repeat,
    size,
    substitute,
)
from gramloom.induction.output.classes import Choice, Part, choices, in_order, phrases_of

_LONGEST_INLINED = 4  # symbols of a rule that is written where it is used


class Rules:
    """`definitions` has the start first. `parts` tells what each name stands for."""

    def __init__(self, hypothesis: Hypothesis, named: Iterable[frozenset[Phrase]] = ()) -> None:
        """The sets of phrases that the user has `named` keep rules of their own."""
        self._named = set(named)
        self.hypothesis, self._held = hypothesis, choices(hypothesis, self._named)
        self.definitions: Definitions = {}
        self.parts: dict[str, Part] = {}
        self._names: dict[Part, str] = {}
        self._define(hypothesis.root)
        for name, part in self._pending():
            self.definitions[name] = self._alternatives(part)
        self._inline_alternatives()
        self._write_lists()
        alphabet = hypothesis.alphabet
        pairs = zip(alphabet.brackets, alphabet.closers)
        brackets = Brackets[Symbol](
            {alphabet.symbols[ord(opener)]: alphabet.symbols[ord(closer)] for opener, closer in pairs}
        )
        for name, bodies in self.definitions.items():
            lenient = [body for body in bodies if self.is_lenient(body)]
            self.definitions[name] = (
                merged([body for body in bodies if body not in lenient], brackets) + lenient
            )
        self._inline_small_rules()

    def is_lenient(self, body: Body) -> bool:
        symbols = self.hypothesis.alphabet.symbols
        return (
            len(body) == 1 and body[0] in symbols and self.hypothesis.phrases[symbols.index(body[0])].lenient
        )

    def _pending(self) -> Iterator[tuple[str, Part]]:
        while waiting := [(name, part) for name, part in self.parts.items() if name not in self.definitions]:
            yield from waiting

    def _define(self, part: Part) -> Symbol:
        if isinstance(part, Phrase) and not part.slots:
            return self.hypothesis.alphabet.symbols[part.number]
        if part not in self._names:
            self._names[part] = f"rule {len(self._names)}"
            self.parts[self._names[part]] = part
        return NonTerminal(self._names[part])

    def _alternatives(self, part: Part) -> list[Body]:
        if isinstance(part, Choice):
            return [(self._define(each),) for each in in_order(part.parts)]
        return [tuple(symbol for slot in part.slots if slot.members for symbol in self._slot(slot))]

    def _slot(self, slot: Slot) -> Body:
        held = self._held[slot]
        optional = slot.optional and not (
            isinstance(held, Phrase) and is_list(held) and not is_list(slot.owner)
        )
        return repeat((self._define(held),), 0 if optional else 1, None if slot.repeated else 1)

    def _uses(self) -> Counter[str]:
        return Counter(
            name for bodies in self.definitions.values() for body in bodies for name in names_in(body)
        )

    def _inline_alternatives(self) -> None:
        """A rule that is only one alternative of one other is written there."""
        uses, start = self._uses(), next(iter(self.definitions))
        for name in list(self.definitions):
            bodies, flat = self.definitions.get(name, []), []
            for body in bodies:
                inner = body[0].name if len(body) == 1 and isinstance(body[0], NonTerminal) else ""
                single = inner in self.parts and uses[inner] == 1 and inner not in (name, start)
                is_all_of_start = name == start and len(bodies) == 1
                if single and (is_all_of_start or not self._deserves_name(self.parts[inner])):
                    bodies += self.definitions.pop(inner)
                    if name == start:
                        self.parts[start] = self.parts[inner]
                else:
                    flat.append(body)
            if flat:
                self.definitions[name] = flat

    def _deserves_name(self, part: Part) -> bool:
        return phrases_of(part) in self._named or (
            isinstance(part, Phrase) and len(part.slots) > _LONGEST_INLINED + 1
        )

    def _write_lists(self) -> None:
        """`list ::= item | list "," item` is `item ("," item)*`. Operators stay recursive, to keep their weights."""
        alphabet = self.hypothesis.alphabet
        separators = [alphabet.symbols[ord(token)] for token in alphabet.separators]
        for name, bodies in self.definitions.items():
            tails = [body[1:] for body in bodies if body[:1] == (NonTerminal(name),)]
            heads = [body for body in bodies if body[:1] != (NonTerminal(name),)]
            listed = tails and all(len(tail) == 2 and tail[0] in separators for tail in tails)
            if listed and len(heads) <= _LONGEST_INLINED and not any(map(self.is_lenient, heads)):
                self.definitions[name] = [choice(heads) + repeat(choice(tails))]

    def _inline_small_rules(self) -> None:
        start = next(iter(self.definitions))
        for name in reversed(list(self.definitions)):
            bodies = self.definitions[name]
            body = choice(bodies)
            if (
                name == start
                or phrases_of(self.parts[name]) in self._named
                or name in names_in(body)
                or any(map(self.is_lenient, bodies))
            ):
                continue
            alias = len(bodies) == 1 and len(body) == 1 and isinstance(body[0], NonTerminal | Literal)
            # The alternatives of a group have no weights, so only those of keywords and marks go into one.
            plain = len(bodies) == 1 or not any(names_in(body))
            if alias or (self._uses()[name] == 1 and size(body) <= _LONGEST_INLINED and plain):
                del self.definitions[name]
                for user, options in self.definitions.items():
                    self.definitions[user] = [substitute(option, name, body) for option in options]
