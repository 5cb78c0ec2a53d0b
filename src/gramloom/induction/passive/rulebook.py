"""The rules of the language as they are written: those of expressions, and alternatives for a set of items."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise

from gramloom.grammar.model import Body, Literal, NonTerminal
from gramloom.grammar.rewriting import Names
from gramloom.induction.output.algebra import (
    Definitions,
    choice,
    names_in,
    options_of,
    repeat,
    rewrite,
    size,
    substitute,
)
from gramloom.induction.output.simplification import reachable
from gramloom.induction.passive.expressions import (
    ASSIGNMENTS,
    ATOM,
    BLOCK,
    JOINED_STRINGS,
    LIST,
    OPERATION,
    POSTFIX,
    SLOT,
    Form,
    Part,
    Phrases,
    is_group,
)
from gramloom.induction.passive.local_automata import local_expression
from gramloom.induction.passive.statements import Signature, class_of, signature
from gramloom.induction.passive.token_trees import ELEMENT, EMPTY_ELEMENT, FILE, INDENTED, NAME, symbol

SURPRISE = 12  # uses that were to be expected, where none is seen: then the gap is taken for a rule

_LONGEST_RUN = 3  # of expressions side by side that are told apart, as subject, predicate and object are
_GROUP_NAMES = {
    ("( … )", ATOM): "parens",
    ("( … )", POSTFIX): "arguments",
    ("[ … ]", ATOM): "array",
    ("[ … ]", POSTFIX): "index",
    ("{ … }", ATOM): "object",
    ("{ … }", BLOCK): "block",
    (INDENTED, BLOCK): "block",
    (ELEMENT, BLOCK): "element",
    (EMPTY_ELEMENT, ""): "empty_element",
}
_BRACKET_NAMES = {"(": "parens", "[": "brackets", "{": "braces"}
_PARTS = ("_item", "_head", "_parens", "_braces", "_brackets")
_COMMA, _EXPRS = (Literal(","),), (NonTerminal("exprs"),)
_State = tuple[str, int]  # the last token or group, and how many expressions have come since


class Rulebook:
    """`names` has the rule of each kind of group, which starts with no alternative."""

    def __init__(self, phrases: Phrases, check: Callable[[], None]) -> None:
        self._check = check
        self._has_operators = bool(phrases.infixes or phrases.prefixes)
        self._expr = "expr" if self._has_operators or phrases.postfixes else "value"
        self._primary = "primary" if self._has_operators else self._expr
        self.rules: Definitions = {
            name: [] for name in ("file", self._expr, self._primary, "exprs", "assign")
        }
        self.names: dict[str, str] = {}
        self._outermost, assignments = Counter[Form | str](), Counter[str]()
        for kind, levels in sorted(phrases.levels.items(), key=lambda item: -len(item[1])):
            key, role = kind.split("\0")
            plain = _BRACKET_NAMES.get(key[0], f"{key.split()[0].lower()}_block")
            name = _GROUP_NAMES.get((key, role), plain if role in ("", BLOCK) else f"{role.lower()}_{plain}")
            self.names[kind] = "file" if key == FILE else self.define(name)[0]
            for _, parts in levels:
                self._outermost.update(form for part in parts for form in part.forms)
                assignments.update(part.key for part in parts if part.key in ASSIGNMENTS)
        if "+=" in assignments:
            guesses = (f"{form[0]}=" for form in phrases.infixes if form)
            assignments.update({key: 0 for key in guesses if key in ASSIGNMENTS})
        self.rules["assign"] += (self.body([key]) for key, _ in assignments.most_common())
        self._write_expressions(phrases)

    def define(self, name: str) -> tuple[str, list[Body]]:
        """A new rule, with a number after its name if that is taken."""
        name = Names(self.rules).new(name)
        return name, self.rules.setdefault(name, [])

    def named(self, name: str, bodies: Iterable[Body]) -> Body:
        """A reference to a new rule, or nothing if there is no alternative."""
        name, found = self.define(name)
        found += bodies
        return (NonTerminal(name),) if found else ()

    def body(self, form: Iterable[str]) -> Body:
        if form == JOINED_STRINGS:
            return repeat((symbol(JOINED_STRINGS[0]),), 1)
        names = self.names | {SLOT: self._expr, LIST: "exprs"}
        return tuple(NonTerminal(names[key]) if key in names else symbol(key) for key in form)

    def _write_expressions(self, phrases: Phrases) -> None:
        def bodies(forms: Counter[Form]) -> list[Body]:
            covered = JOINED_STRINGS[:1] if JOINED_STRINGS in forms else None
            return [self.body(form) for form, _ in forms.most_common() if form != covered]

        expr, primary = NonTerminal(self._expr), NonTerminal(self._primary)
        self.rules[self._primary] += bodies(phrases.atoms) + [
            (primary, *b) for b in bodies(phrases.postfixes)
        ]
        self.rules["exprs"].append((expr, *repeat((*_COMMA, expr))))
        if self._has_operators:
            operand = self.named(
                "operand", [(*repeat(self.named("prefix", bodies(phrases.prefixes))), primary)]
            )
            operator = self.named("operator", bodies(phrases.infixes))
            self.rules[self._expr].append(operand + repeat(operator and operator + operand))

    def alternatives(self, items: Sequence[Sequence[Part]], name: str, any_value: bool = False) -> list[Body]:
        """A local automaton for each family of items. With `any_value`, an element or a key's value may be any."""
        found: list[Body] = []
        kin = _substitutable(map(_path, items))
        for family in _families(items):
            family += _shortened(family)
            paths = [tuple((kin.get(key, [key])[0], run) for key, run in _path(parts)) for parts in family]
            runs = {a for path in paths for a, b in pairwise([*path, ("", 0)]) if a[1] > b[1]}
            lengths = Counter(key for key, _ in runs)
            any_number = any(run > _LONGEST_RUN or lengths[key] >= _LONGEST_RUN for key, run in runs)
            is_triple = any(run == _LONGEST_RUN for _, run in runs)  # whose values' kinds are a file's habit
            if any_number:
                paths = [tuple((key, min(run, 1)) for key, run in path) for path in paths]
            seen = defaultdict[_State, list[Part]](list)
            for path, parts in zip(paths, family):
                for state, part in zip(path, parts):
                    seen[state].append(part)
            labels: dict[_State, Body] = {}
            for (key, run), parts in seen.items():
                if not run and key in kin:
                    labels[key, run] = choice(self.body([word]) for word in kin[key])
                elif not run:
                    keys = {part.key for part in parts}
                    labels[key, run] = self.body(keys) if len(keys) == 1 else (NonTerminal("assign"),)
                elif any_number and any(other == key and length > 1 for other, length in runs):
                    labels[key, run] = _EXPRS
                else:
                    labels[key, run] = self._slot(
                        parts, is_triple or (any_value and (len(seen) == 1 or key == ":"))
                    )
            head = family[0][0].key.lower() if family[0] and family[0][0].key.isalpha() else name
            found += local_expression(
                dict.fromkeys(paths), labels, partial(self.define, f"{head}_rest"), self._check
            )
        return list(dict.fromkeys(found))

    def _slot(self, parts: Sequence[Part], any_value: bool) -> Body:
        """Any expression, or only the forms seen here where it is no chance that the others are missing."""
        forms = Counter(form for part in parts for form in part.forms)
        absent = 1 - sum(self._outermost[form] for form in forms) / self._outermost.total()
        literals = sum(form != (NAME,) and form[0] != POSTFIX and not is_group(form[0]) for form in forms)
        once = sum(uses == 1 for uses in forms.values())
        is_list = any(len(part.forms) > 1 for part in parts)
        most_literals = int(not self._has_operators)
        is_called = any(form[0] == POSTFIX and form[1].startswith("(") for form in forms)
        is_varied = OPERATION in forms or literals > most_literals or (is_called and (NAME,) in forms)
        is_varied |= (any_value and (NAME,) not in forms) or any(
            form[0].isalpha() for form in forms if form[0] != POSTFIX
        )
        if is_varied or forms.total() * absent < SURPRISE * (1 + once):
            return _EXPRS if is_list else (NonTerminal(self._expr),)
        postfixes = choice(self.body(form[1:]) for form, _ in forms.most_common() if form[0] == POSTFIX)
        options = [self.body(form) for form, _ in forms.most_common() if form[0] != POSTFIX]
        if postfixes:
            options.append((NonTerminal(self._primary), *postfixes))
        body = choice(options) if size(choice(options)) <= 2 else self.named("target", options)
        return body + repeat(_COMMA + body) if is_list else body

    def tidied(self) -> Definitions:
        """A rule that is one symbol, repeats another, or is a small part used once, is written where it is used."""
        rules = reachable(
            {
                name: [
                    option for body in bodies for option in options_of(rewrite(body, lambda each: (each,)))
                ]
                for name, bodies in self.rules.items()
            }
        )
        for name in reversed(list(rules)[1:]):
            bodies = rules[name]
            uses = sum(used == name for found in rules.values() for body in found for used in names_in(body))
            is_part = uses == 1 and (name.endswith(_PARTS) or name.startswith("simple"))
            twins = [(NonTerminal(other),) for other in rules if other != name and rules[other] == bodies]
            is_short = len(bodies) == 1 and (is_part or len(bodies[0]) == size(bodies[0]) == 1)
            if (found := bodies if is_short else twins) and name not in names_in(found[0]):
                del rules[name]
                rules = {head: [substitute(b, name, found[0]) for b in olds] for head, olds in rules.items()}
        return rules


def _path(parts: Sequence[Part]) -> tuple[_State, ...]:
    """Expressions at the start are told apart by what follows them."""
    path, key, run = [], " " + signature(parts)[-1], 0
    for part in parts:
        key, run = (key, run + 1) if part.key == SLOT else (class_of(part.key), 0)
        path.append((key, run))
    return tuple(path)


def _substitutable(paths: Iterable[Sequence[_State]]) -> dict[str, list[str]]:
    """Classes of modifiers: keywords that take no expression, and have stood between the same neighbours."""
    between, governing = defaultdict[tuple[_State, _State], set[str]](set), set[str]()
    for path in paths:
        governing.update(key for key, run in path if run)
        for before, (key, _), after in zip(path, path[1:], [*path[2:], ("", 0)]):
            if key.isalpha() and (after[0].isalpha() or before[0].isalpha()):
                between[before, after].add(key)
    classes: dict[str, list[str]] = {}
    for words in between.values():
        joined = sorted(words.union(*(classes.get(word, ()) for word in words)) - governing)
        classes |= dict.fromkeys(joined, joined) if len(joined) > 1 else {}
    return classes


def _shortened(family: Sequence[Sequence[Part]]) -> list[Sequence[Part]]:
    """Where a semicolon parts the items of a list, the list may end at any."""
    paths = [_path(parts) for parts in family]
    before = {a for path in paths for a, b in pairwise(path) if b == (";", 0)}
    if before.isdisjoint(path[-1] for path in paths if path):
        return []
    return [parts[:at] for parts in family for at, part in enumerate(parts) if at and part.key == ";"]


def _families(items: Iterable[Sequence[Part]]) -> list[list[Sequence[Part]]]:
    """Items go with those of a commoner signature that hold their first mark too, unless a keyword leads them."""
    by_signature = defaultdict[Signature, list[Sequence[Part]]](list)
    for parts in items:
        by_signature[signature(parts)].append(parts)
    families: list[tuple[set[str], list[Sequence[Part]]]] = []
    for own, alike in sorted(by_signature.items(), key=lambda item: -len(item[1])):
        led = len(own) == 1 and (own[0].isalpha() or own[0] == SLOT)
        keys = set() if led else {class_of(part.key) for parts in alike for part in parts} - {SLOT}
        for known, family in families:
            if keys and (own[-1] in known or signature(family[0])[-1] in keys):
                known |= keys
                family += alike
                break
        else:
            families.append((keys, alike))
    return [family for _, family in families]
