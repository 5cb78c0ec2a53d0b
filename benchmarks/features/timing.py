"""Times one feature through Python and then its peer, and prints the figures as JSON. See everything.py."""

import contextlib
import json
import os
import random
import resource
import sys
import time
from pathlib import Path
from pkgutil import resolve_name

from common import peak_megabytes

from features import FEATURES, peers


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(call, clock):
    began = clock()
    result = call()
    return clock() - began, result


def main(name, scratch, seed, quick, wall, **options):
    feature, clock = resolve_name(f"features.{FEATURES[name]}"), time.perf_counter if wall else cpu_time
    peers.python, runs = options["peers"], []
    for scale in [1] if quick else [1, 10]:
        folder = Path(scratch, str(scale))
        folder.mkdir()
        os.chdir(folder)
        case = feature(random.Random(seed), scale)
        if scale == 1:
            case.call()  # loads the kernels
        seconds, result = timed(case.call, clock)
        figures = {"input": case.input, "line": case.line, "folder": str(folder), "peer": None}
        figures |= {"python": seconds, "MB": peak_megabytes(), "peer name": case.peer_name}
        runs.append((case, result, figures))
    for case, result, figures in runs:  # last, or their memory would count as ours
        os.chdir(figures["folder"])
        with contextlib.suppress(ModuleNotFoundError):
            figures["peer"] = case.peer and case.peer(result)
    return [figures for *_, figures in runs]


if __name__ == "__main__":
    print(json.dumps(main(**json.loads(sys.argv[1]))))
