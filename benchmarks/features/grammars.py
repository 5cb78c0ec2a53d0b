"""Learning and using a context-free grammar, and the Omphalos kit."""

import json
from pathlib import Path

from common import one_edit
from format_samples import json_document

import gramloom
from features import peers
from features.case import Case
from features.inputs import language, write, write_lines
from gramloom import omphalos


def load(name="g.lark"):
    return gramloom.load_grammar(name)


def sentences(rng, count):
    return gramloom.sample(load(), count, seed=rng.randrange(10**6), length=(20, 100))


def learn(rng, scale):
    omphalos.make("tiny", seed=rng.randrange(10**6), positives=200 * scale).save("problem")
    return Case(
        "200 positives and as many negatives",
        "learn problem/train.txt -o g.gram",
        lambda: gramloom.learn(gramloom.load_samples("problem/train.txt")),
    )


def learn_with_oracle(rng, scale):
    gramloom.save_texts([json_document(rng) for _ in range(10 * scale)], "documents")
    write("oracle.py", "from json import loads")
    return Case(
        "10 JSON documents",
        "learn documents --oracle-python oracle.py:loads -o g.gram",
        lambda: gramloom.learn(gramloom.load_samples("documents"), oracle=json.loads),
    )


def check(rng, scale):
    grammar = write("g.lark", language(rng, 20))
    texts = sentences(rng, 10_000 * scale)
    texts[::4] = ["".join(one_edit(text, "a1(;", rng)) for text in texts[::4]]
    write_lines("texts.txt", texts)
    return Case(
        "10,000 strings",
        "check g.lark texts.txt --labels",
        lambda: gramloom.Parser(load()).accepts_all(gramloom.load_samples("texts.txt").texts),
        "llguidance",
        lambda _: peers.llguidance(grammar, texts),
    )


def parse(rng, scale):
    grammar = write("g.lark", language(rng, 20))
    text = write("text.txt", "".join(sentences(rng, 200 * scale)))
    return Case(
        f"{round(len(text), -3):,} characters",
        "parse g.lark --file text.txt",
        lambda: gramloom.Parser(load()).parse(text),
        "Lark LALR",
        lambda _: peers.lark(grammar, text),
    )


def sample(rng, scale):
    write("g.lark", language(rng, 20))
    count = 20_000 * scale
    return Case("20,000 sentences", f"sample g.lark -n {count}", lambda: gramloom.sample(load(), count))


def show(rng, scale):
    write("g.lark", language(rng, 50 * scale))
    return Case("50 rules", "show g.lark -o g.html", lambda: gramloom.grammar_page(load()))


def compare(rng, scale):
    grammar = write("g.lark", language(rng, 20 * scale))
    write("other.lark", grammar.replace("sum?", "sum"))
    return Case("20 rules", "compare g.lark other.lark", lambda: gramloom.compare(load(), load("other.lark")))


def convert(rng, scale):
    write("g.lark", language(rng, 50 * scale))
    return Case("50 rules", "convert g.lark -o g.gbnf", lambda: gramloom.save_grammar(load(), "g.gbnf"))


def make(rng, scale):
    seed, count = rng.randrange(10**6), 500 * scale
    return Case(
        "500 positives, 1,000 tests",
        f"omphalos make --preset medium --seed {seed} --positives {count} --test-size {2 * count} -o p --overwrite",
        lambda: omphalos.make("medium", seed=seed, positives=count, test_size=2 * count),
    )


def complexity(rng, scale):
    write("g.lark", language(rng, 10 * scale).replace("/[a-z]/", '"x"').replace("/[0-9]/", '"1"'))
    return Case("10 rules", "omphalos complexity g.lark", lambda: omphalos.complexity(load()))


def brute_force(rng, scale):
    """Runs of a, then of b, that are valid where they are equally long."""
    positives = ["a" * n + "b" * n for n in range(1, 6)]
    negatives = {"".join(one_edit(rng.choice(positives), "ab", rng)) for _ in range(20)}
    while len(negatives) < 50 * scale:
        negatives.add("".join(rng.choices("ab", k=rng.randint(1, 10))))
    negatives = sorted(negatives - set(positives))
    write_lines("positives.txt", positives)
    write_lines("negatives.txt", negatives)
    return Case(
        "50 negatives",
        "omphalos brute-force positives.txt --negative negatives.txt",
        lambda: omphalos.brute_force(positives, negatives),
    )


def score(rng, scale):
    files = Path("truth.txt"), Path("predicted.txt")
    for file in files:
        write_lines(file, rng.choices("01", k=20_000 * scale))
    return Case(
        "20,000 labels",
        "omphalos score truth.txt predicted.txt",
        lambda: omphalos.score(*map(omphalos.load_labels, files)),
    )
