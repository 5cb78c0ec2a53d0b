"""Here-documents: strings that run from the next line up to a line with their tag.

One token reaches from the opener to the closing tag, so it takes in the rest of the opener's line.
"""

import re
from collections.abc import Iterator

from gramloom.grammar.model import TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.comments import JUNK
from gramloom.induction.lexing.conventions import MARK, Example, Study, either, grouped, pattern

HEREDOC = "HEREDOC"
_HOSTS = 3
# No automaton can compare two tags, so any in capitals closes any other. A tag for which that fails gets a rule.
_ANY_TAG = "[A-Z_][A-Z0-9_]*"
_FOUND = re.compile(
    rf"""(?P<opener>{either(usual.HERE_OPENERS)}) ?(?P<quote>["']?)(?P<tag>(?<=["'])[^"'\n]+|\w+)(?P=quote)"""
    r"(?P<rest>[^\n]*)\n(?P<body>(?:[^\n]*\n)*?)[ \t]*(?P=tag)(?![^\r\n;,)])"
)


def find_heredocs(study: Study) -> None:
    _add_heredocs(study, study.examples)


def guess_heredocs(study: Study) -> None:
    """If no example has one, each usual opener is tried for a string that ends a statement."""
    if HEREDOC in study.conventions.spellings:
        return
    strings = study.sites(lambda token: token.kind != MARK and token.text[-1] in "\"'")
    lasts = (site for site in strings if site.example.text.startswith((";", "\n", "\r"), site.token.end))
    for site in [group[0] for group in grouped(lasts, lambda site: site.neighbour(-1).key)[:_HOSTS]]:
        texts = (site.holding(f" {opener}QZ\n{JUNK}\nQZ") for opener in usual.HERE_OPENERS)
        if text := next(filter(study.accepts, texts), None):
            _add_heredocs(study, [Example(text, [], [])])
            return


def _add_heredocs(study: Study, examples: list[Example]) -> None:
    seen = [(example, found) for example in examples for found in _FOUND.finditer(example.text)]
    hosts = [each for each in seen[: 2 * _HOSTS] if _takes_junk(study, *each, each[1]["opener"])]
    if not hosts:
        return
    _, found = host = hosts[0]
    openers = [opener for opener in usual.HERE_OPENERS if _takes_junk(study, *host, opener)]
    start = either(openers) + " ?" * _takes_junk(study, *host, found["opener"] + " ")
    # Where code may follow the closing tag on its line, the rest of the examples' line can go there.
    closes_early = any(each.string[each.end() : each.end() + 1].strip() for _, each in seen)
    end = r"(?![^\n;,)])" if closes_early else r"(?![^\n])"

    def whole(tag: str, rest: str = r"[^\n]*") -> str:
        return rf"""{start}["']?{tag}(?![A-Za-z0-9_]){rest}\n(.*?\n)??[ \t]*{tag}{end}"""

    general = re.compile(whole(_ANY_TAG), re.DOTALL)
    misread = (
        each
        for _, each in seen
        if (general.match(each[0].replace("\r", "")) or [""])[0] != each[0].replace("\r", "")
    )
    regexes = [whole(tag) for tag in [_ANY_TAG, *sorted({re.escape(each["tag"]) for each in misread})]]
    if any(_is_argument(study, *each) for each in _in_parentheses(seen)):
        regexes.append(r"\(" + whole(_ANY_TAG, r"[^\n)]*\)[^\n]*"))
    sample = pattern(re.escape(found["opener"]) + r"END\n[a-z]+\nEND")
    study.conventions.delimited += (TokenRule(HEREDOC, pattern(regex), sample=sample) for regex in regexes)
    study.conventions.spellings[HEREDOC] = found["opener"] + "END\nx\nEND"


def _takes_junk(study: Study, example: Example, found: re.Match[str], opener: str) -> bool:
    """Before its tag, and not after it."""

    def holding(body: str) -> str:
        return example.edited([(found.start(), found.end(), f"{opener}QZ{found['rest']}\n{body}QZ")])

    return study.accepts(holding(f"{JUNK}\n")) and not study.accepts(holding(f"QZ\n{JUNK}\n"))


def _in_parentheses(seen: list[tuple[Example, re.Match[str]]]) -> Iterator[tuple[Example, re.Match[str]]]:
    return (
        (e, found) for e, found in seen if e.text.endswith("(", 0, found.start()) and ")" in found["rest"]
    )


def _is_argument(study: Study, example: Example, found: re.Match[str]) -> bool:
    """Whether a string alone may stand for it and its parentheses, of which the token takes in the second."""
    return study.accepts(example.edited([(found.start() - 1, found.end(), ' "x"')]))
