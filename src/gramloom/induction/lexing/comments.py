"""Comments: an opener after which junk is accepted up to a closer, in any gap."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from gramloom.grammar.model import START_OF_TEXT, Literal, Lookaround, TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import Example, Study, either, grouped, pattern, whole_word

JUNK = "x ) ] , = \" y ' ( ["
_INNER_JUNK = JUNK + ' "'  # some lexers match the quotes inside a comment
DECLARATION, DIRECTIVE = "DECLARATION", "DIRECTIVE"
_OPENERS_TRIED = 6  # of those that lines begin with in the examples
_FIRST_WORDS, _HOSTS, _WITNESSES = 14, 3, 2
_NESTING = 2  # of comments inside a comment
_BYTE_ORDER_MARK = "\ufeff"
_REST_OF_LINE = r"(\\\n|/\*.*?\*/|[^\n])"


def find_header(study: Study, guess: bool) -> None:
    """A byte order mark, a `#!` line, and a first word such as `<?php` without which anything is valid, are skipped.

    With `guess`, a `#!` line is tried even if no example has one.
    """
    conventions = study.conventions

    def skip(name: str, regex: str) -> None:
        conventions.delimited.append(
            TokenRule(name, pattern(regex), "skip", after=(START_OF_TEXT,), priority=1)
        )

    if any(text.startswith(_BYTE_ORDER_MARK) for text in study.texts):
        skip("BOM", _BYTE_ORDER_MARK)
    if guess or any(text.startswith("#!") for text in study.texts):
        rest = f"/{JUNK}\n" + re.sub(r"\A#!.*", "", study.texts[0])
        if study.accepts("#!" + rest) and not study.accepts("#" + rest):
            skip("SHEBANG", r"#![^\n]*")
    firsts = Counter(word for text in study.texts for word in text.split(maxsplit=1)[:1])
    for word, count in firsts.most_common(1):
        if 2 * count > len(study.texts) and study.accepts(JUNK) and not study.accepts(f"{word}\n{JUNK}"):
            header = TokenRule("HEADER", whole_word((Literal(word),)), "skip", after=(START_OF_TEXT,))
            conventions.delimited.append(header)
            conventions.settings = replace(conventions.settings, preamble=word + "\n")


def find_comments(study: Study, guess: bool) -> None:
    """With `guess`, also the usual kinds that no example has."""
    hosts = _hosts(study)

    def accepts(text: str) -> bool:
        return study.mostly([left + text + "\n" + right for left, right in hosts])

    def occurs(*marks: str) -> bool:
        return guess or any(all(mark in text for mark in marks) for text in study.texts)

    if not hosts:
        return
    conventions = study.conventions
    starts = Counter(m for text in study.texts for m in re.findall(r"(?m)^[ \t]*([^\w\s])\1?", text))
    seen = [mark * n for mark, _ in starts.most_common(_OPENERS_TRIED) for n in (1, 2) if mark not in ")]}"]
    lines: list[str] = []
    for opener in sorted(
        {*filter(occurs, usual.LINE_COMMENTS), *(seen if guess else ())}, key=lambda o: (len(o), o)
    ):
        new = not opener.startswith(tuple(lines))
        if new and accepts(f"{opener}{JUNK}") and not accepts(f"{opener}{JUNK}\n{JUNK}"):
            lines.append(opener)
            conventions.openers.add(opener)
            conventions.delimited.append(_line_comment(opener))
    for opener, closer in usual.BLOCK_COMMENTS:
        comment = f"{opener}{_INNER_JUNK}\n{_INNER_JUNK} {closer}"
        # A string may be a statement too, but two cannot share a line.
        if occurs(opener, closer) and accepts(comment) and accepts(f"{comment} {comment}"):
            nests = accepts(f"{opener} {comment} {_INNER_JUNK}\n{_INNER_JUNK} {closer}")
            conventions.delimited.append(_block_comment(opener, closer, _NESTING * nests))
            if not opener.startswith(tuple(lines)):
                conventions.literals.add(opener)  # so that one left open is not read as two operators
                conventions.openers.add(opener)
    ends_strictly = not study.accepts(f"{study.texts[0]}\n\nqz\n\n{JUNK}\n")
    for opener, closer, start in usual.LINE_BLOCKS:
        block = f"{opener}\n\n{JUNK}\n\n{closer}\n"
        if occurs(opener) and study.accepts(f"{study.texts[0]}\n\n{block}") and ends_strictly:
            end = rf"(\n{closer}[^\n]*|(?!.))" if closer else "(?!.)"
            body = pattern(rf"(?<![^\n]){start}.*?{end}" if closer else rf"(?<![^\n]){start}(\n.*)?{end}")
            conventions.delimited.append(TokenRule("COMMENT", body, "skip"))


def find_false_comments(study: Study) -> None:
    """An opener may be code where it touches what comes before it, as in `$#`."""
    conventions = study.conventions
    for opener in sorted(conventions.openers):
        if (rule := _line_comment(opener)) not in conventions.delimited:
            continue
        touching = (
            (example, token, "a" if before.isalnum() else before)
            for example in study.examples
            for token in example.skipped
            if token.text.startswith(opener) and (before := example.text[: token.start][-1:].strip())
        )
        barred = ""
        for group in grouped(touching, lambda each: each[2])[:_FIRST_WORDS]:
            if not study.mostly([e.edited([(t.start, t.end, f"{opener}{JUNK}")]) for e, t, _ in group[:3]]):
                barred += "A-Za-z0-9_" if group[0][2] == "a" else re.escape(group[0][2])
        if barred:
            # The opener is a literal too, which would win over an empty comment but for the priority.
            body = (*pattern(f"(?<![{barred}])"), *rule.pattern)
            conventions.delimited[conventions.delimited.index(rule)] = replace(rule, pattern=body, priority=1)


def _block_comment(opener: str, closer: str, depth: int = 0) -> TokenRule:
    inner = "."
    for _ in range(depth + 1):
        whole = f"{re.escape(opener)}{inner}*?{re.escape(closer)}"
        inner = f"({whole}|(?!{re.escape(opener)}).)"
    return TokenRule("COMMENT", pattern(whole.replace("===", "={3,}")), "skip", priority=1)


def _hosts(study: Study) -> list[tuple[str, str]]:
    """Starts of lines at which an empty line is accepted, and junk is refused."""
    first, other = study.texts[0], study.texts[len(study.texts) // 4]
    middle = other.find("\n", len(other) // 2) + 1
    second = first.find("\n") + 1
    hosts = [
        ("", first),
        (first + "\n", ""),
        (other[:middle], other[middle:]),
        (first[:second], first[second:]),
        (other + "\n", ""),
    ]
    fitting = (
        (left, right)
        for left, right in dict.fromkeys(hosts)
        if not study.accepts(f"{left}{JUNK}\n{right}") and study.accepts(f"{left}\n{right}")
    )
    return list(islice(fitting, _HOSTS))


def find_directives(study: Study) -> None:
    """Lines that look like comments, but whose first word can forbid junk as `#if` does, keep the shapes seen."""
    conventions = study.conventions
    comments = (
        (example, token, found)
        for example in study.examples
        for token in example.skipped
        if "\n" not in token.text and (found := re.match(r"([^\w\s])[ \t]*([A-Za-z]+)", token.text))
    )
    strict: dict[str, dict[str, list[str]]] = {}
    for group in grouped(comments, lambda each: each[2].groups())[:_FIRST_WORDS]:
        example, token, found = group[0]
        junk = example.edited([(token.start + found.end(), token.end, f" {JUNK}")])
        if _line_comment(found[1]) in conventions.delimited and not study.accepts(junk):
            strict.setdefault(found[1], {})[found[2]] = [t.text[f.end() :].strip() for _, t, f in group]
    for mark, arguments in strict.items():
        if len(arguments) < 2:  # one alone is a comment with a meaning, such as a file's encoding
            continue
        conventions.delimited.remove(_line_comment(mark))
        opener, whole = re.escape(mark) + r"[ \t]*", r"(?![A-Za-z0-9_])"
        bodies = [rf"{word}{whole}[ \t]*{_arguments(texts)}" for word, texts in arguments.items()]
        bodies.append(rf"(?!{either(arguments)}{whole})[A-Za-z]{_REST_OF_LINE}*")
        conventions.delimited += (TokenRule(DIRECTIVE, pattern(opener + body), "skip") for body in bodies)


def find_branches(study: Study) -> None:
    """The lines from `#else` to `#endif` are skipped too, if some examples are invalid with both branches."""
    line = r"\n[ \t]*#[ \t]*"
    inner = rf"{line}if.*?{line}endif"
    regex = rf"#[ \t]*el(se|if)({inner}|(?!{line}if).)*?{line}endif[^\n]*"
    branch = re.compile(regex, re.DOTALL)

    def needs_one_branch(example: Example) -> bool:
        if not any(branch.match(example.text, token.start) for token in example.skipped):
            return False
        both, one = (re.sub(r"(?m)^[ \t]*#.*", "", t) for t in (example.text, branch.sub("", example.text)))
        return not study.accepts(both) and study.accepts(one)

    if len(list(islice(filter(needs_one_branch, study.examples), _WITNESSES))) == _WITNESSES:
        study.conventions.delimited.append(TokenRule(DIRECTIVE, pattern(regex), "skip"))


def _line_comment(opener: str) -> TokenRule:
    return TokenRule("COMMENT", pattern(re.escape(opener) + r"[^\n]*"), "skip")


def _arguments(texts: list[str]) -> str:
    """The narrowest pattern for what follows a directive's word: nothing, one name or quoted text, or anything."""
    for shape in ("", r"[A-Za-z_][A-Za-z0-9_]*", r"""("[^"\n]*"|<[^<>\n]*>|[A-Z_]+)"""):
        if all(re.fullmatch(shape + r"\s*(/[/*].*)?", text) for text in texts):
            return shape
    return _REST_OF_LINE + "+"


def find_declarations(study: Study) -> None:
    """A block that looks like a comment, but whose first word forbids junk, is a token of the shapes seen."""
    conventions = study.conventions
    for opener, closer in usual.BLOCK_COMMENTS:
        start = re.compile(re.escape(opener) + r"\w+")
        blocks = [
            (e, t, found[0]) for e in study.examples for t in e.skipped if (found := start.match(t.text))
        ]
        for group in grouped(blocks, lambda block: block[2])[:1]:
            example, token, head = group[0]
            rule = _block_comment(opener, closer)
            junk = example.edited([(token.start, token.end, f"{head} {JUNK} {closer}")])
            if rule not in conventions.delimited or study.accepts(junk):
                continue
            texts = Counter(token.text for _, token, _ in group)
            shapes = sorted({_shape(text) for text in texts})
            usual_text = conventions.spellings[DECLARATION] = texts.most_common(1)[0][0]
            other = Lookaround((whole_word((Literal(head),)),), negated=True)
            conventions.delimited[conventions.delimited.index(rule)] = replace(
                rule, pattern=(other, *rule.pattern)
            )
            conventions.delimited.append(
                TokenRule(DECLARATION, pattern("|".join(shapes)), sample=(Literal(usual_text),))
            )
            return


def _shape(text: str) -> str:
    """A pattern for the text with other white space, and with other words between its quotes."""
    pieces = re.findall(r"""("[^"]*"|'[^']*')|(\s+)|([^\s"']+|.)""", text)
    quoted = r"""("[A-Za-z0-9][^"<>]*"|'[A-Za-z0-9][^'<>]*')[ \t\n]*"""
    return "".join(
        quoted if string else r"[ \t\n]+" if space else re.escape(other) for string, space, other in pieces
    )
