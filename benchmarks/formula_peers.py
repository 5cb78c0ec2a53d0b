"""Runs pyoperon, and measures formulas alike whoever made them."""

import ast
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor


def size(text):
    """Operations, columns and constants. Signs of numbers, factors of 1 and the abs that protects are free."""
    total = 0
    for node in ast.walk(ast.parse(text, mode="eval").body):
        match node:
            case ast.Call(ast.Name(name)):
                total -= name == "abs"  # otherwise the name stands for the call
            case ast.BinOp(ast.Constant(1), ast.Mult()) | ast.UnaryOp(operand=ast.Constant()):
                total -= isinstance(node, ast.BinOp)
            case ast.expr():
                total += 1
    return total


def operon(python, X, y, new, seconds, seed, mode):
    forest = RandomForestRegressor(50, oob_score=True, random_state=0).fit(X, y)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/data.npz", X=X, y=y, new=new, noise=np.std(forest.oob_prediction_ - y))
        script = Path(__file__).with_name("operon_fit.py")
        line = [python, script, f"{folder}/data.npz", str(seconds), str(seed), mode]
        found = json.loads(subprocess.run(line, capture_output=True, check=True).stdout)
    return np.array(found["predictions"]), found["formula"], found["seconds"]


def r2(truth, values):
    return np.nan_to_num(1 - np.mean((truth - values) ** 2) / truth.var(), nan=-np.inf)
