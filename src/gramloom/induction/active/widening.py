"""Letting sites share modules: each calls the widest that fits it."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from gramloom.induction.active.categories import Categories
from gramloom.induction.active.network import Context, Kind, Label, Module, State, Zone
from gramloom.induction.active.places import Places, is_placed
from gramloom.induction.active.states import States


def widen_names(places: Places, categories: Categories, states: States, among: Iterable[State]) -> None:
    """Call a category where a state reads only a name. A state that is split off has its edges from another."""
    hypothesis, name = places.hypothesis, places.hypothesis.alphabet.values[:1]
    for state in among:
        module, target = state.module, state.edges.get(name)
        if not (target and state.is_live and target.is_live) or any(callee.main for callee, _ in state.calls):
            continue
        mains = [main for main in hypothesis.mains if main is not module]
        if module.name or (module.kind is Kind.VALUE and (module is not hypothesis.kept or not state.access)):
            continue
        if state in target.edges.values() and state.access[-2:-1] == name:
            continue  # a part of a qualified name
        outer = places.main(module)
        view = categories.fitting([Context(outer.left + state.access, target.suffix + outer.right)], mains)
        if view and places.goes_on(state, view.text + target.suffix):
            states.add_like(state, view, target)


def chain_items(places: Places) -> bool:
    """Let each module of items call the others that it holds, so that no statement is learned twice."""
    hypothesis, changed = places.hypothesis, False
    for module in hypothesis.kin(Kind.ITEM):
        (label, target), *others = module.start.edges.items() or [("", module.start)]
        if (
            isinstance(label, Module)
            and label.kind is Kind.ITEM
            and not (others or target.edges or module.name)
        ):
            label.words |= module.words
            for site in list(module.sites):
                hypothesis.replace_call(site, module, label)
    for outer, inner in combinations(hypothesis.kin(Kind.ITEM), 2):
        is_apart = inner not in outer.parts() and outer not in inner.parts()
        if is_apart and places.fits_whole(inner, places.of(outer)):
            end = hypothesis.new_state(outer, inner.text, "", Zone.APART)
            hypothesis.set_final(end, True)
            hypothesis.link(outer.start, inner, end)
            changed = True
    return changed


def lacking_words(places: Places) -> Iterator[tuple[Module, str]]:
    """The words that keep a wider module from replacing another, where each fits the other's places."""
    hypothesis = places.hypothesis
    for kind in (Kind.GROUP, Kind.ITEM):
        for wide, narrow in combinations(hypothesis.kin(kind), 2):
            if wide.is_kin(narrow) and wide.sites and narrow.sites and not wide.name:
                own = (word for word in narrow.words if hypothesis.derives(narrow, word))
                lacking = [word for word in own if not hypothesis.derives(wide, word)]
                is_like = lacking and all(places.may_be_word(wide, word) for word in lacking)
                if is_like and places.fits_whole(wide, places.of(narrow)):
                    yield from ((wide, word) for word in lacking)


def widen_calls(places: Places, categories: Categories) -> list[tuple[State, Label]]:
    """Let each site call the widest module that fits there and has all the words of its own. Returns the new calls."""
    hypothesis, changed = places.hypothesis, list[tuple[State, Label]]()
    widths = {module: (module.width, -module.number) for kind in Kind for module in hypothesis.kin(kind)}
    for module in sorted(widths, key=widths.__getitem__):
        words = [module.text, *(word for word in module.words if hypothesis.derives(module, word))]
        wider = [
            other
            for other in sorted(widths, key=widths.__getitem__, reverse=True)
            if other is not module and other.is_kin(module) and not module.name
            if widths[other] > widths[module] and all(hypothesis.derives(other, word) for word in words)
        ]
        for site in list(module.sites) if module.kind is Kind.VALUE and not module.name else ():
            if is_placed(site) and not (site.module.main and site.edges[module].final):
                view, target = (
                    categories.fitting(places.at(site, module), hypothesis.mains),
                    site.edges.get(module),
                )
                if view and target and view not in site.edges:
                    hypothesis.link(site, view, target)
                    changed.append((site, view))
        for site in list(module.sites) if wider else ():
            if not is_placed(site) or (site is site.module.start and site.module.kind is module.kind):
                continue
            contexts = places.at(site, module)
            for other in wider:
                if other.sites and other not in site.edges and places.fits_whole(other, contexts):
                    probes = (contexts[0].around(word) for word in places.probes(other))
                    if (
                        widths[other][0] == widths[module][0]
                        or module.kind is not Kind.VALUE
                        or not all(map(hypothesis.accepts, probes))
                    ):
                        hypothesis.replace_call(site, module, other)
                        changed.append((site, other))
                        break
    hypothesis.trim()
    return changed
