"""Fields of a record that are one thing though they hold marks, such as `libc6:amd64` or `2.36-9+deb12u1`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median

from gramloom.induction.scannerless.lexical.lexer import Lexed, Lexeme

_JOINERS = frozenset("-.+~:/@")
_LEAST_FIELDS = 3  # in a typical line, for the lines to be records
_LEAST_SHAPES = 12  # in a column; with fewer, rules can spell each out
_MOST_COLUMNS = 8  # later fields count as one column


def irregular_columns(examples: Sequence[Lexed]) -> set[int]:
    """The places in a line whose fields take too many shapes to have a structure."""
    shapes, widths = defaultdict[int, set[tuple[str, ...]]](set), []
    for lexed in examples:
        for column, field in _fields(lexed):
            widths.append(column)
            if _is_compound(field):
                shapes[column].add(tuple(each.text if each.kind == "mark" else each.kind for each in field))
    records = bool(widths) and 2 * median(widths) + 1 >= _LEAST_FIELDS
    return {column for column, found in shapes.items() if records and len(found) >= _LEAST_SHAPES}


def joined(lexed: Lexed, columns: Collection[int]) -> Lexed:
    """With each compound field in these columns as one word."""
    if not columns:
        return lexed
    lexemes: list[Lexeme] = []
    for column, field in _fields(lexed):
        whole = column in columns and _is_compound(field)
        lexemes += [Lexeme("word", "".join(each.text for each in field), field[0].gap)] if whole else field
    return Lexed(lexemes, lexed.tail)


def _fields(lexed: Lexed) -> Iterator[tuple[int, list[Lexeme]]]:
    """A line end is a field of its own."""
    column, field = 0, list[Lexeme]()
    for each in lexed.lexemes:
        if field and (each.gap or each.text.isspace() or field[-1].text.isspace()):
            yield column, field
            column, field = 0 if "\n" in field[-1].text + each.gap else min(column + 1, _MOST_COLUMNS), []
        field.append(each)
    if field:
        yield column, field


def _is_compound(field: list[Lexeme]) -> bool:
    kinds = {each.kind for each in field if each.text not in _JOINERS}
    return bool(kinds) and kinds <= {"word", "digits"}
