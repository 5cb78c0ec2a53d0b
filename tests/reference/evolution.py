"""Slow and plain versions of what evolution's kernels do."""

import math

from gramloom import functions
from gramloom.grammar.model import NonTerminal


def map_codons(grammar, codons, wraps, codon_for_single=False):
    """GE's leftmost derivation, or None if the codons run out."""
    supply, pending, text = iter(list(codons) * (wraps + 1)), [NonTerminal(grammar.start)], ""
    while pending:
        symbol = pending.pop(0)
        if isinstance(symbol, NonTerminal):
            rules = grammar.alternatives[symbol.name]
            codon = next(supply, None) if len(rules) > 1 or codon_for_single else 0
            if codon is None:
                return None
            pending[:0] = rules[codon % len(rules)].body
        else:
            text += symbol.text
    return text


def python_values(text, columns, **extra):
    """What Python makes of `text` on each row."""
    code, names = (
        compile(text, "<program>", "eval"),
        {name: getattr(functions, name) for name in functions.__all__},
    )
    rows = [dict(zip(columns, cells)) for cells in zip(*(list(column) for column in columns.values()))]
    rows = [
        {name: getattr(cell, "item", lambda cell=cell: cell)() for name, cell in row.items()} for row in rows
    ]
    return [eval(code, {**names, "x": row, **extra, **row}) for row in rows]


def rrse(predictions, target):
    mean = sum(target) / len(target)
    return math.sqrt(
        sum((p - y) * (p - y) for p, y in zip(predictions, target)) / sum((y - mean) ** 2 for y in target)
    )


def food_left(text, trail, steps):
    """Runs an ant's program as Python."""
    food = {(row, column) for row, cells in enumerate(trail) for column, cell in enumerate(cells) if cell}
    ant = {"at": (0, 0), "facing": (0, 1), "steps": steps}

    def ahead():
        return tuple((a + b) % len(trail) for a, b in zip(ant["at"], ant["facing"]))

    def action(change):
        def act():
            if ant["steps"]:
                ant.update(change(*ant["facing"]), steps=ant["steps"] - 1)
                food.discard(ant["at"])

        return act

    calls = {
        "move": action(lambda down, across: {"at": ahead()}),
        "left": action(lambda down, across: {"facing": (-across, down)}),
        "right": action(lambda down, across: {"facing": (across, -down)}),
        "food_ahead": lambda: ahead() in food,
    }
    code = compile(text, "<ant>", "eval")
    while ant["steps"]:
        eval(code, calls)
    return len(food)
