"""Keywords that open a block at the start of a statement, and none further on: `return x if y` and `end if`."""

from collections import Counter

from gramloom.grammar.model import NEWLINE, Literal, TokenRule
from gramloom.induction.brackets import Brackets
from gramloom.induction.lexing.conventions import Site, Study, either, grouped, pattern, whole_word

MODIFIER = "MODIFIER"
_NEAR_HALF = 0.1  # an opener is used twice in each such block, and seldom in other ways
_SELDOM = 0.05  # of its uses may end a line, as such a keyword has its condition after it


def find_compound_closers(study: Study) -> None:
    """A word and the opener that it repeats are one token, as `end if` is, if it closes several kinds of block so."""
    conventions, uses = study.conventions, study.keyword_sites()
    fold = str.lower if conventions.settings.ignore_case else str
    totals = Counter[str]()
    pairs = Counter[tuple[str, str]]()
    for word, sites in uses.items():
        totals[fold(word)] += len(sites)
        pairs.update(
            (fold(site.neighbour(-1).text), fold(word))
            for site in sites
            if site.neighbour(-1).text in uses
            and Site(site.example, site.at - 1).starts_line
            and not site.starts_line
        )
    halves = [pair for pair, count in pairs.items() if abs(count / totals[pair[1]] - 0.5) <= _NEAR_HALF]
    for group in grouped(halves, lambda pair: pair[0])[:1]:
        for closer, opener in group * (len(group) > 1):
            name, text = f"{closer}_{opener}".upper(), f"{closer} {opener}"
            body, ignores = whole_word(pattern(rf"{closer}[ \t]+{opener}")), conventions.settings.ignore_case
            conventions.words.append(TokenRule(name, body, sample=(Literal(text),), ignore_case=ignores))
            conventions.spellings[name] = text


def find_trailing_keywords(study: Study) -> None:
    """After a value they are a token of their own, if the blocks nest only then."""
    conventions, uses = study.conventions, study.keyword_sites()
    if not conventions.settings.has_lines:
        return
    operands = {*conventions.operands(), ")", "]", "}"}
    trailing = {
        site: word
        for word, sites in uses.items()
        if any(site.starts_line for site in sites)
        and sum(Site(example, at + 1).starts_line for example, at in sites) <= _SELDOM * len(sites)
        for site in sites
        if ((key := site.neighbour(-1).key) in operands or key in uses) and not site.starts_line
    }
    if not trailing:
        return
    keys = [
        [token.key + " " * (Site(example, at) in trailing) for at, token in enumerate(example.tokens)]
        for example in study.examples
    ]
    both = sorted(set(trailing.values()))
    blocks = Brackets[str]({}).with_keywords(keys, [*uses, *(word + " " for word in both)], by_majority=True)
    sites = [site for site, word in trailing.items() if word in blocks.closers and word + " " not in blocks]
    if not sites:
        return
    host = sites[0]
    words = {site.token.text for site in sites}
    words.update(word for word in blocks.closers if word in uses and study.fits([host], word))
    before = {*operands, *blocks.openers}
    start, end = host.example.text.rfind("\n", 0, host.token.start) + 1, host.token.start
    before.update(
        word
        for word in sorted(conventions.literals)
        if word.isidentifier() and study.accepts(host.example.edited([(start, end, word + " ")]))
    )
    conventions.words.append(
        TokenRule(
            MODIFIER,
            whole_word(pattern(either(words))),
            after=conventions.kinds(before),
            not_after=(NEWLINE,),
            priority=1,
        )
    )
    conventions.spellings[MODIFIER] = host.token.text
