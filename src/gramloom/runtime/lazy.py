"""Names that a package loads on first use."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any


def load_name(package: str, homes: Mapping[str, str], name: str) -> Any:
    """For a package's `__getattr__`. `homes` gives each name's module, relative to the package."""
    if name not in homes:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return resolve_name(f"{package}.{homes[name]}:{name}")
