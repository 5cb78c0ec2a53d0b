"""From a long sentence that the hypothesis lacks to a *lesson*: a short one, of the kind that people write."""

from functools import partial

from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.membership import Membership
from gramloom.induction.decomposition.reduction import Reducer


class Shortener:
    def __init__(self, hypothesis: Hypothesis, oracle: Membership, reducer: Reducer) -> None:
        self._hypothesis, self._oracle, self._reducer = hypothesis, oracle, reducer

    def part(self, sentence: str, at: int) -> str:
        """The statements around the token at which the parse fails, if they are valid alone."""
        if not sentence:
            return sentence
        part = self._reducer.isolated(sentence, at, self._hypothesis.progress, self._oracle.guess)
        return part if self._blocks(part) <= self._blocks(sentence) else sentence

    def lesson(self, part: str) -> str:
        return self._terminated(self._reducer.reduced(part, partial(self._is_lacking, model=part)))

    def _terminated(self, lesson: str) -> str:
        """With a separator wherever a closing brace ends a statement in its stead, since that is the general form."""
        alphabet = self._hypothesis.alphabet
        for at in reversed(range(1, len(lesson))):
            if (
                lesson[at] == alphabet.ends_line
                and lesson[at - 1] not in alphabet.separators + alphabet.brackets
            ):
                ended = lesson[:at] + alphabet.semicolon + lesson[at:]
                needed = lesson[at - 1] != alphabet.ends_line or not self._oracle.guess(
                    lesson[:at] + alphabet.values[0] + lesson[at:]
                )
                if needed and self._oracle.guess(ended) and not self._hypothesis.accepts(ended):
                    lesson = ended
        return lesson

    def _blocks(self, sentence: str) -> int:
        """How many braces begin a statement. One that is moved there stops being an object's."""
        alphabet = self._hypothesis.alphabet
        if not alphabet.ends_line:
            return 0
        brace = alphabet.brackets[alphabet.closers.index(alphabet.ends_line)]
        befores = alphabet.semicolon + alphabet.ends_line + brace
        return sentence.startswith(brace) + sum(sentence.count(before + brace) for before in befores)

    def _is_lacking(self, sentence: str, model: str) -> bool:
        oracle = self._oracle
        likely = oracle.is_plausible(sentence) and oracle.is_usual(
            sentence, model, self._hypothesis.alphabet.values[:1], self._hypothesis.alphabet.keywords
        )
        likely = likely and self._blocks(sentence) <= self._blocks(model)
        return likely and not self._hypothesis.accepts(sentence) and bool(oracle(sentence))
