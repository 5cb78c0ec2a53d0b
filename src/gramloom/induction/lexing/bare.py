"""Bare words, as in a shell: most marks belong to the word that they touch, so `./a-b.txt` is one token."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from string import punctuation

from gramloom.grammar.model import NEWLINE, Body, Group, Literal, NonTerminal, Repeat, Symbol, TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import (
    MARK,
    NAME,
    NAME_REST,
    NUMBER,
    Example,
    Site,
    Study,
    culprits,
    either,
    grouped,
    pattern,
)
from gramloom.induction.lexing.layout import on_one_line

WORD, OPTION, CASE_LABEL = "WORD", "OPTION", "CASE_LABEL"
_JUNK = "q/+z.-/"  # no expression, and no name
_SITES, _SITES_TRIED, _LEAST_SLOTS = 5, 80, 3
_QUOTES = "".join(mark for mark in usual.QUOTES if len(mark) == 1)
_HEADS = set(punctuation).difference("()[]{};\\")
_NESTING = 2  # of brackets inside the code in a word


def _has_bare_words(study: Study) -> bool:
    """Whether most names may be junk, some places take such junk but not two names, and line ends count."""
    sites = study.varied_sites(lambda token: token.kind == NAME, _SITES_TRIED)
    if not study.mostly([site.holding(_JUNK) for site in sites[:_SITES]]):
        return False
    longer = study.examples[len(study.examples) // 2 :][:_SITES]
    if study.mostly([on_one_line(example) for example in longer]):
        return False
    slots = (site for site in sites if not study.fits([site], "q z") and study.fits([site], _JUNK))
    return len(list(islice(slots, _LEAST_SLOTS))) == _LEAST_SLOTS


def find_word_characters(study: Study) -> None:
    """If the language has bare words. No operator may be written four times in a row, so such a mark is plain text."""
    if _has_bare_words(study):
        is_plain = _plain_test(study)
        marks = (mark for mark in punctuation if mark not in _QUOTES + "\\" and is_plain(4 * mark))
        study.conventions.word_marks = "".join(marks)


def _plain_test(study: Study) -> Callable[[str], bool]:
    """Tells whether a text may stand inside a word."""
    sites = [site for site in study.sites_of(NAME, 2 * _SITES) if study.fits([site], _JUNK)][:_SITES]
    return lambda text: study.mostly([site.holding(f"q{text}z") for site in sites])


def find_bare_words(study: Study) -> None:
    """A word is a run of plain characters, escapes, strings and enclosed code."""
    conventions, is_plain = study.conventions, _plain_test(study)
    marks = conventions.word_marks
    parts = [pattern(f"[{NAME_REST}{re.escape(marks)}]")]
    parts += [pattern(r"\\[^\r\n]")] * is_plain("\\)")
    quoted = _take_in_strings(study, [mark for mark in _QUOTES if is_plain(f"{mark}x y{mark}")])
    parts += quoted + _enclosures(study, marks, quoted)
    # A comment's opener is plain text only inside a word.
    start = pattern(f"(?!{either(conventions.openers)})") if conventions.openers else ()
    body = (*start, Repeat(Group(tuple(parts)), 1))
    conventions.set_word(TokenRule(NUMBER, pattern("[0-9]+")))
    conventions.set_word(TokenRule(NAME, pattern("[A-Za-z_][A-Za-z0-9_]*"), sample=pattern("[a-z]{3,}")))
    conventions.words.append(TokenRule(WORD, body, sample=pattern("[a-z]+/[a-z]+")))
    conventions.spellings[WORD] = "{}/x"
    conventions.values.insert(1, WORD)
    study.read()
    brackets = {mark * count for pair in usual.BRACKETS for mark in pair for count in (1, 2)}
    conventions.literals.update(site.token.text for site in study.sites(lambda token: token.text in brackets))
    study.read()
    _find_fixed_words(study)


def _fragment(study: Study, name: str, options: Sequence[Body]) -> Symbol:
    study.conventions.words.append(TokenRule(name, (Group(tuple(options)),), "fragment"))
    return NonTerminal(name)


def _take_in_strings(study: Study, quotes: Sequence[str]) -> list[Body]:
    """The pattern of the strings in these quotes, which are then no tokens of their own."""
    conventions, options = study.conventions, list[Body]()
    kinds: set[str] = set()
    for mark in quotes:
        rule = next((rule for rule in conventions.delimited if rule.pattern[0] == Literal(mark)), None)
        options.append(rule.pattern if rule else pattern(rf"{mark}(\\.|[^\\{mark}])*{mark}"))
        kinds.update([rule.name] if rule else [])
    # Prefixed strings go too, as a prefix is one more part of the word.
    conventions.delimited = [rule for rule in conventions.delimited if rule.name not in kinds]
    conventions.values = [kind for kind in conventions.values if kind not in kinds]
    return [(_fragment(study, "QUOTED", options),)] if options else []


def _enclosures(study: Study, marks: str, quoted: Sequence[Body]) -> list[Body]:
    """Code in brackets is part of a word if it must touch the mark before it, as in `$(date)` and `x=(1 2)`."""
    found: list[Body] = []
    known: list[str] = []
    for (opener, closer), name in zip(usual.BRACKETS, ("PARENTHESES", "BRACKETS", "BRACES")):
        touching = (s for s in study.sites_with(opener) if s.neighbour(-1).end == s.token.start)
        heads = [
            head
            for sites in grouped(touching, lambda site: site.neighbour(-1).text)
            # A bracket that is plain text needs a rule only for the spaces inside it.
            if (head := sites[0].neighbour(-1).text) in (known if opener in marks else _HEADS)
            and not all(study.fits([site], " " + opener) for site in sites[:_SITES])
        ]
        if heads:
            known += heads
            left, right = Literal(opener), Literal(closer)
            barred = re.escape(opener + closer + _QUOTES * bool(quoted))
            options = [pattern(rf"[^{barred}\\]"), pattern(r"\\."), *quoted]
            inner: list[Body] = []
            for depth in range(_NESTING, -1, -1):
                code = Repeat(Group((*options, *inner)), 0)
                inner = [(_fragment(study, f"IN_{name}{f'_{depth}' * bool(depth)}", [(left, code, right)]),)]
            found.append((*pattern(either(heads)), *inner[0]))
    return found


def _find_fixed_words(study: Study) -> None:
    """Words that no other can replace. Those of marks alone are operators, and those such as `-f` are one kind."""
    conventions, needed = study.conventions, list[str]()
    option = re.compile(r"-[A-Za-z]+")
    for example in study.examples:
        words = [token.text for token in example.tokens if token.kind == WORD and token.text not in needed]
        if OPTION in conventions.spellings:
            words = [word for word in words if not option.fullmatch(word)]
        needed += culprits([*dict.fromkeys(words)], partial(_are_free, study, example))
        if any(map(option.fullmatch, needed)):
            conventions.spellings[OPTION] = "-f"
    if OPTION in conventions.spellings:
        uses = Counter(site.token.text for site in study.sites(lambda token: token.text in needed))
        commonest = conventions.spellings[OPTION] = max(
            filter(option.fullmatch, needed), key=uses.__getitem__
        )
        rule = TokenRule(OPTION, pattern(option.pattern), sample=pattern(re.escape(commonest[:1]) + "[a-z]"))
        conventions.set_word(rule)
        conventions.add_value(OPTION)
    conventions.literals.update(word for word in needed if not any(map(str.isalnum, word)) and len(word) < 3)


def _are_free(study: Study, example: Example, words: Sequence[str]) -> bool:
    other = study.conventions.spellings[WORD].format("qz")
    return study.accepts(example.edited((t.start, t.end, other) for t in example.tokens if t.text in words))


def find_case_labels(study: Study) -> None:
    """Words up to a `)` that closes nothing are one token, as `-h|--help)` is. The other parentheses then nest."""
    conventions = study.conventions
    labels = [label for example in study.examples for label in _unopened(example, conventions.values)]
    before = Counter(first.neighbour(-1).key for first, _ in labels if first.neighbour(-1).kind == MARK)
    usual_before = {key for key, count in before.items() if count >= _LEAST_SLOTS}
    hosts = [(first, last) for first, last in labels if first.neighbour(-1).key in usual_before][:_SITES]
    if not study.mostly(
        [one.example.edited([(one.token.start, other.token.end, "qz)")]) for one, other in hosts]
    ):
        return
    word = NonTerminal(WORD)
    more = Group(((*pattern(r"[ \t]*\|([ \t]|\\\n)*"), word),))
    # It takes in the line ends before it, which would hide the token that it must follow.
    comment = rf"({either(conventions.openers)}[^\n]*)?" * bool(conventions.openers)
    body = (
        *pattern(rf"(([ \t]*{comment}\n)+[ \t]*)?(\([ \t]*)?"),
        word,
        Repeat(more, 0),
        *pattern(r"[ \t]*\)"),
    )
    after = conventions.kinds(usual_before)
    conventions.words.append(TokenRule(CASE_LABEL, body, sample=pattern(r"[a-z]{3,}\)"), after=after))
    conventions.spellings[CASE_LABEL] = "{})"


def _unopened(example: Example, values: Sequence[str]) -> Iterator[tuple[Site, Site]]:
    """The first and last token of each list of words that ends with a `)` too many."""
    depth = 0
    for at, token in enumerate(example.tokens):
        depth += (token.key == "(") - (token.key == ")")
        if depth < 0:
            depth, first = 0, Site(example, at - 1)
            while first.neighbour(-1).key == "|" and first.neighbour(-2).kind in values:
                first = Site(example, first.at - 2)
            yield first, Site(example, at)


def find_arguments(study: Study) -> None:
    """A keyword after a word of its line is a name, as in `echo done`, unless the examples need it there."""
    conventions, uses = study.conventions, study.keyword_sites()

    def is_needed(word: str) -> bool:
        sites = (
            s for s in uses.get(word, []) if s.neighbour(-1).kind in conventions.values and not s.starts_line
        )
        groups = grouped(sites, lambda site: site.neighbour(-2).key)
        return not all(study.fits(group[:1], "qz") for group in groups[:_SITES])

    keywords = sorted(filter(str.isidentifier, conventions.literals))
    needed = list(filter(is_needed, keywords))
    soft = (word for word in needed if word not in usual.RESERVED)
    conventions.settings = replace(conventions.settings, soft=tuple(soft))
    if free := set(keywords).difference(needed):
        body = pattern(f"{either(free)}(?![{NAME_REST}{re.escape(conventions.word_marks + _QUOTES)}])")
        sample = next(rule.sample for rule in conventions.words if rule.name == NAME)
        after = conventions.kinds(conventions.values)
        conventions.words.append(TokenRule(NAME, body, "token", sample, after, (NEWLINE,), priority=1))
