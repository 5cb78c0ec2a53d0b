import shutil
from dataclasses import dataclass

import pytest

from gramloom.errors import GramloomError
from gramloom.relational import fit, from_facts, from_objects, load_data
from gramloom.relational.data.examples import prepare
from gramloom.relational.data.terms import atom, plain, show
from gramloom.relational.readers.prolog import parse_clauses


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path

    return write


def roles(data, **overrides):
    return prepare(data, overrides).examples.vocabulary.roles()


def test_facts_as_people_write_them():
    text = """% it's a comment. p(no).
    p(a, -0.5). p('B c', 1.0e3).p('d', [x, [1, 2]]). /* it's. */
    q(f(g(1), y),
      'it''s. 5%').   r(X) :- X =.. [a|_], X \\= 0'., "a. b" = _.
    :- dynamic s/1."""
    found = [(c.name, c.arguments and show(c.arguments), c.line, bool(c.text)) for c in parse_clauses(text)]
    assert found == [
        ("p", "[a,-0.5]", 2, False),
        ("p", "['B c',1000.0]", 2, False),
        ("p", "[d,[x,[1,2]]]", 2, False),
        ("q", "[f(g(1),y),'it\\'s. 5%']", 3, False),
        ("r", "[X]", 4, True),
        (":-", None, 5, True),
    ]


@pytest.mark.parametrize(
    "fact",
    [
        "p(a b).",
        "p(a,,b).",
        "p(a,).",
        "p(a.",
        "p(a)).",
        "p(a)",
        "p('a).",
        "p(a),",
        "/* p(a).",
        r"p('C:\data').",
        "p(1x).",
        "P(a).",
    ],
)
def test_a_malformed_fact_is_shown_with_its_file_and_line(fact):
    with pytest.raises(GramloomError, match=r"bk\.pl, line 2") as caught:
        list(parse_clauses(f"p(a).\n{fact}\np(b).\n", "bk.pl"))
    assert fact in str(caught.value)


@pytest.mark.parametrize("text", ["a", "A b", "it's", "a\\b", "x\ny", "", "é÷", "'). halt. %", "0011"])
def test_any_text_stays_one_atom(text):
    [clause] = parse_clauses(f"p({atom(text)}).")
    assert list(map(plain, clause.arguments)) == [text]


ALEPH = {
    "m.b": """:- modeh(1, ok(+mol)).
        :- modeb(*, atm(-id, +mol, #kind, -charge)).
        :- modeb(*, bond(+mol, +id, -id)).
        :- modeb(*, big(+mol)).
        :- modeb(1, gteq(+charge, #float)).
        :- [facts].""",
    "facts.pl": "".join(
        f"atm(1,m{n},7,0.{n}). atm(2,m{n},8,-1.5). bond(m{n},1,2). leak(m{n},{n % 2}).\n" for n in range(4)
    ),
    "m.f": "ok(m1).\nok(m3).\n",
    "m.n": "ok(m0).\nok(m2).\n",
}


def test_aleph_roles_come_from_the_modes(folder):
    data = load_data(folder(ALEPH) / "m.b")
    assert dict(zip(data.names, data.labels)) == {
        "m1": "positive",
        "m3": "positive",
        "m0": "negative",
        "m2": "negative",
    }
    assert list(roles(data).values()) == ["object", "key", "category", "number", "key", "object", "object"]
    changed = roles(data, **{"atm.3": "number", "leak": "use", "bond": "ignore"})
    assert (changed["atm.3"], changed["leak.2"], "bond.1" in changed) == ("number", "number", False)


def test_an_example_in_both_classes_is_refused(folder):
    with pytest.raises(GramloomError, match=r"m\.n, line 1: ok\(m1\) is both"):
        load_data(folder(ALEPH | {"m.n": "ok(m1)."}))


def test_a_missing_consult_is_named(folder):
    with pytest.raises(GramloomError, match=r"m\.b, line 1: consults gone"):
        load_data(folder(ALEPH | {"m.b": ":- [gone]."}))


def test_rules_without_prolog_are_refused_unless_they_only_compare(folder, monkeypatch):
    monkeypatch.setenv("PATH", "")
    rules = "\nbig(M) :- atm(_, M, _, Q), Q > 0.15.\ngteq(X, Y) :- X >= Y."
    data = load_data(folder(ALEPH | {"m.b": ALEPH["m.b"] + rules}))
    with pytest.raises(GramloomError, match=r"big/1 .* need SWI-Prolog .* --role big=ignore"):
        roles(data)
    assert "big.1" not in roles(data, big="ignore")


needs_prolog = pytest.mark.skipif(not shutil.which("swipl"), reason="SWI-Prolog is not installed")


@needs_prolog
def test_rules_are_evaluated_without_side_effects(folder, tmp_path):
    write = f"open({atom(str(tmp_path / 'made'))}, write, _)"
    rules = f"""
        :- modeb(*, writes(+mol)).
        :- {write}.
        small(M) :- atm(_, M, 7, Q), Q < 0.15.
        big(M) :- \\+ small(M).
        writes(_) :- {write}."""
    data = load_data(folder(ALEPH | {"m.b": ALEPH["m.b"] + rules}))
    assert data.relations["big/1"].rows == [("m2",), ("m3",)]
    assert data.relations["writes/1"].fault == "may have side effects"
    assert not (tmp_path / "made").exists()


@needs_prolog
@pytest.mark.parametrize(
    "rules",
    [
        ":- op(700, xfx, [is_of, ~>]).\nm2 is_of 9. m3 is_of 8+1.\nX ~> Y :- X is_of W, W > Y.\nbig(M) :- M ~> 5.",
        ":- dynamic lost/1, gone/2.\nbig(M) :- heavy(M), \\+ lost(M), \\+ gone(M, _).",
        ":- dynamic([lost/1]).\nbig(M) :- heavy(M), \\+ lost(M).",
        ":- table big/1.\nbig(M) :- big(M).\nbig(M) :- heavy(M).",
        ":- table top(_, max).\ntop(M, Q) :- atm(_, M, _, Q).\nbig(M) :- top(M, Q), Q > 0.15.",
        "in(X, [X|Rest]).\nin(X, [Other|Rest]) :- in(X, Rest).\nbig(M) :- in(M, [m2, m3]).",
        "one(M) --> [M], {heavy(M)}.\nbig(M) :- one(M, [M], []).",
        "user:big(M) :- heavy(M).",
    ],
)
def test_declarations_hold_for_the_rules(folder, rules):
    data = load_data(folder(ALEPH | {"m.b": f"{ALEPH['m.b']}\nheavy(m2). heavy(m3).\n{rules}"}))
    assert (data.relations["big/1"].fault, data.relations["big/1"].rows) == ("", [("m2",), ("m3",)])


@needs_prolog
@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("big(M) :- hevy(M).", "call hevy, which is not defined"),
        ("big(M) :- helps(M).\nhelps(M) :- M is_a thing.", "syntax_error"),
        (":- assertz(big(m1)).", "line 7: directives are not run"),
        (":- table big(lattice(join/3)).", "line 7: a tabled argument may have"),
        ("big(m1). big(m2).\nbig(Mol3).", "line 8: Mol3 is a variable"),
    ],
)
def test_clauses_that_would_be_lost_are_refused(folder, rules, message):
    with pytest.raises(GramloomError, match=message):
        roles(load_data(folder(ALEPH | {"m.b": f"{ALEPH['m.b']}\n{rules}"})))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"'a\rb\tc\a\0\'", atom("a\rb\tc\a\0")),
        (r"'\u00fc', '\xfc\', '\374\', 'u\U00000308'", "ü, ü, ü, ü"),
        (
            "0x2A, 0b101010, 0o52, 0'*, 16'2a, -0x2A, 0'\\n, 0''', 1_000",
            "42, 42, 42, 42, 42, -42, 10, 39, 1000",
        ),
        ("-(a, b), a-b, (a)- b, 3-1, [a|[b]]", "a - b, a - b, a - b, 3 - 1, [a, b]"),
        ("1+2*3, *(+(1,2),3), a-(b-c)", "+(1, *(2, 3)), (1+2)*3, -(a, -(b, c))"),
    ],
)
def test_literals_are_read_as_iso_prolog_reads_them(written, meant):
    first, second = (clause.arguments for clause in parse_clauses(f"p({written}). p({meant})."))
    assert first == second == next(parse_clauses(f"p({show(first)[1:-1]}).")).arguments


def test_an_operator_may_name_a_predicate():
    found = parse_clauses("table(t1, 'Oak'). mod(a, [b]). is('A', b). p(table, mod(1, 2)).")
    assert [f"{each.name}/{len(each.arguments)}" for each in found] == ["table/2", "mod/2", "is/2", "p/2"]


def test_rules_in_a_bias_file_declare_predicates(folder):
    bias = """head_pred(f,1). body_pred(has,2; size,2). constant(red,hue). constant(blue,hue). off(blue).
        body_pred(P,1) :- constant(P,_), not off(P).
        type(P,(T,)) :- constant(P,T)."""
    files = {"bias.pl": bias, "bk.pl": "has(a,b). size(b,1). red(b). blue(b).", "exs.pl": "pos(f(a))."}
    relations = load_data(folder(files)).relations
    assert [name for name, each in relations.items() if not each.unused] == ["has/2", "size/2", "red/1"]
    assert relations["red/1"].arguments[0].type == "hue"
    with pytest.raises(GramloomError, match="line 1: a rule for a declaration may only look up facts"):
        load_data(folder({"bias.pl": "body_pred(P,N) :- arity(P,M), N = M + 1."}))


@pytest.mark.parametrize("negatives", ["", "neg(kind(0, tree)). neg(kind(1, bush))."])
def test_a_last_argument_that_names_a_class_is_the_label(folder, negatives):
    examples = "".join(f"pos(kind({n}, {['bush', 'tree', 'herb'][n % 3]})).\n" for n in range(30))
    facts = "".join(f"stem({n}, {'xyz'[n % 3]}).\n" for n in range(30))
    rules = fit(load_data(folder({"bk.pl": facts, "exs.pl": examples + negatives}))).rules()
    expected = {f"kind(A, {kind}) :- stem(A, {stem})." for kind, stem in zip(["bush", "tree", "herb"], "xyz")}
    assert {rule.clause for rule in rules} == expected


def test_regression_values_of_tu_graphs_are_a_target_and_no_input(folder):
    path = folder(TU | {"G_graph_attributes.txt": "0.7\n0.2\n"})
    assert not [name for name in roles(load_data(path)) if name.startswith("graph.value")]
    (path / "G_graph_labels.txt").unlink()
    assert load_data(path).labels == ["0.7", "0.2"]


def test_popper_follows_links_from_the_example(folder):
    bias = "head_pred(f,1).\nbody_pred(has,2). body_pred(size,2). body_pred(small,1).\ntype(f,(box,)).\n"
    bias += "type(has,(box,toy)). type(size,(toy,real)). type(small,(real,)).\n:- clause(C), #count{V : v(C,V)} != 1."
    facts = "small(0). f(1).\n" + "".join(f"has({n},t{n}). size(t{n},{n % 2}).\n" for n in range(4))
    data = load_data(
        folder({"bias.pl": bias, "bk.pl": facts, "exs.pl": "pos(f(0)). neg(f(1)). pos(f(2)). neg(f(3))."})
    )
    prepared = prepare(data, None).examples
    assert list(map(prepared.vocabulary.name, prepared.vocabulary.attributes)) == [
        "has",
        "size.2",
        "size.2 > small",
    ]
    assert prepared.graphs.values[2, 1::2].tolist() == [1, 0, 1, 0]


def test_roles_are_inferred_without_declarations():
    facts = [("part", n, 100 + 3 * n + m) for n in range(10) for m in range(3)]
    facts += [
        fact
        for part in range(100, 130)
        for fact in [("mass", part, part % 4), ("made_of", part, "ab"[part % 2])]
    ]
    found = roles(from_facts(facts, {n: n % 2 for n in range(10)}))
    assert list(found.values()) == ["key", "object", "object", "number", "object", "category"]


TU = {
    "G_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n",
    "G_graph_indicator.txt": "1\n1\n2\n2\n",
    "G_graph_labels.txt": "1\n-1\n",
    "G_node_labels.txt": "0\n1\n0\n0\n",
    "G_node_attributes.txt": "0.5, 1\n0.25, 2\n1, 3\n2, 4\n",
}


def test_tu_graphs(folder):
    prepared = prepare(load_data(folder(TU)), None)
    assert prepared.data.labels == ["1", "-1"]
    assert prepared.examples.graphs.links[:2].T.tolist() == [[1, 2], [2, 1], [4, 5], [5, 4]]
    assert prepared.examples.graphs.values[2, [1, 2, 4, 5]].tolist() == [0.5, 0.25, 1, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"G_A.txt": "1, 2\n2, 9\n"}, "line 2: the nodes are numbered 1 to 4"),
        ({"G_A.txt": "1, 2\n2, x\n"}, "line 2: expected 2 numbers"),
        ({"G_node_labels.txt": "0\n"}, "has 1 lines, but the other files call for 4"),
    ],
)
def test_broken_tu_files(folder, change, message):
    with pytest.raises(GramloomError, match=message):
        load_data(folder(TU | change))


def shop(count=40):
    return {
        "customers.csv": "id;age;left\n"
        + "".join(f"{n};{20 + n % 7},5;{'yes' if n % 2 else 'no'}\n" for n in range(count)),
        "orders.csv": "id,customer_id,product\n"
        + "".join(f"{n},{n % count},{n % 6}\n" for n in range(2 * count)),
        "products.csv": "id,line\n" + "".join(f"{n},{'toys' if n % 2 else 'tools'}\n" for n in range(6)),
    }


def test_linked_tables_find_their_keys(folder):
    data = load_data(folder(shop()), target="left")
    found = roles(data)
    assert [found[name] for name in ("orders.id", "orders.customer_id", "orders.product")] == [
        "object",
        "key",
        "category",
    ]
    assert data.relations["age/2"].rows[1][1] == 21.5
    assert "line(C, to" in fit(data).rules()[0].clause


def test_a_new_table_is_read_as_the_old_one_was(folder):
    rows = "".join(f"{'red' if n % 2 else 'blue'},{'x' if n < 5 else n % 3},{n % 2}\n" for n in range(20))
    path = folder({"old.csv": "colour,code,class\n" + rows, "new.csv": "code,colour\n1,red\n,blue\n"})
    model = fit(load_data(path / "old.csv"))
    assert model.predict(model.read(path / "new.csv")) == ["1", "0"]
    with pytest.raises(GramloomError, match="no column named 'colour', which the model"):
        model.predict(model.read(folder({"other.csv": "a,b\n1,2\n"}) / "other.csv"))


def test_identifiers_and_folds_are_no_attributes(folder):
    path = folder({"t.csv": "id,fold,x,y\n" + "".join(f"{n},{n % 2},{n % 3},{n // 4}\n" for n in range(8))})
    data = load_data(path / "t.csv", folds="fold")
    assert (list(data.relations), data.folds) == (["x/2"], list("01010101"))


def test_data_classes_with_shared_objects():
    @dataclass
    class Gear:
        teeth: int
        drives: "Gear | None" = None

    wheel = Gear(40)
    graphs = prepare(
        from_objects([{"gears": [Gear(8, wheel), wheel]}, {"gears": []}], "ab"), None
    ).examples.graphs
    assert graphs.starts.tolist() == [0, 3, 4]
    assert graphs.links[:2].T.tolist() == [[1, 2], [1, 2]]


def test_faulty_keys_are_reported(folder, caplog):
    files = shop()
    files["orders.csv"] += "999,777,1\n"
    data = load_data(folder(files | {"notes.csv": "id,text\n1,a\n2,b\n"}), target="left")
    assert "orders.csv, line 82: customers has no row for '777'" in caplog.text
    assert "notes.csv, which no column links to customers" in caplog.text
    assert "text/2" not in data.relations
    with pytest.raises(GramloomError, match="line 83: the key '999' is empty or repeated"):
        load_data(folder({"orders.csv": files["orders.csv"] + "999,3,1\n"}), target="left")


def test_dates_keep_their_order(folder):
    data = load_data(folder({"t.csv": "made,class\n2024-01-31,a\n,b\n2023-12-01,b\n"}) / "t.csv")
    assert data.relations["made/2"].column(1) == [20240131, 20231201]


def test_counts_and_codes_are_not_taken_for_links(folder):
    rows = "".join(f"{n},{n % 3},{n % 4},{n % 2}\n" for n in range(40))
    found = roles(
        load_data(folder(shop() | {"customers.csv": "id,orders,region_id,left\n" + rows}), target="left")
    )
    assert (found["customers.orders"], found["customers.region_id"]) == ("number", "category")
