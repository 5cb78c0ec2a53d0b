"""Files, logs and word lists, learned from examples alone."""

import ast
import json
import random
import re
import uuid
from itertools import pairwise, product
from xml.etree import ElementTree

import pytest

from gramloom import Grammar, Literal, Parser, Rule, learn, load_grammar, load_samples, read_grammar, sample
from gramloom.formats.grammars.gram import write_gram
from gramloom.induction.passive import learner, token_trees
from gramloom.induction.passive.delimiters import find_delimiters
from gramloom.induction.passive.local_automata import local_expression
from gramloom.induction.passive.refinement import with_refinement

WORDS = ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "rowan", "yew"]


def name(rng):
    return f"{rng.choice(WORDS)}_{rng.randrange(90)}"


def prose(rng):
    return " ".join(rng.choices([*WORDS, "isn't", "(see", "#4"], k=rng.randint(3, 7)))


def expression(rng, depth=0):
    def inner():
        return expression(rng, depth + 1)

    forms = [
        lambda: name(rng),
        lambda: str(rng.randrange(500)),
        lambda: f'"{prose(rng)}"',
        lambda: f"{name(rng)}.{name(rng)}",
        lambda: f"{name(rng)}({', '.join(inner() for _ in range(rng.randrange(3)))})",
        lambda: f"{inner()} {rng.choice('+-*/<>')} {inner()}",
        lambda: f"({inner()})",
    ]
    return rng.choice(forms[: 4 if depth > 1 else None])()


PYTHON = {"#": "#", "if": "if {}:\n{}", "while": "while {}:\n{}", "def": "def {}({}):\n{}", ";": ""}
LUA = {
    "#": "--",
    "if": "if {} then\n{}{}end\n",
    "while": "while {} do\n{}{}end\n",
    "def": "function {}({})\n{}{}end\n",
    ";": "",
}
CURLY = {
    "#": "//",
    "if": "if ({}) {{\n{}{}}}\n",
    "while": "while ({}) {{\n{}{}}}\n",
    "def": "function {}({}) {{\n{}{}}}\n",
    ";": ";",
}


def program(rng, style, indent=""):
    text = ""
    for _ in range(rng.randint(1, 3) if indent else rng.randint(5, 9)):
        kind = rng.choice(["=", "=", "call", "if", "while", "def"][: 3 if len(indent) > 4 else None])
        text += f"{indent}{style['#']} {prose(rng)}\n" * (rng.random() < 0.2) + indent
        if kind in style:
            head = [name(rng), f"{name(rng)}, {name(rng)}"] if kind == "def" else [expression(rng)]
            text += style[kind].format(*head, program(rng, style, indent + "    "), indent)
        else:
            rest = f" = {expression(rng)}" if kind == "=" else f"({expression(rng)})"
            text += name(rng) + rest + style[";"] + "\n"
    return text


def orders(rng, count=None):
    def order():
        place = {"town": rng.choice(["Ulm", "Graz"]), "floor": None}
        return {
            "ref": rng.randrange(9999),
            "buyer": name(rng),
            "paid": rng.random() < 0.5,
            "to": place,
            "items": WORDS[: rng.randrange(4)],
        }

    return json.dumps([order() for _ in range(count or rng.randint(10, 30))], indent=2)


def drawing(rng):
    def shape(depth):
        if depth < 2 and rng.random() < 0.3:
            return f'<layer id="{name(rng)}">{"".join(shape(depth + 1) for _ in range(3))}</layer>\n'
        return rng.choice([f'<dot x="{rng.randrange(99)}" y="7"/>\n', f"<note>{prose(rng)}</note>\n"])

    return f'<?xml version="1.0"?>\n<!-- {prose(rng)} -->\n<page>\n{"".join(shape(0) for _ in range(12))}</page>\n'


def made(make, count, *arguments):
    rng = random.Random(0)
    return [make(rng, *arguments) for _ in range(count)]


def accepted(grammar, texts):
    return [text for text, verdict in zip(texts, Parser(grammar).accepts_all(texts)) if verdict]


def drawn(grammar):
    return sample(grammar, 40) + sample(grammar, 40, length=(10, 80))


@pytest.fixture(scope="module")
def documents():
    texts = made(orders, 40)
    return learn(texts[:30]), texts[30:]


def test_ordinary_json_files_give_json(documents):
    result, unseen = documents
    unseen = [*unseen, '[[], {}, -1.5e3, "\\"", false, {"a": {"b": [null]}}]']
    assert accepted(result.grammar, unseen) == unseen
    assert not accepted(
        result.grammar, ["[2,44", "2,44", "[1 2]", '[{"a"}]', "[{1: 2}]", "[01]", "[1,]", "['a']"]
    )
    assert len(result.language.rules) < 15
    assert (result.recall, result.held_out, result.memorised) == (1, 30, 0)


def test_each_key_keeps_its_values_in_samples(documents):
    records = [record for text in sample(documents[0].grammar, 30) for record in json.loads(text)]
    assert {record["to"]["town"] for record in records} == {"Ulm", "Graz"}
    assert all(isinstance(record["ref"], int) and isinstance(record["paid"], bool) for record in records)


@pytest.mark.parametrize(
    ("style", "broken"),
    [
        (
            PYTHON,
            ["if a\n    b(c)\n", "if a:\nb(c)\n", "a = \n", "a b\n", "def f(a b):\n    c(d)\n", "a = if\n"],
        ),
        (
            LUA,
            ["if a b(c) end", "if a then b(c)", "a = ", "a b", "while a then b(c) end", "a = 1 - a comment"],
        ),
        (CURLY, ["if (a) { b(c);", "a = 1 b = 2;", "a = ;", "a b;", "while () { b(c); }", 'a = "b;']),
    ],
)
def test_programs_are_learned_with_their_comments_and_blocks(style, broken):
    texts = made(program, 60, style)
    grammar = learn(texts[:40]).grammar
    assert accepted(grammar, texts[40:]) == texts[40:]
    assert not accepted(grammar, broken)
    samples = drawn(grammar)
    assert accepted(grammar, samples) == samples
    for text in samples * (style is PYTHON):
        ast.parse(text)


def test_each_element_keeps_its_attributes_in_samples():
    texts = made(drawing, 40)
    grammar = learn(texts[:25]).grammar
    assert accepted(grammar, texts[25:]) == texts[25:]
    assert not accepted(
        grammar, ["<page><dot x='1'></page>", "<page><dot x/></page>", "<page><note>a</note>"]
    )
    elements = [element for text in drawn(grammar) for element in ElementTree.fromstring(text).iter()]
    found = {(element.tag, *element.attrib) for element in elements}
    assert found == {("page",), ("layer", "id"), ("dot", "x", "y"), ("note",)}


def test_short_documents_get_matching_tags_and_whole_entities():
    def memo(rng):
        return (
            f'<memo note="{name(rng)}">\n<note>{prose(rng)} &amp; so on</note>\n<to>{name(rng)}</to>\n</memo>'
        )

    result = learn(made(memo, 60))
    valid = ['<memo to="a"><cc>b &#38; c</cc><to>d</to></memo>']
    invalid = ["<memo><to>a</note></memo>", "<memo><cc>a</to></memo>", "<memo><to>a & b</to></memo>"]
    assert accepted(result.grammar, valid + invalid) == accepted(result.language, valid + invalid) == valid
    assert all(ElementTree.fromstring(text).tag == "memo" for text in drawn(result.grammar))


def test_settings_may_go_on_in_indented_lines():
    def settings(rng):
        values = [name(rng), "".join(f"\n    {name(rng)}/*: {prose(rng)}" for _ in range(3))]
        return "".join(f"[{name(rng)}]\n{name(rng)} = {rng.choice(values)}\n" for _ in range(6))

    grammar = learn(made(settings, 20)).grammar
    valid = ["[a]\nb = c & d\n  e? <f\n\n\t'g\n"]
    assert accepted(grammar, [*valid, "[a]\nb\n", "[a\nb = c\n"]) == valid


def test_modifiers_that_stand_in_one_place_share_their_other_places():
    def command(rng):
        tail = rng.choice(["LOUD NOW", "SOFT NOW", "LOUD TWICE", "SOFT"])
        lines = [f"PLAY TRACK {name(rng)}({name(rng)}, track) WITH {name(rng)} {tail};", f"STOP {name(rng)};"]
        return "\n".join(rng.choices(lines, k=20)) + f"\nQUEUE {name(rng)}(track, track) WITH track;"

    grammar = learn(made(command, 30)).grammar
    valid = ["PLAY TRACK a(b) WITH c SOFT TWICE;", "PLAY TRACK track() WITH c LOUD;", "STOP track;"]
    assert accepted(grammar, [*valid, "PLAY TRACK a(b) WITH c NOW LOUD;", "STOP a LOUD;"]) == valid


def test_values_side_by_side_keep_their_annotations():
    def facts(rng):
        def value():
            plain = rng.choice([f'"{name(rng)}"', f'"{name(rng)}"~{name(rng)}', "7", name(rng)])
            return plain if rng.random() < 0.8 else f"( {plain} )"

        return "".join(f"{name(rng)} {name(rng)} {value()} .\n" for _ in range(20))

    grammar = learn(made(facts, 20)).grammar
    valid = ['a b ( "c"~d 7 e ) .']
    assert accepted(grammar, [*valid, 'a b "c"~ .', "a b ."]) == valid


def test_names_from_a_small_vocabulary_are_not_keywords():
    words = [first + second for first, second in product(WORDS[:6], WORDS)]

    def recipe(rng):
        lines = (" ".join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(12))
        return "".join(f"{line} -{rng.choice('abc')}\n" for line in lines)

    assert set(re.findall(r"\w+", str(learn(made(recipe, 40)).language))).isdisjoint(words)


def test_keys_and_free_text_nest_by_indentation():
    def settings(rng, indent=""):
        def entry():
            inner = indent + "  "
            values = [
                f" {prose(rng)}\n",
                f"\n{inner}- {prose(rng)}\n{inner}- b\n",
                f" |\n{inner}a: [\n{inner}   b\n",
            ]
            nested = len(indent) < 4 and rng.random() < 0.3
            return f"{indent}{rng.choice(WORDS)}:" + (
                "\n" + settings(rng, inner) if nested else rng.choice(values)
            )

        return "".join(entry() for _ in range(5))

    texts = made(settings, 30)
    grammar = learn(texts[:20]).grammar
    assert accepted(grammar, texts[20:]) == texts[20:]
    assert not accepted(grammar, ["a: b\nc d\n", "a:\n    b: c\n  d: e\n", ": a\n"])


@pytest.mark.parametrize(
    ("line", "openers"),
    [
        ('a -- b; c -- d [label="it\'s"];', {'"'}),
        ("#main { color: #fff } /* it's all very white */", {"/*"}),
        ('[["three plain words"], [1, 2]],', {'"'}),
        ('x = a // b  # the floor isn\'t "exact"\n# so it goes', {"#"}),
    ],
)
def test_operators_are_not_taken_for_comments_or_quotes(line, openers):
    assert {each.opener for each in find_delimiters([f"{line}\n" * 20] * 3, lambda: None)} == openers


def test_a_local_expression_has_just_the_steps_seen():
    for seed in range(30):
        rng, rules = random.Random(seed), {}
        paths = ["".join(rng.choices("abcd", k=rng.randrange(6))) for _ in range(rng.randint(1, 6))]
        labels = {letter: (Literal(letter),) for letter in "abcd"}

        def define(rules=rules):
            return (head := f"state{len(rules)}"), rules.setdefault(head, [])

        rules["top"] = local_expression(paths, labels, define, lambda: None)
        grammar = Grammar(tuple(Rule(head, body) for head in rules for body in rules[head]), start="top")
        steps = {step for path in paths for step in pairwise(f"^{path}$")}
        texts = ["".join(letters) for size in range(5) for letters in product("abcd", repeat=size)]
        assert accepted(grammar, texts) == [text for text in texts if steps.issuperset(pairwise(f"^{text}$"))]


def test_odd_files_are_memorised_and_the_report_says_so():
    odd = ["a = (1 + b\n", "if a:\n        b(c)\n    d(e)\n"]
    texts = made(program, 30, PYTHON)
    result = learn(texts[:25] + odd)
    assert accepted(result.grammar, [*odd, *texts, "c = (2 + b * \n"]) == odd + texts
    assert result.memorised == 2
    assert "memorised 2" in result.summary()
    assert result.recall < 1


def test_the_report_asks_for_more_examples_while_new_constructs_keep_coming():
    texts = [f"{text}x = a {mark} b {mark}\n" for text, mark in zip(made(program, 8, PYTHON), "$?!@&|~^")]
    result = learn(texts)
    assert result.recall < 0.5
    assert "More examples are needed" in result.summary()


def test_a_negative_example_is_rejected():
    texts, invalid = made(program, 25, CURLY), ["a = 1 < 2;"]
    assert accepted(learn(texts, invalid).grammar, texts + invalid) == texts


def test_a_large_sample_is_learned_from_a_part_and_its_misses(monkeypatch):
    monkeypatch.setattr(learner, "_FOR_SYNTAX", 8_000)
    texts = made(program, 40, CURLY)
    texts[17] += "throw a;\n"
    result = learn(texts)
    assert (result.memorised, accepted(result.grammar, ["throw b(c);"])) == (0, ["throw b(c);"])


def test_a_very_long_file_is_learned_from_its_ends(monkeypatch):
    monkeypatch.setattr(token_trees, "_MOST_TOKENS", 600)
    text, other = made(orders, 2, 200)
    result = learn([text])
    assert (result.memorised, accepted(result.grammar, [other])) == (0, [other])


@pytest.mark.parametrize("steps", [4, 9, 12])
def test_a_run_cut_short_accepts_its_examples(steps):
    texts = made(program, 12, CURLY)
    result = learn(texts, max_steps=steps)
    assert (result.stopped, accepted(result.grammar, texts)) == ("step limit", texts)


def test_the_command_shows_the_language_and_saves_the_rules_for_samples(command, tmp_path):
    (tmp_path / "files").mkdir()
    for number, text in enumerate(made(orders, 6)):
        (tmp_path / "files" / f"{number}.json").write_text(text)
    status, shown, remarks = command("learn", "files", "-o", "g.gram")
    assert (status, "typical" in shown, "Measured recall: 1.00" in remarks) == (0, False, True)
    assert "Taking characters" in remarks
    assert "typical" in load_grammar("g.gram").alternatives
    assert "typical" not in write_gram(learn(load_samples("files"), without=["typical"]).grammar)


def log_line(rng, day=None):
    day, clock = day or rng.randint(1, 28), (rng.randrange(24), rng.randrange(60), rng.randrange(60))
    task = uuid.UUID(int=rng.getrandbits(128))
    message = rng.choice([f"moved {rng.randrange(900)} rows to {name(rng)}", "lock not held (will retry)"])
    return (
        "2029-03-{:02} {:02}:{:02}:{:02}".format(day, *clock)
        + f" {rng.choice(['INFO', 'WARN'])} [task-{task}] {message}"
    )


def test_each_field_of_a_log_keeps_its_shape():
    lines = made(log_line, 100, 5)
    grammar = learn(lines).grammar
    later = [*made(log_line, 50), lines[0].replace("INFO", "ERROR") + " and then some"]
    assert accepted(grammar, later) == later
    assert not accepted(
        grammar, [lines[0][1:], lines[0].replace(":", "-", 1), re.sub(r"-\w{4}-", "-", lines[0])]
    )
    header = r"2029-03-05 ([01]\d|2[0-3]):[0-5]\d:[0-5]\d (INFO|WARN) "
    header += r"\[task-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\] "
    assert all(re.match(header + "(moved|lock)", text) for text in sample(grammar, 100))


def test_log_files_may_hold_stack_traces():
    lines = made(log_line, 90)
    files = ["\n".join([*lines[at::3], "\tat a.b(C.java:4)"]) + "\n" for at in range(3)]
    grammar = learn(files[:2]).grammar
    assert accepted(grammar, [files[2], files[2] + "stray\n"]) == files[2:]
    assert all(text.startswith("2029") and text.endswith("\n") for text in sample(grammar, 20))


@pytest.mark.parametrize(
    ("content", "reading", "sentence"),
    [
        ("DT NN VBD\nPRP$ NN VBZ\nDT JJ NN VBZ\nNNP VBD DT NN\n", "Taking words", "PRP$ NN VBZ"),
        ("4 12\n3 0 11 2\n0\n1 2\n2 11 2\n", "read as PAutomaC", "0 11 2"),
    ],
)
def test_a_file_of_words_is_read_as_words(command, tmp_path, content, reading, sentence):
    (tmp_path / "train").write_text(content)
    _, _, remarks = command("learn", "train", "-o", "g.gram", "--max-steps", 200)
    grammar = load_grammar("g.gram")
    assert (reading in remarks, grammar.tokens, accepted(grammar, [sentence])) == (True, "words", [sentence])


def test_repeats_count():
    grammar = learn(["cat"] * 990 + ["dog"] * 10).grammar
    assert 0.98 < sample(grammar, 2_000, weighted=True).count("cat") / 2_000 < 1


def test_samples_of_short_examples_keep_a_habit_that_no_single_place_shows():
    def dose(rng):
        return rng.choice(["{0}", "x{0}", "{1}x{0}", "{1}x{0}y{2}", "x{0}y{2}"]).format(
            *(rng.randrange(1, 10 ** rng.randint(1, 3)) for _ in range(3))
        )

    def course(rng, depth=0):
        parts = (f"({course(rng, 1)})" if rng.random() < 0.2 > depth else dose(rng) for _ in range(3))
        return rng.choice([" + ", " - "]).join(list(parts)[: rng.randint(1, 3)])

    wide = read_grammar('sum ::= term (" " [+\\-] " " term)*\nterm ::= dose | "(" sum ")"\ndose ::= [0-9xy]+')
    words = re.findall(r"\w+", " ".join(sample(with_refinement(wide, made(course, 20), [], 0), 100)))
    assert all(re.fullmatch(r"\d+|\d*x\d+(y\d+)?", word) for word in words)


def test_short_examples_get_rules_for_samples_only_where_the_language_is_too_wide():
    def station(rng):
        return ":".join(f"{rng.randrange(256):02x}" for _ in range(3)) + rng.choice([" on", " off"])

    result = learn(made(station, 30))
    assert all(re.fullmatch(r"(\w\w:){2}\w\w (on|off)", text) for text in sample(result.grammar, 100))
    assert len(set(sample(result.grammar, 100))) > 90
    assert accepted(result.language, made(station, 60)) == made(station, 60)
    sums = learn(made(lambda rng: "+".join(str(rng.randrange(1, 999)) for _ in range(rng.randint(1, 4))), 30))
    assert sums.language == sums.grammar


def test_a_repeated_line_of_a_log_weighs_more_in_samples():
    rare, common = (
        [f"2024-03-{day:02} 10:11:12 INFO {words}" for day in range(1, 29)]
        for words in ("disk full", "all well")
    )
    texts = sample(learn(rare + common * 25).grammar, 300)
    assert sum("all well" in text for text in texts) > 2 * sum("disk full" in text for text in texts) > 0


def test_repeated_examples_count_in_the_estimate_of_recall():
    assert learn(["cat"] * 990 + ["dog"] * 10).recall == 1
