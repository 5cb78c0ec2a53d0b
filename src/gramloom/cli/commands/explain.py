from gramloom.cli.console import print_result, showing_progress
from gramloom.cli.options import (
    Encoding,
    GrammarFile,
    Jobs,
    Json,
    Quiet,
    SampleFiles,
    SampleFormat,
    Scheduler,
    Seed,
    Start,
)
from gramloom.errors import GramloomError


def explain(
    grammar: GrammarFile,
    *samples: SampleFiles,
    negative: list[str] | None = None,
    folds: int = 5,
    start: Start = None,
    format: SampleFormat = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Say what separates labelled inputs, such as those that pass and fail, in a grammar's own terms.

    Args:
        negative: A file or folder of inputs to label 0; other inputs without a label are then 1. May be repeated.
        folds: The number of folds of the cross-validation.
    """
    import gramloom

    if not samples:
        raise GramloomError("there is nothing to explain; name a file of labelled inputs")
    loaded = gramloom.load_grammar(grammar, start=start)
    given = gramloom.load_samples(*samples, format=format)
    zeros = gramloom.load_samples(*(negative or ()), format=format)
    labels = [True if label is None and negative else label for label in given.labels] + [False] * len(zeros)
    texts = given.texts + zeros.texts
    with gramloom.cluster(scheduler) as executor, showing_progress(quiet) as progress:
        found = gramloom.explain(
            loaded, texts, labels, folds=folds, seed=seed, jobs=jobs, executor=executor, progress=progress
        )
    print_result(found, json)
