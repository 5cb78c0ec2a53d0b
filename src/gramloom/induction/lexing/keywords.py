"""Keywords: words that no name can replace, or that cannot replace a name."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice, product
from string import ascii_lowercase

from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import NAME, Example, Site, Study, culprits, grouped

_COMMON_WORDS = 60  # are tried alone, since two keywords that need each other can be renamed together
_HOSTS = 3
_STRINGS_TRIED = 8  # of those that the most examples have
_NAME_SITES = 7
_MOST_SOFT = 0.3  # of the keywords
_LONGEST_HOST = 3_000  # characters


def fresh_words() -> Iterator[str]:
    """Distinct words that are keywords nowhere."""
    for length in count(1):
        yield from ("qz" + "".join(letters) for letters in product(ascii_lowercase, repeat=length))


def renamed(example: Example, words: Sequence[str], change: Callable[[str], str] = str) -> str:
    """With a fresh word for each of these names, which has a capital if the name has, after that `change`."""
    names = {word: change("Q" * word[0].isupper() + fresh) for word, fresh in zip(words, fresh_words())}
    return example.edited(
        (t.start, t.end, names[t.text]) for t in example.tokens if t.kind == NAME and t.text in names
    )


def _all_named(example: Example, name: str) -> str:
    return renamed(example, names_in(example), lambda _: name)


def names_in(example: Example) -> list[str]:
    return list(dict.fromkeys(token.text for token in example.tokens if token.kind == NAME))


def find_keywords(study: Study) -> None:
    conventions = study.conventions
    needed: dict[str, Example] = {}  # each keyword, with an example that is invalid without it
    words = {example: names_in(example) for example in study.examples}
    uses = Counter(chain(*words.values()))
    try:
        for word, _ in uses.most_common(_COMMON_WORDS):
            example = next(each for each in study.examples if word in words[each])
            if not study.accepts(renamed(example, [word])):
                needed[word] = example
        for example in study.examples:
            unknown = [word for word in words[example] if word not in needed]
            found = culprits(unknown, lambda words, e=example: study.accepts(renamed(e, words)))  # type: ignore[misc]
            needed |= dict.fromkeys(found, example)
    finally:
        conventions.literals.update(needed)
    # One at a time, since all the keywords of a construct may together pass for names.
    cased = [
        example.edited((t.start, t.end, word.swapcase()) for t in example.tokens if t.text == word)
        for word, example in islice(needed.items(), _HOSTS)
    ]
    if study.mostly(cased):
        conventions.settings = replace(conventions.settings, ignore_case=True)
        spellings = {word.lower(): word for word in sorted(needed, key=lambda word: (uses[word], word))}
        conventions.literals -= set(needed) - set(spellings.values())


def find_fixed_strings(study: Study) -> None:
    """A string that no other can replace, such as the name of a file's version, is a soft keyword."""
    conventions = study.conventions
    kinds = {rule.name for rule in conventions.delimited}.intersection(conventions.values)
    strings = grouped(study.sites(lambda token: token.kind in kinds), lambda site: site.token.text)
    for sites in sorted(strings, key=lambda sites: -len({site.example for site in sites}))[:_STRINGS_TRIED]:
        hosts, token = list({site.example: site for site in sites}.values())[:_HOSTS], sites[0].token
        other = conventions.spellings[token.kind]
        if len(hosts) == _HOSTS and not any(study.fits([host], other) for host in hosts):
            conventions.literals.add(token.text)
            conventions.settings = replace(
                conventions.settings, soft=(*conventions.settings.soft, token.text)
            )


def find_reserved_words(study: Study, dictionary: Sequence[str]) -> None:
    """Put each word for all the names of a few examples. A keyword that passes is soft; any other must pass."""
    conventions, hosts = study.conventions, _hosts(study)
    if not hosts:
        return

    def is_name(word: str) -> bool:
        return all(study.accepts(_all_named(host, word)) for host in hosts)

    def folded(word: str) -> str:
        return word.lower() if conventions.settings.ignore_case else word

    keywords = sorted(text for text in conventions.literals if text.isidentifier())
    soft = list(filter(is_name, keywords))
    soft += _mostly_names(study, [word for word in keywords if word not in soft])
    uses = Counter(word for example in study.examples for word in names_in(example))
    common = [word for word, _ in uses.most_common(_COMMON_WORDS)]
    known = set(map(folded, keywords))
    for word in [*common, *usual.KEYWORDS, *(text for group in usual.KIN for text in group), *dictionary]:
        if folded(word) in known or not word.isidentifier():
            continue
        known.add(folded(word))
        if not (named := is_name(word)) or word in dictionary:
            conventions.literals.add(word)
            conventions.guessed.update([] if word in uses else [word])
            soft += [word] if named else []
    conventions.settings = replace(conventions.settings, soft=(*conventions.settings.soft, *soft))


def _mostly_names(study: Study, keywords: list[str]) -> list[str]:
    """Those that fit most of the places that take only a name, as Java's `var` does. If many do, the oracle is lax."""
    sites = study.varied_sites(lambda token: token.kind == NAME, 2 * _NAME_SITES)
    sites = list(islice((site for site in sites if not study.fits([site], "12")), _NAME_SITES))
    found = [word for word in keywords if study.mostly([site.holding(word) for site in sites])]
    return found if len(found) <= _MOST_SOFT * len(keywords) else []


def guess_constants(study: Study, dictionary: Sequence[str]) -> None:
    """Words such as `null` that may stand where a literal does, although a name may not."""
    conventions = study.conventions
    sites = study.varied_sites(
        lambda token: token.kind in conventions.values and token.kind != NAME, 4 * _HOSTS
    )
    sites = [site for site in sites if not study.fits([site], "qz")]
    for word in dict.fromkeys([*usual.CONSTANTS, *dictionary]):
        if word in conventions.literals or not word.isidentifier():
            continue
        if word in dictionary or any(study.fits([site], word) for site in sites[:_HOSTS]):
            conventions.literals.add(word)
            conventions.guessed.add(word)


def _hosts(study: Study) -> list[Example]:
    """Short examples that between them have names in many surroundings, and whose names may all be one."""

    def surroundings(example: Example) -> set[tuple[str, str]]:
        return {
            Site(example, at).surroundings for at, token in enumerate(example.tokens) if token.kind == NAME
        }

    short = [example for example in study.examples if len(example.text) <= _LONGEST_HOST] or study.examples[
        :1
    ]
    left, hosts = {example: surroundings(example) for example in short}, list[Example]()
    for _ in range(2 * _HOSTS):
        best = max(left, key=lambda example: len(left[example]), default=None)
        if best is None or not left[best] or len(hosts) == _HOSTS:
            break
        covered = left.pop(best)
        if study.accepts(_all_named(best, "qz")):
            hosts.append(best)
            left = {example: found - covered for example, found in left.items()}
    return hosts
