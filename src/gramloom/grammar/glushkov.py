"""Glushkov's automaton of a regular part of a grammar, and whether a greedy lexer can take it as a token."""

from functools import reduce

from gramloom.grammar.first_follow import FirstFollow, union
from gramloom.grammar.model import Group, Literal, NonTerminal, Repeat, Symbol


class Automaton:
    """State 0 is the start, and each other one has just read a character."""

    def __init__(self, symbol: Symbol, sets: FirstFollow) -> None:
        self._sets = sets
        self.masks = [0]
        self.moves: list[list[int]] = [[]]
        self._consumes_first = True  # a backtracking matcher never prefers an empty choice to a longer one
        self.ends = set(self._read(symbol, [0]))
        self.first_chars = self.next_chars(0)

    def _read(self, symbol: Symbol, states: list[int]) -> list[int]:
        """Add `symbol` after `states`, and return the states in which it can end."""
        match symbol:
            case NonTerminal(name):
                return self._read(self._sets.options[name], states)
            case Group(options):
                self._consumes_first &= not self._sets.first(Group(options[:-1]))[1]
                ends = (reduce(lambda at, part: self._read(part, at), option, states) for option in options)
                return list(dict.fromkeys(state for end in ends for state in end))
            case Repeat():
                return self._repeat(symbol, states)
        for chars in symbol.text if isinstance(symbol, Literal) else [symbol]:
            for state in states:
                self.moves[state].append(len(self.masks))
            states = [len(self.masks)]
            self.masks.append(self._sets.alphabet.mask(chars))
            self.moves.append([])
        return states

    def _repeat(self, repeat: Repeat, states: list[int]) -> list[int]:
        self._consumes_first &= not self._sets.first(repeat.item)[1]
        ends = [] if repeat.least else list(states)
        for count in range(1, 1 + (max(1, repeat.least) if repeat.most is None else repeat.most)):
            entry, known, fresh = states[0], len(self.moves[states[0]]), len(self.masks)
            states = self._read(repeat.item, states)
            ends += states if count >= repeat.least else []
        if repeat.most is None:
            again = self.moves[entry][known:]
            for state in (state for state in states if state >= fresh):
                self.moves[state] += again
        return list(dict.fromkeys(ends))

    def next_chars(self, state: int) -> int:
        return union(self.masks[target] for target in self.moves[state])

    def is_greedy_token(self, follow: int) -> bool:
        """True if a backtracking matcher finds, in linear time, the only match that `follow` can come after."""
        certain = all(
            sum(self.masks[target] for target in targets) == self.next_chars(state)
            for state, targets in enumerate(self.moves)
        )
        return (
            certain and self._consumes_first and not any(self.next_chars(end) & follow for end in self.ends)
        )

    def overruns(self, other: "Automaton", follow: int) -> bool:
        """True if this can read a match of `other`, and go on into `follow`, the text after that match."""
        if not self.first_chars & other.first_chars:
            return False
        seen, pending = set(), {(0, 0)}
        while pending:
            seen |= pending
            pending = {
                (mine, theirs)
                for here, there in pending
                for mine in self.moves[here]
                for theirs in other.moves[there]
                if self.masks[mine] & other.masks[theirs]
            } - seen
            if any(theirs in other.ends and self.next_chars(mine) & follow for mine, theirs in pending):
                return True
        return False


def overrunning(tokens: dict[Symbol, int], sets: FirstFollow) -> set[Symbol]:
    """Of `tokens`, each with what can follow it, those that a lexer with no way back could read too far."""
    machines = {token: Automaton(token, sets) for token in tokens}
    literals = {token.text: follow for token, follow in tokens.items() if isinstance(token, Literal)}
    patterns = [token for token in tokens if not isinstance(token, Literal)]
    found = set()
    for token, machine in machines.items():
        # Literals meet each other by look-up, since a vocabulary can hold thousands.
        text = token.text if isinstance(token, Literal) else ""
        if any(
            literals.get(text[:at], 0) & sets.alphabet.mask(text[at]) for at in range(1, len(text))
        ) or any(
            machine.overruns(machines[other], tokens[other]) for other in (patterns if text else tokens)
        ):
            found.add(token)
    return found
