"""Seeded damage to a good file of each format: a reader may refuse it, but only with our own error."""

import contextlib
import gzip
import os
import random

import pytest
from reference.lexed import BLOCKS

from gramloom import GramloomError, load_grammar, load_samples, save_grammar
from gramloom.formats.grammars.bnf_dialects import DIALECTS
from gramloom.formats.tables.table import read_table

ROUNDS = int(os.environ.get("GRAMLOOM_FUZZ_ROUNDS", 100))
FILES = {
    "g.gram": r"""%gramloom 1
%tokens chars
%start s
s ::= "a\n" [^b-d\x41]+ <t u>{1,3} @2.5 | ('x' | "")? # note
<t u> ::= s "\u00e9" | ""
""",
    "w.gram": '%tokens words\ns ::= "a b" t* | [x ]\nt ::= " " "c"? | s',
    "l.gram": BLOCKS,
    "g.g4": r"""grammar G; options { caseInsensitive = true; }
s : a=A ~('x' | B)*? . # one | s '+' s {f("}");} # two | EOF ;
A : [a-c\u00e9]+ 'd'..'f'? ; fragment F : '\'' ; B : '/*' (B | .)*? F -> pushMode(DEFAULT_MODE), type(A) ;
""",
    "g.abnf": 'a = "x" 1*2b / [%x41-5A] #(DIGIT %d1.2) ; note\nb = %s"y"\nb =/ 0<z>\n',
    "g.ebnf": "[1] a ::= ([a-z#x30]+ - 'if') b? /* note */\nb ::= #x20 | [^<]\n",
    "w.ebnf": 'a = {b c}-, 2 * "x" | [a] ; (* note *) b c = ("y" | "z") - "z" .\n',
    "g.json": '{"<start>": ["a<b>", ["x", {"prob": 1}]], "<b>": [["<start>", "c"]]}',
    "g.cfg": "%start S\nS -> NP 'a b' [0.5] | \\\n \"c\" [0.5] # note\nNP -> S [1.0] | [0]\n",
    "g.lark": r"""?start: pair{item}~1..2 | "a"i -> one
pair{x}: "[" [x ("," x)*] "]"
item.2: NAME | /[0-9]{1,2}(?:\.\d)?/ | "a".."f" | INT
NAME: /<.*?>/s | "n" INT+
%import common (INT, WS)
%ignore WS
""",
    "g.bnf": '# note\n<s> ::= "a\\n" <t> | \'\\u00e9|\' |\n  <t><s>\n<t> ::= "" | "x"\n',
    "g.pybnf": "<s> ::= if <t>:{:<s>:} | a\\eb_div_\\eb<t>\n<t> ::= GE_RANGE:3 | None | \\le\n",
    "s.txt": "a b\n\n 0011\n",
    "abbadingo.txt": "3 2\n1 2 a b\n0 0\n-1 1 a\n",
    "s.jsonl": '{"text": "a\\u00e9", "label": 1}\n{"text": "", "label": false}\n',
    "s.csv": 'text,label\n"a,""b""\nc",1\nNA,0\n',
    "t.csv": "Title\n\nx;y;name\n1,5;2;a\n-3;4e2;\n",
    "s.txt.gz": "a\nb\n",
}
PIECES = [
    *(bytes([code]) for code in b"\"'\\|<>()[]{}*+?~.,;:#%@^-/!= \t\r\n\0\x0c\x1c\x81\xe9\xff019"),
    *(
        piece.encode()
        for piece in ["::=", "->", "..", "\u2028", "\ufeff", "²", "٣", "ß", "1e999", "9" * 5000]
    ),
    *rb"\x \ud800 \U00110000 \N{ \777 (?i) (?P< {0} {9,1} ~0 ~99999 %declare %extend %override".split(),
    b"\xff\xfe",
    b"(" * 1500,
    b"[" * 1500,
]


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        new = rng.choice(
            [b"", rng.choice(PIECES), rng.choice(PIECES), data[other : other + rng.randint(1, 20)]]
        )
        data = data[:at] + new + data[at + rng.choice([0, 0, 1, 1, 3, 12]) :]
    return data


def use(path, rng):
    if path.name == "t.csv":
        read_table(path)
    elif path.stem in ("g", "w", "l"):
        grammar = load_grammar(path, dialect=rng.choice([None, *DIALECTS]))
        written = rng.choice(
            ["gram", "bnf", "cfg", "pcfg", "lark", "gbnf", "g4", "fuzzingbook", "grammar-mutator", "dict"]
        )
        save_grammar(grammar, os.devnull, written)
    else:
        load_samples(path)


@pytest.mark.parametrize("name", FILES)
def test_only_our_own_errors_come_out(name, tmp_path):
    good = gzip.compress(FILES[name].encode(), mtime=0) if name.endswith(".gz") else FILES[name].encode()
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        (tmp_path / name).write_bytes(damaged(good, rng))
        with contextlib.suppress(GramloomError):
            use(tmp_path / name, rng)
