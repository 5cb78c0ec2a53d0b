"""Expressions: the spans of a level that can stand where a name or a number does.

Operands are found first, then the operators between them, and then forms such as `a ? b : c`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from gramloom.induction.lexing import usual
from gramloom.induction.passive.keywords import CONSTANTS, USUAL_WORDS
from gramloom.induction.passive.token_trees import (
    EMPTY_ELEMENT,
    NAME,
    NEWLINE,
    Node,
    groups_in,
    is_named,
)

SLOT, OPERATION, LIST = "‹expr›", "‹operation›", "‹list›"
INFIX = frozenset([*usual.KIN[0], "->", "--", "=>", "instanceof", "AND", "OR", "<OPERATOR>"])
ASSIGNMENTS = frozenset(usual.KIN[1])
PREFIX = frozenset([*usual.KIN[2], "**", "...", "new", "yield", "NOT"])
ATOM, POSTFIX, BLOCK = "atom", "postfix", "block"
JOINED_STRINGS = ("<STRING>", "<STRING>")

_VALUES = frozenset(
    f"<{name}>"
    for name in [
        "NAME",
        "NUMBER",
        "STRING",
        "REGEX",
        "LINK",
        "PREFIXED_NAME",
        "PREFIX",
        "SCALAR",
        "INLINE_LIST",
        "TEXT_BLOCK",
    ]
)
_PUNCTUATION = frozenset([",", ";", ":", NEWLINE, *ASSIGNMENTS])
# A language that has so many of these operators has the others too.
_FAMILIES = ((4, tuple("+-*/%")), (2, ("<", ">", "<=", ">=")), (2, ("&", "|", "^", "<<", ">>")))
_MAJORITY = 0.9  # a convention holds despite a few odd files or lines
Form = tuple[str, ...]


@dataclass(slots=True, eq=False)
class Part:
    """A token, a group, or an expression, whose key is SLOT. `forms` has the outermost form of each of its items."""

    key: str
    first: Node
    forms: tuple[Form | str, ...] = ()
    fixed: bool = False  # it is the second half of a pair such as `for ... in`, and no operator


@dataclass
class Phrases:
    """The parts of each level by its kind, and the forms of expression with their counts."""

    levels: dict[str, list[tuple[Node, list[Part]]]] = field(default_factory=lambda: defaultdict(list))
    atoms: Counter[Form] = field(default_factory=Counter)
    postfixes: Counter[Form] = field(default_factory=Counter)
    prefixes: Counter[Form] = field(default_factory=Counter)
    infixes: Counter[Form] = field(default_factory=Counter)
    juxtaposed: bool = False  # values often stand side by side


def kind_of(group: Node, role: str) -> str:
    """Groups of one kind have one rule."""
    return f"{group.key}\0{BLOCK if group.is_block else role}"


def is_group(key: str) -> bool:
    return "\0" in key


def find_phrases(trees: Sequence[Node]) -> Phrases:
    groups = list(groups_in(trees))
    _mark_blocks(groups)
    finder = _Finder(groups)
    parts = {group: finder.operands(group) for group in groups}
    finder.protect_pairs(parts)
    finder.join_operators(parts)
    finder.join_compounds(parts)
    for group, level in parts.items():
        finder.found.levels[finder.kinds.get(group, kind_of(group, BLOCK))].append((group, level))
    _guess_constants(finder.found.atoms)
    _guess_operators(finder.found.infixes)
    return finder.found


def _guess_operators(infixes: Counter[Form]) -> None:
    for least, family in _FAMILIES:
        if sum((each,) in infixes for each in family) >= least:
            infixes.update({(each,): 0 for each in family})


def _guess_constants(atoms: Counter[Form]) -> None:
    """Data with strings and numbers but no names has truth values. If it shows one, it most likely has `null` too."""
    shown = atoms.keys() & {("true",), ("false",), ("null",)}
    is_typed = atoms.keys() >= {("<STRING>",), ("<NUMBER>",)}
    if (NAME,) not in atoms and (shown or is_typed):
        nulls = [("null",)] if shown and ("nil",) not in atoms else []
        atoms.update(dict.fromkeys([("true",), ("false",), *nulls], 0))


def _neighbours(groups: Iterable[Node]) -> Iterator[tuple[str, Node]]:
    """Each node after the key before it, which for the first is its group's."""
    for group in groups:
        inner = group.inner or []
        yield from zip([group.key + "^", *(node.key for node in inner)], inner)


def _mark_blocks(groups: Sequence[Node]) -> None:
    """Braces hold statements or a list. Where a group does not show which, those in the same place decide."""

    def has_statements(group: Node) -> bool:
        inner = group.inner or []
        return any(node.key in (";", NEWLINE) for node in inner) or any(
            b.broken and b.text[:1].isalpha() and (a.key in _VALUES or a.inner is not None)
            for a, b in pairwise(inner)
        )

    votes = defaultdict[str, list[Node]](list)
    for left, node in _neighbours(groups):
        if node.key == "{ … }":
            votes[
                "" if left in _VALUES or (" … " in left.rstrip("^")[1:] and left[-1] != "^") else left
            ].append(node)
        elif node.inner is not None:
            node.is_block = node.key[0] not in "([" and node.key != EMPTY_ELEMENT
    shown = {node: has_statements(node) for nodes in votes.values() for node in nodes}
    if sum(shown.values()) < sum(bool(node.inner) for node in shown) / 10:
        return
    for nodes in votes.values():
        mostly = sum(shown[node] for node in nodes) > sum(bool(node.inner) for node in nodes) / 4
        for node in nodes:
            node.is_block = mostly or shown[node]


class _Finder:
    def __init__(self, groups: Sequence[Node]) -> None:
        self.found, self.kinds = Phrases(), dict[Node, str]()
        pairs = Counter((left, node.key) for left, node in _neighbours(groups))
        followed, by_value, placed = Counter[str](), Counter[str](), defaultdict[str, Counter[bool]](Counter)
        self._values = set(_VALUES | CONSTANTS)
        # A mark that only ever stands alone, as `...` may, is a value too.
        ends = Counter(group.inner[-1].key for group in groups if group.inner)
        self._values |= (
            {"..."} if ends["..."] > sum(n for (left, _), n in pairs.items() if left == "...") else set()
        )
        for (left, key), count in pairs.items():
            followed[left] += count
            if key in self._values:
                by_value[left] += count
        self._before_values = {left for left in followed if by_value[left] >= followed[left] / 10}
        self._before_values |= {
            left for left in followed if left in _PUNCTUATION | INFIX or left.endswith("^")
        }
        touching, named = Counter[str](), Counter[str]()
        for left, node in _neighbours(groups):
            if node.inner is not None and left not in self._values and " … " not in left.rstrip("^"):
                placed[kind_of(node, ATOM)][left in ASSIGNMENTS or left in (":", ",")] += 1
            named[left] += node.tight and (node.key == NAME or node.text.isalpha())
        attached = Counter[str]()
        for left, node in _neighbours(groups):
            if node.inner is not None and left in self._values:
                attached[node.key] += 1
                touching[node.key] += node.tight
        self._members = {
            mark
            for mark in named
            if mark in usual.KIN[3] and named[mark] >= (0.6 if mark == "." else _MAJORITY) * followed[mark]
        }
        self._value_groups = {kind for kind, n in placed.items() if n[True] >= n.total() / 10}
        self._value_groups -= {f"{{ … }}\0{BLOCK}"}
        if any(key == "{ … }" and left in ("->", "--") for left, key in pairs):
            self._value_groups.add(f"{{ … }}\0{BLOCK}")
        self._value_groups |= {f"{key}\0{ATOM}" for key in ("( … )", "[ … ]")}
        self._postfix_groups = {
            key for key in attached if touching[key] >= attached[key] / 5 and key[0] in "([{"
        }
        side_by_side = sum(count for (a, b), count in pairs.items() if a in _VALUES and b in _VALUES)
        self.found.juxtaposed = (
            side_by_side > sum(count for (_, key), count in pairs.items() if key in _VALUES) / 4
        )
        words = {key for _, key in pairs if key.isalpha()}
        # A lone keyword among values side by side is one of them.
        if self.found.juxtaposed and len(words) <= 2:
            self._values |= words - USUAL_WORDS
            self._before_values |= words
        self._strings_follow = self._how_strings_follow(pairs)
        self._find_sigils(groups)
        if len(lefts := {left for left, key in pairs if key == NAME}) <= 2 and lefts <= self._sigils | {"@"}:
            self._values.discard(NAME)

    def _find_sigils(self, groups: Sequence[Node]) -> None:
        """Marks that cling to the value after them, as in `#id`, or to the one before, as in `50%`."""
        uses, before, after, inside, joining = (Counter[str]() for _ in range(5))
        for group in groups:
            inner = group.inner or []
            for left, node, right in zip([None, *inner], inner, [*inner[1:], None]):
                if len(node.key) <= 2 and not node.key.isalpha() and node.key not in _PUNCTUATION:
                    uses[node.key] += 1
                    clings = right is not None and right.tight and right.key in _VALUES
                    before[node.key] += clings
                    inside[node.key] += clings and left is not None and left.key in (",", ":")
                    after[node.key] += node.tight and not clings and left is not None and left.key in _VALUES
                    if left is not None and left.key in _VALUES and not node.broken:
                        joining[node.key] += 1 if node.tight and clings else -len(groups)
        # Where values stand side by side, a mark that always touches two of them makes them one.
        self._annotations = set(+joining) if self.found.juxtaposed else set()
        self._sigils = {key for key, n in uses.items() if before[key] >= 0.95 * n and inside[key] >= n / 50}
        self._units = {key for key, n in uses.items() if after[key] >= _MAJORITY * n and key not in ".>"} | {
            "++",
            "--",
        }

    def _how_strings_follow(self, pairs: Counter[tuple[str, str]]) -> str:
        """A few strings with nothing before them are joined to a string, or are the argument of a name."""
        strings = sum(count for (_, key), count in pairs.items() if key == "<STRING>")
        if not self._postfix_groups or not self._members or self.found.juxtaposed:
            return ""
        return next((left for left in (NAME, "<STRING>") if pairs[left, "<STRING>"] > strings / 100), "")

    def operands(self, group: Node) -> list[Part]:
        """With each value and what is attached to it as one part."""
        parts: list[Part] = []
        inner, at, found = group.inner or [], 0, self.found
        while at < len(inner):
            node, at = inner[at], at + 1
            left = inner[at - 2].key if at > 1 else group.key + "^"
            after_operand = bool(parts) and parts[-1].key == SLOT
            form: Form = ()
            if after_operand:
                if node.key in self._members and at < len(inner) and inner[at].key == NAME:
                    form, at = (node.key, NAME), at + 1
                elif node.key in self._annotations and node.tight and at < len(inner):
                    form, at = (node.key, NAME if inner[at].key == NAME else SLOT), at + 1
                elif node.key in self._postfix_groups and not node.is_block and not node.broken:
                    form = (self._kind(node, POSTFIX),)
                elif node.key == "<STRING>" == left == self._strings_follow:
                    parts[-1].forms = (JOINED_STRINGS,)
                    found.atoms[JOINED_STRINGS] += 1
                    continue
                elif (node.key == "<STRING>" and self._strings_follow == NAME and not node.broken) or (
                    node.key in self._units
                    and node.tight
                    and not (at < len(inner) and inner[at].tight and inner[at].key in _VALUES)
                ):
                    form = (node.key,)
            if form:
                parts[-1].forms = ((POSTFIX, *form),)
                found.postfixes[form] += 1
                continue
            is_value = node.key in self._values
            if node.inner is not None and kind_of(node, ATOM) in self._value_groups:
                # A group that is a block too is a statement at the start of a line.
                is_value = (
                    self.found.juxtaposed
                    if after_operand and not node.broken
                    else left in self._before_values
                )
                is_value &= (
                    not node.is_block or left in _PUNCTUATION - {";"} or left[0] in "([{" or not node.broken
                )
            role = ATOM if is_value else left if left.isalpha() else ""
            key = node.key if node.inner is None else self._kind(node, role)
            parts.append(Part(SLOT, node, ((key,),)) if is_value else Part(key, node))
            found.atoms.update([(key,)] * is_value)
        return parts

    def _kind(self, group: Node, role: str) -> str:
        self.kinds[group] = kind_of(group, role)
        return self.kinds[group]

    def protect_pairs(self, levels: dict[Node, list[Part]]) -> None:
        """A keyword that is nearly always followed by operands and one operator owns that, as `for` owns `in`."""

        def partners(parts: list[Part]) -> Iterator[tuple[int, int]]:
            for at, part in enumerate(parts):
                if part.key.isalpha() and part.key not in INFIX | PREFIX:
                    rest = range(at + 1, min(at + 12, len(parts)))
                    yield at, next((end for end in rest if parts[end].key not in (SLOT, ",")), at)

        seen = defaultdict[str, Counter[str]](Counter)
        for parts in levels.values():
            for at, end in partners(parts):
                seen[parts[at].key][parts[end].key] += 1
        for parts in levels.values():
            for at, end in reversed(list(partners(parts))):
                key, counts = parts[end].key, seen[parts[at].key]
                if key.isalpha() and key in INFIX and end > at + 1 and counts[key] >= counts.total() / 3:
                    parts[end].fixed = True
                    parts[at + 1 : end] = as_lists(parts[at + 1 : end])

    def join_operators(self, levels: dict[Node, list[Part]]) -> None:
        for group, parts in levels.items():
            levels[group] = self._with_operators(parts)

    def _with_operators(self, parts: list[Part]) -> list[Part]:
        """From right to left, so that each operator finds its right operand whole."""
        done: list[Part] = []
        at, found = len(parts), self.found
        while at:
            at -= 1
            part = parts[at]
            before = [each.key for each in parts[max(0, at - 2) : at]]
            if part.fixed or not done:
                done.append(part)
            elif part.key == "=>" and before[-1:] == [SLOT] and done[-1].key.endswith(BLOCK):
                found.postfixes[part.key, done[-1].key] += 1
                done[-1], at = Part(SLOT, parts[at - 1].first, (OPERATION,)), at - 1
            elif done[-1].key != SLOT:
                done.append(part)
            elif part.key in INFIX and (
                before[-1:] == [SLOT] or (before == [SLOT, "not"] and part.key == "in")
            ):
                width = 1 + (before[-1] != SLOT)
                if part.first.broken and part.key == "@":
                    done.append(part)
                    continue
                found.infixes[(*before[1:width], part.key)] += 1
                done[-1], at = Part(SLOT, parts[at - width].first, (OPERATION,)), at - width
            elif part.key in self._sigils or (
                part.key in PREFIX and (before[-1:] != [SLOT] or part.first.broken)
            ):
                found.prefixes[(part.key,)] += 1
                done[-1] = Part(SLOT, part.first, (OPERATION,))
            else:
                done.append(part)
        return done[::-1]

    def join_compounds(self, levels: dict[Node, list[Part]]) -> None:
        """A form is an expression if it stands both in a list and on the right of an assignment."""
        for _ in range(3):
            assigned, listed = Counter[Form](), Counter[Form]()
            for group, parts in levels.items():
                for start, _, form in _compounds(parts):
                    left = parts[start - 1].key if start else ""
                    assigned[form] += left in ASSIGNMENTS and not parts[start].first.broken
                    listed[form] += not group.is_block
            known = {form for form in assigned if assigned[form] and listed[form]}
            # Their variants, such as a function that has no name, come with them.
            ends = {_ends(form) for form in known}
            for group, parts in levels.items():
                changed, limit = False, len(parts)
                for start, end, form in reversed(list(_compounds(parts))):
                    begins_statement = (
                        group.is_block and form[0] != SLOT and (not start or parts[start].first.broken)
                    )
                    if _ends(form) in ends and end <= limit and not begins_statement:
                        self._count(form)
                        parts[start:end] = [Part(SLOT, parts[start].first, (OPERATION,))]
                        changed, limit = True, start + (form[0] == SLOT)
                if changed:
                    levels[group] = self._with_operators(parts)

    def _count(self, form: Form) -> None:
        if form[0] == SLOT:
            self.found.infixes[form[1:-1]] += 1
        elif form[-1] == SLOT:
            self.found.prefixes[form[:-1]] += 1
        else:
            self.found.atoms[form] += 1


def _ends(form: Form) -> tuple[bool, str, str]:
    marks = [key for key in form if key not in (SLOT, LIST)]
    return form[0] == SLOT, marks[0], marks[-1]


def _compounds(parts: list[Part]) -> Iterator[tuple[int, int, Form]]:
    """Spans such as `a if b else c`, `lambda a, b: c` and `function (a) {...}`, which have two fixed parts."""
    keys = [part.key for part in parts] + ["", ""]
    for at, key in enumerate(keys[:-2]):
        if key == SLOT or key in _PUNCTUATION or is_group(key) or parts[at].fixed or is_named(key):
            continue
        after_operand = at > 0 and keys[at - 1] == SLOT
        end = at + 1
        while keys[end] == SLOT or (keys[end] == "," and not after_operand):
            end += 1
        listed = "," in keys[at:end] or (keys[end] == ":" and end > at + 1 and not after_operand)
        inner = (LIST,) if listed else (SLOT,) * (end - at - 1)
        if keys[end].endswith(f"}}\0{BLOCK}") and not after_operand and key.isalpha():
            yield at, end + 1, (key, *inner, keys[end])
        elif keys[end] in (":", "else") and keys[end + 1] == SLOT and (inner or not after_operand):
            yield at - after_operand, end + 2, (*(SLOT,) * after_operand, key, *inner, keys[end], SLOT)


def as_lists(parts: Sequence[Part]) -> list[Part]:
    """With expressions that commas join as one part."""
    joined: list[Part] = []
    for part in parts:
        if part.key == SLOT and [each.key for each in joined[-2:]] == [SLOT, ","]:
            joined[-2:] = [Part(SLOT, joined[-2].first, joined[-2].forms + part.forms)]
        else:
            joined.append(part)
    return joined
