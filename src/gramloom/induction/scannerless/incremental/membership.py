"""A membership oracle for strings of terminals, made from one for texts."""

from collections.abc import Callable, Sequence

from gramloom.induction.oracles.base import MembershipOracle


class TerminalOracle:
    """Asks about strings of terminals, and remembers the answers in those terms.

    A string that cannot be written, or whose acceptance `misleads`, counts as invalid.
    """

    def __init__(
        self,
        oracle: MembershipOracle,
        write: Callable[[str], str | None],
        misleads: Callable[[str], bool] | None = None,
    ) -> None:
        self._oracle, self._write, self._misleads = oracle, write, misleads
        self.accepted: dict[str, None] = {}
        self.rejected: list[str] = []

    def __call__(self, strings: Sequence[str]) -> bool:
        texts = [text for text in map(self._write, strings) if text is not None]
        if len(texts) < len(strings):
            return False
        if verdict := self._oracle.accepts_all(texts):
            if self._misleads and any(map(self._misleads, strings)):
                return False
            self.accepted |= dict.fromkeys(strings)
        else:
            self.rejected += (s for s, text in zip(strings, texts) if self._oracle.answer(text) is False)
        return verdict
