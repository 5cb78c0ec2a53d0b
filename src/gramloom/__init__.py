"""Learn grammars and rules from examples, and put them to work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gramloom.runtime.lazy import Exports

# Names load on first use, so that `gramloom --help` does not wait for Numba.
_EXPORTS = Exports(__name__, __file__)
__all__ = _EXPORTS.names

if TYPE_CHECKING:
    from gramloom.errors import GramloomError as GramloomError
    from gramloom.errors import LimitError as LimitError
    from gramloom.errors import ParseError as ParseError
    from gramloom.errors import Place as Place
    from gramloom.evolution.engine import Evolution as Evolution
    from gramloom.evolution.engine import Tradeoff as Tradeoff
    from gramloom.evolution.evaluators.base import Evaluator as Evaluator
    from gramloom.evolution.evaluators.callbacks import CommandFitness as CommandFitness
    from gramloom.evolution.evaluators.callbacks import FunctionFitness as FunctionFitness
    from gramloom.evolution.evaluators.cases import CaseFitness as CaseFitness
    from gramloom.evolution.result import Evolved as Evolved
    from gramloom.evolution.result import Member as Member
    from gramloom.evolution.result import Step as Step
    from gramloom.evolution.run import evolve as evolve
    from gramloom.evolution.settings import Settings as Settings
    from gramloom.formats.folders import save_texts as save_texts
    from gramloom.formats.grammars import read_grammar as read_grammar
    from gramloom.formats.grammars import save_grammar as save_grammar
    from gramloom.formats.grammars.bnf_dialects import DataSizes as DataSizes
    from gramloom.formats.samples import Sample as Sample
    from gramloom.formats.samples import Samples as Samples
    from gramloom.formats.samples import load_samples as load_samples
    from gramloom.formats.text import text_encoding as text_encoding
    from gramloom.grammar.analysis import Analysis as Analysis
    from gramloom.grammar.analysis import analyse as analyse
    from gramloom.grammar.marks import finish_text as finish_text
    from gramloom.grammar.model import CharClass as CharClass
    from gramloom.grammar.model import Grammar as Grammar
    from gramloom.grammar.model import Group as Group
    from gramloom.grammar.model import Lazy as Lazy
    from gramloom.grammar.model import Lexer as Lexer
    from gramloom.grammar.model import Literal as Literal
    from gramloom.grammar.model import Lookaround as Lookaround
    from gramloom.grammar.model import NonTerminal as NonTerminal
    from gramloom.grammar.model import Repeat as Repeat
    from gramloom.grammar.model import Rule as Rule
    from gramloom.grammar.model import TokenRule as TokenRule
    from gramloom.grammar.tree import Tree as Tree
    from gramloom.induction.api import learn as learn
    from gramloom.induction.fitting.api import fit_weights as fit_weights
    from gramloom.induction.learned import Learned as Learned
    from gramloom.induction.learned import SetAside as SetAside
    from gramloom.induction.passes import PassCounts as PassCounts
    from gramloom.models.files import load_model as load_model
    from gramloom.models.files import save_model as save_model
    from gramloom.models.fit import Fitted as Fitted
    from gramloom.models.fit import fit_model as fit_model
    from gramloom.models.formulas.fitness import TableFitness as TableFitness
    from gramloom.models.model import Model as Model
    from gramloom.models.networks.fitness import NetworkFitness as NetworkFitness
    from gramloom.models.networks.fitness import network_problem as network_problem
    from gramloom.models.networks.network import Network as Network
    from gramloom.parsing.comparison import Comparison as Comparison
    from gramloom.parsing.comparison import compare as compare
    from gramloom.parsing.covering import cover as cover
    from gramloom.parsing.enumeration import shortest as shortest
    from gramloom.parsing.near_misses import near_misses as near_misses
    from gramloom.parsing.parser import Parser as Parser
    from gramloom.parsing.sampling import sample as sample
    from gramloom.parsing.substrings import Match as Match
    from gramloom.parsing.substrings import find as find
    from gramloom.report.grammar_page import grammar_page as grammar_page
    from gramloom.report.study_files import save_locality as save_locality
    from gramloom.report.study_files import save_study as save_study
    from gramloom.runtime.parallel.cluster import cluster as cluster
    from gramloom.runtime.progress import Progress as Progress
    from gramloom.runtime.user_code.commands import Command as Command
    from gramloom.runtime.user_code.functions import FileFunction as FileFunction
    from gramloom.studies.locality import Drift as Drift
    from gramloom.studies.locality import locality as locality
    from gramloom.studies.outcome import Study as Study
    from gramloom.studies.problems import Problem as Problem
    from gramloom.studies.problems import problem as problem
    from gramloom.studies.statistics import Summary as Summary
    from gramloom.studies.study import study as study
    from gramloom.studies.trials import Point as Point
    from gramloom.studies.trials import Run as Run
    from gramloom.testing.mutation import Mutator as Mutator
    from gramloom.testing.reduction import reduce as reduce
    from gramloom.testing.rule_coverage import Coverage as Coverage
    from gramloom.testing.rule_coverage import Unused as Unused
    from gramloom.testing.rule_coverage import coverage as coverage
    from gramloom.testing.target_words import target_words as target_words
    from gramloom.workflows.explain import Cause as Cause
    from gramloom.workflows.explain import Findings as Findings
    from gramloom.workflows.explain import explain as explain
    from gramloom.workflows.fuzzing import fuzz as fuzz
    from gramloom.workflows.fuzzing_results import Fault as Fault
    from gramloom.workflows.fuzzing_results import Fuzzed as Fuzzed
    from gramloom.workflows.loading import load_grammar as load_grammar


def __getattr__(name: str) -> Any:
    if name == "hypothesis":
        return import_module(f"{__name__}.{name}")
    return _EXPORTS.load(name)


def __dir__() -> list[str]:
    return __all__
