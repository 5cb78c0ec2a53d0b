"""Damaged files give a result or a GramloomError, and nothing else."""

import random
from contextlib import suppress

import pytest

from gramloom import GramloomError
from gramloom.categorial import CCGParser, Guesser, learn, read_lexicon, to_grammar

LEXICON = r"""# gramloom goals: S[dcl], NP
# gramloom rules: +crossed
# gramloom unary: N => NP
# gramloom raise: NP
:- S, NP, N, conj
Det :: NP[X]/N[X]
the => Det {\P.exists x.P(x)}
dog := N[sg] {\x.dog(x)}  # weight 2; a note
Rex => NP {rex}
saw => (S[dcl]\NP)/.,NP {\y x.see(x,y)}
and => var\.,var/.,var
# gramloom entry: C# => NP
"""
TAGGED = r"""Rex|NNP|NP saw|(S[dcl]\NP)/NP the|NP/N dog|N .|.
Rex|np saw|(s:dcl\np)/np Rex|np
"""
CORPUS = r"""Rex barks. The dog barks!
# a remark
did Rex bark => S[q]
Rex likes|(S[dcl]\NP)/NP Dr. Who
"""
PIECES = [
    *"()[]{}/\\.,_|#:=>-~ \n\t\0é²",
    "=>",
    "::",
    ":-",
    "var",
    "conj",
    "X",
    "S",
    "weight ",
    "1e999",
    "nan",
]


def damaged(text, rounds):
    chance = random.Random(0)
    for _ in range(rounds):
        result = text
        for _ in range(chance.randint(1, 3)):
            at, piece = (
                chance.randrange(len(result)),
                chance.choice(PIECES) * chance.choice([0, 1, 1, 1, 2, 1500]),
            )
            result = result[:at] + piece + result[at + chance.choice([0, 0, 1, 5]) :]
        yield result


@pytest.mark.parametrize("text", [LEXICON, TAGGED], ids=["lexicon", "tagged"])
def test_a_damaged_lexicon_is_refused_or_works(text, rounds=300):
    read = 0
    for each in damaged(text, rounds):
        try:
            lexicon = read_lexicon(each)
        except GramloomError:
            continue
        read += 1
        assert read_lexicon(str(lexicon)) == lexicon, each
        with suppress(GramloomError):
            assert CCGParser(lexicon).parse("Rex saw the dog").best.to_svg().startswith("<svg")
        with suppress(GramloomError):
            assert to_grammar(lexicon).rules
        with suppress(GramloomError):
            Guesser(lexicon, lexicon.tagged).guess("Rex saw the cat")
    assert 0 < read < rounds


def test_a_damaged_corpus_is_refused_or_gives_a_lexicon_that_reads_back(rounds=15):
    known, learned = read_lexicon("Rex => NP\ndog => N\nthe => NP/N"), 0
    for each in damaged(CORPUS, rounds):
        try:
            lexicon = learn(each, known).lexicon
        except GramloomError:
            continue
        learned += 1
        assert read_lexicon(str(lexicon)) == lexicon, each
    assert 0 < learned < rounds
