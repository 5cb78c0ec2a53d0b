"""Choosing among grammars of tokens, with a leaning to the simple."""

import random
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from gramloom.grammar.model import Body, Group, Literal, NonTerminal, Repeat, walk
from gramloom.induction.brackets import Brackets
from gramloom.induction.corpus import Corpus
from gramloom.induction.estimates import description_length
from gramloom.induction.lexical.assembly import brackets_of
from gramloom.induction.presentation import definitions
from gramloom.induction.readable.algebra import Definitions, balanced, names_in, spread
from gramloom.induction.readable.finish import as_grammar
from gramloom.induction.readable.structure import restructure
from gramloom.induction.rules import Rules
from gramloom.induction.run import Run
from gramloom.induction.teaching.draft import Draft
from gramloom.induction.teaching.generalising import wider_rules
from gramloom.induction.teaching.likeness import Likeness
from gramloom.induction.teaching.trials import planned

# Examples tend to be smaller than what they stand for, so rules that only exclude large things must cost more.
_RULE_PRICE = 3.0
_GLARING = 25  # so many expected, and none seen
_TANGLED, _UNEVEN_LIST, _EVEN_LIST = 1.4, 1.2, 0.975  # factors on the cost
_KNOT = 100  # nats more for tangled brackets, which a handful of examples is too little to rule out
_MOST_RULES, _MOST_TRIED = 120, 150
_TOKENS_SCORED = 10_000


def chosen(found: Sequence[Rules], corpus: Corpus, run: Run) -> Rules:
    """The shortest description, with its rules made more general for as long as that shortens it."""
    if run.budget.spent:
        return min(found, key=lambda rules: sum(map(len, rules)))
    brackets = brackets_of(corpus)
    strings = corpus.positives[:: 1 + sum(map(len, corpus.positives)) // _TOKENS_SCORED]
    likeness = Likeness(corpus.positives, brackets, _GLARING)
    costs = {draft: _cost(draft, strings, brackets) for draft in map(Draft.of, found)}
    best, tried = min(costs, key=costs.__getitem__), set[str]()
    with run.stage():
        while len(best.rules) <= _MOST_RULES:
            for draft, rule in _wider_drafts(best, brackets, tried):
                run.check()
                novel = [
                    test for test in planned(draft, rule, None, random.Random(0)) if not best.accepts(test)
                ]
                if likeness(novel) and not draft.accepted(corpus.negatives):
                    tidy = draft.tidied()
                    costs[tidy] = _cost(tidy, strings, brackets)
                    if costs[tidy] < costs[best]:
                        best = tidy
                        break
            else:
                break
    return dict.fromkeys(best.rules, 1.0)


def _wider_drafts(draft: Draft, brackets: Brackets[str], tried: set[str]) -> Iterator[tuple[Draft, str]]:
    for rule in sorted((rule for rule in draft.rules if len(rule) < _MOST_RULES), key=len, reverse=True):
        for wider, _ in wider_rules(draft, draft.spans_of(rule), rule[0], brackets):
            if wider not in tried and wider[1:] != wider[0] and len(tried) < _MOST_TRIED:
                tried.add(wider)
                edited = draft.edited([rule], [wider])
                for other in [other for other in edited.rules if len(other) < _MOST_RULES]:
                    edited = (
                        edited.edited([other], []) if edited.spans_of(other).derives(other[0]) else edited
                    )
                if wider in edited.rules:
                    yield edited, wider


def _cost(draft: Draft, strings: Sequence[str], brackets: Brackets[str]) -> float:
    """Of the rules as they would be shown. Brackets that span rules count against them."""
    pairs = brackets.mapped(Literal)
    shaped = restructure(definitions(dict.fromkeys(draft.rules, 1.0), Literal), pairs)
    tangled = not all(balanced(body, pairs) for bodies in shaped.values() for body in bodies)
    factor = _TANGLED**tangled * _UNEVEN_LIST ** any(
        _is_uneven(body, shaped) for bodies in shaped.values() for body in bodies
    )
    lists = sum(_even_lists(body) for bodies in shaped.values() for body in bodies)
    nats = description_length(as_grammar(shaped), strings, _RULE_PRICE) + _KNOT * tangled
    return factor * _EVEN_LIST ** min(lists, 8) * nats


def _is_uneven(body: Body, rules: Definitions) -> bool:
    """Whether a list's last item may be something that the others may not, or the other way round."""
    single = [symbol.name for symbol in body if isinstance(symbol, NonTerminal)]
    repeated = [name for s in body if isinstance(s, Repeat) and s.most is None for name in names_in((s,))]
    return any(
        (NonTerminal(one),) in rules[other] or (NonTerminal(other),) in rules[one]
        for one, other in product(single, repeated)
    )


def _even_lists(body: Body) -> int:
    """How many lists have later items just like their first, as nearly all real lists do."""
    sequences = [
        body,
        *(option for symbol in walk(body) if isinstance(symbol, Group) for option in symbol.options),
    ]
    return sum(
        isinstance(second, Repeat) and second.most is None and spread(second.item)[-1] == first
        for sequence in sequences
        for first, second in pairwise(sequence)
        if not isinstance(first, Literal)
    )
