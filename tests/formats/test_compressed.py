import gzip

import pytest

import gramloom
from gramloom.categorial import load_lexicon, read_lexicon, save_lexicon
from gramloom.formats.checkpoint import Checkpoint
from gramloom.formats.text import read_text, write_text

GRAMMAR = gramloom.read_grammar('list ::= "é" list?')


@pytest.mark.parametrize("name", ["a.txt.gz", "A.GZ"])
def test_a_name_that_ends_in_gz_gets_gzip(tmp_path, name):
    write_text(tmp_path / name, "é\n")
    assert gzip.decompress((tmp_path / name).read_bytes()) == "é\n".encode()
    assert read_text(tmp_path / name) == "é\n"


@pytest.mark.parametrize("name", ["list.gram", "list.lark", "Items.g4"])
def test_a_compressed_grammar_is_the_same_grammar(tmp_path, name):
    for each in name, f"{name}.gz":
        gramloom.save_grammar(GRAMMAR, tmp_path / each)
    assert read_text(tmp_path / f"{name}.gz") == read_text(tmp_path / name)


def test_a_compressed_lexicon_can_be_read(tmp_path):
    lexicon = read_lexicon(":- S, NP\nAnn => NP\nruns => S\\NP\n")
    save_lexicon(lexicon, tmp_path / "l.ccg.gz")
    assert load_lexicon(tmp_path / "l.ccg.gz").entries == lexicon.entries


def test_a_folder_of_compressed_texts_can_be_read(tmp_path):
    for texts in ["a", "b"], ["c", "d"]:
        gramloom.save_texts(texts, tmp_path, extension="gz", overwrite=True)
        assert gramloom.load_samples(tmp_path).texts == texts


def test_a_checkpoint_resumes_whatever_its_name(tmp_path):
    Checkpoint(tmp_path / "run.gz", "learn", {}).save({"step": 3})
    assert Checkpoint(tmp_path / "run.gz", "learn", {}).load().state == {"step": 3}
