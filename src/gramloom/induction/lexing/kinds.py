"""Whether a new form of token is a kind of its own, or one more way to write a kind that is known."""

from collections.abc import Sequence

from gramloom.grammar.model import Body, TokenRule
from gramloom.induction.lexing.conventions import NAME, Study

_CONTEXTS = 15


def settle(study: Study, kind: str, known: Sequence[str], both_ways: bool = True) -> list[str]:
    """Its rules go to the first of the `known` kinds that can stand in its places. Else it is returned, in a list.

    With `both_ways`, it must be able to stand in that kind's places too. It is then sampled as that kind is.
    """
    conventions = study.conventions
    study.read()

    def replaces(one: str, other: str) -> bool:
        new, old = (conventions.spellings[name].replace("{}", "qz") for name in (one, other))
        sites = study.sites_of(other, _CONTEXTS)
        return all(study.fits([site], new) or not study.fits([site], old) for site in sites)

    twin = next((k for k in known if replaces(k, kind) and (not both_ways or replaces(kind, k))), None)
    if twin is None:
        conventions.add_value(kind)
        return [kind]
    conventions.rename(kind, twin)
    study.read()
    return []


def guess_name(study: Study, body: Body, example: str) -> None:
    """One more way to write a name, if `example` may stand for any name, and not with a space after its start."""
    sites = [site for site in study.sites_of(NAME, _CONTEXTS) if study.fits([site], "qz")]
    if study.fits(sites, example) and not study.fits(sites, f"{example[0]} qz"):
        words = study.conventions.words
        words.append(TokenRule(NAME, body, sample=next(rule.sample for rule in words if rule.name == NAME)))
