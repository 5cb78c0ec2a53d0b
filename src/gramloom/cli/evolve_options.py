"""The options of `gramloom evolve`, by the groups in which its help shows them."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from gramloom.cli.options import OUTPUT, Flag, Workdir


@Parameter(name="*", group=Group("What is good", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Fitness:
    """
    Args:
        problem: A benchmark problem. boston needs its table as --data.
        data: A table. Programs are expressions over its columns, scored by RRSE or error rate.
        target: The column to predict. The last by default.
        ignore: Leave out these columns, such as identifiers.
        weights: The column that has each row's weight.
        balanced: Weigh the rows so that every class counts the same.
        functions: A Python file of functions that return a formula, for formulas to call. It is not run.
        task: By default, a target of text or of two whole numbers is classified.
        no_scaling: Score formulas as the grammar derives them, with nothing fitted.
        no_constants: Weigh a formula's terms, but leave the numbers inside them as they are.
        rows: Search on about this many rows, 10,000 by default. The result is scored on all.
        fitness: FILE.py:FUNCTION, which takes the text and returns a number, or a list of errors.
        batch: The function takes a list of texts and returns a list.
        command: A command that gets the text on standard input, or in a file where {} stands, and prints a number.
        cases: A file of inputs and outputs. Programs are Python, and are run on each case.
        timeout: Seconds that one text may take: 10 by default, or 1 with --cases.
        objectives: The function or the command gives this many numbers, and their Pareto front is printed.
        maximize: A higher fitness is better.
        no_cache: Score a text again each time it occurs, for a fitness that is noisy.
    """

    problem: Literal["multiplexer11", "parity5", "ant", "quartic", "boston"] | None = None
    data: str | None = None
    target: str | None = None
    ignore: Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)] = ()
    weights: str | None = None
    balanced: Flag = False
    functions: str | None = None
    task: Literal["regression", "classification"] | None = None
    no_scaling: Flag = False
    no_constants: Flag = False
    rows: int | None = None
    fitness: str | None = None
    batch: Flag = False
    command: str | None = None
    cases: str | None = None
    timeout: float | None = None
    objectives: int | None = None
    workdir: Workdir = None
    maximize: Flag = False
    no_cache: Flag = False


@Parameter(name="*", group=Group("Models of a table", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Modelling:
    """
    Args:
        output: Save the model in this file, for `gramloom predict`.
        holdout: The share of the rows kept back to score the model: 0.2 by default, or 0 with a grammar of yours.
        network: Evolve a neural network that classifies the rows, in place of a formula.
        layers: The most hidden layers of a network: 2 by default, or 1 with --paper.
        draw: Draw the network, or a formula's front, in this .svg file.
    """

    output: Annotated[str | None, OUTPUT] = None
    holdout: float | None = None
    network: Flag = False
    layers: int | None = None
    draw: str | None = None


@Parameter(name="*", group=Group("Search", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Search:
    """
    Args:
        method: The representation, or random search.
        paper: Use the plain settings of the structured GE papers.
        start_from: A file or folder of texts for the first population. May be given more than once.
        population: Individuals in each generation.
        selection: By default, lexicase for logic and for lists of errors, and otherwise tournament.
        tournament: Individuals in each tournament.
        elite: The share of the population that survives unchanged.
        crossover: The share of children with two parents.
        mutation: The rate for each codon (ge), tree (cfggp), list (sge) or gene (dsge).
        codon_bits: The width of a codon in ge, 8 by default.
        wraps: How often ge may start its codons again, 0 by default.
        codon_for_single: In ge, a rule with one alternative takes a codon too, as in PonyGE2.
    """

    method: Literal["random", "ge", "cfggp", "sge", "dsge"] = "cfggp"
    paper: Flag = False
    start_from: list[str] | None = None
    population: int | None = None
    selection: Literal["tournament", "lexicase", "epsilon-lexicase"] | None = None
    tournament: int | None = None
    elite: float | None = None
    crossover: float | None = None
    mutation: float | None = None
    codon_bits: int | None = None
    wraps: int | None = None
    codon_for_single: Flag = False


@Parameter(name="*", group=Group("Limits", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Limits:
    """
    Args:
        generations: Stop after this many generations. Unlike a time limit, this repeats exactly.
        time_limit: Search for this many seconds.
        goal: Stop at this fitness.
        max_size: The most nodes in a derivation.
        max_depth: The greatest depth of a derivation.
        recursion: In sge and dsge, how often a non-terminal may recur inside itself.
        recursion_of: The same for single non-terminals, each as NAME=N.
    """

    generations: int | None = None
    time_limit: float | None = None
    goal: float | None = None
    max_size: int | None = None
    max_depth: int | None = None
    recursion: int | None = None
    recursion_of: Annotated[tuple[str, ...], Parameter(consume_multiple=True, show_default=False)] = ()
