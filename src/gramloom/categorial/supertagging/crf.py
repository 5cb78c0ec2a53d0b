"""A linear-chain conditional random field (CRF) over categories, trained by AdaGrad with dropout.

A weight joins a feature of the context to a part of a category, so rare categories learn from common ones that
share parts with them. Only each word's likeliest categories enter the chain.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gramloom.runtime.jit import jit_bare
from gramloom.runtime.seeds import generator, kernel_seed, start_stream, uniform

_CANDIDATES = 16  # for a word; in English, the right one is among them for all but 3 words in 1,000
_PAIR_WEIGHTS = 1 << 20  # pairs of parts are hashed into these; few pairs occur, so few collide
# Chosen on the development sets of the Parallel Meaning Bank, where nearby values differ by under a point.
_EPOCHS, _RATE, _DROPOUT = 10, 0.05, 0.3
_NEGLIGIBLE = 1e-3  # a smaller gradient is skipped, which saves most updates
_DAMPING = 0.1  # AdaGrad's first sum of squares, so that a tiny gradient makes no large step
_LEAST_WEIGHT = 0.01  # smaller ones are dropped, which shrinks the model and hardly moves a score
_SENTENCES_A_CALL = 1000  # Ctrl-C waits for a kernel


class Weights(NamedTuple):
    """Feature n has the `values` from `starts[n]` up to `starts[n + 1]`, each for the part in `targets`.

    `parts` has each category's parts, or -1. `pairs` has the weights between the parts of neighbouring words, for
    each pair of columns of `parts` in `paired`.
    """

    starts: np.ndarray
    targets: np.ndarray
    values: np.ndarray
    parts: np.ndarray
    paired: np.ndarray
    pairs: np.ndarray


class Batch(NamedTuple):
    """Sentence n has words `sentences[n]` up to the next, and word n has `features[words[n] : words[n + 1]]`.

    `given` has each word's category, or -1.
    """

    sentences: np.ndarray
    words: np.ndarray
    features: np.ndarray
    given: np.ndarray


class _Work(NamedTuple):
    """Space for one sentence. All but the first two are by word and candidate."""

    by_part: np.ndarray
    by_category: np.ndarray
    kept: np.ndarray
    candidates: np.ndarray
    odds: np.ndarray
    links: np.ndarray
    forward: np.ndarray
    backward: np.ndarray


def train(
    batch: Batch, parts: np.ndarray, paired: np.ndarray, seed: int, on_epoch: Callable[[int, int], None]
) -> Weights:
    """A feature gets weights only for the parts that it is seen with."""
    size = int(parts.max()) + 1
    seen = np.unique(batch.features * len(parts) + np.repeat(batch.given, np.diff(batch.words)))
    features, own = seen // len(parts), parts[seen % len(parts)]
    features, targets = np.divmod(np.unique((features[:, None] * size + own)[own >= 0]), size)
    starts = features.searchsorted(np.arange(features[-1] + 2))
    weights = Weights(
        starts,
        targets.astype(np.int32),
        np.zeros(len(targets), np.float32),
        parts,
        paired,
        np.zeros(_PAIR_WEIGHTS, np.float32),
    )
    squares = weights._replace(
        values=np.full_like(weights.values, _DAMPING), pairs=np.full_like(weights.pairs, _DAMPING)
    )
    work, stream = _work(weights, batch), np.zeros(1, np.uint64)
    for epoch in range(_EPOCHS):
        on_epoch(epoch + 1, _EPOCHS)
        start_stream(stream, kernel_seed(seed), epoch)
        order = generator(seed, epoch).permutation(len(batch.sentences) - 1)
        for start in range(0, len(order), _SENTENCES_A_CALL):
            _learn(weights, squares, batch, order[start : start + _SENTENCES_A_CALL], work, stream)
    values = weights.values * np.float32(1 - _DROPOUT)
    kept = np.abs(values) >= _LEAST_WEIGHT
    return weights._replace(
        starts=np.append(0, kept.cumsum())[starts], targets=weights.targets[kept], values=values[kept]
    )


def check(weights: Weights, features: int) -> None:
    """Kernels do not check their indices, so those that come from a file are checked here."""
    starts, targets, values, parts, _, pairs = weights
    sound = starts.shape == (features + 1,) and starts[0] == 0 and (np.diff(starts) >= 0).all()
    sound = sound and targets.shape == values.shape == (starts[-1],) and pairs.shape == (_PAIR_WEIGHTS,)
    sound = (
        sound
        and starts.dtype.kind == targets.dtype.kind == "i"
        and np.isfinite(np.append(values, pairs)).all()
    )
    if not sound or targets.min(initial=0) < 0 or targets.max(initial=0) > parts.max():
        raise ValueError


def scores_of(weights: Weights, features: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The scores, without the chain, of any categories for a word with `features`. `parts` has a row for each."""
    places = np.concatenate([np.arange(weights.starts[n], weights.starts[n + 1]) for n in features])
    by_part = np.bincount(weights.targets[places], weights.values[places], weights.parts.max() + 2)
    return by_part[parts].sum(1)


def marginals(weights: Weights, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """By word: its candidates, and the probability of each, given the sentence and the categories that are given."""
    work = _work(weights, batch)
    shape = len(batch.given), work.odds.shape[1]
    candidates, shares = np.empty(shape, np.int64), np.empty(shape)
    _predict(weights, batch, work, candidates, shares)
    return candidates, shares


def _work(weights: Weights, batch: Batch) -> _Work:
    longest, width = np.diff(batch.sentences).max(initial=1), min(_CANDIDATES, len(weights.parts))
    return _Work(
        np.zeros(weights.parts.max() + 2, np.float32),  # the last is for the parts that are -1
        np.zeros(len(weights.parts), np.float32),
        np.ones(len(batch.features), np.bool_),
        np.zeros((longest, width), np.int64),
        np.zeros((longest, width)),
        np.zeros((longest, width, width)),
        np.zeros((longest, width)),
        np.zeros((longest, width)),
    )


@jit_bare
def _score_word(weights: Weights, batch: Batch, word: int, at: int, work: _Work) -> None:
    """Fill in the word's best candidates, with its given category among them, and their odds without the chain."""
    by_part, scores, candidates, odds = work.by_part, work.by_category, work.candidates[at], work.odds[at]
    for part in range(len(by_part)):
        by_part[part] = 0
    for n in range(batch.words[word], batch.words[word + 1]):
        if work.kept[n]:
            feature = batch.features[n]
            for place in range(weights.starts[feature], weights.starts[feature + 1]):
                by_part[weights.targets[place]] += weights.values[place]
    for rank in range(len(odds)):
        odds[rank] = -np.inf
    for category in range(len(scores)):
        score = np.float32(0)
        for column in range(weights.parts.shape[1]):
            score += by_part[weights.parts[category, column]]
        scores[category], rank = score, len(odds) - 1
        if score > odds[rank]:
            while rank and score > odds[rank - 1]:
                odds[rank], candidates[rank] = odds[rank - 1], candidates[rank - 1]
                rank -= 1
            odds[rank], candidates[rank] = score, category
    absent = batch.given[word] >= 0
    for rank in range(len(odds)):
        absent &= candidates[rank] != batch.given[word]
    if absent:
        candidates[-1], odds[-1] = batch.given[word], scores[batch.given[word]]
    best = odds[0]
    for rank in range(len(odds)):
        odds[rank] = np.exp(max(odds[rank] - best, -50.0))


@jit_bare
def _pair(weights: Weights, left: int, right: int, n: int) -> int:
    first, second = weights.parts[left, weights.paired[n, 0]], weights.parts[right, weights.paired[n, 1]]
    return (first * 7919 + second * 16 + n) % _PAIR_WEIGHTS


@jit_bare
def _forward_backward(weights: Weights, length: int, work: _Work) -> None:
    """Scaled so that `forward * backward` is a candidate's probability, and `forward * links * backward` a pair's."""
    _, _, _, candidates, odds, links, forward, backward = work
    width = odds.shape[1]
    for at in range(length):
        total = 0.0
        for b in range(width):
            forward[at, b] = odds[at, b] if at == 0 else 0.0
            for a in range(width if at > 0 else 0):
                score = np.float32(0)
                for n in range(len(weights.paired)):
                    score += weights.pairs[_pair(weights, candidates[at - 1, a], candidates[at, b], n)]
                links[at, a, b] = np.exp(score) * odds[at, b]
                forward[at, b] += forward[at - 1, a] * links[at, a, b]
            total += forward[at, b]
        for b in range(width):
            forward[at, b] /= total
            for a in range(width):
                links[at, a, b] /= total
    for at in range(length - 1, -1, -1):
        for a in range(width):
            backward[at, a] = at == length - 1
            if at < length - 1:
                for b in range(width):
                    backward[at, a] += links[at + 1, a, b] * backward[at + 1, b]


@jit_bare
def _predict(weights: Weights, batch: Batch, work: _Work, candidates: np.ndarray, shares: np.ndarray) -> None:
    for sentence in range(len(batch.sentences) - 1):
        first, length = batch.sentences[sentence], batch.sentences[sentence + 1] - batch.sentences[sentence]
        for at in range(length):
            _score_word(weights, batch, first + at, at, work)
            if batch.given[first + at] >= 0:
                for rank in range(shares.shape[1]):
                    work.odds[at, rank] = work.candidates[at, rank] == batch.given[first + at]
        _forward_backward(weights, length, work)
        for at in range(length):
            for rank in range(shares.shape[1]):
                candidates[first + at, rank] = work.candidates[at, rank]
                shares[first + at, rank] = work.forward[at, rank] * work.backward[at, rank]


@jit_bare
def _learn(
    weights: Weights, squares: Weights, batch: Batch, order: np.ndarray, work: _Work, stream: np.ndarray
) -> None:
    """A step for each sentence, on the sum of two losses: with the chain, and without, which picks the candidates."""
    gradient, _, kept, candidates, odds, links, forward, backward = work
    width = odds.shape[1]
    for sentence in order:
        first, length = batch.sentences[sentence], batch.sentences[sentence + 1] - batch.sentences[sentence]
        for n in range(batch.words[first], batch.words[first + length]):
            kept[n] = uniform(stream) >= _DROPOUT
        for at in range(length):
            _score_word(weights, batch, first + at, at, work)
        _forward_backward(weights, length, work)
        for at in range(length):
            word, total, largest = first + at, 0.0, 0.0
            for part in range(len(gradient)):
                gradient[part] = 0
            for b in range(width):
                total += odds[at, b]
            for b in range(width):
                right = candidates[at, b] == batch.given[word]
                error = right - (forward[at, b] * backward[at, b] + odds[at, b] / total) / 2
                largest = max(largest, error)
                for column in range(weights.parts.shape[1]):
                    gradient[weights.parts[candidates[at, b], column]] += error
                for a in range(width if at else 0):
                    both = right and candidates[at - 1, a] == batch.given[word - 1]
                    error = both - forward[at - 1, a] * links[at, a, b] * backward[at, b]
                    for n in range(len(weights.paired) if abs(error) > _NEGLIGIBLE else 0):
                        place = _pair(weights, candidates[at - 1, a], candidates[at, b], n)
                        squares.pairs[place] += error * error
                        weights.pairs[place] += _RATE * error / np.sqrt(squares.pairs[place])
            if largest < _NEGLIGIBLE:
                continue
            for n in range(batch.words[word], batch.words[word + 1]):
                if kept[n]:
                    feature = batch.features[n]
                    for place in range(weights.starts[feature], weights.starts[feature + 1]):
                        step = gradient[weights.targets[place]]
                        if abs(step) > _NEGLIGIBLE:
                            squares.values[place] += step * step
                            weights.values[place] += _RATE * step / np.sqrt(squares.values[place])
