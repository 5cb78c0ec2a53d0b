"""The last touches: literals joined, shared parts named, names and weights."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby, islice

from gramloom.errors import GramloomError, LimitError
from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    TokenMode,
    sequence,
    walk,
)
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.output.algebra import (
    Definitions,
    choice,
    is_keyword,
    names_in,
    options_of,
    rewrite,
    size,
    spread,
    substitute,
)
from gramloom.induction.output.format_names import is_number, names_for
from gramloom.induction.output.simplification import reachable

UNSAMPLED = NonTerminal("unsampled")  # ends an alternative that is accepted, but that `sample` avoids

_LONG_RUN = {"chars": 12, "words": 4}
_MOST_RUNS = 400
_TOKENS_WEIGHED = 100_000
_OWN_RULE = 4  # symbols


def finish(
    rules: Definitions, tokens: TokenMode, examples: Sequence[Sequence[str]], hints: Mapping[str, str]
) -> Grammar:
    """The grammar as it is shown, with common alternatives first. `hints` names the rules of tokens."""
    fresh = (f"shared {number}" for number in count())
    rules = rules | {UNSAMPLED.name: [()]}
    rules = {name: _alternatives(bodies, tokens) for name, bodies in reachable(rules).items()}
    _name_runs(rules, tokens, fresh)
    _name_alternatives(rules, hints, fresh)
    _gather_numbers(rules, hints)
    rules = reachable(rules)
    uses = _uses(as_grammar(rules, tokens), examples)
    rules = reachable({n: sorted(bodies, key=lambda b: -uses[n, b]) for n, bodies in rules.items()})
    hints = {name: hint for name, hint in hints.items() if name in rules}
    rules = dict(sorted(rules.items(), key=lambda item: item[0] in hints and item[0] != next(iter(rules))))
    names = names_for(rules, hints)

    def renamed(symbol: Symbol) -> Body:
        if symbol == UNSAMPLED:
            return ()
        return (NonTerminal(names[symbol.name]) if isinstance(symbol, NonTerminal) else symbol,)

    shown = []
    rules.pop(UNSAMPLED.name, None)
    for name, bodies in rules.items():
        sampled = [body for body in bodies if UNSAMPLED not in body] or bodies
        total = sum(uses[name, body] + 0.5 for body in sampled)
        for body in bodies:
            weight = float(f"{(uses[name, body] + 0.5) / total:.3g}") if body in sampled else 0
            shown.append(Rule(names[name], rewrite(body, renamed), weight))
    return Grammar(tuple(shown), tokens=tokens)


def as_grammar(rules: Definitions, tokens: TokenMode = "chars") -> Grammar:
    return Grammar(
        tuple(Rule(name, body) for name, bodies in rules.items() for body in bodies), tokens=tokens
    )


def _uses(grammar: Grammar, examples: Sequence[Sequence[str]]) -> Counter[tuple[str, Body]]:
    parser, numbers, room = bounded_parser(grammar), Counter[int](), _TOKENS_WEIGHED
    for example in sorted(examples, key=lambda example: (len(example), example)):
        try:
            if (room := room - len(example)) < 0 or parser.work(example) > 20 * _TOKENS_WEIGHED:
                break
            numbers.update(parser.derivation(example))
        except LimitError:
            break
        except GramloomError:
            continue  # set aside as noise
    # The plain form keeps the user's rules first, and in their order.
    return Counter({(rule.head, rule.body): numbers[number] for number, rule in enumerate(grammar.rules)})


def _alternatives(bodies: Sequence[Body], tokens: TokenMode) -> list[Body]:
    """Joined, and with three or more single characters as a class."""
    bodies = list(dict.fromkeys(option for body in bodies for option in options_of(_joined(body, tokens))))
    singles = [body for body in bodies if len(body) == 1 and _class_of(body[0])]
    if tokens == "words" or len(singles) < 3:
        return bodies
    joined = CharClass.of(span for body in singles for span in _class_of(body[0]))
    return [(joined,), *(body for body in bodies if body not in singles)]


def _class_of(symbol: Symbol) -> tuple[tuple[int, int], ...]:
    if isinstance(symbol, Literal) and len(symbol.text) == 1:
        return CharClass.of_chars(symbol.text).ranges
    return symbol.ranges if isinstance(symbol, CharClass) else ()


def _joined(body: Body, tokens: TokenMode) -> Body:
    parts: list[Symbol] = []
    for symbol in body:
        if isinstance(symbol, Group):
            options = _alternatives(symbol.options, tokens)
            parts += options[0] if len(options) == 1 else [Group(tuple(options))]
        elif isinstance(symbol, Repeat):
            parts.append(Repeat(sequence(_joined(spread(symbol.item), tokens)), symbol.least, symbol.most))
        else:
            parts.append(symbol)
    joined: list[Symbol] = []
    for literal, group in groupby(parts, lambda symbol: isinstance(symbol, Literal)):
        run = list(group)
        texts = (symbol.text for symbol in run if isinstance(symbol, Literal))
        joined += [Literal((" " * (tokens == "words")).join(texts))] if literal else run
    return tuple(joined)


def _name_runs(rules: Definitions, tokens: TokenMode, fresh: Iterator[str]) -> None:
    """Give a long run of text that several rules repeat one rule of its own."""
    gap, least = " " * (tokens == "words"), _LONG_RUN[tokens]
    while True:
        texts = [
            s.text for bodies in rules.values() for b in bodies for s in walk(b) if isinstance(s, Literal)
        ]
        runs = [tuple(text.split() if gap else text) for text in texts]
        run = _shared_run([run for run in runs if len(run) >= least], least)
        if not run:
            return
        name, text = next(fresh), gap + gap.join(run) + gap

        def cut(symbol: Symbol, name: str = name, text: str = text) -> Body:
            if not isinstance(symbol, Literal):
                return (symbol,)
            pieces = [Literal(piece.strip(gap)) for piece in (gap + symbol.text + gap).split(text)]
            parts = (part for piece in pieces for part in (NonTerminal(name), piece))
            return tuple(part for part in islice(parts, 1, None) if part != Literal(""))

        rules.update({head: [rewrite(body, cut) for body in bodies] for head, bodies in rules.items()})
        rules[name] = [(Literal(gap.join(run)),)]


def _shared_run(runs: list[tuple[str, ...]], least: int) -> tuple[str, ...]:
    """A run of `least` tokens or more in as many of `runs` as possible, or nothing if none is in two."""
    if len(runs) > _MOST_RUNS or sum(map(len, runs)) > 20 * _MOST_RUNS:
        return ()
    places: dict[tuple[str, ...], dict[int, int]] = defaultdict(dict)
    for number, run in enumerate(runs):
        for at in range(len(run) - least + 1):
            places[run[at : at + least]].setdefault(number, at)
    found = max(places.values(), key=len, default={})
    if len(found) < 2:
        return ()
    rests = [runs[number][at:] for number, at in found.items()]
    return rests[0][
        : next((n for n, column in enumerate(zip(*rests)) if len(set(column)) > 1), min(map(len, rests)))
    ]


def _name_alternatives(rules: Definitions, hints: Mapping[str, str], fresh: Iterator[str]) -> None:
    """Among several alternatives, a statement, a bracketed list and the numerals each get a rule."""
    for name, bodies in list(rules.items()):
        if name in hints or not 1 < len(bodies) < 30:
            continue
        numbers = [body for body in bodies if hints and is_number(body, rules, hints)]
        parts = [[body] for body in bodies if body not in numbers and _stands_alone(body, bool(hints))]
        if len(numbers) < len(bodies) and sum(map(size, numbers)) > 1:
            parts.append(numbers)
        for part in parts:
            rules[new := next(fresh)] = part
            rules[name] = [body for body in rules[name] if body not in part] + [(NonTerminal(new),)]


def _gather_numbers(rules: Definitions, hints: Mapping[str, str]) -> None:
    """The parts of a number, where nothing else uses them, go into the number's own rule."""
    uses = Counter(name for bodies in rules.values() for body in bodies for name in names_in(body))
    for head, bodies in rules.items():
        if head not in hints and is_number(choice(bodies), rules, hints):
            while part := next(
                (n for n in names_in(choice(bodies)) if uses[n] == 1 and n not in (head, *hints)), ""
            ):
                bodies[:] = options_of(substitute(choice(bodies), part, choice(rules[part])))
                uses[part] = 0


def _stands_alone(body: Body, lexical: bool) -> bool:
    if size(body) < _OWN_RULE or UNSAMPLED in body or not isinstance(body[0], Literal):
        return False
    statement = not body[0].text.isalpha() or (lexical and size(body) > _OWN_RULE)
    keyword = is_keyword(Literal(body[0].text.replace("(", " ").split(" ")[0]))
    return (keyword and statement) or (body[0].text[0] in "[{" and any(isinstance(s, Repeat) for s in body))
