"""Names of several kinds: with a sigil (`$x`), with a final mark (`x?`), in capitals, or after a dot."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from gramloom.grammar.model import Body, CharClass, Literal, TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import CAPITAL_NAME, NAME, Example, Site, Study, grouped, pattern
from gramloom.induction.lexing.keywords import names_in, renamed
from gramloom.induction.lexing.kinds import guess_name, settle

_SITES, _WITNESSES = 5, 2
_ALWAYS_TOUCHING = "$@"  # are sigils even where a parser allows a space after them
_CHARACTER_MARKS, _MARKED = "?$", "MARKED_CHAR"
_WORD = "A-Za-z0-9_"
_OPERATOR_NAME = r"[-+*/%<=>!~^&|]+|\[\]=?"
_KEYWORDS_TRIED = 5


def find_marked_characters(study: Study, guess: bool) -> None:
    """A mark that makes a value of the one character after it, as in `?/`.

    With `guess`, it is tried for a number if no example has it.
    """
    conventions = study.conventions
    for mark in _CHARACTER_MARKS:
        regex = rf"(?<![{_WORD})\]]){re.escape(mark)}(\\.|[^\\ \t\r\n])(?![{_WORD}])"
        found = (
            site.example.edited([(*match.span(), "\0")])
            for site in study.sites_with(mark)
            if (match := re.compile(regex).match(site.example.text, site.token.start))
        )
        hosts = list(islice(found, _SITES))
        if guess and not hosts:
            hosts = [site.holding("\0") for site in study.sites_of(conventions.values[1], _SITES)]
        verdicts = {mark + ")": True, mark + "]": True, "12": True, mark + " )": False}
        if all(
            study.mostly([host.replace("\0", text) for host in hosts]) == valid
            for text, valid in verdicts.items()
        ):
            conventions.words.append(
                TokenRule(_MARKED, pattern(regex), sample=pattern(re.escape(mark) + "[a-z]"))
            )
            conventions.spellings[_MARKED] = mark + "x"
            settle(study, _MARKED, conventions.values[1:], both_ways=False)


def find_sigils(study: Study, guess: bool) -> None:
    """A mark that must touch the name after it, where the two are a value and the mark is no operator.

    With `guess`, `@` is tried even if no example has it.
    """
    conventions, kinds = study.conventions, [NAME]
    for sigil, kind in usual.SIGILS.items():
        uses = (site for site in study.sites_with(sigil[0]) if _begins_name(site, sigil))
        groups = grouped(uses, lambda site: site.neighbour(-1).key)
        sites = [group[0] for group in groups[:_SITES]]

        def holding(text: str, sites: Sequence[Site] = sites, size: int = len(sigil)) -> list[str]:
            return [s.example.edited([(s.token.start, s.neighbour(size).end, text)]) for s in sites]

        is_token = (
            study.mostly(holding(f"{sigil}qz"))
            and (sigil in _ALWAYS_TOUCHING or not study.mostly(holding(f"{sigil} qz")))
            and not study.mostly(holding(f"{sigil}(qz)") if sigil != "$" else [])
            and (sigil == "$" or study.mostly(holding("qz")) or study.mostly(holding("12")))
            and any(map(study.accepts, holding("qz") + holding("12")))
        )
        if guess and sigil == "@" and not sites:
            guess_name(study, (Literal(sigil), *_name(study).pattern), "@qz")
        if not is_token:
            continue
        # One mark or a number may be such a name too, as in `$?` and `$1`.
        specials = [
            regex
            for example, regex in _specials(sigil)
            if study.mostly(holding(sigil + example))
            and not study.mostly(holding(f"{sigil} {example}") if sigil != "$" else [])
        ]
        start = pattern(rf"(?<![{_WORD}{re.escape(sigil[0])}])" * (sigil != "$") + re.escape(sigil))
        sample = pattern(re.escape(sigil) + "[a-z]{3,}")
        conventions.words.append(TokenRule(kind, (*start, *_name(study).pattern), sample=sample))
        if specials:
            conventions.words.append(TokenRule(kind, (*start, *pattern("|".join(specials))), sample=sample))
        conventions.spellings[kind] = sigil + "{}"
        kinds += settle(study, kind, kinds)


def _begins_name(site: Site, sigil: str) -> bool:
    text, start, name = site.example.text, site.token.start, site.neighbour(len(sigil))
    before = text[start - 1 : start]
    touches = name.kind == NAME and name.start == start + len(sigil) and text.startswith(sigil, start)
    return touches and not before.isalnum() and before not in ("_", sigil[0])


def _specials(sigil: str) -> list[tuple[str, str]]:
    """What else may follow a sigil, each as an example and its pattern."""
    if sigil != "$":
        return [("1", "[0-9]+"), ("<<", "[-+*/%<=>!~^&|]+"), ("[]", r"\[\]=?"), ("@qz", f"@+[{_WORD}]+")]
    marks = "!?&@#*+-~;,./\\<>=:$`'\""
    singles = ((mark, f"{re.escape(mark)}(?![{_WORD}])") for mark in marks)
    return [("1", "[0-9]+"), ("-w", f"-[{_WORD}](?![{_WORD}])"), ("^W", r"\^[A-Z]"), *singles]


def find_final_marks(study: Study) -> None:
    """A mark that must touch the name before it, whatever that name is."""
    conventions, name = study.conventions, _name(study)
    kinds = [NAME]
    for mark, kind in usual.FINAL_MARKS.items():
        ends = (site for site in study.sites_with(mark) if _ends_name(site))
        groups = grouped(ends, lambda site: (site.neighbour(-2).key, site.neighbour(1).key))
        sites = [group[0] for group in groups[:_SITES]]

        def holding(text: str, sites: Sequence[Site] = sites) -> list[str]:
            return [s.example.edited([(s.neighbour(-1).start, s.token.end, text)]) for s in sites]

        if len(sites) > 1 and not study.mostly(holding(f"qz {mark}")) and study.mostly(holding(f"qz{mark}")):
            end = pattern(re.escape(mark) + ("(?!:)" if mark == ":" else "(?![=~][^>])"))
            sample = pattern("[a-z]{3,}" + re.escape(mark))
            conventions.words.append(TokenRule(kind, (*name.pattern, *end), sample=sample))
            conventions.spellings[kind] = "{}" + mark
            # A name of its own kind would be learned anew in each place where any name may stand.
            kinds += settle(study, kind, kinds, both_ways=mark == ":")
            if mark != ":":
                _allow_after_sigils(study, name.pattern, end)


def _ends_name(site: Site) -> bool:
    before, after = site.neighbour(-1), site.example.text[site.token.end : site.token.end + 1]
    return before.kind == NAME and before.end == site.token.start and (after.isspace() or after in "(),")


def _allow_after_sigils(study: Study, name: Body, end: Body) -> None:
    """As in `:empty?`, if the examples have it."""
    words = study.conventions.words
    for rule in [rule for rule in words if rule.pattern[-len(name) :] == name != rule.pattern]:
        followed = (
            site
            for site in study.sites(lambda token, kind=rule.name: token.kind == kind)  # type: ignore[misc]
            if site.neighbour(1).start == site.token.end and (Literal(site.neighbour(1).text),) == end[:1]
        )
        if (site := next(followed, None)) and not study.accepts(site.holding(site.token.text + " ")):
            words.append(replace(rule, pattern=(*rule.pattern, *end)))


def find_capital_names(study: Study) -> None:
    """They are a kind of their own if several examples take any such names for theirs, and no others."""

    def needs_capitals(example: Example) -> bool:
        words = [word for word in names_in(example) if word[0].isupper()]
        return not study.accepts(renamed(example, words, str.lower)) and study.accepts(
            renamed(example, words)
        )

    if len(list(islice(filter(needs_capitals, study.examples), _WITNESSES))) < _WITNESSES:
        return
    conventions, capitals = study.conventions, CharClass.of([(65, 90)])
    rule = _name(study)
    first, *rest = rule.pattern
    assert isinstance(first, CharClass)
    others = CharClass.of([*first.complement().ranges, *capitals.ranges]).complement()
    conventions.set_word(replace(rule, pattern=(others, *rest)))
    conventions.set_word(TokenRule(CAPITAL_NAME, (capitals, *rest), sample=pattern("[A-Z][a-z]{2,}")))
    conventions.spellings[CAPITAL_NAME] = "Q{}"
    conventions.add_value(CAPITAL_NAME)


def find_members(study: Study) -> None:
    """After a mark such as `.`, or a word such as `function`, a keyword may be an ordinary name."""
    conventions, marks, uses = study.conventions, list[Literal](), study.keyword_sites()
    keywords = [word for word in uses if word not in conventions.settings.soft]

    def after(sites: Iterable[Site]) -> list[Site]:
        return [Site(site.example, site.at + 1) for site in sites if site.neighbour(1).text]

    def takes_keywords(sites: list[Site], taken: list[list[Site]]) -> bool:
        named = [site for site in sites if site.token.kind == NAME][:1]
        return (
            not study.fits(named, " 12")
            and all(study.fits(named, word) for word in keywords[:_KEYWORDS_TRIED])
            and all(study.fits(group[:1], "qz") for group in taken)
        )

    for mark in usual.MEMBER_MARKS:
        sites = after(study.sites_with(mark))
        taken = grouped((s for s in sites if s.token.text in keywords), lambda site: site.neighbour(-2).key)
        marks += [Literal(mark)] * bool((taken or marks) and takes_keywords(sites, taken))
    for word in keywords:
        sites = after(uses[word])
        taken = grouped((site for site in sites if site.token.text in uses), lambda site: site.token.text)
        if 2 * sum(site.token.kind == NAME for site in sites) <= len(sites) or any(
            s.starts_line for s in sites
        ):
            continue
        # A word such as `int`, which a name may replace in its usual place too, is no evidence.
        usual_places = (study.sites_of(group[0].token.text, 1) for group in taken)
        if not all(study.fits(place, "qz") for place in usual_places) and takes_keywords(sites, taken):
            marks.append(Literal(word))
    if marks:
        # The priority would also beat a longer name, such as one with a final mark.
        conventions.words += [
            replace(rule, after=tuple(marks), priority=1)
            for rule in conventions.words
            if rule.name == NAME and isinstance(rule.pattern[0], CharClass)
        ]
    # An operator may be a name there too, as in `def ==(other)`.
    named = {
        mark: [s for s in after(study.sites_with(mark.text)) if s.token.kind == NAME][:1] for mark in marks
    }
    if defining := [mark for mark in marks if all(study.fits(named[mark], text) for text in ("==", "[]"))]:
        conventions.words.append(
            replace(_name(study), pattern=pattern(_OPERATOR_NAME), after=tuple(defining), priority=1)
        )


def _name(study: Study) -> TokenRule:
    return next(rule for rule in study.conventions.words if rule.name == NAME)
