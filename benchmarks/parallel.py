"""Speed-up by the wall clock, so run it on an idle machine: 16 Dask workers on 127.0.0.1, and two cores."""

import sys
import time
from pathlib import Path

from common import arguments, header, row

import gramloom

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from clusters import LoopbackCluster

WORKERS, WAIT = 16, 0.05


def waiting(text):
    time.sleep(WAIT)
    return abs(sum(map(ord, text)) - 2000)


def seconds(work):
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def cluster():
    """The ideal is the waiting alone, shared evenly. A run's time includes starting its child processes."""
    grammar, generations = gramloom.read_grammar("word ::= [a-z]+"), 4 if options.quick else 14
    gramloom.evolve(grammar, len, generations=1)
    header("the function runs in", "evaluations", "seconds", "speed-up", "of the ideal")
    with LoopbackCluster(WORKERS) as dask, gramloom.cluster(dask.address) as executor:
        for place, processes in [
            ("the worker, as from Python", False),
            ("its child, as with --scheduler", True),
        ]:
            fitness = gramloom.FunctionFitness(waiting, processes=processes)
            taken, result = seconds(
                lambda f=fitness: gramloom.evolve(grammar, f, generations=generations, executor=executor)
            )
            gain = result.evaluations * WAIT / taken
            row(place, f"{result.evaluations:,}", f"{taken:.1f}", f"{gain:.1f}", f"{gain / WORKERS:.0%}")


def cores():
    from gramloom.relational import cross_validate, load_data

    boston, molecules = (
        options.data / "evolution/boston_housing.csv",
        load_data(options.data / "relational/mutagenesis_csv"),
    )
    grammar = gramloom.load_grammar(Path(__file__).parents[1] / "examples/statements.gram")
    parser, texts = gramloom.Parser(grammar), gramloom.sample(grammar, 100_000, weighted=True)

    omphalos = gramloom.load_samples(options.data / "omphalos/train.3")

    def evolving(name, **settings):
        problem = gramloom.problem(name, boston if name == "boston" else None)
        return lambda jobs: gramloom.evolve(*problem, jobs=jobs, **settings)

    works = {
        "evolve, boston": evolving("boston", generations=60),
        "evolve, parity5": evolving("parity5", generations=100),
        "evolve, ant": evolving("ant", generations=80),
        "evolve, parity5, population 10,000": evolving("parity5", generations=20, population=10_000),
        "evolve, boston, 1,000 generations": evolving("boston", generations=1000),
        "study, --paper": lambda jobs: gramloom.study(
            problems=["parity5", "quartic"], seeds=1, paper=True, jobs=jobs
        ),
        "study, --paper, 4 seeds": lambda jobs: gramloom.study(
            problems=["parity5", "quartic"], seeds=4, paper=True, jobs=jobs
        ),
        "check": lambda jobs: parser.accepts_all(texts, jobs=jobs),
        "check, 30 times as many": lambda jobs: parser.accepts_all(texts * 30, jobs=jobs),
        "learn": lambda jobs: gramloom.learn(omphalos, jobs=jobs),
        "still cv": lambda jobs: cross_validate(molecules, 3, jobs=jobs),
    }
    header("work", "one core, s", "two cores, s", "speed-up")
    for name, work in works.items():
        work(2)
        one, two = (
            min(seconds(lambda w=work, j=jobs: w(j))[0] for _ in range(1 if options.quick else 2))
            for jobs in (1, 2)
        )
        row(name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}")


PARTS = {part.__name__: part for part in (cluster, cores)}
parser = arguments(__doc__, data=True)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
options = parser.parse_args()
for part in options.only:
    PARTS[part]()
