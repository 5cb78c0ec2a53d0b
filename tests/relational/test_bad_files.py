"""Files as people save them give the same examples, and damaged ones give a result or a GramloomError."""

import json
import random
import sqlite3
from contextlib import closing, suppress
from datetime import date
from decimal import Decimal

import numpy as np
import pytest

from gramloom.errors import GramloomError, LimitError
from gramloom.relational import cross_validate, fit, from_facts, from_objects, load_data, load_model
from gramloom.relational.data.examples import prepare


def lines(count, line):
    return "".join(f"{line(n)}\n" for n in range(count))


LAYOUTS = {
    "aleph": {
        "m.b": ":- modeh(1, ok(+mol)).\n:- modeb(*, atm(+mol, -id, #kind, -charge)).\n:- [facts].\n",
        "facts.pl": lines(
            24, lambda n: f"atm(m{n % 4}, a{n}, {['é', chr(39) + 'Fe' + chr(39)][n % 2]}, 0.{n}1)."
        ),
        "m.f": "ok(m1).\nok(m3).\n",
        "m.n": "ok(m0).\nok(m2).\n",
    },
    "popper": {
        "bias.pl": "head_pred(f,1).\nbody_pred(has,2).\nbody_pred(size,2).\ntype(f,(box,)).\n"
        ":- #count{V : v(V)} != 1.\n",
        "bk.pl": lines(4, lambda n: f"has(b{n},[t{n},g(1)]). size(t{n},{n % 2})."),
        "exs.pl": lines(4, lambda n: f"{['pos', 'neg'][n % 2]}(f(b{n}))."),
    },
    "tu": {
        "G_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n",
        "G_graph_indicator.txt": "1\n1\n2\n2\n",
        "G_graph_labels.txt": "1\n-1\n",
        "G_edge_labels.txt": "0\n0\n1\n1\n",
        "G_node_attributes.txt": "0.5, 1\n0.25, 2\n1, 3\n2, 4\n",
    },
    "tables": {
        "people.csv": "person,town,born,class\n"
        + lines(12, lambda n: f"p{n},{['Köln', 'Oslo'][n % 2]},1990-0{1 + n % 9}-2{n % 9},{n % 2}"),
        "orders.csv": "id,person,sku,total\n" + lines(24, lambda n: f"{n},p{n % 12},0{n % 3},{n}.25"),
        "products.csv": "sku,line\n00,toys\n01,tools\n02,toys\n",
    },
    "declared tables": {
        "mol.csv": "id,class\nvarchar,integer\nprimary key,\n" + lines(4, lambda n: f"d{n},{n % 2}"),
        "atom.csv": "of,charge\nvarchar,float\nforeign key [mol.id],\n"
        + lines(8, lambda n: f"d{n % 4},0.{n}"),
    },
}


@pytest.fixture
def write(tmp_path):
    def write(files, encoding="utf-8"):
        for path in tmp_path.iterdir():
            path.unlink()
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path

    return write


def changed(layout, name, old, new):
    assert old in LAYOUTS[layout][name]
    return LAYOUTS[layout] | {name: LAYOUTS[layout][name].replace(old, new)}


def content(folder):
    graphs, classes, _ = prepare(load_data(folder), None).examples
    return (
        graphs.starts.tolist(),
        np.nan_to_num(graphs.values, nan=-9).tolist(),
        graphs.links.tolist(),
        classes.tolist(),
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_encodings_line_ends_and_file_names_change_nothing(write, layout):
    files = LAYOUTS[layout]
    clean = content(write(files))
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        spaced = {name: text.replace("\n", "\r\n\r\n") for name, text in files.items()}
        assert content(write(spaced, encoding)) == clean, encoding
    assert content(write({name.upper(): text for name, text in files.items()})) == clean
    assert content(write({name: text.replace("é", "e\u0301") for name, text in files.items()})) == clean


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(",", ";").replace(".25", ",25"),
        lambda text: f"Report of May\n\n{text},,\n",
        lambda text: text.partition("\n")[0].upper() + "\n" + text.partition("\n")[2],
        lambda text: text.replace(",0\n", ",0.0\n", 2),
        lambda text: "".join(
            line.replace(day := line.split(",")[2], "/".join(day.split("-")[::-1]))
            if "1990" in line
            else line
            for line in text.splitlines(keepends=True)
        ),
    ],
)
def test_tables_from_a_spreadsheet_train_and_predict_alike(write, save):
    clean = content(folder := write(LAYOUTS["tables"]))
    model = fit(load_data(folder))
    expected = model.predictions(data := model.read(folder))
    assert content(write({name: save(text) for name, text in LAYOUTS["tables"].items()})) == clean
    assert (model.predictions(saved := model.read(folder)), saved.labels) == (expected, data.labels)


def test_one_new_example_is_read_with_the_keys_of_training(write, caplog):
    model = fit(load_data(folder := write(LAYOUTS["tables"])))
    expected = model.predictions(model.read(folder))[1]
    people, orders = "person,born,town,note\np1,1990-02-21,OSLO,new\n", "id,person,sku,total\n"
    write(LAYOUTS["tables"] | {"people.csv": people, "orders.csv": orders + "1,p1,01,1.25\n13,p1,01,13.25\n"})
    assert model.predictions(model.read(folder)) == [expected]
    assert not caplog.text
    write(LAYOUTS["tables"] | {"people.csv": people.replace("1990-02-21", "32925"), "orders.csv": orders})
    with pytest.raises(GramloomError, match="line 2: column 'born' held dates in training, and now numbers"):
        model.read(folder)


def test_new_data_without_a_file_of_facts_is_refused(write):
    model = fit(load_data(write(LAYOUTS["tu"])))
    folder = write({name: text for name, text in LAYOUTS["tu"].items() if "attributes" not in name})
    with pytest.raises(GramloomError, match=r"no values for node\.value1, which every training example had"):
        model.predict(model.read(folder))


def test_a_key_with_a_short_name_makes_no_false_link(write):
    files = {"zone.csv": "A1,rain\n" + lines(9, lambda n: f"{n + 1},{n % 4}.5")}
    files["farm.csv"] = "zone_id,acres,class\n" + lines(30, lambda n: f"{n % 9 + 1},{n % 20},{n % 2}")
    roles = prepare(load_data(write(files)), None).examples.vocabulary.roles()
    assert (roles["farm.acres"], roles["zone.rain"]) == ("number", "number")


def test_a_table_that_says_more_about_the_same_things_is_joined(write):
    files = {"a.csv": "patient,pulse\n" + lines(6, lambda n: f"{n},{60 + n}")}
    files["b.csv"] = "patient,class\n" + lines(6, lambda n: f"{n},{n % 2}")
    assert content(write(files))[:2] == (list(range(7)), [list(range(60, 66))])


def test_a_table_and_a_column_of_one_name_are_both_kept(write):
    files = {"box.csv": "box,size,class\na,1,x\nb,2,y\n", "size.csv": "box,width\na,3\na,4\nb,5\n"}
    assert len(load_data(write(files)).relations) == 2


@pytest.mark.parametrize("word", ["na", "?", "'N/A'", "unknown"])
def test_a_word_for_no_value_leaves_a_prolog_argument_numeric(write, word):
    *_, charges = content(write(changed("aleph", "facts.pl", "0.01)", f"{word})")))[1]
    assert (charges.count(-9), max(charges)) == (4 + 1, 0.91)  # the roots have none either


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("aleph", "facts.pl", "0.21)", "0,21)"), "facts.pl, line 3: atm has 5 arguments here, and 4 in 23"),
        (("aleph", "facts.pl", "0.21)", "high)"), "atm.4 holds numbers, but high"),
        (("popper", "bias.pl", "(has,2).", "(has,2)"), "bias.pl, line 2: a comma or a full stop is missing"),
        (("tu", "G_A.txt", "2, 1\n", "\n\n2, 9\n"), "G_A.txt, line 4: the nodes are numbered"),
        (("tu", "G_graph_indicator.txt", "2\n2", "2\nnan"), "line 4: expected the whole number"),
        (("tu", "G_node_attributes.txt", "0.5, 1", "0,5, 1,5"), "line 1: expected 4 numbers, such as 0.5"),
        (("tables", "orders.csv", "3,p3", "3,P3"), "line 5: people has 'p3' but not 'P3'"),
    ],
)
def test_a_slip_is_named(write, change, message):
    with pytest.raises(GramloomError, match=message):
        content(write(changed(*change)))


def test_dates_in_either_order_and_an_empty_fold_are_refused(write):
    folder = write({"t.csv": "made,part,class\n01/02/2024,1,a\n03/04/2024,,b\n"})
    with pytest.raises(GramloomError, match="line 2: '01/02/2024' in column 'made' may have the day or"):
        load_data(folder)
    with pytest.raises(GramloomError, match="line 3: the cell of column 'part' is empty"):
        load_data(folder, folds="part", roles={"made": "ignore"})


def test_labels_as_people_type_them(write, caplog):
    assert load_data(write({"t.csv": "x,class\n1,0\n2,1.0\n3,NA\n4,1\n"})).labels == ["0", "1.0", None, "1.0"]
    assert load_data(write({"t.csv": "x,class\n1,EU\n2,NA\n3,eu\n"})).labels == ["EU", "NA", "eu"]
    assert "line 4: 'eu' and 'EU' count as two values" in caplog.text


def test_words_in_another_letter_case_are_one_value(write):
    data = load_data(write({"t.csv": "hue,gene,class\nred,Aa,yes\nRed,AA,No\nred,aa,YES\nblue,Aa,no\n"}))
    assert data.labels == ["yes", "No", "yes", "No"]
    assert [len(set(each.column(1))) for each in data.relations.values()] == [2, 3]


def test_a_data_row_never_becomes_the_header(write):
    rows = lines(20, lambda n: f"{['pine', 'oak'][n % 2]},{['wet', 'dry', 'wet'][n % 3]},{'ab'[n % 2]}")
    named = "".join(f"site{n},{row}\n" for n, row in enumerate(rows.splitlines()))
    data = load_data(write({"t.csv": f"tree,soil,class\n{named}"}))
    assert (data.names[0], len(data), list(data.relations)) == ("site0", 20, ["tree/2", "soil/2"])
    with pytest.raises(GramloomError, match="the first row holds data"):
        load_data(write({"t.csv": rows}))


@pytest.mark.parametrize("title", ["index", "entry", "Unnamed: 0"])
def test_a_row_number_is_not_learned_from(write, title):
    chance = random.Random(0)
    rows = lines(60, lambda n: f"{chance.random():.3f},{n + 1},{'ab'[n // 30]}")
    data = load_data(folder := write({"t.csv": f"noise,{title},class\n{rows}"}))
    assert cross_validate(data, 3).accuracy < 0.75
    assert len(fit(data).predict(fit(data).read(folder))) == 60
    assert cross_validate(data, 3, roles={title: "number"}).accuracy > 0.9


@pytest.mark.parametrize(("row", "cell"), [("1.962,15%", "'1.962'"), ("1962,15", "'15'")])
def test_a_new_number_on_another_scale_is_refused(write, row, cell):
    rows = lines(30, lambda n: f"{1950 + n * 7 % 23},{10 + n % 9}%,{n % 2}")
    model = fit(load_data(write({"t.csv": f"built,rate,class\n{rows}"})))
    with pytest.raises(GramloomError, match=f"line 2: {cell} in column"):
        model.read(write({"new.csv": f"built,rate\n{row}\n"}))


def test_tables_may_be_read_without_labels(write):
    rows = [f"{['pine', 'oak'][n % 2]},{n % 5}" for n in range(20)]
    model = fit(
        load_data(write({"t.csv": "tree,age,kind\n" + lines(20, lambda n: f"{rows[n]},{'ab'[n % 2]}")}))
    )
    folder = write({"t.csv": "tree,age\n" + lines(4, rows.__getitem__)})
    for target in None, "table.kind":
        data = load_data(folder, target=target, labelled=False)
        assert (data.labels, model.predict(data)) == ([None] * 4, list("abab"))


def test_a_database_declares_its_links(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as base, base:
        base.execute("create table people (code integer primary key, class text)")
        base.execute("create table orders (buyer integer references people, total real)")
        base.executemany("insert into people values (?, ?)", [(n, "ab"[n % 2]) for n in range(20)])
        base.executemany("insert into orders values (?, ?)", [(n % 20, n % 2 + n / 100) for n in range(40)])
    model = fit(data := load_data(path))
    assert model.predict(model.read(path)) == data.labels
    assert load_data(f"{path}:people").labels == data.labels


def test_python_values_keep_their_meaning():
    class Wheel:
        def __init__(self):
            self.spokes = 12

    example = {
        "a": np.array([1.5, 2]),
        "b": Decimal("0.5"),
        "c": date(2024, 1, 31),
        "d": [[{"e": 3}]],
        "f": Wheel(),
    }
    found = {name: relation.column(1) for name, relation in from_objects([example]).relations.items()}
    names = "example.a", "example.b", "example.c", "item.e", "wheel.spokes"
    assert [found[name] for name in names] == [[1.5, 2], [0.5], [20240131], [3], [12]]


def test_nesting_and_length_past_the_limits_are_refused(write):
    deep, circle = [], []
    for _ in range(30_000):
        deep = [deep]
    circle.append(circle)
    for read in [
        lambda: load_data(write(changed("popper", "bk.pl", "g(1)", "g(" * 5000 + "1" + ")" * 5000))),
        lambda: from_facts([("p", "a", deep)], {"a": 1}),
        lambda: fit(from_facts([("p", "a", list(range(30_000)))], {"a": 1, "b": 0})),
        lambda: from_objects([{"a": deep}]),
        lambda: from_objects([{"a": circle}]),
    ]:
        with pytest.raises(LimitError):
            read()


PIECES = [
    *"()[]{},.;'\"%\\/*+-#_ \n\t\0é²0X",
    *(
        ":-",
        "/*",
        "1e999",
        "nan",
        "NA",
        "0'",
        "[]",
        "''",
        "9" * 30,
        "2024-01-31",
        "id",
        "class",
        "primary key",
    ),
]


def damaged(text, chance):
    for _ in range(chance.randint(1, 3)):
        at, piece = (
            chance.randrange(len(text) + 1),
            chance.choice(PIECES) * chance.choice([0, 1, 1, 1, 2, 400]),
        )
        if chance.random() < 0.15:
            piece = chance.choice(text.splitlines(keepends=True) or [""])
        text = text[:at] + piece + text[at + chance.choice([0, 0, 1, 2, 5, 999]) :]
    return text


@pytest.mark.parametrize("layout", LAYOUTS)
def test_damaged_files_are_refused_or_read(write, layout, monkeypatch, rounds=150):
    monkeypatch.setenv("PATH", "")  # a damaged fact can be a rule, and starting Prolog is slow
    chance, files, read = random.Random(0), LAYOUTS[layout], 0
    model = fit(load_data(write(files)))
    for _ in range(rounds):
        name = chance.choice(list(files))
        folder = write(files | {name: damaged(files[name], chance)})
        with suppress(GramloomError):
            model.predict(model.read(folder), jobs=1)
        with suppress(GramloomError):
            fit(load_data(folder), jobs=1).rules()
            read += 1
    assert 0 < read < rounds


def test_any_json_value_is_refused_or_read(rounds=100):
    chance, read = random.Random(0), 0
    leaves = [None, True, 0, 1, -2.5, 10**400, float("nan"), "", "a", "NA", "it's", "\0", [], {}]

    def value(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice(leaves)
        if chance.random() < 0.4:
            return [value(depth - 1) for _ in range(chance.randrange(4))]
        return {key: value(depth - 1) for key in chance.sample(["a", "id", "next", "example", "", "a.b"], 2)}

    for _ in range(rounds):
        with suppress(GramloomError):
            model = fit(from_objects([{"x": value(3)} for _ in range(4)], "abab"), jobs=1)
            read += 1
            model.rules()
            model.predict(from_objects([{"x": value(3)}]))
        with suppress(GramloomError):
            facts = [
                (chance.choice("pq"), n % 4, *(value(1) for _ in range(chance.randrange(3))))
                for n in range(8)
            ]
            fit(from_facts(facts, dict(enumerate("abab"))), jobs=1).rules()
    assert 0 < read < rounds


def test_a_model_is_read_however_it_is_saved_and_refused_if_changed(write, rounds=150):
    data = load_data(folder := write(LAYOUTS["tables"]))
    (model := fit(data)).save(path := folder / "m.json")
    text, chance = path.read_text(), random.Random(0)
    path.write_bytes(
        json.dumps(json.loads(text), indent=2, sort_keys=True).replace("\n", "\r\n").encode("utf-16")
    )
    assert load_model(path).predictions(data) == model.predictions(data)
    for _ in range(rounds):
        path.write_text(damaged(text, chance))
        with suppress(GramloomError):
            assert load_model(path).predictions(data) == model.predictions(data)
