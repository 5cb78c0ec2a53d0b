import ast
import random

import pytest

from gramloom import GramloomError, Parser, load_grammar, read_grammar, save_grammar

PYTHON = """grammar P;
e : e '(' e ')' | <assoc=right> e '**' e | '-' e | e ('*' | '%') e | e ('+' | '-') e | e '|' e | 'not' e
  | <assoc=right> e 'if' '(' e ')' 'else' e | '(' e ')' | X ;
X : [a-c] ;  SPACE : ' ' -> skip ;"""


def bracketed(tree, node=0):
    if tree.leaves[node]:
        return tree.labels[node]
    parts = [bracketed(tree, child) for child in tree.children(node)]
    return f"({' '.join(parts)})" if parts[1:] else parts[0]


def expression(rng, size):
    if size < 2:
        return rng.choice("abc")
    form = rng.choice(
        ["{} ** {}", "{} * {}", "{} % {}", "{} + {}", "{} - {}", "{} | {}", "- {}", "({})", "{} ({})"]
    )
    return rng.choice([form] * 8 + ["{} if (not a | b) else {}"]).format(
        *(expression(rng, size // 2) for _ in "ab")
    )


def test_antlr_operators_group_as_pythons_do(tmp_path):
    grammar, rng = read_grammar(PYTHON, "g4"), random.Random(0)
    save_grammar(grammar, tmp_path / "g.gram")
    for parser in Parser(grammar), Parser(load_grammar(tmp_path / "g.gram")):
        for text in [expression(rng, 12) for _ in range(100)]:
            assert ast.dump(ast.parse(bracketed(parser.parse(text)))) == ast.dump(ast.parse(text))


def test_a_loose_operator_may_stand_beside_a_tight_one():
    parser = Parser(read_grammar('%precedence e  e ::= e "*" e | e "+" e | e "?" | "!" e | [0-9]'))
    assert bracketed(parser.parse("1*!2+3")) == "(1 * (! (2 + 3)))"
    assert bracketed(parser.parse("1+2?*3")) == "(((1 + 2) ?) * 3)"
    assert len(parser.parse("!" * 5000 + "1")) == 10_002


@pytest.mark.parametrize("values", ["", "f", "e 0", "e 3", "e right", '"e"'])
def test_a_wrong_directive_is_named(values):
    with pytest.raises(GramloomError, match="line 2: %precedence takes"):
        read_grammar(f'e ::= e "+" e | "1"\n%precedence {values}')
