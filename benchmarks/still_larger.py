"""`gramloom still` on rare classes and on larger graphs, beside scikit-learn's forest on the same folds.

--loans is a folder of the Berka bank's tables (PKDD 1999) as loan.csv, account.csv and so on. A loan of status B or
D is a default. --graphs is a TU folder such as NCI1.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments, header, row
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from gramloom.relational import cross_validate, load_data
from gramloom.relational.folds import stratified


def joined_by_hand(folder):
    """Each loan with its account, district and owner, and the totals of its account's orders and transactions."""
    tables = {path.stem: pd.read_csv(path, sep=";", na_values="?") for path in folder.glob("*.csv")}
    owners = tables["disp"].query("type == 'OWNER'").merge(tables["client"])[["account_id", "birth_number"]]
    loans = tables["loan"].merge(tables["account"], on="account_id", how="left").merge(owners, how="left")
    loans = loans.merge(
        tables["district"].drop(columns="A2"), left_on="district_id", right_on="A1", how="left"
    )
    loans["users"] = loans.account_id.map(tables["disp"].account_id.value_counts())
    for name, column in ("order", "amount"), ("trans", "amount"), ("trans", "balance"):
        totals = tables[name].groupby("account_id")[column].agg(["count", "min", "max", "sum", "mean"])
        loans = loans.join(totals.add_prefix(f"{name} {column} "), on="account_id")
    return pd.get_dummies(loans.drop(columns=["loan_id", "account_id", "status"])).to_numpy(float)


def measure(name, data, seed, folds, table=None, **settings):
    classes = np.unique(data.labels, return_inverse=True)[1]
    numbers, scores = np.zeros(len(classes), int), np.zeros(len(classes))
    for number, (train, test) in enumerate(stratified(classes, folds, seed)):
        numbers[test] = number
        if table is not None:
            forest = RandomForestClassifier(300, random_state=seed).fit(table[train], classes[train])
            scores[test] = forest.predict_proba(table[test])[:, 1]
    began = time.process_time()
    result = cross_validate(data, numbers, seed=seed, jobs=1, **settings)
    found = f"{result.confusion[0, 0]} of {result.confusion[0].sum()}"
    peer = "" if table is None else f"{roc_auc_score(classes, scores):.3f}"
    shares = (f"{share:.1%}" for share in (result.accuracy, result.balanced_accuracy))
    row(name, seed, *shares, found, f"{result.auc:.3f}", peer, f"{time.process_time() - began:.0f}")
    return result


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--loans", type=Path)
    parser.add_argument("--graphs", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    header("data", "seed", "accuracy", "balanced", "first class found", "AUC", "forest's AUC", "CPU s")
    if options.loans:
        data, table = load_data(options.loans, target="loan.status"), joined_by_hand(options.loans)
        data = replace(data, labels=["default" if label in "BD" else "paid" for label in data.labels])
        for seed in range(options.seeds):
            measure("loans", data, seed, 10, table)
        measure("loans, balanced", data, 0, 10, balanced=True)
    if options.graphs:
        measure(options.graphs.name, load_data(options.graphs), 0, 10)
