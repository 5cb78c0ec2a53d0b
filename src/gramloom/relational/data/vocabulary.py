"""How each relation shows in an example's graph: as attributes of an object, as links, or as objects."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from gramloom.relational.data.dataset import Argument, Dataset, Relation
from gramloom.relational.data.terms import Constant, atom, plain, show

# A property gives one object its attributes. A link joins two objects. A record is an object of its own, for
# facts that are neither. A lookup says more about a value, as small(3) or polar(cl, polar3) do.
Layout = Literal["property", "link", "record", "lookup"]
Form = Literal["flag", "number", "category"]
Join = tuple[tuple[str, tuple[int, ...]], ...]  # literals, each a signature and the numbers of its variables

ROOT = ""  # the kind of object 0, which stands for the example as a whole
HEAD = ":-"  # in a network, this relation's flags mark the example's own arguments
FLAG = -1
# The signatures of the relations that gramloom adds start so: a list's members, and a number's own value.
MEMBER, VALUE = "member of ", "value of "
_HUB = 50  # facts of one predicate; through something with more, such as a city, most of a network is near
OWN_HUB = 20  # an example's own argument is a hub only with this many times as many
NETWORK_RADIUS = 2  # reaches a grandparent; any further, and most examples are the whole network
_MOST_LINK_LABELS = 16  # each label is a step of the clause search; with more, a link becomes an object
_DEEPEST_LOOKUP = 2  # the attributes multiply with each further level


class Shape(NamedTuple):
    name: str
    arguments: tuple[Argument, ...]
    layout: Layout

    def positions(self, *roles: str) -> list[int]:
        return [n for n, argument in enumerate(self.arguments) if argument.role in roles]


class Attribute(NamedTuple):
    """Argument `position` of a relation, or with FLAG whether it holds; then through the lookups `via`.

    With a size for `ring`, it is whether the object lies on such a ring of the relation's links. With a `join`,
    it is whether the example meets that.
    """

    kind: str
    relation: str
    position: int
    form: Form
    via: tuple[tuple[str, int], ...] = ()
    categories: tuple[Constant, ...] = ()
    ring: int = 0
    join: Join = ()


class Link(NamedTuple):
    """A link relation with `values` for its other arguments, or a record's tie to argument `position`."""

    relation: str
    values: tuple[Constant, ...] = ()
    position: int = FLAG


class Bias(NamedTuple):
    """What a source of graphs knows about the clauses that are worth finding.

    Each value of attribute `sort` starts a clause, even if every example has it. Tests on some attributes cost
    `surcharges` more nats. Without `totals`, no clause tests a sum or a mean.
    """

    sort: int | None = None
    surcharges: tuple[tuple[int, float], ...] = ()
    totals: bool = True


@dataclass(frozen=True)
class Vocabulary:
    """All that is needed to turn facts into graphs, the same way for new data as for old."""

    head: Shape
    shapes: dict[str, Shape]
    attributes: tuple[Attribute, ...]
    links: tuple[Link, ...]
    directed: tuple[str, ...] = ()  # link relations that are never followed without regard to direction
    comparable: tuple[int, ...] | None = None  # the attributes to compare with each other, if not all
    hub: int = 0  # saturation stops at an object with more facts of one predicate, unless this is 0
    closed: tuple[tuple[str, int], ...] = ()  # the arguments from which a relation is never followed
    hub_arguments: tuple[tuple[str, int, int], ...] = ()  # each with the most facts that a hub has
    bias: ClassVar[Bias] = Bias()

    @property
    def network(self) -> bool:
        return self.head.arguments[0].role == "object"

    def links_of(self, relation: str) -> tuple[int, ...]:
        return tuple(n for n, link in enumerate(self.links) if link.relation == relation)

    def may_follow(self, link: Link, direction: int) -> bool:
        """Forwards is from a link's first object, or from a record."""
        return (link.relation, self._source(link, direction)) not in self.closed

    def is_whole(self, link: Link, direction: int, hops: int) -> bool:
        """Whether saturation takes all such links of any object that is `hops` facts from the target's arguments."""
        shape, source = self.shapes[link.relation], self._source(link, direction)
        if not self.network or source is None:
            return True
        most = max((each[2] for each in self.hub_arguments if each[:2] == (link.relation, source)), default=0)
        others = {shape.arguments[n].type for n in shape.positions("object") if n != source}
        return (
            self.may_follow(link, direction)
            and most <= self.hub * (1 if hops else OWN_HUB)
            and (hops < NETWORK_RADIUS or others.isdisjoint(each.type for each in self.head.arguments))
        )

    def _source(self, link: Link, direction: int) -> int | None:
        """The argument that the link is followed from, or None for a record."""
        shape = self.shapes[link.relation]
        if shape.layout == "record":
            return None if direction > 0 else link.position
        return shape.positions("object")[0 if direction > 0 else -1]

    def with_hubs(self, relations: Mapping[str, Relation]) -> "Vocabulary":
        """With the hubs of these facts noted too."""
        found = [
            (signature, n, most)
            for signature, shape in self.shapes.items()
            if self.hub and signature in relations and not signature.startswith(MEMBER)
            for n in shape.positions("object")
            if (most := max(Counter(relations[signature].column(n)).values(), default=0)) > self.hub
            and len(shape.positions("object")) > 1
        ]
        return replace(self, hub_arguments=tuple(dict.fromkeys([*self.hub_arguments, *found])))

    @cached_property
    def kinds(self) -> list[str]:
        found = [ROOT]
        for signature, shape in [(HEAD, self.head), *self.shapes.items()]:
            found += [str(shape.arguments[n].type) for n in shape.positions("object")]
            if shape.layout == "record":
                found.append(signature)
        return list(dict.fromkeys(found))

    def name(self, attribute: Attribute) -> str:
        if attribute.relation == HEAD:
            return f"argument {attribute.position + 1}"
        if attribute.ring:
            return f"ring of {attribute.ring} {plain(self.shapes[attribute.relation].name)}"
        path = [(self.shapes[r], n) for r, n in [(attribute.relation, attribute.position), *attribute.via]]
        return " > ".join(plain(shape.name) if n == FLAG else shape.arguments[n].name for shape, n in path)

    def argument(self, attribute: Attribute) -> Argument:
        """The one that holds the attribute's values."""
        signature, position = attribute.via[-1] if attribute.via else (attribute.relation, attribute.position)
        return self.shapes[signature].arguments[position]

    def roles(self) -> dict[str, str]:
        """Each argument's role, by the name that overrides it."""
        return {a.name: str(a.role) for shape in self.shapes.values() for a in shape.arguments}

    def describe(self) -> list[str]:
        """The roles, with one line for all the relations that have the same ones."""
        groups: dict[str, list[str]] = {}
        for shape in self.shapes.values():
            roles = ", ".join(
                f"{a.role} {a.type}" if a.role == "object" else str(a.role) for a in shape.arguments
            )
            named = [a.name for a in shape.arguments if not a.name[-1].isdigit()]
            if len(shape.arguments) > 2 and named:
                roles = ", ".join(f"{a.name} {a.role}" for a in shape.arguments)
            column = len(shape.arguments) == 2 == len(named) and shape.name != "member"
            groups.setdefault(roles, []).append(named[1] if column else plain(shape.name))
        return [f"({roles}): {', '.join(names)}" for roles, names in groups.items()]


def build_vocabulary(data: Dataset) -> Vocabulary:
    """From data whose roles are assigned."""
    head = Shape(data.head.name, data.head.arguments, "property")
    shapes = {signature: _shape(relation) for signature, relation in data.relations.items()}
    attributes = [Attribute(str(head.arguments[n].type), HEAD, n, "flag") for n in head.positions("object")]
    lookups = {signature: shape for signature, shape in shapes.items() if shape.layout == "lookup"}
    links: list[Link] = []
    for signature, shape in shapes.items():
        objects, values = shape.positions("object"), shape.positions("number", "category")
        if shape.layout == "link":
            links += [Link(signature, each) for each in _labels(data.relations[signature], values)]
        elif shape.layout != "lookup":
            kind = signature if shape.layout == "record" else ROOT
            if shape.layout == "record":
                links += [Link(signature, position=n) for n in objects]
            elif objects:
                kind = str(shape.arguments[objects[0]].type)
            if not shape.positions("number", "category", "ignore") or (objects and shape.positions("key")):
                attributes.append(Attribute(kind, signature, FLAG, "flag"))
            for n in values:
                attributes += _with_lookups(Attribute(kind, signature, n, "number"), data, lookups)
    vocabulary = Vocabulary(head, shapes, tuple(attributes), tuple(links))
    if not vocabulary.network:
        return vocabulary
    closed = ((signature, n) for signature, shape in shapes.items() for n in _closed(signature, shape, data))
    return replace(vocabulary, hub=_HUB, closed=tuple(closed)).with_hubs(data.relations)


def _closed(signature: str, shape: Shape, data: Dataset) -> list[int]:
    """A list leads to its parts, but they not to lists. A person leads to a city, but it not to all its people."""
    relation, objects = data.relations[signature], shape.positions("object")
    if len(objects) < 2:
        return []
    if signature.startswith(MEMBER):
        return objects[:1]
    if tuple in map(type, relation.column(objects[0])):
        return objects[1:]
    own, crowding = {argument.type for argument in data.head.arguments}, {}
    for n in objects:
        counts = np.array(list(Counter(relation.column(n)).values()))
        limit = _HUB * (OWN_HUB if shape.arguments[n].type in own else 1)
        crowding[n] = np.median(counts.repeat(counts)) / limit
    return [n for n in objects if crowding[n] > max(1, min(crowding.values()))]


def table_vocabulary(target: str, columns: Sequence[tuple[str, Sequence[str] | None]]) -> Vocabulary:
    """For a table whose columns are given by name, with their categories if they have any."""
    row = Argument("row", "row", "key")
    shapes, attributes = {}, []
    for n, (name, categories) in enumerate(columns):
        form: Literal["number", "category"] = "number" if categories is None else "category"
        shapes[str(n)] = Shape(atom(name), (row, Argument(name, name, form)), "property")
        attributes.append(Attribute(ROOT, str(n), 1, form, (), tuple(map(atom, categories or ()))))
    return Vocabulary(Shape(atom(target), (row,), "property"), shapes, tuple(attributes), ())


def _labels(relation: Relation, positions: list[int]) -> list[tuple]:
    found = set(zip(*map(relation.column, positions))) if positions else {()}
    return sorted(found, key=show)


def _shape(relation: Relation) -> Shape:
    shape = Shape(relation.name, relation.arguments, "record")
    subject, objects = shape.positions("key", "object"), shape.positions("object")
    values = shape.positions("number", "category")
    if not subject:
        return shape._replace(layout="lookup")
    if len(objects) <= 1 and (
        not values or len(set(zip(*map(relation.column, subject)))) == len(relation.rows)
    ):
        return shape._replace(layout="property")
    if (
        len(objects) == 2
        and not shape.positions("number")
        and len(_labels(relation, values)) <= _MOST_LINK_LABELS
    ):
        return shape._replace(layout="link")
    return shape


def _with_lookups(attribute: Attribute, data: Dataset, lookups: dict[str, Shape]) -> list[Attribute]:
    """The attribute with its form filled in, and those that its value leads to."""
    signature, position = attribute.via[-1] if attribute.via else (attribute.relation, attribute.position)
    argument = data.relations[signature].arguments[position]
    found = [attribute._replace(form="number", categories=())]
    if argument.role == "category":
        categories = sorted(set(data.relations[signature].column(position)) - {None}, key=show)
        found = [attribute._replace(form="category", categories=tuple(categories))]
    if len(attribute.via) == _DEEPEST_LOOKUP:
        return found
    for other, shape in lookups.items():
        if shape.arguments[0].type == argument.type and other != signature:
            rows = data.relations[other].rows
            if len(shape.arguments) == 1:
                found.append(attribute._replace(form="flag", via=(*attribute.via, (other, FLAG))))
            elif len({row[0] for row in rows}) == len(rows):
                for n in filter(None, shape.positions("number", "category")):
                    found += _with_lookups(
                        attribute._replace(via=(*attribute.via, (other, n))), data, lookups
                    )
    return found
