import json
import math
from itertools import product

import numpy as np
import pytest

import gramloom
from gramloom import GramloomError, fit_weights, read_grammar
from gramloom.cli.app import run
from gramloom.induction.fitting.estimation import is_proper
from gramloom.parsing.inside_outside import InsideOutside
from gramloom.runtime.parallel.threads import Threads


def weights(grammar, head=None):
    return [rule.weight for rule in grammar.alternatives[head or grammar.start]]


def probabilities(grammar, texts):
    return np.exp(InsideOutside(grammar, texts).log_probabilities())


def strings(alphabet, longest):
    return ["".join(chars) for n in range(longest + 1) for chars in product(alphabet, repeat=n)]


def test_repeated_examples_set_the_learned_weights():
    grammar = gramloom.learn(["cat"] * 990 + ["dog"] * 10).grammar
    assert probabilities(grammar, ["cat", "dog"]) == pytest.approx([0.99, 0.01])


def test_repeats_take_a_learned_class_apart():
    grammar = gramloom.learn(["a"] * 90 + ["b"] * 6 + ["c"] * 4).grammar
    assert probabilities(grammar, "abc") == pytest.approx([0.9, 0.06, 0.04])


def test_the_batch_agrees_with_one_text_at_a_time():
    grammar = read_grammar('S ::= S S @1 | "a" A @2 | "b" @3\nA ::= "" | S | "a"*')
    texts = [text for text in strings("ab", 5) if text]
    counts = np.random.default_rng(0).integers(1, 4, len(texts)).astype(float)
    parser = InsideOutside(grammar, texts)
    logs, uses = parser.expectation(np.array(parser.plain.probabilities), counts, Threads(1))
    assert logs == pytest.approx([parser.log_probability(text) for text in texts])
    assert uses == pytest.approx(sum(n * parser.expected_uses(text) for n, text in zip(counts, texts)))


def test_hidden_weights_are_recovered():
    rules = 'S ::= A @{} | B @{}\nA ::= "a" A @{} | "b" A @{} | "" @2\nB ::= "a" B @{} | "b" B @{} | "" @2'
    texts = gramloom.sample(read_grammar(rules.format(7, 3, 7, 1, 1, 7)), 4000, weighted=True)
    fitted = fit_weights(read_grammar(rules.format(1, 1, 3, 2, 2, 3)), texts)
    assert weights(fitted) == pytest.approx([0.7, 0.3], abs=0.03)
    assert weights(fitted, "A") == pytest.approx([0.7, 0.1, 0.2], abs=0.03)


def test_smoothing_keeps_an_unused_alternative_possible():
    grammar = read_grammar('S ::= "a" | "b" B\nB ::= "x" @3 | "y" @1')
    fitted = fit_weights(grammar, ["a"] * 9, smoothing=1)
    assert weights(fitted) == [0.9, 0.1]
    assert weights(fitted, "B") == [0.75, 0.25]


def test_parts_get_rules_only_where_the_examples_contradict_them():
    grammar = read_grammar('S ::= ("a" | "b") "c"* "d"? [e-h]')
    texts = [x + "c" * n + "d" + "e" for x in "ab" for n in [0] * 45 + [1] * 5]
    fitted = fit_weights(grammar, texts)
    assert list(fitted.alternatives) == ["S", "S_char", "S_option", "S_list"]
    assert '("a" | "b")' in str(fitted)
    assert probabilities(fitted, ["ade"])[0] == pytest.approx(0.5 / 1.1, rel=0.02)
    assert not gramloom.compare(fitted, grammar).differ
    assert fit_weights(grammar, texts, keep_rules=True) == grammar


def test_probabilities_sum_to_one():
    grammar = read_grammar('S ::= [ab] ("a" | [bc]{1,2})? | ("c" | "a" [a-c])')
    texts = strings("abc", 3)
    assert probabilities(grammar, texts).sum() == pytest.approx(1)
    fitted = fit_weights(grammar, ["abb"] * 200 + ["aa"] * 50 + ["c"] * 300)
    assert probabilities(fitted, texts).sum() == pytest.approx(1, abs=1e-3)
    assert probabilities(fitted, ["abb"])[0] == pytest.approx(200 / 550, rel=0.05)


@pytest.mark.parametrize(
    "rules", ['S ::= "(" S* "," S* ")"', 'S ::= "(,)" | S S S S S S S S | "x" S S S S S']
)
def test_the_fitted_grammar_is_proper(rules):
    assert not is_proper(read_grammar(rules))
    assert is_proper(fit_weights(read_grammar(rules), ["(,)"]))


def test_a_grammar_with_a_lexer():
    grammar = read_grammar('S ::= NAME | "(" S ")"\n%token NAME ::= [a-z]+\n%skip SPACE ::= " "+')
    fitted = fit_weights(grammar, ["abc", "( x )", "y"])
    assert weights(fitted) == [0.75, 0.25]
    assert fitted.lexer == grammar.lexer


def test_rejected_examples(caplog):
    grammar = read_grammar('S ::= "a" | "b"')
    assert weights(fit_weights(grammar, ["a", "x", "b", "a", "a"])) == [0.75, 0.25]
    assert "examples[1]: left out" in caplog.text
    with pytest.raises(GramloomError, match="accepts none"):
        fit_weights(grammar, ["x"])


def test_the_commands(tmp_path, capsys):
    grammar, samples, fitted = (str(tmp_path / name) for name in ("g.gram", "s.txt", "f.gram"))
    (tmp_path / "g.gram").write_text('S ::= "a" | "b"')
    (tmp_path / "s.txt").write_text("a\na\nb\na\nc\n")
    assert run(["fit", grammar, samples, "-o", fitted]) == 0
    capsys.readouterr()
    assert run(["check", fitted, samples, "--log-probability", "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert result["log_probabilities"][1:] == pytest.approx(
        [math.log(0.75), math.log(0.25), math.log(0.75), None]
    )
    assert result["perplexity"] == pytest.approx((0.75**3 * 0.25) ** (-1 / 8))
    run(["check", fitted, samples, "--log-probability"])
    assert capsys.readouterr().out.splitlines()[3:5] == ["-0.287682", "-inf"]
