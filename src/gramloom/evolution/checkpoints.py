"""Keeps a run's checkpoint: the last whole generation, and what users' code has scored of the next."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gramloom.errors import GramloomError
from gramloom.evolution.engine import Evolution
from gramloom.evolution.evaluators.base import Evaluator, Scores
from gramloom.evolution.evaluators.callbacks import FunctionFitness
from gramloom.evolution.identity import grammar_identity
from gramloom.evolution.kernels import Programs
from gramloom.evolution.snapshots import Snapshot, restore, scores_as_arrays, scores_from_arrays
from gramloom.formats.checkpoint import Checkpoint, fingerprint
from gramloom.formats.text import PathLike
from gramloom.grammar.marks import finish_text

log = logging.getLogger(__name__)

SPOT_CHECKS = 5  # saved scores that a resumed run takes again. Few, since one may take minutes


class CheckpointRefusedError(GramloomError):
    """The checkpoint is damaged, or is that of another run."""


class Notes(NamedTuple):
    """What a run knows besides the engine's state."""

    history: Sequence[Any] = ()
    last_new: int = 0
    cases: int = 0
    seconds: float = 0.0


class _Point(NamedTuple):
    """What a save writes. It is replaced whole, so that Ctrl-C cannot pair a generation with another's scores."""

    snapshot: Snapshot
    notes: Notes
    scores: Scores = Scores.pending(0)  # of the generation under way
    hashes: np.ndarray = np.zeros(0, np.uint64)  # of the programs that they belong to


class Checkpointer:
    """Brings `engine` to where the file left off. A resumed run breeds the unfinished generation again."""

    def __init__(self, path: PathLike | None, engine: Evolution, evaluator: Evaluator) -> None:
        self._engine, self._evaluator = engine, evaluator
        self._checkpoint = Checkpoint(path, "evolve", {} if path is None else self._description())
        self.resumed, scores, hashes = Notes(cases=evaluator.cases), Scores.pending(0), np.zeros(0, np.uint64)
        try:
            saved = self._checkpoint.load()
        except GramloomError as error:
            raise CheckpointRefusedError(error.message, error.place) from None
        if saved:
            try:
                restore(engine, saved.state["engine"], saved.arrays)
                self.resumed, scores = Notes(*saved.state["notes"]), scores_from_arrays("next", saved.arrays)
                scores.cause, evaluator.cases = saved.state["cause"], self.resumed.cases
                scores.culprit = saved.state.get("culprit", "")
                hashes = saved.arrays.get("next.hashes", hashes)
            except (LookupError, TypeError, ValueError):
                raise self._checkpoint.damaged() from None
            done, limit = max(engine.counts.generations - 1, 0), engine.settings.generations
            if limit is not None and done > limit:
                raise self._checkpoint.refusal(
                    f"has run {done:,} generations", "ask for that many or more, or "
                )
            self._spot_check(engine.front.texts, engine.front.fitness.tolist())
            log.info("%s: resuming at generation %d, after %.1f s", path, done, self.resumed.seconds)
        self._point = _Point(Snapshot(engine), self.resumed, scores, hashes)

    @property
    def due(self) -> bool:
        return self._checkpoint.due

    @property
    def has_scores(self) -> bool:
        return len(self._point.hashes) > 0

    def begin_generation(self, programs: Programs, hashes: np.ndarray, cases: int) -> Scores:
        """The scores to fill in. A resumed run knows the first, unless another release bred other programs."""
        known, scored = self._point.scores, self._point.hashes
        scores = Scores.pending(len(hashes), max(cases, known.cases.shape[1]))
        if self._checkpoint.path is None:
            return scores
        count = min(len(hashes), len(known), len(scored))
        if np.array_equal(hashes[:count], scored[:count]):
            scores.put(np.arange(count), known.take(slice(count)))
            scores.cause, scores.culprit = known.cause, known.culprit
            if not self._engine.front.texts and (known.loss[:count] < np.inf).any():
                best = int(known.loss[:count].argmin())
                self._spot_check([programs.text(best)], [known.fitness[best]])
        # Other evaluators are quick, and may revise a score later in the generation.
        if isinstance(self._evaluator, FunctionFitness) and len(hashes) >= min(len(known), len(scored)):
            self._point = self._point._replace(scores=scores, hashes=hashes)
        return scores

    def end_generation(self, history: Sequence[Any], last_new: int) -> None:
        if self._checkpoint.path is not None:
            self._point = _Point(
                Snapshot(self._engine), Notes(list(history), last_new, self._evaluator.cases)
            )

    def close(self, seconds: float, interrupted: bool) -> None:
        if self._checkpoint.quick or not interrupted:
            self.save(seconds)

    def save(self, seconds: float) -> None:
        snapshot, notes, scores, hashes = self._point
        # Until something works, the cause is likely one that the user will mend, so failures are not kept.
        if self._checkpoint.path is not None and (notes.history or (scores.loss < np.inf).any()):
            engine, arrays = snapshot.stored()
            known = scores.take(slice(np.count_nonzero(~np.isnan(scores.loss))))
            state = {"engine": engine, "notes": notes._replace(seconds=seconds), "cause": scores.cause}
            state["culprit"] = scores.culprit
            self._checkpoint.save(
                state, arrays | scores_as_arrays("next", known) | {"next.hashes": hashes[: len(known)]}
            )

    def _spot_check(self, texts: Sequence[str], fitness: Sequence[float]) -> None:
        """Score the last of these again, since a module or a file that users' code reads may have changed."""
        evaluator, engine = self._evaluator, self._engine
        if (
            isinstance(evaluator, FunctionFitness)
            and engine.settings.cache
            and evaluator.generation is None
            and texts
        ):
            finished = [finish_text(text, engine.grammar) for text in texts[-SPOT_CHECKS:]]
            if change := evaluator.contradiction(finished, fitness[-SPOT_CHECKS:]):
                raise self._checkpoint.refusal(f"is from another run: {change}", "undo the change, or ")

    def _description(self) -> dict[str, Any]:
        engine = self._engine
        settings = {name.replace("_", " "): value for name, value in vars(engine.settings).items()}
        del settings["generations"]
        inputs = {"the grammar": grammar_identity(engine.grammar), **self._evaluator.identity()}
        inputs["the list of texts to start from"] = fingerprint(*engine.samples.packed())
        return inputs | settings | {"maximize": engine.maximize, "seed": engine.seed}
