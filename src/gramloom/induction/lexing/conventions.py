"""What is known so far of how a language is cut into tokens, and the examples as that cuts them."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeVar

from gramloom.errors import Place
from gramloom.formats.grammars.regex import regex_body
from gramloom.grammar.model import (
    ANY_CHAR,
    Body,
    CharClass,
    Lexer,
    Literal,
    NonTerminal,
    Symbol,
    TokenKind,
    TokenRule,
    not_before,
)
from gramloom.grammar.rewriting import map_body
from gramloom.parsing.lexing.scanner import Scanner

Item = TypeVar("Item")

NAME, CAPITAL_NAME, NUMBER, MARK = "NAME", "CAPITAL_NAME", "NUMBER", "MARK"
NAME_START = "A-Za-z_\xaa-\U0010ffff"  # the characters of a name, until they are probed
NAME_REST = "0-9" + NAME_START
WORD_CHARS = CharClass.of([(48, 57), (65, 90), (95, 95), (97, 122)])


def pattern(regex: str) -> Body:
    return regex_body(regex, "s", Place(""))


@dataclass
class Conventions:
    """`delimited` has the rules of comments, strings and other free text, and `words` those of names and numbers.

    `spellings` gives the text that stands for a named token in a query, where `{}` is a fresh word. `values` are
    the named tokens that carry a value. `guessed` are the literals that no example has, and `openers`
    those that begin a comment. `fragments` names the long parts that patterns repeat.

    `name_like` keywords are learned as keywords only, and may be names too in the finished grammar. `witnesses`
    has a valid text for some of the tokens, and pairs of keywords, that no example has. Only a language with
    bare words has `word_marks`, which those may hold.
    """

    spaces: str = " \t\r\n"
    delimited: list[TokenRule] = field(default_factory=list)
    words: list[TokenRule] = field(
        default_factory=lambda: [
            TokenRule(NAME, pattern(f"[{NAME_START}][{NAME_REST}]*")),
            TokenRule(NUMBER, pattern(r"[0-9][A-Za-z0-9_]*(\.[0-9][A-Za-z0-9_]*)?")),
        ]
    )
    literals: set[str] = field(default_factory=set)
    guessed: set[str] = field(default_factory=set)
    openers: set[str] = field(default_factory=set)
    spellings: dict[str, str] = field(default_factory=lambda: {NAME: "{}", NUMBER: "12"})
    values: list[str] = field(default_factory=lambda: [NAME, NUMBER])
    no_space_after: set[TokenKind] = field(default_factory=set)
    settings: Lexer = field(default_factory=Lexer)
    fragments: dict[Symbol, str] = field(default_factory=dict)
    name_like: set[str] = field(default_factory=set)
    witnesses: dict[str, str] = field(default_factory=dict)
    word_marks: str = ""

    def lexer(self) -> Lexer:
        blank = (
            self.spaces if self.settings.layout == "free" else self.spaces.replace("\n", "").replace("\r", "")
        )
        rules = [*self.delimited, *self.words]
        for part, name in self.fragments.items():
            named = partial(_named, part, name)
            short = [replace(rule, pattern=map_body(rule.pattern, named)) for rule in rules]
            rules = rules if short == rules else [*short, TokenRule(name, (part,), "fragment")]
        if blank:
            barred = tuple(sorted(self.no_space_after, key=str))
            rules.append(TokenRule("SPACE", pattern(f"[{blank}]+"), "skip", not_after=barred))
        return replace(self.settings, rules=tuple(rules))

    def size(self) -> int:
        return len(self.delimited) + len(self.words) + len(self.literals)

    def operands(self) -> list[str]:
        """The values, other than labels."""
        return [name for name in self.values if not self.spellings[name].endswith(":")]

    def kinds(self, keys: Iterable[str]) -> tuple[TokenKind, ...]:
        """The named tokens and literals that have these keys."""
        known = sorted(key for key in keys if key in self.spellings or key in self.literals)
        return tuple(NonTerminal(key) if key in self.spellings else Literal(key) for key in known)

    def add_value(self, name: str) -> None:
        """A rule that does not apply after a number, as that of `/.../`, does not apply after this either."""
        if name in self.values:
            return
        self.values.append(name)
        if name not in self.operands():
            return
        self.delimited = [
            replace(rule, not_after=(*rule.not_after, NonTerminal(name)))
            if NonTerminal(NUMBER) in rule.not_after
            else rule
            for rule in self.delimited
        ]

    def rename(self, old: str, new: str) -> None:
        """The tokens of one kind become those of another, and are sampled as those are."""
        sample = next(rule.sample for rule in (*self.delimited, *self.words) if rule.name == new)
        for rules in (self.delimited, self.words):
            for at, rule in enumerate(rules):
                barred = tuple(kind for kind in rule.not_after if kind != NonTerminal(old))
                rules[at] = (
                    replace(rule, name=new, sample=sample)
                    if rule.name == old
                    else replace(rule, not_after=barred)
                )
        self.values = [name for name in self.values if name != old]
        del self.spellings[old]

    def set_word(self, rule: TokenRule) -> None:
        """In the place of the rule of that name, or else before the others."""
        names = [each.name for each in self.words]
        at = names.index(rule.name) if rule.name in names else 0
        self.words[at : at + (rule.name in names)] = [rule]


def _named(part: Symbol, name: str, symbol: Symbol) -> Symbol:
    return NonTerminal(name) if symbol == part else symbol


class Token(NamedTuple):
    """`kind` is the name of a rule. It is MARK for a literal, and for a character that no rule matches."""

    kind: str
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        """What the syntax can tell of it."""
        return self.text if self.kind == MARK else self.kind


class Site(NamedTuple):
    """Token number `at` of an example."""

    example: "Example"
    at: int

    @property
    def token(self) -> Token:
        return self.example.tokens[self.at]

    def neighbour(self, offset: int) -> Token:
        at, tokens = self.at + offset, self.example.tokens
        return tokens[at] if 0 <= at < len(tokens) else Token("", "", 0, 0)

    @property
    def surroundings(self) -> tuple[str, str]:
        return self.neighbour(-1).key, self.neighbour(1).key

    @property
    def starts_line(self) -> bool:
        return (
            "\n" in self.example.text[self.neighbour(-1).end : self.token.start]
            if self.neighbour(0).text
            else False
        )

    def holding(self, text: str) -> str:
        """The example with `text` for the token."""
        return self.example.edited([(self.token.start, self.token.end, text)])


@dataclass(eq=False)
class Example:
    text: str
    tokens: list[Token]
    skipped: list[Token]

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> str:
        """With other texts for these spans, which are in order."""
        pieces, done = [], 0
        for start, end, text in edits:
            pieces += [self.text[done:start], text]
            done = end
        return "".join(pieces) + self.text[done:]


class Study:
    """The examples under the present conventions, shortest first, and the oracle that probes go to."""

    def __init__(
        self, texts: Iterable[str], accepts: Callable[[str], bool], conventions: Conventions
    ) -> None:
        self.conventions, self.accepts = conventions, accepts
        self.texts = sorted(texts, key=lambda text: (len(text), text))
        self.examples: list[Example] = []
        self._read_by: object = None

    def read(self) -> None:
        """Call this once the conventions have changed. Line ends are white space here, whatever the layout."""
        conventions = replace(self.conventions, spaces=" \t\r\n\f\v", no_space_after=set(), settings=Lexer())
        lexer = conventions.lexer()
        rules = (*lexer.rules, TokenRule(MARK, (ANY_CHAR,)))
        if self._read_by == (
            state := (rules, frozenset(conventions.literals), self.conventions.settings.ignore_case)
        ):
            return
        self._read_by = state
        named = {kind for rule in rules for kind in rule.after + rule.not_after if isinstance(kind, Literal)}
        scanner = Scanner(
            Lexer(rules, ignore_case=self.conventions.settings.ignore_case),
            conventions.literals | {kind.text for kind in named},
        )
        kinds = [kind.name if isinstance(kind, NonTerminal) else MARK for kind in scanner.kinds]
        skips = {rule.name for rule in rules if rule.role == "skip"}
        self.examples = []
        for text in self.texts:
            found = scanner.scan(text, keep_skipped=True)
            spans = zip(found.kinds.tolist(), found.starts.tolist(), found.ends.tolist())
            tokens = [Token(kinds[k], text[s:e], s, e) for k, s, e in spans if kinds[k] != "SPACE"]
            self.examples.append(
                Example(
                    text, [t for t in tokens if t.kind not in skips], [t for t in tokens if t.kind in skips]
                )
            )

    def sites(self, wanted: Callable[[Token], object]) -> Iterator[Site]:
        for example in self.examples:
            yield from (Site(example, at) for at, token in enumerate(example.tokens) if wanted(token))

    def sites_with(self, text: str) -> Iterator[Site]:
        return self.sites(lambda token: token.text == text)

    def keyword_sites(self) -> dict[str, list[Site]]:
        """The commonest keyword first."""
        sites = self.sites(lambda token: token.kind == MARK and token.text.isidentifier())
        return {group[0].token.text: group for group in grouped(sites, lambda site: site.token.text)}

    def varied_sites(self, wanted: Callable[[Token], object], count: int) -> list[Site]:
        """One for each of the commonest surroundings."""
        groups = grouped(self.sites(wanted), lambda site: site.surroundings)
        return [sites[0] for sites in groups[:count]]

    def sites_of(self, key: str, count: int) -> list[Site]:
        """Varied sites of one literal, or of one kind of named token."""
        return self.varied_sites(lambda token: token.key == key, count)

    def fits(self, sites: Sequence[Site], text: str) -> bool:
        """Whether the text is valid at each of these sites, of which there is at least one."""
        return bool(sites) and all(self.accepts(site.holding(text)) for site in sites)

    def mostly(self, texts: Sequence[str]) -> bool:
        """Whether more than half of these are valid. It asks no more than it takes to know."""
        votes = [0, 0]
        for text in texts:
            votes[self.accepts(text)] += 1
            if 2 * votes[True] > len(texts) or 2 * votes[False] >= len(texts):
                break
        return 2 * votes[True] > len(texts)


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """The largest group first."""
    groups = defaultdict[Hashable, list[Item]](list)
    for item in items:
        groups[key(item)].append(item)
    return sorted(groups.values(), key=len, reverse=True)


def culprits(items: Sequence[Item], passes: Callable[[Sequence[Item]], bool]) -> list[Item]:
    """Group testing: the items that fail alone, found by halving the groups that fail."""
    if not items or passes(items):
        return []
    if len(items) == 1:
        return list(items)
    return culprits(items[: len(items) // 2], passes) + culprits(items[len(items) // 2 :], passes)


def whole_word(body: Body) -> Body:
    return (*body, not_before(WORD_CHARS))


def either(texts: Iterable[str]) -> str:
    return "(" + "|".join(map(re.escape, sorted(texts))) + ")"
