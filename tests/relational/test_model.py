import json
import random
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
from reference.relational import long_behind_closed, random_trains

from gramloom.errors import GramloomError
from gramloom.relational import cross_validate, fit, from_facts, from_objects, load_data, load_model
from gramloom.relational.data.terms import Compound, show

TESTS = Path(__file__).parents[1]
CONCEPTS = {
    "link": long_behind_closed,
    "threshold": lambda cars: any(car["shape"] == "tank" and car["weight"] > 31 for car in cars),
    "equal pair": lambda cars: any(a["shape"] == b["shape"] for a, b in pairwise(cars)),
    "ordered pair": lambda cars: any(
        a["roof"] == "open" and b["weight"] > a["weight"] for a, b in pairwise(cars)
    ),
    "unlinked pair": lambda cars: any(a["shape"] == b["shape"] == "drum" for a, b in combinations(cars, 2)),
    "count": lambda cars: sum(car["size"] == "long" for car in cars) >= 3,
    "either": lambda cars: any((c["shape"], c["roof"]) in [("box", "open"), ("drum", "none")] for c in cars),
}


def trains(concept=long_behind_closed, count=120, seed=0):
    return from_objects(*random_trains(count, concept, seed))


def accuracy(model, data, **settings):
    return np.mean(np.array(model.predict(data, **settings)) == data.labels)


@pytest.fixture(scope="module")
def model():
    return fit(trains())


@pytest.mark.parametrize("name", CONCEPTS)
def test_planted_concepts_are_learned(name):
    assert accuracy(fit(trains(CONCEPTS[name])), trains(CONCEPTS[name], seed=1)) >= 0.95


def test_matchings_alone_learn_through_links():
    roles = {"shape": "ignore", "weight": "ignore"}
    linked = fit(trains(), views=["matchings"], roles=roles)
    unlinked = fit(trains(), views=["matchings"], roles=roles | {"next": "ignore"})
    assert accuracy(linked, trains(seed=1)) > accuracy(unlinked, trains(seed=1)) + 0.05


def test_shuffled_labels_give_chance():
    examples, labels = random_trains(200, long_behind_closed)
    random.Random(0).shuffle(labels)
    assert 0.38 < cross_validate(from_objects(examples, labels), 4).accuracy < 0.62


def test_a_seed_gives_one_model_on_any_number_of_cores(tmp_path):
    for jobs in (1, 2):
        fit(trains(), seed=5, jobs=jobs).save(tmp_path / f"{jobs}.json")
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "2.json").read_bytes()


def test_folds_give_one_result_wherever_they_run():
    with ThreadPoolExecutor(2) as pool:
        places = [{"jobs": 1}, {"jobs": 3}, {"executor": pool}]
        first, *others = (
            cross_validate(trains(count=40), 4, grids=True, **each).to_json() for each in places
        )
    assert others == [first, first]


@pytest.mark.parametrize("name", ["trains", "matchings"])
def test_a_released_model_predicts_as_it_did(name):
    model = load_model(TESTS / f"released/still/{name}.json")
    data = model.read(TESTS.parent / "examples/trains")
    lines = [f"{each.example}\t{each.label}\t{each.share:.2f}" for each in model.predictions(data)]
    assert lines == (TESTS / f"released/still/{name}.tsv").read_text().splitlines()
    assert model.explain(data, "t1").rule.covered == {"east": 30, "west": 0}


@pytest.mark.parametrize(
    "views", [["matchings"], ["forest", "clauses"], ["matchings", "summaries", "clauses"]]
)
def test_a_reloaded_model_predicts_the_same_in_any_batch(tmp_path, views):
    model, new = fit(trains(count=40), views=views), trains(count=20, seed=1)
    model.save(tmp_path / "m.json")
    loaded = load_model(tmp_path / "m.json")
    assert loaded.predictions(new) == model.predictions(new)
    assert loaded.predictions(new.take([7]))[0].share == pytest.approx(model.predictions(new)[7].share)


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_a_released_model_of_a_table_with_ids_and_dates_predicts_as_it_did(version):
    model = load_model(TESTS / f"released/still/accounts-{version}.json.gz")
    found = model.predictions(model.read(TESTS / "released/still/accounts.csv"))
    lines = [f"{each.example}\t{each.label}\t{each.share:.2f}" for each in found]
    assert lines == (TESTS / f"released/still/accounts-{version}.tsv").read_text().splitlines()


def test_partial_fit_adds_examples_to_a_saved_model(tmp_path):
    fit(trains(count=6)).save(tmp_path / "m.json")
    small, new = load_model(tmp_path / "m.json"), trains(seed=2)
    assert accuracy(small.partial_fit(trains(seed=1)), new) >= 0.95 > accuracy(small, new)


def test_a_rare_class_shows_in_the_figures_and_can_be_weighed():
    rng = np.random.default_rng(0)
    sizes = rng.normal(size=400)
    data = from_objects([{"size": size} for size in sizes], sizes + rng.normal(size=400) > 1.9)
    usual, balanced = (cross_validate(data, 3, balanced=each) for each in (False, True))
    own, others = (usual.shares[np.array(data.labels) == label, 1] for label in ("True", "False"))
    assert usual.auc == pytest.approx(np.mean(np.sign(own[:, None] - others)) / 2 + 0.5)
    assert usual.accuracy > balanced.accuracy
    assert balanced.balanced_accuracy > usual.balanced_accuracy + 0.05


def test_a_few_errors_are_never_rounded_away():
    result = replace(cross_validate(trains(count=20), 2), confusion=np.array([[90_000, 9], [8, 30_000]]))
    assert str(result).startswith("accuracy       99.9% of")


def test_many_rows_are_classified_in_parts_with_progress():
    rows = [{"size": n % 7} for n in range(50_000)]
    model, events = fit(from_objects(rows[:40], [row["size"] > 3 for row in rows[:40]])), []
    found = model.predictions(from_objects(rows), progress=events.append)
    assert [each.label for each in found] == [str(row["size"] > 3) for row in rows]
    assert events[0].stage == "classifying"


def test_a_damaged_model_is_refused(model, tmp_path):
    model.save(path := tmp_path / "m.json")
    text = path.read_text()
    for changed, message in [
        (text[:500], "not a whole model"),
        (text.replace('"version": 1', '"version": 9'), "version 9"),
        (text.replace("closed", "shut"), "changed or damaged"),
    ]:
        path.write_text(changed)
        with pytest.raises(GramloomError, match=message):
            load_model(path)


def test_epsilon_and_m_change_without_relearning(model):
    new = trains(seed=1)
    assert all(each.unclassified for each in model.predictions(new, epsilon=0, m=2000))
    assert not any(each.unclassified for each in model.predictions(new, epsilon=1000, m=1))
    assert model.predictions(new, epsilon=0.03, m=2) == fit(trains(), epsilon=0.03, m=2).predictions(new)


def test_an_explanation_has_neighbours_and_the_concept(model):
    found = model.explain(trains(seed=1), 0)
    assert found.rule.covered == {"no": 0, "yes": 60}
    assert all(word in found.rule.clause for word in ("next(", "closed", "long"))
    assert found.neighbours[0].label == found.prediction.label == "yes"
    assert sum(each.share for each in found.neighbours) == pytest.approx(1, abs=0.05)
    assert "\\+" in model.explain(trains(seed=1), 1).rule.clause
    json.dumps(found.to_json())


def test_results_draw_themselves_and_keep_texts_as_text():
    examples, labels = random_trains(40, long_behind_closed)
    data = from_objects(examples, [f"<{label}>" for label in labels])
    model = fit(data)
    for result in model, model.rules(), model.explain(data, 0), cross_validate(data, 2):
        page = result._repr_html_()
        assert ("<table" in page, "&lt;yes&gt;" in page, "<yes>" in page) == (True, True, False)


def test_pairs_are_tested_on_things_unseen_in_training():
    rng = random.Random(0)
    strength = {f"d{n}": rng.random() for n in range(16)}
    labels = {(a, b): strength[a] > strength[b] for a in strength for b in strength if a != b}
    names = cross_validate(
        from_facts([("name", d, f"n{d}") for d in strength], labels), 4, roles={"name.2": "category"}
    )
    facts = cross_validate(from_facts([("dose", *pair) for pair in strength.items()], labels), 4)
    assert names.accuracy < 0.8 < 0.95 < facts.accuracy


def prolog_coverage(data, rule, folder):
    """The number of examples of each class for which SWI-Prolog proves the clause."""
    lines = [f"{show(Compound(r.name, row))}." for r in data.relations.values() for row in r.rows]
    head = rule.clause[: rule.clause.index(" :- ")]
    name, extra = head[: head.index("(")], ",_" * (head.count(",") + 1 - len(data.head.arguments))
    lines.append(rule.clause)
    goals = [
        f"({name}({','.join(map(show, row))}{extra}) -> writeln(1) ; writeln(0))" for row in data.head.rows
    ]
    (folder / "p.pl").write_text(
        ":- style_check(-discontiguous).\n" + "\n".join([*lines, f"main :- {', '.join(goals)}."])
    )
    done = subprocess.run(
        ["swipl", "-q", "-g", "main", "-t", "halt", folder / "p.pl"],
        capture_output=True,
        text=True,
        timeout=20,
    )
    proved = [label for label, line in zip(data.labels, done.stdout.split(), strict=True) if line == "1"]
    return {label: proved.count(label) for label in rule.covered}


needs_prolog = pytest.mark.skipif(not shutil.which("swipl"), reason="SWI-Prolog is not installed")


@needs_prolog
@pytest.mark.parametrize("name", CONCEPTS)
def test_prolog_agrees_with_the_coverage(name, tmp_path):
    data = trains(CONCEPTS[name], 60)
    rules = list(fit(data).rules())
    assert rules
    for rule in rules:
        assert prolog_coverage(data, rule, tmp_path) == rule.covered, rule.clause


@needs_prolog
@pytest.mark.parametrize(
    "path",
    ["trains_aleph", "popper/zendo1", "mutagenesis_aleph/mutagenesis42.b", "tu/MUTAG"],
)
def test_prolog_agrees_on_public_data(shared_data, path, tmp_path):
    data = load_data(shared_data / "relational" / path)
    model = fit(data)
    for name in data.names[:: len(data) // 3]:
        rule = model.explain(data, name).rule
        assert prolog_coverage(data, rule, tmp_path) == rule.covered, rule.clause
        assert sum(prolog_coverage(data.take([data.names.index(name)]), rule, tmp_path).values()) == 1


@needs_prolog
def test_a_record_shares_its_variable_with_the_object_that_it_names(tmp_path):
    rng, facts, labels = random.Random(0), [], {}
    for person in range(60):
        visits = [(f"v{person}_{n}", rng.choice("er"), rng.choices("abc", k=2)) for n in range(2)]
        for visit, kind, drugs in visits:
            facts += [("visit", f"p{person}", visit), ("kind", visit, kind)]
            facts += [("given", visit, drug, n + 0.5) for n, drug in enumerate(drugs)]
        labels[f"p{person}"] = any(kind == "e" and "a" in drugs for _, kind, drugs in visits)
    data = from_facts(facts, labels)
    rule = fit(data).rules()[0]
    assert " = " not in rule.clause
    assert prolog_coverage(data, rule, tmp_path) == rule.covered == {"False": 0, "True": sum(labels.values())}


@needs_prolog
def test_a_flag_is_false_in_prolog_too_where_its_lookup_finds_nothing(tmp_path):
    makers = {f"m{n}": f"land{n % 6}" for n in range(12)}  # twelve more makers have no known land
    facts = [("land", *pair) for pair in makers.items()] + [("far", f"land{n}") for n in (0, 1, 2)]
    facts += [("made_by", f"p{n}", f"m{n % 24}") for n in range(96)]
    data = from_facts(facts, {f"p{n}": n % 24 < 12 and n % 6 < 3 for n in range(96)})
    rules = fit(data).rules()
    assert any("\\+ (land(" in rule.clause for rule in rules)
    for rule in rules:
        assert prolog_coverage(data, rule, tmp_path) == rule.covered, rule.clause


@needs_prolog
def test_no_clause_is_counted_as_if_a_hub_had_no_links(tmp_path):
    towns = {f"p{n}": f"t{n // 4}" if n < 120 else "city" for n in range(180)}
    facts = [("lives", *pair) for pair in towns.items()] + [("mayor", f"p{n}") for n in range(0, 124, 4)]
    facts += [("knows", "p0", "p1")]
    data = from_facts(facts, {person: town != "city" for person, town in towns.items()})
    model = fit(data, roles={"lives.2": "object"})
    for rule in [*model.rules(), model.explain(data, "p1").rule]:
        assert prolog_coverage(data, rule, tmp_path) == rule.covered, rule.clause


@needs_prolog
def test_no_clause_is_counted_as_if_a_chain_ended_with_the_surroundings(tmp_path):
    rng = random.Random(0)
    facts = [
        ("knows", f"p{n}", f"p{m}") for n in range(150) for m in rng.sample(range(150), rng.randint(0, 2))
    ]
    facts += [("rich", f"p{n}") for n in range(0, 150, 3)]
    for seed in range(4):
        data = from_facts(facts, {f"p{n}": random.Random(seed * 150 + n).random() < 0.5 for n in range(150)})
        model = fit(data)
        for rule in [model.explain(data, name).rule for name in data.names[:3]]:
            assert prolog_coverage(data, rule, tmp_path) == rule.covered, rule.clause


@needs_prolog
def test_rules_are_applied_to_the_terms_that_they_make(tmp_path):
    rng = random.Random(0)
    (tmp_path / "bk.pl").write_text("rest([_|T], T). first([H|_], H). even(X) :- X mod 2 =:= 0.")
    bias = "type(f,(list,)). type(rest,(list,list)). type(first,(list,item)). type(even,(item,))."
    (tmp_path / "bias.pl").write_text(bias)
    lists = [rng.sample(range(20), 4) for _ in range(60)]
    (tmp_path / "exs.pl").write_text("".join(f"{'neg' if e[1] % 2 else 'pos'}(f({e})).\n" for e in lists))
    [rule] = [rule for rule in fit(load_data(tmp_path)).rules() if rule.label == "positive"]
    assert rule.clause == "f(A) :- rest(A, B), first(B, C), even(C)."
    assert rule.covered == {"negative": 0, "positive": sum(each[1] % 2 == 0 for each in lists)}


@needs_prolog
def test_clauses_on_lists_run_in_prolog(tmp_path):
    rng = random.Random(0)
    lists = {tuple(rng.sample(range(12), 4)): None for _ in range(60)}
    facts = [("rest", each, each[1:]) for each in lists] + [(f"is{n}", n) for n in range(12)]
    data = from_facts(facts, {(each,): 3 in each or 7 in each for each in lists})
    rules = fit(data).rules()
    assert "class(A, 'True') :- member(B, A), B =:= 7." in [rule.clause for rule in rules]
    for rule in rules:
        assert prolog_coverage(data, rule, tmp_path) == rule.covered, rule.clause


@needs_prolog
def test_clauses_run_on_rules_that_take_lists_apart(tmp_path):
    rng = random.Random(0)
    rules = "rest([_|T], T). first([H|_], H). small(X) :- X < 2. " + " ".join(
        f"is{n}({n})." for n in range(12)
    )
    bias = "type(f,(list,)). type(rest,(list,list)). type(first,(list,item)). type(small,(item,)). "
    lists = [rng.sample(range(12), 4) for _ in range(40)]
    (tmp_path / "bk.pl").write_text(rules)
    (tmp_path / "bias.pl").write_text(bias + " ".join(f"type(is{n},(item,))." for n in range(12)))
    (tmp_path / "exs.pl").write_text(
        "".join(f"{'pos' if 7 in each else 'neg'}(f({each})).\n" for each in lists)
    )
    data = load_data(tmp_path)
    rule = fit(data).rules()[0]
    assert rule.clause == "f(A) :- member(B, A), is7(B)."
    assert prolog_coverage(data, rule, tmp_path) == rule.covered


@needs_prolog
def test_a_clause_that_reaches_along_a_chain_brings_its_own_predicate(tmp_path):
    rng, facts, labels = random.Random(0), [], {}
    for n in range(40):
        facts += [("first", f"t{n}", f"c{n}_0"), *(("next", f"c{n}_{m}", f"c{n}_{m + 1}") for m in range(8))]
        facts += [("red" if n % 2 else "blue", f"c{n}_{rng.randrange(9)}")]
        labels[f"t{n}"] = n % 2
    rule = fit(data := from_facts(facts, labels)).rules()[0]
    assert ":- table" in rule.clause
    assert prolog_coverage(data, rule, tmp_path) == rule.covered in [{"0": 0, "1": 20}, {"0": 20, "1": 0}]


@pytest.mark.parametrize("lands", [3, 40])
def test_a_rule_is_found_through_objects_that_many_examples_share(lands):
    rng = random.Random(0)
    towns = [rng.randrange(40) for _ in range(25_000)]
    facts = [("lives", f"p{n}", f"t{town}") for n, town in enumerate(towns)]
    facts += [("lies", f"t{town}", f"k{town % lands}") for town in range(40)]
    labels = {(f"p{n}", f"k{(towns[n] + off) % lands}"): not off for n in range(50) for off in (0, 1)}
    rule = next(rule for rule in fit(from_facts(facts, labels)).rules() if rule.label == "True")
    assert rule.covered == {"False": 0, "True": 50}
    assert sorted(re.findall(r"\w+\(", rule.clause)) == ["class(", "lies(", "lives("]


@needs_prolog
def test_two_values_are_compared_by_a_relation_of_the_data(tmp_path):
    rng, moves, labels = random.Random(0), ["fire", "water", "wood", "stone", "air"], {}
    facts = [("defeats", moves[n], moves[(n + step) % 5]) for n in range(5) for step in (1, 2)]
    for n in range(80):
        ours, theirs = rng.choices(moves, k=2)
        facts += [("plays", f"g{n}", ours), ("meets", f"g{n}", theirs)]
        labels[f"g{n}"] = ("defeats", ours, theirs) in facts
    model = fit(data := from_facts(facts, labels))
    assert model.rules()[0].clause == "class(A, 'True') :- plays(A, B), defeats(B, C), meets(A, C)."
    assert [prolog_coverage(data, rule, tmp_path) for rule in model.rules()] == [
        r.covered for r in model.rules()
    ]
    model.save(tmp_path / "m.json")
    assert load_model(tmp_path / "m.json").predict(data) == data.labels


def regular_graphs(count, seed):
    """Twelve nodes in rings. Every node has two neighbours, so no tree of facts tells the classes apart."""
    rng, facts, labels = random.Random(seed), [], {}
    for n in range(count):
        sizes, first = rng.choice([[5, 7], [5, 4, 3]] if n % 2 else [[12], [6, 6], [4, 8], [3, 9]]), 0
        for size in sizes:
            ring = [f"n{n}_{first + m}" for m in range(size)]
            facts += [("edge", f"g{n}", a, b) for a, b in zip(ring, ring[1:] + ring[:1])]
            facts += [("node", f"g{n}", a) for a in ring]
            first += size
        labels[f"g{n}"] = 5 in sizes
    return from_facts(facts, labels)


def test_a_ring_is_learned():
    assert accuracy(fit(regular_graphs(40, 0)), regular_graphs(20, 1)) == 1


@needs_prolog
def test_a_clause_that_closes_a_ring_runs_in_prolog(tmp_path):
    rules = fit(data := regular_graphs(40, 0)).rules()
    assert [rule.covered for rule in rules] == [{"False": 0, "True": 20}, {"False": 20, "True": 0}]
    for rule in rules:
        assert prolog_coverage(data, rule, tmp_path) == rule.covered, rule.clause


def test_a_number_as_the_example_is_compared():
    model = fit(from_facts([], {n: 10 < n <= 40 for n in range(-60, 100)}, "inside"))
    assert "inside(A, 'True') :- A =< 40, A > 10." in [rule.clause for rule in model.rules()]
    assert model.predict(from_facts([], {25.5: None, 77.5: None})) == ["True", "False"]


def test_mutagenesis_on_its_folds(shared_data):
    folder = shared_data / "relational" / "mutagenesis_aleph"
    result = cross_validate(load_data(folder / "mutagenesis.b", folds=folder / "folds"))
    assert result.confusion.sum(1).tolist() == [63, 125]
    assert result.accuracy > 0.88


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (["a"] * 20, {}, "every labelled example is a"),
        (range(20), {}, "too many for classes"),
        ("ab" * 10, {"eta": 0}, "eta is 0"),
        ("ab" * 10, {"epsilon": -1}, "epsilon is -1"),
        ("ab" * 10, {"roles": {"car.rooff": "number"}}, "nearest names are car.roof"),
        ("ab" * 10, {"roles": {"roof": "number"}}, "car.roof holds numbers, but"),
    ],
)
def test_bad_input_is_named(labels, settings, message):
    with pytest.raises(GramloomError, match=message):
        fit(from_objects(random_trains(20, long_behind_closed)[0], labels), **settings)


def test_the_sources_method_keeps_its_sampler_and_gives_each_neighbour_one_vote(tmp_path):
    data, new = trains(CONCEPTS["either"], count=60), trains(CONCEPTS["either"], count=20, seed=1)
    fit(data, paper=True).save(tmp_path / "m.json")
    model = load_model(tmp_path / "m.json")
    learned, view = model.classifier.learned, model.classifier.ensemble["matchings"].view
    assert learned.sampler != (64, True)  # one car shows the concept, and whole trains hide it
    assert model.views["matchings"]["settings"] == 1

    m, epsilon = np.array([model.views["matchings"]["m"]], np.int16), model.views["matchings"]["epsilon"]
    queries = view.encode(learned.features.index(model._graphs(new)))
    failures = view.failures(np.arange(60), queries, m)[:, 0, :60].reshape(60, 20, 3).min(2)
    for found, own in zip(model.predictions(new), failures.T):
        near = [
            label
            for label, count in zip(data.labels, own)
            if count <= epsilon * sum(other != label for other in data.labels)
        ] or list(data.labels)
        assert found.share == pytest.approx(near.count(found.label) / len(near)) and found.share >= 0.5
