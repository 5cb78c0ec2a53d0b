import numpy as np
import pandas as pd
import pytest
from reference.relational import majority_votes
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


@pytest.mark.parametrize(("epsilon", "m"), [(0, 1), (2, 1), (3, 2)])
def test_the_sources_method_is_a_plain_majority(epsilon, m):
    rng = np.random.default_rng(epsilon)
    rows = [[int(rng.integers(6)), "abc"[rng.integers(3)], float(rng.normal())] for _ in range(70)]
    for row in rows[::9]:
        row[2] = None
    labels = rng.integers(3, size=40).tolist()
    found = DiVSClassifier(paper=True, epsilon=epsilon, m=m).fit(rows[:40], labels).predict_proba(rows[40:])
    votes = np.array([majority_votes(rows[:40], labels, [1, 0, 1], row, epsilon, m) for row in rows[40:]])
    assert votes.any(1).sum() > 10
    votes[~votes.any(1)] = np.bincount(labels)
    np.testing.assert_allclose(found, votes / votes.sum(1, keepdims=True), atol=1e-6)


def test_weights_favour_a_rare_class():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(600, 2))
    labels = table[:, 0] + rng.normal(size=600) > 1.9

    def found(model, **weights):
        return model.fit(table[:300], labels[:300], **weights).predict(table[300:])[labels[300:]].mean()

    by_class = found(DiVSClassifier(class_weight={False: 1, True: 9}))
    assert by_class == found(DiVSClassifier(), sample_weight=np.where(labels[:300], 9, 1))
    assert min(by_class, found(DiVSClassifier(class_weight="balanced"))) > found(DiVSClassifier()) + 0.3


def test_partial_fit_equals_one_fit_on_all_the_rows():
    (table, labels), new = frame(90, 0), frame(20, 1)[0]
    first = labels != "c"
    model = DiVSClassifier().partial_fit(table[first], labels[first], classes=["a", "b", "c"])
    assert model.predict_proba(new)[:, 2].max() == 0
    model.partial_fit(table[~first], labels[~first])
    assert model.predict(new).tolist() == DiVSClassifier().fit(table, labels).predict(new).tolist()
