"""New tables that differ from the training table in scale, spelling or format."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gramloom
from gramloom.sklearn import GrammarRegressor

QUICK = {"population": 60, "generations": 4, "jobs": 1}


def train(cells, values):
    Path("t.csv").write_text(
        "a,y\n" + "".join(f"{cell},{value}\n" for cell, value in zip(cells, values)), "utf-8"
    )
    grammar = gramloom.read_grammar('e ::= "a"')
    gramloom.save_model(gramloom.fit_model("t.csv", grammar=grammar, **QUICK).model, "m.json")


@pytest.mark.parametrize(
    ("training", "cell", "message"),
    [
        ("1200 1850 2400 3100", "2.150", "'2.150' in column 'a' reads as 2.15, but may mean 2150"),
        ("0 1850 2400 3100", "2.150", "may mean 2150"),
        ("5% 15% 30% 45%", "20", "'20' in column 'a' reads as 20, but may mean 0.2"),
        ("0.05 0.15 0.3 0.45", "20", "may mean 0.2"),
        ("5 15 30 45", "20%", "may mean 20,"),
        ("$5 $15 $30 $45", "€20", "is in €, and was in $"),
    ],
)
def test_a_cell_on_another_scale_is_refused(training, cell, message, command):
    train(training.split(), [1, 2, 3, 5])
    Path("new.tsv").write_text(f"a\tnote\n{cell}\tx\n", "utf-8")
    status, output, error = command("predict", "m.json", "new.tsv")
    assert (status, output) == (2, "") and "new.tsv, line 2" in error and message in error


def test_a_model_with_no_ranges_is_checked_by_its_medians(command):
    model = Path(__file__).parents[1] / "released" / "evolution" / "formula.json"
    known = next(each for each in gramloom.load_model(model).inputs if each.kind == "number")
    table = pd.read_csv(model.with_name("table.csv")).head(1).assign(**{known.name: f"{known.usual}%"})
    table.to_csv("new.csv", index=False)
    assert f"may mean {known.usual:g}" in command("predict", model, "new.csv")[2]


def test_a_law_extrapolates_with_a_warning(command):
    train([2, 3, 5, 7], [4, 6, 10, 14])
    Path("new.csv").write_text("a\n300\n")
    status, output, remarks = command("predict", "m.json", "new.csv")
    assert (status, output) == (0, "600.0\n") and "well outside its range" in remarks


def test_dates_in_any_spelling(command):
    train([f"2024-03-{day}" for day in (11, 14, 20, 29)], [22, 28, 40, 58])
    Path("new.csv").write_text("a\n15.03.2024\n")
    assert command("predict", "m.json", "new.csv")[:2] == (0, "30.0\n")
    assert gramloom.load_model("m.json").predict(pd.DataFrame({"a": pd.to_datetime(["2024-03-16"])})) == [32]
    Path("new.csv").write_text("a\n15\n")
    assert "held dates in training" in command("predict", "m.json", "new.csv")[2]


@pytest.mark.parametrize(
    ("table", "output", "expected"),
    [
        ("a;=B2\n2,25;-1,5\n", "o.tsv", ["a\t'=B2\tpredicted y", "2,25\t-1,5\t4,5"]),
        ("a;b\n2,25;@x\n", "o.csv", ["a;b;predicted y", "2,25;'@x;4,5"]),
        ("a\tb\n2.25\t+1.5\n", "o.csv", ["a,b,predicted y", "2.25,+1.5,4.5"]),
    ],
)
def test_output_keeps_to_one_convention(table, output, expected, command):
    train([2, 3, 5, 7], [4, 6, 10, 14])
    Path("new.txt").write_text(table)
    assert command("predict", "m.json", "new.txt", "-o", output)[0] == 0
    assert Path(output).read_text().splitlines() == expected
    assert "end the name with .csv" in command("predict", "m.json", "new.txt", "-o", "o.xlsx")[2]


def test_a_frames_model_reads_the_frames_csv(command):
    rng = np.random.default_rng(0)
    days = rng.integers(300, size=40)
    X = pd.DataFrame({"lift": rng.random(40) < 0.5, "sold": pd.to_datetime(days, unit="D")})
    y = 50 * X["lift"] + days
    gramloom.save_model(GrammarRegressor('e ::= "lift + sold"', generations=1).fit(X, y).model_, "m.json")
    X.to_csv("new.csv", index=False)
    np.testing.assert_allclose(list(map(float, command("predict", "m.json", "new.csv")[1].split())), y)


@pytest.mark.parametrize(("n_jobs", "cores"), [(None, 1), (3, 3), (-1, 8), (-2, 7)])
def test_n_jobs_has_joblibs_meanings(n_jobs, cores, monkeypatch):
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 8)
    assert GrammarRegressor(n_jobs=n_jobs)._jobs() == cores
    with pytest.raises(ValueError, match="n_jobs is 0"):
        GrammarRegressor(n_jobs=0).fit([[1], [2], [4]], [1, 2, 3])


def test_the_target_is_named_where_it_was_not_given(command):
    Path("t.csv").write_text(
        "side, m;area, m2\n" + "".join(f"{n},5;{(n + 0.5) ** 2}\n" for n in range(12)).replace(".", ",")
    )
    status, _, remarks = command("evolve", "--data", "t.csv", "--generations", 1)
    assert status == 0 and "'area, m2', as the target" in remarks


def test_words_in_another_letter_case_are_one_value(tmp_path):
    rows = [("Open", "yes"), ("open", "Yes"), ("OPEN", "yes"), ("shut", "no"), ("Shut", "no")] * 8
    (tmp_path / "t.csv").write_text("door,draught\n" + "".join(f"{door},{label}\n" for door, label in rows))
    model = gramloom.fit_model(tmp_path / "t.csv", **QUICK).model
    assert list(model.predict({"door": ["Open", "open", "OPEN", "SHUT"]})) == ["yes", "yes", "yes", "no"]
