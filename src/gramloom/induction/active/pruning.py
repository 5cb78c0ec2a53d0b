"""Removing the edges whose words other edges derive anyway."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from gramloom.induction.active.generation import Generator
from gramloom.induction.active.network import Label, Module, State, text_of
from gramloom.induction.active.places import Places

_RANDOM_WORDS = 12


def prune(
    places: Places,
    generator: Generator,
    tick: Callable[[], None],
    modules: Sequence[Module],
    lessons: Iterable[str],
) -> int:
    """Returns how many edges of these modules went. No lesson is lost."""
    hypothesis, removed = places.hypothesis, 0
    hypothesis.trim()
    kept = list(filter(hypothesis.accepts, lessons))
    for module in list(modules):
        tick()
        for state in [] if module.is_view else list(module.states):
            for label in sorted(state.edges, key=lambda each: each.width if isinstance(each, Module) else 0):
                target = state.edges.get(label)
                if not (target and state.is_live and target.is_live) or module.name:
                    continue
                first = state.prefix + text_of(label) + target.suffix
                if not hypothesis.derives_without(state, label, [first]):
                    continue
                is_spare = hypothesis.derives_without(
                    state, label, list(_words(places, generator, state, label))
                )
                if is_spare and not hypothesis.needing(state, label, kept):
                    hypothesis.link(state, label, None)
                    hypothesis.trim_module(module)
                    removed += 1
    hypothesis.trim()
    return removed


def _words(places: Places, generator: Generator, state: State, label: Label) -> Iterator[str]:
    """Words that take the edge, with each way in and each way on."""
    target, text, module = state.edges[label], text_of(label), state.module
    yield from (word for word in module.words if places.hypothesis.derives(module, word))
    for source, entry in state.entries():
        yield source.prefix + text_of(entry) + text + target.suffix
    for end in _ends(target):
        yield state.prefix + text + end
    if isinstance(label, Module):
        for end in _ends(label.start):
            yield state.prefix + end + target.suffix
    for _ in range(_RANDOM_WORDS):
        yield generator.word_through(state, label)


def _ends(state: State) -> Iterator[str]:
    """One through each edge that can be reached from the state."""
    ways = {state: ""}
    for source in (waiting := [state]):
        for label, target in source.edges.items():
            yield ways[source] + text_of(label) + target.suffix
            if target not in ways:
                ways[target] = ways[source] + text_of(label)
                waiting.append(target)
