"""Learning a language with an oracle: examples, lexer, token trees, fragments, hypothesis, grammar."""

import random
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import filterfalse

from gramloom.grammar.model import Grammar
from gramloom.induction.active.hypothesis import HypothesisFullError
from gramloom.induction.decomposition.characters import Characters
from gramloom.induction.decomposition.tokenised import Tokenised
from gramloom.induction.examples import Examples
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.characters.classes import Classes
from gramloom.induction.lexing.characters.units import escape_mark, infer_splitter
from gramloom.induction.lexing.conventions import Conventions
from gramloom.induction.lexing.given import conventions_of
from gramloom.induction.lexing.inference import infer_conventions
from gramloom.induction.lexing.keywords import with_name_like_keywords
from gramloom.induction.oracles.asking import Oracle
from gramloom.induction.output.fault_localisation import with_fewer_faults
from gramloom.induction.passes import Passes
from gramloom.induction.passive.learner import Outcome
from gramloom.induction.run import Run
from gramloom.induction.stages import Stages
from gramloom.parsing.lexing.scanner import Scanner

# The share of the queries and of the time that may be gone by the end of each stage. The rest is for the report.
# The examples matter more than guesses, so they may take the guesses' share.
_LEXER, _EXAMPLES, _GUESSES, _OWN_USES, _FURTHER = 0.5, 0.75, 0.65, 0.72, 0.65
_REPAIRS, _HELD_OUT, _LOST, _POLISHED, _WEIGHED = 0.82, 0.87, 0.9, 0.93, 0.98
_FOR_OUTPUT, _MOST_RESERVED = 2, 0.25  # seconds that a short run keeps for writing its rules, and their share
_OUTPUTS = (
    3  # times as long as writing the rules is kept too: one may be under way, and the report reads them
)

_LEAST_CHARACTERS = 4_000  # below this, examples with no comment are a format's values and not files
_BLOCK_OR_PREFIX = re.compile(r"\w .*:\n[ \t]+\w|\b(\w{1,20}:) [^\n]*\n(?s:.*)\b\1\w")
_LONGEST_PATTERN = 200  # characters of the median example, beyond which a text has tokens or lines
_CHARACTERS_STUDIED = 1_000_000  # that the lexer is found from
_RESPELLED = 0.7  # of the examples must stay valid with other names and values
_RESPELLED_IF_UNREAD = 0.9  # where the lexer cannot even read them all
_MOST_RESPELLED = 30
_ONE_IN = 10  # of the queries that are left may go to respelling
_HELD_OUT_SHARE, _LEAST_TO_HOLD_OUT = 0.1, 20


def may_be_language(examples: Examples) -> bool:
    """Whether a lexer is worth its queries: the examples are long, or have comments, blocks or declared prefixes."""
    texts = examples.valid_texts
    openers = [f"{opener} " for opener in usual.LINE_COMMENTS[:3]] + [
        opener for opener, _ in usual.BLOCK_COMMENTS[:2]
    ]
    commented = sum(any(opener in text for opener in openers) and "\n" in text for text in texts)
    structured = sum(bool(_BLOCK_OR_PREFIX.search(text[:_LEAST_CHARACTERS])) for text in texts)
    return examples.tokens == "chars" and (
        sum(map(len, texts)) >= _LEAST_CHARACTERS or max(commented, structured) > 1
    )


def learn_language(
    examples: Examples,
    oracle: Oracle,
    run: Run,
    passes: Passes,
    dictionary: Sequence[str],
    given: Grammar | None,
) -> Outcome | None:
    """None if the examples are not made of tokens whose names, values and spacing are free."""
    tokenised = _tokenised(examples, oracle, run, passes, dictionary, given)
    if tokenised is None:
        return None
    outcome = _learn_syntax(tokenised, examples, oracle, run, passes, given)
    return outcome._replace(grammar=with_name_like_keywords(outcome.grammar, tokenised.conventions.name_like))


def learn_characters(examples: Examples, oracle: Oracle, run: Run, passes: Passes) -> Outcome | None:
    """None unless the examples are short, and an escape mark shows that their characters count one by one."""
    texts = sorted(examples.valid_texts, key=len)
    if examples.tokens != "chars" or len(texts[len(texts) // 2]) > _LONGEST_PATTERN:
        return None
    splitter = None
    with oracle.stage(_LEXER), passes.run("escapes"):
        if escape := escape_mark(texts, oracle):
            splitter = infer_splitter(texts, escape, oracle)
    if splitter is None:
        return None
    run.report("finding tokens")
    classes = Classes(splitter, texts, oracle)
    with oracle.stage(_LEXER), passes.run("character classes"):
        classes.find()
    characters = Characters(splitter, classes, texts)
    with oracle.stage(_EXAMPLES), passes.run("character classes"):
        characters.simplify(oracle)
    return _learn_syntax(characters, examples, oracle, run, passes, None)


def _learn_syntax(
    tokenised: Tokenised | Characters,
    examples: Examples,
    oracle: Oracle,
    run: Run,
    passes: Passes,
    given: Grammar | None,
) -> Outcome:
    texts = examples.valid_texts
    held_out = random.Random(run.seed).sample(
        texts, int(_HELD_OUT_SHARE * len(texts)) * (len(texts) >= _LEAST_TO_HOLD_OUT)
    )
    rules = given if given and any(rule.body for rule in given.rules) else None
    texts = [text for text in texts if text in tokenised.sentences]  # the others are memorised in the end
    added = [text for text in held_out if text in tokenised.sentences]
    # These are edited examples, so they wait as those that are held out do.
    witnesses = sorted(tokenised.sentences.keys() - set(texts))
    stages = Stages(tokenised, [text for text in texts if text not in held_out], rules, oracle, run, passes)
    stages.negatives = list(filter(None, map(tokenised.sentence, examples.invalid_texts)))

    def within(share: float, stage: Callable[[], None]) -> None:
        limit = run.budget.time_limit
        reserve = min(_MOST_RESERVED, _FOR_OUTPUT / max(limit, _FOR_OUTPUT))
        run.budget.time_limit -= min(_OUTPUTS * stages.output_seconds(), _MOST_RESERVED * limit)
        try:
            with suppress(HypothesisFullError), oracle.stage(share * (1 - reserve)):
                run.budget.check()
                stage()
        finally:
            run.budget.time_limit = limit

    within(_EXAMPLES, stages.explain)
    within(_GUESSES, stages.guess)
    stages.untie()
    within(_OWN_USES, stages.guess_own_uses)
    within(_FURTHER, stages.guess_further)
    within(_REPAIRS, stages.repair)
    foreseen = sum(stages.learner.hypothesis.accepts(tokenised.sentences[text]) for text in added)
    within(_HELD_OUT, lambda: stages.add(added + witnesses))
    within(_LOST, stages.keep_examples)
    within(_POLISHED, stages.polish)
    grammar = stages.grammar(texts)
    if not rules and "fault localisation" not in passes.disabled:
        with oracle.stage(_WEIGHED), passes.run("fault localisation") as counts:
            for better in with_fewer_faults(grammar, oracle, run.seed):
                grammar, counts.gain = better, counts.gain + 1
    return Outcome(grammar, len(held_out), foreseen)


def _tokenised(
    examples: Examples,
    oracle: Oracle,
    run: Run,
    passes: Passes,
    dictionary: Sequence[str],
    given: Grammar | None,
) -> Tokenised | None:
    texts, room = examples.valid_texts, _CHARACTERS_STUDIED
    studied = [text for text in sorted(texts, key=len) if (room := room - len(text)) >= 0] or [
        min(texts, key=len)
    ]
    run.report("finding tokens")
    conventions = None
    with oracle.stage(_LEXER):
        conventions = infer_conventions(
            studied, oracle, dictionary, passes, conventions_of(given, studied) if given else None
        )
    if conventions is None:
        return None
    settings = conventions.settings
    has_comments = bool(conventions.openers) and settings.layout == "free"
    has_blocks = settings.layout == "indentation" and any(text.isalpha() for text in conventions.literals)
    if not (
        given
        or dictionary
        or has_comments
        or has_blocks
        or settings.preamble
        or sum(map(len, texts)) >= _LEAST_CHARACTERS
    ):
        return None
    _add_unread_marks(conventions, texts)
    tokenised = Tokenised(conventions, texts)
    has_values = any(
        not set(tokenised.alphabet.values).isdisjoint(each) for each in tokenised.sentences.values()
    )
    if not tokenised.sentences or not (has_values or given):
        return None
    free = has_comments  # if the queries run out, comments are evidence enough
    odd, witnesses = set[str](), list[str]()
    with oracle.stage(_EXAMPLES), passes.run("respelling"):

        def is_valid(text: str) -> bool:
            spelled = (sentence := tokenised.sentence(text)) is not None and tokenised.spell(sentence)
            return bool(spelled and oracle.accepts(spelled))

        some = studied[:: 1 + len(studied) // int(min(_MOST_RESPELLED, 1 + oracle.left / _ONE_IN))]
        least = _RESPELLED if len(tokenised.sentences) == len(set(texts)) else _RESPELLED_IF_UNREAD
        free = sum(map(is_valid, some)) >= least * len(some) and not any(
            map(is_valid, examples.invalid_texts)
        )
        if free and not given:
            odd = set(filterfalse(is_valid, studied[: int(min(len(studied), oracle.left / _ONE_IN))]))
            witnesses = list(filter(is_valid, conventions.witnesses.values()))
    if not (free or given):
        return None
    if not (odd or witnesses):
        return tokenised
    kept = [text for text in texts if text not in odd] + witnesses
    # A token that only an odd file has is left to be guessed.
    lost = set().union(*filter(None, map(tokenised.sentence, odd)))
    lost.difference_update(*filter(None, map(tokenised.sentence, kept if lost else [])))
    conventions.guessed.update(conventions.literals.intersection(map(tokenised.alphabet.name, lost)))
    return Tokenised(conventions, kept)


def _add_unread_marks(conventions: Conventions, texts: Sequence[str]) -> None:
    """A mark that no rule reads is a token of its own. A letter or a digit would cut every other word in two."""
    scanner = Scanner(conventions.lexer(), conventions.literals)
    for text in texts:
        while (at := scanner.scan(text).error) is not None and (mark := text[at : at + 1]):
            if mark in conventions.literals or (mark.isascii() and mark.isalnum()):
                break
            conventions.literals.add(mark)
            scanner = Scanner(conventions.lexer(), conventions.literals)
