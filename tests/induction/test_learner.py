from pathlib import Path

import pytest
from reference.grammars import all_strings

from gramloom import GramloomError, Parser, learn, load_grammar, load_samples, read_grammar, sample

EXAMPLES = Path(__file__).parents[2] / "examples"
NESTED = read_grammar('S ::= "(" L ")" | "x" | "<" S "y>"\nL ::= S | L "," S')
POSITIVES = sample(NESTED, 150, length=(1, 25))
NEGATIVES = [text for text in all_strings(4, "(),x") if not Parser(NESTED).accepts(text)]


def agree(learned, target, lengths):
    return all(
        all(Parser(a).accepts_all(sample(b, 500, 1, length=lengths)))
        for a, b in [(learned, target), (target, learned)]
    )


def test_a_nested_language_from_positives_alone():
    events = []
    result = learn(POSITIVES, progress=events.append)
    assert result.stopped == "converged"
    assert agree(result.grammar, NESTED, (1, 60))
    assert len(result.grammar.rules) <= 6
    assert events


def test_the_demo_learns_its_language():
    learned = learn(load_samples(EXAMPLES / "statements.txt")).grammar
    assert agree(learned, load_grammar(EXAMPLES / "statements.gram"), (1, 80))


@pytest.mark.parametrize(
    "limit", [{"max_steps": 0}, {"max_steps": 60}, {"max_steps": 400}, {"time_limit": 0}]
)
def test_a_search_cut_short_is_still_consistent(limit):
    result = learn(POSITIVES, NEGATIVES, **limit)
    assert result.stopped.endswith("limit")
    assert Parser(result.grammar).accepts_all(POSITIVES + NEGATIVES) == [True] * 150 + [False] * len(
        NEGATIVES
    )


def test_ctrl_c_keeps_the_best_so_far():
    events = []

    def interrupt(event):
        events.append(event)
        if len(events) == 6:
            raise KeyboardInterrupt

    result = learn(POSITIVES, NEGATIVES, progress=interrupt)
    assert result.stopped == "interrupted"
    assert Parser(result.grammar).accepts_all(POSITIVES + NEGATIVES) == [True] * 150 + [False] * len(
        NEGATIVES
    )


def test_neither_threads_nor_order_change_the_result():
    one = learn(POSITIVES, max_steps=700, jobs=1)
    assert one.grammar == learn(POSITIVES[::-1], max_steps=700, jobs=2).grammar


def test_a_string_labelled_both_ways_names_both_lines(tmp_path):
    (tmp_path / "s").write_text("1 1 a\n1 1 b\n0 1 a\n")
    with pytest.raises(GramloomError, match=r"line 3: .* valid at .*line 1"):
        learn(load_samples(tmp_path / "s"))


@pytest.mark.parametrize("positives", [[], "abc", [b"abc"], [None]])
def test_bad_examples_are_refused(positives):
    with pytest.raises(GramloomError):
        learn(positives)


def test_sentences_are_taken_as_words():
    english = read_grammar('%tokens words\nS ::= N "sees" N\nN ::= "the" ("cat" | "dog") | N "near" N')
    learned = learn(sample(english, 80, length=(5, 17))).grammar
    assert learned.tokens == "words"
    assert agree(learned, english, (5, 30))


@pytest.mark.parametrize("positives", [[""], ["a"], ["", "a" * 300]])
def test_tiny_samples(positives):
    assert all(Parser(learn(positives).grammar).accepts_all(positives))
