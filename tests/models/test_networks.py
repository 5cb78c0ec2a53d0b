import numpy as np
import pytest

import gramloom
from gramloom import functions
from gramloom.errors import GramloomError
from gramloom.evolution.evaluators.base import RunContext, Scores
from gramloom.evolution.kernels import Programs
from gramloom.evolution.settings import METHODS
from gramloom.evolution.work_stealing import never
from gramloom.models.networks import training
from gramloom.models.networks.network import average
from gramloom.runtime.parallel.threads import Threads


def table(classes, rows=90, seed=0):
    a, b, c = np.random.default_rng(seed).normal(size=(3, rows))
    return {"a": a, "b b": 100 + 10 * b, "c": c, "y": np.digitize(a * b, [0, 0.5][: classes - 1])}


def scored(grammar, fitness, texts, paper=True):
    programs, scores = Programs.of_texts(texts), Scores.pending(len(texts))
    fitness.prepare(programs, RunContext(grammar, paper=paper))
    with Threads(1) as threads:
        fitness.evaluate(programs, scores, threads, never)
    return scores.loss


def naive_outputs(text, data):
    names = {f"x{n + 1}": column for n, column in enumerate(list(data.values())[:-1])}
    names["sig"] = functions.sigmoid
    for layer in text.split("; "):
        values = eval(f"[{layer}]", names)
        names |= {f"h{n + 1}": values[n % len(values)] for n in range(12)}
    return np.array(values)


@pytest.mark.parametrize(("classes", "layers"), [(2, 1), (2, 3), (3, 1), (3, 2)])
def test_spelled_networks_mean_what_python_reads(classes, layers):
    data = table(classes)
    grammar, fitness = gramloom.network_problem(data, layers=layers, paper=True)
    with gramloom.Evolution(grammar, population=30, initial_size=200) as search:
        texts = search.ask()
    wanted = data["y"] == np.arange(classes == 2, classes)[:, None]
    for text, loss in zip(texts, scored(grammar, fitness, texts), strict=True):
        errors = (naive_outputs(text, data) - wanted) ** 2
        expected = np.prod([np.exp(np.sqrt(errors[:, data["y"] == c].mean())) for c in range(classes)])
        assert loss == pytest.approx(expected)
        if classes == 2:
            right = (naive_outputs(text, data)[0] > 0.5) == data["y"]
            assert fitness.accuracy(text) == pytest.approx(right.mean(), abs=0.03)


@pytest.mark.parametrize("classes", [2, 3])
def test_gradient_matches_differences(classes):
    grammar, fitness = gramloom.network_problem(table(classes), decay=0.1)
    last = ", ".join(["sig(1 * h + 2 * x2 + 3)"] * fitness.outputs)
    text = f"sig(1 * x + 2), sig(3 * x1 + 1); sig(1 * h + 1), sig(2 * h2 + 1 * x + 1); {last}"
    scored(grammar, fitness, [text], paper=False)
    net, nodes, _ = fitness._read(text)
    training.loosen(net, nodes)
    training_set, (gradient, spare) = (
        fitness._training_set(np.arange(90), net),
        np.zeros((2, len(net.weights))),
    )
    loss = training.objective(net, nodes, training_set, 0.1, gradient)
    for link in range(net.starts[nodes]):
        net.weights[link] += 1e-6
        slope = (training.objective(net, nodes, training_set, 0.1, spare) - loss) / 1e-6
        net.weights[link] -= 1e-6
        assert gradient[link] == pytest.approx(slope, abs=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_evolves_networks(method):
    grammar, fitness = gramloom.network_problem(table(2), paper=True)
    result = gramloom.evolve(grammar, fitness, method, paper=True, population=100, generations=8)
    assert not result.failures
    assert 1 < result.fitness < result.history[0].fitness + 1e-9
    grammar, fitness = gramloom.network_problem(table(2, 200))
    result = gramloom.evolve(grammar, fitness, method, population=15, generations=2)
    assert fitness.accuracy(result.best, table(2, seed=1)) > 0.75  # a straight line gets about half


@pytest.mark.parametrize("classes", [2, 3])
def test_the_text_is_the_whole_model(classes):
    data = table(classes)
    data["c"][::7] = np.nan
    data = {"colour": ["red", "it's", None] * 30} | data
    grammar, fitness = gramloom.network_problem(data, members=classes - 1)
    result = gramloom.evolve(grammar, fitness, population=10, generations=1)
    for member in result.front:
        *lines, last = member.text.split("\n")
        right = 0
        for row in range(90):
            cells = {name: column[row] for name, column in data.items()}
            names = vars(functions) | cells | {"x": cells}
            exec("\n".join(lines), names)
            right += eval(last, names) == cells["y"]
        assert right / 90 == pytest.approx(fitness.accuracy(member.text))


@pytest.mark.parametrize(
    "text",
    [
        "x1",
        "1 * sig(1 * x9 + 1)",
        "1 * sig(1 * x1 - 1)",
        "sig(1 * h1 + 1)",
        "sig(1), sig(1)",
        "1 * tanh(1)",
        "sig(1",
        "",
    ],
)
def test_other_texts_are_refused(text):
    with pytest.raises(GramloomError, match="not a network"):
        scored(*gramloom.network_problem(table(2), paper=True), [text])


def test_an_average_gives_the_mean_of_the_outputs():
    data = table(3)
    grammar, fitness = gramloom.network_problem(data, decay=0.1)
    last = ", ".join(["sig(1 * h + 2 * x2 + 3)"] * 3)
    texts = [
        f"sig(1 * x + 2), sig(3 * x1 + 1); {middle}{last}" for middle in ("", "sig(2 * h + 1 * x + 1); ")
    ]
    scored(grammar, fitness, texts, paper=False)
    members = list(map(fitness.network, texts))
    mean = np.mean([member.scores(data, 90) for member in members], 0)
    np.testing.assert_allclose(average(members).scores(data, 90), mean, atol=1e-7)
