import random
import re
import sys
import time
from itertools import product
from pathlib import Path

import pytest

from gramloom import FileFunction, GramloomError
from gramloom.induction.journal import Journal
from gramloom.induction.oracles.asking import Oracle
from gramloom.induction.run import Run
from gramloom.runtime.budget import Budget, BudgetSpentError

EXAMPLES = ["a", "ab", "abb"]
TEXTS = ["".join(letters) for letters in product("ab", repeat=9)]
match = re.compile("a[ab]*").fullmatch


def ask(function, texts, examples=EXAMPLES, checkpoint=None, **options):
    budget = Budget()
    journal = checkpoint and Journal(checkpoint, {"the examples": examples}, function, budget)
    with Oracle(function, Run(budget, journal=journal), **options) as oracle:
        oracle.check(examples, [], 0)
        verdicts = list(map(oracle.accepts, texts))
    if journal:
        journal.__exit__()
    return verdicts, oracle.queries


def test_none_after_matches_is_a_rejection():
    assert ask(lambda text: text[:1] == "a" and match(text), ["aa", "ac", "b"])[0] == [True, False, False]


@pytest.mark.parametrize("seed", range(5))
def test_an_oracle_that_contradicts_itself_is_an_error(seed):
    rng = random.Random(seed)
    with pytest.raises(GramloomError, match=r'the oracle \w+ed "a[ab]{8}", and now \w+s it'):
        ask(lambda text: bool(match(text)) and (text in EXAMPLES or rng.random() > 0.05), TEXTS)


def test_repeats_are_few_and_within_the_limit():
    assert len(TEXTS) < ask(match, TEXTS)[1] < 1.3 * len(TEXTS)
    asked = []
    with pytest.raises(BudgetSpentError):
        ask(lambda text: asked.append(text) or match(text), TEXTS, max_queries=100)
    assert len(asked) == 100


def test_saved_answers_survive_added_examples(tmp_path):
    verdicts, queries = ask(match, TEXTS, checkpoint=tmp_path / "run")
    again, fewer = ask(match, TEXTS, [*EXAMPLES, "aaa"], tmp_path / "run")
    assert again == verdicts and fewer < queries / 10


def test_saved_answers_that_no_longer_hold_are_refused(tmp_path):
    helper = {"first": "a"}

    def oracle(text):
        return text in EXAMPLES or text.startswith(helper["first"])

    ask(oracle, TEXTS, checkpoint=tmp_path / "run")
    helper["first"] = "ab"
    with pytest.raises(GramloomError, match='run: no longer holds: the oracle accepted "aa'):
        ask(oracle, TEXTS, checkpoint=tmp_path / "run")


@pytest.mark.skipif(sys.platform == "win32", reason="only a signal ends a sleep")
def test_a_call_that_hangs_ends_at_the_time_limit_and_is_no_answer():
    budget = Budget()
    with Oracle(
        lambda text: time.sleep(999) if text == "b" else match(text), Run(budget), timeout=None
    ) as oracle:
        oracle.check(EXAMPLES, [], 0)
        budget.time_limit = budget.seconds + 0.2
        with pytest.raises(BudgetSpentError):
            oracle.accepts("b")
    assert "b" not in oracle.answers


def test_a_function_that_needs_its_folder_is_told_the_option(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("o.py").write_text(
        "import os\ndef check(text):\n    return text < 'b' and text > '1' and bool(os.listdir())"
    )
    with pytest.raises(GramloomError, match="scratch folder; if it needs this one, give --workdir"):
        ask(FileFunction("o.py:check"), [])
    assert ask(FileFunction("o.py:check", "."), ["aa", "c"])[0] == [True, False]
