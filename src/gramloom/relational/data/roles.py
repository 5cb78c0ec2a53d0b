"""Which arguments name the example, which name its objects, and which hold values."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import cast

from gramloom.errors import GramloomError, LimitError
from gramloom.relational.data.dataset import ROLES, Argument, Dataset, Relation, Role, is_no_value
from gramloom.relational.data.saturation import MAX_OBJECTS
from gramloom.relational.data.terms import Constant, plain
from gramloom.relational.data.vocabulary import MEMBER, VALUE, Vocabulary

Position = tuple[str, int]  # a signature and an argument
HEAD = ""
_PRIVATE = 0.9  # the share of a type's constants that must belong to one example, for them to be objects
_MOST_CODES = 100  # whole numbers under a # mode are amounts if they have more values
_NUMBERS_A_MISTAKE = 9  # a word among this many numbers is taken for a typing mistake


def assign_roles(data: Dataset, overrides: Mapping[str, str]) -> Dataset:
    """The relations in use, with a type and a role for every argument."""
    relations = {HEAD: data.head} | _overridden(data.relations, overrides)
    values = {
        (signature, n): set(relation.column(n)) - {None}
        for signature, relation in relations.items()
        for n in range(len(relation.arguments))
    }
    types = _types(relations, values)
    for signature, relation, kinds in _list_members(types, values):
        relations[signature] = relation
        for n, kind in enumerate(kinds):
            types[signature, n], values[signature, n] = kind, set(relation.column(n))
    keys = {types[HEAD, n] for n in range(len(data.head.arguments))}
    objects = _object_types(relations, types, values, keys) | _bridges(relations, types, values, keys)
    for kind in sorted(keys):
        if _are_amounts(kind, relations, types, values):
            own = [n for n in range(len(data.head.arguments)) if types[HEAD, n] == kind]
            name = data.head.arguments[own[0]].name
            arguments = Argument(name), Argument(f"{name}.value", role="number")
            relations[signature := VALUE + kind] = _own_values(arguments, [data.head.column(n) for n in own])
            types[signature, 0], types[signature, 1] = kind, arguments[1].name
    # Where examples are tuples, or refer to each other, they are objects in one network.
    network = len(data.head.arguments) > 1 or any(
        sum(types[signature, n] in keys and not a.role for n, a in enumerate(relation.arguments)) > 1
        for signature, relation in relations.items()
    )

    def settled(position: Position, argument: Argument) -> Argument:
        kind, role = types[position], argument.role
        if role == "key" or (role is None and kind in keys):
            role = "object" if network else "key"
        elif role is None:
            role = "object" if kind in objects and not argument.coded else None
        return argument._replace(type=kind, role=role or value_role(values[position], argument.coded))

    done = {
        signature: replace(r, arguments=tuple(settled((signature, n), a) for n, a in enumerate(r.arguments)))
        for signature, r in relations.items()
    }
    return replace(data, head=done.pop(HEAD), relations=done)


def with_built_ins(data: Dataset, vocabulary: Vocabulary) -> dict[str, Relation]:
    """The relations of new data, with the facts on lists and numbers that `assign_roles` added to the old."""
    relations, known = dict(data.relations), {s: shape.arguments for s, shape in vocabulary.shapes.items()}
    for signature, arguments in known.items():
        if signature.startswith(VALUE):
            own = [
                n
                for n, argument in enumerate(vocabulary.head.arguments)
                if argument.type == arguments[0].type
            ]
            relations[signature] = _own_values(arguments, list(map(data.head.column, own)))
        elif signature.startswith(MEMBER):
            lists = {
                value
                for other, relation in relations.items()
                for n, argument in enumerate(known.get(other, ()))
                if argument.type == arguments[1].type
                for value in relation.column(n)
            }
            relations[signature] = Relation("member", arguments, _member_rows(lists))
    return relations


def _overridden(relations: dict[str, Relation], overrides: Mapping[str, str]) -> dict[str, Relation]:
    """`name=role` sets one argument's role; `predicate=ignore` and `predicate=use` act on a whole relation."""
    relations = dict(relations)
    for name, role in overrides.items():
        if role not in (*ROLES, "use"):
            raise GramloomError(f"{role!r} is not a role; choose from {', '.join(ROLES)} and use")
        found = False
        for signature, relation in list(relations.items()):
            names = [argument.name for argument in relation.arguments]
            tables = {each.rpartition(".")[0] for each in names}
            if role in ("ignore", "use") and name in (signature, plain(relation.name), *tables):
                relations[signature], found = replace(relation, unused=role == "ignore"), True
            elif any(a.answers_to(name) for a in relation.arguments) and role != "use":
                changed = tuple(
                    a._replace(role=cast(Role, role)) if a.answers_to(name) else a for a in relation.arguments
                )
                relations[signature], found = replace(relation, arguments=changed, unused=False), True
        if not found:
            known = [a.name for relation in relations.values() for a in relation.arguments]
            near = ", ".join(difflib.get_close_matches(name, known, 5, 0))
            raise GramloomError(f"no argument is named {name!r}; the nearest names are {near}")
    for relation in relations.values():
        if not relation.unused:
            relation.require_facts(f", or give --role {plain(relation.name)}=ignore")
    return {signature: r for signature, r in relations.items() if r.rows and r.arguments and not r.unused}


def _types(relations: dict[str, Relation], values: dict[Position, set]) -> dict[Position, str]:
    """An argument with no declared type joins the type whose constants it shares, or starts one."""
    types: dict[Position, str] = {}
    domains: dict[str, set] = defaultdict(set)
    for (signature, n), found in values.items():
        argument = relations[signature].arguments[n]
        kind = argument.type or ("example" if signature == HEAD else None)
        if argument.role == "key" and signature != HEAD:
            kind = types[HEAD, 0]
        if kind:
            types[signature, n] = kind
            domains[kind] |= found
    for position in sorted(values.keys() - types.keys(), key=lambda p: (-len(values[p]), p)):
        found, relation = values[position], relations[position[0]]
        fits = [kind for kind in domains if _same_things(found, domains[kind], len(relation.arguments) == 1)]
        if str not in _sorts(found):
            # Whole numbers overlap by chance, so one fact is not taken to name two examples.
            taken = {types.get((position[0], n)) for n in range(len(relation.arguments))} & {types[HEAD, 0]}
            fits = [kind for kind in fits if kind not in taken]
            if len(relation.arguments) == 1:
                fits.sort(key=lambda kind: len(domains[kind]))
        types[position] = fits[0] if fits else relation.arguments[position[1]].name
        domains[types[position]] |= found
    return types


def _same_things(found: set, domain: set, unary: bool) -> bool:
    shared = len(found & domain)
    if not shared or float in (sorts := _sorts(found)):
        return False
    if sorts == {int}:
        return (unary and shared == len(found)) or 2 * shared > max(len(domain), 4)
    return 2 * shared >= min(len(found), len(domain))


def _member_rows(lists: set) -> list[tuple]:
    ordered = sorted((each for each in lists if isinstance(each, tuple)), key=repr)
    if any(len(set(each)) > MAX_OBJECTS for each in ordered):
        raise LimitError(f"a list has over {MAX_OBJECTS:,} members; shorten it, or ignore its predicate")
    return [(member, each) for each in ordered for member in dict.fromkeys(each)]


def _list_members(
    types: dict[Position, str], values: dict[Position, set]
) -> list[tuple[str, Relation, tuple[str, str]]]:
    """A list is an object, which `member` links to its elements."""
    domains: dict[str, set] = defaultdict(set)
    for position, kind in types.items():
        domains[kind] |= values[position]
    found = []
    for kind, domain in domains.items():
        if any(isinstance(each, tuple) for each in domain) and (rows := _member_rows(domain)):
            members = {member for member, _ in rows}
            best = max(domains, key=lambda other: len(members & domains[other]))
            inner = best if _same_things(members, domains[best], False) else f"{kind} member"
            arguments = (Argument(f"{kind}.member"), Argument(f"{kind}.list"))
            found.append((MEMBER + kind, Relation("member", arguments, rows), (inner, kind)))
    return found


def _object_types(
    relations: dict[str, Relation], types: dict[Position, str], values: dict[Position, set], keys: set[str]
) -> set[str]:
    """Objects are the constants that belong to one example each; those that examples share are values."""
    places: dict[str, list[Position]] = defaultdict(list)
    for position, kind in types.items():
        if position[0] != HEAD:
            places[kind].append(position)
    owners = {kind: {value: value for p in places[kind] for value in values[p]} for kind in sorted(keys)}
    pending = [kind for kind in places if kind not in keys]
    while True:
        for kind in pending:
            declared = {relations[signature].arguments[n].role for signature, n in places[kind]}
            sorts = {sort for position in places[kind] for sort in _sorts(values[position])}
            amounts = len(places[kind]) == 1 and not sorts & {str, tuple}
            if "object" not in declared and (amounts or float in sorts):
                continue
            owner, shared = _owners(relations, types, places[kind], owners)
            if owner and (
                "object" in declared
                or len(shared) <= (1 - _PRIVATE) * len(owner)
                or _numbered_within_examples(relations, types, places[kind], keys, tuple in sorts)
            ):
                owners[kind] = owner
                pending.remove(kind)
                break
        else:
            return owners.keys() - keys


def _bridges(
    relations: dict[str, Relation], types: dict[Position, str], values: dict[Position, set], keys: set[str]
) -> set[str]:
    """The types on a chain of facts from one of the target's arguments to another, as a city joins person and land.

    Examples share these, but a clause must follow them, so they are objects.
    """
    heads = [values[HEAD, n] for n in range(len(relations[HEAD].arguments))]
    ends: dict[str | int, set[str | int]] = defaultdict(set)  # between types, and arguments of the target
    for signature, relation in relations.items():
        met: set[str | int] = set()
        for n in range(len(relation.arguments) if signature != HEAD else 0):
            kind, found = types[signature, n], values[signature, n]
            sides = [
                at for at, own in enumerate(heads) if kind == types[HEAD, at] and not own.isdisjoint(found)
            ]
            if len(sides) == 1 or (kind not in keys and float not in _sorts(found)):
                met.add(sides[0] if sides else kind)
        for each in met:
            ends[each] |= met - {each}
    while leaves := [kind for kind in ends if isinstance(kind, str) and len(ends[kind]) < 2]:
        ends = {each: others.difference(leaves) for each, others in ends.items() if each not in leaves}

    def reached(side: int) -> set[str | int]:
        found: list[str | int] = [side]
        for each in found:
            found += [kind for kind in ends.get(each, ()) if isinstance(kind, str) and kind not in found]
        return set(found)

    reaches = Counter(kind for side in range(len(heads)) for kind in reached(side))
    together = {  # an argument of a fact that already has both ends is no bridge
        types[signature, n]
        for signature, relation in relations.items()
        if sum(types[signature, n] in keys for n in range(len(relation.arguments))) > 1
        for n in range(len(relation.arguments))
    }
    return {str(kind) for kind, count in reaches.items() if count > 1} - together


def _are_amounts(
    kind: str, relations: dict[str, Relation], types: dict[Position, str], values: dict[Position, set]
) -> bool:
    """Whether the target's arguments of this type are numbers to compare, as in inside(35), and not names."""
    head = relations[HEAD]
    own = [n for n, argument in enumerate(head.arguments) if types[HEAD, n] == kind and argument.is_numbered]
    found = set().union(*(values[HEAD, n] for n in own))
    if not found or not set(map(type, found)) <= {int, float}:
        return False
    widths = {len(relations[each].arguments) for each, n in types if each != HEAD and types[each, n] == kind}
    count_examples = len(found) == len(head.rows) and max(found) - min(found) < 2 * len(found)
    return not widths or float in map(type, found) or (widths == {1} and not count_examples)


def _own_values(arguments: tuple[Argument, ...], columns: list[list[Constant]]) -> Relation:
    return Relation("value", arguments, [(each, each) for each in dict.fromkeys(chain(*columns))])


def _sorts(found: set) -> set[type]:
    """The Python types of the constants, leaving aside words for a missing number."""
    sorts = set(map(type, found))
    if len(sorts) > 1 and all(is_no_value(value) for value in found if isinstance(value, str)):
        sorts.discard(str)
    return sorts


def _owners(
    relations: dict[str, Relation],
    types: dict[Position, str],
    places: list[Position],
    owners: dict[str, dict],
) -> tuple[dict, set]:
    """An example for each constant that a known object leads to, and the constants that have several."""
    owner: dict[Constant, Constant] = {}
    shared = set()
    for signature, n in places:
        relation = relations[signature]
        for kind in owners:
            known = [m for m in range(len(relation.arguments)) if types[signature, m] == kind]
            if known:
                for value, example in zip(
                    relation.column(n), map(owners[kind].get, relation.column(known[0]))
                ):
                    if example is not None and owner.setdefault(value, example) != example:
                        shared.add(value)
                break
    return owner, shared


def _numbered_within_examples(
    relations: dict[str, Relation],
    types: dict[Position, str],
    places: list[Position],
    keys: set[str],
    holds_lists: bool,
) -> bool:
    """Whether examples reuse identifiers, as in atom(m1, 1, c) and atom(m2, 1, h), or hold lists."""
    keyed, identifies = 0, False
    for signature, n in places:
        relation = relations[signature]
        key = [m for m in range(len(relation.arguments)) if types[signature, m] in keys]
        if key and not relation.arguments[n].coded:
            keyed += 1
            pairs = set(zip(relation.column(key[0]), relation.column(n)))
            identifies |= len(pairs) == len(relation.rows) > len(set(relation.column(key[0])))
    return bool(keyed and holds_lists) or (identifies and keyed > 1)


def value_role(found: set, coded: bool = False) -> Role:
    """A word among many numbers is a mistake, which is then reported, rather than a sign of categories."""
    words = {value for value in found if not isinstance(value, int | float)}
    numbers, mistakes = found - words, [word for word in words if not is_no_value(word)]
    if words and not len(numbers) > _NUMBERS_A_MISTAKE * len(mistakes):
        return "category"
    if mistakes and float not in map(type, numbers):
        return "category"
    codes = coded and len(found) <= _MOST_CODES and all(isinstance(value, int) for value in numbers)
    return "category" if codes else "number"
