"""The grammars of antlr/grammars-v4 on their own examples, and with `--jar`, beside ANTLR itself.

A grammar passes if it accepts every example, up to the `--examples` smallest. One that has any embedded code or base
class is not counted. Beside ANTLR, each example also has one word or mark deleted, doubled or swapped.
"""

import logging
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from common import arguments, header, row

import gramloom
from gramloom.formats.grammars.antlr_syntax import parse_antlr
from gramloom.formats.text import read_raw_text

VERDICTS = Path(__file__).parents[1] / "tests" / "reference" / "Verdicts.java"
NOT_EXAMPLES = (".tree", ".errors", ".md", ".trq", ".sh")


def setting(folder, *tags):
    text = "".join(path.read_text() for name in ("desc.xml", "pom.xml") if (path := folder / name).exists())
    text = re.sub(r"<!--.*?-->", "", text, flags=re.DOTALL)
    return next((found[1] for tag in tags if (found := re.search(rf"<{tag}>\s*(\S+?)\s*</", text))), None)


def examples(folder, most):
    given = setting(folder, "inputs") or "examples"
    paths = folder.glob(given) if "*" in given else (folder / given).rglob("*")
    usable = [
        path
        for path in paths
        if path.is_file()
        and path.suffix not in NOT_EXAMPLES
        and not path.name.startswith(".")
        and not Path(f"{path}.errors").exists()  # it is meant to fail
    ]
    return sorted(usable, key=lambda path: (path.stat().st_size, path))[:most]


def main_file(folder):
    """The file of the parser, or None if there is code."""
    files = {
        path: parse_antlr(path.read_text("utf-8", "replace"), str(path))
        for path in sorted(folder.glob("*.g4"))
    }
    if any(file.code or "superClass" in file.options for file in files.values()):
        return None
    imported = {name for file in files.values() for name in file.imports}
    parsers = [path for path, file in files.items() if file.kind != "lexer" and path.stem not in imported]
    named = setting(folder, "grammar-name", "grammarName")
    return next(
        (path for path in parsers if path.stem in (named, f"{named}Parser")), parsers[0] if parsers else None
    )


def damaged(text, rng):
    pieces = re.findall(r"\w+|\s+|.", text)
    at = rng.choice([at for at, piece in enumerate(pieces) if not piece.isspace()] or [0])
    pieces[at : at + 1] = rng.choice([[], pieces[at : at + 1] * 2, [rng.choice(pieces or [""])]])
    return "".join(pieces)


def beside_antlr(cases):
    header("grammar", "damaged examples", "same verdict", "samples", "that ANTLR accepts")
    rng, totals = random.Random(0), Counter()
    for path, parser, texts in cases:
        broken = [damaged(rng.choice(texts), rng) for _ in range(100)]
        drawn = gramloom.sample(parser.grammar, 100)
        with tempfile.TemporaryDirectory() as scratch:
            listing = Path(scratch, "texts.hex")
            listing.write_text("".join(f"{text.encode().hex()}\n" for text in broken + drawn))
            command = [
                "java",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                options.jar,
                VERDICTS,
                path,
                parser.grammar.start,
                listing,
            ]
            theirs = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-1]
        same = sum(int(verdict) == ours for verdict, ours in zip(theirs, parser.accepts_all(broken, 1)))
        counts = {
            "broken": len(broken),
            "same": same,
            "drawn": len(drawn),
            "taken": theirs[len(broken) :].count("1"),
        }
        row(path.parent.name, *counts.values())
        totals.update(counts)
    row("all", *totals.values())


def main():
    passed, failed = [], 0
    header("grammar that fails", "cause")
    for folder in sorted(path.parent for path in options.data.rglob("desc.xml")):
        name, began = folder.relative_to(options.data), time.process_time()
        if options.only and str(name) not in options.only:
            continue
        try:
            paths = examples(folder, options.examples)
            path = main_file(folder) if paths else None
            if path is None:
                continue
            grammar = gramloom.load_grammar(path, start=setting(folder, "entry-point"))
            parser, texts = gramloom.Parser(grammar, step_limit=300_000_000), [*map(read_raw_text, paths)]
            rejected = [at for at, valid in enumerate(parser.accepts_all(texts, 1)) if not valid]
            if not rejected:
                passed.append((path, parser, texts))
                continue
            try:
                parser.parse(texts[rejected[0]])
            except gramloom.ParseError as error:
                cause = f"{len(rejected)} of {len(texts)}; {paths[rejected[0]].name}: {str(error).splitlines()[0]}"
        except gramloom.GramloomError as error:
            cause = error.message
        failed += 1
        row(name, f"{cause:.130} ({time.process_time() - began:.0f} s)")
    print(f"\n{len(passed)} of {len(passed) + failed} grammars with no code accept their examples")
    if options.jar:
        beside_antlr(random.Random(0).sample(passed, min(20, len(passed))))


if __name__ == "__main__":
    command_line = arguments(__doc__, data=True)
    command_line.add_argument("--examples", type=int, default=20, help="how many of each grammar, at most")
    command_line.add_argument("--only", nargs="*", help="the folders of the grammars to try")
    command_line.add_argument("--jar", help="ANTLR's complete jar, to compare twenty grammars with it")
    options = command_line.parse_args()
    logging.disable(logging.WARNING)
    main()
