"""Grammars for Lark's default parser, Earley, which matches each terminal where a rule asks for it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from gramloom.formats.grammars.lark_lexed_writer import MAX_EXPANSIONS, write_lexed_lark
from gramloom.formats.grammars.regex import RegexNotation
from gramloom.formats.grammars.syntax import LARK_WORD_GAP, mode_comment, rename, snake_case
from gramloom.grammar.empty_rules import filled
from gramloom.grammar.first_follow import FirstFollow
from gramloom.grammar.glushkov import Automaton, overrunning
from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Symbol,
    sequence,
)
from gramloom.grammar.notation import lay_out, quote
from gramloom.grammar.rewriting import Names, map_symbols
from gramloom.grammar.words_to_characters import spell_words


def write_lark(grammar: Grammar) -> str:
    if grammar.lexer:
        return write_lexed_lark(grammar)
    writer = _Writer(_spaced(grammar) if grammar.tokens == "words" else grammar, grammar.tokens == "words")
    return "\n".join([mode_comment("//", grammar.tokens), *writer.definitions(), ""])


def _spaced(grammar: Grammar) -> Grammar:
    """A grammar of words as one of characters. No word holds a space, so each stands for a run of white space."""

    def split(symbol: Symbol) -> Symbol:
        if not isinstance(symbol, Literal):
            return symbol
        return sequence(tuple(Literal(part) for part in re.split("( )", symbol.text) if part))

    return map_symbols(spell_words(grammar), split)


class _Writer:
    """Each method that writes a part also gives the number of plain alternatives that Lark will make of it."""

    def __init__(self, grammar: Grammar, words: bool) -> None:
        self.words = words
        self.start = grammar.start
        self.sets = FirstFollow(grammar)
        self.pattern = RegexNotation(self.sets.options)
        others = (name for name in grammar.alternatives if name != grammar.start)
        # The white space around the words goes in a start rule of its own.
        first = "words" if words else "start"
        self.names = {grammar.start: first} | rename(others, snake_case, ["start", first])
        self.broken_up: set[Symbol] = set()

    def definitions(self) -> list[str]:
        """llguidance's lexer never goes back, so the tokens that it could read too far are broken up."""
        while True:
            lines = list(self._attempt())
            faulty = set() if self.words else overrunning(self.used, self.sets) - self.broken_up
            if not faulty:
                return lines
            self.broken_up |= faulty

    def _attempt(self) -> Iterator[str]:
        """What the start rule needs. A rule that only a token uses lives on in its pattern."""
        self.used: dict[Symbol, int] = defaultdict(int)
        self.tokens = {
            name: pattern
            for name, options in self.sets.options.items()
            if name != self.start and (pattern := self._token(options, self.sets.follow[name]))
        }
        self.helper_names = Names(self.names.values())
        self.helpers: dict[str, str] = {}
        self.needed = [self.start]
        written: dict[str, str] = {}
        for head in self.needed:  # grows as it is read
            if head in self.tokens:
                self.used[self.sets.options[head]] |= self.sets.follow[head]
                written[head] = f"{self._name(head)}: {self.tokens[head]}"
            elif head not in written:
                bodies, follow = self.sets.options[head].options, self.sets.follow[head]
                options = dict.fromkeys(self._body(body, follow)[0] for body in bodies)
                written[head] = lay_out(self._name(head), ":", list(options))
        if self.words:
            yield f"start: {LARK_WORD_GAP}? words {LARK_WORD_GAP}?"
        yield from (written[head] for head in self.names if head in written and head not in self.tokens)
        yield from (f"{name}: {text}" for text, name in self.helpers.items())
        yield from (written[head] for head in self.tokens if head in written)
        yield from [rf"{LARK_WORD_GAP}: /\s+/"] if self.words else []

    def _name(self, name: str) -> str:
        return self.names[name].upper() if name in self.tokens else self.names[name]

    def _token(self, symbol: Symbol, follow: int) -> str | None:
        """Lark tries only the one match that a pattern finds, so that must be the only one that can be right."""
        if (
            self.words
            or symbol in self.broken_up
            or not self.sets.is_regular(symbol)
            or self.sets.first(symbol)[1]
        ):
            return None
        if not Automaton(symbol, self.sets).is_greedy_token(follow):
            return None
        match symbol:
            case Group(((Literal(text),),)):
                return quote(text)
        return f"/{self.pattern.symbol(symbol)}/"

    def _helper(self, text: str) -> tuple[str, int]:
        """Lark leaves a rule whose name starts with an underscore out of its trees."""
        if text not in self.helpers:
            self.helpers[text] = "_" + self.helper_names.new("part")
        return self.helpers[text], 1

    def _body(self, body: Body, follow: int) -> tuple[str, int]:
        if any(isinstance(s, Repeat) for s in body) and (token := self._token(Group((body,)), follow)):
            self.used[Group((body,))] |= follow
            return token, 1
        parts = [self._symbol(*pair) for pair in zip(body, self.sets.followers(body, follow))]
        if math.prod(count for _, count in parts) > MAX_EXPANSIONS:
            parts = [self._helper(text) if count > 1 else (text, 1) for text, count in parts]
        return " ".join(text for text, _ in parts) or "()", math.prod(count for _, count in parts)

    def _symbol(self, symbol: Symbol, follow: int) -> tuple[str, int]:
        match symbol:
            case NonTerminal(name):
                self.needed.append(name)
                return self._name(name), 1
            case CharClass():
                self.used[symbol] |= follow
                return f"/{self.pattern.char_class(symbol)}/", 1
            case Literal(" ") if self.words:
                return LARK_WORD_GAP, 1
            case Literal(text) if symbol in self.broken_up and len(text) > 1:
                return f"({self._body(tuple(map(Literal, text)), follow)[0]})", 1
            case Literal(text):
                if text:
                    self.used[symbol] |= follow
                return quote(text) if text else "()", 1
            case Group(options):
                counts = dict(self._body(option, follow) for option in options)
                return f"({' | '.join(counts)})", sum(counts.values())
            case Repeat():
                return self._repeat(symbol, follow)

    def _repeat(self, repeat: Repeat, follow: int) -> tuple[str, int]:
        least, most = repeat.least, repeat.most
        if most == 0:
            return "()", 1
        if most != 1 and (token := self._token(filled(repeat), follow)):
            self.used[filled(repeat)] |= follow
            return (token, 1) if least else (f"{token}?", 2)
        item, count = self._symbol(repeat.item, self.sets.inside(repeat, follow))
        item = f"({item})" if isinstance(repeat.item, Repeat) else item
        if (least, most) == (0, 1):
            return f"{item}?", count + 1
        if most is None and least <= 1:
            return (f"{item}+", 1) if least else (f"{item}*", 2)
        if count > 1:
            item, _ = self._helper(item)
        if most is None:
            return f"({item}~{least - 1} {item}+)", 1
        counts = f"{least}..{most}" if most > least else least
        return f"{item}~{counts}", most - least + 1
