"""Finding a format's tokens by asking: how text splits, and which class each lexeme belongs to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from gramloom.induction.oracles.base import MembershipOracle
from gramloom.induction.scannerless.lexical.excerpts import subsample
from gramloom.induction.scannerless.lexical.lexer import RUNS, SPACES, Lexed, Lexeme, Splitter, quote_of
from gramloom.induction.scannerless.lexical.tokens import PAIRED, TEXT, WORD, TokenStream, plain_token
from gramloom.induction.scannerless.probing.conventions import with_free_text, with_layout
from gramloom.induction.scannerless.probing.token_classes import ActiveClassifier, StandInUnlexer

_SUBSAMPLE_CHARACTERS = 30_000  # fewer than with no oracle, since these are sent as queries
_CONSTANT = 3  # uses, from which a lexeme that nothing can replace is a keyword, whatever it holds
_WORDS_TRIED = 3  # in one place, of which the majority decides


class ProbedTokens:
    """The examples as `streams`, and the way back to text. Asking ends once `share` of the queries are gone."""

    def __init__(self, texts: Sequence[str], oracle: MembershipOracle, share: float) -> None:
        self._oracle, self._share, self._opened = oracle, share, False
        some, self.lexer = subsample(texts, _SUBSAMPLE_CHARACTERS), Splitter.for_examples(subsample(texts))
        with oracle.stage(share):
            self.lexer = with_free_text(self.lexer, some, oracle)
            self.lexer = with_layout(self.lexer, some, oracle)
        while not self._classify(list(map(self.lexer.split, texts))) and self.lexer.layout:
            self.lexer = replace(self.lexer, layout="" if self.lexer.layout == SPACES else SPACES)
        self.streams = [stream for stream in self._classifier.streams() if stream.tokens]
        self.unlexer.learn_gaps(self.streams)

    def read(self, text: str) -> TokenStream:
        return self._classifier.read(self.lexer.split(text))

    def text(self, stream: TokenStream) -> str | None:
        """None if its tokens would run together, or vanish into a comment."""
        whole, meant = "".join(stream.pieces), []
        for token, piece in zip(stream.tokens, stream.pieces[1::2]):
            quoted = len(piece) > 1 and piece[0] == piece[-1] and piece[0] in "\"'`"
            meant.append(Lexeme("text" if token == TEXT else "string" if quoted else "word", piece, ""))
        return whole if self._atoms(self.lexer.split(whole).lexemes) == self._atoms(meant) else None

    def _atoms(self, lexemes: list[Lexeme]) -> list[tuple[str, bool]]:
        for _ in range(2 * self._opened):
            lexemes = [part for each in lexemes for part in each.opened()]
        return [(each.text, each.kind == "text") for each in lexemes]

    def _classify(self, examples: list[Lexed]) -> bool:
        """False if the examples do not survive being written out afresh, which shows that layout matters."""
        self.unlexer = StandInUnlexer()
        self._classifier = ActiveClassifier(examples, self._oracle, self.unlexer)
        with self._oracle.stage(self._share):
            self._classifier.classify()
            for kind in ("string", "word"):
                if any(places := self._to_open(examples, kind)):
                    examples, self._opened = list(map(Lexed.opening, examples, places)), True
                    self._classifier = ActiveClassifier(examples, self._oracle, self.unlexer)
                    self._classifier.classify()
            self.unlexer.learn_gaps(streams := self._classifier.streams())
            spaced = (self.unlexer.stream(each.tokens, True) for each in streams if any(each.pieces[::2]))
            rewritten = subsample(["".join(stream.pieces) for stream in spaced], _SUBSAMPLE_CHARACTERS)
            verdicts = self._oracle.verdicts(rewritten[:40])
            return sum(verdicts) >= 0.9 * len(verdicts)
        return True

    def _to_open(self, examples: list[Lexed], kind: str) -> list[set[int]]:
        """The strings, or the words, that have parts and are not free to hold anything: a date, say, or `rc2`."""
        uses = Counter(each.text for lexed in examples for each in lexed.lexemes)
        found = defaultdict[tuple[str, str], list[tuple[int, int]]](list)
        for number, (lexed, stream) in enumerate(zip(examples, self._classifier.streams())):
            for at, (each, token) in enumerate(zip(lexed.lexemes, stream.tokens)):
                free = token in (plain_token(lexed, at), WORD, PAIRED)
                constant = isinstance(token, str) and uses[each.text] >= _CONSTANT
                if each.kind == kind and not (free or constant) and _has_parts(each):
                    found[lexed.around(at)].append((number, at))
        places: list[set[int]] = [set() for _ in examples]
        for group in found.values():
            if kind == "string" or not self._mixes_freely([(examples[number], at) for number, at in group]):
                for number, at in group:
                    places[number].add(at)
        return places

    def _mixes_freely(self, words: list[tuple[Lexed, int]]) -> bool:
        """Whether letters and digits may change places, as in hexadecimal."""
        swapped = []
        for lexed, at in sorted(words, key=lambda word: -len(word[0].lexemes[word[1]].opened()))[
            :_WORDS_TRIED
        ]:
            text = lexed.lexemes[at].text
            cut = len(text) - len(RUNS.findall(text)[-1])
            swapped.append(
                lexed.replacing({at: text[: cut - 1] + text[cut] + text[cut - 1] + text[cut + 1 :]})
            )
        return 2 * sum(self._oracle.verdicts(swapped)) > len(swapped)


def _has_parts(lexeme: Lexeme) -> bool:
    quotes = 2 * len(quote_of(lexeme.text)) if lexeme.kind == "string" else 0
    return len(lexeme.opened()) > quotes + 1
