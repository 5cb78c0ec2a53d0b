"""Python's own structures: nested dictionaries and data classes, or facts as tuples."""

import math
import numbers
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from gramloom.errors import GramloomError
from gramloom.relational.facts import Argument, Dataset, Relation, by_signature, numbered
from gramloom.relational.prolog import Constant, atom

_ROOT = "example"


def from_facts(facts: Iterable[Sequence], labels: Mapping[Any, Any], target: str = "class") -> Dataset:
    """Facts such as `("has_car", "t1", "c1")`, and the label of each example's name, or None."""
    rows: dict[tuple[str, int], dict[tuple, None]] = defaultdict(dict)
    for fact in facts:
        if isinstance(fact, str) or len(fact) < 2 or not isinstance(fact[0], str):
            raise GramloomError(f"{fact!r} is not a fact; give a tuple of a name and its arguments")
        rows[atom(fact[0]), len(fact) - 1][tuple(map(_constant, fact[1:]))] = None
    keys = [_constant(key if isinstance(key, tuple) else (key,)) for key in labels]
    if len({len(key) for key in keys}) != 1:
        raise GramloomError("give at least one example, and name every one by the same number of constants")
    relations = [Relation(name, numbered(name, arity), list(found)) for (name, arity), found in rows.items()]
    head = Relation(atom(target), numbered(target, len(keys[0])), keys)
    return Dataset(head, _labels(labels.values()), by_signature(relations))


def from_objects(
    examples: Iterable[Any], labels: Iterable[Any] | None = None, target: str = "class"
) -> Dataset:
    """Examples as dictionaries, data classes or named tuples, nested to any depth. They are named 0, 1, 2...

    A field that holds another such object is a link to it, and `next` links the neighbours in a list.
    """
    examples = list(examples)
    classes = [None] * len(examples) if labels is None else _labels(labels)
    if len(classes) != len(examples):
        raise GramloomError(
            f"there are {len(examples)} examples and {len(classes)} labels; give one for each"
        )
    rows: dict[tuple[str, str, str | None], list[tuple]] = defaultdict(list)  # by kind, field and linked kind
    for number, example in enumerate(examples):
        if _fields(example) is None:
            raise GramloomError(
                f"example {number} is a {type(example).__name__}; give a dictionary or data class"
            )
        _walk(example, number, rows)
    uses = Counter(name for _, name in {(kind, name) for kind, name, _ in rows})
    relations = {}
    for (kind, name, linked), found in rows.items():
        own = Argument(f"{kind}.id", kind, "key" if kind == _ROOT else "object")
        other = Argument(f"{kind}.{name}", linked or f"{kind}.{name}", "object" if linked else None)
        if not linked and any(isinstance(row[1], str | tuple) for row in found):
            other = other._replace(role="category")
        predicate = atom(name if uses[name] == 1 else f"{kind}_{name}")
        relations[f"{kind}.{name}" + f" to {linked}" * bool(linked)] = Relation(
            predicate, (own, other), found
        )
    head = Relation(atom(target), (Argument("example.id", _ROOT),), [(n,) for n in range(len(examples))])
    return Dataset(head, list(classes), relations)


def _walk(example: Any, number: int, rows: dict[tuple[str, str, str | None], list[tuple]]) -> None:
    """An object's kind is its class or, for a dictionary, the field that first leads to it."""
    seen: dict[int, tuple[Constant, str]] = {id(example): (number, _ROOT)}
    pending = deque([example])
    while pending:
        thing = pending.popleft()
        own, kind = seen[id(thing)]
        for name, value in (_fields(thing) or {}).items():
            several = isinstance(value, list | tuple | set | frozenset) and _fields(value) is None
            parts = []
            for item in (
                (sorted(value, key=repr) if isinstance(value, set | frozenset) else value)
                if several
                else [value]
            ):
                if _fields(item) is None:
                    if (constant := _constant(item)) is not None:
                        rows[kind, str(name), None].append((own, constant))
                elif item is not example:
                    if id(item) not in seen:
                        part = str(name) if isinstance(item, Mapping) else type(item).__name__.lower()
                        seen[id(item)] = f"o{number}_{len(seen)}", "part" if part == _ROOT else part
                        pending.append(item)
                    parts.append(seen[id(item)])
                    rows[kind, str(name), parts[-1][1]].append((own, parts[-1][0]))
            if isinstance(value, list | tuple):
                for (before, first), (after, second) in pairwise(parts):
                    rows[first, "next", second].append((before, after))


def _fields(thing: Any) -> Mapping | None:
    if isinstance(thing, str | int | float):
        return None
    if isinstance(thing, Mapping):
        return thing
    if is_dataclass(thing):
        return {each.name: getattr(thing, each.name) for each in fields(thing)}
    return thing._asdict() if hasattr(thing, "_asdict") else None


def _constant(value: Any) -> Constant:
    if value is None or isinstance(value, str):
        return None if value is None else atom(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        if math.isinf(value):
            raise GramloomError("a value is infinite; give a finite number, or None")
        return None if math.isnan(value) else float(value)
    return tuple(map(_constant, value)) if isinstance(value, list | tuple) else atom(str(value))


def _labels(labels: Iterable[Any]) -> list[str | None]:
    return [None if label is None or label != label else str(label) for label in labels]
