"""Choosing among grammars of tokens, with a leaning to the simple."""

import random
from collections.abc import Iterator, Sequence
from itertools import pairwise

from gramloom.grammar.model import Body, Group, Literal, Repeat, walk
from gramloom.induction.brackets import Brackets
from gramloom.induction.corpus import Corpus
from gramloom.induction.estimates import description_length
from gramloom.induction.lexical.assembly import brackets_of
from gramloom.induction.presentation import definitions
from gramloom.induction.readable.algebra import balanced, spread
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
_TANGLED, _UNLIKE, _EVEN_LIST = 1.1, 1.04, 0.975  # factors on the cost
_MOST_RULES, _MOST_TRIED = 120, 150
_TOKENS_SCORED = 10_000


def chosen(found: Sequence[Rules], corpus: Corpus, run: Run) -> Rules:
    """The shortest description, with its rules made more general for as long as that shortens it."""
    if run.budget.spent:
        return min(found, key=lambda rules: sum(map(len, rules)))
    brackets = brackets_of(corpus)
    strings = corpus.positives[:: 1 + sum(map(len, corpus.positives)) // _TOKENS_SCORED]
    likeness = Likeness(corpus.positives, brackets, _GLARING)
    costs = {
        draft: _cost(draft, strings, brackets) * _UNLIKE ** _unlike_rules(draft, likeness)
        for draft in map(Draft.of, found)
    }
    best, tried = min(costs, key=costs.__getitem__), set[str]()
    with run.stage():
        while len(best.rules) <= _MOST_RULES and len(costs) < _MOST_TRIED:
            for draft in _wider_drafts(best, brackets, tried):
                run.check()
                costs[draft] = _cost(draft, strings, brackets) * _UNLIKE ** _unlike_rules(draft, likeness)
                if costs[draft] < costs[best] and not draft.accepted(corpus.negatives):
                    best = draft
                    break
            else:
                break
    return dict.fromkeys(best.rules, 1.0)


def _wider_drafts(draft: Draft, brackets: Brackets[str], tried: set[str]) -> Iterator[Draft]:
    for rule in sorted((rule for rule in draft.rules if len(rule) < _MOST_RULES), key=len, reverse=True):
        for wider, _ in wider_rules(draft, draft.spans_of(rule), rule[0], brackets):
            if wider not in tried and wider[1:] != wider[0] and len(tried) < _MOST_TRIED:
                tried.add(wider)
                edited = draft.edited([rule], [wider])
                for other in [other for other in edited.rules if len(other) < _MOST_RULES]:
                    edited = (
                        edited.edited([other], []) if edited.spans_of(other).derives(other[0]) else edited
                    )
                yield edited.tidied()


def _unlike_rules(draft: Draft, likeness: Likeness) -> int:
    """How many rules make sentences that the examples plainly lack, counting up to a few."""
    rules = [rule for rule in draft.rules if len(rule) < _MOST_RULES][:_MOST_RULES]
    return min(4, sum(not likeness(list(planned(draft, rule, None, random.Random(0)))) for rule in rules))


def _cost(draft: Draft, strings: Sequence[str], brackets: Brackets[str]) -> float:
    """Of the rules as they would be shown. Brackets that span rules count against them."""
    pairs = brackets.mapped(Literal)
    shaped = restructure(definitions(dict.fromkeys(draft.rules, 1.0), Literal), pairs)
    factor = 1 if all(balanced(body, pairs) for bodies in shaped.values() for body in bodies) else _TANGLED
    lists = sum(_even_lists(body) for bodies in shaped.values() for body in bodies)
    return factor * _EVEN_LIST ** min(lists, 8) * description_length(as_grammar(shaped), strings, _RULE_PRICE)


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
    )
