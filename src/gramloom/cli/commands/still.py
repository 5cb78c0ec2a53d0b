import logging
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from gramloom.cli.console import print_json, print_lines, print_result, showing_progress
from gramloom.cli.options import OUTPUT, Encoding, Flag, Jobs, Json, Quiet, Scheduler, Seed
from gramloom.errors import GramloomError
from gramloom.formats.percentages import percent

log = logging.getLogger(__name__)

still = App(help="Classify tables and relational data, with reasons.")

Data = Annotated[str, Parameter(help="An Aleph .b file, a Popper or TU folder, or tables or their folder.")]
ModelFile = Annotated[str, Parameter(help="A file that `still fit` wrote.")]
Target = Annotated[
    str | None, Parameter(help="For tables, the column of classes, as COLUMN or TABLE.COLUMN.")
]
Roles = Annotated[
    list[str] | None,
    Parameter(
        help="NAME=ROLE, such as atm.4=number, for an argument or a column. The roles are key, object, number,"
        " category and ignore; a whole predicate takes ignore or use. May be given more than once."
    ),
]
Eta = Annotated[int, Parameter(help="Matchings sampled for each seed, shared among its counter-examples.")]
K = Annotated[
    int, Parameter(name=["--k", "-K"], help="Matchings sampled from a seed to an example to classify.")
]
Epsilon = Annotated[
    float | None,
    Parameter(
        help="The share (below 1) or number of a seed's counter-examples that a neighbour may fail against."
        " Chosen inside the training data by default."
    ),
]
M = Annotated[
    int | None,
    Parameter(
        name=["--m", "-M"],
        help="Selectors that a neighbour must meet against a counter-example. Chosen like epsilon by default.",
    ),
]
Views = Annotated[
    list[Literal["matchings", "summaries", "clauses", "forest"]] | None,
    Parameter(help="Use only this view; may be given more than once."),
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Learning:
    """The options that `cv` and `fit` share."""

    target: Target = None
    role: Roles = None
    eta: Eta = 300
    k: K = 3
    epsilon: Epsilon = None
    m: M = None
    view: Views = None
    paper: Annotated[
        Flag, Parameter(help="Use the source's method: matchings alone, and a plain majority.")
    ] = False
    balanced: Annotated[Flag, Parameter(help="Weigh every class alike, however rare it is.")] = False
    seed: Seed = 0
    jobs: Jobs = None

    @property
    def roles(self) -> dict[str, str]:
        for each in self.role or ():
            if "=" not in each:
                raise GramloomError(f"--role {each} has no role; write NAME=ROLE, such as atm.4=number")
        pairs = (each.rpartition("=") for each in self.role or ())
        return {name.strip(): role.strip() for name, _, role in pairs}

    def keywords(self) -> dict[str, Any]:
        names = "eta", "k", "epsilon", "m", "paper", "balanced", "roles", "seed", "jobs"
        return {name: getattr(self, name) for name in names} | ({"views": self.view} if self.view else {})


_DEFAULTS = Learning()
_LOPSIDED = 0.15  # a balanced accuracy this far below the plain one deserves a remark


@still.command
def cv(
    *data: Data,
    folds: str | None = None,
    plot: str | None = None,
    learning: Learning = _DEFAULTS,
    scheduler: Scheduler = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Measure accuracy by cross-validation, with every choice made inside the training folds.

    Args:
        folds: A number of stratified folds (10 by default), a folder of Aleph fold files, or a column.
        plot: Draw the accuracy under every epsilon and M into this .png, .svg or .pdf file.
    """
    import gramloom
    from gramloom import relational
    from gramloom.formats.text import check_output
    from gramloom.report.still_grid import check_picture, save_grid

    count = int(folds) if folds and len(folds) < 19 and folds.removeprefix("-").isdecimal() else None
    named = folds if count is None else None
    given = relational.load_data(*data, target=learning.target, folds=named, roles=learning.roles)
    if plot:
        check_picture(plot)
        check_output(plot, given.files)
    with gramloom.cluster(scheduler) as executor, showing_progress(quiet) as progress:
        result = relational.cross_validate(
            given, count, **learning.keywords(), progress=progress, grids=bool(plot), executor=executor
        )
    print_result(result, json)
    if not learning.balanced and result.balanced_accuracy < result.accuracy - _LOPSIDED:
        log.info("The rarer classes are often missed; --balanced weighs every class alike.")
    if plot:
        save_grid(result, plot)
        log.info("Wrote %s.", plot)


@still.command
def fit(
    *data: Data,
    output: Annotated[str | None, OUTPUT, Parameter(help="The model file to write.")] = None,
    learning: Learning = _DEFAULTS,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Learn a model, and print a few clauses that describe each class."""
    from gramloom import relational
    from gramloom.formats.text import check_output

    given = relational.load_data(*data, target=learning.target, roles=learning.roles)
    if output:
        check_output(output, given.files)
    model = relational.fit(given, **learning.keywords())
    if output:
        model.save(output)
    rules = model.rules()
    if json:
        roles = model.vocabulary.roles()
        print_json({"views": model.views, "roles": roles, "rules": [rule.to_json() for rule in rules]})
    else:
        for name, each in model.views.items():
            line = f"% {name}: weight {percent(each['weight'], 0)}"
            if "epsilon" in each:
                line += f", best at epsilon {each['epsilon']:g} and M {each['m']}"
            if each.get("settings", 1) > 1:
                line += f", of {each['settings']} settings that vote"
            print(line)
        print(f"\n{rules}")
    if output:
        log.info("Wrote %s. It holds the training examples.", output)
    else:
        log.info("The model is not kept; -o FILE saves it.")


@still.command
def predict(
    model: ModelFile,
    *data: Data,
    epsilon: Epsilon = None,
    m: M = None,
    jobs: Jobs = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Print each example's name, its class, and that class's share of the vote, with tabs between."""
    from gramloom.relational import load_model

    loaded = load_model(model)
    with showing_progress(quiet) as progress:
        given = loaded.read(*data, progress=progress)
        found = loaded.predictions(given, epsilon, m, jobs, progress)
    checked = [each.label == label for each, label in zip(found, given.labels) if label is not None]
    accuracy = sum(checked) / len(checked) if checked else None
    if json:
        print_json({"predictions": [each._asdict() for each in found], "accuracy": accuracy})
    else:
        print_lines(f"{each.example}\t{each.label}\t{each.share:.2f}" for each in found)
    if alone := sum(each.unclassified for each in found):
        log.info("%d of %d examples have no neighbour, and were given the largest class.", alone, len(found))
    if accuracy is not None:
        log.info(
            "Right on %d of the %d labelled examples (%s).", sum(checked), len(checked), percent(accuracy)
        )


@still.command
def explain(
    model: ModelFile,
    *data_and_example: Annotated[str, Parameter(help="The data, and then an example's name or row number.")],
    epsilon: Epsilon = None,
    m: M = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Show an example's neighbours, and a short clause that covers it."""
    from gramloom.relational import load_model

    if len(data_and_example) < 2:
        raise GramloomError(
            "give the model, the data and an example's name, as in: still explain m.json train.b d1"
        )
    loaded = load_model(model)
    found = loaded.explain(loaded.read(*data_and_example[:-1]), data_and_example[-1], epsilon, m)
    print_result(found, json)
