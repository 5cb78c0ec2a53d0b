from typing import TYPE_CHECKING, Annotated

from gramloom.cli.console import DONE, NEGATIVE, print_facts, print_json, print_lines
from gramloom.cli.lengths import length_range
from gramloom.cli.options import COUNT, Dialect, Encoding, GrammarFile, Json, Quiet, Seed, Start, Variables

if TYPE_CHECKING:
    from gramloom.parsing.comparison import Comparison


def compare(
    first: GrammarFile,
    second: GrammarFile,
    /,
    *,
    examples: int = 5,
    count: Annotated[int, COUNT] = 1000,
    length: str | None = None,
    max_strings: int | None = None,
    seed: Seed = 0,
    start: Start = None,
    dialect: Dialect = None,
    variables: Variables = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Find the shortest strings on which two grammars differ, and sample precision and recall.

    The second grammar is the reference. The exit status is 1 if a difference is found.

    Args:
        examples: How many differences to show on each side.
        count: How many random sentences to draw from each grammar.
        length: Their range of lengths A:B, in tokens; B also ends the listing. By default the shortest
            sentence's length, to 40 more.
        max_strings: How many of each grammar's shortest sentences to list. By default up to 20,000, and
            fewer for a large grammar.
    """
    import gramloom
    from gramloom.grammar.notation import quote

    grammars = [
        gramloom.load_grammar(path, start=start, dialect=dialect, variables=variables)
        for path in (first, second)
    ]
    result = gramloom.compare(
        *grammars,
        examples=examples,
        samples=count,
        length=length_range(length),
        max_strings=max_strings,
        seed=seed,
    )
    if json:
        print_json(result.to_json())
    else:
        print(_verdict(result))
        for name, texts in [(first, result.only_first), (second, result.only_second)]:
            if texts:
                print_lines([f"only in {name}", *(f"  {quote(text)}" for text in texts)])
        print_facts(
            {
                "precision": _share(result.precision, result, first, second),
                "recall": _share(result.recall, result, second, first),
                "checked": _reach(result),
            }
        )
    return NEGATIVE if result.differ else DONE


def _verdict(result: "Comparison") -> str:
    if result.equal:
        return "The languages are the same."
    return (
        "The languages differ." if result.differ else "No difference found; longer strings may still differ."
    )


def _share(share: float | None, result: "Comparison", source: str, judge: str) -> str:
    lengths = "{} to {} tokens".format(*result.sample_lengths)
    if share is None:
        return f"undefined (no sentence of {lengths} was drawn from {source})"
    return f"{share:.4f} ({result.samples:,} sentences of {lengths} from {source}, judged by {judge})"


def _reach(result: "Comparison") -> str:
    if result.exhaustive == float("inf"):
        return "every string"
    if result.exhaustive < 0:
        return "the shortest sentences, the samples and a use of each rule"
    return (
        f"every string of up to {result.exhaustive:,} tokens; past that, the samples and a use of each rule"
    )
