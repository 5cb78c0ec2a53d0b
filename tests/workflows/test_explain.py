import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gramloom
from gramloom.errors import GramloomError
from gramloom.workflows import tree_graphs as trees

EXAMPLES = Path(__file__).parents[2] / "examples"
LISTS = """%gramloom 1
%tokens words
%start list
list ::= "[" item* "]"
item ::= number | list
number ::= "1" | "20" | "-3"
"""


@pytest.fixture(scope="module")
def grammar(tmp_path_factory):
    path = tmp_path_factory.mktemp("explain") / "lists.gram"
    path.write_text(LISTS)
    return gramloom.load_grammar(path)


def test_a_tree_becomes_objects_and_links(grammar):
    graphs, _, terminals = trees.tree_graphs([gramloom.Parser(grammar).parse("[ -3 [ ] ]")] * 2)
    assert graphs.starts.tolist() == [0, 6, 12]
    np.testing.assert_array_equal(graphs.values[trees.VALUE, :6], [np.nan, np.nan, -3, -3, np.nan, np.nan])
    assert graphs.values[trees.WIDTH, 1:6].tolist() == [10, 2, 2, 3, 3]
    assert graphs.values[trees.NESTING, 1:6].tolist() == [1, 1, 1, 1, 2]
    assert graphs.values[len(trees.ATTRIBUTES) + terminals.index("["), 1:6].tolist() == [1, 0, 0, 0, 1]
    links = [{(a, b) for a, b, label in graphs.links.T.tolist() if label == n and a < 6} for n in range(3)]
    assert links[trees.CHILD] == {(1, 2), (2, 3), (1, 4), (4, 5)}
    assert links[trees.CONTAINS] == links[trees.CHILD] | {(1, 3), (1, 5)}
    assert links[trees.NEXT] == {(2, 4)}


def test_a_node_knows_its_ends_its_place_and_its_twins(grammar):
    graphs, vocabulary, _ = trees.tree_graphs([gramloom.Parser(grammar).parse("[ 1 1 [ 20 ] 20 ]")])

    def of_items(row):
        return graphs.values[row, graphs.values[trees.SYMBOL] == 0].astype(int).tolist()

    assert [vocabulary.attributes[trees.END].categories[n] for n in of_items(trees.END)][1:4] == [
        "'1'",
        "']'",
        "'20'",
    ]
    assert (of_items(trees.FIRST), of_items(trees.LAST)) == ([1, 0, 0, 1, 0], [0, 0, 0, 1, 1])
    assert (of_items(trees.TWIN_SIBLING), of_items(trees.TWIN)) == ([1, 1, 0, 0, 0], [1, 1, 0, 1, 1])


def test_a_repeated_key_is_named_and_drawn():
    grammar = gramloom.read_grammar('map ::= pair ("," pair){0,3}\npair ::= key "=" [0-9]\nkey ::= [a-h]')
    texts = gramloom.sample(grammar, 200, seed=0, weighted=True)
    labels = ["<bad>" if len(set(text[::4])) < len(text[::4]) else "good" for text in texts]
    with ThreadPoolExecutor(2) as pool:
        found = gramloom.explain(grammar, texts, labels, folds=2, executor=pool)
    assert str(found).startswith("Labelled <bad>: a <key> that recurs")
    assert "&lt;bad&gt;</td>" in found._repr_html_()


def test_the_command_names_a_planted_cause(command):
    status, out, _ = command(
        "explain", EXAMPLES / "calls.gram", EXAMPLES / "calls.jsonl", "--json", "--folds", 2
    )
    found = json.loads(out)
    [cause] = found["causes"]
    assert (status, cause["label"], cause["covered"], cause["strays"]) == (0, "0", 80, 0)
    assert "<loop> containing" in cause["description"]
    assert "<argument>" in cause["description"]
    assert found["accuracy"] >= 0.9


def test_two_files_and_inputs_that_do_not_parse(command, grammar, tmp_path):
    texts = [text for text in set(gramloom.sample(grammar, 600, seed=1, weighted=True)) if len(text) < 60]
    (tmp_path / "g.gram").write_text(LISTS)
    (tmp_path / "fail.txt").write_text("".join(f"{t}\n" for t in sorted(texts) if "20 -3" in t) + "[ [\n")
    (tmp_path / "pass.txt").write_text("".join(f"{t}\n" for t in sorted(texts) if "20 -3" not in t))
    status, out, err = command("explain", "g.gram", "pass.txt", "--negative", "fail.txt", "--folds", 2)
    assert status == 0
    assert out.startswith("Labelled 0: an <item>")
    assert "followed by" in out
    assert "rejects some inputs (1 labelled 0), the first being '[ ['" in err


def test_random_labels_have_no_cause(grammar):
    texts, rng = (
        sorted({text for text in gramloom.sample(grammar, 400, seed=1, weighted=True) if len(text) < 60}),
        random.Random(0),
    )
    found = gramloom.explain(grammar, texts, [rng.choice(["pass", "fail"]) for _ in texts], folds=2)
    assert found.causes == []
    assert found.accuracy < 0.65


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [(["[ ]", "[ 1 ]"], [1, 1], "need two labels"), (["[ ]", "]"], [1, 0], "nothing to compare")],
)
def test_nothing_to_compare(grammar, texts, labels, message):
    with pytest.raises(GramloomError, match=message):
        gramloom.explain(grammar, texts, labels)


@pytest.mark.parametrize(("cause", "named"), [("7", False), ("\t", True)])
def test_white_space_is_named_only_where_it_matters(cause, named):
    grammar = gramloom.read_grammar('row ::= (gap digit)+\ngap ::= " " | "\\t" | "  " | ""\ndigit ::= [5-9]')
    texts = gramloom.sample(grammar, 200)
    found = gramloom.explain(grammar, texts, [cause in text for text in texts], label=True, folds=2)
    assert found.accuracy > 0.95 and {each.label for each in found.causes} == {"1"}
    assert ("\\t" in found.causes[0].description) == named
