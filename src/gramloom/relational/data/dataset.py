"""Relational data as every reader hands it over: labelled examples, and ground facts about them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gramloom.errors import GramloomError
from gramloom.relational.data.terms import Constant, atom, plain

Role = Literal["key", "object", "number", "category", "ignore"]
ROLES: tuple[Role, ...] = ("key", "object", "number", "category", "ignore")
POSITIVE, NEGATIVE = "positive", "negative"
_NO_VALUE = {"", "?", "-", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"}


class Argument(NamedTuple):
    """What is known of one argument. Arguments of one type hold the same things.

    `name` is how users refer to it. `coded` says that its whole numbers are codes, not amounts. `unit` is a
    column's currency or percent sign, or "date".
    """

    name: str
    type: str | None = None
    role: Role | None = None
    coded: bool = False
    unit: str = ""

    @property
    def is_numbered(self) -> bool:
        """Whether it is a predicate's argument, which goes by its position, and not a column or a field."""
        return self.name.rpartition(".")[2].isdigit()

    def answers_to(self, name: str) -> bool:
        """A column goes by `table.column`, or by its own name."""
        return name == self.name or (self.name.endswith(f".{name}") and not name.isdigit())


class ByColumn(Sequence[tuple]):
    """Rows that are held by column, as a table's are. A million tuples take seconds to make."""

    def __init__(self, columns: Sequence[list[Constant]]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, row: Any) -> Any:
        return tuple(column[row] for column in self.columns)

    def __iter__(self) -> Iterator[tuple]:
        return zip(*self.columns)


@dataclass(frozen=True)
class Relation:
    """The facts of one predicate. None stands for a missing value. An `unused` one waits for a role.

    `fault` says what is wrong with the rules that define it, if its facts could not be had.
    """

    name: str
    arguments: tuple[Argument, ...]
    rows: Sequence[tuple] = field(default_factory=list, repr=False)
    unused: bool = False
    fault: str = ""

    def column(self, position: int) -> list[Constant]:
        if isinstance(self.rows, ByColumn):
            return self.rows.columns[position]
        return list(map(itemgetter(position), self.rows))

    def require_facts(self, advice: str = "") -> None:
        if self.fault:
            name = f"{self.name}/{len(self.arguments)}"
            raise GramloomError(f"{name} is defined by rules that {self.fault}; mend that{advice}")

    def in_order_of(self, arguments: tuple[Argument, ...]) -> "Relation":
        """With the columns in the order of `arguments`, if they are the same ones."""
        own, wanted = [a.name for a in self.arguments], [a.name for a in arguments]
        if own == wanted or sorted(own) != sorted(wanted):
            return self
        rows = ByColumn([self.column(own.index(name)) for name in wanted])
        return replace(self, arguments=arguments, rows=rows)


@dataclass(frozen=True, repr=False)
class Dataset:
    """`head` has a row for each example, and `labels` its class or None. `relations` go by `name/arity`.

    `folds` has each example's fold, where the data come with folds. `files` are those that were read.

    Attributes:
        source: The name of the file that it came from, for messages.
    """

    head: Relation
    labels: list[str | None]
    relations: dict[str, Relation]
    source: str = ""
    folds: list[str] | None = None
    files: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} examples and {len(self.relations)} relations>"

    @property
    def names(self) -> list[str]:
        columns = [map(plain, self.head.column(n)) for n in range(len(self.head.arguments))]
        return list(map(",".join, zip(*columns)))

    def take(self, positions: Sequence[int]) -> "Dataset":
        """Some of the examples, over the same facts."""
        head = replace(self.head, rows=[self.head.rows[n] for n in positions])
        folds = self.folds and [self.folds[n] for n in positions]
        return replace(self, head=head, labels=[self.labels[n] for n in positions], folds=folds)

    def with_folds(self, folds: Sequence[object]) -> "Dataset":
        if len(folds) != len(self):
            raise GramloomError(f"{len(folds)} folds are given for {len(self)} examples; give one for each")
        return replace(self, folds=list(map(str, folds)))


def filled(keys: list[Constant], values: list[Constant]) -> ByColumn:
    """A column's facts: one for each key that has a value."""
    if None not in values:
        return ByColumn([keys, values])
    kept = [value is not None for value in values]
    return ByColumn([list(compress(keys, kept)), list(compress(values, kept))])


def numbered(name: str, arity: int) -> tuple[Argument, ...]:
    """Arguments of which nothing is known, named `name.1` and so on."""
    return tuple(Argument(f"{plain(name)}.{n + 1}") for n in range(arity))


def is_no_value(value: Constant) -> bool:
    """Whether a constant that stands among numbers says that one is missing."""
    return isinstance(value, str) and plain(value).casefold() in _NO_VALUE


def by_signature(relations: Sequence[Relation]) -> dict[str, Relation]:
    """A relation whose signature is taken, as when a table and a column share a name, gets another name."""
    found: dict[str, Relation] = {}
    for relation in relations:
        while (signature := f"{relation.name}/{len(relation.arguments)}") in found:
            relation = replace(relation, name=atom(f"{plain(relation.name)}_"))
        found[signature] = relation
    return found
