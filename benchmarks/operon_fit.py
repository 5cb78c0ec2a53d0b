"""Fits pyoperon to the problem in a .npz file for some CPU seconds, and prints JSON. See evolution_peers.py."""

import json
import sys
import time

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

SYMBOLS = "add,sub,mul,div,square,sqrtabs,exp,logabs,sin,cos,tanh,constant,variable"
# Its defaults fit no constants. With these it fits them, keeps a front, and picks by description length.
TUNED = {"optimizer_iterations": 5, "objectives": ["r2", "length"], "population_size": 500, "pool_size": 500}


def fit(data, evaluations, settings):
    model = SymbolicRegressor(
        SYMBOLS,
        generations=10**6,
        max_evaluations=int(evaluations),
        n_threads=1,
        random_state=seed,
        **settings,
    )
    began = time.process_time()
    model.fit(np.asfortranarray(data["X"]), data["y"])
    return model, time.process_time() - began


data, seconds, seed = np.load(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3])
settings = {}
if sys.argv[4] == "tuned":  # description length needs the noise, which a forest's out-of-bag error estimates
    settings = TUNED | {"uncertainty": [float(data["noise"])]}
# It stops by wall time or by evaluations, so a short trial finds the evaluations that take the CPU time.
evaluations, spent = 50_000, 0
while spent < 0.95 * seconds:
    model, spent = fit(data, evaluations, settings)
    evaluations *= (1.15 * seconds / spent) ** 0.87  # later generations cost more
text = model.get_model_string(model.model_, 6).replace("^", "**")
print(json.dumps({"seconds": spent, "formula": text, "predictions": model.predict(data["new"]).tolist()}))
