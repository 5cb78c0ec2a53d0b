"""The Python reference is current and whole."""

import inspect
import pkgutil
import re
import runpy
import sys
import typing
from pathlib import Path
from types import SimpleNamespace

maker = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_reference.py")))
PUBLIC = {
    name: thing for name, thing in maker.exported() if inspect.isclass(thing) or inspect.isfunction(thing)
}
MODELS = {"Model", "Dataset", "Supertagger"}


def test_the_page_is_current():
    assert maker.PAGE.read_text("utf-8") == maker.reference(), "run `make reference`"


def test_full_names_in_this_manual_and_in_earlier_ones_exist():
    pages = [page.read_text("utf-8") for page in maker.PAGE.parent.glob("*.md")]
    shown = {name for page in pages for name in re.findall(r"`(gramloom(?:\.\w+)+)", page)}
    earlier = {
        "gramloom.evolution.evaluators.base.Evaluator",
        "gramloom.evolution.genotypes.Mapper",
        "gramloom.formats.bnf_dialects.DataSizes",
        "gramloom.formats.grammars.bnf_dialects.DataSizes",
    }
    assert len(shown) > 10
    assert all(map(pkgutil.resolve_name, shown | earlier))


def undocumented(thing):
    """An argument is documented by an entry, or by its name in backticks."""
    text = maker.docstring(thing)
    named = set(re.findall(r"\w+", " ".join([*maker.entries(thing), *re.findall(r"`(.*?)`", text)])))
    return (
        [each.name for each in maker.parameters(thing) if each.name not in named]
        if text
        else ["(no docstring)"]
    )


def test_every_argument_is_documented():
    assert len(PUBLIC) > 100
    assert {name: missing for name, thing in PUBLIC.items() if (missing := undocumented(thing))} == {}


def classes_in(annotation, module):
    if isinstance(annotation, str):
        return [
            each
            for word in re.findall(r"\w+", annotation)
            for each in classes_in(vars(module).get(word), module)
            if each
        ]
    inner = [
        each
        for argument in typing.get_args(annotation)
        if not isinstance(argument, str)
        for each in classes_in(argument, module)
    ]
    return [annotation, *inner] if inspect.isclass(annotation) else inner


def test_every_result_type_is_exported():
    """Those that a function returns, and those that such a result holds. The insides of a model are no results."""
    functions = [thing for thing in PUBLIC.values() if inspect.isfunction(thing)]
    pending = [(each.__annotations__.get("return"), each) for each in functions]
    found = set()
    while pending:
        annotation, owner = pending.pop()
        for kind in set(classes_in(annotation, sys.modules[owner.__module__])) - found:
            if kind.__module__.startswith("gramloom"):
                found.add(kind)
                fields = {} if kind.__name__ in MODELS else inspect.get_annotations(kind)
                pending += [(each, kind) for name, each in fields.items() if name[0] != "_"]
    assert len(found) > 20
    assert sorted(f"{kind.__module__}.{kind.__name__}" for kind in found - set(PUBLIC.values())) == []
