"""Predeclared names: words such as `int` and `true`, where the parser takes them for names nearly everywhere.

As keywords they would double the lessons, and bring the parser's oddities with them. So the rules are learned with a
name in their places, and they get edges of their own only at the end, for the reader and for samples.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise

from gramloom.induction.active.network import Context, State, ends_from
from gramloom.induction.active.places import Places
from gramloom.induction.active.token_classes import TokenClasses
from gramloom.induction.decomposition.alphabet import Alphabet

_SITES, _SITES_TRIED = 5, 40  # that take a name but no literal
_ENDS = 12  # that must be valid after such a word, as after a name
_RARE = 0.1  # of a word's uses; a state that has fewer may be a dead end of the parse


def find_predeclared(
    alphabet: Alphabet, examples: Sequence[str], fragments: Sequence[str], valid: Callable[[str], object]
) -> str:
    """Those of the examples first, and then the guessed keywords that may stand for one of them."""
    sites, name = _name_sites(alphabet, fragments, valid), alphabet.values[:1]
    if len(sites) < _SITES:
        return ""

    def passes_for_name(token: str) -> bool:
        refusing = (site for site in sites if not valid(site.around(token)))
        return len(list(islice(refusing, 2))) < 2

    followers = defaultdict[str, set[str]](set)
    for example in examples:
        for token, following in pairwise(example):
            followers[token].add(following)
    classes = TokenClasses(alphabet, examples, valid)
    words = sorted(alphabet.keywords.difference(alphabet.soft, alphabet.openers, alphabet.closers))
    # A name could replace `break` or `goto` too, but only one kind of token follows these.
    varied = [word for word in words if len(followers[word].difference(alphabet.separators)) > 1]
    found = [word for word in varied if passes_for_name(word) and classes.stands_for(name, word)]
    for word in words:
        kin = set().union(*(group for group in alphabet.kin if word in group))
        models = [each for each in found if followers[each] and (each in kin or not kin)]
        is_like = word not in found and any(classes.stands_for(word, each) for each in models[:2])
        if is_like and passes_for_name(word) and (not followers[word] or classes.stands_for(name, word)):
            found.append(word)
    return "".join(found)


def _name_sites(
    alphabet: Alphabet, fragments: Sequence[str], valid: Callable[[str], object]
) -> list[Context]:
    """Places that take only a name, each after another token."""
    name, literal = alphabet.values[:1], alphabet.values[1:2]
    found: dict[str, Context] = {}
    tried: set[str] = set()
    for text in fragments if literal else ():
        for at in range(1, len(text) - 1):
            around, site = text[at - 1 : at + 2], Context(text[:at], text[at + 1 :])
            if text[at] == name and text[at - 1] not in found and around not in tried and valid(text):
                tried.add(around)
                if not valid(site.around(literal)):
                    found[text[at - 1]] = site
        if len(found) >= _SITES or len(tried) >= _SITES_TRIED:
            break
    return list(found.values())[:_SITES]


def add_predeclared(places: Places, words: str, examples: Iterable[str]) -> int:
    """Give each word an edge from the states where the examples have it. Returns how many edges that makes."""
    hypothesis, uses, added = places.hypothesis, defaultdict[str, Counter[State]](Counter), 0
    for example in examples:
        for word, state in hypothesis.readers(example, words):
            uses[word][state] += not state.module.is_view
    for word, states in uses.items():
        for state, count in states.items():
            if count > _RARE * max(states.values()) and word not in state.edges and state.is_live:
                targets = dict.fromkeys(filter(None, map(state.edges.get, hypothesis.alphabet.values[::-1])))
                for target in targets:
                    if all(places.goes_on(state, word + end) for end in islice(ends_from(target), _ENDS)):
                        hypothesis.link(state, word, target)
                        added += 1
                        break
    return added
