"""Tokens such as `".*?"`, whose end depends on the order in which a backtracking matcher tries things."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.grammars.regex import Behind
from gramloom.grammar.analysis import reachable
from gramloom.grammar.model import Body, CharClass, Group, Lazy, Literal, NonTerminal, Repeat, Rule, walk
from gramloom.grammar.rewriting import common, join_literals

MAX_STATES = 500

# What each way of matching has yet to read, the preferred way first. Each starts with a class, or has ended.
_State = tuple[Body, ...]


def backtracks(body: Body) -> bool:
    return any(isinstance(symbol, Lazy | Behind) for symbol in walk(body))


def as_matched(body: Body, new_name: Callable[[], str], place: Place) -> tuple[Body, list[Rule]]:
    """The strings that `re.match` reads to their end, as a body and the rules that it needs."""
    states, moves = _automaton(body, place)
    ending = {number for number, state in enumerate(states) if () in state}
    sources = [{number for number, own in enumerate(moves) if target in own} for target in range(len(states))]
    live = reachable([*sources, ending], len(states))
    if 0 not in live:
        raise GramloomError("a terminal matches no text; correct its look-behind", place)
    entries = Counter([0, *(target for at, own in enumerate(moves) for target in own if target != at)])
    names: dict[int, str] = {}
    rules: list[Rule] = []
    bodies: dict[int, Body] = {}

    def rest(state: int) -> Body:
        if state not in bodies and state not in names:
            names[state] = new_name()
        return bodies[state] if state in bodies else (NonTerminal(names[state]),)

    # Later states go first, so that the one state that leads to each can take in its body.
    for state in sorted(live - {len(states)}, key=lambda state: (bool(moves[state]), -state)):
        loop = (Repeat(_symbol(moves[state][state])),) if state in moves[state] else ()
        onward = [target for target in moves[state] if target != state and target in live]
        options = [join_literals((_symbol(moves[state][target]), *rest(target))) for target in onward]
        options += [()] * (state in ending)
        if state not in names and len(options) == 1 and (entries[state] == 1 or not onward):
            bodies[state] = (*loop, *options[0])
        else:
            whole = [(*loop, Group(tuple(options)))] if loop and options[1:] else [loop + o for o in options]
            rest(state)
            rules += [Rule(names[state], option, line=place.line) for option in whole]
    return rest(0), rules


def _symbol(chars: CharClass) -> Literal | CharClass:
    return Literal(next(iter(chars))) if len(chars) == 1 else chars


def _automaton(body: Body, place: Place) -> tuple[list[_State], list[dict[int, CharClass]]]:
    """The states, and for each the characters that lead to each other one."""
    blocks, states, moves = _blocks(body), [_ways([body], None, place)], []
    numbers = {states[0]: 0}
    for state in states:  # grows as it is read
        spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for block in blocks:
            char = next(iter(block))
            fitting = [way[1:] for way in state if way and isinstance(way[0], CharClass) and char in way[0]]
            if target := _ways(fitting, char, place):
                if numbers.setdefault(target, len(states)) == len(states):
                    states.append(target)
                spans[numbers[target]] += block.ranges
        moves.append({target: CharClass.of(ranges) for target, ranges in spans.items()})
        if len(states) > MAX_STATES:
            raise _too_large(place)
    return states, moves


def _too_large(place: Place) -> LimitError:
    message = f"a terminal with a lazy repetition or a look-behind takes over {MAX_STATES} states"
    return LimitError(f"{message}; write it without them", place)


def _blocks(body: Body) -> list[CharClass]:
    """Sets of characters that `body` never tells apart."""
    classes = {symbol for symbol in walk(body) if isinstance(symbol, CharClass)}
    classes |= {CharClass.of_chars(c) for s in walk(body) if isinstance(s, Literal) for c in s.text}
    blocks = [CharClass(()).complement()]
    for chars in classes:
        blocks = [part for b in blocks for part in (common(b, chars), common(b, chars.complement())) if part]
    return sorted(blocks, key=lambda block: block.ranges)


def _ways(bodies: list[Body], last: str | None, place: Place) -> _State:
    """Make every choice that comes before the next character. A way that ends rules out those after it."""
    pending, seen, found = bodies[::-1], set(), list[Body]()
    while pending:
        if (body := pending.pop()) in seen:
            continue
        seen.add(body)
        if len(seen) > 10 * MAX_STATES:
            raise _too_large(place)
        if not body:
            return (*found, ())
        first, rest = body[0], body[1:]
        match first:
            case Behind():
                if last is None:
                    raise GramloomError("a look-behind sees text before its terminal; leave it out", place)
                pending += [rest] * (last in first)
            case Literal(text):
                pending.append((*map(CharClass.of_chars, text), *rest))
            case Group(options):
                pending += [option + rest for option in reversed(options)]
            case Repeat(item, least, most):
                fewer = replace(first, least=max(least - 1, 0), most=most and most - 1)
                ways = [rest] * (not least) + [(item, fewer, *rest)] * (most != 0)
                pending += ways[::-1] if isinstance(first, Lazy) else ways
            case _:
                found.append(body)
    return tuple(found)
