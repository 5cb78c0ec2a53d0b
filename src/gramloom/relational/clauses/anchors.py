"""How a printed clause reaches an example's objects of each kind, using only the data's own predicates."""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from gramloom.relational.clauses.language import Language
from gramloom.relational.clauses.patterns import Step
from gramloom.relational.data.vocabulary import FLAG, HEAD, MEMBER, Shape, Vocabulary

PART_OF = "gramloom_part_of"
_LONGEST_PATH, _MOST_PATHS = 3, 4  # more are harder to read than a predicate of their own


class Path(NamedTuple):
    """`steps` from the target's argument `head` or, without one, from every object of `kind`."""

    kind: int
    head: int | None
    steps: tuple[Step, ...] = ()


# HEAD for the target's arguments, a relation that has the key, paths that reach all between them, or None for PART_OF.
Anchor = str | list[Path] | None


def anchors(language: Language) -> dict[int, Anchor]:
    """By kind."""
    vocabulary, index = language.vocabulary, language.index
    found: dict[int, Anchor] = {}
    starts: dict[Path, np.ndarray] = {}
    for n, attribute in enumerate(vocabulary.attributes):
        kind = vocabulary.kinds.index(attribute.kind)
        if attribute.relation == HEAD:
            starts[Path(kind, attribute.position)] = index.values(n) == 1
        elif kind and not attribute.ring and vocabulary.shapes[attribute.relation].positions("key"):
            whole = attribute.position == FLAG and (index.values(n)[index.passing(kind)] == 1).all()
            if whole or attribute.kind == attribute.relation:
                found.setdefault(kind, attribute.relation)
    for kind in {path.kind for path in starts}:
        if np.any(list(starts.values()), 0)[index.passing(kind)].all():
            found[kind] = HEAD
    while waiting := [kind for kind in range(1, len(vocabulary.kinds)) if kind not in found]:
        paths = _paths(language, {Path(kind, None): index.passing(kind) for kind in found} | starts)
        covers = {kind: _cover(index.passing(kind), paths, vocabulary, kind) for kind in waiting}
        covered = [kind for kind in waiting if covers[kind]]
        kind = min(
            covered, key=lambda kind: sum(len(path.steps) for path in covers[kind]), default=waiting[0]
        )
        found[kind] = covers[kind] or None
    return found


def _paths(language: Language, starts: dict[Path, np.ndarray]) -> dict[Path, np.ndarray]:
    """With the objects that each reaches, the shortest first. Paths that reach the same ones count once."""
    index, links = language.index, language.vocabulary.links
    steps = [
        s for s in language.links if s.direction < 0 or not links[s.links[0]].relation.startswith(MEMBER)
    ]
    found, seen = list(starts.items()), {mask.tobytes() for mask in starts.values()}
    for path, mask in found:
        end = path.steps[-1].target if path.steps else path.kind
        for step in (step for step in steps if step.source == end and len(path.steps) < _LONGEST_PATH):
            sources, targets = index.pairs(step)
            if (reached := index.mask(targets[mask[sources]])).tobytes() not in seen:
                seen.add(reached.tobytes())
                found.append((path._replace(steps=(*path.steps, step)), reached))
    return dict(found)


def _cover(
    objects: np.ndarray, paths: dict[Path, np.ndarray], vocabulary: Vocabulary, kind: int
) -> list[Path]:
    """Greedy set cover, or no paths if a few do not reach all. A record is one literal, so it takes one path."""
    chosen: list[Path] = []
    most = 1 if vocabulary.kinds[kind] in vocabulary.shapes else _MOST_PATHS
    while paths and objects.any() and len(chosen) < most:
        chosen.append(max(paths, key=lambda path: np.count_nonzero(paths[path] & objects)))
        objects = objects & ~paths[chosen[-1]]
    return [] if objects.any() else chosen


def part_of_definition(vocabulary: Vocabulary) -> str:
    """Clauses for PART_OF(Object, Arguments): whatever a chain of facts joins to one of the arguments."""

    def literal(shape: Shape, first: int, second: int) -> str:
        names = {first: "X", second: "Y"}
        return f"{shape.name}({', '.join(names.get(n, '_') for n in range(len(shape.arguments)))})"

    ways = [
        literal(shape, first, second)
        for signature, shape in vocabulary.shapes.items()
        for first, second in permutations(shape.positions("key", "object"), 2)
        if shape.arguments[second].role == "object"
        and (signature, first) not in vocabulary.closed
        and not (signature.startswith(MEMBER) and first < second)
    ]
    body = f"(member(X, E) ; {PART_OF}(X, E)), ({' ; '.join(ways) or 'fail'})"
    return f":- table {PART_OF}/2.\n{PART_OF}(Y, E) :- {body}."
