"""Examples with no separators as sentences, with a token for each class of units, and the way back to a text."""

from collections.abc import Sequence
from string import punctuation

from gramloom.grammar.model import Literal, NonTerminal
from gramloom.induction.decomposition.alphabet import Alphabet
from gramloom.induction.lexing.characters.classes import BEYOND_ASCII, Classes, Members
from gramloom.induction.lexing.characters.units import Splitter, Unit
from gramloom.induction.lexing.conventions import culprits
from gramloom.induction.oracles.asking import Oracle

_MARKS = frozenset(punctuation)


class Characters:
    """Token `chr(n)` stands for the units `members[n]`. `sentences` has one for each text whose units are known."""

    def __init__(self, splitter: Splitter, classes: Classes, texts: Sequence[str]) -> None:
        self.splitter, self.classes = splitter, classes
        self.members = [part for each in dict.fromkeys(classes.of.values()) for part in self._parts(each)]
        self._tokens = {unit: chr(number) for number, members in enumerate(self.members) for unit in members}
        self._spellings = list(map(_spellings, self.members))
        self._plain = {opener: self._tokens[members[0]] for opener, members in classes.plain.items()}
        self.alphabet = self._alphabet()
        for unit in [*classes.also_plain, *classes.references]:
            self._tokens.setdefault(unit, self._plain[unit.opener])
        self.line_breaks: set[str] = set()
        self.sentences = {text: found for text in texts if (found := self.sentence(text)) is not None}

    def _parts(self, members: Members) -> list[Members]:
        """Each special mark gets a token of its own: `*` and `+` are alike in most examples, but not after a `*`."""
        classes = self.classes
        if members[0] in classes.references:
            return []
        if members[0] in classes.also_plain or members in classes.plain.values():
            return [members]
        marks = [unit for unit in members if unit.text in _MARKS and unit in classes.seen]
        others = tuple(unit for unit in members if unit not in marks)
        return [*((mark,) for mark in marks), *([others] if others else [])]

    def sentence(self, text: str) -> str | None:
        tokens = [self._tokens.get(self.classes.kind(unit), "") for unit in self.splitter.split(text)]
        return "".join(tokens) if all(tokens) else None

    def simplify(self, oracle: Oracle) -> None:
        """Read each unit that may be plain as plain, wherever its example stays valid so."""
        for text, sentence in self.sentences.items():
            self.sentences[text] = self._simplified(sentence, oracle)

    def _simplified(self, sentence: str, oracle: Oracle) -> str:
        soft = self.alphabet.soft

        def plain(places: Sequence[int]) -> str:
            return "".join(soft[token] if at in places else token for at, token in enumerate(sentence))

        def is_valid(places: Sequence[int]) -> bool:
            return self.is_meant(edited := plain(places)) and oracle.accepts(self.query(edited))

        places = [at for at, token in enumerate(sentence) if token in soft]
        needed = culprits(places, is_valid)
        free = [at for at in places if at not in needed]
        return plain(free) if free and is_valid(free) else sentence

    def query(self, sentence: str) -> str:
        return "".join(unit.text for unit in self._units(sentence))

    def is_meant(self, sentence: str) -> bool:
        """Whether its text splits into the same units."""
        return self.splitter.join(self._units(sentence)) is not None

    def _units(self, sentence: str) -> list[Unit]:
        spellings = (self._spellings[ord(token)] for token in sentence)
        return [units[at % len(units)] for at, units in enumerate(spellings)]

    def _alphabet(self) -> Alphabet:
        splitter, tokens = self.splitter, self._tokens
        pairs = [(Unit(opener), Unit(closer)) for opener, closer in splitter.brackets.items()]
        pairs += [(Unit(opener), Unit(closer, opener, True)) for opener, closer in splitter.spans.items()]
        pairs = [pair for pair in pairs if pair[0] in tokens and pair[1] in tokens]
        openers = "".join(tokens[opener] for opener, _ in pairs)
        leaders = [members[0] for members in self.members]
        inner = [unit for unit in leaders if not splitter.is_bracket(unit)]
        # A closing quote needs a symbol that is not the opening one's.
        named = {*inner, *(closer for opener, closer in pairs if opener.text == closer.text)}
        return Alphabet(
            tuple(
                NonTerminal(f"class {n}") if u in named else Literal(u.text) for n, u in enumerate(leaders)
            ),
            soft={
                tokens[unit]: self._plain[unit.opener] for unit in self.classes.also_plain if unit in tokens
            },
            openers=openers,
            closers="".join(tokens[closer] for _, closer in pairs),
            brackets=openers,
            kin=tuple("".join(tokens[u] for u in inner if u.opener == opener) for opener in self._plain),
        )


def _spellings(members: Members) -> Members:
    """The members that queries use in turn. Letters differ from place to place, since names may have to.

    Otherwise one beyond ASCII is best, as it has no second meaning such as the `a` of `(?a:` has.
    """
    if all(unit.text.isalpha() for unit in members):
        return members
    return (next((unit for unit in members if unit.text.endswith(BEYOND_ASCII)), members[0]),)
