"""`learn`: from examples to a grammar."""

from dataclasses import dataclass
from typing import Any

from gramloom.formats.gram import write_gram
from gramloom.grammar.model import Grammar, TokenMode
from gramloom.induction.corpus import Corpus
from gramloom.induction.examples import Given, gather
from gramloom.induction.presentation import present
from gramloom.induction.search import search
from gramloom.runtime.budget import Budget, StopReason
from gramloom.runtime.progress import Listener, ignore


@dataclass(frozen=True)
class Learned:
    """A learned grammar, and how the search went. `positives` and `negatives` count distinct examples."""

    grammar: Grammar
    stopped: StopReason
    seconds: float
    steps: int
    positives: int
    negatives: int

    def summary(self) -> str:
        ending = "stopped improving" if self.stopped == "converged" else f"was cut short ({self.stopped})"
        size = (
            f"{len(self.grammar.rules):,} alternatives for {len(self.grammar.alternatives):,} non-terminals"
        )
        examples = f"{self.positives:,} valid and {self.negatives:,} invalid examples"
        return f"Learned {size} from {examples}. The search {ending} after {self.seconds:.1f} s."

    def to_json(self) -> dict[str, Any]:
        size = {"nonterminals": len(self.grammar.alternatives), "alternatives": len(self.grammar.rules)}
        return vars(self) | size | {"grammar": write_gram(self.grammar)}


def learn(
    positives: Given,
    negatives: Given = (),
    *,
    seed: int = 0,
    time_limit: float | None = 600,
    max_steps: int | None = None,
    tokens: TokenMode | None = None,
    jobs: int | None = None,
    progress: Listener = ignore,
) -> Learned:
    """Learn a context-free grammar that accepts every positive and rejects every negative.

    An example is a string or a list of words; `load_samples` reads them from files. The search ends when it
    stops improving. At a limit or on Ctrl-C the best grammar so far is returned, and `stopped` says why.
    """
    budget = Budget(time_limit, max_steps)
    examples = gather(positives, negatives, tokens)
    corpus = Corpus(examples.positives, examples.negatives)
    rules = search(corpus, budget, seed, jobs, progress)
    grammar = present(rules, corpus.token, examples.tokens, examples.positives)
    counts = len(examples.positives), len(examples.negatives)
    return Learned(grammar, budget.spent or "converged", budget.seconds, budget.steps, *counts)
