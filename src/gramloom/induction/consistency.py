"""Making a grammar agree with the examples, as a last resort."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from gramloom.grammar.model import (
    ANY_CHAR,
    NEWLINE,
    START_OF_TEXT,
    Body,
    Grammar,
    Lexer,
    Literal,
    NonTerminal,
    Rule,
    Symbol,
    TokenRule,
    not_before,
    walk,
)
from gramloom.grammar.plain import productive
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.examples import Examples
from gramloom.induction.lexing.conventions import pattern
from gramloom.induction.output.algebra import names_in, rewrite
from gramloom.parsing.lexing.scanner import Scanner
from gramloom.parsing.parser import Parser

LISTED = "any_example"
_WHOLE = "WHOLE_EXAMPLE"
_WORD = r"""[^ \t\n"'()\[\]{}<>,;:=]+"""  # other marks may be a part of a password
_MOST_UNREAD = 100_000  # characters, each of which is a state of the lexer


def listing(examples: Examples) -> Grammar:
    """The grammar of the positives and nothing else."""
    return Grammar(
        tuple(Rule("S", (Literal(text),)) for text in examples.valid_texts), tokens=examples.tokens
    )


def enforced(grammar: Grammar, examples: Examples) -> Grammar:
    """Without the rarest alternatives that negatives need, and with each positive that is then missed spelled out."""
    valid, invalid = examples.valid_texts, examples.invalid_texts
    parser = Parser(grammar)
    while invalid := list(compress(invalid, parser.accepts_all(invalid))):
        rules = [rule for rules in grammar.alternatives.values() for rule in rules]
        uses = Counter(
            n for text in compress(valid, parser.accepts_all(valid)) for n in set(parser.derivation(text))
        )
        rarest = min((n for n in parser.derivation(invalid[0]) if n < len(rules)), key=uses.__getitem__)
        tokens = grammar.lexer.token_names if grammar.lexer else frozenset()
        kept = _productive(rules[:rarest] + rules[rarest + 1 :], tokens)
        if not any(rule.head == grammar.start for rule in kept):
            return listing(examples)
        grammar = replace(grammar, rules=tuple(kept))
        parser = Parser(grammar)
    return with_listed(grammar, rejected(grammar, valid), examples)


def rejected(grammar: Grammar | None, texts: Sequence[str]) -> list[str]:
    if grammar is None:
        return list(texts)
    return [
        text for text, parsed in zip(texts, bounded_parser(grammar, texts).accepts_all(texts)) if not parsed
    ]


def with_listed(grammar: Grammar | None, missed: Sequence[str], examples: Examples) -> Grammar:
    """With the positives that it misses spelled out."""
    if grammar is None or not missed:
        return grammar or listing(examples)
    weight = float(f"{1 / len(examples.positives):.3g}")
    bodies: list[Body] = [(Literal(text),) for text in missed]
    if grammar.lexer:
        literals = {s.text for rule in grammar.rules for s in walk(rule.body) if isinstance(s, Literal)}
        scanner = Scanner(grammar.lexer, literals)
        scans = [scanner.scan(text) for text in missed]
        unread = [text for text, scan in zip(missed, scans) if scan.error is not None]
        if sum(map(len, unread)) > _MOST_UNREAD:
            return listing(examples)
        bodies = [tuple(scanner.kinds[kind] for kind in scan.kinds) for scan in scans if scan.error is None]
        if unread:
            bodies += [(NonTerminal(_WHOLE), *(NEWLINE,) * grammar.lexer.has_lines)] * len(unread)
            grammar = replace(grammar, lexer=_reading_whole(grammar.lexer, unread, bool(examples.negatives)))
        weight = 0
    spelled = (Rule(LISTED, body, weight) for body in bodies)
    if grammar.start == LISTED:
        return replace(grammar, rules=(*grammar.rules, *spelled))
    general = Rule(LISTED, (NonTerminal(grammar.start),))
    return replace(grammar, rules=(general, *spelled, *grammar.rules), start=LISTED)


def _reading_whole(lexer: Lexer, texts: Sequence[str], exact: bool) -> Lexer:
    """With each of these texts, which it cannot cut, as one token. Unless `exact`, any words fit its marks."""
    texts = [text.replace("\r\n", "\n") for text in texts]
    patterns = ((*((Literal(text),) if exact else _wordless(text)), not_before(ANY_CHAR)) for text in texts)
    priority = 1 + max((rule.priority for rule in lexer.rules), default=0)
    rules = (TokenRule(_WHOLE, body, after=(START_OF_TEXT,), priority=priority) for body in patterns)
    return replace(lexer, rules=(*lexer.rules, *rules))


def _wordless(text: str) -> Body:
    """The text with any words in place of its own, which may be private."""
    word = pattern(_WORD)
    parts = enumerate(re.split(f"({_WORD})", text))
    return tuple(symbol for at, part in parts if part for symbol in (word if at % 2 else (Literal(part),)))


def without_listed(grammar: Grammar) -> Grammar | None:
    """Less the examples that it spells out, which are slow to build a parser for. None if it has nothing else."""
    if all(len(rule.body) == 1 and isinstance(rule.body[0], Literal) for rule in grammar.rules):
        return None
    if grammar.start != LISTED:
        return grammar
    if all(rule.head == LISTED for rule in grammar.rules):
        return None
    (start,) = names_in(grammar.rules[0].body)
    return replace(grammar, rules=tuple(rule for rule in grammar.rules if rule.head != LISTED), start=start)


def united(kept: Grammar, added: Grammar) -> Grammar:
    """The sentences of both. The first keeps its names."""
    taken = set(kept.alternatives)

    def fresh(name: str) -> str:
        while name in taken:
            name = f"more_{name}"
        taken.add(name)
        return name

    start, names = fresh("start"), {name: fresh(name) for name in added.alternatives}

    def renamed(symbol: Symbol) -> Body:
        return (NonTerminal(names[symbol.name]) if isinstance(symbol, NonTerminal) else symbol,)

    choice = [Rule(start, (NonTerminal(name),)) for name in (kept.start, names[added.start])]
    others = [Rule(names[rule.head], rewrite(rule.body, renamed), rule.weight) for rule in added.rules]
    return replace(kept, rules=(*choice, *kept.rules, *others), start=start)


def _productive(rules: list[Rule], tokens: frozenset[str]) -> list[Rule]:
    needs = [(rule.head, [name for name in names_in(rule.body) if name not in tokens]) for rule in rules]
    heads = productive(needs)
    return [rule for rule, (_, names) in zip(rules, needs) if heads.issuperset(names)]
