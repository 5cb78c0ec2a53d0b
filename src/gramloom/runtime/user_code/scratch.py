"""Scratch folders, in which users' code runs so that generated input does not act on the user's own files.

This is no sandbox: code that is given an absolute path, or the network, can still use it.
"""

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError

ADVICE = "It runs in a scratch folder; if it needs this one, give --workdir=."

_DEPTH = ("run", "in", "here")  # so that ../../name is in the scratch folder too
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_CLASS_PATH_OPTIONS = {"-cp", "-classpath", "--class-path"}
_OPTION_AND_VALUE = re.compile(r"([\w.-]+=|-[A-Za-z](?=.*[./])|@)(.+)", re.DOTALL)
_SHELL_WORD = re.compile(r"""'[^']*'|"[^"]*"|[^\s'"|&;<>()]+""")


def checked_workdir(workdir: str | os.PathLike[str] | None) -> str | None:
    """The folder that the user names in place of a scratch folder, as an absolute path."""
    if workdir is not None and not Path(workdir).is_dir():
        raise GramloomError(f"the working folder {workdir} does not exist; name one that does")
    return None if workdir is None else str(Path(workdir).absolute())


def enter_scratch(root: Path) -> None:
    """Move this process to a folder under `root`. A file that Python then opens to read is copied there first."""
    home, folder = Path.cwd(), root.resolve().joinpath(*_DEPTH)
    folder.mkdir(parents=True)
    os.chdir(folder)

    def copy_on_read(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & (os.O_WRONLY | os.O_TRUNC):
            return
        with contextlib.suppress(OSError, ValueError):  # the opening itself then says what is wrong
            name = Path(os.fsdecode(arguments[0]))
            if name.is_absolute() or name.exists() or not (home / name).is_file():
                return
            if (copy := name.resolve()).is_relative_to(root.resolve()):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(home / name, copy)

    sys.addaudithook(copy_on_read)


def anchored(words: Sequence[str]) -> list[str]:
    """A command line whose relative paths are absolute, so that it means the same in any folder."""
    found = [str(Path(shutil.which(words[0]) or words[0]).absolute()) if "{}" not in words[0] else words[0]]
    in_shell = any(Path(word).name in _SHELLS for word in words)
    for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
        if before in _CLASS_PATH_OPTIONS:
            word = os.pathsep.join(str(Path(part).absolute()) for part in word.split(os.pathsep))
        elif in_shell and re.fullmatch("-[a-z]*c", before):
            word = _SHELL_WORD.sub(_anchored_in_script, word)
        elif before != "-m":  # Python's module, which `module_search_path` finds
            word = _anchored_word(word)
        found.append(word)
    return found


def module_search_path(words: Sequence[str]) -> dict[str, str]:
    """The environment in which Python finds the modules that it would find from the current folder."""
    folders = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    if re.search(r"\bpython[\w.]* (-\w+ )*-[mc] ", " ".join(words)):
        folders.insert(0, ".")
    absolute = os.pathsep.join(str(Path(folder).absolute()) for folder in folders)
    return {} if absolute == os.environ.get("PYTHONPATH", "") else {"PYTHONPATH": absolute}


def _anchored_word(word: str) -> str:
    if _is_relative_path(word):
        return str(Path(word).absolute()) + "/" * word.endswith("/")
    option = _OPTION_AND_VALUE.fullmatch(word)
    return option[1] + _anchored_word(option[2]) if option else word


def _anchored_in_script(match: re.Match[str]) -> str:
    """In a shell's script, a word with no dot or slash is more likely a program than a file."""
    word = match[0].strip("'\"")
    path = _anchored_word(word) if re.search("[./]", word) and not re.search("[$*?]", word) else word
    return match[0] if path == word else shlex.quote(path)


def _is_relative_path(word: str) -> bool:
    """Whether it names something that exists, or a new file in a folder that does. In `jq .` the dot is no path."""
    if not word.strip(".") or "{}" in word or Path(word).anchor:
        return False
    folder = word.rpartition("/")[0]
    return os.path.lexists(word) or (os.path.isdir(folder) and bool(Path(word).suffix))  # noqa: PTH112
