import enum
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from gramloom.runtime.user_code.functions import wrapped
from gramloom.runtime.user_code.verdicts import NOISE, Convention, kind_of_result
from gramloom.runtime.user_code.workers import Workers

match = re.compile(r"<[0-9]*>").fullmatch
Status = enum.Enum("Status", "good bad")


def verdicts(function, examples, texts):
    with Workers(wrapped(function, kind_of_result)) as workers:
        convention = Convention.inferred(workers.map(examples), workers.call(NOISE))
        return list(map(convention.accepts, workers.map(texts)))


def validate(text):
    match(text).group()


def after_raising(function):
    """Noise raises, so only later does the function's other way of rejecting show."""
    return lambda text: function(text[text.index("<", 0, 1) :])


class Result:
    def __init__(self, good):
        self.good = good

    def __bool__(self):
        return self.good


STYLES = {
    "match": match,
    "bool": lambda text: bool(match(text)),
    "raises": validate,
    "False or match": lambda text: text.startswith("<") and match(text),
    "empty or match": lambda text: text and match(text),
    "True or None": lambda text: True if match(text) else None,
    "None or False": lambda text: None if match(text) else False,
    "None or message": lambda text: None if match(text) else "no brackets",
    "True or message": lambda text: bool(match(text)) or "no brackets",
    "errors": lambda text: [] if match(text) else ["no brackets"],
    "exit status": lambda text: 0 if match(text) else len(text) + 1,
    "1 or 0": lambda text: int(bool(match(text))),
    "pair": lambda text: (bool(match(text)), "checked"),
    "NumPy": lambda text: np.bool_(bool(match(text))),
    "result": lambda text: Result(bool(match(text))),
    "process": lambda text: subprocess.CompletedProcess([], int(not match(text))),
    "lazy errors": lambda text: (error for error in ["no brackets"] if not match(text)),
    "lazy parser": lambda text: (match(text).group() for _ in range(2)),
    "exit": lambda text: sys.exit(not match(text)),
    "exception": lambda text: match(text) or ValueError(),
}
UNLESS_RAISING = {
    "findall": lambda text: re.findall(r"^<[0-9]*>$", text),
    "word": lambda text: "ok" if match(text) else f"error in {text}",
    "enum": lambda text: Status.good if match(text) else Status.bad,
    "data or message": lambda text: [text] if match(text) else "no brackets",
}


@pytest.mark.parametrize(
    "function",
    [*STYLES.values(), *map(after_raising, STYLES.values()), *UNLESS_RAISING.values()],
    ids=[*STYLES, *(f"{name}, raising" for name in STYLES), *UNLESS_RAISING],
)
def test_each_style_gives_the_same_verdicts(function):
    texts = ["<7>", "<>", "<7", "<a>", "", "null", "false"]
    assert verdicts(function, ["<1>", "<23>", "<456>"], texts) == [True, True] + [False] * 5


def test_a_parser_may_return_any_value():
    texts = ["null", " false", "0", "[]", '""', "true", "1", '"a"', "nul"]
    assert verdicts(json.loads, ["[1]", '{"a": 2}'], texts) == [True] * 8 + [False]
    assert verdicts(int, ["12", "7"], ["0", "1", "x"]) == [True, True, False]
    assert verdicts(ElementTree.fromstring, ["<a><b/></a>"], ["<a/>", "<a"]) == [True, False]


def test_none_after_parsing_is_a_rejection():
    def only_lists(text):
        value = json.loads(text)
        return value if isinstance(value, list) else None

    assert verdicts(only_lists, ["[1]", "[2, 3]"], ["[]", "{}", "7"]) == [True, False, False]
