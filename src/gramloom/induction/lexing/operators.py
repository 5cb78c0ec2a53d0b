"""Operators of several marks, and tokens that must touch: wherever a space is refused."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from gramloom.grammar.model import Literal, TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import MARK, NAME, Example, Site, Study, Token, culprits, pattern

OPERATOR = "OPERATOR"
_SITES = 3
_SEPARATE = "()[]{},;"  # marks that are no part of an operator which users may define

Pair = tuple[str, str]


def _touching(example: Example) -> Iterator[tuple[Token, Token]]:
    return ((one, other) for one, other in pairwise(example.tokens) if one.end == other.start)


def _is_mark(token: Token) -> bool:
    return token.kind == MARK and not token.text[-1].isalnum()


def find_operators(study: Study) -> None:
    glued: set[Pair] = set()
    for example in study.examples:
        places = [((one.key, other.key), one.end) for one, other in _touching(example)]

        def allows_space(pairs: Sequence[Pair], example: Example = example, places: list = places) -> bool:
            return study.accepts(example.edited((at, at, " ") for pair, at in places if pair in pairs))

        glued.update(
            culprits([*dict.fromkeys(pair for pair, _ in places if pair not in glued)], allows_space)
        )
    conventions = study.conventions
    for example in study.examples:
        run, end = "", -1
        for one, other in _touching(example):
            if _is_mark(one) and _is_mark(other) and (one.key, other.key) in glued:
                run = (run if one.end == end else one.text) + other.text
                end = other.end
                following = example.text[end : end + 1]
                if (other.key, following) not in glued:
                    conventions.literals.add(run)
        conventions.literals.update(token.text for token in example.tokens if _is_mark(token))
    _find_tight_tokens(study, glued)


def _find_tight_tokens(study: Study, glued: set[Pair]) -> None:
    """A mark and a word that must touch, such as `<` and a tag's name, stay two tokens with no space between."""
    study.read()
    conventions = study.conventions
    before, after = set(conventions.settings.tight_before), set(conventions.settings.tight_after)
    for example in study.examples:
        for one, other in _touching(example):
            left, right = (
                (one.text[-1] if _is_mark(one) else one.key),
                (other.text[0] if _is_mark(other) else other.key),
            )
            if (left, right) in glued and _is_mark(one) != _is_mark(other):
                (after if _is_mark(one) else before).add(Literal(one.text if _is_mark(one) else other.text))
    spaced = {
        Literal(one.text)
        for example in study.examples
        for one, other in pairwise(example.tokens)
        if one.end < other.start
    }
    conventions.no_space_after = after - spaced if conventions.spaces else set()
    conventions.settings = replace(
        conventions.settings,
        tight_before=tuple(sorted(before, key=str)),
        tight_after=tuple(sorted(after, key=str)),
    )


def find_open_operators(study: Study) -> None:
    """Where users may define operators, any run of marks is one token, unless the syntax needs that very run."""
    conventions = study.conventions
    uses = Counter(site.token.text for site in study.sites(_is_mark))
    runs = [text for text in uses if len(text) > 1 and not set(text) & set(_SEPARATE)]
    marks = sorted({char for text in runs for char in text})
    if len(marks) < 3:
        return
    fresh = "".join(sorted(marks, key=lambda char: char not in "@#~^&")[:3])
    fresh += fresh[0]

    def is_open(text: str) -> bool:
        sites = study.varied_sites(lambda token: token.text == text, 2 * _SITES)
        return study.fits(sites, f" {fresh} ") and not study.fits(sites[:1], f" {' '.join(fresh)} ")

    defined = [text for text in runs if is_open(text)]
    if len(defined) < _SITES:
        return
    defined += [text for text in uses if len(text) == 1 and text not in _SEPARATE and is_open(text)]
    site = next(study.sites(lambda token: token.text == defined[0]))
    chars = "".join(
        f"\\{char}" for char in "!#%&*+-/<=>?@^`|~:." if study.fits([site], f" {fresh[0]}{char}{fresh[0]} ")
    )
    conventions.literals.difference_update(defined)
    soft = [text for text in sorted(conventions.literals) if text in uses and study.fits([site], f" {text} ")]
    conventions.settings = replace(conventions.settings, soft=tuple(soft))
    conventions.set_word(TokenRule(OPERATOR, pattern(f"[{chars}]+"), sample=(Literal(fresh),)))
    conventions.spellings[OPERATOR] = fresh


def guess_operators(study: Study, dictionary: Sequence[str]) -> None:
    """Those that fit where their kin stand, or between two names, and that are not two known operators in a row."""
    conventions = study.conventions
    names = [
        site
        for site in study.varied_sites(lambda token: token.kind == NAME, 40)
        if site.surroundings == ("(", ")")
    ]
    sites = {text: study.sites_of(text, 1) for text in conventions.literals}
    for guess in dict.fromkeys([*(text for group in usual.KIN for text in group), *dictionary]):
        if (
            guess in conventions.literals
            or guess.startswith(tuple(conventions.openers))
            or any(char.isalnum() for char in guess)
        ):
            continue
        if OPERATOR in conventions.spellings and guess not in dictionary and guess[0] not in ".:":
            continue
        kin = [
            [site for text in group for site in sites.get(text, [])][:_SITES]
            for group in usual.KIN
            if guess in group
        ]
        uses: list[tuple[Site, str]] = [(site, "{}") for some in kin for site in some]
        uses += [(site, form) for site in names for form in ("q {} z", "{}")]
        gap = " " if " " in conventions.spaces else ""
        apart = [guess[:at] + " " + guess[at:] for at in range(1, len(guess))]
        for site, form in uses:
            if study.fits([site], gap + form.format(guess) + gap):
                if not any(study.fits([site], form.format(text)) for text in apart):
                    conventions.guessed.add(guess)
                break
        else:
            if guess in dictionary:
                conventions.guessed.add(guess)
    conventions.literals |= conventions.guessed
