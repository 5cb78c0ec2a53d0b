"""The stages by which the active learner goes from sentences of tokens to a grammar. Each may be cut short."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import filterfalse

from gramloom.errors import GramloomError
from gramloom.grammar.model import Grammar
from gramloom.induction.active import edits, exploration
from gramloom.induction.active.learner import ActiveLearner, TangledError
from gramloom.induction.active.membership import Membership
from gramloom.induction.active.predeclared import find_predeclared
from gramloom.induction.active.token_classes import TokenClasses
from gramloom.induction.decomposition import angles
from gramloom.induction.decomposition.characters import Characters
from gramloom.induction.decomposition.fragments import fragments, statement_breaks
from gramloom.induction.decomposition.terminators import Terminators
from gramloom.induction.decomposition.tokenised import Tokenised
from gramloom.induction.oracles.asking import Oracle
from gramloom.induction.output.angle_marks import restored
from gramloom.induction.output.character_rules import export_characters, over_tokens
from gramloom.induction.output.export import export
from gramloom.induction.passes import Passes
from gramloom.induction.run import Run
from gramloom.parsing.sampling import sample

_PREPARED = 0.6  # of the queries and of the time may be gone before the first rule is learned
_TESTS = 150  # sentences of each kind in a round of repairs
_TEST_LENGTHS = (10, 80)
_ROUNDS = 8
_GOOD_ENOUGH = 0.005  # of a round's sentences may be invalid
_STATES_A_SECOND = 500  # that are written as rules
_WEIGHED = 400_000  # characters of the examples that give the weights by which a round's sentences are drawn
_GUESSING_ROUNDS = 2  # the second builds on what the first found; a third finds next to nothing
_GROWTH, _ROOM = 2, 30  # a factor and some states more, by guesses
_GROWTH_IF_LAX = 1.25  # such a parser has oddities without end


class Stages:
    """`texts` are the examples to begin with. Rules that are `given` are only added to."""

    def __init__(
        self,
        tokenised: Tokenised | Characters,
        texts: Sequence[str],
        given: Grammar | None,
        oracle: Oracle,
        run: Run,
        passes: Passes,
    ) -> None:
        self._tokenised, self._texts, self._given = tokenised, texts, given
        self._oracle, self._run, self._passes = oracle, run, passes
        self._rounds, self._output_seconds = 0, 0.0
        self._most = 0.0  # states, at which guessing ends
        self.negatives: list[str] = []
        self._terminators: Terminators | None = None
        with oracle.stage(_PREPARED), passes.run("keyword brackets"):
            if isinstance(tokenised, Tokenised):
                tokenised.check_keyword_brackets(oracle.accepts)
        with oracle.stage(_PREPARED), passes.run("angle brackets") as counts:
            if isinstance(tokenised, Tokenised) and not given and counts.name not in passes.disabled:
                tokenised.find_angle_brackets(oracle.accepts)
                counts.gain = int(bool(tokenised.marked))
        alphabet, breaks = tokenised.alphabet, tokenised.line_breaks
        self._sentences, ends = [tokenised.sentences[text] for text in texts], breaks
        valid = Membership(tokenised.query, oracle.verdicts, ())
        with oracle.stage(_PREPARED), passes.run("line ends"):
            if isinstance(tokenised, Tokenised) and alphabet.optional:
                tokenised.find_sentinel(fragments(alphabet, self._sentences, breaks), oracle.accepts)
                self._sentences = self._plain(texts)
            elif (call := alphabet.spelled("a a NEWLINE")) and not given and valid(call):
                self._terminators = Terminators(alphabet, self._sentences)
                self._sentences = self._plain(texts)
            ends = statement_breaks(alphabet, fragments(alphabet, self._sentences, breaks), breaks, valid)
        self._predeclared = ""
        with oracle.stage(_PREPARED), passes.run("predeclared names") as counts:
            if isinstance(tokenised, Tokenised) and not given and counts.name not in passes.disabled:
                short = fragments(alphabet, self._sentences, breaks)
                self._predeclared = find_predeclared(alphabet, self._sentences, short, valid)
                tokenised.soften(self._predeclared)
                alphabet, counts.gain = tokenised.alphabet, len(self._predeclared)
        names = dict.fromkeys(map(ord, self._predeclared), alphabet.values[:1])
        self._sentences = [sentence.translate(names) for sentence in self._sentences]
        classes = TokenClasses(alphabet, self._sentences, valid)
        with oracle.stage(_PREPARED), passes.run("token classes") as counts:
            if not given and counts.name not in passes.disabled:
                classes.find()
        counts.gain, leaders = len(classes.leaders), classes.leaders
        plain = [sentence.translate(leaders) for sentence in self._sentences]
        breaks, ends = (
            pairs | {pair.translate(leaders | names) for pair in pairs} for pairs in (breaks, ends)
        )
        if isinstance(tokenised, Characters):
            is_meant = tokenised.is_meant
        else:
            is_meant = angles.Readings(alphabet, plain, tokenised.marked_query, oracle.accepts).are_meant
        checks = [self._terminators.are_in, is_meant] if self._terminators else [is_meant]
        self._membership = Membership(
            tokenised.query, oracle.verdicts, plain, ends, alphabet.values, oracle.is_command, checks
        )
        self._new_learner = partial(
            ActiveLearner, alphabet, plain, breaks, leaders, self._membership, run, passes
        )
        self.learner = self._new_learner()
        if given:
            self.learner.start_from(given)

    def explain(self) -> None:
        self.learner.survey()
        if self._given:
            self.learner.explain_examples()
            return
        try:
            self.learner.explain()
        except TangledError:  # a second attempt costs few queries, as the answers are kept
            self.learner = self._new_learner()
            self.learner.hypothesis.has_minor_values = False
            self.learner.survey()
            self.learner.explain()

    def guess(self) -> None:
        """What the examples lack. Given rules gain only tokens."""
        learner, hypothesis, oracle = self.learner, self.learner.hypothesis, self._membership
        self._most = hypothesis.size() * (_GROWTH_IF_LAX if oracle.is_strict else _GROWTH) + _ROOM
        explore = partial(learner.explore, most=self._most)
        learner.prune()
        explore("guessed tokens", exploration.guessed_tokens(hypothesis))
        if not self._given:
            explore("chained statements", exploration.chained_statements(hypothesis))
            explore("usual phrases", edits.usual_phrases(hypothesis), likely=True)
            for _ in range(_GUESSING_ROUNDS):
                explore("replacements", exploration.replacements(hypothesis), likely=True)
                explore("borrowed edges", learner.usual(exploration.borrowed_edges(hypothesis, oracle)))
                explore("analogies", learner.usual(exploration.analogies(hypothesis, oracle)))
            explore("longer lists", exploration.longer_lists(hypothesis))
        explore("modifiers", exploration.modifiers(hypothesis), likely=True)
        if not self._given:
            explore("second items", edits.second_items(hypothesis), likely=True)
            explore("borrowed words", edits.borrowed_words(hypothesis), likely=True)
            explore("omissions", edits.omissions(hypothesis))
            explore("borrowed edges", exploration.borrowed_edges(hypothesis, oracle))
            explore("insertions", edits.insertions(hypothesis, oracle))
            explore("borrowed edges", exploration.borrowed_edges(hypothesis, oracle))

    def untie(self) -> None:
        self.learner.untie(self._sentences)
        self._membership.add_written(self._sentences)

    def guess_own_uses(self) -> None:
        """Those that a token has beyond the uses of its class."""
        learner, hypothesis = self.learner, self.learner.hypothesis
        learner.check_classes()
        learner.explain_examples()
        explore = partial(learner.explore, most=max(self._most, hypothesis.size() + _ROOM))
        explore("guessed tokens", exploration.guessed_tokens(hypothesis))
        explore("replacements", exploration.replacements(hypothesis), likely=True)

    def guess_further(self) -> None:
        """The guesses that gain least for their queries."""
        learner, hypothesis, oracle = self.learner, self.learner.hypothesis, self._membership
        explore = partial(learner.explore, most=self._most)
        if not self._given:
            explore("insertions", edits.insertions(hypothesis, oracle))
            explore("analogies", exploration.analogies(hypothesis, oracle))
            explore("borrowed edges", exploration.borrowed_edges(hypothesis, oracle))

    def repair(self, rounds: int = _ROUNDS) -> None:
        learner = self.learner
        for _ in range(0 if self._given or "repair" in self._passes.disabled else rounds):
            learner.prune()
            samples = self._samples(self._texts)
            wrong = learner.test(learner.random_sentences(2 * _TESTS) + samples + self.negatives)
            learner.explain_examples()
            learner.cut()
            if wrong <= _GOOD_ENOUGH:
                break

    def add(self, texts: Sequence[str]) -> None:
        """Learn from these examples too."""
        learner, lessons = self.learner, len(self.learner.lessons)
        learner.explain_examples(*self._plain(texts))
        if not self._given:
            self.repair(rounds=2 * (len(learner.lessons) > lessons))
            learner.prune()
            learner.explain_examples()

    def keep_examples(self) -> None:
        """Explain those that a repair has lost. A line end that no semicolon's edge admits is learned as it stands."""
        self.learner.stop_repairing()
        if self._terminators:
            self._terminators.are_required = False
        self.learner.explain_examples(
            *filterfalse(self.learner.hypothesis.accepts, self._tokenised.sentences.values())
        )

    def polish(self) -> None:
        """Cut what makes `sample` write invalid sentences. Unlike a repair, this never loses an example."""
        self.learner.add_predeclared(self._predeclared, self._tokenised.sentences.values())
        for _ in range(0 if self._given else _ROUNDS):
            samples = self._samples(list(self._tokenised.sentences))
            wrong = self._membership.refuted(samples)
            self.learner.cut(wrong)
            if len(wrong) <= _GOOD_ENOUGH * len(samples):
                break

    def output_seconds(self) -> float:
        """About how long `grammar` takes now."""
        return max(self._output_seconds, self.learner.hypothesis.size() / _STATES_A_SECOND)

    def grammar(self, texts: Sequence[str]) -> Grammar:
        tokenised = self._tokenised
        if isinstance(tokenised, Characters):
            return export_characters(self.learner.hypothesis, tokenised, texts)
        grammar = self._marked_grammar(tokenised, texts)
        return restored(grammar, tokenised.conventions.literals) if tokenised.marked else grammar

    def _marked_grammar(self, tokenised: Tokenised, texts: Sequence[str]) -> Grammar:
        began = self._run.budget.seconds
        with self._passes.run("output"):
            grammar = export(self.learner.hypothesis, tokenised, texts, self._given)
        self._output_seconds = self._run.budget.seconds - began
        return grammar

    def _plain(self, texts: Sequence[str]) -> list[str]:
        sentences = sorted((self._tokenised.sentences[text] for text in texts), key=len)
        if isinstance(self._tokenised, Characters):
            return sentences
        plain = [self._tokenised.without_soft_line_ends(each, self._oracle.accepts) for each in sentences]
        return list(map(self._terminators.added, plain)) if self._terminators else plain

    def _samples(self, examples: Sequence[str]) -> list[str]:
        """What `sample` would print now, by length and by the weights that these examples give."""
        hypothesis, tokenised = self.learner.hypothesis, self._tokenised
        some = examples[:: 1 + sum(map(len, examples)) // _WEIGHED]
        parsed = [text for text in some if hypothesis.accepts(tokenised.sentences[text])]
        if not parsed:
            return []
        self._rounds += 1
        if isinstance(tokenised, Characters):
            return sample(over_tokens(hypothesis), 4 * _TESTS, self._run.seed + self._rounds)
        grammar, seed = self._marked_grammar(tokenised, parsed), self._run.seed + self._rounds
        texts = sample(grammar, _TESTS, seed, weighted=True)
        with suppress(GramloomError):  # it may have no sentence of such a length
            texts += sample(grammar, _TESTS, seed, length=_TEST_LENGTHS)
        preamble, line_end = tokenised.scanner.lexer.preamble, hypothesis.alphabet.optional
        sentences = filter(None, (tokenised.sentence(text.removeprefix(preamble)) for text in texts))
        plain = (
            each.replace(line_end, hypothesis.alphabet.semicolon or line_end) if line_end else each
            for each in sentences
        )
        return [each for each in plain if hypothesis.derives(hypothesis.root, each)]
