"""The ways in which the chart can combine derivations.

BEST, TOTAL and COUNT work on natural logarithms, so that long texts do not underflow. Any larger number
names counting modulo that prime, from which exact counts are put together.
"""

import math

from gramloom.runtime.jit import jit

BEST = 0  # the weight of the best derivation
TOTAL = 1  # the weight of all derivations
COUNT = 2  # as TOTAL with weights of 1, where a cycle makes the result infinite

NOTHING = -math.inf


@jit
def times(semiring: int, left: float, right: float) -> float:
    return left + right if semiring <= COUNT else float(int(left) * int(right) % semiring)


@jit
def plus(semiring: int, left: float, right: float) -> float:
    high, low = max(left, right), min(left, right)
    if semiring == BEST or low == NOTHING or high == math.inf:
        return high
    if semiring <= COUNT:
        return high + math.log1p(math.exp(low - high))
    return float(int(left + right) % semiring)
