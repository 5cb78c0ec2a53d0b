"""What separates labelled inputs, in a grammar's own terms: STILL on their parse trees."""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from itertools import compress
from typing import Any

import numpy as np

from gramloom.errors import NOWHERE, GramloomError, ParseError
from gramloom.formats.percentages import percent
from gramloom.formats.tables.html import Code, html_table, part_of
from gramloom.grammar.flat import Text
from gramloom.grammar.model import Grammar
from gramloom.grammar.notation import quote
from gramloom.grammar.tree import Tree
from gramloom.parsing.parser import Parser
from gramloom.relational.classifier import DIVS_VIEWS, Settings
from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.features import find_features
from gramloom.relational.data.examples import Examples, number_classes
from gramloom.relational.folds import stratified
from gramloom.relational.results import Validation
from gramloom.relational.sequential_covering import Reasoner
from gramloom.relational.validation import Trial, combine, run_folds
from gramloom.runtime.progress import Listener, Progress, ignore
from gramloom.workflows.tree_graphs import tree_graphs, without_white_space
from gramloom.workflows.tree_phrases import Phrases

log = logging.getLogger(__name__)

_SHOWN = 60  # characters of an input in a message
_LONGEST_EXAMPLE = 200
_WEAK = 0.7  # of the errors that guessing makes
_GOOD, _CLEAR_GAIN = 0.95, 0.05  # accuracies
_NO_CAUSE = "No short description separates the inputs."


@dataclass(frozen=True)
class Cause:
    """Of the `total` inputs with `label`, `covered` have what `description` says, as do `strays` of the `others`.

    `example` is the shortest of the covered ones.
    """

    label: str
    description: str
    covered: int
    total: int
    strays: int
    others: int
    example: str

    @property
    def quoted(self) -> str:
        """The start of `example`, in quotes."""
        return quote(self.example[:_LONGEST_EXAMPLE]) + (
            "..." if len(self.example) > _LONGEST_EXAMPLE else ""
        )

    def __str__(self) -> str:
        counts = (
            f"in {self.covered} of these {self.total} inputs, and {self.strays} of the {self.others} others"
        )
        return f"Labelled {self.label}: {self.description}\n  {counts}\n  shortest: {self.quoted}"


@dataclass(frozen=True)
class Findings:
    """`unparsed` counts, by label, the inputs that the grammar rejects, which are left out.

    Attributes:
        causes: The descriptions.
        validation: The cross-validation of the whole classifier.
    """

    causes: list[Cause]
    validation: Validation
    unparsed: dict[str, int]

    @property
    def accuracy(self) -> float:
        """That of the whole classifier, cross-validated."""
        return self.validation.accuracy

    def to_json(self) -> dict[str, Any]:
        figures = {name: getattr(self.validation, name) for name in ("accuracy", "spread", "baseline")}
        return figures | {"causes": list(map(asdict, self.causes)), "unparsed": self.unparsed}

    def _verdict(self) -> str:
        result = self.validation
        spread = f"spread {100 * result.spread:.1f} points over {len(result.fold_accuracies)} folds"
        baseline = f"the commonest label has {percent(result.baseline)}"
        is_weak = self.causes and 1 - result.accuracy > _WEAK * (1 - result.baseline)
        doubt = "\nThat is little better than guessing, so the descriptions may be chance." if is_weak else ""
        return f"Cross-validated accuracy: {percent(result.accuracy)} ({spread}; {baseline}){doubt}"

    def __str__(self) -> str:
        return "\n\n".join([*(map(str, self.causes) if self.causes else [_NO_CAUSE]), self._verdict()])

    def _repr_html_(self) -> str:
        titles = "label", "its inputs have", "found in", "of the others", "shortest"
        rows = [
            (c.label, c.description, part_of(c.covered, c.total), part_of(c.strays, c.others), Code(c.quoted))
            for c in self.causes
        ]
        return f"{html_table(titles, rows) if rows else f'<p>{_NO_CAUSE}</p>'}<p>{self._verdict()}</p>"


def explain(
    grammar: Grammar,
    texts: Iterable[Text],
    labels: Iterable[Any],
    *,
    label: Any = None,
    folds: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Listener = ignore,
) -> Findings:
    """Find what tells inputs of one label from the rest.

    Args:
        grammar: The grammar whose parse trees are compared.
        texts: The inputs.
        labels: A label for each, which may be anything. None leaves its input out.
        label: The label to describe. By default each is or, of two, the one that is better known by what it has.
        folds: The number of folds of the cross-validation.
        seed: The seed of every random choice.
        jobs: How many cores to use; all by default.
        executor: Where to run the folds, such as a cluster.
        progress: Gets an event for each stage.
    """
    began = time.monotonic()
    trees, names, unparsed = _parse(grammar, list(texts), list(labels))
    known, classes = number_classes(names, "label", NOWHERE)
    if label is not None and _name(label) not in known:
        raise GramloomError(f"no input has the label {label}; the labels are {', '.join(known)}")
    splits, parsed = stratified(classes, min(folds, len(trees)), seed), [tree.text for tree in trees]

    def findings(trees: list[Tree]) -> Findings:
        encoded = tree_graphs(trees)
        examples = Examples(encoded.graphs, classes, encoded.vocabulary)
        found = run_folds(
            Trial(examples, Settings(views=DIVS_VIEWS, seed=seed)), splits, jobs, executor, progress
        )
        progress(Progress("describing the causes", time.monotonic() - began))
        searched = examples.take(examples.sample(seed))
        features = find_features(Index(searched.graphs), searched.classes, examples.vocabulary, DIVS_VIEWS)
        reasoner = Reasoner(examples, features, known, seed)
        phrases, causes = Phrases(encoded, reasoner.everything, reasoner.derived), []
        for rule in reasoner.distinctions() if label is None else reasoner.rules(known.index(_name(label))):
            covered = reasoner.everything.covers(rule.pattern) & (classes == known.index(rule.label))
            example = min(compress(parsed, covered), key=len)
            causes.append(Cause(rule.label, phrases.describe(rule.pattern), *rule.own, *rule.others, example))
        return Findings(causes, combine(found, classes, known, parsed), unparsed)

    # White space clutters a description, so it is looked at only if the rest leaves much unexplained.
    bare = without_white_space(trees)
    best = findings(bare)
    if (
        bare != trees
        and best.accuracy < _GOOD
        and (other := findings(trees)).accuracy > best.accuracy + _CLEAR_GAIN
    ):
        return other
    return best


def _name(label: Any) -> str:
    return str(int(label) if isinstance(label, bool | np.bool_) else label)


def _parse(
    grammar: Grammar, texts: Sequence[Text], labels: Sequence[Any]
) -> tuple[list[Tree], list[str], dict[str, int]]:
    """Each distinct input once, since a copy in another fold would flatter the accuracy."""
    if len(texts) != len(labels):
        raise GramloomError(f"there are {len(texts)} inputs and {len(labels)} labels; give one for each")
    pairs = dict.fromkeys(
        (
            text if isinstance(text, str) else tuple(text),
            _name(label),
        )
        for text, label in zip(texts, labels)
        if label is not None
    )
    if len({label for _, label in pairs}) < 2:
        raise GramloomError("the inputs need two labels, such as 1 and 0; label them, or give --negative")
    if len(pairs) < len(texts):
        log.info("Left out %d inputs that are repeats or have no label.", len(texts) - len(pairs))
    parser, trees, names = Parser(grammar), [], []
    unparsed: Counter[str] = Counter()
    for text, label in pairs:
        try:
            trees.append(parser.parse(text))
            names.append(label)
        except ParseError:
            if not unparsed:
                first = text[:_SHOWN]
            unparsed[label] += 1
    if unparsed:
        counts = ", ".join(f"{count} labelled {label}" for label, count in sorted(unparsed.items()))
        message = f"the grammar rejects some inputs ({counts}), the first being {first!r}"
        if len(set(names)) < 2:
            raise GramloomError(
                f"{message}, which leaves nothing to compare; give a grammar that parses both kinds"
            )
        log.warning("%s; they are left out", message)
    return trees, names, dict(unparsed)
