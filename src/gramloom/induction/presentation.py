"""From the search's rules to a grammar for people."""

from collections.abc import Callable, Sequence

from gramloom.grammar.model import Grammar, Literal, NonTerminal, Rule, Symbol, TokenMode
from gramloom.induction.brackets import Brackets
from gramloom.induction.output.algebra import Definitions
from gramloom.induction.output.finish import finish
from gramloom.induction.output.simplification import restructure
from gramloom.induction.rules import START, Rules, StateRules, bodies_by_head, is_terminal


def definitions(rules: Rules, terminal: Callable[[str], Symbol]) -> Definitions:
    bodies = bodies_by_head(sorted(rules, key=lambda rule: (rule[0] != START, -round(rules[rule], 3), rule)))

    def symbol(cell: str) -> Symbol:
        return terminal(cell) if is_terminal(cell) else NonTerminal(f"rule {ord(cell)}")

    return {f"rule {ord(head)}": [tuple(map(symbol, body)) for body in bodies[head]] for head in bodies}


def present(
    rules: Rules, token: Callable[[str], str], tokens: TokenMode, examples: Sequence[Sequence[str]]
) -> Grammar:
    """The same language as `rules`, whose terminals are characters or words."""
    if isinstance(rules, StateRules):
        return _automaton(rules, token, tokens)
    brackets = Brackets.found_in(examples, str).mapped(Literal)
    shaped = restructure(definitions(rules, lambda cell: Literal(token(cell))), brackets)
    return finish(shaped, tokens, examples, {})


def _automaton(rules: StateRules, token: Callable[[str], str], tokens: TokenMode) -> Grammar:
    """States are numbered in the order that a reader meets them."""
    bodies, states, shown = bodies_by_head(sorted(rules, key=lambda rule: (-rules[rule], rule))), [START], []
    names = {START: "S"}
    for state in states:
        total = sum(rules[state + body] for body in bodies[state])
        for body in bodies[state]:
            if body and body[-1] not in names:
                names[body[-1]] = f"q{len(states)}"
                states.append(body[-1])
            symbols = (Literal(token(s)) if is_terminal(s) else NonTerminal(names[s]) for s in body)
            shown.append(Rule(names[state], tuple(symbols), float(f"{rules[state + body] / total:.4g}")))
    return Grammar(tuple(shown), tokens=tokens)
