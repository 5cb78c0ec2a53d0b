"""The conventions of a lexer from the files alone, but for keywords: delimited tokens, words, operators, layout."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from gramloom.grammar.model import Lexer, Literal, NonTerminal, TokenRule
from gramloom.induction.lexing import usual
from gramloom.induction.lexing.conventions import NAME, NUMBER, Conventions, either, pattern
from gramloom.induction.passive.delimiters import (
    COMMENT,
    REGEX,
    STRING,
    Delimiter,
    find_delimiters,
    quoted,
    without_delimited,
)
from gramloom.induction.passive.vocabulary import LETTERS, masked

TEXT, KEY, ITEM, BLOCK, INLINE = "TEXT", "KEY", "ITEM", "TEXT_BLOCK", "INLINE_LIST"
PREFIXED, OPERATOR, DECLARATION = "PREFIXED_NAME", "OPERATOR", "DECLARATION"
TAG_MARKS = ("<", "</", ">", "/>")

_LETTER, _WORD = "A-Za-z_\xc0-\ud7ff", "A-Za-z0-9_\xc0-\ud7ff"
_NUMERAL = "[0-9][A-Za-z0-9_]*"
_OPERATOR_MARKS = r"-+*/<>=~!@#%^&|?"
_MAJORITY = 0.9  # a convention holds despite a few odd files or lines
_DEEPEST_TEXT = 24  # columns of indentation, as a pattern needs an alternative for each
_SECTION, _SETTING = re.compile(r"^\[[^\]\n]+\]\s*$", re.MULTILINE), re.compile(r"\s*[\w.\[\]@-]+ *=")
_LEAST_LISTED_OPERATORS = 4  # fewer may be wildcards, as in `select *, a`
_PREFIXES_DECLARED = 4  # in a sample


def find_conventions(texts: Sequence[str], check: Callable[[], None]) -> Conventions:
    if _has_tags(texts):
        return _markup(texts)
    if separator := _text_separator(texts):
        return _keys_and_text(texts, separator)
    delimiters = find_delimiters(texts, check)
    codes = [without_delimited(text, delimiters) for text in texts]
    code = "\n".join(codes)
    conventions = Conventions(spaces=" \t\r\n\f", words=_words(code), literals=_operators(code))
    conventions.delimited = [_rule(each, code) for each in delimiters]
    if any(each.name == REGEX for each in delimiters) and "return " in code:
        conventions.literals.add("return")  # it is no operand, so a slash after it begins a pattern
    _find_made_up_operators(conventions, code)
    _find_declared_prefixes(conventions, texts, codes)
    if _is_indented(codes):
        pairs = tuple(pair for pair in usual.BRACKETS if pair[0] in code)
        conventions.settings = replace(conventions.settings, layout="indentation", brackets=pairs)
    if "\\\n" in code or conventions.settings.layout == "indentation":
        conventions.delimited.append(TokenRule("JOIN", pattern(r"\\\n"), "skip", joins_lines=True))
    return conventions


def _rule(delimiter: Delimiter, code: str) -> TokenRule:
    regex = delimiter.regex
    if delimiter.name == STRING and delimiter.opener in usual.QUOTES:
        touching = set(re.findall(r'(?<![\w"])(\w+)""', code)).intersection(usual.STRING_PREFIXES)
        letters = "".join(sorted(set("bfruBFRU").union(*touching)))
        regex = f"[{letters}]{{0,2}}{regex}" if touching else regex
    # After an operand, a slash divides.
    operands = (NonTerminal(NAME), NonTerminal(NUMBER), Literal(")"), Literal("]"))
    return TokenRule(
        delimiter.name,
        pattern(regex),
        "skip" if delimiter.name == COMMENT else "token",
        not_after=operands if delimiter.name == REGEX else (),
    )


def _words(code: str) -> list[TokenRule]:
    """A hyphen is a letter where it seldom has a space on each side."""
    joining, apart = len(re.findall(r"[A-Za-z]-[A-Za-z]", code)), len(re.findall(r"[\w)] - [\w(]", code))
    hyphens = joining > 0 and joining >= _MAJORITY * (joining + apart)
    # Where many names have a dollar sign, it marks a kind of name and is a token of its own.
    dollar = (
        "$" if 0 < len(re.findall(r"\$[A-Za-z_]|\w\$", code)) < len(re.findall(r"\w+", code)) / 20 else ""
    )
    name = f"[{dollar}{_LETTER}][{dollar}{_WORD}]*"
    if hyphens:
        name = (
            f"-{{0,2}}{name}(-+[{_WORD}]+)*"
            if re.search(r"[\s{;(]-[A-Za-z-]", code)
            else f"{name}(-+[{_WORD}]+)*"
        )
    numerals = re.findall(r"(?<![\w.])\d\w*(?:\.\d\w*)?", code)
    exponent = "([eE][-+]?[0-9]+)?"
    number = rf"(0|[1-9][0-9]*)(\.[0-9]+)?{exponent}"
    is_program = "=" in code and ("(" in code or "{" in code)
    if is_program or not all(re.fullmatch(rf"{number}[eE]?", numeral) for numeral in numerals):
        fraction = rf"({_NUMERAL}|(?![.{_WORD}]))" if is_program and "(" in code else _NUMERAL
        number = rf"{_NUMERAL}(\.{fraction})?{exponent}"
    if is_program or re.search(r"(?<![\w.)\]])\.\d", code):
        number = rf"({number}|\.{_NUMERAL}{exponent})"
    if not re.search(r"(?<![eE])-(?!\.?\d)|[\w)\]](?<![eE])-", re.sub(name, "a", code)):
        number = "-?" + number
    return [TokenRule(NAME, pattern(name)), TokenRule(NUMBER, pattern(number))]


def _operators(code: str) -> set[str]:
    known = {text for group in usual.KIN for text in group if not text.isalpha()} | {"^^"}
    return set(re.findall("|".join(map(re.escape, sorted(known, key=len, reverse=True))), code))


def _find_made_up_operators(conventions: Conventions, code: str) -> None:
    """Where operators are listed as names are, users define their own."""
    if len(set(re.findall(rf"(?<=\s)[{_OPERATOR_MARKS}]+(?= *,)", code))) >= _LEAST_LISTED_OPERATORS:
        conventions.literals = {text for text in conventions.literals if text.strip(_OPERATOR_MARKS)} | {"="}
        conventions.words.append(
            TokenRule(OPERATOR, pattern(f"[{_OPERATOR_MARKS}]+"), sample=(Literal("+"),))
        )


def _find_declared_prefixes(conventions: Conventions, texts: Sequence[str], codes: Sequence[str]) -> None:
    """Where each file declares `a:` before it uses `a:b`, samples begin by declaring the few that they use."""
    used, declared, lines = Counter[str](), 0, dict[str, Counter[str]]()
    for text, code in zip(texts, codes):
        for prefix in set(re.findall(r"(?<![\w-])([A-Za-z][\w-]*:)[A-Za-z]", code)):
            used[prefix] += 1
            first = re.search(rf"^.*?(?<![\w-]){prefix}(.?).*$", text, re.MULTILINE)
            if first and first[1] == " " and first[0].split()[0] != prefix:
                declared += 1
                lines.setdefault(prefix, Counter())[first[0].strip()] += 1
    if not used or declared < _MAJORITY * used.total():
        return
    common = [prefix for prefix, _ in used.most_common() if prefix in lines][:_PREFIXES_DECLARED]
    sample = pattern(either(common) + LETTERS)
    unnamed = any(re.search(r"(?<!\S):", code) for code in codes)
    prefix = f"([{_LETTER}][-{_WORD}]*){'?' * unnamed}:"
    conventions.words.append(
        TokenRule(PREFIXED, pattern(rf"{prefix}[{_WORD}]([-.{_WORD}]*[-{_WORD}])?"), sample=sample)
    )
    conventions.words.append(TokenRule("PREFIX", pattern(prefix), sample=pattern(either(common))))
    declarations = (lines[prefix].most_common(1)[0][0].partition(prefix) for prefix in common)
    preamble = "".join(f"{keyword}{prefix}{masked(address)}\n" for keyword, prefix, address in declarations)
    conventions.settings = replace(conventions.settings, preamble=preamble)


def _is_indented(codes: Sequence[str]) -> bool:
    """Whether, outside brackets, one mark announces nearly every deeper line, and no word closes the block."""
    announcing, closing = Counter[str](), Counter[str]()
    for code in codes:
        code, count = code.replace("\\\n", " "), 1
        while count:
            code, count = re.subn(r"\([^()\[\]{}]*\)|\[[^()\[\]{}]*\]|\{[^()\[\]{}]*\}", "0", code)
        lines = [line.expandtabs().rstrip() for line in code.split("\n") if line.strip()]
        depths = [len(line) - len(line.lstrip()) for line in lines]
        for at in range(1, len(lines)):
            if depths[at] > depths[at - 1]:
                announcing[lines[at - 1][-1]] += 1
            elif depths[at] < depths[at - 1]:
                closing[lines[at].strip()] += 1
    mark, count = max(announcing.items(), key=lambda item: item[1], default=("a", 0))
    if count < max(3, len(codes) / 2, sum(code.count("{\n") for code in codes)):
        return False
    closed = max(closing.values(), default=0) > max(2, closing.total() / 2)
    return not mark.isalnum() and mark not in ',;"' and count >= _MAJORITY * announcing.total() and not closed


def _has_tags(texts: Sequence[str]) -> bool:
    def is_markup(text: str) -> bool:
        text = text.strip("\ufeff \t\r\n")
        return text[:1] == "<" and re.search(r"(</[\w:.-]+\s*|/|--)>$", text[-200:]) is not None

    return sum(map(is_markup, texts)) >= _MAJORITY * len(texts)


def _markup(texts: Sequence[str]) -> Conventions:
    whole = "".join(texts)
    name = f"[{_LETTER}][-.{_WORD}]*(:[{_LETTER}][-.{_WORD}]*)?"
    value = """("[^"<]*"|'[^'<]*')"""
    instruction = rf"<\?{name}([ \t\n]+{name}={value})*[ \t\n]*\?>"
    if len(re.findall(instruction, whole)) < whole.count("<?"):
        instruction = r"<\?.*?\?>"
    usual_instruction = '<?xml version="1.0"?>' if "<?xml " in whole else '<?abc a="b"?>'
    after = (Literal(">"), Literal("/>"), NonTerminal(TEXT))
    # An ampersand begins an entity, unless the examples have one that does not.
    entity = "&#?[A-Za-z0-9_.-]+;"
    bare = re.sub(rf"(?s){entity}|<!\[CDATA\[.*?\]\]>|<[^>]*>", "", re.sub("(?s)<!--.*?-->", "", whole))
    entity = "&" if "&" in bare else entity
    rules = [
        TokenRule(COMMENT, pattern("<!--.*?-->"), "skip"),
        TokenRule(DECLARATION, pattern(instruction), sample=(Literal(usual_instruction),)),
        TokenRule(
            "DOCTYPE",
            pattern(r"<![A-Za-z][^<>\[]*(\[[^\]]*\][ \t\n]*)?>"),
            sample=(Literal("<!DOCTYPE abc>"),),
        ),
        TokenRule(TEXT, pattern(r"<!\[CDATA\[.*?\]\]>"), after=after),
        TokenRule(
            TEXT, pattern(rf"[ \t\r\n]*([^<& \t\r\n]|{entity})([^<&]|{entity})*"), after=after, priority=1
        ),
        TokenRule(STRING, pattern(value)),
    ]
    return Conventions(delimited=rules, words=[TokenRule(NAME, pattern(name))], literals={*TAG_MARKS, "="})


def _text_separator(texts: Sequence[str]) -> str:
    """The mark after which most lines go on with free text, if there is one."""
    lines = [
        line for text in texts for line in text.split("\n") if line.strip() and line.lstrip()[0] not in "#;"
    ]
    has_sections = sum(_SECTION.search(text) is not None for text in texts) >= _MAJORITY * len(texts)
    if has_sections:
        lines = [line for line in lines if not _SECTION.match(line) and not _is_continuation(line)]
    for separator, start in (
        (":", r"\s*(?:- +(?:[\w.-]+:(?: |$))?|[\w.-]+:(?: |$))"),
        ("=", _SETTING.pattern),
    ):
        values = [line[found.end() :].strip() for line in lines if (found := re.match(start, line))]
        ended = sum(value.endswith((";", ",", "{")) for value in values)
        free = sum(re.match(r"[^\"'\[{(]*([A-Za-z] [A-Za-z]|/\w)", value) is not None for value in values)
        free += has_sections * sum(value[:1].isalpha() and value not in usual.CONSTANTS for value in values)
        is_free = free >= len(values) / 20 or (separator == ":" and any(line[0] in " -" for line in lines))
        if len(values) > len(lines) / 2 and ended < len(values) / 10 and is_free:
            return separator
    return ""


def _is_continuation(line: str) -> bool:
    return line[:1] in (" ", "\t") and line.strip()[:1] not in "#;" and not _SETTING.match(line)


def _keys_and_text(texts: Sequence[str], separator: str) -> Conventions:
    """Lines of a key and free text. With a colon they nest by indentation, and may be the items of a list."""
    if separator == "=":
        rules = [
            TokenRule(COMMENT, pattern(r"[#;][^\n]*"), "skip", not_after=(Literal("="),)),
            TokenRule(TEXT, pattern(r"[^ \t\n][^\n]*"), after=(Literal("="),), priority=1),
            TokenRule("SECTION", pattern(r"\[[^\]\n]+\]")),
            TokenRule(KEY, pattern(r"[^ \t\n=#;\[]([^=\n]*[^= \t\n])?")),
        ]
        if any(_is_continuation(line) for text in texts for line in text.split("\n")):
            rules.append(
                TokenRule(
                    "MORE_TEXT", pattern(r"(?<![^\n])[ \t]+[^ \t\n#;][^\n]*"), sample=pattern(" +" + LETTERS)
                )
            )
        return Conventions(delimited=rules, words=[], literals={"="}, settings=Lexer(layout="lines"))
    end = r"(?![^ \t\n])"
    inner = r"(:*[^ \t\n:]|[ \t]+(:+[^ \t\n:]|[^ \t\n:#]))*"
    plain = rf"""([^-: \t\n#"'\[{{|>]|[-:]+[^-: \t\n]){inner}"""
    inline = r"[\[{][^\[\]{}]*[\]}]"
    for _ in range(3):
        inline = rf"[\[{{]([^\[\]{{}}]|{inline})*[\]}}]"
    # The first line of a block sets the indentation that the others have at least.
    blocks = (rf" {{{n}}}[^ \n][^\n]*((\n[ \t]*)*\n {{{n}}}[^\n]*)*" for n in range(1, _DEEPEST_TEXT + 1))
    rules = [
        TokenRule(COMMENT, pattern(r"#[^\n]*"), "skip"),
        TokenRule("DIVIDER", pattern(rf"(?<![^\n])(---|\.\.\.){end}"), "skip"),
        # A sample's levels are four columns apart, and the keys of an item line up with the one after its dash.
        TokenRule(ITEM, pattern(rf"-([ \t]+|{end})"), sample=(Literal("-   "),)),
        TokenRule("SCALAR", pattern(plain)),
        TokenRule(STRING, pattern(quoted('"', lines=True).regex + "|('[^']*')+")),
        TokenRule(INLINE, pattern(inline)),
        TokenRule(
            BLOCK,
            pattern(rf"[|>][-+0-9]*[ \t]*(#[^\n]*)?(\n[ \t]*)*\n({'|'.join(blocks)})"),
            sample=pattern(rf"\|\n {{{_DEEPEST_TEXT}}}text"),
        ),
    ]
    settings = Lexer(layout="indentation", tight_after=(NonTerminal(ITEM),))
    return Conventions(delimited=rules, words=[], literals={":"}, settings=settings)
