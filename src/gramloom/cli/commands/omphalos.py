import logging
from typing import Annotated, Literal

from cyclopts import App, Parameter

from gramloom.cli.console import print_facts, print_json, showing_progress
from gramloom.cli.options import Json, Quiet, Seed
from gramloom.errors import GramloomError

log = logging.getLogger(__name__)

omphalos = App(help="Make grammar-learning problems of known difficulty, and score learners on them.")

Flag = Annotated[bool, Parameter(show_default=False)]


@omphalos.command
def make(
    *,
    output: Annotated[str, Parameter(name=["--output", "-o"])],
    preset: str | None = None,
    terminals: int | None = None,
    nonterminals: int | None = None,
    rules: int | None = None,
    complexity: str | None = None,
    longest_body: int | None = None,
    nondeterministic: Flag = False,
    positive_only: Flag = False,
    negatives: Literal["near", "random"] = "near",
    skewed: Flag = False,
    positives: int | None = None,
    longest: int | None = None,
    support: int | None = None,
    test_size: int = 1000,
    overwrite: Flag = False,
    seed: Seed = 0,
    json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Make a random target grammar, with training and test sets.

    Args:
        output: The folder to write.
        preset: 1 to 10, like the competition's problems, or tiny, small, medium, medium-nondet, large or
            large-nondet. Other options change it.
        terminals: How many terminals the target has.
        nonterminals: How many non-terminals.
        rules: How many rules.
        complexity: A range of log2 complexity, such as 1e9:2e9. Sizes that are not given are chosen to suit.
        longest_body: The most symbols in a rule.
        nondeterministic: Give the target a non-deterministic core. Otherwise it is LR(1).
        positive_only: Put no negatives in the training set.
        negatives: Near misses, or the competition's random strings, which are far easier to reject.
        skewed: Give the rules uneven weights.
        positives: Training positives. By default the training set is 10 to 20 times the characteristic set.
        longest: The most tokens in a training string. By default the longest characteristic one's, plus 4.
        support: The least number of training strings that need each rule.
        test_size: How many test strings. Half are negative.
        overwrite: Replace a problem that is already in the folder.
    """
    from gramloom import omphalos as kit
    from gramloom.formats.folders import check_folder
    from gramloom.omphalos.problems import FILES

    check_folder(output, FILES, overwrite)
    with showing_progress(quiet) as progress:
        problem = kit.make(
            preset,
            seed,
            progress=progress,
            terminals=terminals,
            nonterminals=nonterminals,
            rules=rules,
            complexity=None if complexity is None else _complexity_range(complexity),
            longest_body=longest_body,
            deterministic=False if nondeterministic else None,
            labelled=False if positive_only else None,
            negatives=negatives,
            skewed=skewed,
            positives=positives,
            longest=longest,
            support=support,
            test_size=test_size,
        )
    problem.save(output, overwrite)
    _show(problem.to_json(), json)
    log.info("Wrote %s in %s.", ", ".join(FILES), output)


def _complexity_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise GramloomError(f"--complexity is {text!r}; give a range such as 1e9:2e9") from None
    return low, high


def _show(facts: dict[str, object], json: bool) -> None:
    if json:
        print_json(facts)
    else:
        print_facts({name.replace("_", " "): _cell(value) for name, value in facts.items()})


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}"
    return "undefined" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
