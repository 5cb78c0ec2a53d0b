import json
import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from clusters import wait_until

import gramloom
from gramloom import GramloomError
from gramloom.evolution import cache
from gramloom.evolution.settings import METHODS

WORDS = gramloom.read_grammar("word ::= [a-z]+")


def outcome(result):
    """All of a result but its times."""
    return replace(result, seconds=0, history=[step._replace(seconds=0) for step in result.history])


def distance(text):
    return abs(sum(map(ord, text)) - 1500) + 1 / len(set(text))


def errors(text):
    if "q" in text:
        raise ValueError("no q")
    return 500 if "z" in text else [abs(ord(a) - ord(b)) for a, b in zip(text.ljust(9), "gramloom!")]


class Interrupting:
    def __init__(self, function):
        self.function, self.calls, self.stops = function, 0, set()

    def __call__(self, text):
        if self.calls in self.stops:
            self.stops.remove(self.calls)
            raise KeyboardInterrupt
        self.calls += 1
        return self.function(text)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("function", "cached"), [(distance, True), (errors, True), (errors, False)])
def test_an_interrupted_run_ends_as_it_would_have_and_repeats_no_call(
    method, function, cached, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        gramloom.FunctionFitness, "contradiction", lambda *_: None
    )  # spot checks are calls too
    monkeypatch.setattr(cache, "_MAX_BYTES", 20_000)  # so that it fills up and forgets
    settings = {"population": 40, "generations": 25, "patience": 4, "cache": cached}
    whole = gramloom.evolve(WORDS, function, method, **settings)
    fitness = Interrupting(function)
    fitness.stops = {20, *random.Random(0).sample(range(20, whole.evaluations), 6)}
    for _ in range(len(fitness.stops) + 1):
        result = gramloom.evolve(WORDS, fitness, method, checkpoint=tmp_path / "run", **settings)
    assert outcome(result) == outcome(whole)
    assert fitness.calls == whole.evaluations


@pytest.mark.parametrize("name", ["quartic", "parity5", "ant"])
def test_a_finished_run_repeats_and_can_be_extended(name, tmp_path):
    def run(generations, **options):
        return outcome(
            gramloom.evolve(*gramloom.problem(name), population=60, generations=generations, **options)
        )

    path = tmp_path / "run"
    assert run(3, checkpoint=path) == run(3, checkpoint=path) == run(3)
    assert run(8, checkpoint=path, jobs=1) == run(8)
    with pytest.raises(GramloomError, match="has run 8 generations"):
        run(5, checkpoint=path)


def test_a_time_limit_counts_earlier_work_and_leaves_no_trace(tmp_path):
    def slow(text):
        time.sleep(0.001)
        return distance(text)

    options = {"population": 50, "generations": 12, "checkpoint": tmp_path / "run"}
    first, again = (gramloom.evolve(WORDS, slow, time_limit=0.15, **options) for _ in range(2))
    assert (first.stopped, first.best, first.evaluations) == ("time limit", again.best, again.evaluations)
    whole = gramloom.evolve(WORDS, distance, population=50, generations=12)
    assert outcome(gramloom.evolve(WORDS, slow, **options)) == outcome(whole)


def test_other_input_is_refused_with_the_difference(tmp_path):
    def closeness(goal):
        return lambda text: abs(len(text) - goal)

    def run(grammar=WORDS, goal=5, **options):
        gramloom.evolve(grammar, closeness(goal), generations=1, checkpoint=tmp_path / "run", **options)

    run()
    saved = (tmp_path / "run").read_bytes()
    for change, message in [
        ({"seed": 1}, "seed was 0 and is now 1"),
        (
            {"population": 9, "method": "ge"},
            'method was "cfggp" and is now "ge"; population was 500 and is now 9',
        ),
        ({"goal": 6}, "the fitness's code changed"),
        ({"grammar": gramloom.read_grammar("word ::= [a-y]+")}, "the grammar changed"),
        ({"start_from": ["abc"]}, "texts to start from changed"),
    ]:
        with pytest.raises(GramloomError, match=message):
            run(**change)
    assert (tmp_path / "run").read_bytes() == saved


def test_another_table_is_refused(tmp_path):
    def run(power=2, **options):
        table = gramloom.TableFitness({"x": np.arange(9.0), "y": np.arange(9.0) ** power}, **options)
        gramloom.evolve(
            gramloom.problem("quartic").grammar, table, generations=1, checkpoint=tmp_path / "run"
        )

    run()
    with pytest.raises(GramloomError, match="the table changed"):
        run(power=3)
    with pytest.raises(GramloomError, match="the fitness's setup changed"):
        run(scaling=False)


def test_a_run_in_which_all_failed_leaves_no_checkpoint(tmp_path):
    with pytest.raises(GramloomError, match="evaluations failed"):
        gramloom.evolve(WORDS, lambda _: 1 / 0, checkpoint=tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_any_executor_gives_the_local_result():
    with ThreadPoolExecutor(3) as pool:
        spread = gramloom.evolve(WORDS, errors, population=60, generations=6, executor=pool)
    assert outcome(spread) == outcome(gramloom.evolve(WORDS, errors, population=60, generations=6))


@pytest.mark.skipif(os.name != "posix", reason="it forks")
def test_fifty_kills_at_random_moments_change_no_result(tmp_path):
    line = [sys.executable, Path(__file__).with_name("killing.py"), tmp_path, "50"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout.split()[0]) >= 50


def test_a_disk_that_fills_up_costs_neither_the_result_nor_the_checkpoint(tmp_path, caplog):
    resource = pytest.importorskip("resource")

    def run(generations, **options):
        return outcome(gramloom.evolve(WORDS, distance, generations=generations, **options))

    path, limits = tmp_path / "run", resource.getrlimit(resource.RLIMIT_FSIZE)
    run(2, checkpoint=path)
    early, whole = path.read_bytes(), run(12)
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (len(early) // 2, limits[1])
    )  # writes then stop part of the way
    try:
        cramped = run(12, checkpoint=path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert cramped == whole and "cannot be written" in caplog.text
    assert path.read_bytes() == early and list(tmp_path.iterdir()) == [path]
    assert run(12, checkpoint=path) == whole
    path.write_bytes(early[:-100])
    with pytest.raises(GramloomError, match="cut short"):
        run(12, checkpoint=path)


FITNESS = """
import os, time
def f(text):
    with open("calls", "a") as calls:
        print(os.getpid(), file=calls)
    time.sleep(float(os.environ.get("WAIT", 0)))
    return abs(sum(map(ord, text)) - 1500)
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_the_command_resumes_within_a_generation_and_leaves_no_child(ending, command, tmp_path):
    def calls():
        return (tmp_path / "calls").read_text().split()

    def is_gone(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    (tmp_path / "f.py").write_text(FITNESS)
    (tmp_path / "g.gram").write_text("word ::= [a-z]+")
    line = [
        "evolve",
        "g.gram",
        "--fitness",
        "f.py:f",
        "--generations",
        "2",
        "--json",
        "--jobs=2",
        "--workdir=.",
    ]
    process = subprocess.Popen(
        [sys.executable, "-m", "gramloom", *line, "--checkpoint", "run"],
        env=os.environ | {"WAIT": "0.05"},
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until((tmp_path / "run").exists, 600)
    wait_until(lambda: len(calls()) > 6, 600)  # so that more scores are saved than are spot-checked
    saved = (tmp_path / "run").read_bytes()
    wait_until(lambda: (tmp_path / "run").read_bytes() != saved, 600)
    process.send_signal(getattr(signal, ending))
    assert process.wait() in (130, -signal.SIGKILL)
    wait_until(lambda: all(is_gone(int(pid)) for pid in set(calls())))
    before = len(calls())
    resumed = json.loads(command(*line, "--checkpoint", "run")[1])
    assert before < 400 and len(calls()) - before < resumed["evaluations"]
    whole = json.loads(command(*line)[1])
    assert all(resumed[key] == whole[key] for key in ("best", "front", "evaluations", "duplicates"))
    (tmp_path / "f.py").write_text(FITNESS + "# A comment changes nothing.")
    assert command(*line, "--checkpoint", "run")[0] == 0
    (tmp_path / "f.py").write_text(FITNESS.replace("1500", "1600"))
    status, _, errors = command(*line, "--checkpoint", "run")
    assert status == 2 and "the fitness's code changed" in errors


@pytest.mark.parametrize(("extra", "searches"), [([], 3), (["--network"], 1)], ids=["formula", "network"])
def test_a_model_of_a_table_is_extended_exactly(extra, searches, command, tmp_path):
    (tmp_path / "t.csv").write_text(
        "a,b,kind\n" + "".join(f"{n},{n % 7},{'xyz'[n * n % 11 % 3]}\n" for n in range(40))
    )
    line = ["evolve", "--data", "t.csv", "--population", 20, *extra, "--generations"]
    # The searches for the classes share the generations.
    assert command(*line, 2 * searches, "--checkpoint", "run")[0] == 0
    _, output, remarks = command(*line, 5 * searches, "--checkpoint", "run")
    assert remarks.count("resuming at generation 2") == searches
    assert output == command(*line, 5 * searches)[1]


@pytest.mark.parametrize(
    "line",
    [
        "evolve w.gram --fitness score.py:cost --generations 2",
        "study --grammar w.gram --fitness score.py:cost --generations 2 --methods ge --seeds 2 --overwrite",
    ],
)
def test_saved_scores_are_not_trusted_after_an_imported_file_changed(line, command):
    Path("w.gram").write_text("w ::= [a-f]{1,6}")
    Path("score.py").write_text(
        f"def cost(text):\n    return len(text) + int(open({str(Path('extra').resolve())!r}).read())"
    )
    words = *line.split(), "--population", 10, "--jobs", 1, "--checkpoint", "run.ckpt"
    Path("extra").write_text("0")
    assert command(*words)[0] == command(*words)[0] == 0
    saved = Path("run.ckpt").read_bytes()
    Path("extra").write_text("7")
    status, output, message = command(*words)
    assert (status, output) == (2, "") and "the fitness was 1 and is now 8" in message
    assert Path("run.ckpt").read_bytes() == saved


def test_a_noisy_fitness_resumes(tmp_path):
    grammar, rng = gramloom.read_grammar("w ::= [a-f]{1,6}"), np.random.default_rng(0)

    def noisy(text):
        return len(text) + rng.random()

    for generations in (1, 2):
        result = gramloom.evolve(
            grammar, noisy, population=10, generations=generations, checkpoint=tmp_path / "c"
        )
    assert result.generations == 2


def test_the_text_of_a_failure_is_saved_whole(caplog, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    grammar = gramloom.read_grammar('w ::= "a" | "b"{300}')
    result = gramloom.evolve(grammar, lambda text: 1 / (text == "a"), generations=1)
    (file,) = tmp_path.iterdir()
    assert result.first_failed_text == file.read_text() == "b" * 300 and str(file) in caplog.text
