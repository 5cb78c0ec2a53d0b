"""Users' own functions in formulas. Each call is replaced by its definition, so a model needs no code of theirs."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gramloom.errors import GramloomError, LimitError, Place
from gramloom.formats.text import PathLike, read_text, source_name

# Of a formula written out. A function that reads its argument twice doubles it at each level.
MAX_LENGTH = 20_000
_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_TOKEN = re.compile(rf"{_STRING}|[\w.]+\(?|.", re.DOTALL)


@dataclass(frozen=True)
class Macros:
    """By the name of each function: its parameters, and the tokens of the expression that it returns."""

    source: str = ""
    definitions: Mapping[str, tuple[list[str], list[str]]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: PathLike | None) -> "Macros":
        """Read functions such as `def bell(u): return exp(-u ** 2)`. The file is parsed, and never run."""
        if path is None:
            return cls()
        try:
            module = ast.parse(read_text(path))
        except SyntaxError as error:
            raise GramloomError(
                f"is not Python ({error.msg})", Place(source_name(path), error.lineno or 0)
            ) from None
        definitions: dict[str, tuple[list[str], list[str]]] = {}
        for statement in module.body:
            match statement:
                case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
                    pass
                case ast.FunctionDef(
                    name,
                    ast.arguments([], [_, *_] as names, None, [], [], None, []),
                    [ast.Return(ast.expr() as value)]
                    | [ast.Expr(ast.Constant()), ast.Return(ast.expr() as value)],
                    [],
                ):
                    body = cls("", definitions)._expand(ast.unparse(value))
                    definitions[name] = [each.arg for each in names], _TOKEN.findall(body)
                case _:
                    advice = "write only functions of plain arguments that return one expression"
                    raise GramloomError(
                        f"has no place in a formula; {advice}", Place(source_name(path), statement.lineno)
                    )
        return cls(ascii(definitions), definitions)

    def expand(self, text: str) -> str:
        """The text with each call written out. One that is malformed or too long becomes no expression."""
        if not any(name in text for name in self.definitions):
            return text
        try:
            return self._expand(text)
        except GramloomError:
            return ""

    def _expand(self, text: str) -> str:
        opened: list[tuple[str, list[str]]] = [("", [""])]  # each open bracket, and its arguments so far
        for token in _TOKEN.findall(text):
            if token.endswith("("):
                opened.append((token[:-1], [""]))
            elif token == ",":
                opened[-1][1].append("")
            elif token == ")" and len(opened) > 1:
                call = self._call(*opened.pop())
                opened[-1][1][-1] += call
            else:
                opened[-1][1][-1] += token
        return ",".join(opened[0][1]) if len(opened) == 1 else text

    def _call(self, name: str, arguments: list[str]) -> str:
        if name not in self.definitions:
            return f"{name}({','.join(arguments)})"
        parameters, body = self.definitions[name]
        if len(arguments) != len(parameters):
            raise GramloomError(f"{name} takes {len(parameters)} arguments, and is given {len(arguments)}")
        values = {parameter: f"({argument.strip()})" for parameter, argument in zip(parameters, arguments)}
        text = "".join(values.get(token, token) for token in body)
        if len(text) > MAX_LENGTH:
            raise LimitError(f"a call of {name} has over {MAX_LENGTH:,} characters when it is written out")
        return f"({text})"
