"""Operators of several marks, and tokens that must touch: wherever a space is refused."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice, pairwise

from gramloom.grammar.model import Literal, TokenKind, TokenRule
from gramloom.induction.brackets import Brackets
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import (
    MARK,
    Example,
    Site,
    Study,
    Token,
    culprits,
    grouped,
    pattern,
)

OPERATOR = "OPERATOR"
_SITES, _VOTERS = 3, 20
_USUAL = {text for group in usual.KIN for text in group}
_PAIRS = Brackets(dict(usual.BRACKETS))
_OPENERS = tuple(_PAIRS.closers)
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
    literals = study.conventions.literals
    # A usual operator may by chance be valid as two: `a && b` is also `a & &b`. Its spacing tells.
    literals.update(
        text
        for example in study.examples
        for run in _runs(example.tokens, lambda *_: True)
        if (text := _text(run)) in _USUAL
        and example.text[run[0].start - 1] == " " == example.text[run[-1].end :][:1]
    )
    runs = (
        (example, run)
        for example in study.examples
        for run in _runs(example.tokens, lambda one, other: (one.key, other.key) in glued)
    )
    for group in grouped(runs, lambda each: _text(each[1])):
        literals.update(map(_text, _runs(group[0][1], partial(_must_touch, study, group))))
    study.read()
    literals.update(_like_their_kin(study))
    study.read()
    literals.update(site.token.text for site in study.sites(_is_mark))
    study.read()
    _find_tight_tokens(study, glued)


def _like_their_kin(study: Study) -> Iterator[str]:
    """Usual operators that may have a space inside, but stand where their first mark cannot, as `?.` does for `.`."""
    uses = Counter(site.token.text for site in study.sites(_is_mark))
    runs = {_text(run) for example in study.examples for run in _runs(example.tokens, lambda *_: True)}
    for text in sorted(runs & _USUAL):
        kin = (max(group, key=uses.__getitem__) for group in usual.KIN if text in group)
        sites = (site for other in kin for site in study.sites_of(other, _SITES))
        if any(study.fits([site], text) and not study.fits([site], text[0]) for site in sites):
            yield text


def _text(run: Sequence[Token]) -> str:
    return "".join(token.text for token in run)


def _runs(tokens: Sequence[Token], joined: Callable[[Token, Token], bool]) -> list[list[Token]]:
    """The runs of several marks that touch and are joined. A bracket stays a token unless the run closes it."""
    marks = list(filter(_is_mark, tokens))
    runs = [marks[:1]]
    for one, other in pairwise(marks):
        if one.end == other.start and other.text not in _OPENERS and joined(one, other):
            runs[-1].append(other)
        else:
            runs.append([other])
    parts = (
        part for run in runs for part in ([run] if _PAIRS.balanced(_text(run)) else _between_brackets(run))
    )
    return [run for run in parts if len(run) > 1 and tuple(_text(run)) not in usual.BRACKETS]


def _between_brackets(run: Sequence[Token]) -> list[list[Token]]:
    return [
        list(part) for is_bracket, part in groupby(run, lambda token: token.text in _PAIRS) if not is_bracket
    ]


def _must_touch(study: Study, uses: list[tuple[Example, list[Token]]], one: Token, _: Token) -> bool:
    """Two marks that must touch in one operator may be two tokens in another run, as in `>>>` and `A<B<C<D<E>>>>`."""
    at = uses[0][1].index(one)
    return _text(uses[0][1]) in _USUAL or not all(
        study.accepts(group[0][0].edited((run[at].end, run[at].end, " ") for _, run in group))
        for group in grouped(uses, lambda each: each[0])[:_VOTERS]
    )


def _find_tight_tokens(study: Study, glued: set[Pair]) -> None:
    """A mark and a word that must touch, such as `<` and a tag's name, stay two tokens with no space between."""
    conventions = study.conventions
    sides: dict[tuple[str, int], None] = {}  # a mark, and the offset of the token that it must touch
    for example in study.examples:
        for one, other in _touching(example):
            left = one.text[-1] if _is_mark(one) else one.key
            right = other.text[0] if _is_mark(other) else other.key
            if (left, right) not in glued:
                continue
            if _is_mark(one) != _is_mark(other):
                sides[(one.text, 1) if _is_mark(one) else (other.text, -1)] = None
            elif other.text in _OPENERS:
                sides[(other.text, -1) if one.text in ")]}" else (one.text, 1)] = None
            elif one.text in _PAIRS or other.text in _PAIRS:
                sides[(one.text, 1) if one.text in _OPENERS else (other.text, -1)] = None
    tight = [side for side in sides if _is_better_tight(study, *side)]
    conventions.no_space_after = {
        Literal(mark)
        for mark, offset in tight
        if offset > 0
        and conventions.spaces
        and all(site.token.end == site.neighbour(1).start for site in study.sites_with(mark))
        and not any(study.fits([site], mark + " ") for site in study.sites_of(mark, _SITES))
    }

    def marks(given: Sequence[TokenKind], side: int) -> tuple[TokenKind, ...]:
        return tuple(sorted({*given, *(Literal(mark) for mark, offset in tight if offset == side)}, key=str))

    settings = conventions.settings
    conventions.settings = replace(
        settings, tight_before=marks(settings.tight_before, -1), tight_after=marks(settings.tight_after, 1)
    )


def _is_better_tight(study: Study, mark: str, offset: int) -> bool:
    """Whether no more examples are spoilt by closing every gap on that side of the mark than by opening every one."""
    groups = grouped(study.sites_with(mark), lambda site: site.example)[:_VOTERS]

    def spoilt(gap: str) -> int:
        count = 0
        for sites in groups:
            example = sites[0].example
            pairs = (
                sorted([s.token, s.neighbour(offset)], key=lambda token: token.start)
                for s in sites
                if s.neighbour(offset).text
            )
            # Two marks that would join are written apart in any case.
            spans = [
                (one.end, other.start) for one, other in pairs if not (_is_mark(one) and _is_mark(other))
            ]
            edits = ((start, end, gap) for start, end in spans if not example.text[start:end].strip(" "))
            count += not study.accepts(example.edited(edits))
        return count

    closed = spoilt("")
    return not closed or closed <= spoilt(" ")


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
        groups = grouped(study.sites_with(text), lambda site: site.example)[: 2 * _SITES]
        return all(_are_open(study, sites[0].example, fresh, [text]) for sites in groups) and not study.fits(
            groups[0][:1], f" {' '.join(fresh)} "
        )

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
    conventions.set_word(TokenRule(OPERATOR, pattern(f"[{chars}]+"), sample=(Literal(fresh),)))
    conventions.spellings[OPERATOR] = fresh
    study.read()
    needed: list[str] = []
    for example in study.examples:
        tokens = [token for token in example.tokens if token.kind == OPERATOR and token.text not in needed]
        needed += culprits(
            [*dict.fromkeys(t.text for t in tokens)], partial(_are_open, study, example, fresh)
        )
    conventions.literals.update(needed)
    conventions.settings = replace(conventions.settings, soft=(*soft, *needed))


def _are_open(study: Study, example: Example, fresh: str, texts: Sequence[str]) -> bool:
    """Whether the example is valid with that fresh operator for these."""
    return study.accepts(
        example.edited((t.start, t.end, f" {fresh} ") for t in example.tokens if t.text in texts)
    )


def _unlike(one: str, other: str) -> bool:
    """Doubled marks, such as `++` and `--`, have more in common than others of their kin."""
    return (one == 2 * one[0]) != (other == 2 * other[0])


def guess_operators(study: Study, dictionary: Sequence[str]) -> None:
    """Those that fit where their kin stand, or between two names, and that are not two known operators in a row."""
    conventions = study.conventions
    enclosed = (
        s for s in study.sites(lambda token: token.kind in conventions.values) if s.surroundings == ("(", ")")
    )
    assigned = (
        s for s in study.sites(lambda token: token.kind in conventions.values) if s.surroundings[0] == "="
    )
    places = [
        sites[0]
        for some in (enclosed, assigned)
        for sites in grouped(some, lambda s: s.neighbour(-2).key)[:_SITES]
    ]
    names = list(islice((site for site in places if study.fits([site], "q + z")), 1)) or places[:1]
    sites = {text: study.sites_of(text, 1) for text in conventions.literals}
    for guess in dict.fromkeys([*(text for group in usual.KIN for text in group), *dictionary]):
        if (
            sites.get(guess)
            or guess.startswith(tuple(conventions.openers))
            or any(char.isalnum() or char in conventions.word_marks for char in guess)
        ):
            continue
        if OPERATOR in conventions.spellings and guess not in dictionary and guess[0] not in ".:":
            continue
        kin = [
            [site for text in sorted(group, key=partial(_unlike, guess)) for site in sites.get(text, [])][
                :_SITES
            ]
            for group in usual.KIN
            if guess in group
        ]
        uses: list[tuple[Site, str]] = [(site, "{}") for some in kin for site in some]
        uses += [(site, form) for site in names for form in ("q {} z", "{}", "{} q", "q {}")]
        gap = " " if " " in conventions.spaces else ""
        apart = [guess[:at] + " " + guess[at:] for at in range(1, len(guess))]
        fitted = False
        for site, form in uses:
            # Where `-- x` fits, so does `- - x`. Only `x --` shows that it is one token.
            if study.fits([site], gap + form.format(guess) + gap):
                fitted = True
                if not any(study.fits([site], form.format(text)) for text in apart):
                    conventions.guessed.add(guess)
                    if form != "{}":  # none of its kin shows the learner such a use
                        conventions.witnesses[guess] = site.holding(gap + form.format(guess) + gap)
                    break
        if guess in dictionary and not fitted:
            conventions.guessed.add(guess)
    conventions.literals |= conventions.guessed
