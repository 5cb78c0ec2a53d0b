"""A slot's pattern, found by putting other texts in its place and asking the oracle."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from string import ascii_letters, digits, punctuation

from gramloom.grammar.model import Body, CharClass, Literal
from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.output import shapes
from gramloom.induction.output.algebra import repeat
from gramloom.induction.output.shapes import HEX, LOWER, NONE, NONZERO, UPPER, Run, exactly, minus, union
from gramloom.induction.scannerless.lexical.lexer import LINE_ENDS, quote_of
from gramloom.induction.scannerless.lexical.patterns import infer
from gramloom.induction.scannerless.lexical.slots import Slot, between_words
from gramloom.induction.scannerless.lexical.to_characters import PADDED, POSITIVE
from gramloom.induction.scannerless.lexical.tokens import GAP, PAIRED, WORD, TokenClass, TokenStream

# Whether the slot takes all of these texts.
Takes = Callable[..., bool]

_DRAWS = 6  # from a guessed pattern, which the oracle must all accept
_HOSTS = 3  # sentences in which a value is tried, as one alone may take it by chance
_LONGEST = 40  # a token that may be this long is taken to have no bound
_LONG_NUMBER = "9876543210" * 2
_CONTROLS = [shapes.span("\0", "\b"), shapes.span("\x0e", "\x1f"), shapes.span("\x80", "\x9f")]


class Prober:
    """Where names must be `distinct`, which no grammar can say, the shortest are left out unless an example has one:
    random sentences would repeat them."""

    def __init__(self, oracle: MembershipOracle, layout: str, distinct: bool) -> None:
        self._oracle, self._layout, self._distinct = oracle, layout, distinct
        self._known = defaultdict[TokenClass, list[Body]](list)

    def pattern(self, slot: Slot) -> Body:
        """The most general pattern that the oracle bears out. The slot must have a host."""
        hosts = list(slot.hosts.values())
        values = slot.values or Counter(stream.pieces[at] for stream, at in (hosts or slot.strict_hosts)[:1])
        if slot.token == GAP:
            # Between two words is where leaving out the gap is likeliest to fail.
            hosts.sort(key=lambda host: not between_words(*host))
        hosts, strict = slot.strict_hosts + hosts, len(slot.strict_hosts)

        named = slot.token == WORD or (slot.token.kind == "string" and not slot.values)
        least = min(2 + 2 * len(slot.token.mark), *map(len, values)) if self._distinct and named else 0

        def takes(*texts: str, count: int = 1) -> bool:
            return min(map(len, texts)) >= least and self._oracle.accepts_all(
                [r.replacing([at], text) for text in texts for r, at in hosts[: strict + count]]
            )

        everywhere = partial(takes, count=_HOSTS)
        if slot.token == GAP:
            return shapes.covering(_gap(values, self._layout, takes, everywhere), values)
        bounded = slot.token.kind == "digits" and not takes(slot.token.mark + _LONG_NUMBER)
        for pattern in [] if strict or bounded else self._known[slot.token]:
            if all(shapes.matches(pattern, value) for value in values) and _bears_out(
                pattern, partial(takes, count=2), 3
            ):
                return pattern
        for pattern in _candidates(slot.token, values, takes, everywhere):
            if pattern and _bears_out(pattern, partial(takes, count=2), _DRAWS):
                if slot.token.kind != "digits" or pattern in (POSITIVE, PADDED):
                    self._known[slot.token].append(pattern)
                return shapes.covering(pattern, slot.values)
        return exactly(values)


def names_must_differ(streams: Sequence[TokenStream], oracle: MembershipOracle) -> bool:
    """Whether some example is rejected once all of its names are the same."""
    places = ([2 * at + 1 for at, token in enumerate(stream.tokens) if token == WORD] for stream in streams)
    texts = [stream.replacing(found, "qa") for stream, found in zip(streams, places) if len(found) > 1]
    return not oracle.accepts_all(texts[:: 1 + len(texts) // 12])


def _bears_out(pattern: Body, takes: Takes, draws: int) -> bool:
    rng = random.Random(0)
    return takes(*(shapes.draw(pattern, rng) for _ in range(draws)))


def _gap(values: Counter[str], layout: str, takes: Takes, everywhere: Takes) -> Body:
    empty = "" in values or everywhere("")
    if not everywhere(" "):
        return infer(GAP, values)
    chars = layout if takes(layout, layout[::-1]) else [char for char in layout if takes(char)]
    allowed, most = CharClass.of_chars([*chars, *"".join(values)]), None if takes("  ") else 1
    if most is None and empty and "\n" in allowed and not takes("\n "):  # where no line may be indented
        ends = CharClass.of_chars(char for char in LINE_ENDS if char in allowed)
        return repeat(shapes.one_of(minus(allowed, ends))) + repeat(shapes.one_of(ends))
    return repeat(shapes.one_of(allowed), int(not empty), most)


def _candidates(token: TokenClass, values: Counter[str], takes: Takes, everywhere: Takes) -> Iterator[Body]:
    """From the boldest to the most cautious."""
    base = min(values, key=lambda value: (abs(len(value) - 3), value))
    if token.kind == "string":
        token = TokenClass("string", quote_of(base))
        yield _string(token.mark, takes)
    elif token.kind == "text":
        allowed = _characters(lambda chars: takes(f"x{chars} ?$ @x"))
        yield repeat(shapes.one_of(union([allowed, CharClass.of_chars("".join(values))])), 1)
    else:
        if token.kind == "digits" and all(map(str.isdigit, values)):
            yield from _numerals(token, values, takes)
        groups = dict.fromkeys([NONZERO, *map(shapes.group_of, "0" + "".join(values))])
        if token.kind == "word" or not all(map(str.isdigit, values)):
            groups |= dict.fromkeys([LOWER, UPPER, shapes.group_of("_")])
        yield _run(base, list(groups), values, takes)
        yield _run(base, list(groups), values, everywhere)
    if token != PAIRED:
        yield infer(token, values)
        yield infer(token, values, strict=True)


def _members(group: CharClass, fits: Callable[[str], bool], seen: str) -> CharClass:
    """Those of `group` that fit. Its two ends speak for the rest, unless they disagree."""
    ends = [fits(chr(code)) for code in dict.fromkeys(group.ranges[0])]
    if all(ends):
        return group
    known = [char for char in seen if char in group]
    if len(group) > 30 or not (any(ends) or known):
        return CharClass.of_chars(known)
    return CharClass.of_chars(filter(fits, group))


def _run(base: str, groups: list[CharClass], values: Counter[str], takes: Takes) -> Body:
    def allowed(before: str, after: str, seen: str) -> CharClass:
        return union(_members(group, lambda char: takes(before + char + after), seen) for group in groups)

    def stretched(length: int) -> str:
        return base[: length - 1].ljust(length - 1, base[len(base) // 2]) + base[-1]

    singles, longer = "".join(value for value in values if len(value) == 1), [v for v in values if len(v) > 1]
    if not longer and not takes(stretched(2)):
        groups = [
            group for group in groups if group in (LOWER, UPPER) or any(char in group for char in singles)
        ]
        return Run(allowed("", "", singles)).body()
    least = max(2, len(base))
    while least > 2 and takes(stretched(least - 1)):
        least -= 1
    most = None if takes(stretched(_LONGEST)) else max(2, *map(len, values))
    while most and most < _LONGEST and takes(stretched(most + 1)):
        most += 1
    word = stretched(max(least, min(3, most or 3)))
    first = allowed("", word[1:], "".join(value[0] for value in longer))
    last = allowed(word[:-1], "", "".join(value[-1] for value in longer))
    middle = allowed(word[0], word[2:], "".join(value[1:-1] for value in longer)) if len(word) > 2 else NONE
    # A digit on its own may pass as a number, which is another rule's business.
    groups = [
        group for group in groups if minus(group, first) != group or any(char in group for char in singles)
    ]
    return Run(allowed("", "", singles), first, middle, last, least, most).body()


def _numerals(token: TokenClass, values: Counter[str], takes: Takes) -> Iterator[Body]:
    """Numbers with no bound, and then a range, as for a month or a byte."""
    if token.mark in ("7", "07") and takes(token.mark + _LONG_NUMBER):
        yield POSITIVE if token.mark == "7" else PADDED
        return
    width = len(token.mark) if len(token.mark) > 1 else 0

    def edge(inside: int, outside: int) -> int:
        while abs(outside - inside) > 1:
            middle = (inside + outside) // 2
            inside, outside = (middle, outside) if takes(str(middle).zfill(width)) else (inside, middle)
        return inside

    numbers = [int(value) for value in values if len(value) < 20]
    if numbers and all(len(value) == width or not width for value in values):
        lengths = range(len(str(max(numbers))), 20)
        beyond = 10 ** (width or next((n for n in lengths if not takes(str(10**n))), 20))
        low, high = edge(min(numbers), -1 if width else 0), edge(max(numbers), beyond)
        yield shapes.number_range(low, high, width)


def _characters(fit: Callable[[str], bool], without: str = "") -> CharClass:
    """Every character that fits. Harmless ones are tried together; marks alone, since two may cancel out."""

    def among(chars: str) -> str:
        if fit(chars):
            return chars
        return among(chars[: len(chars) // 2]) + among(chars[len(chars) // 2 :]) if len(chars) > 1 else ""

    plain = "".join(among(group) for group in (ascii_letters, digits))
    marks = [char for char in punctuation + " \t\n\r\v\f\x7f" if char not in without and fit(char)]
    ranges = [group for group in _CONTROLS if fit("".join(group))]
    return union([CharClass.of_chars([*plain, *marks]), *ranges, *[shapes.BEYOND_ASCII] * fit("é漢😀")])


def _string(quote: str, takes: Takes) -> Body:
    def holds(*contents: str) -> bool:
        return takes(*(quote + content + quote for content in contents))

    plain = _characters(lambda chars: holds(f"x{chars}z"), without=quote[0] + "\\")
    escapes = []
    if holds("x\\", "\\q"):
        plain = union([plain, CharClass.of_chars("\\")])
    elif holds("\\\\") or holds("\\n"):
        simple = [char for char in ascii_letters + digits + punctuation + " " if holds(f"\\{char}z")]
        escapes = [shapes.one_of(CharClass.of_chars(simple))] if simple else []
        escapes += filter(None, (_coded(letter, holds) for letter in "uUx" if letter not in simple))
    return shapes.quoted(quote, plain, escapes, 0 if holds("") else 1 if holds("x") else 2)


def _coded(letter: str, holds: Takes) -> Body:
    """An escape that gives a character's number."""
    width = next((n for n in (2, 4, 6, 8) if holds(f"\\{letter}{'41'.zfill(n)}")), 0)
    free = next((n for n in range(width, 0, -1) if holds(f"\\{letter}{('e' * n).zfill(width)}")), 0)
    if not free:
        return ()
    places = [HEX] * free
    if free >= 4 and not holds(f"\\{letter}{'d800'.zfill(width)}"):
        places[-4] = minus(HEX, CharClass.of_chars("dD"))
    runs = [(chars, len(list(run))) for chars, run in groupby(places)]
    return (
        Literal(letter + "0" * (width - free)),
        *(part for chars, n in runs for part in repeat((chars,), n, n)),
    )
