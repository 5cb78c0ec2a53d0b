"""Pareto fronts on ZDT1 to ZDT3 (Zitzler, Deb and Thiele, 2000), and program synthesis.

python benchmarks/objectives_and_synthesis.py [--ponyge2 CHECKOUT] [--problems NAME...] [--seconds 20]
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np

import gramloom

VARIABLES = 30
SHAPES = {
    "ZDT1": lambda x, g: 1 - math.sqrt(x / g),
    "ZDT2": lambda x, g: 1 - (x / g) ** 2,
    "ZDT3": lambda x, g: 1 - math.sqrt(x / g) - x / g * math.sin(10 * math.pi * x),
}


def fronts() -> None:
    grammar = gramloom.read_grammar(f'v ::= n (" " n){{{VARIABLES - 1}}}\nn ::= "0." [0-9] [0-9] [0-9]')
    for name, shape in SHAPES.items():

        def objectives(text, shape=shape):
            x, *others = map(float, text.split())
            g = 1 + 9 * sum(others) / len(others)
            return x, g * shape(x, g)

        began = time.process_time()
        result = gramloom.evolve(grammar, objectives, objectives=2, population=200, generations=1000, jobs=1)
        seconds = time.process_time() - began
        true = np.array([(x, shape(x, 1)) for x in np.linspace(0, 1, 1000)])
        true = true[true[:, 1] <= np.minimum.accumulate(true[:, 1])]
        found = np.array([each.objectives for each in result.pareto_front])
        distance = np.linalg.norm(true[:, None] - found, axis=2).min(1).mean()
        print(f"{name}: {len(found)} points, inverted generational distance {distance:.4f}, {seconds:.1f} s")


def synthesis(checkout: Path, names: list[str], seconds: float) -> None:
    for name in names:
        grammar = gramloom.load_grammar(checkout / "grammars/progsys" / f"{name}.bnf")
        train, test = (
            gramloom.CaseFitness(checkout / "datasets/progsys" / name / f"{part}.txt")
            for part in ("Train", "Test")
        )
        result = gramloom.evolve(grammar, train, time_limit=seconds, jobs=1)
        wrong = (
            f"{train.wrong_cases(result.best)} training and {test.wrong_cases(result.best)} test cases wrong"
        )
        print(f"{name}: {wrong}, {result.evaluations:,} programs, {result.seconds:.1f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ponyge2", type=Path, help="run the synthesis problems of this checkout, and not ZDT"
    )
    parser.add_argument(
        "--problems", nargs="+", default=["Number IO", "Smallest", "Median", "Vector Average"]
    )
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    synthesis(options.ponyge2, options.problems, options.seconds) if options.ponyge2 else fronts()
