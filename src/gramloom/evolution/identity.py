"""What a checkpoint records of a grammar and a fitness, so that it can refuse others."""

from typing import Any

from gramloom.evolution.evaluators.base import Evaluator
from gramloom.evolution.evaluators.callbacks import FunctionFitness
from gramloom.evolution.evaluators.dataset import Dataset
from gramloom.formats.checkpoint import fingerprint
from gramloom.grammar.model import Grammar
from gramloom.runtime.user_code.identity import code_identity, is_plain


def grammar_identity(grammar: Grammar) -> str:
    rules = [(rule.head, rule.body, rule.weight) for rule in grammar.rules]
    return fingerprint(rules, grammar.start, grammar.tokens, grammar.marks)


def table_identity(data: Dataset) -> dict[str, Any]:
    cells = fingerprint(data.names, *data.columns, data.target, data.classes)
    return {"the target": data.target_name, "the table": cells}


def fitness_identity(evaluator: Evaluator) -> dict[str, Any]:
    """Of a compiled evaluator, once prepared: its table, and its attributes that are numbers, texts or arrays.

    Their names count too, so renaming or adding one makes stored checkpoints look like another run's.
    """
    if isinstance(evaluator, FunctionFitness):
        name, parts = code_identity(evaluator.function)
        return {"the fitness": name, "the fitness's code": fingerprint(*parts)}
    found: dict[str, Any] = {"the fitness": type(evaluator).__name__.lstrip("_")}
    options = []
    for name, value in sorted(vars(evaluator).items()):
        if isinstance(value, Dataset):
            found |= table_identity(value)
        elif is_plain(value):
            options += [name, value]
    return found | {"the fitness's setup": fingerprint(*options)}
