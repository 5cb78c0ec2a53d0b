"""What a checkpoint records of a grammar and a fitness, so that it can refuse others.

Stored checkpoints hold fingerprints of the texts that are spelled out here, so those texts never change, whatever
the classes and attributes come to be called.
"""

from collections.abc import Iterable, Mapping
from typing import Any, assert_never

from gramloom.formats.checkpoint import fingerprint
from gramloom.grammar.model import CharClass, Grammar, Group, Literal, NonTerminal, Repeat, Symbol


def grammar_identity(grammar: Grammar) -> str:
    rules = ", ".join(f"({rule.head!a}, {_body(rule.body)}, {rule.weight!a})" for rule in grammar.rules)
    return fingerprint(f"[{rules}]".encode(), grammar.start, grammar.tokens, grammar.marks)


def fitness_identity(name: str, setup: Mapping[str, Any]) -> dict[str, Any]:
    """The description of an evaluator. `setup` holds numbers, texts and arrays, under keys that never change."""
    parts = [part for key in sorted(setup) for part in (key, setup[key])]
    return {"the fitness": name, "the fitness's setup": fingerprint(*parts)}


def _symbol(symbol: Symbol) -> str:
    match symbol:
        case NonTerminal(name):
            return f"NonTerminal(name={name!a})"
        case Literal(text):
            return f"Literal(text={text!a})"
        case CharClass(ranges):
            return f"CharClass(ranges={ranges!a})"
        case Group(options):
            return f"Group(options={_tuple(map(_body, options))})"
        case Repeat(item, minimum, maximum):
            return f"Repeat(item={_symbol(item)}, least={minimum}, most={maximum})"
        case _:
            assert_never(symbol)


def _body(symbols: Iterable[Symbol]) -> str:
    return _tuple(map(_symbol, symbols))


def _tuple(items: Iterable[str]) -> str:
    texts = list(items)
    return f"({texts[0]},)" if len(texts) == 1 else f"({', '.join(texts)})"
