"""Test-case reduction: on the parse tree, as in Perses, and then by delta debugging within tokens."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from string import ascii_lowercase
from typing import Any, TypeAlias

from gramloom.errors import GramloomError, LimitError, ParseError
from gramloom.grammar.model import CharClass, Grammar, Literal, NonTerminal
from gramloom.grammar.plain import NamedToken, PlainSymbol
from gramloom.parsing.covering import typical_members
from gramloom.parsing.spelling import Speller
from gramloom.runtime.budget import Budget, BudgetSpentError
from gramloom.runtime.progress import Listener, Progress, ignore
from gramloom.runtime.user_code import scratch
from gramloom.runtime.user_code.calls import runs_in_scratch
from gramloom.runtime.user_code.commands import Command, Finished
from gramloom.runtime.user_code.functions import run_to_end, wrapped
from gramloom.runtime.user_code.verdicts import explained
from gramloom.runtime.user_code.workers import DEFAULT_TIMEOUT, Workers
from gramloom.testing.spans import DEDENT_MARK, INDENT_MARK, LINE_MARK, SpanParser, SpanTree

Span: TypeAlias = tuple[int, int]

_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_BRACKETS = {")": "(", "]": "[", "}": "{"}
_LAYOUT = {"NEWLINE": f"\n{LINE_MARK}", "INDENT": INDENT_MARK, "DEDENT": DEDENT_MARK}
_MOST_HOISTED = 40  # descendants that are tried in a node's place, the nearest first
_LONGEST_RUN = {False: 3, True: 8}  # of tokens deleted together; longer where the parser spares most tests
_LONGEST_FILLER = 1_000  # tokens; a longer shortest text replaces nothing


def reduce(
    grammar: Grammar,
    text: str,
    test: Callable[[str], Any] | Command | str,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
    time_limit: float | None = None,
    progress: Listener = ignore,
) -> str:
    """A short text that `test` finds as interesting as `text`. At the time limit or on Ctrl-C, the shortest so far.

    Args:
        grammar: If `text` is a sentence of this, so is every text that is tried.
        text: The input to reduce.
        test: A function that returns a true value for an interesting text, or a command that exits with 0.
        timeout: Seconds after which a test counts as not interesting.
        time_limit: Seconds for the whole.
        progress: Gets an event after each test.
    """
    code, budget = Command(test) if isinstance(test, str) else test, Budget(time_limit)
    parser = SpanParser(grammar)
    with Workers(
        code if isinstance(code, Command) else wrapped(code, _is_true), timeout=timeout, jobs=1
    ) as workers:

        def is_interesting(candidate: str) -> bool:
            budget.check()
            budget.steps += 1
            progress(
                Progress("reducing", budget.seconds, {"characters": len(reducer.text), "tests": budget.steps})
            )
            return _passed(workers.call(candidate, budget.time_limit - budget.seconds))

        if not _passed(outcome := workers.call(text)):
            advice = "a command must exit with 0 on it, and a function must return a true value"
            advice += f". {scratch.ADVICE}" if runs_in_scratch(code) else ""
            raise GramloomError(
                f"the test does not find the input interesting ({explained(outcome)}); {advice}"
            )
        reducer = Reducer(parser, text, is_interesting)
        budget.restart_clock()
        with suppress(BudgetSpentError, KeyboardInterrupt):
            reducer.run()
    return reducer.text


def _is_true(function: Callable[[Any], Any], text: str) -> bool:
    return bool(run_to_end(function, text))


def _passed(outcome: Any) -> bool:
    return outcome.status == 0 if isinstance(outcome, Finished) else outcome is True


class Reducer:
    """`text` is at every moment the shortest interesting text so far, so `is_interesting` may raise to end the run."""

    def __init__(self, parser: SpanParser, text: str, is_interesting: Callable[[str], bool]) -> None:
        self.text, self._parser, self._is_interesting = text, parser, is_interesting
        self._tried: set[int] = set()
        self._sentences_only = self._parser.parses(text)
        self._filler = cache(self._shortest_words)
        self._speller = Speller(parser.grammar) if parser.lexed else None

    def run(self) -> None:
        """Each pass is tried once the ones before it, which gain more for a test, have nothing left to gain."""
        on_tree = [self._prune, self._hoist]
        on_text = [
            self._delete_words,
            self._delete_space,
            self._rename,
            self._delete_runs,
            self._delete_characters,
            self._shorten_tokens,
        ]
        while True:
            start = self.text
            if not self._parser.parses(self.text):
                self._delete_in_halves(self.text, [[line.span()] for line in _LINE.finditer(self.text)])
                self._delete_bracketed()
            before = None
            while before != self.text and self._parser.parses(self.text):
                before = self.text
                for reduce_tree in on_tree:
                    reduce_tree()
            for reduce_text in on_text:
                reduce_text()
            if self.text == start:
                return

    def _try(self, *variants: str, sentence: bool = False) -> bool:
        """Test the first variant that is allowed, and keep it if it is interesting."""
        for text in variants:
            if len(text) < len(self.text):
                if hash(text) in self._tried:
                    return False
                if not (sentence or self._sentences_only) or self._parser.parses(text):
                    self._tried.add(hash(text))
                    if found := self._is_interesting(text):
                        self.text = text
                    return found
        return False

    def _delete_in_halves(
        self, text: str, units: Sequence[Sequence[Span]], tree: SpanTree | None = None
    ) -> None:
        """Delete all the units that can go: all at once, or else each half in turn. A unit is some spans of `text`."""
        deleted: list[Span] = []
        pending = [(0, len(units))] if units else []
        while pending:
            low, high = pending.pop()
            spans = _merged([*deleted, *(span for unit in units[low:high] for span in unit)])
            edges = [0, *(edge for span in spans for edge in span), len(text)]
            kept = [text[start:end] for start, end in zip(edges[::2], edges[1::2])]
            if (
                self._try(*(tree.text_of(gap.join(kept)) for gap in self._gaps))
                if tree
                else self._try("".join(kept))
            ):
                deleted = spans
            elif high - low > 1:
                pending += [(low, (low + high) // 2), ((low + high) // 2, high)]

    # Passes on the tree.

    @property
    def _gaps(self) -> tuple[str, ...]:
        """What may stand where a text is cut. With a lexer, two words must not run together."""
        return ("", " ") if self._speller else ("",)

    def _each_node(self, edit: Callable[[SpanTree, int], None]) -> None:
        """From the root down. An edit leaves the earlier nodes alone, so the walk goes on in the new tree."""
        node, parsed = 0, None
        with suppress(ParseError, LimitError):
            while True:
                if parsed != self.text:
                    parsed, tree = self.text, self._parser.spans(self.text)
                    self._links = set(tree.inners)
                if node >= len(tree.symbols):
                    return
                if tree.ends[node] > tree.firsts[node] and node not in tree.tied:
                    edit(tree, node)
                node += 1

    def _replace(self, tree: SpanTree, node: int, words: Sequence[str]) -> bool:
        start, end = tree.span(node)
        before, after = tree.marked[:start], tree.marked[end:]
        if sum(map(len, words)) >= end - start:
            return False
        variants = [before + "".join(words) + after]
        if self._speller:
            spaced = "".join(
                word if word[-1:] in f"\n{''.join(_LAYOUT.values())}" else f"{word} " for word in words
            )
            variants += [f"{before}{spaced}{after}", f"{before} {spaced}{after}"]
        return self._try(*map(tree.text_of, variants), sentence=True)

    def _prune(self) -> None:
        """Replace a subtree by its symbol's shortest text. Failing that, delete the items of a list, or its nesting."""

        def prune(tree: SpanTree, node: int) -> None:
            inner = tree.inners[node]
            is_link = node and node in self._links
            if is_link and inner and _is_child(tree, inner, node):
                return  # the head of the list has seen to it
            filler = self._filler(tree.symbols[node])
            if (filler is not None and self._replace(tree, node, filler)) or (is_link and not inner):
                return
            units = []
            while inner:
                (start, end), (inner_start, inner_end) = tree.span(node), tree.span(inner)
                units.append([(start, inner_start), (inner_end, end)])
                node, inner = inner, tree.inners[inner] if _is_child(tree, tree.inners[inner], inner) else 0
            self._delete_in_halves(tree.marked, units, tree)

        self._each_node(prune)

    def _hoist(self) -> None:
        """Replace a subtree by one of its descendants, whatever its symbol, where the result is a sentence."""

        def hoist(tree: SpanTree, node: int) -> None:
            whole, spans, level = tree.span(node), dict[Span, None](), [node]
            if node and tree.span(node - 1) == whole:
                return
            while level and len(spans) < _MOST_HOISTED:
                level = [child for parent in level for child in _children(tree, parent)]
                spans |= dict.fromkeys(map(tree.span, level))
            for start, end in sorted(list(spans)[:_MOST_HOISTED], key=lambda span: span[0] - span[1]):
                if start < end and self._replace(tree, node, [tree.marked[start:end]]):
                    return

        self._each_node(hoist)

    def _shortest_words(self, symbol: int) -> list[str] | None:
        """The tokens of a symbol's shortest text, as `SpanTree.marked` would hold them."""
        plain, words = self._parser.plain, []
        if symbol < len(plain.names) and plain.shortest[symbol][0] > _LONGEST_FILLER:
            return None
        leaves = list(self._parser.leaves)
        pending: list[PlainSymbol] = [
            symbol if symbol < len(plain.names) else leaves[symbol - len(plain.names)]
        ]
        while pending:
            part = pending.pop()
            if isinstance(part, int):
                length, rule = plain.shortest[part]
                pending += reversed(plain.rules[rule].body) if 0 < length < math.inf else ()
            else:
                words.append(self._word(part))
        return words

    def _word(self, terminal: Literal | CharClass) -> str:
        plain, speller = self._parser.plain, self._speller
        if speller and isinstance(terminal, NamedToken):
            mark = _LAYOUT.get(terminal.text, "") if speller.lexer.layout == "indentation" else ""
            word = speller.brief_word(speller.scanner.number(NonTerminal(terminal.text)))
            return word or mark or ("\n" if terminal.text == "NEWLINE" else "")
        if isinstance(terminal, CharClass):
            word = min(
                typical_members(plain, terminal), key=lambda char: (char not in "a0", not char.isalnum())
            )
        else:
            word = terminal.text
        return (
            "".join(f"{each} " for each in word.split()) if plain.tokens == "words" and not speller else word
        )

    # Passes on the text.

    def _delete_space(self) -> None:
        """White space and, with a lexer, comments."""
        if self._speller and self._parser.parses(self.text):
            tokens = self._parser.scan(self.text)
            gaps = zip([0, *tokens.ends.tolist()], [*tokens.starts.tolist(), len(self.text)])
            self._delete_in_halves(self.text, [[gap] for gap in gaps if self.text[slice(*gap)].strip()])
        self._delete_in_halves(self.text, [[run.span()] for run in re.finditer(r"\s+", self.text)])
        self._delete_in_halves(
            self.text, [[run.span()] for run in re.finditer(r"(?<=[ \t])[ \t]+", self.text)]
        )

    def _rename(self) -> None:
        """Shorten a word wherever it occurs, since a name may have to match its declaration."""
        for word, count in Counter(_WORD.findall(self.text)).items():
            if len(word) > 1 and (count > 1 or self._speller):
                for name in sorted(set(ascii_lowercase).difference(_WORD.findall(self.text)))[:1]:
                    self._try(re.sub(rf"\b{word}\b", name, self.text))

    def _shorten_tokens(self) -> None:
        """A name or a digit in place of a longer token, since a symbol's shortest text is counted in tokens."""
        if self._speller and self._parser.parses(self.text):
            tokens = self._parser.scan(self.text)
            for start, end in zip(tokens.starts.tolist()[::-1], tokens.ends.tolist()[::-1]):
                before, after = self.text[:start], self.text[end:]
                self._try(*(before + word + after for word in ("0", "a", " 0", " a")), sentence=True)

    def _delete_bracketed(self) -> None:
        """For a text with no tree: what is inside each pair of brackets, the outermost first, or else the pair."""
        position = 0
        while pair := _next_pair(self.text, position):
            (start, end), text = pair, self.text
            emptied = self._try(text[: start + 1] + text[end:])
            unwrapped = not emptied and self._try(text[:start] + text[start + 1 : end] + text[end + 1 :])
            position = start if unwrapped else start + 1

    def _delete_words(self) -> None:
        """Words and marks, which empties a long string or comment in a few tests."""
        self._delete_in_halves(self.text, [[token.span()] for token in _TOKEN.finditer(self.text)])

    def _delete_runs(self) -> None:
        """Short runs of words and marks, which need not be a subtree."""
        position = 0
        while position < len(self.text):
            text, ends = self.text, [position]
            while len(ends) <= _LONGEST_RUN[self._sentences_only] and (token := _TOKEN.match(text, ends[-1])):
                ends.append(token.end())
            if not any(self._try(text[:position] + text[end:]) for end in reversed(ends[1:])):
                position = ends[1]

    def _delete_characters(self) -> None:
        for token in reversed(list(_TOKEN.finditer(self.text))):
            if len(token[0]) > 1:
                self._delete_in_halves(self.text, [[(at, at + 1)] for at in range(*token.span())])


def _children(tree: SpanTree, node: int) -> Iterable[int]:
    child = node + 1
    while child < tree.afters[node]:
        yield child
        child = tree.afters[child]


def _is_child(tree: SpanTree, child: int, node: int) -> bool:
    return child in _children(tree, node)


def _merged(spans: list[Span]) -> list[Span]:
    """Spans that do not overlap, in order, with those that touch joined."""
    merged: list[Span] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if merged and merged[-1][1] == start:
            merged[-1] = merged[-1][0], end
        else:
            merged.append((start, end))
    return merged


def _next_pair(text: str, position: int) -> Span | None:
    """The first pair of matching brackets that opens at or after `position`."""
    opened: list[int] = []
    first: Span | None = None
    for mark in re.compile(r"[][(){}]").finditer(text, position):
        if mark[0] not in _BRACKETS:
            opened.append(mark.start())
        elif opened and text[opened[-1]] == _BRACKETS[mark[0]]:
            pair = opened.pop(), mark.start()
            first = min(first or pair, pair)
            if not opened:
                break
    return first
