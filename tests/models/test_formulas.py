"""Fitting every constant, finding laws, and holding on new rows."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import gramloom
from gramloom.models.dataset import Dataset
from gramloom.models.formulas import algebra
from gramloom.models.formulas.model_selection import Selector, _worth_keeping
from gramloom.models.formulas.rewriting import expanded, shrunk
from gramloom.models.formulas.simplification import Rows, shortest_text, simplified
from gramloom.sklearn import GrammarClassifier, GrammarRegressor, NetworkClassifier

POSITIVE = gramloom.read_grammar(
    """e ::= "a" @3 | "b" @3 | "2.5" | "(" e " + " e ")" @1.5 | e " * " e | "pdiv(" e ", " e ")" | "psqrt(" e ")" @0.4
           | "(" e ") ** 2" @0.4 | "exp(-" e ")" @0.3 | "(2 + " ("sin" | "cos") "(1 - " e "))" @0.3
           | "safe_log(2 * (1 + " e "))" @0.2 | "(1 + (a > 2))" @0.2"""
)


def table(function, noise=0.0, rows=200, low=1, high=4, seed=0):
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(low, high, (3, rows))
    y = function(a, b, c)
    return {"a": a, "b": b, "c": c, "y": y + rng.normal(0, noise * y.std(), rows)}


def test_every_rewriting_keeps_the_value():
    rows = Rows(Dataset(table(lambda a, b, c: c, rows=9), "y"))
    for text in gramloom.sample(POSITIVE, 150, length=(5, 45), weighted=True):
        formula, expected = algebra.read(text), rows.predictions(text)
        again = algebra.with_numbers(formula, (value for value, _ in algebra.numbers(formula)))
        np.testing.assert_allclose(algebra.values(formula, rows.leaf), expected, 1e-7, err_msg=text)
        for other in (formula, again, expanded(formula), shrunk(formula)):
            np.testing.assert_allclose(rows.predictions(algebra.written(other)), expected, 1e-7, err_msg=text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c * (pdiv(a, c) - b) * b", "b * (a - b * c)"),
        ("pdiv(c, psqrt(a + 1) * psqrt(a - 1))", "pdiv(c, psqrt(a ** 2 - 1))"),
        ("exp(2 * rlog(a) - rlog(b) + c)", "pdiv(a ** 2 * exp(c), b)"),
    ],
)
def test_formulas_shrink(text, expected):
    assert algebra.written(shrunk(algebra.read(text))) == expected


def test_constants_are_snapped_only_where_the_data_allow():
    rows = Rows(Dataset(table(lambda a, b, c: 1.37 * a**2 * np.cos(b), noise=0.01), "y"))
    start = algebra.read("1.2 * ppow(a, 1.9) * ppow(c, 0.1) * sin(1.05 * b + 1.4) + 0.1 * c + 0.3")
    assert shortest_text(simplified(start, rows), rows)[:4] in ("1.37", "1.36")
    assert shortest_text(simplified(start, rows), rows).endswith(" * a ** 2 * cos(b)")


@pytest.mark.parametrize(
    ("form", "law"),
    [
        ("(c[0] - 1) * a * b + c / (c[1] + 1)", lambda a, b, c: 0.4 * a * b + c / 3),
        ("a ** c[0] * b ** -1.5 + c", lambda a, b, c: a**2.7 * b**-0.6 + c),
        (
            "sin(c[0] * a + c[1]) + exp(c[2] * b)",
            lambda a, b, c: 2 * np.sin(7.3 * a + 0.4) + np.exp(-0.8 * b),
        ),
        ("arctan(c[0] * a) + asin(b / c[1])", lambda a, b, c: np.arctan(0.3 * a) + np.arcsin(b / 4.5)),
    ],
)
def test_every_constant_of_a_given_form_is_fitted(form, law):
    fitted = gramloom.fit_model(table(law), grammar=gramloom.read_grammar(f'f ::= "{form}"'), generations=0)
    assert fitted.error < 1e-7, fitted.model


@pytest.mark.parametrize(
    ("law", "noise", "expected"),
    [
        (lambda a, b, c: -3 * a * np.sqrt(b) / c**2, 0.01, "-pdiv(3 * a * psqrt(b), c ** 2)"),
        (lambda a, b, c: a / (b + c), 0.01, "pdiv(a, b + c)"),
        (lambda a, b, c: np.sqrt(a**2 + 2 * b * c), 0, "psqrt(a ** 2 + 2 * b * c)"),
    ],
)
def test_laws_are_found_and_printed_plainly(law, noise, expected):
    assert gramloom.fit_model(table(law, noise), generations=100, population=300).model.formula == expected


def test_a_formula_with_a_pole_among_the_data_holds_on_new_rows():
    def law(a, b, c):
        return np.sin(a) * np.cos(b) / np.sin(b)

    fitted = gramloom.fit_model(table(law, 0.01, 300, -3, 3), generations=200, population=300)
    new = table(law, 0, 2000, -3, 3, seed=1)
    assert fitted.model.error(new, new["y"]) < 0.05, fitted.model


def test_a_pole_that_the_data_do_not_demand_is_passed_over():
    data = Dataset(table(lambda a, b, c: a * b, 0.05), "y")
    data.target += 0.002 / (data.columns[2] - 2.5) + 0.2 * np.sign(data.columns[2] - 2.5)
    selector = Selector(*data.split(0.2, 0))
    safe, risky = (selector.candidate(text, None) for text in ("a * b", "a * b + pdiv(0.02, c - 2.5)"))
    nearly = selector.candidate("a * b + 0.2 * pdiv(abs(c - 2.5), c - 2.5)", None)
    assert nearly.error < 0.7 * safe.error and selector.choose([safe, risky, nearly], None) == safe


def test_a_noisy_plane_gets_a_plane():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1150, 9))
    y = X @ rng.normal(size=9) + rng.normal(0, 3, len(X))
    ours, plain = (
        each.fit(X[:150], y[:150]).score(X[150:], y[150:])
        for each in (GrammarRegressor(generations=60), LinearRegression())
    )
    assert ours > plain - 0.02


@pytest.mark.parametrize("options", [{}, {"scaling": False}])
def test_weights_are_those_of_weighted_least_squares(options):
    data = table(lambda a, b, c: a + np.sin(b), 0.3)
    weights, grammar = data.pop("c") ** 3, gramloom.read_grammar('f ::= "a + sin(b)"')
    fitted = gramloom.fit_model(data, grammar=grammar, weights=weights, generations=0, options=options)
    design, roots = np.array([data["a"], np.sin(data["b"]), np.ones(200)]).T, np.sqrt(weights)
    solution = [1, 1, 0] if options else np.linalg.lstsq(design * roots[:, None], data["y"] * roots)[0]
    spread = np.average((data["y"] - np.average(data["y"], weights=weights)) ** 2, weights=weights)
    expected = np.sqrt(np.average((design @ solution - data["y"]) ** 2, weights=weights) / spread)
    assert [fitted.error, fitted.result.history[0].fitness] == pytest.approx([expected] * 2, rel=2e-4)


def test_a_column_of_weights(command):
    rows = "".join(f"{n / 10},{n / 5 if n % 3 else 50},{int(n % 3 > 0) / 2}\n" for n in range(60))
    Path("t.csv").write_text(f"a,y,trust\n{rows}")
    line = "evolve", "--data", "t.csv", "--weights", "trust", "--generations", 5
    assert command(*line)[:2] == (0, "2 * a\n")
    Path("t.csv").write_text(f"a,y,trust\n1,2,-1\n{rows}")
    assert "line 2: the weight is -1" in command(*line)[2]


@pytest.mark.parametrize("kind", [GrammarClassifier, NetworkClassifier])
def test_balanced_classes_find_the_rare_one(kind):
    rng = np.random.default_rng(0)
    y = np.arange(400) < 30
    X = rng.normal(size=(400, 1)) + 1.2 * y[:, None]
    found = [
        kind(class_weight=each, population=30, generations=2).fit(X, y).predict(X[y]).mean()
        for each in (None, "balanced")
    ]
    assert found[0] < 0.4 and found[1] > 0.6


def test_users_functions_are_written_out_and_never_run(command):
    data = table(lambda a, b, c: 5 * a * np.exp(-((b - c) ** 2)))
    np.savetxt("t.csv", np.array(list(data.values())).T, delimiter=",", header="a,b,c,y", comments="")
    Path("own.py").write_text(
        "import numpy as np\ndef sq(u): return u ** 2\ndef bell(a, b):\n    return np.exp(-sq(a - b))"
    )
    Path("f.gram").write_text('f ::= v " * bell(" v ", " v ")"\nv ::= [a-c]')
    line = "evolve", "--data", "t.csv", "--functions", "own.py", "--generations", 10, "--json"
    for grammar in (["f.gram"], []):
        found = json.loads(command(*line, *grammar)[1])
        assert found["fitness"] < 1e-9 and "bell" not in found["best"]
    Path("own.py").write_text("open('ran', 'w')")
    assert "own.py, line 1: has no place in a formula" in command(*line)[2] and not Path("ran").exists()


@pytest.mark.filterwarnings("error")
def test_columns_that_are_constant_or_huge():
    data = table(lambda a, b, c: 1e120 * a * b)
    assert gramloom.fit_model(data | {"a": 1e160 * data["a"]}, generations=5).error < 1e-9
    assert gramloom.fit_model({"a": np.ones(50), "y": data["b"][:50]}, generations=2).model.size == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_law_keeps_no_idle_terms(seed):
    data = table(lambda a, b, c: -0.37 * a, 0.01, seed=seed)
    assert gramloom.fit_model(data, generations=5).model.size == 3


@pytest.mark.parametrize("seed", range(5))
def test_pruning_a_plane_is_backward_elimination(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 10)) @ rng.normal(size=(10, 10))
    y, kept = X[:, 0] - X[:, 1] + rng.normal(size=60), list(range(10))

    def squares(columns):
        return np.linalg.lstsq(X[:, columns], y)[1][0]

    def without(dropped):
        return [each for each in kept if each != dropped]

    while squares(fewer := min(map(without, kept), key=squares)) - squares(kept) < 0.5:
        kept = fewer
    assert _worth_keeping(np.linalg.lstsq(X, y)[0], np.linalg.inv(X.T @ X)) == kept != list(range(10))


def test_a_noisy_plane_loses_idle_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20))
    formula = GrammarRegressor(generations=5).fit(X, X[:, :3].sum(1) + rng.normal(size=200)).formula_
    assert formula.count("x") < 16 and all(f"x{n} " in f"{formula} " for n in range(3))
