"""Several objectives, a fitness that changes, limits on single non-terminals, and program synthesis."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import gramloom
from gramloom.evolution import nsga2
from gramloom.evolution.evaluators.base import Scores

DIGITS = gramloom.read_grammar('v ::= n " " n " " n\nn ::= "0." [0-9] [0-9]')


def zdt1(text):
    x, *others = map(float, text.split())
    g = 1 + 9 * sum(others) / len(others)
    return x, g * (1 - math.sqrt(x / g))


def dominates(a, b):
    return all(x <= y for x, y in zip(a, b)) and tuple(a) != tuple(b)


def test_the_ranking_goes_front_by_front():
    rng = np.random.default_rng(0)
    for _ in range(30):
        values = np.unique(rng.integers(6, size=(25, 3)), axis=0).astype(float)
        scores = Scores(values.sum(1), values.sum(1), values.view(np.float32))
        depths, left = {}, set(range(len(values)))
        while left:
            front = {i for i in left if not any(dominates(values[j], values[i]) for j in left)}
            depths |= dict.fromkeys(front, len(depths))
            left -= front
        assert [depths[at] for at in nsga2.ranking(scores, np.ones(len(values)))] == sorted(depths.values())


def test_the_front_is_exact_undominated_and_near_the_true_one(tmp_path):
    result = gramloom.evolve(DIGITS, zdt1, objectives=2, population=100, generations=60)
    points = [each.objectives for each in result.pareto_front]
    assert points == [zdt1(each.text) for each in result.pareto_front] == sorted(points)
    assert len(points) > 50 and not any(dominates(a, b) for a in points for b in points)
    assert np.median([y - (1 - math.sqrt(x)) for x, y in points]) < 1e-9
    assert "<svg" in result._repr_html_()
    for generations in (20, 60):
        again = gramloom.evolve(
            DIGITS, zdt1, objectives=2, population=100, generations=generations, checkpoint=tmp_path / "c"
        )
    assert again.pareto_front == result.pareto_front


def test_objectives_on_the_command_line(command):
    Path("w.gram").write_text("w ::= [ab]{3}")
    Path("f.py").write_text("def f(text):\n    return text.count('a'), text.count('b')")
    line = (
        "evolve",
        "w.gram",
        "--fitness",
        "f.py:f",
        "--jobs",
        1,
        "--generations",
        2,
        "--maximize",
        "--objectives",
    )
    rows = [row.split("\t") for row in command(*line, 2)[1].splitlines()]
    assert [row[:2] for row in rows] == [["3", "0"], ["2", "1"], ["1", "2"], ["0", "3"]]
    assert "one for each of the 3 objectives" in command(*line, 3)[2]


def test_a_fitness_may_ask_for_the_generation(command):
    Path("n.gram").write_text("n ::= [0-9]")
    Path("f.py").write_text("def f(text, generation):\n    return abs(int(text) - generation) + generation")
    line = "evolve n.gram --fitness f.py:f --jobs 1 --generations 4 --population 200 --json"
    found = json.loads(command(*line.split())[1])
    assert (found["best"], found["fitness"]) == ("4", 4)


@pytest.mark.parametrize("method", ["sge", "dsge"])
def test_each_non_terminal_may_have_its_own_limit(method):
    grammar = gramloom.read_grammar('s ::= a b\na ::= "a" a | ""\nb ::= "b" b | ""')
    limits = {"recursion": 6, "recursion_of": {"a": 2}}
    assert gramloom.evolve(grammar, len, method, maximize=True, generations=30, **limits).best == "aabbbbbb"
    with pytest.raises(gramloom.GramloomError, match="'s' is not a non-terminal that recurs"):
        gramloom.evolve(grammar, len, method, recursion_of={"s": 1})


LOOPS = """
<program> ::= 'res0 = 0\\n'<loop>
<loop> ::= 'loopBreak% = 0\\nwhile '<test>':{:\\n'<body>'\\nif loopBreak% > loopBreakConst or stop.value:{:\\nbreak\\n:}loopBreak% += 1\\n:}'
<body> ::= <step>'\\nin0 -= 1'|'for forCounter% in saveRange(0, 1):{:\\n'<step>'\\n:}in0 -= 1'
<test> ::= 'in0 > 0'|'True'|'False'
<step> ::= 'res0 += in0'|'res0 = (res0 + 2) * (res0 + 2)'|'res0 += 1'
"""  # noqa: E501


def test_programs_with_ponyge2s_loops_are_synthesised(command):
    Path("loops.bnf").write_text(LOOPS)
    Path("Train.txt").write_text("inval = [[0],[1],[4],[10]]\noutval = [[0],[1],[10],[55]]\n")
    line = "evolve loops.bnf --cases Train.txt --population 40 --generations 2 --jobs 1 --json"
    found = json.loads(command(*line.split())[1])
    assert found["stopped"] == "solved" and found["failures"] and "%" not in found["best"]
    assert gramloom.CaseFitness([([100], [5050]), ([3], [7])]).wrong_cases(found["best"]) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.csv", 'word,items,expected\nab,"[1, 2]",abab\nxyz,[7],xyz\n'),
        (
            "c.jsonl",
            '{"word": "ab", "output1": "abab", "items": [1, 2]}\n{"word": "c", "output1": "", "items": []}',
        ),
    ],
)
def test_cases_with_names(name, text, command):
    Path(name).write_text(text)
    Path("e.gram").write_text('e ::= ("word" | "items") " * " ("1" | "2" | "len(in1)" | "len(word)")')
    line = "evolve", "e.gram", "--cases", name, "--population", 40, "--generations", 1, "--jobs", 1
    assert command(*line)[:2] == (0, "word * len(in1)\n")


def test_a_file_of_cases_is_never_run(tmp_path):
    (tmp_path / "c.txt").write_text(f"inval = [[open({str(tmp_path / 'ran')!r}, 'w')]]\noutval = [[1]]")
    with pytest.raises(gramloom.GramloomError, match="plain values"):
        gramloom.CaseFitness(tmp_path / "c.txt")
    assert not (tmp_path / "ran").exists()
