import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from gramloom.sklearn import DiVSClassifier


def frame(count, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "body mass": rng.normal(size=count),
            "colour": rng.choice(["red", "NA", "blue"], count),
            "site": pd.Categorical(rng.integers(3, size=count)),
            "visits": pd.array(rng.integers(9, size=count), "Int64"),
            "seen": pd.to_datetime(rng.integers(400, size=count), unit="D"),
        }
    )
    labels = np.where(table["colour"] == "NA", "c", np.where(table["body mass"] > 0, "a", "b"))
    table.loc[::7, ["site", "visits", "seen"]] = None
    return table, labels


@pytest.mark.filterwarnings("ignore")
def test_the_estimator_checks_pass():
    check_estimator(DiVSClassifier())
    check_dataframe_column_names_consistency("DiVSClassifier", DiVSClassifier())


def test_frames_with_text_and_gaps():
    model = DiVSClassifier().fit(*frame(150, 0))
    assert model.layout_.categories == (None, ("NA", "blue", "red"), ("0", "1", "2"), None, None)
    assert model.score(*frame(100, 1)) >= 0.95
    assert "class(A, c) :- colour(A, 'NA')." in [rule.clause for rule in model.rules()]
    new = frame(2, 2)[0].assign(colour=["green", None])
    assert [each.prediction.label for each in model.explain(new)] == model.predict(new).tolist()


def test_m_changes_without_a_new_fit():
    table, labels = frame(60, 0)
    model = DiVSClassifier().fit(table, labels).set_params(m=50, epsilon=0)
    np.testing.assert_allclose(model.predict_proba(table)[0], np.unique(labels, return_counts=True)[1] / 60)


def test_text_in_a_numeric_column_is_named():
    table, labels = frame(30, 0)
    with pytest.raises(ValueError, match="'visits' holds numbers, but 'many' is not a number"):
        DiVSClassifier().fit(table, labels).predict(table.assign(visits="many"))
