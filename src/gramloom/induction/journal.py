"""A checkpoint of `learn`: what was costly to find out, so that a later run can retrace its steps quickly.

The search is deterministic, so the oracle's answers and the scores of moves are all the state that it needs.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Self

import numpy as np

from gramloom.formats.checkpoint import Checkpoint
from gramloom.grammar.flat import offsets
from gramloom.runtime.budget import Budget

_CODE = "the oracle's code"


class Journal:
    """Leaving its `with` block saves it. Retracing does not count towards the time limit."""

    def __init__(self, checkpoint: Checkpoint, budget: Budget, oracle: str) -> None:
        """`oracle` is a fingerprint of the oracle's code."""
        self._checkpoint, self._budget, self._oracle = checkpoint, budget, oracle
        self.answers: dict[str, bool] = {}
        self.false_is_a_value = False  # of the oracle, which saved answers cannot show
        self._scores: dict[str, np.ndarray] = {}
        if saved := checkpoint.load():
            try:
                self.answers = {str(text): bool(verdict) for text, verdict in saved.state["answers"]}
                self.false_is_a_value = bool(saved.state["false is a value"])
                rows = (saved.arrays["scores"][begin:end] for begin, end in pairwise(saved.arrays["starts"]))
                self._scores = dict(zip(saved.state["keys"], rows, strict=True))
            except (KeyError, TypeError, ValueError):
                raise checkpoint.damaged() from None
            # Version 0.1.0 did not record it.
            checkpoint.require_same({_CODE: saved.state.get(_CODE, oracle)}, {_CODE: oracle})
        self._ahead = set(self._scores)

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
            "false is a value": self.false_is_a_value,
            _CODE: self._oracle,
        }
        self._checkpoint.save(
            state, {"scores": np.concatenate([[], *rows]), "starts": offsets(map(len, rows))}
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.answers or self._scores:
            self._save()
