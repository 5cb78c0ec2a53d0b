"""The active learner's loop: explain the examples, guess what they lack, and repair what the oracle rejects."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import filterfalse, islice

from gramloom.grammar.model import Grammar
from gramloom.induction.active.categories import Categories
from gramloom.induction.active.concepts import Concepts
from gramloom.induction.active.distribution import Distribution
from gramloom.induction.active.exploration import Guess
from gramloom.induction.active.generation import Generator
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.lessons import Shortener
from gramloom.induction.active.loading import Loader
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.network import Kind, Module, State
from gramloom.induction.active.phrases import Phrases
from gramloom.induction.active.places import Places
from gramloom.induction.active.predeclared import add_predeclared
from gramloom.induction.active.pruning import prune
from gramloom.induction.active.repair import Repair
from gramloom.induction.active.screening import Screen
from gramloom.induction.active.states import States
from gramloom.induction.active.teaching import Teacher
from gramloom.induction.active.transactions import Transactions
from gramloom.induction.active.usage import Usage
from gramloom.induction.active.widening import chain_items, lacking_words, widen_calls, widen_names
from gramloom.induction.decomposition.alphabet import Alphabet, is_one_of
from gramloom.induction.decomposition.fragments import fragments
from gramloom.induction.decomposition.reduction import Reducer
from gramloom.induction.passes import Passes
from gramloom.induction.run import Run

log = logging.getLogger(__name__)

_LONGEST_LESSON = 120  # tokens; a sentence that cannot be cut below this teaches nothing
_RETURNS = 3  # of one lesson, which a repair may undo
_RETAUGHT = 6  # lessons, after one edit
_SPOT_CHECKS = 2  # random sentences through each new edge
_ALLOWANCE = 1_500  # queries for one lesson or repair, which is thirty times the usual cost
_SPOKESMEN = 2  # members of a token class that are tried on each edge
_MOST_MINOR_VALUES = 24  # Python needs 11 and Go 19
_PRUNE_EVERY = 25  # lessons


class TangledError(Exception):
    """Modules of minor values have been copied so often that they hide the phrases."""


class ActiveLearner:
    """A run may be cut short at any query. `lessons` are the short sentences that the examples came down to."""

    def __init__(
        self,
        alphabet: Alphabet,
        examples: Sequence[str],
        line_breaks: set[str],
        leaders: dict[int, str],
        oracle: Membership,
        run: Run,
        passes: Passes,
    ) -> None:
        self.hypothesis = Hypothesis(alphabet)
        self.examples = sorted(dict.fromkeys(examples), key=len)
        self.lessons: dict[str, None] = {}
        self.fragments = fragments(alphabet, self.examples, line_breaks)
        self._oracle, self._run, self._passes = oracle, run, passes
        self.places = Places(self.hypothesis, oracle)
        self._generator = Generator(self.places, random.Random(run.seed))
        self._reducer = Reducer(alphabet, examples, line_breaks, oracle.bigrams | oracle.trigrams)
        self._distribution, self._line_breaks = Distribution(alphabet, oracle), line_breaks
        self._categories = Categories(self.places, self._distribution.open)
        self._states = States(self.places)
        self._phrases = Phrases(self.places, self._distribution, self._categories)
        self._teacher = Teacher(self.places, self._phrases, self._categories, self._states)
        self._repair = Repair(self.places, self._reducer, self._categories, self._states, self._recovery)
        self._attempt = Transactions(self.places, self._categories, self._states).attempt
        self._hopeless: set[str] = set()
        self._only_adds = self._is_explaining = False
        self._leaders = leaders
        self._usage = Usage(alphabet, oracle, leaders, self.examples)
        self._screen = Screen(self.places, self._phrases, leaders, run.budget.check)
        self._shortener = Shortener(self.hypothesis, oracle, self._reducer)
        self._guessed: dict[str, None] = {}

    def start_from(self, given: Grammar) -> None:
        """Add to these rules, but take nothing from them."""
        self._only_adds = True
        Loader(given, self.hypothesis).load()
        for module in self.hypothesis.callers_first():
            self.places.of(module)

    def survey(self) -> None:
        with self._passes.run("contexts") as counts:
            texts = [*self.fragments, *self.examples]
            self._distribution.collect(texts, self._line_breaks, self._reducer)
            counts.gain = len(self._distribution.contexts)
        with self._passes.run("lax keywords") as counts:
            if counts.name not in self._passes.disabled and self._usage.is_needed(self._distribution.open):
                self._oracle.be_strict(self._usage.is_lax)
                self.hypothesis.has_minor_values = False  # it cannot tell a type from a run of words
                counts.gain = 1
        with self._passes.run("types") as counts:
            if counts.name not in self._passes.disabled and not self._only_adds:
                counts.gain = self._find_types(texts)

    def _find_types(self, texts: Sequence[str]) -> int:
        """Returns how many they begin with."""
        hypothesis, distribution = self.hypothesis, self._distribution
        if not hypothesis.alphabet.angle:
            return 0
        concepts = Concepts(hypothesis.alphabet, texts, self._oracle, self._reducer)
        distribution.open[:] = concepts.of_expressions(distribution.open)
        if not (found := concepts.of_types(distribution.open)):
            return 0
        hypothesis.has_minor_values = False
        main = self._categories.begin_types(found, concepts.takes_expressions)
        for phrase in sorted(found.phrases, key=len):
            self._teacher.teach_word(main, phrase)
        return len(found.phrases)

    def untie(self, examples: Sequence[str]) -> None:
        """Give each token the edges of its class's leader. From now on the examples are these, as they were written."""
        self.examples, self._screen.leaders = sorted(dict.fromkeys(examples), key=len), {}
        for state in self.hypothesis.states():
            for member, leader in self._leaders.items():
                if leader in state.edges and chr(member) not in state.edges:
                    self.hypothesis.link(state, chr(member), state.edges[leader])
                    if leader in state.lenient:
                        self.hypothesis.set_lenient(state, chr(member))

    def check_classes(self) -> None:
        """Take away the edges that only a leader has, such as a sign's. Its rarest members speak for the others."""
        members = defaultdict[str, list[str]](list)
        for member, leader in self._leaders.items():
            members[leader].append(chr(member))
        with self._passes.run("token classes"):
            for state in self.hypothesis.states():
                for label, target in list(state.edges.items()):
                    if isinstance(label, str) and label not in state.lenient and not state.module.is_view:
                        tokens = [token for token in members[label] if state.edges.get(token) is target]
                        is_valid = partial(self._takes, state, target)
                        if state.is_live and target.is_live and not all(map(is_valid, tokens[-_SPOKESMEN:])):
                            for token in filterfalse(is_valid, tokens):
                                self.hypothesis.link(state, token, None)
            self._categories.update()

    def _takes(self, state: State, target: State, token: str) -> bool:
        return self.places.goes_on(state, token + target.suffix)

    def explain(self) -> None:
        """The fragments and then the examples, for the first time."""
        self._is_explaining = self.hypothesis.has_minor_values
        try:
            self._explain_fragments()
            self.explain_examples()
        finally:
            self._is_explaining = False

    def _explain_fragments(self) -> None:
        with self._passes.run("fragments") as counts:
            for fragment in self.fragments if "fragments" not in self._passes.disabled else ():
                if not self.hypothesis.accepts(fragment) and self._oracle.guess(fragment):
                    counts.gain += 1
                    self._teach(fragment)

    def explain_examples(self, *more: str) -> None:
        self.examples += sorted(more, key=len)
        for example in more:
            self._usage.add(example)
        if more:
            self._oracle.forget_rejections()
        self._hopeless.clear()
        with self._passes.run("examples"):
            self._recall_lessons()
            for number, example in enumerate(self.examples):
                if not self.hypothesis.accepts(example) and self._oracle(example):
                    self._teach(example)
                self._report("growing", parsed=f"{number + 1}/{len(self.examples)}")

    def add_predeclared(self, words: str, examples: Iterable[str]) -> None:
        with self._passes.run("predeclared names"):
            add_predeclared(self.places, words, examples if words else ())
            self._categories.update()

    def stop_repairing(self) -> None:
        self._only_adds = True

    def explore(self, name: str, guesses: Iterable[Guess], most: float, likely: bool = False) -> None:
        """Learn from the guesses that are valid, until the hypothesis has `most` states."""
        if name in self._passes.disabled:
            return
        self.explain_examples()
        with self._passes.run(name) as counts:
            if self._oracle.is_strict:  # a lax parser has oddities without end, each of which leads to more
                self.hypothesis.in_use = self.hypothesis.visited(self.examples)
            self._oracle.forgive()
            for module, word in self._screen.asked_ahead(guesses):
                if likely:
                    self._oracle.forgive()
                if self._screen.is_new(module, word):
                    if self.hypothesis.size() >= most:
                        break
                    log.debug("%s: #%s %s", name, module.number, self.hypothesis.alphabet.show(word))
                    if self._attempt(partial(self._learn_guess, module, word)):
                        counts.gain += 1
                    self._report("exploring")
            self._oracle.forgive()
        self.prune()

    def usual(self, guesses: Iterable[Guess]) -> Iterable[Guess]:
        """Those whose every three neighbours are neighbours in an example too."""
        outline = self.hypothesis.alphabet.outline
        written = set().union(*map(outline, self.examples))
        return ((module, word) for module, word in guesses if outline(word) <= written)

    def _learn_guess(self, module: Module, word: str) -> bool:
        """False if it brings a fault that cannot be repaired."""
        learned, failures, sentence = False, self._repair.failures, self.places.main(module).around(word)
        with self._passes.run("generalisation"), self._oracle.allowance(_ALLOWANCE):
            recover = self._recovery()
            learned = self._teacher.teach_guess(module, word) and not recover()
        if learned:
            self._check()
        if learned := learned and self._repair.failures == failures:
            self._guessed[sentence] = None
        return learned

    def _recovery(self) -> Callable[[], int]:
        """A function that teaches again the lessons that edits lose from now on, and tells how many stay lost."""
        hypothesis = self.hypothesis
        held = self.lessons.keys() - hypothesis.rejected(self.lessons)

        def recover() -> int:
            lost = sorted(hypothesis.rejected(held), key=lambda lesson: (len(lesson), lesson))
            for lesson in islice(filterfalse(hypothesis.accepts, lost), _RETAUGHT):
                log.debug("  again %s", hypothesis.alphabet.show(lesson))
                self._teacher.teach_word(hypothesis.root, lesson)
            return len(hypothesis.rejected(lost))

        return recover

    def random_sentences(self, count: int) -> list[str]:
        return self._generator.sentences(count)

    def test(self, sentences: Sequence[str]) -> float:
        """Repair the hypothesis where the oracle rejects these sentences of it. Returns the share that it did."""
        with self._passes.run("repair") as counts:
            wrong = self._oracle.refuted(sentences)
            suspects, self.places.suspects = self.places.suspects, []
            for sentence in sorted({*wrong, *suspects}, key=lambda s: (len(s), s)):
                self._run.budget.check()
                with self._oracle.allowance(_ALLOWANCE):
                    counts.gain += self._repair.mend(sentence)
        return len(wrong) / max(len(sentences), 1)

    def cut(self, sentences: Sequence[str] = ()) -> None:
        """Exclude the counter-examples that repairs have left, and these, at no cost to the examples."""
        hypothesis, repair = self.hypothesis, self._repair
        with self._passes.run("cuts") as counts:
            examples = list(filter(hypothesis.accepts, self.examples))
            waiting, repair.unmended = [*repair.unmended, *sentences], {}
            waiting.sort(key=len)
            for negative in waiting if counts.name not in self._passes.disabled else ():
                self._run.budget.check()
                if not hypothesis.accepts(negative):
                    continue
                lessons = list(
                    {*self.lessons, *self._guessed}
                    - set(hypothesis.rejected([*self.lessons, *self._guessed]))
                )
                if repair.cut(repair.reduced(negative), examples, lessons):
                    counts.gain += 1
                    for lost in hypothesis.rejected(lessons):
                        self.lessons.pop(lost, None)
                        self._guessed.pop(lost, None)

    def prune(self) -> None:
        if self._only_adds:
            return
        with self._passes.run("widening") as counts:
            for module, word in lacking_words(self.places):
                if module.sites and not self.hypothesis.derives(module, word):
                    log.debug("for a merge: #%s %s", module.number, self.hypothesis.alphabet.show(word))
                    with self._oracle.allowance(_ALLOWANCE):
                        self._teacher.teach_guess(module, word)
                    self._check()
            self._states.added += (widened := widen_calls(self.places, self._categories))
            counts.gain += len(widened) + chain_items(self.places)
        self._check()
        with self._passes.run("pruning") as counts:
            counts.gain += prune(
                self.places, self._generator, self._run.budget.check, self.hypothesis.modules, self.lessons
            )
            self._categories.update()

    def _report(self, stage: str, **figures: str) -> None:
        self._run.report(stage, states=self.hypothesis.size(), **figures)

    def _recall_lessons(self) -> None:
        for lesson in sorted(self.lessons, key=len):
            if not self.hypothesis.accepts(lesson):
                self._teach(lesson)
        for guess in list(self._guessed):
            if not self.hypothesis.accepts(guess):
                del self._guessed[guess]  # one that is lost twice is not worth its faults
                self._learn(guess, keep=False)

    def _teach(self, sentence: str) -> None:
        hypothesis = self.hypothesis
        taught = Counter[str]()
        while (at := hypothesis.progress(sentence)) <= len(sentence):
            self._run.budget.check()
            with self._passes.run("reduction"):
                part = self._shortener.part(sentence, at)
            if part != sentence and len(part) < len(sentence) // 2:
                self._teach(part)
                if hypothesis.accepts(part):
                    continue
            with self._passes.run("reduction"):
                lesson = self._shortener.lesson(part)
            taught[lesson] += 1
            if taught[lesson] > _RETURNS:
                return
            if lesson in self._hopeless or not self._learn(lesson):
                self._hopeless.add(lesson)
                return

    def _learn(self, lesson: str, keep: bool = True) -> bool:
        if len(lesson) > _LONGEST_LESSON:
            return False
        learned = False
        with self._passes.run("generalisation") as counts, self._oracle.allowance(_ALLOWANCE):
            log.debug("lesson %s", self.hypothesis.alphabet.show(lesson))
            learned = self._teach_safely(lesson)
            counts.gain += learned
        self._check()
        if learned:
            self.lessons.update({lesson: None} if keep else {})
            if counts.gain % _PRUNE_EVERY == 0:
                self.prune()
        else:
            log.debug("  failed")
        return learned

    def _teach_safely(self, lesson: str) -> bool:
        """Late in a run no queries may be left to win back what a lesson loses, so that is done at once."""
        teach = partial(self._teacher.teach_word, self.hypothesis.root, lesson)
        if not self._only_adds:
            return teach()
        recover = self._recovery()
        return self._attempt(lambda: teach() and not recover())

    def _check(self) -> None:
        """Test the new edges, since a fault that is left in misleads the edits that follow."""
        hypothesis = self.hypothesis
        self._categories.update()
        hypothesis.trim()
        if self._is_explaining and len(hypothesis.kin(Kind.VALUE)) > _MOST_MINOR_VALUES:
            raise TangledError
        if not self._only_adds:
            with self._passes.run("widening"):
                new = [state for state in hypothesis.states() if state.number > self._states.newest]
                self._states.newest = max((state.number for state in new), default=self._states.newest)
                widen_names(self.places, self._categories, self._states, new)
                is_new = any(s is s.module.start and s.module.kind is Kind.ITEM for s in new)
                if is_new and chain_items(self.places):
                    prune(
                        self.places,
                        self._generator,
                        self._run.budget.check,
                        hypothesis.kin(Kind.ITEM),
                        self.lessons,
                    )
        self._find_line_ends()
        added, self._states.added = self._states.added, []
        edges = [
            (state, label) for state, label in added if label in state.edges and label not in state.lenient
        ]
        if not self._only_adds:
            onward = [each for edge in edges for each in self._generator.onward(*edge)]
            self.test([*(self._generator.through(*edge) for edge in edges * _SPOT_CHECKS), *onward])
        self._find_line_ends()

    def _find_line_ends(self) -> None:
        """Which semicolons a soft line end may stand for."""
        hypothesis, alphabet = self.hypothesis, self.hypothesis.alphabet
        for state in hypothesis.states() if alphabet.optional else ():
            if state.ends_line is None and (target := state.edges.get(alphabet.semicolon)):
                valid = [
                    self.places.hold(self.places.of(state.module), state.prefix + end + target.suffix)
                    for end in (alphabet.optional, "")
                ]
                before_brace = is_one_of(target.suffix[:1], alphabet.closers)
                hypothesis.set_line_end(
                    state, valid[0] and bool(state.prefix) and (before_brace or not valid[1])
                )
