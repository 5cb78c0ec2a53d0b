"""The tools that read our exports, each as a function from texts to verdicts, and grammars to try on them."""

import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import lark
import pytest
from reference.grammars import all_strings, random_grammar

from gramloom import Grammar, Parser, sample
from gramloom.grammar.model import CharClass, Literal, NonTerminal, Repeat, Rule
from gramloom.grammar.rewriting import map_symbols


def trial(seed):
    """A grammar whose literals overlap and whose last rules are like tokens, some texts, and their verdicts."""
    rng = random.Random(seed)
    tokens = []
    for head in "TUV":
        earlier = [NonTerminal(rule.head) for rule in tokens]
        for _ in range(rng.randint(1, 2)):
            leaves = [*map(Literal, ["a", "b", "c", "ab", "ca"]), CharClass.of_chars("ab"), *earlier]
            counts = [(0, 1), (0, None), (1, None), (2, 3), (2, None), (0, 11), *[None] * 6]
            parts = [(rng.choice(leaves), rng.choice(counts)) for _ in range(rng.randint(1, 3))]
            tokens.append(Rule(head, tuple(Repeat(leaf, *count) if count else leaf for leaf, count in parts)))

    def vary(symbol):
        others = [Literal("c"), Literal("ab"), Literal("bca"), *map(NonTerminal, "TUV")]
        return rng.choice(others) if isinstance(symbol, Literal) and rng.random() < 0.6 else symbol

    grammar = Grammar([*map_symbols(random_grammar(seed, ebnf=True), vary).rules, *tokens])
    texts = all_strings(3, "abc") + [
        text for text in sample(grammar, 30, seed=seed, weighted=True) if len(text) < 9
    ]
    texts = list(dict.fromkeys(texts + [text[:-1] + "c" for text in texts]))
    return grammar, texts, Parser(grammar).accepts_all(texts)


def lark_verdicts(path, texts, **settings):
    parser = lark.Lark(path.read_text("utf-8"), **settings)

    def accepts(text):
        try:
            parser.parse(text)
        except lark.LarkError:
            return False
        return True

    return list(map(accepts, texts))


class ByteTokens:
    eos_token_id, bos_token_id, special_token_ids = 256, None, (256,)
    tokens = (*(bytes([code]) for code in range(256)), b"<end>")

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


def llguidance_verdicts(path, texts):
    llguidance = pytest.importorskip("llguidance")
    tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(ByteTokens()))
    limits = llguidance.LLParserLimits(max_items_in_row=1 << 20, step_max_items=1 << 30)
    grammar = llguidance.grammar_from(path.suffix[1:], path.read_text("utf-8"))
    matcher = llguidance.LLMatcher(tokenizer, grammar, log_level=0, limits=limits)
    assert not matcher.is_error(), matcher.get_error()
    copies = [matcher.deep_copy() for _ in texts]
    return [
        copy.consume_tokens([*text.encode()]) and copy.is_accepting() for copy, text in zip(copies, texts)
    ]


def xgrammar_verdicts(path, texts):
    xgrammar = pytest.importorskip("xgrammar")
    compiled = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo([])).compile_grammar(path.read_text("utf-8"))
    matchers = [xgrammar.GrammarMatcher(compiled, terminate_without_stop_token=True) for _ in texts]
    return [matcher.accept_string(text) and matcher.is_terminated() for matcher, text in zip(matchers, texts)]


def antlr_verdicts(cases):
    """For each pair of a file and texts, ANTLR's number of complaints, a space, and its verdicts as digits."""
    jar = os.environ.get("ANTLR_JAR")
    if not (jar and shutil.which("java")):
        pytest.skip("ANTLR is absent; install Java 17, and set ANTLR_JAR to the path of its complete jar")
    for path, texts in cases:
        Path(f"{path}.hex").write_text("".join(f"{text.encode().hex()}\n" for text in texts))
    triples = [part for path, _ in cases for part in (path, "start", f"{path}.hex")]
    command = ["java", "-cp", jar, Path(__file__).with_name("Verdicts.java"), *triples]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def fuzzer_grammar(path):
    """A fuzzer's JSON, read by the rules that its documents give."""
    rules, table = [], json.loads(path.read_text())
    for head, bodies in table.items():
        for body in bodies:
            parts = re.split(r"(<[^<> ]*>)", body) if isinstance(body, str) else body
            named = [at % 2 if isinstance(body, str) else part in table for at, part in enumerate(parts)]
            rules.append(
                Rule(head, tuple((NonTerminal if n else Literal)(p) for p, n in zip(parts, named) if p))
            )
    return Grammar(rules, "<start>")


def left_recursive(plain):
    """The non-terminals that can derive themselves with nothing before them."""
    corners = set()
    for rule in plain.rules:
        for symbol in rule.body:
            if not isinstance(symbol, int):
                break
            corners.add((rule.head, symbol))
            if plain.shortest[symbol][0]:
                break
    while more := {(a, d) for a, b in corners for c, d in corners if b == c} - corners:
        corners |= more
    return {a for a, b in corners if a == b}
