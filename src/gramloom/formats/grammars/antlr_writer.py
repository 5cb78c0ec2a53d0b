"""Writing ANTLR 4 grammars, which Grammarinator reads too."""

import keyword
import logging
import re
from collections import defaultdict

from gramloom.formats.grammars.syntax import rename, snake_case
from gramloom.formats.grammars.without_lexer import without_lexer
from gramloom.grammar.first_follow import Alphabet
from gramloom.grammar.left_recursion import without_left_recursion
from gramloom.grammar.model import (
    ANY_CHAR,
    Body,
    CharClass,
    Grammar,
    Group,
    Lazy,
    Lexer,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    TokenRule,
    walk,
)
from gramloom.grammar.notation import Notation, lay_out
from gramloom.grammar.repetitions import limit_counts, limit_nesting
from gramloom.grammar.rewriting import Names, common, in_either_case
from gramloom.grammar.words_to_characters import spell_words
from gramloom.parsing.lexing.lexed import LexedGrammar
from gramloom.parsing.lexing.scanner import Scanner
from gramloom.parsing.lexing.token_regex import outranked_language

log = logging.getLogger(__name__)

_MAX_NESTING = 6  # Grammarinator makes up to three blocks of each level, and Python allows twenty
_PRINTABLE = CharClass.of([(32, 126)])
# ANTLR's own words, and members of the classes that it generates. It escapes the keywords of its targets itself.
_RESERVED = re.findall(
    r"\w+",
    """catch channels finally fragment grammar import lexer locals mode options parser private protected public
    returns rule throws tokens tree atn children consume depth exception match notify parent precpred reset
    sempred start state stop wait clone equals finalize""",
)


def write_antlr(grammar: Grammar, name: str, max_space: int) -> str:
    """`name` is the file's, less its extension."""
    title = re.sub(r"^(?![^\W\d_])", "G", re.sub(r"\W", "_", name))
    title += "_" if title in _RESERVED else ""
    if title != name:
        log.warning("ANTLR needs a file named after its grammar; rename this one to %s.g4", title)
    if grammar.lexer and not _fits(grammar.lexer):
        grammar = without_lexer(grammar, max_space)
    notation = _LexedNotation(grammar) if grammar.lexer else _CharacterNotation(grammar)
    rules = {"start": [f"{notation.name(notation.grammar.start)} EOF"]}
    for head, options in notation.grammar.alternatives.items():
        rules[notation.name(head)] = list(dict.fromkeys(notation.body(rule.body) for rule in options))
    rules |= notation.helpers | notation.tokens
    rules["OTHER"] = ["."]  # without it, the lexer would drop any other character and carry on
    lines = [lay_out(head, " :", options) + " ;" for head, options in rules.items()]
    return "\n".join([f"grammar {title};", "", *lines, ""])


def _for_top_down(grammar: Grammar) -> Grammar:
    return limit_nesting(limit_counts(without_left_recursion(grammar), 1), _MAX_NESTING)


def _fits(lexer: Lexer) -> bool:
    """Whether ANTLR's lexer can do the same in one file and without code."""
    return not (lexer.has_lines or lexer.contextual) and not any(
        rule.after or rule.not_after or rule.push or rule.role == "more" for rule in lexer.rules
    )


class _Patterns(Notation):
    """Characters as ANTLR's lexer rules write them."""

    def empty(self) -> str:
        return ""

    def literal(self, text: str) -> str:
        return "'" + "".join("\\'" if char == "'" else _escaped(char) for char in text) + "'"

    def class_member(self, char: str) -> str:
        return {"]": r"\]", "-": r"\-", "^": r"\u005E"}.get(char) or _escaped(char)

    def char_class(self, chars: CharClass) -> str:
        # Grammarinator takes ~[...] to leave out of printable ASCII, and fails if that leaves nothing.
        written = super().char_class(chars)
        if not written.startswith("[^"):
            return written
        if common(chars, _PRINTABLE).ranges:
            return f"~[{written[2:]}"
        return f"[{''.join(map(self.span, chars.ranges))}]"


class _LexedNotation(_Patterns):
    """A rule's literals are kinds of token, as in `LexedGrammar.over_kinds`."""

    def __init__(self, grammar: Grammar) -> None:
        lexed = LexedGrammar(grammar)
        self.grammar = _for_top_down(lexed.over_kinds)
        self.names = rename(self.grammar.alternatives, snake_case, [*_RESERVED, *keyword.kwlist])
        scanner, patterns = lexed.scanner, _LexerRules(lexed.scanner)
        self.tokens: dict[str, list[str]] = {}
        self.helpers: dict[str, list[str]] = {}
        self._kinds = {0: "EOF"}
        for at, rule in enumerate(scanner.rules):
            if not rule.name:
                text = patterns.body(rule.pattern)
                plain = in_either_case(rule.pattern) == rule.pattern or not rule.ignore_case
                name = patterns.fresh.new(_token_name(rule.pattern[0].text))  # type: ignore[union-attr]
                self.tokens[name] = [text if plain else patterns.body(in_either_case(rule.pattern))]
                self._kinds[scanner.rule_kinds[at]] = text if plain else name
        self._kinds |= {scanner.number(NonTerminal(name)): new for name, new in patterns.names.items()}
        self.tokens |= patterns.definitions()
        helpers = Names([*self.names.values(), *_RESERVED])
        for kind in set(scanner.also_counts_as.values()):
            soft = [self._kinds[word] for word, other in scanner.also_counts_as.items() if other == kind]
            name = helpers.new(snake_case(f"{self._kinds[kind]}_or_keyword"))
            self.helpers[name], self._kinds[kind] = [self._kinds[kind], *soft], name

    def name(self, name: str) -> str:
        return self.names[name]

    def literal(self, text: str) -> str:
        return " ".join(self._kinds[ord(kind)] for kind in text)


class _LexerRules(_Patterns):
    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._lexer = scanner, scanner.lexer
        self.names = rename(self._lexer.definitions, _token_name, ["EOF", "OTHER"])
        self.fresh = Names([*self.names.values(), "EOF", "OTHER"])

    def definitions(self) -> dict[str, list[str]]:
        written: dict[str, list[str]] = {}
        for rule in self._lexer.rules:
            name = self.names[rule.name]
            pattern = self.body(self._pattern(rule))
            if rule.role == "fragment":
                written.setdefault(f"fragment {name}", []).append(pattern)
            elif name in written:
                written[self.fresh.new(name)] = [
                    f"{pattern} -> {'skip' if rule.role == 'skip' else f'type({name})'}"
                ]
            else:
                written[name] = [f"{pattern} -> skip" if rule.role == "skip" else pattern]
            if any(isinstance(symbol, Lookaround) for symbol in walk(rule.pattern)):
                log.warning("ANTLR cannot look ahead or behind, so its %s matches in more places", name)
        return written

    def _pattern(self, rule: TokenRule) -> Body:
        """ANTLR has no priorities, so a rule leaves out the texts that it would lose by them."""
        if rule.role != "fragment" and any(other.priority > rule.priority for other in self._lexer.rules):
            language = outranked_language(self._scanner, self._scanner.rules.index(rule))
            if language.loses_texts:
                return language.pattern() or rule.pattern
        return in_either_case(rule.pattern) if rule.ignore_case else rule.pattern

    def name(self, name: str) -> str:
        return self.names[name]

    def char_class(self, chars: CharClass) -> str:
        return "." if chars == ANY_CHAR else super().char_class(chars)

    def group(self, group: Group) -> str:
        return "()" if isinstance(group, Lookaround) else super().group(group)

    def repeat(self, repeat: Repeat) -> str:
        item, lazy = self.repeated(repeat), "?" if isinstance(repeat, Lazy) else ""
        if repeat.most is None:
            return " ".join([item] * (repeat.least - 1) + [item + ("+" if repeat.least else "*") + lazy])
        return " ".join([item] * repeat.least + [f"{item}?{lazy}"] * (repeat.most - repeat.least))


def _token_name(name: str) -> str:
    cleaned = re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_")
    return cleaned if cleaned[:1].isalpha() else f"MARK_{cleaned}".rstrip("_")


class _CharacterNotation(_Patterns):
    """Each token is one character, since ANTLR's lexer would take the longest of several."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar = _for_top_down(spell_words(grammar))
        self.names = rename(grammar.alternatives, snake_case, [*_RESERVED, *keyword.kwlist])
        self.tokens: dict[str, list[str]] = {}
        self.helpers: dict[str, list[str]] = {}
        self.classes: dict[CharClass, str] = {}
        alphabet, names = Alphabet(grammar), Names(self.names.values())
        members = self._make_tokens(alphabet)
        for chars in alphabet.classes:
            self.classes[chars] = members[chars][0]
            if members[chars][1:]:
                self.classes[chars] = names.new(f"chars{len(self.helpers) + 1}")
                self.helpers[self.classes[chars]] = members[chars]

    def _make_tokens(self, alphabet: Alphabet) -> dict[CharClass, list[str]]:
        """Tokens that do not overlap, and those that make up each class."""
        masks = [alphabet.mask(chars) for chars in alphabet.classes]
        spans = defaultdict(list)
        for at, (low, high) in enumerate(alphabet.spans):
            owners = tuple(chars for chars, mask in zip(alphabet.classes, masks) if mask >> at & 1)
            if owners:
                spans[owners, chr(low) in alphabet.chars and chr(low)].append((low, high))
        members = defaultdict(list)
        for (owners, _), ranges in spans.items():
            chars = CharClass.of(ranges)
            token = self.literal(next(iter(chars))) if len(chars) == 1 else f"CHARS{len(self.tokens) + 1}"
            if len(chars) > 1:
                self.tokens[token] = [super().char_class(chars)]
            for owner in owners:
                members[owner].append(token)
        return members

    def name(self, name: str) -> str:
        return self.names[name]

    def literal(self, text: str) -> str:
        return " ".join("'\\''" if char == "'" else f"'{_escaped(char)}'" for char in text)

    def char_class(self, chars: CharClass) -> str:
        return self.classes[chars]

    def repeated(self, repeat: Repeat) -> str:
        several = isinstance(repeat.item, Literal) and len(repeat.item.text) > 1
        return f"({self.symbol(repeat.item)})" if several else super().repeated(repeat)


def _escaped(char: str) -> str:
    short = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\"}
    if char in short or " " <= char <= "~":
        return short.get(char, char)
    return f"\\u{ord(char):04X}" if ord(char) < 0x10000 else f"\\u{{{ord(char):X}}}"
