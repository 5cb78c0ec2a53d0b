"""A grammar with a lexer, for Lark's lexers and for llguidance."""

import logging
import math
import re
from dataclasses import replace
from random import Random

from lark.lexer import PatternRE
from lark.load_grammar import eval_escaping

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.regex import RegexNotation
from gramloom.formats.grammars.syntax import rename, snake_case
from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Lazy,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    TokenRule,
    walk,
)
from gramloom.grammar.notation import Notation, lay_out, quote
from gramloom.grammar.repetitions import limit_counts
from gramloom.grammar.rewriting import Names, in_either_case, map_body
from gramloom.parsing.lexing.lexed import LexedGrammar
from gramloom.parsing.lexing.token_regex import outranked_language
from gramloom.parsing.lexing.unlexer import Unlexer

log = logging.getLogger(__name__)

# Lark multiplies out the options and groups of an alternative, so past this a part gets a rule.
MAX_EXPANSIONS = 16
_DRAWS = 100  # texts of each token, on which Python's matching is compared with the longest match
_Key = tuple[str, str]  # a token's name and role
_NO_CHARACTER = r"[^\s\S]"
_PADDING = (
    rf"// {_NO_CHARACTER} matches nothing. It makes Lark try a terminal before one that matches its start."
)
_INDENTER = """\
// Give Lark a postlex=Indenter with NL_type "_NEWLINE", INDENT_type "_INDENT" and DEDENT_type "_DEDENT", such as
// lark.indenter.PythonIndenter, and a text that ends with a line end."""


def write_lexed_lark(grammar: Grammar) -> str:
    return _Writer(grammar).text()


class _Writer(Notation):
    def __init__(self, grammar: Grammar) -> None:
        self._lexed = LexedGrammar(grammar)
        self._lexer, self._scanner = self._lexed.lexer, self._lexed.scanner
        if any(rule.push or rule.role == "more" for rule in self._lexer.rules):
            raise GramloomError("Lark's lexer has no modes; use .gram or .g4", Place(grammar.source))
        self._grammar = _with_few_expansions(limit_counts(grammar, 1))
        self._names = rename(self._grammar.alternatives, snake_case, ["start"])
        taken = [name.upper() for name in self._names.values()] if self._lexer.soft else []
        self._names |= rename(self._lexer.definitions, lambda name: snake_case(name).upper(), taken)
        self._names |= {name: f"_{name}" for name in self._lexer.token_names - self._lexer.definitions.keys()}
        self._soft: dict[str, list[Symbol]] = {}
        for word, kind in self._scanner.also_counts_as.items():
            self._soft.setdefault(self._scanner.kinds[kind].name, []).append(self._scanner.kinds[word])  # type: ignore[union-attr]

    def text(self) -> str:
        lexer, has_lines = self._lexer, self._lexer.has_lines and not self._lexer.passable
        lines = [_INDENTER] if lexer.layout == "indentation" or (has_lines and lexer.brackets) else []
        lines.append(f"start: {'_NEWLINE? ' if has_lines else ''}{self._names[self._grammar.start]}")
        for head, rules in self._grammar.alternatives.items():
            options = dict.fromkeys(self.body(rule.body) for rule in rules)
            lines.append(lay_out(self._names[head], ":", list(options)))
        for name, words in self._soft.items():
            lines.append(
                f"!{self._soft_name(name)}: {self._names[name]} | {' | '.join(map(self.symbol, words))}"
            )
        return "\n".join([*lines, "", *self._terminals(), ""])

    def name(self, name: str) -> str:
        if name == "EOF" and self._lexer.layout == "eof":
            return "()"
        return self._soft_name(name) if name in self._soft else self._names[name]

    def _soft_name(self, name: str) -> str:
        return f"{self._names[name].lower()}_or_keyword"

    def empty(self) -> str:
        return "()"

    def literal(self, text: str) -> str:
        return quote(text) + ("i" if self._lexer.ignore_case and text.lower() != text.upper() else "")

    def _terminals(self) -> list[str]:
        unlexer, random = Unlexer(self._scanner), Random(0)
        fixed = []  # Lark orders these itself, and finds the keywords among them
        patterns: dict[_Key, list[str]] = {}
        draws: dict[_Key, list[str]] = {}
        for at, rule in enumerate(self._scanner.rules):
            if (
                len(self._lexer.definitions.get(rule.name, ())) == 1
                and rule.role == "token"
                and _text_of(rule)
            ):
                fixed.append(
                    f"{self._names[rule.name]}: {quote(_text_of(rule))}{'i' if rule.ignore_case else ''}"
                )
            elif rule.name in self._lexer.definitions:
                texts = [unlexer.spell(rule.pattern, random) for _ in range(_DRAWS)]
                texts = [text for text in texts if self._scanner.reads_as(text, at)]
                patterns.setdefault((rule.name, rule.role), []).append(self._regex(at, rule, texts))
                draws.setdefault((rule.name, rule.role), []).extend(texts)
        regexes = {key: _longer_first(options, draws[key]) for key, options in patterns.items()}
        padded, fresh = _in_order(regexes, draws), Names(self._names.values())
        joining = {self._names[rule.name] for rule in self._lexer.rules if rule.joins_lines}
        lines, ignored = fixed if padded == regexes else [*fixed, _PADDING], {}
        for (name, role), regex in regexes.items():
            own = (
                fresh.new(self._names[name])
                if role == "skip" and (name, "token") in regexes
                else self._names[name]
            )
            lines.append(f"{own}: /{padded[name, role]}/")
            if role == "skip":
                ignored[own] = regex
        if self._lexer.passable and self._lexer.has_lines:
            lines += [r"_NEWLINE: /\r?\n/", r"%ignore /\r?\n[\t ]*/"]
        elif self._lexer.has_lines:
            # Lines that hold only a comment belong to the line end before them.
            comments = [
                own for own, regex in ignored.items() if not re.match(regex, " ") and own not in joining
            ]
            comment, line_end = f"({' | '.join(comments)})? " if comments else "", r"/\r?\n[\t ]*/"
            lines.append(f"_NEWLINE: {line_end} ({comment}{line_end})*")
        lines += [f"%ignore {name}" for name in ignored]
        return [*lines, "%declare _INDENT _DEDENT"] if self._lexer.layout == "indentation" else lines

    def _regex(self, at: int, rule: TokenRule, texts: list[str]) -> str:
        """The rule's own pattern if every engine reads it alike, and otherwise one made from its automaton."""
        notation, pattern = RegexNotation({}), self._written_out(rule, ())
        if pattern is not None and self._lexer.first_match:  # it came from Lark
            return notation.body(pattern)
        language = outranked_language(self._scanner, at)
        special = any(isinstance(symbol, Lazy | Lookaround) for symbol in walk(pattern or ()))
        if pattern is not None and not special and not language.loses_texts:
            own = notation.body(pattern)
            if all(_reads_whole(own, text) for text in texts):
                return own
        if any(isinstance(symbol, Lookaround) for symbol in walk(rule.pattern)):
            log.info(
                "llguidance has no look-arounds, so %s no longer depends on the text around it", rule.name
            )
        if language.is_partial:
            log.warning("a regular expression cannot nest, so %s keeps only its first levels", rule.name)
        return notation.body(language.pattern(greedy=True) or (CharClass(()),))

    def _written_out(self, rule: TokenRule, open_names: tuple[str, ...]) -> Body | None:
        """Its pattern with those of the names in it, or None if it is recursive."""
        parts: dict[Symbol, Symbol] = {}
        for name in {symbol.name for symbol in walk(rule.pattern) if isinstance(symbol, NonTerminal)}:
            if name in open_names:
                return None
            options = [
                self._written_out(other, (*open_names, name)) for other in self._lexer.definitions[name]
            ]
            if None in options:
                return None
            parts[NonTerminal(name)] = Group(tuple(filter(None, options)) or ((),))
        pattern = in_either_case(rule.pattern) if rule.ignore_case else rule.pattern
        return map_body(pattern, lambda symbol: parts.get(symbol, symbol))


def _text_of(rule: TokenRule) -> str:
    """Its one text, or nothing if it has others."""
    match rule.pattern:
        case (Literal(text),):
            return text
    return ""


def _reads_whole(regex: str, text: str) -> bool:
    found = re.match(regex, text)
    return found is not None and found.end() == len(text)


def _longer_first(options: list[str], texts: list[str]) -> str:
    """The alternatives as one expression. One that matches only the start of another's texts goes after the rest."""
    return "|".join(
        sorted(options, key=lambda own: any(re.match(own, t) and not _reads_whole(own, t) for t in texts))
    )


def _in_order(regexes: dict[_Key, str], draws: dict[_Key, list[str]]) -> dict[_Key, str]:
    """Lark takes the first terminal that matches: that which can match more, and then that which is written longer.

    One that it would try too late is padded with what matches nothing, since llguidance has no priorities.
    """
    compiled = {key: re.compile(regex) for key, regex in regexes.items()}
    rivals = {
        key: [other for other in regexes if other != key and any(map(compiled[other].match, draws[key]))]
        for key in regexes
    }
    pairs = [(key, other) for key in rivals for other in rivals[key] if key not in rivals[other]]
    padded = dict(regexes)
    for _ in {key for key, _ in pairs}:
        for key, other in pairs:
            if PatternRE(padded[key]).max_width < PatternRE(padded[other]).max_width:
                padded[key] += _NO_CHARACTER + "*"
            if PatternRE(padded[key]).max_width == PatternRE(padded[other]).max_width:
                lacking = len(padded[other]) + 1 - len(eval_escaping(padded[key]))
                padded[key] += f"{_NO_CHARACTER[:-1]}{'a' * lacking}]?" if lacking > 0 else ""
    return padded


def _with_few_expansions(grammar: Grammar) -> Grammar:
    names, helpers = Names([*grammar.alternatives, *(grammar.lexer.definitions if grammar.lexer else ())]), []

    def expansions(symbol: Symbol) -> int:
        if isinstance(symbol, Group):
            return sum(math.prod(map(expansions, option)) for option in symbol.options)
        if isinstance(symbol, Repeat):
            return (expansions(symbol.item) if symbol.most == 1 else 1) + (not symbol.least)
        return 1

    def shrink(body: Body, head: str) -> Body:
        parts = list(body)
        while math.prod(map(expansions, parts)) > MAX_EXPANSIONS and len(parts) > 1:
            at = max(range(len(parts)), key=lambda at: expansions(parts[at]))
            helpers.append(Rule(names.new(f"{head}_part"), (parts[at],)))
            parts[at] = NonTerminal(helpers[-1].head)
        return tuple(parts)

    def convert(rule: Rule) -> Rule:
        def inner(symbol: Symbol) -> Symbol:
            return (
                Group(tuple(shrink(each, rule.head) for each in symbol.options))
                if isinstance(symbol, Group)
                else symbol
            )

        return replace(rule, body=shrink(map_body(rule.body, inner), rule.head))

    rules = list(map(convert, grammar.rules))
    return replace(grammar, rules=(*rules, *helpers))
