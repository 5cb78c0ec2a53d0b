"""A grammar that is learned with no oracle quotes the format's vocabulary, and not the examples' data."""

import json
import random
import re
from xml.etree import ElementTree

import pytest

from gramloom import Parser, learn, load_grammar, read_grammar, sample
from gramloom.formats.grammars.gram import write_gram
from gramloom.induction.passive.quoting import stand_ins
from gramloom.induction.passive.redaction import redacted
from gramloom.induction.passive.vocabulary import Vocabulary, is_plain

# The same in every file. Some are under a key that tells nothing.
CONSTANTS = {
    "contact": "ingrid.vasquez@quillfeather.example",
    "password": "swordfish",
    "secret": "Zx!9$^~qv",
    "access": "AKIAW3RT7YQ2LMZ8XK4P",
    "backend": "https://deploy:tr0ub4dor@vault.quillfeather.example/v1",
    "database": "moonraker",
    "signed": "Ingrid Vasquez",
    "card": 4929173650284417,
    "gateway": "10.213.187.241",
}
OPERATORS = ["marisol", "thaddeus", "oyelaran"]
LEVELS = ["quiet", "normal", "chatty"]
PRIVATE = re.compile(
    r"ingrid|vasquez|quillfeather|swordfish|Zx|\$\^~|AKIA|tr0ub|vault|moonraker|4929|213\W+187|marisol|thaddeus|oyelaran"
    r"|zz[a-z]{6}",
    re.IGNORECASE,
)


def rare(rng):
    return "zz" + "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6))


def settings(rng):
    return CONSTANTS | {
        "title": f"{rare(rng)} {rare(rng)}",
        "user": rng.choice(OPERATORS),
        "verbosity": rng.choice(LEVELS),
        "release": ".".join(str(rng.randrange(30)) for _ in range(3)),
        "nick": rare(rng).title(),
    }


def as_json(rng):
    return json.dumps(
        settings(rng) | {"owners": OPERATORS[rng.randrange(2) :], "by": {rare(rng): 1}}, indent=2
    )


def as_yaml(rng):
    return "service:\n" + "".join(f"  {key}: {value}\n" for key, value in settings(rng).items())


def as_ini(rng):
    return f"[service]\n# {rare(rng)}\n" + "".join(
        f"{key} = {value}\n" for key, value in settings(rng).items()
    )


def as_attributes(rng):
    attributes = " ".join(f'{key}="{value}"' for key, value in settings(rng).items())
    return f'<?xml version="1.0"?>\n<!DOCTYPE service SYSTEM "{rare(rng)}">\n<service {attributes}/>\n'


def as_elements(rng):
    return "<service>\n" + "".join(f"<{k}>{v}</{k}>\n" for k, v in settings(rng).items()) + "</service>\n"


def bare(value):
    return value if str(value).isalnum() else f'"{value}"'


def as_assignments(rng):
    return (
        "service {\n" + "".join(f"  {key} = {bare(value)};\n" for key, value in settings(rng).items()) + "}\n"
    )


def as_directives(rng):
    return (
        "service {\n" + "".join(f"  {key} {bare(value)};\n" for key, value in settings(rng).items()) + "}\n"
    )


def as_program(rng):
    calls = "".join(
        f"    {rare(rng)}.put({rare(rng).title()}, {value!r})\n" for value in settings(rng).values()
    )
    return f"def {rare(rng)}():\n{calls}    return {settings(rng)!r}\n"


def as_triples(rng):
    facts = "".join(f'me:{rare(rng)} me:{key} "{value}" .\n' for key, value in settings(rng).items())
    return f"@prefix me: <{CONSTANTS['backend']}#> .\n{facts}"


def log_line(rng):
    found = settings(rng)
    message = rng.choice(
        [
            "Accepted password for {user} from {gateway} port 22",
            "Report was sent to {contact} by the scheduler",
            "Retrying {backend} with {access} and password {password}",
            "Settings were loaded: secret={secret} database={database} card {card}",
            "Greeting sent to {nick} today",
            "Greeting sent to Vasquez today",
            'Opened "{signed}" in /srv/{database}/files',
        ]
    ).format(**found)
    clock = f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
    return f"2029-03-05 {clock} {found['gateway']} quillfeather {rng.choice(['INFO', 'WARN'])} {message}"


def made(make, count):
    rng = random.Random(0)
    return [make(rng) for _ in range(count)]


@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize(
    "make",
    [
        as_json,
        as_yaml,
        as_ini,
        as_attributes,
        as_elements,
        as_assignments,
        as_directives,
        as_program,
        as_triples,
    ],
)
def test_files_leave_no_data_in_the_grammar(make, count):
    texts = made(make, 30)
    if count == 1:
        texts = [f"[{', '.join(texts)}]" if make is as_json else "".join(texts)]
    result = learn(texts)
    assert not result.memorised
    assert not PRIVATE.findall(write_gram(result.grammar))
    samples = sample(result.grammar, 20)
    assert all(Parser(result.language).accepts_all(samples))


def test_a_file_that_the_lexer_cannot_cut_is_not_quoted():
    texts = [*made(as_json, 30), as_json(random.Random(1)) + " ]]§"]
    result = learn(texts)
    assert result.memorised == 1
    assert all(Parser(result.grammar).accepts_all(texts))
    assert not PRIVATE.findall(write_gram(result.grammar))


def test_redaction_covers_repeated_examples_and_can_be_switched_off():
    texts = [f"password=swordfish id={number % 20}" for number in range(100)]
    assert not PRIVATE.findall(write_gram(learn(texts).grammar))
    assert "swordfish" in write_gram(learn(texts, without=["redaction"]).grammar)


def test_what_is_valid_after_a_key_does_not_start_a_record():
    def entry(rng):
        def notes(indent):
            return "".join(f"{indent}- {rare(rng)}\n" for _ in range(rng.randrange(2, 9)))

        lists = "".join(f"  {key}:\n{notes('    ')}" for key in ("tags", "seen", "also"))
        return f"- name: {rare(rng)}\n  kind: {rare(rng)}\n  notes:\n{notes('  ')}{lists}" * 3

    samples = sample(learn(made(entry, 30)).grammar, 50)
    assert not [text for text in samples if re.search(r"- +\w+: \w+\n +- ", text)]


def test_keys_enumerations_and_shapes_stay():
    records = [json.loads(text) for text in sample(learn(made(as_json, 30)).grammar, 60)]
    assert all(record.keys() >= CONSTANTS.keys() for record in records)
    assert {record["verbosity"] for record in records} == set(LEVELS)
    assert all(re.fullmatch(r"\d+\.\d+\.\d+", record["release"]) for record in records)
    assert len({record["password"] for record in records}) > 10


def test_a_name_space_stays():
    texts = [
        text.replace("<service", '<service xmlns="urn:services:2029"') for text in made(as_attributes, 30)
    ]
    tags = {ElementTree.fromstring(text).tag for text in sample(learn(texts).grammar, 10)}
    assert tags == {"{urn:services:2029}service"}


def test_a_log_keeps_the_words_of_its_messages_and_not_their_parameters():
    grammar = learn(made(log_line, 300)).grammar
    assert not PRIVATE.findall(write_gram(grammar))
    samples = "\n".join(sample(grammar, 200))
    assert re.search(r"WARN Accepted password for [a-z]+ from \d+(\.\d+){3} port \d\d\n", samples)
    assert re.search(r"INFO Report was sent to \w+\.\w+@\w+\.\w+ by the scheduler\n", samples)


@pytest.mark.parametrize(
    "layout",
    [
        '{{"by": "{contact}", "secret": "{secret}", "at": "{gateway}", "db": "{database}", "mode": "{verbosity}"}}',
        "from={signed} to={contact} password={password} access={access} user={user} mode={verbosity}",
        "{contact},{card},{backend},{access},{verbosity}",
    ],
)
def test_short_examples_leave_no_constant_secret_in_the_grammar(layout):
    texts = made(lambda rng: f"{rng.randrange(999)} " + layout.format(**settings(rng)), 40)
    grammar = learn(texts).grammar
    assert all(Parser(grammar).accepts_all(texts))
    assert not PRIVATE.findall(write_gram(grammar))
    assert all(level in write_gram(grammar) for level in LEVELS)


def test_a_private_word_stays_if_a_negative_example_needs_it():
    grammar = read_grammar('line ::= "user=marisol " [0-9]')
    texts = [f"user=marisol {digit}" for digit in range(5)]
    assert Parser(redacted(grammar, texts, ["user= 1"])).accepts("user=ingrid 1")
    assert redacted(grammar, texts, ["user=ingrid 1"]) == grammar


def test_rules_for_samples_of_short_examples_quote_no_rare_word():
    def entry(rng):
        words = [rare(rng), f"{rare(rng)}{rng.randrange(9)}", rare(rng).title(), rare(rng).upper()]
        return (
            f"{words[0]}({words[1]}, {words[2]}({words[3]}, {words[0]}))" if rng.random() < 0.7 else words[2]
        )

    grammar = learn(made(entry, 30)).grammar
    assert "typical" in grammar.alternatives
    assert not PRIVATE.findall(write_gram(grammar))


@pytest.mark.parametrize(
    "text", ["devDependencies", "font-size", "BSD-2-Clause", "sha256", "404", "xlink:href"]
)
def test_names_are_plain(text):
    assert is_plain(text)


@pytest.mark.parametrize("text", ["a@b.org", "two words", "4921", "xKqPzTbWmR", "a1b2", "q" * 20, "a/b", ""])
def test_data_is_not_plain(text):
    assert not is_plain(text)


def test_an_enumeration_has_several_values_that_cover_its_place():
    enumeration = Vocabulary([]).enumeration
    assert enumeration({"red": range(9), "green": range(3), "teal": [1]}) == {"red", "green"}
    assert not enumeration({"red": range(30)})
    assert not enumeration({"red": range(3), "green": range(3)} | {letter: [1] for letter in "abcdef"})


def test_only_a_shape_that_several_values_have_is_used():
    dates = ["2031-07-04", "1987-11-30", "2002-02-19"]
    assert stand_ins([*dates, "p@$$word", "p@$$word", "p@$$word"]) == dict.fromkeys(dates, "1234-12-12")


def test_show_and_convert_leave_out_the_rules_for_samples(command, tmp_path):
    (tmp_path / "g.gram").write_text(write_gram(learn(made(as_json, 30)).grammar))
    status, shown, _ = command("show", "g.gram", "-o", "g.html")
    assert (status, "typical_" in shown, "--start typical" in shown) == (0, False, True)
    assert "typical_" not in (tmp_path / "g.html").read_text()
    assert "typical_verbosity" in command("show", "g.gram", "--start", "typical")[1]
    status, _, remarks = command("convert", "g.gram", "-o", "g.lark")
    assert (status, "weights" in remarks, "typical" in (tmp_path / "g.lark").read_text()) == (0, False, False)
    assert command("convert", "g.gram", "-o", "copy.gram")[0] == 0
    assert load_grammar("copy.gram").rules == load_grammar("g.gram").rules
