import math
import random
import xml.etree.ElementTree as ET

import pytest
from reference import categorial as reference

from gramloom import GramloomError, Parser
from gramloom.categorial import CCGParser, Entry, Lexicon, NoParseError, read_lexicon, sample, to_grammar
from gramloom.categorial.core.category import atom
from gramloom.categorial.core.semantics import normalise
from gramloom.categorial.learning.experiments import target_lexicon

ENGLISH = target_lexicon()


def parser(*lines, rules=None):
    return CCGParser(read_lexicon("\n".join(lines)), rules)


def readings(parser, sentence):
    return parser.parse(sentence).count if parser.accepts(sentence) else 0


def random_sentence(chance, atoms=(reference.S, reference.NP, reference.NP)):
    """A lexicon with a word for each place, and those words, at times with two swapped."""
    phrase = reference.random_phrase(chance, reference.S, chance.randint(2, 6), atoms)
    entries = [
        Entry(f"w{at}", category, chance.choice([1, 2, 5]), f"c{at}_{number}")
        for at, own in enumerate(phrase)
        for number, category in enumerate(dict.fromkeys([own, reference.random_category(chance, 2, atoms)]))
    ]
    words = [f"w{at}" for at in range(len(phrase))]
    if chance.random() < 0.4:
        at = chance.randrange(len(words) - 1)
        words[at : at + 2] = words[at + 1], words[at]
    return Lexicon(tuple(entries)), words


@pytest.mark.parametrize("rules", ["application", "composition", "default", "composition,crossed", "all"])
def test_each_meaning_appears_exactly_once(rules):
    chance, accepted = random.Random(rules), 0
    for _ in range(400):
        lexicon, words = random_sentence(chance)
        ours = CCGParser(lexicon, rules)
        options = [[(entry.category, entry.semantics) for entry in lexicon.words[word]] for word in words]
        expected = reference.meanings(options, ours.rules.names)
        found = list(ours.parse(words)) if ours.accepts(words) else []
        assert {reference.canonical(normalise(each.term)) for each in found} == expected, (
            str(lexicon),
            words,
        )
        assert readings(ours, words) == len(found) == len(expected), (str(lexicon), words)
        weights = [each.log_weight for each in found]
        assert weights == sorted(weights, reverse=True)
        accepted += bool(found)
    assert 100 < accepted < 400


@pytest.mark.parametrize("rules", ["application", "composition"])
def test_verdicts_agree_with_nltk(rules, monkeypatch):
    pytest.importorskip("nltk")
    from nltk.ccg import api, chart, combinator, lexicon

    # NLTK lets S/NP pass for S\NP inside an argument, and its composition crosses. Neither is meant here.
    unify = api.Direction.can_unify
    monkeypatch.setattr(api.Direction, "can_unify", lambda a, b: unify(a, b) if a.dir() == b.dir() else None)
    harmonic = [
        combinator.ForwardCombinator(combinator.UndirectedComposition(), combinator.bothForward),
        combinator.BackwardCombinator(combinator.UndirectedComposition(), combinator.bothBackward),
    ]
    theirs = chart.ApplicationRuleSet + [
        chart.BinaryCombinatorRule(c) for c in harmonic if rules == "composition"
    ]
    atoms = (reference.S, reference.NP, atom("NP", frozenset(["sg"])), atom("NP", frozenset(["pl"])))
    chance, verdicts = random.Random(1), []
    for _ in range(300):
        ours, words = random_sentence(chance, atoms)
        peer = chart.CCGChartParser(lexicon.fromstring(str(ours)), theirs)
        verdicts.append(CCGParser(ours, rules).accepts(words))
        assert verdicts[-1] == any(True for _ in peer.parse(words)), (str(ours), words)
    assert 50 < sum(verdicts) < 280


def test_the_telescope_sentence_has_its_two_readings():
    parses = CCGParser(ENGLISH).parse("Peter saw Mary with a big big telescope")
    assert parses.count == 2
    assert {each.leaves[3].category.text for each in parses} == {r"(NP\NP)/NP", r"((S\NP)\(S\NP))/NP"}


@pytest.mark.parametrize("phrases", [1, 7, 30])
def test_readings_are_counted_without_being_listed(phrases):
    parses = CCGParser(ENGLISH).parse("Peter saw a book" + " with a telescope" * phrases)
    assert parses.count == math.comb(3 * phrases + 3, phrases + 1) // (2 * phrases + 3)
    assert len(parses.top(3)) == 3


def test_coordination_and_extraction():
    english = [str(ENGLISH), r"that => (N\N)/(S/NP)", ":- conj", "and => conj"]
    for sentence in "Peter and Mary run", "Peter saw and Mary read a book", "the book that Peter read run":
        assert readings(parser(*english), sentence) == 1
    assert not parser(*english, rules="coordination").accepts("Peter saw and Mary read a book")
    assert not parser(*english).accepts("Peter and run")
    assert readings(parser(str(ENGLISH), r"and => var\.,var/.,var"), "Peter saw and Mary read a book") == 1


def test_slash_restrictions_and_optional_rules():
    shifted = ["a => S/NP", "b => NP"]
    assert not parser(*shifted, r"c => S\S").accepts("a c b")
    assert parser(*shifted, r"c => S\S", rules="+crossed").accepts("a c b")
    assert not parser(*shifted, r"c => S\.S", rules="+crossed").accepts("a c b")
    assert not parser(*shifted, r"c => S\,S", rules="+crossed").accepts("a c b")
    assert parser("# gramloom unary: N => NP", "a => S/NP", "b => N").accepts("a b")
    with pytest.raises(GramloomError, match=r"line 2.*without end"):
        parser("# gramloom unary: N => NP", "# gramloom unary: NP => N", "b => N")


def test_type_raising_keeps_agreement():
    words = [
        "he => NP[sg]",
        "it => NP",
        r"sees => (S[dcl]\NP[sg])/NP",
        "who => S/(S[dcl]/NP)",
        "they => NP[pl]",
    ]
    assert [parser(*words).accepts(f"who {subject} sees") for subject in ("he", "it", "they")] == [1, 0, 0]


def test_a_feature_variable_passes_a_feature_on():
    words = ["the => NP[X]/N[X]", "dog => N[sg]", "dogs => N[pl]", r"barks => S\NP[sg]"]
    assert [parser(*words).accepts(f"the {noun} barks") for noun in ("dog", "dogs")] == [True, False]


def test_notations_that_other_tools_refuse():
    odd = parser(":- S, NP, N", "the => NP[3sg] / N", "C# => N  # a language", r"works := S[dcl]\NP[3sg]")
    assert odd.parse("The C# works.").best.category.text == "S[dcl]"


def test_a_failure_names_the_word_or_the_pieces():
    with pytest.raises(NoParseError, match=r"'teleskope' \(it has 'telescope'\)") as unknown:
        CCGParser(ENGLISH).parse("Peter saw a teleskope")
    assert (unknown.value.unknown, unknown.value.position) == (("teleskope",), 3)
    with pytest.raises(NoParseError) as stuck:
        CCGParser(ENGLISH).parse("Peter saw Mary a big book")
    assert list(map(str, stuck.value.pieces)) == ["Peter saw Mary := S", "a big book := NP"]
    with pytest.raises(GramloomError, match="limit of 200"):
        CCGParser(ENGLISH).parse("Peter " * 201)


def test_a_result_does_not_depend_on_earlier_ones():
    used, sentences = CCGParser(ENGLISH), sample(ENGLISH, 30, seed=1)
    for sentence in sentences:
        assert str(used.parse(sentence).top(4)) == str(CCGParser(ENGLISH).parse(sentence).top(4))


def test_semantics_compose_without_capture():
    words = [
        r"every => (S/(S\NP))/N {\P Q.all x.(P(x) -> Q(x))}",
        r"a => ((S\NP)\((S\NP)/NP))/N {\P R y.exists x.(P(x) & R(x,y))}",
        r"dog => N {\x.dog(x)}",
        r"saw => (S\NP)/NP {\x y.see(y,x)}",
        "and => conj",
        r"ran => S\NP {\x.-stay(x)}",
    ]
    meaning = parser(*words).parse("every dog saw a dog and ran").best.semantics
    assert meaning == "all x.(dog(x) -> (exists x1.(dog(x1) & see(x,x1)) & -stay(x)))"
    with pytest.raises(GramloomError, match="do not reduce"):
        str(parser(r"a => S/NP {\x.x(x)}", r"b => NP {\x.x(x)}").parse("a b").best)


def test_senses_of_one_category_are_ranked_by_weight():
    senses = parser("bank => NP {shore}", "bank => NP {firm} # weight 3", r"fell => S\NP")
    parses = senses.parse("bank fell")
    assert ([each.semantics for each in parses], parses.count) == (["fell(firm)", "fell(shore)"], 2)
    assert math.exp(parses.best.log_weight) == pytest.approx(0.75)


def test_drawings_keep_words_as_text():
    best = parser("<b>&$_ => NP", r"runs => S\NP").parse("<b>&$_ runs").best
    assert str(best).split("\n") == [
        "<b>&$_  runs",
        "------  ----",
        "  NP    S\\NP",
        "-----------<",
        "     S",
    ]
    assert "<b>&$_" in [element.text for element in ET.fromstring(best._repr_svg_())]
    assert r"$<$b$>$\&\$\_ & runs" in best.to_latex()


@pytest.mark.parametrize("extra", ["", ":- conj\nand => conj", "and => (var\\var)/var"])
def test_the_converted_grammar_has_the_same_parses(extra):
    lexicon = read_lexicon(f"{ENGLISH}\n# gramloom unary: N[pl] => NP\nbooks => N[pl]\n{extra}")
    ours, theirs, chance = CCGParser(lexicon, "coordination"), Parser(to_grammar(lexicon)), random.Random(2)
    for sentence in sample(lexicon, 60, length=(2, 7)):
        words = sentence.split()
        assert ours.accepts(words)
        words[chance.randrange(len(words))] = chance.choice(list(lexicon.words))
        for text in sentence, " ".join(words):
            assert ours.accepts(text) == theirs.accepts(text)
            assert text.count("and") > 1 or readings(ours, text) == (
                theirs.accepts(text) and theirs.count(text)
            )


def test_a_conjunction_written_with_var_joins_meanings_as_conj_does():
    entries = "Rex => NP {rex}\nbarks => S\\NP {\\x.bark(x)}\nruns => S\\NP {\\x.run(x)}\nand => "
    for category in "conj", r"var\.,var/.,var":
        best = CCGParser(read_lexicon(entries + category)).parse("Rex barks and runs").best
        assert best.semantics == "(bark(rex) & run(rex))"


AGREEMENT = {
    "a variable among constants": r"""
        he => NP[sg,nom]
        him => NP[sg,acc]
        helps => (S\NP[sg,nom])/NP[acc]
        help => (S\NP[pl,nom])/NP[acc]
        some => NP[Y,nom,acc]/N[Y]
        old => N[Y]/N[Y]
        cook => N[sg]
        cooks => N[pl]""",
    "named features": r"""
        he => NP[nr=one, role=subject]
        him => NP[nr=one, role=object]
        helps => (S\NP[nr=one,role=subject])/NP[role = object]
        help => (S\NP[nr=many,role=subject])/NP[role=object]
        some => NP[nr=?k]/N[nr=?k]
        old => N[nr=X1,age=old]/N[nr=X1]
        cook => N[nr=one]
        cooks => N[nr=many]""",
}


@pytest.mark.parametrize("rules", ["application", "all"])
@pytest.mark.parametrize("name", AGREEMENT)
def test_feature_variables_bind(name, rules):
    parser = CCGParser(read_lexicon(AGREEMENT[name]), rules)
    for sentence in ["some cooks help him", "some old old cook helps some cooks", "he helps some old cook"]:
        assert parser.parse(sentence).count == 1, sentence
    for sentence in ["some cook help him", "some old cooks helps him", "him helps some cook", "he helps he"]:
        assert not parser.accepts(sentence), sentence


def test_variables_of_two_words_are_not_confused():
    lexicon = read_lexicon("# gramloom goals: A[f=a]/C[g=b]\nx => A[f=X1]/B\ny => B/C[g=X1]")
    assert CCGParser(lexicon).parse("x y").best.category.text == "A[f=X2]/C[g=X1]"


def test_variables_bind_in_a_tagged_corpus():
    lexicon = read_lexicon(
        "big|NP[c=X1,m=X2]/NP[c=X1,m=X2] fish|NP[c=no,m=n] ga|NP[c=ga]\\NP[c=no] swim|S\\NP[c=ga]"
    )
    assert CCGParser(lexicon).accepts("big fish ga swim")
    assert not CCGParser(lexicon).accepts("big fish swim")
