"""Lark grammars. Lark's own loader reads the file, so imports, templates and overrides mean what they do there."""

import re
import warnings
from dataclasses import replace
from typing import Any

from lark import Tree
from lark.exceptions import LarkError
from lark.load_grammar import _literal_to_pattern, load_grammar

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.grammars.lark_lexer import LarkLexer, needs_lexer, terminal_pattern
from gramloom.formats.grammars.regex import regex_body
from gramloom.formats.grammars.syntax import LARK_WORD_END, LARK_WORD_GAP, commented_mode, rename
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
    sequence,
    walk,
)
from gramloom.grammar.notation import Notation
from gramloom.grammar.rewriting import join_literals
from gramloom.parsing.lexing.token_regex import first_matches

_MAX_TEMPLATE_NAME = 2_000  # the name of a template that uses itself grows without end


def read_lark(text: str, source: str) -> Grammar:
    try:
        # The warnings are about what escapes and sets may mean in a later Python.
        with warnings.catch_warnings(action="ignore"):
            return _Reader(_load(text, source), text, source).grammar()
    except (LarkError, OSError, AssertionError, UnicodeError) as error:
        raise _lark_error(error, text, source) from None
    except RecursionError:
        raise LimitError("brackets or templates nest too deeply; name some parts", Place(source)) from None


def _load(text: str, source: str) -> Any:
    try:
        return load_grammar(text, source, [], False)[0]
    except TypeError as error:  # Lark trips while it words some syntax errors
        place = Place(source, getattr(error.__context__, "line", 0))
        raise GramloomError("Lark cannot read this line; check its brackets", place) from None


def _lark_error(error: Exception, text: str, source: str) -> GramloomError:
    if isinstance(error, OSError):
        return GramloomError(f"cannot import {error.filename}; check the %import line", Place(source))
    message = str(error).strip() or "Lark cannot read this grammar"
    line = re.search(r"at line (\d+)", message)
    name = re.search(r"'([^']+)' used but not defined", message)
    number = int(line[1]) if line else _line_of(text, rf"\b{re.escape(name[1])}\b") if name else 0
    if name:
        message += "; define it, or quote it if it is text"
    return GramloomError(message, Place(source, number))


def _line_of(text: str, pattern: str) -> int:
    found = re.search(pattern, text, re.MULTILINE)
    return text.count("\n", 0, found.end()) + 1 if found else 0


class _Reader:
    """Converts what the start rule needs, and the file's other rules. Unused terminals are left out."""

    def __init__(self, loaded: Any, text: str, source: str) -> None:
        self.source, self.words = source, commented_mode(text) == "words"
        self.templates = {str(name): (params, tree) for name, params, tree, _ in loaded.rule_defs}
        self.terminals = {str(name): tree for name, (tree, _) in loaded.term_defs}
        self.terminal_names = {id(tree): name for name, tree in self.terminals.items()}
        self.lines: dict[str, int] = {}
        for number, line in enumerate(text.split("\n"), 1):
            if head := re.match(r"\s*[?!]*(\w+)[^:|\"/]*:", line):
                self.lines.setdefault(head[1], number)
        ignoring = (n for n, line in enumerate(text.split("\n"), 1) if line.lstrip().startswith("%ignore"))
        self.lines = dict(zip(map(str, loaded.ignore), ignoring)) | self.lines
        self.rules: dict[str, list[Rule]] = {}
        self.pending: list[tuple[str, Any, dict[str, Body], int]] = []
        self.place = Place(source)
        # A file that gramloom wrote says that its terminals are characters or words.
        lexed = not commented_mode(text) and needs_lexer(loaded)
        self.lexer = LarkLexer(loaded, self.lines, source) if lexed else None
        ignored = [] if self.words or lexed else [self._ignored(str(name)) for name in loaded.ignore]
        self.gap: Body = ()
        if ignored:
            name = self._new_name("IGNORED")
            self.rules[name] = [Rule(name, body) for body in ignored]
            self.gap = (Repeat(NonTerminal(name)),)

    def grammar(self) -> Grammar:
        names = [name for name, (params, _) in self.templates.items() if not params]
        if not names:
            raise GramloomError("the grammar has no rules; add one named start", Place(self.source))
        start = "start" if "start" in names else min(names, key=lambda name: self.lines.get(name, 1 << 30))
        for name in names:
            self._need(name, self.templates[name][1], {})
        for name, tree, arguments, line in self.pending:  # grows as it is read
            self.place = Place(self.source, line)
            bodies = (
                map(self._token, tree.children)
                if name in self.terminals
                else self._options(tree, arguments, False)
            )
            self.rules[name] += [Rule(name, body, line=line) for body in bodies]
        order = sorted(self.rules, key=lambda name: (name != start, name not in names))
        rules = [rule for name in order for rule in self.rules[name]]
        if self.gap and any(NonTerminal(start) in walk(rule.body) for rule in rules):
            rules.insert(0, Rule(self._new_name("text"), (*self.gap, NonTerminal(start))))
        elif self.gap:
            rules = [
                replace(rule, body=self.gap + rule.body) if rule.head == start else rule for rule in rules
            ]
        if self.lexer:
            return Grammar(tuple(rules), source=self.source, lexer=self.lexer.result(rules))
        return Grammar(tuple(rules), tokens="words" if self.words else "chars", source=self.source)

    def _ignored(self, name: str) -> Body:
        self.place = Place(self.source, self.lines.get(name, 0))
        body = self._token(self._terminal(name))
        match body:
            case (Repeat(item, 1, None),):  # repeated once more, it would be needlessly ambiguous
                return (item,)
        return body

    def _terminal(self, name: str) -> Any:
        if self.terminals[name] is None:
            message = f"{name} comes from %declare, so only a program knows its text; give it a definition"
            raise GramloomError(message, self.place)
        return self.terminals[name]

    def _new_name(self, stem: str) -> str:
        name = rename([stem], str, [*self.rules, *self.templates, *self.terminals])[stem]
        self.rules[name] = []
        return name

    def _need(self, name: str, tree: Any, arguments: dict[str, Body]) -> NonTerminal:
        if name not in self.rules:
            self.rules[name] = []
            self.pending.append((name, tree, arguments, self.lines.get(name, self.place.line)))
        return NonTerminal(name)

    def _token(self, tree: Any) -> Body:
        symbols = [symbol for leaf in tree.find_data("literal") for symbol in walk(self._leaf(leaf))]
        if not any(isinstance(symbol, Lazy | Lookaround) for symbol in symbols):
            return self._convert(tree, {}, lexical=True)
        # The parts of such a terminal have no meaning apart, so take the one expression that Lark makes of them.
        body = first_matches(regex_body(terminal_pattern(tree).to_regexp(), "", self.place))
        if body is None:
            raise GramloomError("a terminal matches no text; correct its look-behind", self.place)
        return body

    def _options(self, tree: Any, arguments: dict[str, Body], lexical: bool) -> tuple[Body, ...]:
        return tuple(self._convert(child, arguments, lexical) for child in tree.children)

    def _convert(self, node: Any, arguments: dict[str, Body], lexical: bool) -> Body:
        """`lexical` is true inside a terminal, where nothing is ignored."""
        if not isinstance(node, Tree):
            return self._reference(str(node.name), arguments)
        first = node.children[0] if node.children else None
        match node.data:
            case "value" if id(first) in self.terminal_names and not self.lexer:
                return (self._need(self.terminal_names[id(first)], first, {}),)
            case "value" | "alias":
                return self._convert(first, arguments, lexical)
            case "expansions":
                options = self._options(node, arguments, lexical)
                return options[0] if len(options) == 1 else (Group(options),)
            case "expansion":
                body = tuple(symbol for part in self._options(node, arguments, lexical) for symbol in part)
                return join_literals(body) if lexical else body
            case "maybe" | "expr":
                item = self._convert(first, arguments, lexical)
                return (Repeat(sequence(item), *_bounds(node.children[1:])),) if item else ()
            case "template_usage":
                return (self._instance(node, arguments),)
        if self.lexer:
            return (self.lexer.anonymous(node, self.place),)
        return self._leaf(node) if lexical else self._token(node) + self.gap

    def _leaf(self, node: Any) -> Body:
        patterns = [_literal_to_pattern(token) for token in node.children]
        if node.data == "range":
            if any(len(pattern.value) != 1 for pattern in patterns):
                raise GramloomError("each end of a range is one character; correct the range", self.place)
            return (CharClass.of([(ord(patterns[0].value), ord(patterns[1].value))]),)
        pattern = patterns[0]
        if pattern.type == "str" and pattern.value and not pattern.flags:
            return (Literal(pattern.value),)
        regex = re.escape(pattern.value) if pattern.type == "str" else pattern.value
        return regex_body(regex.removesuffix(LARK_WORD_END * self.words), "".join(pattern.flags), self.place)

    def _reference(self, name: str, arguments: dict[str, Body]) -> Body:
        if self.words and name == LARK_WORD_GAP:
            return ()
        if self.lexer and name in self.terminals:
            return (self.lexer.named(name, self.place),)
        if name in self.terminals:
            return (self._need(name, self._terminal(name), {}), *self.gap)
        return arguments.get(name, (NonTerminal(name),))

    def _instance(self, usage: Any, arguments: dict[str, Body]) -> NonTerminal:
        template = str(usage.children[0].name)
        if template not in self.templates:
            raise GramloomError(f"the template {template} is itself a parameter; write it out", self.place)
        values = [self._convert(value, arguments, lexical=False) for value in usage.children[1:]]
        shown = (Notation().body(tuple(s for s in value if s not in self.gap)) for value in values)
        name = f"{template}{{{', '.join(shown)}}}"
        if len(name) > _MAX_TEMPLATE_NAME:
            raise GramloomError(
                f"the template {template} expands without end, so is not context-free", self.place
            )
        params, tree = self.templates[template]
        return self._need(name, tree, dict(zip(map(str, params), values)))


def _bounds(operator: list[Any]) -> tuple[int, int | None]:
    if len(operator) > 1:
        return int(operator[1]), int(operator[-1])
    return {"*": (0, None), "+": (1, None), "?": (0, 1)}[operator[0] if operator else "?"]
