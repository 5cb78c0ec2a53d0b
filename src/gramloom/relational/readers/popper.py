"""Popper's folder: background in bk.pl, examples in exs.pl and declarations in bias.pl."""

from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.relational.data.dataset import NEGATIVE, POSITIVE, Dataset, numbered
from gramloom.relational.data.terms import Compound, show
from gramloom.relational.readers.background import Background
from gramloom.relational.readers.bias import read_bias
from gramloom.relational.readers.companions import companion
from gramloom.relational.readers.prolog import read_clauses
from gramloom.relational.readers.swi_prolog import Predicate

FILES = ("bk.pl", "exs.pl", "bias.pl")
_LABELS = {"pos": POSITIVE, "neg": NEGATIVE}


def read_popper(folder: Path) -> Dataset:
    facts, path, bias = (companion(folder, name) for name in FILES)
    background, examples = Background(), []
    background.consult(facts)
    background.files += [path, bias]
    clauses = read_clauses(path, operators=background.operators) if path.is_file() else ()
    for name, arguments, line, text, _ in clauses:
        place = Place(str(path), line)
        if arguments is None:
            continue
        if text or name not in _LABELS or len(arguments) != 1 or not isinstance(arguments[0], Compound):
            shown = text or show(Compound(name, arguments))
            raise GramloomError(f"expected a ground fact in pos(...) or neg(...):\n  {shown}.", place)
        examples.append((arguments[0], _LABELS[name], place))
    return background.dataset(examples, _declare(bias, background), str(folder))


def _declare(path: Path, background: Background) -> Predicate | None:
    """Record the declarations, and return the target."""
    head = None
    declarations = read_bias(path) if path.is_file() else []
    for name, arguments in declarations:
        if len(arguments) != 2:
            continue
        predicate, detail = show(arguments[0]), arguments[1]
        is_tuple = isinstance(detail, Compound) and not detail.name
        items = list(map(show, detail.arguments if is_tuple else [detail]))
        if name == "head_pred" and isinstance(detail, int):
            head = predicate, detail
        elif name == "body_pred" and isinstance(detail, int):
            background.used.add((predicate, detail))
        elif name == "type":
            named = numbered(predicate, len(items))
            background.declared[predicate, len(items)] = tuple(
                a._replace(type=t) for a, t in zip(named, items)
            )
        elif name == "direction" and "in" in items:
            background.inputs[predicate, len(items)] = items.index("in")
    return head
