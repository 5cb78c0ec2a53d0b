import json
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import pytest
from reference.formats import BRACES, CASES, DATA, TAGS

from gramloom import GramloomError, Mutator, Parser, afl, save_grammar
from gramloom.testing.spans import SpanParser


@pytest.mark.parametrize("case", CASES)
def test_a_tree_gives_its_text_back(case):
    grammar, text, _ = CASES[case]
    tree = SpanParser(grammar).spans(text)
    assert tree.text_of(tree.marked) == text


@pytest.mark.parametrize("case", CASES)
def test_mutants_are_new_sentences_that_keep_parts_of_the_seed(case):
    grammar, text, _ = CASES[case]
    mutants = list(islice(Mutator(grammar, [text]).mutants(), 400))
    assert all(Parser(grammar).accepts_all(mutants))
    assert len(set(mutants)) > 150 and mutants.count(text) < 5
    assert sum("needle" in mutant or "chase" in mutant for mutant in mutants) > 160
    assert min(map(len, mutants)) < len(text) < max(map(len, mutants)) / 3


def test_tied_names_stay_alike():
    mutants = islice(Mutator(TAGS, [CASES["tags"][1]], ordinary=True).mutants(), 300)
    assert len({element.tag for mutant in mutants for element in ElementTree.fromstring(mutant).iter()}) > 10


def test_a_mutant_depends_on_its_arguments_alone():
    grammar, text, _ = CASES["lexer"]
    first, second = Mutator(grammar, [text]), Mutator(grammar, [text])
    mutants = [first.mutate(text, seed) for seed in range(30)]
    assert [second.mutate(text, seed) for seed in reversed(range(30))] == mutants[::-1]
    assert len(set(mutants)) > 25


def test_any_text_can_be_mutated_into_a_sentence():
    mutator = Mutator(BRACES)
    mutants = [mutator.mutate(text, seed) for seed in range(20) for text in ("", "let let", "return x;")]
    assert all(Parser(BRACES).accepts_all(mutants))


def test_seeds_that_do_not_parse_are_named(caplog):
    assert Mutator(DATA, ["[1]", "[1"]).seeds == ["[1]"] and "1 of the 2 seeds do not parse" in caplog.text
    with pytest.raises(GramloomError, match="accepts none of the seeds; the first: the text ends too soon"):
        Mutator(DATA, ["[1"])


def test_the_mutator_for_afl_keeps_to_the_size(tmp_path, monkeypatch):
    save_grammar(DATA, tmp_path / "data.gram")
    monkeypatch.setenv("GRAMLOOM_GRAMMAR", str(tmp_path / "data.gram"))
    afl.init(7)
    mutants = [afl.fuzz(bytearray(data), bytearray(), 20) for data in [b"[1,[2]]", b"\xff"] * 50]
    assert max(map(len, mutants)) <= 20 and all(Parser(DATA).accepts_all(each.decode() for each in mutants))


@pytest.fixture
def files(command):
    save_grammar(DATA, "data.gram")
    Path("seeds.txt").write_text("{'version':[1,2],'name':'x'}\n[{'version':null}]\n")
    Path("oracle.py").write_text(
        "import re\n"
        "def strict(text):\n    return text[:1] in '[{' and re.fullmatch(r'[^0]*[]}]', text)\n"
        "def lenient(text):\n    if text.count('[') != text.count(']') or '?' in text:\n        raise ValueError\n"
    )
    return lambda *words: json.loads(command("sample", "data.gram", "-n", 100, "--json", *words)[1])


def test_sample_like_seeds(files):
    texts = files("--like", "seeds.txt", "--unique")
    assert len(set(texts)) == 100 and all(Parser(DATA).accepts_all(texts))
    assert sum("'version'" in text for text in texts) > 50


def test_an_oracle_filters_sentences_and_near_misses(files):
    valid = files("--oracle-python", "oracle.py:strict")
    assert len(valid) == 100 and not any("0" in text or text[0] not in "[{" for text in valid)
    invalid = files("--near-misses", "--oracle-python", "oracle.py:lenient")
    assert len(set(invalid)) == 100 and all(
        text.count("[") != text.count("]") or "?" in text for text in invalid
    )


def test_a_small_language_gives_what_it_has(command):
    Path("few.gram").write_text('s ::= "a" | "b" | "c"')
    status, output, errors = command("sample", "few.gram", "--unique")
    assert (status, sorted(output.split())) == (0, ["a", "b", "c"]) and "found only 3" in errors
