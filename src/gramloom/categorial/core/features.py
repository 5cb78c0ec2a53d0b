"""The features of an atom, and their unification.

A plain feature, such as `dcl`, must be present where it is wanted. A named one, such as `case=nom`, need only
not clash. A variable stands for a named feature's value or, by itself, for all the features that are not listed.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

# Features that start with a caret come from type raising, and are never shown. A bare caret marks the raised
# phrase itself, which offers its features where any other atom of a pattern demands them.
OFFERED = "^"

# Other capitals stay constants, as in N[M] and N[F]. So does Y as a value, where it means yes.
_is_rest = re.compile(r"[XYZ]\d*|\?\w+|\^\d+").fullmatch
_is_open = re.compile(r"[XZ]|[XYZ]\d+|\?\w+").fullmatch

# What the variables of one side of a match stand for: a category, a slash's marks, a set of features or, under
# the key ("=", variable), a value together with the bindings of the side that the value came from.
Bindings: TypeAlias = dict[Any, Any]
Features: TypeAlias = frozenset[str]


class _Parts(NamedTuple):
    plain: Features
    named: dict[str, str]
    rest: str | None  # the variable for all the other features


@cache
def _parts(features: Features) -> _Parts:
    named = dict(feature.split("=", 1) for feature in sorted(features) if "=" in feature)
    rest = min(filter(_is_rest, features), default=None)
    return _Parts(frozenset(f for f in features if "=" not in f and f != rest), named, rest)


def fault_in(features: Features) -> str | None:
    """What is wrong with features as a user wrote them, if anything."""
    plain, named, _ = _parts(features)
    if any(map(_is_rest, plain)):
        return "has two variables for one atom's features, which need names, as in [num=X1,case=X2]"
    if len(named) < sum("=" in feature for feature in features):
        return "gives a feature two values, which need an entry each"
    if not all(name and value and "=" not in value for name, value in named.items()):
        return "has a feature that is not of the form name=value"
    return None


def unify(wanted: Features, given: Features, ours: Bindings, theirs: Bindings) -> bool:
    """Whether `given` will do where `wanted` is asked for. Binds the variables of both."""
    if not wanted:
        return True
    if OFFERED in wanted:
        return unify(given - {OFFERED}, wanted - {OFFERED}, theirs, ours)
    want, have = _parts(wanted), _parts(given)
    for name, value in want.named.items():
        if name in have.named and not _unify_values(value, ours, have.named[name], theirs):
            return False
    missing = want.plain - have.plain
    if have.rest is None:
        if missing:
            return False
    elif asked := missing | {f"{n}={v}" for n, v in want.named.items() if n not in have.named}:
        known = theirs.setdefault(have.rest, asked)
        if known is not asked and not unify(asked, known, ours, theirs):
            return False
    if want.rest is None:
        return True
    if want.rest in ours:
        known = ours[want.rest]
        return known <= given or (_parts(known).rest is None and unify(known, given, theirs, theirs))
    ours[want.rest] = _without(given, want)
    return True


def _without(features: Features, listed: _Parts) -> Features:
    return frozenset(f for f in features - listed.plain if f.partition("=")[0] not in listed.named)


def _value(value: str, side: Bindings) -> tuple[str, Bindings]:
    while ("=", value) in side:
        value, side = side["=", value]
    return value, side


def _unify_values(first: str, ours: Bindings, second: str, theirs: Bindings) -> bool:
    (first, ours), (second, theirs) = _value(first, ours), _value(second, theirs)
    if first == second and ours is theirs:
        return True
    if _is_open(first):
        ours["=", first] = second, theirs
    elif _is_open(second):
        theirs["=", second] = first, ours
    else:
        return first == second
    return True


def bound(features: Features, bindings: Bindings) -> Features:
    """With each variable that has been bound replaced by what it stands for."""
    plain, named, rest = parts = _parts(features)
    if not named and rest not in bindings:
        return features
    found = plain | {f"{name}={_value(value, bindings)[0]}" for name, value in named.items()}
    if rest is None:
        return found
    return found | (_without(bindings[rest], parts) if rest in bindings else {rest})


def variables_in(features: Features) -> set[str]:
    _, named, rest = _parts(features)
    found = set(filter(_is_open, named.values()))
    return found | {rest} if rest and rest[0] != OFFERED else found


def renamed(features: Features, names: Mapping[str, str]) -> Features:
    split = (feature.rpartition("=") for feature in features)
    return frozenset(name + sign + names.get(value, value) for name, sign, value in split)
