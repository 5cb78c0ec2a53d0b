"""`.bnf` and `.pybnf`: which dialect a file is in, and how to write each."""

import logging
import re
from collections import defaultdict
from dataclasses import replace
from itertools import zip_longest

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.bnf_dialects import DIALECTS, SGE_ESCAPES, DataSizes, DialectReader
from gramloom.formats.grammars.syntax import commented_mode, mode_comment, rename
from gramloom.grammar.marks import DIVISION
from gramloom.grammar.model import MARKS, Body, Grammar, Literal, NonTerminal, Rule, Symbol
from gramloom.grammar.notation import Notation, escape
from gramloom.grammar.rewriting import join_literals, listed, map_symbols
from gramloom.grammar.words_to_characters import spell_words

log = logging.getLogger(__name__)

_DIALECT_COMMENT = re.compile(r"^# gramloom dialect: (\w+)\s*$", re.MULTILINE)
_MARKS_COMMENT = re.compile(r"^# gramloom marks:(.*)$", re.MULTILINE)
# Notation that only one tool has. The others would take it for text, which nobody means.
_SIGNATURES = {
    "ponyge2": re.compile(r"(?:::=|\||^)[ \t]*GE_(?:RANGE|GENERATE):|loopBreak%|forCounter%", re.MULTILINE),
    "sge": re.compile(r"\\eb_div_\\eb"),
}

_Reading = tuple[tuple[str, Body], ...]


def read_bnf(text: str, source: str, dialect: str | None, sizes: DataSizes, python: bool) -> Grammar:
    """`python` is true of a `.pybnf` file."""
    stated = _DIALECT_COMMENT.search(text)
    if dialect := dialect or (stated[1] if stated else None):
        rules = DialectReader(_known(dialect, source), source, sizes).rules(text)
    else:
        dialect, rules = _agreed(text, source, sizes, python)
    if dialect != "classic":
        _remark_on_repetition(rules, source)
    texts = _texts(rules)
    # Some tools indent whatever the file is called. There a block is known by the colon before it.
    blocks = "{:" in texts if python else dialect in ("ponyge2", "sge") and ":{:" in texts and ":}" in texts
    marks = [mark for mark, used in zip(MARKS, [blocks, dialect == "sge" and DIVISION in texts]) if used]
    if listing := _MARKS_COMMENT.search(text):
        marks = [mark for mark in MARKS if mark in listing[1].split()]
    return Grammar(tuple(rules), tokens=commented_mode(text) or "chars", source=source, marks=tuple(marks))


def _remark_on_repetition(rules: list[Rule], source: str) -> None:
    """`<a>+` is a repetition in EBNF. At the end of a word it is unlikely to be an operator."""
    for rule in rules:
        for name, text, after in zip(rule.body, rule.body[1:], [*rule.body[2:], None]):
            if not isinstance(name, NonTerminal) or not isinstance(text, Literal):
                continue
            if re.match(r"[*+?]\s" if after else r"[*+?](\s|$)", text.text):
                message = "%s: the %s after <%s> is read as text; for repetition, use .gram or .ebnf"
                log.warning(message, Place(source, rule.line), text.text[0], name.name)
                return


def _known(dialect: str, source: str) -> str:
    if dialect.lower() not in DIALECTS:
        raise GramloomError(f"{dialect!r} is no dialect; use one of {', '.join(DIALECTS)}", Place(source))
    return dialect.lower()


def _reading(rules: list[Rule] | tuple[Rule, ...]) -> _Reading:
    return tuple((rule.head, join_literals(rule.body)) for rule in rules)


def _agreed(text: str, source: str, sizes: DataSizes, python: bool) -> tuple[str, list[Rule]]:
    """The rules on which all the dialects that can read `text` agree, and one of those dialects."""
    signed = [dialect for dialect, signature in _SIGNATURES.items() if signature.search(text)]
    readings, errors = {}, []
    for dialect in signed or [each for each in DIALECTS if not (python and each == "grape")]:
        try:
            readings[dialect] = DialectReader(dialect, source, sizes, guessing=True).rules(text)
        except GramloomError as error:
            errors.append(error)
    if not readings:
        raise max(reversed(errors), key=lambda error: error.place.line)
    complete = {dialect: rules for dialect, rules in readings.items() if _is_complete(rules)}
    differ = len(set(map(_reading, complete.values()))) > 1
    quoted = "classic" in complete and not python and re.search("[\"']", text)
    if differ and quoted and len(set(map(len, complete.values()))) == 1:  # no bar stands inside quotes
        is_program = "ponyge2" in complete and _spells_programs(complete["ponyge2"], complete["classic"])
        dialect = "ponyge2" if is_program else "classic"
        log.info(
            "%s: all its text is in quotes; read as %s BNF, and --dialect chooses another", source, dialect
        )
        return dialect, complete[dialect]
    if differ:
        raise _disagreement(complete, text, source)
    return next(iter((complete or readings).items()))


def _spells_programs(ponyge2: list[Rule], classic: list[Rule]) -> bool:
    """Whether the text has PonyGE2's blocks, or has line breaks between its symbols and never a space."""
    kept, dropped = _texts(ponyge2), _texts(classic)
    return ":{:" in kept or (kept.count("\n") > dropped.count("\n") and kept.count(" ") == dropped.count(" "))


def _texts(rules: list[Rule]) -> str:
    return "\0".join(s.text for rule in rules for s in rule.body if isinstance(s, Literal))


def _is_complete(rules: list[Rule]) -> bool:
    heads = {rule.head for rule in rules}
    return all(s.name in heads for rule in rules for s in rule.body if isinstance(s, NonTerminal))


def _disagreement(readings: dict[str, list[Rule]], text: str, source: str) -> GramloomError:
    differing = next(
        rules
        for rules in zip_longest(*readings.values())
        if len({rule and _reading([rule]) for rule in rules}) > 1
    )
    line = min(rule.line for rule in differing if rule)
    by_meaning = defaultdict(list)
    for dialect, rule in zip(readings, differing):
        shown = _Shown().body(join_literals(rule.body)) if rule and rule.line == line else "nothing"
        by_meaning[shown[:100]].append(dialect)
    rows = [f"  {', '.join(dialects)}: {meaning}" for meaning, dialects in by_meaning.items()]
    written = text.split("\n")[line - 1].strip()[:100]
    advice = f'choose one with --dialect, or start the file with a line such as "# gramloom dialect: {min(readings)}"'
    message = [f"the dialects of BNF read this line differently; {advice}", f"  {written}", *rows]
    return GramloomError("\n".join(message), Place(source, line))


class _Shown(Notation):
    def name(self, name: str) -> str:
        return f"<{name}>"


def write_bnf(grammar: Grammar, dialect: str | None = None, python: bool = False) -> str:
    """By default classic BNF with no space between symbols, which PonyGE2 reads in the same way."""
    gap = " " if dialect == "classic" or (dialect is None and grammar.tokens == "words") else ""
    dialect = _known(dialect or "classic", "")
    plain = listed(grammar if dialect == "classic" else spell_words(grammar))
    names = rename(plain.alternatives, lambda name: re.sub(r"[^\w-]", "_", name) or "_")
    plain = map_symbols(plain, lambda s: NonTerminal(names[s.name]) if isinstance(s, NonTerminal) else s)
    lines = [f"# gramloom dialect: {dialect}"]
    if plain.tokens == "words":
        lines.append(mode_comment("#", "words"))
    for head, rules in plain.alternatives.items():
        options = [_write_option(replace(rule, head=names[head]), dialect, gap, plain) for rule in rules]
        lines.append(f"<{names[head]}> ::= {' | '.join(options)}".rstrip(" "))
    if dialect == "sge" and not python and any(escape in line for line in lines for escape in SGE_ESCAPES):
        message = "sge3 resolves its escapes for <, >, | and line ends only in a .pybnf file; give the file that ending"
        raise GramloomError(message, Place(grammar.source))
    if grammar.marks or any("{:" in line or "_div_" in line for line in lines):
        lines.insert(1, " ".join(["# gramloom marks:", *grammar.marks]))
    return "\n".join([*lines, ""])


def _write_option(rule: Rule, dialect: str, gap: str, grammar: Grammar) -> str:
    if dialect in ("classic", "ponyge2"):
        return gap.join(_quoted(symbol, dialect) for symbol in rule.body) or '""'
    option = "".join(_bare(symbol, dialect) for symbol in rule.body) or ("None" if dialect == "sge" else "")
    try:
        again = DialectReader(dialect, "", DataSizes()).rules(f"<{rule.head}> ::= {option}")
    except GramloomError:
        again = []
    if _reading(again) != _reading([rule]) or re.search("[\r\0\ud800-\udfff]", option):
        message = f"the {dialect} dialect has no quotes, so it cannot hold {_Shown().body(rule.body):.60}"
        raise GramloomError(f"{message}; use classic or ponyge2", grammar.place(rule))
    return option


def _quoted(symbol: Symbol, dialect: str) -> str:
    if not isinstance(symbol, Literal):
        return _Shown().symbol(symbol)
    # PonyGE2 ends a literal at any quote, finds rules inside literals, and garbles what is not ASCII.
    mark = "'" if '"' in symbol.text and "'" not in symbol.text else '"'
    text = escape(symbol.text).replace(mark, r"\x22").replace("::=", r"::\x3d")
    return mark + (text.encode("ascii", "backslashreplace").decode() if dialect == "ponyge2" else text) + mark


def _bare(symbol: Symbol, dialect: str) -> str:
    if not isinstance(symbol, Literal):
        return _Shown().symbol(symbol)
    escapes = {text: written for written, text in SGE_ESCAPES.items()}
    return (
        re.sub(r"[<>]=?|[|\n]", lambda found: escapes[found[0]], symbol.text)
        if dialect == "sge"
        else symbol.text
    )
