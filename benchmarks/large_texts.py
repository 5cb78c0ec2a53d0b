"""Verdicts and trees of large JSON, Lua and Python texts, beside tree-sitter. Needs the `peers` extra.

The folder has real files in json/, lua/ and python/. Those that the grammar accepts are joined, and repeated to each
size. Python's grammar is the one that Lark ships. Memory is the growth of a fresh process, the text left out.
Each parser first reads 1 MB, which makes its lexer's automaton and its LR table.
"""

import importlib
import itertools
import logging
import multiprocessing
from importlib import resources
from pathlib import Path

import tree_sitter
from common import arguments, cpu_seconds, header, row

import gramloom

GRAMMARS = Path(__file__).with_name("grammars")
JOINED = {"json": ("[", "{},", "0]"), "lua": ("", "do\n{}\nend\n", ""), "python": ("", "{}\n", "")}


def parser_of(language):
    if language == "python":
        path = resources.files("lark") / "grammars" / "python.lark"
        return gramloom.Parser(gramloom.load_grammar(str(path), start="file_input"))
    return gramloom.Parser(gramloom.load_grammar(GRAMMARS / f"{language}.gram"))


def joined(language, pieces, size):
    first, _, last = JOINED[language]
    chosen, total, supply = [], 0, itertools.cycle(piece for piece in pieces if len(piece) <= size / 2)
    while total < size:
        chosen.append(next(supply))
        total += len(chosen[-1])
    return first + "".join(chosen) + last


def seconds(work, text):
    return cpu_seconds(lambda: work(text) is None, min(100, 2 + 5_000_000 // len(text)))[0]


def peak_bytes(reset=False):
    if reset:
        Path("/proc/self/clear_refs").write_text("5")
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def growth(language, pieces, size, method):
    work, text = getattr(parser_of(language), method), joined(language, pieces, size)
    work(joined(language, pieces, 1_000_000))
    before = peak_bytes(reset=True)
    work(text)
    return (peak_bytes() - before) / len(text)


def main():
    header("language", "bytes", "tree-sitter MB/s", "verdict", "tree", "bytes a byte: verdict", "tree")
    for language in options.only or JOINED:
        parser, (first, form, last) = parser_of(language), JOINED[language]
        paths = sorted(path for path in (options.data / language).rglob("*") if path.is_file())
        pieces = [form.format(path.read_text("utf-8", "replace")) for path in paths]
        pieces = [piece for piece in pieces if parser.accepts(first + piece + last)]
        peer = tree_sitter.Parser(
            tree_sitter.Language(importlib.import_module(f"tree_sitter_{language}").language())
        )
        parser.accepts(joined(language, pieces, 1_000_000))
        for size in [10_000, 1_000_000] if options.quick else [10_000, 1_000_000, 50_000_000]:
            text = joined(language, pieces, size)
            data = text.encode()
            theirs, ours = (
                seconds(peer.parse, data),
                [seconds(parser.accepts, text), seconds(parser.parse, text)],
            )
            memory = ["", ""]
            if size > 10_000_000:
                with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                    memory = [
                        f"{pool.apply(growth, (language, pieces, size, name)):.1f}"
                        for name in ("accepts", "parse")
                    ]
            shares = (f"{own / theirs:.2f}" for own in ours)
            row(
                f"{language}, {len(pieces)} of {len(paths)} files",
                f"{len(data):,}",
                f"{len(data) / theirs / 1e6:.1f}",
                *shares,
                *memory,
            )


if __name__ == "__main__":
    command_line = arguments(__doc__, data=True)
    command_line.add_argument("--only", nargs="*", choices=list(JOINED))
    options = command_line.parse_args()
    logging.disable(logging.WARNING)
    main()
