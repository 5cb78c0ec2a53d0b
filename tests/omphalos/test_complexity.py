import json
import re

import pytest
from reference.grammars import all_strings

from gramloom import Parser, omphalos, read_grammar


def reduces(text, pattern, to, goal):
    for _ in text:
        text = re.sub(pattern, to, text)
    return text == goal


DEFINITIONS = {
    "brackets": ("()", lambda s: reduces(s, r"\(\)", "", "")),
    "a2n": ("ab", lambda s: "b" not in s and len(s) % 2 == 0),
    "abn": ("ab", lambda s: s == "ab" * (len(s) // 2)),
    "anbn": ("ab", lambda s: s == "".join(sorted("ab" * (len(s) // 2)))),
    "wcw-reversed": ("abc", lambda s: s == s[::-1] and s.count("c") == 1),
    "sums": ("a+()", lambda s: reduces(s, r"a\+a|\(a\)", "a", "a")),
    "equal-ab": ("ab", lambda s: s.count("a") == s.count("b")),
    "twice-as-many-a": ("ab", lambda s: s.count("a") == 2 * s.count("b")),
    "palindromes": ("ab", lambda s: s == s[::-1]),
    "not-ww": ("ab", lambda s: s != s[: len(s) // 2] * 2),
}


@pytest.mark.parametrize("name", omphalos.TEXTBOOK)
def test_textbook_grammars_match_their_definitions(name):
    (alphabet, defines), grammar = DEFINITIONS[name], omphalos.textbook(name)
    texts = all_strings(12 if len(alphabet) == 2 else 6, alphabet)
    assert Parser(grammar).accepts_all(texts) == [bool(text) and defines(text) for text in texts]
    assert not omphalos.characteristic_set(grammar).unneeded


def test_equation_1():
    found = omphalos.complexity(["ab", "aabb", "ab", ""], tokens="chars")
    assert (found.nonterminals, found.log2) == (1 + 2 + 6, 9**3 + 9 * 2)
    assert omphalos.complexity(omphalos.textbook("anbn")).log2 == found.log2
    assert omphalos.complexity(read_grammar('S ::= [a-z] "a" "0"')).terminals == 27


def test_a_sentence_must_need_its_rule():
    # The shortest sentence with the second rule is "a", which the first gives too.
    found = omphalos.characteristic_set(read_grammar('S ::= "a" | T  T ::= "a" | "b" T'))
    assert (found.sentences, found.unneeded) == ((("b", "a"),), ("S",))


def test_command(command, tmp_path):
    (tmp_path / "s.txt").write_text("1 2 a b\n1 4 a a b b\n0 3 c c c\n")
    (tmp_path / "g.cfg").write_text("S -> 'a' 'b' | 'a' S 'b'\n")
    (tmp_path / "g.ebnf").write_text('S ::= "a" "b" | "a" S "b"\n')
    (tmp_path / "g.gbnf").write_text('root ::= "a" "b" | "a" root "b"\n')
    for source in ("s.txt", "g.cfg", "g.ebnf", "g.gbnf", "anbn"):
        assert json.loads(command("omphalos", "complexity", source, "--json")[1])["log2_complexity"] == 747
    assert len(command("omphalos", "complexity")[1].splitlines()) == 1 + len(omphalos.TEXTBOOK)
    status, _, err = command("omphalos", "complexity", "anbm")
    assert (status, "anbn" in err) == (2, True)
