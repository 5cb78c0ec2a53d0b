"""A compiled lexer, which cuts texts into tokens."""

import copy
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gramloom.grammar.flat import Batch
from gramloom.grammar.model import (
    DEDENT,
    DEFAULT_MODE,
    EOF,
    INDENT,
    LAYOUTS,
    NEWLINE,
    START_OF_TEXT,
    Lexer,
    Literal,
    NonTerminal,
    Repeat,
    TokenKind,
    TokenRule,
    walk,
)
from gramloom.parsing.lexing import kernel
from gramloom.parsing.lexing.dfa import UNKNOWN, Dfa
from gramloom.parsing.lexing.kernel import Output, Program

# In the order of the kernel's numbers, from 1. The brackets keep the two private names apart from any user's.
_LINE_END, _ERROR = NonTerminal("(line end)"), NonTerminal("(error)")
_BUILT_IN = (INDENT, DEDENT, _LINE_END, _ERROR, START_OF_TEXT)
_ROLES = {"token": kernel.TOKEN, "skip": kernel.SKIP, "more": kernel.MORE}
_USUAL_TOKEN_CHARS = 3  # to guess how much room the results need


class Tokens(NamedTuple):
    """Token i is `text[starts[i] : ends[i]]`, and its kind is `Scanner.kinds[kinds[i]]`.

    `error` is None, or the place where no token matches or a line's indentation fits no open block. The
    arrays then hold the tokens before it.
    """

    kinds: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    error: int | None

    @classmethod
    def of(cls, out: Output) -> "Tokens":
        """Those that a scan of one text has found."""
        kinds, starts, ends = (part[: out.cursor[0]["count"]] for part in out[:3])
        if len(kinds) and kinds[-1] == kernel.ERROR:
            return cls(kinds[:-1], starts[:-1], ends[:-1], int(starts[-1]))
        return cls(kinds, starts, ends, None)


def new_output(texts: Batch) -> Output:
    room = len(texts.codes) // _USUAL_TOKEN_CHARS + 4 * len(texts.starts)
    kinds, starts, ends = (np.empty(room, np.int32) for _ in range(3))
    stacks, cursor = np.empty((2, 32), np.int32), np.zeros(1, kernel.CURSOR)
    return Output(kinds, starts, ends, np.zeros(len(texts.starts), np.int64), stacks, cursor)


class Scanner:
    """Scans by `lexer`, with `literals` as further tokens. Threads may share it.

    `kinds` lists the kinds of token, and `number` finds one in it.
    """

    def __init__(self, lexer: Lexer, literals: Iterable[str] = ()) -> None:
        self.lexer = lexer
        words = {*literals, *lexer.reserved, *(text for pair in lexer.brackets for text in pair)} - {""}
        self._literals = sorted({self._folded(text): text for text in sorted(words)}.values())
        named = [rule for rule in lexer.rules if rule.role != "fragment"]
        # Unless a pattern spells out a CR, it need not know about CR LF.
        patterns = [symbol for rule in lexer.rules for symbol in walk(rule.pattern)]
        fold_crlf = not any(
            "\r" in text for text in [*words, *(s.text for s in patterns if isinstance(s, Literal))]
        )
        self._modes = [
            *dict.fromkeys([DEFAULT_MODE, *(m for rule in named for m in (*rule.modes, *rule.push))])
        ]
        if lexer.has_lines:
            line_end = (Repeat(Literal("\r"), 0, 1), Literal("\n"))
            named.append(TokenRule(_LINE_END.name, line_end, "skip", modes=tuple(self._modes)))
        self.rules = [
            TokenRule("", (Literal(text),), ignore_case=lexer.ignore_case) for text in self._literals
        ]
        self.rules += named
        own: list[TokenKind] = [*map(Literal, self._literals), *(NonTerminal(rule.name) for rule in named)]
        built_in = [EOF if lexer.layout == "eof" else NEWLINE, *_BUILT_IN]
        # A lexer whose layout has no NEWLINE may have a rule of that name.
        built_in = [
            NonTerminal(f"({kind.name})") if kind.name in lexer.definitions else kind for kind in built_in
        ]
        self.kinds: tuple[TokenKind, ...] = tuple(dict.fromkeys([*built_in, *own]))
        self._numbers = {self._key(kind): number for number, kind in enumerate(self.kinds)}
        self.rule_kinds = [self.number(kind) for kind in own]
        self.dfa = Dfa(self.rules, lexer)
        self._program = self._compile(fold_crlf)
        self._may_follow: Callable[[int], Collection[int]] | None = None

    def restricted(self, may_follow: Callable[[int], Collection[int]]) -> "Scanner":
        """A scanner that, after a token of some kind, tries only the kinds that `may_follow` gives for it."""
        other = copy.copy(self)
        other._may_follow = may_follow
        other._program = self._program._replace(entries=np.full_like(self._program.entries, UNKNOWN))
        return other

    def number(self, kind: TokenKind) -> int:
        """The position of `kind` in `kinds`, or -1."""
        return self._numbers.get(self._key(kind), -1)

    def scan(self, text: str, keep_skipped: bool = False) -> Tokens:
        return Tokens.of(self.scan_batch(Batch.of_strings([text]), keep_skipped))

    def scan_batch(self, texts: Batch, keep_skipped: bool = False) -> Output:
        """The tokens of many texts. One that has an error ends with a token of kind `kernel.ERROR`."""
        out = self.resume(texts, new_output(texts), keep_skipped)
        count = out.cursor[0]["count"]
        return Output(out.kinds[:count], out.starts[:count], out.ends[:count], *out[3:])

    def resume(self, texts: Batch, out: Output, keep_skipped: bool = False) -> Output:
        """Scan on from `out.cursor`, to the end or a pause. Returns `out`, or a larger copy."""
        cursor = out.cursor[0]
        while need := kernel.scan(self.dfa.tables, self._program, texts, keep_skipped, out):
            row, column = int(cursor["row"]), int(cursor["column"])
            if need == kernel.NEEDS_MOVE:
                self.dfa.move(row, column)
            elif need == kernel.NEEDS_ENTRY:
                rules = self._rules_after(self._modes[row], column // 2, bool(column % 2))
                if self._may_follow:
                    rules = self._giving(rules, self._may_follow(column // 2))
                self._program.entries[row, column] = self.dfa.entry(rules)
            elif cursor["count"] + cursor["indents"] + 3 > len(out.kinds):
                kinds, starts, ends = (np.concatenate([part, np.empty_like(part)]) for part in out[:3])
                out = out._replace(kinds=kinds, starts=starts, ends=ends)
            else:
                out = out._replace(stacks=np.hstack([out.stacks, out.stacks]))
        return out

    def entry_for(self, out: Output, kinds: Collection[int]) -> int:
        """The state that tries only `kinds`, and skipped tokens, where `out.cursor` is."""
        cursor = out.cursor[0]
        mode = self._modes[out.stacks[1, cursor["modes"] - 1]] if cursor["modes"] else DEFAULT_MODE
        previous = int(cursor["previous"]) if cursor["modes"] else kernel.START
        return self.entry(self._giving(self._rules_after(mode, previous, True), kinds))

    def _giving(self, rules: Iterable[int], kinds: Collection[int]) -> frozenset[int]:
        return frozenset(at for at in rules if self.rules[at].role != "token" or self.rule_kinds[at] in kinds)

    @cached_property
    def also_counts_as(self) -> dict[int, int]:
        """For each soft keyword's kind, that of the named token which it counts as too.

        A literal that is the whole pattern of a token rule counts as that token in the same way.
        """
        found = {}
        tokens = [at for at, rule in enumerate(self.rules) if rule.name and rule.role == "token"]
        for at in reversed(tokens):
            match self.rules[at].pattern:
                case (Literal() as literal,) if self.number(literal) >= 0:
                    found[self.number(literal)] = self.rule_kinds[at]
        # A rule for special places, such as the text between tags, may match a word too.
        usual = [at for at in tokens if not self.rules[at].after and DEFAULT_MODE in self.rules[at].modes]
        for word in self.lexer.soft:
            number, rule = self.number(Literal(word)), self.dfa.whole_match(self.entry(usual), word)
            if number >= 0 and rule >= 0:
                found[number] = self.rule_kinds[rule]
        return found

    def reads_as(self, text: str, rule: int) -> bool:
        """Whether `text` alone is a token of the kind of `rules[rule]`, in a place where that rule applies."""
        found = self.dfa.whole_match(self.rivals(rule), text)
        kind = self.rule_kinds[found] if found >= 0 else -1
        fixed = self.rules[rule].pattern == (Literal(text),)  # then a literal of the same text counts as it
        return self.rule_kinds[rule] in (kind, self.also_counts_as.get(kind) if fixed else kind)

    def rules_of(self, kind: int) -> list[int]:
        """The positions in `rules` of those that give the parser a token of `kind`."""
        return [
            at for at, own in enumerate(self.rule_kinds) if own == kind and self.rules[at].role == "token"
        ]

    def spaces_after(self, previous: int) -> list[str]:
        """The characters of white space that are skipped after a token of kind `previous`, the likeliest first."""
        own = [self.rules[at] for at in self.rules_of(previous)]
        modes = {mode for rule in own for mode in rule.push[-1:] or (self._modes if rule.pop else rule.modes)}
        rules = {
            rule for mode in modes or [DEFAULT_MODE] for rule in self._rules_after(mode, previous, False)
        }
        # A token for this very place, such as the text after a tag, may take white space in.
        entry = self.entry(at for at in rules if self.rules[at].role == "skip" or self.rules[at].after)
        matches = {
            char: self.dfa.whole_match(entry, char) for char in (" \t" if self.lexer.has_lines else " \n\t\r")
        }
        return [char for char, rule in matches.items() if rule >= 0 and self.rules[rule].role == "skip"]

    def rivals(self, rule: int) -> int:
        """The entry state that tries `rule`, and those that always apply where it does."""
        if rule not in self._rival_entries:
            mode = self.rules[rule].modes[0]
            always = [
                at for at in self._in_mode[mode] if not (self.rules[at].after or self.rules[at].not_after)
            ]
            self._rival_entries[rule] = self.entry([rule, *always])
        return self._rival_entries[rule]

    @cached_property
    def _rival_entries(self) -> dict[int, int]:
        return {}

    def entry(self, rules: Iterable[int]) -> int:
        return self.dfa.entry(frozenset(rules))

    @cached_property
    def _in_mode(self) -> dict[str, frozenset[int]]:
        return {
            mode: frozenset(at for at, rule in enumerate(self.rules) if mode in rule.modes)
            for mode in self._modes
        }

    @cached_property
    def _conditions(self) -> list[tuple[int, set[int], set[int]]]:
        """Each conditional rule, with the kinds that it needs before it and those that it must not have."""
        return [
            (at, set(map(self.number, rule.after)), set(map(self.number, rule.not_after)))
            for at, rule in enumerate(self.rules)
            if rule.after or rule.not_after
        ]

    def _rules_after(self, mode: str, previous: int, line_start: bool) -> frozenset[int]:
        before = {previous, self.also_counts_as.get(previous, previous)}
        if line_start and self.lexer.has_lines and previous != kernel.START:
            before.add(kernel.NEWLINE)
        barred = {
            at for at, needs, bars in self._conditions if (needs and not needs & before) or bars & before
        }
        return self._in_mode[mode] - barred if barred else self._in_mode[mode]

    def _compile(self, fold_crlf: bool) -> Program:
        nesting = {self.number(Literal(opener)): 1 for opener, _ in self.lexer.brackets}
        nesting |= {self.number(Literal(closer)): -1 for _, closer in self.lexer.brackets}
        enders = {self.number(Literal(text)) for text in self.lexer.ends_line}
        records: list[tuple] = []
        pushes: list[int] = []
        for rule, kind in zip(self.rules, self.rule_kinds):
            span = len(pushes), len(pushes) + len(rule.push)
            role = _ROLES[rule.role]
            records.append(
                (
                    kind,
                    role,
                    rule.priority,
                    rule.joins_lines,
                    kind in enders,
                    nesting.get(kind, 0),
                    rule.pop,
                    *span,
                )
            )
            pushes += map(self._modes.index, rule.push)
        entries = np.full((len(self._modes), 2 * len(self.kinds)), UNKNOWN, np.int32)
        layout = list(LAYOUTS).index(self.lexer.layout)
        return Program(np.array(records, kernel.RULE), np.array(pushes, np.int32), entries, layout, fold_crlf)

    def _folded(self, text: str) -> str:
        return text.lower() if self.lexer.ignore_case else text

    def _key(self, kind: TokenKind) -> TokenKind:
        return Literal(self._folded(kind.text)) if isinstance(kind, Literal) else kind
