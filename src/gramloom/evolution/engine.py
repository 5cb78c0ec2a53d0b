"""The one loop of evolution, a generation at a time: ask for programs, and tell their fitness."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from gramloom.errors import GramloomError, ParseError
from gramloom.evolution import nsga2, selection
from gramloom.evolution.breeding import NO_MATING_POOL, NOTHING_SEEN, Breeder
from gramloom.evolution.cache import Cache
from gramloom.evolution.evaluators.base import Scores
from gramloom.evolution.evaluators.callbacks import finished, record
from gramloom.evolution.kernels import Programs, Ragged
from gramloom.evolution.offspring import ADOPT, CLONE, FRESH, SELECT, Individuals
from gramloom.evolution.pareto import ParetoFront
from gramloom.evolution.productions import Productions
from gramloom.evolution.settings import settle
from gramloom.evolution.work_stealing import Stop, never
from gramloom.formats.samples import Sample, Samples
from gramloom.grammar.flat import Text
from gramloom.grammar.marks import finish_text
from gramloom.grammar.model import Grammar
from gramloom.parsing.lexing.to_characters import as_characters, as_generated
from gramloom.runtime.parallel.threads import Threads
from gramloom.runtime.seeds import generator, kernel_seed

_SEED_STEP = 0xD1342543DE82EF95  # odd, so that no two generations of a run share a seed


@dataclass
class Counts:
    """Each individual is evaluated, a duplicate or invalid. `failures` are among the evaluations.

    Checkpoints store the fields by name.
    """

    generations: int = 0  # told so far, the first population included
    evaluations: int = 0
    duplicates: int = 0
    invalid: int = 0
    failures: int = 0
    first_failure: str = ""
    first_failed_text: str = ""
    restarts: int = 0
    started: int = 0  # the generation in which this population began
    improved: int = 0  # the last in which it beat `record`
    record: float = math.inf


class Tradeoff(NamedTuple):
    """A program on the Pareto front of several objectives. `size` counts the nodes of its derivation.

    Attributes:
        objectives: Its value for each.
        text: The program.
    """

    size: int
    objectives: tuple[float, ...]
    text: str


class _Asked(NamedTuple):
    individuals: Individuals
    rows: np.ndarray  # each one's row in the cache
    new: np.ndarray  # those that wait for their scores


class Evolution:
    """`ask` for the programs of a generation that have not been seen before, and `tell` their fitness.

    Between generations the whole state is `population`, `scores`, `cache`, `front`, `archive` and `counts`:
    random numbers derive from the seed and the generation.

    Args:
        grammar: The grammar.
        maximize: A higher fitness is better.
        start_from: Texts for the first population.
        seed: The seed of every random choice.
        jobs: How many cores to use; all by default.
        suited: Defaults that suit the fitness, for the settings that are not given.
        settings: As for `evolve`.
    """

    def __init__(
        self,
        grammar: Grammar,
        *,
        maximize: bool = False,
        start_from: Samples | Iterable[Text] = (),
        seed: int = 0,
        jobs: int | None = None,
        suited: Mapping[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(grammar, Grammar):
            raise GramloomError(
                f"{grammar!r:.60} is not a grammar; read one with load_grammar or read_grammar"
            )
        if grammar.lexer:
            start_from = _respaced(grammar, start_from)
            grammar = as_characters(grammar)
        self.grammar, self.maximize, self.seed = grammar, maximize, seed
        productions = Productions(grammar)
        samples = _derivations(grammar, productions, start_from)
        self.settings = settle(settings, suited or {}, productions, list(map(productions.extent, samples)))
        self.breeder = Breeder(productions, self.settings)
        self.threads = Threads(jobs)
        self.population: Individuals | None = None
        self.scores, self.cache, self.front, self.counts = Scores.pending(0), Cache(), ParetoFront(), Counts()
        self.archive = nsga2.Archive()
        self.samples = Ragged.of_rows(samples)
        self._asked: _Asked | None = None
        self._first_seed = int(kernel_seed(seed, 0))

    @property
    def best(self) -> str | None:
        return finish_text(self.front.texts[-1], self.grammar) if self.front.texts else None

    @property
    def fitness(self) -> float | None:
        return float(self.front.fitness[-1]) if self.front.texts else None

    @property
    def pareto_front(self) -> tuple[Tradeoff, ...]:
        """With several objectives, the programs that no other matches in all of them, by the first objective."""
        texts = (finish_text(text, self.grammar) for text in self.archive.texts)
        values = -self.archive.values if self.maximize else self.archive.values
        return tuple(map(Tradeoff, self.archive.sizes.tolist(), map(tuple, values.tolist()), texts))

    def forget_records(self) -> None:
        """Empty the fronts, as when the fitness has changed and earlier scores cannot be compared."""
        self.front, self.archive = ParetoFront(), nsga2.Archive()

    def ask(self) -> list[str]:
        """The texts to score. Until they are told, each call gives the same ones."""
        return finished(self.propose(), self.grammar)

    def tell(self, fitness: Sequence[Any]) -> None:
        """For each text asked for: a number, a sequence of errors that add up to one, or None for a failure."""
        if self._asked is None:
            raise GramloomError("there is nothing to tell; call ask first")
        if len(fitness) != len(self._asked.new):
            raise GramloomError(f"{len(self._asked.new):,} texts were asked for; tell as many values")
        objectives = self.settings.objectives
        scores = Scores.pending(len(fitness), 2 * objectives if objectives else self.scores.cases.shape[1])
        record(fitness, scores, 0, self.maximize, objectives=objectives)
        self.accept(scores)

    def propose(self, stop: Stop = never) -> Programs:
        """`ask`, for evaluators."""
        if self._asked is None:
            seed = np.uint64((self._first_seed + self.counts.generations * _SEED_STEP) % 2**64)
            parents, couples, mating_pool = self._couples(seed)
            seen = self.cache.keys if self.settings.cache else NOTHING_SEEN
            children = self.breeder.breed(parents, couples, seed, self.threads, mating_pool, seen, stop)
            if self.settings.cache:
                hashes, living = children.hashes, (self.population or children).hashes[: len(self.scores)]
                self.cache = self.cache.with_room(len(hashes), living, self.scores)
            else:
                hashes = (children.sizes > 0) * (np.arange(1, len(children.sizes) + 1, dtype=np.uint64) << 32)
                self.cache = Cache(len(hashes))
            self._asked = _Asked(children, *self.cache.claim(hashes))
        return self._asked.individuals.programs.take(self._asked.new)

    @property
    def proposed_hashes(self) -> np.ndarray:
        assert self._asked is not None
        return self._asked.individuals.hashes[self._asked.new]

    def accept(self, scores: Scores) -> None:
        """`tell`, for evaluators. Programs whose loss is unknown, as when a run is cut short, count as unfit."""
        assert self._asked is not None
        (children, rows, new), counts = self._asked, self.counts
        self.front.add(children.programs, children.sizes, new, scores)
        if self.settings.objectives:
            self.archive = self.archive.joined(children.programs, children.sizes, new, scores)
        unknown, invalid = np.isnan(scores.loss), len(rows) - int(np.count_nonzero(rows))
        counts.evaluations += len(new) - int(np.count_nonzero(unknown))
        counts.duplicates += len(rows) - len(new) - invalid
        counts.invalid += invalid
        counts.failures += int(np.count_nonzero(scores.loss == np.inf))
        if not counts.first_failure:
            counts.first_failure, counts.first_failed_text = scores.cause, scores.culprit
        self.cache.store(rows[new], Scores(np.fmin(scores.loss, np.inf), scores.fitness, scores.cases))
        self.population, self.scores, self._asked = children, self.cache.scores.take(rows), None
        if (least := float(self.scores.loss.min())) < counts.record:
            counts.record, counts.improved = least, counts.generations
        counts.generations += 1

    def _couples(self, seed: np.uint64) -> tuple[Ragged, np.ndarray, selection.MatingPool]:
        settings, population, loss = self.settings, self.population, self.scores.loss
        valid = np.flatnonzero(loss < np.inf)
        if population is None or settings.method == "random" or not len(valid) or self._restarts():
            adopted = len(self.samples.starts)
            if population is not None and settings.method == "random":
                adopted = 0
            couples = np.full((max(settings.population, adopted), 2), FRESH)
            couples[:adopted, 0], couples[:adopted, 1] = np.arange(adopted), ADOPT
            return self.samples, couples, NO_MATING_POOL
        # The paper breaks ties at random. By size, a tie curbs bloat.
        ties = generator(int(seed)).permutation(len(loss)) if settings.paper else population.sizes
        kept = min(math.ceil(settings.elite * settings.population), settings.population - 1, len(loss) - 1)
        if settings.selection == "tournament" or not (settings.selection or self.scores.cases.shape[1]):
            order = nsga2.ranking(self.scores, ties) if settings.objectives else selection.ranking(loss, ties)
            elite, mating_pool = order[:kept], selection.tournament(order, settings.tournament)
        else:
            epsilon = self._needs_epsilon(valid)
            mating_pool = selection.lexicase(self.scores.cases, population.sizes, valid, epsilon, seed)
            elite = selection.fittest(loss, ties, kept)
        couples = np.full((settings.population, 2), SELECT)
        couples[:kept, 0], couples[:kept, 1] = elite, CLONE
        return population.genomes, couples, mating_pool

    def _needs_epsilon(self, valid: np.ndarray) -> bool:
        """As the user says, or else if the errors are not whole numbers."""
        wanted, cases = self.settings.selection, self.scores.cases
        if not cases.shape[1]:
            raise GramloomError(f"{wanted} selection needs an error for each case; return a list of them")
        if wanted:
            return wanted == "epsilon-lexicase"
        return bool((cases[valid[: 1 + 10_000 // cases.shape[1]]] % 1).any())

    def _restarts(self) -> bool:
        """Start again once a population has stood still for its patience, and for half of its life."""
        counts, patience = self.counts, self.settings.patience
        if patience is None or counts.generations - counts.improved <= max(
            patience, counts.improved - counts.started
        ):
            return False
        counts.restarts += 1
        counts.started, counts.improved, counts.record = counts.generations, counts.generations, math.inf
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.threads.__exit__()


def _respaced(grammar: Grammar, given: Samples | Iterable[Text]) -> Samples | Iterable[Text]:
    """Texts to start from, spaced as evolution spaces the tokens of a grammar with a lexer."""
    if isinstance(given, str):
        return given
    texts = (
        [text for text, label in zip(given.texts, given.labels) if label is not False]
        if isinstance(given, Samples)
        else given
    )
    return [as_generated(grammar, text if isinstance(text, str) else " ".join(text)) for text in texts]


def _derivations(
    grammar: Grammar, productions: Productions, given: Samples | Iterable[Text]
) -> list[list[int]]:
    if isinstance(given, str):
        raise GramloomError("start_from takes a list of texts; put the one text in a list")
    samples = given.items if isinstance(given, Samples) else [Sample(text) for text in given]  # type: ignore[arg-type]
    if not samples:
        return []
    from gramloom.parsing.parser import Parser

    parser, found = Parser(grammar), {}
    for text, label, place in samples:
        if label is not False:
            try:
                rules = parser.derivation(text)
            except ParseError as error:
                raise GramloomError(
                    f"a sample to start from is not in the language: {error}", place
                ) from None
            joined = text if isinstance(text, str) else (" " if grammar.tokens == "words" else "").join(text)
            found[joined] = productions.adopt(rules, productions.plain.split(joined))
    return list(found.values())
