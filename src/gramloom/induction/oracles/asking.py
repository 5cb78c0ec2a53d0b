"""The membership oracle as the learner sees it: answers are kept, counted, limited and spot-checked."""

import logging
import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, Self, TypeAlias

from gramloom.errors import GramloomError
from gramloom.grammar.notation import quote
from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.run import Run
from gramloom.runtime.budget import BudgetSpentError, StopReason
from gramloom.runtime.user_code import scratch
from gramloom.runtime.user_code.calls import runs_in_scratch
from gramloom.runtime.user_code.commands import Command, Finished
from gramloom.runtime.user_code.functions import wrapped
from gramloom.runtime.user_code.outcomes import Failure
from gramloom.runtime.user_code.verdicts import NOISE, Convention, explained, kind_of_result
from gramloom.runtime.user_code.workers import DEFAULT_TIMEOUT, Workers

Judging: TypeAlias = Callable[[str], Any] | Command

_EXAMPLES_CHECKED = 200  # the shortest ones; enough to show an oracle that is wrong for the format
_SECONDS_TO_SPREAD = 0.001  # a batch that takes less is not worth the messages between threads
# One text in 4 is asked again until 120 have been, and one in 100 always. That nearly always catches an oracle that
# is wrong one time in twenty.
_EARLY_SHARE, _EARLY_REPEATS, _LATE_SHARE = 0.25, 120, 0.01
_REPEATS_AT_ONCE = 8  # so that a command runs on several cores
_SAVED_ANSWERS_CHECKED = 32  # asked again on resuming, to notice an oracle that has changed

log = logging.getLogger(__name__)


class Oracle(MembershipOracle):
    """Asks users' code, for the length of a `with` block. Call `check` first.

    Asking raises `BudgetSpentError` once the queries, the time or the steps have run out, and `GramloomError` if the
    oracle has contradicted itself.

    Attributes:
        answers: The verdict on each text that has been asked.
        queries: The calls made in this run, repeats included.
    """

    def __init__(
        self, code: Judging, run: Run, max_queries: int | None = None, timeout: float | None = DEFAULT_TIMEOUT
    ) -> None:
        self.answers: dict[str, bool] = {}
        self.queries = 0
        self.failures = Counter[str]()
        self.cut_short: StopReason | Literal["query limit"] | None = None
        self._run, self._budget = run, run.budget
        self._saved = run.journal.answers if run.journal else {}
        self._limit = self._ceiling = math.inf if max_queries is None else max_queries
        # Saved answers count towards the limit too, so that a resumed run takes the same course.
        self._spent = self._repeats = self._saved_checked = 0
        self._recalled: set[str] = set()
        self._answered: dict[bool, list[str]] = {True: [], False: []}
        self._random, self._seconds_a_call = random.Random(0), math.inf
        self._convention: Convention | None = None  # until `check` has found it
        self.is_command = isinstance(code, Command)
        self._in_scratch = runs_in_scratch(code)
        code = code if isinstance(code, Command) else wrapped(code, kind_of_result)
        self._workers = Workers(code, timeout=timeout, jobs=run.jobs, executor=run.executor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.close()

    @property
    def left(self) -> float:
        """How many more texts may be asked."""
        return self._ceiling - self._spent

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

    def answer(self, text: str) -> bool | None:
        return self.answers.get(text)

    def verdicts(self, texts: Sequence[str]) -> list[bool]:
        """The verdict on each text. New texts are asked on all cores, unless the oracle is too quick to gain."""
        if new := [text for text in dict.fromkeys(texts) if text not in self.answers]:
            self._budget.check()
            if self._convention is None:
                raise BudgetSpentError  # `check` was cut short, so no answer could be read
            self._repeat_some()
            self._budget.steps += len(new)
            allowed = self._allowed(new)
            for text in allowed:
                if text in self._saved:
                    self._recalled.add(text)
                    self._keep(text, self._saved[text])
            self._call([text for text in allowed if text not in self._saved], self._record)
            self._require_all(new, allowed)
        return [self.answers[text] for text in texts]

    def _allowed(self, texts: list[str]) -> list[str]:
        return texts if len(texts) <= self.left else texts[: int(max(0, self.left))]

    def _require_all(self, texts: list[str], allowed: list[str]) -> None:
        if len(allowed) < len(texts):
            self.cut_short = self.cut_short or "query limit"
            raise BudgetSpentError

    def _call(self, texts: list[str], take: Callable[[str, Any], None]) -> None:
        """Give each text and its outcome to `take`, also if the time runs out before the last."""
        outcomes: list[Any] = []
        began = time.monotonic()
        try:
            if len(texts) > 1 and len(texts) * self._seconds_a_call > _SECONDS_TO_SPREAD:
                self._workers.map(texts, stop=self._must_stop, into=outcomes)
            else:
                for text in texts:
                    outcome = self._workers.call(text, self._budget.time_limit - self._budget.seconds)
                    if _is_silence(outcome) and self._must_stop():
                        break
                    outcomes.append(outcome)
        finally:
            self.queries += len(outcomes)
            if outcomes:
                self._seconds_a_call = (time.monotonic() - began) / len(outcomes)
            for text, outcome in zip(texts, outcomes):
                take(text, outcome)
        if len(outcomes) < len(texts):
            raise BudgetSpentError

    def _must_stop(self) -> bool:
        return self._budget.interrupted or self._budget.seconds >= self._budget.time_limit

    def _record(self, text: str, outcome: Any) -> None:
        if _is_silence(outcome):  # it may answer next time, so this is neither saved nor asked again
            self.answers[text] = False
            self._spent += 1
            self.failures[outcome.kind] += 1
            return
        self._keep(text, self._reads_as_accepted(outcome))
        if self._run.journal:
            self._run.journal.add(text, self.answers[text])

    def _reads_as_accepted(self, outcome: Any) -> bool:
        assert self._convention is not None
        return self._convention.accepts(outcome)

    def _keep(self, text: str, verdict: bool) -> None:
        self.answers[text] = verdict
        self._answered[verdict].append(text)
        self._spent += 1

    def _repeat_some(self) -> None:
        """Ask earlier texts again, most of them accepted ones, since those are the rarer."""
        count = len(self.answers)
        due = min(count * _EARLY_SHARE, _EARLY_REPEATS) + count * _LATE_SHARE - self._repeats
        if min(due, self.left) < _REPEATS_AT_ONCE:
            return
        texts = []
        for turn in range(int(min(due, self.left / 2))):
            if pool := self._answered[turn % 4 > 0]:
                texts.append(self._random.choice(pool))
            self._repeats += 1
        self._spent += len(texts)
        if self._saved_checked >= _SAVED_ANSWERS_CHECKED:
            texts = [text for text in texts if text not in self._recalled]
        self._saved_checked += sum(text in self._recalled for text in texts)
        self._call(texts, self._compare)

    def _compare(self, text: str, outcome: Any) -> None:
        saved = text in self._recalled or text not in self.answers
        before = self._saved[text] if saved else self.answers[text]
        if _is_silence(outcome) or self._reads_as_accepted(outcome) == before:
            return
        then, now = ("accepted", "rejects") if before else ("rejected", "accepts")
        story = f"the oracle {then} {_shown(text)}, and now {now} it ({explained(outcome)})"
        if saved and self._run.journal:
            raise self._run.journal.outdated(story)
        raise GramloomError(f"{story}; make its answer depend on the text alone")

    def check(self, positives: Sequence[str], negatives: Sequence[str], noise: float) -> None:
        """Work out how the oracle accepts. Refuse one that contradicts the examples or that rejects nothing."""
        room = int(min(_EXAMPLES_CHECKED, max(1, self.left / 4)))
        valid, invalid = _shortest(positives, room), _shortest(negatives, room // 4)
        outcomes: dict[str, Any] = {}
        self._probe(valid[:1], outcomes)
        if _is_silence(outcomes[valid[0]]) and not noise:
            raise self._contradiction(valid[0], outcomes[valid[0]], "")
        self._probe([*valid, *invalid, NOISE], outcomes)
        self._convention = Convention.inferred([outcomes[text] for text in valid], outcomes[NOISE])
        accepts = self._convention.accepts
        wrong = [text for text in valid if not accepts(outcomes[text])]
        if len(wrong) > 2 * noise * len(valid) or len(wrong) == len(valid):
            raise self._contradiction(wrong[0], outcomes[wrong[0]], f" ({len(wrong)} of {len(valid)} tried)")
        for text in invalid:
            if accepts(outcomes[text]) and not noise:
                raise GramloomError(
                    f"the oracle accepts {_shown(text)}, which is given as invalid; {_ADVICE}"
                )
        for text in _damaged(valid):
            if all(map(accepts, outcomes.values())):
                self._probe([text], outcomes)
        if all(map(accepts, outcomes.values())):
            raise GramloomError(f"the oracle accepts anything, even {_shown(NOISE)}; {_ADVICE}")
        # Only now are the answers kept, or they would outlive the oracle's repair.
        self._spent -= len(outcomes)
        for text, outcome in outcomes.items():
            if text in self._saved:
                self._compare(text, outcome)
            self._record(text, outcome)

    def _probe(self, texts: list[str], outcomes: dict[str, Any]) -> None:
        """Add the outcomes of `texts`, whatever is saved."""
        self._budget.check()
        new = [text for text in dict.fromkeys(texts) if text not in outcomes]
        allowed = self._allowed(new)
        self._budget.steps += len(new)
        self._spent += len(allowed)
        self._call(allowed, outcomes.__setitem__)
        self._require_all(new, allowed)

    def _contradiction(self, text: str, outcome: Any, extent: str) -> GramloomError:
        advice = ["check the oracle, or remove the example"]
        if extent:
            advice.append("If each file is one example, give --format whole")
        if isinstance(outcome, Finished):
            advice.append("A command that wants a file takes {} for its name")
        if self._in_scratch:
            advice.append(scratch.ADVICE)
        if isinstance(outcome, Failure) and outcome.kind == "timed out":
            advice = ["raise --oracle-timeout"]
        cause = f"the oracle does not accept the example {_shown(text)}{extent}: {explained(outcome)}"
        return GramloomError(f"{cause}; {'. '.join(advice)}")

    def warn_of_failures(self) -> None:
        for kind, count in self.failures.items():
            log.warning("the oracle %s on %s of the queries, which count as rejected", kind, f"{count:,}")


_ADVICE = (
    "to reject, a command must exit with a status other than 0, and a function must raise or return False"
)


def _is_silence(outcome: Any) -> bool:
    return isinstance(outcome, Failure) and outcome.kind != "raised"


def _shown(text: str) -> str:
    return quote(text) if len(text) <= 60 else f"{quote(text[:60])}..."


def _shortest(texts: Sequence[str], count: int) -> list[str]:
    return sorted(set(texts), key=lambda text: (len(text), text))[:count]


def _damaged(examples: Sequence[str]) -> list[str]:
    """Texts that few formats all allow: the examples cut short, shuffled and added to."""
    rng, texts = random.Random(0), [""]
    alphabet = sorted(set("".join(examples))) or ["a"]
    for example in rng.choices(examples, k=15):
        cut = rng.randint(0, len(example))
        texts += [example[:cut], "".join(rng.sample(example, len(example)))]
        texts.append(example[:cut] + rng.choice([*alphabet, "\n", "\r"]) + example[cut:])
    return texts
