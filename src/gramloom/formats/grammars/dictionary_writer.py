"""A dictionary of tokens, for AFL++ (`-x`) and libFuzzer (`-dict=`)."""

from gramloom.errors import GramloomError, Place
from gramloom.grammar.model import Grammar, Literal, walk

_LONGEST = 64  # bytes; libFuzzer takes no more, and AFL++ 128


def write_dictionary(grammar: Grammar) -> str:
    """The literals of the rules, and those in the tokens' patterns, such as quotes and the marks of comments."""
    lexer = grammar.lexer
    bodies = [
        *(rule.body for rule in grammar.rules),
        *(rule.pattern for rule in (lexer.rules if lexer else ())),
    ]
    texts = [symbol.text for body in bodies for symbol in walk(body) if isinstance(symbol, Literal)]
    if lexer:
        texts += lexer.reserved
    elif grammar.tokens == "words":
        texts = [word for text in texts for word in text.split()]
    entries = [text.encode("utf-8", "surrogatepass") for text in dict.fromkeys(texts)]
    lines = [f'"{"".join(map(_byte, entry))}"\n' for entry in entries if 0 < len(entry) <= _LONGEST]
    if not lines:
        raise GramloomError("the grammar has no literals to list; use another format", Place(grammar.source))
    return "".join(lines)


def _byte(code: int) -> str:
    return chr(code) if 32 <= code < 127 and chr(code) not in '"\\' else f"\\x{code:02x}"
