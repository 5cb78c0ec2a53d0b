"""Evolution's speed on one core beside the peers, and how it scales. Duplicates never count as evaluations."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import arguments, cpu_seconds, header, row
from evolution_peers import STRINGS, mismatches

import gramloom
from gramloom.studies.problems import NAMES

SYSTEMS = {"ge": "ge", "cfggp": "cfggpst", "dsge": "dsge"}


def peer(name, problem, generations):
    script = Path(__file__).with_name("evolution_peers.py")
    line = [options.peers, script, name, problem, str(generations), folder]
    return json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)


def ours(grammar, fitness, **settings):
    """Real evaluations and individuals per CPU second, from call to result, over three seeds."""
    gramloom.evolve(grammar, fitness, jobs=1, **settings | {"generations": 1})
    settings |= {"jobs": 1, "population": 1000}
    seconds, runs = cpu_seconds(
        lambda: [gramloom.evolve(grammar, fitness, seed=n, **settings) for n in range(3)], 1
    )
    individuals = sum(1000 * (run.generations + 1) for run in runs)
    return sum(run.evaluations for run in runs) / seconds, individuals / seconds


def problem(name, **settings):
    return gramloom.problem(name, folder / "boston_housing.csv" if name == "boston" else None, **settings)


def python_fitness():
    header("method", "individuals/s", "evaluations/s", "alogos individuals/s", "ratio")
    for method, system in SYSTEMS.items():
        grammar = gramloom.read_grammar(STRINGS, dialect="grape")
        evaluations, individuals = ours(grammar, mismatches, method=method, generations=GENERATIONS)
        theirs = peer(system, "strings", GENERATIONS)
        rate = theirs["individuals"] / theirs["seconds"]
        row(method, f"{individuals:,.0f}", f"{evaluations:,.0f}", f"{rate:,.0f}", f"{individuals / rate:.0f}")


def problems():
    """GRAPE has no cache, so each of its individuals is an evaluation."""
    header("problem", "GRAPE", "alogos GE", "gramloom", "ratio", "individuals/s with ge --paper", "ratio")
    for name in NAMES:
        runs = [peer("grape", name, GENERATIONS), peer("ge", name, GENERATIONS // 3)]
        rates = [run["evaluations"] / run["seconds"] for run in runs]
        real = ours(*problem(name), generations=GENERATIONS)[0]
        plain = ours(*problem(name), generations=GENERATIONS, method="ge", paper=True)[1]
        most = max(run["individuals"] / run["seconds"] for run in runs)
        row(name, *(f"{value:,.0f}" for value in (*rates, real, real / max(rates), plain, plain / most)))


def operon():
    """Neither side fits constants. pyoperon scales each formula as a whole, which lies between our two modes."""
    theirs, settings = peer("pyoperon", "boston", 100), {"generations": 100, "max_size": 100}
    other = theirs["evaluations"] / theirs["seconds"]
    header("boston", "evaluations/s", "nodes in the last generation", "ratio")
    row("pyoperon", f"{other:,.0f}", f"{theirs['size']:.0f}", 1)
    for flag, mode in [("--no-scaling", {"scaling": False}), ("--no-constants", {"constants": False})]:
        (grammar, fitness), sizes = problem("boston", **mode), []
        rate = ours(grammar, fitness, **settings)[0]

        def noting_sizes(programs, *rest, fitness=fitness, sizes=sizes):
            sizes.append(np.mean([len(fitness.language.compile(text)) for text in programs.texts()[::10]]))
            type(fitness).evaluate(fitness, programs, *rest)

        fitness.evaluate = noting_sizes
        gramloom.evolve(grammar, fitness, **settings)
        row(flag, f"{rate:,.0f}", f"{sizes[-1]:.0f}", f"{rate / other:.1f}")


def through_the_command(*words):
    """CPU seconds and peak megabytes of a whole command. Linux's `ru_maxrss` would include this process's peak."""
    script = (
        "import sys, time; from gramloom.cli.app import run; assert run(sys.argv[1:]) == 0;"
        "print(time.process_time(), int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 1024)"
    )
    line = [sys.executable, "-c", script, "evolve", "--quiet", *map(str, words)]
    done = subprocess.run(line, stdout=subprocess.PIPE, check=True, cwd=Path(__file__).parent)
    return tuple(map(float, done.stdout.split()[-2:]))


def memory():
    header("population 100,000, 10 generations", "CPU s", "peak MB")
    for name, method in [
        ("multiplexer11", "cfggp"),
        ("multiplexer11", "sge"),
        ("ant", "ge"),
        ("quartic", "dsge"),
    ]:
        cost = through_the_command(
            "--problem", name, "--method", method, "--population", 100_000, "--generations", 10
        )
        row(f"{name}, {method}", f"{cost[0]:.1f}", f"{cost[1]:,.0f}")


def rows():
    header("rows", "defaults, CPU s", "all rows searched, CPU s", "the command, CPU s", "its peak MB")
    for count in (10_000, 100_000) if options.quick else (100_000, 1_000_000):
        a, b, c, noise = np.random.default_rng(0).normal(size=(4, count)).round(4)
        columns = {"a": a, "b": b, "c": c, "y": (a * b + np.sin(c) + noise / 10).round(4)}
        grammar, cells = gramloom.problem("boston", columns).grammar, []
        for searched, generations in [(None, 20), (count, 2)]:

            def work(searched=searched, generations=generations, columns=columns, grammar=grammar):
                fitness = gramloom.TableFitness(columns, rows=searched)
                return gramloom.evolve(grammar, fitness, population=200, generations=generations, jobs=1)

            cells.append(cpu_seconds(work, 1)[0])
        with tempfile.TemporaryDirectory() as scratch:
            table = Path(scratch, "t.csv")
            np.savetxt(table, np.transpose([*columns.values()]), "%g", ",", header="a,b,c,y", comments="")
            cost = through_the_command(
                "--problem", "boston", "--data", table, "--population", 200, "--generations", 20
            )
        row(f"{count:,}", *(f"{seconds:.2f}" for seconds in (*cells, cost[0])), f"{cost[1]:,.0f}")


PARTS = {part.__name__: part for part in (python_fitness, problems, operon, memory, rows)}
parser = arguments(__doc__, data=True)
parser.add_argument(
    "--peers", default=sys.executable, help="a Python that has alogos, grape-bds and pyoperon"
)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
options = parser.parse_args()
folder, GENERATIONS = options.data / "evolution", 10 if options.quick else 30
for part in options.only:
    PARTS[part]()
