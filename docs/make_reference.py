"""Writes docs/api.md from the docstrings of every exported name: `make reference`."""

import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).with_name("api.md")
MODULES = [
    "gramloom",
    *(f"gramloom.{name}" for name in ["omphalos", "categorial", "relational", "sklearn", "hypothesis"]),
]
_SECTION = re.compile(r"^(Args|Attributes):\n((?:(?: {4}.*)?\n)*(?: {4}.*)?)", re.MULTILINE)
_ENTRY = re.compile(r"^ {4}\*{0,2}([\w, ]+): (.*(?:\n {5,}.*)*)", re.MULTILINE)


def exported():
    """Each public name in full, with its object."""
    for module in map(import_module, MODULES):
        for name in sorted(module.__all__, key=str.lower):
            yield f"{module.__name__}.{name}", getattr(module, name)


def docstring(thing):
    """Without those that Python makes up for a record."""
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text


def entries(thing):
    """What its docstring's lists say of each argument or attribute."""
    sections = _SECTION.findall(docstring(thing))
    return {names: " ".join(text.split()) for _, body in sections for names, text in _ENTRY.findall(body)}


def parameters(thing):
    try:
        found = inspect.signature(thing).parameters.values()
    except ValueError:  # an exception with Python's own arguments
        return []
    return [each for each in found if each.name not in ("self", "cls") and not each.name.startswith("_")]


def members(kind):
    """The public methods and properties that gramloom defines for a class, less those of an exported base."""
    found, inherited = {}, {name for base in exported_bases(kind) for name in dir(base)}
    for base in reversed(kind.__mro__):
        for name, member in vars(base).items() if base.__module__.startswith("gramloom") else ():
            is_property = isinstance(member, property | cached_property)
            function = (
                getattr(member, "fget", None)
                or getattr(member, "func", None)
                or getattr(member, "__func__", member)
            )
            if (
                inspect.isfunction(function)
                and not name.startswith("_")
                and (function.__doc__ or name not in found)
            ):
                found[name] = function, is_property
    return {name: member for name, member in found.items() if name not in inherited}


def exported_bases(kind):
    return [thing for _, thing in exported() if inspect.isclass(thing) and thing in kind.__mro__[1:]]


def _signature(thing):
    words, keywords_only = [], False
    for each in parameters(thing):
        if each.kind == each.KEYWORD_ONLY and not keywords_only:
            words.append("*")
        keywords_only |= each.kind in (each.KEYWORD_ONLY, each.VAR_POSITIONAL)
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        plain = (
            type(each.default) in (int, float, str, bool, tuple, type(None)) and len(repr(each.default)) < 30
        )
        default = "" if each.default is each.empty else f"={each.default!r}" if plain else "=..."
        words.append(f"{stars}{each.name}{default}")
    return f"({', '.join(words)})"


def _prose(thing):
    return _SECTION.sub("", docstring(thing)).strip()


def _section(name, thing):
    if not (inspect.isclass(thing) or inspect.isfunction(thing)):
        return [f"### {name}", "A constant." if name.rpartition(".")[2].isupper() else "A type alias."]
    blocks = [f"### {name}", f"`{name.rpartition('.')[2]}{_signature(thing)}`", _prose(thing)]
    blocks.append("\n".join(f"- `{names}`: {text}" for names, text in entries(thing).items()))
    if inspect.isclass(thing):
        blocks += [f"A subclass of `{base.__name__}`." for base in exported_bases(thing)[:1]]
    for member, (function, is_property) in members(thing).items() if inspect.isclass(thing) else ():
        call = member if is_property else f"{member}{_signature(function)}"
        blocks.append(f"**`.{call}`** {' '.join(_prose(function).split())}".strip())
        blocks.append("\n".join(f"- `{names}`: {text}" for names, text in entries(function).items()))
    return blocks


def reference():
    blocks, module = ["# Python reference", "Made from the docstrings by `make reference`."], ""
    for name, thing in exported():
        if name.rpartition(".")[0] != module:
            module = name.rpartition(".")[0]
            blocks += [f"## {module}", docstring(import_module(module)).partition("\n\n")[0]]
        blocks += _section(name, thing)
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
