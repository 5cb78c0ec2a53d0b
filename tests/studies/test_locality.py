import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from reference.tree_distance import forest_distance, nested

import gramloom
from gramloom.studies.tree_distance import Shape, distance

ARITIES = np.array([0, 0, 0, 1, 2, 3])


def random_derivation(rng):
    derivation, pending = [], 1
    while pending:
        derivation.append(rng.randrange(6 if len(derivation) < 8 else 3))
        pending += ARITIES[derivation[-1]] - 1
    return derivation


def test_distance_agrees_with_the_definition():
    rng = random.Random(0)
    for _ in range(200):
        pair = random_derivation(rng), random_derivation(rng)
        expected = forest_distance(*((nested(each, ARITIES),) for each in pair))
        assert distance(*(Shape.of(np.array(each), ARITIES) for each in pair)) == expected


@pytest.mark.parametrize("paper", [False, True])
def test_figures_that_can_be_worked_out(paper):
    """Four choices in a row, of two each. Half of all other codons, and of all regrown leaves, pick the same."""
    grammar = gramloom.read_grammar('s ::= b b b b\nb ::= "0" | "1"')
    found = {drift[:2]: drift for drift in gramloom.locality(grammar, mutations=2, programs=400, paper=paper)}
    for method in ("sge", "dsge"):
        assert (found[method, 1].unchanged, found[method, 1].mean) == (0, 1)
        assert found[method, 1].relative == pytest.approx(2 / (1 + 5 + 5))
        assert found[method, 2].unchanged == pytest.approx(1 / 4, abs=0.07)
    assert found["ge", 1].unchanged == pytest.approx(127 / 255, abs=0.08)
    assert found["ge", 1].changed_mean == 1
    assert found["random", 1].unchanged == pytest.approx(1 / 16, abs=0.04)
    if paper:
        assert found["cfggp", 1].unchanged == pytest.approx(1 / 2, abs=0.08)


def test_a_grammar_with_no_choice_never_changes():
    found = gramloom.locality(gramloom.read_grammar('s ::= "a"'), mutations=2, programs=3)
    assert {(drift.unchanged, drift.invalid, drift.mean) for drift in found} == {(1, 0, 0)}


@pytest.mark.filterwarnings("error")
def test_any_name_can_be_drawn(tmp_path):
    pytest.importorskip("matplotlib")
    drifts = gramloom.locality(gramloom.read_grammar("s ::= [a-c]+"), mutations=2, programs=3)
    gramloom.save_locality({"文法\x1b": drifts}, tmp_path)
    assert "文法\ufffd" in "".join(ElementTree.parse(tmp_path / "locality.svg").getroot().itertext())


def test_the_command_writes_a_table_and_a_page(command, tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "<b>$a$.gram").write_text('s ::= [a-c] | "(" s+ ")"')
    line = (
        "study",
        "locality",
        "<b>$a$.gram",
        "--problems",
        "ant",
        "--programs",
        9,
        "--mutations",
        3,
        "-o",
        "out",
    )
    status, output, _ = command(*line, "--json")
    assert status == 0 and [len(found) for found in json.loads(output).values()] == [15, 15]
    assert len((tmp_path / "out/locality.csv").read_text().splitlines()) == 31
    page = (tmp_path / "out/locality.html").read_text()
    assert "<b>" not in page and page.count("&lt;b&gt;$a$.gram") == 2
    status, _, errors = command(*line)
    assert status == 2 and "--overwrite" in errors
