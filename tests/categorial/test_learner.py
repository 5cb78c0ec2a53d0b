import math
from collections import Counter
from pathlib import Path

import pytest

from gramloom.categorial import (
    CCGParser,
    Guesser,
    learn,
    load_lexicon,
    load_tagged,
    read_category,
    read_lexicon,
    sample,
    tagged_lexicon,
)
from gramloom.categorial.io.corpus import read_examples
from gramloom.categorial.learning import experiments
from gramloom.categorial.learning.description_length import EXCEPTION, Evidence
from gramloom.categorial.learning.inference_rules import Inference
from gramloom.categorial.learning.likelihood import likelihood
from gramloom.categorial.parsing.cky import Combiner

EXAMPLES = Path(__file__).parents[2] / "examples" / "ccg"
ENGLISH = experiments.target_lexicon()
NOUNS = experiments.nouns_of(ENGLISH)


def test_the_inference_rules_find_the_true_category_and_only_ones_that_parse():
    combiner = Combiner(ENGLISH.rules.context_free())
    for sentence in sample(ENGLISH, 15, length=(2, 7)):
        leaves = CCGParser(ENGLISH).parse(sentence).best.leaves
        cells = [combiner.word([leaf.category]) for leaf in leaves]
        for at, leaf in enumerate(leaves):
            found = Inference(combiner).candidates(cells, at, ENGLISH.goals)
            assert leaf.category in found
            for category in found:
                assert combiner.accepts(
                    [*cells[:at], combiner.word([category]), *cells[at + 1 :]], ENGLISH.goals
                )


@pytest.mark.parametrize("paper", [False, True])
def test_each_entry_comes_with_its_reason(paper):
    sentences = [
        "Peter works.",
        "Peter saw Mary",
        "The book works",
        "Mary saw the book",
        "",
        "# a remark",
        "x y z",
    ]
    result = learn(sentences, NOUNS, paper=paper)
    assert [(f.word, f.category.text, *f[2:]) for f in result.findings] == [
        ("saw", r"(S\NP)/NP", "level 2 middle: NP X NP → S", 2, "Peter saw Mary"),
        ("the", "NP/N", "level 1, recursive: X N → NP", 2, "the book works"),
        ("works", r"S\NP", "level 1: NP X → S", 2, "Peter works"),
    ]
    assert [each[:2] for each in result.unexplained] == [("x y z", "no category found for x, y, z")]


def test_tags_in_the_corpus_are_known_and_level_0_finds_an_argument():
    (finding,) = learn(["Peter saw|(S\\NP)/NP Bob"], NOUNS).findings
    assert (finding.word, finding.category.text, finding.rule[:7]) == ("Bob", "NP", "level 0")


@pytest.mark.parametrize("shuffled", [0, 0.05])
def test_the_artificial_grammar_is_recovered(shuffled):
    result = experiments.artificial(seed=3, shuffled=shuffled)
    assert result.passed
    assert result.recovery.overgeneration == 0
    assert bool(result.learned.unexplained) == bool(shuffled)


@pytest.mark.parametrize("run", [experiments.fronting, experiments.word_order])
def test_unseen_auxiliary_constructions_are_judged_rightly(run):
    result = run()
    assert [check.readings for check in result.checks] == [check.expected for check in result.checks]
    assert not {"is", "who", "should", "have", "am", "be", "been"} & result.given.words.keys()
    assert not any(check.sentence in line for check in result.checks for line in result.training)


@pytest.mark.parametrize("name", ["verb-final", "verb-first", "head-mixed"])
def test_other_word_orders_give_the_right_language(name):
    target = load_lexicon(EXAMPLES / f"{name}.ccg")
    given = experiments.nouns_of(target)
    found = experiments.compare(learn(sample(target, 200), given).lexicon, target, given, seed=9)
    assert (found.overgeneration, found.undergeneration) == (0, 0)


def test_a_time_limit_or_ctrl_c_keeps_what_was_learned():
    sentences = sample(ENGLISH, 100)
    assert learn(sentences, NOUNS, time_limit=0).stopped == "time limit"

    def interrupt(event):
        raise KeyboardInterrupt

    result = learn(sentences, NOUNS, progress=interrupt)
    assert result.stopped == "interrupted"
    assert read_category("NP/N") in result.lexicon.categories("the")


def test_a_guess_prefers_a_category_in_use_and_infers_one_otherwise():
    assert Guesser(ENGLISH).guess("Peter saw a green book")[0].category.text == "N/N"
    best = Guesser(read_lexicon("Peter => NP")).guess("Peter likes Peter")[0]
    assert (best.category.text, best.parses) == (r"(S\NP)/NP", True)


def test_guesses_on_real_text(shared_data):
    sentences = load_tagged(shared_data / "categorial" / "de.train.txt")
    guesser = Guesser(tagged_lexicon(sentences[200:]), sentences[200:])
    right = []
    for sentence in sentences[:200]:
        words = [word for word, _ in sentence]
        if len(unknown := guesser.unknown_words(words)) == 1:
            right.append(guesser.guess(words)[0].category is dict(sentence)[unknown[0]])
    assert len(right) > 50
    assert sum(right) > 0.7 * len(right)


def test_a_guess_is_not_spoilt_by_another_word_that_needs_a_new_category():
    guesser, sentence = Guesser(ENGLISH), "Peter quickly saw a green book"
    assert guesser.guess(sentence, "green")[0].category.text == "N/N"
    texts = [guess.category.text for guess in guesser.guess(sentence, "quickly")]
    assert r"(S\NP)/(S\NP)" in texts[:2]
    assert len(set(texts)) == len(texts)


def test_a_stop_inside_a_line_ends_a_sentence_but_an_abbreviation_does_not():
    result = learn(["Peter works. Mary works! Dr. Mary saw Peter . Peter saw Mary."], NOUNS)
    assert (result.sentences, result.unexplained) == (4, ())
    assert [finding.word for finding in result.findings] == ["Dr.", "saw", "works"]


def test_an_accent_is_the_same_however_it_is_typed():
    known = read_lexicon("Zo\u00eb => NP\nRene\u0301 => NP")
    result = learn(["Zoe\u0308 r\u00e9ussit", "Ren\u00e9 re\u0301ussit"], known)
    assert [(finding.word, finding.support) for finding in result.findings] == [("r\u00e9ussit", 2)]


def test_the_likelihood_is_that_of_each_sentence_among_those_of_its_length():
    # The best weights give "a b" and "c b" their observed shares, whatever the longer sentences do.
    known = read_lexicon("a => NP\nc => N\nb => S\\NP\nb => S\\N\nd => S\\S")
    examples, _ = read_examples(["a b"] * 9 + ["c b"] * 3 + ["a b d"] * 3 + ["c b d"], known)
    uses = Counter(word for example in examples for word in example.words)
    at_random = sum(count * math.log(count / uses.total()) for count in uses.values())
    expected = 12 * math.log(3 / 4) + 4 * math.log(1 / 4) - at_random + 16 * EXCEPTION
    assert likelihood(Evidence(examples, known), {}) == pytest.approx(expected, abs=0.05)


def test_the_published_learner_passes_its_own_experiments():
    assert [each.passed for each in experiments.run_experiments(paper=True)] == [True, True, True]
