"""A grammar with a lexer as a grammar of characters, for the tools that have no lexer.

A context-free rule cannot say "the longest match", so the result is a part of the language: it has no comments,
it has a space wherever the next token could run on, and it nests blocks to a fixed depth.
"""

from dataclasses import replace
from functools import cache

from gramloom.errors import GramloomError, Place
from gramloom.grammar.analysis import children, reachable
from gramloom.grammar.first_follow import FirstFollow, union
from gramloom.grammar.model import (
    Body,
    CharClass,
    Grammar,
    Group,
    Lazy,
    Literal,
    Lookaround,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    TokenRule,
    sequence,
    walk,
)
from gramloom.grammar.plain import lower
from gramloom.grammar.rewriting import (
    Names,
    common,
    in_either_case,
    simplest_class,
    without_barren,
    without_unreachable,
)
from gramloom.grammar.symbols import choice
from gramloom.parsing.lexing.kernel import DEDENT, INDENT, NEWLINE, START
from gramloom.parsing.lexing.lexed import LexedGrammar
from gramloom.parsing.lexing.scanner import Scanner
from gramloom.parsing.lexing.token_regex import TokenLanguage
from gramloom.parsing.lexing.unlexer import INDENTATION

MAX_BLOCK_DEPTH = 8  # without a lexer, each depth of indentation needs its own copy of the rules
_IMPOSSIBLE = CharClass(())


def as_characters(grammar: Grammar, max_space: int | None = None) -> Grammar:
    """With `max_space`, up to that much white space may follow each token.

    Without it the grammar is for generating: one space follows each token, and tokens have their sample patterns.
    """
    return _Conversion(grammar, max_space).result() if grammar.lexer else grammar


def as_generated(grammar: Grammar, text: str) -> str:
    """`text` spaced as the sentences of `as_characters(grammar)` are."""
    lexed = LexedGrammar(grammar)
    kinds, starts, ends, error = lexed.scanner.scan(text)
    pieces, depth, previous = [lexed.lexer.preamble], 0, NEWLINE
    for kind, start, end in zip(kinds.tolist(), starts.tolist(), ends.tolist()):
        depth += (kind == INDENT) - (kind == DEDENT)
        if kind > DEDENT:
            pieces += [INDENTATION * depth if previous <= DEDENT else "", text[start:end]]
            pieces.append(" " if " " in lexed.scanner.spaces_after(kind) else "")
        elif kind == NEWLINE and not lexed.passable:
            pieces.append("\n")
        previous = kind
    return text if error is not None else "".join(pieces)


class _Conversion(LexedGrammar):
    def __init__(self, grammar: Grammar, max_space: int | None) -> None:
        super().__init__(grammar)
        self._max_space = max_space
        self._sets = FirstFollow(self.over_kinds)
        self._names = Names([*grammar.alternatives, *self.lexer.definitions])
        self._rules: list[Rule] = []
        self._gap = cache(self._make_gap)
        self._made: dict[object, NonTerminal] = {}
        self._pending: list[tuple[str, str, int, bool]] = []
        self._languages = cache(self._find_languages)
        self._glued = cache(self._find_glued)
        self._layout_mask = union(self._mask(kind) for kind in (NEWLINE, INDENT, DEDENT))
        self._with_lines: set[str] = set()
        if self.lexer.layout == "indentation":
            self._with_lines = _users_of_layout(self.over_kinds)
            rules = [replace(rule, body=_backwards(rule.body)) for rule in self.over_kinds.rules]
            self._backwards = FirstFollow(replace(self.over_kinds, rules=tuple(rules)))

    def result(self) -> Grammar:
        indented = self.lexer.layout == "indentation"
        root = self._body((NonTerminal(self.grammar.start),), 0, 0, indented)[0]
        for name, head, level, line_start in self._pending:  # grows as it is read
            for rule in self.over_kinds.alternatives[head]:
                body = self._body(rule.body, self._sets.follow[head], level, line_start)[0]
                self._rules.append(replace(rule, head=name, body=body))
        if self._max_space is None:
            root = (Literal(self.lexer.preamble), *root) if self.lexer.preamble else root
        elif not indented:
            root = (*self._gap(START, False), *root)
        start = self._names.new("text")
        rules = without_barren([Rule(start, root), *self._rules])
        if not rules or rules[0].head != start:
            raise GramloomError(
                "no sentence can be written without the lexer; use .gram", Place(self.grammar.source)
            )
        return without_unreachable(Grammar(rules, source=self.grammar.source, marks=self.grammar.marks))

    def _body(self, body: Body, follow: int, level: int, line_start: bool) -> tuple[Body, bool]:
        """The body in a block of depth `level`, and whether it leaves the next line's indentation to be written."""
        parts: list[Symbol] = []
        outer = level
        for at, (symbol, after) in enumerate(zip(body, self._sets.followers(body, follow))):
            if symbol in (Literal(chr(INDENT)), Literal(chr(DEDENT))):
                level += 1 if symbol == Literal(chr(INDENT)) else -1
                parts += [_IMPOSSIBLE] if level > MAX_BLOCK_DEPTH else []
                continue
            ends_line = self._ends_line(symbol)
            if line_start and not ends_line:
                first, may_be_empty = self._sets.first(Group((body[at:],)))
                if may_be_empty or first & self._layout_mask:
                    raise self._irregular()
                parts += [Literal(INDENTATION * level)] if level else []
                line_start = False
            if ends_line and not line_start and self._sets.first(symbol)[1]:
                raise self._irregular()
            parts += self._symbol(symbol, after, level, line_start) if level <= MAX_BLOCK_DEPTH else ()
            line_start = ends_line
        if level != outer:
            raise self._irregular()
        return tuple(parts), line_start

    def _symbol(self, symbol: Symbol, follow: int, level: int, line_start: bool) -> Body:
        match symbol:
            case NonTerminal(head):
                key = (head, level, line_start) if head in self._with_lines else (head, 0, False)
                if key not in self._made:
                    name = self._names.new(head) if head in self._with_lines else head
                    self._made[key] = NonTerminal(name)
                    self._pending.append((name, *key))
                return (self._made[key],)
            case Group(options):
                return (choice([self._body(option, follow, level, line_start)[0] for option in options]),)
            case Repeat(item, least, most):
                inside = self._sets.inside(symbol, follow)
                first_item, again = self._body((item,), inside, level, line_start)
                if again == line_start:
                    return (Repeat(sequence(first_item), least, most),)
                later = sequence(self._body((item,), inside, level, again)[0])
                return (*first_item, Repeat(later, least - 1, most and most - 1))
        return self._token(ord(symbol.text), follow) if isinstance(symbol, Literal) and symbol.text else ()

    def _ends_line(self, symbol: Symbol) -> bool:
        """Whether indentation is to be written after it."""
        if self.lexer.layout != "indentation":
            return False
        last = self._backwards.first(sequence(_backwards((symbol,))))[0]
        if last & self._layout_mask and last & ~self._layout_mask:
            raise self._irregular()
        return bool(last & self._layout_mask)

    def _irregular(self) -> GramloomError:
        message = "without a lexer, indentation needs rules that either always or never end a line"
        return GramloomError(f"{message}; use .gram or .lark", Place(self.grammar.source))

    def _token(self, kind: int, follow: int) -> Body:
        if kind == NEWLINE and not self.lexer.has_lines:
            return (_IMPOSSIBLE,) if follow else ()
        if kind == NEWLINE:
            free = self._max_space is not None and self.lexer.layout != "indentation"
            return (Literal("\n"), *(self._gap(kind, False) if free else ()))
        token = self.scanner.kinds[kind]
        if isinstance(token, Literal):
            folded = self.lexer.ignore_case and self._max_space is not None
            text = in_either_case((token,)) if folded else (token,)
        else:
            text = (self._named(kind, token.name),)
        return (*text, *self._gap(kind, bool(follow & self._glued(kind))))

    def _make_gap(self, previous: int, needed: bool) -> Body:
        spaces = self.scanner.spaces_after(previous)
        if not spaces or self._max_space is None:
            return (Literal(spaces[0]),) if spaces and (needed or spaces[0] == " ") else ()
        glue = [char for char in spaces for each in self._languages(previous) if char in each.glue_chars]
        chars = CharClass.of_chars(set(spaces) - set(glue))
        if not chars.ranges:
            return ()
        if (chars, needed) not in self._made:
            self._made[chars, needed] = NonTerminal(self._names.new("space" if needed else "ws"))
            run = Repeat(simplest_class(chars), int(needed), max(self._max_space, needed))
            self._rules.append(Rule(self._made[chars, needed].name, (run,)))
        return (self._made[chars, needed],)

    def _named(self, kind: int, name: str) -> NonTerminal:
        if kind not in self._made:
            self._made[kind] = NonTerminal(self._names.new(name.lower()))
            for at in self.scanner.rules_of(kind):
                scanner = self.scanner if self._max_space is not None else self._narrowed(at)
                language = TokenLanguage(scanner, at, scanner.rivals(at))
                body = None if language.loses_texts else self._plain(scanner.rules[at])
                body = language.pattern() if body is None else body
                self._rules += [] if body is None else [Rule(self._made[kind].name, body)]
        return self._made[kind]

    def _narrowed(self, at: int) -> Scanner:
        """The scanner in which one rule, and the fragments, have their sample patterns."""
        rules = tuple(
            replace(rule, pattern=rule.sample)
            if rule.sample is not None and (rule is self.scanner.rules[at] or rule.role == "fragment")
            else rule
            for rule in self.lexer.rules
        )
        if rules == self.lexer.rules:
            return self.scanner
        return Scanner(replace(self.lexer, rules=rules), (literal.text for literal in self._literals))

    def _plain(self, rule: TokenRule) -> Body | None:
        """The rule's own pattern, which reads best, if it is one that a syntax rule can have."""
        if self.lexer.first_match or any(
            isinstance(s, Lazy | Lookaround | NonTerminal) for s in walk(rule.pattern)
        ):
            return None
        return in_either_case(rule.pattern) if rule.ignore_case else rule.pattern

    def _find_languages(self, kind: int) -> list[TokenLanguage]:
        return [
            TokenLanguage(self.scanner, at, self.scanner.rivals(at)) for at in self.scanner.rules_of(kind)
        ]

    def _find_glued(self, kind: int) -> int:
        """The kinds of token that need a space after one of `kind`."""
        glue = CharClass.of(span for language in self._languages(kind) for span in language.glue_chars.ranges)
        others = map(ord, self._sets.alphabet.chars) if glue.ranges else ()
        return union(
            self._mask(other)
            for other in others
            if any(common(glue, each.first_chars) for each in self._languages(other))
        )

    def _mask(self, kind: int) -> int:
        return self._sets.alphabet.mask(chr(kind)) if chr(kind) in self._sets.alphabet.chars else 0


def _backwards(body: Body) -> Body:
    def turn(symbol: Symbol) -> Symbol:
        return Group(tuple(map(_backwards, symbol.options))) if isinstance(symbol, Group) else symbol

    return tuple(
        replace(s, item=_backwards((s.item,))[0]) if isinstance(s, Repeat) else turn(s) for s in body[::-1]
    )


def _users_of_layout(over_kinds: Grammar) -> set[str]:
    plain = lower(over_kinds)
    users: list[set[int]] = [set() for _ in plain.names]
    for head, used in enumerate(children(plain)):
        for child in used:
            users[child].add(head)
    direct = {rule.head for rule in plain.rules if Literal(chr(NEWLINE)) in rule.body}
    return {plain.names[head] for head in reachable([*users, direct], len(users)) - {len(users)}}
