"""Layout: which white space separates tokens, and whether line ends and indentation matter."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from gramloom.grammar.model import Literal, TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import (
    MARK,
    NAME,
    Example,
    Site,
    Study,
    Token,
    either,
    grouped,
    pattern,
)

_LINE_JOIN = "LINE_JOIN"
_STATEMENTS = 5
_GAPS = 15  # tried, to see whether a line may end anywhere
_NEARLY_ALL, _MOST = 0.97, 0.75  # of the examples must be valid on one line, for line ends not to matter


def _respaced(example: Example, gap: Callable[[str], str]) -> str:
    """Without comments, and with each gap rewritten."""
    text, tokens = example.text, example.tokens
    gaps = [text[one.end : other.start] for one, other in pairwise(tokens)]
    return "".join(
        token.text + ("\n" if _ends_line(token, between) else "") + (between and gap(between))
        for token, between in zip(tokens, [*gaps, ""])
    )


def on_one_line(example: Example) -> str:
    return _respaced(example, lambda _: " ")


def _ends_line(token: Token, gap: str) -> bool:
    """Whether it may be a here-document, whose closing tag needs a line of its own."""
    return "\n" in gap and "\n" in token.text and token.text[-1].isalnum()


def find_layout(study: Study) -> None:
    conventions, preamble = study.conventions, study.conventions.settings.preamble
    gaps = []  # inside a line: the example, where the gap is, and its innermost bracket
    for example in study.examples:
        opened = [""]
        for one, other in pairwise(example.tokens):
            if any(one.key == opener for opener, _ in usual.BRACKETS):
                opened.append(one.key)
            elif any(one.key == closer for _, closer in usual.BRACKETS) and len(opened) > 1:
                opened.pop()
            if example.text[one.end : other.start] == " ":
                gaps.append((example, one.end, opened[-1]))
        if len(gaps) > 50 * _GAPS:
            break
    random.Random(0).shuffle(gaps)

    def allows(text: str, bracket: str | None = None, count: int = 3) -> bool:
        chosen = [(example, at) for example, at, inner in gaps if bracket in (None, inner)][:count]
        return study.mostly([example.edited([(at, at + 1, text)]) for example, at in chosen])

    def fits_on_one_line() -> bool:
        lost, least = 0, _MOST if _needs_semicolons(study) else _NEARLY_ALL
        for example in study.examples:
            lines = preamble + _respaced(
                example, lambda gap: gap if "\n" not in gap else "\n" + gap.rpartition("\n")[2]
            )
            # One that is invalid with its lines too has been misread, or needs a directive.
            if not study.accepts(preamble + on_one_line(example)) and study.accepts(lines + "\n"):
                lost += 1
                if lost > (1 - least) * len(study.examples):
                    return False
        return True

    if gaps:
        conventions.spaces = " " + "".join(char for char in "\t\n\r\f" if allows(char))
    else:
        host = next((example for example in study.examples if len(example.tokens) > 1), study.examples[0])
        at = host.tokens[0].end if host.tokens else 0
        conventions.spaces = "".join(
            char for char in " \t\n\r" if study.accepts(host.edited([(at, at, char)]))
        )
    join = TokenRule(_LINE_JOIN, (Literal("\\\n"),), "skip", joins_lines=True)
    if any(study.sites_with("\\")) and allows(" \\\n"):
        conventions.delimited.append(join)
        study.read()
    if conventions.word_marks:
        # Two lines of words are valid as one, and one as two, so probes cannot tell that line ends count.
        conventions.settings = replace(conventions.settings, layout="lines")
        return
    if fits_on_one_line():
        if any("\n" in text for text in study.texts) and " " in conventions.spaces:
            conventions.spaces = "".join(dict.fromkeys(conventions.spaces + "\r\n"))
        return
    layout = "soft-lines" if allows("\n", "", _GAPS) else "lines"
    if _indents(study):
        layout = "indentation"
    brackets = (
        ()
        if layout == "soft-lines"
        else tuple(pair for pair in usual.BRACKETS if allows("\n", pair[0], _GAPS))
    )
    conventions.settings = replace(conventions.settings, layout=layout, brackets=brackets)
    if layout == "soft-lines":
        ends = [
            site for site in study.sites(lambda token: token.text != "{") if site.neighbour(1).text == "}"
        ]
        # Without semicolons, the statement before a brace is the last on its line.
        last = [(s, s.token.start) for s in ends if s.token.text == ";"][:_GAPS:3] or [
            (s, s.token.end)
            for s in ends
            if s.token.text == ")" and "\n" in s.example.text[s.token.end : s.neighbour(1).start]
        ][:_GAPS:3]
        joined = [s.example.edited([(start, s.neighbour(1).start, " ")]) for s, start in last]
        conventions.settings = replace(conventions.settings, ends_line=("}",) if study.mostly(joined) else ())
    if join not in conventions.delimited and allows(" \\\n"):
        conventions.delimited.append(join)


def find_continued_lines(study: Study) -> None:
    """Where soft line ends would let two statements be read as one, each counts unless a token says otherwise."""
    conventions = study.conventions
    if conventions.settings.layout == "soft-lines" and _has_commands(study):
        conventions.delimited += _continuations(study)
        conventions.settings = replace(conventions.settings, layout="lines", ends_line=())


def _line_ends(study: Study) -> Iterator[Site]:
    """The last token of each line but the last."""
    sites = study.sites(lambda _: True)
    return (site for site in sites if Site(site.example, site.at + 1).starts_line)


def _with_gap(site: Site, gap: str) -> str:
    return site.example.edited([(site.token.end, site.neighbour(1).start, gap)])


def _has_commands(study: Study) -> bool:
    """Whether two statements mostly pass for one when they share a line, as `f` and `x` do."""
    ends = (s for s in _line_ends(study) if s.token.kind == NAME == s.neighbour(1).kind and s.starts_line)
    sites = [group[0] for group in grouped(ends, lambda site: site.neighbour(2).key)[:_STATEMENTS]]
    return all(study.mostly([_with_gap(site, gap) for site in sites]) for gap in (" ", " ; "))


def _continuations(study: Study) -> list[TokenRule]:
    """Line ends are skipped after and before the tokens at which a semicolon cannot stand for them."""
    conventions = study.conventions

    def goes_on(sites: list[Site]) -> bool:
        varied = grouped(sites, lambda site: site.surroundings)[:_STATEMENTS]
        return not any(study.accepts(_with_gap(group[0], " ; ")) for group in varied)

    ends = list(_line_ends(study))
    after = {sites[0].token.key for sites in grouped(ends, lambda site: site.token.key) if goes_on(sites)}
    after.update(opener for opener, _ in usual.BRACKETS)
    # An operator that ends no line of the examples is taken to go on as its kin do.
    kin = (text for group in usual.KIN[:2] if after.intersection(group) for text in group)
    after.update(set(kin).difference(site.token.key for site in ends))
    rest = (site for site in ends if site.token.key not in after and site.neighbour(1).kind == MARK)
    before = {
        sites[0].neighbour(1).text for sites in grouped(rest, lambda s: s.neighbour(1).text) if goes_on(sites)
    }
    before.update(mark for mark in usual.MEMBER_MARKS[:3] if study.fits(study.sites_of(mark, 1), "\n" + mark))
    before.update(closer for _, closer in usual.BRACKETS)
    comments = [opener for opener in conventions.openers if opener in usual.LINE_COMMENTS]
    lines = r"([ \t]*" + rf"({either(comments)}[^\n]*)?" * bool(comments) + r"\n)+"
    rule = TokenRule(_LINE_JOIN, pattern(lines), "skip", priority=1, joins_lines=True)
    ahead = pattern(rf"{lines}[ \t]*(?={either(text for text in before if not text.isidentifier())})")
    return [replace(rule, after=conventions.kinds(after)), replace(rule, pattern=ahead)]


def _needs_semicolons(study: Study) -> bool:
    """Whether most examples end lines with them, and no line end serves for one."""
    ends = [site for site in study.sites_with(";") if Site(site.example, site.at + 1).starts_line]

    def fits(site: Site, gap: str) -> bool:
        return study.accepts(site.example.edited([(site.token.start, site.neighbour(1).start, gap)]))

    return 2 * len({site.example for site in ends}) > len(study.examples) and not any(
        fits(site, "\n") and not fits(site, " ") for site in ends[:: 1 + len(ends) // _GAPS]
    )


def _indents(study: Study) -> bool:
    """Whether most examples that have indentation are invalid without it."""
    indented = [
        e
        for e in study.examples
        if "\n " in _respaced(e, lambda gap: gap[gap.rfind("\n") :].replace("\t", " "))
    ]
    flat = [
        _respaced(example, lambda gap: "\n" if "\n" in gap else " ") + "\n" for example in indented[-_GAPS:]
    ]
    return bool(flat) and not study.mostly(flat)
