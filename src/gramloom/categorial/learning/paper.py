"""The learner of Yao, Ma, Duarte and Çöltekin (2009): one sentence at a time, and the simplest category."""

from gramloom.categorial.core.category import Category, bare
from gramloom.categorial.core.lexicon import Lexicon
from gramloom.categorial.io.corpus import Example
from gramloom.categorial.learning.inference_rules import Inference, breaks_right_combining
from gramloom.categorial.parsing.cky import Combiner
from gramloom.runtime.budget import Budget


def learn_as_published(examples: list[Example], known: Lexicon, budget: Budget) -> dict[str, set[Category]]:
    """The learned categories of each word. On Ctrl-C, those so far."""
    learned: dict[str, set[Category]] = {}
    try:
        _learn(examples, known, budget, learned)
    except KeyboardInterrupt:
        budget.interrupted = True
    return learned


def _learn(
    examples: list[Example], known: Lexicon, budget: Budget, learned: dict[str, set[Category]]
) -> None:
    """Short sentences go first, and those with several unknown words wait for a later pass."""
    combiner = Combiner(known.rules.context_free())
    inference = Inference(combiner, paper=True)
    waiting = sorted(dict.fromkeys(examples), key=lambda example: len(example.words))
    while True:
        deferred = []
        for example in waiting:
            if budget.spent:
                return
            words, goals = example.words, example.goals or known.goals
            cells = [combiner.word(learned.get(word) or known.categories(word)) for word in words]
            unknown = [at for at, cell in enumerate(cells) if not cell.states]
            if len(unknown) > 1:
                deferred.append(example)
            elif unknown or not combiner.accepts(cells, goals):
                # With no unknown word, a word that was learned earlier must have a second category.
                places = unknown or [at for at, word in enumerate(words) if word in learned]
                found = [(c, words[at]) for at in places for c in inference.candidates(cells, at, goals)]
                if chosen := _select(found, learned):
                    learned.setdefault(chosen[1], set()).add(chosen[0])
                else:
                    deferred.append(example)
        if len(deferred) == len(waiting):
            return
        waiting = deferred


def _select(
    found: list[tuple[Category, str]], learned: dict[str, set[Category]]
) -> tuple[Category, str] | None:
    """The output selector: the right combining rule, then the preference for simple categories.

    Features aside, the simplest is one that has been learned already, then one of the lowest order, then the shortest.
    """
    shapes = {bare(category) for own in learned.values() for category in own}

    def complexity(choice: tuple[Category, str]) -> tuple:
        shape = bare(choice[0])
        return shape not in shapes, _order(shape), shape.size, shape.arity, choice

    return min((each for each in found if not breaks_right_combining(each[0])), key=complexity, default=None)


def _order(category: Category) -> int:
    """How deeply its arguments are functors themselves. A modifier is of the order of what it modifies."""
    if not category.slash:
        return 0
    if category.is_modifier or not category.argument.slash:
        return _order(category.result)
    return max(_order(category.result), _order(category.argument) + 1)
