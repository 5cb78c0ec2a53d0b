"""Keywords: the words that stand where names do not."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from gramloom.induction.lexing import usual
from gramloom.induction.passive.token_trees import NAME, Node
from gramloom.induction.passive.vocabulary import Vocabulary

USUAL_WORDS = frozenset(
    [*usual.KEYWORDS, *(word for kin in usual.KIN for word in kin if word.isalpha()), "then"]
)
CONSTANTS = frozenset([*usual.CONSTANTS, "this", "super"]) - {"none", "NaN", "Infinity", "undefined"}

_MOST_CANDIDATES = 120  # more than most languages have keywords
_ROUNDS = 6  # a bound on the time; the search ends once no word changes
_SEVERAL, _FEW = 6, 30  # usual keywords that show a language; unusual ones that any may have
_OPEN = 3  # distinct names, which show that a place takes any
_RESERVED = 20  # uses, none of them as a name, after which a keyword is taken to be no name
_AFTER_NAMES = frozenset([",", ")", "]", "&&", "||"])
_SIGILS = frozenset([".", "::", ":", "#", "@", "$", "!"])
_Place = tuple[str, str, str]  # the tokens on either side, and the one after a bracket that follows


class Keywords(NamedTuple):
    """The `soft` ones are names too."""

    words: set[str]
    soft: set[str]
    ignore_case: bool


def mark_keywords(files: Sequence[list[Node]], vocabulary: Vocabulary) -> Keywords:
    """Finds them, and makes each its token's key where it does not stand as a name."""
    words = Counter(node.text for nodes in files for node in nodes if node.key == NAME)
    users = Counter(word for nodes in files for word in {node.text for node in nodes if node.key == NAME})
    common = [word for word, count in users.most_common(_MOST_CANDIDATES) if count >= max(3, len(files) / 25)]
    places = [(node, place) for nodes in files for node, place in _places(nodes)]
    seen = Counter((node.text, place) for node, place in places)
    capitals = {word for word in words if word.isupper() and len(word) > 1}
    in_capitals = len(capitals.intersection(common[: 2 * _SEVERAL])) > _SEVERAL
    if in_capitals:
        keys = Counter(node.text for node, place in places if place[1] == "=")
        capitals = {word for word in capitals if keys[word] < words[word]}  # not the names of options
        found = _odd_words(seen, {*common, *capitals}, capitals) & capitals
    else:
        called = Counter(node.text for node, place in places if place[1] == "(")
        # A usual word that few files have is a keyword only in a language that has several.
        several = len(USUAL_WORDS.intersection(common)) >= _SEVERAL
        expected = {word for word in USUAL_WORDS & words.keys() if several or users[word] > 2}
        found = _odd_words(seen, expected | {w for w in common if called[w] < words[w] / 2}, USUAL_WORDS)
        if len(found - USUAL_WORDS) > max(_FEW, len(words) / 3):  # names that come from a small vocabulary
            found &= USUAL_WORDS
    # A value that is the same in every file stands where no other name does, just as a keyword would.
    not_values = {word for word, place in seen if not _may_be_value(place, in_capitals)}
    found = {
        word for word in found if word in USUAL_WORDS or (word in not_values and vocabulary.may_quote(word))
    }
    found |= CONSTANTS & words.keys()
    variants = {word: word.upper() for word in words.keys() - found if in_capitals and word.upper() in found}
    # Where keywords are in capitals, a word that is mostly in small letters is a name there.
    soft = {upper for word, upper in variants.items() if words[word] > words[upper]}
    spelling = {word: word for word in found} | {
        w: upper for w, upper in variants.items() if upper not in soft
    }
    names = _Names(seen, spelling, spelling)
    as_small = {(variants[word], place[0]) for word, place in seen if variants.get(word) in soft}
    like_names = Counter(
        node.text for node, place in places if node.text in spelling and names.is_open(place)
    )
    for node, place in places:
        if word := spelling.get(node.text):
            # A reserved word such as `end` may stand before a comma too, so there it takes more evidence.
            is_often = place[1] in _AFTER_NAMES and like_names[node.text] >= words[node.text] / 10
            is_name = names.is_open(place) and (is_often or place[1] in (":", "=") or node.text != word)
            is_name |= (word, place[0]) in as_small
            if word not in CONSTANTS and (is_name or names.is_member(place)):
                soft.add(word)
            else:
                node.key = word
    soft |= {word for word in found if words[word] < _RESERVED} | (found & CONSTANTS)
    used = {node.key for node, _ in places}
    return Keywords(found & used, soft & used if NAME in used else set(), in_capitals)


def _may_be_value(place: _Place, in_capitals: bool) -> bool:
    """Whether it ends a setting. Keywords in capitals often end a statement, after another word."""
    left, right, _ = place
    follows_key = left in ("=", ":") or (left[0] == " " and not in_capitals)
    return follows_key and right in ("\n", ";", ",", "}")


def _places(nodes: list[Node]) -> list[tuple[Node, _Place]]:
    """A word beside a name is given as its text after a space, since it may turn out to be a keyword."""
    keys = [" " + node.text if node.key == NAME else node.key for node in nodes] + ["\n"]
    broken = [node.broken for node in nodes] + [True]
    for at, node in enumerate(nodes[1:]):
        if keys[at] == "." and not node.tight:
            keys[at] = ". "
    beyond, opened = {}, []
    for at, key in enumerate(keys):
        if key == "(":
            opened.append(at)
        elif key == ")" and opened:
            beyond[opened.pop()] = "{" if keys[at + 1] == "{" else ""
    return [
        (
            node,
            (
                "\n" if broken[at] else keys[at - 1],
                "\n" if broken[at + 1] else keys[at + 1],
                beyond.get(at + 1, ""),
            ),
        )
        for at, node in enumerate(nodes)
        if node.key == NAME
    ]


class _Names:
    """Where the words other than `keywords` stand."""

    def __init__(
        self, seen: Counter[tuple[str, _Place]], keywords: Collection[str], likely: Collection[str]
    ) -> None:
        """Only `likely` keywords tell places apart, or two words that go together would vouch for each other."""
        self._telling = {word for word in keywords if word in likely}
        self.names, self.totals = defaultdict[_Place, Counter[str]](Counter), Counter[_Place]()
        self._after, self._names_after = Counter[str](), Counter[str]()
        for (word, place), count in seen.items():
            place = self.general(place)
            self.totals[place] += count
            self._after[place[0]] += count
            if word not in keywords:
                self.names[place][word] += count
                self._names_after[place[0]] += count

    def general(self, place: _Place) -> _Place:
        left, right = (NAME if key[0] == " " and key[1:] not in self._telling else key for key in place[:2])
        return left, right, place[2]

    def share(self, place: _Place) -> float:
        return self.names[place].total() / self.totals[place]

    def is_open(self, place: _Place) -> bool:
        place = self.general(place)
        return len(self.names[place]) >= _OPEN and self.share(place) > 0.8

    def is_member(self, place: _Place) -> bool:
        return place[0] == "." and self._names_after["."] > 0.9 * self._after["."]


def _odd_words(seen: Counter[tuple[str, _Place]], candidates: set[str], likely: Collection[str]) -> set[str]:
    """Each word that becomes a name shows more places for names, so this takes several rounds."""
    for _ in range(_ROUNDS):
        names, odd, uses = _Names(seen, candidates, likely), Counter[str](), Counter[str]()
        shares = {place: names.share(place) for place in names.totals}
        for (word, place), count in seen.items():
            if word in candidates and not (word in likely and place[0] == "."):
                place = names.general(place)
                uses[word] += count
                few = len(names.names[place]) < _OPEN and place[0] not in _SIGILS
                if shares[place] < (0.4 if word in likely else 0.25) and (few or word in likely):
                    odd[word] += count
        kept = {word for word in uses if odd[word] >= (0.6 if word in likely else 0.7) * uses[word]}
        if kept == candidates:
            break
        candidates = kept
    return candidates
