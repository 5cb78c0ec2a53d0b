"""What a format with no lexer gets of a grammar that has one."""

import logging

from gramloom.grammar.model import Grammar
from gramloom.grammar.notation import quote
from gramloom.parsing.lexing.to_characters import as_characters
from gramloom.parsing.parser import Parser
from gramloom.parsing.sampling import sample

log = logging.getLogger(__name__)

# Modes and conditions on tokens have no counterpart. This many sentences show where that matters.
_TRIED = 200


def without_lexer(grammar: Grammar, max_space: int | None) -> Grammar:
    characters = as_characters(grammar, max_space)
    log.info("without a lexer, the grammar has no comments, and needs a space wherever two tokens could join")
    texts = sample(characters, _TRIED)
    wrong = [text for text, valid in zip(texts, Parser(grammar).accepts_all(texts)) if not valid]
    if wrong:
        share = f"{len(wrong)} of {_TRIED} sentences"
        log.warning(
            "without a lexer, %s were outside the language, such as %.80s", share, quote(min(wrong, key=len))
        )
    return characters
