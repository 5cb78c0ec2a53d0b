import random

import pytest
from reference.grammars import all_strings

from gramloom import GramloomError, Parser, read_grammar
from gramloom.grammar.model import Literal, NonTerminal
from gramloom.grammar.notation import show_rules
from gramloom.induction.brackets import Brackets
from gramloom.induction.output.finish import as_grammar, finish
from gramloom.induction.output.simplification import restructure

BRACKETS = Brackets({Literal("("): Literal(")"), Literal("["): Literal("]")})


def tidied(text, tokens="chars"):
    plain = {head: [rule.body for rule in rules] for head, rules in read_grammar(text).alternatives.items()}
    return show_rules(finish(restructure(plain, BRACKETS), tokens, [], {}), weights=False)


def test_random_grammars_keep_their_language():
    rng, strings, checked = random.Random(0), list(all_strings(5, "a()")), 0
    symbols = [*map(Literal, "aa()"), *map(NonTerminal, "SSABC")]
    for _ in range(400):
        rules = {
            head: [
                tuple(rng.choices(symbols, k=rng.choice([0, 1, 1, 2, 2, 3, 4])))
                for _ in range(rng.randint(1, 4))
            ]
            for head in "SABC"
        }
        try:
            before = Parser(as_grammar(rules))
        except GramloomError:
            continue
        after = Parser(finish(restructure(rules, BRACKETS), "chars", [], {}))
        assert after.accepts_all(strings, 1) == before.accepts_all(strings, 1), (
            f"{before.grammar}\n\n{after.grammar}"
        )
        checked += 1
    assert checked > 150


@pytest.mark.parametrize("lists", ['L "," L | S', 'L "," S | S', 'S "," L | S'])
def test_a_list_is_a_repetition(lists):
    shown = tidied(f'S ::= "x" | "(" ")" | "(" L ")"\nL ::= {lists}')
    assert shown == 'term ::= "x" | "(" (term ("," term)*)? ")"'


def test_brackets_meet_in_one_rule():
    assert '"(" term+ ")"' in tidied('S ::= "x" | A ")"\nA ::= "(" S | A S')


def test_a_list_of_statements_is_unambiguous():
    grammar = read_grammar(tidied('S ::= S ";" S | "while " S | "do " S | "x" | "y"'))
    assert Parser(grammar).count("while x;do y;x;x") == 1


def test_a_long_run_is_written_once():
    shown = tidied('S ::= "a connection refused;" S "1" | "bb" S "the connection refused;" | "c"')
    assert shown.count("connection refused") == 1
