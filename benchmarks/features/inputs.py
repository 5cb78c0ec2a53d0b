"""Inputs drawn at random, so that each seed gives ones that nothing was tuned to."""

import csv
import math
import string
from itertools import pairwise
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def write(name, text):
    Path(name).write_text(text)
    return text


def write_lines(name, lines):
    write(name, "".join(f"{line}\n" for line in lines))


def write_table(name, titles, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([titles, *rows])
    return Path(name).resolve()


def language(rng, statements):
    """A small programming language in Lark's notation. It is LALR(1), and no token starts another."""
    keywords = sorted({"".join(rng.choices(string.ascii_uppercase, k=5)) for _ in range(statements)})
    parts = ['"(" sum ")"', '"[" name ("," name)* "]"', '"<" sum? ">"', '":" name "=" sum "."']
    rules = ["start: statement+", "statement: " + " | ".join(word.lower() + "_" for word in keywords)]
    for word in keywords:
        end = rng.choices(['";"', '"{" statement+ "}"'], [5, 1])[0] if word != keywords[0] else '";"'
        rules.append(f'{word.lower()}_: "{word}" {" ".join(rng.choices(parts, k=rng.randint(1, 3)))} {end}')
    adding, multiplying = rng.sample("+-|^", 2), rng.sample("*/%&", 2)
    rules += [
        'sum: product (("{}" | "{}") product)?'.format(*adding),
        'product: atom | product "{}" name | atom "{}" name'.format(*multiplying),
        'atom: name | /[0-9]/+ | "!" atom | "(" sum ")"',
        "name: /[a-z]/+",
    ]
    return "\n".join(rules) + "\n"


def measurements(rng, rows, classes=False):
    """Four inputs, and a noisy law of three of them."""
    (p, q, r), weight, found = rng.sample(range(4), 3), rng.uniform(0.5, 3), []
    for _ in range(rows):
        x = [round(rng.uniform(-2, 2), 4) for _ in range(4)]
        y = round(x[p] * x[q] + weight * math.sin(x[r]) + rng.gauss(0, 0.1), 4)
        found.append([*x, int(y > 0) if classes else y])
    return write_table("table.csv", [*"abcd", "y"], found)


def trains(rng, count):
    """Tables in the folder `trains`. One goes east if a car of some size is behind one of some roof."""
    sizes, roofs, directions, cars = ["short", "long"], ["open", "flat", "peaked"], [], []
    size, roof = rng.choice(sizes), rng.choice(roofs)
    for train in range(count):
        own = [(rng.choice(sizes), rng.choice(roofs), rng.randrange(50)) for _ in range(rng.randint(3, 7))]
        east = any(front[1] == roof and back[0] == size for front, back in pairwise(own))
        directions.append([f"t{train}", "east" if east else "west"])
        for n, car in enumerate(own):
            cars.append([f"t{train}c{n}", f"t{train}", f"t{train}c{n - 1}" if n else "", *car])
    Path("trains").mkdir()
    write_table("trains/trains.csv", ["train", "direction"], directions)
    write_table("trains/cars.csv", ["car", "train", "behind", "size", "roof", "weight"], cars)
