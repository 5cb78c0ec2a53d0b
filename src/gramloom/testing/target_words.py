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
from types import FrameType
from typing import Any

from gramloom.runtime.user_code.functions import run_to_end

_OWN_FOLDER = str(Path(__file__).parents[1])
_LONGEST, _MOST_SPACES = 24, 2  # a string with more is a message or a docstring


def target_words(function: Callable[[str], Any], text: str) -> list[str]:
    """The short strings and the integers in each Python file that `function(text)` runs, for `Mutator.add_words`.

    It is called twice, as the first call may import much that has nothing to do with its input. Its exceptions are
    ignored. Under a profiler, there are no words.
    """
    if sys.getprofile():
        return []
    files: dict[str, None] = {}

    def note(frame: FrameType, *_: object) -> None:
        files[frame.f_code.co_filename] = None

    for profile in (None, note):
        with suppress(Exception, SystemExit):
            try:
                sys.setprofile(profile)
                run_to_end(function, text)
            finally:
                sys.setprofile(None)
    others = (file for file in files if not file.startswith(_OWN_FOLDER))
    return list(dict.fromkeys(word for file in others for word in _words_in(file)))


@cache
def _words_in(file: str) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(Path(file).read_bytes()))
    except (OSError, SyntaxError, ValueError, RecursionError):  # typed at a prompt, frozen, or changed since
        return []
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    words = (str(v) for v in values if type(v) is str or (type(v) is int and v < 10**_LONGEST))
    short = (word for word in words if 0 < len(word) <= _LONGEST and word.count(" ") <= _MOST_SPACES)
    return [word.encode("utf-8", "replace").decode() for word in short]
