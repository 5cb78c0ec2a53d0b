import io
import re
import tokenize
from dataclasses import replace
from random import Random

import pytest

from gramloom.errors import GramloomError
from gramloom.grammar.model import (
    ANY_CHAR,
    NEWLINE,
    START_OF_TEXT,
    CharClass,
    Group,
    Lazy,
    Lexer,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    TokenRule,
    not_before,
)
from gramloom.parsing.lexing.scanner import Scanner
from gramloom.parsing.lexing.unlexer import Unlexer

L, N, chars = Literal, NonTerminal, CharClass.of_chars
LETTER = CharClass.of([(65, 90), (97, 122)])
NAME = TokenRule("NAME", (Repeat(LETTER, 1),))
SPACE = TokenRule("SPACE", (Repeat(chars(" \t"), 1),), "skip")
HASH = TokenRule("COMMENT", (L("#"), Repeat(chars("\n").complement())), "skip")
BLOCK = TokenRule("COMMENT", (L("/*"), Lazy(ANY_CHAR), L("*/")), "skip")
JOIN = TokenRule("JOIN", (L("\\\n"),), "skip", joins_lines=True)
PYTHON = Lexer((NAME, SPACE, HASH, JOIN), "indentation", brackets=(("(", ")"),))


def read(scanner, text):
    """Each token's name, or its text if it is a literal."""
    tokens = scanner.scan(text)
    kinds = [scanner.kinds[kind] for kind in tokens.kinds]
    shown = [kind.text if isinstance(kind, Literal) else kind.name for kind in kinds]
    return " ".join(shown + ([] if tokens.error is None else [f"error@{tokens.error}"]))


def test_the_longest_match_wins_and_then_a_literal():
    scanner = Scanner(Lexer((NAME, SPACE, BLOCK), reserved=("goto",)), ["if", "=", "==", "/", "*"])
    assert read(scanner, "if iffy===goto /* é */ * /**/ / $") == "if NAME == = goto * / error@32"


def test_keywords_may_be_soft_or_in_any_case():
    scanner = Scanner(Lexer((NAME, SPACE), soft=("match",), ignore_case=True), ["match", "IF", "if"])
    assert read(scanner, "MATCH If") == "match if"
    assert scanner.also_counts_as == {scanner.number(L("match")): scanner.number(N("NAME"))}


def test_a_rule_may_depend_on_the_token_before_and_the_character_after():
    regex = TokenRule("REGEX", (L("/"), Repeat(LETTER, 1), L("/")), not_after=(N("NAME"),))
    shebang = TokenRule("SHEBANG", (L("!"),), after=(START_OF_TEXT,))
    number = TokenRule("NUMBER", (Repeat(chars("01"), 1), not_before(LETTER)))
    scanner = Scanner(Lexer((NAME, SPACE, regex, shebang, number)), ["/", "="])
    assert read(scanner, "! a /b/ c = /b/ 10 1") == "SHEBANG NAME / NAME / NAME = REGEX NUMBER NUMBER"
    assert read(scanner, "a !") == "NAME error@2"
    assert read(scanner, "1a") == "error@0"


def test_modes_priorities_and_nested_comments():
    nested = TokenRule("NESTED", (L("{"), Lazy(Group(((N("NESTED"),), (ANY_CHAR,)))), L("}")), "skip")
    rules = (
        NAME,
        nested,
        TokenRule("X", (L("x"),), priority=1),
        TokenRule("OPEN", (L("'"),), "more", push=("string",)),
        TokenRule("PART", (LETTER,), "more", modes=("string",)),
        TokenRule("STRING", (L("'"),), modes=("string",), pop=1),
    )
    scanner = Scanner(Lexer(rules))
    assert read(scanner, "xy{a{b}{{}}c}'xy'z") == "X NAME STRING NAME"
    assert scanner.scan("a'xy'").starts.tolist() == [0, 1]
    assert read(scanner, "a'xy") == "NAME error@1"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_indentation_is_read_as_python_reads_it(line_end):
    text = "\n# c\nif a: # c\n    b(c\n d)\n\n  # c\n    if \\\nb:\n    \tc\nd:\n  e".replace("\n", line_end)
    theirs = [
        token.string if token.type == tokenize.OP else tokenize.tok_name[token.type]
        for token in tokenize.generate_tokens(io.StringIO(text).readline)
        if token.type not in (tokenize.NL, tokenize.COMMENT, tokenize.ENDMARKER)
    ]
    scanner = Scanner(PYTHON, [":"])
    assert read(scanner, text) == " ".join(theirs)
    _, starts, ends, _ = scanner.scan(text, keep_skipped=True)
    assert "".join(text[start:end] for start, end in zip(starts, ends)) == text


def test_indentation_may_be_deep_but_must_fit_a_block():
    scanner = Scanner(PYTHON)
    assert read(scanner, "".join(f"{' ' * depth}a\n" for depth in range(200))).count("DEDENT") == 199
    assert read(scanner, "a\n  b\n c").endswith("error@7")


def test_soft_lines_give_one_token_for_each_run_of_trivia():
    label = TokenRule("LABEL", (L("@"),), after=(NEWLINE,))
    scanner = Scanner(Lexer((NAME, SPACE, BLOCK, label), "soft-lines"))
    assert read(scanner, "\na /*\n*/ b\n \n@ c") == "NAME NEWLINE NAME NEWLINE LABEL NAME NEWLINE"


def random_pattern(random, depth):
    """A symbol and the same regular expression. It never matches the empty text."""
    if depth == 0 or random.random() < 0.2:
        members = random.choice(["a", "b", "c", "ab", "abc"])
        return chars(members), f"[{members}]"
    (first, one), (second, two) = random_pattern(random, depth - 1), random_pattern(random, depth - 1)
    return random.choice(
        [
            (Group(((first, second),)), f"{one}{two}"),
            (Group(((first,), (second,))), f"(?:{one}|{two})"),
            (Repeat(first, 1), f"(?:{one})+"),
            (Group(((first, Repeat(second, 0, 2)),)), f"{one}(?:{two}){{0,2}}"),
            (Group(((Lookaround(((chars("a"),),), True, True), first),)), f"(?<!a){one}"),
            (Group(((first, Lookaround(((L("ab"),),), True)),)), f"{one}(?!ab)"),
            (Group(((Lookaround(((L("b"),), (L("ca"),))), first),)), f"(?=b|ca){one}"),
        ]
    )


def test_scanning_agrees_with_trying_every_rule_at_every_length():
    random = Random(1)
    for _ in range(60):
        symbols, regexes = zip(*(random_pattern(random, 3) for _ in range(3)))
        scanner = Scanner(Lexer(tuple(TokenRule(f"T{at}", (symbol,)) for at, symbol in enumerate(symbols))))
        for _ in range(10):
            text, at, expected = "".join(random.choices("abc", k=7)), 0, []
            while at < len(text):
                matches = [
                    (left, rule)
                    for rule, regex in enumerate(regexes)
                    for left in range(len(text) - at)
                    if re.compile(f"{regex}(?=.{{{left}}}$)").match(text, at)
                ]
                expected.append(f"T{min(matches)[1]}" if matches else f"error@{at}")
                at = len(text) - min(matches)[0] if matches else len(text)
            assert read(scanner, text) == " ".join(expected), (regexes, text)


def joined(scanner, *tokens):
    kinds = [scanner.number(N(token) if token.isupper() else L(token)) for token in tokens]
    return Unlexer(scanner).join(kinds, ["x" if token.isupper() else token for token in tokens])


def test_hints_are_used_only_where_the_text_reads_back():
    lexer = replace(PYTHON, tight_before=(L(":"), L("-")), tight_after=(L("if"), L("-")))
    scanner = Scanner(lexer, ["if", ":", "-", "--"])
    tokens = "if NAME : NEWLINE INDENT - - NAME NEWLINE DEDENT"
    assert joined(scanner, *tokens.split()) == "if x:\n    - -x\n"
    assert joined(scanner, "(", "NEWLINE", ")", "NEWLINE") is None


def test_no_space_is_written_where_a_token_would_take_it_in():
    text = TokenRule("TEXT", (Repeat(chars("<").complement(), 1),), after=(L(">"),), priority=1)
    scanner = Scanner(Lexer((NAME, replace(SPACE, not_after=(L("<"),)), text)), ["<", ">"])
    assert joined(scanner, "<", "NAME", "NAME", ">", "TEXT", "<", "NAME", ">", "<") == "<x x >x<x ><"


def test_a_drawn_name_is_never_a_keyword():
    scanner = Scanner(Lexer((replace(NAME, sample=(chars("abc"),)),), soft=("b",)), ["a", "b"])
    assert {Unlexer(scanner).draw(scanner.number(N("NAME")), Random(seed)) for seed in range(9)} == {"c"}
    scanner = Scanner(scanner.lexer, "abc")
    with pytest.raises(GramloomError, match="no text drawn for the token NAME"):
        Unlexer(scanner).draw(scanner.number(N("NAME")), Random(0))
