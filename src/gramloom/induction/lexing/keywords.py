"""Keywords: words that no name can replace, or that cannot replace a name."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice, product
from string import ascii_lowercase

from gramloom.grammar.model import Grammar, Literal, NonTerminal, walk
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import CAPITAL_NAME, NAME, Example, Site, Study, culprits, grouped

_COMMON_WORDS = 60  # are tried alone, since two keywords that need each other can be renamed together
_HOSTS = 3
_STRINGS_TRIED = 8  # of those that the most examples have
_NAME_SITES, _OPERAND_SITES, _SURROUNDINGS = 7, 2, 200
_MOST_SOFT = 0.3  # of the keywords
_MOST_REFUSALS = 0.25  # of the places of names may refuse a keyword that is name-like
_LONGEST_HOST = 3_000  # characters


def fresh_words() -> Iterator[str]:
    """Distinct words that are keywords nowhere."""
    for length in count(1):
        yield from ("qz" + "".join(letters) for letters in product(ascii_lowercase, repeat=length))


def _cased(fresh: str, model: str) -> str:
    return "Q" * model[0].isupper() + fresh


def renamed(example: Example, words: Sequence[str], change: Callable[[str], str] = str) -> str:
    """With a fresh word for each of these names, which has a capital if the name has, after that `change`."""
    names = {word: change(_cased(fresh, word)) for word, fresh in zip(words, fresh_words())}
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
        # Twice, since a keyword may at first be renamed together with one that is found later.
        for example in 2 * study.examples:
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


def find_outdented_keywords(study: Study) -> None:
    """A usual word that mostly begins a line left of both its neighbours, as `else` does, even if a name may too."""
    uses, outdented = Counter[str](), Counter[str]()
    for example in study.examples:
        firsts = [token for at, token in enumerate(example.tokens) if Site(example, at).starts_line]
        columns = [token.start - example.text.rfind("\n", 0, token.start) for token in firsts]
        uses.update(token.text for token in firsts)
        outdented.update(
            token.text
            for token, above, column, below in zip(firsts[1:], columns, columns[1:], columns[2:])
            if column < min(above, below) and token.text in usual.RESERVED
        )
    study.conventions.literals.update(
        word for word, count in outdented.items() if count >= _HOSTS and 2 * count > uses[word]
    )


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
        if word[0].isupper() and CAPITAL_NAME in conventions.spellings:
            return study.fits(study.sites_of(CAPITAL_NAME, _NAME_SITES), word)
        return all(study.accepts(_all_named(host, word)) for host in hosts)

    def folded(word: str) -> str:
        return word.lower() if conventions.settings.ignore_case else word

    keywords = sorted(text for text in conventions.literals if text.isidentifier())
    soft = list(filter(is_name, keywords))
    soft += _mostly_names(study, [word for word in keywords if word not in soft])
    soft = [word for word in soft if word not in usual.RESERVED or _is_used_as_name(study, word)]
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


def _is_used_as_name(study: Study, word: str) -> bool:
    """Whether an example has it where an operand ends, and not as a member, which `find_members` sees to."""
    sites = (
        site
        for site in study.sites_with(word)
        if site.neighbour(1).text in (",", ".", ")", "=")
        and site.neighbour(-1).text not in usual.MEMBER_MARKS
    )
    return any(study.fits([site], "qz") for site in islice(sites, _HOSTS))


def _mostly_names(study: Study, keywords: list[str]) -> list[str]:
    """Those that fit most of the places that take only a name, as Java's `var` does. If many do, the oracle is lax."""
    sites = study.varied_sites(lambda token: token.kind == NAME, 2 * _NAME_SITES)
    sites = list(islice((site for site in sites if not study.fits([site], "12")), _NAME_SITES))
    found = [word for word in keywords if study.mostly([site.holding(word) for site in sites])]
    return found if len(found) <= _MOST_SOFT * len(keywords) else []


def find_name_like_keywords(study: Study) -> None:
    """Those that pass for a name in most of the common places, and after the tokens that they follow as keywords."""
    conventions, uses = study.conventions, study.keyword_sites()
    names = study.varied_sites(lambda token: token.kind == NAME, _SURROUNDINGS)
    after = {
        sites[0].neighbour(-1).key: sites for sites in grouped(names, lambda site: site.neighbour(-1).key)
    }
    panel = names[:_NAME_SITES] + [sites[0] for sites in after.values()][:_NAME_SITES]
    panel = [site for site in dict.fromkeys(panel) if study.fits([site], "qz")]
    ends = {*conventions.values, ")", "]"}
    looks_back = any(NonTerminal(NAME) in rule.not_after for rule in conventions.delimited)
    operands = [site for site in panel if study.fits([site], "12")][:_OPERAND_SITES]
    hard = conventions.literals.difference(conventions.settings.soft, usual.RESERVED)
    for word in filter(str.isidentifier, sorted(hard)):
        own = [sites[0] for sites in grouped(uses.get(word, []), lambda site: site.neighbour(-1).key)[:2]]
        # What follows an infix word is read as the start of a value, and would no longer be after a name.
        if looks_back and any(site.neighbour(-1).key in ends and not site.starts_line for site in own):
            continue
        rivals = (
            [s.holding(word) for s in after.get(site.neighbour(-1).key, [])[:_HOSTS] if study.fits([s], "qz")]
            for site in own
        )
        refusals = (site for site in panel if not study.fits([site], word))
        # People do not name things by a keyword that is in most files, even if a lax parser lets them.
        is_common = 2 * len({site.example for site in uses.get(word, [])}) > len(study.examples)
        allowed = 0 if is_common else int(_MOST_REFUSALS * len(panel))
        if (
            study.fits(operands or panel[:1], word)
            and all(map(study.mostly, filter(None, rivals)))
            and not any(islice(refusals, allowed, None))
        ):
            conventions.name_like.add(word)


def with_name_like_keywords(grammar: Grammar, words: set[str]) -> Grammar:
    """Each of these words is soft if the rules use it, and else an ordinary name."""
    if not grammar.lexer:
        return grammar
    used = [word for word in sorted(words) if any(Literal(word) in walk(rule.body) for rule in grammar.rules)]
    reserved = tuple(word for word in grammar.lexer.reserved if word not in words)
    soft = tuple(dict.fromkeys([*grammar.lexer.soft, *used]))
    return replace(grammar, lexer=replace(grammar.lexer, soft=soft, reserved=reserved))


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
        if word in dictionary or any(
            study.fits([site], word) and not study.fits([site], _cased("qz", word)) for site in sites[:_HOSTS]
        ):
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
