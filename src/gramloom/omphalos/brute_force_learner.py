"""The BruteForceLearner: try rule sets in Chomsky normal form, smallest first, against the examples."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import count, product
from typing import Any

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.grammars.gram import write_gram
from gramloom.formats.samples import Sample, Samples
from gramloom.grammar.model import CharClass, Grammar, Literal, NonTerminal, Rule, TokenMode
from gramloom.induction.examples import Given, gather
from gramloom.omphalos.characteristic import Complexity, characteristic_set
from gramloom.omphalos.cnf_rule_sets import Family, RuleSets, Word
from gramloom.parsing.parser import Parser
from gramloom.runtime.budget import Budget
from gramloom.runtime.progress import Listener, Progress, ignore

DEFAULT_BUDGET = 10_000_000  # rule sets; six rules over two terminals
MAX_TOKENS = 60  # in an example, each of which is parsed in cubic time for every skeleton
MAX_STRINGS = 100_000  # on which two languages are compared
MAX_LEXICONS = 200_000  # of one skeleton, which are in memory together
_USUAL_STRINGS, _USUAL_LENGTH = 2_500, 12  # the same two limits, where the user gives no length


@dataclass(frozen=True)
class BruteForced:
    """A smallest grammar that fits. `candidates` counts the rule sets of up to its size.

    From `second_set`, the characteristic strings and `second` together rule out every such rule set that
    differs from the target on a string of up to `length` tokens.

    Attributes:
        grammar: The grammar found.
        complexity: Equation 1 for the positives.
        characteristic: From `second_set`, the target's characteristic set.
    """

    grammar: Grammar
    candidates: int
    complexity: Complexity
    characteristic: tuple[tuple[str, ...], ...] = ()
    second: Samples | None = None
    length: int | None = None

    def summary(self) -> str:
        if self.second is None:
            return f"No smaller grammar fits. There are {self.candidates:,} rule sets of up to this size."
        sets = f"The first {len(self.characteristic)} strings are the characteristic set, and the other"
        left = f"Of the {self.candidates:,} smallest rule sets, those that fit them all have the target's language"
        return f"{sets} {len(self.second)} the second set. {left} up to {self.length} tokens."

    def to_json(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"grammar": write_gram(self.grammar), "candidates": self.candidates}
        facts["log2_complexity"] = self.complexity.log2
        if self.second is not None:
            facts["characteristic"] = self.characteristic
            facts["second_set"] = [
                {"tokens": item.text, "label": int(bool(item.label))} for item in self.second.items
            ]
            facts["length"] = self.length
        return facts


def brute_force(
    positives: Given,
    negatives: Given = (),
    *,
    budget: int = DEFAULT_BUDGET,
    tokens: TokenMode | None = None,
    progress: Listener = ignore,
) -> BruteForced:
    """The first of the smallest grammars that accept every positive and no negative.

    Raises `LimitError`, with the cost, before it starts on a size that would pass `budget` rule sets.

    Args:
        positives: Valid strings.
        negatives: Invalid strings.
        tokens: Whether a token is a character ("chars") or a word ("words").
        progress: Gets an event as the work goes on.
    """
    examples = gather(positives, negatives, tokens)
    search = _Search(examples.positives, examples.negatives, examples.tokens, budget, progress)
    family, alive = next(fit for rule_sets in search.sizes() for fit in search.fitting(rule_sets))
    return BruteForced(search.grammar(family, alive), search.candidates, search.complexity)


def second_set(
    target: Grammar, length: int | None = None, *, budget: int = DEFAULT_BUDGET, progress: Listener = ignore
) -> BruteForced:
    """The labelled strings that, after the characteristic set, leave only the target's language.

    Languages are compared on every string of up to `length` tokens, by default as many as make 2,500.

    Args:
        target: The grammar to identify.
        budget: The most rule sets to try.
        progress: Gets an event as the work goes on.
    """
    parser = Parser(target)
    if any(isinstance(symbol, CharClass) for symbol in parser.plain.terminals):
        raise GramloomError("brute force takes no character classes; list their characters as alternatives")
    characteristic, unneeded = astuple(characteristic_set(target))
    if unneeded:
        message = f"no sentence needs some rule of <{unneeded[0]}>, so there is no characteristic set"
        raise GramloomError(f"{message}; remove the rule that others stand in for", Place(target.source))
    search = _Search(characteristic, (), target.tokens, budget, progress)
    search.empty = parser.accepts("")
    length = _checked_length(length, len(search.alphabet))
    words = [word for n in range(1, length + 1) for word in product(range(len(search.alphabet)), repeat=n)]
    truth = list(zip(words, parser.accepts_all(map(search.spell, words))))
    known, found = len(search.examples), None
    sizes = search.sizes()
    while found is None:
        for family, alive in search.fitting(next(sizes)):
            for word, label in truth:
                if wrong := alive & (~family.derive(word)[0] if label else family.derive(word)[0]):
                    search.examples.append((word, label))
                    if not (alive := alive & ~wrong):
                        break
            if alive and found is None:
                found = search.grammar(family, alive)
    added = sorted(search.examples[known:], key=lambda example: (len(example[0]), example))
    second = Samples.of(Sample(search.spell(word), label) for word, label in added)
    return BruteForced(found, search.candidates, search.complexity, characteristic, second, length)


def _checked_length(length: int | None, terminals: int) -> int:
    def strings(longest: int) -> int:
        return sum(terminals**n for n in range(1, longest + 1))

    if length is None:
        return max(n for n in range(1, _USUAL_LENGTH + 1) if n == 1 or strings(n) <= _USUAL_STRINGS)
    if length < 1:
        raise GramloomError(f"the length is {length}; give 1 or more")
    if length > MAX_TOKENS or strings(length) > MAX_STRINGS:
        message = (
            f"a length of {length:,} is past the limit of {MAX_TOKENS} tokens or {MAX_STRINGS:,} strings"
        )
        raise LimitError(f"{message}; give a smaller one")
    return length


class _Search:
    def __init__(
        self,
        positives: Sequence[Sequence[str]],
        negatives: Sequence[Sequence[str]],
        tokens: TokenMode,
        budget: int,
        progress: Listener,
    ) -> None:
        if budget < 1:
            raise GramloomError(f"the budget is {budget}; give 1 or more")
        self.tokens, self.budget, self.progress = tokens, budget, progress
        self.complexity, self.candidates = Complexity.of(positives), 0
        self.empty = not all(positives)
        self.alphabet = sorted({token for text in positives for token in text})
        if not self.alphabet:
            raise GramloomError("rules in Chomsky normal form need a positive that is not empty; give one")
        numbers = {token: number for number, token in enumerate(self.alphabet)}
        # Short positives rule out the most for the least work. A negative with a foreign token rules out none.
        self.examples = [
            (tuple(numbers[token] for token in text), label)
            for texts, label in [(positives, True), (negatives, False)]
            for text in texts
            if text and numbers.keys() >= set(text)
        ]
        self.examples.sort(key=lambda example: len(example[0]) * (1 if example[1] else 2))
        if (longest := max(len(word) for word, _ in self.examples)) > MAX_TOKENS:
            raise self.refusal(f"an example has {longest:,} tokens, past the limit of {MAX_TOKENS}")

    def spell(self, word: Word) -> tuple[str, ...]:
        return tuple(self.alphabet[number] for number in word)

    def refusal(self, cause: str) -> LimitError:
        cost = f"Equation 1 gives 2^{self.complexity.log2:,} grammars"
        return LimitError(f"too large for brute force: {cause}. In all, {cost}; use `learn` instead")

    def sizes(self) -> Iterator[RuleSets]:
        clock, terminals = Budget(), len(self.alphabet)
        for size in count(terminals):
            rule_sets = RuleSets(size, terminals, max(self.complexity.nonterminals, 1))
            if not (more := rule_sets.count()):
                raise GramloomError("no grammar over Equation 1's non-terminals fits; give longer positives")
            self.candidates += more
            if self.candidates > self.budget or rule_sets.widest() > MAX_LEXICONS:
                total = (
                    f"{self.candidates:,}"
                    if self.candidates < 1e15
                    else f"10^{math.log10(self.candidates):.0f}"
                )
                limit = (
                    f"the budget of {self.budget:,}"
                    if self.candidates > self.budget
                    else "what fits in memory"
                )
                cause = f"no grammar of under {size} rules fits, and going on takes {total} rule sets"
                raise self.refusal(f"{cause}, past {limit}")
            self.progress(Progress("trying rule sets", clock.seconds, {"rules": size, "sets": more}))
            yield rule_sets

    def fitting(self, rule_sets: RuleSets) -> Iterator[tuple[Family, int]]:
        """Each family that has members which fit every example so far, with the mask of those members."""
        for family in rule_sets:
            alive = -1  # any positive cuts this down to the family's members
            for word, label in self.examples:
                if not (alive := alive & (family.derive(word)[0] if label else ~family.derive(word)[0])):
                    break
            else:
                yield family, alive

    def grammar(self, family: Family, alive: int) -> Grammar:
        rules = [Rule(f"N{h}", (NonTerminal(f"N{a}"), NonTerminal(f"N{b}"))) for h, a, b in family.skeleton]
        rules += [
            Rule(f"N{h}", (Literal(self.alphabet[t]),)) for h, t in family.lexicons[alive.bit_length() - 1]
        ]
        rules.sort(key=lambda rule: rule.head)
        if self.empty:
            rules = [Rule("S", (NonTerminal("N0"),)), Rule("S", ()), *rules]
        return Grammar(tuple(rules), tokens=self.tokens)
