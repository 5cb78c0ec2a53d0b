"""STILL, and `explain`."""

import json

import gramloom
from features.case import Case
from features.inputs import EXAMPLES, trains, write, write_lines
from gramloom import relational


def load():
    return relational.load_data("trains", target="direction")


def cross_validate(rng, scale):
    trains(rng, 100 * scale)
    return Case(
        "100 trains, 3 folds",
        "still cv trains --target direction --folds 3",
        lambda: relational.cross_validate(load(), folds=3),
    )


def fit(rng, scale):
    trains(rng, 100 * scale)
    return Case(
        "100 trains",
        "still fit trains --target direction -o model.json",
        lambda: relational.fit(load()).save("model.json"),
    )


def predict(rng, scale):
    fit(rng, scale).call()
    return Case(
        "100 trains",
        "still predict model.json trains",
        lambda: relational.load_model("model.json").predict(load()),
    )


def reasons(rng, scale):
    fit(rng, scale).call()
    return Case(
        "100 trains",
        "still explain model.json trains t1",
        lambda: relational.load_model("model.json").explain(load(), "t1"),
    )


def explain(rng, scale):
    write("g.gram", (EXAMPLES / "calls.gram").read_text())
    grammar, cause = gramloom.load_grammar("g.gram"), rng.choice(["open(", " / ", "while"])
    texts = gramloom.sample(grammar, 100 * scale, seed=rng.randrange(10**6), length=(20, 100))
    labels = [cause not in text for text in texts]
    write_lines("inputs.jsonl", (json.dumps({"text": t, "label": int(v)}) for t, v in zip(texts, labels)))
    return Case(
        "100 inputs",
        "explain g.gram inputs.jsonl",
        lambda: gramloom.explain(gramloom.load_grammar("g.gram"), texts, labels),
    )
