"""What the readers and writers of grammar notations share."""

import re
import sys
from collections.abc import Callable, Iterable
from functools import cache

from lark import Lark, Token, Transformer_NonRecursive, Tree, UnexpectedInput, v_args
from lark.exceptions import VisitError

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import Body, CharClass, Grammar, Group, Literal, Repeat, Symbol, TokenMode
from gramloom.grammar.rewriting import Names

# In a Lark grammar of words, the terminal between two words. Files of version 0.2 end each word with a look-ahead.
LARK_WORD_GAP = "_SPACE"
LARK_WORD_END = r"(?!\S)"
_MODE_COMMENT = re.compile(r"^(?:#|//) gramloom tokens: (chars|words)\s*$", re.MULTILINE)


@cache
def _parser(syntax: str) -> Lark:
    return Lark(syntax, parser="lalr", propagate_positions=True)


def parse_notation(syntax: str, text: str, source: str, advice: str) -> Tree:
    """Parse `text` by a Lark LALR grammar. A syntax error shows the line, and ends with `advice`."""
    try:
        return _parser(syntax).parse(text)
    except UnexpectedInput as error:
        lines = text.split("\n")
        number = error.line if 0 < error.line <= len(lines) else len(lines)
        line, column = lines[number - 1].replace("\t", " "), max(error.column, 1)
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        found = "end of file" if ended else repr(line[column - 1 : column] or "\n")
        begin = max(0, column - 60)
        shown = f"  {line[begin : column + 30]}\n  {' ' * (column - 1 - begin)}^"
        raise GramloomError(f"unexpected {found}; {advice}\n{shown}", Place(source, number)) from None


@v_args(inline=True)
class RuleReader(Transformer_NonRecursive):
    """Turns the parts that the EBNF notations share into symbols. Each method is named after a part."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.source = source

    def read(self, tree: Tree) -> Grammar:
        try:
            return self.transform(tree)
        except VisitError as error:
            raise error.orig_exc from None

    def choice(self, *options: Body) -> tuple[Body, ...]:
        return options

    def body(self, *symbols: Symbol) -> Body:
        return tuple(symbol for symbol in symbols if symbol != Literal(""))

    def group(self, options: tuple[Body, ...]) -> Symbol:
        return options[0][0] if len(options) == len(options[0]) == 1 else Group(options)

    def optional(self, options: tuple[Body, ...]) -> Repeat:
        return Repeat(self.group(options), 0, 1)

    def repeat(self, item: Symbol, count: Token) -> Repeat:
        least, comma, most = {"?": "0,1", "*": "0,", "+": "1,"}.get(count, count[1:-1]).partition(",")
        low = int(least.strip() or 0)
        return Repeat(item, low, int(most) if most.strip() else None if comma else low)

    def code_range(self, low: int, high: int, token: Token) -> CharClass:
        if not low <= high <= sys.maxunicode:
            raise self.error(
                f"{token} is no range of characters; put the lower end first, and stay within 10FFFF", token
            )
        return CharClass.of([(low, high)])

    def error(self, message: str, token: Token) -> GramloomError:
        return GramloomError(message, Place(self.source, token.line or 0))


def mode_comment(marker: str, tokens: TokenMode) -> str:
    """A comment that carries the token mode through a format that has no place for it."""
    return f"{marker} gramloom tokens: {tokens}"


def commented_mode(text: str) -> TokenMode | None:
    found = _MODE_COMMENT.search(text)
    return None if found is None else "words" if found[1] == "words" else "chars"


def snake_case(name: str) -> str:
    """A name that most notations allow."""
    cleaned = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    return cleaned if cleaned[:1].isalpha() else f"rule_{cleaned}".rstrip("_")


def rename(names: Iterable[str], clean: Callable[[str], str], taken: Iterable[str] = ()) -> dict[str, str]:
    """Distinct names that another notation allows. Those that it allows already are kept."""
    cleaned, used = {name: clean(name) for name in names}, set(taken)
    renamed = {name: name for name, new in cleaned.items() if new == name and name not in used}
    fresh = Names(used | renamed.keys())
    return {name: renamed[name] if name in renamed else fresh.new(stem) for name, stem in cleaned.items()}
