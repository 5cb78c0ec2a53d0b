"""Uses of keywords that no example has. Each is found by editing an example, which is kept as its witness."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import Site, Study, grouped

_PLACES, _FOLLOWERS = 7, 3
_HOLE = "\0"


def guess_keywords(study: Study) -> None:
    """Usual words that fit the place of their like, where no name does."""
    conventions, uses = study.conventions, study.keyword_sites()
    known = {word.lower() for word in uses}
    for group in usual.LIKE_WORDS:
        like = (site for word in uses if word in group for site in uses[word])
        places = grouped(like, lambda site: (site.neighbour(-2).key, site.token.text))
        holes = [
            site.example.edited([(site.token.start, end, _HOLE)])
            for site, *_ in places[:_PLACES]
            for end in dict.fromkeys([site.token.end, _end_of_arguments(site)])
        ]
        holes = [hole for hole in holes if not study.accepts(hole.replace(_HOLE, "qz"))]
        for word in group:
            if word not in known and (witness := _filled(study, holes, word)):
                conventions.witnesses[word] = witness
                if word not in conventions.literals:
                    conventions.literals.add(word)
                    soft = (*conventions.settings.soft, word)
                    conventions.settings = replace(conventions.settings, soft=soft)


def _end_of_arguments(site: Site) -> int:
    """Of the parentheses after a keyword, as `catch` has and `finally` has not. Else the keyword's own end."""
    closers = (token for token in site.example.tokens[site.at :] if token.text == ")")
    return next(closers, site.token).end if site.neighbour(1).text == "(" else site.token.end


def guess_qualifiers(study: Study) -> None:
    """Keywords that fit after the first word of a declaration, where no name does, as in `import type`."""
    conventions, uses = study.conventions, study.keyword_sites()
    seen = {(one.text, other.text) for example in study.examples for one, other in pairwise(example.tokens)}
    qualifiers = [word for word in usual.QUALIFIERS if word in conventions.literals]
    for head in uses:
        firsts = (
            site for site in uses[head] if head not in usual.RESERVED and (site.starts_line or not site.at)
        )
        places = grouped(firsts, lambda site: site.neighbour(1).key)[:_FOLLOWERS]
        # One that a name may replace is a type, and begins no declaration of its own.
        holes = [site.holding(f"{head} {_HOLE} ") for site, *_ in places if not study.fits([site], "qz")]
        # A head that may be doubled is one of a list of modifiers, which the learner tries in any order.
        holes = [hole for hole in holes if not any(_filled(study, [hole], word) for word in ("qz", head))]
        for word in qualifiers:
            if word != head and (head, word) not in seen and (witness := _filled(study, holes, word)):
                conventions.witnesses[f"{head} {word}"] = witness


def _filled(study: Study, holes: Iterable[str], word: str) -> str | None:
    return next(filter(study.accepts, (hole.replace(_HOLE, word) for hole in holes)), None)
