"""An attempt at a grammar, which can be paused and taken up again."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from gramloom.induction.corpus import Corpus
from gramloom.induction.mdl.judge import Hypothesis, Judge
from gramloom.induction.mdl.negatives import Negatives


@dataclass(frozen=True)
class Grown:
    """A grammar, and masks over the positives: those that it was scored on, and those taken to be noise."""

    hypothesis: Hypothesis
    active: np.ndarray
    excused: np.ndarray
    explained: int = 0  # how many positives it is known to derive


@dataclass(frozen=True)
class Setting:
    """What an attempt works with. `watch` is told of each of its steps."""

    corpus: Corpus
    judge: Judge
    negatives: Negatives
    random: np.random.Generator
    watch: Callable[["Attempt"], None]

    def apart(self, random: np.random.Generator) -> "Setting":
        """For an attempt whose course depends on no other's, so that it can run anywhere."""
        judge = self.judge.apart()
        negatives = Negatives(self.corpus.negatives, judge, self.negatives.tolerated)
        return Setting(self.corpus, judge, negatives, random, self.watch)


class Attempt(ABC):
    """Its stage goes from growing to polishing, once `state` derives every string, and then to done."""

    trusted = False

    def __init__(self, setting: Setting) -> None:
        self._setting, self._corpus, self._judge = setting, setting.corpus, setting.judge
        self.state: Grown | None = None
        self.stage = "growing"
        self.growth_work = 0.0
        self._states = self._steps()

    @abstractmethod
    def _steps(self) -> Iterator[Grown | None]:
        """Yields the grammar so far, or None for no news, wherever the attempt may pause."""

    @property
    def work(self) -> float:
        return self._judge.work

    @property
    def complete(self) -> bool:
        return self.stage != "growing"

    @property
    def done(self) -> bool:
        return self.stage == "done"

    def run(self, work: float, polish: bool = True) -> None:
        """Go on for about this much more work."""
        end = self.work + work
        while not (self.done if polish else self.complete) and self.work < end:
            self.step()
            self._setting.watch(self)

    def step(self) -> None:
        growing, state = not self.complete, None
        try:
            state = next(self._states)
        except StopIteration:
            self.stage = "done"
        self._judge.budget.check()
        self.state, self.growth_work = state or self.state, self.work if growing else self.growth_work
