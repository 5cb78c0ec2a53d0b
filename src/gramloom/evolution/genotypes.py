"""Genotypes as people write them down, for teaching and for checks against other tools."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.breeding import Breeder
from gramloom.evolution.derivation import LEAVES
from gramloom.evolution.kernels import Ragged
from gramloom.evolution.offspring import CLONE
from gramloom.evolution.productions import Productions
from gramloom.evolution.settings import settle
from gramloom.grammar.model import Grammar
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.seeds import kernel_seed


class Mapper:
    """Maps genotypes of `method` to texts, with the kernels that a run uses. `settings` are those of `evolve`.

    A GE genotype is a list of codons. In DSGE it is a list of choices for each non-terminal, in the grammar's
    order. In SGE a recursive non-terminal has one such list for each level, from 0 up to `recursion`.
    """

    def __init__(self, grammar: Grammar, method: str, **settings: Any) -> None:
        if method not in ("ge", "sge", "dsge"):
            raise GramloomError(f"{method!r} has no genotype apart from its tree; use ge, sge or dsge")
        self._productions = Productions(grammar)
        self.settings = settle({**settings, "method": method}, {}, self._productions)
        self._breeder = Breeder(self._productions, self.settings)

    def texts(self, genotypes: Sequence[Sequence[Any]], seed: int = 0) -> list[str | None]:
        """None where the codons run out or a limit is passed. `seed` draws the genes that a list lacks."""
        if not genotypes:
            return []
        genomes = Ragged.of_rows([self._genome(genotype) for genotype in genotypes])
        couples = np.column_stack([np.arange(len(genotypes)), np.full(len(genotypes), CLONE)])
        with Threads(1) as threads:
            made = self._breeder.breed(genomes, couples, kernel_seed(seed), threads)
        return [text if size else None for text, size in zip(made.programs.texts(), made.sizes)]

    def list_sizes(self) -> list[int]:
        """The size of each of SGE's lists: the most times that any derivation reads it."""
        if self.settings.method != "sge":
            raise GramloomError("only the lists of sge have fixed sizes")
        heads, rules, pieces = self._productions.tables[:3]
        firsts, top = self._breeder.work.first_lists, self._breeder.plan.recursion
        most: dict[tuple[int, int], np.ndarray] = {}
        pending = [(0, 0)]
        while pending:
            head, level = node = pending[-1]
            bodies = []
            for rule in rules[heads["first"][head] :][: heads["count"][head]]:
                if level < top or not rule["recurs"]:
                    inner = pieces[["child", "step"]][rule["piece"] :][: rule["arity"]].tolist()
                    bodies.append([(child, 0 if step == LEAVES else level + step) for child, step in inner])
            if missing := {child for body in bodies for child in body if child not in most}:
                pending += missing
                continue
            none = np.zeros(firsts[-1], object)  # sizes double with each level, past any fixed width
            most[node] = np.maximum.reduce([sum((most[child] for child in body), none) for body in bodies])
            most[pending.pop()][firsts[head] + level] += 1
        return most[0, 0].tolist()

    def _genome(self, genotype: Sequence[Any]) -> list[int]:
        work, heads = self._breeder.work, self._productions.tables.heads
        if self.settings.method == "ge":
            _check(genotype, 1 << 31, "codon")
            return [0, *genotype][: len(work.genome)]
        counts = np.repeat(heads["count"], np.diff(work.first_lists)).tolist()
        if len(genotype) != len(counts):
            raise GramloomError(f"the genotype has {len(genotype)} lists; give {len(counts)}")
        genome = []
        for number, (genes, count) in enumerate(zip(genotype, counts)):
            _check(genes, count, "gene")
            genes = genes[: self.settings.max_size]
            genome += [len(genes), 0, number, *genes]
        return genome


def _check(values: Sequence[int], bound: int, name: str) -> None:
    for value in values:
        if not 0 <= value < bound:
            raise GramloomError(f"a {name} is {value}; give one from 0 to {bound - 1}")
