import json as json_module
import logging
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from gramloom.cli.console import (
    DONE,
    INTERRUPTED,
    NEGATIVE,
    print_json,
    print_lines,
    print_result,
    remark,
    showing_progress,
)
from gramloom.cli.lengths import length_range
from gramloom.cli.options import (
    COUNT,
    OUTPUT,
    Encoding,
    Flag,
    Json,
    Quiet,
    SampleFiles,
    SampleFormat,
    Scheduler,
    Seed,
    TimeLimit,
)
from gramloom.errors import GramloomError, Place
from gramloom.formats.percentages import percent

if TYPE_CHECKING:
    from gramloom.categorial import Derivation, Lexicon, Supertagger

log = logging.getLogger(__name__)
ccg = App(
    name="ccg",
    help="Categorial grammar: parse, tag open text, and learn the categories of words.",
)

LexiconFile = Annotated[
    str,
    Parameter(help="A lexicon, a corpus tagged word|category, or a model from `ccg train`."),
]
Text = Annotated[str, Parameter(help="The sentence.", allow_leading_hyphen=True)]
Count = Annotated[int, COUNT]
Output = Annotated[str | None, OUTPUT]
Goals = Annotated[str | None, Parameter(help="What a sentence must be, such as 'S[dcl], S[q]'.")]
RuleNames = Annotated[
    str | None,
    Parameter(
        help="Some of application, composition, raising, substitution, coordination, crossed and treebank, with "
        "commas; or default, or all. A leading + adds to the lexicon's rules."
    ),
]
Unary = Annotated[list[str] | None, Parameter(help="A unary rule such as 'N => NP'. May be given again.")]
Paper = Annotated[bool, Parameter(help="Use the source's learner as it was published.", show_default=False)]

_MOST_DRAWN = 10_000
_SMALLEST_CORPUS = 30  # sentences; fewer teach too little to overrule their own categories
_PICTURES = {"svg": "svg", "tex": "latex", "txt": "text", "": "text"}


def _load_model(
    path: str, goal: str | None, rules: str | None = None, unary: list[str] | None = None
) -> "Lexicon | Supertagger":
    from gramloom import categorial
    from gramloom.categorial.io.notation import read_categories
    from gramloom.formats.text import suffix

    def as_asked(lexicon: "Lexicon") -> "Lexicon":
        chosen = (lexicon.rules.choose(rules) if rules else lexicon.rules).with_unary(unary or ())
        goals = read_categories(goal, Place("--goal")) if goal else lexicon.goals
        return replace(lexicon, rules=chosen, goals=goals)

    if suffix(path) != "json":
        return as_asked(categorial.load_lexicon(path))
    model = categorial.load_supertagger(path)
    return replace(model, lexicon=as_asked(model.lexicon))


def _load(path: str, goal: str | None, rules: str | None = None, unary: list[str] | None = None) -> "Lexicon":
    return _lexicon_of(_load_model(path, goal, rules, unary))


def _lexicon_of(model: "Lexicon | Supertagger") -> "Lexicon":
    from gramloom.categorial import Lexicon

    return model if isinstance(model, Lexicon) else model.lexicon


def _readings(
    model: "Lexicon | Supertagger", text: str, most: int, strict: bool, quiet: bool
) -> tuple[list["Derivation"], int]:
    """Up to `most` readings, and how many there are."""
    from gramloom import categorial
    from gramloom.categorial.core.words import split_words

    lexicon = _lexicon_of(model)
    if model is lexicon and len(lexicon.tagged) < _SMALLEST_CORPUS:
        strict |= not lexicon.tagged or all(
            word in lexicon.words for word in split_words(text, lexicon.words)
        )
    if strict:
        parses = categorial.CCGParser(lexicon).parse(text)
        return parses.top(most), parses.count
    from gramloom.categorial.supertagging.tagging import readings

    with showing_progress(quiet) as progress:
        [found] = categorial.tag(model, [text], progress=progress)
    return readings(found, lexicon, most)


@ccg.command
def parse(
    lexicon: LexiconFile,
    text: Text,
    /,
    *,
    count: Count = 5,
    format: Literal["text", "svg", "latex"] | None = None,
    output: Output = None,
    strict: Flag = False,
    rules: RuleNames = None,
    unary: Unary = None,
    goal: Goals = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Draw a sentence's readings and count them, or say why it has none.

    Args:
        count: Draw at most this many readings, the heaviest first.
        format: How to draw them. By default, text, or what the output's extension names.
        output: Write the drawing to this .svg, .tex or .txt file.
        strict: With a tagged corpus or a trained model, allow only the entries that the corpus has, and guess none.
    """
    from gramloom.categorial.parsing.derivation import draw
    from gramloom.categorial.parsing.parser import NoParseError
    from gramloom.formats.text import check_output, suffix, write_text

    if not 0 <= count <= _MOST_DRAWN:
        raise GramloomError(f"cannot draw {count:,} readings; ask for 0 to {_MOST_DRAWN:,}")
    if output:
        check_output(output, [lexicon])
    if not (style := format or _PICTURES.get(suffix(output or ""))):
        raise GramloomError(
            f"{output}: the extension names no drawing; use .svg, .tex or .txt, or give --format"
        )
    try:
        shown, total = _readings(_load_model(lexicon, goal, rules, unary), text, count, strict, quiet)
    except NoParseError as error:
        if json:
            print_json(error.to_json())
        remark(f"rejected: {error}")
        return NEGATIVE
    if output:
        write_text(output, draw(shown, style))
    summary = f"readings: {total}" + (f"; drew the first {len(shown)}" if 0 < len(shown) < total else "")
    if json:
        print_json({"accepted": True, "parses": total, "derivations": [each.to_json() for each in shown]})
    elif output or not shown:
        print(summary)
    elif style == "text":
        print(f"{draw(shown, style)}\n{summary}")
    else:
        print(draw(shown, style), end="")
        log.info("%s", summary)
    return DONE


@ccg.command
def tag(
    lexicon: LexiconFile,
    sentences: Annotated[
        str,
        Parameter(help="A file with a sentence on each line, or -.", allow_leading_hyphen=True),
    ],
    /,
    *,
    rules: RuleNames = None,
    unary: Unary = None,
    goal: Goals = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Print each sentence as word|category, with the categories of its best parse."""
    from gramloom import categorial
    from gramloom.formats.text import lines_of, read_text, source_name

    model, source = _load_model(lexicon, goal, rules, unary), source_name(sentences)
    with showing_progress(quiet) as progress:
        found = categorial.tag(model, lines_of(read_text(sentences)), source=source, progress=progress)
    if json:
        print_json([each.to_json() for each in found])
    else:
        print_lines(map(str, found))
    failed = [line for line, each in enumerate(found, 1) if each.words and each.error]
    if failed:
        first = f"{Place(source, failed[0])}: {found[failed[0] - 1].error}"
        log.warning("%d of the sentences have no parse. The first is in %s", len(failed), first)
    is_strict = model is _lexicon_of(model) and not _lexicon_of(model).tagged
    return NEGATIVE if failed and is_strict else DONE


@ccg.command
def evaluate(
    lexicon: LexiconFile,
    tagged: Annotated[str, Parameter(help="A corpus tagged word|category, with the right answers.")],
    /,
    *,
    rules: RuleNames = None,
    unary: Unary = None,
    goal: Goals = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Measure how many sentences of a tagged corpus parse, and how many words get the right category."""
    from gramloom import categorial

    model, corpus = _load_model(lexicon, goal, rules, unary), categorial.load_tagged(tagged)
    with showing_progress(quiet) as progress:
        result = categorial.evaluate(model, corpus, progress=progress)
    print_result(result, json)


@ccg.command
def train(
    *tagged: Annotated[str, Parameter(help="Corpora tagged word|category.")],
    output: Annotated[str, OUTPUT, Parameter(help="The .json file to write.")],
    untagged: str | None = None,
    seed: Seed = 0,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Train a supertagger and save it, so that parse, tag and evaluate need not train each time.

    Args:
        untagged: A file of plain sentences, one on each line, to learn from as well.
    """
    from gramloom import categorial
    from gramloom.formats.text import check_output, lines_of, read_text, suffix

    if suffix(output) != "json":
        raise GramloomError("a trained model's name must end with .json or .json.gz", Place(output))
    check_output(output, [*tagged, *filter(None, [untagged])])
    corpus = [sentence for path in tagged for sentence in categorial.load_tagged(path)]
    plain = lines_of(read_text(untagged)) if untagged else []
    with showing_progress(quiet) as progress:
        model = categorial.train(corpus, plain, seed=seed, progress=progress)
    model.save(output)
    log.info("Learned from %s sentences. Wrote %s.", f"{len(model.lexicon.tagged):,}", output)


@ccg.command
def learn(
    *corpus: SampleFiles,
    lexicon: Annotated[str, Parameter(help="The lexicon of the words that are known.")],
    output: Output = None,
    paper: Paper = False,
    goal: Goals = None,
    unary: Unary = None,
    format: SampleFormat = None,
    time_limit: TimeLimit = 600,
    seed: Annotated[int, Parameter(show=False)] = 0,  # nothing here is random, but every learner takes it
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Learn the categories of unknown words from sentences, and give the reason for each.

    Args:
        output: The lexicon file to write, with the known and the learned entries.
    """
    from gramloom import categorial, load_samples
    from gramloom.formats.text import check_output

    if not corpus:
        raise GramloomError(
            "there is nothing to learn from; name a file of sentences, or - for standard input"
        )
    if output:
        check_output(output, [*corpus, lexicon])
    known, sentences = _load(lexicon, goal, unary=unary), load_samples(*corpus, format=format)
    with showing_progress(quiet) as progress:
        result = categorial.learn(sentences, known, paper=paper, time_limit=time_limit, progress=progress)
    try:
        if json:
            print_json(result.to_json())
        else:
            failures = [f"  {place}: {sentence} ({reason})" for sentence, reason, place in result.unexplained]
            print(result)
            if failures:
                print_lines(["", "not learned from:", *failures])
    finally:
        if output:
            categorial.save_lexicon(result.lexicon, output)
    log.info("%s%s", result.summary(), f" Wrote {output}." if output else "")
    return INTERRUPTED if result.stopped == "interrupted" else DONE


@ccg.command
def sample(
    lexicon: LexiconFile,
    /,
    *,
    count: Count = 10,
    length: str | None = None,
    goal: Goals = None,
    jsonl: Flag = False,
    seed: Seed = 0,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Print random sentences that the lexicon derives by application.

    Args:
        count: How many sentences.
        length: A number of words, or a range A:B.
        jsonl: Print one {"text": ...} a line.
    """
    from gramloom import categorial

    lengths = length_range(length)
    sentences = categorial.sample(_load(lexicon, goal), count, seed, length=lengths)
    if json:
        print_json(sentences)
    else:
        print_lines(json_module.dumps({"text": each}) if jsonl else each for each in sentences)


@ccg.command
def guess(
    lexicon: LexiconFile,
    text: Text,
    /,
    *,
    word: str | None = None,
    tagged: list[str] | None = None,
    count: Count = 5,
    rules: RuleNames = None,
    unary: Unary = None,
    goal: Goals = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Rank the categories of each word in a sentence that the lexicon lacks.

    Args:
        word: Guess this word, even if the lexicon has it.
        tagged: A corpus tagged word|category, whose contexts sharpen the guess. A tagged LEXICON is one already.
        count: Show at most this many categories for a word.
    """
    from gramloom.categorial import Guesser, load_tagged

    if count < 1:
        raise GramloomError(f"cannot show {count} categories; ask for 1 or more")
    known = _load(lexicon, goal, rules, unary)
    guesser = Guesser(
        known, [sentence for path in tagged for sentence in load_tagged(path)] if tagged else known.tagged
    )
    if not (words := [word] if word else guesser.unknown_words(text)):
        raise GramloomError("the lexicon has every word of the sentence; name one with --word")
    ranked = {each: guesser.guess(text, each)[:count] for each in words}
    if json:
        print_json(
            {each: [g._asdict() | {"category": g.category.text} for g in ranked[each]] for each in words}
        )
    for each, guesses in ranked.items():
        if not guesses:
            remark(f"no category for '{each}' makes the sentence parse; check the other words")
        if not json:
            print_lines(
                f"{percent(p):>6}  {each} => {c}" + ("" if fits else "  (gives no parse)")
                for c, p, fits in guesses
            )
    return DONE if all(ranked.values()) else NEGATIVE


@ccg.command
def convert(
    lexicon: LexiconFile,
    /,
    *,
    output: Output = None,
    goal: Goals = None,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> None:
    """Turn a lexicon into the context-free grammar of the sentences that it derives by application.

    Args:
        output: The grammar file to write; its extension names the format. With .ccg, the lexicon itself is written.
    """
    from gramloom import categorial, save_grammar
    from gramloom.formats.text import check_output, suffix

    loaded = _load(lexicon, goal)
    if not output:
        print(categorial.to_grammar(loaded))
        return
    check_output(output, [lexicon])
    if suffix(output) == "ccg":
        categorial.save_lexicon(loaded, output)
    else:
        save_grammar(categorial.to_grammar(loaded), output)


@ccg.command
def experiment(
    name: Literal["all", "artificial", "fronting", "order"] = "all",
    /,
    *,
    paper: Paper = False,
    sentences: int = 200,
    shuffled: float = 0.0,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    json: Json = False,
    encoding: Encoding = None,
    quiet: Quiet = False,
) -> int:
    """Rerun the experiments of Yao, Ma, Duarte and Çöltekin (2009), and state what each is given.

    Args:
        name: The artificial grammar, auxiliary fronting, or the order of auxiliaries.
        sentences: How many sentences of the artificial grammar to learn from.
        shuffled: The share of them, from 0 to 1, whose words are put in random order.
    """
    from gramloom import cluster
    from gramloom.categorial.learning.experiments import run_experiments

    with cluster(scheduler) as executor:
        results = run_experiments(
            name, paper=paper, seed=seed, sentences=sentences, shuffled=shuffled, executor=executor
        )
    if json:
        print_json([result.to_json() for result in results])
    else:
        print("\n\n".join(map(str, results)))
    return DONE if all(result.passed for result in results) else NEGATIVE
