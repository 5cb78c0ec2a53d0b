"""ANTLR 4 grammars. Each token is one character, since ANTLR's lexer would take the longest of several."""

import keyword
import logging
import re
from collections import defaultdict

from gramloom.formats.grammars.syntax import rename, snake_case
from gramloom.grammar.counts import limit_counts
from gramloom.grammar.left_recursion import without_left_recursion
from gramloom.grammar.lexical import Alphabet
from gramloom.grammar.model import CharClass, Grammar, Literal, Repeat
from gramloom.grammar.notation import Notation, lay_out
from gramloom.grammar.rewriting import Names
from gramloom.grammar.words import spell_words

log = logging.getLogger(__name__)

# ANTLR's own words, and members of the classes that it generates. It escapes the keywords of its targets itself.
_RESERVED = re.findall(
    r"\w+",
    """catch channels finally fragment grammar import lexer locals mode options parser private protected public
    returns rule throws tokens tree atn children consume depth exception match notify parent precpred reset
    sempred start state stop wait""",
)


def write_antlr(grammar: Grammar, name: str) -> str:
    """`name` is the file's, less its extension."""
    title = re.sub(r"^(?![^\W\d_])", "G", re.sub(r"\W", "_", name))
    if title != name:
        log.warning("ANTLR needs a file named after its grammar; rename this one to %s.g4", title)
    grammar = limit_counts(without_left_recursion(spell_words(grammar)), 1)
    notation = _AntlrNotation(grammar)
    rules = {"start": [f"{notation.name(grammar.start)} EOF"]}
    for head, options in grammar.alternatives.items():
        rules[notation.name(head)] = list(dict.fromkeys(notation.body(rule.body) for rule in options))
    rules |= notation.class_rules | notation.tokens
    rules["OTHER"] = ["."]  # without it, the lexer would drop any other character and carry on
    lines = [lay_out(head, " :", options) + " ;" for head, options in rules.items()]
    return "\n".join([f"grammar {title};", "", *lines, ""])


class _AntlrNotation(Notation):
    def __init__(self, grammar: Grammar) -> None:
        self.names = rename(grammar.alternatives, snake_case, [*_RESERVED, *keyword.kwlist])
        self.tokens: dict[str, list[str]] = {}
        self.class_rules: dict[str, list[str]] = {}
        self.classes: dict[CharClass, str] = {}
        alphabet, names = Alphabet(grammar), Names(self.names.values())
        members = self._make_tokens(alphabet)
        for chars in alphabet.classes:
            self.classes[chars] = members[chars][0]
            if members[chars][1:]:
                self.classes[chars] = names.new(f"chars{len(self.class_rules) + 1}")
                self.class_rules[self.classes[chars]] = members[chars]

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
                self.tokens[token] = [super().char_class(chars).replace("[^", r"~[\uD800-\uDFFF", 1)]
            for owner in owners:
                members[owner].append(token)
        return members

    def name(self, name: str) -> str:
        return self.names[name]

    def empty(self) -> str:
        return ""

    def literal(self, text: str) -> str:
        return " ".join("'\\''" if char == "'" else f"'{_escaped(char)}'" for char in text)

    def class_member(self, char: str) -> str:
        return {"]": r"\]", "-": r"\-", "^": r"\u005E"}.get(char) or _escaped(char)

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
