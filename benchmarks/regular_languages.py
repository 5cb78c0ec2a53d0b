"""Regular languages from labelled strings, beside AALpy's RPNI and EDSM: Tomita, FLaRe and random automata.

The folder holds `tomita/`, with the files of Grammar/NewTestSets/TomitaNew in ounold/pyGCS, and `flare/`, a copy of
rycolab/flare. The random automata follow Abbadingo One (Lang, Pearlmutter and Price 1998) at its densest.
"""

import logging
import math
import random
import signal
import time

from common import arguments, header, row

import gramloom

FLARE = (
    "even-pairs",
    "repeat-01",
    "parity",
    "cycle-navigation",
    "modular-arithmetic-simple",
    "dyck-2-3",
    "first",
)
# Training strings. The last is Abbadingo's, and the others are in proportion.
DENSEST = {16: 700, 32: 1_800, 64: 4_456}
TESTS = 1_800
PEER_SECONDS = 20  # of CPU time; RPNI mostly takes under 3, and minutes once it has made a wrong merge


def tomita(options):
    def labelled(path):
        lines = (line.split() for line in path.read_text().splitlines())
        return [(tuple(f[2:]), f[0] == "1") for f in lines if f and f[0] in "01" and int(f[1]) == len(f) - 2]

    for number in range(1, 8):
        files = f"tomita_{number}.txt", f"t{number}_opt_15_max.txt"
        yield f"tomita-{number}", *(labelled(options.data / "tomita" / name) for name in files), 1.0


def flare(options):
    def labelled(folder):
        texts, labels = ((folder / name).read_text().splitlines() for name in ("main.tok", "labels.txt"))
        return [(tuple(text.split()), label == "1") for text, label in zip(texts, labels)]

    for name in FLARE:
        folder = options.data / "flare" / name
        yield name, labelled(folder), labelled(folder / "datasets" / "test"), 1.0


def random_automaton(states, rng):
    """The part that is reached of a random one with 5/4 as many states, of depth 2 log2(states) - 2."""
    while True:
        table = [
            (rng.randrange(states * 5 // 4), rng.randrange(states * 5 // 4)) for _ in range(states * 5 // 4)
        ]
        reached, level, depth = {0}, {0}, 0
        while level := {target for state in level for target in table[state]} - reached:
            reached, depth = reached | level, depth + 1
        if depth == 2 * math.log2(states) - 2 and len(reached) <= states:
            return table, [rng.random() < 0.5 for _ in table]


def abbadingo(options):
    for states, count in DENSEST.items():
        for seed in range(options.first_seed, options.first_seed + options.automata):
            rng = random.Random(f"{states} {seed}")
            table, final = random_automaton(states, rng)
            numbers, labelled = range(1, 16 * states**2), []
            for number in rng.sample(numbers, count + TESTS):
                text, state = tuple(f"{number:b}"[1:]), 0
                for symbol in text:
                    state = table[state][int(symbol)]
                labelled.append((text, final[state]))
            yield f"random-{states}.{seed}", labelled[:count], labelled[count:], 0.99


def aalpy_accuracy(train, test, algorithm):
    """None if it runs out of time."""
    from aalpy.learning_algs import run_EDSM, run_RPNI

    def give_up(*_):
        raise TimeoutError

    learn = {"rpni": run_RPNI, "edsm": run_EDSM}[algorithm]
    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PEER_SECONDS)
    try:
        dfa = learn(list(dict(train).items()), "dfa", print_info=False)
    except TimeoutError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def accepts(text):
        state = dfa.initial_state
        for symbol in text:
            if (state := state.transitions.get(symbol)) is None:
                return False
        return bool(state.is_accepting)

    return sum(accepts(text) == label for text, label in test) / len(test)


def main():
    parts = {part.__name__: part for part in (tomita, flare, abbadingo)}
    parser = arguments(__doc__.splitlines()[0], data=True)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(parts)}; all by default")
    parser.add_argument("--only", default="", help="run the problems whose names hold this")
    parser.add_argument(
        "--peers", nargs="*", default=["rpni", "edsm"], choices=["rpni", "edsm"], help="AALpy's algorithms"
    )
    parser.add_argument("--automata", type=int, default=4, help="random automata of each size")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each grammar")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_intermixed_args()
    logging.disable(logging.WARNING)
    gramloom.learn(["ab", "aabb"])  # compiles the kernels
    header("problem", "strings", "accuracy", "passed", "alternatives", "CPU seconds", *options.peers)
    for part in options.parts or parts:
        for name, train, test, goal in parts[part](options):
            if options.only not in name:
                continue
            began = time.process_time()
            sides = ([text for text, label in train if label == side] for side in (True, False))
            grammar = gramloom.learn(*sides, jobs=options.jobs).grammar
            seconds = time.process_time() - began
            verdicts = gramloom.Parser(grammar).accepts_all([text for text, _ in test], options.jobs)
            accuracy = sum(verdict == label for verdict, (_, label) in zip(verdicts, test)) / len(test)
            peers = [aalpy_accuracy(train, test, algorithm) for algorithm in options.peers]
            passed = "yes" if accuracy >= max([goal, *filter(None, peers)]) else "NO"
            figures = f"{accuracy:.4f}", passed, len(grammar.rules), f"{seconds:.1f}"
            others = (f"over {PEER_SECONDS} s" if peer is None else f"{peer:.4f}" for peer in peers)
            row(name, f"{len(train):,}", *figures, *others)
            if options.show:
                print(f"{grammar!s:.1500}")
            if options.quick:
                break


if __name__ == "__main__":
    main()
