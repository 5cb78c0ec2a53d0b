"""Feature construction: summaries of each example, and clauses that separate the classes."""

from dataclasses import dataclass

import numpy as np

from gramloom.relational.clauses.beam_search import Search
from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.language import Group, Language, threshold_groups
from gramloom.relational.clauses.patterns import NONE, Pattern, Step, Summary
from gramloom.relational.clauses.summaries import choose_summaries
from gramloom.relational.data.graphs import Graphs
from gramloom.relational.data.vocabulary import HEAD, Vocabulary

_COUNTS_IN_CLAUSES = 8  # each adds two groups of thresholds to every step of the search
_COUNT_IN_NETWORK = 6.0  # nats; a count of what lies near an example often only mimics a plain chain of facts
_MOST_STEPS = 63  # a matching keeps a link's steps as the bits of one int64


@dataclass(frozen=True)
class Focus:
    """What matchings look at. `numeric` tells which of `attributes` are numbers."""

    attributes: tuple[int, ...]
    numeric: tuple[bool, ...]
    paired: tuple[int, ...]  # those that are also compared between two objects
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Features:
    """Clauses may test the `counted` summaries, as the attributes after the vocabulary's. `cost` is in nats."""

    summaries: tuple[Summary, ...]
    counted: tuple[Summary, ...]
    clauses: tuple[Pattern, ...]
    cost: float
    focus: Focus

    def index(self, graphs: Graphs) -> Index:
        index = Index(graphs)
        for values in index.summarise(self.counted):
            index.derive(values)
        return index


def find_features(
    index: Index, classes: np.ndarray, vocabulary: Vocabulary, views: tuple[str, ...]
) -> Features:
    """Adds the counted summaries to `index`."""
    language = Language(index, vocabulary)
    summaries = choose_summaries(language) if views != ("matchings",) else {}
    counted, found = [], []
    if "clauses" in views:
        counted = _telling(summaries, classes, vocabulary)
        tests = [group for each in counted for group in priced(each, index.derive(summaries[each]), language)]
        found = Search(language, tests, _beam_width(language)).split(classes)
    clauses, cost = tuple(each.pattern for each in found), sum(each.cost for each in found)
    return Features(tuple(summaries), tuple(counted), clauses, cost, _focus(language, clauses))


def _beam_width(language: Language) -> int:
    """Wider with more examples, which can bear out longer clauses, and where few steps make it cheap."""
    return 16 if len(language.steps) <= 16 or len(language.index.graphs) > 250 else 4


def priced(summary: Summary, attribute: int, language: Language) -> list[tuple[Group, float]]:
    """The tests on a summary, with their extra cost. Whether a count is zero is for a plain clause to say."""
    values = language.index.values(attribute)
    groups = threshold_groups(attribute, np.maximum(values, 1) if summary.function == "count" else values)
    return [(group, _summary_cost(summary, language.vocabulary)) for group in groups]


def _summary_cost(summary: Summary, vocabulary: Vocabulary) -> float:
    tests, surcharges = summary.tests + summary.beyond, dict(vocabulary.bias.surcharges)
    extra = sum(surcharges.get(test.attribute, 0) for test in tests)
    if vocabulary.network:
        extra += _COUNT_IN_NETWORK
    return 2.0 + 2.0 * (len(tests) + (summary.step is not None)) + extra


def _telling(
    summaries: dict[Summary, np.ndarray], classes: np.ndarray, vocabulary: Vocabulary
) -> list[Summary]:
    """The few counts and totals whose ranks differ most between the classes."""
    functions = ("count", "sum", "mean") if vocabulary.bias.totals else ("count",)
    usable = [s for s in summaries if s.degree == 1 and s.function in functions]
    usable = [
        s
        for s in usable
        if all(vocabulary.attributes[t.attribute].relation != HEAD for t in s.tests + s.beyond)
    ]
    if not usable:
        return []
    table = np.nan_to_num(np.array([summaries[each] for each in usable]))
    table -= table.mean(1, keepdims=True)
    members = np.eye(classes.max() + 1)[classes]
    explained = ((table @ members) ** 2 / np.maximum(members.sum(0), 1)).sum(1) / ((table**2).sum(1) + 1e-300)
    gains = -len(classes) / 2 * np.log1p(-explained.clip(0, 0.999)) - [
        _summary_cost(each, vocabulary) for each in usable
    ]
    return [usable[n] for n in np.argsort(-gains, kind="stable")[:_COUNTS_IN_CLAUSES]]


def _focus(language: Language, clauses: tuple[Pattern, ...]) -> Focus:
    """The attributes and steps that the clauses use or, with no clause, all of them."""
    forms = [attribute.form for attribute in language.vocabulary.attributes]
    nodes = [node for clause in clauses for node in clause]
    attributes = {n for node in nodes for test in node.tests for n in (test.attribute, test.other)}
    attributes |= {node.step.attribute for node in nodes}
    steps = [node.step for node in nodes if node.step.source]
    if not clauses:
        attributes, steps = {n for own in language.attributes for n in own}, language.links
    chosen = sorted(attributes - {NONE})
    numeric = [n >= len(forms) or forms[n] == "number" for n in chosen]
    paired = [
        n for n in chosen if n < len(forms) and forms[n] != "flag" and language.vocabulary.attributes[n].kind
    ]
    both_ways = dict.fromkeys(each for step in steps for each in (step, step.reversed()))
    return Focus(tuple(chosen), tuple(numeric), tuple(paired), tuple(both_ways)[:_MOST_STEPS])
