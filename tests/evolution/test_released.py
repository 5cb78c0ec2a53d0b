"""Models and checkpoints that versions 0.1.0 and 0.2.0 wrote."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

import gramloom


@pytest.fixture(autouse=True)
def files(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released" / "evolution", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("model", "first", "score"),
    [
        ("formula", [464.2945, 324.739], {"r2": 0.99916975}),
        ("classes", ["north", "south"], {"accuracy": 2 / 3}),
        ("network", ["north", "south"], {"accuracy": 0.9}),
    ],
)
def test_a_model_predicts_as_it_did_and_is_saved_whole(model, first, score, command):
    found = json.loads(command("predict", f"{model}.json", "table.csv", "--json")[1])
    assert found.pop("predictions")[:2] == first
    assert found == pytest.approx(score)
    gramloom.save_model(gramloom.load_model(f"{model}.json"), "again.json")
    assert json.loads(Path("again.json").read_text()) == json.loads(Path(f"{model}.json").read_text())


@pytest.mark.parametrize(
    ("name", "line", "generations", "fitness"),
    [
        (
            "formula",
            "--data table.csv --target rent --population 20",
            4,
            0.028702,
        ),  # 0.031595 before constants had several starts
        ("network", "--data table.csv --target district --network --population 6", 1, 0.549324),
        (
            "function",
            "words.gram --fitness fitness.py:distance --method dsge --population 10",
            2,
            61.1111,
        ),
        ("ant", "--problem ant --method ge --population 10", 2, 78),
        ("parity", "--problem parity5 --method sge --population 6", 2, 16),
    ],
)
def test_a_checkpoint_gives_its_result_and_goes_on(name, line, generations, fitness, command):
    def run(generations):
        words = *line.split(), "--generations", generations, "--checkpoint", f"{name}.ckpt", "--json"
        status, output, remarks = command("evolve", *words)
        assert status == 0 and "resuming" in remarks, remarks
        return json.loads(output)

    before, after = run(generations), run(3 * generations)
    assert before["fitness"] == pytest.approx(fitness, rel=1e-3)
    assert after["evaluations"] > before["evaluations"]
    assert after["history"][0] == before["history"][0]


def test_a_study_keeps_its_runs_and_takes_more_seeds(command):
    options = {"population": 10, "generations": 2, "checkpoint": "study.ckpt"}
    runs = gramloom.study(["ge", "cfggp"], ["quartic"], 3, **options).cells["quartic"]["ge"]
    assert len(runs) == 3
    assert (runs[0].fitness + runs[1].fitness) / 2 == pytest.approx(0.07184, rel=1e-3)


def test_scores_from_the_middle_of_a_generation_go_to_no_other_program(command):
    line = "words.gram --fitness slow.py:distance --population 40 --generations 3 --checkpoint midway.ckpt --json"
    status, output, remarks = command("evolve", *line.split())
    assert status == 0 and "resuming" in remarks
    distance = runpy.run_path("fitness.py")["distance"]
    assert all(member["fitness"] == distance(member["text"]) for member in json.loads(output)["front"])


@pytest.mark.parametrize("version", ["0.1", "0.2"])
@pytest.mark.parametrize("kind", ["formula", "network"])
def test_a_table_with_ids_and_dates(version, kind, command):
    """0.1 learned from every column, 0.2 left out `id` alone, and both took dates for text."""
    name, line = f"sales-{kind}-{version}", "--data sales.csv --population 8 --json"
    line += " --target price" if kind == "formula" else " --target town --network"
    stored = json.loads(Path("sales.json").read_text())[name]
    assert (
        json.loads(command("predict", f"{name}.json", "sales.csv", "--json")[1])["predictions"]
        == stored["predictions"]
    )
    status, output, remarks = command(
        "evolve", *line.split(), "--generations", 9, "--checkpoint", f"{name}.ckpt"
    )
    assert status == 0 and "resuming" in remarks, remarks
    assert json.loads(output)["history"][0]["text"] == stored["first"]


def test_a_study_of_a_table_with_ids_and_dates_resumes_and_a_new_one_leaves_the_ids_out(caplog, command):
    caplog.set_level("INFO")
    problems = {"towns": {"network": True, "data": "sales.csv", "target": "town"}}
    options = {"population": 6, "generations": 1}
    runs = gramloom.study(["ge"], problems, 3, checkpoint="sales-study-0.2.ckpt", **options).runs
    assert "resuming with 2 of 3 runs" in caplog.text and "receipt" in runs[0].best
    assert "receipt" not in gramloom.study(["ge"], problems, 1, **options).runs[0].best
