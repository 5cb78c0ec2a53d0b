"""What `learn` returns."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any, Literal, NamedTuple

from gramloom.errors import Place
from gramloom.formats.grammars.gram import write_gram
from gramloom.grammar.model import Grammar
from gramloom.grammar.notation import quote
from gramloom.induction.passes import PassCounts
from gramloom.induction.passive.typical import without_typical
from gramloom.phrasing import counted
from gramloom.runtime.budget import StopReason

_ENOUGH = 0.9  # recall


class SetAside(NamedTuple):
    """An example's `text` that the grammar contradicts, with the `label` that it was given and its `place`."""

    text: str
    label: bool
    place: Place

    def __str__(self) -> str:
        return f"{self.place}: set aside {quote(self.text[:100])}, given as {'valid' if self.label else 'invalid'}"


@dataclass(frozen=True)
class Learned:
    """A learned grammar, and how the search went. `positives` and `negatives` count distinct examples.

    Attributes:
        grammar: What was learned.
        stopped: Why the search ended, after so many `seconds` and `steps`.
        set_aside: The examples that were taken for noise.
        recall: The share that the grammar accepted of the `held_out` examples, before it learned from them too.
            With none held out, it is Good and Turing's estimate.
        precision: The share of `sampled` sentences of `sample` that the oracle accepted.
        counterexample: The shortest that it did not.
        leak: The share that the grammar accepts of `damaged` examples, which the oracle rejects.
        memorised: How many examples the grammar only spells out.
        queries: The oracle's calls.
        passes: What each of the learner's passes cost and found.
    """

    grammar: Grammar
    stopped: StopReason | Literal["query limit"]
    seconds: float
    steps: int
    positives: int
    negatives: int
    recall: float
    queries: int = 0
    precision: float | None = None
    sampled: int = 0
    counterexample: str | None = None
    set_aside: tuple[SetAside, ...] = ()
    memorised: int = 0
    held_out: int = 0
    leak: float | None = None
    damaged: int = 0
    passes: tuple[PassCounts, ...] = ()

    @property
    def language(self) -> Grammar:
        """The grammar without its rules for samples, which only a run with no oracle adds."""
        return without_typical(self.grammar)

    def summary(self) -> str:
        ending = "stopped improving" if self.stopped == "converged" else f"was cut short ({self.stopped})"
        language = self.language
        rules, heads = len(language.rules), len(language.alternatives)
        size = f"{counted(rules, 'alternative')} for {counted(heads, 'non-terminal')}"
        examples = f"{self.positives:,} valid and {self.negatives:,} invalid examples"
        queries = f" and {self.queries:,} queries" if self.queries or self.sampled else ""
        lines = [
            f"Learned {size} from {examples}. The search {ending} after {self.seconds:.1f} s{queries}.",
        ]
        if typical := len(self.grammar.rules) - rules:
            lines.append(f"The grammar has {typical:,} more alternatives, which only make samples typical.")
        if self.memorised:
            lines.append(f"It only memorised {self.memorised:,} of the examples, which it spells out.")
        if self.held_out:
            lines.append(
                f"Measured recall: {self.recall:.2f} (on {self.held_out:,} examples, held out until the end)."
            )
        else:
            lines.append(
                f"Estimated recall: {self.recall:.2f} (the share of examples that use no rule of their own)."
            )
        if self.recall < _ENOUGH and not self.queries:
            lines.append("More examples are needed: many of these hold something that no other does.")
        if self.precision is not None:
            lines.append(
                f"Measured precision: {self.precision:.3f} (the oracle on {self.sampled:,} samples)."
            )
        if self.leak is not None:
            lines.append(
                f"Measured leak: {self.leak:.3f} (the share accepted of {self.damaged:,} damaged examples)."
            )
        if self.counterexample is not None:
            lines.append(f"Shortest counter-example: {quote(self.counterexample)}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.summary())}</pre>{self.language._repr_html_()}"

    def to_json(self) -> dict[str, Any]:
        size = {"nonterminals": len(self.grammar.alternatives), "alternatives": len(self.grammar.rules)}
        aside = [each._asdict() | {"place": str(each.place)} for each in self.set_aside]
        passes = list(map(asdict, self.passes))
        return vars(self) | size | {"grammar": write_gram(self.grammar), "set_aside": aside, "passes": passes}
