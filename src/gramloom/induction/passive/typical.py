"""Rules for samples: the commonest outlines of each kind of level, and the commonest shapes of their items.

An outline is the sequence of the sorts of a level's items, and a shape is an item's tokens and groups. Both are
taken from the examples as they stand, so a sample departs from them only where one item or group takes the place
of another of its sort. In records, such as JSON's objects and XML's tags, each key keeps its own kind of value.
`quoting` says which names and values may be written out.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple, TypeVar

from gramloom.grammar.model import Body, Grammar, Literal, NonTerminal, Rule, walk
from gramloom.grammar.rewriting import Names
from gramloom.induction.consistency import LISTED
from gramloom.induction.output.algebra import names_in, repeat, rewrite, substitute
from gramloom.induction.output.simplification import reachable
from gramloom.induction.passive.expressions import BLOCK, SLOT, Part, Phrases, as_lists, is_group
from gramloom.induction.passive.quoting import Quoting
from gramloom.induction.passive.statements import Cutter
from gramloom.induction.passive.token_trees import (
    ELEMENT,
    EMPTY_ELEMENT,
    FILE,
    NAME,
    NEWLINE,
    Node,
    enclosed,
    symbol,
)
from gramloom.induction.passive.vocabulary import Vocabulary

TYPICAL = "typical"

_Key = TypeVar("_Key", bound=tuple)
_Any = TypeVar("_Any")
_Sort = tuple[str, ...]
_Outline = tuple[tuple[_Sort, bool], ...]  # each sort, and whether it repeats

# Whether these are valid depends on what encloses them, at any distance.
_NOT_ANYWHERE = frozenset(["break", "continue", "goto", "...", "yield", "await", "nonlocal"])
_TAGS, _HEAD = (ELEMENT, EMPTY_ELEMENT), "head"
_ANY_TAG = "abc"  # for a name that may not be quoted, as it must be the same at both ends
_SPELLED = frozenset([NAME, "<NUMBER>", "<STRING>", "<KEY>", "<SCALAR>", "<SECTION>"])
_LONGEST_SHAPE, _LONGEST_OUTLINE = 40, 8  # tokens and items
# This share of a place's items must have been seen in another, for its rule to serve both.
_ALIKE, _ALIKE_BLOCKS = 0.95, 0.8
_MOST_OUTLINES, _MOST_SORTS, _MOST_SHAPES = 6, 16, 6  # for each place, to bound the grammar's size
_RARE = 0.01  # of the commonest choice; what is rarer may be in this place by mistake


class _Item(NamedTuple):
    sort: _Sort
    nodes: list[Node]
    key: str  # that of a record's field, if many files have it


@dataclass(eq=False)
class _Place:
    """The groups that stand in one kind of place."""

    name: str
    kind: str
    groups: list[Node] = field(default_factory=list)


def typical_rules(
    trees: Sequence[Node], phrases: Phrases, cutter: Cutter, vocabulary: Vocabulary
) -> tuple[list[Rule], set[str]]:
    """The rules, of which the first is the start's, and the names and values that they write out."""
    writer = _Writer(trees, phrases, cutter, Quoting(trees, vocabulary))
    return writer.rules(), writer.spelled


def with_typical(general: Sequence[Rule], typical: Sequence[Rule]) -> list[Rule]:
    """The general rules, which are first, have no weight, so that samples come from the typical ones."""
    if not typical:
        return list(general)
    start = [Rule("start", (NonTerminal(general[0].head),), 0), Rule("start", (NonTerminal(TYPICAL),), 1)]
    return [*start, *general, *typical]


def without_typical(grammar: Grammar, keep_samples: bool = False) -> Grammar:
    """Only the rules and the tokens that define the language, which is what people read.

    With `keep_samples`, the lexer keeps its settings for samples.
    """
    starts = grammar.alternatives.get("start", ()) if grammar.start in ("start", LISTED) else ()
    if [rule.body for rule in starts[1:]] != [(NonTerminal(TYPICAL),)] or starts[0].weight:
        return grammar
    general = starts[0].body
    rules = [
        replace(rule, body=substitute(rule.body, "start", general)) if rule.head == LISTED else rule
        for rule in grammar.rules
        if rule.head != "start" and not rule.head.startswith(TYPICAL)
    ]
    if lexer := grammar.lexer:
        used = {each for rule in rules for each in walk(rule.body)}
        lexer = replace(lexer, soft=tuple(word for word in lexer.soft if Literal(word) in used))
    if lexer and not keep_samples:
        tokens = tuple(replace(rule, sample=None) for rule in lexer.rules if rule.role != "fragment")
        lexer = replace(lexer, rules=tokens, preamble="")
    return replace(grammar, rules=tuple(rules), start=rules[0].head, lexer=lexer)


class _Writer:
    def __init__(self, trees: Sequence[Node], phrases: Phrases, cutter: Cutter, quoting: Quoting) -> None:
        self._cutter, self._quoting, self.spelled = cutter, quoting, set[str]()
        self._levels = {
            group: (kind, parts) for kind, found in phrases.levels.items() for group, parts in found
        }
        self._records = {kind for kind, found in phrases.levels.items() if self._holds_records(found)}
        self._items: dict[Node, list[_Item]] = {}
        self._heights: dict[Node, int] = {}
        self._places: dict[Hashable, _Place] = {}
        self._place_of: dict[Node, _Place] = {}
        self._literal = set[Node]()  # records, and the lists in them
        for tree in trees:
            self._visit(tree, (), TYPICAL, label="", in_record=False)
        quoting.settle()
        self._join_places()
        self._names: dict[Hashable, str] = {}

    def _holds_records(self, levels: Sequence[tuple[Node, list[Part]]]) -> bool:
        keys = [_key(nodes) for group, _ in levels for _, nodes in self._cut(group) if len(nodes) > 1]
        is_tag = levels[0][0].key in _TAGS
        known = sum(key in self._quoting.common for key in keys)
        return is_tag or (sum(map(bool, keys)) > 0.7 * len(keys) and known > 0.2 * len(keys))

    def _cut(self, group: Node) -> list[tuple[list[Part], list[Node]]]:
        """The parts and the nodes of each item, with the mark or the line end that ends it."""
        parts, inner = self._levels[group][1], group.inner or []
        # Where lines end statements, a semicolon inside one may belong to the head of a loop.
        marks = (",", ";") if not group.is_block else () if self._cutter.breaks_lines else (";",)
        starts = {b.first for a, b in pairwise(parts) if a.key in marks}
        if group.key in _TAGS:
            starts |= {a.first for a, b in pairwise(parts) if b.key == "="}
            starts |= {part.first for part in parts if part.key in (">", "<TEXT>") or is_group(part.key)}
        elif group.is_block:
            # A cut inside a line is the likeliest to be wrong, unless a block or a terminator comes before it.
            statements = [each for each in self._cutter.cut(group, parts)[1] if each.parts]
            starts |= {
                b.parts[0].first
                for a, b in pairwise(statements)
                if b.parts[0].first.broken
                or (a.ending and not self._cutter.breaks_lines)
                or a.parts[-1].key.endswith(BLOCK)
                or (group.key[0].isalpha() and a.parts[-1].key.isalpha())
            }
        keeps_lines = (
            self._cutter.breaks_lines and any(node.broken for node in inner) and group.key not in _TAGS
        )
        owners, items = {part.first: part for part in parts}, list[tuple[list[Part], list[Node]]]()
        for node in inner:
            if items and node.broken and keeps_lines:
                items[-1][1].append(Node(NEWLINE))
            if node in starts or not items:
                items.append(([], []))
            items[-1][0].extend([owners[node]] if node in owners else [])
            items[-1][1].append(node)
        if keeps_lines and group.is_block:
            items[-1][1].append(Node(NEWLINE))
        return items

    def _visit(self, group: Node, where: Hashable, name: str, label: str, in_record: bool) -> int:
        """Finds its items and the places of the groups in them. Returns its height. It stands under the key `label`."""
        kind = self._levels[group][0]
        place = self._place_of[group] = self._places.setdefault((kind, where), _Place(name, kind))
        place.groups.append(group)
        if kind in self._records or (in_record and not group.is_block):
            self._literal.add(group)
        items, height = self._items.setdefault(group, []), 0
        for at, (parts, nodes) in enumerate(self._cut(group)):
            if _has_prefix(nodes, group):
                continue
            self._add_tokens(nodes, group, label)
            own_label = nodes[0].text if nodes[0].key in _TAGS else _key(nodes)
            is_known = own_label in self._quoting.common or nodes[0] in self._quoting.texts
            key = own_label if kind in self._records and is_known else ""
            head = _HEAD if not at and kind in self._cutter.headed else parts[0].key if parts else ""
            if head == SLOT and group.is_block and not key and nodes[0].text in self._quoting.leaders:
                head = nodes[0].text
            ending = (NEWLINE,) if nodes[-1].key == NEWLINE else ()
            item = _Item((key, head, *(part.key for part in as_lists(parts)), *ending), nodes, key)
            items.append(item)
            for node, own, hint in self._surroundings(item, parts, group):
                inner_label = node.text if node.key in _TAGS else own_label or label
                height = max(height, self._visit(node, own, hint, inner_label, group in self._literal))
            height += 100 * any(node.key in _NOT_ANYWHERE for node in nodes)
        self._heights[group] = height + 1
        return height + 1

    def _add_tokens(self, nodes: Sequence[Node], group: Node, label: str) -> None:
        """Outside records, only a name that ends an item is taken for a value, as in `server main;`."""
        key, quoting = _key(nodes), self._quoting
        tokens = [node for node in nodes if node.key not in (NEWLINE, ",", ";")]
        for at, node in enumerate(tokens):
            if node.key in _TAGS or (group.key in _TAGS and node.key == NAME):
                quoting.add_markup(node)
            elif node.key == "<OPERATOR>":
                quoting.texts[node] = node.text
            elif node.key == "<SECTION>" or (key and not at and group in self._literal):
                quoting.add_key(node, label)
            elif node.key in _SPELLED and group in self._literal:
                quoting.add_value(node, key or label)
            elif node.key == NAME and 0 < at == len(tokens) - 1:
                quoting.add_value(node, tokens[0].text)
            elif node.key == NAME:
                quoting.add_name(node)

    def _surroundings(
        self, item: _Item, parts: list[Part], group: Node
    ) -> Iterator[tuple[Node, Hashable, str]]:
        """Each group in an item, with what tells its place from others, and a word to name that by."""
        nodes = [node for node in item.nodes if node.key != NEWLINE]
        keys = ["", "", *(node.key for node in nodes), ""]
        tokens = {part.first for part in parts if part.key != SLOT}
        owner = item.sort[1] * item.sort[1].isalpha()
        for at, node in enumerate(nodes):
            if node.inner is not None:
                if node.is_block:
                    sides = (keys[at + 1],) if owner else item.sort[1:]
                else:  # a declaration has a type before its name, or a block after its parameters
                    sides = (
                        "" if keys[at] == "." else keys[at],
                        keys[at + 1],
                        "" if keys[at + 3] in ",.;" else keys[at + 3],
                    )
                label = self._quoting.texts.get(node, "") if node.key in _TAGS else item.key
                yield node, (label, owner, group.key if owner == _HEAD else "", sides), label or owner
            elif node in tokens and (node.key.isalpha() or node.key == "="):
                owner = node.key

    def _join_places(self) -> None:
        """A place takes the rule of a busier one if it is known to take most of what that holds."""
        kept: list[tuple[_Place, Sequence[Counter]]] = []
        for place in sorted(self._places.values(), key=lambda place: -len(place.groups)):
            shapes = Counter(
                self._plain(item, group) for group in place.groups for item in self._items[group]
            )
            shapes.update(() for group in place.groups if not group.inner)
            tokens = Counter(node.key for group in place.groups for node in group.inner or [])
            heads = Counter(
                self._plain(i, g) for g in place.groups for i in self._items[g][:1] if i.sort[1] == _HEAD
            )
            # What is valid after a key, as an item of a list may be, is not always valid first.
            heads.update((g.inner[0].key,) for g in place.groups if g.inner)
            seen: list[Counter] = [shapes, tokens, heads]
            shares = (_ALIKE_BLOCKS if place.groups[0].is_block else _ALIKE, _ALIKE, _ALIKE)
            for other, known in kept:
                if other.kind == place.kind and all(map(_covers, seen, known, shares)):
                    self._place_of.update(dict.fromkeys(place.groups, other))
                    break
            else:
                kept.append((place, seen))

    def _plain(self, item: _Item, group: Node) -> _Sort:
        """What two places are compared by."""
        if group in self._literal:
            return tuple(map(self._word, item.nodes))
        return (
            item.sort if group.is_block and item.sort[1] != _HEAD else tuple(node.key for node in item.nodes)
        )

    def rules(self) -> list[Rule]:
        places = [next(place for place in self._places.values() if place.kind.startswith(FILE))]
        self._names[places[0]] = TYPICAL
        found: dict[str, Counter[Body]] = {}
        for place in places:
            self._write(place, found)
            places += (each for each in self._names if isinstance(each, _Place) and each not in places)
        return compacted(found)

    def _name(self, owner: Hashable, hint: str) -> NonTerminal:
        if owner not in self._names:
            word = "".join(char if char.isascii() and char.isalnum() else "_" for char in hint.strip("\"'"))
            stem = f"{TYPICAL}_{word.strip('_').lower() or 'part'}"
            self._names[owner] = Names(self._names.values()).new(stem)
        return NonTerminal(self._names[owner])

    def _write(self, place: _Place, found: dict[str, Counter[Body]]) -> None:
        usable = [group for group in place.groups if all(map(_is_usable, self._items[group]))]
        # The lowest group is always kept whole, so that every rule can end.
        lowest = min(place.groups, key=lambda group: (self._heights[group], len(group.inner or [])))
        if any(node.key in _NOT_ANYWHERE for node in lowest.inner or []):
            found[self._names[place]] = Counter()
            return
        by_sort = defaultdict[_Sort, list[tuple[_Item, Node]]](list)
        for group in place.groups:
            for item in self._items[group]:
                by_sort[item.sort] += [(item, group)] if _is_usable(item) or group is lowest else []
        final = {self._items[group][-1].sort for group in place.groups if self._items[group]}
        outlines = Counter(_outline(self._items[group], final) for group in usable)
        chosen = _commonest(outlines, min(_MOST_OUTLINES, _quota(len(usable))))
        most_sorts = _MOST_SORTS if len(usable) > 50 else 0
        for sort in sorted(by_sort, key=lambda sort: -len(by_sort[sort]))[:most_sorts]:
            having = Counter({each: n for each, n in outlines.items() if any(own == sort for own, _ in each)})
            chosen += _commonest(having, int(having.total() > 2 and having.keys().isdisjoint(chosen)))
        chosen = list(dict.fromkeys([*chosen, _outline(self._items[lowest], final)]))
        names = {
            sort: self._name((place, sort), sort[0] or (sort[1] if sort[1].isalpha() else "item"))
            for outline in chosen
            for sort, _ in outline
        }
        found[self._names[place]] = Counter(
            {
                tuple(
                    s for sort, repeats in outline for s in repeat((names[sort],), 1, None if repeats else 1)
                ): outlines[outline] or 1
                for outline in chosen
            }
        )
        for sort, name in names.items():
            shapes, models = Counter[tuple](), dict[tuple, tuple[_Item, Node]]()
            for item, group in by_sort[sort]:
                shape = tuple((self._place_of.get(node), self._word(node)) for node in item.nodes)
                shapes[shape] += 1
                models.setdefault(shape, (item, group))
                if group is lowest:
                    models[shape] = (item, group)
            needed = [shape for shape, (_, group) in models.items() if group is lowest]
            needed.sort(key=lambda shape: max(self._heights.get(node, 0) for node in models[shape][0].nodes))
            kept = [*_commonest(shapes, min(_MOST_SHAPES, _quota(shapes.total()))), *needed[:1]]
            found[name.name] = Counter({self._body(models[shape][0]): shapes[shape] for shape in kept})

    def _word(self, node: Node) -> str:
        """The text to write out, after a NUL, or else the key."""
        text = self._quoting.texts.get(node)
        if node.inner is not None:
            return node.key.replace(NAME, text or _ANY_TAG)
        return node.key if text is None else "\0" + text

    def _body(self, item: _Item) -> Body:
        body: Body = ()
        for node in item.nodes:
            word = self._word(node)
            if node.inner is not None:
                place = self._place_of[node]
                body += enclosed(word, (self._name(place, place.name or "list"),))
                if word != node.key:
                    self.spelled.add(self._quoting.texts.get(node, _ANY_TAG))
            elif word.startswith("\0"):
                body += (Literal(word[1:]),)
                self.spelled.add(word[1:])
            else:
                body += (symbol(word),)
        return body


def _covers(seen: Counter[_Any], known: Counter[_Any], share: float) -> bool:
    return sum(known[each] for each in seen) >= share * known.total()


def _key(nodes: Sequence[Node]) -> str:
    return nodes[0].text if len(nodes) > 2 and nodes[0].key in _SPELLED and nodes[1].key in (":", "=") else ""


def _has_prefix(nodes: Sequence[Node], group: Node) -> bool:
    """Whether it is an attribute or an element in another name space than its parent, which may be undeclared."""
    if group.key not in _TAGS or nodes[0].key not in (NAME, ELEMENT, EMPTY_ELEMENT):
        return False
    prefix = nodes[0].text.rpartition(":")[0]
    return prefix not in ("", "xmlns", "xml", group.text.rpartition(":")[0])


def _is_usable(item: _Item) -> bool:
    return len(item.nodes) <= _LONGEST_SHAPE and _NOT_ANYWHERE.isdisjoint(node.key for node in item.nodes)


def _outline(items: Sequence[_Item], final: set[_Sort]) -> _Outline:
    """A long one is cut after a sort that can come last."""
    runs = [(sort, len(list(run)) > 1) for sort, run in groupby(item.sort for item in items)]
    if len(runs) > _LONGEST_OUTLINE and not any(item.key for item in items):
        ends = (end for end in range(_LONGEST_OUTLINE // 2, len(runs)) if runs[end - 1][0] in final)
        runs = runs[: next(ends, len(runs))]
    return tuple(runs)


def _quota(uses: int) -> int:
    return 1 + int(math.log2(max(1, uses)))


def _written(part: tuple) -> int:
    return sum(len(each) for each in part if isinstance(each, str))


def _commonest(counts: Counter[_Key], most: int) -> list[_Key]:
    """Of those that are equally common, the shortest."""
    least = _RARE * max(counts.values(), default=0)
    usual = (key for key, uses in counts.items() if uses >= least)
    return sorted(usual, key=lambda key: (-counts[key], len(key), sum(map(_written, key))))[:most]


def compacted(found: dict[str, Counter[Body]]) -> list[Rule]:
    """Rules from the uses of each alternative, without those that cannot end or be reached. The start is first."""
    endless = set(found)
    while ending := {name for name in endless if any(endless.isdisjoint(names_in(b)) for b in found[name])}:
        endless -= ending
    bodies = {name: [b for b in found[name] if endless.isdisjoint(names_in(b))] for name in found}
    return _inlined(
        {name: Counter({b: found[name][b] for b in kept}) for name, kept in reachable(bodies).items()}
    )


def _inlined(found: dict[str, Counter[Body]]) -> list[Rule]:
    """A rule with one alternative is written where it is used, unless that repeats much."""
    uses = Counter(name for bodies in found.values() for body in bodies for name in names_in(body))
    single = {
        name: next(iter(bodies))
        for name, bodies in found.items()
        if len(bodies) == 1 and name != TYPICAL and (uses[name] == 1 or len(next(iter(bodies))) <= 2)
    }

    def expanded(body: Body) -> Body:
        return rewrite(
            body,
            lambda s: expanded(single[s.name]) if isinstance(s, NonTerminal) and s.name in single else (s,),
        )

    rules: list[Rule] = []
    for name, bodies in found.items():
        if name in single:
            continue
        # The root keeps the common alternatives from crowding out the others.
        weights = Counter[Body]()
        for body, number in bodies.items():
            weights[expanded(body)] += round(math.sqrt(number))
        rules += (
            Rule(name, body, weight if len(weights) > 1 else 1) for body, weight in weights.most_common()
        )
    return rules
