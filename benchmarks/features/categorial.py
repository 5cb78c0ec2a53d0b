"""The CCG parser, learner, sampler and guesser."""

from features import peers
from features.case import Case
from features.inputs import EXAMPLES, write, write_lines
from gramloom import categorial as ccg


def load(name="english.ccg"):
    return ccg.load_lexicon(name)


def sentences(rng, count, **settings):
    write("english.ccg", (EXAMPLES / "ccg" / "english.ccg").read_text())
    return ccg.sample(load(), count, rng.randrange(10**6), **settings)


def parse(rng, scale):
    (text,) = sentences(rng, 1, length=8 * scale)
    lexicon = load()  # outside the timing, as it is for NLTK
    return Case(
        "8 words",
        f"ccg parse english.ccg '{text}' --rules all",
        lambda: ccg.CCGParser(lexicon, "all").parse(text).best,
        "NLTK",
        lambda _: peers.nltk(lexicon, text.split()),
    )


def learn(rng, scale):
    corpus = sentences(rng, 500 * scale)
    write_lines("corpus.txt", corpus)
    write("nouns.ccg", (EXAMPLES / "ccg" / "nouns.ccg").read_text())
    return Case(
        "500 sentences",
        "ccg learn corpus.txt --lexicon nouns.ccg -o learned.ccg",
        lambda: ccg.learn(corpus, load("nouns.ccg")),
    )


def sample(rng, scale):
    count = 10_000 * scale
    sentences(rng, 1)
    return Case("10,000 sentences", f"ccg sample english.ccg -n {count}", lambda: ccg.sample(load(), count))


def guess(rng, scale):
    words = sentences(rng, 1, length=4 * scale)[0].split()
    words[rng.randrange(len(words))] = "blick"
    text = " ".join(words)
    return Case("4 words", f"ccg guess english.ccg '{text}'", lambda: ccg.Guesser(load()).guess(text))
