"""Tables for notebooks."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple


class Bar(NamedTuple):
    """A cell of a table that is shaded as far as `share`."""

    text: str
    share: float


class Code(NamedTuple):
    text: str


def html_table(titles: Sequence[str], rows: Iterable[Sequence[str | Bar | Code]]) -> str:
    """Colours are see-through, so that they suit light and dark themes. A $ starts no formula."""
    style = "text-align:left;vertical-align:top;padding:3px 10px;border-bottom:1px solid #8884"

    def cell(content: str | Bar | Code) -> str:
        own, text = "", escape(content if isinstance(content, str) else content.text)
        if isinstance(content, Bar):
            shade = f"linear-gradient(to right,#3b82f655 {content.share:.0%},transparent 0)"
            own = f";white-space:nowrap;min-width:5em;background:{shade}"
        elif isinstance(content, Code):
            text = f'<code style="white-space:pre-wrap;overflow-wrap:break-word">{text}</code>'
        return f'<td style="{style}{own}">{text}</td>'

    lines = ["".join(f'<th style="{style}">{escape(title)}</th>' for title in titles)] if titles else []
    lines += ["".join(map(cell, row)) for row in rows]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    opening = '<table class="tex2jax_ignore mathjax_ignore" style="border-collapse:collapse;margin:0 0 1em">'
    return f"{opening}{body}</table>"


def part_of(count: int, total: int) -> Bar:
    return Bar(f"{count:,} of {total:,}", count / max(total, 1))
