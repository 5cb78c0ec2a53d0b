"""The textbook languages that the competition measured its problems against (its Table 1)."""

from gramloom.errors import GramloomError
from gramloom.formats.grammars import read_grammar
from gramloom.grammar.model import Grammar

# None has the empty string, which rules in Chomsky normal form cannot derive.
TEXTBOOK = {
    "brackets": 'S ::= "()" | "(" S ")" | S S',
    "a2n": 'S ::= "aa" | "aa" S',
    "abn": 'S ::= "ab" | "ab" S',
    "anbn": 'S ::= "ab" | "a" S "b"',
    "wcw-reversed": 'S ::= "c" | "a" S "a" | "b" S "b"',
    "sums": 'S ::= T | T "+" S  T ::= "a" | "b" | "(" S ")"',
    "equal-ab": 'S ::= "ab" | "ba" | "a" S "b" | "b" S "a" | S S',
    "twice-as-many-a": """
        S ::= S S | "a" E "b" E "a" | "aa" E "b" | "b" E "aa"
        E ::= "" | S
    """,
    "palindromes": 'S ::= "a" | "b" | "aa" | "bb" | "a" S "a" | "b" S "b"',
    "not-ww": """
        S ::= A | B | A B | B A
        A ::= "a" | X A X
        B ::= "b" | X B X
        X ::= "a" | "b"
    """,
}


def textbook(name: str) -> Grammar:
    """The grammar of one of the languages in `TEXTBOOK`. Its tokens are characters.

    Args:
        name: A key of `TEXTBOOK`.
    """
    if name not in TEXTBOOK:
        raise GramloomError(f"{name!r} is not a textbook language; use one of {', '.join(TEXTBOOK)}")
    return read_grammar(TEXTBOOK[name], source=name)
