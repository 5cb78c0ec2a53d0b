"""From a grammar of tokens to one of characters, given a pattern for each slot."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from gramloom.grammar.model import Body, CharClass, Grammar, Group, Literal, NonTerminal, Repeat, Symbol, walk
from gramloom.induction.output import format_names
from gramloom.induction.output.algebra import (
    Definitions,
    choice,
    names_in,
    options_of,
    repeat,
    rewrite,
    size,
    spread,
    substitute,
)
from gramloom.induction.output.finish import finish
from gramloom.induction.output.shapes import DIGIT, NONZERO, exactly, matches
from gramloom.induction.scannerless.lexical.keywords import OFTEN_RESERVED
from gramloom.induction.scannerless.lexical.patterns import infer
from gramloom.induction.scannerless.lexical.slots import Slot, SlotGrammar
from gramloom.induction.scannerless.lexical.tokens import DIGITS, GAP, PAIRED, TokenClass

POSITIVE: Body = (NONZERO, Repeat(DIGIT))
PADDED: Body = (Literal("0"), Repeat(DIGIT, 1))
_ZERO: Body = (Literal("0"),)
_NUMERALS = {frozenset([kind]): kind for kind in (_ZERO, POSITIVE, PADDED)} | {
    frozenset([_ZERO, POSITIVE]): choice([_ZERO, POSITIVE]),
    frozenset([_ZERO, POSITIVE, PADDED]): repeat((DIGIT,), 1),
}
_UNSEEN = {"7": POSITIVE, "07": PADDED}  # an oracle may allow numerals of a kind that no example has
_CHANCE = math.log(1e-3)
_DISTINCT = 0.8  # a pattern that takes more of its class's values is likely to differ by accident
_STEADY = 8  # uses, after which layout that has never varied is taken as fixed
_PLENTY = 25  # distinct values
_MOST_PAIRED = 200  # names of tags, for each of which a rule is written out


def inferred(slots: Mapping[str, Slot]) -> dict[str, Body]:
    """Slots of a class share one pattern, but for those whose values are too alike for that to be chance."""
    patterns: dict[str, Body] = {}
    for token in dict.fromkeys(slot.token for slot in slots.values()):
        values = {name: slot.values for name, slot in slots.items() if slot.token == token}
        own = _own_patterns(token, {name: found for name, found in values.items() if found})
        rest = _pooled(found for name, found in values.items() if name not in own and token != GAP)
        rest = rest or _pooled(values.values())
        common = infer(token, rest) if rest else _UNSEEN.get(token.mark, ())
        patterns |= dict.fromkeys(values, common) | own
        if token != GAP:
            continue
        for name, found in values.items():
            if name not in own and found and "" not in found and slots[name].parts_words:
                patterns[name] = infer(GAP, Counter(filter(None, rest + found)))
    return patterns


def _pooled(counters: Iterable[Counter[str]]) -> Counter[str]:
    total = Counter[str]()
    for counter in counters:
        total.update(counter)
    return total


def _own_patterns(token: TokenClass, slots: Mapping[str, Counter[str]]) -> dict[str, Body]:
    everything, busy = _pooled(slots.values()), [values for values in slots.values() if values.total() >= 5]
    rigid = token == GAP and sum(len(values) > 1 for values in busy) <= len(busy) / 10

    @cache
    def share(pattern: Body) -> float:
        return (
            sum(count for value, count in everything.items() if matches(pattern, value)) / everything.total()
        )

    found = {}
    for name, values in slots.items():
        # Free layout is the same everywhere: a slot only settles whether there may be none.
        free = token == GAP and len(values) > 1 and not rigid
        own = infer(token, Counter(gap for gap in everything if gap or gap in values) if free else values)
        evident = share(own) < _DISTINCT and values.total() * math.log(share(own)) < _CHANCE
        evident |= token == GAP and not free and values.total() >= _STEADY
        if rigid or evident or (token.kind == "digits" and len(values) >= _PLENTY and share(own) < 1):
            found[name] = own
    return found


def to_characters(
    slotted: SlotGrammar, patterns: Mapping[str, Body], examples: Sequence[str], paired: bool
) -> Grammar:
    """With `paired`, a rule in which one slot repeats another is written out for each name that was seen."""
    rules = {name: list(bodies) for name, bodies in slotted.rules.items()}
    tokens = _TokenRules()
    if paired:
        _write_out_pairs(rules, slotted.slots)

    def filled(symbol: Symbol) -> Body:
        if isinstance(symbol, NonTerminal) and symbol.name in slotted.slots:
            return tokens.use(patterns[symbol.name], slotted.slots[symbol.name].token)
        return (symbol,)

    rules = {
        name: [o for body in bodies for o in options_of(rewrite(body, filled))]
        for name, bodies in rules.items()
    }
    for name, bodies in rules.items():
        rules[name] = tokens.with_numerals(bodies, rules)
    top = next(iter(rules))
    blank = [text for text in examples if not text.strip(" \t\r\n")]
    rules[top] += [infer(GAP, Counter(blank))] if blank else []
    rules |= tokens.rules
    _inline_aliases(rules, tokens.hints)
    return finish(rules, "chars", examples, tokens.hints)


def _write_out_pairs(rules: Definitions, slots: Mapping[str, Slot]) -> None:
    values = sorted({value for slot in slots.values() if slot.token == PAIRED for value in slot.values})
    for first in dict.fromkeys(
        slot.twin for slot in slots.values() if slot.twin and len(values) <= _MOST_PAIRED
    ):
        same = {NonTerminal(name) for name, slot in slots.items() if first in (name, slot.twin)}
        for head, bodies in list(rules.items()):
            for body in [body for body in bodies if first in names_in(body)]:
                rules[head].remove(body)
                for value in values:
                    named = dict.fromkeys(same, Literal(value))
                    rules[head].append(rewrite(body, lambda s, named=named: (named.get(s, s),)))  # type: ignore[misc]


def _inline_aliases(rules: Definitions, hints: Mapping[str, str]) -> None:
    """A rule that has become one name or one literal is no longer worth a rule."""
    for name in list(rules)[1:]:
        if name not in hints and len(rules[name]) == 1 and size(rules[name][0]) == len(rules[name][0]) == 1:
            (body,) = rules.pop(name)
            rules.update(
                {head: [substitute(old, name, body) for old in olds] for head, olds in rules.items()}
            )
    match rules[top := next(iter(rules))]:
        case [(NonTerminal(name),)]:
            rest = {head: rules.pop(head) for head in list(rules) if head not in (top, name)}
            del rules[top]
            rules.update(rest)


class _TokenRules:
    """One rule for each distinct pattern."""

    def __init__(self) -> None:
        self.rules: Definitions = {}
        self.hints: dict[str, str] = {}
        self._names: dict[Body, str] = {}

    def use(self, pattern: Body, token: TokenClass) -> Body:
        fixed = not any(
            isinstance(s, CharClass) or (isinstance(s, Repeat) and s.most is None) for s in walk(pattern)
        )
        if fixed and size(pattern) <= 3:
            return pattern
        if pattern not in self._names:
            name = self._names[pattern] = f"token {len(self._names)}"
            self.rules[name], self.hints[name] = list(options_of(pattern)), _hint(pattern, token)
        return (NonTerminal(self._names[pattern]),)

    def with_numerals(self, options: Sequence[Body], rules: Definitions) -> list[Body]:
        """Zero, the other whole numbers and those with leading zeros are told apart only where that matters."""
        bodies = list(dict.fromkeys(self._inside(body, rules) for body in options))
        bodies = [body for body in bodies if not self._is_covered(body, bodies)]
        parts = {body: self._numerals(body, rules) for body in bodies}
        whole = _NUMERALS.get(frozenset().union(*parts.values()))
        if whole is None or sum(map(bool, parts.values())) < 2:
            return bodies
        return [self.use(whole, DIGITS), *(body for body in bodies if not parts[body])]

    def _is_covered(self, body: Body, siblings: Sequence[Body]) -> bool:
        """Whether it is a word that a name beside it matches anyway, and not one such as `true` that says more."""
        match body:
            case (Literal(text),) if text.lower() not in OFTEN_RESERVED:
                names = (s[0].name for s in siblings if len(s) == 1 and isinstance(s[0], NonTerminal))
                return any(
                    self.hints.get(n) == "name" and matches(choice(self.rules[n]), text) for n in names
                )
        return False

    def _numerals(self, body: Body, rules: Definitions, depth: int = 4) -> frozenset[Body]:
        """The kinds of numeral that `body` stands for, if it stands for nothing else."""
        match body:
            case (NonTerminal(name),) if depth:
                options = self.rules.get(name) or rules[name]
                found = [self._numerals(option, rules, depth - 1) for option in options]
                return frozenset().union(*found) if all(found) else frozenset()
        return next((parts for parts, pattern in _NUMERALS.items() if pattern == body), frozenset())

    def _inside(self, body: Body, rules: Definitions) -> Body:
        parts: list[Symbol] = []
        for symbol in body:
            if isinstance(symbol, Group):
                parts += choice(self.with_numerals(symbol.options, rules))
            elif isinstance(symbol, Repeat):
                parts += repeat(self._inside(spread(symbol.item), rules), symbol.least, symbol.most)
            else:
                parts.append(symbol)
        return tuple(parts)


def _hint(pattern: Body, token: TokenClass) -> str:
    if token.kind == "digits" or (token.kind == "word" and pattern == repeat((DIGIT,), 1)):
        if any(isinstance(symbol, Literal) and not symbol.text.isdigit() for symbol in walk(pattern)):
            return "number"
        padded = matches(pattern, "01") or matches(pattern, "0001")
        if pattern == POSITIVE:
            return "positive"
        return "integer" if matches(pattern, "0") and not padded else "digits"
    if token.kind != "word":
        return format_names.GAP if token == GAP else token.kind
    listed = [option[0].text for option in options_of(pattern) if option and isinstance(option[0], Literal)]
    closed = bool(listed) and pattern == exactly(listed)
    if max(map(len, listed)) == 1 if closed else len(pattern) == 1 and isinstance(pattern[0], CharClass):
        return "letter"
    return "keyword" if closed else "name"
