"""Regression problems: published formulas with noise, and scikit-learn's data.

Defaults were chosen on DEVELOPMENT alone. REPORTED is for the figures in docs/models.md.
"""

from functools import partial

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from sklearn import datasets

ROWS, TEST_ROWS, NOISE = 300, 1000, 0.05  # the noise is a share of the target's standard deviation


def formula(function, *ranges):
    def make(seed):
        rng = np.random.default_rng(seed)
        X = rng.uniform(*np.array(ranges).T, (ROWS + TEST_ROWS, len(ranges)))
        return noisy(X, function(*X.T), seed)

    return make


def noisy(X, y, seed):
    y = y + np.random.default_rng([seed, 1]).normal(0, NOISE * y.std(), len(y))
    return X[:ROWS], y[:ROWS], X[ROWS:], y[ROWS:]


def generated(maker):
    return lambda seed: noisy(*maker(ROWS + TEST_ROWS, random_state=seed), seed)


def split(X, y, seed):
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) * 3 // 4])
    return X[train], y[train], X[test], y[test]


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    return (
        2 * pi * tu * (hu - hl) / (log(r / rw) * (1 + 2 * length * tu / (log(r / rw) * rw**2 * kw) + tu / tl))
    )


def circuit(b1, b2, f, c1, c2, beta):
    gain = beta * (c2 + 9)
    return ((12 * b2 / (b1 + b2) + 0.74) * gain + 11.35 * f + 0.74 * f * gain / c1) / (gain + f)


def salustowicz(x, y):
    return exp(-x) * x**3 * cos(x) * sin(x) * (cos(x) * sin(x) ** 2 - 1) * (y - 5)


REPORTED = {
    "Friedman 1": generated(datasets.make_friedman1),
    "Friedman 2": generated(datasets.make_friedman2),
    "Friedman 3": generated(datasets.make_friedman3),
    "diabetes": lambda seed: split(*datasets.load_diabetes(return_X_y=True), seed),
    "Pagie 1": formula(lambda x, y: 1 / (1 + x**-4) + 1 / (1 + y**-4), *[(-5, 5)] * 2),
    "Kotanchek": formula(lambda x, y: exp(-((x - 1) ** 2)) / (1.2 + (y - 2.5) ** 2), *[(0.3, 4)] * 2),
    "unwrapped ball": formula(lambda *x: 10 / (5 + sum((each - 3) ** 2 for each in x)), *[(0.05, 6.05)] * 5),
    "normal density": formula(lambda s, x, m: exp(-(((x - m) / s) ** 2) / 2) / (sqrt(2 * pi) * s), *[(1, 3)] * 3),
    "adding velocities": formula(lambda c, u, v: (u + v) / (1 + u * v / c**2), *[(1, 5)] * 3),
    "borehole": formula(
        borehole, (0.05, 0.15), (100, 50000), (63070, 115600), (990, 1110), (63.1, 116), (700, 820),
        (1120, 1680), (9855, 12045),
    ),
}  # fmt: skip
DEVELOPMENT = {
    "Keijzer 11": formula(lambda x, y: x * y + sin((x - 1) * (y - 1)), *[(-3, 3)] * 2),
    "Ishigami": formula(lambda x, y, z: sin(x) + 7 * sin(y) ** 2 + 0.1 * z**4 * sin(x), *[(-pi, pi)] * 3),
    "circuit": formula(circuit, (50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)),
    "distance": formula(lambda a, b, c, d: sqrt((a - b) ** 2 + (c - d) ** 2), *[(1, 5)] * 4),
    "damped wave": formula(lambda t, k, w: exp(-k * t) * cos(w * t), (0, 4), (0.2, 1), (1, 3)),
    "noisy line": generated(partial(datasets.make_regression, n_features=12, n_informative=7, noise=130)),
    "two resistors": formula(lambda a, b, n, d: 1 / (1 / a + n / b), *[(1, 5)] * 4),
    "Salustowicz": formula(salustowicz, (0.05, 10), (0.05, 10)),
    "rational 3D": formula(
        lambda x, y, z: (x - 1) * (z - 1) / (y**2 * (x - 10)), (0.05, 2), (1, 2), (0.05, 2)
    ),
    "rational 2D": formula(
        lambda x, y: ((x - 3) ** 4 + (y - 3) ** 3 - y + 3) / ((y - 2) ** 4 + 10), *[(0, 6)] * 2
    ),
    "ripple": formula(lambda x, y: (x - 3) * (y - 3) + 2 * sin((x - 4) * (y - 4)), *[(0.05, 6.05)] * 2),
    "Planck": formula(lambda w, t, c: w**3 / (c**2 * (exp(w / t) - 1)), *[(1, 5)] * 3),
    "cosine rule": formula(lambda a, b, c, d: sqrt(a**2 + b**2 - 2 * a * b * cos(c - d)), *[(1, 5)] * 4),
    "resonance": formula(lambda w, v, g: 1 / sqrt((w**2 - v**2) ** 2 + (g * w) ** 2), *[(1, 3)] * 3),
}
