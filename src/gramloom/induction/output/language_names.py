"""Names for the rules of a language, from what they hold and where they are used."""

import re
from collections import Counter
from collections.abc import Collection

from gramloom.grammar.model import Body, Group, Literal, NonTerminal, Repeat, Symbol, walk
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.active.network import Kind, Module
from gramloom.induction.output.algebra import is_keyword, names_in, spread
from gramloom.induction.output.rules import Rules

_MARKS = {
    ".": "member",
    "=": "assignment",
    ":": "colon",
    ",": "more",
    "*": "starred",
    "**": "double_starred",
    "...": "spread",
    "@": "decorated",
    "?": "conditional",
    "<": "element",
    "(": "parens",
    "[": "array",
    "{": "braces",
    ";": "end",
}
_TRAITS = {
    ",": "list",
    "=": "default",
    "*": "star",
    "**": "stars",
    ":": "typed",
    ".": "dotted",
    ":=": "named",
}
_VAGUE = ("colon", "part", "more", "mark", "item", "rest")  # stems that say too little alone
_LEVELS = ("atom", "primary", "operand", "operation", "condition")


class Namer:
    def __init__(self, hypothesis: Hypothesis, rules: Rules) -> None:
        self._hypothesis, self._alphabet = hypothesis, hypothesis.alphabet
        self._definitions, self._modules = rules.definitions, rules.modules
        self._users: dict[str, str] = {}
        for name, bodies in self._definitions.items():
            for used in (used for body in bodies for used in names_in(body) if used != name):
                self._users.setdefault(used, name)
        self._stems: dict[str, str] = {}

    def names(self, kept: Collection[str]) -> dict[str, str]:
        """A rule whose stem is taken is named after the rule that uses it too, and only then gets a number."""
        definitions = self._definitions
        uses = Counter(used for bodies in definitions.values() for body in bodies for used in names_in(body))
        start = next(iter(definitions))
        names = {name: name for name in kept if name in definitions}
        names.setdefault(start, "start")
        for name in sorted(definitions, key=lambda name: (name not in self._modules, -uses[name])):
            if name not in names:
                stem, place = self._stem(name), self._place(name)
                options = [stem] if not place or place in stem else [stem, f"{place}_{stem}"]
                options = options[-1:] if stem in _VAGUE else options
                options += ["literal"] * (stem == "atom" and not self._inner(name) & {"parens", "expr"})
                options += [f"{options[-1]}_{word}" for word in self._marks(name) if word not in options[-1]]
                options += [f"{options[0]}_{number}" for number in range(2, len(definitions) + 2)]
                names[name] = next(option for option in options if option not in names.values())
        return names

    def _marks(self, name: str) -> list[str]:
        """Words for the keywords and marks in it, which may tell it from a rule of the same stem."""
        symbols = (
            symbol for body in self._definitions[name] for symbol in walk(body) if isinstance(symbol, Literal)
        )
        words = (_word(symbol) or _TRAITS.get(symbol.text, "") for symbol in symbols)
        return list(dict.fromkeys(filter(None, words)))

    def _place(self, name: str) -> str:
        """The keyword before its first use, or else the stem of the rule that has that."""
        user = self._users.get(name, name)
        for body in self._definitions[user]:
            symbols = list(walk(body))
            if NonTerminal(name) in symbols:
                before = list(filter(is_keyword, symbols[: symbols.index(NonTerminal(name))]))
                if before and _word(before[-1]) not in ("not", "and", "or", "await"):
                    return _word(before[-1])
        owner = self._owner(name)
        if self._stem(user) in _VAGUE and (
            whole := next((n for n, m in self._modules.items() if m is owner), "")
        ):
            user = whole if whole in self._definitions else user
        return self._stem(user).split("_")[0]

    def _stem(self, name: str) -> str:
        if name not in self._definitions:
            return name.lower()
        if name not in self._stems:
            self._stems[name] = "part"  # for a rule that holds itself
            module = self._modules.get(name)
            self._stems[name] = (module and self._of_module(name, module)) or self._of_part(name)
        return self._stems[name]

    def _owner(self, name: str) -> Module | None:
        """The module that a rule is a part of."""
        seen = set()
        while name not in self._modules and name in self._users and name not in seen:
            seen.add(name)
            name = self._users[name]
        return self._modules.get(name)

    def _of_module(self, name: str, module: Module) -> str:
        hypothesis, alphabet = self._hypothesis, self._alphabet
        labels = [label for state in module.states for label in state.edges]
        texts = {alphabet.name(label if isinstance(label, str) else label.text[0]) for label in labels}
        if module.name or module.kind is Kind.ROOT:
            return module.name or "start"
        if module.kind is Kind.GROUP:
            return self._of_group(module)
        if module.kind is Kind.VALUE:
            if hypothesis.is_expression(module):
                return "expr" if any(state.final and state.edges for state in module.states) else "value"
            if module.main:
                return "type"
            if any(map(hypothesis.is_expression, labels)):
                return "argument"
            keyworded = sum(
                isinstance(label, str) and alphabet.is_keyword(label) for label in module.start.edges
            )
            if "[" in texts or "<" in texts:
                return (
                    "type"
                    if "<" in texts or not hypothesis.derives(hypothesis.kept, module.text) or keyworded > 5
                    else "target"
                )
            return "dotted_name" if "." in texts else "name" if len(module.states) <= 2 else "pattern"
        items = [label for label in labels if isinstance(label, Module) and label.kind is Kind.ITEM]
        of_statements = hypothesis.accepts(module.text)
        if module.kind is Kind.LIST:
            return "block" if of_statements or not items else f"{self._of_module(name, items[0])}s"
        if not of_statements:
            first = alphabet.name(module.text[0]).lower()
            return (
                f"{first}_clause"
                if alphabet.is_keyword(module.text[0]) and len(module.start.edges) < 4
                else "member"
            )
        if hypothesis.kept is hypothesis.root or not any(
            alphabet.is_keyword(word[0]) for word in module.words
        ):
            return "entry"
        return "stmt" if any(site.module.kind is Kind.LIST for site in module.sites) else "simple_stmt"

    def _of_group(self, module: Module) -> str:
        hypothesis, opener = self._hypothesis, self._alphabet.name(module.text[0])
        callees = [label for state in module.states for label, _ in state.calls]
        in_values = [site for site in module.sites if hypothesis.is_expression(site.module)]
        follows_value = any(site.final for site in in_values)
        if self._alphabet.is_keyword(module.text[0]):
            return f"{opener.lower()}_{'expr' if in_values else 'stmt'}"
        if any(callee.kind is Kind.LIST for callee in callees):
            return "body"
        if opener == "(":
            begins = any(site is site.module.start for site in module.sites)
            return "args" if follows_value else "parens" if begins else "params"
        if opener == "[":
            return "index" if follows_value else "array"
        return "object" if opener == "{" and in_values else _MARKS.get(opener, "group")

    def _of_part(self, name: str) -> str:
        bodies, owner = self._definitions[name], self._owner(name)
        in_expression = bool(owner and self._hypothesis.is_expression(owner))
        firsts = [_first(body) for body in bodies if body]
        if not firsts:
            return "nothing"
        if name.startswith("rest of"):
            return "rest"
        if all(len(body) == 1 and self._is_fixed(body[0]) for body in bodies):
            return self._of_tokens(name)
        if len(bodies) == 1 and (item := _listed(bodies[0])):
            return f"{self._of_symbol(item)}_list"
        if in_expression and (level := self._level(name, set())) is not None:
            return _LEVELS[min(level, len(_LEVELS) - 1)]
        stems = list(dict.fromkeys(map(self._of_symbol, firsts)))
        if "args" in self._inner(name) and "string" in stems and not in_expression:
            return "arguments"
        if "args" in self._inner(name) and len(stems) > 2:
            return "arguments" if "index" not in stems else "suffix"
        if {"member", "args", "index"} & set(stems) and len(stems) > 1:
            return "suffix" if {"member", "index"} & set(stems) or not in_expression else "call_args"
        if in_expression and any(stem.endswith("_op") for stem in stems):
            return "operator"
        is_whole = bool(owner and owner.kind is Kind.ITEM and self._is_alternative(name))
        if {"newline", "end"} >= set(stems) and "body" not in self._inner(name):
            return "end"
        if "newline" in stems and (len(stems) == 2 or "body" in self._inner(name)):
            return "suite"
        if len(stems) > 2 and not is_whole and "name" in stems and owner and owner.kind is Kind.ITEM:
            return "target"
        if len(stems) > 2:
            return "simple_stmt" if is_whole else "item" if owner and owner.kind is Kind.GROUP else "part"
        if all(map(is_keyword, firsts)):
            return f"{stems[0]}_{'stmt' if is_whole else 'expr' if in_expression else 'clause'}"
        if len(bodies) == 1 and not is_whole and self._inner(name) & {"suite", "block"} and not in_expression:
            return "branch"
        inner = [s for body in bodies for s in body if is_keyword(s)]
        if len(inner) == len(bodies) and len(set(inner)) == 1 and not is_whole:
            return f"{_word(inner[0])}_clause"
        marks = [s.text for s in walk(bodies[0]) if isinstance(s, Literal) and not is_keyword(s)]
        if "=" in marks and not isinstance(firsts[0], Literal):
            return "assignment" if is_whole else "binding"
        if is_whole:
            return "expr_stmt" if stems[0] == "name" else f"{stems[0]}_stmt"
        return "item" if owner and owner.kind is Kind.GROUP and stems[0] in ("name", "expr") else stems[0]

    def _inner(self, name: str) -> set[str]:
        return {self._stem(used) for body in self._definitions[name] for used in names_in(body)}

    def _is_alternative(self, name: str) -> bool:
        """Whether it begins one of the alternatives of its module."""
        user = self._users[name]
        begins = any(body[:1] == (NonTerminal(name),) for body in self._definitions[user])
        return begins and (user in self._modules or self._is_alternative(user))

    def _level(self, name: str, seen: set[str]) -> int | None:
        """How far above the names and literals a part of an expression is, or None if it is no whole one."""
        if name not in self._definitions:
            return -1 if name in map(self._alphabet.name, self._alphabet.values) else None
        if name in seen or name in self._modules:
            return None
        levels = []
        for body in self._definitions[name]:
            needed = [symbol for symbol in body if not (isinstance(symbol, Repeat) and not symbol.least)]
            inner = _first(tuple(needed)) if len(needed) == 1 else None
            if (
                isinstance(inner, NonTerminal)
                and (level := self._level(inner.name, seen | {name})) is not None
            ):
                levels.append(max(level + (len(body) > 1), 0))
        return max(levels, default=None)

    def _is_fixed(self, symbol: Symbol) -> bool:
        if isinstance(symbol, NonTerminal) and symbol.name in self._definitions:
            return self._stem(symbol.name).endswith(("_op", "keyword", "constant"))
        return isinstance(symbol, Literal) or symbol in (NonTerminal("NEWLINE"), NonTerminal("OPERATOR"))

    def _of_tokens(self, name: str) -> str:
        symbols = [body[0] for body in self._definitions[name]]
        texts = [symbol.text for symbol in symbols if isinstance(symbol, Literal)]
        if all(is_keyword(symbol) for symbol in symbols):
            return (
                "constant"
                if {text.lower() for text in texts} & {"true", "nil", "null"} and len(texts) < 8
                else "keyword"
            )
        if set(texts) <= {",", ";"} and texts:
            return "separator"
        if 2 * sum(text.endswith("=") and text not in ("==", "!=", "<=", ">=") for text in texts) > len(
            texts
        ):
            return "assign_op"
        is_binary = {"/", "==", "%", "<"} & set(texts) or len(texts) < len(symbols)
        return "binary_op" if is_binary else "unary_op"

    def _of_symbol(self, symbol: Symbol) -> str:
        if isinstance(symbol, NonTerminal):
            return self._stem(symbol.name)
        return _word(symbol) or (_MARKS.get(symbol.text, "mark") if isinstance(symbol, Literal) else "part")


def _word(symbol: Symbol) -> str:
    return re.sub(r"[^a-z_]", "", symbol.text.lower()) if isinstance(symbol, Literal) else ""


def _first(body: Body) -> Symbol:
    """The first token or name in it."""
    return next(symbol for symbol in walk(body) if not isinstance(symbol, Group | Repeat))


def _listed(body: Body) -> Symbol | None:
    """The item of `item ("," item)*`."""
    if len(body) < 2 or not isinstance(body[1], Repeat) or body[1].most is not None:
        return None
    return _first(body) if spread(body[1].item) == (Literal(","), body[0]) else None
