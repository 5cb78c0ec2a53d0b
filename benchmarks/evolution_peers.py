"""One run of a peer, as JSON. alogos conflicts with Lark, so this runs in an environment of its own:

python -m venv peers && peers/bin/pip install alogos grape-bds pyoperon
"""

import contextlib
import io
import json
import random
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

TARGET = "Hello world"
STRINGS = "<s> ::= <c> | <c><s>\n<c> ::= " + " | ".join("abcdefghijklmnopqrstuvwxyzHW_")


def mismatches(text):
    return abs(len(text) - len(TARGET)) + sum(map(str.__ne__, text, TARGET))


def rows_of_bits(count):
    return (np.arange(1 << count) >> np.arange(count)[:, None] & 1).astype(bool)


def inputs(count):
    return "|".join(f"x[{number}]" for number in range(count))


def formula_problem(name, data):
    """A grammar and a fitness in GRAPE's style: NumPy calls on whole columns."""
    import grape

    names = vars(grape) | {"np": np, "inv": lambda a: grape.pdiv(1.0, a)}
    if name in ("multiplexer11", "parity5"):
        x = names["x"] = rows_of_bits(11 if name == "multiplexer11" else 5)
        y = np.choose(x[0] + 2 * x[1] + 4 * x[2], x[3:]) if len(x) == 11 else x.sum(0) % 2 == 0
        rest = "not_(<e>)|if_(<e>,<e>,<e>)" if len(x) == 11 else "nand_(<e>,<e>)|nor_(<e>,<e>)"
        bnf = f"<e> ::= and_(<e>,<e>)|or_(<e>,<e>)|{rest}|<v>\n<v> ::= {inputs(len(x))}"
        return bnf, lambda text: np.count_nonzero(eval(text, names) != y)
    if name == "quartic":
        x = np.linspace(-1, 1, 21)[None]
        y = x[0] ** 4 + x[0] ** 3 + x[0] ** 2 + x[0]
    else:
        *x, y = data.T.copy()
    names["x"], spread = x, y.var() * len(y)
    calls = "np.sin|np.cos|np.exp|plog" + "|inv" * (name == "boston")
    bnf = f"<e> ::= (<e><o><e>)|pdiv(<e>,<e>)|<f>(<e>)|<v>\n<o> ::= +|-|*\n<f> ::= {calls}\n"
    return bnf + f"<v> ::= {inputs(len(x))}|1.0", lambda text: np.sqrt(
        ((eval(text, names) - y) ** 2).sum() / spread
    )


def ant_problem(folder):
    rows = (folder / "santafe_trail.txt").read_text().split()
    trail = {(r, c) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell == "#"}

    def fitness(text):
        food, row, column, down, across, steps = set(trail), 0, 0, 0, 1, 650

        def move():
            nonlocal row, column, steps
            if steps > 0:
                row, column, steps = (row + down) % 32, (column + across) % 32, steps - 1
                food.discard((row, column))

        def turn(way):
            nonlocal down, across, steps
            down, across, steps = way * across, -way * down, steps - 1

        def ahead():
            return ((row + down) % 32, (column + across) % 32) in food

        program = eval(f"lambda: ({text})", {"move": move, "turn": turn, "ahead": ahead})
        while steps > 0:
            program()
        return len(food)

    return (
        "<c> ::= <l>|<c>,<l>\n<l> ::= ((<c>) if ahead() else (<c>))|<a>\n<a> ::= move()|turn(1)|turn(-1)",
        fitness,
    )


def run_grape(bnf, fitness, generations):
    import grape
    from deap import base, creator, tools
    from grape.algorithms import ge_eaSimpleWithElitism

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "g.bnf").write_text(bnf)
        grammar = grape.Grammar(f"{folder}/g.bnf")
    creator.create("Least", base.Fitness, weights=(-1.0,))
    creator.create("Individual", grape.Individual, fitness=creator.Least)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda each, _: (np.nan if each.invalid else fitness(each.phenotype),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    began = time.process_time()
    people = grape.sensible_initialisation(creator.Individual, 1000, grammar, 4, 7, 255, "lazy", "list")
    ge_eaSimpleWithElitism(
        people, toolbox, 0.9, 0.05, generations, 1, grammar, 255, 17,
        codon_consumption="lazy", report_items=[], halloffame=tools.HallOfFame(1),
    )  # fmt: skip
    return {"seconds": time.process_time() - began, "individuals": 1000 * (generations + 1)}


def run_alogos(bnf, fitness, generations, system):
    import alogos

    search = alogos.EvolutionaryAlgorithm(
        alogos.Grammar(bnf_text=bnf), fitness, "min", system,
        population_size=1000, offspring_size=1000, max_generations=generations + 1,
    )  # fmt: skip
    began = time.process_time()
    search.run()
    return {"seconds": time.process_time() - began, "individuals": 1000 * (generations + 1)}


def run_operon(data, generations):
    from pyoperon.sklearn import SymbolicRegressor

    symbols = "add,sub,mul,div,sin,cos,exp,logabs,constant,variable"
    model = SymbolicRegressor(
        symbols, generations=generations, optimizer_iterations=0, n_threads=1, random_state=0
    )
    began = time.process_time()
    model.fit(data[:, :-1], data[:, -1])
    seconds = time.process_time() - began
    size = np.mean([each.Genotype.Length for each in model.individuals_[:1000]])
    return {"seconds": seconds, "evaluations": model.stats_["residual_evaluations"], "size": size}


def main(peer, name, generations, folder):
    data, calls = np.loadtxt(folder / "boston_housing.csv", delimiter=",", skiprows=1), 0
    if peer == "pyoperon":
        return run_operon(data, generations)
    if name == "strings":
        return run_alogos(STRINGS, mismatches, generations, peer)
    bnf, fitness = ant_problem(folder) if name == "ant" else formula_problem(name, data)

    def counted(text):
        nonlocal calls
        calls += 1
        return float(fitness(text))

    found = (
        run_grape(bnf, counted, generations)
        if peer == "grape"
        else run_alogos(bnf, counted, generations, peer)
    )
    return found | {"evaluations": calls}


if __name__ == "__main__":
    random.seed(0)
    warnings.simplefilter("ignore")
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(record=True):
        result = main(sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
    print(json.dumps(result))
