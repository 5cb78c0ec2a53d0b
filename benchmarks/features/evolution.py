"""Evolution, studies and the estimators."""

import inspect
import subprocess
import sys

import numpy as np
from evolution_peers import STRINGS, TARGET, mismatches

import gramloom
from features import peers
from features.case import Case
from features.inputs import measurements, write


def problem(rng, scale):
    settings, data = {"population": 1000 * scale, "generations": 20, "seed": _seed(rng)}, measurements(rng, 9)
    return Case(
        "parity5, population 1,000",
        f"evolve --problem parity5 {_options(settings)}",
        lambda: gramloom.evolve(*gramloom.problem("parity5"), **settings),
        "GRAPE",
        lambda result: peers.evolution("grape", "parity5", data, result.evaluations),
    )


def table(rng, scale):
    """pyoperon fits no constants here, and gramloom does."""
    settings, data = {"population": 1000, "generations": 20}, measurements(rng, 500 * scale)
    return Case(
        "500 rows",
        f"evolve --problem boston --data table.csv {_options(settings)}",
        lambda: gramloom.evolve(*gramloom.problem("boston", data), **settings),
        "pyoperon",
        lambda result: peers.evolution("pyoperon", "boston", data, result.evaluations),
    )


def function(rng, scale):
    settings, data = {"population": 500 * scale, "generations": 20, "seed": _seed(rng)}, measurements(rng, 9)
    write("g.bnf", STRINGS)
    write("fitness.py", f"TARGET = {TARGET!r}\n{inspect.getsource(mismatches)}")
    individuals = settings["population"] * (settings["generations"] + 1)
    return Case(
        "population 500",
        f"evolve g.bnf --dialect grape --fitness fitness.py:mismatches {_options(settings)}",
        lambda: gramloom.evolve(gramloom.load_grammar("g.bnf", dialect="grape"), mismatches, **settings),
        "alogos",
        lambda _: peers.evolution("cfggpst", "strings", data, individuals, "individuals"),
    )


def command(rng, scale):
    settings = {"population": 30 * scale, "generations": 4, "seed": _seed(rng)}
    write("g.gram", "word ::= [a-z]+")
    return Case(
        "population 30",
        f"evolve g.gram --command 'wc -c' {_options(settings)}",
        lambda: gramloom.evolve(
            gramloom.load_grammar("g.gram"), gramloom.CommandFitness("wc -c"), **settings
        ),
    )


def predict(rng, scale):
    training = [
        "evolve",
        "--data",
        measurements(rng, 100),
        "--target",
        "y",
        "--generations",
        "5",
        "-o",
        "m.json",
    ]
    subprocess.run([sys.executable, "-m", "gramloom", *training], capture_output=True, check=True)
    measurements(rng, 20_000 * scale)
    return Case(
        "20,000 rows",
        "predict m.json table.csv -o predicted.csv",
        lambda: gramloom.load_model("m.json").predict(dict(zip("abcd", _numbers("table.csv").T))),
    )


def study(rng, scale):
    settings = {"seeds": 3 * scale, "population": 100, "generations": 10, "seed": _seed(rng)}
    return Case(
        "12 runs",
        f"study --problems ant quartic --methods ge dsge {_options(settings)} -o study --overwrite",
        lambda: gramloom.save_study(
            gramloom.study(["ge", "dsge"], ["ant", "quartic"], **settings), "study", overwrite=True
        ),
    )


def _estimator(name, **settings):
    def feature(rng, scale):
        data = measurements(rng, 200 * scale, classes=name.endswith("Classifier"))
        return Case("200 rows", None, lambda: _fitted(name, data, **settings))

    return feature


def _fitted(name, data, **settings):
    from gramloom import sklearn

    values = _numbers(data)
    estimator = getattr(sklearn, name)(random_state=0, **settings).fit(values[:, :-1], values[:, -1])
    estimator.predict(values[:, :-1])
    return estimator


def _numbers(data):
    return np.loadtxt(data, delimiter=",", skiprows=1)


def _seed(rng):
    return rng.randrange(10**6)


def _options(settings):
    return " ".join(f"--{name} {value}" for name, value in settings.items())


regressor, classifier = _estimator("GrammarRegressor"), _estimator("GrammarClassifier")
network, divs = _estimator("NetworkClassifier"), _estimator("DiVSClassifier")
