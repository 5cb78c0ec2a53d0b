import json
from pathlib import Path

import pytest
from reference.evolution import python_values, rrse

FORMULAS = "<e> ::= <e>+<e> | <e>*<e> | x[:, <i>]\n<i> ::= GE_RANGE:dataset_n_vars\n"


def test_a_problem_by_name(command):
    status, output, _ = command(
        "evolve", "--problem", "ant", "--paper", "--method", "sge", "--generations", 2, "--json"
    )
    result = json.loads(output)
    assert status == 0
    assert result["evaluations"] + result["duplicates"] + result["invalid"] == 3000
    assert 0 <= result["fitness"] < 89
    assert {"best", "seconds"} < result.keys()


def test_a_table_as_people_save_it(command):
    Path("g.bnf").write_text(FORMULAS)
    rows = "".join(
        f"{n},5;{n * n % 7};{3 * (n + 0.5) * (n * n % 7) + n % 2:.2f}\r\n".replace(".", ",")
        for n in range(20)
    )
    Path("t.csv").write_bytes(("Survey\r\n\r\nfloor area;größe;Price\r\n" + rows).encode("cp1252"))
    status, output, _ = command(
        "evolve", "g.bnf", "--data", "t.csv", "--target", "price", "--generations", 5, "--json"
    )
    result = json.loads(output)
    columns = {"floor area": [n + 0.5 for n in range(20)], "größe": [n * n % 7 for n in range(20)]}
    target = [3 * (n + 0.5) * (n * n % 7) + n % 2 for n in range(20)]
    assert status == 0
    assert 'x["floor area"]' in result["best"]
    assert rrse(python_values(result["best"], columns), target) == pytest.approx(result["fitness"])


def test_a_function_that_prints_and_crashes_with_samples_to_start_from(command):
    Path("g.gram").write_text("s ::= [0-9]{6}")
    Path("start.txt").write_text("424242\n000000\n")
    Path("f.py").write_text(
        "import os\ndef f(t):\n    print(t)\n    if t == '000000': os._exit(3)\n    return t == '424242'\n"
    )
    arguments = (
        "g.gram --fitness f.py:f --maximize --start-from start.txt --population 8 --generations 1 --jobs 1"
    )
    status, output, remarks = command("evolve", *arguments.split())
    assert (status, output) == (0, "424242\n")
    assert "1 of" in remarks
    assert "exit status 3" in remarks


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("g.bnf", "say what is good"),
        ("--command wc", "needs a grammar"),
        ("g.bnf --data t.csv --command wc", "give one of them"),
        ("g.bnf --data t.csv --target z", "no column 'z'; use a, y"),
        ("g.bnf --data t.csv --maximize", "leave out maximize"),
        ("g.bnf --data holes.csv", "holes.csv, line 3: column 'y' has no value"),
        ("--problem boston", "--data"),
        ("--problem ant --data t.csv", "leave out --data"),
    ],
)
def test_bad_input(command, arguments, message):
    Path("g.bnf").write_text(FORMULAS)
    Path("t.csv").write_text("a,y\n1,2\n2,3\n4,4\n")
    Path("holes.csv").write_text("a,y\n1,2\n2,\n4,4\n")
    status, output, remarks = command("evolve", *arguments.split())
    assert (status, output) == (2, "")
    assert message in remarks


@pytest.mark.parametrize("label", ["", "id", "PassengerId"])
def test_the_numbers_of_sorted_rows_do_not_give_the_target_away(label, command):
    rows = "".join(
        f"{n},{n * 7 % 5},{n / 2},{'Red' if n == 3 else 'red'},{'ab'[n < 20]}\n" for n in range(40)
    )
    Path("t.csv").write_text(f"{label},a,leak,colour,kind\n{rows}")
    line = "evolve", "--data", "t.csv", "--population", 50, "--generations", 2, "--json"
    _, output, remarks = command(*line, "--ignore", "LEAK")
    assert json.loads(output)["fitness"] > 0.1
    assert "only labels the rows" in remarks and "'Red' and 'red' are read as one value" in remarks
    assert json.loads(command(*line)[1])["fitness"] == 0
    assert "no column 'z' to ignore" in command(*line, "--ignore", "z")[2]
