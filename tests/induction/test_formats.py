"""Learning text formats from examples alone."""

import json
import random
import re
from collections import Counter
from itertools import product

import pytest

from gramloom import Parser, learn, read_grammar, sample
from gramloom.induction import api
from gramloom.induction.brackets import Brackets
from gramloom.induction.output import shapes
from gramloom.induction.rules import FIRST_TERMINAL, START
from gramloom.induction.scannerless.ebnf import large_samples
from gramloom.induction.scannerless.incremental.conjecture import Conjecture
from gramloom.induction.scannerless.lexical.lexer import Splitter
from gramloom.induction.scannerless.lexical.patterns import infer
from gramloom.induction.scannerless.lexical.slots import SlotGrammar
from gramloom.induction.scannerless.lexical.tokens import DIGITS, WORD

SETTINGS = read_grammar(r"""
file ::= (name " = " value "\n")+
value ::= "-"? ("0" | [1-9] [0-9]*) | "\"" ([a-zé東 ,.!?] | "\\" ["n])* "\"" | "[" value (", " value)* "]" | "none"
name ::= [a-z] [a-z_0-9] [a-z_0-9]*
""")
TEXTS = list(dict.fromkeys(sample(SETTINGS, 300, weighted=True)))
TRAIN, TEST = TEXTS[:120], TEXTS[120:]


@pytest.fixture(scope="module")
def settings():
    return learn(TRAIN, jobs=1, max_steps=1_500)


def test_new_names_numbers_and_strings_are_accepted(settings):
    assert sum(Parser(settings.grammar).accepts_all(TEST)) >= 0.97 * len(TEST)
    assert {"name", "number", "string"} <= set(settings.grammar.alternatives)
    assert settings.recall > 0.9


@pytest.mark.parametrize(
    "text", ["ab = 007\n", "ab=1\n", 'ab = "x\n', "ab = [1, ]\n", "1b = 2\n", "ab = non\n"]
)
def test_near_misses_are_rejected(settings, text):
    assert not Parser(settings.grammar).accepts(text)


@pytest.mark.parametrize(
    "limit", [{"max_steps": 0}, {"max_steps": 40}, {"time_limit": 0}, {"max_steps": 600}]
)
def test_negatives_are_rejected_wherever_their_fault_lies(limit):
    negatives = ["zz = 12345678901\n", "ab = [[[none]]]\n", "ab = -0\n", 'qq = "Q"\n', ""]
    result = learn(TRAIN[:40], negatives, jobs=1, **limit)
    assert Parser(result.grammar).accepts_all(TRAIN[:40] + negatives) == [True] * 40 + [False] * 5
    if "max_steps" in limit:
        assert result.grammar == learn(TRAIN[:40][::-1], negatives, jobs=2, **limit).grammar


def test_long_examples_need_no_short_ones():
    rng = random.Random(0)

    def document(indent=1):
        rows = [
            {f"k{rng.randrange(999)}": [rng.randrange(999)] * rng.randrange(4)}
            for _ in range(rng.randint(60, 99))
        ]
        return json.dumps(rows, indent=indent)

    parser = Parser(learn([document(indent) for indent in (None, 1, 2, None, 1)]).grammar)
    assert parser.accepts(document()) and not parser.accepts(document()[:-1])


def test_a_closing_name_must_repeat_the_opening_one():
    tags = " | ".join(f'"<{tag}>" ([a-z] [a-z]+ | S) "</{tag}>"' for tag in ["ul", "li", "em"])
    parser = Parser(learn(sample(read_grammar(f"S ::= {tags}"), 60, weighted=True), max_steps=1_000).grammar)
    assert parser.accepts_all(["<em><ul><ul><li>new</li></ul></ul></em>", "<em>new</li>"]) == [True, False]


def test_letters_that_follow_rules_are_not_taken_for_names():
    target = read_grammar('S ::= "ab" S "cd" | "ef" S "gh" | "ij"')
    learned = learn(sample(target, 60, length=(2, 30)), max_steps=3_000).grammar
    assert all(Parser(target).accepts_all(sample(learned, 100, length=(1, 40))))


def test_wrong_examples_are_set_aside(command, tmp_path):
    valid = sorted(set(sample(read_grammar('S ::= "(" S ")" | S S | "a"'), 120, length=(1, 14))))
    rows = [{"text": text, "label": 1} for text in [*valid, "))a((a)(a"]] + [{"text": valid[0], "label": 0}]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert command("learn", "s.jsonl")[0] == command("learn", "s.jsonl", "--noise", 0.6)[0] == 2
    status, output, errors = command("learn", "s.jsonl", "--noise", 0.05, "--json", "--max-steps", 3_000)
    expected = {"text": valid[0], "label": False, "place": f"s.jsonl, line {len(rows)}"}
    assert status == 0 and expected in json.loads(output)["set_aside"]
    assert f"line {len(rows)}: set aside" in errors


def test_lexemes_and_layout_spell_the_text():
    rng = random.Random(0)
    for _ in range(200):
        texts = ["".join(rng.choices("ab1 \n\r\t\"'\\#é\u0301e.-", k=rng.randrange(20))) for _ in range(3)]
        lexer = Splitter.for_examples(texts)
        commented = Splitter(
            lexer.strings, layout=rng.choice(["", " \t", " \t\n\r"]), texts=(("#", ("\n",)),)
        )
        assert all(each.split(text).replacing({}) == text for text in texts for each in (lexer, commented))


def test_a_range_of_numerals_is_exact():
    rng = random.Random(0)
    for _ in range(50):
        low, high = sorted(rng.choices(range(1_000), k=2))
        pattern = shapes.numerals(f"{low:03}", f"{high:03}")
        assert [n for n in range(1_000) if shapes.matches(pattern, f"{n:03}")] == list(range(low, high + 1))


@pytest.mark.parametrize(
    ("token", "regex"), [(WORD, "[0-9a-f]{8}"), (WORD, "[A-Z]{2}[0-9]{4}"), (DIGITS, "0|[1-9][0-9]*")]
)
def test_patterns_keep_what_the_values_share(token, regex):
    rng, body = random.Random(0), read_grammar("S ::= " + regex.replace("0|", '"0"|'))
    pattern = infer(token, Counter(sample(body, 200, weighted=True)))
    assert all(re.fullmatch(regex, shapes.draw(pattern, rng)) for _ in range(200))
    assert all(shapes.matches(pattern, text) for text in sample(body, 200, 1, weighted=True))


def test_a_large_sample_is_read_in_part_and_what_that_misses_is_learned(monkeypatch):
    monkeypatch.setattr(api, "_PART", 2_000)
    read, usual = [], api.PassiveLearner
    monkeypatch.setattr(
        api, "PassiveLearner", lambda some, run: read.append(len(some.positives)) or usual(some, run)
    )
    texts = [f"width = {n}" for n in range(1, 2_000)] + ["width = 5 + 70"]
    grammar = learn(texts, ["width = "], jobs=1, max_steps=2_000).grammar
    assert len(read) == 2 and max(read) < 200
    assert all(Parser(grammar).accepts_all([*texts, "width = 6 + 81"]))
    assert not Parser(grammar).accepts("width = ")


@pytest.mark.parametrize("count, length", [(400, 60), (1, 20_000)])
def test_a_run_cut_short_does_little_more_for_the_examples_that_it_spells_out(monkeypatch, count, length):
    rng, filled, fill = random.Random(0), [], SlotGrammar.fill
    monkeypatch.setattr(SlotGrammar, "fill", lambda self, *given: filled.append(self) or fill(self, *given))
    texts = ["".join(rng.choices("abcdefgh01+,;= ", k=length)) for _ in range(count)]
    result = learn(texts, jobs=1, time_limit=0)
    assert all(len(layout.slots) < 10_000 for layout in filled)
    assert result.stopped == "time limit" and all(Parser(result.grammar).accepts_all(texts))


def test_a_handful_of_documents_gives_brackets_that_match():
    texts = [
        '{\n  "name": "Lighthouse",\n  "height": 41.5,\n  "open": true\n}\n',
        "[3, -12, 0.25, 6e-4]\n",
        '{"tags": ["coast", "north \\"rock\\""], "keeper": null}\n',
        '{\n  "lamps": [\n    {"colour": "red", "lit": false},\n    {}\n  ]\n}\n',
        "[[], [100, 7]]\n",
    ]
    drawn = sample(learn(texts, jobs=1).grammar, 200, weighted=True)
    assert all(map(Brackets({"[": "]", "{": "}"}).balanced, drawn))


def test_a_long_list_is_learned_from_one_example():
    rng = random.Random(0)
    result = learn([",".join(str(rng.randrange(1000)) for _ in range(5_000))], jobs=1, max_steps=2_000)
    assert Parser(result.grammar).accepts_all(["1,20,300", "1,,2"]) == [True, False]


def test_a_draft_parses_its_lists_in_linear_time_and_keeps_its_language():
    a, comma, sign = (chr(FIRST_TERMINAL + n) for n in range(3))
    conjecture = Conjecture([f"{START}\1", f"\1\1{comma}\1", "\1\1\1", f"\1{a}"])
    assert conjecture.parser.work(comma.join(a * 1_000)) < 50_000
    conjecture = conjecture.edited([], [f"\1{sign}\1", f"\1\1{comma}{sign}"])
    texts = ["".join(text) for n in range(1, 7) for text in product([a, comma, sign], repeat=n)]
    assert conjecture.parser.accepts_all(texts) == Parser(conjecture.grammar).accepts_all(texts)


def test_keywords_that_nest_only_in_the_part_that_is_explored_do_no_harm(monkeypatch):
    monkeypatch.setattr(large_samples, "_TOKENS_EXPLORED", 120)
    blocks = read_grammar('S ::= ("begin " S "end " | [a-z]{3} "; ")+')
    texts = [*sample(blocks, 40, length=(15, 70)), "end abc; end abd; "]
    assert all(Parser(learn(texts, jobs=1, max_steps=500).grammar).accepts_all(texts))
