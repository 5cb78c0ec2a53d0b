"""Guess the category of an unseen word in the Parallel Meaning Bank, and see what levels 0-3 can derive.

A case is a sentence of 2 to 12 words, in lower case and without punctuation, with one word that training lacks.
The clues' weights are fitted on folds of train with --fit. Dev and test are only ever scored, pooled.
"""

from collections import Counter

import numpy as np
from common import arguments, header, row

from gramloom.categorial import CCGParser, Guesser, load_tagged, tagged_lexicon
from gramloom.categorial.core.category import bare
from gramloom.categorial.core.combinators import is_punctuation
from gramloom.categorial.learning.inference_rules import TOP_LEVEL, Inference
from gramloom.categorial.parsing.cky import Combiner
from gramloom.categorial.supertagging.guesser import WEIGHTS_ALONE

FOLDS = {"en": (8, 2), "de": (6, 6)}  # how many folds, and how many of them are held out in turn


def load(folder, language, *parts):
    sentences = [s for part in parts for s in load_tagged(folder / "categorial" / f"{language}.{part}.txt")]
    cleaned = [
        tuple(
            (word.lower(), c) for word, c in sentence if any(map(str.isalnum, word)) and not is_punctuation(c)
        )
        for sentence in sentences
    ]
    return [sentence for sentence in cleaned if sentence]


def cases(training, sentences):
    known = {word for sentence in training for word, _ in sentence}
    for sentence in sentences:
        unknown = [at for at, (word, _) in enumerate(sentence) if word not in known]
        if len(unknown) == 1 and 2 <= len(sentence) <= 12:
            yield [word for word, _ in sentence], unknown[0], sentence[unknown[0]][1]


def fit(folder):
    from scipy.optimize import minimize
    from scipy.special import logsumexp

    problems = {}
    for language, (folds, used) in FOLDS.items():
        sentences, problems[language] = load(folder, language, "train"), []
        for fold in range(used):
            training = [sentence for number, sentence in enumerate(sentences) if number % folds != fold]
            guesser = Guesser(tagged_lexicon(training), training)
            for words, at, gold in cases(training, sentences[fold::folds]):
                answer = guesser.inventory.index(gold) if gold in guesser.inventory else None
                problems[language].append((guesser.clues(words, at)[0], answer))
    pooled = [(clues, answer) for each in problems.values() for clues, answer in each if answer is not None]

    def loss(weights):
        total, slope = 0.0, np.zeros(len(weights))
        for clues, answer in pooled:
            scores = weights @ clues[: len(weights)]
            scores -= logsumexp(scores)
            total -= scores[answer]
            slope += clues[: len(weights)] @ np.exp(scores) - clues[: len(weights), answer]
        return total / len(pooled), slope / len(pooled)

    header("weights", "loss", *FOLDS)
    for count in len(WEIGHTS_ALONE), len(pooled[0][0]):
        found = minimize(loss, np.full(count, 0.3), jac=True, method="L-BFGS-B", tol=1e-5)
        right = [
            [np.argmax(found.x @ c[:count]) == answer for c, answer in each] for each in problems.values()
        ]
        row(
            tuple(found.x.round(2).tolist()),
            f"{found.fun:.3f}",
            *(f"{np.mean(r):.1%} of {len(r)}" for r in right),
        )


def score(folder, step):
    header("language", "words", "always N", "lexicon alone", "with tagged sentences", "in the first 3")
    for language in FOLDS:
        training = load(folder, language, "train")
        lexicon = tagged_lexicon(training)
        guessers, right = [Guesser(lexicon), Guesser(lexicon, training)], []
        for words, at, gold in list(cases(training, load(folder, language, "dev", "test")))[::step]:
            alone, tagged = (
                [guess.category for guess in each.guess(words, words[at])[:3]] for each in guessers
            )
            right.append([gold.text == "N", alone[0] is gold, tagged[0] is gold, gold in tagged])
        row(language, len(right), *(f"{share:.1%}" for share in np.mean(right, 0)))


def derivable(folder, step):
    """Each word in turn is hidden among its sentence's true categories. Features are ignored in the answer."""
    header(
        "language",
        "categories",
        "of level 3 or less",
        "derived at least once",
        "words",
        "derived",
        "gold parses",
    )
    for language in FOLDS:
        sentences = [
            sentence for sentence in load(folder, language, "dev", "test") if 2 <= len(sentence) <= 12
        ]
        lexicon = tagged_lexicon(sentences)
        combiner = Combiner(lexicon.rules.context_free())
        inference, derived, seen, parsed = Inference(combiner, most_atoms=10), Counter(), Counter(), 0
        for sentence in sentences[::step]:
            cells = [combiner.word([category]) for _, category in sentence]
            parsed += CCGParser(tagged_lexicon([sentence])).accepts([word for word, _ in sentence])
            for at, (_, gold) in enumerate(sentence):
                seen[gold] += 1
                derived[gold] += bare(gold) in map(bare, inference.candidates(cells, at, lexicon.goals))
        kinds = [sum(category.arity <= TOP_LEVEL for category in seen) / len(seen), len(+derived) / len(seen)]
        shares = [derived.total() / seen.total(), parsed / len(sentences[::step])]
        row(language, len(seen), *(f"{x:.1%}" for x in kinds), seen.total(), *(f"{x:.1%}" for x in shares))


if __name__ == "__main__":
    parser = arguments(__doc__, data=True)
    parser.add_argument("--fit", action="store_true", help="fit the weights on train, and score nothing")
    options = parser.parse_args()
    if options.fit:
        fit(options.data)
    else:
        score(options.data, 10 if options.quick else 1)
        derivable(options.data, 10 if options.quick else 1)
