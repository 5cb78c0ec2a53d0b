"""Patterns over parse trees, put into words with the grammar's own names."""

from collections.abc import Sequence

import numpy as np

from gramloom.grammar.notation import Notation, quote
from gramloom.relational.clauses.coverage import Index
from gramloom.relational.clauses.patterns import NONE, Pattern, Step, Summary, Test, refined, rerooted
from gramloom.relational.clauses.prolog_writer import number_text, summary_pattern
from gramloom.relational.data.terms import plain
from gramloom.workflows import tree_graphs as trees
from gramloom.workflows.tree_graphs import ATTRIBUTES, CHILD, CONTAINS, NEXT, SYMBOL, TreeGraphs

_STEPS = {
    ((CHILD,), 1): "directly containing",
    ((CHILD,), -1): "directly inside",
    ((CONTAINS,), 1): "containing",
    ((CONTAINS,), -1): "inside",
    ((NEXT,), 1): "followed by",
    ((NEXT,), -1): "following",
    ((), 0): "with elsewhere",
}
_AMOUNTS = {
    trees.VALUE: "value",
    trees.WIDTH: "length",
    trees.CHILDREN: "number of parts",
    trees.NESTING: "nesting depth",
}
# What to say where a test holds, and where it does not.
_TEXTS = {
    trees.TEXT: ("that reads", "that does not read"),
    trees.START: ("that starts with", "that does not start with"),
    trees.END: ("that ends with", "that does not end with"),
}
_FLAGS = {
    trees.FIRST: ("that comes first", "that does not come first"),
    trees.LAST: ("that comes last", "that does not come last"),
    trees.TWIN_SIBLING: ("that recurs under its parent", "that does not recur under its parent"),
    trees.TWIN_COUSIN: ("that recurs under its grandparent", "that does not recur under its grandparent"),
    trees.TWIN: ("that recurs in the input", "that does not recur in the input"),
}
_SIGNS = {">": ">", "=<": "<=", "=": "="}
_MOST_NAMES = 3  # a node that may be of more symbols is called "a part"


class Phrases:
    """Describes patterns. `index` is over the training trees, with the attributes that `derived` stands for."""

    def __init__(self, encoded: TreeGraphs, index: Index, derived: Sequence[Summary | Pattern]) -> None:
        self._attributes, self._terminals = encoded.vocabulary.attributes, encoded.terminals
        self._index, self._derived = index, derived

    def describe(self, pattern: Pattern) -> str:
        """From the outside in, and from left to right, as far as the pattern allows."""
        pattern = self._narrowed(pattern)
        choices = [pattern, *(rerooted(pattern, top) for top in range(1, len(pattern)))]
        return self._sentence(min(choices, key=lambda each: sum(node.step.direction < 0 for node in each)))

    def _narrowed(self, pattern: Pattern) -> Pattern:
        """With one symbol for each node, where that covers the same inputs."""
        index, covered = self._index, self._index.covers(pattern)
        for at in range(1, len(pattern)):
            codes = np.unique(index.values(SYMBOL)[index.bindings(pattern)[at]]).tolist()
            tried = (refined(pattern, at, None, Test(SYMBOL, "=", code)) for code in codes)
            same = [each for each in tried if (index.covers(each) == covered).all()]
            # Of a symbol and those that only wrap it, the one with the fewest nodes says the most.
            pattern = min(same, key=lambda each: self._nodes_of_symbol(each[at].tests), default=pattern)
        return pattern

    def _nodes_of_symbol(self, tests: tuple[Test, ...]) -> int:
        return int(self._index.passing(1, tuple(test for test in tests if test.attribute == SYMBOL)).sum())

    def _sentence(self, pattern: Pattern) -> str:
        bindings = self._index.bindings(pattern)
        parts = [
            self._article(self._node(pattern, n, bindings))
            for n, node in enumerate(pattern)
            if node.parent == 0
        ]
        return "; and ".join(parts + [self._whole(test) for test in pattern[0].tests]) or "anything"

    def _node(self, pattern: Pattern, at: int, bindings: list[np.ndarray]) -> str:
        tests = [self._test(test) for test in pattern[at].tests if test.attribute != SYMBOL]
        groups = (" and ".join(each for each in tests if each.startswith(word)) for word in ("with", "that"))
        own = " ".join(filter(None, [self._names(bindings[at], pattern[at].tests), *groups]))
        below = [
            f"{_STEPS[node.step.links, node.step.direction]} {self._neighbour(pattern, n, bindings)}"
            for n, node in enumerate(pattern)
            if node.parent == at
        ]
        return f"{own}, {', and '.join(below)}" if len(below) > 1 else " ".join([own, *below])

    def _neighbour(self, pattern: Pattern, at: int, bindings: list[np.ndarray]) -> str:
        text = self._article(self._node(pattern, at, bindings))
        siblings = sum(node.parent == pattern[at].parent for node in pattern) > 1
        branches = any(node.parent == at for node in pattern)
        text = f"({text})" if branches and (siblings or pattern[at].step.attribute != NONE) else text
        return text + self._constraint(pattern[at].step)

    def _constraint(self, step: Step) -> str:
        if step.attribute == NONE:
            return ""
        return " of the same text" if step.operator == "=" else " of another text"

    def _names(self, members: np.ndarray, tests: tuple[Test, ...]) -> str:
        """The symbols that the node stands for in the inputs, whether or not the pattern has to name them."""
        symbols = self._attributes[SYMBOL].categories

        def name(code: float) -> str:
            return f"<{Notation().name(plain(symbols[int(code)]))}>"

        codes = np.unique(self._index.values(SYMBOL)[members])
        if 0 < len(codes) <= _MOST_NAMES:
            return " or ".join(map(name, codes))
        return "part" + "".join(
            f" other than {name(test.value)}" for test in tests if test.attribute == SYMBOL
        )

    def _article(self, text: str) -> str:
        return f"an {text}" if text.lstrip("<")[:1].lower() in "aeio" else f"a {text}"

    def _test(self, test: Test) -> str:
        if test.attribute in _TEXTS:
            text = quote(plain(self._attributes[test.attribute].categories[int(test.value)]))
            return f"{_TEXTS[test.attribute][test.operator != '=']} {text}"
        if test.attribute in _FLAGS:
            return _FLAGS[test.attribute][not test.value]
        if test.attribute in _AMOUNTS:
            return f"with {_AMOUNTS[test.attribute]} {_SIGNS[test.operator]} {number_text(test.value)}"
        return f"{'with' if test.value else 'without'} {quote(self._terminals[test.attribute - len(ATTRIBUTES)])}"

    def _whole(self, test: Test) -> str:
        """A test on the input as a whole: that a pattern is absent, or on a count."""
        derived = self._derived[test.attribute - len(self._attributes)]
        if not isinstance(derived, Summary):
            return f"not ({self.describe(derived)})"
        pattern, bound = summary_pattern(derived), f"{_SIGNS[test.operator]} {number_text(test.value)}"
        return f"{bound} times {self._sentence(pattern)}"
