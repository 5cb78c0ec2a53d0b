"""Popper's folder: background in bk.pl, examples in exs.pl and declarations in bias.pl."""

from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.relational.data.dataset import NEGATIVE, POSITIVE, Dataset, numbered
from gramloom.relational.data.terms import Compound, show
from gramloom.relational.readers.background import Background, Predicate
from gramloom.relational.readers.companions import companion
from gramloom.relational.readers.prolog import read_clauses

FILES = ("bk.pl", "exs.pl", "bias.pl")
_DECLARATIONS = ("head_pred", "body_pred", "type(", "direction(")
_LABELS = {"pos": POSITIVE, "neg": NEGATIVE}


def read_popper(folder: Path) -> Dataset:
    facts, path, bias = (companion(folder, name) for name in FILES)
    background, examples = Background(), []
    background.consult(facts)
    background.files += [path, bias]
    for name, arguments, line, text in read_clauses(path) if path.is_file() else ():
        place = Place(str(path), line)
        if arguments is None:
            continue
        if text or name not in _LABELS or len(arguments) != 1 or not isinstance(arguments[0], Compound):
            shown = text or show(Compound(name, arguments))
            raise GramloomError(f"expected a ground fact in pos(...) or neg(...):\n  {shown}.", place)
        examples.append((arguments[0], _LABELS[name], place))
    return background.dataset(examples, _read_bias(bias, background), str(folder))


def _read_bias(path: Path, background: Background) -> Predicate | None:
    """Record the declarations, and return the target. The file is ASP, of which only the facts matter."""
    head = None
    for name, arguments, _, text in read_clauses(path, strict=_DECLARATIONS) if path.is_file() else ():
        if text or arguments is None or len(arguments) != 2:
            continue
        predicate, detail = show(arguments[0]), arguments[1]
        items = [show(each) for each in detail.arguments] if isinstance(detail, Compound) else [show(detail)]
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
