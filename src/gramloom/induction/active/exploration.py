"""Guesses at words that no example has. Each pass is a source of modules and words to ask about."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, permutations

from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.network import Kind, Module, State, ends_from, text_of

_LONGEST_WAY, _MOST_WAYS = 3, 40  # edges; and ways of one length from one state
_WAYS_IN, _ENDS = 4, 150  # tried before a comma and after one

Guess = tuple[Module, str]


def live_states(hypothesis: Hypothesis) -> Iterator[State]:
    """The states, but for those that an edit has cut off in the meantime."""
    return (state for state in hypothesis.states() if _is_explored(hypothesis, state))


def _is_explored(hypothesis: Hypothesis, state: State) -> bool:
    is_used = hypothesis.in_use is None or state in hypothesis.in_use
    return is_used and state.is_live and not state.module.is_view


def open_states(hypothesis: Hypothesis) -> Iterator[State]:
    """Those that are not in a module of names or types, into which any mark beside it could run."""
    return (
        s
        for s in live_states(hypothesis)
        if s.module.kind is not Kind.VALUE or s.module.main or s.module.name
    )


def edges_of(state: State) -> list[tuple[str, str, State]]:
    """The first token of each edge, a shortest end through it, and its target."""
    found = [(label, target) for label, target in state.edges.items() if label not in state.lenient]
    return [(text_of(label)[0], text_of(label) + target.suffix, target) for label, target in found]


def chained_statements(hypothesis: Hypothesis) -> Iterator[Guess]:
    """A statement that a keyword leads, after each semicolon that joins two. A lesson has only an expression there."""
    alphabet = hypothesis.alphabet
    for module in hypothesis.kin(Kind.ITEM):
        led = min((word for word in module.words if word[0] in alphabet.keywords), key=len, default="")
        for state in list(module.states):
            if led and state.is_live and (target := state.edges.get(alphabet.semicolon)) and not target.final:
                yield module, state.access + alphabet.semicolon + led


def borrowed_edges(hypothesis: Hypothesis, oracle: Membership) -> Iterator[Guess]:
    """After each state, the ways on from the other states of its module. This finds loops and optional parts."""
    for module in list(hypothesis.modules):
        done: set[State] = set()
        while waiting := [s for s in module.states if s not in done and _is_explored(hypothesis, s)]:
            done.update(waiting)
            lenders = (state for state in module.states if _is_explored(hypothesis, state))
            ends = {end: first for state in lenders for first, end, _ in edges_of(state)}
            for state in waiting:
                if not state.is_live or (
                    module.kind is Kind.GROUP and (state.final or state is module.start)
                ):
                    continue
                prefix, alike = state.access, set(state.edges.items())
                others = (other for other in module.states if not alike.isdisjoint(other.edges.items()))
                near = {end for other in others for _, end, _ in edges_of(other)}
                if prefix and module.kind is not Kind.GROUP:
                    yield module, prefix
                yield from (
                    (module, prefix + e)
                    for e, first in ends.items()
                    if e in near or oracle.may_join(prefix, first)
                )


def longer_lists(hypothesis: Hypothesis) -> Iterator[Guess]:
    """After each comma, the ways to begin its module. After each way to an item's end, one more item.

    A state that is wrongly shared, as by `for i = 1, 2, 3` and `for k in a, b`, hides these from `borrowed_edges`.
    """
    comma = hypothesis.alphabet.comma
    for state in open_states(hypothesis):
        module = state.module
        if (after := state.edges.get(comma)) and after.is_live and module.kind is not Kind.GROUP:
            ways = {source.prefix + text_of(label): None for source, label in state.entries()[:_WAYS_IN]}
            for item in [text_of(labels[0]) for labels in after.bundles().values()]:
                yield from ((module, way + (comma + item) * 3 + state.suffix) for way in ways)
            if len(state.prefix) == 1:
                yield from (
                    (module, state.prefix + comma + end) for end in islice(ends_from(module.start), _ENDS)
                )


def modifiers(hypothesis: Hypothesis) -> Iterator[Guess]:
    """Each keyword that no rule has yet, before a statement and after its first keyword."""
    alphabet = hypothesis.alphabet
    used = {label for state in hypothesis.states() for label in state.edges}
    unused = [token for token in alphabet.guessed if token in alphabet.keywords and token not in used]
    for module in hypothesis.kin(Kind.ITEM)[:1]:
        for end in dict.fromkeys(
            end for first, end, _ in edges_of(module.start) if first in alphabet.keywords
        ):
            yield from ((module, end[:at] + token + end[at:]) for token in unused for at in (0, 1))


def analogies(hypothesis: Hypothesis, oracle: Membership) -> Iterator[Guess]:
    """Where two short ways lead from one state to another, each in the place of the other wherever that is.

    One of them may be empty, so `else { }` is tried after `for` as after `if`, and `, a` after any value.
    """
    others = defaultdict[str, dict[str, None]](dict)
    for state in live_states(hypothesis):
        for ways in _ways(state).values():
            for one, other in permutations(ways, 2):
                if one[:1] != other[:1] and one[-1:] != other[-1:]:
                    others[one][other] = None
    for state in open_states(hypothesis):
        prefix, found = state.access, _ways(state)
        for suffix, ways in [(end.suffix, ways) for end, ways in found.items()]:
            for text in {other: None for way in ways for other in others[way]}:
                if oracle.may_join(prefix, text + suffix) and oracle.may_join(text, suffix):
                    yield state.module, prefix + text + suffix


def _ways(state: State) -> dict[State, list[str]]:
    """The texts of the short ways on from a state, by where they end. States with one suffix count as one."""
    found, ends = defaultdict[State, list[str]](list), {state.suffix: state}
    ways = [(state, "")]
    for _ in range(1 + (1 if state.module.kind is Kind.VALUE else _LONGEST_WAY)):
        for end, text in ways:
            found[ends.setdefault(end.suffix, end)].append(text)
        ways = [(t, text + text_of(labels[0])) for end, text in ways for t, labels in end.bundles().items()]
        ways = ways[:_MOST_WAYS]
    return found


def replacements(hypothesis: Hypothesis) -> Iterator[Guess]:
    """For each keyword or mark, those that stand beside it on another edge, or that usually do."""
    alphabet, company = hypothesis.alphabet, defaultdict[str, dict[str, None]](dict)
    groups = [
        [each for each in labels if isinstance(each, str)]
        for s in hypothesis.states()
        for labels in s.bundles().values()
    ]
    for group in [*groups, *alphabet.kin]:
        for token in group:
            # A lax parser takes keywords for names, and nobody writes them so.
            company[token].update(
                (other, None) for other in group if token not in alphabet.values or other in alphabet.values
            )
    for state in live_states(hypothesis):
        prefix = state.access
        for target, labels in list(state.bundles().items()):
            if target.is_live:
                suffix = target.suffix
                tokens = {
                    other: None for label in labels if isinstance(label, str) for other in company[label]
                }
                yield from (
                    (state.module, prefix + token + suffix) for token in tokens if token != alphabet.optional
                )


def guessed_tokens(hypothesis: Hypothesis) -> Iterator[Guess]:
    """A value in each kind of bracket, and each token that no example has: alone, for its like, and among operators."""
    alphabet = hypothesis.alphabet
    if hypothesis.kept is not hypothesis.root:
        yield from (
            (hypothesis.kept, a + hypothesis.kept.text + b)
            for a, b in zip(alphabet.brackets, alphabet.closers)
        )
    for token in alphabet.guessed:
        if token in alphabet.keywords:
            types = [
                each for each in hypothesis.kin(Kind.VALUE) if not alphabet.keywords.isdisjoint(each.words)
            ]
            yield from ((module, token) for module in [*hypothesis.mains, *types])
            for module in hypothesis.kin(Kind.ITEM):
                yield module, token + module.text[-1] * (module.text[-1] in alphabet.separators)
        for state in open_states(hypothesis):
            for target, (old, *others) in list(state.bundles().items()):
                if (
                    isinstance(old, Module)
                    or alphabet.is_open(old)
                    or old in alphabet.closers + alphabet.separators
                ):
                    continue
                is_like = (old in alphabet.keywords) == (token in alphabet.keywords) or len(others) > 1
                if is_like and state.is_live and target.is_live:
                    yield state.module, state.access + token + target.suffix
