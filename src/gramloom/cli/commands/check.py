import math
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from gramloom.cli.console import DONE, NEGATIVE, print_figures, print_json, print_lines
from gramloom.cli.options import (
    Dialect,
    Encoding,
    Flag,
    GrammarFile,
    Jobs,
    Json,
    Quiet,
    SampleFiles,
    SampleFormat,
    Start,
    Variables,
)
from gramloom.errors import GramloomError, ParseError

if TYPE_CHECKING:
    from gramloom.grammar.flat import Text
    from gramloom.grammar.model import Grammar
    from gramloom.parsing.parser import Parser

_FAULTS_SHOWN = 5
_LARGEST_EXPONENT = 700  # a float holds no more


def check(
    grammar: GrammarFile,
    /,
    *samples: SampleFiles,
    labels: Flag = False,
    coverage: Flag = False,
    log_probability: Flag = False,
    format: SampleFormat = None,
    jobs: Jobs = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Test strings against a grammar.

    The exit status is 1 if a valid or unlabelled string is rejected, or an invalid one accepted.

    Args:
        labels: Print 1 or 0 for each string, in order, and exit with 0.
        coverage: Also list the rules that no accepted string uses.
        log_probability: Print the natural logarithm of each string's probability, and the perplexity.
    """
    from gramloom import Parser, load_grammar, load_samples
    from gramloom import coverage as rule_coverage

    if not samples:
        raise GramloomError("there is nothing to check; name a file of strings, or - for standard input")
    if labels and log_probability:
        raise GramloomError("--labels and --log-probability each print a line for every string; give one")
    parser = Parser(load_grammar(grammar, start=start, dialect=dialect, variables=variables))
    given = load_samples(*samples, format=format)
    verdicts = parser.accepts_all(given.texts, jobs)
    if labels:
        if json:
            print_json([*map(int, verdicts)])
        else:
            print_lines("01"[verdict] for verdict in verdicts)
        return DONE
    covered = rule_coverage(parser.grammar, compress(given.texts, verdicts)) if coverage else None
    extra: dict[str, Any] = {"coverage": covered.to_json()} if covered and json else {}
    if log_probability:
        logs, figures = _probabilities(parser.grammar, given.texts, given.labels)
        extra |= figures
        if json:
            extra["log_probabilities"] = [value if value > -math.inf else None for value in logs]
        else:
            print_lines(f"{value:.6f}" for value in logs)
    print_figures(_summary(given.labels, verdicts) | extra, json)
    faults = [at for at, label in enumerate(given.labels) if verdicts[at] == (label is False)]
    if not json:
        print_lines(f"{given.place(at)}: {_fault(parser, given.texts[at])}" for at in faults[:_FAULTS_SHOWN])
        if len(faults) > _FAULTS_SHOWN:
            print(f"and {len(faults) - _FAULTS_SHOWN:,} more; --labels gives every verdict")
        if covered:
            print(covered)
    return NEGATIVE if faults else DONE


def _summary(labels: list[bool | None], verdicts: list[bool]) -> dict[str, Any]:
    accepted = verdicts.count(True)
    summary: dict[str, Any] = {
        "strings": len(verdicts),
        "accepted": accepted,
        "rejected": len(verdicts) - accepted,
    }
    if labels.count(None) < len(labels):
        pairs = Counter(zip(labels, verdicts))
        right, missed, wrong = pairs[True, True], pairs[True, False], pairs[False, True]
        summary |= {"false_rejections": missed, "false_acceptances": wrong}
        summary["precision"] = right / (right + wrong) if right + wrong else None
        summary["recall"] = right / (right + missed) if right + missed else None
    return summary


def _probabilities(
    grammar: "Grammar", texts: Sequence["Text"], labels: Sequence[bool | None]
) -> tuple[list[float], dict[str, Any]]:
    """Each text's log probability, and figures for those that are accepted and not labelled invalid."""
    from gramloom.parsing.inside_outside import InsideOutside

    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    parser, order = InsideOutside(grammar, numbers), [numbers[text] for text in texts]
    logs, lengths = parser.log_probabilities()[order].tolist(), parser.lengths[order].tolist()
    counted = [value > -math.inf and label is not False for value, label in zip(logs, labels)]
    total, tokens = math.fsum(compress(logs, counted)), sum(compress(lengths, counted)) + sum(counted)
    if not tokens:
        return logs, {"log_likelihood": None, "perplexity": None}
    return logs, {"log_likelihood": total, "perplexity": math.exp(min(-total / tokens, _LARGEST_EXPONENT))}


def _fault(parser: "Parser", text: "Text") -> str:
    try:
        parser.derivation(text)
    except ParseError as error:
        return str(error)
    return "accepted, but labelled invalid"
