"""The grammar that users get: named rules with weights, and the lexer less what no rule uses."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import median

from gramloom.errors import GramloomError
from gramloom.grammar.model import Body, Grammar, Lexer, Literal, NonTerminal, Rule, Symbol, TokenKind, walk
from gramloom.induction.active.hypothesis import Hypothesis
from gramloom.induction.bounded import bounded_parser
from gramloom.induction.consistency import LISTED
from gramloom.induction.decomposition.tokenised import TAG, Tokenised
from gramloom.induction.output.algebra import rewrite, size
from gramloom.induction.output.language_names import Namer
from gramloom.induction.output.rules import Rules
from gramloom.induction.output.simplification import reachable
from gramloom.parsing.sampling import sample

_CHARACTERS_WEIGHED = 200_000
_SMOOTHING = 0.5  # uses that each alternative is given beforehand
_USUAL_LENGTH = 600  # characters that nine samples in ten stay within
_DAMPING, _MOST_DAMPINGS = 0.8, 12
_TIGHT_BEFORE, _TIGHT_AFTER = ",;)]", "(["


def export(
    hypothesis: Hypothesis,
    tokenised: Tokenised,
    texts: Sequence[str],
    given: Grammar | None,
) -> Grammar:
    """The weights are those of `texts`. One that the hypothesis misses is spelled out, and never sampled."""
    hypothesis.trim()
    found = _named_rules(hypothesis, given) if hypothesis.root.start.edges else []
    sentences = tokenised.sentences
    missed = [sentences[text] for text in texts if not hypothesis.accepts(sentences[text])]
    if missed:
        symbols = hypothesis.alphabet.symbols
        spelled = (
            Rule(LISTED, tuple(symbols[ord(token)] for token in each), 0) for each in dict.fromkeys(missed)
        )
        listing = (
            [Rule(LISTED, (NonTerminal(found[0].head),)), *spelled]
            if found
            else [replace(r, weight=1) for r in spelled]
        )
    else:
        listing = []
    lexer = trimmed_lexer(tokenised, [*listing, *found])
    if found:
        marked = [tokenised.marked.get(text, text) for text in texts]
        found = list(_weighed(Grammar(tuple(found), lexer=lexer), marked).rules)
    return Grammar((*listing, *found), lexer=lexer)


def _named_rules(hypothesis: Hypothesis, given: Grammar | None) -> list[Rule]:
    kept = {
        name: [rule.body for rule in rules] for name, rules in (given.alternatives if given else {}).items()
    }
    rules = Rules(hypothesis, kept)
    names = Namer(hypothesis, rules).names(kept)
    unused = {(rule.head, rule.body) for rule in (given.rules if given else ()) if not rule.weight}

    def renamed(symbol: Symbol) -> Body:
        return (
            NonTerminal(names.get(symbol.name, symbol.name)) if isinstance(symbol, NonTerminal) else symbol,
        )

    definitions = rules.definitions
    start = next((module for module in hypothesis.modules if given and module.name == given.start), None)
    if start and not (start.is_edited or hypothesis.root.is_edited):
        definitions = reachable({start.name: definitions[start.name]} | definitions)
    return [
        Rule(
            names[name],
            rewrite(body, renamed),
            float((name, body) not in rules.lenient | unused or len(bodies) == 1),
        )
        for name, bodies in definitions.items()
        for body in bodies
    ]


def trimmed_lexer(tokenised: Tokenised, rules: Sequence[Rule]) -> Lexer:
    lexer, conventions = tokenised.scanner.lexer, tokenised.conventions
    used = {symbol for rule in rules for symbol in walk(rule.body)}
    kept = [rule for rule in lexer.rules if rule.role != "token" or NonTerminal(rule.name) in used]
    named = any(rule.name == "NAME" for rule in kept)
    unused = sorted(text for text in conventions.literals - set(lexer.soft) if Literal(text) not in used)
    reserved = [text for text in unused if text in conventions.openers or (named and text.isidentifier())]
    gone = {NonTerminal(rule.name) for rule in lexer.rules if rule not in kept} | {
        Literal(text) for text in unused
    }

    def present(kinds: Sequence[TokenKind]) -> tuple[TokenKind, ...]:
        return tuple(dict.fromkeys(kind for kind in kinds if kind not in gone))

    def literals(marks: str) -> list[TokenKind]:
        return [Literal(mark) for mark in marks if Literal(mark) in used]

    tagged = (
        rule.head for rule in rules if sum(symbol == NonTerminal(TAG) for symbol in walk(rule.body)) > 1
    )
    return replace(
        lexer,
        rules=tuple(
            replace(rule, after=present(rule.after) or rule.after, not_after=present(rule.not_after))
            for rule in kept
        ),
        reserved=tuple(reserved),
        soft=tuple(text for text in lexer.soft if Literal(text) in used),
        tight_before=present([*lexer.tight_before, *literals(_TIGHT_BEFORE)]),
        tight_after=present([*lexer.tight_after, *literals(_TIGHT_AFTER)]),
        same=tuple((head, TAG) for head in dict.fromkeys(tagged)),
    )


def _weighed(grammar: Grammar, texts: Sequence[str]) -> Grammar:
    """By how often the texts use each alternative, and then against long alternatives until samples are short."""
    parser, uses, room = bounded_parser(grammar, texts), Counter[int](), _CHARACTERS_WEIGHED
    for text in sorted(texts, key=len):
        if (room := room - len(text)) < 0 and uses:
            break
        with suppress(GramloomError):
            uses.update(parser.derivation(text))
    # The plain form keeps the user's rules first, and in their order.
    rules = [
        replace(rule, weight=rule.weight * (uses[at] + _SMOOTHING)) for at, rule in enumerate(grammar.rules)
    ]
    for _ in range(_MOST_DAMPINGS):
        grammar = replace(grammar, rules=normalised(rules))
        lengths = sorted(map(len, sample(grammar, 100, weighted=True)))
        if median(lengths[-20:]) <= _USUAL_LENGTH:
            break
        rules = [replace(rule, weight=rule.weight * _DAMPING ** size(rule.body)) for rule in rules]
    return grammar


def normalised(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    """With the commonest alternative of each rule first."""
    totals, order = Counter[str](), dict[str, int]()
    for rule in rules:
        totals[rule.head] += rule.weight  # type: ignore[assignment]
        order.setdefault(rule.head, len(order))
    shares = (replace(rule, weight=float(f"{rule.weight / (totals[rule.head] or 1):.3g}")) for rule in rules)
    return tuple(sorted(shares, key=lambda rule: (order[rule.head], -rule.weight)))
