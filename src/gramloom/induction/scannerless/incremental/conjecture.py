"""The learner's conjecture: its grammar so far, with the short sentences that exercise each rule."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import compress, product

from gramloom.errors import LimitError
from gramloom.grammar.model import Grammar, Literal
from gramloom.grammar.plain import productive
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.output.finish import as_grammar
from gramloom.induction.output.simplification import reachable
from gramloom.induction.presentation import definitions
from gramloom.induction.rules import (
    START,
    bodies_by_head,
    fresh_nonterminals,
    is_terminal,
    nonterminals_in,
    shortest_first,
)
from gramloom.induction.scannerless.incremental.partial_parses import PartialParses
from gramloom.parsing.parser import Parser

Context = tuple[str, str]

_SHORT = 24  # below this length, a parse in Python is quicker than building a parser


class Conjecture:
    """Rules as `rules.py` spells them, none of them empty. No body holds the start symbol."""

    def __init__(self, rules: Iterable[str] = ()) -> None:
        self.rules = dict.fromkeys(rules)
        self.bodies = bodies_by_head(self.rules)

    @classmethod
    def of(cls, rules: Collection[str]) -> "Conjecture":
        """The search's rules in this form. The empty string is lost."""
        if not rules:
            return cls()
        inner = chr(max(ord(symbol) for symbol in set("".join(rules)) if not is_terminal(symbol)) + 1)
        spelled = [START + inner, *(rule.replace(START, inner) for rule in rules)]
        nullable = productive([(rule[0], rule[1:]) for rule in spelled])
        ways = (
            (rule[0], product(*([s, ""] if s in nullable else [s] for s in rule[1:]))) for rule in spelled
        )
        return cls.of_useful(head + body for head, bodies in ways for body in map("".join, bodies) if body)

    @classmethod
    def of_useful(cls, rules: Iterable[str]) -> "Conjecture":
        """Without the rules that no sentence can use."""
        conjecture = cls(rules)
        useful = (
            rule
            for rule in conjecture.rules
            if all(s in conjecture.shortest for _, s in nonterminals_in(rule))
        )
        return cls(useful).trimmed()

    def edited(self, removed: Iterable[str], added: Iterable[str]) -> "Conjecture":
        gone = set(removed)
        return Conjecture([*(rule for rule in self.rules if rule not in gone), *added])

    @cached_property
    def grammar(self) -> Grammar:
        return as_grammar(reachable(definitions(dict.fromkeys(self.rules, 1.0), Literal)))

    @cached_property
    def parser(self) -> Parser:
        """A rule like `A ::= A "," A` takes cubic time on a list, so here it groups to the left."""
        joins = {rule for rule in self.rules if len(rule) > 2 and rule[0] == rule[1] == rule[-1]}
        operands = dict(zip(sorted({rule[0] for rule in joins}), fresh_nonterminals("".join(self.rules))))
        rules = [head + operand for head, operand in operands.items()]
        for rule in self.rules:
            head = operands.get(rule[0], rule[0])
            rules.append(rule[:-1] + head if rule in joins else head + rule[1:])
        return bounded_parser(Conjecture(rules).grammar)

    def accepts(self, text: str) -> bool:
        if not text or START not in self.shortest:
            return False
        if len(text) > _SHORT or "parser" in vars(self):
            try:
                return self.parser.accepts(text)
            except LimitError:
                return False  # no use as it stands, and the finished grammar is checked again
        return PartialParses(self.rules, text).derives(START)

    def accepted(self, texts: Sequence[str]) -> list[str]:
        if len(texts) >= 10 and START in self.shortest:
            with suppress(LimitError):
                return list(compress(texts, self.parser.accepts_all(texts, jobs=1)))
        return list(filter(self.accepts, texts))

    def missed(self, texts: Iterable[str]) -> list[str]:
        """Those that it does not derive: distinct, and shortest first."""
        distinct = shortest_first(texts)
        parsed = set(self.accepted(distinct))
        return [text for text in distinct if text not in parsed]

    @cached_property
    def shortest(self) -> dict[str, str]:
        """A shortest string of each non-terminal."""
        found: dict[str, str] = {}
        changed = True
        while changed:
            changed = False
            for rule in self.rules:
                if all(symbol in found for _, symbol in nonterminals_in(rule[1:])):
                    text = "".join(found.get(symbol, symbol) for symbol in rule[1:])
                    if rule[0] not in found or len(text) < len(found[rule[0]]):
                        found[rule[0]], changed = text, True
        return found

    def spell(self, symbols: str) -> str:
        return "".join(self.shortest.get(symbol, symbol) for symbol in symbols)

    @cached_property
    def contexts(self) -> dict[str, Context]:
        """A shortest pair of strings that make a sentence around each non-terminal."""
        found, agenda = {START: ("", "")}, [START]
        for head in agenda:
            for body in self.bodies.get(head, ()):
                for place, symbol in nonterminals_in(body):
                    context = self._around(found[head], body, place)
                    if symbol not in found or _size(context) < _size(found[symbol]):
                        found[symbol] = context
                        agenda.append(symbol)
        return found

    def _around(self, outer: Context, body: str, place: int) -> Context:
        return outer[0] + self.spell(body[:place]), self.spell(body[place + 1 :]) + outer[1]

    def below(self, symbol: str) -> list[str]:
        """`symbol`, and the non-terminals that it derives on their own."""
        found = [symbol]
        for head in found:
            found += (
                b for b in self.bodies.get(head, ()) if len(b) == 1 and not is_terminal(b) and b not in found
            )
        return found

    def variants(self, symbol: str) -> list[str]:
        """A short string for each thing that `symbol` can be."""
        if is_terminal(symbol):
            return [symbol]
        bodies = (body for head in self.below(symbol) for body in self.bodies[head])
        return list(dict.fromkeys(map(self.spell, bodies)))

    def sites(self, symbol: str) -> list[Context]:
        """A short context for each place where `symbol` can stand, shortest first."""
        above = {head for head in self.bodies if symbol in self.below(head)}
        found = [
            self._around(self.contexts[rule[0]], rule[1:], place)
            for rule in self.rules
            for place, used in nonterminals_in(rule[1:])
            if used in above and rule[0] in self.contexts
        ]
        return sorted(dict.fromkeys([self.contexts[symbol], *found]), key=_size)

    def spans_of(self, rule: str) -> PartialParses:
        """How the other rules parse this one's body."""
        return PartialParses((other for other in self.rules if other != rule), rule[1:])

    def uses(self, symbol: str) -> list[tuple[str, int]]:
        """Each rule whose body holds `symbol`, and its place in the rule."""
        return [
            (rule, at)
            for rule in self.rules
            if symbol in rule
            for at in range(1, len(rule))
            if rule[at] == symbol
        ]

    def above(self, symbol: str) -> set[str]:
        """The non-terminals whose derivations can hold `symbol`."""
        found = [symbol]
        for inner in found:
            found += dict.fromkeys(
                rule[0] for rule in self.rules if inner in rule[1:] and rule[0] not in found
            )
        return set(found)

    def trimmed(self) -> "Conjecture":
        """Without unreachable rules, and with non-terminals that derive each other made one."""
        names = {ord(head): min(o for o in self.below(head) if head in self.below(o)) for head in self.bodies}
        rules = (rule.translate(names) for rule in self.rules if rule[0] in self.contexts)
        return Conjecture(rule for rule in rules if rule[1:] != rule[0])


def _size(context: Context) -> int:
    return len(context[0]) + len(context[1])
