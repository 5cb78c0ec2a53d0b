"""What a problem is to be like, and the presets."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from gramloom.errors import GramloomError, LimitError

CORE_RULES = 3  # the rules that make a language non-deterministic
MAX_COMPLEXITY = 1e14

# The least and the most of each count.
_BOUNDS = {
    "terminals": (2, 2_000),
    "nonterminals": (1, 250),
    "rules": (2, 1_000),
    "longest_body": (3, 30),
    "positives": (1, 100_000),
    "longest": (1, 1_000),
    "support": (1, 100),
    "test_size": (2, 200_000),
}


@dataclass(frozen=True)
class Recipe:
    """The options of a generated problem. What is left as None is chosen to suit the rest.

    Args:
        terminals: The size of the alphabet.
        nonterminals: How many non-terminals the target has.
        rules: How many rules it has.
        complexity: The least and the most log2 complexity of the characteristic set.
        longest_body: The most symbols in a rule.
        deterministic: Whether the target is LR(1).
        labelled: Whether the training set has negatives.
        negatives: Near misses, or the competition's random strings.
        skewed: Whether rules have uneven weights. Otherwise the derivations of a length are equally likely.
        positives: Training positives. By default the training set is 10 to 20 times the characteristic set.
        longest: The most tokens in a training string. By default the longest characteristic one's, plus 4.
        support: At least this many training strings need each rule.
        test_size: How many test strings there are.
    """

    terminals: int | None = None
    nonterminals: int | None = None
    rules: int | None = None
    complexity: tuple[float, float] | None = None
    longest_body: int | None = None
    deterministic: bool = True
    labelled: bool = True
    negatives: Literal["near", "random"] = "near"
    skewed: bool = False
    positives: int | None = None
    longest: int | None = None
    support: int = 1
    test_size: int = 1_000

    def __post_init__(self) -> None:
        for name, (least, most) in _BOUNDS.items():
            if (value := getattr(self, name)) is not None and not (least <= value <= most and value % 1 == 0):
                error = LimitError if value > most else GramloomError
                raise error(f"{name.replace('_', ' ')} is {value:,}; give {least} to {most:,}")
        if self.negatives not in ("near", "random"):
            raise GramloomError(f"negatives are 'near' or 'random', not {self.negatives!r}")
        if self.complexity and not 0 <= self.complexity[0] < self.complexity[1]:
            raise GramloomError("the complexity is a range with the smaller end first, such as 1e9:2e9")
        if self.complexity and self.complexity[0] > MAX_COMPLEXITY:
            raise LimitError(f"the complexity is past the limit of {MAX_COMPLEXITY:.0e}; ask for less")
        if self.rules and self.rules < (least := self.fewest_rules(self.nonterminals or 1)):
            message = f"{self.rules} rules are too few for {self.nonterminals or 1} non-terminals"
            raise GramloomError(f"{message} and recursion; give at least {least}")

    def fewest_rules(self, nonterminals: int) -> int:
        return nonterminals + 1 + (0 if self.deterministic else CORE_RULES)


def _competition(problem: int, log2: float, terminals: int, nonterminals: int, rules: int) -> Recipe:
    return Recipe(
        terminals,
        nonterminals,
        rules,
        complexity=(log2 / 1.25, log2 * 1.25),
        deterministic=problem not in (5, 6, 9, 10),
        labelled=problem % 2 == 1,
    )


def _sized(sizes: tuple[int, int, int], body: int, positives: int, longest: int, lr1: bool = True) -> Recipe:
    return Recipe(*sizes, None, body, deterministic=lr1, positives=positives, longest=longest, support=5)


# Complexities are the published ones, as are the alphabets but for 8 and 10. The numbers of non-terminals and
# rules are estimates.
PRESETS = {
    "1": _competition(1, 1.10e9, 5, 11, 30),
    "2": _competition(2, 7.12e8, 5, 11, 30),
    "3": _competition(3, 1.65e10, 24, 13, 40),
    "4": _competition(4, 1.13e10, 24, 13, 40),
    "5": _competition(5, 5.46e10, 24, 14, 44),
    "6": _competition(6, 6.55e10, 24, 14, 44),
    "7": _competition(7, 5.88e11, 236, 36, 170),
    "8": _competition(8, 1.63e11, 236, 36, 170),
    "9": _competition(9, 1.08e12, 249, 40, 200),
    "10": _competition(10, 9.92e11, 249, 40, 200),
    "tiny": _sized((5, 4, 11), 4, 270, 28),
    "small": _sized((5, 10, 28), 8, 280, 64),
    "medium": _sized((24, 12, 36), 9, 500, 100),
    "medium-nondet": _sized((24, 13, 44), 9, 650, 110, lr1=False),
    "large": _sized((182, 36, 170), 5, 1_100, 80),
    "large-nondet": _sized((192, 40, 200), 5, 1_100, 80, lr1=False),
}


def recipe_for(preset: str | int | Recipe | None, changes: dict[str, Any]) -> Recipe:
    """A preset with `changes`, of which those that are None are ignored."""
    if unknown := changes.keys() - {field.name for field in fields(Recipe)}:
        names = ", ".join(field.name for field in fields(Recipe))
        raise GramloomError(f"{min(unknown)!r} is not part of a recipe; use {names}")
    if not isinstance(preset, Recipe):
        if preset is not None and str(preset) not in PRESETS:
            raise GramloomError(f"{preset!r} is not a preset; use one of {', '.join(PRESETS)}")
        preset = Recipe() if preset is None else PRESETS[str(preset)]
    return replace(preset, **{name: value for name, value in changes.items() if value is not None})
