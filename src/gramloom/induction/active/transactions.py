"""Edits of the hypothesis that are undone if they fail, so that they leave no half-made modules behind."""

from collections.abc import Callable
from typing import Any

from gramloom.induction.active.categories import Categories
from gramloom.induction.active.places import Places
from gramloom.induction.active.states import States

_CONTAINERS = (dict, list, set)


class Transactions:
    def __init__(self, places: Places, categories: Categories, states: States) -> None:
        self._places, self._categories, self._states = places, categories, states

    def attempt(self, edit: Callable[[], bool]) -> bool:
        """Whether the edit succeeds. It is undone if not, and if it is cut short."""
        hypothesis, categories = self._places.hypothesis, self._categories
        owners = [self._places, self._states, categories, *map(categories.of, hypothesis.mains)]
        saved = [(each, _fields(vars(each), depth=2)) for each in owners]
        saved += (
            (each, _fields(vars(each))) for each in [hypothesis, *hypothesis.modules, *hypothesis.states()]
        )
        succeeded = False
        try:
            return (succeeded := edit())
        finally:
            if not succeeded:
                for each, fields in saved:
                    vars(each).update(fields)
                hypothesis.rewrite_tables()


def _fields(fields: dict[Any, Any], depth: int = 1) -> dict[Any, Any]:
    """A copy, whose containers are copies too."""
    copied = {name: value.copy() if type(value) in _CONTAINERS else value for name, value in fields.items()}
    if depth > 1:
        copied |= {name: _fields(value) for name, value in fields.items() if type(value) is dict}
    return copied
