import copy
from pathlib import Path

import pytest

from gramloom import GramloomError
from gramloom.categorial import CCGParser, load_lexicon, read_category, read_lexicon

ODD = r"""
# gramloom goals: S[dcl], S[q,wh]
# gramloom rules: +crossed
# gramloom unary: N => NP
# gramloom raise: NP, PP
# gramloom over: S, S\.,NP
:- S, NP, N, PP  # atoms
Det :: NP/N
the => Det  # weight 2.5; a note
C# => NP[3sg]
== => N
and => var\.,var/.,var
sees->S\NP/NP {\x y.see(y,x)}
"""


def test_a_lexicon_survives_writing_and_nltk_loads_it():
    lexicon = read_lexicon(ODD)
    assert list(lexicon.words) == ["the", "C#", "==", "and", "sees"]
    assert (lexicon.entries[0].weight, lexicon.entries[0].note) == (2.5, "a note")
    assert read_lexicon(str(lexicon)) == lexicon == copy.deepcopy(lexicon)
    theirs = pytest.importorskip("nltk.ccg.lexicon").fromstring(str(lexicon))
    assert str(theirs.categories("sees")[0]) == r"((S\NP)/NP)"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = ODD + "café := N\n"
    (tmp_path / "a.ccg").write_bytes(text.lstrip().replace("\n", "\r\n").encode(encoding))
    assert load_lexicon(tmp_path / "a.ccg") == read_lexicon(text)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a => (S/NP", "unfinished"),
        ("a => S/NP)", "closes a bracket"),
        ("a => S NP", "unexpected 'N'"),
        ("a => Np", "did you mean NP"),
        ("a => NP[X,Y]", "two variables"),
        ("a => NP[n=sg,n=pl]", "two values"),
        ("New York => NP", "not an entry"),
        (r"a => S {\x.}", "semantics"),
        ("a => S # weight 0", "above 0"),
        ("a => S" + "/S" * 100, "more than 64"),
        ("# gramloom rules: magic", "not a rule"),
        ("# gramloom lexicon: 2", "upgrade"),
    ],
)
def test_a_fault_is_named_with_its_line(line, cause):
    with pytest.raises(GramloomError, match=f"f.ccg, line 2: .*{cause}"):
        read_lexicon(f":- S, NP\n{line}", "f.ccg")


def test_both_treebank_notations_give_one_lexicon():
    pmb = read_lexicon(r"Tom|n has|(s:dcl\np)/(s:pt\np) n't|(s\np)\(s\np) slept|s:pt\np .|.")
    ccgbank = read_lexicon(r"Tom|NNP|N has|(S[dcl]\NP)/(S[pt]\NP) n't|(S\NP)\(S\NP) slept|S[pt]\NP .|.|.")
    assert pmb == ccgbank == read_lexicon(str(pmb))
    parses = CCGParser(pmb).parse("Tom has n't slept.")
    assert (parses.count, parses.best.category) == (1, read_category("S[dcl]"))
    with pytest.raises(GramloomError, match="line 2: 'ran' has no category"):
        read_lexicon("Tom|n slept|s\\np\nTom|n ran")


@pytest.mark.parametrize(
    ("name", "sentence", "readings"),
    [("learned", "Peter saw Mary with a big big telescope", 2), ("settings", "C# runs code", 1)],
)
def test_a_released_lexicon_opens_whole(name, sentence, readings):
    path = Path(__file__).parents[1] / "released" / "ccg" / f"{name}.ccg"
    lexicon = load_lexicon(path)
    assert str(lexicon) == path.read_text()
    assert CCGParser(lexicon).parse(sentence).count == readings
