"""Names that say what a rule holds."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from string import ascii_uppercase

from gramloom.grammar.model import Body, CharClass, Group, Literal, NonTerminal, Repeat, Symbol, walk
from gramloom.induction.output.algebra import Definitions, is_keyword, names_in, spread

_BRACKETED = {"()": "parens", "[]": "brackets", "{}": "braces", "<>": "tag"}
_NUMERALS = {"integer", "positive", "digits"}
_VALUES = {*_NUMERALS, "number", "string", "name", "text"}
_NUMERIC = re.compile(r"[-+.eE_0-9]*")
_OPERATOR = re.compile(r"[-+*/%^&|<>=!~\\]+|and|or")
GAP = "ws"


def names_for(rules: Definitions, hints: Mapping[str, str]) -> dict[str, str]:
    """A distinct name for each definition. `hints` has those known already. Letters serve where nothing fits."""
    namer = _Namer(rules, hints)
    names: dict[str, str] = {}
    taken: set[str] = set()
    letters = _letters()
    for name in rules:
        stem = namer.stem(name) or (next(letters) if not hints else "item")
        if (
            hints
            and not names
            and not any(name in names_in(body) for bodies in rules.values() for body in bodies)
        ) or (not names and stem in ("symbol", "word", "letter", "item", "comparison")):
            stem = "start"
        names[name] = next(n for n in (f"{stem}{k}" if k > 1 else stem for k in count(1)) if n not in taken)
        taken.add(names[name])
    return names


def _letters() -> Iterator[str]:
    yield "S"
    for lap in count():
        yield from (f"{letter}{lap or ''}" for letter in ascii_uppercase if letter != "S")


def is_number(body: Body, rules: Definitions, hints: Mapping[str, str]) -> bool:
    """Whether `body` holds a token of digits, and nothing but what numerals hold."""
    digits, bodies, seen = False, [body], set()
    for symbol in (symbol for each in bodies for symbol in walk(each)):
        if not isinstance(symbol, NonTerminal):
            if not _NUMERIC.fullmatch(_characters(symbol)):
                return False
        elif symbol.name in hints:
            if not (digits := hints[symbol.name] in _NUMERALS):
                return False
        elif symbol not in seen:
            seen.add(symbol)
            bodies += rules[symbol.name]
    return digits


def _characters(symbol: Symbol) -> str:
    if isinstance(symbol, CharClass):
        return "".join(symbol) if len(symbol) < 200 else "\ufffd"
    return symbol.text if isinstance(symbol, Literal) else ""


def _word(text: str) -> str:
    return "_".join(re.findall(r"[^\W\d_]{2,}", text.lower())[:2])[:24]


class _Namer:
    def __init__(self, rules: Definitions, hints: Mapping[str, str]) -> None:
        self.rules, self.hints, self.stems = rules, hints, dict(hints)
        # Letters and digits on their own, as in a formal language, suggest nothing.
        texts = {_characters(s) for bodies in rules.values() for body in bodies for s in walk(body)}
        self.formal = not hints and all(text.replace(" ", "").isalnum() or not text for text in texts)

    def stem(self, name: str) -> str:
        if name not in self.stems:
            self.stems[name] = ""
            bodies = [self._without_gaps(body) for body in self.rules[name]]
            if not self.formal:
                self.stems[name] = self._of_body(bodies[0]) if len(bodies) == 1 else self._of_choice(bodies)
        return self.stems[name]

    def _without_gaps(self, body: Body) -> Body:
        def is_gap(symbol: Symbol) -> bool:
            inner = symbol.item if isinstance(symbol, Repeat) else symbol
            if isinstance(inner, NonTerminal):
                return self.hints.get(inner.name) == GAP
            return _characters(inner).isspace()

        return tuple(symbol for symbol in body if not is_gap(symbol))

    def _texts(self, symbol: Symbol) -> list[str]:
        """The literals that `symbol` is a choice between, if that is all that it is."""
        if isinstance(symbol, Literal):
            return [symbol.text.strip()]
        if isinstance(symbol, CharClass):
            return list(_characters(symbol))
        if isinstance(symbol, Repeat):
            return []
        options = symbol.options if isinstance(symbol, Group) else self.rules[symbol.name]
        if any(len(option) != 1 or isinstance(option[0], NonTerminal) for option in options):
            return []
        return [text for option in options for text in self._texts(option[0])]

    def _is_operator(self, symbol: Symbol) -> bool:
        return bool(texts := self._texts(symbol)) and all(map(_OPERATOR.fullmatch, texts))

    def _of_body(self, body: Body) -> str:
        if not body:
            return ""
        if is_number(body, self.rules, self.hints):
            return "number"
        first, last = body[0], body[-1]
        if isinstance(last, Repeat) and (item := self._without_gaps(spread(last.item))):
            if len(item) == 2 and len(body) == 2 and self._is_operator(item[0]):
                compares = set("".join(self._texts(item[0]))) <= set("<>=!")
                return "comparison" if compares else "expr"
            if last.most is None and body[:-1] in ((), item[-1:]) and isinstance(item[-1], NonTerminal):
                return (self.stem(item[-1].name) or "item").removesuffix("_list") + "_list"
        ends = _characters(first).strip()[:1] + _characters(last).strip()[-1:]
        if ends in _BRACKETED:
            return _BRACKETED[ends]
        if isinstance(first, Literal) and first.text[0].isalpha() and (word := _word(first.text)):
            return word + "_stmt" * (len(body) > 1)
        texts = [text for symbol in body for text in self._texts(symbol)]
        if len(body) == 1:
            return self.stem(first.name) if isinstance(first, NonTerminal) else self._of_texts(texts)
        if ends[-1:] == ")":
            return "call"
        if any(text.strip("\"' ") in (":", "=") for text in texts):
            return "assignment" if ends[-1:] == ";" else "pair"
        if any(text in ("==", "<", "<=") for text in texts):
            return "comparison"
        return "expr" if "expr" in map(self.stem, names_in(body)) else ""

    def _of_choice(self, bodies: list[Body]) -> str:
        if is_number((Group(tuple(bodies)),), self.rules, self.hints):
            return "number"
        if all(len(body) == 1 and self._texts(body[0]) for body in bodies):
            return self._of_texts([text for body in bodies for text in self._texts(body[0])])
        leaves = [s for body in bodies for s in walk(body) if not isinstance(s, Group | Repeat)]
        if all(_OPERATOR.fullmatch(_characters(symbol).strip()) for symbol in leaves):
            return "operator"
        stems = [self._of_body(body) for body in bodies]
        used = {self.stem(name) for body in bodies for name in names_in(body)}
        if set(stems) == {"tag"}:
            return "element"
        if any(stem.endswith("_stmt") or stem == "assignment" for stem in stems):
            return "stmt"
        if any(is_keyword(body[0]) and len(body) > 1 for body in bodies if body):
            return "stmt"
        if "parens" in stems or "call" in stems:
            return "term"
        if "comparison" in stems:
            return "condition"
        if _VALUES & {*stems, *used}:
            return "value"
        return stems[0] if len(set(stems)) == 1 else "item" * bool(self.hints)

    @staticmethod
    def _of_texts(texts: list[str]) -> str:
        if not texts:
            return ""
        if all(map(_OPERATOR.fullmatch, texts)):
            return "operator"
        if all(text.isdigit() for text in texts):
            return "digit" if max(map(len, texts)) == 1 else "number"
        if all(len(text) == 1 for text in texts):
            return "letter" if all(text.isalpha() for text in texts) else "symbol"
        words = list(map(_word, texts))
        return "_or_".join(words) if len(words) <= 2 and all(words) else "word" if any(words) else "symbol"
