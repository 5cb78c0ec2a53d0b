"""The active learner's loop: explain the examples, guess what they lack, and repair what the oracle rejects."""

import logging
import random
from collections.abc import Iterable, Sequence
from functools import partial

from gramloom.induction.active import exploration
from gramloom.induction.active.bridges import Bridge
from gramloom.induction.active.constituency import Constituency
from gramloom.induction.active.distribution import Distribution
from gramloom.induction.active.generalisation import Generaliser
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.pruning import prune
from gramloom.induction.active.repair import Repair
from gramloom.induction.active.substitution import Substitution
from gramloom.induction.active.trials import Trials
from gramloom.induction.decomposition.alphabet import Alphabet
from gramloom.induction.decomposition.fragments import fragments
from gramloom.induction.decomposition.reduction import Reducer
from gramloom.induction.passes import Passes
from gramloom.induction.run import Run

log = logging.getLogger(__name__)

_LONGEST_LESSON = 120  # tokens; a sentence that cannot be cut below this teaches nothing
_SPOT_CHECKS = 40
_PRUNE_EVERY = 10  # lessons


class ActiveLearner:
    """`hypothesis` is sound after every step, so a run may be cut short at any query."""

    def __init__(
        self,
        alphabet: Alphabet,
        examples: Sequence[str],
        line_breaks: set[str],
        oracle: Membership,
        run: Run,
        passes: Passes,
    ) -> None:
        self.hypothesis = Hypothesis(alphabet)
        self.examples = sorted(dict.fromkeys(examples), key=len)
        self.lessons: dict[str, None] = {}
        self._oracle, self._run, self._passes = oracle, run, passes
        self._trials = Trials(self.hypothesis, oracle, random.Random(run.seed), run.budget.check)
        self._reducer = Reducer(alphabet, examples, line_breaks, oracle.bigrams | oracle.trigrams)
        self._distribution, self._line_breaks = Distribution(alphabet, oracle), line_breaks
        constituency = Constituency(self.hypothesis, oracle, self._distribution)
        self._generaliser = Generaliser(self._trials, constituency)
        self._substitution = Substitution(self._trials, constituency)
        self._repair = Repair(self._trials, self._substitution, self._reducer)
        self._rewrites: dict[exploration.Rewrite, None] = {}
        self._only_adds = False
        self._hopeless: set[str] = set()
        self.fragments = fragments(alphabet, self.examples, line_breaks)

    def keep_given_rules(self) -> None:
        """Add to the hypothesis, but take nothing from it."""
        self._only_adds = True

    def size(self) -> int:
        return len(self.hypothesis.compounds())

    def survey(self) -> None:
        with self._passes.run("contexts") as counts:
            texts = [*self.fragments, *self.examples]
            self._distribution.collect(texts, self._line_breaks, self._reducer)
            counts.gain = len(self._distribution.contexts)

    def explain(self, sentences: Iterable[str], cautious: bool = False) -> None:
        """Learn until the hypothesis derives these valid sentences."""
        for sentence in sentences:
            self._run.budget.check()
            self._teach(sentence, cautious)

    def explain_examples(self, *more: str) -> None:
        self.examples += sorted(more, key=len)
        with self._passes.run("examples"):
            self.explain(sorted(self.lessons, key=len))
            for number, example in enumerate(self.examples):
                if self.hypothesis.accepts(example) or self._oracle(example):
                    self.explain([example])
                self._run.report("growing", rules=self.size(), parsed=f"{number + 1}/{len(self.examples)}")

    def explore(self, name: str, guesses: Iterable[str], most: int) -> None:
        """Learn from the guesses that are valid, until the hypothesis has `most` phrases."""
        if name in self._passes.disabled:
            return
        with self._passes.run(name) as counts:
            for guess in guesses:
                if (
                    self._oracle.is_plausible(guess)
                    and not self.hypothesis.accepts(guess)
                    and self._oracle(guess)
                ):
                    if self.size() >= most:
                        return
                    counts.gain += 1
                    self.explain([guess], cautious=True)
                    self._run.report("exploring", rules=self.size())

    def take_leads(self) -> list[str]:
        leads, self._substitution.leads = self._substitution.leads, []
        return sorted(dict.fromkeys(leads), key=len)

    @property
    def rewrites(self) -> list[exploration.Rewrite]:
        return list(self._rewrites)

    def random_sentences(self, count: int) -> list[str]:
        return [self._repair.random_sentence() for _ in range(count)]

    def test(self, sentences: Sequence[str], with_examples: bool = True) -> float:
        """Repair the hypothesis where the oracle rejects these sentences of it. Returns the share that it did."""
        with self._passes.run("repair") as counts:
            self._run.report("testing", rules=self.size())
            self._oracle.ask(sentences)
            wrong = [sentence for sentence in sentences if self._oracle(sentence) is False]
            suspects, self._trials.suspects = self._trials.suspects, []
            if wrong or suspects:
                self._repair.count_uses([*self.lessons, *(self.examples if with_examples else ())])
                if mended := sum(
                    map(self._repair.mend, sorted({*wrong, *suspects}, key=lambda s: (len(s), s)))
                ):
                    counts.gain += mended
                    if with_examples:
                        self._substitution.reconsider()
                    self._close()
        return len(wrong) / max(len(sentences), 1)

    def exclude(self, negatives: Iterable[str]) -> None:
        """Let no edit make these invalid sentences parse."""
        for negative in negatives:
            self._trials.add_negative(negative)

    def prune(self, thorough: bool = True) -> None:
        with self._passes.run("pruning") as counts:
            counts.gain += prune(self._trials, self.lessons, thorough)

    def _teach(self, sentence: str, cautious: bool) -> None:
        hypothesis = self.hypothesis
        taught: set[str] = set()
        while (at := hypothesis.progress(sentence)) <= len(sentence):
            with self._passes.run("reduction"):
                part = (
                    self._reducer.isolated(sentence, at, hypothesis.progress, self._oracle.guess)
                    if sentence
                    else ""
                )
                part = part if self._blocks(part) <= self._blocks(sentence) else sentence
            if part != sentence and len(part) < len(sentence) // 2:
                self._teach(part, cautious)
                if hypothesis.accepts(part):
                    continue
            with self._passes.run("reduction"):
                lesson = self._reducer.reduced(part, partial(self._is_lacking, model=part))
            lesson = self._terminated(lesson)
            if lesson in taught:
                return
            taught.add(lesson)
            if lesson in self._hopeless or not self._learn(lesson, cautious):
                self._hopeless.update([] if cautious else [lesson])
                return

    def _terminated(self, lesson: str) -> str:
        """With a separator wherever a closing brace ends a statement in its stead, since that is the general form."""
        alphabet = self.hypothesis.alphabet
        for at in reversed(range(1, len(lesson))):
            if (
                lesson[at] == alphabet.ends_line
                and lesson[at - 1] not in alphabet.separators + alphabet.brackets
            ):
                ended = lesson[:at] + alphabet.semicolon + lesson[at:]
                needed = lesson[at - 1] != alphabet.ends_line or not self._oracle.guess(
                    lesson[:at] + alphabet.values[0] + lesson[at:]
                )
                if needed and self._oracle.guess(ended) and not self.hypothesis.accepts(ended):
                    lesson = ended
        return lesson

    def _blocks(self, sentence: str) -> int:
        """How many braces begin a statement. One that is moved there stops being an object's."""
        alphabet = self.hypothesis.alphabet
        if not alphabet.ends_line:
            return 0
        brace = alphabet.brackets[alphabet.closers.index(alphabet.ends_line)]
        befores = alphabet.semicolon + alphabet.ends_line + brace
        return sentence.startswith(brace) + sum(sentence.count(before + brace) for before in befores)

    def _is_lacking(self, sentence: str, model: str) -> bool:
        oracle = self._oracle
        likely = oracle.is_plausible(sentence) and oracle.is_usual(
            sentence, model, self.hypothesis.alphabet.values[:1]
        )
        likely = likely and self._blocks(sentence) <= self._blocks(model)
        return likely and not self.hypothesis.accepts(sentence) and bool(oracle(sentence))

    def _learn(self, lesson: str, cautious: bool) -> bool:
        if len(lesson) > _LONGEST_LESSON:
            return False
        with self._passes.run("generalisation") as counts:
            edit = self._generaliser.learn(lesson, cautious)
            log.debug("%s: %s", self.hypothesis.alphabet.show(lesson), edit and self._describe(lesson, edit))
            if edit is None:
                return False
            counts.gain += 1
        self.lessons[lesson] = None
        if self._generaliser.rewrite:
            self._rewrites[self._generaliser.rewrite] = None
        self._close()
        # A fault that is left in misleads the edits that follow.
        due = counts.gain % _PRUNE_EVERY == 0
        if self._only_adds:
            return True
        if due or self._trials.suspects:
            self.test(self.random_sentences(_SPOT_CHECKS * due), with_examples=False)
        if due:
            self.prune(thorough=False)
        self.hypothesis.forget_history()
        return True

    def _describe(self, lesson: str, edit: Bridge) -> str:
        text = self.hypothesis.alphabet.show(lesson[edit.begin : edit.end])
        return (
            f"#{edit.phrase.number}[{edit.first}:{edit.last}] <- {text} (#{len(self.hypothesis.phrases) - 1})"
        )

    def _close(self) -> None:
        with self._passes.run("substitution"):
            self._substitution.close()
