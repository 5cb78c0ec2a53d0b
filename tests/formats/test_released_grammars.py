"""Files that version 0.1.0 wrote."""

from pathlib import Path

import pytest

from gramloom import Parser, compare, load_grammar, load_samples, omphalos

RELEASED = Path(__file__).parents[1] / "released"


def test_a_gram_file_keeps_all_that_it_held():
    grammar = load_grammar(RELEASED / "grammars/chars.gram")
    assert (grammar.start, grammar.tokens, grammar.marks) == ("list", "chars", ("indentation",))
    assert [rule.weight for rule in grammar.alternatives["an item"]] == [3, 0.5, 1, 1, 1]
    assert Parser(grammar).accepts_all(["[12,'a b',[é\t]]", "[,]", "[1,2,3,4]"]) == [True, True, False]


@pytest.mark.parametrize("extension", ["gram", "lark", "bnf", "pcfg"])
def test_a_grammar_of_words_keeps_its_language(extension):
    grammar = load_grammar(RELEASED / f"grammars/words.{extension}")
    assert Parser(grammar).accepts_all(["while ( x < 1 ) { n = 0 ; }", "x=1;"]) == [True, False]
    assert not compare(grammar, load_grammar(RELEASED / "grammars/words.gram"), max_strings=200).differ


def test_a_problem_folder_is_scored_and_ranked(tmp_path):
    problem = RELEASED / "problems/tiny"
    parser, train = Parser(load_grammar(problem / "target.cfg")), load_samples(problem / "train.txt")
    assert parser.accepts_all(train.texts) == train.labels
    verdicts = parser.accepts_all(load_samples(problem / "test.txt").texts)
    (tmp_path / "tiny.txt").write_text("".join(f"{verdict:d}\n" for verdict in verdicts))
    assert omphalos.rank_folders(problem.parent, [tmp_path])[0].solved == ("tiny",)
