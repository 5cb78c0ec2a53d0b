import math
import re
import sys
import threading
import time
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

from gramloom import CommandFitness, Evolution, FunctionFitness, GramloomError, evolve, read_grammar
from gramloom.evolution import cache, selection
from gramloom.evolution.settings import METHODS
from gramloom.evolution.work_stealing import NO_ITEM, Schedule, in_parallel, never, next_item
from gramloom.runtime.parallel.threads import Threads

LETTERS = read_grammar("s ::= c | c s\nc ::= [a-h]")
TARGET = "cabbage"


def errors(text):
    return [a != b for a, b in zip(text.ljust(len(TARGET)), TARGET)] + [max(0, len(text) - len(TARGET))]


def distance(text):
    return sum(errors(text))


def outcome(result):
    return result.best, result.fitness, result.evaluations, result.duplicates, result.front


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("fitness", [distance, errors])
def test_each_method_finds_a_string(method, fitness):
    result = evolve(LETTERS, fitness, method, population=150, generations=200, goal=0)
    assert (result.best, result.fitness, result.stopped) == (TARGET, 0, "solved")


@pytest.mark.parametrize("method", METHODS)
def test_a_run_repeats_on_any_number_of_threads(method):
    runs = [
        outcome(evolve(LETTERS, errors, method, population=70, generations=6, seed=seed, jobs=jobs))
        for seed, jobs in [(1, 1), (1, 3), (2, 1)]
    ]
    assert runs[0] == runs[1] != runs[2]


def test_ask_and_tell_is_the_same_loop():
    with Evolution(LETTERS, population=50, seed=3) as engine:
        with pytest.raises(GramloomError, match="call ask first"):
            engine.tell([])
        for _ in range(6):
            assert engine.ask() == engine.ask()
            with pytest.raises(GramloomError, match="tell as many"):
                engine.tell([0] * 51)
            engine.tell([distance(text) for text in engine.ask()])
    result = evolve(LETTERS, distance, population=50, generations=5, seed=3)
    assert (engine.best, engine.fitness, engine.counts.evaluations) == outcome(result)[:3]


def test_duplicates_are_skipped_and_counted_apart():
    seen = []
    result = evolve(LETTERS, lambda text: seen.append(text) or len(text), population=100, generations=9)
    assert len(set(seen)) == len(seen) == result.evaluations == 1000 - result.duplicates < 1000
    assert evolve(LETTERS, len, population=100, generations=9, cache=False).evaluations == 1000


def test_a_full_cache_keeps_the_living(monkeypatch):
    monkeypatch.setattr(cache, "_MAX_BYTES", 1)
    with Evolution(LETTERS, population=50) as engine:
        for _ in range(60):
            engine.tell([errors(text) for text in engine.ask()])
            assert engine.scores.cases.tolist() == list(map(errors, engine.population.programs.texts()))
    assert len(engine.cache.scores) < 600 < engine.counts.evaluations


def test_a_small_language_is_used_up():
    result = evolve(read_grammar("s ::= [0-9]"), int, maximize=True, time_limit=600, population=20)
    assert (result.best, result.fitness, result.evaluations, result.stopped) == ("9", 9, 10, "converged")


def test_the_front_has_no_duplicates():
    front = evolve(LETTERS, distance, population=100, generations=30).front
    assert len(front) > 3
    assert all(a.size < b.size and a.fitness > b.fitness for a, b in pairwise(front))
    assert all(distance(member.text) == member.fitness for member in front)


def test_a_population_that_stands_still_starts_again():
    with Evolution(LETTERS, population=10, patience=3) as engine:
        for _ in range(12):
            engine.tell([1] * len(engine.ask()))
    assert engine.counts.restarts == 2


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: math.nan, "was nan"),
        (lambda: -math.inf, "was -inf"),
        (lambda: None, "was None"),
        (lambda: "3", "was '3'"),
        (lambda: (1, "2"), "which is no finite number"),
        (lambda: 10**5000, "vast integer"),
    ],
)
def test_failures_are_counted_and_the_first_is_reported(fault, cause):
    result = evolve(LETTERS, lambda text: fault() if "a" in text else len(text), population=30, generations=3)
    assert 0 < result.failures < result.evaluations
    assert cause in result.first_failure
    assert "a" not in result.best
    with pytest.raises(GramloomError, match=f"all .* evaluations failed; the first: .*{cause}"):
        evolve(LETTERS, lambda text: fault(), population=30, generations=3)


def test_a_hanging_fitness_times_out():
    fitness = FunctionFitness(lambda text: time.sleep(600) if text == "a" else 1, timeout=0.05)
    result = evolve(read_grammar("s ::= [ab]"), fitness, generations=1)
    assert (result.best, result.failures) == ("b", 1)
    assert "no answer within 0.05 s" in result.first_failure


def test_a_run_with_no_valid_individual_says_so():
    with pytest.raises(GramloomError, match="individuals were invalid"):
        evolve(read_grammar("s ::= [ab]{300}"), len, "ge", paper=True, population=20, generations=2)


def test_an_interrupt_keeps_the_best_of_a_part_of_a_generation():
    seen = []

    def fitness(text):
        if len(seen) == 40:
            raise KeyboardInterrupt
        seen.append(text)
        return distance(text)

    result = evolve(LETTERS, fitness, population=100)
    assert (result.stopped, result.evaluations, result.fitness) == (
        "interrupted",
        40,
        min(map(distance, seen)),
    )


def test_a_batch_function_gives_the_same_run():
    batch = FunctionFitness(lambda texts: np.array([distance(text) for text in texts]), batch=True)
    assert outcome(evolve(LETTERS, batch, generations=3)) == outcome(evolve(LETTERS, distance, generations=3))
    with pytest.raises(GramloomError, match="one result for each"):
        evolve(LETTERS, FunctionFitness(len, batch=True))


def test_a_command_prints_its_fitness_last():
    script = "t = open(0).read(); print('noise'); print({'a': 3, 'b': 2, 'c': 'x'}[t])"
    result = evolve(
        read_grammar("s ::= [a-d]"), CommandFitness([sys.executable, "-S", "-c", script]), generations=1
    )
    assert (result.best, result.fitness, result.failures) == ("b", 2, 2)


def test_a_fitness_gets_indented_code():
    grammar = read_grammar("<s> ::= if 1:{:y = <n>:}\n<n> ::= 1|2", "pybnf")
    assert evolve(grammar, lambda text: -int(text[-1]), generations=1).best == "if 1:\n  y = 2"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "gp"}, "not a method"),
        ({"population": 0}, "population is 0"),
        ({"elite": 10}, "share from 0 to 1"),
        ({"max_dept": 3}, "did you mean max_depth"),
        ({"selection": "lexicase"}, "an error for each case"),
        ({"recursion": 3}, "only sge and dsge"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(GramloomError, match=message):
        evolve(LETTERS, len, **settings)


def shares(mating_pool, count):
    stream, room = np.zeros(1, np.uint64), mating_pool.room()
    chosen = [selection.winner(mating_pool, stream, room) for _ in range(20_000)]
    return np.bincount(chosen, minlength=count) / len(chosen)


def test_tournaments_have_the_right_odds():
    mating_pool = selection.tournament(np.array([2, 0, 1]), 2)
    assert shares(mating_pool, 3) == pytest.approx([3 / 9, 1 / 9, 5 / 9], abs=0.01)


def test_lexicase_keeps_specialists_and_epsilon_forgives_near_misses():
    cases = np.array([[0, 9], [9, 0], [0.1, 0.1], [5, 5], [0, 10]], np.float32)

    def chosen(epsilon):
        return shares(selection.lexicase(cases, np.ones(5, np.int64), np.arange(5), epsilon, np.uint64(0)), 5)

    assert chosen(False) == pytest.approx([0.5, 0.5, 0, 0, 0], abs=0.02)
    assert chosen(True)[2] == 1


def test_the_elite_is_the_start_of_the_ranking():
    loss, ties = np.random.default_rng(0).integers(5, size=(2, 200))
    for count in (0, 3, 60, 199):
        assert selection.fittest(loss, ties, count).tolist() == np.lexsort((ties, loss))[:count].tolist()
    assert selection.ranking(loss, ties).tolist() == np.lexsort((ties, loss)).tolist()


def test_texts_far_longer_than_the_room_kept_for_them_are_whole():
    grammar = read_grammar(f's ::= w{{1,9}}\nw ::= "{"é" * 3000}" | "x"')
    with (
        Evolution(grammar, population=200, jobs=3) as three,
        Evolution(grammar, population=200, jobs=1) as one,
    ):
        assert three.ask() == one.ask()
        assert {text.replace("é" * 3000, "").replace("x", "") for text in one.ask()} == {""}


def test_threads_pass_on_errors_and_leave_no_thread():
    before = set(threading.enumerate())
    with Threads(3) as threads:
        with pytest.raises(ZeroDivisionError):
            threads.map(lambda n: 1 / n, [1, 0, 2])
        assert threads.map(abs, [-1, -2, -3]) == [1, 2, 3]
        helpers = set(threading.enumerate()) - before
    for helper in helpers:
        helper.join(60)
    assert helpers and not any(helper.is_alive() for helper in helpers)


@pytest.mark.parametrize("scale", [0, 1, -1e200, 1e-320])
def test_a_result_draws_itself_and_its_text_stays_text(scale):
    grammar = read_grammar('s ::= "<b>" [a-z&]+')
    result = evolve(grammar, lambda text: scale * len(set(text)) ** -3, population=20, generations=5)
    page = ElementTree.fromstring(f"<div>{result._repr_html_()}</div>")
    assert page.find("pre").text == result.best
    assert "evaluations" in page.itertext()
    assert not re.search(r"\b(nan|inf)\b", " ".join(each.get("d", "") for each in page.iter()))


@pytest.mark.parametrize(("count", "most", "lot"), [(0, 5, 1), (1, 5, 16), (37, 3, 4), (1000, 1000, 16)])
def test_each_item_is_taken_once(count, most, lot):
    taken = []

    def work(queues):
        item = NO_ITEM
        while (item := next_item(queues, item)) != NO_ITEM:
            taken.append(item)

    with Threads(3) as threads:
        assert in_parallel(work, count, Schedule(threads, never, most, lot)) == count
    assert sorted(taken) == list(range(count))
