"""The loop: derive each example, try small variants of each rule, and look for counter-examples."""

from collections.abc import Iterator, Mapping, Sequence

from gramloom.induction.brackets import Brackets
from gramloom.induction.rules import START, Rules, is_terminal, shortest_first
from gramloom.induction.run import Run
from gramloom.induction.scannerless.incremental.conjecture import Conjecture
from gramloom.induction.scannerless.incremental.delta_debugging import DeltaDebugger
from gramloom.induction.scannerless.incremental.generalising import Generaliser, Teacher
from gramloom.induction.scannerless.incremental.partial_parses import PartialParses
from gramloom.parsing.sampling import sample

_REDUCTIONS_AN_EXAMPLE = 60  # an example that is still missed after these is added whole
_EXPLORATIONS = 3  # each tries the variants of the rules that the last one added
_LONGEST_DOUBLED = 6  # symbols; the items of lists are short
_MOST_VARIANTS = 8  # of a non-terminal, each tried wherever it stands
_MOST_SEPARATORS = 3  # tried between two copies of a bracket's content
_MOST_RULES = 400  # a grammar that needs more is only memorising
_RESTARTS = 6  # each learns every example again, though mostly from kept answers
_COUNTEREXAMPLES = 4  # reduced for each restart; the others mostly show the same faults


class IncrementalLearner:
    """Sentences are strings of terminals, as `Corpus.spell` gives them, and none is empty.

    `substitutes` has the terminals that are worth trying in the place of each. `space` is the terminal of a blank.
    """

    def __init__(
        self,
        examples: Sequence[str],
        brackets: Brackets[str],
        teacher: Teacher,
        run: Run,
        substitutes: Mapping[str, Sequence[str]] | None = None,
        space: str = "",
    ) -> None:
        self.examples = shortest_first(examples)
        self.negatives: list[str] = []
        self._reduced: set[str] = set()
        self._brackets, self._teacher, self._run, self._substitutes = (
            brackets,
            teacher,
            run,
            substitutes or {},
        )
        self._debugger, self._most_rules = DeltaDebugger(examples, brackets), _MOST_RULES
        self._space = space
        self.start_from(Conjecture())

    @property
    def conjecture(self) -> Conjecture:
        return self._generaliser.conjecture

    def start_from(self, conjecture: Conjecture) -> None:
        self._generaliser = Generaliser(
            conjecture, self._teacher, self._brackets, self._space, self.negatives, self._run.check
        )

    def result(self) -> Rules:
        """The rules so far, with each example that they miss spelled out."""
        missed = [START + example for example in self.conjecture.missed(self.examples)]
        return dict.fromkeys([*self.conjecture.rules, *missed], 1.0)

    def explain_examples(self, examples: Sequence[str] = (), most_rules: int = _MOST_RULES) -> None:
        """All of them by default. A grammar that gains `most_rules` rules is only memorising, so it stops there."""
        self._most_rules = len(self.conjecture.rules) + most_rules
        for number, example in enumerate(examples or self.examples):
            self._learn(example, remember=True)
            self._run.report(
                "growing", rules=len(self.conjecture.rules), parsed=f"{number + 1}/{len(self.examples)}"
            )

    def converge(self, rejected: Sequence[str]) -> None:
        """Explain, explore and test, and start again while tests fail. The teacher adds to `rejected`."""
        best: tuple[tuple[float, int], Conjecture] | None = None
        try:
            for attempt in range(_RESTARTS):
                # Going over the reduced examples again, simplest first, often gives a smaller grammar.
                self._most_rules = _MOST_RULES
                for reduced in shortest_first(self._reduced):
                    self._learn(reduced)
                self.explain_examples()
                self._explore()
                share, wrong = self.test(attempt)
                wrong += self.conjecture.accepted(rejected)
                rank = share + bool(wrong), sum(map(len, self.conjecture.rules))
                if best is None or rank <= best[0]:
                    best = rank, self.conjecture
                if not wrong and (attempt or not self._reduced):
                    break
                for text in shortest_first(wrong)[:_COUNTEREXAMPLES]:
                    self.negatives.append(
                        self._debugger.shrink(text, self.conjecture.accepts, lambda t: not self._teacher([t]))
                    )
                self.start_from(Conjecture())
        finally:
            if best:
                self.start_from(best[1])

    def test(self, attempt: int) -> tuple[float, list[str]]:
        """The share of random sentences that the teacher refuses, and those sentences."""
        grammar, count = self.conjecture.grammar, 2 * len(self.conjecture.rules)
        least, seed = len(self.conjecture.shortest[START]), self._run.seed + attempt
        drawn = [
            s for extra in (6, 14, 40) for s in sample(grammar, count, seed, length=(least, least + extra))
        ]
        tests = list(dict.fromkeys(drawn))
        self._run.report("testing", rules=len(self.conjecture.rules))
        wrong = [] if self._teacher(tests) else [test for test in tests if not self._teacher([test])]
        return len(wrong) / len(tests), wrong

    def prune(self, valid: Sequence[str]) -> None:
        """Drop each rule that none of these sentences needs, longest first."""
        needed = self.conjecture.accepted(valid)
        for rule in sorted(self.conjecture.rules, key=len, reverse=True):
            self._run.check()
            smaller = Conjecture.of_useful(self.conjecture.edited([rule], []).rules)
            own = self.conjecture.spell(rule[1:]).join(self.conjecture.contexts.get(rule[0], ("", "")))
            if smaller.accepts(own) and len(smaller.accepted(needed)) == len(needed):
                self.start_from(smaller)

    def _missed(self, text: str) -> bool:
        self._run.check()
        return not self.conjecture.accepts(text)

    def _learn(self, sentence: str, remember: bool = False) -> None:
        for number in range(_REDUCTIONS_AN_EXAMPLE + 1):
            if len(self.conjecture.rules) > self._most_rules or not self._missed(sentence):
                return
            short = self._debugger.shrink(sentence, self._missed, lambda text: self._teacher([text]))
            if remember:
                self._reduced.add(short)
            self._generaliser.add(short if number < _REDUCTIONS_AN_EXAMPLE else sentence)

    def _explore(self) -> None:
        # A lax parser has oddities without end, and the examples should remain what the grammar is about.
        self._most_rules = min(self._most_rules, len(self.conjecture.rules) * 3 // 2 + 8)
        for _ in range(_EXPLORATIONS):
            before = self.conjecture
            for text in shortest_first(self._neighbours(before)):
                if len(self.conjecture.rules) > self._most_rules:
                    return
                if text and self._missed(text) and self._teacher([text]):
                    self._learn(text)
                    self._run.report("exploring", rules=len(self.conjecture.rules))
            if self.conjecture is before:
                return

    def _neighbours(self, conjecture: Conjecture) -> Iterator[str]:
        """Each rule with a part left out, doubled or exchanged, and in the place of other non-terminals."""
        joins = self._debugger.joins
        variants = {head: conjecture.variants(head)[-_MOST_VARIANTS:] for head in conjecture.bodies}
        outermost = [head for head in conjecture.below(START) if len(conjecture.sites(head)) == 1]
        listing = (
            rule[1:].strip(rule[0]) for rule in conjecture.rules if len(rule) == 4 and rule[0] in rule[1::2]
        )
        separators = sorted({s for rest in listing for s in rest if is_terminal(s)})[:_MOST_SEPARATORS]
        for rule in conjecture.rules:
            body, (prefix, suffix) = rule[1:], conjecture.contexts[rule[0]]
            levels = self._brackets.levels(body)
            for begin in range(len(body)):
                left = prefix + conjecture.spell(body[:begin])
                for end in range(begin + 1, min(begin + _LONGEST_DOUBLED, len(body)) + 1):
                    part, right = conjecture.spell(body[begin:end]), conjecture.spell(body[end:]) + suffix
                    whole = levels[begin] == levels[end] and end - begin < len(body)
                    content = (
                        begin and body[begin - 1] in self._brackets and body[end : end + 1] in self._brackets
                    )
                    if whole and (content or end == begin + 1 or joins(left, right)):
                        yield left + right
                    if whole and (content or joins(left, part, part, right)):
                        yield left + part + part + right
                    if whole and content:
                        yield from (left + part + mark + part + right for mark in separators)
            spelled = conjecture.spell(body)
            text = prefix + spelled + suffix
            for at in range(max(0, len(prefix) - 1), min(len(text), len(prefix + spelled) + 1)):
                yield from (
                    text[:at] + other + text[at + 1 :] for other in self._substitutes.get(text[at], "")
                )
            for symbol, begin, end in PartialParses(conjecture.rules, spelled).constituents():
                left, right = prefix + spelled[:begin], spelled[end:] + suffix
                yield from (left + other + right for other in variants[symbol] if joins(left, other, right))
            yield from (
                a + spelled + b
                for a, b in conjecture.contexts.values()
                if rule[0] in outermost or joins(a, spelled, b)
            )
