from collections import Counter
from typing import TYPE_CHECKING, Any

from gramloom.cli.console import DONE, NEGATIVE, print_facts, print_json, print_lines
from gramloom.cli.options import Dialect, GrammarFile, Jobs, Json, Quiet, SampleFiles, SampleFormat, Variables
from gramloom.errors import GramloomError, ParseError

if TYPE_CHECKING:
    from gramloom.formats.samples import Sample
    from gramloom.parsing.parser import Parser

_FAULTS_SHOWN = 5


def check(
    grammar: GrammarFile,
    /,
    *samples: SampleFiles,
    labels: bool = False,
    format: SampleFormat = None,
    jobs: Jobs = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    quiet: Quiet = False,
) -> int:
    """Test strings against a grammar.

    The exit status is 1 if a valid or unlabelled string is rejected, or an invalid one accepted.

    Args:
        labels: Print 1 or 0 for each string, in order, and exit with 0.
    """
    from gramloom import Parser, load_grammar, load_samples

    if not samples:
        raise GramloomError("there is nothing to check; name a file of strings, or - for standard input")
    parser = Parser(load_grammar(grammar, dialect=dialect, variables=variables))
    given = load_samples(*samples, format=format)
    verdicts = parser.accepts_all(given.texts, jobs)
    if labels:
        print_json([*map(int, verdicts)]) if json else print_lines("01"[verdict] for verdict in verdicts)
        return DONE
    summary = _summary(given.labels, verdicts)
    faults = [item for item, verdict in zip(given.items, verdicts) if verdict == (item.label is False)]
    if json:
        print_json(summary)
    else:
        print_facts({name.replace("_", " "): _show(value) for name, value in summary.items()})
        print_lines(_explain(parser, item) for item in faults[:_FAULTS_SHOWN])
        if len(faults) > _FAULTS_SHOWN:
            print(f"and {len(faults) - _FAULTS_SHOWN:,} more; --labels gives every verdict")
    return NEGATIVE if faults else DONE


def _summary(labels: list[bool | None], verdicts: list[bool]) -> dict[str, Any]:
    summary: dict[str, Any] = {"strings": len(verdicts), "accepted": sum(verdicts)}
    summary["rejected"] = len(verdicts) - sum(verdicts)
    if any(label is not None for label in labels):
        pairs = Counter(zip(labels, verdicts))
        right, missed, wrong = pairs[True, True], pairs[True, False], pairs[False, True]
        summary |= {"false_rejections": missed, "false_acceptances": wrong}
        summary["precision"] = right / (right + wrong) if right + wrong else None
        summary["recall"] = right / (right + missed) if right + missed else None
    return summary


def _show(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}" if isinstance(value, float) else f"{value:,}"


def _explain(parser: "Parser", sample: "Sample") -> str:
    try:
        parser.derivation(sample.text)
    except ParseError as error:
        return f"{sample.place}: {error}"
    return f"{sample.place}: accepted, but labelled invalid"
