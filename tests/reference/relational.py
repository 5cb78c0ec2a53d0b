"""DiVS and exhaustive STILL, written as they are defined, and small problems with a known concept."""

import random
from itertools import product


def selectors(seed, counter, numeric):
    """D(seed, counter) as a list of tests. None is a missing value."""
    found = []
    for n, (own, other) in enumerate(zip(seed, counter)):
        if own is None or other is None or own == other:
            continue
        if not numeric[n]:
            found.append(lambda row, n=n, own=own: row[n] == own)
        elif own > other:
            found.append(lambda row, n=n, other=other: row[n] is not None and row[n] > other)
        else:
            found.append(lambda row, n=n, other=other: row[n] is not None and row[n] < other)
    return found


def failures(seed, counters, numeric, row, m):
    """`counters` has, for each counter-example, its row under every matching."""
    return sum(
        any(sum(test(row) for test in selectors(seed, counter, numeric)) < m for counter in rows)
        for rows in counters
    )


def own_row(objects, links):
    """A seed's slots: its objects' colours and sizes, then each link and the difference of sizes along it."""
    return matched_row(objects, links, links, range(len(objects)))


def matched_row(objects, links, seed_links, matching):
    row = [value for n in matching for value in objects[n]]
    row += [(matching[a], matching[b]) in links for a, b in seed_links]
    return row + [objects[matching[a]][1] - objects[matching[b]][1] for a, b in seed_links]


def every_row(seed, example):
    """The example under every map from the seed's objects to its own."""
    matchings = product(range(len(example[0])), repeat=len(seed[0]))
    return [matched_row(*example, seed[1], matching) for matching in matchings]


def random_trains(count, concept, seed=0, cars=(3, 6)):
    """Trains as dictionaries, half of which meet the concept, and their labels."""
    rng, found = random.Random(seed), {True: [], False: []}
    while min(map(len, found.values())) < count // 2:
        train = [
            {
                "size": rng.choice(["long", "short"]),
                "roof": rng.choice(["closed", "open", "none"]),
                "shape": rng.choice(["box", "bucket", "drum", "tank"]),
                "weight": round(rng.uniform(1, 50), 1),
            }
            for _ in range(rng.randint(*cars))
        ]
        found[concept(train)].append({"car": train})
    pairs = zip(found[True], found[False])
    return [train for pair in pairs for train in pair][:count], ["yes", "no"] * (count // 2)


def long_behind_closed(cars):
    return any(a["roof"] == "closed" and b["size"] == "long" for a, b in zip(cars, cars[1:]))  # noqa: RUF007


def majority_votes(rows, labels, numeric, row, epsilon, m):
    """DiVS as in the source: the number of training rows of each class of which `row` is a neighbour."""
    votes = dict.fromkeys(sorted(set(labels)), 0)
    for seed, label in zip(rows, labels):
        counters = [[other] for other, own in zip(rows, labels) if own != label]
        votes[label] += failures(seed, counters, numeric, row, m) <= epsilon
    return list(votes.values())
