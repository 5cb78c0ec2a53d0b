"""Grammar-learning problems of known difficulty, after the Omphalos competition, and their scoring."""

from gramloom.omphalos.brute_force_learner import BruteForced, brute_force, second_set
from gramloom.omphalos.characteristic import CharacteristicSet, Complexity, characteristic_set, complexity
from gramloom.omphalos.lr1 import is_lr1
from gramloom.omphalos.problems import Problem, make
from gramloom.omphalos.recipes import PRESETS, Recipe
from gramloom.omphalos.scoring import Score, Standing, load_labels, rank, rank_folders, score
from gramloom.omphalos.textbook import TEXTBOOK, textbook

__all__ = [
    "PRESETS",
    "TEXTBOOK",
    "BruteForced",
    "CharacteristicSet",
    "Complexity",
    "Problem",
    "Recipe",
    "Score",
    "Standing",
    "brute_force",
    "characteristic_set",
    "complexity",
    "is_lr1",
    "load_labels",
    "make",
    "rank",
    "rank_folders",
    "score",
    "second_set",
    "textbook",
]
