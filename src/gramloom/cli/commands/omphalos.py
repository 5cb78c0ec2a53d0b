import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from gramloom.cli.console import (
    DONE,
    NEGATIVE,
    print_figures,
    print_json,
    print_result,
    print_table,
    showing_progress,
)
from gramloom.cli.options import (
    OUTPUT,
    Dialect,
    Encoding,
    Flag,
    Json,
    Quiet,
    SampleFormat,
    Seed,
    Start,
    Variables,
)
from gramloom.errors import GramloomError

if TYPE_CHECKING:
    from gramloom.formats.samples import Samples
    from gramloom.grammar.model import Grammar

log = logging.getLogger(__name__)

omphalos = App(help="Make grammar-learning problems of known difficulty, and score learners on them.")

Source = Annotated[str, Parameter(help="A grammar file, a file of strings, or a textbook language's name.")]
Tokens = Annotated[
    Literal["chars", "words"] | None, Parameter(help="What a sample's tokens are. Worked out by default.")
]


@omphalos.command
def make(
    *,
    output: Annotated[str, OUTPUT],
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
    time_limit: float = 600,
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
        time_limit: Give up if no target fits after this many seconds.
    """
    from gramloom import omphalos as kit
    from gramloom.formats.folders import check_folder
    from gramloom.omphalos.problems import FILES

    check_folder(output, FILES, overwrite)
    with showing_progress(quiet) as progress:
        problem = kit.make(
            preset,
            seed,
            time_limit=time_limit,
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
    print_figures(problem.to_json(), json)
    log.info("Wrote %s in %s.", ", ".join(FILES), output)


@omphalos.command
def complexity(
    source: Source | None = None,
    /,
    *,
    tokens: Tokens = None,
    format: SampleFormat = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Measure how hard a language is to learn, by the competition's Equation 1.

    A grammar is measured by its characteristic set, and a sample by its distinct positive strings. With no
    source, the textbook languages are listed.
    """
    from gramloom import omphalos as kit

    if source is not None:
        found = kit.complexity(_load(source, format, start, dialect, variables), tokens)
        print_figures(found.to_json(), json)
        return
    table = {name: kit.complexity(kit.textbook(name)) for name in kit.TEXTBOOK}
    if json:
        print_json({name: found.to_json() for name, found in table.items()})
    else:
        rows = [(name, found.strings, found.nonterminals, found.log2) for name, found in table.items()]
        print_table([("language", "strings", "N", "log2 complexity"), *rows])


@omphalos.command
def brute_force(
    source: Source,
    /,
    *,
    output: Annotated[str | None, OUTPUT] = None,
    negative: list[str] | None = None,
    length: int | None = None,
    budget: int = 10_000_000,
    tokens: Tokens = None,
    format: SampleFormat = None,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Try every grammar in Chomsky normal form, smallest first. This suits toy cases only.

    From strings, it prints the smallest grammar that fits them. From a grammar, it prints the characteristic
    set and the second set, which together leave only that grammar's language.

    Args:
        output: The file for the grammar found or, if the source is a grammar, for both sets as Abbadingo.
        negative: A file or folder of invalid strings. May be given more than once.
        length: For the second set, languages count as the same if they agree up to this many tokens.
        budget: The most rule sets to try. Past it, the command states the cost and refuses.
    """
    import gramloom
    from gramloom import omphalos as kit
    from gramloom.formats.grammars import output_format
    from gramloom.formats.text import check_output, write_text
    from gramloom.omphalos.problems import abbadingo

    given = _load(source, format, start, dialect, variables)
    if isinstance(given, gramloom.Grammar) and negative:
        raise GramloomError("a grammar labels its own strings; leave out --negative")
    if not isinstance(given, gramloom.Grammar) and length is not None:
        raise GramloomError("--length bounds a grammar's second set; leave it out, or give a grammar")
    if output:
        check_output(output, [source, *(negative or ())])
    with showing_progress(quiet) as progress:
        if isinstance(given, gramloom.Grammar):
            result = kit.second_set(given, length, budget=budget, progress=progress)
        else:
            output_format(output or "")
            invalid = gramloom.load_samples(*(negative or ()), format=format)
            result = kit.brute_force(given, invalid, budget=budget, tokens=tokens, progress=progress)
    if result.second is None:
        print_result(result, json, result.grammar)
        if output:
            gramloom.save_grammar(result.grammar, output)
    else:
        rows = [(1, text) for text in result.characteristic]
        rows += [(int(bool(label)), tuple(text)) for text, label, _ in result.second.items]
        if json:
            print_json(result.to_json())
        else:
            print(abbadingo(rows), end="")
        if output:
            write_text(output, abbadingo(rows))
    log.info("%s%s", result.summary(), f" Wrote {output}." if output else "")


@omphalos.command
def score(
    truth: str, /, *predicted: str, json: Json = False, encoding: Encoding = None, quiet: Quiet = False
) -> int:
    """Score predicted labels, or rank entrants over several problems as the competition did.

    On one problem, the exit status is 1 unless every label is right.

    Args:
        truth: A problem's folder or a file of true labels. For a ranking, a folder of problem folders.
        predicted: A file with 1 or 0 for each test string, or - for standard input. For a ranking, a folder
            for each entrant, with a file PROBLEM.txt for each problem tried.
    """
    from gramloom import omphalos as kit
    from gramloom.omphalos.scoring import problem_folders

    if not predicted:
        raise GramloomError("there is nothing to score; name a file of labels, or - for standard input")
    if problem_folders(truth) and all(Path(entrant).is_dir() for entrant in predicted):
        standings = kit.rank_folders(truth, predicted)
        if json:
            print_json([standing.to_json() for standing in standings])
            return DONE
        rows = []
        for rank, entrant, solved, scores in standings:
            failed = (f"{name} ({found.errors:,})" for name, found in scores.items() if found.errors)
            rows.append((rank, entrant, ", ".join(solved) or "-", ", ".join(failed) or "-"))
        print_table([("rank", "entrant", "solved, hardest first", "not solved (errors)"), *rows])
        return DONE
    if len(predicted) > 1 or problem_folders(truth) or Path(predicted[0]).is_dir():
        raise GramloomError(
            "give one problem and one file of labels, or a folder of problems and entrants' folders"
        )
    result = kit.score(kit.load_labels(truth), kit.load_labels(predicted[0]))
    print_figures(result.to_json(), json)
    return DONE if result.solved else NEGATIVE


def _load(
    source: str, format: str | None, start: str | None, dialect: str | None, variables: int | None
) -> "Grammar | Samples":
    import gramloom
    from gramloom import omphalos as kit
    from gramloom.formats.grammars import has_grammar_extension
    from gramloom.formats.text import suffix

    if not Path(source).exists() and source != "-" and not suffix(source):
        if source not in kit.TEXTBOOK:
            raise GramloomError(f"{source} is neither a file nor one of {', '.join(kit.TEXTBOOK)}")
        return kit.textbook(source)
    if start or dialect or (not format and (has_grammar_extension(source) or suffix(source) == "ccg")):
        return gramloom.load_grammar(source, start=start, dialect=dialect, variables=variables)
    return gramloom.load_samples(source, format=format)


def _complexity_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise GramloomError(f"--complexity is {text!r}; give a range such as 1e9:2e9") from None
    return low, high
