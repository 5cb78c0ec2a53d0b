"""Branches of five pure-Python parsers that `fuzz`, Atheris and Grammarinator reach beyond the seeds' own.

FILES has a folder NAME/train for each format, and GRAMMARS has NAME.gram, learned from it. The seeds are the twenty
shortest files. A branch is a way out of a statement that has several, as coverage.py counts them. The last column
counts those that no tool takes, in the functions that any enters. Needs atheris, coverage, grammarinator, json5, parso,
rdflib, sqlglot and tinycss2.
"""

import ast
import logging
import subprocess
import sys
import tempfile
import warnings
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from common import arguments, header, row

SEEDS, LONGEST = 20, 4_096  # libFuzzer's own greatest length
TOOLS = {
    "fuzz": "`fuzz --near-misses`",
    "mutator": "Atheris with `Mutator`",
    "atheris": "Atheris",
    "grammarinator": "Grammarinator",
}


def parse_css(tinycss2, text):
    for rule in tinycss2.parse_stylesheet(text):
        tinycss2.parse_blocks_contents(getattr(rule, "content", None) or [])


PARSERS = {
    "json": ("json5", lambda module, text: module.loads(text)),
    "css": ("tinycss2", parse_css),
    "turtle": (
        "rdflib",
        lambda module, text: module.Graph().parse(data=text, format="turtle", publicID="file:///b/"),
    ),
    "sql": ("sqlglot", lambda module, text: module.parse(text, read="postgres")),
    "python": ("parso", lambda module, text: module.load_grammar().iter_errors(module.parse(text))),
}


def target_of(kind):
    package, call = PARSERS[kind]
    module = import_module(package)
    return lambda text: call(module, text)


def quietly(target, texts):
    for text in texts:
        with suppress(Exception):
            target(text)


@cache
def analysed(file):
    """coverage.py's reading of a file, and its branches."""
    from coverage.parser import PythonParser

    source = PythonParser(filename=file)
    source.parse_source()
    exits = source.exit_counts()
    return source, {arc for arc in source.arcs() if exits.get(arc[0], 0) > 1}


def branches_among(arcs):
    return {(file, arc) for file, arc in arcs if arc in analysed(file)[1]}


def missed(arcs):
    """The branches that are not among `arcs`, in the functions that those enter."""
    found = set()
    for file in {file for file, _ in arcs}:
        ran = {line for name, arc in arcs if name == file for line in arc}
        for node in ast.walk(ast.parse(Path(file).read_bytes())):
            if isinstance(node, ast.FunctionDef):
                lines = range(node.body[0].lineno, node.end_lineno + 1)
                if not ran.isdisjoint(lines):
                    found |= {(file, arc) for arc in analysed(file)[1] if arc[0] in lines}
    return found - arcs


def arcs_of(kind, work):
    import coverage

    folder = Path(find_spec(PARSERS[kind][0]).origin).parent
    tracer = coverage.Coverage(data_file=None, branch=True, include=[f"{folder}/*"], config_file=False)
    with tracer.collect():
        work()
    data = tracer.get_data()
    files = filter(data.arcs, data.measured_files())
    return {(file, arc) for file in files for arc in analysed(file)[0].translate_arcs(data.arcs(file))}


def texts_in(folder):
    return [path.read_bytes().decode("utf-8", "replace") for path in sorted(folder.iterdir())]


def custom_mutator(grammar, corpus, target):
    import atheris

    import gramloom

    mutator = gramloom.Mutator(gramloom.load_grammar(grammar), texts_in(Path(corpus)))
    mutator.add_words(gramloom.target_words(target, mutator.seeds[0]))
    ways = [mutator.mutate_bytes, mutator.damage_bytes] * 2 + [
        lambda data, size, _: atheris.Mutate(data, size)
    ]
    return lambda data, size, seed: ways[seed % len(ways)](data, size, seed)


def atheris_main(kind, corpus, runs, grammar=None):
    import atheris

    with atheris.instrument_imports(include=[PARSERS[kind][0]]):
        target = target_of(kind)
        quietly(target, texts_in(Path(corpus)))  # some import their parser on first use
    atheris.Setup(
        ["", corpus, f"-runs={runs}", "-seed=1"],
        lambda data: quietly(target, [data.decode("utf-8", "replace")]),
        **({"custom_mutator": custom_mutator(grammar, corpus, target)} if grammar else {}),
    )
    atheris.Fuzz()


def by_atheris(kind, seeds, runs, folder, *grammar):
    """Its corpus, which holds each input that reached something new. With a grammar's file, it uses `Mutator`."""
    import gramloom

    corpus = gramloom.save_texts(seeds, folder / "corpus")
    line = [sys.executable, __file__, "atheris", kind, corpus, str(runs), *grammar]
    subprocess.run(line, cwd=folder, capture_output=True, check=True)
    return texts_in(corpus)


def by_grammarinator(grammar, runs, folder):
    import gramloom

    gramloom.save_grammar(grammar, folder / "G.g4")
    generate = f"GGenerator.GGenerator --sys-path . -d 30 -n {runs} -j 1 --random-seed 1 -o out/%d"
    generate += " -s grammarinator.runtime.simple_space_serializer" * bool(grammar.lexer)
    for tool, words in [("process", "G.g4 -o . --no-actions"), ("generate", generate)]:
        line = [sys.executable, "-m", f"grammarinator.{tool}", *words.split()]
        subprocess.run(line, cwd=folder, capture_output=True, check=True)
    return [text for text in dict.fromkeys(texts_in(folder / "out")) if len(text) <= LONGEST]


def compare(kind, tools, files, grammars, runs):
    import gramloom

    path = (grammars / f"{kind}.gram").resolve()
    grammar, target = gramloom.load_grammar(path), target_of(kind)
    seeds = sorted(texts_in(files / kind / "train"), key=len)[:SEEDS]
    quietly(target, seeds)  # so that imports and caches count for no tool
    own = arcs_of(kind, lambda: quietly(target, seeds))

    def reached_by(tool, folder):
        if tool == "fuzz":
            options = {"rejects": [Exception], "near_misses": True, "explain": False, "timeout": 60}
            return arcs_of(kind, lambda: gramloom.fuzz(grammar, target, seeds, runs=runs, **options))
        if tool == "grammarinator":
            texts = by_grammarinator(grammar, runs, folder)
        else:
            texts = by_atheris(kind, seeds, runs, folder, *[path] * (tool == "mutator"))
        return arcs_of(kind, partial(quietly, target, texts))

    reached, counts = own, []
    for tool in tools:
        with tempfile.TemporaryDirectory() as folder:
            try:
                arcs = reached_by(tool, Path(folder))
            except (gramloom.GramloomError, subprocess.CalledProcessError):
                counts.append("fails")
                continue
        reached = reached | arcs
        counts.append(len(branches_among(arcs - own)))
    any_tool = len(branches_among(reached - own))
    row(PARSERS[kind][0], len(branches_among(own)), *counts, any_tool, len(missed(reached)))


def main():
    parser = arguments(__doc__)
    parser.add_argument("files", type=Path)
    parser.add_argument("grammars", type=Path)
    parser.add_argument("--only", choices=PARSERS, nargs="+", default=PARSERS)
    parser.add_argument("--tools", choices=TOOLS, nargs="+", default=TOOLS)
    parser.add_argument("--runs", type=int, default=20_000)
    options = parser.parse_args()
    header("parser", "the seeds' branches", *map(TOOLS.get, options.tools), "any of them", "none of them")
    for kind in options.only:
        compare(
            kind, options.tools, options.files, options.grammars, 1_500 if options.quick else options.runs
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    atheris_main(*sys.argv[2:]) if sys.argv[1:2] == ["atheris"] else main()
