"""Strings: like comments, they hold junk up to a closer, but they cannot be left out."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from string import ascii_letters, digits, punctuation

from gramloom.grammar.model import START_OF_TEXT, Literal, NonTerminal, TokenKind, TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import MARK, NAME, Site, Study, culprits, either, grouped, pattern
from gramloom.induction.lexing.headed import HEADED
from gramloom.induction.lexing.heredocs import HEREDOC
from gramloom.induction.lexing.kinds import guess_name, settle

CHAR, STRING, TEXT = "CHAR", "STRING", "TEXT"
_JUNK = "x,=;)y"
_NO_VALUE_BEFORE = r"""(?<![A-Za-z0-9_"')\]:])"""
_SITES = 5  # of a kind of quote, of which most must take junk
_CONTEXTS = 25
_NESTING = 2  # of quotes inside a string, as of tags in Graphviz's labels
# One character or string of the code inside a string, other than a bracket.
_CODE = r"""([^(){}"'`]|"(\\.|[^\\"])*"|'(\\.|[^\\'])*'|`(\\.|[^\\`])*`)"""
_ODD_CHARS = ("\t", "\n", "\x01-\x08", "\x7f", "\xa0-\U0010ffff")  # tried as a whole, by their first
# What may follow an escape's backslash, beyond one character: an example and its pattern.
_LONG_ESCAPES = (
    ("x41", "x[0-9A-Fa-f]{2}"),
    ("u0041", "u[0-9A-Fa-f]{4}"),
    ("U00000041", "U[0-9A-Fa-f]{8}"),
    ("u{41}", r"u\{[0-9A-Fa-f]+\}"),
    ("N{SPACE}", r"N\{[^}\n]+\}"),
)


@dataclass(eq=False)
class Quote:
    """One way to write a string. Until it is probed, `content` is any text with escapes."""

    opener: str
    closer: str
    name: str
    content: str = ""
    sample: str = "[a-z]+"
    prefixes: dict[str, list[str]] = field(default_factory=dict)  # by the pattern of their content
    suffix: str = ""
    after: tuple[TokenKind, ...] = ()
    not_after: tuple[TokenKind, ...] = ()
    model: "Quote | None" = None  # that is sampled in its stead, as no example shows where this one may stand
    margin: str = ""  # that must part the content from the quotes
    after_space: bool = False  # whether it opens after any token, given a space before it and none after

    def around(self, content: str) -> str:
        return self.opener + self.margin + content + self.margin + self.closer

    def rules(self) -> list[TokenRule]:
        opener, closer = re.escape(self.opener), re.escape(self.closer)
        content = self.content or (r"(\\.|[^\\])*?" if len(self.closer) > 1 else rf"(\\.|[^\\\n{closer}])*")
        drawn = self.model or self
        whole = opener + content + closer + self.suffix
        sample = pattern(drawn.sample.join(map(re.escape, drawn.around("\0").split("\0"))))
        rule = TokenRule(self.name, pattern(whole), sample=sample, after=self.after, not_after=self.not_after)
        prefixed = (
            _NO_VALUE_BEFORE * (":" in prefixes) + either(prefixes) + opener + own + closer
            for own, prefixes in self.prefixes.items()
        )
        rules = [rule, *(replace(rule, pattern=pattern(regex)) for regex in prefixed)]
        if self.after_space:
            spaced = pattern(rf"(?<=[ \t\n])(?!{opener}[ =]){whole}")
            rules.append(replace(rule, pattern=spaced, not_after=()))
        return rules


class Strings:
    def __init__(self, study: Study) -> None:
        self._study, self._conventions = study, study.conventions
        self.quotes: list[Quote] = []
        self._rules: list[TokenRule] = []

    def find_quotes(self, guess: bool) -> None:
        """With `guess`, also the usual kinds that no example has."""
        study = self._study
        present = [mark for mark in usual.QUOTES if any(text.count(mark) > 1 for text in study.texts)]
        self.quotes = [Quote(mark, mark, f"{STRING}_{number}") for number, mark in enumerate(present)]
        self._publish()
        refused = [quote for quote in self.quotes if not self._is_string(quote, self._sites(quote))]
        self.quotes = [quote for quote in self.quotes if quote not in refused]
        for quote in refused:
            if len(quote.opener) == 1:
                self._try_character(quote.opener)
        self._publish()
        for opener, closer in usual.LONG_QUOTES:
            quote = Quote(opener, closer, f"{STRING}_{opener}", content=".*?")
            if self._spans_take_junk(quote, self._spans(quote)):
                self.quotes.append(quote)
                self._publish()
        if guess and self.quotes:
            model = self._commonest()
            sites, known = self._sites(model)[:2], [quote.opener for quote in self.quotes]
            for opener, closer in [*zip(usual.QUOTES, usual.QUOTES), *usual.LONG_QUOTES]:
                content = "" if opener == closer != "$$" else ".*?"
                quote = Quote(opener, closer, model.name, content, model=model)
                if opener not in known and opener[0] != "<" and self._is_string(quote, sites):
                    self.quotes.append(quote)
            self._publish()
        for opener in {quote.opener for quote in self.quotes} & {opener for opener, _ in usual.LONG_QUOTES}:
            self._conventions.literals.add(opener)  # so that one left open is not read as two brackets
            self._conventions.openers.add(opener)

    def find_ambiguous_quotes(self, guess: bool) -> None:
        """Such as the slashes of a regular expression, which divide when they follow a value.

        With `guess`, slashes are tried as one more way to write a string if no example has them.
        """
        for opener, closer in usual.AMBIGUOUS_QUOTES:
            quote = Quote(opener, closer, "REGEX" if opener == "/" else "REFERENCE")
            span = self._find_places(quote)
            if not span and guess and opener == closer and self.quotes:
                span = self._guess_places(quote)
            if span:
                self._shape_ambiguous(quote, *span)
                self.quotes.append(quote)
                self._publish()

    def _find_places(self, quote: Quote) -> tuple[Site, int] | None:
        """Set the tokens after which it opens a string. Returns one such string of the examples."""
        groups = grouped(self._spans(quote), lambda span: span[0].neighbour(-1).text[-12:])[:_CONTEXTS]
        spans = [spans[0] for spans in groups if self._spans_take_junk(quote, spans[:3])]
        before = [site.neighbour(-1) for site, _ in spans]
        kinds = [Literal(t.text) if t.kind in (MARK, NAME) else NonTerminal(t.kind) for t in before]
        starts = sum(1 for _ in self._study.sites_with(quote.opener))
        if len(spans) <= 2:
            quote.after = tuple(dict.fromkeys(START_OF_TEXT if k == NonTerminal("") else k for k in kinds))
        elif len(spans) < len(groups) or sum(map(len, groups)) <= starts // 2:
            quote.not_after = tuple(sorted(self._operands(quote).difference(kinds), key=str))
            # A name that a string may follow, such as `return`, is a keyword.
            self._conventions.literals.update(
                site.neighbour(-1).text
                for site, _ in spans
                if site.neighbour(-1).kind == NAME and not site.starts_line
            )
        return spans[0] if spans else None

    def _guess_places(self, quote: Quote) -> tuple[Site, int] | None:
        quote.model = self._commonest()
        quote.name, sites = quote.model.name, self._sites(quote.model)
        quote.not_after = tuple(sorted(self._operands(quote), key=str))
        spans = ((site, site.token.end) for site in sites)
        return next((span for span in spans if self._spans_take_junk(quote, [span])), None)

    def _shape_ambiguous(self, quote: Quote, site: Site, end: int) -> None:
        opener, closer = quote.opener, quote.closer

        def holds(content: str, before: str = "") -> bool:
            edit = (site.token.start, end, before + quote.around(content))
            return self._study.accepts(site.example.edited([edit]))

        if holds(f"[{closer}{_JUNK}]") and not holds(f"x{closer}{_JUNK}"):
            quote.content = rf"(\\.|\[(\\.|[^\\\n\]])*\]|[^\\\n\[{closer}])+"
        elif opener != closer and holds(f"{quote.around(_JUNK)}\n{_JUNK}"):
            plain = quote.content = f"[^{opener}{closer}]"
            for _ in range(_NESTING):
                quote.content = f"({plain}|{opener}{quote.content}*{closer})"
            quote.content += "*"
        quote.after_space = bool(quote.not_after) and holds(_JUNK, " qz ") and not holds(f" {_JUNK}", " qz ")

    def find_text(self) -> None:
        """The free text between tags."""
        study = self._study
        ends = (
            site for site in study.sites(lambda token: token.text == ">") if site.neighbour(1).text == "<"
        )
        sites = [group[0] for group in grouped(ends, lambda site: site.example)][:_SITES]
        # In a few files alone, such tags are inside some string that has not been understood.
        if len(sites) >= min(_SITES, len(study.texts) / 2) and study.mostly(
            [site.holding(f">{_JUNK} ( '") for site in sites]
        ):
            body = pattern(r"[ \t\r\n]*[^< \t\r\n][^<]*")
            after = (Literal(">"), Literal("/>"), NonTerminal(TEXT))
            self._conventions.delimited.append(
                TokenRule(TEXT, body, "token", pattern("[a-z]+"), after, priority=1)
            )
            self._conventions.values.append(TEXT)
            self._conventions.spellings[TEXT] = "x"
            study.read()

    def probe_contents(self) -> None:
        """Which characters and escapes each kind of string may hold, and which prefixes it may have."""
        for quote in self.quotes:
            sites = self._sites(quote)
            plain = (site for site in sites if self._study.accepts(site.holding(quote.around(_JUNK))))
            apart = [s for s in plain if s.neighbour(-1).end < s.token.start or s.neighbour(-1).kind != NAME]
            if not apart:
                continue
            # A string that is left open may pair off with later quotes, and leave the text valid by chance.
            site = next((s for s in apart if not self._study.fits([s], quote.opener + "x")), apart[0])

            def holds(content: str, site: Site = site, quote: Quote = quote) -> bool:
                return self._study.accepts(site.holding(quote.around(content)))

            if not quote.content:
                tokens = (
                    t for example in self._study.examples for t in example.tokens if t.kind == quote.name
                )
                seen = [
                    t.text[len(quote.opener) : -len(quote.closer)]
                    for t in tokens
                    if t.text.startswith(quote.opener)
                ]
                quote.content, quote.sample = _content(quote, holds, "".join(seen))
                if not all(map(re.compile(quote.content, re.DOTALL).fullmatch, seen)):
                    quote.content = _content(quote, holds, "".join(seen), strict=False)[0]
            if quote.opener in usual.QUOTES:
                quote.prefixes = self._prefixes(quote, site)
            elif self._study.accepts(site.holding(quote.around("x") + "g")):
                quote.suffix = "" if self._study.accepts(site.holding(quote.around("x") + " g")) else "[a-z]*"
        self._publish()

    def _prefixes(self, quote: Quote, site: Site) -> dict[str, list[str]]:
        """A prefix such as `r` or `$` may change the escapes, and may allow code."""

        def fits(prefix: str, content: str = "x") -> bool:
            return self._study.fits([site], prefix + quote.around(content))

        words = [] if fits("qz") else list(filter(fits, usual.STRING_PREFIXES))
        marks = [mark for mark in usual.STRING_MARKS if fits(mark) and not fits(mark + " ")]
        found: dict[str, list[str]] = {}
        for group in grouped(words + marks, lambda prefix: "".join(sorted(prefix.lower()))):
            found.setdefault(_loose_content(quote, partial(fits, group[0])), []).extend(group)
        return found

    def merge_kinds(self) -> None:
        """Kinds of string that can stand in all of each other's places are one token."""
        study, kinds = self._study, list(dict.fromkeys(quote.name for quote in self.quotes))
        sites = {kind: study.sites_of(kind, _CONTEXTS) for kind in kinds}
        models = {quote.name: quote for quote in reversed(self.quotes)}
        names: dict[str, str] = {}

        def replaces(one: str, other: str) -> bool:
            usable = [s for s in sites[other] if study.accepts(s.holding(models[other].around("x")))]
            return all(study.accepts(site.holding(models[one].around("x"))) for site in usable)

        for kind in sorted(kinds, key=lambda kind: -len(sites[kind])):
            twins = (k for k in names if k.startswith(STRING) and replaces(k, kind) and replaces(kind, k))
            twin = next(twins, None) if kind.startswith(STRING) else None
            names[kind] = names[twin] if twin else _name(models[kind], list(names.values()))
        for quote in self.quotes:
            quote.name = names[quote.name]
            quote.not_after = tuple(
                dict.fromkeys(
                    NonTerminal(names.get(k.name, k.name)) if isinstance(k, NonTerminal) else k
                    for k in quote.not_after
                )
            )
        for kind, name in names.items():
            if name not in self._conventions.values:
                self._conventions.values.append(name)
                self._conventions.spellings[name] = models[kind].around("x").replace("{", "{{")
        self._publish()
        for kind in (HEREDOC, HEADED):
            if kind in self._conventions.spellings:
                settle(study, kind, [STRING] * (STRING in names.values()), both_ways=False)

    def find_quoted_names(self, guess: bool) -> None:
        """Backquotes may make a name of any text. With `guess`, they are tried even if no example has them."""
        known = next((quote.name for quote in self.quotes if quote.opener == "`"), None)
        if known and sum(quote.name == known for quote in self.quotes) == 1:
            settle(self._study, known, [NAME])
        elif guess and not known:
            guess_name(self._study, pattern(r"`[^`\n]+`"), "`q-z x`")

    def _commonest(self) -> Quote:
        uses = Counter(token.kind for example in self._study.examples for token in example.tokens)
        return max(self.quotes, key=lambda quote: uses[quote.name])

    def _operands(self, quote: Quote) -> set[TokenKind]:
        """The tokens after which the quote's mark is an operator."""
        values = [*self._conventions.values, *(each.name for each in self.quotes), quote.name]
        return {Literal(")"), Literal("]"), *map(NonTerminal, values)}

    def _publish(self) -> None:
        delimited = [rule for rule in self._conventions.delimited if rule not in self._rules]
        self._rules = [rule for quote in self.quotes for rule in quote.rules()]
        self._conventions.delimited = delimited + self._rules
        self._conventions.fragments[pattern(_CODE)[0]] = "CODE"
        self._study.read()

    def _sites(self, quote: Quote) -> list[Site]:
        return self._study.varied_sites(lambda token: token.kind == quote.name, _SITES)

    def _is_string(self, quote: Quote, sites: Sequence[Site]) -> bool:
        """A triple quote may need its content on lines of its own, and is then given that margin."""
        if self._takes_junk(quote, sites):
            return True
        quote.margin = "\n" * (len(quote.opener) == 3 and quote.opener in usual.QUOTES)
        return bool(quote.margin) and self._takes_junk(quote, sites)

    def _takes_junk(self, quote: Quote, sites: Sequence[Site]) -> bool:
        inner = quote.closer[0] + _JUNK if len(quote.closer) > 1 else ""
        return self._study.mostly([site.holding(quote.around(_JUNK + inner)) for site in sites]) and not (
            self._study.mostly([site.holding(_JUNK) for site in sites])
        )

    def _try_character(self, mark: str) -> None:
        """A quote around one character. Elsewhere the same mark may have other uses."""
        quote = Quote(mark, mark, CHAR, rf"(\\.[0-9A-Fa-f{{}}]*|[^\\\n{mark}])", "[a-z0-9]")
        others = self.quotes
        self.quotes = [quote, *(each for each in others if each.name != CHAR)]
        self._publish()
        sites = self._sites(quote)
        holds = all(self._study.mostly([site.holding(quote.around(char)) for site in sites]) for char in ";)")
        self.quotes = others + [quote] * holds
        for char in (mark, "\\") * holds:  # where there are no escapes, these stand for themselves
            if self._study.fits(sites, quote.around(char)):
                quote.content = f"({quote.content}|{re.escape(char)})"

    def _spans(self, quote: Quote) -> list[tuple[Site, int]]:
        """Where a string of this kind might start, outside those known, and where it would end."""
        spans: list[tuple[Site, int]] = []
        for site in self._study.sites(lambda token: token.text == quote.opener[0]):
            text, start = site.example.text, site.token.start
            inside = spans and spans[-1][0].example is site.example and start < spans[-1][1]
            if not inside and text.startswith(quote.opener, start) and (end := _end(quote, text, start)):
                spans.append((site, end))
        return spans

    def _spans_take_junk(self, quote: Quote, spans: Sequence[tuple[Site, int]]) -> bool:
        def holding(text: str) -> list[str]:
            return [site.example.edited([(site.token.start, end, text)]) for site, end in spans[:_SITES]]

        return self._study.mostly(holding(quote.around(_JUNK))) and not self._study.mostly(holding(_JUNK))


def _end(quote: Quote, text: str, start: int) -> int | None:
    opener, closer = quote.opener, quote.closer
    if len(closer) > 1:
        rest = f".*?{re.escape(closer)}"
    elif opener == closer:
        rest = rf"(\\.|[^\\\n])+?{closer}"
    else:
        rest = f"([^{opener}{closer}]|{opener}[^{opener}{closer}]*{closer})+{closer}"
    found = re.compile(rest, re.DOTALL).match(text, start + len(opener))
    return found.end() if found else None


def _name(quote: Quote, taken: list[str]) -> str:
    if not quote.name.startswith(STRING):
        return quote.name
    special = {"`": "TEMPLATE", "'": "SINGLE_QUOTED", '"': "DOUBLE_QUOTED"}.get(quote.opener, "LONG_STRING")
    return next(name for name in (STRING, special, f"{STRING}_{len(taken)}") if name not in taken)


def _code(quote: Quote, holds: Callable[[str], bool]) -> list[str]:
    """The patterns of code inside the string, as in `${...}`, where its own quote opens another string."""
    inner = quote.around(_JUNK)
    if quote.opener not in usual.QUOTES or holds(f"q{inner}z"):
        return []
    found = []
    for opener, closer in usual.INTERPOLATIONS:
        if holds(f"q{opener}{inner}{closer}z"):
            left, right = re.escape(opener[-1]), re.escape(closer)
            plain = code = _CODE + ("|[()]" if closer == "}" else "|[{}]")
            for _ in range(_NESTING):
                code = f"{plain}|{left}({code})*{right}"
            if len(opener) == 1:  # the longer openers end with this one, and two in a row stand for one
                return [f"(?<!{left}){left}(?!{left})({code})*{right}"]
            found.append(f"{re.escape(opener)}({code})*{right}")
    return found


def _loose_content(quote: Quote, holds: Callable[[str], bool]) -> str:
    """The pattern of a content that has any characters and escapes."""
    options, closer = _code(quote, holds), re.escape(quote.closer)
    escapes = not holds("x\\")
    barred = r"\\" * escapes
    options += [r"\\."] * escapes
    if len(quote.closer) > 1:
        return f"({'|'.join([*options, f'[^{barred}]' if barred else '.'])})*?"
    options += [closer * 2] * (not escapes and holds(f"x{quote.closer * 2}{_JUNK}"))
    barred += "" if holds("x\nz") else r"\n"
    return f"({'|'.join([*options, f'[^{barred}{closer}]'])})*"


def _content(quote: Quote, holds: Callable[[str], bool], seen: str, strict: bool = True) -> tuple[str, str]:
    """The pattern of the content, and a narrower one for samples. Unless `strict`, any escape goes."""
    closer = quote.closer[0]
    marks = [char for char in punctuation + " " if char not in (closer, "\\")]
    refused = [char for char in marks if not holds(f"x{char}z")]
    # One that is left open would swallow the lines up to the next, so line ends need an example.
    rare = quote.opener not in usual.QUOTES and len(quote.closer) == 1 and "\n" not in seen
    odd = [chars for chars in _ODD_CHARS if not holds(f"x{chars[0]}z") or (chars == "\n" and rare)]
    barred = "".join(re.escape(char) for char in refused if char not in seen) + "".join(odd)
    barred += "\x00\x0b-\x1f" if _ODD_CHARS[2] in odd else ""
    safe = (
        "[a-z0-9"
        + "".join(re.escape(char) for char in marks if char not in refused and char in " .,:-_")
        + "]"
    )
    options, drawn = _code(quote, holds), [safe]
    escapes = not holds("x\\")
    if escapes:
        barred += r"\\"
        singles = ascii_letters + digits + punctuation + " \n"
        unknown = culprits(singles, lambda chars: holds("".join(f"\\{char}z" for char in chars)))
        longer = [
            (text, regex) for text, regex in _LONG_ESCAPES if text[0] in unknown and holds(f"\\{text}z")
        ]
        unknown = [
            c
            for c in unknown
            if f"\\{c}" not in seen.replace("\\\\", "") or any(t[0] == c for t, _ in longer)
        ]
        unknown, longer = (unknown, longer) if strict else ([], [])
        known = "".join(re.escape(char) for char in singles if char not in unknown)
        single = f"[{known}]" if 2 * len(unknown) > len(singles) else f"[^{re.escape(''.join(unknown))}]"
        forms = [single if unknown else "."] * bool(known) + [regex for _, regex in longer]
        options += [r"\\(" + "|".join(forms) + ")"] * bool(forms)
        drawn += [rf"{safe}{{3}}\\n"] if "n" not in unknown else []
    if len(quote.closer) > 1:
        options.append(f"[^{barred}]" if barred else ".")
        return f"({'|'.join(options)})*?", f"({'|'.join(drawn)})+"
    if not escapes and holds(f"x{closer * 2}{_JUNK}") and not holds(f"x{closer} {closer}{_JUNK}"):
        options.append(re.escape(closer * 2))
    options.append(f"[^{barred}{re.escape(closer)}]")
    # An empty string beside another could read as a longer quote.
    return f"({'|'.join(options)})" + ("*" if holds("") else "+"), f"({'|'.join(drawn)})+"
