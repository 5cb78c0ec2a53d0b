"""The active learner's transition network: its recogniser, and its way out as rules, against naive versions."""

import random
from functools import cache
from itertools import product

import pytest

from gramloom import Grammar, Literal, Parser, Rule
from gramloom.induction.active.categories import Categories
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.loading import Loader
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.network import Kind, Zone
from gramloom.induction.active.places import Places
from gramloom.induction.active.states import States
from gramloom.induction.active.transactions import Transactions
from gramloom.induction.decomposition.alphabet import Alphabet
from gramloom.induction.output.language_names import Namer
from gramloom.induction.output.rules import Rules

ALPHABET = Alphabet(tuple(map(Literal, "abc")))
WORDS = ["".join(each) for length in range(1, 6) for each in product("\0\1\2", repeat=length)]


def random_network(seed):
    rng, hypothesis = random.Random(seed), Hypothesis(ALPHABET)
    modules = [
        hypothesis.root,
        *(hypothesis.new_module(rng.choice([Kind.VALUE, Kind.ITEM]), "\0") for _ in range(2)),
    ]
    for module in modules:
        states = [
            module.start,
            *(hypothesis.new_state(module, "", "", Zone.APART) for _ in range(rng.randint(1, 4))),
        ]
        for state in states[1:]:
            hypothesis.set_final(state, state is states[-1] or rng.random() < 0.3)
        hypothesis.link(module.start, "\0", states[-1])
        for _ in range(3 * len(states)):
            source = rng.choice(states)
            label = rng.choice(["\1", "\2"] if source is module.start else ["\0", "\1", "\2", *modules[1:]])
            hypothesis.link(source, label, rng.choice(states))
    hypothesis.trim()
    return hypothesis


@cache
def naively_derives(state, word):
    if not word:
        return state.final
    for label, target in state.edges.items():
        for end in range(1, len(word) + 1):
            read = word[:end] == label if isinstance(label, str) else naively_derives(label.start, word[:end])
            if read and naively_derives(target, word[end:]):
                return True
    return False


def spelled(word):
    return word.translate({0: "a", 1: "b", 2: "c"})


def as_grammar(hypothesis):
    definitions = Rules(hypothesis, {}).definitions
    return Grammar(tuple(Rule(name, body) for name, bodies in definitions.items() for body in bodies))


@pytest.mark.parametrize("seed", range(12))
def test_the_recogniser_agrees_with_a_naive_one(seed):
    hypothesis = random_network(seed)
    for word in WORDS:
        assert hypothesis.accepts(word) == naively_derives(hypothesis.root.start, word)
    assert hypothesis.rejected(WORDS) == [w for w in WORDS if not naively_derives(hypothesis.root.start, w)]
    for word in WORDS[-20:]:
        found = {
            (m, b, e) for b, row in enumerate(hypothesis.spans(word)) for m, ends in row.items() for e in ends
        }
        spans = product(hypothesis.modules, range(len(word)), range(len(word) + 1))
        assert found == {(m, b, e) for m, b, e in spans if b < e and naively_derives(m.start, word[b:e])}


@pytest.mark.parametrize("seed", range(25))
def test_the_rules_have_the_language_of_the_network_and_load_as_it_again(seed):
    hypothesis = random_network(seed)
    expected = list(map(hypothesis.accepts, WORDS))
    grammar = as_grammar(hypothesis)
    assert list(Parser(grammar).accepts_all(list(map(spelled, WORDS)))) == expected
    loaded = Hypothesis(ALPHABET)
    Loader(grammar, loaded).load()
    assert list(map(loaded.accepts, WORDS)) == expected
    names = Namer(hypothesis, Rules(hypothesis, {})).names(())
    assert len(set(names.values())) == len(grammar.alternatives)


def test_a_module_that_can_never_end_is_dropped():
    hypothesis = Hypothesis(ALPHABET)
    endless = hypothesis.new_module(Kind.VALUE, "\1")
    middle, end, last = (
        hypothesis.new_state(each, "", "", Zone.APART) for each in (endless, endless, hypothesis.root)
    )
    hypothesis.link(endless.start, "\1", middle)
    hypothesis.link(middle, endless, end)
    for label in ("\0", endless):
        hypothesis.link(hypothesis.root.start, label, last)
    for state in (end, last):
        hypothesis.set_final(state, True)
    hypothesis.trim()
    assert hypothesis.modules == [hypothesis.root] and hypothesis.accepts("\0")


@pytest.mark.parametrize("seed", range(10))
def test_the_sentences_that_need_an_edge_are_those_lost_with_it(seed):
    hypothesis = random_network(seed)
    state = random.Random(seed).choice([state for state in hypothesis.states() if state.edges])
    label, sentences = next(iter(state.edges)), list(filter(hypothesis.accepts, WORDS))
    needing = hypothesis.needing(state, label, sentences)
    assert all(map(hypothesis.accepts, sentences))
    hypothesis.link(state, label, None)
    assert needing == [sentence for sentence in sentences if not hypothesis.accepts(sentence)]


@pytest.mark.parametrize("seed", range(10))
def test_an_edit_that_fails_leaves_nothing_behind(seed):
    hypothesis, rng = random_network(seed), random.Random(seed)
    places = Places(hypothesis, Membership(str, lambda texts: [True] * len(texts), ()))
    attempt = Transactions(places, Categories(places, []), States(places)).attempt
    before = list(hypothesis.show()), hypothesis.rejected(WORDS)

    def edit(succeeds):
        for state in rng.sample(hypothesis.states(), 2):
            hypothesis.link(state, hypothesis.copy(hypothesis.root)[0], state)
        hypothesis.link(hypothesis.root.start, "\0", None)
        hypothesis.trim()
        return succeeds

    assert not attempt(lambda: edit(False))
    assert (list(hypothesis.show()), hypothesis.rejected(WORDS)) == before
    assert attempt(lambda: edit(True))
    assert not hypothesis.accepts("\0")
