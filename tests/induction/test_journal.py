import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gramloom import GramloomError, learn, read_grammar, sample
from gramloom.induction.mdl import challengers, contest
from gramloom.induction.mdl.judge import Judge

NESTED = read_grammar('%tokens words\nS ::= "a" S "b" T | "c"\nT ::= "d" | T "e" S')
SENTENCES = sorted(set(sample(NESTED, 100, length=(1, 25))))
DOCUMENTS = ["false", '[1, "a"]', '{"k": [true]}']


def interrupt_at(count):
    events = []

    def listen(event):
        events.append(event)
        if len(events) == count:
            raise KeyboardInterrupt

    return listen


def test_a_resumed_run_ends_as_it_would_have_with_less_work(tmp_path, monkeypatch):
    scored, estimate = [], Judge._changes
    monkeypatch.setattr(
        Judge, "_changes", lambda *arguments: scored.extend(arguments[2]) or estimate(*arguments)
    )
    whole, cost = learn(SENTENCES, max_steps=1500), len(scored)
    file = tmp_path / "run"
    assert (
        learn(SENTENCES, max_steps=1500, checkpoint=file, progress=interrupt_at(8)).stopped == "interrupted"
    )
    learn(SENTENCES, max_steps=1000, checkpoint=file)
    scored.clear()
    resumed = learn(SENTENCES, max_steps=1500, checkpoint=file)
    assert (resumed.grammar, resumed.steps) == (whole.grammar, whole.steps)
    assert len(scored) < cost * 0.75


def test_a_run_with_more_queries_asks_only_the_new_ones(tmp_path):
    whole = learn(DOCUMENTS, oracle=json.loads, max_queries=400)
    first = learn(
        DOCUMENTS, oracle=json.loads, max_queries=400, checkpoint=tmp_path / "run", progress=interrupt_at(2)
    )
    second = learn(DOCUMENTS, oracle=json.loads, max_queries=400, checkpoint=tmp_path / "run")
    assert second.grammar == whole.grammar
    assert 0 < second.queries < whole.queries
    assert first.queries > 0


def test_a_run_with_more_examples_asks_only_what_is_new(tmp_path):
    learn(DOCUMENTS, oracle=json.loads, checkpoint=tmp_path / "run")
    more = [*DOCUMENTS, "[[], null]"]
    fresh, resumed = (
        learn(more, oracle=json.loads),
        learn(more, oracle=json.loads, checkpoint=tmp_path / "run"),
    )
    assert resumed.grammar == fresh.grammar and resumed.queries < fresh.queries


def test_another_run_or_a_damaged_file_is_refused(tmp_path):
    file = tmp_path / "run"
    learn(SENTENCES, max_steps=300, checkpoint=file)
    with pytest.raises(GramloomError, match="the examples changed; seed was 0 and is now 1"):
        learn(SENTENCES[:9], seed=1, checkpoint=file)
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(GramloomError, match="cut short"):
        learn(SENTENCES, checkpoint=file)


def test_an_executor_changes_nothing():
    with ThreadPoolExecutor(2) as executor:
        spread = learn(DOCUMENTS, oracle=json.loads, max_queries=300, executor=executor)
    assert spread.grammar == learn(DOCUMENTS, oracle=json.loads, max_queries=300).grammar


@pytest.mark.parametrize("max_steps", [None, 1_200, 2_500])
def test_searches_on_an_executor_take_the_local_course(monkeypatch, max_steps):
    # With so little work for each, challengers also win, and run past the ends of their trails.
    monkeypatch.setattr(contest, "_FIRST_ALLOWANCE", 500_000)
    followed, steps = [], challengers._Scouted._steps
    monkeypatch.setattr(challengers._Scouted, "_steps", lambda self: followed.append(self) or steps(self))
    with ThreadPoolExecutor(2) as executor:
        spread = learn(SENTENCES, max_steps=max_steps, executor=executor)
    local = learn(SENTENCES, max_steps=max_steps)
    assert (spread.grammar, spread.steps) == (local.grammar, local.steps)
    assert any(each._local.work for each in followed)


def test_the_search_outlives_its_executor(caplog):
    executor = ThreadPoolExecutor(1)
    executor.shutdown()
    assert (
        learn(SENTENCES, max_steps=500, executor=executor).grammar == learn(SENTENCES, max_steps=500).grammar
    )
    assert "the search goes on here" in caplog.text


@pytest.fixture
def released(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released" / "learn", tmp_path, dirs_exist_ok=True)


def test_answers_that_the_first_release_saved_are_not_asked_again(released, command):
    line = ["learn", "sums.txt", "--oracle-python", "oracle.py:check", "--jobs", 1, "--json"]

    def saved():
        return dict(json.loads(Path("sums.ckpt").read_text().split("\n")[1])["state"]["answers"])

    before = saved()
    fresh, resumed = (json.loads(command(*line, *more)[1]) for more in ([], ["--checkpoint", "sums.ckpt"]))
    assert resumed["grammar"] == fresh["grammar"] and before.items() <= saved().items()
    assert len(saved()) - len(before) <= resumed["queries"] < fresh["queries"]
    Path("oracle.py").write_text("def check(text):\n    return '++' not in text\n")
    status, _, errors = command(*line, "--checkpoint", "sums.ckpt")
    assert status == 2 and "the oracle's code changed" in errors


def test_a_search_that_the_first_release_saved_goes_on(released, command):
    assert (
        command("learn", "nested.txt", "--checkpoint", "nested.ckpt")[:2]
        == command("learn", "nested.txt")[:2]
    )


@pytest.mark.parametrize("max_steps", [None, 900, 2_500])
def test_attempts_that_run_ahead_take_the_course_of_one_core(monkeypatch, max_steps):
    monkeypatch.setattr(contest, "_FIRST_ALLOWANCE", 500_000)
    one, two = (learn(SENTENCES, max_steps=max_steps, jobs=jobs) for jobs in (1, 2))
    assert (one.grammar, one.steps) == (two.grammar, two.steps)
