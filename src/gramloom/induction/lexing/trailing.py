"""Keywords that open a block at the start of a statement, and none after a value: `return x if y`."""

from gramloom.grammar.model import NEWLINE, TokenRule
from gramloom.induction.brackets import Brackets
from gramloom.induction.lexing.conventions import Site, Study, either, pattern, whole_word

MODIFIER = "MODIFIER"
_SELDOM = 0.05  # of its uses may end a line, as such a keyword has its condition after it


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
