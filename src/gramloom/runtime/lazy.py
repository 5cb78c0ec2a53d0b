"""Names that a package loads on first use."""

import ast
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


class Exports:
    """The names that a package's `__init__.py` imports under `if TYPE_CHECKING:`, where editors see them too."""

    def __init__(self, package: str, path: str) -> None:
        block = next(node for node in ast.parse(Path(path).read_bytes()).body if isinstance(node, ast.If))
        imports = (node for node in block.body if isinstance(node, ast.ImportFrom))
        self._package = package
        self._homes = {alias.name: node.module for node in imports for alias in node.names}
        self.names = sorted(self._homes)

    def load(self, name: str) -> Any:
        """For the package's `__getattr__`."""
        if name not in self._homes:
            raise AttributeError(f"module {self._package!r} has no attribute {name!r}")
        return resolve_name(f"{self._homes[name]}:{name}")
