"""Which text of the examples is the format's vocabulary, and which is their data, that a grammar must not quote.

Vocabulary is plain words that several examples share. That alone is not enough, as one password may be in them all.
So a value is vocabulary only as one of an enumeration, and no word is if it is mostly seen where private ones stand.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from gramloom.induction.lexing import usual

WORD = re.compile(r"([^\W_]+)")
_BYTE = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
IP_ADDRESS = re.compile(rf"(?<![\w.]){_BYTE}(?:\.{_BYTE}){{3}}(?![\w.])")
LETTERS = "[a-z]{4,8}"  # in place of a word; shorter ones are too often keywords that no example has
SEVERAL = 3  # examples; two may be copies of one
# These say nothing about anyone, wherever they stand.
PUBLIC = frozenset(
    [*usual.CONSTANTS, *usual.KEYWORDS, *"yes no on off is not and or to http https www com org net".split()]  # noqa: SIM905
)

_SECRET = r"pass(?:w(?:or)?d|phrase|code)?|pwd?|pin|secret|token|credential|auth|bearer|key|salt|cookie"
_PERSONAL = r"user|login|account|author|owner|maintainer|e?mail|phone|address|host|domain|name"
_VALUE = r"""("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"'<{\[(][^\s"<]*)"""
_LABEL = re.compile(rf"(?:{_SECRET}|{_PERSONAL})s?\W*$", re.IGNORECASE)
_SECRET_VALUE, _PERSONAL_VALUE = (
    re.compile(rf"""((?:{labels})s?["']?(?:[ \t]*[:=>]+[ \t]*| (?:for |is )?)){_VALUE}""", re.IGNORECASE)
    for labels in (_SECRET, _PERSONAL)
)
# E-mail addresses, URLs without their scheme, and home folders.
_ADDRESS = re.compile(
    r"""(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+|(?<=://)[^\s"'<>,;|]+|(?<=/home/)\w+|(?<=Users.)\w+"""
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")  # of a word in camel case
_LONGEST_NAME, _LONGEST_PIECE = 40, 16  # characters; words that people make up are shorter
_MOST_DIGITS = 3  # in a code, such as that of `sha256` or `404`; a PIN has more
_PRIVATE_SHARE = 0.25  # of a word's uses; a common word follows `name` now and then
_SHORTEST_SECRET = 6  # characters; less is more likely a sign such as `n/a`
_CLOSED = 0.8  # of the uses of a place have a shared value, if it is an enumeration
_MOST_CHOICES = 30  # a field with more values holds data, and is no enumeration


class Vocabulary:
    """What `texts` show of each word. What `parameter` matches is as private as an address."""

    def __init__(self, texts: Iterable[str], parameter: re.Pattern[str] | None = None) -> None:
        uses, private_uses, self._users = Counter[str](), Counter[str](), Counter[str]()
        for text in dict.fromkeys(texts):
            words = WORD.findall(text)
            uses.update(map(str.lower, words))
            self._users.update(set(words))
            for span in _private_spans(text) + (parameter.findall(text) if parameter else []):
                private_uses.update(WORD.findall(span.lower()))
        self._private = {word for word, n in private_uses.items() if n >= _PRIVATE_SHARE * uses[word]}

    def is_private(self, word: str) -> bool:
        return word.lower() in self._private and word not in PUBLIC and word.lower() not in PUBLIC

    def add_private(self, words: Iterable[str]) -> None:
        self._private.update(map(str.lower, words))

    def may_quote(self, text: str) -> bool:
        """Whether it is a plain name, perhaps in quotes or brackets, with no private word."""
        return is_plain(text.strip("\"'[]")) and not any(map(self.is_private, WORD.findall(text)))

    def is_shared(self, word: str) -> bool:
        return word in PUBLIC or (self._users[word] >= SEVERAL and self.may_quote(word))

    def enumeration(self, users: Mapping[str, Collection[object]]) -> set[str]:
        """The values of a place that are its fixed choices. `users` has the examples that have each value there."""
        shared = {text for text in users if len(users[text]) >= SEVERAL and self.may_quote(text)}
        covered = sum(len(users[text]) for text in shared) / sum(map(len, users.values()))
        return shared if 1 < len(shared) <= _MOST_CHOICES and covered >= _CLOSED else set()


def is_plain(text: str) -> bool:
    """Whether it looks like a name that a person made up, or a small number, and not like a random key."""
    if len(text) > _LONGEST_NAME or not re.fullmatch(r"[-_$]*[^\W_]+([-_.:]+[^\W_]+)*[_%]*", text):
        return False
    if len(re.findall(r"\d", text)) > _MOST_DIGITS:
        return False
    for word in WORD.findall(text):
        pieces = _PIECE.findall(word)
        is_jumbled = len(re.findall(r"\d+", word)) > 1 or (len(pieces) > 2 and len(word) < 3 * len(pieces))
        if is_jumbled or any(len(piece) > _LONGEST_PIECE for piece in pieces):
            return False
    return True


def masked(text: str) -> str:
    """With other letters for each word."""
    return WORD.sub(lambda found: found[0] if found[0] in PUBLIC else "abc", text)


def is_private_label(key: str) -> bool:
    return _LABEL.search(key) is not None


def _private_spans(text: str) -> list[str]:
    """Addresses, and the values after labels such as `password` and `user`."""
    labelled = _SECRET_VALUE.findall(text) + _PERSONAL_VALUE.findall(text)
    return _ADDRESS.findall(text) + IP_ADDRESS.findall(text) + [value for _, value in labelled]


def marked_secrets(text: str) -> list[str]:
    """The values after labels such as `password` that have marks in them, which are secret too."""
    values = (value.strip("\"'").rstrip(".,:;)]}") for _, value in _SECRET_VALUE.findall(text))
    return [value for value in values if len(value) >= _SHORTEST_SECRET and not WORD.fullmatch(value)]
