"""How often a default fit finds a physical law, and how it does on real tables. Times are CPU time on one core.

A formula has recovered a law if, with its constants fitted again to rows without noise, it is exact on new rows and
none of its constants has had to vanish. pyoperon, tuned, gets the CPU time that our fit took, and 1 s at least.
"""

import ast
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import physical_laws
from common import arguments, cpu_seconds, header, row
from formula_peers import operon, r2, size
from scipy.optimize import least_squares
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

from gramloom import functions
from gramloom.sklearn import GrammarRegressor

ROWS, TEST_ROWS = 300, 1000
NAMES = vars(np) | {name: getattr(functions, name) for name in functions.__all__}
# Of Vincent Arel-Bundock's Rdatasets: each table's file, and its target.
TABLES = {
    "MASS/Boston": "medv",
    "datasets/airquality": "Ozone",
    "datasets/quakes": "stations",
    "car/Prestige": "prestige",
    "MASS/cpus": "perf",
    "Ecdat/Housing": "price",
    "MASS/birthwt": "bwt",
    "Ecdat/Computers": "price",
    "ggplot2/mpg": "hwy",
}
GIVEAWAYS = ("estperf", "low", "census")  # another model's estimate, a threshold on the target, and a code


def recovered(text, X, y):
    constants = []

    class Free(ast.NodeTransformer):
        def visit_Constant(self, node):
            constants.append(float(node.value))
            return ast.Name(f"c{len(constants) - 1}", ast.Load())

        def visit_BinOp(self, node):
            if isinstance(node.op, ast.Pow):  # an exponent is part of the shape
                return ast.BinOp(self.visit(node.left), node.op, node.right)
            return self.generic_visit(node)

        def visit_Call(self, node):
            if node.func.id == "ppow":
                return ast.Call(node.func, [self.visit(node.args[0]), node.args[1]], [])
            return self.generic_visit(node)

    code = compile(ast.fix_missing_locations(Free().visit(ast.parse(text, mode="eval"))), "formula", "eval")

    def residuals(values, rows):
        names = {f"c{n}": value for n, value in enumerate(values[2:])}
        names |= {name: column for n, column in enumerate(X[rows].T) for name in (f"x{n}", f"X{n + 1}")}
        errors = (values[0] * eval(code, NAMES, names) + values[1] - y[rows]) / y.std()
        return np.nan_to_num(errors, nan=1e9, posinf=1e9, neginf=1e9)

    start = np.array([1.0, 0.0, *constants])
    fitted = least_squares(
        residuals, start, args=[slice(ROWS)], method="lm", xtol=1e-15, ftol=1e-15, max_nfev=60 * len(start)
    ).x
    # A constant that is added to the whole may vanish, so that a peer that always adds one is not at fault.
    vanished = np.abs(fitted[2:]) < 1e-4 * np.abs(start[2:])
    return np.sqrt(
        np.mean(residuals(fitted, slice(ROWS, None)) ** 2)
    ) < 1e-7 and vanished.sum() <= text.startswith("(")


def fits(X, y, new, seed):
    """Ours and the peer's: the predictions for `new`, the formula and the seconds."""
    seconds, ours = cpu_seconds(lambda: GrammarRegressor(random_state=seed).fit(X, y), 1)
    found = [(ours.predict(new), ours.formula_, seconds)]
    return found + (
        [operon(options.peers, X, y, new, max(seconds, 1), seed, "tuned")] if options.peers else []
    )


def laws():
    problems = physical_laws.DEVELOPMENT if options.development else physical_laws.REPORTED
    names = options.problems or list(problems)[options.first :: options.every]
    for noise in options.noise:
        header(f"noise {noise}", "recovered, training R², test R², seconds, of each", "our formula")
        results = []
        for name in names:
            formula, ranges = problems[name]
            for seed in options.seeds:
                rng = np.random.default_rng(seed)
                X = rng.uniform(*np.array(list(ranges.values())).T, (ROWS + TEST_ROWS, len(ranges)))
                clean = eval(formula, NAMES, dict(zip(ranges, X.T)))
                y = clean + rng.normal(0, noise * clean[:ROWS].std(), len(clean))
                found = fits(X[:ROWS], y[:ROWS], X, seed)
                results.append(
                    [
                        (
                            recovered(text, X, clean),
                            r2(y[:ROWS], values[:ROWS]),
                            r2(y[ROWS:], values[ROWS:]),
                            seconds,
                        )
                        for values, text, seconds in found
                    ]
                )
                row(
                    name,
                    "; ".join("{:d}, {:.4f}, {:.4f}, {:.1f}".format(*each) for each in results[-1]),
                    found[0][1][:150],
                )
        for tool, (hits, training, test, seconds) in zip(
            ["gramloom", "pyoperon"], np.transpose(results, (1, 2, 0))
        ):
            times = f"{seconds.mean():.1f} s a fit, {seconds.max():.1f} at most"
            gaps = f"{(training - test > 0.05).sum()} fits lose over 0.05 of R² on new rows"
            print(f"{tool}: {hits.sum():.0f} of {len(hits)} recovered; {gaps}; {times}")


def tables(folder):
    header("table", "linear R²", "R² and size of each")
    loaded, results = {"diabetes": load_diabetes(return_X_y=True)}, []
    for name, target in TABLES.items():
        table = (
            pd.read_csv(folder / f"{name}.csv", index_col=0)
            .drop(columns=list(GIVEAWAYS), errors="ignore")
            .dropna()
        )
        inputs = table.drop(columns=target)
        inputs = inputs.drop(
            columns=[each for each in inputs.select_dtypes(exclude="number") if inputs[each].nunique() > 8]
        )
        loaded[name] = pd.get_dummies(inputs, drop_first=True).to_numpy(float), table[target].to_numpy(float)
    for name, table in loaded.items():
        found = []
        for seed in options.seeds:
            X, new, y, truth = train_test_split(*table, test_size=0.25, random_state=seed)
            scores = [
                value
                for values, text, _ in fits(X, y, new, seed)
                for value in (r2(truth, values), size(text))
            ]
            found.append([LinearRegression().fit(X, y).score(new, truth), *scores])
        results.append(np.mean(found, 0))
        row(name, f"{results[-1][0]:.3f}", ", ".join(f"{value:.3g}" for value in results[-1][1:]))
    row("median", *(f"{value:.3g}" for value in np.median(results, 0)))


parser = arguments(__doc__)
parser.add_argument("--peers", help="a Python that has pyoperon; without it, only gramloom is run")
parser.add_argument(
    "--tables", type=Path, help="fit real tables, from the folder csv of Rdatasets, and not laws"
)
parser.add_argument("--development", action="store_true", help="use the laws that defaults were chosen on")
parser.add_argument("--problems", nargs="+", help="only these laws")
parser.add_argument("--every", type=int, default=1, help="only every nth law")
parser.add_argument("--first", type=int, default=0, help="and from this one on")
parser.add_argument(
    "--noise", type=float, nargs="+", default=[0, 0.01], help="as a share of the target's deviation"
)
parser.add_argument("--seeds", type=int, nargs="+", default=[0])
options = parser.parse_args()
options.every *= 10 if options.quick else 1
warnings.simplefilter("ignore")
GrammarRegressor(generations=1).fit(np.eye(9), np.arange(9) ** 2)  # so that no figure includes compiling
tables(options.tables) if options.tables else laws()
