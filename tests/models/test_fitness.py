import math
import random
import re
import warnings

import numpy as np
import pytest
from reference.evolution import food_left, python_values, rrse

import gramloom
from gramloom import GramloomError, TableFitness, evolve, functions, problem, read_grammar, sample
from gramloom.evolution.evaluators.base import RunContext, Scores
from gramloom.evolution.kernels import Programs
from gramloom.evolution.work_stealing import never
from gramloom.models.vm.interpreter import Machine, run
from gramloom.runtime.parallel.threads import Threads
from gramloom.studies.problems import ANT_STEPS, santa_fe_trail

# No brackets are forced, so the grammar's trees disagree with Python's precedence.
MIXED = read_grammar(r"""
e ::= e op e @6 | "(" e ")" @2 | "-" e | "(not " e ")" | "(" e " if " e " else " e ")"
    | "(" e " if b else a if a else " e ")"
    | f "(" e ")" @2 | g "(" e ", " e ")" @2 | "where(" e "," e "," e ")" | "(" e ")**2" | leaf @18
op ::= "+" | " - " | "*" | "<" | " <= " | ">" | ">=" | "==" | "!=" | " and " | " or "
f ::= "abs" | "psqrt" | "floor" | "ceil" | "sign" | "pinv"
g ::= "pdiv" | "minimum" | "maximum" | "aq" | "pmod" | "pfloordiv"
leaf ::= "a" | "b" | "x['c d']" | [0-3] | [0-9] "." [0-9]{2} | "2e-1" | ".5" | "True" | "(colour == \"red\")"
""")
LOGIC = read_grammar("""
e ::= e op e @2 | "(" e ")" | "(not " e ")" | "(" e " if " e " else " e ")" | [p-s] @4 | "True" | "0"
op ::= " and " | " or " | " & " | " | " | " ^ " | " == " | " != " | " < " | " >= " | " * "
""")
ARITHMETIC = read_grammar("""
e ::= e " + " e | e " * " e | "(" e " - " e ")" | "(" e " / " e ")" | "sin(" e ")" | "a" | "b" | [1-9] ".0"
""")


def table(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"a": rng.integers(-2, 3, rows) * 1.0, "b": rng.normal(size=rows), "c d": rng.random(rows)}
    return columns | {"colour": rng.choice(["red", "green", "NA"], rows).tolist()}


def scored(evaluator, texts, paper=True):
    programs = Programs.of_texts(texts)
    evaluator.prepare(programs, RunContext(MIXED, paper=paper))
    scores = Scores.pending(len(texts), evaluator.cases)
    evaluator.evaluate(programs, scores, Threads(1), never)
    return scores


def test_compiled_fitness_is_pythons_reading():
    columns, target = table(), np.random.default_rng(1).normal(size=40)
    texts, fitness = sample(MIXED, 400, seed=0, weighted=True), TableFitness(table() | {"y": target})
    assert max(map(len, texts)) > 150
    for text, value in zip(texts, scored(fitness, texts).fitness):
        predictions = python_values(text, columns)
        assert value == pytest.approx(rrse(predictions, target), rel=1e-9), text
        printed, exact = fitness.finish(text, value)
        assert python_values(printed, columns) == pytest.approx(predictions), text
        assert exact == pytest.approx(value)


def test_what_python_cannot_parse_fails():
    rng, tokens = (
        random.Random(0),
        ["a", "2", "+", "-", "*", "<", "not", "and", "if", "else", "(", ")", "a", "b"],
    )
    texts = [" ".join(rng.choices(tokens, k=rng.randrange(8))) for _ in range(6000)]
    texts += [
        "a if b if a else b else a",
        "psqrt(a, b)",
        "pdiv(a)",
        "sin",
        "a, b",
        "colour + 1",
        "colour",
        "(a if b)",
    ]
    columns = table(3)
    for text, loss in zip(texts, scored(TableFitness(columns | {"y": [0.5, 1, 2]}), texts).loss):
        try:
            with warnings.catch_warnings(action="ignore"):
                valid = math.isfinite(rrse(python_values(text, columns), [0.5, 1, 2]))
        except (SyntaxError, TypeError):
            valid = False
        assert valid == (loss < np.inf) or re.search(r"\( \)|[ab2)] \(", text), text  # a tuple or a call


@pytest.mark.parametrize("name", sorted(set(functions.__all__) - {"where", "fill", "missing", "highest"}))
def test_vector_functions_match_numpy(name):
    rng = np.random.default_rng(0)
    odd = [0, -0.0, 1, -1, 1e-310, 1e308, 709.7, 710, -745, -746, 1e13, np.pi, np.inf, -np.inf, np.nan, 2]
    a = np.append(rng.normal(size=2000) * 10 ** rng.uniform(-6, 6, 2000), odd)
    columns = np.array([a, np.append(rng.normal(size=2000), odd[::-1])])
    binary = name in ("aq", "maximum", "minimum", "pdiv", "pfloordiv", "pmod", "power", "ppow", "ppow2")
    language = TableFitness({"a": [1, 2], "b": [1, 2], "y": [0.5, 2]}).language
    text = f"{name}(a, b)" if binary else f"{name}(a)"
    out = np.empty(len(a))
    run(
        language.compile(text),
        columns,
        Machine.of_height(2),
        False,
        out,
    )
    np.testing.assert_allclose(out, getattr(functions, name)(*columns[: 1 + binary]), rtol=2e-15, atol=1e-320)


def test_peers_spellings_and_protection():
    columns = {"u": [0.0, 2.0, -4.0], "v": [3.0, 0.0, 1.0], "y": [1.5, 2.0, 4.0]}
    fitness = TableFitness(columns)
    meanings = {
        "x[0]+1|_div_|x[1]*2": "pdiv(u + 1, v * 2)",
        "u/v/2": "pdiv(pdiv(u, v), 2)",
        "_log_(x[:, 0])*np.sin(_inv_(V))": "safe_log(u) * sin(pinv(v))",
        "add(mul(u,neg(v)),sub(c[1],max(u,v,1)))": "u * -v + (1.0 - maximum(u, maximum(v, 1)))",
        "if_(and_(u,less_than_or_equal(v,1)),nor_(u,v),~u)": "where(u != 0 and v <= 1, not (u or v), not u)",
        "u - -2**v + -1.5*v": "u - -power(2, v) - 1.5 * v",
        "-2**-v**2": "-power(2, -v ** 2)",
    }
    for (text, meaning), value in zip(meanings.items(), scored(fitness, list(meanings)).fitness):
        assert fitness.finish(text, value)[0] == meaning
        assert value == pytest.approx(rrse(python_values(meaning, columns), columns["y"]))


@pytest.mark.parametrize("rows", [5, 64, 200, 2500])
def test_logic_in_words_is_pythons_reading(rows):
    rng = np.random.default_rng(rows)
    columns, target = {name: rng.random(rows) < 0.5 for name in "pqrs"}, np.arange(rows) % 2
    texts = sample(LOGIC, 4000 // rows + 5, seed=rows, weighted=True)
    fitness = TableFitness(columns | {"y": target})
    scores = scored(fitness, texts)
    assert fitness._bits is not None
    for text, value, cases in zip(texts, scores.fitness, scores.cases):
        assert cases.sum() == round(value * rows) == sum(python_values(text, columns) != target), text


def test_the_ant_does_what_python_does():
    grammar, fitness = problem("ant")
    texts = [*sample(grammar, 60, length=(20, 200)), "move() if food_ahead() else (right(), move()), left()"]
    assert scored(fitness, texts).fitness.tolist() == [
        food_left(text, santa_fe_trail(), ANT_STEPS) for text in texts
    ]
    assert (scored(fitness, ["food_ahead()", "move() if left() else move()", "1", ""]).loss == np.inf).all()


def test_the_trail_is_kozas(shared_data):
    rows = (shared_data / "evolution" / "santafe_trail.txt").read_text().split()
    assert santa_fe_trail().tolist() == [[cell == "#" for cell in row] for row in rows]


def test_terms_are_scaled_by_least_squares():
    columns = table(1000)
    target = np.random.default_rng(2).normal(size=1000) + columns["a"] * 3
    fitness = TableFitness(columns | {"y": target}, constants=False)
    design = np.array([np.ones(1000), columns["a"], np.sin(columns["b"]), columns["a"] * columns["b"]]).T
    expected = rrse(design @ np.linalg.lstsq(design, target)[0], target)
    assert scored(fitness, ["a - (sin(b) + 2) + a*b + 3*a"], paper=False).fitness[0] == pytest.approx(
        expected
    )


def test_constants_are_fitted_and_printed():
    columns = table(100)
    target = 2.5 * np.sin(1.37 * columns["b"]) - 40 * columns["a"] + 0.125
    result = evolve(ARITHMETIC, TableFitness(columns | {"y": target}), population=300, generations=60)
    assert result.stopped == "solved"
    assert re.search(r"2\.5 \* sin\(.*\.37 ", result.best)
    assert python_values(result.best, columns) == pytest.approx(target)


@pytest.mark.parametrize("settings", [{}, {"paper": True}, {"selection": "epsilon-lexicase"}])
def test_the_result_is_the_whole_model_on_all_rows_and_any_threads(settings):
    columns = table(300)
    target = np.exp(columns["b"]) + columns["c d"]
    fitness = TableFitness(columns | {"y": target}, rows=100)
    one, three = (
        evolve(ARITHMETIC, fitness, population=100, generations=8, jobs=n, **settings) for n in (1, 3)
    )
    assert (one.front, one.evaluations) == (three.front, three.evaluations)
    for member in one.front:
        assert rrse(python_values(member.text, columns), target) == pytest.approx(member.fitness)


def test_a_pole_among_the_data_costs_more_than_its_error():
    columns = table(200)
    fitness = TableFitness(columns | {"y": columns["b"] + columns["a"]}, constants=False)
    scores = scored(fitness, ["a + 1/(b - 0.1)", "a + 1/(b - 100)"], paper=False)
    safety = scores.fitness / scores.loss
    assert safety[0] < safety[1] / 1.1


def test_a_term_that_fits_one_row_costs_more_than_it_gains():
    a, noise = np.random.default_rng(0).normal(size=(2, 200))
    noise[a.argmax()] = 6
    fitness = TableFitness({"a": a, "y": 3 * a + noise}, constants=False)
    scores = scored(fitness, ["a", f"a + exp(-900 * (a - {a.max():.3f}) ** 2)"], paper=False)
    assert scores.fitness[1] < 0.93 * scores.fitness[0]
    assert scores.loss[1] > scores.loss[0]


def test_a_pole_just_beside_the_rows_loses_the_final_choice():
    a, b = np.random.default_rng(0).random((2, 200))
    fitness = TableFitness({"a": a, "b": a + b / 2 + 0.1, "y": a + b})
    scored(fitness, ["a", "b"], paper=False)
    assert fitness.choose([("a", 0.5), ("a + pdiv(0.01, b + a)", 0.45)]) == 1
    assert fitness.choose([("a", 0.5), ("a + pdiv(0.01, b - a)", 0.45)]) == 0


@pytest.mark.parametrize("labels", [(0, 1), ("skip", "buy"), ("no", "yes"), (1, 2), (False, True)])
def test_a_text_column_gives_conditions(labels):
    grammar = read_grammar(r"""
    c ::= "colour == \"" ("red" | "green" | "blue") "\"" | ("a" | "b") (" < " | " > ") [0-2] | c (" and " | " or ") c
    """)
    columns = table(80)
    target = [labels[bool(colour == "red" and b > 0)] for colour, b in zip(columns["colour"], columns["b"])]
    result = evolve(grammar, TableFitness(columns | {"y": target}), population=100, generations=30)
    assert 'colour == "red"' in result.best
    assert (result.fitness, python_values(result.best, columns)) == (0, target)


def test_scores_and_labels_classify():
    columns = table(120)
    two = ["in" if 3 * a - b > 0.5 else "out" for a, b in zip(columns["a"], columns["b"])]
    three = ["low" if a < 0 else "high" if b > 0 else "mid" for a, b in zip(columns["a"], columns["b"])]
    trees = read_grammar("""t ::= "'low'" | "'mid'" | "'high'" | "(" t " if " [ab] [<>] "0 else " t ")" """)
    for grammar, target in [(ARITHMETIC, two), (trees, three)]:
        result = evolve(grammar, TableFitness(columns | {"y": target}), population=200, generations=20)
        assert np.mean(np.array(python_values(result.best, columns)) != target) == result.fitness < 0.02


def test_awkward_column_names_stay_data():
    columns = {
        name: np.arange(9.0) ** power for power, name in enumerate(["x", "exp", 'a"]\nb', "if", "y"], 1)
    }
    columns["y"] = np.sin(np.arange(9.0))
    result = evolve(
        read_grammar('e ::= "x[0] + x[1] + x[2] + exp(x[3] / 4096)"'), TableFitness(columns), generations=0
    )
    values = [
        eval(result.best, {**vars(functions), "x": {name: each[row] for name, each in columns.items()}})
        for row in range(9)
    ]
    assert rrse(values, columns["y"]) == pytest.approx(result.fitness)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gamma(a)", "calls gamma, .* --fitness"),
        ("a + z", "uses z, which is not a column"),
        ("a + y", "y, which is the target"),
        ("x[7]", r"inputs end at x\[4\]"),
        ("a; b", "';', .* --fitness"),
        ("holes", "row 1: column 'holes' has no value"),
        ("a +", "not a Python expression"),
        ("colour * 2", "text in a sum"),
    ],
)
def test_what_cannot_be_compiled_is_named(text, message):
    fitness = TableFitness(table(3) | {"holes": [1, math.nan, 2], "y": [1.5, 2, 3]})
    with pytest.raises(GramloomError, match=message):
        evolve(read_grammar(f's ::= "{text}"'), fitness, population=5, generations=1)


def test_the_quartic_is_solved_exactly():
    result = evolve(*problem("quartic"), generations=400)
    x = np.linspace(-3, 3, 13)
    assert python_values(result.best, {"x": x}) == pytest.approx(x**4 + x**3 + x**2 + x)


@pytest.mark.parametrize(("name", "answer"), [("multiplexer11", "i0 if not s0 else i1"), ("parity5", "b0")])
def test_boolean_problems_count_errors(name, answer):
    result = evolve(read_grammar(f's ::= "{answer}"'), problem(name).fitness, population=2, generations=0)
    assert result.fitness == result.history[0].fitness == {"multiplexer11": 768, "parity5": 16}[name]


def test_peers_grammars_run_unchanged(shared_data):
    folder, rng = shared_data / "evolution" / "grammars", np.random.default_rng(0)
    numbers = TableFitness({f"v{n}": rng.integers(0, 3, 30) for n in range(58)}, task="classification")
    files = [
        *folder.glob("ponyge2/supervised_learning/*"),
        *folder.glob("*sge*/*regression*"),
        *folder.glob("*sge*/boston*"),
    ]
    files += [file for file in folder.glob("grape/*.bnf") if not file.name.startswith(("lawn", "simple"))]
    assert len(files) > 10
    for file in sorted(set(files) - {folder / "sge3" / "simple_regression.pybnf"}):
        dialect = {"sge3": "sge", "dsge": "sge"}.get(name := file.relative_to(folder).parts[0], name)
        grammar = gramloom.load_grammar(file, dialect=dialect, variables=numbers.data.sizes)
        result = evolve(grammar, numbers, population=50, generations=1)
        assert "finite" in result.first_failure or not result.failures, file


def test_a_column_named_as_an_unused_function_is_bare_and_numbers_fold_into_weights():
    columns = {"floor": np.arange(12.0), "power": np.arange(12.0) % 5}
    fitness = TableFitness(columns | {"y": 3 * columns["floor"] * columns["power"] - columns["floor"]})
    result = evolve(
        read_grammar('s ::= "2.0 * floor * (sin(1.0) * power) + floor + 7"'), fitness, generations=0
    )
    assert result.best == "3.0 * floor * power - floor"


def test_the_result_does_not_pay_for_noise_with_size():
    columns = table(50)
    target = 2 * columns["a"] * columns["b"] + np.random.default_rng(3).normal(size=50) / 10
    result = evolve(ARITHMETIC, TableFitness(columns | {"y": target}), population=300, generations=60)
    assert result.size == 3 < result.front[-1].size


def test_programs_that_are_long_tall_or_full_of_new_names_are_scored_on_any_threads():
    columns = {f"v{n}": np.arange(6.0) * n for n in range(400)} | {"y": np.arange(6.0) ** 2}
    texts = [f"v{n}" for n in range(400)] + [
        "v1 - (" * 150 + "v2" + ")" * 150,
        "+".join(["v3 * 0.001"] * 900),
    ]
    fitness, programs = TableFitness(columns), Programs.of_texts(texts)
    fitness.prepare(programs.take(slice(1)), RunContext(MIXED, paper=True))
    scores = Scores.pending(len(texts))
    with Threads(3) as threads:
        fitness.evaluate(programs, scores, threads, never)
    assert scores.fitness == pytest.approx(
        [rrse(python_values(text, columns), columns["y"]) for text in texts]
    )
