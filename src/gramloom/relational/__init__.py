"""DiVS and STILL: classifiers for tables and relational data, with reasons."""

from gramloom.relational.facts import Dataset
from gramloom.relational.model import Explanation, Model, fit, load_model
from gramloom.relational.readers import load_data
from gramloom.relational.readers.objects import from_facts, from_objects
from gramloom.relational.reasons import Rule
from gramloom.relational.validation import Validation, cross_validate

__all__ = [
    "Dataset",
    "Explanation",
    "Model",
    "Rule",
    "Validation",
    "cross_validate",
    "fit",
    "from_facts",
    "from_objects",
    "load_data",
    "load_model",
]
