"""The conventions of a grammar that the user gives to start from."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gramloom.grammar.model import Grammar, Literal, NonTerminal, walk
from gramloom.induction.lexing.conventions import Conventions
from gramloom.induction.lexing.keywords import fresh_words
from gramloom.parsing.lexing.scanner import Scanner
from gramloom.parsing.lexing.unlexer import Unlexer


def conventions_of(grammar: Grammar, texts: Sequence[str]) -> Conventions:
    """A named token is a value if the texts spell it in several ways."""
    lexer = grammar.lexer
    assert lexer
    literals = {
        symbol.text for rule in grammar.rules for symbol in walk(rule.body) if isinstance(symbol, Literal)
    }
    literals.update(lexer.reserved)
    scanner = Scanner(lexer, literals)
    seen = Counter[tuple[int, str]]()
    for text in texts:
        found = scanner.scan(text)
        seen.update(
            (k, text[s:e])
            for k, s, e in zip(found.kinds.tolist(), found.starts.tolist(), found.ends.tolist())
        )
    variety, unlexer = Counter(kind for kind, _ in seen), Unlexer(scanner)
    names = [rule.name for rule in lexer.rules if rule.role == "token"]
    numbers = {name: scanner.number(NonTerminal(name)) for name in names}
    spellings = {}
    for name, number in numbers.items():
        drawn = min((unlexer.draw(number, random.Random(seed)) for seed in range(9)), key=len)
        is_name = scanner.scan(next(fresh_words())).kinds.tolist()[:1] == [number]
        spellings[name] = "{}" if is_name else drawn
    values = sorted(
        (name for name in numbers if variety[numbers[name]] != 1),
        key=lambda n: (spellings[n] != "{}", -variety[numbers[n]]),
    )
    return Conventions(
        spaces="",
        delimited=list(lexer.rules),
        words=[],
        literals=literals,
        openers=set(lexer.reserved),
        spellings=spellings,
        values=[name for name in values if name not in dict(lexer.same).values()],
        settings=replace(lexer, rules=()),
    )
