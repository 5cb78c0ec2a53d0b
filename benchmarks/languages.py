"""Languages with a plain definition, which judges a learned grammar, and a grammar to draw strings from."""

import random
import re
from collections.abc import Callable
from itertools import groupby, product
from typing import NamedTuple

import gramloom
from gramloom.omphalos import TEXTBOOK
from gramloom.parsing.near_misses import Changer

MOST_LISTED = 1_000_000


class Language(NamedTuple):
    """`defines` takes the tokens joined into one string. `outside` draws a negative where changes find few."""

    alphabet: tuple[str, ...]
    rules: str
    defines: Callable[[str], object]
    outside: Callable | None = None

    def label(self, tokens):
        return bool(self.defines("".join(tokens)))

    def positives(self, n, lengths, seed):
        """Up to `n` distinct sentences; a thin language has fewer."""
        return sentences(gramloom.read_grammar(self.rules), n, lengths, seed)

    def negatives(self, n, lengths, seed):
        """Up to `n` distinct near misses."""
        rng, parser = random.Random(seed), gramloom.Parser(gramloom.read_grammar(self.rules))
        changes = Changer(parser, self.positives(n, lengths, seed), seed, self.alphabet).kinds
        found = {}
        for _ in range(100 * n):
            tokens = self.outside(rng, lengths) if self.outside else rng.choice(changes)()
            if lengths[0] <= len(tokens) <= lengths[1] and not self.label(tokens):
                found[tokens] = None
                if len(found) == n:
                    break
        return list(found)

    def random_strings(self, n, lengths, seed):
        rng = random.Random(seed)
        return [tuple(rng.choices(self.alphabet, k=rng.randint(*lengths))) for _ in range(n)]

    def short_strings(self, longest):
        """Every string of up to `longest` tokens. Over a large alphabet the longer ones are sampled."""
        listed = [n for n in range(longest + 1) if len(self.alphabet) ** n <= MOST_LISTED]
        strings = [tokens for n in listed for tokens in product(self.alphabet, repeat=n)]
        if rest := listed[-1] < longest and (listed[-1] + 1, longest):
            for draw in (self.random_strings, self.positives, self.negatives):
                strings += draw(5_000, rest, 1)
        return strings


def sentences(grammar, n, lengths, seed):
    try:
        texts = gramloom.sample(grammar, 3 * n, seed, length=lengths)
    except gramloom.GramloomError:
        return []  # a learned grammar may have no sentence of these lengths
    split = str.split if grammar.tokens == "words" else tuple
    return list(dict.fromkeys(tuple(split(text)) for text in texts))[:n]


def automaton(moves, accepting):
    """The rules of a finite automaton over 0 and 1. `moves` has each state's two targets, with - for none."""
    rules = [f'q{state} ::= ""' for state in accepting]
    for state, targets in enumerate(moves.split()):
        rules += [f'q{state} ::= "{bit}" q{target}' for bit, target in enumerate(targets) if target != "-"]
    return "\n".join(rules)


def reduces(text, pattern, to, goal):
    """Whether rewriting `pattern` again and again turns `text` into `goal`."""
    while (shorter := re.sub(pattern, to, text)) != text:
        text = shorter
    return text == goal


def dyck_2_3(text):
    open_kinds = []
    for side, kind in zip(text[::2], text[1::2]):
        if side == "(":
            open_kinds.append(kind)
        if len(open_kinds) > 3 or (side == ")" and (not open_kinds or open_kinds.pop() != kind)):
            return False
    return not open_kinds


def no_odd_zeros_after_odd_ones(text):
    odd_runs = "".join(bit for bit, run in groupby(text) if len(list(run)) % 2)
    return "10" not in odd_runs


def square(rng, lengths):
    return tuple(rng.choices("ab", k=rng.randint(*lengths) // 2)) * 2


def anbn(text):
    return text and text == "a" * (len(text) // 2) + "b" * (len(text) // 2)


def even_palindrome(text):
    return text == text[::-1] and len(text) % 2 == 0


AB, BITS = ("a", "b"), ("0", "1")

TOMITA = {
    "tomita-1": Language(BITS, automaton("-0", "0"), lambda s: "0" not in s),
    "tomita-2": Language(BITS, automaton("-1 0-", "0"), re.compile("(10)*").fullmatch),
    "tomita-3": Language(BITS, automaton("01 20 3- 23", "013"), no_odd_zeros_after_odd_ones),
    "tomita-4": Language(BITS, automaton("10 20 -0", "012"), lambda s: "000" not in s),
    "tomita-5": Language(
        BITS, automaton("12 03 30 21", "0"), lambda s: s.count("0") % 2 == s.count("1") % 2 == 0
    ),
    "tomita-6": Language(BITS, automaton("12 20 01", "0"), lambda s: (s.count("0") - s.count("1")) % 3 == 0),
    "tomita-7": Language(BITS, automaton("01 21 23 -3", "0123"), re.compile("0*1*0*1*").fullmatch),
}

TABLE_1 = {
    name: Language(tuple(alphabet), TEXTBOOK[name], *definition)
    for name, (alphabet, *definition) in {
        "brackets": ("()", lambda s: s and reduces(s, r"\(\)", "", "")),
        "a2n": (AB, re.compile("(aa)+").fullmatch),
        "abn": (AB, re.compile("(ab)+").fullmatch),
        "anbn": (AB, anbn),
        "wcw-reversed": ("abc", lambda s: s == s[::-1] and s.count("c") == 1),
        "sums": ("ab+()", lambda s: reduces(s.replace("b", "a"), r"a\+a|\(a\)", "a", "a")),
        "equal-ab": (AB, lambda s: s and s.count("a") == s.count("b")),
        "twice-as-many-a": (AB, lambda s: s and s.count("a") == 2 * s.count("b")),
        "palindromes": (AB, lambda s: s and s == s[::-1]),
        "not-ww": (AB, lambda s: s != s[: len(s) // 2] * 2, square),
    }.items()
}

# As the data sets of these names spell them.
CLASSIC = {
    "anbn": TABLE_1["anbn"],
    "brackets": Language(AB, 'S ::= ("a" S? "b")+', lambda s: s and reduces(s, "ab", "", "")),
    "dyck-2-3": Language(
        ("(0", ")0", "(1", ")1"),
        """%tokens words
        A ::= ("(0" B ")0" | "(1" B ")1")*
        B ::= ("(0" C ")0" | "(1" C ")1")*
        C ::= ("(0 )0" | "(1 )1")*""",
        dyck_2_3,
    ),
    "equal-ab": TABLE_1["equal-ab"],
    "even-palindromes": Language(AB, 'S ::= "a" S? "a" | "b" S? "b"', lambda s: s and even_palindrome(s)),
    "majority": Language(
        BITS,
        'S ::= E "1" E | E "1" S  E ::= "" | "0" E "1" E | "1" E "0" E',
        lambda s: s.count("1") > s.count("0"),
    ),
    "unmarked-reversal": Language(BITS, 'S ::= "" | "0" S "0" | "1" S "1"', even_palindrome),
}
