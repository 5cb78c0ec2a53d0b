"""From examples and an oracle to the conventions of a lexer. Delimited tokens come first, as they hide the rest."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from gramloom.induction.lexing.affixes import (
    find_capital_names,
    find_final_marks,
    find_marked_characters,
    find_members,
    find_sigils,
)
from gramloom.induction.lexing.bare import (
    find_arguments,
    find_bare_words,
    find_case_labels,
    find_word_characters,
)
from gramloom.induction.lexing.comments import (
    find_branches,
    find_comments,
    find_declarations,
    find_directives,
    find_false_comments,
    find_header,
)
from gramloom.induction.lexing.conventions import MARK, Conventions, Study
from gramloom.induction.lexing.headed import find_headed_strings
from gramloom.induction.lexing.heredocs import find_heredocs, guess_heredocs
from gramloom.induction.lexing.keywords import (
    find_fixed_strings,
    find_keywords,
    find_name_like_keywords,
    find_outdented_keywords,
    find_reserved_words,
    guess_constants,
)
from gramloom.induction.lexing.layout import find_continued_lines, find_layout
from gramloom.induction.lexing.operators import find_open_operators, find_operators, guess_operators
from gramloom.induction.lexing.strings import Strings
from gramloom.induction.lexing.trailing import find_compound_closers, find_trailing_keywords
from gramloom.induction.lexing.witnesses import guess_keywords, guess_qualifiers
from gramloom.induction.lexing.words import find_name_pattern, find_number_pattern
from gramloom.induction.oracles.asking import Oracle
from gramloom.induction.passes import Passes
from gramloom.runtime.budget import BudgetSpentError

# With fewer queries than this, none is spent on what the examples do not have.
_ENOUGH_TO_GUESS = 3_000

Step = tuple[str, Callable[[], None]]  # with the name of its pass


def infer_conventions(
    texts: Sequence[str],
    oracle: Oracle,
    dictionary: Sequence[str],
    passes: Passes,
    given: Conventions | None = None,
) -> Conventions:
    """Conventions that are `given` gain only keywords and operators. A step with no query left is passed over."""
    study = Study(texts, oracle.accepts, given or Conventions())
    study.read()
    for name, step in _steps(study, dictionary, oracle.left >= _ENOUGH_TO_GUESS, given is not None):
        if name not in passes.disabled:
            with passes.run(name) as counts:
                before = study.conventions.size()
                with suppress(BudgetSpentError):
                    step()
                if gain := study.conventions.size() - before:
                    counts.gain += abs(gain)
                study.read()
    study.conventions.literals.update(
        site.token.text for site in study.sites(lambda token: token.kind == MARK and not token.text.isalnum())
    )
    return study.conventions


def _steps(study: Study, dictionary: Sequence[str], guess: bool, is_given: bool) -> Iterator[Step]:
    """Each is run before the next is chosen."""
    if is_given:
        yield "operators", partial(find_operators, study)
        yield "keywords", partial(find_keywords, study)
    else:
        yield from _token_steps(study, guess)
    if dictionary or (guess and not is_given):
        yield "reserved words", partial(find_reserved_words, study, dictionary)
        yield "guessed constants", partial(guess_constants, study, dictionary)
        yield "guessed operators", partial(guess_operators, study, dictionary)
    if is_given:
        return
    if guess:
        yield "guessed keywords", partial(guess_keywords, study)
        yield "guessed keywords", partial(guess_qualifiers, study)
    if study.conventions.word_marks:
        yield "bare words", partial(find_arguments, study)
        return
    if guess:
        yield "reserved words", partial(find_name_like_keywords, study)
    yield "kinds of name", partial(find_members, study)
    yield "compound closers", partial(find_compound_closers, study)
    yield "trailing keywords", partial(find_trailing_keywords, study)


def _token_steps(study: Study, guess: bool) -> Iterator[Step]:
    strings = Strings(study)
    yield "comments", partial(find_header, study, guess)
    yield "comments", partial(find_comments, study, guess)
    yield "strings", partial(find_heredocs, study)
    yield "strings", partial(strings.find_quotes, guess)
    if guess:
        yield "strings", partial(guess_heredocs, study)
    yield "directives", partial(find_directives, study)
    yield "directives", partial(find_branches, study)
    yield "directives", partial(find_declarations, study)
    yield "strings", partial(find_headed_strings, study)
    yield "string contents", strings.probe_contents
    if guess:
        yield "bare words", partial(find_word_characters, study)
    is_bare = bool(study.conventions.word_marks)
    if not is_bare:
        yield "ambiguous quotes", partial(strings.find_ambiguous_quotes, guess)
        yield "comments", partial(find_false_comments, study)
        yield "string contents", strings.probe_contents
    yield "strings", strings.merge_kinds
    if is_bare:
        yield "bare words", partial(find_bare_words, study)
    else:
        yield "text between tags", strings.find_text
        yield "names", partial(find_name_pattern, study)
        yield "numbers", partial(find_number_pattern, study)
        yield "strings", partial(find_marked_characters, study, guess)
        yield "kinds of name", partial(find_sigils, study, guess)
        yield "kinds of name", partial(find_final_marks, study)
    yield "operators", partial(find_operators, study)
    yield "open operators", partial(find_open_operators, study)
    yield "keywords", partial(find_keywords, study)
    yield "keywords", partial(find_outdented_keywords, study)
    if is_bare:
        yield "bare words", partial(find_case_labels, study)
    else:
        yield "kinds of name", partial(find_capital_names, study)
        yield "fixed strings", partial(find_fixed_strings, study)
        yield "kinds of name", partial(strings.find_quoted_names, guess)
    yield "layout", partial(find_layout, study)
    yield "continued lines", partial(find_continued_lines, study)
