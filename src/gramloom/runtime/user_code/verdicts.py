"""Reads what an oracle returns as its author meant it.

Functions differ. A validator returns None and raises on an error, `re.fullmatch` returns a match or None, a linter
returns a list of errors, and `json.loads` returns what it has read, which may be None or False. What a function
returns for valid texts, and for noise, shows which kind it is.
"""

import numbers
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

from gramloom.runtime.user_code.commands import Finished
from gramloom.runtime.user_code.functions import run_to_end
from gramloom.runtime.user_code.outcomes import Failure

NOISE = "\x01)]\"?%'<{\\"  # a text that hardly any format allows

# The kinds of value, as a message names them. A text or a member of an enum is its own kind, in quotes.
_NONE, _TRUE, _FALSE, _ZERO, _ONE = "None", "True", "False", "0", "1"
_EMPTY, _DATA, _OBJECT, _EXCEPTION, _TEXT = "an empty value", "data", "an object", "an exception", "a text"
_SPELLED_NONE, _SPELLED_FALSE = "None, as the text spells", "False, as the text spells"

_NONE_WORDS, _FALSE_WORDS = {"null", "none", "nil", "~"}, {"false", "no", "off"}
_SOMETHING = frozenset({_TRUE, _ONE, _DATA, _OBJECT})
_NOTHING = frozenset({_NONE, _SPELLED_NONE, _ZERO, _EMPTY})


def kind_of_result(function: Callable[[Any], Any], text: str) -> str:
    """Call `function`, and return the kind of its value, which is far quicker to send than a parser's tree."""
    try:
        kind = _kind(run_to_end(function, text))
    except SystemExit as ending:  # as a program's main function may end
        if ending.code:
            raise
        return _NONE
    if kind == _NONE and len(text) < 20 and text.strip().lower() in _NONE_WORDS:
        return _SPELLED_NONE
    if kind == _FALSE and len(text) < 20 and text.strip().lower() in _FALSE_WORDS:
        return _SPELLED_FALSE
    return kind


def _kind(value: Any) -> str:
    if value is None:
        return _NONE
    if type(value) is tuple and len(value) == 2 and isinstance(value[0], bool):  # (valid, message)
        value = value[0]
    elif isinstance(value, subprocess.CompletedProcess):
        value = value.returncode == 0
    if isinstance(value, Enum):
        return repr(value.name)
    if isinstance(value, BaseException):
        return _EXCEPTION
    if isinstance(value, numbers.Number) and not isinstance(value, bool):
        return _ZERO if value == 0 else _ONE if value == 1 else _DATA
    if isinstance(value, str | bytes | list | tuple | dict | set):
        return _EMPTY if not value else repr(value[:60]) if isinstance(value, str) else _DATA
    # An XML element with no children is false.
    if hasattr(value, "__bool__") and not isinstance(value, Sized):
        return _TRUE if value else _FALSE
    return _OBJECT


def _general(kind: str) -> str:
    return _TEXT if kind[0] in "'\"" else kind


@dataclass(frozen=True)
class Convention:
    """The kinds of value by which a function accepts. A command accepts with exit status 0."""

    accepting: frozenset[str]

    def accepts(self, outcome: str | Finished | Failure) -> bool:
        if isinstance(outcome, str):
            return outcome in self.accepting or _general(outcome) in self.accepting
        return isinstance(outcome, Finished) and outcome.status == 0

    @classmethod
    def inferred(cls, for_valid: Sequence[Any], for_noise: Any) -> Self:
        """From the outcomes of `kind_of_result` for texts that are mostly valid, and for `NOISE`."""
        kinds = Counter(outcome for outcome in for_valid if isinstance(outcome, str))
        seen, noise = set(map(_general, kinds)), _general(for_noise) if isinstance(for_noise, str) else None
        usual = next((kind for kind, count in kinds.items() if 2 * count > kinds.total()), "")
        parses = bool(seen & {_DATA, _TEXT, _SPELLED_NONE, _SPELLED_FALSE})
        if usual == _TRUE or seen == {_ONE}:
            return cls(_SOMETHING)
        if usual == _NONE and (noise != _NONE or seen == {_NONE}):
            return cls(_NOTHING | {_TRUE})  # anything else is a complaint
        if usual in (_ZERO, _EMPTY) and (noise is not None or len(seen) == 1) and noise != usual:
            return cls(_NOTHING)  # an exit status, or a list of errors
        if usual and _general(usual) == noise == _TEXT and kinds[usual] > 1 and usual != for_noise:
            return cls(frozenset({usual}))  # a word such as "ok"
        accepting = set(_SOMETHING | {_TEXT})
        if noise is None or (parses and noise not in (_ZERO, _EMPTY)):
            accepting |= {_ZERO, _EMPTY}
        if noise is None and parses:
            accepting |= {_SPELLED_NONE, _SPELLED_FALSE}
        return cls(frozenset(accepting - ({noise} - seen)))

    @classmethod
    def guessed(cls, for_sentences: Sequence[Any], for_noise: Any) -> Self:
        """Like `inferred`, from texts of which any share may be invalid."""
        kinds = [kind for kind in for_sentences if isinstance(kind, str) and kind not in (for_noise, _FALSE)]
        return cls.inferred([kind for kind in kinds if kind in (_TRUE, _OBJECT)] or kinds, for_noise)


def explained(outcome: str | Finished | Failure) -> str:
    """An outcome in a few words, for a message."""
    if isinstance(outcome, Finished):
        said = (outcome.errors.strip() or outcome.output.strip()).rpartition("\n")[2][:200]
        return f"exit status {outcome.status}: {said}" if said else f"exit status {outcome.status}"
    return outcome.message if isinstance(outcome, Failure) else f"it returned {outcome}"
