"""How often the defaults solve the four exact problems, and how well they predict Boston's held-out rows.

Limits are CPU seconds on one core, so a busy machine gives the same figures as an idle one.
"""

import multiprocessing
import sys
import time

import numpy as np
from common import arguments, header, row

import gramloom
from gramloom.studies.problems import NAMES


def search(problem, seconds, seed):
    """The result of a run with the defaults, and its CPU time."""
    gramloom.evolve(*problem, generations=1, jobs=1)
    began = time.process_time()

    def watch(_):
        if time.process_time() - began > seconds:
            raise KeyboardInterrupt

    result = gramloom.evolve(*problem, time_limit=1e9, seed=seed, jobs=1, progress=watch)
    return result, time.process_time() - began


def solved():
    header("problem", "solved", "median CPU s", "longest CPU s", "median evaluations")
    for name in NAMES[:-1]:
        problem = gramloom.problem(name)
        runs = [search(problem, options.seconds or 60, seed) for seed in range(3 if options.quick else 10)]
        seconds, count = [spent for _, spent in runs], sum(result.fitness < 1e-12 for result, _ in runs)
        evaluations = np.median([result.evaluations for result, _ in runs])
        row(
            name,
            f"{count} of {len(runs)}",
            f"{np.median(seconds):.1f}",
            f"{max(seconds):.1f}",
            f"{evaluations:,.0f}",
        )


def boston_fold(fold):
    table = np.genfromtxt(folder / "boston_housing.csv", delimiter=",", names=True)
    folds = np.loadtxt(folder / "boston_housing_folds.csv", int, delimiter=",", skiprows=1)
    held_out = np.isin(np.arange(1, len(table) + 1), folds[folds[:, 0] == fold, 1])
    train, test = ({name: table[name][rows] for name in table.dtype.names} for rows in (~held_out, held_out))
    result, _ = search(gramloom.problem("boston", train), options.seconds or 10, fold)
    error = gramloom.TableFitness(test).score(result.best)
    print(f"fold {fold}: test RRSE {error:.3f}", file=sys.stderr)
    return result.fitness, error, result.size


def boston():
    with multiprocessing.get_context("fork").Pool() as pool:
        found = pool.map(boston_fold, range(1, 4 if options.quick else 31), chunksize=1)
    train, test, size = np.array(found).T
    header("folds", "median training RRSE", "median test RRSE", "worst test RRSE", "median size")
    row(
        len(test),
        f"{np.median(train):.3f}",
        f"{np.median(test):.3f}",
        f"{test.max():.3f}",
        f"{np.median(size):.0f}",
    )


PARTS = {part.__name__: part for part in (solved, boston)}
parser = arguments(__doc__, data=True)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--seconds", type=float, help="for each run, in place of 60 and 10")
options = parser.parse_args()
folder = options.data / "evolution"
for part in options.only:
    PARTS[part]()
