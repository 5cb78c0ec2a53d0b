"""How soon `fuzz` finds twenty faults of varied depth, planted in two small programs, and how fast mutants are made."""

import json
import time
from itertools import islice
from pathlib import Path

from common import arguments, cpu_seconds, header, row

import gramloom

EXAMPLES = Path(__file__).parents[1] / "examples"
JSON_RULES = """
value ::= "{" (pair ("," pair)*)? "}" | "[" (value ("," value)*)? "]" | STRING | NUMBER | "true" | "false" | "null"
pair ::= STRING ":" value
"""
STRING = r'''"\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-f]{4}))* "\""'''
NUMBER = '"-"? ("0" | [1-9] [0-9]*) ("." [0-9]+)? ([eE] [+\\-]? [0-9]+)?'
JSON = gramloom.read_grammar(
    f"{JSON_RULES}%token STRING ::= {STRING}\n%token NUMBER ::= {NUMBER}\n%skip SPACE ::= [ \\n]+"
)
JSON_OF_CHARACTERS = gramloom.read_grammar(f"{JSON_RULES}STRING ::= {STRING}\nNUMBER ::= {NUMBER}")
DOCUMENTS = gramloom.load_samples(EXAMPLES / "documents").texts
SCRIPTS = gramloom.read_grammar(r"""
block ::= statement*
statement ::= NAME "=" sum ";" | "if" sum "{" block "}" ("else" "{" block "}")? | "while" sum "{" block "}"
    | "def" NAME "(" (NAME ("," NAME)*)? ")" "{" block "}" | "return" sum ";" | "break" ";"
sum ::= term (("+" | "-" | "*" | "/" | "<") term)*
term ::= NAME | NUMBER | STRING | "(" sum ")" | "-" term | NAME "(" (sum ("," sum)*)? ")"
%token NAME ::= [a-z]+
%token NUMBER ::= [0-9]+
%token STRING ::= "'" [^'\n]* "'"
%skip SPACE ::= [ \n]+
""")
PROGRAMS = [
    "def area(width, height) { return width * height; }\nsize = area(3, 4) + 1;",
    "count = 0;\nwhile count < 10 { count = count + 1; if count < 5 { name = 'low'; } else { break; } }",
    "file = open('notes'); total = (size(file) - 2) / 8;",
]


class Pairs(list):
    """An object, with its repeated keys."""


def json_nodes(value, path=()):
    yield value, path
    if isinstance(value, list):
        for key, item in value if isinstance(value, Pairs) else enumerate(value):
            yield from json_nodes(item, (*path, key))


def in_json(condition):
    def target(text):
        assert not any(condition(*node) for node in json_nodes(json.loads(text, object_pairs_hook=Pairs)))

    return JSON, DOCUMENTS, target


def in_script(condition, parser=gramloom.Parser(SCRIPTS)):  # noqa: B008
    """`condition` gets each statement's and term's tokens, and the first words of the statements around it."""

    def target(text):
        words, opened = [], []
        for label, depth, leaf in [*parser.parse(text).nodes(), ("", 0, True)]:
            while len(opened) > depth:
                name, start = opened.pop()
                around = [words[at] for each, at in opened if each == "statement"]
                assert name not in ("statement", "term", "sum") or not condition(words[start:], around)
            words.append(label) if leaf else opened.append((label, len(words)))

    return SCRIPTS, PROGRAMS, target


def is_list(value):
    return type(value) is list


def follows(words, *run):
    return any(tuple(words[at : at + len(run)]) == run for at in range(len(words)))


FAULTS = {
    "an empty key": in_json(lambda v, path: "" in path),
    "a repeated key": in_json(lambda v, path: isinstance(v, Pairs) and len(dict(v)) < len(v)),
    "a number past 32 bits": in_json(lambda v, path: type(v) is int and v >= 2**31),
    "a NUL or a line end in a key": in_json(
        lambda v, path: any(isinstance(k, str) and set(k) & {"\0", "\n"} for k in path)
    ),
    "nesting 12 deep": in_json(lambda v, path: len(path) >= 12),
    "a list of 100": in_json(lambda v, path: is_list(v) and len(v) >= 100),
    "a negative height": in_json(
        lambda v, path: path[-1:] == ("height",) and type(v) in (int, float) and v < 0
    ),
    "a lamp whose colour is null": in_json(lambda v, path: v is None and path[::2] == ("lamps", "colour")),
    "tags among a lamp's keys, not empty": in_json(
        lambda v, path: len(path) == 4 and path[::2] == ("lamps", "tags")
    ),
    "a list of a string, a list and null, in order": in_json(
        lambda v, path: is_list(v) and [*map(type, v)] == [str, list, type(None)]
    ),
    "a division by 0": in_script(lambda words, around: follows(words, "/", "0")),
    "break outside a loop, in a function": in_script(
        lambda words, around: words[0] == "break" and around == ["def"]
    ),
    "three loops deep": in_script(lambda words, around: around.count("while") >= 3),
    "a repeated parameter": in_script(
        lambda w, around: w[0] == "def" and len(set(w[3 : w.index(")") : 2])) < len(w[3 : w.index(")") : 2])
    ),
    "a function that calls itself": in_script(lambda w, around: w[0] == "def" and follows(w[2:], w[1], "(")),
    "open of an empty string": in_script(lambda words, around: words == ["open", "(", "''", ")"]),
    "a negated string, returned": in_script(
        lambda w, around: w[0] == "-" and w[1][0] == "'" and around[-1] == "return"
    ),
    "a function in an if in a loop": in_script(
        lambda words, around: words[0] == "def" and around[-2:] == ["while", "if"]
    ),
    "a return in a loop in an if in a function": in_script(
        lambda w, around: w[0] == "return" and around == ["def", "if", "while"]
    ),
    "area of five arguments, in a loop": in_script(
        lambda w, around: w[:2] == ["area", "("] and w.count(",") == 4 and "while" in around
    ),
}


def main():
    options = arguments(__doc__).parse_args()
    header("fault", "runs", "CPU s")
    found = 0
    for name, (grammar, seeds, target) in FAULTS.items():
        began, limit = time.process_time(), 5 if options.quick else 60

        def watch(event, deadline=began + limit):
            if event.figures.get("failures") or time.process_time() > deadline:
                raise KeyboardInterrupt

        result = gramloom.fuzz(grammar, target, seeds, time_limit=float("inf"), timeout=60, progress=watch)
        assert all(fault.cause.startswith("AssertionError") for fault in result.faults)
        found += bool(result.faults)
        runs = f"{result.faults[0].run:,}" if result.faults else f"not in {result.runs:,}"
        row(name, runs, f"{time.process_time() - began:.1f}")
    print(f"\nFound {found} of {len(FAULTS)}.")

    header("1 kB of JSON", "`mutants` a CPU second", "`mutate`")
    document = json.dumps([json.loads(text) for text in DOCUMENTS] * 6, separators=(",", ":"))
    for name, grammar in [("characters", JSON_OF_CHARACTERS), ("with a lexer", JSON)]:
        mutator, count = gramloom.Mutator(grammar, [document]), 5_000
        stream = cpu_seconds(lambda: list(islice(mutator.mutants(), count)))[0]  # noqa: B023
        single = cpu_seconds(lambda: [mutator.mutate(document, seed) for seed in range(count)])[0]  # noqa: B023
        row(name, f"{count / stream:,.0f}", f"{count / single:,.0f}")


if __name__ == "__main__":
    main()
