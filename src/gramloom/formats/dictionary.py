"""A list of keywords and operators: plain words, or the lines of a dictionary for AFL++ and libFuzzer."""

import re

from gramloom.formats.text import PathLike, lines_of, read_text

_ENTRY = re.compile(r'(?:[\w@]+\s*=\s*)?"(.+)"')
_ESCAPE = re.compile(r"\\(x[0-9A-Fa-f]{2}|.)")


def read_dictionary(path: PathLike) -> list[str]:
    """A line that begins with `# ` is a comment."""
    words: list[str] = []
    for line in map(str.strip, lines_of(read_text(path))):
        if entry := _ENTRY.fullmatch(line):
            words += _ESCAPE.sub(_unescaped, entry[1]).split()
        elif not line.startswith("# "):
            words += line.split()
    return list(dict.fromkeys(words))


def _unescaped(escape: re.Match[str]) -> str:
    return escape[1] if len(escape[1]) == 1 else chr(int(escape[1][1:], 16))
