import json
import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import gramloom
from gramloom import functions
from gramloom.errors import GramloomError
from gramloom.models.formulas.expression import parse
from gramloom.models.model import Input, Model

QUICK = ["--generations", 45, "--population", 200, "--jobs", 1]


def write_flats(path, rows, seed=0, target="rent"):
    rng, lines = np.random.default_rng(seed), [f"floor area,district,age,lift,{target}"]
    for _ in range(rows):
        area, district, age = rng.integers(20, 120), rng.choice(["north", "01", "<b>"]), rng.integers(1, 90)
        unknown, lift = rng.random() < 0.2, rng.random() < 0.5
        rent = area * (12 if district == "north" else 8) + 150 * unknown + 90 * lift
        answer = {
            "rent": rent,
            "dear": rent > 700,
            "band": ["low", "=mid", "high"][np.digitize(rent, [600, 900])],
        }
        lines.append(f"{area},{district},{'' if unknown else age},{lift},{answer[target]}")
    Path(path).write_text("\n".join(lines) + "\n")


def test_a_model_is_fitted_scored_saved_and_applied(command):
    write_flats("old.csv", 150)
    write_flats("new.csv", 40, seed=1)
    status, output, remarks = command(
        "evolve", "--data", "old.csv", "-o", "m.json", "--draw", "f.svg", "--json", *QUICK
    )
    result = json.loads(output)
    assert (status, result["training"]["rows"], result["holdout"]["rows"]) == (0, 120, 30)
    assert result["holdout"]["error"] < 0.1
    assert result["training"]["error"] == pytest.approx(result["fitness"], abs=1e-9)
    assert "30 held-out rows" in remarks
    assert "missing(age)" in result["best"]
    assert "RRSE" in "".join(ElementTree.parse("f.svg").getroot().itertext())
    found = json.loads(command("predict", "m.json", "new.csv", "--json")[1])
    assert found["r2"] > 0.99
    for line, value in zip(Path("new.csv").read_text().splitlines()[1:], found["predictions"], strict=True):
        area, district, age, lift, _ = line.split(",")
        row = {"district": district, "age": float(age or "nan"), "lift": lift == "True"}
        assert eval(
            result["best"], vars(functions) | row | {"x": {"floor area": int(area)}}
        ) == pytest.approx(value)


@pytest.mark.parametrize("target", ["dear", "band"])
@pytest.mark.parametrize("kind", [QUICK, ["--network", "--generations", 2, "--draw", "n.svg"]])
def test_classes_keep_their_names(command, target, kind):
    write_flats("old.csv", 150, target=target)
    write_flats("new.csv", 60, 1, target)
    assert command("evolve", "--data", "old.csv", "-o", "m.json", *kind)[0] == 0
    found = json.loads(command("predict", "m.json", "new.csv", "--probabilities", "--json")[1])
    assert found["accuracy"] > 0.8
    assert found["classes"] == (["False", "True"] if target == "dear" else ["=mid", "high", "low"])
    assert [found["classes"][at] for at in np.argmax(found["probabilities"], 1)] == found["predictions"]
    assert command("predict", "m.json", "new.csv", "-o", "out.csv")[:2] == (0, "")
    assert f"{target},predicted {target}" in Path("out.csv").read_text(encoding="utf-8-sig")
    assert ",=mid" not in Path("out.csv").read_text()
    if "--network" in kind:
        assert "floor area" in ElementTree.parse("n.svg").getroot().itertext()


def test_new_texts_are_matched_or_reported(command):
    zone = Input("zone", "text", texts=("North", "south"))
    gramloom.save_model(Model("y", (zone,), (), '5 * (zone == "North")'), "m.json")
    Path("t.csv").write_text("zone,note\nNORTH,a\nsouth,b\nNord,c\n")
    status, output, remarks = command("predict", "m.json", "t.csv")
    assert (status, output) == (0, "5.0\n0.0\n0.0\n")
    assert "'Nord' on line 4" in remarks


def test_a_new_table_is_read_as_the_old_one_was(command):
    inputs = Input("zone", "text"), Input("size", "number", 7.0)
    gramloom.save_model(Model("y", inputs, (), '100 * (zone == "1") + size'), "m.json")
    Path("t.csv").write_text("Size;note;zone\n1,5;x;1\n;y;2\n")
    status, output, remarks = command("predict", "m.json", "t.csv")
    assert (status, output) == (0, "101.5\n7.0\n")
    assert "'size' is empty in 1 of 2 rows" in remarks


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict m.json other.csv", "the model needs 'a'"),
        ("predict m.json words.csv", "words.csv, line 3"),
        ("predict t.csv t.csv", "not a whole file"),
        ("predict code.json t.csv", "changed or damaged"),
        ("predict later.json t.csv", "format version 2"),
        ("predict m.json t.csv -o t.csv", "t.csv"),
        ("predict m.json t.csv --probabilities", "no probabilities"),
        ("evolve --data t.csv -o t.csv", "t.csv"),
        ("evolve --data t.csv --holdout 0.5", "too few"),
        ("evolve --data t.csv --holdout 20", "less than 1"),
        ("evolve --data t.csv --layers 2", "add --network"),
        ("evolve --data t.csv --network", "holds fractions"),
        ("evolve --problem ant -o m2.json", "for a table"),
    ],
)
def test_bad_input(command, arguments, message):
    gramloom.save_model(Model("y", (Input("a", "number"),), (), "2 * a"), "m.json")
    saved = Path("m.json").read_text()
    Path("code.json").write_text(saved.replace("2 * a", "open('made', 'w')"))
    Path("later.json").write_text(saved.replace('"version": 1', '"version": 2'))
    for name, text in [
        ("t", "a,y\n1,2.5\n2,3\n4,4\n"),
        ("other", "b,c\n1,2\n"),
        ("words", "a,b\n1,1\nten,2\n"),
    ]:
        Path(f"{name}.csv").write_text(text)
    status, output, remarks = command(*arguments.split())
    assert (status, output) == (2, "")
    assert message in remarks
    assert not Path("made").exists()


def test_trees_and_sympy_mean_what_python_reads():
    sympy = pytest.importorskip("sympy")
    grammar = gramloom.read_grammar("""
        e ::= "(" e (" + " | " - " | " * " | " and " | " or ") e ")" | "(" c ")" | "(" e " if " c " else " e ")"
            | ("sin" | "psqrt" | "safe_log" | "abs" | "plog" | "tanh" | "-") "(" e ")"
            | ("pdiv" | "maximum" | "aq") "(" e ", " v ")" | v @2
        c ::= v (" > " | " <= ") "0.3" | "not " v " > 1"
        v ::= "a" | 'x["b c"]'
    """)
    table = {"a": np.array([-1.5, 0.0, 0.7, 2.0]), "b c": np.array([0.4, 3.0, 0.0, -2.5])}
    for text in gramloom.sample(grammar, 60, seed=0, length=(5, 70)):
        model = Model("y", (Input("a", "number"), Input("b c", "number")), (), text).settled(table, None, 4)
        expression = model.sympy()
        for a, bc, value in zip(*(column.tolist() for column in table.values()), model.predict(table)):
            assert eval(text, vars(functions) | {"a": a, "x": {"b c": bc}}) == pytest.approx(value), text
            found = expression.subs({sympy.Symbol("a"): a, sympy.Symbol("b c"): bc}, simultaneous=True)
            assert (bool(found) if found.is_Boolean else float(found)) == pytest.approx(value, abs=1e-9), text


def test_names_stay_text_in_latex_and_pages():
    pytest.importorskip("sympy")
    name = r"<b> 5% \input{a}"
    model = Model("<i>", (Input(name, "number"),), (), f"2.5e-07 * psqrt(x[{name!r}])")
    assert r"\%" in model.latex()
    assert r"\input" not in model.latex()
    assert model.latex().startswith(r"2.5 \cdot 10^{-7}")
    assert "<b>" not in model._repr_html_()


def test_a_long_sum_needs_no_recursion_and_powers_stay_floats():
    assert parse(" + ".join(["1"] * 900)).values({}, 1)[0] == 900
    assert parse("9 ** 9 ** 9").values({}, 1)[0] == math.inf
    with pytest.raises(GramloomError, match="no place"):
        parse("a.b")


@pytest.mark.parametrize("text", ["(a > 0) + (b > 0)", "(a > 0) * (b > 0) - (b > 1)", "a * -(b > 0)"])
@pytest.mark.parametrize("scaling", [False, True])
def test_sums_of_conditions_work_on_whole_columns(text, scaling):
    a, b = np.array([1.0, 2, -1, -2, 3, 1, 4, -3, 2]), np.array([2.0, 0.5, 3, -1, -2, 1, 5, 2, -4])
    y = np.array([eval(text, {"a": one, "b": two}) for one, two in zip(a.tolist(), b.tolist())])
    fitness = gramloom.TableFitness({"a": a, "b": b, "y": y}, task="regression", scaling=scaling)
    best = gramloom.evolve(
        gramloom.read_grammar(f's ::= "{text}"'), fitness, population=2, generations=0
    ).best
    np.testing.assert_allclose(eval(best, {"a": a, "b": b}), y, atol=1e-9)


def test_a_few_rows_give_the_law_and_no_term_for_their_rounding():
    distances = [0.387, 0.723, 1, 1.524, 5.203, 9.537, 19.19, 30.07]
    years = [0.241, 0.615, 1, 1.881, 11.86, 29.46, 84.01, 164.8]
    model = gramloom.fit_model({"a": distances, "years": years}).model
    assert model.size <= 8
    assert model.predict({"a": [400.0]}) == pytest.approx([8000], rel=0.01)
