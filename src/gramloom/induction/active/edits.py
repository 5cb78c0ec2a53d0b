"""Guesses that are one small edit away from a known word: a token more or less, or a phrase from elsewhere."""

from collections.abc import Iterator

from gramloom.induction.active.exploration import Guess, edges_of, live_states, open_states
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.network import Kind, Module
from gramloom.induction.lexing import usual


def usual_phrases(hypothesis: Hypothesis) -> Iterator[Guess]:
    """Those that many languages have, as far as this one has their tokens."""
    alphabet = hypothesis.alphabet
    if hypothesis.kept is not hypothesis.root:
        yield from ((hypothesis.kept, word) for word in map(alphabet.spelled, usual.EXPRESSIONS))
    for word in filter(None, map(alphabet.spelled, usual.STATEMENTS)):
        for module in hypothesis.kin(Kind.ITEM):
            yield from ((module, word + end) for end in dict.fromkeys(["", alphabet.semicolon]))
    for content in filter(None, map(alphabet.spelled, usual.CONTENTS)):
        yield from ((group, group.text[0] + content + group.text[-1]) for group in hypothesis.kin(Kind.GROUP))


def omissions(hypothesis: Hypothesis) -> Iterator[Guess]:
    """Each edge left out, as a modifier may be."""
    for state in live_states(hypothesis):
        for target in list(state.bundles()):
            if target.is_live:
                yield from ((state.module, state.access + end) for _, end, _ in edges_of(target))


def borrowed_words(hypothesis: Hypothesis) -> Iterator[Guess]:
    """In each module of items, what the others begin with. In each group, what its kin do."""
    modules = hypothesis.kin(Kind.ITEM) + hypothesis.kin(Kind.GROUP)
    words = {module: _first_words(module) for module in modules}
    for module in modules:
        yield from ((module, word) for other in modules if other.is_kin(module) for word in words[other])


def _first_words(module: Module) -> list[str]:
    """A word through each edge that it may begin with. A group begins after its opener."""
    depth = 1 if module.kind is Kind.GROUP else 0
    starts = (state for state in module.states if state.is_live and len(state.prefix) == depth)
    return [state.prefix + end for state in starts for _, end, _ in edges_of(state)]


def second_items(hypothesis: Hypothesis) -> Iterator[Guess]:
    """What a bracket holds, twice with a comma between."""
    comma = hypothesis.alphabet.comma
    for state in live_states(hypothesis) if comma else ():
        if state.module.kind is Kind.GROUP and len(state.suffix) == 1 and comma not in state.access:
            yield state.module, state.access + comma + state.access[1:] + state.suffix


def insertions(hypothesis: Hypothesis, oracle: Membership) -> Iterator[Guess]:
    """A keyword or a mark before each edge that it precedes elsewhere, and with a name after what it may follow."""
    alphabet = hypothesis.alphabet
    name, enclosing = alphabet.values[:1], alphabet.openers + alphabet.closers + alphabet.semicolon
    used = {label for state in hypothesis.states() for label in state.edges if isinstance(label, str)}
    tokens = [token for token in sorted(used) if alphabet.is_literal(token) and token not in enclosing]
    for state in open_states(hypothesis):
        for token in tokens:
            if state.is_live:
                ends = (end for first, end, _ in edges_of(state) if oracle.may_join(token, first))
                yield from ((state.module, state.access + token + end) for end in ends)
            may_follow = state.access and oracle.may_join(state.access, token)
            if state.is_live and may_follow and oracle.may_join(token, name):
                yield state.module, state.access + token + name + state.suffix
