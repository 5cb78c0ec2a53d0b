import itertools
import json
import multiprocessing
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import gramloom
from gramloom.categorial import load_lexicon
from gramloom.categorial.learning.experiments import run_experiments
from gramloom.categorial.learning.explanations import Explanations
from gramloom.categorial.learning.inference_rules import Inference

EXAMPLES = Path(__file__).parents[2] / "examples" / "ccg"
ENGLISH, NOUNS = EXAMPLES / "english.ccg", EXAMPLES / "nouns.ccg"
TELESCOPE = "Peter saw Mary with a big big telescope"


def test_parse_draws_counts_and_rejects(command):
    status, output, _ = command("ccg", "parse", ENGLISH, TELESCOPE)
    assert (status, output.count("telescope"), output.splitlines()[-1]) == (0, 2, "readings: 2")
    assert json.loads(command("ccg", "parse", ENGLISH, TELESCOPE, "--json")[1])["parses"] == 2
    assert command("ccg", "parse", ENGLISH, TELESCOPE, "-o", "a.svg")[0] == 0
    assert Path("a.svg").read_text().startswith("<svg")
    status, _, errors = command("ccg", "parse", ENGLISH, "Peter saw Bob")
    assert (status, "'Bob'" in errors) == (1, True)
    assert command("ccg", "parse", ENGLISH, "the book", "--goal", "NP")[0] == 0


def test_sample_learn_convert_and_guess(command):
    Path("corpus.txt").write_text(
        command("ccg", "sample", ENGLISH, "-n", 100)[1] + "saw saw Peter Peter saw\n"
    )
    status, output, _ = command("ccg", "learn", "corpus.txt", "--lexicon", NOUNS, "-o", "learned.ccg")
    assert status == 0
    assert "corpus.txt, line 101: saw saw Peter Peter saw (no parse)" in output
    assert command("ccg", "convert", "learned.ccg", "-o", "g.gram")[0] == 0
    assert command("check", "g.gram", "corpus.txt", "--labels")[1].split() == ["1"] * 100 + ["0"]
    guesses = json.loads(command("ccg", "guess", "learned.ccg", "Mary likes a book", "--json")[1])
    assert guesses["likes"][0]["category"] == r"(S\NP)/NP"


def test_an_experiment_states_what_it_was_given(command):
    status, output, _ = command("ccg", "experiment", "fronting")
    assert (status, "given: Peter => NP" in output) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["parse", "absent.ccg", "a"], "cannot be read"),
        (["parse", ENGLISH, "Peter run", "--rules", "magic"], "not a rule"),
        (["parse", ENGLISH, "Peter run", "-o", "a.png"], "names no drawing"),
        (["learn", EXAMPLES / "sentences.txt", "--lexicon", NOUNS, "-o", NOUNS], "also an input"),
        (["sample", NOUNS], "no words make S"),
        (["guess", ENGLISH, "Peter run"], "--word"),
    ],
)
def test_bad_input_gets_a_message(command, arguments, cause):
    status, _, errors = command("ccg", *arguments)
    assert (status, cause in errors) == (2, True)


def test_a_lexicon_serves_wherever_a_grammar_does(command):
    assert gramloom.Parser(gramloom.load_grammar(ENGLISH)).accepts(TELESCOPE)
    Path("s.txt").write_text("Peter saw Mary\nsaw Peter\n")
    assert command("check", ENGLISH, "s.txt", "--labels")[1].split() == ["1", "0"]
    assert command("convert", ENGLISH, "-o", "g.gram")[0] == 0
    assert gramloom.load_grammar("g.gram").rules == gramloom.load_grammar(ENGLISH).rules


def test_other_grammars_load_without_the_categorial_package(tmp_path):
    (tmp_path / "g.gram").write_text('s ::= "a"\n')
    code = (
        "import sys, gramloom; gramloom.load_grammar('g.gram'); print('gramloom.categorial' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "False\n"


@pytest.fixture
def ctrl_c(monkeypatch):
    """Ctrl-C lands in the learner, once it has learned a few words."""
    candidates, calls = Inference.candidates, itertools.count()

    def interrupted(*arguments):
        if next(calls) == 5:
            raise KeyboardInterrupt
        return candidates(*arguments)

    monkeypatch.setattr(Inference, "candidates", interrupted)


def test_ctrl_c_ends_the_experiments(command, ctrl_c):
    assert command("ccg", "experiment")[:2] == (130, "")


def test_ctrl_c_keeps_what_was_learned(command, ctrl_c):
    line = "ccg", "learn", EXAMPLES / "sentences.txt", "--lexicon", NOUNS, "--paper", "-o", "some.ccg"
    assert command(*line)[0] == 130
    assert 4 < len(load_lexicon("some.ccg").entries) < 17


def test_ctrl_c_after_the_search_loses_no_word(command, monkeypatch):
    add, calls = Explanations.add, itertools.count()
    monkeypatch.setattr(
        Explanations,
        "add",
        lambda *given: add(*given) if next(calls) else signal.default_int_handler(2, None),
    )
    line = "ccg", "learn", EXAMPLES / "sentences.txt", "--lexicon", NOUNS, "--paper", "-o", "all.ccg"
    assert command(*line)[0] == 130
    assert load_lexicon("all.ccg").words.keys() == load_lexicon(ENGLISH).words.keys()


def test_an_experiment_can_run_in_another_process():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        [there] = run_experiments("fronting", executor=pool)
    assert str(there) == str(run_experiments("fronting")[0])
    assert "<td" in there.learned._repr_html_()
