"""A dictionary from the constants in a Python target's source, as AFL++ makes one from a program's comparisons.

It has the keywords and keys that the target knows and no seed shows.
"""

import ast
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from gramloom.runtime.user_code.functions import run_to_end

_OWN_FOLDER = str(Path(__file__).parents[1])
_LONGEST, _MOST_SPACES = 24, 2  # a string with more is a message or a docstring


def target_words(function: Callable[[str], Any], text: str) -> list[str]:
    """The short strings and the integers in each Python file that `function(text)` runs, for `Mutator.add_words`.

    Those of the functions that ran come first. It is called twice, as the first call may import much that has nothing
    to do with its input. Its exceptions are ignored. Under a profiler, there are no words.
    """
    if sys.getprofile():
        return []
    ran: dict[CodeType, None] = {}

    def note(frame: FrameType, *_: object) -> None:
        ran[frame.f_code] = None

    for profile in (None, note):
        with suppress(Exception, SystemExit):
            try:
                sys.setprofile(profile)
                run_to_end(function, text)
            finally:
                sys.setprofile(None)
    files = dict.fromkeys(code.co_filename for code in ran if not code.co_filename.startswith(_OWN_FOLDER))
    lines = {(code.co_filename, line) for code in ran for _, _, line in code.co_lines()}
    found = [((file, line) not in lines, word) for file in files for line, word in _words_in(file)]
    return list(dict.fromkeys(word for _, word in sorted(found, key=lambda pair: pair[0])))


@cache
def _words_in(file: str) -> list[tuple[int, str]]:
    """Each with its line, in the order of the source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(Path(file).read_bytes()))
    except (OSError, SyntaxError, ValueError, RecursionError):  # typed at a prompt, frozen, or changed since
        return []
    constants = sorted(
        (node.lineno, node.col_offset, str(value))
        for node in nodes
        if isinstance(node, ast.Constant)
        and (type(value := node.value) is str or (type(value) is int and value < 10**_LONGEST))
    )
    return [
        (line, word.encode("utf-8", "replace").decode())
        for line, _, word in constants
        if 0 < len(word) <= _LONGEST and word.count(" ") <= _MOST_SPACES
    ]
