"""Token trees: the examples as tokens, nested by brackets, keyword pairs, tags and indentation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gramloom.grammar.model import ANY_CHAR, Body, Literal, NonTerminal, TokenKind, TokenRule
from gramloom.induction.brackets import Brackets
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import MARK, Conventions
from gramloom.parsing.lexing.scanner import Scanner

NAME, NEWLINE, INDENTED = "<NAME>", "<NEWLINE>", "<INDENT> … <DEDENT>"
ELEMENT, EMPTY_ELEMENT = "< <NAME> … </ <NAME> >", "< <NAME> … />"
FILE = " … "
_MAJORITY = 0.75  # of the examples that have a bracket must nest it properly
_NEARLY_ALL = 0.95  # for a pair of keywords, which may nest by chance
_MOST_TOKENS = 300_000  # of one example
_DEPTHS = dict.fromkeys(["(", "[", "{", "<INDENT>", "<"], 1) | dict.fromkeys(
    [")", "]", "}", "<DEDENT>", "</", "/>"], -1
)
_DEEPEST = 60  # the passes over a tree are recursive


@dataclass(slots=True, eq=False)
class Node:
    """A token, or a group with the nodes between its brackets.

    A literal's `key` is its text, a named token's is like `<NAME>`, and a group's is like `( … )`.
    It is `broken` if it begins a line, and `tight` if it touches the token before.
    """

    key: str
    text: str = ""
    broken: bool = False
    tight: bool = False
    inner: "list[Node] | None" = None
    is_block: bool = False


def is_named(key: str) -> bool:
    return len(key) > 2 and key[0] == "<" and key[-1] == ">" and key[1:-1].isidentifier()


def symbol(key: str) -> TokenKind:
    return NonTerminal(key[1:-1]) if is_named(key) else Literal(key)


def enclosed(key: str, body: Body) -> Body:
    """The body between the brackets of a group."""
    before, after = (tuple(map(symbol, side.split())) for side in key.split(" … "))
    return before + body + after


def groups_in(nodes: Iterable[Node]) -> Iterator[Node]:
    """Each group, after those inside it."""
    for node in nodes:
        if node.inner is not None:
            yield from groups_in(node.inner)
            yield node


def read_tokens(texts: Sequence[str], conventions: Conventions) -> dict[str, list[Node]]:
    """The tokens of each text that the lexer reads. A character that no rule matches is a literal."""
    lexer = conventions.lexer()
    named = {
        kind.text for rule in lexer.rules for kind in rule.after + rule.not_after if isinstance(kind, Literal)
    }
    lexer = replace(lexer, rules=(*lexer.rules, TokenRule(MARK, (ANY_CHAR,), priority=-1)))
    scanner = Scanner(lexer, conventions.literals | named)
    keys = [
        kind.text if isinstance(kind, Literal) else "" if kind.name == MARK else f"<{kind.name}>"
        for kind in scanner.kinds
    ]
    operators = () if "</" in conventions.literals else ("<", "</", "/>")
    steps = np.array([0 if key in operators else _DEPTHS.get(key, 0) for key in keys])
    found = {}
    for text in texts:
        kinds, starts, ends, error = scanner.scan(text)
        if error is None:
            kept = _excerpt(kinds, steps[kinds])
            spans = zip(*(column[kept].tolist() for column in (kinds, starts, ends, np.append(0, ends))))
            found[text] = [
                Node(
                    keys[kind] or text[start:end],
                    text[start:end],
                    not last or "\n" in text[last:start],
                    last == start,
                )
                for kind, start, end, last in spans
            ]
    return found


def _excerpt(kinds: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The positions of the tokens to learn from. A very long text loses whole items from its middle."""
    every, margin = np.arange(len(kinds)), _MOST_TOKENS // 2
    if len(kinds) <= _MOST_TOKENS:
        return every
    depths = np.cumsum(steps)[margin:-margin]
    outermost = margin + np.flatnonzero(depths == depths.min())
    pairs = kinds[outermost].astype(np.int64) * (kinds.max() + 1) + kinds[outermost + 1]
    alike = outermost[pairs == np.bincount(pairs).argmax()]
    return np.append(every[: alike[0] + 1], every[alike[-1] + 1 :])


def nest(files: dict[str, list[Node]], keywords: Iterable[str]) -> dict[str, Node]:
    """A tree for each text whose brackets match."""
    sentences = [[node.key for node in nodes] for nodes in files.values()]
    closers: dict[str, str] = {}
    for opener, closer in [*usual.BRACKETS, ("<INDENT>", "<DEDENT>")]:
        users = [sentence for sentence in sentences if opener in sentence]
        if users and sum(map(Brackets({opener: closer}).balanced, users)) >= _MAJORITY * len(users):
            closers[opener] = closer
    closers = _with_keyword_pairs(Brackets(closers), sentences, set(keywords)).closers
    pairs = {opener: {closer} for opener, closer in closers.items()}
    tagged = pairs | {"<": {"</", "/>"}}
    if any("</" in sentence or "/>" in sentence for sentence in sentences):
        trees = {text: tree for text, nodes in files.items() if (tree := _tree(nodes, tagged))}
        if len(trees) >= _MAJORITY * len(files):
            return trees
    return {text: tree for text, nodes in files.items() if (tree := _tree(nodes, pairs))}


def _with_keyword_pairs(
    marks: Brackets[str], sentences: list[list[str]], keywords: set[str]
) -> Brackets[str]:
    """They are looked for in parts of the examples too, so that one odd file does not hide them."""
    kept = [
        [key for key in each if key in keywords or key in marks] for each in sentences if marks.balanced(each)
    ]
    words = [
        word for word, _ in Counter(key for each in kept for key in each if key in keywords).most_common(25)
    ]
    quarters = [kept[at::4] for at in range(4)] if len(kept) >= 20 else []
    for part in (kept, *quarters):
        found = marks.with_keywords(part, [word for word in words if any(word in each for each in part)])
        if found.closers != marks.closers and sum(map(found.balanced, kept)) >= _NEARLY_ALL * len(kept):
            return found
    return marks


def _tree(tokens: list[Node], pairs: dict[str, set[str]]) -> Node | None:
    closers = set().union(*pairs.values())
    opened: list[tuple[list[Node], list[Node]]] = []  # the tokens that open a group, and the level around it
    level: list[Node] = []
    at = 0
    while at < len(tokens):
        key = tokens[at].key
        taken = tokens[at : at + {"<": 2, "</": 3}.get(key, 1) if "<" in pairs else at + 1]
        at += len(taken)
        if key in pairs:
            opened.append((taken, level))
            level = []
        elif key not in closers:
            level.append(taken[0])
        elif not opened or key not in pairs[opened[-1][0][0].key] or len(opened) > _DEEPEST:
            return None
        else:
            head, outer = opened.pop()
            name = " … ".join(" ".join(token.key for token in side) for side in (head, taken))
            outer.append(Node(name, head[-1].text, head[0].broken, head[0].tight, level))
            level = outer
    return None if opened else Node(FILE, inner=level, is_block=True)
