"""Finding free text, such as comments and messages, from the examples alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from gramloom.induction.scannerless.lexical.lexer import Lexed, Splitter

_PHRASE = re.compile(r"[^\W\d_]{2,} [^\W\d_]+ [^\W\d_]{2,}")
_WORD = re.compile(r"[^\W\d_]+")
_LEAST_VOCABULARY = 20  # distinct words; fewer may all be keywords
_MOST_OPENERS = 6  # of free text; each takes a pass over the examples
_LOOK_AHEAD = 80  # lexemes


def with_likely_free_text(lexer: Splitter, examples: Sequence[str]) -> Splitter:
    """Free text is what follows a mark where that is often a phrase, over a wide vocabulary."""
    for _ in range(_MOST_OPENERS):
        rests = defaultdict(list)
        for lexed in map(lexer.split, examples):
            for at, lexeme in enumerate(lexed.lexemes):
                numeric = lexed.around(at) == ("digits", "digits")  # as in a time
                if lexeme.kind == "mark" and lexed.shape(at + 1) != "text" and not numeric:
                    rest = _rest_of_line(lexed, at + 1)
                    rests[lexeme.text + " " if rest.startswith(" ") else lexeme.text].append(rest)
        found = [(_phrases(lines), mark) for mark, lines in rests.items() if len(lines) >= 5]
        (count, ends), opener = max(found, default=((0, ()), ""))
        if not count:
            break
        lexer = replace(lexer, texts=(*lexer.texts, (opener, ends)))
    return lexer


def _rest_of_line(lexed: Lexed, begin: int) -> str:
    """With strings and known free text blanked out."""
    line = ""
    for kind, text, gap in lexed.lexemes[begin : begin + _LOOK_AHEAD]:
        if "\n" in gap or text.endswith("\n"):
            break
        line += gap + ("0" if kind in ("string", "text") else text)
    return line


def _phrases(lines: list[str]) -> tuple[int, tuple[str, ...]]:
    """How many of `lines` open with free text, and what ends it: a mark that all of them have, or the line."""
    lines = [line for line in lines if line.strip()]
    common = set.intersection(*map(set, lines)) if lines else set()
    marks = sorted(char for char in common if not char.isalnum() and not char.isspace())
    end = min(marks, key=lambda mark: sum(line.index(mark) for line in lines), default="\n")
    texts = [text for line in lines if (text := line.partition(end)[0].strip())]
    phrases = [text for text in texts if (match := _PHRASE.search(text)) and match.start() < 12]
    words = Counter(word for text in phrases for word in _WORD.findall(text))
    whole = "".join(texts)
    punctuated = sum(not char.isalnum() and not char.isspace() for char in whole) > 0.08 * len(whole)
    # In code, the same keywords come back in nearly every line.
    scripted = any(count > 0.8 * len(phrases) for _, count in words.most_common(1)) and len(phrases) > 1
    if punctuated or scripted or len(words) < _LEAST_VOCABULARY or len(phrases) < 0.2 * len(texts):
        return 0, ()
    return len(phrases), tuple(dict.fromkeys([end, "\n", "\r"]))
