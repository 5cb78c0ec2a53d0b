"""Names for the rules of a language, from what they hold and where they are used."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import count

from gramloom.grammar.model import Literal
from gramloom.induction.active.hypothesis import Phrase
from gramloom.induction.active.sorts import is_list
from gramloom.induction.output.algebra import names_in
from gramloom.induction.output.classes import Choice, Part, phrases_of
from gramloom.induction.output.rules import Rules

_BRACKETED = {
    "(": "parens",
    "[": "array",
    "{": "braces",
    "INDENT": "block",
    "NEWLINE": "block",
    "<": "element",
}
_POSTFIX = {
    "(": "call",
    "[": "index",
    ".": "member",
    "?.": "member",
    "->": "member",
    "=": "assignment",
    ":": "pair",
}
_PREFIX = {"*": "starred", "**": "double_starred", "...": "spread", "@": "decorated", ".": "dotted"}
_LEVELS = ("expr", "operand", "term", "factor", "primary", "atom")


class Namer:
    def __init__(self, rules: Rules) -> None:
        self._rules, self._hypothesis, self._alphabet = rules, rules.hypothesis, rules.hypothesis.alphabet
        values = [self._hypothesis.phrases[ord(token)] for token in self._alphabet.values]
        self._values = [value for value in values if value.places]
        self._levels = self._expression_levels()

    def names(self, given: Mapping[str, frozenset[Phrase]]) -> dict[str, str]:
        """A rule whose stem is taken is named after the rule that uses it too, and only then gets a number.

        A `given` name goes to the smallest rule that has all of its phrases.
        """
        definitions = self._rules.definitions
        users = {
            used: name
            for name in reversed(definitions)
            for body in definitions[name]
            for used in names_in(body)
            if used != name
        }
        uses = Counter(used for bodies in definitions.values() for body in bodies for used in names_in(body))
        start, *others = definitions
        stems = {name: self._stem(self._rules.parts[name]) for name in definitions}
        names = {start: stems[start] if uses[start] else "start"}
        held = {name: phrases_of(self._rules.parts[name]) for name in definitions}
        for kept, phrases in sorted(given.items(), key=lambda item: len(item[1])):
            heirs = [name for name in others if phrases and phrases <= held[name] and name not in names]
            if heirs and kept not in names.values():
                names[min(heirs, key=lambda name: len(held[name]))] = kept
        for name in sorted(set(others) - set(names), key=lambda name: (-uses[name], others.index(name))):
            user = users.get(name, start)
            place = re.sub(r"_(stmt|expr|clause|list|\d+)$", "", stems[user])
            options = [stems[name]] if place in stems[name] else [stems[name], f"{place}_{stems[name]}"]
            numbered = (f"{options[-1]}_{number}" for number in count(2))
            free = [option for option in options if option not in names.values()]
            names[name] = free[0] if free else next(each for each in numbered if each not in names.values())
        return names

    def _expression_levels(self) -> dict[Part, str]:
        """The choices that hold literals and no list or statement, from the most used down to the narrowest."""
        rules = self._rules
        uses = Counter(
            used for bodies in rules.definitions.values() for body in bodies for used in names_in(body)
        )
        found = [
            (uses[name], part)
            for name, part in rules.parts.items()
            if name in rules.definitions and isinstance(part, Choice) and self._holds_literals(part)
        ]
        if not found:
            return {}
        top = max(found, key=lambda entry: entry[0] * len(entry[1].phrases))[1]
        if not any(self._is_operation(phrase) for phrase in top.phrases):
            return {top: "value"}
        below = sorted(
            (part for _, part in found if part.phrases < top.phrases), key=lambda part: -len(part.phrases)
        )
        names = [*_LEVELS[1:-2][: max(len(below) - 2, 0)], *_LEVELS[-2:]]
        levels: dict[Part, str] = {top: "expr"}
        levels.update(zip(below[::-1], names[::-1]))
        return levels

    def _holds_literals(self, part: Choice) -> bool:
        return sum(value in part.phrases for value in self._values) >= min(2, len(self._values)) > 0

    def _is_operation(self, phrase: Phrase) -> bool:
        slots = phrase.slots
        return len(slots) == 3 and slots[0].open and slots[2].open and not slots[1].open and not phrase.home

    def _stem(self, part: Part) -> str:
        return self._levels.get(part) or (
            self._of_choice(part) if isinstance(part, Choice) else self._of_phrase(part)
        )

    def _of_choice(self, part: Choice) -> str:
        phrases = sorted(part.phrases, key=lambda phrase: phrase.number)
        lists = [
            phrase for phrase in phrases if phrase.home and phrase.home.members & sum(p.bit for p in phrases)
        ]
        if any(phrase in part.parts for phrase in lists):
            return self._of_list(part, lists[0])
        if not any(phrase.open for phrase in phrases):
            return self._of_keywords(phrases)
        stems = [self._of_phrase(phrase) for phrase in phrases if phrase.slots]
        if sum(self._is_statement(phrase) for phrase in phrases) > len(
            phrases
        ) / 2 and not self._holds_literals(part):
            return "suite" if "block" in stems and len(phrases) <= 3 else "stmt"
        if any(stem.endswith("_stmt") for stem in stems):
            return "simple_stmt"
        if self._holds_literals(part):
            return "expr" if "expr" in self._levels.values() else "value"
        if self._values and self._values[0] in part.phrases:
            callable_ = "call" in stems and "member" in stems
            return "prefix_expr" if callable_ else "target" if "index" in stems else "name"
        return stems[0] if len(set(stems)) == 1 else "item"

    def _of_list(self, part: Choice, listing: Phrase) -> str:
        assert listing.home
        owner = listing.home.owner
        bracketed = listing.context.left[-1:] and self._alphabet.name(listing.context.left[-1]) == "("
        if bracketed and owner.slots and owner.slots[0].open and self._holds_literals(part):
            return "args"
        if (
            bracketed
            and owner.slots
            and self._alphabet.is_keyword(owner.text[0])
            and not self._holds_literals(part)
        ):
            return "params"
        items = Choice(frozenset(phrase for phrase in part.phrases if not phrase.home))
        if not items.phrases:
            return "list"
        only = next(iter(items.phrases))
        return (self._of_choice(items) if len(items.phrases) > 1 else self._of_phrase(only)) + "_list"

    def _of_keywords(self, phrases: list[Phrase]) -> str:
        texts = [self._alphabet.name(phrase.text[0]) for phrase in phrases]
        places = [
            place
            for place in phrases[0].places
            if not place.open and all(place.members & p.bit for p in phrases)
        ]
        if not all(map(self._alphabet.is_keyword, (phrase.text[0] for phrase in phrases))):
            if set(texts) <= {",", ";", "NEWLINE"}:
                return "end" if "NEWLINE" in texts else "separator"
            if all(text.endswith("=") for text in texts) and "==" not in texts:
                return "assign_op"
            return "unary_op" if places and places[0].index == 0 else "binary_op" if places else "mark"
        if any(place.open for place in phrases[0].places) and not places:
            return "constant" if len(phrases[0].places) > len(phrases) else "keyword"
        return "_or_".join(texts).lower() if len(texts) == 2 else "keyword"

    def _is_statement(self, phrase: Phrase) -> bool:
        return any(
            place.repeated and place.open and not place.clause for place in phrase.places
        ) and self._hypothesis.accepts(phrase.text)

    def _of_phrase(self, phrase: Phrase) -> str:
        alphabet, slots = self._alphabet, phrase.slots
        if not slots:
            return re.sub(r"\W", "", alphabet.name(phrase.text)).lower() or "mark"
        if is_list(phrase):
            return "block"
        if phrase.home:
            return "list"
        fixed = [slot.filler for slot in slots if not slot.open and len(slot.filler) == 1]
        first = alphabet.name(fixed[0]) if fixed else ""
        leads = bool(fixed) and phrase.text[0] == fixed[0]
        symbol = alphabet.symbols[ord(fixed[0])] if fixed else None
        if isinstance(symbol, Literal) and alphabet.is_keyword(fixed[0]):
            word = re.sub(r"\W", "", first).lower()
            if any(place.clause for place in phrase.places):
                return f"{word}_clause"
            in_values = (
                sum(bool(place.members & self._values[0].bit) for place in phrase.places)
                if self._values
                else 0
            )
            return (
                f"{word}_expr"
                if in_values > 3 or not leads
                else f"{word}_stmt"
                if self._is_whole(phrase)
                else f"{word}_part"
            )
        if leads:
            return _BRACKETED.get(first) or _PREFIX.get(first) or re.sub(r"\W", "", first).lower() or "unary"
        if first in (";", "NEWLINE"):
            return "simple_line"
        if first == "=" and not self._is_whole(phrase):
            return "attribute" if not self._levels or "value" in self._levels.values() else "named"
        return _POSTFIX.get(first) or ("operation" if self._is_operation(phrase) else "sequence")

    def _is_whole(self, phrase: Phrase) -> bool:
        """Whether it is a statement, but for what ends one."""
        return any(
            self._hypothesis.accepts(phrase.text + end) for end in ["", *self._alphabet.separators[1:]]
        )
