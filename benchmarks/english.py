"""An English-like grammar with 1,000 words and agreement, and how learning grows with ten times the strings."""

import random
from concurrent.futures import ProcessPoolExecutor
from itertools import product

from common import arguments, header, peak_megabytes, row

import gramloom

SYNTAX = """
%tokens words
sentence ::= clause @12 | clause conjunction clause
clause ::= np_one vp_one | np_many vp_many
np_one ::= determiner_one nominal_one @6 | name @2 | "she" @0.5 | "he" @0.5
np_many ::= determiner_many nominal_many @5 | nominal_many @2 | "they"
nominal_one ::= noun @10 | adjective nominal_one @4 | noun modifier @2 | noun "that" vp_one
nominal_many ::= nouns @10 | adjective nominal_many @4 | nouns modifier @2 | nouns "that" vp_many
object ::= determiner_one nominal_one @4 | determiner_many nominal_many @3 | name @2 | "her" | "him" | "them"
modifier ::= preposition object
vp_one ::= sleeps @2 | sleeps adverb | sees object @4 | says "that" clause | "is" adjective | modal bare
vp_many ::= bare @7 | "are" adjective | modal bare
bare ::= sleep @2 | sleep adverb | see object @4 | say "that" clause
determiner_one ::= "the" @4 | "a" @3 | "this" | "every"
determiner_many ::= "the" @4 | "some" @2 | "these" | "many"
preposition ::= "in" | "on" | "with" | "near" | "under" | "behind"
conjunction ::= "and" @3 | "but" | "because"
modal ::= "can" | "will" | "must"
"""
# Open classes, their sizes, and the endings that each stem takes. With the 28 words above they make 1,000.
OPEN = [
    (200, {"noun": "", "nouns": "s"}),
    (90, {"see": "", "sees": "s"}),
    (60, {"sleep": "", "sleeps": "s"}),
    (10, {"say": "", "says": "s"}),
    (150, {"adjective": "y"}),
    (50, {"adverb": "ly"}),
    (52, {"name": "a"}),
]


def english(seed):
    """Stems are made up. Within a class their frequencies fall off as in real text."""
    onsets, codas = "b d f g k l m n p r t v bl dr gl pr st", "b ck d g lp m mp nd nt p rk t"
    stems = ["".join(parts) for parts in product(onsets.split(), "aeiou", codas.split())]
    random.Random(seed).shuffle(stems)
    lines = [SYNTAX]
    for size, endings in OPEN:
        chosen = [stems.pop() for _ in range(size)]
        for head, ending in endings.items():
            lines += [f'{head} ::= "{stem}{ending}" @{1 / (rank + 5)}' for rank, stem in enumerate(chosen)]
    return gramloom.read_grammar("\n".join(lines))


def near_misses(grammar, sentences, seed):
    """Invalid sentences: half have one word in its other number, and half have any one edit."""
    rng, parser = random.Random(seed), gramloom.Parser(grammar)
    flipped = []
    for words in map(str.split, sentences * 4):
        at = rng.randrange(len(words))
        words[at] = words[at].removesuffix("s") if words[at].endswith("s") else words[at] + "s"
        flipped.append(" ".join(words))
    vocabulary = {word for sentence in sentences for word in sentence.split()}
    flipped = [text for text in flipped if vocabulary.issuperset(text.split()) and not parser.accepts(text)]
    return flipped[: len(sentences) // 2] + gramloom.near_misses(grammar, len(sentences) // 2, seed)


def measure(size, seed):
    target = english(seed)
    result = gramloom.learn(gramloom.sample(target, size, seed, weighted=True), tokens="words")
    valid = gramloom.sample(target, 2_000, seed + 1, weighted=True)
    invalid, parser = near_misses(target, valid, seed), gramloom.Parser(result.grammar)
    accepted, wrongly = (sum(parser.accepts_all(texts)) for texts in (valid, invalid))
    accuracy = (accepted + len(invalid) - wrongly) / (len(valid) + len(invalid))
    errors = f"{len(valid) - accepted} of {len(valid):,}", f"{wrongly} of {len(invalid):,}"
    return f"{size:,}", f"{accuracy:.2%}", *errors, f"{result.seconds:.0f}", f"{peak_megabytes():.0f}"


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    header("sentences", "accuracy", "valid rejected", "near misses accepted", "seconds", "MB")
    for size in [10_000] if options.quick else [10_000, 100_000]:
        with ProcessPoolExecutor(1) as pool:  # a process each, for its own peak memory
            row(*pool.submit(measure, size, options.seed).result())
