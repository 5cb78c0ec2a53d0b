"""A lexicon under application as a context-free grammar, and sentences drawn from it."""

import logging
import re
from collections import defaultdict

from gramloom.categorial.core.category import VARIABLE, Category, fits
from gramloom.categorial.core.combinators import CONJUNCT, PLAIN, Rules, State
from gramloom.categorial.core.lexicon import Lexicon
from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.grammars.syntax import rename
from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule

log = logging.getLogger(__name__)

MAX_CATEGORIES = 3_000
_START = "Sentence"
_MODIFIER_WEIGHT = 0.4  # against 1 for any other rule, so that sampled sentences come to an end
_USUAL_LENGTH = 25  # words; a recursive lexicon otherwise gives a few huge sentences
_SPELLED = str.maketrans({"/": "_f_", "\\": "_b_", "(": "L", ")": "R", "[": "_", ",": "_"})

_Ways = dict[State, list[tuple[State, ...]]]


def to_grammar(lexicon: Lexicon) -> Grammar:
    """The grammar of the sentences that application, coordination and the unary rules derive.

    A non-terminal spells its category: `(S\\NP)/NP` is `LS_b_NPR_f_NP`.

    Args:
        lexicon: The lexicon.
    """
    rules = lexicon.rules.context_free()
    words: dict[State, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for entry in lexicon.entries:
        words[rules.word_state(entry.category, first=False)][entry.word] += entry.weight
    ways = _derivable(list(words), rules, Place(lexicon.source))
    used = [s for s in ways if s[1] != CONJUNCT and any(fits(goal, s[0]) for goal in lexicon.goals)]
    if not used:
        goals = " or ".join(map(str, lexicon.goals))
        raise GramloomError(f"no words make {goals} by application; check the goal", Place(lexicon.source))
    roots, seen = len(used), set(used)
    for state in used:
        fresh = dict.fromkeys(part for parts in ways[state] for part in parts if part not in seen)
        used += fresh
        seen.update(fresh)
    labels = {state: f"{state[0]}{state[1] and '_' + state[1]}" for state in used}
    names = rename(labels.values(), _spell, [_START])
    symbol = {state: NonTerminal(names[label]) for state, label in labels.items()}
    made = [Rule(_START, (symbol[state],)) for state in used[:roots]] if roots > 1 else []
    for state in used:
        head, total = symbol[state].name, sum(words[state].values())
        for parts in ways[state]:
            weight = _MODIFIER_WEIGHT if any(part[0] is state[0] for part in parts) else 1.0
            made.append(Rule(head, tuple(symbol[part] for part in parts), weight))
        made += [Rule(head, (Literal(word),), weight / total) for word, weight in words[state].items()]
    return Grammar(tuple(made), tokens="words", source=lexicon.source)


def _spell(label: str) -> str:
    return re.sub(r"^(?![A-Za-z])", "C", re.sub(r"[^A-Za-z0-9_]", "", label.translate(_SPELLED)))


def _has_variable(category: Category) -> bool:
    return VARIABLE in category.atoms


def _derivable(states: list[State], rules: Rules, place: Place) -> _Ways:
    """Every state that the words make, with the parts of each way to make it."""
    ways: _Ways = {state: [] for state in states}
    # `var` could stand for ever larger phrases that it built itself, so it is kept to those made without it.
    closed = [state for state in states if not _has_variable(state[0])]
    bindable = set(_derivable(closed, rules, place)) if len(closed) < len(states) else None
    if bindable is not None:
        log.info("%s: in the grammar, var stands only for categories that arise without it", place)

    def add(state: State, *parts: State) -> None:
        if state not in ways:
            if len(ways) >= MAX_CATEGORIES:
                raise LimitError(f"makes more than {MAX_CATEGORIES:,} categories; drop rare entries", place)
            states.append(state)
        if parts not in ways.setdefault(state, []):
            ways[state].append(parts)

    def binds_freely(function: State, argument: State) -> bool:
        is_open = bindable is not None and function[0].slash and _has_variable(function[0].argument)
        return bool(is_open) and not {argument, (argument[0], PLAIN)} & (bindable or set())

    for count, state in enumerate(states):
        for _, parent in rules.unary_steps(state):
            add(parent, state)
        for other in states[: count + 1]:
            for left, right in (state, other), (other, state):
                for rule, parent in rules.binary_steps(left, right):
                    if not binds_freely(*((right, left) if rule == "<" else (left, right))):
                        add(parent, left, right)
    return ways


def sample(
    lexicon: Lexicon, n: int, seed: int = 0, *, length: int | tuple[int, int] | None = None
) -> list[str]:
    """`n` random sentences of the lexicon's grammar: of the given length, or else of up to 25 words.

    Args:
        lexicon: The lexicon.
        seed: The seed of every random choice.
        length: A number of words, or an inclusive range.
    """
    from gramloom.parsing.sampling import sample as sample_grammar  # Numba is slow to load

    grammar = to_grammar(lexicon)
    if length is not None:
        return sample_grammar(grammar, n, seed, length=length, weighted=True)
    drawn = sample_grammar(grammar, n, seed, weighted=True)
    if long := [at for at, sentence in enumerate(drawn) if sentence.count(" ") >= _USUAL_LENGTH]:
        longest = max(_USUAL_LENGTH, min(sentence.count(" ") + 1 for sentence in drawn))
        for at, sentence in zip(
            long, sample_grammar(grammar, len(long), seed + 1, length=(1, longest), weighted=True)
        ):
            drawn[at] = sentence
    return drawn
