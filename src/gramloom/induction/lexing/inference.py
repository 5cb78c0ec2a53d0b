"""From examples and an oracle to the conventions of a lexer. Delimited tokens come first, as they hide the rest."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from gramloom.induction.lexing.affixes import (
    find_capital_names,
    find_final_marks,
    find_marked_characters,
    find_members,
    find_sigils,
)
from gramloom.induction.lexing.comments import (
    find_comments,
    find_declarations,
    find_directives,
    find_false_comments,
    find_header,
)
from gramloom.induction.lexing.conventions import MARK, Conventions, Study
from gramloom.induction.lexing.headed import find_headed_strings
from gramloom.induction.lexing.heredocs import find_heredocs
from gramloom.induction.lexing.keywords import (
    find_fixed_strings,
    find_keywords,
    find_name_like_keywords,
    find_reserved_words,
    guess_constants,
    guess_keywords,
)
from gramloom.induction.lexing.layout import find_layout
from gramloom.induction.lexing.operators import find_open_operators, find_operators, guess_operators
from gramloom.induction.lexing.strings import Strings
from gramloom.induction.lexing.trailing import find_trailing_keywords
from gramloom.induction.lexing.words import find_name_pattern, find_number_pattern
from gramloom.induction.oracles.asking import Oracle
from gramloom.induction.passes import Passes
from gramloom.runtime.budget import BudgetSpentError

# With fewer queries than this, none is spent on what the examples do not have.
_ENOUGH_TO_GUESS = 3_000


def infer_conventions(
    texts: Sequence[str],
    oracle: Oracle,
    dictionary: Sequence[str],
    passes: Passes,
    given: Conventions | None = None,
) -> Conventions:
    """Conventions that are `given` gain only keywords and operators. A step with no query left is passed over."""
    study = Study(texts, oracle.accepts, given or Conventions())
    strings, guess = Strings(study), oracle.left >= _ENOUGH_TO_GUESS
    steps: list[tuple[str, Callable[[], None]]] = [
        ("comments", partial(find_header, study, guess)),
        ("comments", partial(find_comments, study, guess)),
        ("strings", partial(find_heredocs, study)),
        ("strings", partial(strings.find_quotes, guess)),
        ("directives", partial(find_directives, study)),
        ("directives", partial(find_declarations, study)),
        ("strings", partial(find_headed_strings, study)),
        ("string contents", strings.probe_contents),
        ("ambiguous quotes", strings.find_ambiguous_quotes),
        ("comments", partial(find_false_comments, study)),
        ("string contents", strings.probe_contents),
        ("strings", strings.merge_kinds),
        ("text between tags", strings.find_text),
        ("names", partial(find_name_pattern, study)),
        ("numbers", partial(find_number_pattern, study)),
        ("strings", partial(find_marked_characters, study)),
        ("kinds of name", partial(find_sigils, study, guess)),
        ("kinds of name", partial(find_final_marks, study)),
        ("operators", partial(find_operators, study)),
        ("open operators", partial(find_open_operators, study)),
        ("keywords", partial(find_keywords, study)),
        ("kinds of name", partial(find_capital_names, study)),
        ("fixed strings", partial(find_fixed_strings, study)),
        ("kinds of name", partial(strings.find_quoted_names, guess)),
        ("layout", partial(find_layout, study)),
    ]
    if given:
        steps = [step for step in steps if step[0] in ("operators", "keywords")]
    if dictionary or (guess and not given):
        steps += [
            ("reserved words", partial(find_reserved_words, study, dictionary)),
            ("guessed constants", partial(guess_constants, study, dictionary)),
            ("guessed operators", partial(guess_operators, study, dictionary)),
        ]
    if guess and not given:
        steps.append(("guessed keywords", partial(guess_keywords, study)))
        steps.append(("reserved words", partial(find_name_like_keywords, study)))
    if not given:
        steps.append(("kinds of name", partial(find_members, study)))
        steps.append(("trailing keywords", partial(find_trailing_keywords, study)))
    study.read()
    for name, step in steps:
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
