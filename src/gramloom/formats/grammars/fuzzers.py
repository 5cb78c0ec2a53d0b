"""The JSON grammars of two fuzzers: The Fuzzing Book's and AFL++'s Grammar-Mutator."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.syntax import rename, snake_case
from gramloom.grammar.left_recursion import without_left_recursion
from gramloom.grammar.model import CharClass, Grammar, Literal, NonTerminal, Rule, Symbol
from gramloom.grammar.notation import Notation
from gramloom.grammar.rewriting import (
    ASCII,
    common,
    join_literals,
    large_classes,
    listed,
    map_symbols,
    narrow_classes,
    without_barren,
    without_unreachable,
)
from gramloom.grammar.words_to_characters import spell_words

log = logging.getLogger(__name__)

# fuzzingbook takes such text for a name, and has no escape.
_FALSE_NAME = re.compile(r"<(?=[^<> ]*>)")
_NAME = re.compile(r"(<[^<> ]*>)")
_ADVICE = 'a rule looks like: "<start>": ["a<start>", "b"]'


def read_fuzzer_json(text: str, source: str) -> Grammar:
    """Either fuzzer's file: an alternative is a string in The Fuzzing Book's, and a list in Grammar-Mutator's."""
    try:
        table = json.loads(text)
    except json.JSONDecodeError as error:
        raise GramloomError(
            f"this is not JSON ({error.msg}); correct it", Place(source, error.lineno)
        ) from None
    if not isinstance(table, dict) or not all(isinstance(options, list) for options in table.values()):
        raise GramloomError(f"this is no fuzzer's grammar; {_ADVICE}", Place(source))

    def name(written: str) -> str:
        return written.removeprefix("<").removesuffix(">")

    rules = []
    for head, options in table.items():
        for option in options:
            match option:
                # fuzzingbook may add settings, which only steer it.
                case str(written) | [
                    str(written),
                    dict(),
                ]:
                    parts = [(part, bool(at % 2)) for at, part in enumerate(_NAME.split(written))]
                case list() if all(isinstance(part, str) for part in option):
                    parts = [(part, part in table) for part in option]
                case _:
                    raise GramloomError(
                        f"{head} has the alternative {option!r:.40}; {_ADVICE}", Place(source)
                    )
            body = (NonTerminal(name(part)) if named else Literal(part) for part, named in parts if part)
            rules.append(Rule(name(head), join_literals(body)))
    return Grammar(tuple(rules), "start" if "<start>" in table else "", source=source)


def write_fuzzingbook(grammar: Grammar) -> str:
    grammar = listed(_narrowed(without_unreachable(spell_words(grammar))))
    names = _names(grammar)

    def show(symbol: Symbol) -> str:
        return _FALSE_NAME.sub("<less-than>", symbol.text) if isinstance(symbol, Literal) else names[symbol]

    rules = {"<start>": [names[NonTerminal(grammar.start)]]}
    for head, options in grammar.alternatives.items():
        bodies = ("".join(map(show, join_literals(rule.body))) for rule in options)
        rules[names[NonTerminal(head)]] = list(dict.fromkeys(bodies))
    if any("<less-than>" in body for bodies in rules.values() for body in bodies):
        rules["<less-than>"] = ["<"]
    return _dump(rules)


def write_grammar_mutator(grammar: Grammar) -> str:
    """It builds an ANTLR parser from the file, so there is no left recursion, and each terminal is one character."""
    grammar = listed(without_left_recursion(_in_ascii(spell_words(grammar))))
    grammar = replace(grammar, rules=tuple(map(_turned_right, grammar.rules)))
    names = _names(grammar)
    rules = {"<start>": [[names[NonTerminal(grammar.start)]]]}
    for head, options in grammar.alternatives.items():
        rules[names[NonTerminal(head)]] = [
            [
                part
                for symbol in rule.body
                for part in (symbol.text if isinstance(symbol, Literal) else [names[symbol]])
            ]
            for rule in options
        ]
    return _dump(rules)


def _in_ascii(grammar: Grammar) -> Grammar:
    """Grammar-Mutator counts characters as bytes, so it would cut any other character short."""
    lost = []

    def keep(symbol: Symbol) -> Symbol:
        kept = symbol
        if isinstance(symbol, CharClass) and symbol.ranges[-1][1] > 127:
            kept = common(symbol, ASCII)
        elif isinstance(symbol, Literal) and not symbol.text.isascii():
            kept = CharClass(())
        if kept != symbol:
            lost.append(Notation().symbol(symbol))
        return kept

    rules = without_barren(map_symbols(grammar, keep).rules)
    if not any(rule.head == grammar.start for rule in rules):
        message = (
            f"Grammar-Mutator can write only ASCII, and every sentence needs more, such as {lost[0]:.40}"
        )
        raise GramloomError(f"{message}; use --format fuzzingbook", Place(grammar.source))
    if lost:
        log.warning(
            "Grammar-Mutator can write only ASCII, so it gets no other text of %.80s", ", ".join(lost)
        )
    return replace(grammar, rules=rules)


def _turned_right(rule: Rule) -> Rule:
    """The only left recursion here is that of repetitions, where `x* x` is `x x*`."""
    return (
        replace(rule, body=rule.body[1:] + rule.body[:1])
        if rule.body[:1] == (NonTerminal(rule.head),)
        else rule
    )


def _narrowed(grammar: Grammar) -> Grammar:
    for chars in large_classes(grammar):
        shown = Notation().symbol(chars)
        log.warning(
            "this format cannot list all of %.40s, so the fuzzer will draw only its ASCII text", shown
        )
    return narrow_classes(grammar)


def _names(grammar: Grammar) -> dict[Symbol, str]:
    return {
        NonTerminal(old): f"<{new}>"
        for old, new in rename(grammar.alternatives, snake_case, ["start"]).items()
    }


def _dump(rules: Mapping[str, Sequence[object]]) -> str:
    lines = [f"  {json.dumps(head)}: {json.dumps(bodies)}" for head, bodies in rules.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"
