"""Logs: lines that begin with a header of fields, and go on with a message.

The language keeps the form of each field that holds numbers, and takes any message. The rules for samples keep
the range of each field of the time, and the commonest messages. Of those only the program's own words stay: the
others get patterns, as the parameters of a log's templates do in Drain.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gramloom.grammar.model import Body, Grammar, Literal, NonTerminal, Rule
from gramloom.grammar.rewriting import Names
from gramloom.induction.lexing.conventions import pattern
from gramloom.induction.output.algebra import choice, repeat
from gramloom.induction.passive.typical import TYPICAL, with_typical
from gramloom.induction.passive.value_patterns import RUN, digits_of, is_number, templates
from gramloom.induction.passive.vocabulary import PUBLIC, WORD, Vocabulary, marked_secrets

# What no word of a sentence is: a value after `=`, text in quotes, and names joined as a host's or a path's are.
_PARAMETER = re.compile(r"""(?<==)\S+|"[^"]*"|(?<!\w)'[^']*'|(?<![\w-])[\w-]*(?:[./\\@$+,][\w-]+)+""")
_BRACKETED = r"\[(?:[^\[\]\n]|\[[^\[\]\n]*\])*\]"
_MOMENT = re.compile(
    r"[0-9]:[0-9]{1,2}:[0-9]|[0-9]{4}[-/.][0-9]{2}[-/.][0-9]{2}|(?<![0-9])([0-9]{6} [0-9]{6}|1[0-9]{9})\b"
)
_KINDS = {
    "time": r"\W?\d+:\d+:[\d.,]+\W?",
    "date": r"\d+[-/.]\d+([-/.]\d+)?",
    "timestamp": r".*\d:\d+:\d.*",
    "number": r"\d+",
    "level": r"\W?(INFO|WARN(ING)?|ERROR|DEBUG|FATAL|TRACE|[Ii]nfo|notice|error|warn|[DEIVW])\W?",
}
_LEAST_LINES, _MANY_LINES = 20, 100  # with a time; it takes many to tell a log with no sentences
_MONTHS = frozenset(["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"])
_DAYS = frozenset(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])
_SECRET = "secret0"  # takes the place of one, and is a parameter as it has a digit
_MAJORITY = 0.9  # a convention holds despite a few odd files or lines
_LONGEST_GAP = 3  # fields with no fixed form, after which the message is taken to have begun
_MOST_MESSAGES, _MOST_FORMS = 40, 8  # templates; more would lengthen the grammar for rare lines


class _Line(NamedTuple):
    """Gap i comes after field i."""

    fields: list[str]
    gaps: list[str]

    def rest(self, start: int) -> str:
        return "".join(field + gap for field, gap in zip(self.fields[start:], self.gaps[start:]))


def is_log(texts: Sequence[str]) -> bool:
    """Whether most lines give a time near their start, and go on with words or with other fields."""
    lines = [line for text in texts[:: 1 + len(texts) // 1_000] for line in text.splitlines()[:1_000]]
    timed = [line for line in lines if _MOMENT.search(line[:120])]
    if len(timed) < max(_LEAST_LINES, 0.7 * len(lines)) or any(
        line.startswith(("{", "<", '"')) for line in timed
    ):
        return False
    worded = sum(re.search(r"[A-Za-z]{2} [A-Za-z]+ \W?[A-Za-z]{2}", line) is not None for line in timed)
    separator = _separator(timed)
    has_messages = worded >= len(timed) / 10 or (len(timed) >= _MANY_LINES and separator != " ")
    return has_messages and any(form.rigid for form in _header([_split(line, separator) for line in timed]))


def log_grammar(texts: Sequence[str], with_samples: bool) -> Grammar:
    """For texts that are one line each, or else for files of lines."""
    lines = [
        line for text in texts for line in re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r"))
    ]
    separator = _separator(lines)
    entries = [_split(line, separator) for line in lines if _MOMENT.search(line[:120])]
    entries = entries or [_split(line, separator) for line in lines]
    header, rules = _header(entries), list[Rule]()
    names = _names([[line.fields[at] for line in entries] for at in range(len(header))])
    body: Body = ()
    for at, (name, form) in enumerate(zip(names, header)):
        rules.append(Rule(name, form.body))
        gap = pattern(" +") if separator == " " else (Literal(separator),)
        body += (*gap, NonTerminal(name)) if at else (NonTerminal(name),)
    message = (*gap, NonTerminal("message")) if header else (NonTerminal("message"),)
    ends_early = any(not line.gaps[len(header) - 1] for line in entries) if header else False
    # A line with no time, such as one of a stack trace, cannot be told from any other text that starts as it does.
    others = sorted({line[:1] for line in lines if not _MOMENT.search(line[:120])}) if header else []
    rules = [
        Rule("entry", body + repeat(message, int(not ends_early), 1)),
        *(Rule("entry", (Literal(first), NonTerminal("message")) if first else ()) for first in others),
        *rules,
        Rule("message", pattern(r"[^\n]*")),
    ]
    typical = _typical(entries, header, names) if with_samples else []
    if any("\n" in text for text in texts):
        ending = choice((Literal(end),) for end in ("\n", "\r\n") if any(end in text for text in texts))
        entry = NonTerminal("entry")
        rules.insert(0, Rule("file", (entry, *repeat((*ending, entry)), *repeat(ending, 0, 1))))
        renamed = [Rule(f"{TYPICAL}_entry", r.body, r.weight) if r.head == TYPICAL else r for r in typical]
        typical = [
            Rule(TYPICAL, repeat((NonTerminal(f"{TYPICAL}_entry"), Literal("\n")), 1)),
            *renamed,
        ] * with_samples
    return Grammar(tuple(with_typical(rules, typical)))


def _separator(lines: Sequence[str]) -> str:
    return next(
        (mark for mark in "|\t" if sum(line.count(mark) > 1 for line in lines) >= _MAJORITY * len(lines)), " "
    )


def _split(line: str, separator: str) -> _Line:
    if separator != " ":
        fields = line.split(separator)
        return _Line(fields, [separator] * (len(fields) - 1) + [""])
    found = re.findall(rf'((?:{_BRACKETED}|"[^"]*")(?![^ :,])[:,]?|[^ ]+|^)( *)', line)
    return _Line([field for field, _ in found], [gap for _, gap in found])


class _Form(NamedTuple):
    """It is `rigid` if all values have the same marks between their runs, and some run is a number."""

    body: Body
    rigid: bool
    telling: bool  # of the header, as a word of the message would hardly have this form


def _header(lines: Sequence[_Line]) -> list[_Form]:
    forms: list[_Form] = []
    for at in range(min(len(line.fields) for line in lines)):
        form = _form([line.fields[at] for line in lines], lines[0].gaps[0][:1] or " ")
        if not any(each.telling for each in [*forms[-_LONGEST_GAP:], form]) and len(forms) >= _LONGEST_GAP:
            break
        forms.append(form)
        if all(line.fields[at].endswith(":") for line in lines) and not form.rigid:
            break
    while forms and not forms[-1].telling:
        forms.pop()
    return forms


def _form(values: Sequence[str], separator: str) -> _Form:
    distinct = list(dict.fromkeys(values))
    splits = [RUN.split(re.sub(" +", " ", value)) for value in distinct]
    if len({tuple(split[::2]) for split in splits}) == 1:
        runs = [[split[at] for split in splits] for at in range(1, len(splits[0]), 2)]
        numeric = [is_number(run) for run in runs]
        if 2 * sum(numeric) >= len(runs):
            marks = [pattern(re.escape(mark).replace(r"\ ", " +")) if mark else () for mark in splits[0][::2]]
            padded = _MOMENT.search(distinct[0]) is not None and any(_is_padded(run) for run in runs)
            return _Form(
                sum((_run(run, padded) + mark for run, mark in zip(runs, marks[1:])), marks[0]), True, True
            )
    ending = next((mark for mark in ":," if all(value.endswith(mark) for value in distinct)), "")
    for regex in (_BRACKETED, '"[^"\\n]*"'):
        if all(re.fullmatch(regex + ending, value) for value in distinct):
            return _Form(pattern(regex + ending), False, True)
    is_level = sum(re.fullmatch(_KINDS["level"], value) is not None for value in values) > len(values) / 2
    if (is_level or set(distinct) <= _MONTHS) and all(
        value.removesuffix(ending).isalpha() for value in distinct
    ):
        return _Form(pattern("[A-Za-z]+" + ending), False, True)
    barred = "" if any(separator in value for value in distinct) else re.escape(separator)
    return _Form(
        pattern(rf"[^\n{barred}]{'+' if all(v != ending for v in distinct) else '*'}{ending}"),
        False,
        bool(ending),
    )


def _is_padded(run: Sequence[str]) -> bool:
    return len(set(map(len, run))) == 1 and len(run[0]) > 1 and any(value[0] == "0" for value in run)


def _run(run: Sequence[str], in_padded_date: bool) -> Body:
    """A width is kept where numbers are padded to it. Counters and clocks move on, so their ranges are not."""
    if not is_number(run):
        return pattern("[A-Za-z]+" if "".join(run).isalpha() else "[A-Za-z0-9]+")
    width = len(run[0])
    padded = _is_padded(run) or (in_padded_date and width == 2) or not "".join(run).isdigit()
    is_year = width == 4 and all(value[:2] in ("19", "20") for value in run) and len(set(run)) < 10
    fixed = len(set(map(len, run))) == 1 and (padded or is_year)
    return pattern(f"{digits_of(run)}{{{width}}}" if fixed else "[0-9]+")


def _names(columns: Sequence[Sequence[str]]) -> list[str]:
    names: list[str] = []
    for values in columns:
        kinds = (name for name, regex in _KINDS.items() if re.fullmatch(regex, values[0]))
        stem = "month" if values[0] in _MONTHS else next(kinds, "field")
        names.append(Names(names).new(stem))
    return names


def _typical(lines: Sequence[_Line], header: Sequence[_Form], names: Sequence[str]) -> list[Rule]:
    """The fields after the last rigid one, such as a level and a source, stay with their message."""
    apart = max((at + 1 for at, form in enumerate(header) if form.rigid), default=0)
    vocabulary = Vocabulary((line.rest(0) for line in lines), _PARAMETER)
    vocabulary.add_private(_header_values(lines, header))
    found = {}
    for at in range(apart):
        values = [line.fields[at] + line.gaps[at] for line in lines]
        if header[at].rigid and _is_moment(lines[0], at):
            bodies = templates(map(WORD.split, values), _is_part_of_moment, _MOST_FORMS)
        else:
            bodies = templates(_with_parameters(values, vocabulary), lambda _: False, _MOST_FORMS)
        found[f"{TYPICAL}_{names[at]}"] = bodies
    messages = _with_parameters([line.rest(apart) for line in lines], vocabulary)
    found[f"{TYPICAL}_message"] = templates(messages, lambda _: False, _MOST_MESSAGES)
    rules = [Rule(TYPICAL, tuple(map(NonTerminal, found)))]
    for name, bodies in found.items():
        rules += (Rule(name, body, uses if len(bodies) > 1 else 1) for body, uses in bodies.items())
    return rules


def _header_values(lines: Sequence[_Line], header: Sequence[_Form]) -> set[str]:
    """The words of fields with no fixed form, such as the host, but for codes in capitals that vary.

    Such fields may follow the header too, where only most lines go on with a source and a colon.
    """
    places = [at for at, form in enumerate(header) if not form.telling]
    for source in range(len(header) + 1, len(header) + _LONGEST_GAP):
        ended = sum("".join(line.fields[source : source + 1]).endswith(":") for line in lines)
        if ended > len(lines) / 2:
            places += range(len(header), source)
            break
    found = set[str]()
    for at in places:
        values = {line.fields[at] for line in lines if at < len(line.fields)}
        found.update(
            word
            for value in values
            if len(values) == 1 or not value.isupper()
            for word in WORD.findall(value)
        )
    return found


def _is_moment(line: _Line, at: int) -> bool:
    """Whether the field is a part of a date or a time."""
    with_neighbours = (" ".join(line.fields[max(0, start) : start + 2]) for start in (at - 1, at))
    return bool(
        _MOMENT.search(line.fields[at])
        or re.fullmatch(rf"\W?({_KINDS['date']}|\d\d?|(19|20)\d\d|[-+]\d{{4}})\W?", line.fields[at])
        or any(map(_MOMENT.fullmatch, with_neighbours))
    )


def _is_part_of_moment(word: str) -> bool:
    return _is_public(word) or re.fullmatch("[0-9TZ]+", word) is not None


def _with_parameters(texts: Sequence[str], vocabulary: Vocabulary) -> Iterator[list[str]]:
    """Each text as its fixed parts and the words of its parameters, in turn.

    A word is a parameter too if it stands between the same words as other parameters do, as a user's name would.
    """
    texts = list(map(_without_secrets, texts))
    words = {text: list(_words(text, vocabulary)) for text in dict.fromkeys(texts)}
    places = defaultdict[tuple[str, str], Counter[str]](Counter)
    for found in words.values():
        for _, word, place in found:
            places[place][word] += 1
    open_places = {
        place
        for place, counts in places.items()
        if all(place) and counts[""] > (1 - _MAJORITY) * counts.total()
    }
    varying = {word for place in open_places for word in places[place]}
    for text in texts:
        split, end = [], 0
        for match, word, _ in words[text]:
            if not word or (word in varying and not _is_public(word)):
                split += [text[end : match.start()], match[0]]
                end = match.end()
        yield [*split, text[end:]]


def _without_secrets(text: str) -> str:
    for secret in marked_secrets(text):
        text = text.replace(secret, _SECRET)
    return text


def _words(text: str, vocabulary: Vocabulary) -> Iterator[tuple[re.Match[str], str, tuple[str, str]]]:
    """Each word, its text unless it is plainly a parameter, and the same of its neighbours."""
    hidden = _PARAMETER.sub(lambda found: "\0" * len(found[0]), text)
    matches = list(WORD.finditer(text))
    kept = [""]
    for match in matches:
        is_own = hidden[match.start()] != "\0" and match[0].isalpha() and vocabulary.is_shared(match[0])
        kept.append(match[0] if is_own or _is_public(match[0]) else "")
    kept.append("")
    for at, match in enumerate(matches):
        yield match, kept[at + 1], (kept[at], kept[at + 2])


def _is_public(word: str) -> bool:
    return (
        word in PUBLIC or word in _MONTHS or word in _DAYS or re.fullmatch(_KINDS["level"], word) is not None
    )
