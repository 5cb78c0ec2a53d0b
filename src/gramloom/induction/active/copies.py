"""Copies of a module, for sites that take more or fewer words than its others."""

import logging

from gramloom.induction.active.network import Context, Kind, Module, State, text_of
from gramloom.induction.active.places import Places

log = logging.getLogger(__name__)

_MOST_COPIES = 20  # of a module of items; beyond these, a lax parser's oddities are left alone


def split(places: Places, module: Module, sites: list[State], word: str) -> Module:
    """A copy of the module for these sites, which take one word more than the others."""
    hypothesis = places.hypothesis
    twin, twins = hypothesis.copy(module)
    sites = sites + [twins[site] for site in sites if site in twins]
    for site in sites:
        hypothesis.replace_call(site, module, twin)
    twin.witnesses.append(word)
    log.debug("split #%s from #%s by %s", twin.number, module.number, hypothesis.alphabet.show(word))
    return twin


def is_crowded(places: Places, module: Module) -> bool:
    return module.kind in (Kind.ITEM, Kind.LIST) and len(places.hypothesis.kin(Kind.ITEM)) >= _MOST_COPIES


def narrowed(places: Places, module: Module, site: State, context: Context) -> Module:
    """A copy with the edges that are valid in the context of this site."""
    twin, _ = places.hypothesis.copy(module)
    twin.places, twin.pinned = [(site, context)], [(site, context)]
    drop_edges(places, twin, context)
    log.debug("  #%s narrows #%s", twin.number, module.number)
    return twin


def drop_edges(places: Places, module: Module, context: Context) -> bool:
    """Those whose own shortest words are invalid in the context. Returns whether there were any."""
    dropped, live = False, [state for state in module.states if state.is_live]
    for state in sorted(live, key=lambda state: len(state.prefix)):
        if state.is_live and not places.oracle(context.around(state.access + state.suffix)):
            state.access = state.prefix
        for target, labels in state.bundles().items():
            if state.is_live and target.is_live:
                sentences = [context.around(state.access + text_of(each) + target.suffix) for each in labels]
                places.oracle.ask_ahead(sentences)
                for label, sentence in zip(labels, sentences):
                    if places.oracle(sentence) is False:
                        places.hypothesis.link(state, label, None)
                        dropped = True
    return dropped
