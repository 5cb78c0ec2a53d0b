"""Keywords and marks that may stand for each other wherever the examples have them (Harris 1951).

Syntax is learned over one token of each class, so that twenty operators cost no more queries than one. A query
replaces every occurrence in an example, and so tests many places at once.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from gramloom.induction.decomposition.alphabet import Alphabet

_HOSTS = 5  # examples that between them have the most surroundings of a token


class TokenClasses:
    """`leaders` gives the commonest token of the class for each other member, as `str.translate` takes it."""

    def __init__(self, alphabet: Alphabet, examples: Sequence[str], valid: Callable[[str], object]) -> None:
        self.leaders: dict[int, str] = {}
        self._alphabet, self._valid = alphabet, valid
        self._uses = Counter("".join(examples))
        self._around = defaultdict[str, dict[str, set[str]]](lambda: defaultdict(set))
        for example in sorted(examples, key=len):
            for at, token in enumerate(example):
                self._around[token][example].add(example[max(at - 1, 0) : at + 2])
        self._hosts: dict[str, list[str]] = {}

    def find(self) -> None:
        """It may be cut short at any query."""
        alphabet, found = self._alphabet, list[str]()
        fixed = alphabet.openers + alphabet.closers + alphabet.separators + alphabet.values + alphabet.tag
        for token, _ in self._uses.most_common():
            if token not in fixed and token not in alphabet.soft and alphabet.is_literal(token):
                alike = (
                    each for each in found if self._may_be_alike(token, each) and self._overlap(token, each)
                )
                leader = next(
                    (e for e in alike if self.stands_for(e, token) and self.stands_for(token, e)), ""
                )
                if leader:
                    self.leaders[ord(token)] = leader
                else:
                    found.append(token)
        for token in alphabet.guessed:
            if token not in alphabet.soft:
                kin = set().union(*(group for group in alphabet.kin if token in group))
                near = {each.translate(self.leaders) for each in kin}
                options = (e for e in found if e in near or (not kin and self._may_lead(e, token)))
                if leader := next((each for each in options if self.stands_for(token, each)), ""):
                    self.leaders[ord(token)] = leader

    def _may_be_alike(self, token: str, other: str) -> bool:
        """Both are keywords or both marks, and if both are usual then they are kin."""
        alphabet = self._alphabet
        one, another = ({group for group in alphabet.kin if each in group} for each in (token, other))
        return (
            bool(one & another)
            if one and another
            else alphabet.is_keyword(token) == alphabet.is_keyword(other)
        )

    def _overlap(self, token: str, other: str) -> bool:
        """Whether they are kin, or the examples have both after one token. A lax parser confuses any two keywords."""
        befores = ({each[0] for found in self._around[t].values() for each in found} for t in (token, other))
        return any(token in group and other in group for group in self._alphabet.kin) or bool(
            set.intersection(*befores)
        )

    def _may_lead(self, leader: str, guessed: str) -> bool:
        """Not a constant, for which a lax parser takes any keyword."""
        name = self._alphabet.values[:1]
        is_type = any(leader + name in example for example in self._around[leader])
        return self._may_be_alike(leader, guessed) and (is_type or not self.stands_for(name, leader))

    def stands_for(self, token: str, other: str) -> bool:
        hosts = self._hosts_of(other)
        return bool(hosts) and all(self._valid(host.replace(other, token)) for host in hosts)

    def _hosts_of(self, token: str) -> list[str]:
        """The shortest valid example that has it, and then those that add the most surroundings."""
        if token not in self._hosts:
            left, hosts = dict(self._around[token]), list[str]()
            for _ in range(2 * _HOSTS):
                if left and len(hosts) < _HOSTS:
                    host = max(left, key=lambda each: len(left[each])) if hosts else next(iter(left))
                    covered = left.pop(host)
                    if self._valid(host):
                        hosts.append(host)
                        left = {each: more for each, found in left.items() if (more := found - covered)}
            self._hosts[token] = hosts
        return self._hosts[token]
