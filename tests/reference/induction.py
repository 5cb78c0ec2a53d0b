"""The learner's rules as ordinary grammars, so that the parser's own reference can judge them."""

from reference.grammars import all_strings, random_grammar

from gramloom import GramloomError, Grammar, Parser
from gramloom.grammar.model import Literal, NonTerminal, Rule
from gramloom.induction.corpus import Corpus
from gramloom.induction.rules import START, is_terminal

LETTERS = Corpus(["ab"])
TEXTS = all_strings(5)


def random_rules(seed):
    names = dict(zip("SABC", map(chr, range(4))))

    def spell(symbol):
        return names[symbol.name] if isinstance(symbol, NonTerminal) else LETTERS.spell(symbol.text)

    return {
        names[rule.head] + "".join(map(spell, rule.body)): rule.weight for rule in random_grammar(seed).rules
    }


def as_grammar(rules, corpus=LETTERS):
    def symbol(cell):
        return Literal(corpus.token(cell)) if is_terminal(cell) else NonTerminal(cell)

    return Grammar(
        [Rule(rule[0], tuple(map(symbol, rule[1:])), count) for rule, count in rules.items()], START
    )


def language(rules, corpus=LETTERS, texts=TEXTS):
    """The short strings that `rules` derive."""
    live = {}
    while more := {
        rule: 1.0
        for rule in rules
        if rule not in live and all(is_terminal(s) or any(r[0] == s for r in live) for s in rule[1:])
    }:
        live |= more
    try:
        parser = Parser(as_grammar(live, corpus))
    except GramloomError:
        return []
    return [text for text, verdict in zip(texts, parser.accepts_all(texts)) if verdict]
