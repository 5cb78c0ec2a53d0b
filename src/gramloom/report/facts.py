"""A grammar's analysis in words, for the terminal and the page alike."""

import math

from gramloom.grammar.analysis import analyse
from gramloom.grammar.model import Grammar, Lexer
from gramloom.grammar.notation import Notation, quote
from gramloom.induction.passive.typical import TYPICAL, without_typical
from gramloom.parsing.enumeration import shortest
from gramloom.phrasing import listed

_EXAMPLES, _LONGEST_EXAMPLE = 5, 200  # what a line or two can hold
_MOST_NAMES = 30  # a longer list is not read; `analyse` has it whole


def grammar_facts(whole: Grammar) -> dict[str, str]:
    """Of a grammar that was learned with rules for samples, the facts are about its language."""
    grammar = without_typical(whole, keep_samples=True)
    hidden = len(whole.rules) - len(grammar.rules)
    found, name = analyse(grammar), Notation().name
    unit = "tokens" if grammar.lexer else "words" if grammar.tokens == "words" else "characters"
    further = " or more" if found.longest == math.inf else f" to {_size(found.longest)}"
    lengths = _size(found.shortest) + (further if found.longest > found.shortest else "")
    reach = min(found.shortest + 30, _LONGEST_EXAMPLE)
    facts = {
        "start symbol": name(grammar.start),
        "size": f"non-terminals {found.nonterminals}, alternatives {found.alternatives}, "
        f"terminals {found.terminals}",
        "language": f"{'infinite' if found.longest == math.inf else 'finite'}; sentences have {lengths} {unit}",
        "lexer": _lexer_facts(grammar.lexer) if grammar.lexer else "",
        "for samples": f"{hidden:,} more alternatives; --start {TYPICAL} shows them" if hidden else "",
        "recursive": listed([*map(name, found.recursive)], _MOST_NAMES),
        "may be empty": listed([*map(name, found.nullable)], _MOST_NAMES),
        "unreachable": ", ".join(map(name, found.unreachable)),
        "shortest": "  ".join(map(quote, shortest(grammar, _EXAMPLES, reach)))
        if found.shortest <= reach
        else "",
    }
    return {title: value for title, value in facts.items() if value}


def _lexer_facts(lexer: Lexer) -> str:
    skipped = dict.fromkeys(Notation().name(rule.name) for rule in lexer.rules if rule.role == "skip")
    return f"{lexer.layout} layout; skips {', '.join(skipped) or 'nothing'}"


def _size(count: float) -> str:
    return f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"
