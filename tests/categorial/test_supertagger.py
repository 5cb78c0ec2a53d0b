import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from gramloom import GramloomError
from gramloom import categorial as ccg
from gramloom.categorial.parsing.astar import AStarParser
from gramloom.categorial.supertagging import crf

ROOT = Path(__file__).parents[2]
ENGLISH = ROOT / "examples" / "ccg" / "english.ccg"
TAGGED = ROOT / "examples" / "ccg" / "tagged.txt"
VERB = r"(S[dcl]\NP)/NP"


@pytest.fixture(scope="module")
def model():
    return ccg.train(ccg.load_tagged(TAGGED))


def test_unknown_words_get_categories_from_their_context(model):
    [found] = ccg.tag(model, ["The shiny robot mended a kettle."])
    assert str(found) == rf"The|NP/N shiny|N/N robot|N mended|{VERB} a|NP/N kettle|N .|."
    assert found.derivation.category.text == "S[dcl]"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ada doesn’t sleep!", "Ada does n’t sleep !"),
        ('"Dr. Ray\'s cat" paid 3.50, e.g.', '" Dr. Ray \'s cat " paid 3.50 , e.g.'),
        ("Ada won't sleep, no .", "Ada won't sleep, no ."),
    ],
)
def test_text_is_split_as_the_corpus_is_and_keeps_its_spelling(model, text, words):
    assert ccg.tag(model, [text])[0].words == tuple(words.split())


def test_a_given_category_is_kept(model):
    assert str(ccg.tag(model, [r"Ada cat|s:dcl\np"])[0]) == r"Ada|N cat|S[dcl]\NP"


def test_a_sentence_with_no_parse_keeps_its_best_pieces(model):
    [found] = ccg.tag(model, ["the|np/n cat|n the|np/n"])
    assert (found.derivation, [piece.words for piece in found.error.pieces]) == (
        None,
        [("the", "cat"), ("the",)],
    )


def test_inference_proposes_a_category_that_the_corpus_lacks():
    model = ccg.train(ccg.read_lexicon(r"Ada|np sleeps|s:dcl\np" + "\n" + r"Bo|np runs|s:dcl\np"))
    assert str(ccg.tag(model, ["Ada|np likes Bo|np"])[0]) == f"Ada|NP likes|{VERB} Bo|NP"


def test_untagged_text_adds_its_words():
    model = ccg.train(ccg.load_tagged(TAGGED), ["The robot mended a kettle."])
    assert [category.text for category in model.lexicon.categories("mended")] == [VERB]


def test_a_written_lexicon_stays_strict(command):
    Path("s.txt").write_text("The book saw Mary.\n\nPeter saw Zed\n")
    status, output, errors = command("ccg", "tag", ENGLISH, "s.txt")
    assert output.splitlines() == [
        r"The|NP/N book|N saw|(S\NP)/NP Mary|NP .|.",
        "",
        r"Peter|NP saw|(S\NP)/NP Zed|?",
    ]
    assert (status, "s.txt, line 3: the lexicon does not have 'Zed'" in errors) == (1, True)


def test_train_tag_parse_and_evaluate(command):
    assert command("ccg", "train", TAGGED, "-o", "m.json")[0] == 0
    Path("s.txt").write_text(sentence := "A robot mended Ada's kettle.")
    tagged = command("ccg", "tag", "m.json", "s.txt")[1]
    assert tagged == command("ccg", "tag", TAGGED, "s.txt")[1]
    Path("t.txt").write_text(tagged.replace("kettle|N", "kettle|PP"))
    result = json.loads(command("ccg", "evaluate", "m.json", "t.txt", "--json")[1])
    assert [result[name] for name in ("parsed", "words", "right", "unknown_words", "unknown_right")] == [
        1,
        7,
        6,
        3,
        2,
    ]
    assert json.loads(command("ccg", "parse", TAGGED, sentence, "--json")[1])["accepted"]
    assert command("ccg", "parse", "m.json", sentence, "--strict")[0] == 1


def test_a_tiny_corpus_is_trusted_on_its_own_words(command):
    Path("t.txt").write_text("he|NP[nom] sees|(S\\NP[nom])/NP[acc] him|NP[acc]\n")
    texts = ["he sees him", "him sees he", "he likes him"]
    assert [command("ccg", "parse", "t.txt", text)[0] for text in texts] == [0, 1, 0]


def test_a_damaged_model_is_refused(model, tmp_path):
    model.save(path := tmp_path / "m.json")
    path.write_text(path.read_text().replace("Ada", "Eve"))
    with pytest.raises(GramloomError, match="changed or damaged"):
        ccg.load_supertagger(path)


def test_a_released_model_tags_as_it_did():
    model = ccg.load_supertagger(ROOT / "tests" / "released" / "ccg" / "supertagger.json.gz")
    assert str(ccg.tag(model, ["The robot mended Ada"])[0]) == f"The|NP/N robot|N mended|{VERB} Ada|N"


def test_a_star_finds_the_best_parse_of_the_full_chart():
    lexicon, rng = ccg.load_lexicon(ENGLISH), np.random.default_rng(0)
    rules, categories = lexicon.rules.choose("application"), sorted({e.category for e in lexicon.entries})
    for length in [2, 3, 4, 5] * 5:
        words = [f"w{n}" for n in range(length)]
        options = [dict(zip(categories, rng.exponential(3, len(categories)))) for _ in words]
        entries = [
            ccg.Entry(w, c, np.exp(-cost)) for w, own in zip(words, options) for c, cost in own.items()
        ]
        best = ccg.CCGParser(ccg.Lexicon(tuple(entries)), rules).parse(words).best
        found = AStarParser(rules, lexicon.goals).parse(words, options)
        assert found.categories == [leaf.category for leaf in best.leaves]


def test_the_chain_gives_the_marginals_of_every_sequence():
    rng, parts = np.random.default_rng(0), np.array([[0, 3], [1, 3], [2, -1]])
    values, pairs = (rng.normal(size=size).astype(np.float32) for size in (8, 1 << 20))
    weights = crf.Weights(
        np.array([0, 4, 8]), np.int32([0, 1, 2, 3] * 2), values, parts, np.array([[0, 0]]), pairs
    )
    features = [[0], [0, 1], [1]]
    batch = crf.Batch(np.array([0, 3]), np.array([0, 1, 3, 4]), np.array([0, 0, 1, 1]), np.full(3, -1))
    expected = np.zeros((3, 3))
    for tags in itertools.product(range(3), repeat=3):
        score = sum(
            values[4 * f + p] for tag, own in zip(tags, features) for f in own for p in parts[tag] if p >= 0
        )
        score += sum(pairs[crf._pair(weights, a, b, 0)] for a, b in itertools.pairwise(tags))
        expected[range(3), tags] += np.exp(score)
    candidates, shares = crf.marginals(weights, batch)
    np.testing.assert_allclose(
        shares, np.take_along_axis(expected / expected[0].sum(), candidates, 1), rtol=1e-4
    )


def test_german_open_text(shared_data):
    training, test = (
        ccg.load_tagged(shared_data / "categorial" / f"de.{part}.txt") for part in ("train", "dev")
    )
    result = ccg.evaluate(ccg.train(training), test)
    assert (result.coverage > 0.97, result.accuracy > 0.88) == (True, True)
