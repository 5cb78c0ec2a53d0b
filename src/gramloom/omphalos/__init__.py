"""Grammar-learning problems of known difficulty, after the Omphalos competition, and their scoring."""

from gramloom.omphalos.characteristic import CharacteristicSet, Complexity, characteristic_set, complexity
from gramloom.omphalos.determinism import is_lr1
from gramloom.omphalos.problems import Problem, make
from gramloom.omphalos.recipes import PRESETS, Recipe
from gramloom.omphalos.textbook import TEXTBOOK, textbook

__all__ = [
    "PRESETS",
    "TEXTBOOK",
    "CharacteristicSet",
    "Complexity",
    "Problem",
    "Recipe",
    "characteristic_set",
    "complexity",
    "is_lr1",
    "make",
    "textbook",
]
