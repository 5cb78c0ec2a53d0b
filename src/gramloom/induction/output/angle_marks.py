"""From the learner's two tokens for angle brackets back to the marks that people write."""

from collections.abc import Collection
from dataclasses import replace

from gramloom.grammar.model import Body, Grammar, Literal, Lookaround, NonTerminal, Rule, Symbol, TokenRule
from gramloom.induction.decomposition.alphabet import CLOSING_ANGLE
from gramloom.induction.decomposition.angles import unmarked
from gramloom.induction.output.algebra import rewrite

_TOUCHING, _CLOSER = "ANGLE", "closing_angle"


def restored(grammar: Grammar, operators: Collection[str]) -> Grammar:
    """With `<` and `>` for the marks.

    Two closers may touch. So where one of the `operators` begins with `>>`, a `>` before another is a token by
    itself, and such an operator is several tokens.
    """
    lexer, touching = grammar.lexer, NonTerminal(_TOUCHING)
    assert lexer
    has_shifts = any(text.startswith(">>") for text in operators)

    def plain(symbol: Symbol) -> Body:
        if not isinstance(symbol, Literal):
            return (symbol,)
        if symbol.text == CLOSING_ANGLE and has_shifts:
            return (NonTerminal(_CLOSER),)
        text = unmarked(symbol.text)
        extra = max(len(text) - len(text.lstrip(">")) - 1, 0)
        return (*[touching] * extra, Literal(text[extra:]))

    rules = [replace(rule, body=rewrite(rule.body, plain)) for rule in grammar.rules]
    if has_shifts:
        rules += [Rule(_CLOSER, (Literal(">"),)), Rule(_CLOSER, (touching,), 0)]
        token = TokenRule(_TOUCHING, (Literal(">"), Lookaround(((Literal(">"),),))), priority=1)
        lexer = replace(lexer, rules=(*lexer.rules, token), tight_after=(*lexer.tight_after, touching))
    return replace(grammar, rules=tuple(rules), lexer=lexer)
