"""The oracle as the learner sees it: answers are kept, counted and limited."""

import logging
import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias

import numpy as np

from gramloom.errors import GramloomError
from gramloom.grammar.notation import quote
from gramloom.induction.rules import shortest_first
from gramloom.induction.run import Run
from gramloom.runtime.budget import BudgetSpentError, StopReason
from gramloom.runtime.user_code.commands import Command, Finished
from gramloom.runtime.user_code.outcomes import Failure
from gramloom.runtime.user_code.workers import Workers

Judging: TypeAlias = Callable[[str], Any] | Command

_EXAMPLES_CHECKED = 200
_LARGEST_BATCH = 32

log = logging.getLogger(__name__)


class Oracle:
    """Asking raises `BudgetSpentError` once the queries, the time or the steps have run out."""

    def __init__(self, workers: Workers, run: Run, max_queries: int | None) -> None:
        self.answers: dict[str, bool] = {}
        self.queries = 0
        # Saved answers count towards the limit, so that a resumed run takes the same course.
        self._recalled = 0
        self.failures = Counter[str]()
        self.cut_short: StopReason | Literal["query limit"] | None = None
        self._workers, self._run, self._budget, self._journal = workers, run, run.budget, run.journal
        self._limit = self._ceiling = math.inf if max_queries is None else max_queries
        self._outcomes: dict[str, Any] | None = None
        self._false_is_a_value = bool(run.journal and run.journal.false_is_a_value)

    @property
    def left(self) -> float:
        return self._ceiling - self.queries - self._recalled

    @contextmanager
    def stage(self, share: float) -> Iterator[None]:
        """A block that ends quietly on Ctrl-C, or once `share` of the queries, the time or the steps are gone."""
        budget = self._budget
        limits = budget.time_limit, budget.max_steps
        self._ceiling, budget.time_limit, budget.max_steps = (
            limit * share for limit in (self._limit, *limits)
        )
        try:
            with self._run.stage():
                yield
        finally:
            self.cut_short = self.cut_short or budget.spent
            self._ceiling, (budget.time_limit, budget.max_steps) = self._limit, limits

    def accepts(self, text: str) -> bool:
        return self.verdicts([text])[0]

    def accepts_all(self, texts: Sequence[str]) -> bool:
        """In growing batches, so that few queries follow a rejection, and as many on any number of cores."""
        if not all(self.answers.get(text, True) for text in texts):
            return False
        done = 0
        while done < len(texts):
            size = min(max(2, done // 2), _LARGEST_BATCH)
            if not all(self.verdicts(texts[done : done + size])):
                return False
            done += size
        return True

    def verdicts(self, texts: Sequence[str]) -> list[bool]:
        if new := [text for text in dict.fromkeys(texts) if text not in self.answers]:
            self._budget.check()
            self._budget.steps += len(new)
            self._ask(new)
        return [self.answers[text] for text in texts]

    def _ask(self, texts: list[str]) -> None:
        allowed, outcomes = texts[: int(max(0, min(self.left, len(texts))))], list[Any]()
        saved, beyond = self._journal.answers if self._journal else {}, len(allowed) < len(texts)
        self.answers.update((text, saved[text]) for text in allowed if text in saved)
        self._recalled += sum(text in saved for text in allowed)
        allowed = [text for text in allowed if text not in saved]
        try:
            self._workers.map(allowed, stop=self._must_stop, into=outcomes)
        finally:
            self.queries += len(outcomes)
            for text, outcome in zip(allowed, outcomes):
                self._keep(text, outcome)
        if beyond or len(outcomes) < len(allowed):
            if beyond:
                self.cut_short = self.cut_short or "query limit"
            raise BudgetSpentError

    def _must_stop(self) -> bool:
        return self._budget.interrupted or self._budget.seconds >= self._budget.time_limit

    def _keep(self, text: str, outcome: Any) -> None:
        if isinstance(outcome, Finished):
            self.answers[text] = outcome.status == 0
        else:
            refused = _is_false(outcome) and not self._false_is_a_value
            self.answers[text] = not (refused or isinstance(outcome, Failure))
        if self._outcomes is not None:
            self._outcomes[text] = outcome
        elif self._journal and not _is_silence(outcome):
            self._journal.add(text, self.answers[text])
        if _is_silence(outcome):
            self.failures[outcome.kind] += 1

    def check(self, positives: Sequence[str], negatives: Sequence[str], noise: float) -> None:
        """Refuse an oracle that contradicts the examples or that rejects nothing."""
        room = int(min(_EXAMPLES_CHECKED, max(1, self.left / 4)))
        valid, invalid = shortest_first(positives)[:room], shortest_first(negatives)[: room // 4]
        self._outcomes = outcomes = dict[str, Any]()
        try:
            if not self.accepts(valid[0]) and _is_silence(outcomes.get(valid[0])) and not noise:
                raise _contradiction(valid[0], outcomes[valid[0]], "")
            self.verdicts(valid)
            # A parser such as json.loads returns what it has read, and that may be False.
            if any(
                type(outcome) not in (bool, np.bool_, Failure, Finished, type(None))
                for outcome in outcomes.values()
            ):
                for text in filter(lambda text: _is_false(outcomes[text]), outcomes):
                    self.answers[text] = self._false_is_a_value = True
            wrong = [text for text in valid if not self.answers[text]]
            if len(wrong) > 2 * noise * len(valid) or len(wrong) == len(valid):
                raise _contradiction(
                    wrong[0], outcomes.get(wrong[0]), f" ({len(wrong)} of {len(valid)} tried)"
                )
            for text, verdict in zip(invalid, self.verdicts(invalid)):
                if verdict and not noise:
                    raise GramloomError(
                        f"the oracle accepts {_shown(text)}, which is given as invalid; {_ADVICE}"
                    )
            if all(self.answers.values()) and all(map(self.accepts, _nonsense(valid))):
                raise GramloomError(
                    f"the oracle accepts anything, even {_shown(_nonsense(valid)[0])}; {_ADVICE}"
                )
        except GramloomError:
            outcomes.clear()  # these answers would outlive the oracle's repair
            raise
        finally:
            self._outcomes = None
            if self._journal:
                self._journal.false_is_a_value = self._false_is_a_value
            for text, outcome in outcomes.items():
                if self._journal and not _is_silence(outcome):
                    self._journal.add(text, self.answers[text])

    def warn_of_failures(self) -> None:
        for kind, count in self.failures.items():
            log.warning("the oracle %s on %s of the queries, which count as rejected", kind, f"{count:,}")


_ADVICE = (
    "to reject, a command must exit with a status other than 0, and a function must raise or return False "
    "(None, as from re.fullmatch, accepts)"
)


def _is_false(outcome: Any) -> bool:
    return isinstance(outcome, bool | np.bool_) and not outcome


def _is_silence(outcome: Any) -> bool:
    return isinstance(outcome, Failure) and outcome.kind != "raised"


def _shown(text: str) -> str:
    return quote(text[:60]) + "..." * (len(text) > 60)


def _contradiction(text: str, outcome: Any, extent: str) -> GramloomError:
    advice = "check the oracle, or remove the example"
    advice += ". If each file is one example, give --format whole" * bool(extent)
    if isinstance(outcome, Finished):
        said = (outcome.errors.strip() or outcome.output.strip()).rpartition("\n")[2][:200]
        cause = f"exit status {outcome.status}" + f": {said}" * bool(said)
        advice += ". A command that wants a file takes {} for its name"
    elif isinstance(outcome, Failure):
        cause = outcome.message
        advice = "raise --oracle-timeout" if outcome.kind == "timed out" else advice
    else:
        cause = "a saved answer" if outcome is None else "it returned False"
    return GramloomError(f"the oracle does not accept the example {_shown(text)}{extent}: {cause}; {advice}")


def _nonsense(examples: Sequence[str]) -> list[str]:
    """Texts that few formats allow: noise, then the examples cut short, shuffled and added to."""
    rng, texts = random.Random(0), ["\x01)]\"?%'<{\\", ""]
    alphabet = sorted(set("".join(examples))) or ["a"]
    for example in rng.choices(examples, k=15):
        cut = rng.randint(0, len(example))
        texts += [example[:cut], "".join(rng.sample(example, len(example)))]
        texts.append(example[:cut] + rng.choice([*alphabet, "\n", "\r"]) + example[cut:])
    return texts
