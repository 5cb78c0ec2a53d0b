"""ANTLR 4 grammars, combined or in two files, with their imports, as a grammar with a lexer."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gramloom.errors import GramloomError, Place
from gramloom.formats.grammars.antlr_syntax import (
    Alternative,
    AntlrFile,
    AnyTokenBut,
    Definition,
    parse_antlr,
)
from gramloom.formats.text import read_text
from gramloom.grammar.lexer_checks import undefined
from gramloom.grammar.model import (
    DEFAULT_MODE,
    EOF,
    Body,
    Grammar,
    Group,
    Lexer,
    Literal,
    NonTerminal,
    Repeat,
    Rule,
    Symbol,
    TokenRule,
    walk,
)
from gramloom.grammar.rewriting import Names, map_body, without_barren
from gramloom.grammar.symbols import choice
from gramloom.parsing.precedence import with_precedence
from gramloom.phrasing import listed

log = logging.getLogger(__name__)

WITHOUT_CODE = "no-code"  # the dialect that reads a grammar even if its code decides the language
# Calls by which a lexer's code changes which tokens there are.
_CHANGES_TOKENS = re.compile(
    r"\b(skip|more|(push_?|pop_?)?mode|set_?(type|channel|mode)|emit|next_?token|seek|consume)\s*\(|\b_(type|channel|mode)\b",
    re.IGNORECASE,
)
_MOST_NAMED = 5


def read_antlr(text: str, source: str, dialect: str | None) -> Grammar:
    main = parse_antlr(text, source)
    if main.kind == "lexer":
        raise GramloomError(
            "this is a lexer grammar; name the parser's file, which finds this one", Place(source)
        )
    files = _with_companions(main, source)
    _check_code(files, source, dialect == WITHOUT_CODE)
    definitions: dict[str, Definition] = {}
    for file in files:
        for definition in file.definitions:
            definitions.setdefault(definition.name, definition)  # a rule overrides those of later imports
    ignore_case = any(file.options.get("caseInsensitive") == "true" for file in files)
    tokens = _token_rules([each for each in definitions.values() if each.is_token], ignore_case)
    lexer = Lexer(tokens, ignore_case=ignore_case)
    rules = _parser_rules(definitions, lexer)
    if not rules:
        raise GramloomError("the grammar has no parser rules; add one", Place(source))
    start = next((rule.head for rule in rules if _ends_in_eof(rule.body)), rules[0].head)
    used = {symbol for rule in rules for symbol in walk(rule.body)}
    # The whole text is always parsed, so a rule that no other uses needs no EOF at its end.
    rules = [
        rule if NonTerminal(rule.head) in used else replace(rule, body=_without_last_eof(rule.body))
        for rule in rules
    ]
    if any(EOF in walk(rule.body) for rule in rules):
        lexer = replace(lexer, layout="eof")
    kept = without_barren(rules, lexer.token_names)
    _report_unmatched(used, {*lexer.token_names, *(rule.head for rule in kept), EOF.name}, source)
    # A keyword is one even if the rules that use it are gone.
    left = {symbol for rule in kept for symbol in walk(rule.body)}
    lexer = replace(lexer, reserved=tuple(sorted(s.text for s in used - left if isinstance(s, Literal))))
    return Grammar(kept, start, source=source, lexer=lexer)


def _with_companions(main: AntlrFile, source: str) -> list[AntlrFile]:
    """`main`, and the files beside it that it imports or takes its tokens from, depth first."""
    files, seen = [], {Path(source).stem}
    pending: list[AntlrFile | str] = [main]
    while pending:
        file = pending.pop()
        if isinstance(file, str):
            if file in seen:
                continue
            seen.add(file)
            path = Path(source).with_name(f"{Path(file).name}.g4")
            if not path.is_file():
                raise GramloomError(f"it needs {path.name}; put that file in the same folder", Place(source))
            file = parse_antlr(read_text(path), str(path))
        files.append(file)
        vocabulary = file.options.get("tokenVocab") if file.kind == "parser" else None
        pending += reversed([*file.imports, *filter(None, [vocabulary])])
    return files


def _check_code(files: list[AntlrFile], source: str, regardless: bool) -> None:
    deciding: list[tuple[str, Place]] = []
    for file in files:
        base = file.options.get("superClass") if file.kind == "lexer" else None
        if base:
            deciding.append((f"the lexer's base class {base}", Place(source)))
        for kind, text, place in file.code:
            in_lexer = kind == "lexer action" or (kind == "members" and file.kind != "parser")
            if kind == "predicate" or (in_lexer and _CHANGES_TOKENS.search(text)):
                deciding.append((f"the code {' '.join(text.split()):.50}", place))
    if deciding and not regardless:
        what, place = deciding[0]
        advice = f"to read the grammar without it, give --dialect {WITHOUT_CODE}"
        raise GramloomError(
            f"{what} takes part in deciding the language, and code is never run; {advice}", place
        )
    pieces = [code for file in files for code in file.code]
    if deciding:
        log.warning("%s: without %s, the language may differ from ANTLR's", deciding[0][1], deciding[0][0])
    elif pieces:
        log.info(
            "%s: the embedded code is left out, here and in %d more places", pieces[0].place, len(pieces) - 1
        )


def _token_rules(definitions: list[Definition], ignore_case: bool) -> tuple[TokenRule, ...]:
    used = {symbol for each in definitions for option in each.alternatives for symbol in walk(option.body)}
    names, parts = Names(each.name for each in definitions), dict[Symbol, Symbol]()
    rules: list[TokenRule] = []
    for definition in definitions:
        folded = definition.options.get("caseInsensitive", str(ignore_case)).lower() == "true"
        whole = TokenRule(definition.name, (), "fragment", ignore_case=folded, line=definition.place.line)
        whole = replace(whole, pattern=_pattern(list(definition.alternatives)))
        own = [whole] if definition.fragment else list(_with_commands(definition, whole))
        rules += own
        # Other patterns mean this rule by its name, not all the rules that give tokens of that type.
        if (
            NonTerminal(whole.name) in used
            and not definition.fragment
            and _is_retyped(whole.name, definitions)
        ):
            parts[NonTerminal(whole.name)] = NonTerminal(name := names.new(f"{whole.name}_TEXT"))
            rules.append(replace(whole, name=name))
    defined = {rule.name for rule in rules}
    for rule in rules:
        for symbol in walk(rule.pattern):
            if isinstance(symbol, NonTerminal) and symbol not in parts and symbol.name not in defined:
                raise undefined(symbol.name, defined, Place(definitions[0].place.source, rule.line))
    # A pattern may spell out surrogates, which are no characters here. `without_barren` drops those parts.
    bodies = [
        Rule(r.name, map_body(r.pattern, lambda s: parts.get(s, s)), line=at) for at, r in enumerate(rules)
    ]
    return tuple(replace(rules[body.line], pattern=body.body) for body in without_barren(bodies))


def _is_retyped(name: str, definitions: list[Definition]) -> bool:
    return any(
        command == "type" and name in (argument, definition.name)
        for definition in definitions
        for option in definition.alternatives
        for command, argument in option.commands
    )


def _pattern(options: list[Alternative]) -> Body:
    return options[0].body if len(options) == 1 else (Group(tuple(option.body for option in options)),)


def _with_commands(definition: Definition, whole: TokenRule) -> Iterator[TokenRule]:
    """A rule for the alternatives of each list of commands."""
    for commands in dict.fromkeys(option.commands for option in definition.alternatives):
        pattern = _pattern([option for option in definition.alternatives if option.commands == commands])
        rule = replace(whole, pattern=pattern, role="token", modes=(definition.mode,))
        for command, argument in commands:
            if command == "skip" or (command == "channel" and argument not in ("0", "DEFAULT_TOKEN_CHANNEL")):
                rule = replace(rule, role="skip")
            elif command == "more":
                rule = replace(rule, role="more")
            elif command == "type":
                rule = replace(rule, name=argument)
            elif command not in ("channel", "mode", "popMode", "pushMode"):
                raise GramloomError(f"ANTLR has no lexer command {command}; correct it", definition.place)
            if command in ("mode", "popMode"):
                rule = replace(rule, push=rule.push[:-1], pop=rule.pop + (not rule.push))
            if command in ("mode", "pushMode"):
                rule = replace(
                    rule, push=(*rule.push, DEFAULT_MODE if argument in ("DEFAULT_MODE", "0") else argument)
                )
        yield rule


def _parser_rules(definitions: dict[str, Definition], lexer: Lexer) -> list[Rule]:
    """A literal stands for the first token whose rule is just that literal, and otherwise is a token itself."""
    aliases: dict[Symbol, Symbol] = {}
    for definition in definitions.values():
        match definition.alternatives:
            case (Alternative((Literal() as literal,)),) if definition.is_token and not definition.fragment:
                aliases.setdefault(literal, NonTerminal(definition.name))
    rules: list[Rule] = []
    for name, definition in definitions.items():
        if not definition.is_token:
            bodies = (
                map_body(option.body, lambda s: aliases.get(s, s)) for option in definition.alternatives
            )
            own = [Rule(name, body, line=definition.place.line) for body in bodies]
            right = [number for number, option in enumerate(definition.alternatives, 1) if option.right]
            is_left_recursive = any(rule.body[:1] == (NonTerminal(name),) for rule in own)
            rules += with_precedence(own, name, right) if is_left_recursive else own
    tokens = dict.fromkeys(
        symbol for rule in rules for symbol in walk(rule.body) if isinstance(symbol, Literal)
    )
    every: list[Symbol] = [*tokens, *map(NonTerminal, sorted(lexer.token_names))]
    names, wildcards = Names(definitions), dict[frozenset[Symbol], NonTerminal]()

    def expand(symbol: Symbol) -> Symbol:
        if not isinstance(symbol, AnyTokenBut):
            return symbol
        left_out = frozenset(part for option in symbol.options for part in option)
        if left_out not in wildcards:
            wildcards[left_out] = NonTerminal(names.new("other_token" if left_out else "any_token"))
        return wildcards[left_out]

    for rule in rules:
        for symbol in walk(rule.body):
            if (
                isinstance(symbol, NonTerminal)
                and symbol.name[0].islower()
                and symbol.name not in definitions
            ):
                raise undefined(symbol.name, definitions, definitions[rule.head].place)
    rules = [replace(rule, body=map_body(rule.body, expand)) for rule in rules]
    return rules + [
        Rule(name.name, (kind,)) for out, name in wildcards.items() for kind in every if kind not in out
    ]


def _ends_in_eof(body: Body) -> bool:
    match body[-1:]:
        case (Group(options),):
            return all(map(_ends_in_eof, options))
    return body[-1:] in ((EOF,), (Repeat(EOF, 0, 1),))


def _without_last_eof(body: Body) -> Body:
    match body[-1:]:
        case (last,) if last == EOF or last == Repeat(EOF, 0, 1):
            return body[:-1]
        case (Group(options),) if (stripped := tuple(map(_without_last_eof, options))) != options:
            return (*body[:-1], choice(list(stripped)))
    return body


def _report_unmatched(used: set[Symbol], defined: set[str], source: str) -> None:
    names = sorted(
        symbol.name for symbol in used if isinstance(symbol, NonTerminal) and symbol.name not in defined
    )
    if names:
        message = "%s: no text matches %s, so the alternatives that need them are left out"
        log.info(message, source, listed(names, _MOST_NAMED))
