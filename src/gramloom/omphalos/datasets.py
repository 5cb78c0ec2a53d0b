"""The training and test sets of a target grammar."""

import random
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from gramloom.formats.samples import Sample, Samples
from gramloom.grammar.model import Grammar
from gramloom.omphalos.characteristic import sentences_needing
from gramloom.omphalos.recipes import Recipe
from gramloom.parsing.covering import Tokens
from gramloom.parsing.near_misses import alphabet, misses_near
from gramloom.parsing.parser import Parser
from gramloom.parsing.sampling import sample
from gramloom.parsing.through_rule import through_rule

_TRAINING_MARGIN = 4  # past the longest characteristic string
_TEST_MARGINS = (20, 50, 200, 1_000)  # past the training limit: the first that has enough sentences
_ROUNDS = 8  # of sampling, after which a language is taken to have no more short sentences


class UnsuitableTargetError(Exception):
    """This target cannot give the problem asked for. The message says why, and what to change."""


def draw_sets(
    grammar: Grammar, characteristic: Sequence[Tokens], recipe: Recipe, rng: random.Random
) -> tuple[Samples, Samples]:
    """Training and test sets with no string in common. Half of the test set is negative."""
    parser = Parser(grammar)
    longest = recipe.longest or max(map(len, characteristic)) + _TRAINING_MARGIN
    if max(map(len, characteristic)) > longest:
        raise UnsuitableTargetError(
            "their characteristic strings are too long; allow longer training strings"
        )
    wanted = recipe.positives or len(characteristic) * (10 if recipe.labelled else 15)
    positives = list(characteristic)
    positives += islice(_sentences(grammar, wanted, longest, positives, rng), max(wanted - len(positives), 0))
    if len(positives) < wanted:
        raise UnsuitableTargetError(
            "they have too few short sentences; raise --longest, lower --positives, or ask for more rules"
        )
    if recipe.support > 1:
        positives = _supported(parser, positives, characteristic, recipe, longest, rng)
    negatives = _negatives(parser, positives, wanted if recipe.labelled else 0, longest, (), recipe, rng)

    half = recipe.test_size // 2
    for margin in _TEST_MARGINS:
        unseen = list(islice(_sentences(grammar, half, longest + margin, positives, rng), half))
        if len(unseen) == half:
            invalid = _negatives(
                parser, unseen, recipe.test_size - half, longest + margin, negatives, recipe, rng
            )
            return _shuffled(positives, negatives, rng), _shuffled(unseen, invalid, rng)
    raise UnsuitableTargetError("they have too few sentences; ask for a smaller test set or more rules")


def _sentences(
    grammar: Grammar, batch: int, longest: int, avoid: Collection[Tokens], rng: random.Random
) -> Iterator[Tokens]:
    """Distinct sentences, each length equally likely until it runs out."""
    seen = set(avoid)
    for _ in range(_ROUNDS):
        for text in sample(
            grammar, 2 * batch, rng.getrandbits(64), length=(1, longest), weighted=grammar.weighted
        ):
            if (tokens := tuple(text.split())) not in seen:
                seen.add(tokens)
                yield tokens


def _supported(
    parser: Parser,
    positives: list[Tokens],
    characteristic: Sequence[Tokens],
    recipe: Recipe,
    longest: int,
    rng: random.Random,
) -> list[Tokens]:
    """`positives`, with more strings for each rule that too few of them need."""
    plain, size = parser.plain, len(positives)
    users: list[list[Tokens]] = [[] for _ in plain.rules]
    for tokens in positives:
        for number in set(parser.derivation(tokens)):
            users[number].append(tokens)
    kept, added = set(characteristic), list[Tokens]()
    for number in range(len(plain.rules)):
        found = sentences_needing(parser, number, users[number] + added)[: recipe.support]
        if len(found) < recipe.support and (narrowed := through_rule(plain, number)):
            drawn = list(_sentences(narrowed, 2 * recipe.support, longest, positives + added, rng))
            more = sentences_needing(parser, number, drawn)[: recipe.support - len(found)]
            found, added = found + more, added + more
        if len(found) < recipe.support:
            raise UnsuitableTargetError(
                "too few short sentences need some rule; allow longer strings, or less support"
            )
        kept.update(found)
    if recipe.positives:
        return positives + added
    # The competition's bound on the size holds, so spare strings make way for the added ones.
    if len(kept) > size:
        raise UnsuitableTargetError("that support needs a larger training set; give the number of positives")
    return sorted(positives + added, key=lambda tokens: tokens not in kept)[:size]


def _negatives(
    parser: Parser,
    positives: Sequence[Tokens],
    n: int,
    longest: int,
    avoid: Collection[Tokens],
    recipe: Recipe,
    rng: random.Random,
) -> list[Tokens]:
    if recipe.negatives == "near":
        found = misses_near(parser, positives, n, rng.getrandbits(64), range(1, longest + 1), avoid)
    else:
        tokens, known = alphabet(parser.plain), set(avoid)
        drawn = dict.fromkeys(
            tuple(rng.choices(tokens, k=rng.randint(1, longest))) for _ in range(3 * n + 20)
        )
        found = [
            text for text, valid in zip(drawn, parser.accepts_all(drawn)) if not valid and text not in known
        ]
    if len(found) < n:
        raise UnsuitableTargetError(
            "they reject too few short strings; allow longer strings, or more terminals"
        )
    return found[:n]


def _shuffled(positives: Sequence[Tokens], negatives: Sequence[Tokens], rng: random.Random) -> Samples:
    items = [*(Sample(text, True) for text in positives), *(Sample(text, False) for text in negatives)]
    rng.shuffle(items)
    return Samples.of(items)
