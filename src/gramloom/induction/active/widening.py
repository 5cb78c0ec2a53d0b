"""Letting sites share modules: each calls the widest that fits it."""

from gramloom.induction.active.expressions import Expressions
from gramloom.induction.active.network import Kind, Label, State
from gramloom.induction.active.places import Places, is_placed


def widen_calls(places: Places, expressions: Expressions) -> list[tuple[State, Label]]:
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
            if is_placed(site) and not (hypothesis.is_expression(site.module) and site.edges[module].final):
                view, target = expressions.fitting(places.at(site, module)), site.edges.get(module)
                if view and target and view not in site.edges:
                    hypothesis.link(site, view, target)
                    changed.append((site, view))
        for site in list(module.sites) if wider else ():
            if not is_placed(site) or (site is site.module.start and site.module.kind is module.kind):
                continue
            contexts = places.at(site, module)
            for other in wider:
                if other.sites and other not in site.edges and places.misfits(other, contexts) is not None:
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
