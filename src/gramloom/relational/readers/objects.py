"""Python's own structures: nested dictionaries and data classes, or facts as tuples."""

import numbers
import reprlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from gramloom.errors import GramloomError, LimitError
from gramloom.relational.data.dataset import Argument, Dataset, Relation, by_signature, numbered
from gramloom.relational.data.graphs import MAX_NUMBER
from gramloom.relational.data.roles import value_role
from gramloom.relational.data.saturation import MAX_OBJECTS
from gramloom.relational.data.terms import MAX_NESTING, Constant, atom

_ROOT = "example"


def from_facts(facts: Iterable[Sequence], labels: Mapping[Any, Any], target: str = "class") -> Dataset:
    """Facts such as `("has_car", "t1", "c1")`, and the label of each example's name, or None.

    Args:
        facts: Each a predicate's name and its arguments.
        labels: Each example's class, by its name.
        target: The name of the predicate to learn.
    """
    rows: dict[tuple[str, int], dict[tuple, None]] = defaultdict(dict)
    for fact in facts:
        if not isinstance(fact, list | tuple | np.ndarray) or len(fact) < 2 or not isinstance(fact[0], str):
            raise GramloomError(
                f"{reprlib.repr(fact)} is not a fact; give a tuple of a name and its arguments"
            )
        rows[atom(fact[0]), len(fact) - 1][tuple(map(_constant, fact[1:]))] = None
    if not hasattr(labels, "items"):
        raise GramloomError('the labels are not a dictionary; give one such as {"t1": "east"}')
    labels = dict(labels.items())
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

    Args:
        examples: The objects, or a data frame.
        labels: Each one's class or None. Without them, the examples can only be classified.
        target: The name of the clauses' head.

    Args:
        examples: The objects.
        labels: Each one's class.
        target: The name of the predicate to learn.
    """
    frame: Any = examples
    examples = frame.to_dict("records") if hasattr(frame, "columns") else list(examples)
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
        if not linked:
            other = other._replace(role=value_role({value for _, value in found}))
        predicate = atom(name if uses[name] == 1 else f"{kind}_{name}")
        title = f"{kind}.{name} to {linked}" if linked else f"{kind}.{name}"
        relations[title] = Relation(predicate, (own, other), found)
    head = Relation(atom(target), (Argument("example.id", _ROOT),), [(n,) for n in range(len(examples))])
    return Dataset(head, list(classes), relations)


def _walk(example: Any, number: int, rows: dict[tuple[str, str, str | None], list[tuple]]) -> None:
    """An object's kind is its class or, for a dictionary, the field that first leads to it."""
    seen: dict[int, tuple[Constant, str]] = {id(example): (number, _ROOT)}
    things = [example]  # it also keeps them alive, so that no id is used twice
    for thing in things:
        if len(things) > MAX_OBJECTS:
            raise LimitError(
                f"example {number} has over {MAX_OBJECTS:,} objects, or a list that holds itself"
            )
        own, kind = seen[id(thing)]
        for name, value in (_fields(thing) or {}).items():
            parts = []
            for item in _items(value):
                if _fields(item) is None:
                    if (constant := _constant(item)) is not None:
                        rows[kind, str(name), None].append((own, constant))
                elif item is not example:
                    if id(item) not in seen:
                        part = str(name) if isinstance(item, Mapping) else type(item).__name__.lower()
                        seen[id(item)] = f"o{number}_{len(seen)}", "part" if part == _ROOT else part
                        things.append(item)
                    parts.append(seen[id(item)])
                    rows[kind, str(name), parts[-1][1]].append((own, parts[-1][0]))
            if not isinstance(value, set | frozenset):
                for (before, first), (after, second) in pairwise(parts):
                    rows[first, "next", second].append((before, after))


def _items(value: Any) -> Sequence[Any]:
    """What a field holds. An inner list of more than plain values is an object, whose field `item` has them."""
    if not _is_list(value):
        return [value]
    items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
    return [{"item": item} if _is_list(item) and not all(map(_is_plain, item)) else item for item in items]


def _is_plain(value: Any) -> bool:
    return not _is_list(value) and _fields(value) is None


def _is_list(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, list | tuple | set | frozenset | deque) and not hasattr(value, "_asdict")


def _fields(thing: Any) -> Mapping | None:
    if isinstance(thing, str | int | float):
        return None
    if isinstance(thing, Mapping):
        return thing
    if is_dataclass(thing):
        return {each.name: getattr(thing, each.name) for each in fields(thing)}
    if hasattr(thing, "_asdict"):
        return thing._asdict()
    # Its text says nothing.
    if type(thing).__str__ is object.__str__ and type(thing).__repr__ is object.__repr__:
        return {name: value for name, value in getattr(thing, "__dict__", {}).items() if name[:1] != "_"}
    return None


def _constant(value: Any, depth: int = 0) -> Constant:
    if isinstance(value, str):
        return atom(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if _is_missing(value):
        return None
    if isinstance(value, numbers.Real | Decimal):
        if abs(value) > MAX_NUMBER:  # type: ignore[operator]
            raise GramloomError("a value is infinite or over 1e100; give a smaller number, or None")
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, date):
        return float(value.strftime("%Y%m%d.%H%M%S"))
    if not _is_list(value):
        return atom(str(value))
    if depth >= MAX_NESTING:
        raise LimitError(f"lists are nested over {MAX_NESTING} deep")
    return tuple(
        _constant(each, depth + 1)
        for each in (sorted(value, key=repr) if isinstance(value, set | frozenset) else value)
    )


def _is_missing(value: Any) -> bool:
    if isinstance(value, numbers.Number):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")  # those of pandas


def _labels(labels: Iterable[Any]) -> list[str | None]:
    return [None if _is_missing(label) else str(label) for label in labels]
