"""A lexer as data: token rules, keywords and a layout. `parsing.lexing` compiles it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal as OneOf
from typing import TypeAlias

from gramloom.errors import GramloomError
from gramloom.grammar.symbols import Body, Literal, NonTerminal

# A kind of token: a literal of the rules, or the name of a token rule.
TokenKind: TypeAlias = Literal | NonTerminal

START_OF_TEXT = NonTerminal("^")  # what the first token comes after
NEWLINE, INDENT, DEDENT = NonTerminal("NEWLINE"), NonTerminal("INDENT"), NonTerminal("DEDENT")
EOF = NonTerminal("EOF")
DEFAULT_MODE = "default"
LAYOUTS: dict[str, tuple[NonTerminal, ...]] = {
    "free": (),
    "lines": (NEWLINE,),
    "soft-lines": (NEWLINE,),
    "indentation": (NEWLINE, INDENT, DEDENT),
    "eof": (EOF,),  # as "free", with a token for the end of the text, which the parser may pass over
}


@dataclass(frozen=True, slots=True)
class TokenRule:
    """A named pattern of characters. Rules that share a name give the same kind of token.

    Args:
        name: How syntax rules and other patterns refer to it.
        pattern: The characters that it matches.
        role: A "token" goes to the parser, and a "skip" does not. A "fragment" is only a part of other
            patterns, and "more" starts a token that the next match ends.
        sample: A narrower pattern that samples are drawn from.
        after: If there are any, the rule applies only after one of these tokens. Skipped ones do not count.
        not_after: It does not apply after these.
        priority: A match of higher priority wins even if it is shorter. Literals have 0.
        ignore_case: Whether the pattern's own letters match in either case.
        joins_lines: For a skipped token: the line ends inside it do not count, as after a backslash.
        modes: The lexer modes in which it applies. Literals belong to the default mode.
        pop: How many modes a match takes off the stack of modes, whose top is the current one.
        push: The modes that it then puts on.
        line: Where it was read, for messages.
    """

    name: str
    pattern: Body
    role: OneOf["token", "skip", "fragment", "more"] = "token"
    sample: Body | None = None
    after: tuple[TokenKind, ...] = ()
    not_after: tuple[TokenKind, ...] = ()
    priority: int = 0
    ignore_case: bool = False
    joins_lines: bool = False
    modes: tuple[str, ...] = (DEFAULT_MODE,)
    pop: int = 0
    push: tuple[str, ...] = ()
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Lexer:
    """How a text is cut into tokens: by the longest match, then a literal, then the earlier rule.

    Args:
        rules: The token rules. Each literal of the grammar is a token too.
        layout: One of LAYOUTS, which says what line ends and indentation mean.
        brackets: Pairs of literals between which line ends do not count.
        reserved: Further literals, which no syntax rule needs to use.
        soft: Literals whose token also counts as the named token whose pattern matches it.
        ignore_case: Whether literals match in either case.
        contextual: Whether only the tokens that the parser can take next are tried, as in Lark.
        first_match: Whether a pattern matches as a regular expression does, where the first alternative that
            fits wins, and not the longest.
        tight_before: Samples have no space before these tokens, unless one is needed.
        tight_after: Nor after these.
        ends_line: With soft lines, literals before which a NEWLINE stands even where no line ends.
        preamble: Text written before each sample.
        same: Pairs of a rule and a token. A sample spells that token alike within one use of the rule.
    """

    rules: tuple[TokenRule, ...] = ()
    layout: str = "free"
    brackets: tuple[tuple[str, str], ...] = ()
    reserved: tuple[str, ...] = ()
    soft: tuple[str, ...] = ()
    ignore_case: bool = False
    tight_before: tuple[TokenKind, ...] = ()
    tight_after: tuple[TokenKind, ...] = ()
    ends_line: tuple[str, ...] = ()
    preamble: str = ""
    same: tuple[tuple[str, str], ...] = ()
    contextual: bool = False
    first_match: bool = False

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise GramloomError(f"{self.layout!r} is not a layout; use one of {', '.join(LAYOUTS)}")

    @property
    def has_lines(self) -> bool:
        return NEWLINE in LAYOUTS[self.layout]

    @property
    def passable(self) -> NonTerminal | None:
        """The token that the parser may pass over."""
        return {"soft-lines": NEWLINE, "eof": EOF}.get(self.layout)

    @cached_property
    def definitions(self) -> dict[str, tuple[TokenRule, ...]]:
        """The rules of each name."""
        found: dict[str, list[TokenRule]] = {}
        for rule in self.rules:
            found.setdefault(rule.name, []).append(rule)
        return {name: tuple(rules) for name, rules in found.items()}

    @cached_property
    def token_names(self) -> frozenset[str]:
        """The names that syntax rules may use."""
        named = [rule.name for rule in self.rules if rule.role == "token"]
        return frozenset([*named, *(token.name for token in LAYOUTS[self.layout])])
