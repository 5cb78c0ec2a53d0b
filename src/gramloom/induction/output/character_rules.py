"""A hypothesis over classes of units as a grammar over characters, with no lexer."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence

from gramloom.grammar.model import Body, CharClass, Grammar, Literal, NonTerminal, Rule, Symbol
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.network import Module, State
from gramloom.induction.consistency import LISTED
from gramloom.induction.decomposition.characters import Characters
from gramloom.induction.lexing.characters.classes import BEYOND_ASCII, CONTROL
from gramloom.induction.lexing.characters.units import CODES, RANGE, Splitter, Unit
from gramloom.induction.lexing.conventions import pattern
from gramloom.induction.output import shapes
from gramloom.induction.output.algebra import Definitions, choice, options_of, rewrite, substitute
from gramloom.induction.output.finish import UNSAMPLED, finish
from gramloom.induction.output.rules import Rules
from gramloom.induction.output.shapes import DIGIT, LOWER, UPPER, minus, one_of, span

_CODE, _RANGE = NonTerminal("code"), NonTerminal("range")
_KINDS = {
    CONTROL: minus(shapes.union([span("\0", "\x1f"), span("\x7f", "\x7f")]), CharClass.of_chars("\t\n\r")),
    BEYOND_ASCII: span("\x80", chr(sys.maxunicode)),
}
# The order of a range's ends is kept only between these, or each character would need an alternative.
_BLOCKS = (span("\0", "/"), DIGIT, span(":", "`"), span("a", "\x7f"), _KINDS[BEYOND_ASCII])
_RANGES_SAMPLED = 5  # the commonest in the examples; more would only lengthen the rule


def export_characters(hypothesis: Hypothesis, characters: Characters, texts: Sequence[str]) -> Grammar:
    """The weights are those of `texts`. Those that the hypothesis misses are left out, unless it has no sentence."""
    hypothesis.trim()
    if not hypothesis.root.start.edges:
        return Grammar(tuple(Rule(LISTED, (Literal(text),)) for text in texts))
    found, classes = Rules(hypothesis, {}), characters.classes
    writer = _Writer(characters.splitter)
    rules: Definitions = {_CODE.name: writer.codes, _RANGE.name: writer.ranges(characters.sentences)}
    hints = {name: name for name in rules}
    inlined: dict[Symbol, Body] = {}
    for symbol, members in zip(characters.alphabet.symbols, characters.members):
        if isinstance(symbol, Literal):
            continue
        opener = members[0].opener
        if members is classes.plain.get(opener):
            more, references = (
                [unit for unit in units if unit.opener == opener]
                for units in (classes.also_plain, classes.references)
            )
            rules[symbol.name] = writer.options([*members, *more])
            rules[symbol.name] += ((*body, UNSAMPLED) for body in writer.options(references))
            hints[symbol.name] = "inner_char" if opener else "char"
        elif len(options := writer.options(members)) > 1:
            rules[symbol.name], hints[symbol.name] = options, "mark"
        else:
            inlined[symbol] = options[0]

    def spelled(name: str, body: Body) -> Body:
        whole = rewrite(body, lambda symbol: inlined.get(symbol, (symbol,)))
        return (*whole, UNSAMPLED) if (name, body) in found.lenient else whole

    phrases = {name: [spelled(name, body) for body in bodies] for name, bodies in found.definitions.items()}
    return finish(phrases | rules, "chars", texts, hints)


def over_tokens(hypothesis: Hypothesis) -> Grammar:
    """With a rule for each edge. Its samples test what those of the user's grammar would hide by reading otherwise."""

    def symbol(label: str | Module | State) -> Symbol:
        if isinstance(label, str):
            return Literal(label)
        return NonTerminal(f"state{(label.start if isinstance(label, Module) else label).number}")

    hypothesis.trim()
    rules: list[Rule] = []
    for state in hypothesis.states():
        bodies: list[Body] = [(symbol(label), symbol(target)) for label, target in state.edges.items()]
        rules += (Rule(f"state{state.number}", body) for body in bodies + ([()] if state.final else []))
    return Grammar(tuple(rules))


class _Writer:
    """Patterns for units. `codes` has those of the kinds of `CODES` that the format has."""

    def __init__(self, splitter: Splitter) -> None:
        self._splitter, self._escape = splitter, splitter.escape
        self.codes = [pattern(CODES[code]) for code in splitter.codes]

    def options(self, members: Sequence[Unit]) -> list[Body]:
        texts = [unit.text for unit in members]
        options = _characters(texts)
        escaped = [text[1:] for text in texts if text[0] == self._escape]
        codes = [pattern(regex) for text, regex in CODES.items() if text in escaped]
        if ends := _characters(escaped) + ([(_CODE,)] if codes and codes == self.codes else codes):
            options.append((Literal(self._escape), *choice(ends)))
        if RANGE in texts:
            options.append((_RANGE,))
        return list(options_of(choice(options))) if options else []

    def ranges(self, texts: Iterable[str]) -> list[Body]:
        """Samples have the examples' commonest. Others are accepted unless their ends are plainly out of order."""
        splitter, dash = self._splitter, Literal("-")
        marks = CharClass.of_chars([*self._escape, *splitter.spans.values(), "-"])
        others: list[Body] = []
        for block in _BLOCKS:
            later = span(next(iter(block)), chr(sys.maxunicode))
            others.append((minus(block, marks), dash, minus(later, marks)))
        if self._escape:
            sign = shapes.union([UPPER, LOWER]).complement()  # an escaped letter may be a whole class
            escaped = (Literal(self._escape), *choice([(sign,), *([(_CODE,)] if self.codes else [])]))
            others.append((*escaped, dash, *escaped))
        uses = Counter(u.text for text in texts for u in splitter.split(text) if splitter.is_range(u.text))
        common = [text for text, _ in uses.most_common(_RANGES_SAMPLED)] or [RANGE]
        usual = substitute(choice(others), _CODE.name, choice(self.codes))
        others += ((Literal(text),) for text in uses if not (text in common or shapes.matches(usual, text)))
        return [*((Literal(text),) for text in common), *((*body, UNSAMPLED) for body in others)]


def _characters(texts: Iterable[str]) -> list[Body]:
    """One option for all those of one character, if there are any."""
    singles = [_KINDS.get(text) or CharClass.of_chars(text) for text in texts if len(text) == 1]
    return [one_of(shapes.union(singles))] if singles else []
