import json
import re
from pathlib import Path

import pytest

from gramloom import GramloomError, omphalos
from gramloom.omphalos import Score

RIGHT, WRONG = Score(2, 1, 0, 0), Score(2, 1, 1, 0)


def test_score():
    found = omphalos.score([1, 1, 1, 0, 0], [True, False, False, True, False])
    assert (found.errors, found.solved, found.precision) == (3, False, 0.5)
    assert (found.accuracy, found.recall) == pytest.approx((0.4, 1 / 3))
    assert omphalos.score([0], [0]).to_json()["precision"] is None
    with pytest.raises(GramloomError, match=r"predicted\[1\]: no label"):
        omphalos.score([1, 0], [1, -1])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.txt", "1\n0\n1\n"),
        ("p.txt", "\ufeff1\r\n0 \r\n\r\n1"),
        ("p.txt", "101\n"),
        ("p.json", "[1, 0, 1]"),
        ("p.csv", "Label\nTRUE\nfalse\n1.0\n"),
        ("p.csv", "text,label\na,1\nb,0\nab,1\n"),
        ("p.txt", "3 2\n1 1 a\n0 1 b\n1 2 a b\n"),
    ],
)
def test_label_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert omphalos.load_labels(tmp_path / name).labels == [True, False, True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1\n", "1 labels for 2 test strings"),
        ("1\n0.7\n", "line 2: '0.7' is not a label"),
        ("-1 1 a\n-1 1 b\n", "line 1: no label"),
        ("0 1 b\n1 1 a\n", "keep the test file's order"),
        ("", "has no labels"),
    ],
)
def test_bad_predictions(command, tmp_path, text, cause):
    (tmp_path / "truth.txt").write_text("1 1 a\n0 1 b\n")
    (tmp_path / "mine.txt").write_text(text)
    status, _, err = command("omphalos", "score", "truth.txt", "mine.txt")
    assert (status, cause in err) == (2, True)


def test_the_hardest_problem_solved_wins():
    scores = {
        "many": {"1": RIGHT, "2": RIGHT, "3": WRONG},
        "hard": {"3": RIGHT},
        "also hard": {"3": RIGHT, "2": WRONG},
        "both": {"1": RIGHT, "3": RIGHT},
        "none": {},
    }
    ranks = [standing[:2] for standing in omphalos.rank(scores, ["1", "2", "3"])]
    assert ranks == [(1, "both"), (2, "also hard"), (2, "hard"), (4, "many"), (5, "none")]


def test_command_scores_and_ranks(command, tmp_path):
    for preset, entrant, name in [(1, "ann", "z"), (2, "bob", "y")]:
        folder = omphalos.make(preset, test_size=10).save(tmp_path / "problems" / name)
        (tmp_path / entrant).mkdir()
        (tmp_path / entrant / f"{name}.txt").write_text((folder / "test-labels.txt").read_text())
    (tmp_path / "ann/y.txt").write_text("1" * 10)
    assert command("omphalos", "score", "problems/z", "ann/z.txt")[0] == 0
    status, out, _ = command("omphalos", "score", "problems/y", "ann/y.txt", "--json")
    assert (status, json.loads(out)["false_acceptances"]) == (1, 5)
    # Problem 2 outranks problem 1, though its complexity is lower.
    table = command("omphalos", "score", "problems", "ann", "bob")[1].splitlines()
    assert [line.split() for line in table[1:]] == [["1", "bob", "y", "-"], ["2", "ann", "z", "y", "(5)"]]


def test_one_error_in_many_is_not_rounded_away(command):
    Path("truth.txt").write_text("1\n0\n" * 50_000)
    Path("given.txt").write_text("0\n0\n" + "1\n0\n" * 49_999)
    status, output, _ = command("omphalos", "score", "truth.txt", "given.txt")
    assert status == 1 and re.search(r"accuracy +0.9999\n", output)
