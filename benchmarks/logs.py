"""Learns each of Loghub's logs from 500 of its 2,000 lines, with no oracle.

LOGS holds files such as HDFS_2k.log, from github.com/logpai/loghub. Recall is on the other lines. A sample is well
formed if it starts as the log's layout there says, and each date and time in its header is a possible one.
"""

import random
import re
import time
from pathlib import Path

from common import arguments, header, row

import gramloom

DAY, MONTH = r"(0[1-9]|[12]\d|3[01])", r"(0[1-9]|1[0-2])"
CLOCK = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d"
DATE = rf"20\d\d-{MONTH}-{DAY}"
MONTH_NAME = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
SYSLOG = rf"{MONTH_NAME} +([1-9]|{DAY}) {CLOCK}"
LEVEL = "(DEBUG|INFO|WARN|WARNING|ERROR|SEVERE|FATAL)"
DEVELOPMENT = {
    "Android": rf"{MONTH}-{DAY} {CLOCK}\.\d{{3}} +\d+ +\d+ [VDIWE] [^:]+: ",
    "Apache": rf"\[(Mon|Tue|Wed|Thu|Fri|Sat|Sun) {MONTH_NAME} {DAY} {CLOCK} 20\d\d\] \[(notice|error)\] ",
    "BGL": rf"(-|[A-Z]+) \d{{10}} 20\d\d\.{MONTH}\.{DAY} \S+ "
    rf"{DATE}-{CLOCK.replace(':', '[.]')}\.\d{{6}} \S+ [A-Z]+ [A-Z_]+ {LEVEL} ",
    "HDFS": rf"\d\d{MONTH}{DAY} {CLOCK.replace(':', '')} \d+ {LEVEL} [\w.$]+: ",
    "Hadoop": rf"{DATE} {CLOCK},\d{{3}} {LEVEL} \[.+?\] [\w.$]+: ",
    "HealthApp": rf"20\d\d{MONTH}{DAY}-(1?\d|2[0-3]):[1-5]?\d:[1-5]?\d:\d{{1,3}}\|\w+\|\d+\|",
    "Linux": rf"{SYSLOG} \w+ [^:]+: ",
    "OpenStack": rf"\S+ {DATE} {CLOCK}\.\d{{3}} \d+ {LEVEL} [\w.]+ "
    rf"\[(-|req-[0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}} .+?)\] ",
}
HELD_OUT = {
    "HPC": r"\d+ \S+ \S+ \S+ \d{10} -?\d+ ",
    "Mac": rf"{SYSLOG} \S+ [^\[]+\[\d+\]( \(.*?\))?: ",
    "OpenSSH": rf"{SYSLOG} \w+ sshd\[\d+\]: ",
    "Proxifier": rf"\[{MONTH}\.{DAY} {CLOCK}\] .+? - ",
    "Spark": rf"\d\d/{MONTH}/{DAY} {CLOCK} {LEVEL} [\w.$]+: ",
    "Thunderbird": rf"(-|[A-Z]+) \d{{10}} 20\d\d\.{MONTH}\.{DAY} \S+ {SYSLOG} \S+ [^:]+: ",
    "Windows": rf"{DATE} {CLOCK}, Info +(CBS|CSI) +",
    "Zookeeper": rf"{DATE} {CLOCK},\d{{3}} - {LEVEL} +\[.+:.+@\d+\] - ",
}
LINES, SAMPLES = 500, 500


def share(verdicts):
    return sum(map(bool, verdicts)) / max(1, len(verdicts))


def measure(lines, layout, show):
    began = time.process_time()
    grammar = gramloom.learn(lines[:LINES], jobs=1, time_limit=180).grammar
    seconds, parser = time.process_time() - began, gramloom.Parser(grammar)
    parsed, drawn = parser.accepts_all(lines[LINES:]), gramloom.sample(grammar, SAMPLES)
    well_formed = [re.match(layout, text) for text in drawn]
    # A grammar that takes any text would not notice that the first number and the mark after it are gone.
    cuts = (re.sub(r"(?<!\w)\d\d+\W", "", line, count=1) for line in lines[LINES:])
    damaged = [cut for cut in cuts if not re.match(layout, cut)]
    if show:
        print(*(rule for rule in str(grammar).split("\ntypical")[:1]), *drawn[:2], sep="\n")
        print("missed:", [line[:150] for line, ok in zip(lines[LINES:], parsed) if not ok][:3])
        print("ill-formed:", [text[:150] for text, ok in zip(drawn, well_formed) if not ok][:3])
    return (
        f"{share(parsed):.3f}",
        f"{share(well_formed):.3f}",
        f"{share(parser.accepts_all(damaged)):.3f}",
        f"{seconds:.1f}",
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("logs", type=Path)
    parser.add_argument("--held-out", action="store_true", help="the logs that were not used in development")
    parser.add_argument("--show", action="store_true", help="print each grammar and some of its errors")
    options = parser.parse_args()
    header("log", "lines", "recall", "well formed", "damaged lines accepted", "CPU s")
    for name, layout in list((HELD_OUT if options.held_out else DEVELOPMENT).items())[
        : 2 if options.quick else None
    ]:
        lines = (options.logs / f"{name}_2k.log").read_text().splitlines()
        row(name, "the first", *measure(lines, layout, options.show))
        row(name, "at random", *measure(random.Random(0).sample(lines, len(lines)), layout, False))
