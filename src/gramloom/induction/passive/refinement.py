"""Rules for samples beside a grammar over characters, where that is plainly wider than its examples.

The examples' parse trees are sorted by place: the rule, its parent, and the tokens on either side. A place keeps
only the expansions and the shapes of value that it was seen with.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, pairwise, product

from gramloom.errors import GramloomError
from gramloom.grammar.model import Body, Grammar, Literal, NonTerminal, Rule, walk
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.output.algebra import substitute
from gramloom.induction.passive.typical import TYPICAL, compacted, with_typical
from gramloom.induction.passive.value_patterns import joined, templates
from gramloom.induction.passive.vocabulary import WORD, Vocabulary
from gramloom.induction.scannerless.lexical.patterns import is_closed
from gramloom.parsing.parser import Parser
from gramloom.parsing.sampling import sample

_SAMPLES, _MOST_CHARACTERS = 200, 30_000  # these bound the time spent parsing
_LEAST_EXAMPLES = 10  # fewer cannot show that something never occurs in a place
_SURPRISE = 3  # uses of what the examples never have in a place, that the grammar would lead one to expect
_TOLERATED = 0.1  # of the samples may have such a thing
_MOST_FIXED = 8  # values of an aspect, past which it is open
_MOST_EXPANSIONS = 12  # of a place; more would only list the examples
_LONGEST_CODE = 3  # characters of a word that tells nothing, however rare it is
_TOKEN = re.compile(r"\w+|\s+|.")
_Place = tuple[str, ...]


@dataclass(eq=False)
class _Span:
    """A node of a parse tree. It has no `parts` if it is a value, which no other rule is used in."""

    head: str
    parent: str
    start: int
    text: str = ""
    parts: "list[_Span | str]" = field(default_factory=list)
    place: _Place = ()
    keyword: str = ""  # if one is its first word

    @property
    def sort(self) -> _Place:
        """Its place, and what its neighbours see of it."""
        return (
            (*self.place, self.keyword, _shape(self.text[:1]), _shape(self.text[-1:])) if self.parent else ()
        )

    @property
    def places(self) -> list[_Place]:
        """Its place, and coarser ones, in which few examples are enough to show a habit."""
        return [self.place, self.place[:3], self.place[:2]]

    def descendants(self) -> "Iterator[_Span]":
        pending = [self]
        while pending:
            yield (span := pending.pop())
            pending += (part for part in span.parts if isinstance(part, _Span))


def with_refinement(grammar: Grammar, texts: Sequence[str], invalid: Sequence[str], seed: int) -> Grammar:
    """The grammar as it is, if its samples are much like the texts."""
    texts = texts[:: 1 + sum(map(len, texts)) // _MOST_CHARACTERS]
    if len(texts) < _LEAST_EXAMPLES or any(name.startswith(TYPICAL) for name in grammar.alternatives):
        return grammar
    reader = _Reader(grammar, texts)
    seen = reader.trees(texts)
    drawn = reader.trees(
        [text for text in sample(grammar, _SAMPLES, seed, weighted=True) if len(text) <= 1_000]
    )
    if len(seen) < _LEAST_EXAMPLES or _share_unlike(seen, drawn) <= _TOLERATED:
        return grammar
    general = [replace(rule, head=_renamed(rule.head), body=_renamed_in(rule.body)) for rule in grammar.rules]
    general.sort(key=lambda rule: rule.head != _renamed(grammar.start))
    refined = Grammar(tuple(with_typical(general, _rules(seen, Vocabulary(texts), reader.keywords))))
    return grammar if any(bounded_parser(refined, invalid).accepts_all(invalid)) else refined


def _renamed(name: str) -> str:
    return "example" if name == "start" else name


def _renamed_in(body: Body) -> Body:
    return substitute(body, "start", (NonTerminal("example"),))


class _Reader:
    def __init__(self, grammar: Grammar, texts: Sequence[str]) -> None:
        self._parser: Parser = bounded_parser(grammar, texts)
        literals = (
            each.text for rule in grammar.rules for each in walk(rule.body) if isinstance(each, Literal)
        )
        self.keywords = {word for text in literals for word in re.findall(r"[^\W\d]\w*", text)}

    def trees(self, texts: Sequence[str]) -> list[_Span]:
        found = []
        for text in texts:
            try:
                found.append(self._tree(text))
            except GramloomError:  # set aside as noise, or too ambiguous
                continue
        return found

    def _tree(self, text: str) -> _Span:
        top = _Span("", "", 0)
        path, at = [top], 0
        for label, depth, leaf in [*self._parser.parse(text).nodes(), ("", 0, True)]:
            while len(path) > depth + 1:
                span = path.pop()
                span.text = text[span.start : at]
                before = _TOKEN.findall(text[max(0, span.start - 40) : span.start])
                after = _TOKEN.findall(text[at : at + 40])
                span.place = (span.head, span.parent, self._context(before[::-1]), self._context(after))
                span.keyword = "".join(self.keywords.intersection(re.findall(r"^\W*(\w+)", span.text)))
                span.parts = span.parts if any(isinstance(part, _Span) for part in span.parts) else []
            part = label if leaf else _Span(label, path[-1].head, at)
            path[-1].parts.append(part)
            if isinstance(part, _Span):
                path.append(part)
            else:
                at += len(label)
        return next(part for part in top.parts if isinstance(part, _Span))

    def _context(self, tokens: Sequence[str]) -> str:
        """The nearest token, and the white space before it."""
        near = tokens[: 2 if tokens and tokens[0].isspace() else 1]
        return "".join(token if token in self.keywords else _shape(token[0]) for token in near)


def _shape(text: str) -> str:
    for run, letter in (("[a-z_]+", "a"), ("[A-Z]+", "A"), ("[0-9]+", "0")):
        text = re.sub(run, letter, text)
    return text


def _features(span: _Span) -> set[tuple[str, str]]:
    """Its aspects, any of which a place may fix, each with a value. Free text has none."""
    if span.parts:
        labels = [part.head if isinstance(part, _Span) else _shape(part) for part in span.parts]
        return {(f"after {left}", right) for left, right in pairwise(["", *labels, ""])}
    if " " in span.text.strip() or span.text[:1] in ("'", '"'):
        return set()
    text, shape = span.text, _shape(span.text)
    # A short value may be one of a few letters, or in a range.
    lead = text[0] if len(text) == 1 or (len(text) == 2 and text.isdigit()) else ""
    aspects = {"lead": lead, "first": shape[:1], "last": shape[-1:], "shape": shape, "text": text}
    return {*aspects.items(), ("marks", re.sub(r"\w+", "w", shape)), *(("has", char) for char in shape)}


def _share_unlike(seen: Sequence[_Span], drawn: Sequence[_Span]) -> float:
    """The share of the drawn trees that have something which is missing from its place, and not by chance."""
    known, uses = defaultdict[tuple[_Place, str], Counter[str]](Counter), Counter[_Place]()
    free = set[_Place]()
    for span in (span for tree in seen for span in tree.descendants()):
        uses.update(span.places)
        free.update(() if _features(span) else span.places)
        for place, (aspect, value) in product(span.places, _features(span)):
            known[place, aspect][value] += 1

    def novelties(span: _Span) -> set[tuple[_Place, str]]:
        return {
            (place, aspect)
            for place, (aspect, value) in product(span.places, _features(span))
            if value not in known[place, aspect]
        }

    spans = [list(tree.descendants()) for tree in drawn]
    visits = Counter(place for each in spans for span in each for place in span.places)
    novel = Counter(novelty for each in spans for span in each for novelty in novelties(span))
    # Where the examples have things of their own, so may the samples.
    surprising = {
        (place, aspect)
        for (place, aspect), times in novel.items()
        if place not in free
        and len(known[place, aspect]) <= _MOST_FIXED
        and not (aspect == "lead" and "" in known[place, aspect])
        and uses[place] * times / visits[place]
        >= _SURPRISE * (1 + list(known[place, aspect].values()).count(1))
    }
    return sum(any(novelties(span) & surprising for span in each) for each in spans) / max(1, len(spans))


def _rules(trees: Sequence[_Span], vocabulary: Vocabulary, keywords: set[str]) -> list[Rule]:
    def may_quote(word: str) -> bool:
        is_code = len(word) <= _LONGEST_CODE and not vocabulary.is_private(word)
        return is_code or word in keywords or vocabulary.is_shared(word)

    by_sort, by_parent = defaultdict[_Place, list[_Span]](list), defaultdict[_Place, Counter[str]](Counter)
    for span in (span for tree in trees for span in tree.descendants()):
        by_sort[span.sort].append(span)
        by_parent[span.place[:2]][span.text] += 1
    numbers = defaultdict[str, count](lambda: count(1))
    names = {sort: f"{TYPICAL}_{sort[0]}_{next(numbers[sort[0]])}" if sort else TYPICAL for sort in by_sort}
    found: dict[str, Counter[Body]] = {}
    for sort, spans in by_sort.items():
        words = (word for span in spans for word in WORD.findall(span.text))
        if is_closed(by_parent[spans[0].place[:2]]) and all(map(may_quote, words)):
            texts = Counter(span.text for span in spans)
            found[names[sort]] = Counter({joined([Literal(text)]): uses for text, uses in texts.items()})
            continue
        bodies = templates(
            (WORD.split(span.text) for span in spans if not span.parts), may_quote, _MOST_EXPANSIONS
        )
        expansions = Counter(
            joined(
                NonTerminal(names[part.sort]) if isinstance(part, _Span) else Literal(part)
                for part in span.parts
            )
            for span in sorted(spans, key=lambda span: len(span.text))
            if span.parts
        )
        # The shortest is kept too, so that every rule can end.
        found[names[sort]] = bodies + Counter(
            dict([*expansions.items()][:1] + expansions.most_common(_MOST_EXPANSIONS))
        )
    return compacted(found)
