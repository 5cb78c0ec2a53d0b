"""GBNF, which constrains language models in llama.cpp and llguidance."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import replace

from gramloom.formats.grammars.syntax import rename, snake_case
from gramloom.grammar.first_follow import FirstFollow
from gramloom.grammar.glushkov import overrunning
from gramloom.grammar.left_recursion import without_left_recursion
from gramloom.grammar.model import (
    CharClass,
    Grammar,
    Group,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    sequence,
    walk,
)
from gramloom.grammar.notation import LINE_WIDTH, Notation, escape
from gramloom.grammar.repetitions import limit_counts
from gramloom.grammar.rewriting import Names, map_symbols, substitute, without_unreachable
from gramloom.grammar.symbols import choice
from gramloom.grammar.words_to_characters import spell_words

log = logging.getLogger(__name__)

_MAX_COUNT = 1_000  # llama.cpp stops at 2,000, to which all the counts inside a repeated group add up
_LARGEST_CHECKED = 10_000  # characters in a rule, when it is written out
_MOST_CHECKED = 20_000  # in all rules; checking compares each pair of characters
_MOST_COPIES = 10  # of a token; with fewer, a rule for its run saves little
_ESCAPE_RUN = re.compile(r"(\\x..)([0-9a-fA-F]+)|\\.")


def write_gbnf(grammar: Grammar) -> str:
    grammar = limit_counts(without_left_recursion(spell_words(grammar)), _MAX_COUNT)
    grammar = _with_counts_apart(_without_overruns(grammar))
    notation = _GbnfNotation(grammar)
    lines = []
    for head, rules in grammar.alternatives.items():
        options = dict.fromkeys(notation.body(rule.body) for rule in rules)
        start = f"{notation.name(head)} ::= "
        line = start + " | ".join(options)
        # A line may break after a bar, but not before one.
        lines.append(line if len(line) <= LINE_WIDTH else start + f" |\n{' ' * len(start)}".join(options))
    return "\n".join([*lines, ""])


def _without_overruns(grammar: Grammar) -> Grammar:
    """llguidance lexes literals, and rules that reach no recursion, greedily. Break up those that read too far."""
    given = grammar
    while True:
        sets = FirstFollow(grammar, _LARGEST_CHECKED)
        tokens: dict[Symbol, int] = defaultdict(int)
        for head, options in sets.options.items():
            if head == grammar.start or not sets.is_regular(NonTerminal(head)):
                for leaf, follow in sets.leaves(options, sets.follow[head]):
                    if sets.is_regular(leaf):
                        tokens[leaf] |= follow
        patterns = [token for token in tokens if not isinstance(token, Literal)]
        if len(patterns) > 1 and sum(sets.size(token)[0] for token in patterns) > _MOST_CHECKED:
            log.warning("the rules are too large to check; llguidance may read them too greedily")
            return given
        pieces = {token: _pieces(token, sets) for token in overrunning(tokens, sets)}
        if not pieces:
            for head in sorted(sets.oversized - {grammar.start}):
                log.warning("<%s> is too large to check; llguidance may read it too greedily", head)
            return grammar
        grammar = without_unreachable(substitute(_with_runs_named(grammar, pieces), pieces))


def _with_counts_apart(grammar: Grammar) -> Grammar:
    """Give a rule of its own to each repeated group that holds large counts."""
    names, rules = Names(grammar.alternatives), []

    def change(symbol: Symbol) -> Symbol:
        if not isinstance(symbol, Repeat):
            return symbol
        inner = sum(part.most or part.least for part in walk((symbol.item,)) if isinstance(part, Repeat))
        if inner * max(symbol.most or symbol.least, 1) <= _MAX_COUNT:
            return symbol
        rules.append(Rule(names.new("part"), (symbol.item,)))
        return replace(symbol, item=NonTerminal(rules[-1].head))

    changed = map_symbols(grammar, change)
    return replace(grammar, rules=(*changed.rules, *rules))


def _with_runs_named(grammar: Grammar, tokens: Container[Symbol]) -> Grammar:
    """Give a much used `token*`, such as white space, one recursive rule, so that the token is written out once."""
    runs = Counter(s for rule in grammar.rules for s in walk(rule.body) if isinstance(s, Repeat))
    names, rules, named = Names(grammar.alternatives), [], dict[Symbol, Symbol]()
    for run, uses in runs.items():
        if uses > _MOST_COPIES and run == Repeat(run.item) and run.item in tokens:
            named[run] = Repeat(NonTerminal(name := names.new("run")), 0, 1)
            rules.append(Rule(name, (run.item, named[run])))
    return replace(grammar, rules=(*substitute(grammar, named).rules, *rules))


def _pieces(token: Symbol, sets: FirstFollow) -> Symbol:
    if isinstance(token, NonTerminal):
        return choice(list(sets.options[token.name].options))
    return sequence(tuple(map(Literal, token.text))) if isinstance(token, Literal) else token


class _GbnfNotation(Notation):
    def __init__(self, grammar: Grammar) -> None:
        others = (name for name in grammar.alternatives if name != grammar.start)
        self.names = {grammar.start: "root"} | rename(others, snake_case, ["root", "start"])

    def name(self, name: str) -> str:
        return self.names[name].replace("_", "-")

    def literal(self, text: str) -> str:
        return '"' + "".join('\\"' if char == '"' else _escaped(char) for char in text) + '"'

    def repeat(self, repeat: Repeat) -> str:
        """llguidance drops the brackets of `(x+)?`, and then cannot read it."""
        item = repeat.item
        while isinstance(item, Group) and [*map(len, item.options)] == [1]:
            item = item.options[0][0]
        if not isinstance(item, Repeat):
            return super().repeat(repeat)
        if (item.least, item.most) == (1, None):
            return self.repeat(Repeat(item.item, repeat.least))
        return super().repeat(Repeat(Group(((item, Literal("")),)), repeat.least, repeat.most))

    def class_member(self, char: str) -> str:
        return f"\\x{ord(char):02x}" if char in "[]^-&~" else _escaped(char)

    def symbol(self, symbol: Symbol) -> str:
        """xgrammar reads all the hex digits after `\\x`, so one that follows such an escape is escaped too."""
        text = super().symbol(symbol)
        return (
            _ESCAPE_RUN.sub(_with_digits_escaped, text) if isinstance(symbol, Literal | CharClass) else text
        )


def _with_digits_escaped(found: re.Match[str]) -> str:
    return (found[1] + "".join(f"\\x{ord(digit):02x}" for digit in found[2])) if found[1] else found[0]


def _escaped(char: str) -> str:
    """llguidance misreads a long escape that starts with 0, so such characters stand as they are."""
    return escape(char) if ord(char) < 0x100 or 0x1000 <= ord(char) < 0x10000 else char
