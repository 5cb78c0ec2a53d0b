import json
import shutil
from pathlib import Path

import pytest

TRAINS = Path(__file__).parents[2] / "examples" / "trains"


def test_cv_reports_and_draws(command, tmp_path):
    status, out, err = command("still", "cv", TRAINS, "--folds", 3, "--json", "--plot", "grid.svg")
    result = json.loads(out)
    assert (status, len(result["fold_accuracies"]), sum(map(sum, result["confusion"]))) == (0, 3, 60)
    assert result["accuracy"] >= 0.9
    assert "cars.weight" in err
    assert "<svg" in (tmp_path / "grid.svg").read_text()


def test_fit_predict_and_explain(command, tmp_path):
    status, out, _ = command("still", "fit", TRAINS, "-o", "m.json", "--role", "weight=ignore")
    assert status == 0
    assert "% covers 30 of the 30 in class east, and 0 of the 30 others" in out
    new = shutil.copytree(TRAINS, tmp_path / "new")
    (new / "trains.csv").write_text("train\n" + "".join(f"t{n}\n" for n in range(1, 61)))
    lines = command("still", "predict", "m.json", new)[1].splitlines()
    assert [line.split("\t")[:2] for line in lines[:2]] == [["t1", "east"], ["t2", "west"]]
    found = json.loads(command("still", "explain", "m.json", new, "t1", "--json")[1])
    assert found["rule"]["covered"] == {"east": 30, "west": 0}
    assert "behind(" in found["rule"]["clause"]
    status, _, err = command("still", "explain", "m.json", new, "t100")
    assert status == 2
    assert "no example named 't100'" in err


def test_fit_needs_no_file_to_print_its_clauses(command, tmp_path):
    status, out, err = command("still", "fit", TRAINS)
    assert (status, list(tmp_path.iterdir())) == (0, [])
    assert "% covers 30 of the 30 in class east" in out and "-o FILE" in err


def test_the_sources_method_and_balanced_classes(command):
    assert command("still", "fit", TRAINS, "-o", "m.json", "--paper", "--balanced", "--json")[0] == 0
    found = json.loads(command("still", "explain", "m.json", TRAINS, "t1", "--json")[1])
    assert len({round(each["share"], 9) for each in found["neighbours"]}) == 1
    assert "either it or the views" in command("still", "cv", TRAINS, "--paper", "--view", "forest")[2]


def test_a_compressed_model_can_be_read(command):
    assert command("still", "fit", TRAINS, "-o", "m.json.gz")[0] == 0
    assert command("still", "predict", "m.json.gz", TRAINS)[0] == 0


def test_an_input_is_not_overwritten(command, tmp_path):
    data = shutil.copytree(TRAINS, tmp_path / "data")
    status, _, err = command("still", "fit", data, "-o", data / "cars.csv")
    assert (status, (data / "cars.csv").read_text()) == (2, (TRAINS / "cars.csv").read_text())
    assert "also an input" in err


@pytest.mark.parametrize(
    "line", [["cv", TRAINS, "--plot", "no/grid.png"], ["fit", TRAINS, "-o", "no/m.json"]]
)
def test_an_output_is_checked_before_the_run(command, line):
    status, out, err = command("still", *line)
    assert (status, out, "Roles" in err, "its folder does not exist" in err) == (2, "", False, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "does not exist"),
        ([TRAINS, "--folds", 1], "give 2 to 60"),
        ([TRAINS, "--folds", "part"], "no column named 'part'"),
        ([TRAINS, "--target", "colour"], "no table has a column named 'colour'"),
        ([TRAINS, "--role", "weight"], "write NAME=ROLE"),
        ([TRAINS, "--role", "weight=heavy"], "not a role"),
        ([TRAINS, "--plot", "grid.txt"], "must end with .png"),
    ],
)
def test_bad_arguments_are_named(command, arguments, message):
    status, out, err = command("still", "cv", *arguments)
    assert (status, out) == (2, "")
    assert message in err
