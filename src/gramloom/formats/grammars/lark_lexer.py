"""A Lark grammar's terminals as a contextual lexer, and its indenter as a layout."""

import re
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from lark.exceptions import GrammarError
from lark.load_grammar import PrepareLiterals, TerminalTreeToPattern

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.regex import regex_body
from gramloom.grammar.model import (
    DEDENT,
    INDENT,
    NEWLINE,
    Lexer,
    Literal,
    NonTerminal,
    Rule,
    TokenKind,
    TokenRule,
    walk,
)
from gramloom.grammar.rewriting import Names

_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))  # those of Lark's PythonIndenter


def terminal_pattern(tree: Any) -> Any:
    """The one string or regular expression that Lark makes of a terminal's definition."""
    wrapped = type(tree)("expansion", [deepcopy(tree)])
    pattern = (PrepareLiterals() * TerminalTreeToPattern()).transform(wrapped)
    try:
        re.compile(pattern.to_regexp())
    except (re.error, OverflowError) as error:
        line = next(tree.scan_values(lambda leaf: hasattr(leaf, "line"))).line
        raise GrammarError(
            f"/{pattern.value:.60}/ at line {line} is not a regular expression ({error})"
        ) from None
    return pattern


def needs_lexer(loaded: Any) -> bool:
    """Without one, Lark's default parser reads a grammar of fixed texts and single characters just as we do."""
    terminals = {str(name): tree for name, (tree, _) in loaded.term_defs}
    trees = []
    for _, _, rule, _ in loaded.rule_defs:
        trees += [node for node in rule.iter_subtrees() if node.data in ("literal", "range")]
        names = (getattr(leaf, "name", None) for leaf in rule.scan_values(lambda _: True))
        trees += [terminals[name] for name in names if name in terminals]
    if loaded.ignore or any(tree is None for tree in trees):
        return True
    patterns = map(terminal_pattern, {id(tree): tree for tree in trees}.values())
    return any(
        pattern.type == "re" and (pattern.max_width > 1 or re.search(r"\(\?<?[=!]|\\b", pattern.value))
        for pattern in patterns
    )


class LarkLexer:
    """Collects the terminals that the rules use."""

    def __init__(self, loaded: Any, lines: dict[str, int], source: str) -> None:
        self._lines, self._source = lines, source
        self._trees = {str(name): tree for name, (tree, _) in loaded.term_defs}
        self._priorities = {str(name): priority or 0 for name, (_, priority) in loaded.term_defs}
        self._patterns = {
            name: terminal_pattern(tree) for name, tree in self._trees.items() if tree is not None
        }
        self._ignored = [str(name) for name in loaded.ignore]
        self._names = Names([*self._trees, *(str(rule[0]) for rule in loaded.rule_defs)])
        self._used: dict[str, None] = {}
        self._layout = self._find_layout()

    def named(self, name: str, place: Place) -> TokenKind:
        if name in self._layout:
            return self._layout[name]
        if name not in self._patterns:
            message = f"{name} comes from %declare, so only a program knows its text; give it a definition"
            raise GramloomError(message, place)
        self._used[name] = None
        return NonTerminal(name)

    def anonymous(self, tree: Any, place: Place) -> TokenKind:
        """A string, an expression or a range that stands in a rule."""
        pattern = terminal_pattern(tree)
        name = next((name for name, other in self._patterns.items() if other == pattern), None)
        if pattern.type == "str" and not pattern.flags and not (name and self._priorities.get(name)):
            return Literal(pattern.value)
        if name is None or name.startswith("__"):
            name = self._names.new(pattern.value.upper() if pattern.value.isidentifier() else "PATTERN")
            self._patterns[name], self._lines[name] = pattern, place.line
        return self.named(name, place)

    def result(self, rules: Iterable[Rule]) -> Lexer:
        def order(name: str) -> tuple:
            """Lark's order, which here settles only ties."""
            pattern = self._patterns[name]
            return pattern.type != "str", -pattern.max_width, -len(pattern.value), name

        tokens = [self._rule(name) for name in sorted(self._used, key=order)]
        skipped = [
            replace(self._rule(name), role="skip", joins_lines=bool(self._layout)) for name in self._ignored
        ]
        literals = {
            symbol.text for rule in rules for symbol in walk(rule.body) if isinstance(symbol, Literal)
        }
        literals |= {self._patterns[name].value for name in self._used}
        return Lexer(
            (*tokens, *skipped),
            layout="indentation" if self._layout else "free",
            brackets=tuple(pair for pair in _BRACKETS if self._layout and literals.issuperset(pair)),
            contextual=True,
            first_match=True,
        )

    def _rule(self, name: str) -> TokenRule:
        pattern, place = self._patterns[name], Place(self._source, self._lines.get(name, 0))
        if not pattern.min_width:
            raise GramloomError(
                f"{name} can match the empty text, which Lark refuses; make it optional in the rule", place
            )
        fixed = pattern.type == "str"
        body = (Literal(pattern.value),) if fixed else regex_body(pattern.to_regexp(), "", place)
        priority = self._priorities.get(name, 0)
        return TokenRule(
            name, body, priority=priority, ignore_case=fixed and "i" in pattern.flags, line=place.line
        )

    def _find_layout(self) -> dict[str, NonTerminal]:
        """The terminals of an indenter: two that are declared, and one that matches a line end and its indentation."""
        declared = [name for name, tree in self._trees.items() if tree is None]
        found = {name: kind for kind in (INDENT, DEDENT) for name in declared if kind.name in name}
        line_ends = [
            name
            for name, pattern in self._patterns.items()
            if name not in self._ignored
            and not name.startswith("__")
            and _matches_only_line_ends(pattern.to_regexp())
        ]
        if len(found) != 2 or not line_ends:
            return {}
        # What else the line end's terminal takes in, comments and the indentation, is skipped.
        inner = {id(node) for node in self._trees[line_ends[0]].iter_subtrees()}
        self._ignored += [
            name
            for name, pattern in self._patterns.items()
            if id(self._trees[name]) in inner
            and name not in self._ignored
            and not re.match(pattern.to_regexp(), "\n")
        ]
        if not any(re.match(self._patterns[name].to_regexp(), " ") for name in self._ignored):
            self._ignored.append(name := self._names.new("INDENTATION"))
            self._patterns[name] = type(self._patterns[line_ends[0]])(r"(?<=\n)[\t ]+")
        return found | {line_ends[0]: NEWLINE}


def _matches_only_line_ends(regex: str) -> bool:
    indented = re.fullmatch(regex, "\n  ") or re.fullmatch(regex, "\n\t")
    return bool(indented) and not re.match(regex, " ") and not re.match(regex, "a")
