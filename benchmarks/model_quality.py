"""The estimators' defaults on rows that they have not seen, beside their peers. Times are CPU time on one core."""

import sys
import warnings

import numpy as np
from common import arguments, cpu_seconds, header, row
from formula_peers import operon, r2, size
from regression_problems import DEVELOPMENT, REPORTED
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gramloom.models.dataset import Dataset
from gramloom.sklearn import GrammarClassifier, GrammarRegressor, NetworkClassifier


def networks():
    header(
        "data", "NetworkClassifier", "logistic", "MLP", "hidden nodes", "links", "MLP's links", "longest fit"
    )
    for name in ("flame", "wdbc", "ionosphere", "sonar"):
        data, found = Dataset.load(options.data / "evolution" / f"{name}.csv"), []
        X, y = np.array(data.columns).T, data.answers().astype(str)
        for seed in range(3 if options.quick else 30):
            X1, X2, y1, y2 = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
            seconds, ours = timed(
                NetworkClassifier(members=options.members, random_state=seed, n_jobs=1), X1, y1
            )
            peers = LogisticRegression(), MLPClassifier(random_state=seed)
            scores = [make_pipeline(StandardScaler(), peer).fit(X1, y1).score(X2, y2) for peer in peers]
            found.append([ours.score(X2, y2), *scores, ours.model_.network.hidden, ours.model_.size, seconds])
        *scores, hidden, links, _ = np.mean(found, 0)
        sizes = f"{hidden:.1f}", f"{links:.0f}", f"{100 * (X.shape[1] + 1):,}"
        row(name, *(f"{score:.3f}" for score in scores), *sizes, f"{np.max(found, 0)[-1]:.1f} s")


def timed(estimator, X, y):
    return cpu_seconds(lambda: estimator.fit(X, y), 1)


def formulas():
    names, everything = ["gramloom", "pyoperon", "pyoperon, tuned"], []
    header("problem", *(f"{name}: R², size" for name in names), "seconds of each")
    for name, make in (DEVELOPMENT if options.development else REPORTED).items():
        found = []
        for seed in range(1 if options.quick else options.seeds):
            X, y, new, truth = make(seed)
            seconds, ours = timed(GrammarRegressor(random_state=seed, n_jobs=1), X, y)
            fits = [(ours.predict(new), ours.formula_, seconds)]
            fits += [operon(options.peers, X, y, new, seconds, seed, mode) for mode in ("default", "tuned")]
            found.append([(r2(truth, values), size(text), spent) for values, text, spent in fits])
        everything.append(found)
        show(name, np.median(found, 0))
    show("median", np.median(np.median(everything, 1), 0))
    row("lowest R² of any fit", *(f"{least:.3g}" for least in np.min(everything, (0, 1))[:, 0]), "")


def show(name, figures):
    row(
        name,
        *(f"{score:.4f}, {nodes:.0f}" for score, nodes, _ in figures),
        ", ".join(f"{s:.1f}" for s in figures[:, 2]),
    )


def default_fit():
    header("1,000 rows", "columns", "classes", "seconds")
    for columns, classes in [(10, 2), (100, 10)][: 1 if options.quick else 2]:
        numbers = make_friedman1(1000, columns, noise=1, random_state=0)
        labels = make_classification(1000, columns, n_informative=8, n_classes=classes, random_state=0)
        for kind, table in [
            (GrammarRegressor, numbers),
            (GrammarClassifier, labels),
            (NetworkClassifier, labels),
        ]:
            seconds = timed(kind(n_jobs=1), *table)[0]
            row(kind.__name__, columns, classes if table is labels else "", f"{seconds:.1f}")


PARTS = {part.__name__: part for part in (networks, formulas, default_fit)}
parser = arguments(__doc__, data=True)
parser.add_argument("--peers", default=sys.executable, help="a Python that has pyoperon")
parser.add_argument("--only", choices=PARTS)
parser.add_argument("--members", type=int, default=1, help="of each network")
parser.add_argument("--seeds", type=int, default=2, help="for each regression problem")
parser.add_argument(
    "--development", action="store_true", help="use the problems that defaults were chosen on"
)
options = parser.parse_args()
warnings.simplefilter("ignore")
for kind in (GrammarRegressor, NetworkClassifier):  # so that no figure includes compiling
    kind(generations=1).fit(np.eye(9), np.arange(9) % 2)
for name, part in PARTS.items():
    if options.only in (None, name):
        part()
