"""Learning a language with no oracle: lexer, token trees, expressions, statements, and rules for samples."""

import random
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gramloom.grammar.model import Grammar, Literal, Rule, walk
from gramloom.induction.consistency import rejected
from gramloom.induction.lexing.conventions import Conventions
from gramloom.induction.passive.expressions import find_phrases
from gramloom.induction.passive.finished_lexer import finished_lexer
from gramloom.induction.passive.keywords import Keywords, mark_keywords
from gramloom.induction.passive.language_rules import general_rules
from gramloom.induction.passive.lexer_conventions import OPERATOR, find_conventions
from gramloom.induction.passive.logs import is_log, log_grammar
from gramloom.induction.passive.statements import Cutter
from gramloom.induction.passive.tags import common_tags, with_matching_tags
from gramloom.induction.passive.token_trees import nest, read_tokens
from gramloom.induction.passive.typical import typical_rules, with_typical, without_typical
from gramloom.induction.passive.vocabulary import Vocabulary
from gramloom.induction.run import Run

_FOR_LEXER, _FOR_SYNTAX = 400_000, 1_500_000  # characters studied
_FOR_TRIALS = 1_000_000  # characters learned from, in all, to measure recall
_LEAST_CHARACTERS, _LONG = 4_000, 300  # in all, and in a mean example
_POOR = 0.4  # recall, below which the search is always tried
_NOVEL = 0.05  # of the examples
_MOST_REPEATS = 5_000  # in all; larger counts are scaled down
_FOLDS = 5  # so that each trial learns from most of the examples
_ROUNDS = 3  # of learning again with the misses, which together at most double the text studied
_READABLE = 0.7  # of the examples must make trees, or they are no language of tokens


class Outcome(NamedTuple):
    """Grammars from other examples accepted `foreseen` of `held_out`. The grammar may miss a few examples.

    Unless it `is_final`, the examples are short enough for the search to try for a better grammar.
    """

    grammar: Grammar
    held_out: int
    foreseen: int
    is_final: bool = True

    @property
    def recall(self) -> float:
        return self.foreseen / max(1, self.held_out)


def learn_files(counts: Mapping[str, int], run: Run, with_samples: bool = True) -> Outcome | None:
    """From texts, each with how often it was given, which counts in a log.

    None if they are few and short, are not made of tokens that nest, or the run ends too soon.
    """
    texts, scale = list(counts), min(1, _MOST_REPEATS / sum(counts.values()))
    times = {text: max(1, round(count * scale)) for text, count in counts.items()}

    def from_log(some: Sequence[str], final: bool) -> Grammar:
        return log_grammar([text for text in some for _ in range(times[text])], final and with_samples)

    with run.stage():
        if is_log(texts):
            return _in_rounds(texts, from_log, run)
        size, broken = sum(map(len, texts)), sum("\n" in text.strip() for text in texts)
        is_long = size >= _LONG * len(texts)
        if size < _LEAST_CHARACTERS or not (is_long or broken >= len(texts) / 5) or _is_table(texts):
            return None
        run.report("finding tokens")
        conventions = find_conventions([_head(text) for text in _some(texts, _FOR_LEXER)], run.check)
        conventions.spaces += "\ufeff" * any(text.startswith("\ufeff") for text in texts)
        vocabulary = Vocabulary(map(_head, _some(texts, _FOR_SYNTAX)))
        found = _in_rounds(
            texts,
            lambda some, final: _grammar(some, conventions, vocabulary, final and with_samples, run),
            run,
        )
        if not found or is_long or "</" in conventions.literals:
            return found
        return found._replace(is_final=found.recall >= _POOR and _keywords_keep_coming(found.grammar, texts))
    return None


def _keywords_keep_coming(grammar: Grammar, texts: Sequence[str]) -> bool:
    """Whether many examples have a keyword of their own, which the search could only memorise."""
    symbols = {each for rule in without_typical(grammar).rules for each in walk(rule.body)}
    keywords = {each.text for each in symbols if isinstance(each, Literal)}
    used = [keywords.intersection(re.findall(r"\w+", text)) for text in texts]
    users = Counter(word for words in used for word in words)
    return sum(any(users[word] == 1 for word in words) for words in used) >= _NOVEL * len(texts)


def _is_table(texts: Sequence[str]) -> bool:
    """Whether nearly all lines have the same number of some separator, outside quotes."""
    lines = [
        re.sub('"[^"]*"', "", line).strip() for text in texts[:100] for line in text[:20_000].splitlines()
    ]
    counts = (Counter(line.count(mark) for line in lines).most_common(1)[0] for mark in ",;\t|")
    return any(columns > 1 and rows >= 0.9 * len(lines) for columns, rows in counts)


def _in_rounds(
    texts: Sequence[str], learn: Callable[[Sequence[str], bool], Grammar | None], run: Run
) -> Outcome | None:
    """From a part of a large sample and then its misses, and again with examples held out.

    `learn` is told whether its grammar may be the result.
    """
    part = _some(texts, _FOR_SYNTAX)
    run.report("finding rules")
    if (grammar := learn(part, True)) is None:
        return None
    held_out = foreseen = 0
    with run.stage():
        unseen = sorted(set(texts).difference(part))
        for number in range(_ROUNDS if unseen else 0):
            missed = rejected(grammar, unseen)
            if not number:
                held_out, foreseen = len(unseen), len(unseen) - len(missed)
            if not missed:
                break
            part += _some(missed, _FOR_SYNTAX // _ROUNDS)
            grammar = learn(part, True) or grammar
        shuffled = random.Random(run.seed).sample(part, len(part))
        trials = min(_FOLDS, len(part), max(1, _FOR_TRIALS // max(1, sum(map(len, part)))))
        if held_out or len(part) < 2:
            trials = 0
        for fold in range(trials):
            run.report("measuring recall")
            tests = shuffled[fold::_FOLDS]
            missed = rejected(learn(sorted(set(part).difference(tests)), False), tests)
            held_out, foreseen = held_out + len(tests), foreseen + len(tests) - len(missed)
    return Outcome(grammar, held_out, foreseen)


def _head(text: str) -> str:
    """As much of a long text as the lexer is found from. It keeps its last line, which may close a tag."""
    if len(text) <= _FOR_LEXER:
        return text
    return (
        text[: text.rfind("\n", 0, _FOR_LEXER) + 1 or _FOR_LEXER]
        + text[text.rfind("\n", -200, -2) + 1 or len(text) :]
    )


def _some(texts: Sequence[str], room: int) -> list[str]:
    """An even spread of them, of about that many characters."""
    count = min(len(texts), 1 + len(texts) * room // (1 + sum(map(len, texts))))
    return [texts[at * len(texts) // count] for at in range(count)]


def _grammar(
    texts: Sequence[str], conventions: Conventions, vocabulary: Vocabulary, with_samples: bool, run: Run
) -> Grammar | None:
    run.check()
    files = read_tokens(texts, conventions)
    tokens = list(files.values())
    keywords = (
        Keywords(set(), set(), False) if "</" in conventions.literals else mark_keywords(tokens, vocabulary)
    )
    if any(rule.name == OPERATOR for rule in conventions.words):
        keywords.soft.add("=")
    run.check()
    trees = list(nest(files, keywords.words).values())
    if len(trees) < _READABLE * len(texts) or not any(tree.inner for tree in trees):
        return None
    phrases = find_phrases(trees)
    run.check()
    cutter = Cutter(phrases, conventions.settings.has_lines)
    tags = common_tags(trees)
    general = with_matching_tags(general_rules(phrases, cutter, run.budget.check), tags)
    rules = [Rule(name, body) for name, bodies in general.items() for body in bodies]
    if with_samples:
        run.check()
        typical, spelled = typical_rules(trees, phrases, cutter, vocabulary)
        keywords.soft.update(spelled.difference(tags))
        rules = with_typical(rules, typical)
    lexer = (
        conventions.lexer(),
        replace(conventions, settings=replace(conventions.settings, layout="soft-lines")).lexer(),
    )
    return Grammar(tuple(rules), lexer=finished_lexer(lexer[cutter.breaks_lines], keywords, tokens, rules))
