import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from gramloom.sklearn import GrammarClassifier, GrammarRegressor, NetworkClassifier

QUICK = {"population": 150, "generations": 10, "n_jobs": 1}


@pytest.mark.parametrize(
    "estimator",
    [
        GrammarRegressor(population=60, generations=3, n_jobs=1),
        GrammarClassifier(population=60, generations=3, n_jobs=1),
        NetworkClassifier(population=6, generations=1, decay=1.0, n_jobs=1),
    ],
    ids=lambda each: type(each).__name__,
)
def test_the_estimator_checks_pass(estimator):
    check_estimator(estimator)
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def frame(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"size m²": rng.uniform(1, 9, rows), "colour": rng.choice(["red", "blue", "it's"], rows)}
    )
    X["age"] = np.where(rng.random(rows) < 0.25, np.nan, rng.uniform(0, 50, rows))
    X.loc[::9, "colour"] = None
    return X, pd.Series(3 * X["size m²"] + 10 * (X["colour"] == "red") + 8 * X["age"].isna(), name="price")


def test_a_frame_with_texts_and_gaps():
    model, (X, y) = GrammarRegressor(**QUICK).fit(*frame()), frame(seed=1)
    assert model.score(X, y) > 0.999
    assert all(part in model.formula_ for part in ['x["size m²"]', 'colour == "red"', "missing(age)"])
    assert sympy.Symbol("size m²") in model.sympy().free_symbols
    assert r"\text{colour}" in model.latex()
    np.testing.assert_array_equal(model.model_.predict(X), model.predict(X))
    X.loc[0, "colour"], X.loc[1, "size m²"] = "green", np.nan
    assert np.isfinite(pickle.loads(pickle.dumps(model)).predict(X)).all()


def test_the_front_rises_in_size_and_any_member_can_be_used():
    X, y = frame()
    model = GrammarRegressor(**QUICK).fit(X, y)
    sizes, errors = zip(*(each[:2] for each in model.front_))
    assert len(sizes) > 2
    assert (np.diff(sizes) > 0).all()
    assert (np.diff(errors) < 0).all()
    assert "<svg" in model._repr_mimebundle_()["text/html"]
    model.model_ = model.front_[0].model
    assert model.score(X, y) == pytest.approx(1 - errors[0] ** 2)
    assert model.formula_ == model.front_[0].formula


@pytest.mark.parametrize("kind", [GrammarRegressor, GrammarClassifier, NetworkClassifier])
def test_a_fit_repeats_on_any_number_of_cores(kind):
    X, y = frame()
    y = y + X.index % 5 if kind is GrammarRegressor else y + X.index % 5 > 20
    found = [kind(population=40, generations=3, random_state=3, n_jobs=jobs).fit(X, y) for jobs in (1, 2)]
    assert found[0].formula_ == found[1].formula_


@pytest.mark.parametrize("model", [GrammarClassifier(**QUICK), NetworkClassifier(generations=2)])
def test_three_classes(model):
    X, y = load_iris(return_X_y=True, as_frame=True)
    y = y.map(dict(enumerate(["setosa", "versicolor", "virginica"])))
    model.fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.88
    assert 'highest({"setosa": ' in model.formula_
    assert "versicolor" in model.latex()


def test_a_grammar_of_ones_own():
    X, y = frame()
    model = GrammarRegressor("""e ::= e " + " e | "age" | 'x["size m²"]'""", **QUICK).fit(
        X, y + X["age"].fillna(25)
    )
    assert "fill(age, " in model.formula_
    assert "colour" not in model.formula_
    rules = """e ::= c " if x0 < " [0-9] ".5 else " e | c
               c ::= '"a"' | '"b"' | '"c"'"""
    x = np.arange(30)[:, None] % 10
    y = np.array(list("aaabbbcccc"))[x[:, 0]]
    assert GrammarClassifier(rules, population=300, generations=20).fit(x, y).score(x, y) == 1
