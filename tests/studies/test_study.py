import csv
import json
import math
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import gramloom
import gramloom.functions
from gramloom.studies import study as studies
from gramloom.studies.plan import load_plan
from gramloom.studies.problem_specs import read_problem
from gramloom.studies.statistics import band, compare, holm
from gramloom.studies.trials import Point, Run

pytest.importorskip("scipy")
pytest.importorskip("matplotlib")

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = {"population": 30, "generations": 4}
SMALL_FLAGS = "--population", 30, "--generations", 4, "--seeds", 3


def outcomes(study):
    return [
        run._replace(seconds=0, curve=[point._replace(seconds=0) for point in run.curve])
        for run in study.runs
    ]


def made_up(method, fitness, tests=None):
    blank = Run._make([0] * len(Run._fields))._replace(problem="p", method=method, test=None)
    return [
        blank._replace(seed=at, fitness=value, test=tests and tests[at]) for at, value in enumerate(fitness)
    ]


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_each_run_is_what_evolve_gives_wherever_it_runs():
    plan = {"ge": {}, "small": {"method": "dsge", "population": 10}}, ["quartic", "ant"], 2
    study = gramloom.study(*plan, seed=5, **SMALL)
    assert len(study.runs) == 8
    alone = gramloom.evolve(*gramloom.problem("ant"), "dsge", population=10, generations=4, seed=6)
    last = study.runs[-1]
    assert (*last[:3], last.best, last.individuals) == ("ant", "small", 6, alone.best, 50)
    assert last.curve[-1].fitness == alone.fitness
    with ThreadPoolExecutor(3) as pool:
        assert outcomes(gramloom.study(*plan, seed=5, executor=pool, **SMALL)) == outcomes(study)


def test_a_checkpoint_is_extended_and_refuses_another_meaning(tmp_path, monkeypatch):
    def interrupt(event):
        if event.stage.startswith("run 3 "):
            raise KeyboardInterrupt

    options, attempted, attempt = SMALL | {"checkpoint": tmp_path / "runs"}, [], studies.attempt
    first = gramloom.study(["ge", "sge"], "ant", 2, progress=interrupt, **options)
    assert first.interrupted and len(first.runs) == 3
    whole = gramloom.study(["ge", "sge", "dsge"], ["ant", "parity5"], 3, **SMALL)
    monkeypatch.setattr(studies, "attempt", lambda trial, stop: attempted.append(trial) or attempt(trial))
    assert outcomes(gramloom.study(["ge", "sge", "dsge"], ["ant", "parity5"], 3, **options)) == outcomes(
        whole
    )
    assert len(attempted) == 18 - 3
    with pytest.raises(gramloom.GramloomError, match="for ge on ant, population was 30 and is now 9"):
        gramloom.study("ge", "ant", 2, **options | {"population": 9})


def test_rows_held_out_are_unseen_and_keep_each_class_its_share(tmp_path):
    table = {"x": np.arange(40.0), "y": ["a"] * 30 + ["b"] * 10}
    spec = read_problem("t", {"data": table, "network": True})
    (_, fitness, test), (_, _, other) = spec.for_run(0, True), spec.for_run(1, True)
    assert sorted([*fitness.data.columns[0], *test.columns[0]]) == list(range(40))
    assert (test.rows, (test.columns[0] >= 30).sum()) == (12, 3)
    assert set(test.columns[0]) != set(other.columns[0])
    (tmp_path / "folds.csv").write_text("fold,row\n1,1\n1,40\n2,2\n2,39\n")
    spec = read_problem("t", {"data": table, "network": True, "folds": tmp_path / "folds.csv"})
    assert [spec.for_run(seed, True)[2].columns[0].tolist() for seed in (0, 1)] == [[0, 39], [1, 38]]


def test_the_test_error_is_that_of_the_printed_model():
    given = {"grammar": EXAMPLES / "formulas.gram", "data": EXAMPLES / "pendulums.csv", "target": "period"}
    (run,) = gramloom.study("cfggp", {"p": given}, 1, **SMALL).runs
    held_out = read_problem("p", given).for_run(0, False)[2]
    names = vars(gramloom.functions) | dict(zip(held_out.names, held_out.columns))
    errors = eval(run.best, names) - held_out.target
    assert run.test == pytest.approx(np.sqrt(np.mean(errors**2) / held_out.target.var()))


def test_rank_tests_on_figures_worked_out_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    cells = {
        "low": made_up("low", range(6)),
        "high": made_up("high", range(10, 16)),
        "same": made_up("same", range(6)),
    }
    apart, alike, _ = compare({"p": cells}, ())
    assert (apart.effect, apart.magnitude, apart.better) == (1, "large", "low")
    assert (apart.p, apart.corrected_p) == pytest.approx((2 / math.comb(12, 6), 6 / math.comb(12, 6)))
    assert (alike.effect, alike.magnitude, alike.better) == (0.5, "negligible", "")
    assert compare({"p": cells}, {"p"})[0].better == "high"


def test_shared_splits_are_compared_in_pairs():
    hard = [10.0 * fold for fold in range(1, 9)]
    cells = {
        "a": made_up("a", [1] * 8, [*(e * 1.01 for e in hard[:-1]), math.inf]),
        "b": made_up("b", [1] * 8, hard),
    }
    tied, paired = compare({"p": cells}, ())
    assert (tied.p, paired.test, paired.p, paired.better) == (1, "Wilcoxon signed-rank", 2 / 2**8, "b")


def test_a_band_follows_the_steps_and_covers_the_mean():
    curves = [[Point(0, 10, 0, 0, 8.0, None), Point(2, 30, 0, 0, float(end), None)] for end in range(7)]
    runs = [run._replace(curve=curve) for run, curve in zip(made_up("m", range(7)), curves)]
    middle, low, high = band(runs, "fitness", "individuals", np.array([10, 20, 30, 40]))
    assert middle.tolist() == [8, 8, 3, 3] and low[0] == high[0] == 8
    assert (low[2], high[2]) == pytest.approx((3 - 1.96 * 2 / 7**0.5, 3 + 1.96 * 2 / 7**0.5), abs=0.3)


def test_a_plan_file_gives_tables_and_a_page_that_keep_text_as_text(command, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/g.gram").write_text('s ::= "=<script>" [a-z]+')
    (tmp_path / "in/f.py").write_text("def f(text):\n    return len(set(text))")
    plan = 'methods = ["ge", "sge"]\n[problems."<i>$x$"]\ngrammar = "g.gram"\nfitness = "f.py:f"\nmaximize = true\n'
    (tmp_path / "in/plan.toml").write_bytes(plan.replace("\n", "\r\n").encode("utf-16"))
    status, output, _ = command("study", "in/plan.toml", "--allow-code", *SMALL_FLAGS, "--json")
    assert status == 0 and len(json.loads(output)["runs"]) == 6
    runs = rows(tmp_path / "study/runs.csv")
    assert all(run["best"].startswith("'=<script>") and float(run["fitness"]) > 10 for run in runs)
    assert [len(rows(tmp_path / f"study/{name}.csv")) for name in ("summary", "tests")] == [2, 1]
    page = (tmp_path / "study/study.html").read_text()
    assert "<svg" in page and "higher is better" in page
    assert not any(mark in page for mark in ("<script", "<i>", "src=", 'href="http'))


def test_results_are_replaced_only_if_the_checkpoint_holds_them(command, tmp_path):
    line = "study", "--problems", "ant", "--methods", "ge,sge", *SMALL_FLAGS[:-1]
    assert command(*line, 2, "--checkpoint", "kept")[0] == command(*line, 3, "--checkpoint", "kept")[0] == 0
    assert len(rows(tmp_path / "study/runs.csv")) == 6
    for other in [(), ("--checkpoint", "other")]:
        status, _, errors = command(*line, 2, *other)
        assert status == 2 and "--overwrite" in errors


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("problems = [ant]", "line 1: is not TOML"),
        ('problems = ["ant"]\npopulaton = 5', "did you mean population?"),
        ('problems = ["ant"]\nseeds = 0', "seeds is 0"),
        ('problems = ["ant"]\npaper = "no"', "give true or false"),
        ('problems = ["ant"]\npopulation = "many"', "population is 'many'"),
        ('problems = ["ant"]\nmethods = ["gp"]', "'gp' is not a method"),
        ('problems = ["ants"]', "'ants' is not a problem"),
        ('problems = ["boston"]', "needs the Boston housing table"),
        ("problems = 3", "give one name or more"),
        ("[problems]\nant = 3", "problem ant: 3 is not a table"),
        ('[problems.t]\ndata = "none.csv"', "none.csv: cannot be read"),
        ('[problems.t]\ncommand = "wc"', "no grammar"),
        ("[problems.ant]\ntest_share = 0.5", "is for a table"),
        ("", "needs problems"),
    ],
)
def test_a_faulty_plan_is_explained_and_leaves_nothing(plan, message, command, tmp_path):
    (tmp_path / "plan.toml").write_text(plan)
    status, _, errors = command("study", "plan.toml", "--allow-code")
    assert status == 2 and message in errors
    assert [path.name for path in tmp_path.iterdir()] == ["plan.toml"]


def test_the_slides_run_every_method_on_every_problem(command, tmp_path, monkeypatch):
    from gramloom.studies import replications as slides

    monkeypatch.setitem(slides._PAPER, "population", 12)
    monkeypatch.setitem(slides._PAPER, "generations", 2)
    monkeypatch.setattr(slides, "NETWORK_TABLES", ("flame",))
    for name, target in [("boston_housing", lambda n: n * n), ("flame", lambda n: int(n > 9))]:
        (tmp_path / f"{name}.csv").write_text(
            "a,b,y\n" + "".join(f"{n},{n % 3},{target(n)}\n" for n in range(20))
        )
    assert command("study", "slides", ".", "--seeds", 1, "--only", "comparison", "networks")[0] == 0
    runs = rows(tmp_path / "slides/comparison/runs.csv")
    assert len(runs) == 25 and {run["problem"] for run in runs if run["test"]} == {"boston"}
    assert all(0 <= float(run["test"]) <= 1 for run in rows(tmp_path / "slides/networks/runs.csv"))


def test_a_damaged_plan_runs_or_gives_an_error_of_ours(tmp_path):
    rng, refused = random.Random(0), 0
    lines = [
        'methods = ["sge"]',
        "seeds = 1",
        "seed = 0",
        "paper = true",
        "goal = 0",
        "elite = 0.1",
        "recursion = 3",
    ]
    lines += [
        "[problems.p]",
        'problem = "boston"',
        f'data = "{EXAMPLES.as_posix()}/pendulums.csv"',
        "test_share = 0.5",
    ]
    lines += ['target = "period"', 'task = "regression"', "maximize = false", "time_limit = 9", "timeout = 1"]
    odd = [
        "-1",
        "0",
        "nan",
        "inf",
        "true",
        '""',
        '"x"',
        "[]",
        "[1]",
        "[[]]",
        "{}",
        "{a = 1}",
        "2020-01-01",
        '"\\u0000"',
        "[",
    ]
    for _ in range(150):
        at = rng.randrange(len(lines))
        changed = f"{lines[at].partition(' =')[0]} = {rng.choice(odd)}"
        (tmp_path / "plan.toml").write_text("\n".join([*lines[:at], changed, *lines[at + 1 :]]))
        try:
            gramloom.study(**load_plan(tmp_path / "plan.toml"), population=20, generations=0)
        except gramloom.GramloomError:
            refused += 1
    assert 100 < refused < 150


def test_a_study_draws_itself_with_a_row_and_a_curve_for_each_method():
    result = gramloom.study(
        {"ge": {}, "<b>": {"method": "cfggp"}}, "quartic", 2, population=10, generations=3
    )
    page = ElementTree.fromstring(f"<div>{result._repr_html_()}</div>")
    assert [[cell.text or "" for cell in row] for row in page.iter("tr")] == result.table()
    assert list(page.itertext()).count("<b>") == 2


def test_a_plan_runs_code_only_when_allowed(command, tmp_path):
    (tmp_path / "w.gram").write_text("w ::= [a-c]{1,3}")
    (tmp_path / "score.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\ncost = len")
    start = (
        'seeds = 2\ngenerations = 1\npopulation = 4\nmethods = ["ge"]\n[problems.own]\ngrammar = "w.gram"\n'
    )
    for code in ('command = "wc -c"', 'fitness = "score.py:cost"'):
        (tmp_path / "plan.toml").write_text(start + code)
        status, _, message = command("study", "plan.toml")
        assert status == 2 and "--allow-code" in message and not (tmp_path / "ran").exists()
    assert command("study", "plan.toml", "--allow-code")[0] == 0 and (tmp_path / "ran").exists()
