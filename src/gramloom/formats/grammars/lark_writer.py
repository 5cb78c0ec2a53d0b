"""Grammars for Lark's default parser, Earley, which matches each terminal where a rule asks for it."""

import math
from collections.abc import Iterator

from gramloom.formats.grammars.syntax import LARK_WORD_END, mode_comment, rename, snake_case
from gramloom.grammar.empty import filled
from gramloom.grammar.lexical import Automaton, Lexis
from gramloom.grammar.model import Body, CharClass, Grammar, Group, Literal, NonTerminal, Repeat, Symbol
from gramloom.grammar.notation import Notation, escape, lay_out, quote
from gramloom.grammar.rewriting import Names

# Lark multiplies out the options and groups of an alternative, so past this many a part gets its own rule.
_MAX_EXPANSIONS = 16


def write_lark(grammar: Grammar) -> str:
    writer = _Writer(grammar)
    ignored = [r"%ignore /\s+/"] * (grammar.tokens == "words")
    return "\n".join([mode_comment("//", grammar.tokens), *writer.definitions(), *ignored, ""])


class _Pattern(Notation):
    """A regular symbol as a Python regular expression, with the escapes that Lark needs."""

    def __init__(self, options: dict[str, Group]) -> None:
        self.options = options

    def name(self, name: str) -> str:
        return self.group(self.options[name])

    def empty(self) -> str:
        return ""

    def literal(self, text: str) -> str:
        return "".join("\\" + char if char in ".*+?(){}$" else self.class_member(char) for char in text)

    def class_member(self, char: str) -> str:
        # Lark takes a backslash and a quote for one escape, even where that backslash is itself escaped.
        return r"\x22" if char == '"' else escape(char, "[]^-/&~|")

    def group(self, group: Group) -> str:
        options = "|".join(map(self.body, group.options))
        return options if len(group.options) == 1 else f"(?:{options})"

    def repeated(self, repeat: Repeat) -> str:
        item = repeat.item
        while isinstance(item, NonTerminal) or (isinstance(item, Group) and [*map(len, item.options)] == [1]):
            item = self.options[item.name] if isinstance(item, NonTerminal) else item.options[0][0]
        single = isinstance(item, Literal) and len(item.text) == 1
        whole = single or isinstance(item, CharClass) or (isinstance(item, Group) and len(item.options) > 1)
        return self.symbol(item) if whole else f"(?:{self.symbol(item)})"

    def counted(self, item: str, least: int, most: int | None) -> str:
        return "" if most == 0 else super().counted(item, least, most)

    def body(self, body: Body) -> str:
        return "".join(map(self.symbol, body))


class _Writer:
    """Each method that writes a part also gives the number of plain alternatives that Lark will make of it."""

    def __init__(self, grammar: Grammar) -> None:
        self.words = grammar.tokens == "words"
        self.start = grammar.start
        self.lexis = Lexis(grammar)
        self.pattern = _Pattern(self.lexis.options)
        others = (name for name in grammar.alternatives if name != grammar.start)
        self.names = {grammar.start: "start"} | rename(others, snake_case, ["start"])
        self.tokens = {
            name: pattern
            for name, options in self.lexis.options.items()
            if name != grammar.start and (pattern := self._token(options, self.lexis.follow[name]))
        }
        self.helper_names = Names(self.names.values())
        self.helpers: dict[str, str] = {}
        self.needed = [grammar.start]

    def definitions(self) -> Iterator[str]:
        """What the start rule needs. A rule that only a token uses lives on in its pattern."""
        written: dict[str, str] = {}
        for head in self.needed:  # grows as it is read
            if head in self.tokens:
                written[head] = f"{self._name(head)}: {self.tokens[head]}"
            elif head not in written:
                bodies, follow = self.lexis.options[head].options, self.lexis.follow[head]
                options = dict.fromkeys(self._body(body, follow)[0] for body in bodies)
                written[head] = lay_out(self._name(head), ":", list(options))
        yield from (written[head] for head in self.names if head in written and head not in self.tokens)
        yield from (f"{name}: {text}" for text, name in self.helpers.items())
        yield from (written[head] for head in self.tokens if head in written)

    def _name(self, name: str) -> str:
        return self.names[name].upper() if name in self.tokens else self.names[name]

    def _token(self, symbol: Symbol, follow: int) -> str | None:
        """Lark tries only the one match that a pattern finds, so that must be the only one that can be right."""
        if self.words or not self.lexis.is_regular(symbol) or self.lexis.first(symbol)[1]:
            return None
        if not Automaton(symbol, self.lexis).is_greedy_token(follow):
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
            return token, 1
        parts = [self._symbol(*pair) for pair in zip(body, self.lexis.followers(body, follow))]
        if math.prod(count for _, count in parts) > _MAX_EXPANSIONS:
            parts = [self._helper(text) if count > 1 else (text, 1) for text, count in parts]
        return " ".join(text for text, _ in parts) or "()", math.prod(count for _, count in parts)

    def _symbol(self, symbol: Symbol, follow: int) -> tuple[str, int]:
        match symbol:
            case NonTerminal(name):
                self.needed.append(name)
                return self._name(name), 1
            case CharClass():
                return f"/{self.pattern.char_class(symbol)}{LARK_WORD_END * self.words}/", 1
            case Literal(text) if self.words:
                words = [f"/{self.pattern.literal(word)}{LARK_WORD_END}/" for word in text.split()]
                return words[0] if len(words) == 1 else f"({' '.join(words)})", 1
            case Literal(text):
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
            return (token, 1) if least else (f"{token}?", 2)
        item, count = self._symbol(repeat.item, self.lexis.inside(repeat, follow))
        item = f"({item})" if isinstance(repeat.item, Repeat) else item
        if (least, most) == (0, 1):
            return f"{item}?", count + 1
        if most is None and least <= 1:
            return (f"{item}+", 1) if least else (f"{item}*", 2)
        if count > 1:
            item, _ = self._helper(item)
        if most is None:
            return f"({item}~{least - 1} {item}+)", 1
        return f"{item}~{least}" + f"..{most}" * (most > least), most - least + 1
