"""Program synthesis: fitness from a file of inputs and the outputs that a Python program must give for them."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from gramloom.errors import GramloomError, Place
from gramloom.evolution.evaluators import harness
from gramloom.evolution.evaluators.callbacks import FunctionFitness
from gramloom.evolution.evaluators.harness import Cases
from gramloom.formats.checkpoint import fingerprint
from gramloom.formats.tables.columns import TRUTHS, Column, read_columns
from gramloom.formats.tables.table import SUFFIXES, read_table, split_table_name
from gramloom.formats.text import PathLike, lines_of, read_text, source_name, suffix
from gramloom.runtime.user_code.functions import FileFunction, wrapped

TIMEOUT = 1.0  # seconds for all cases. Evolved programs are short, and many never end
_OUTPUT_NAME = re.compile(r"(?i)(out(put)?|res(ult)?|expected)_?\d*")


class CaseFitness(FunctionFitness):
    """How far a Python program is from giving the right outputs. It is 0 if all are right.

    A program is an expression, or statements that set `res0`, `res1` and so on. It reads `in0`, `in1` and so on.
    Names that the file gives to inputs and outputs work too. Programs run in worker processes, in a scratch
    folder, which is no sandbox: search only a grammar that you trust.

    Args:
        cases: A table, JSON Lines or a file of PonyGE2's program synthesis suite; or pairs of a list of inputs and
            a list of outputs.
        target: The name of the output. By default those named like `output1` or `res0`, or else the last.
        timeout: Seconds that a program may take for all cases.
    """

    defaults = {"population": 1000, "generations": 300, "selection": "lexicase", "max_size": 150}  # noqa: RUF012
    ideal = 0.0
    failures_are_usual = True

    def __init__(
        self,
        cases: PathLike | Iterable[tuple[Sequence[Any], Sequence[Any]]],
        target: str | None = None,
        *,
        timeout: float = TIMEOUT,
    ) -> None:
        if isinstance(cases, str) or not isinstance(cases, Iterable):
            self._cases = _checked(_read(cases, target), Place(source_name(cases)))
        else:
            pairs = list(cases)
            self._cases = _checked(
                Cases([given for given, _ in pairs], [wanted for _, wanted in pairs]), Place()
            )
        compiler = FileFunction(f"{harness.__file__}:compiled")
        super().__init__(wrapped(compiler, partial(harness.errors, self._cases)), timeout=timeout)

    def wrong_cases(self, program: str) -> int:
        """How many cases a finished program gets wrong, as on a file of tests. It runs in this process."""
        return sum(map(bool, harness.errors(self._cases, harness.compiled, program)))

    def identity(self) -> dict[str, Any]:
        return {"the fitness": "cases", "the file of cases": fingerprint(*self._cases)}


def _read(path: PathLike, target: str | None) -> Cases:
    source = source_name(path)
    if suffix(split_table_name(path)[0]) in SUFFIXES:
        columns = read_columns(read_table(path, target))
        return _named([each.name for each in columns], list(zip(*map(_values, columns))), target, source)
    text = read_text(path)
    if text.lstrip().startswith("inval"):
        try:
            statements: list[Any] = ast.parse(text).body
            lists = {each.targets[0].id: ast.literal_eval(each.value) for each in statements}
            return Cases(lists["inval"], lists["outval"])
        except (SyntaxError, ValueError, AttributeError, KeyError, RecursionError) as error:
            message = (
                "is not two lists of plain values; write `inval = [[...], ...]` and `outval = [[...], ...]`"
            )
            raise GramloomError(message, Place(source, getattr(error, "lineno", 0) or 0)) from None
    rows: list[dict[str, Any]] = []
    for number, line in enumerate(lines_of(text), 1):
        if line.strip():
            try:
                rows.append(json.loads(line))
                fits = rows[-1].keys() == rows[0].keys()
            except (ValueError, AttributeError, RecursionError):
                fits = False
            if not fits:
                advice = (
                    'give each line the same keys, as in {"input1": 3, "output1": 9}, or give a .csv file'
                )
                raise GramloomError(f"is not a case; {advice}", Place(source, number))
    names = list(rows[0]) if rows else []
    return _named(names, [[row[name] for name in names] for row in rows], target, source)


def _named(names: list[str], rows: Sequence[Sequence[Any]], target: str | None, source: str) -> Cases:
    if target is not None and target not in names:
        raise GramloomError(f"has no {target!r}; use {', '.join(names)}", Place(source))
    outputs = [target] if target else list(filter(_OUTPUT_NAME.fullmatch, names)) or names[-1:]
    inputs = [name for name in names if name not in outputs]
    given, wanted = (
        [[row[names.index(name)] for name in part] for row in rows] for part in (inputs, outputs)
    )
    return Cases(given, wanted, inputs, outputs)


def _values(column: Column) -> list[Any]:
    """Whole numbers, other numbers, truth values or lists, if every cell is one; otherwise the texts as they are."""
    if column.kind == "number" and column.numbers is not None and None not in column.texts:
        if all(re.fullmatch(r"\s*[-+]?\d+\s*", cell) for cell in column.written):
            return list(map(int, column.written))
        return column.numbers.tolist()
    if all(cell.strip().casefold() in TRUTHS for cell in column.written):
        return [bool(TRUTHS[cell.strip().casefold()]) for cell in column.written]
    try:
        if all(cell.lstrip().startswith("[") for cell in column.written):
            return [ast.literal_eval(cell.strip()) for cell in column.written]
    except (SyntaxError, ValueError, RecursionError):
        pass
    return column.written


def _checked(cases: Cases, place: Place) -> Cases:
    for rows in cases.inputs, cases.outputs:
        if not isinstance(rows, list) or not all(isinstance(row, list | tuple) for row in rows):
            raise GramloomError("give each case a list of inputs and a list of outputs", place)
        if len(set(map(len, rows))) != 1 or len(rows) != len(cases.inputs) or not rows[0]:
            raise GramloomError(
                "give one case or more, each with as many inputs and outputs as the first", place
            )
    return cases
