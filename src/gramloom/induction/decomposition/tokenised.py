"""The examples as sentences of tokens, with their brackets, and the way back from a sentence to a text."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from gramloom.grammar.model import DEDENT, INDENT, NEWLINE, Literal, NonTerminal, TokenKind
from gramloom.induction.brackets import RARE_SHARE, Brackets
from gramloom.induction.decomposition import angles
from gramloom.induction.decomposition.alphabet import CLOSING_ANGLE, OPENING_ANGLE, Alphabet
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import NAME, Conventions, culprits
from gramloom.induction.lexing.keywords import fresh_words
from gramloom.parsing.lexing.scanner import Scanner
from gramloom.parsing.lexing.unlexer import Unlexer

TAG = "TAG"
_MAJORITY = 0.9  # of the examples that have a bracket must nest it properly
_BREAK_SHARE = (
    0.3  # of the times that two tokens meet, a line must end between them to suggest a statement's end
)
_SENTINELS = 20
_FRESH = list(islice(fresh_words(), 500))


class Tokenised:
    """`sentences` has one for each text that the lexer reads. A line often ends between each of `line_breaks`.

    If the language has angle brackets, `marked` has each text as the lexer reads it, with other characters for them.
    """

    def __init__(self, conventions: Conventions, texts: Sequence[str]) -> None:
        self.conventions, self._texts = conventions, texts
        self.marked: dict[str, str] = {}
        self._sentinel = ""
        self._unpaired: set[str] = set()  # keywords that only seem to be brackets
        self._needed: set[str] = set()  # pairs of tokens between which a line end may matter
        self._read()
        if self._closing_names_repeat():
            before = tuple(self.alphabet.symbols[ord(token)] for token in self._tag_marks)
            name = next(rule for rule in conventions.words if rule.name == NAME)
            conventions.set_word(replace(name, name=TAG, after=before))
            self._read()

    def sentence(self, text: str) -> str | None:
        found = self.scanner.scan(text)
        return None if found.error is not None else "".join(map(chr, found.kinds.tolist()))

    def find_angle_brackets(self, accepts: Callable[[str], bool]) -> None:
        if not self._tag_closers and (marked := angles.marked(self._texts, self.scanner, accepts)):
            self.marked = marked
            self.conventions.literals |= {OPENING_ANGLE, CLOSING_ANGLE}
            self._read()

    def check_keyword_brackets(self, accepts: Callable[[str], bool]) -> None:
        """In few examples two keywords may pair up by chance. Then the statement with the second can be left out."""
        while chance := next(filter(partial(self._needs_no_closer, accepts), self.alphabet.openers), ""):
            self._unpaired.add(self.alphabet.name(chance))
            self._read()

    def _needs_no_closer(self, accepts: Callable[[str], bool], opener: str) -> bool:
        alphabet = self.alphabet
        if not alphabet.is_keyword(opener) or alphabet.name(opener) in self._unpaired:
            return False
        host = min((each for each in self.sentences.values() if opener in each), key=len, default="")
        closer = alphabet.groups(host).get(begin := host.find(opener))
        if closer is None:
            return False
        cuts = [at for at in range(begin + 1, len(host)) if host[at - 1 : at + 1] in self.line_breaks]
        before = max((at for at in cuts if at <= closer), default=0)
        after = min((at for at in cuts if at > closer), default=len(host))
        is_apart = before and set(host[before:after]).isdisjoint(alphabet.openers)
        text = self.spell(host[:before] + host[after:]) if is_apart else None
        return bool(text and accepts(text))

    def soften(self, keywords: str) -> None:
        """Let these count as names too."""
        settings = self.conventions.settings
        soft = (*settings.soft, *map(self.alphabet.name, keywords))
        self.conventions.settings = replace(settings, soft=soft)
        self._read()

    def find_sentinel(self, candidates: Iterable[str], accepts: Callable[[str], bool]) -> None:
        """Where a line end is soft, the end of a text serves as one, so that `a` would pass for a whole statement.

        A query therefore has a short statement right after its sentence, and then the sentence once more.
        """
        end, example = self.alphabet.optional, min(filter(None, self.sentences.values()), key=len, default="")
        starting = (
            each
            for each in candidates
            if end and len(each.rstrip(self.alphabet.separators)) > 1 and self.alphabet.is_keyword(each[0])
        )
        for candidate in islice(starting, _SENTINELS):
            sentinel = candidate.rstrip(self.alphabet.separators) + (self.alphabet.semicolon or end)
            # An expression would be taken for the rest of the statement before it.
            inside = (
                self._token(Literal("("))
                + sentinel.rstrip(self.alphabet.separators)
                + self._token(Literal(")"))
                + end
            )
            texts = [self.spell(each) for each in (sentinel, example + sentinel + example, inside)]
            if [bool(text and accepts(text)) for text in texts] == [True, True, False]:
                self._sentinel = sentinel
                return

    def without_soft_line_ends(self, sentence: str, accepts: Callable[[str], bool]) -> str:
        """With only those that it needs, each as a semicolon if that will do."""
        end, semicolon = self.alphabet.optional, self._token(Literal(";"))
        if not end:
            return sentence
        around = {
            at: sentence[at - 1] + sentence[at + 1 : at + 2]
            for at, token in enumerate(sentence)
            if token == end
        }

        def replaced(texts: dict[str, str]) -> str:
            return "".join(
                texts.get(around[at], end) if token == end else token for at, token in enumerate(sentence)
            )

        def is_valid(texts: dict[str, str]) -> bool:
            return bool((text := self.query(replaced(texts))) and accepts(text))

        pairs = list(dict.fromkeys(around.values()))
        known = [pair for pair in pairs if pair in self._needed]
        self._needed.update(
            culprits([p for p in pairs if p not in known], lambda some: is_valid(dict.fromkeys(some, "")))
        )
        gone = {pair: "" for pair in pairs if pair not in self._needed}
        options = [dict.fromkeys(pairs, semicolon or end) | gone, gone]
        return next((replaced(texts) for texts in options if is_valid(texts)), sentence)

    def query(self, sentence: str) -> str | None:
        """The text to ask about."""
        return self.spell(self._guarded(sentence))

    def marked_query(self, sentence: str) -> str | None:
        """The same, with its angle brackets still marked."""
        return self._marked_text(self._guarded(sentence))

    def spell(self, sentence: str) -> str | None:
        """A text that reads as the sentence, with distinct names. None if there is none."""
        text = self._marked_text(sentence)
        return angles.unmarked(text) if text and self.marked else text

    def _guarded(self, sentence: str) -> str:
        return sentence + self._sentinel + sentence if self._sentinel and sentence else sentence

    def _marked_text(self, sentence: str) -> str | None:
        texts = [self._spellings[ord(token)] for token in sentence]
        opened: list[str] = []
        for at, text in enumerate(texts):
            if "\0" in text:
                texts[at] = text.replace("\0", _FRESH[at % len(_FRESH)])
            if self._tag_marks and at:
                before = sentence[at - 1]
                if before == self._tag_marks[0]:
                    opened.append(texts[at])
                elif before in self._tag_closers and opened:
                    name = opened.pop()
                    texts[at] = name if sentence[at] == self._tag else texts[at]
        joined = self._unlexer.join(list(map(ord, sentence)), texts)
        return None if joined is None else self.scanner.lexer.preamble + joined

    def _token(self, kind: TokenKind) -> str:
        number = self.scanner.number(kind)
        return chr(number) if number >= 0 else ""

    def _read(self) -> None:
        conventions = self.conventions
        self.scanner = scanner = Scanner(conventions.lexer(), conventions.literals)
        self._unlexer, self._tag = Unlexer(scanner), self._token(NonTerminal(TAG))
        spellings = {TAG: "{}"} | conventions.spellings
        self._spellings = [
            kind.text if isinstance(kind, Literal) else spellings.get(kind.name, "").replace("{}", "\0")
            for kind in scanner.kinds
        ]
        self.sentences: dict[str, str] = {}
        self._words: dict[str, list[str]] = {}
        meetings, breaks = Counter[str](), Counter[str]()
        for text in self._texts:
            found = scanner.scan(self.marked.get(text, text))
            if found.error is not None:
                continue
            sentence = self.sentences[text] = "".join(map(chr, found.kinds.tolist()))
            starts, ends = found.starts.tolist(), found.ends.tolist()
            self._words[text] = [text[start:end] for start, end in zip(starts, ends)]
            for at in range(len(sentence) - 1):
                meetings[pair := sentence[at : at + 2]] += 1
                breaks[pair] += "\n" in text[ends[at] : starts[at + 1]]
        sentences = [sentence for sentence in self.sentences.values() if sentence]
        ends_line = self._token(NEWLINE) + self._token(INDENT) + self._token(DEDENT)
        self.line_breaks = {
            p for p, n in meetings.items() if breaks[p] >= _BREAK_SHARE * n or p[0] in ends_line
        }
        end = self._token(NEWLINE)
        if conventions.settings.layout == "soft-lines":
            joins = (s[at - 1] + s[at + 1] for s in sentences for at in range(1, len(s) - 1) if s[at] == end)
            for pair, count in Counter(joins).items():
                if count >= _BREAK_SHARE * (count + meetings[pair]):
                    self.line_breaks.add(pair)
                self.line_breaks.add(self._token(Literal(";")) + pair[1])
        self.line_breaks |= {
            last + first for last in {s[-1] for s in sentences} for first in {s[0] for s in sentences}
        }
        self.line_breaks = {pair for pair in self.line_breaks if len(pair) == 2}
        self.alphabet = self._alphabet(sentences)

    def _alphabet(self, sentences: list[str]) -> Alphabet:
        conventions, uses = self.conventions, Counter("".join(sentences))
        pairs = [
            (self._token(Literal(opener)), self._token(Literal(closer)))
            for opener, closer in [*usual.BRACKETS, ("[[", "]]"), (OPENING_ANGLE, CLOSING_ANGLE)]
        ]
        closers: dict[str, str] = {}
        for opener, closer in [*pairs, (self._token(INDENT), self._token(DEDENT))]:
            users = [sentence for sentence in sentences if opener and closer and opener in sentence]
            if users and sum(map(Brackets(closers | {opener: closer}).balanced, users)) >= _MAJORITY * len(
                users
            ):
                closers[opener] = closer
        marks = Brackets(closers)
        nested = list(filter(marks.balanced, sentences))
        values = "".join(self._token(NonTerminal(name)) for name in conventions.values)
        others = [
            token for token, _ in uses.most_common() if token not in marks and token not in values + self._tag
        ]
        words = [token for token in others if self._spellings[ord(token)][-1:].isalpha()]
        paired = [token for token in words if self._spellings[ord(token)] not in self._unpaired]
        brackets = marks.with_keywords(nested, paired, by_majority=True)
        # One opener with several closers, as a tag has, is the mirror image of one closer with several openers.
        signs = [token for token in others if token not in words and self._spellings[ord(token)]]
        signs = [sign for sign in signs if sum(sign in each for each in nested) >= RARE_SHARE * len(nested)]
        mirrored = Brackets[str]({}).with_keywords([sentence[::-1] for sentence in nested], signs)
        self._tag_closers = "".join(mirrored.closers)
        self._tag_marks = "".join(mirrored.openers)[:1]
        self._tag_marks += "".join(
            c for c in self._tag_closers if any(c + n in "".join(nested) for n in values[:1] + self._tag)
        )
        kin = ["".join(self._token(Literal(text)) for text in group) for group in usual.KIN]
        kin.append(self._token(Literal(";")) + self._token(NEWLINE))
        soft_lines = conventions.settings.layout == "soft-lines"
        return Alphabet(
            self.scanner.kinds,
            "".join(token for token in values if uses[token])
            + "".join(token for token in values if not uses[token]),
            {chr(keyword): chr(name) for keyword, name in self.scanner.also_counts_as.items()},
            self._token(NEWLINE) if soft_lines else "",
            "".join(self._token(Literal(text)) for text in conventions.settings.ends_line[:1]),
            "".join([*brackets.closers, *mirrored.openers]),
            "".join([*brackets.openers, *mirrored.closers]),
            "".join(closers),
            "".join(self._token(Literal(mark)) for mark in usual.SEPARATORS) + self._token(NEWLINE),
            tuple(group for group in kin if len(group) > 1),
            "".join(self._token(Literal(text)) for text in sorted(conventions.guessed)),
            self._tag,
        )

    def _closing_names_repeat(self) -> bool:
        """Whether the name after each closer is the one after its opener."""
        repeats = [
            self._words[text][opener + 1 : opener + 2] == self._words[text][closer + 1 : closer + 2]
            for text, sentence in self.sentences.items()
            for opener, closer in self.alphabet.groups(sentence).items()
            if sentence[closer] in self._tag_marks
        ]
        if not (repeats and all(repeats)):
            self._tag_marks = ""
        return bool(self._tag_marks)
