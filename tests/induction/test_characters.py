"""Learning formats with no separators, whose tokens are classes of characters."""

import re
import shlex
import warnings
from functools import cache

import pytest

import gramloom
from gramloom.induction.lexing.characters.units import Splitter, Unit

PATTERNS = [
    *["ab", r"a\.b", r"\d+", r"^\w*$", "x|y", "(ab)+c", "(a|b)?", "(?:to)*", "[abc]", "[a-z]+", "[^0-9_]"],
    *[r"\(\s*\)", r"[\w.]+@x", "a(b(c))", "-?[0-9]", r"k=(.*?);", r"[(]\[", "one|(two|2)", r"\\n"],
]
SPLITTER = Splitter("\\", ("x41",), {"(": ")"}, {"[": "]"}, frozenset({"[", "[^"}), has_ranges=True)


def is_pattern(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(text)
    except re.error:
        return False
    return True


def learn(examples, oracle, **options):
    return gramloom.learn(examples, oracle=oracle, oracle_timeout=None, jobs=1, **options)


@cache
def patterns():
    return learn(PATTERNS, is_pattern)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        (r"a\x41\(", ["a", r"\x41", r"\("]),
        ("a-z[a-z-]", ["a", "-", "z", "[", "a-z", "-", "]"]),
        ("[^]-a]]", ["[", "^", "]-a", "]", "]"]),
        ("a\\", ["a", "\\"]),
    ],
)
def test_escapes_and_ranges_are_single_units(text, pieces):
    assert [unit.text for unit in SPLITTER.split(text)] == pieces
    assert SPLITTER.join(SPLITTER.split(text)) == text


def test_units_that_would_run_together_have_no_text():
    inside = [Unit(char, "[") for char in "a-z"]
    assert SPLITTER.join([Unit("["), *inside, Unit("]", "[", closes=True)]) is None


def test_regular_expressions_are_learned():
    result = patterns()
    parser = gramloom.Parser(result.grammar)
    assert result.memorised == 0
    assert all(parser.accepts_all(["((q|r)*Z)+7", r"[^A-F)\]]?\+", r"\x7e\S", "é+", "(?:[*(]|u)v"]))
    assert not any(parser.accepts_all(["(a", "a)", "[a", "*a", "a|+", "a\\", r"\q", "[z-0]", "(?a"]))


def test_samples_of_regular_expressions_compile():
    drawn = set(gramloom.sample(patterns().grammar, 300, 1))
    assert len(drawn) > 100
    assert sum(map(is_pattern, drawn)) >= 0.97 * len(drawn)


def test_quotes_enclose_other_classes():
    examples = ["ls -l", r"cat a\ b", 'echo "it is"', "echo 'a b' c", r'say "a\"b"', "x='1'", r"\$HOME"]
    parser = gramloom.Parser(learn(examples, shlex.split).grammar)
    assert all(parser.accepts_all(["""grep "it's" '"' \\(""", "a 'b' \"c\" d"]))
    assert not any(parser.accepts_all(["echo 'a", 'echo "a', "a\\"]))


@pytest.mark.parametrize("queries", [30, 100, 400, 2_000])
def test_few_queries_still_cover_the_examples(queries):
    result = learn(PATTERNS, is_pattern, max_queries=queries)
    assert result.queries <= queries
    assert all(gramloom.Parser(result.grammar).accepts_all(PATTERNS))
