"""Grammar-based mutation: subtrees are swapped, deleted, wrapped and repeated, as in LangFuzz and Nautilus."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import pairwise
from random import Random
from typing import NamedTuple, TypeAlias

from gramloom.errors import GramloomError, LimitError, ParseError
from gramloom.formats.samples import Samples
from gramloom.grammar.flat import Text
from gramloom.grammar.lexer import TokenRule
from gramloom.grammar.model import Grammar, NonTerminal
from gramloom.grammar.plain import NamedToken
from gramloom.parsing.covering import cover
from gramloom.parsing.lexing.unlexer import Unlexer
from gramloom.parsing.parser import Parser
from gramloom.parsing.sampling import sample
from gramloom.parsing.spelling import Speller
from gramloom.testing.havoc import WORD, damaged, phrase
from gramloom.testing.spans import SpanParser, SpanTree

log = logging.getLogger(__name__)

_FRESH_SENTENCES = 300  # whose subtrees stand in for generated ones
_DONOR_CHARS = 300_000  # of the seeds; a tree takes a microsecond and a hundred bytes for each of its nodes
_KEPT_TREES = 512
# An ambiguous grammar takes cubic time over a mutant that has grown, so one that costs far more than the longest
# seeds is not mutated further.
_LEAST_STEPS, _MEASURED = 5_000_000, 5
_SHORT = 60  # subtrees of up to this many characters are kept once, so that a rare value has the same chance
_TOKEN_DRAWS = 40
_BOUNDARIES = [str(2**bits + step) for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, 0)]
_ATTEMPTS = 30
_BATCH = 32  # mutants that are scanned in one call
_MOST_ADDED = 2_000  # characters, by repeating a recursion
# The chances of an edit's kinds, added up: a seed's subtree, a generated one, and a deletion. The rest wrap.
_SWAP, _GENERATE, _DELETE = 0.3, 0.55, 0.7
_ANOTHER_EDIT, _REPEAT = 0.45, 0.15
_HAVOC_ANYWHERE = 0.3  # of the damaged texts; the others are damaged at nodes
_TOKENS_A_DAMAGE, _MOST_DAMAGES = 10, 16
_MISPLACE = 0.5  # of those nodes get another symbol's subtree; the others get havoc
_INSERT = 0.2  # of the misplaced subtrees; the others replace a node
_DICTIONARY = 0.4  # of the new tokens, and of the damaged texts
_AT_A_TOKEN = 0.35  # of the others get a single edit, as most parsers stop at their first error
_WITH_SUBTREE, _WITHIN_TOKEN = (
    0.3,
    0.2,
)  # of those edits: a keyword needs an operand, and a lexer has marks too
_CUT = 0.15  # of them end the text, as an early end has its own handling in each construct
_WORD_CHARS = 10_000  # of each seed, whose words damage may put in

# A text, as `SpanTree.marked` and `SpanTree.kinds` hold it.
Piece: TypeAlias = tuple[str, str]
# A tree, and a range of its tokens.
Source: TypeAlias = tuple[SpanTree, int, int]


class _Base(NamedTuple):
    """A text to mutate. `groups` has its nodes by symbol, so that a long string's letters do not crowd out the rest."""

    tree: SpanTree
    groups: list[Sequence[int]]


class _Draft(NamedTuple):
    parent: str
    tree: SpanTree
    parts: list[str]
    kinds: str


class Mutator:
    """Makes new sentences of a grammar from old ones.

    Args:
        grammar: The grammar that every mutant is a sentence of.
        seeds: Texts whose subtrees and values are reused. Those that do not parse are left out, with a warning.
        seed: The seed of the subtrees that are generated.
        ordinary: Generate only what `sample` would. Otherwise rare rules, odd tokens and deep nesting are used too.
    """

    def __init__(
        self, grammar: Grammar, seeds: Samples | Iterable[Text] = (), *, seed: int = 0, ordinary: bool = False
    ) -> None:
        whole = Parser(grammar)
        self.seeds = _parsable(whole, seeds)
        longest = sorted(self.seeds, key=len)[-_MEASURED:]
        self.parser = SpanParser(grammar, _LEAST_STEPS + 4 * max(map(whole.work, longest), default=0))
        self._ordinary, random = ordinary, Random(seed)
        self._dictionary: list[str] = []
        self._from_dictionary: dict[int, list[Source]] = defaultdict(list)
        self._base = lru_cache(_KEPT_TREES)(self._parse)
        self._known: dict[int, list[Source]] = defaultdict(list)
        self._generated: dict[int, list[Source]] = defaultdict(list)
        self._contexts: dict[int, list[tuple[SpanTree, int]]] = defaultdict(list)
        self.sentences = list(dict.fromkeys(sample(grammar, _FRESH_SENTENCES, seed)))
        with suppress(LimitError):
            self.sentences += [] if ordinary else _covering(grammar, seed)
        donors, room = [], _DONOR_CHARS
        for text in random.sample(self.seeds, len(self.seeds)):
            if room > 0:
                donors.append(text)
                room -= len(text)
        self._collect(donors, self._known)
        self._collect(self.sentences, self._generated)
        if not ordinary:
            self._add_odd_tokens(random)

    def add_words(self, words: Iterable[str]) -> None:
        """Add a dictionary, such as the keys and keywords that a program knows.

        With a lexer, mutants have each word as any token that it spells, bare or in quotes. `damage` puts it anywhere,
        alone or with the next few, and favours the first words.
        """
        if isinstance(words, str):
            raise GramloomError("the words are a list of texts; put the one text in a list")
        new = [word for word in dict.fromkeys(words) if word]
        self._dictionary += new
        spellings = [f"{quote}{word}{quote}" for word in new for quote in ("", '"', "'")]
        self._add_tokens(lambda _: spellings, self._from_dictionary)

    def mutate(self, text: str, seed: int) -> str:
        """A mutant of `text`, or of a seed if `text` does not parse. The same arguments give the same mutant."""
        random = Random(seed)
        for _ in range(_ATTEMPTS):
            if found := self._mutated([text], random):
                return found[0]
        return random.choice(self.sentences)

    def mutants(self, seed: int = 0, of: Iterable[str] | None = None) -> Iterator[str]:
        """Mutants without end, of the texts `of`. Those are by default the seeds or, with none, random sentences."""
        texts, random = list(of or self.seeds or self.sentences), Random(seed)
        while True:
            yield from self._mutated(random.choices(texts, k=_BATCH), random) or [
                random.choice(self.sentences)
            ]

    def mutate_bytes(self, data: bytes, max_size: int, seed: int) -> bytes:
        """`mutate` for UTF-8, with the signature of a custom mutator for Atheris and libFuzzer."""
        text = bytes(data).decode("utf-8", "replace")
        for attempt in range(_ATTEMPTS):
            mutant = self.mutate(text, seed * _ATTEMPTS + attempt)
            if len(encoded := mutant.encode("utf-8", "replace")) <= max_size:
                return encoded
        return bytes(data[:max_size])

    def damage(self, text: str, seed: int) -> str:
        """Like `mutate`, but with subtrees out of place, or words or characters edited: seldom a sentence."""
        random = Random(seed)
        donors = [random.choice(texts) for texts in (self.seeds, self.sentences) if texts]
        words = self._dictionary if self._dictionary and random.random() < _DICTIONARY else self.words
        if not (base := self._base(text)) or random.random() < _HAVOC_ANYWHERE:
            return damaged(self.mutate(text, seed) if base else text, words, donors, random)
        if random.random() < _AT_A_TOKEN:
            return self._damage_token(base.tree, random)
        tree, edits = base.tree, []
        # A program that recovers from errors reads them all, so a long text gets several.
        for _ in range(
            1 + int(random.random() ** 2 * min(len(tree.bounds) / _TOKENS_A_DAMAGE, _MOST_DAMAGES))
        ):
            # Every symbol has the same chance, so a rare kind of token is damaged as often as a common one.
            first, end, piece, _kinds = self._edit(base, random.random)
            if random.random() < _MISPLACE:
                piece = self._any_subtree(random)
                piece += " " * (bool(self.parser.lexed) and piece[-1:].isalnum())
                end = first if random.random() < _INSERT else end
            else:
                piece = damaged(random.choice((piece, _piece(tree, first, end)[0])), words, donors, random)
            edits.append((first, end, piece, ""))
        while random.random() < _ANOTHER_EDIT:
            edits.append(self._edit(base, random.random))
        return tree.text_of("".join(_edited(tree, edits)[0]))

    def damage_bytes(self, data: bytes, max_size: int, seed: int) -> bytes:
        """`damage` for UTF-8, with the signature of `mutate_bytes`."""
        return self.damage(bytes(data).decode("utf-8", "replace"), seed).encode("utf-8", "replace")[:max_size]

    def _damage_token(self, tree: SpanTree, random: Random) -> str:
        """Put words, and perhaps a subtree after them, before a token, within it or in its place."""
        marked, bounds = tree.marked, [*tree.bounds, tree.bounds[-1]]
        places = defaultdict(list)  # by the kinds of token on either side, which stand for the parser's state
        kinds = tree.kinds or [marked[start] for start in tree.bounds[:-1]]
        for at, pair in enumerate(pairwise([" ", *kinds, " "])):
            places[pair].append(at)
        at = random.choice(random.choice(list(places.values())))
        piece = phrase(self._dictionary or self.words or [""], random)
        if random.random() < _WITH_SUBTREE:
            piece += " " + self._any_subtree(random)
        start, end = bounds[at], bounds[at + random.randrange(2)]
        if random.random() < _WITHIN_TOKEN:
            start = end = random.randint(start, bounds[at + 1])
        elif marked[start - 1 : start].isalnum():
            piece = " " + piece
        if random.random() < _CUT:
            return tree.text_of(marked[:start] + random.choice(("", piece)))
        return tree.text_of(marked[:start] + piece + random.choice((" ", " ", "")) + marked[end:])

    def _any_subtree(self, random: Random) -> str:
        return _piece(*random.choice(random.choice(self._pools)))[0]

    @cached_property
    def _pools(self) -> list[list[Source]]:
        """The subtrees of each symbol."""
        return [*self._known.values(), *self._generated.values()]

    @cached_property
    def words(self) -> list[str]:
        """The grammar's literals and the seeds' words."""
        seen = (word for text in self.seeds for word in WORD.findall(text[:_WORD_CHARS]))
        return sorted({*self.parser.plain.literal_tokens, *seen})

    def _collect(self, texts: list[str], pool: dict[int, list[Source]]) -> None:
        seen = set()
        for text in texts:
            try:
                tree = self.parser.spans(text)
            except (ParseError, LimitError):
                continue
            marked, bounds = tree.marked, tree.bounds
            for node, (symbol, first, end, inner) in enumerate(
                zip(tree.symbols, tree.firsts, tree.ends, tree.inners)
            ):
                if node in tree.tied:
                    continue
                if bounds[end] - bounds[first] <= _SHORT:
                    if (key := (symbol, marked[bounds[first] : bounds[end]])) in seen:
                        continue
                    seen.add(key)
                pool[symbol].append((tree, first, end))
                if inner:
                    self._contexts[symbol].append((tree, node))

    def _add_odd_tokens(self, random: Random) -> None:
        """Texts from the whole of each token's pattern, and numbers at the limits of machine words."""
        if lexed := self.parser.lexed:
            spell = Unlexer(lexed.scanner).spell
            self._add_tokens(
                lambda rule: [*(spell(rule.pattern, random) for _ in range(_TOKEN_DRAWS)), *_BOUNDARIES],
                self._generated,
            )

    def _add_tokens(self, texts_for: Callable[[TokenRule], list[str]], pool: dict[int, list[Source]]) -> None:
        """Add to `pool` those of the texts for each rule of the lexer that it reads as one token."""
        if not (lexed := self.parser.lexed):
            return
        for leaf, symbol in self.parser.leaves.items():
            rules = lexed.lexer.definitions.get(leaf.text, ()) if isinstance(leaf, NamedToken) else ()
            for rule in rules:
                at = lexed.scanner.rules.index(rule) if rule in lexed.scanner.rules else None
                kind = chr(lexed.scanner.number(NonTerminal(rule.name)))
                for word in dict.fromkeys(texts_for(rule)):
                    if word and at is not None and lexed.scanner.reads_as(word, at):
                        pool[symbol].append((SpanTree(word, (0, len(word)), kind), 0, 1))

    def _parse(self, text: str) -> _Base | None:
        try:
            tree = self.parser.spans(text)
        except (ParseError, LimitError):
            return None
        groups = defaultdict(list)
        for node, symbol in enumerate(tree.symbols):
            if node not in tree.tied:
                groups[symbol].append(node)
        varied: list[Sequence[int]] = [
            array("i", nodes) for symbol, nodes in groups.items() if self._choices(symbol) > 1
        ]
        return _Base(tree, varied or [[0]])

    def _choices(self, symbol: int) -> int:
        known, generated = self._known.get(symbol, ()), self._generated.get(symbol, ())
        if len(known) != 1 or len(generated) != 1:
            return max(len(known), len(generated))
        return len({_piece(*known[0])[0].strip(), _piece(*generated[0])[0].strip()})

    def _mutated(self, texts: list[str], random: Random) -> list[str]:
        """A mutant of each text, less those that are unchanged or would not read back as the tokens meant."""
        drafts = []
        for text in texts:
            if base := self._base(text) or self._base(random.choice(self.seeds or self.sentences)):
                edits = [self._edit(base, random.random)]
                while random.random() < _ANOTHER_EDIT:
                    edits.append(self._edit(base, random.random))
                drafts.append(_Draft(text, base.tree, *_edited(base.tree, edits)))
        found: list[str] = []
        for gap in ("", " "):  # a space keeps two words from running together
            mutants = [draft.tree.text_of(gap.join(draft.parts)) for draft in drafts]
            verdicts = self._read_back(mutants, drafts)
            found += (m for m, draft, good in zip(mutants, drafts, verdicts) if good and m != draft.parent)
            if not (drafts := [draft for draft, good in zip(drafts, verdicts) if not good]):
                break
        return found

    def _read_back(self, mutants: list[str], drafts: list[_Draft]) -> list[bool]:
        """Scanning is enough to tell, and is many times as quick as parsing."""
        if not self.parser.lexed:
            return [True] * len(mutants)
        verdicts = [kinds == draft.kinds for kinds, draft in zip(self.parser.kinds_of(mutants), drafts)]
        if self.parser.lexed.lexer.contextual:
            return [good or self.parser.parses(mutant) for good, mutant in zip(verdicts, mutants)]
        return verdicts

    def _edit(self, base: _Base, random: Callable[[], float]) -> tuple[int, int, str, str]:
        """A range of tokens, and the piece to put there."""
        tree, groups = base
        for _ in range(3):  # a mutant that keeps little of its text is no better than a random sentence
            nodes = groups[int(random() * len(groups))]
            node = nodes[int(random() * len(nodes))]
            first, end = tree.firsts[node], tree.ends[node]
            if 2 * (end - first) < len(tree.bounds):
                break
        symbol, chance, inner = tree.symbols[node], random(), tree.inners[node]
        if inner and _GENERATE <= chance < _DELETE:
            return first, end, *_piece(tree, tree.firsts[inner], tree.ends[inner])
        if chance >= _DELETE and (contexts := self._contexts.get(symbol)):
            return (
                first,
                end,
                *self._wrapped(_piece(tree, first, end), *contexts[int(random() * len(contexts))], random),
            )
        if (words := self._from_dictionary.get(symbol)) and random() < _DICTIONARY:
            return first, end, *_piece(*words[int(random() * len(words))])
        known, generated = self._known.get(symbol), self._generated.get(symbol)
        prefers_known = chance < _SWAP or (chance >= _GENERATE and random() < 0.5)
        donors = (known if prefers_known else generated) or known or generated or [(tree, first, end)]
        return first, end, *_piece(*donors[int(random() * len(donors))])

    def _wrapped(self, piece: Piece, donor: SpanTree, node: int, random: Callable[[], float]) -> Piece:
        """`piece` with what a recursion of the donor puts around its inner node: an item of a list, or brackets."""
        inner = donor.inners[node]
        before = _piece(donor, donor.firsts[node], donor.firsts[inner])
        after = _piece(donor, donor.ends[inner], donor.ends[node])
        times = 1
        if not self._ordinary and random() < _REPEAT:
            most = _MOST_ADDED // (len(before[0]) + len(after[0]) + 1)
            times = max(1, min(int(2 ** (1 + 8 * random() ** 2)), most))
        return before[0] * times + piece[0] + after[0] * times, before[1] * times + piece[1] + after[
            1
        ] * times


def _edited(tree: SpanTree, edits: list[tuple[int, int, str, str]]) -> tuple[list[str], str]:
    """The parts of the text, and its kinds, after those edits that do not overlap."""
    marked, bounds = tree.marked, tree.bounds
    parts, kinds, done, start = list[str](), list[str](), -1, 0
    for first, end, text, own_kinds in sorted(edits):
        if first > done:
            parts += marked[start : bounds[first]], text
            kinds += tree.kinds[max(done, 0) : first], own_kinds
            done, start = end, bounds[end]
    return [*parts, marked[start:]], "".join([*kinds, tree.kinds[done:]])


def _covering(grammar: Grammar, seed: int) -> list[str]:
    """`cover`, without its warning about sentences that have no text."""
    if not grammar.lexer:
        return cover(grammar, seed)
    speller = Speller(grammar)
    return speller.spell_all(cover(speller.over_kinds, seed), seed)


def _piece(tree: SpanTree, first: int, end: int) -> Piece:
    return tree.marked[tree.bounds[first] : tree.bounds[end]], tree.kinds[first:end]


def _parsable(parser: Parser, seeds: Samples | Iterable[Text]) -> list[str]:
    if isinstance(seeds, str):
        raise GramloomError("the seeds are a list of texts; put the one text in a list")
    if isinstance(seeds, Samples):
        seeds = [text for text, label in zip(seeds.texts, seeds.labels) if label is not False]
    texts = list(dict.fromkeys(text if isinstance(text, str) else parser.plain.join(text) for text in seeds))
    verdicts = parser.accepts_all(texts)
    if not all(verdicts):
        try:
            parser.derivation(texts[verdicts.index(False)])
        except ParseError as error:
            if not any(verdicts):
                raise GramloomError(f"the grammar accepts none of the seeds; the first: {error}") from None
            count = f"{verdicts.count(False):,} of the {len(texts):,} seeds"
            log.warning("%s do not parse, and are left out; the first: %s", count, error)
    return [text for text, verdict in zip(texts, verdicts) if verdict]
