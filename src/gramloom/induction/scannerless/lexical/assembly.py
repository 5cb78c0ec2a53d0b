"""What learning a format takes with an oracle and without one: tokens as terminals, and heeding the negatives."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, compress

from gramloom.grammar.model import Body, Grammar, Literal, NonTerminal, Symbol
from gramloom.induction.corpus import Corpus
from gramloom.induction.output.algebra import Definitions, choice, substitute
from gramloom.induction.output.shapes import exactly, matches
from gramloom.induction.output.simplification import restructure
from gramloom.induction.presentation import definitions
from gramloom.induction.rules import Rules, is_terminal
from gramloom.induction.scannerless.incremental.conjecture import Conjecture
from gramloom.induction.scannerless.lexical.patterns import infer
from gramloom.induction.scannerless.lexical.slots import SlotGrammar
from gramloom.induction.scannerless.lexical.tokens import PAIRED, Token, TokenClass, TokenStream
from gramloom.parsing.parser import Parser
from gramloom.runtime.budget import BudgetSpentError

_MOST_SPELLED = 5_000  # tokens


def with_slots(rules: Rules, corpus: Corpus[Token], gaps: bool) -> SlotGrammar:
    classes = {
        f"class {n}": token for n, token in enumerate(corpus.vocabulary) if isinstance(token, TokenClass)
    }
    names = {token: NonTerminal(name) for name, token in classes.items()}

    def symbol(terminal: str) -> Symbol:
        token = corpus.token(terminal)
        return Literal(token) if isinstance(token, str) else names[token]

    brackets = corpus.brackets.mapped(symbol)
    plain = definitions(dict.fromkeys(_affordable(rules).rules, 1.0), symbol)
    shaped = restructure(plain, brackets, [names[PAIRED]] if PAIRED in names else [])
    numerals: list[Symbol] = [
        Literal("0"),
        *(name for token, name in names.items() if token.kind == "digits"),
    ]
    return SlotGrammar(_without_numeral_rules(shaped, numerals), classes, gaps)


def _without_numeral_rules(rules: Definitions, numerals: Sequence[Symbol]) -> Definitions:
    """Each use of a choice between kinds of numeral gets slots of its own, as it may have its own range."""
    for name in list(rules)[1:]:
        if all(len(body) == 1 and body[0] in numerals for body in rules[name]):
            either = choice(rules[name])
            rules = {
                head: [substitute(b, name, either) for b in rules[head]] for head in rules if head != name
            }
    return rules


def _affordable(rules: Rules) -> Conjecture:
    """Slots for every example that a search cut short has spelled out would take longer than the search did."""
    spelled = sorted((rule for rule in rules if all(map(is_terminal, rule[1:]))), key=len)
    dropped = {rule for rule, total in zip(spelled, accumulate(map(len, spelled))) if total > _MOST_SPELLED}
    conjecture = Conjecture.of({rule: count for rule, count in rules.items() if rule not in dropped})
    if dropped and not conjecture.rules:
        raise BudgetSpentError
    return conjecture


def accepted(grammar: Grammar, texts: Sequence[str]) -> list[str]:
    return list(compress(texts, Parser(grammar).accepts_all(texts))) if texts else []


def narrow(
    slotted: SlotGrammar,
    patterns: dict[str, Body],
    negatives: Iterable[TokenStream],
    positives: Iterable[TokenStream],
) -> list[TokenStream]:
    """Tighten the patterns that let these negatives in. Returns the negatives whose fault is in their structure."""
    valid, structural = {stream.tokens for stream in positives}, []
    strict = {
        name: infer(slot.token, slot.values, True) for name, slot in slotted.slots.items() if slot.values
    }
    for stream in negatives:
        uses = [(name, stream.pieces[place]) for name, place, _ in slotted.uses(stream)]
        if not all(matches(patterns[name], value) for name, value in uses):
            continue
        uses = [(name, value) for name, value in uses if name in strict]
        if odd := [name for name, value in uses if not matches(strict[name], value)]:
            name = max(odd, key=lambda name: slotted.slots[name].values.total())
            patterns[name] = strict[name]
        elif stream.tokens not in valid:
            structural.append(stream)
        elif odd := [name for name, value in uses if value not in slotted.slots[name].values]:
            name = min(
                odd, key=lambda name: len(slotted.slots[name].values) / slotted.slots[name].values.total()
            )
            patterns[name] = exactly(slotted.slots[name].values)
    return structural
