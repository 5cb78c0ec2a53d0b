"""A user's rules as a hypothesis to go on from."""

from gramloom.grammar.model import Body, Grammar, Group, NonTerminal, Repeat, Symbol, walk
from gramloom.induction.active.hypothesis import Context, Hypothesis, Phrase, Slot
from gramloom.induction.active.trimming import trim
from gramloom.induction.decomposition.alphabet import is_one_of


class Loader:
    def __init__(self, grammar: Grammar, hypothesis: Hypothesis) -> None:
        self._grammar, self._hypothesis = grammar, hypothesis
        self._tokens = dict(zip(hypothesis.alphabet.symbols, hypothesis.phrases))
        self._sequences: dict[Body, Phrase] = {}
        self._unfilled: list[tuple[Slot, Symbol]] = []
        self._nullable: set[str] = set()
        while (
            fresh := {r.head for r in grammar.rules if all(map(self._is_nullable, r.body))} - self._nullable
        ):
            self._nullable |= fresh

    def load(self) -> dict[str, frozenset[Phrase]]:
        """Returns the phrases that each of the user's names stands for."""
        hypothesis, start = self._hypothesis, NonTerminal(self._grammar.start)
        bodies = [rule.body for rule in self._grammar.alternatives[start.name]]
        used = any(start in walk(rule.body) for rule in self._grammar.rules)
        body = bodies[0] if len(bodies) == 1 and bodies[0] and not used else (start,)
        hypothesis.set_slots(hypothesis.root, [])
        self._add_slots(hypothesis.root, body)
        for slot, symbol in self._unfilled:
            for member in self._phrases(symbol):
                hypothesis.allow(slot, member)
        for rule in self._grammar.rules:
            if not rule.weight and len(rule.body) == 1 and rule.body[0] in self._tokens:
                self._tokens[rule.body[0]].lenient = True
        trim(hypothesis)
        self._describe()
        names = (name for name in self._grammar.alternatives if name != start.name or body == (start,))
        return {name: frozenset(self._phrases(NonTerminal(name), make=False)) for name in names}

    def _describe(self) -> None:
        """Tell open slots from closed ones, and leave alone what the user has left out of each."""
        hypothesis, alphabet = self._hypothesis, self._hypothesis.alphabet
        everything = (1 << len(hypothesis.phrases)) - 1
        for phrase in hypothesis.compounds():
            phrase.example, phrase.open = phrase.text, alphabet.is_open(phrase.text)
        for slot in hypothesis.slots():
            members = hypothesis.members(slot)
            slot.open = any(member.open for member in members) or slot.owner is hypothesis.root
            slot.clause = (
                slot.optional
                and bool(slot.index)
                and all(m.text[0] not in alphabet.values and not hypothesis.accepts(m.text) for m in members)
                and not is_one_of(slot.owner.slots[slot.index - 1].filler, alphabet.brackets)
            )
            slot.needless, slot.given = everything, bool(members)

    def _is_nullable(self, symbol: Symbol) -> bool:
        if isinstance(symbol, Repeat):
            return not symbol.least or self._is_nullable(symbol.item)
        if isinstance(symbol, Group):
            return any(all(map(self._is_nullable, option)) for option in symbol.options)
        return isinstance(symbol, NonTerminal) and symbol.name in self._nullable

    def _phrases(self, symbol: Symbol, make: bool = True) -> list[Phrase]:
        """Those that derive what the symbol does, but for the empty sentence."""
        found: dict[Phrase, None] = {}
        pending: list[Body] = [(symbol,)]
        seen: set[Body] = set()
        for body in pending:
            if body in seen or not body:
                continue
            seen.add(body)
            only = body[0] if len(body) == 1 else None
            if isinstance(only, NonTerminal) and only.name in self._grammar.alternatives:
                pending += (rule.body for rule in self._grammar.alternatives[only.name])
            elif isinstance(only, Group):
                pending += only.options
            elif only in self._tokens:
                found[self._tokens[only]] = None
            elif body in self._sequences:
                found[self._sequences[body]] = None
            elif make:
                found[phrase := self._hypothesis.new_phrase("", Context("", ""))] = None
                self._sequences[body] = phrase
                self._add_slots(phrase, body)
        return list(found)

    def _add_slots(self, phrase: Phrase, body: Body) -> None:
        for symbol in body:
            item, least, most = (
                (symbol.item, symbol.least, symbol.most) if isinstance(symbol, Repeat) else (symbol, 1, 1)
            )
            count = max(least, 1) if most is None else most
            for number in range(count):
                slot = self._hypothesis.insert_slot(phrase, len(phrase.slots), "", open=True)
                self._hypothesis.set_counts(
                    slot, number >= least or self._is_nullable(item), most is None and number == count - 1
                )
                self._unfilled.append((slot, item))
