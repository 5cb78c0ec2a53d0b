"""Cross-validated accuracy of `gramloom still` on public data, beside a random forest on the same folds."""

import random
import time
from dataclasses import replace

import numpy as np
from common import arguments, header, row
from sklearn.ensemble import RandomForestClassifier

from gramloom.relational import cross_validate, load_data
from gramloom.relational.clauses.coverage import Index
from gramloom.relational.data.examples import prepare
from gramloom.relational.folds import make_splits


def problems(folder):
    aleph = folder / "mutagenesis_aleph"
    everything = load_data(aleph / "mutagenesis.b", folds=aleph / "folds")
    kept = {name: everything.relations[name] for name in ("atm/5", "bond/4")}
    yield "mutagenesis 188, atoms and bonds", replace(everything, relations=kept)
    yield "mutagenesis 188, everything", everything
    yield "MUTAG", load_data(folder / "tu" / "MUTAG")
    yield "zendo1", load_data(folder / "popper" / "zendo1")
    yield "mutagenesis 42", load_data(aleph / "mutagenesis42.b")
    yield "trains1", load_data(folder / "popper" / "trains1")
    yield "carcinogenesis", load_data(folder / "carcinogenesis" / "train.b")
    yield "Alzheimer amine, whole drugs held out", load_data(folder / "popper" / "noisy-alzheimer_amine")
    yield "mutagenesis 188, shuffled labels", everything


def aggregates(examples):
    """Counts of each kind, link, flag and category, and each number's least, greatest, total and mean."""
    graphs, _, vocabulary = examples
    index, owners = Index(graphs), graphs.owners
    columns = [np.bincount(owners, graphs.kinds == kind) for kind in range(len(vocabulary.kinds))]
    for link in range(len(vocabulary.links)):
        columns.append(np.bincount(owners[graphs.links[0]], graphs.links[2] == link, len(graphs)))
    sides = (
        graphs.values[: len(vocabulary.head.arguments)] == 1 if vocabulary.network else [graphs.kinds >= 0]
    )
    for side in sides:
        for n, attribute in enumerate(vocabulary.attributes):
            if attribute.form == "number":
                columns += [index.reduce(function, n, side) for function in ("min", "max", "sum", "mean")]
            else:
                codes = range(len(attribute.categories)) if attribute.categories else [1]
                columns += [np.bincount(owners, side & (graphs.values[n] == code)) for code in codes]
    return np.array(columns).T


def forest_accuracy(data, seed):
    data, examples, _ = prepare(data, None)
    table, classes, right = aggregates(examples), examples.classes, 0
    for train, test in make_splits(data, classes, None, seed):
        forest = RandomForestClassifier(random_state=seed).fit(table[train], classes[train])
        right += (forest.predict(table[test]) == classes[test]).sum()
    return right / len(classes)


def main():
    parser = arguments(__doc__, data=True)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--view", action="append", help="use only this view")
    parser.add_argument("--paper", action="store_true", help="use the source's method")
    parser.add_argument("--only", action="append", help="run the problems whose names contain this")
    parser.add_argument("--no-forest", action="store_true")
    options = parser.parse_args()
    settings = {"views": options.view} if options.view else {"paper": options.paper}
    header("data", "largest class, %", "accuracy, %", "sd over seeds", "CPU s", "forest, %", "forest CPU s")
    for number, (name, data) in enumerate(problems(options.data / "relational")):
        if (options.quick and number > 3) or (
            options.only and not any(part in name for part in options.only)
        ):
            continue
        runs = []
        for seed in range(1 if options.quick else options.seeds):
            if "shuffled" in name:
                data = replace(data, labels=random.Random(seed).sample(data.labels, len(data)))
            began = time.process_time()
            result = cross_validate(data, seed=seed, jobs=1, **settings)
            between = time.process_time()
            forest = np.nan if options.no_forest else forest_accuracy(data, seed)
            runs.append((100 * result.accuracy, between - began, 100 * forest, time.process_time() - between))
        ours, seconds, forest, forest_seconds = np.array(runs).T
        figures = ours.mean(), ours.std(), np.median(seconds), forest.mean(), np.median(forest_seconds)
        row(name, *(f"{figure:.1f}" for figure in (100 * result.baseline, *figures)))


if __name__ == "__main__":
    main()
