"""How long each command takes to return after Ctrl-C, on inputs that would keep it busy."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from shlex import split

from common import arguments, header, row

EXAMPLES = Path(__file__).parents[1].resolve() / "examples"
LINES = {
    "learn": "learn sentences.txt --tokens chars -o out.gram",
    "learn, a format": "learn {examples}/../docs -o out.gram",
    "learn --oracle": "learn short.txt -o out.gram --oracle 'sleep 1'",
    "check": "check ambiguous.gram long.txt",
    "parse": "parse ambiguous.gram " + "a" * 1500,
    "sample": "sample {examples}/statements.gram -n 5000000",
    "show": "show wide.gram -o out.html",
    "compare": "compare wide.gram wide.gram",
    "convert": "convert wide.gram -o out.g4",
    "explain": "explain {examples}/calls.gram calls.jsonl",
    "omphalos make": "omphalos make --preset large -o made",
    "omphalos complexity": "omphalos complexity wide.gram",
    "omphalos brute-force": "omphalos brute-force labelled.txt --budget 10000000000",
    "evolve": "evolve --problem parity5 --population 100000 --checkpoint out.ckpt",
    "evolve --data": "evolve {examples}/formulas.gram --data {examples}/pendulums.csv --generations 99999",
    "evolve --fitness": "evolve lists.gram --fitness slow.py:fitness --checkpoint out.ckpt",
    "evolve --command": "evolve lists.gram --command 'sleep 9'",
    "study": "study --problems ant parity5 --checkpoint out.ckpt -o made",
    "study locality": "study locality --problems parity5 --paper --programs 99999",
    "ccg parse": "ccg parse {examples}/ccg/english.ccg 'Peter saw Mary" + " with a telescope" * 65 + "'",
    "ccg learn": "ccg learn sentences.txt --lexicon {examples}/ccg/nouns.ccg -o out.ccg",
    "ccg sample": "ccg sample {examples}/ccg/english.ccg -n 1000000",
    "ccg experiment": "ccg experiment",
    "still cv": "still cv {data}/relational/mutagenesis_csv --folds 100",
    "still fit": "still fit {data}/relational/mutagenesis_csv --eta 100000 -o out.json",
}
GRAMLOOM = [sys.executable, "-m", "gramloom"]


def write_inputs(folder):
    rng = random.Random(0)
    words = ["".join(rng.choices("abc", k=rng.randint(3, 12))) for _ in range(60)]
    rules = (f'r{n} ::= "a{n}" r{rng.randrange(n, 20_001)} r{n + 1} | "b"' for n in range(20_000))
    sentences = [*GRAMLOOM, "ccg", "sample", EXAMPLES / "ccg/english.ccg", "-n", "5000"]
    for name, text in {
        "ambiguous.gram": 's ::= s s | [a-z] | "(" s ")"',
        "lists.gram": 's ::= ([a-z] | "(" s ")")+',
        "wide.gram": "\n".join([*rules, 'r20000 ::= "c"']),
        "long.txt": "".join("a" * size + "\n" for size in range(900, 1000)),
        "short.txt": "\n".join(words),
        "labelled.txt": "".join(
            f"{n % 2} {len(word)} {' '.join(word)}\n" for n, word in enumerate(set(words))
        ),
        "slow.py": "import time\ndef fitness(text):\n    time.sleep(0.3)\n    return len(text)",
        "calls.jsonl": (EXAMPLES / "calls.jsonl").read_text() * 100,
        "sentences.txt": subprocess.run(sentences, capture_output=True, text=True, check=True).stdout,
    }.items():
        (folder / name).write_text(text)


def interrupt(words, after, inputs):
    """The seconds from Ctrl-C to the end, or a remark if the command did not end as it should."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        for path in inputs.iterdir():
            Path(folder, path.name).symlink_to(path)
        process = subprocess.Popen(
            [*GRAMLOOM, *words],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        )
        time.sleep(after)
        ended, began = process.poll() is not None, time.monotonic()
        try:
            if not ended:
                os.killpg(process.pid, signal.SIGINT)
            status = process.wait(8)
        except subprocess.TimeoutExpired:
            process.kill()
            return "over 8"
        seconds = time.monotonic() - began
        errors.seek(0)
        said = errors.read()
    if ended:
        return "done before" if status < 2 else said.strip()[-200:]
    odd = f" (status {status})" * (status not in (130, -signal.SIGINT))  # a shell shows both as 130
    return f"{seconds:.2f}{odd}" + " (traceback)" * ("Traceback" in said)


parser = arguments(__doc__, data=True)
parser.add_argument("--only", nargs="+", choices=LINES, default=LINES)
parser.add_argument("--after", nargs="+", type=float, help="seconds from the start to Ctrl-C")
options = parser.parse_args()
moments = options.after or ([2.5] if options.quick else [0.5, 1.5, 3])
with tempfile.TemporaryDirectory() as scratch:
    write_inputs(Path(scratch))
    header("command", *(f"Ctrl-C at {moment:g} s" for moment in moments))
    for name in options.only:
        words = [word.format(data=options.data.resolve(), examples=EXAMPLES) for word in split(LINES[name])]
        row(name, *(interrupt(words, moment, Path(scratch)) for moment in moments))
