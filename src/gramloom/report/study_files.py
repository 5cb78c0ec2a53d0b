"""A study as a folder: tidy tables, pictures, and a page that holds them all."""

import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from markupsafe import Markup

from gramloom.errors import GramloomError
from gramloom.formats.folders import check_folder
from gramloom.formats.tables.writing import tidy_csv
from gramloom.formats.text import PathLike, check_output, write_text
from gramloom.report.pages import render
from gramloom.report.study_plots import locality_picture, problem_picture
from gramloom.studies.locality import Drift
from gramloom.studies.outcome import Study
from gramloom.studies.statistics import LEVEL, Comparison, Summary
from gramloom.studies.trials import Point, Run

PAGE, LOCALITY_PAGE = "study.html", "locality.html"
STUDY_FILES = ("runs.csv", "curves.csv", "summary.csv", "tests.csv", PAGE)
LOCALITY_FILES = ("locality.csv", "locality.svg", LOCALITY_PAGE)


def prepare_folder(
    folder: PathLike,
    names: Sequence[str],
    overwrite: bool,
    kept: Iterable[Run] = (),
    inputs: Sequence[PathLike] = (),
) -> None:
    """Fail now, not after a long run. Results may be replaced if a checkpoint has `kept` all of their runs."""
    if not (find_spec("matplotlib") and find_spec("scipy")):
        raise GramloomError('a study needs matplotlib and SciPy; run pip install "gramloom[study]"')
    if (runs := Path(folder, "runs.csv")).is_file() and "runs.csv" in names:
        overwrite |= set(runs.read_bytes().splitlines()) <= set(
            _runs_csv(kept).encode(errors="replace").splitlines()
        )
    check_folder(folder, names, overwrite)
    if Path(folder).is_dir():
        for name in names:
            check_output(Path(folder, name), inputs)
    else:
        path = Path(folder).resolve()
        check_output(next(each for each in (path, *path.parents) if each.parent.exists()))


def save_study(study: Study, folder: PathLike, *, overwrite: bool = False) -> Path:
    """Write the runs and their curves, and then the statistics, the pictures and the page, whose path is returned.

    Args:
        study: What `study` returned.
        folder: The folder, which is made if need be.
        overwrite: Replace files of the same names.
    """
    prepare_folder(folder, STUDY_FILES, overwrite, study.runs)
    save_runs(study, folder)
    pictures = {name: problem_picture(name, cells, study.timed(name)) for name, cells in study.cells.items()}
    files = {
        _picture_name(number, name): picture for number, (name, picture) in enumerate(pictures.items(), 1)
    }
    files["summary.csv"] = tidy_csv(Summary._fields, study.summaries)
    files["tests.csv"] = tidy_csv(Comparison._fields, study.comparisons)
    files[PAGE] = render(
        "study.html",
        title=f"A study of {len(study.runs):,} runs",
        study=study,
        pictures={name: Markup(picture) for name, picture in pictures.items()},
        level=LEVEL,
        version=version("gramloom"),
    )
    _write(folder, files)
    return Path(folder, PAGE)


def save_runs(study: Study, folder: PathLike) -> None:
    """The raw tables alone, which is quick. Whatever was made from earlier runs goes."""
    for name in STUDY_FILES[2:]:
        Path(folder, name).unlink(missing_ok=True)
    points = ((*run[:3], *point) for run in study.runs for point in run.curve)
    _write(
        folder,
        {"runs.csv": _runs_csv(study.runs), "curves.csv": tidy_csv(Run._fields[:3] + Point._fields, points)},
    )


def save_locality(
    drifts: Mapping[str, Sequence[Drift]], folder: PathLike, *, overwrite: bool = False
) -> Path:
    """`drifts` has what `locality` found, by the name of each grammar.

    Args:
        folder: The folder, which is made if need be.
        overwrite: Replace files of the same names.
    """
    prepare_folder(folder, LOCALITY_FILES, overwrite)
    rows = ((name, *drift) for name, found in drifts.items() for drift in found)
    picture = locality_picture(drifts)
    page = render("locality.html", title="Locality and redundancy", drifts=drifts, picture=Markup(picture))
    _write(folder, dict(zip(LOCALITY_FILES, [tidy_csv(("grammar", *Drift._fields), rows), picture, page])))
    return Path(folder, LOCALITY_PAGE)


def _write(folder: PathLike, files: Mapping[str, str]) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_text(Path(folder, name), text)


def _runs_csv(runs: Iterable[Run]) -> str:
    return tidy_csv(Run._fields[:-1], (run[:-1] for run in runs))


def _picture_name(number: int, problem: str) -> str:
    return f"study-{number}-{re.sub(r'[^A-Za-z0-9]+', '-', problem)[:40]}.svg"
