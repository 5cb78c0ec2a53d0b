"""A grammar that has a lexer, as its scanner and a grammar over kinds of token.

A sentence of kinds is a string with `chr(kind)` for each token. So whatever works on grammars of characters
works on these too, and only has to spell its results.
"""

from dataclasses import replace
from functools import cached_property

from gramloom.grammar.analysis import checked
from gramloom.grammar.model import CharClass, Grammar, Lexer, Literal, NonTerminal, Symbol, walk
from gramloom.grammar.notation import Notation, quote
from gramloom.grammar.plain import NamedToken
from gramloom.grammar.rewriting import map_symbols
from gramloom.parsing.lexing.kernel import DEDENT, INDENT, NEWLINE
from gramloom.parsing.lexing.scanner import Scanner, Tokens

_LONGEST_SHOWN = 30
_LAYOUT_WORDS = {NEWLINE: "end of line", INDENT: "indentation", DEDENT: "end of an indented block"}


class LexedGrammar:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.lexer = grammar, grammar.lexer or Lexer()
        symbols = {symbol for rule in grammar.rules for symbol in walk(rule.body)}
        self._literals = {symbol for symbol in symbols if isinstance(symbol, Literal) and symbol.text}
        self.scanner = Scanner(self.lexer, (literal.text for literal in self._literals))
        # The parser may pass over the kinds below this.
        self.passable = NEWLINE + 1 if self.lexer.passable else 0

    @cached_property
    def stand_ins(self) -> dict[Literal, Literal | CharClass]:
        """For each terminal of the plain grammar, the kinds that it matches."""
        number = self.scanner.number
        members = {number(NonTerminal(name)): [number(NonTerminal(name))] for name in self.lexer.token_names}
        for keyword, kind in self.scanner.also_counts_as.items():
            members[kind].append(keyword)
        found: dict[Literal, Literal | CharClass] = {
            word: Literal(chr(number(word))) for word in self._literals
        }
        for name in self.lexer.token_names:
            kinds = [*map(chr, members[number(NonTerminal(name))])]
            found[NamedToken(name)] = CharClass.of_chars(kinds) if kinds[1:] else Literal(kinds[0])
        return found

    @cached_property
    def over_kinds(self) -> Grammar:
        """The grammar of the sentences of kinds. In these a soft keyword is never a name."""
        checked(self.grammar)

        def convert(symbol: Symbol) -> Symbol:
            if symbol in self._literals or (
                isinstance(symbol, NonTerminal) and symbol.name in self.lexer.token_names
            ):
                return Literal(chr(self.scanner.number(symbol)))
            return symbol

        return replace(map_symbols(self.grammar, convert), lexer=None, tokens="chars")

    def name_of(self, stand_in: Literal | CharClass) -> str:
        """How a message shows the terminal that `stand_in` is coded as."""
        terminal = next(terminal for terminal, coded in self.stand_ins.items() if coded == stand_in)
        return Notation().name(terminal.text) if isinstance(terminal, NamedToken) else quote(terminal.text)

    def describe(self, text: str, tokens: Tokens, position: int) -> tuple[str, int]:
        """What is wrong with the token at `position`, which the parser rejects, and where it is in `text`."""
        kinds, starts, ends, error = tokens
        if position >= len(kinds) and error is not None:
            rest = self.scanner.scan(text[error : error + _LONGEST_SHOWN])
            if not len(rest.kinds):
                return f"no token starts with {quote(text[error])}", error
            before = text[text.rfind("\n", 0, error) + 1 : error]
            if self.lexer.layout == "indentation" and before.isspace() and not self.lexer.contextual:
                return "the indentation fits no open block", error
            return f"unexpected {quote(text[error : error + rest.ends[0]])}", error
        if position >= len(kinds) or starts[position] == len(text):
            return "", len(text)
        token = quote(text[starts[position] : ends[position]][:_LONGEST_SHOWN])
        return f"unexpected {_LAYOUT_WORDS.get(int(kinds[position]), token)}", int(starts[position])
