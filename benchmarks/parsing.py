"""Recognition beside Lark and llguidance, sampling, and start-up. Needs the `peers` extra."""

import random
import subprocess
import sys
import time

import lark
import llguidance
from common import arguments, cpu_seconds, header, one_edit, row

import gramloom

GRAMMARS = {
    "unambiguous": """
start: sum
sum: sum "+" product | sum "-" product | product
product: product "*" atom | product "/" atom | atom
atom: "(" sum ")" | "x" | "y" | "1"
""",
    "ambiguous": """
start: e
e: e "+" e | e "-" e | e "*" e | e "/" e | "(" e ")" | "x" | "y" | "1"
""",
}


class ByteTokens:
    """The tokenizer that llguidance asks for: one token a byte."""

    eos_token_id, bos_token_id, special_token_ids = 256, None, (256,)
    tokens = (*(bytes([code]) for code in range(256)), b"<end>")

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


def llguidance_judge(text):
    tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(ByteTokens()))
    limits = llguidance.LLParserLimits(max_items_in_row=1 << 20, step_max_items=1 << 30)
    matcher = llguidance.LLMatcher(tokenizer, text, log_level=0, limits=limits)
    # validate_tokens is its quickest way to a verdict: it computes no masks and leaves the state alone.
    return lambda strings: [matcher.validate_tokens([*s.encode(), 256]) == len(s) + 1 for s in strings]


def lark_judge(text):
    parser = lark.Lark(text, parser="earley", lexer="basic", ambiguity="forest")

    def accepts(string):
        try:
            parser.parse(string)
        except lark.UnexpectedInput:
            return False
        return True

    return lambda strings: [accepts(string) for string in strings]


def recognition(count):
    header("grammar", "gramloom, µs a string", "llguidance", "Lark Earley", "times llguidance", "times Lark")
    rng = random.Random(0)
    for name, text in GRAMMARS.items():
        grammar = gramloom.read_grammar(text, "lark")
        strings = gramloom.sample(grammar, count, length=(20, 200))
        strings[::4] = ["".join(one_edit(string, "+*()x", rng)) for string in strings[::4]]
        judges = [gramloom.Parser(grammar).accepts_all, llguidance_judge(text), lark_judge(text)]
        runs = [
            cpu_seconds(lambda j=judge, s=strings: j(s), repeats) for judge, repeats in zip(judges, [5, 5, 1])
        ]
        assert runs[0][1] == runs[1][1] == runs[2][1], "the verdicts differ"
        ours, rust, python = (seconds / count * 1e6 for seconds, _ in runs)
        row(
            name,
            f"{ours:.1f}",
            f"{rust:.0f}",
            f"{python:,.0f}",
            f"{rust / ours:.1f}",
            f"{python / ours:,.0f}",
        )


def sampling(count):
    header("sampling", "mean tokens", "sentences a CPU second")
    weighted = gramloom.read_grammar('E ::= E [-+*/] T @3.1 | T\nT ::= [xy1] @4 | "(" E ")"')
    plain = gramloom.read_grammar(GRAMMARS["unambiguous"], "lark")
    for name, grammar, length in [("by weight", weighted, None), ("uniform by length", plain, (20, 40))]:
        seconds, found = cpu_seconds(lambda g=grammar, n=length: gramloom.sample(g, count, length=n))
        row(name, f"{sum(map(len, found)) / count:.0f}", f"{count / seconds:,.0f}")


def start_up():
    header("command", "seconds")
    for command in ["--help", "check examples/statements.gram examples/statements.txt"]:
        times = []
        for _ in range(5):
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "gramloom", *command.split()], capture_output=True, check=True
            )
            times.append(time.perf_counter() - began)
        row(f"`gramloom {command.split()[0]}`", f"{sorted(times)[2]:.2f}")


if __name__ == "__main__":
    quick = arguments(__doc__).parse_args().quick
    recognition(40 if quick else 200)
    sampling(20_000 if quick else 500_000)
    start_up()
