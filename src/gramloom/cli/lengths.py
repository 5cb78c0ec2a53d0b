"""The `--length` option's value."""

import re

from gramloom.errors import GramloomError


def length_range(text: str | None) -> tuple[int, int] | None:
    """`A:B`, `:B` or one number, as an inclusive range."""
    if not text:
        return None
    if not (found := re.fullmatch(r"(?:(\d{0,18}):)?(\d{1,18})", text.strip())):
        raise GramloomError(f"--length is {text!r}; give a number, or a range such as 20:40")
    return int(found[2] if found[1] is None else found[1] or 0), int(found[2])
