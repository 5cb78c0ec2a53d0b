"""`reduce` beside Shrink Ray and picire, on twenty real files in which a planted fault shows.

FILES has json, svg and python, each with a folder `test`. GRAMMARS has json.gram and so on, learned from other files.
Every tool asks the same test, one call at a time, and repeats of a text are not counted.
"""

import ast
import json
import os
import shlex
import statistics
import tempfile
import threading
import warnings
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from xml.etree import ElementTree

from common import arguments, header, row

import gramloom
from gramloom.runtime.user_code.children import Children

MOST_TESTS = 2_000  # after which a peer is stopped
# Each call has a pipe of its own for the answer, so one that is killed holds up no other.
SCRIPT = """#!/bin/sh
[ -p {folder}/$$ ] || mkfifo {folder}/$$
exec 3<> {folder}/$$
echo "$$ $(realpath "$1")" > {folder}/asked
read status <&3
exit $status
"""


def values(value):
    yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from values(item)


def in_json(condition):
    return "json", lambda text: any(map(condition, values(json.loads(text))))


def in_svg(condition):
    return "svg", lambda text: any(map(condition, ElementTree.fromstring(text).iter()))


def in_python(*path):
    """A node of each type, inside one of the type before."""

    def holds(node, path):
        inner = (each for each in ast.walk(node) if each is not node and type(each).__name__ == path[0])
        return any(not path[1:] or holds(each, path[1:]) for each in inner)

    return "python", lambda text: holds(ast.parse(text), path)


def has(value, key, kind):
    return isinstance(value, dict) and isinstance(value.get(key), kind)


FAULTS = {
    "a list of three": in_json(lambda v: isinstance(v, list) and len(v) >= 3),
    "a path with a fill": in_svg(lambda e: e.tag.endswith("path") and "fill" in e.attrib),
    "an if in a for": in_python("For", "If"),
    "scripts with a test": in_json(lambda v: has(v, "scripts", dict) and "test" in v["scripts"]),
    "a group in a group": in_svg(
        lambda e: e.tag[-1:] == "g" and any(c.tag[-1:] == "g" and len(c) for c in e)
    ),
    "a keyword in a return": in_python("Return", "keyword"),
    "a name and a version": in_json(lambda v: has(v, "name", str) and has(v, "version", str)),
    "four children": in_svg(lambda e: len(e) >= 4),
    "a raise in a method": in_python("ClassDef", "FunctionDef", "Raise"),
    "a number": in_json(lambda v: type(v) is int and v > 9),
    "a closed path": in_svg(lambda e: e.get("d", "").endswith("z")),
    "a comprehension": in_python("FunctionDef", "ListComp"),
    "an object in a list": in_json(
        lambda v: isinstance(v, list) and any(isinstance(x, dict) and x for x in v)
    ),
    "five attributes": in_svg(lambda e: len(e.attrib) >= 5),
    "a call in a handler": in_python("ExceptHandler", "Call"),
    "a URL": in_json(lambda v: isinstance(v, str) and "://" in v),
    "a width and a height": in_svg(lambda e: {"width", "height"} <= set(e.attrib)),
    "a slice in a while": in_python("While", "Subscript"),
    "a flag two deep": in_json(
        lambda v: isinstance(v, dict) and any(isinstance(x, dict) and True in x.values() for x in v.values())
    ),
    "a lambda": in_python("Call", "Lambda"),
}


class Test:
    def __init__(self, condition):
        self.condition, self.verdicts = condition, {}

    def __call__(self, text):
        if text not in self.verdicts:
            try:
                self.verdicts[text] = bool(self.condition(text))
            except Exception:
                self.verdicts[text] = False
        return self.verdicts[text]

    def figures(self):
        shortest = min(
            len(text.encode("utf-8", "surrogateescape")) for text, holds in self.verdicts.items() if holds
        )
        return shortest, len(self.verdicts)


def run_peer(line, text, test):
    """Its test is a script that hands each file to this process. The name .txt keeps Shrink Ray from downloading."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        asked, script = folder / "asked", folder / "test.sh"
        os.mkfifo(asked)
        script.write_text(SCRIPT.format(folder=folder))
        script.chmod(0o755)
        (folder / "input.txt").write_bytes(text.encode())

        words = shlex.split(line.format(test=script, file=folder / "input.txt"))
        with Children() as children, os.fdopen(os.open(asked, os.O_RDWR)) as calls:
            peer = children.start(words, cwd=folder, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)

            def serve():
                while len(test.verdicts) < MOST_TESTS and (call := calls.readline().split(maxsplit=1)):
                    with suppress(OSError):  # Shrink Ray kills a test whose answer it no longer needs
                        holds = test(Path(call[1][:-1]).read_bytes().decode("utf-8", "surrogateescape"))
                        with os.fdopen(os.open(folder / call[0], os.O_WRONLY | os.O_NONBLOCK), "w") as answer:
                            answer.write("0\n" if holds else "1\n")
                children.end(peer)

            server = threading.Thread(target=serve, daemon=True)
            server.start()
            peer.wait()
            asked.write_text("\n")
            server.join()
            assert len(test.verdicts) > 1, f"{words[0]} failed to start reducing"


def main():
    parser = arguments(__doc__)
    parser.add_argument("files", type=Path)
    parser.add_argument("grammars", type=Path)
    parser.add_argument("--peers", type=Path, help="a folder with the commands shrinkray and picire")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    os.environ["SHRINKRAY_LLM"] = "0"  # or Shrink Ray 26.7 downloads a language model
    peers = {
        "Shrink Ray": "shrinkray {test} {file} --parallelism 1 --ui basic --no-history --formatter none"
        " --input-type arg --timeout 60 --no-restart",  # a restart spends minutes on texts that it never tests
        "picire": "picire --test {test} -i {file} -a both --cache content --encoding utf-8 -q",
    }
    peers = {name: f"{options.peers}/{line}" for name, line in peers.items() if options.peers}
    header("fault", "bytes", "parses", *(f"{name}: bytes, tests" for name in ["gramloom", *peers]))
    results = []
    for name, (kind, condition) in list(FAULTS.items())[: 5 if options.quick else None]:
        grammar = gramloom.load_grammar(options.grammars / f"{kind}.gram")
        texts = (path.read_bytes().decode() for path in sorted((options.files / kind / "test").iterdir()))
        failing = [text for text in texts if 2_000 <= len(text) <= 50_000 and Test(condition)(text)]
        if not failing:
            row(name, "no file shows it")
            continue
        text, tests = failing[len(results) % len(failing)], [Test(condition) for _ in range(1 + len(peers))]
        gramloom.reduce(grammar, text, tests[0])
        for line, test in zip(peers.values(), tests[1:]):
            run_peer(line, text, test)
        results.append([test.figures() for test in tests])
        row(
            name,
            len(text),
            gramloom.Parser(grammar).accepts(text),
            *(f"{size}, {calls}" for size, calls in results[-1]),
        )
    row(
        "median",
        "",
        "",
        *(", ".join(f"{statistics.median(each):g}" for each in zip(*tool)) for tool in zip(*results)),
    )


if __name__ == "__main__":
    main()
