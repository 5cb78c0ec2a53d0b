import json
from pathlib import Path

import pytest
from reference.formats import CASES, DATA

from gramloom import cover, coverage, save_grammar


def test_alternatives_options_and_repetitions_are_listed():
    found = coverage(DATA, ["[1,2]", "{}", "{'"])
    assert (found.used, found.alternatives) == (3, 7)
    assert [(each.rule, each.part, each.inside) for each in found.unused] == [
        ("value", '" "*', True),
        ("value", '(pair ("," pair)*)?', True),
        ("value", "string", False),
        ("value", '"null"', False),
        ("pair", 'string ":" value', False),
        ("string", '''"'" [a-z]* "'"''', False),
    ]


@pytest.mark.parametrize("case", CASES)
def test_a_cover_leaves_nothing_unused(case):
    grammar = CASES[case][0]
    assert coverage(grammar, cover(grammar)).unused == () != coverage(grammar, []).unused


def test_check_prints_it(command):
    save_grammar(DATA, "data.gram")
    Path("texts.txt").write_text("[1]\n{'a':'b'}\n")
    status, output, _ = command("check", "data.gram", "texts.txt", "--coverage")
    assert status == 0 and "6 of 7 alternatives" in output and 'value ::= "null"' in output
    assert (
        json.loads(command("check", "data.gram", "texts.txt", "--coverage", "--json")[1])["coverage"]["used"]
        == 6
    )
