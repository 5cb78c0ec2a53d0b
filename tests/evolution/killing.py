"""Kills `evolve`, `study` and `learn` at random moments and resumes them. Forking spares each try the imports."""

import os
import random
import signal
import sys
import time
import traceback
from pathlib import Path

import gramloom
from gramloom.formats import checkpoint

checkpoint.SECONDS_BETWEEN_SAVES = checkpoint._WORK_FOR_EACH_SAVE = 0  # so that many kills land in a save
WORDS = gramloom.read_grammar("word ::= [a-z]+")


def errors(text):
    time.sleep(0.0002)
    return [abs(ord(a) - ord(b)) for a, b in zip(text.ljust(9), "gramloom!")]


def evolving(grammar, fitness, path, **settings):
    result = gramloom.evolve(grammar, fitness, checkpoint=path, jobs=1, **settings)
    return result.front, result.evaluations, result.duplicates, [step[:2] for step in result.history]


def studying(path):
    study = gramloom.study(["ge", "dsge"], "ant", 4, population=40, generations=9, checkpoint=path, jobs=1)
    return [(*run[:3], run.best, run.evaluations) for run in study.runs]


def learning(path):
    texts = ["a" * n + "c" + "b" * n + "d" * (n % 3) for n in range(12)]
    result = gramloom.learn(texts, max_steps=600, checkpoint=path, jobs=1)
    return result.grammar, result.steps


WORKS = [
    lambda path: evolving(WORDS, errors, path, method="dsge", population=40, generations=15),
    lambda path: evolving(*gramloom.problem("ant"), path, population=60, generations=40),
    studying,
    learning,
]


def main(folder, wanted):
    rng, expected, kills, ends = random.Random(0), [work(None) for work in WORKS], 0, 0
    while kills < wanted or ends < len(WORKS):
        work, path, patience = WORKS[ends % len(WORKS)], Path(folder, f"run{ends}"), 0.03
        while True:
            if not (child := os.fork()):
                try:
                    os._exit(work(path) != expected[ends % len(WORKS)])
                except BaseException:
                    traceback.print_exc()
                    os._exit(2)
            time.sleep(rng.uniform(0, patience))
            os.kill(child, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status != -signal.SIGKILL:
                break
            kills, patience = kills + path.exists(), patience * 1.2  # a slow machine gets there too
        assert status == 0, f"{path} gave another result"
        ends += 1
    print(kills, ends)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
