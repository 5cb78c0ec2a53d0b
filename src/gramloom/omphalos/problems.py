"""`make`: a random target grammar of the wanted difficulty, with its training and test sets."""

import json
import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gramloom.errors import GramloomError
from gramloom.formats.folders import write_folder
from gramloom.formats.grammars.nltk_notation import write_cfg
from gramloom.formats.samples import Samples
from gramloom.formats.text import PathLike
from gramloom.grammar.analysis import checked
from gramloom.grammar.model import Grammar
from gramloom.omphalos.characteristic import Complexity, characteristic_set
from gramloom.omphalos.datasets import UnsuitableTargetError, draw_sets
from gramloom.omphalos.recipes import Recipe, recipe_for
from gramloom.omphalos.targets import Shape, random_target
from gramloom.parsing.covering import Tokens, shortest_uses
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener, Progress, ignore
from gramloom.runtime.seeds import kernel_seed

FORMAT_VERSION = 1
FILES = ("train.txt", "test.txt", "test-labels.txt", "characteristic.txt", "target.cfg", "problem.json")

_ATTEMPTS = 300  # targets drawn before a recipe is given up
_RULES_EACH = 3  # for each non-terminal, where only one of the two counts is given


@dataclass(frozen=True)
class Problem:
    """A target grammar over words, and labelled strings as tuples of tokens. The two sets share no string.

    Attributes:
        grammar: The grammar.
        train: The training set.
        test: The test set, with its labels.
        characteristic: The target's characteristic set.
        complexity: The figures of Equation 1.
        recipe: The options that it was made with.
        seed: The seed that it was made from.
        preset: The preset's name, if any.
    """

    grammar: Grammar
    train: Samples
    test: Samples
    characteristic: tuple[Tokens, ...]
    complexity: Complexity
    recipe: Recipe
    seed: int
    preset: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "preset": self.preset,
            "seed": self.seed,
            "terminals": self.complexity.terminals,
            "nonterminals": len(self.grammar.alternatives),
            "rules": len(self.grammar.rules),
            "deterministic": self.recipe.deterministic,
            "log2_complexity": self.complexity.log2,
            "characteristic_strings": len(self.characteristic),
            "training_positives": len(self.train.positives),
            "training_negatives": len(self.train.negatives),
            "test_strings": len(self.test),
        }

    def save(self, folder: PathLike, overwrite: bool = False) -> Path:
        """Write `FILES`. Only train.txt and test.txt are for the learner's eyes."""
        facts = {"format": FORMAT_VERSION, **self.to_json(), "recipe": asdict(self.recipe)}
        texts = (
            abbadingo([(int(bool(item.label)), item.text) for item in self.train.items]),
            abbadingo([(-1, text) for text in self.test.texts]),
            "".join("1\n" if label else "0\n" for label in self.test.labels),
            abbadingo([(1, text) for text in self.characteristic]),
            write_cfg(self.grammar),
            json.dumps(facts, indent=2) + "\n",
        )
        return write_folder(folder, dict(zip(FILES, texts)), overwrite)


def abbadingo(rows: Sequence[tuple[int, Sequence[str]]]) -> str:
    """Labelled strings in the competition's layout."""
    alphabet = {token for _, tokens in rows for token in tokens}
    if any(token.isspace() for token in alphabet):
        raise GramloomError("Abbadingo files cannot hold white space as a token; use a visible character")
    lines = (" ".join([str(label), str(len(tokens)), *tokens]) for label, tokens in rows)
    return "\n".join([f"{len(rows)} {len(alphabet)}", *lines, ""])


def make(
    preset: str | int | Recipe | None = None,
    seed: int = 0,
    *,
    time_limit: float | None = 600,
    progress: Listener = ignore,
    **changes: Any,
) -> Problem:
    """A random problem. `preset` is a key of `PRESETS` or a `Recipe`, and `changes` are a recipe's fields.

    No further target is drawn after `time_limit` seconds.

    Args:
        seed: The seed of every random choice.
        progress: Gets an event as the work goes on.
    """
    recipe, clock = recipe_for(preset, changes), Budget(time_limit)
    sizer, name = _Sizer(recipe), str(preset) if isinstance(preset, str | int) else None
    failures: Counter[str] = Counter()
    for attempt in range(_ATTEMPTS):
        rng = random.Random(int(kernel_seed(seed, attempt)))
        try:
            grammar, sentences = _target(recipe, sizer, rng)
            train, test = draw_sets(grammar, sentences, recipe, rng)
            return Problem(grammar, train, test, sentences, Complexity.of(sentences), recipe, seed, name)
        except UnsuitableTargetError as reason:
            failures[str(reason)] += 1
            progress(Progress("drawing targets", clock.seconds, {"set aside": attempt + 1}))
        if clock.seconds >= clock.time_limit:
            break
    raise GramloomError(f"none of {failures.total()} random targets fits: {failures.most_common(1)[0][0]}")


def _target(recipe: Recipe, sizer: "_Sizer", rng: random.Random) -> tuple[Grammar, tuple[Tokens, ...]]:
    grammar = random_target(sizer.shape(rng), recipe.deterministic, recipe.skewed, rng)
    if grammar is None:
        raise UnsuitableTargetError(
            "the rules cannot use every symbol without a conflict; change the number of terminals"
        )
    # The shortest sentences are nearly always the characteristic set, and are far cheaper than its proof.
    sizer.require(Complexity.of(tokens for _, tokens in shortest_uses(checked(grammar))).log2)
    found = characteristic_set(grammar)
    if found.unneeded:
        raise UnsuitableTargetError("some rules add no string; ask for fewer rules or more terminals")
    sizer.require(Complexity.of(found.sentences).log2)
    return replace(grammar, source="the target"), found.sentences


class _Sizer:
    """Chooses the sizes that a recipe leaves open, and steers them to its complexity: steps 1 and 5 of 5."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        bounds: tuple[float, float] = recipe.complexity or (0, math.inf)
        self.low, self.high = bounds
        self.free_rules = not (recipe.rules or recipe.nonterminals)
        self.aim = (
            math.sqrt(max(self.low, self.high / 10) * self.high) if self.high < math.inf else 2 * self.low
        )
        self.aim = min(self.aim, 10 * self.low) if self.low else self.aim
        # Complexity grows roughly as the fifth power of the number of rules.
        self.rules = 30 * (self.aim / 1e9) ** 0.2 if self.aim else max(30, recipe.terminals or 0)
        self.body = 7.0

    def shape(self, rng: random.Random) -> Shape:
        recipe = self.recipe
        rules = recipe.rules or (_RULES_EACH * (recipe.nonterminals or 0)) or int(self.rules + rng.random())
        nonterminals = recipe.nonterminals or max(1, rules // _RULES_EACH - (not recipe.deterministic))
        rules = max(rules, recipe.fewest_rules(nonterminals))
        terminals = recipe.terminals or max(2, min(rules, 5), rules // 2 if rules > 30 else 0)
        return Shape(terminals, nonterminals, rules, recipe.longest_body or int(self.body + rng.random()))

    def require(self, log2: int) -> None:
        if self.low <= log2 <= self.high:
            return
        step = min(max((self.aim / log2) ** 0.07, 0.7), 1.3)
        if self.free_rules:
            self.rules = min(max(self.rules * step, 2), 1_000)
        if not self.free_rules or self.rules < 6:
            self.body = min(max(self.body * step, 3), 30)
        side, advice = ("below", "more") if log2 < self.low else ("above", "fewer")
        raise UnsuitableTargetError(
            f"their complexity is {side} the range; widen it, or ask for {advice} rules"
        )
