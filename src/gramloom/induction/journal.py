"""A checkpoint of `learn`: what was costly to find out, so that a later run can retrace its steps quickly.

The search is deterministic, so the oracle's answers and the scores of moves are all the state that it needs.
"""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, Self

import numpy as np

from gramloom.errors import GramloomError
from gramloom.formats.checkpoint import Checkpoint, code_fingerprint, fingerprint
from gramloom.formats.text import PathLike
from gramloom.grammar.flat import offsets
from gramloom.runtime.budget import Budget
from gramloom.runtime.user_code.calls import Code
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.functions import FileFunction

_CODE = "the oracle's code"


class Journal:
    """Leaving its `with` block saves it. Retracing does not count towards the time limit.

    `description` is as for `Checkpoint`. An oracle's answers do not depend on it, so with an oracle it may change,
    as when examples are added, and then only the scores are dropped.
    """

    def __init__(
        self, path: PathLike, description: Mapping[str, Any], oracle: Code | None, budget: Budget
    ) -> None:
        checkpoint = Checkpoint(path, "learn", {**description, "the oracle": _name(oracle)})
        self._checkpoint, self._budget = checkpoint, budget
        self._oracle = fingerprint() if oracle is None else code_fingerprint(oracle)
        self.answers: dict[str, bool] = {}
        self._scores: dict[str, np.ndarray] = {}
        if saved := checkpoint.load(only=None if oracle is None else ["the oracle"]):
            try:
                self.answers = {str(text): bool(verdict) for text, verdict in saved.state["answers"]}
                rows = (saved.arrays["scores"][begin:end] for begin, end in pairwise(saved.arrays["starts"]))
                self._scores = {} if checkpoint.changed else dict(zip(saved.state["keys"], rows, strict=True))
            except (KeyError, TypeError, ValueError):
                raise checkpoint.damaged() from None
            # Version 0.1.0 did not record it.
            checkpoint.require_same({_CODE: saved.state.get(_CODE, self._oracle)}, {_CODE: self._oracle})
        self._ahead, self._outdated = set(self._scores), False

    def outdated(self, evidence: str) -> GramloomError:
        """The error for saved answers that the oracle no longer gives. The file is then left as it is."""
        self._outdated = True
        return self._checkpoint.refusal(f"no longer holds: {evidence}", "undo what changed, or ")

    def add(self, text: str, verdict: bool) -> None:
        self.answers[text] = verdict
        self._save_if_due()

    def scores(self, key: str, work_out: Callable[[], list[float]]) -> list[float]:
        if key in self._ahead:
            self._ahead.remove(key)
            self._budget.restart_clock()
        if key not in self._scores:
            self._scores[key] = np.array(work_out(), np.float64)
            self._save_if_due()
        return self._scores[key].tolist()

    def _save_if_due(self) -> None:
        if self._checkpoint.due:
            self._save()

    def _save(self) -> None:
        rows = list(self._scores.values())
        state = {
            "answers": list(self.answers.items()),
            "keys": list(self._scores),
            _CODE: self._oracle,
        }
        self._checkpoint.save(
            state, {"scores": np.concatenate([[], *rows]), "starts": offsets(map(len, rows))}
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if (self.answers or self._scores) and not self._outdated:
            self._save()


def _name(oracle: Code | None) -> str | None:
    if isinstance(oracle, Command | FileFunction):
        return str(oracle)
    return None if oracle is None else getattr(oracle, "__qualname__", type(oracle).__name__)
