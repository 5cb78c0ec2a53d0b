"""What a learner needs of a membership oracle, and one that rewrites each query for another."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager

_LARGEST_BATCH = 32  # in `accepts_all`, where queries after a rejection are wasted


class MembershipOracle(ABC):
    @abstractmethod
    def verdicts(self, texts: Sequence[str]) -> list[bool]:
        """The verdict on each text."""

    @abstractmethod
    def answer(self, text: str) -> bool | None:
        """The verdict on a text if that is known without a query."""

    @abstractmethod
    def stage(self, share: float) -> AbstractContextManager[None]:
        """A block that ends quietly once `share` of the budget is gone."""

    def accepts(self, text: str) -> bool:
        verdict = self.answer(text)
        return self.verdicts([text])[0] if verdict is None else verdict

    def accepts_all(self, texts: Sequence[str]) -> bool:
        """In growing batches, so that few queries follow a rejection, and as many on any number of cores."""
        if False in map(self.answer, texts):
            return False
        done = 0
        while done < len(texts):
            size = min(max(2, done // 2), _LARGEST_BATCH)
            if not all(self.verdicts(texts[done : done + size])):
                return False
            done += size
        return True


class Expanding(MembershipOracle):
    """Asks `oracle` about each text with `expansion` in the place of every `mark`."""

    def __init__(self, oracle: MembershipOracle, mark: str, expansion: str) -> None:
        self._oracle, self._mark, self._expansion = oracle, mark, expansion

    def verdicts(self, texts: Sequence[str]) -> list[bool]:
        return self._oracle.verdicts(list(map(self._expanded, texts)))

    def answer(self, text: str) -> bool | None:
        return self._oracle.answer(self._expanded(text))

    def stage(self, share: float) -> AbstractContextManager[None]:
        return self._oracle.stage(share)

    def _expanded(self, text: str) -> str:
        return text.replace(self._mark, self._expansion)
