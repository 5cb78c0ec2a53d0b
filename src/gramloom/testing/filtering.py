"""Generated texts that are distinct, or on which an oracle agrees with the grammar."""

import logging
from collections.abc import Callable, Sequence

from gramloom.errors import GramloomError
from gramloom.runtime.user_code.calls import Code
from gramloom.runtime.user_code.commands import Command
from gramloom.runtime.user_code.functions import wrapped
from gramloom.runtime.user_code.outcomes import Failure
from gramloom.runtime.user_code.verdicts import NOISE, Convention, explained, kind_of_result
from gramloom.runtime.user_code.workers import Workers

log = logging.getLogger(__name__)

_LEAST_DRAWN = 100  # in a round after the first
_BARREN_ROUNDS = 5  # in a row, after which there is taken to be nothing more

Filter = Callable[[list[str]], list[str]]


def gathered(
    draw: Callable[[int, int], list[str]], count: int, unique: bool, keep: Filter = list
) -> list[str]:
    """`count` texts that `keep` lets through, from `draw(how_many, round)`. Fewer if the rounds find no more."""
    found: list[str] = []
    seen: set[str] = set()
    number = barren = 0
    while len(found) < count and barren < _BARREN_ROUNDS:
        texts = draw(max(count, _LEAST_DRAWN) if number else count, number)
        if unique:
            texts = [text for text in dict.fromkeys(texts) if text not in seen]
            seen.update(texts)
        kept = keep(texts)
        found += kept[: count - len(found)]
        number, barren = number + 1, 0 if kept else barren + 1
    if count and not found:
        raise GramloomError(
            "the oracle disagrees with the grammar on every text; check that it is for this format"
        )
    if len(found) < count:
        log.warning("found only %s such texts", f"{len(found):,}")
    return found


class OracleFilter(Workers):
    """Keeps the texts on which an oracle gives the `wanted` verdict. `sentences` show how it accepts."""

    def __init__(
        self, oracle: Code, sentences: Sequence[str], wanted: bool, timeout: float, jobs: int | None
    ) -> None:
        code = oracle if isinstance(oracle, Command) else wrapped(oracle, kind_of_result)
        super().__init__(code, timeout=timeout, jobs=jobs)
        self._sentences, self._wanted = sentences, wanted
        self._convention: Convention | None = None

    def __call__(self, texts: list[str]) -> list[str]:
        if self._convention is None:
            outcomes = self.map(self._sentences)
            self._convention = Convention.guessed(outcomes, self.call(NOISE))
            if not any(map(self._convention.accepts, outcomes)):
                cause = f"the oracle accepts none of {len(outcomes)} sentences ({explained(outcomes[0])})"
                raise GramloomError(f"{cause}; check that it is for this format")
        return [
            text
            for text, outcome in zip(texts, self.map(texts))
            if self._convention.accepts(outcome) == self._wanted
            and not (isinstance(outcome, Failure) and outcome.kind != "raised")
        ]
