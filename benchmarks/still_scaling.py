"""How the cost of DiVS and STILL grows, and the cost of fitting many examples."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments, cpu_seconds, header, peak_megabytes, row

from gramloom.relational import cross_validate, fit, from_objects, load_data
from gramloom.relational.divs.table_view import TableView

MS = np.array([1, 2, 4], np.int16)


def trains(count, cars, seed=0):
    """Labelled by a heavy long car directly behind a closed one, with 5% of the labels flipped."""
    random = np.random.default_rng(seed)
    examples, scores = [], []
    for _ in range(count):
        parts = zip(
            random.integers(2, size=cars), random.integers(3, size=cars), random.random(cars).round(3)
        )
        train = [{"size": "sl"[size], "roof": "con"[roof], "weight": weight} for size, roof, weight in parts]
        examples.append({"car": train})
        behind = [b["weight"] for a, b in pairwise(train) if a["roof"] == "c" and b["size"] == "l"]
        scores.append(max(behind, default=0))
    limit = max(0, 1 - 4.2 / cars)
    return from_objects(examples, (np.array(scores) > limit) ^ (random.random(count) < 0.05))


def divs_seeds(examples, attributes):
    """Test 2,000 new rows against the hypotheses of 64 seeds."""
    random, classes = np.random.default_rng(0), np.arange(examples) % 2
    view = TableView(random.random((attributes, examples)), np.ones(attributes, bool), classes)
    queries = view.encode(random.random((attributes, 2000)))
    return lambda: view.failures(np.arange(64), queries, MS)


def still(eta, cars):
    data = trains(40, cars)
    return lambda: fit(data, eta=eta, views=["matchings"], jobs=1)


def wall_seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def predict_rows(training, rows):
    """Through the command, on a table of an ID, four numbers and a category, whose class is noisy."""
    rng, folder = np.random.default_rng(0), Path(tempfile.mkdtemp())
    for name, count in ("old", training), ("new", rows):
        numbers, towns = rng.normal(size=(count, 4)).round(3), rng.choice(["north", "south", "east"], count)
        score = numbers[:, 0] + numbers[:, 1] * numbers[:, 2] + (towns == "east") + rng.normal(size=count) / 2
        table = pd.DataFrame(numbers, columns=list("abcd")).assign(town=towns, label=score > 0.3)
        table.to_csv(folder / f"{name}.csv", index_label="id")
    fit(load_data(folder / "old.csv")).save(folder / "m.json")
    command = [sys.executable, "-m", "gramloom", "still", "predict", folder / "m.json", folder / "new.csv"]
    before = sum(os.times()[2:4])
    seconds = wall_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    row(training, rows, f"{seconds:.1f}", f"{sum(os.times()[2:4]) - before:.1f}")
    shutil.rmtree(folder)


def main():
    quick = arguments(__doc__).parse_args().quick
    header("cost of", "sizes", "CPU ms", "exponent between the last two")
    for name, sizes, work in [
        ("64 DiVS seeds, by examples", [500, 1000, 2000], lambda n: divs_seeds(n, 50)),
        ("64 DiVS seeds, by attributes", [50, 200, 800], lambda n: divs_seeds(500, n)),
        ("STILL, by eta", [1000, 4000, 16000], lambda n: still(n, 8)),
        ("STILL, by objects in an example", [15, 30, 60], lambda n: still(300, n)),
    ]:
        times = [cpu_seconds(work(size), 2)[0] for size in sizes]
        exponent = np.log(times[-1] / times[-2]) / np.log(sizes[-1] / sizes[-2])
        row(name, ", ".join(map(str, sizes)), ", ".join(f"{1000 * t:.0f}" for t in times), f"{exponent:.2f}")
    header(
        "examples of 30 objects", "fit, s", "fit, CPU s", "peak MB", "accuracy on new ones, % (95 at best)"
    )
    new = trains(1000, 30, seed=1)
    for count in [1000] if quick else [1000, 10_000]:
        data, began = trains(count, 30), time.perf_counter()
        seconds, model = cpu_seconds(lambda: fit(data), 1)  # noqa: B023
        wall, accuracy = time.perf_counter() - began, np.mean(np.array(model.predict(new)) == new.labels)
        row(count, f"{wall:.1f}", f"{seconds:.1f}", f"{peak_megabytes():.0f}", f"{100 * accuracy:.1f}")
    header("rows in training", "rows to predict", "s", "CPU s")
    for training in 300, 20_000:
        predict_rows(training, 20_000 if quick else 1_000_000)
    header("ten folds of", "one core, s", "two cores, s", "speed-up")
    data = trains(200 if quick else 600, 30)
    one, two = (wall_seconds(partial(cross_validate, data, jobs=jobs)) for jobs in (1, 2))
    row(f"{len(data)} examples", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}")


if __name__ == "__main__":
    main()
