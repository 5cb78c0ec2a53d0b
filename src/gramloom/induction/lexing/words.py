"""Names and numbers: which characters and forms they may have."""

import re
from collections import Counter
from dataclasses import replace
from itertools import product

from gramloom.grammar.model import Literal, TokenRule
from gramloom.induction.lexing.conventions import (
    MARK,
    NAME,
    NAME_REST,
    NAME_START,
    NUMBER,
    Site,
    Study,
    either,
    grouped,
    pattern,
    whole_word,
)

INTEGER, PREFIX, PREFIXED_NAME = "INTEGER", "PREFIX", "PREFIXED_NAME"
_JOINERS = "-:.$'?!/"  # marks that some languages have inside names
_SITES = 6
_EXPONENT = re.compile(r"[0-9.]+[eE][-+]?[0-9]")
_RADIX = re.compile(r"[0-9]+([#'])[0-9A-Za-z_]+(\1?)")
_SUFFIX_LETTERS = "dDfFiIjJlLmMnNruU"  # that give a number's type in some language


def find_name_pattern(study: Study) -> None:
    """A mark belongs to names if the space around it that any operator allows is refused."""
    joiners = "".join(mark for mark in _JOINERS if _joins(study, mark))
    _set_names(study, NAME_START, NAME_REST, joiners)
    study.read()
    first, rest = _name_characters(study, joiners)
    _set_names(study, first, rest, joiners)
    for mark in joiners:
        _find_prefixes(study, mark, f"[{first}][{rest}{re.escape(joiners.replace(mark, ''))}]*")


def _name_characters(study: Study, joiners: str) -> tuple[str, str]:
    """Those that a name may begin with, and those that it may go on with."""
    candidates = study.varied_sites(lambda token: token.kind == NAME, 4 * _SITES)
    sites = [site for site in candidates if study.fits([site], "qz")][:2]
    if not sites:
        return NAME_START, NAME_REST
    seen = {site.token.text for site in study.sites(lambda token: token.kind == NAME)}
    first, rest = "a-z", "a-z"
    for chars, char in [
        ("A-Z", "Q"),
        ("0-9", "7"),
        ("_", "_"),
        ("\xaa-\U0010ffff", "é"),
        ("$", "$"),
        (r"\-", "-"),
    ]:
        among = re.compile(f"[{chars}]")
        apart = char in "$-" and study.fits(sites, f"q {char} z")
        if any(among.search(name, 1) for name in seen) or (not apart and study.fits(sites, f"q{char}z")):
            rest += chars if char not in joiners else ""
            apart = char in "$-" and study.fits(sites, f"{char} qz")
            if char != "7" and (
                any(map(among.match, seen)) or (not apart and study.fits(sites, f"{char}qz"))
            ):
                first += chars
    return first, rest


def _set_names(study: Study, first: str, rest: str, joiners: str) -> None:
    body = f"[{first}][{rest}]*" + (f"([{re.escape(joiners)}]+[{rest}]+)*" if joiners else "")
    # Three letters are seldom a keyword that no example has, or the same as a neighbour that must differ.
    study.conventions.set_word(TokenRule(NAME, pattern(body), sample=pattern("[a-z]{3,}")))


def _joins(study: Study, mark: str) -> bool:
    def is_inside(site: Site) -> bool:
        before, token, after = site.neighbour(-1), site.token, site.neighbour(1)
        glued = before.end == token.start and token.end == after.start
        return glued and before.kind == NAME and after.kind in (NAME, NUMBER)

    inside = filter(is_inside, study.sites(lambda token: token.text == mark and token.kind == MARK))
    groups = grouped(inside, lambda site: (site.neighbour(-2).key, site.neighbour(2).key))[:_SITES]
    refused = [
        sites[0]
        for sites in groups
        if not any(study.fits(sites[:1], text) for text in (f" {mark} ", f"{mark} "))
    ]
    # Where no half can be another word, the whole is a keyword, as `non-sealed` is.
    fixed = [site for site in refused if mark == "-" and not any(map(study.accepts, _altered(site)))]
    study.conventions.literals.update(
        site.neighbour(-1).text + mark + site.neighbour(1).text for site in fixed
    )
    refusals = len(refused) - len(fixed)
    return refusals > 0 and 3 * refusals >= len(groups) and study.accepts(study.texts[0] + " ")


def _altered(site: Site) -> list[str]:
    """The example with another word before the site's mark, and with another after it."""
    return [site.holding("q" + site.token.text), site.holding(site.token.text + "z")]


def _find_prefixes(study: Study, mark: str, part: str) -> None:
    """Names whose first part must be declared. Samples declare one such part in their preamble, and use only that."""
    study.read()
    sites = study.varied_sites(lambda token: token.kind == NAME and mark in token.text, _SITES)
    heads = [site.token.text.partition(mark)[0] + mark for site in sites]
    if study.mostly([site.holding("qz") for site in sites]):
        return
    if not study.mostly([site.holding(head + "qz") for site, head in zip(sites, heads)]):
        return
    if study.mostly([site.holding(f"qy{mark}qz") for site in sites]):
        return
    conventions, head = study.conventions, Counter(heads).most_common(1)[0][0]
    line = next(
        line for text in study.texts for line in text.splitlines() if re.search(rf"\b{re.escape(head)}", line)
    )
    if not study.accepts(line + "\n" + sites[0].holding(head + "qz")):
        return
    conventions.settings = replace(conventions.settings, preamble=line.strip() + "\n")
    prefix = part + re.escape(mark)
    conventions.set_word(TokenRule(PREFIX, pattern(prefix), sample=(Literal(head),)))
    local = part.replace("[", "[0-9", 1)
    conventions.set_word(
        TokenRule(PREFIXED_NAME, pattern(prefix + local), sample=pattern(re.escape(head) + "[a-z]+"))
    )
    conventions.spellings |= {PREFIX: head, PREFIXED_NAME: head + "{}"}
    conventions.values[:0] = [PREFIXED_NAME]
    conventions.values.append(PREFIX)


def find_number_pattern(study: Study) -> None:
    """Each usual form of a number is tried where the examples have an integer."""
    conventions = study.conventions

    def is_alone(site: Site) -> bool:
        before, after = site.neighbour(-1), site.neighbour(1)
        return not (before.end == site.token.start and before.text in ".-+") and after.text != "."

    groups = grouped(
        filter(is_alone, study.sites(lambda t: t.kind == NUMBER)), lambda site: site.surroundings
    )
    sites = [group[0] for group in groups[: 2 * _SITES] if study.fits(group[:1], "12")]
    if not sites:
        sites = study.varied_sites(
            lambda token: token.kind in conventions.values and token.kind != NAME, 2 * _SITES
        )
        sites = [site for site in sites if study.fits([site], "12")]
    if not sites:
        return
    loose = next(rule for rule in conventions.words if rule.name == NUMBER)
    real = [site for site in sites if study.fits([site], "1.5")]
    hosts = (real or sites)[:2]

    def has(example: str, apart: str = "") -> bool:
        return study.fits(hosts, example) and not (apart and study.fits(hosts, apart))

    digits = "[0-9]+(_[0-9]+)*" if has("1_000", "1 _000") else "[0-9]+"
    integer = (
        digits if has("009") else ("0+|" if has("00") else "0|") + digits.replace("[0-9]+", "[1-9][0-9]*", 1)
    )
    integer = digits if not has("009") and has("007") else integer
    forms, drawn = [integer], ["0|[1-9][0-9]{0,3}"]
    uses_hex = any(study.sites(lambda token: token.kind == NUMBER and token.text.startswith("0x")))
    uses_exponent = any(
        _EXPONENT.match(example.text, example.tokens[at].start)
        for example, at in study.sites(lambda t: t.kind == NUMBER)
    )
    for letter, chars in [("x", "0-9A-Fa-f"), ("o", "0-7"), ("b", "01")]:
        if has(f"0{letter}1", f"0 {letter}1"):
            letters = f"[{letter}{letter.upper()}]" if has(f"0{letter.upper()}1") else letter
            forms.append(f"0{letters}[{chars}{'_' if '_' in digits else ''}]+")
            drawn += [f"0x[{chars}]{{1,2}}"] * (letter == "x" and uses_hex)
    forms += _radix_forms(study)
    fractions, drawn_fractions = [], []
    if real:
        has_exponent = has("1e-5", "" if uses_exponent else "1 e-5") or has("1e5", "1 e5")
        exponent = rf"[eE][-+]?{digits}" if has_exponent else ""
        whole = digits if has("09.5") else f"({integer})"
        # Two dots in a row are an operator, as in `1..5`.
        after = rf"({digits}|(?!\.))" if has("1.", "1 .") else digits
        fractions = [rf"{whole}\.{after}"] + [rf"(?<!\.)\.{digits}"] * has(".5", ". 5")
        if exponent:
            fractions = [f"({'|'.join(fractions)})({exponent})?", whole + exponent]
        if has("0x1.8p3", "0x1 .8p3"):
            fractions.append(r"0[xX]([0-9A-Fa-f]+\.?[0-9A-Fa-f]*|\.[0-9A-Fa-f]+)([pP][-+]?[0-9]+)?")
        drawn_fractions = [r"[0-9]\.[0-9]+"] + [r"[1-9]e-?[1-9]"] * bool(exponent)
    sign = "".join(mark for mark in "-+" if has(f"{mark}1", f"{mark} 1"))
    sign = f"[{sign}]?" if sign else ""
    suffix = _suffix(study, hosts, re.compile("|".join(sorted(forms + fractions, key=len, reverse=True))))

    def rule(name: str, options: list[str], samples: list[str]) -> TokenRule:
        body = whole_word(pattern(f"{sign}({'|'.join(options)}){suffix}"))
        return TokenRule(name, body, sample=pattern("|".join(samples)))

    if real and len(real) < len(sites):
        conventions.set_word(rule(NUMBER, fractions, drawn_fractions))
        conventions.set_word(rule(INTEGER, forms, drawn))
        conventions.spellings |= {INTEGER: "12", NUMBER: "1.5"}
        conventions.add_value(INTEGER)
        conventions.values.insert(conventions.values.index(NUMBER), conventions.values.pop())
    else:
        conventions.set_word(rule(NUMBER, forms + fractions, drawn + drawn_fractions))
    study.read()
    # A digit that is left over belongs to a form that is not a usual one.
    if any(study.sites(lambda token: token.kind == MARK and token.text.isdigit())):
        conventions.words.append(replace(loose, sample=pattern(re.escape(conventions.spellings[NUMBER]))))


def _radix_forms(study: Study) -> list[str]:
    """The patterns of the examples' numbers that have a mark between their base and their digits, as `16#FF#`."""
    found = (
        (site, match)
        for site in study.sites(lambda token: token.kind == NUMBER)
        if (match := _RADIX.match(site.example.text, site.token.start))
    )
    firsts = (group[0] for group in grouped(found, lambda each: each[1].groups()))
    return [
        f"[0-9]+{match[1]}[0-9A-Za-z_]+{match[2]}"
        for site, match in firsts
        if not study.fits([site], site.token.text + " ")
        and study.accepts(site.example.edited([(*match.span(), "12")]))
    ]


def _suffix(study: Study, hosts: list[Site], number: re.Pattern[str]) -> str:
    """The pattern of the letters that may follow a number's digits, as a unit or a type."""
    if study.fits(hosts, "1qz"):
        return "([A-Za-z_][A-Za-z0-9_]*)?"

    def fits(suffix: str) -> bool:
        return any(
            study.fits(hosts[:1], digits + suffix) and not study.fits(hosts[:1], f"{digits} {suffix}")
            for digits in ["1", "1.5"][: 1 + (suffix in "fFdD")]
        )

    suffixes = set(filter(fits, _SUFFIX_LETTERS))
    sizes = sorted(suffixes.intersection("uUlL"))
    suffixes.update(filter(fits, map("".join, product(sizes, repeat=2))))
    suffixes.update(filter(fits, ["ull", "ULL"] if "ll" in suffixes else []))
    for site in study.sites(lambda token: token.kind == NUMBER):
        text = site.token.text
        ends = (end for end in range(len(text), 0, -1) if number.fullmatch(text, 0, end))
        rest = text[next(ends, len(text)) :]
        if rest.isalnum() and rest not in "eE":
            suffixes.add(rest)
    return either(suffixes) + "?" if suffixes else ""
