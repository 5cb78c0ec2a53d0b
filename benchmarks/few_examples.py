"""Recall and precision on everyday formats, from 10, 30 and 100 examples, with an oracle and without one."""

import logging
import time
from statistics import mean

from common import arguments, header, row
from small_formats import DEVELOPMENT, HELD_OUT, SECOND, documents, oracle

import gramloom
from gramloom.grammar.notation import show_rules

TESTS = 200


def measure(format, count, aided, options):
    """Recall on other documents, precision on the grammar's own sentences, queries and CPU seconds."""
    texts, accepts = documents(format, TESTS + count, options.seed), oracle(format)
    train, test = texts[:count], texts[count:]
    began = time.process_time()
    result = gramloom.learn(train, oracle=accepts if aided else None, time_limit=options.time_limit, jobs=1)
    seconds = time.process_time() - began
    parsed = gramloom.Parser(result.grammar).accepts_all(test)
    drawn = gramloom.sample(result.grammar, TESTS, weighted=True)
    valid = list(map(accepts, drawn))
    if options.show:
        print(
            f"\n{format}, {count} examples, such as {train[:2]}\n{show_rules(result.grammar, weights=False):.1500}"
        )
        print("missed:", sorted((text for text, ok in zip(test, parsed) if not ok), key=len)[:4])
        print("invalid:", sorted((text for text, ok in zip(drawn, valid) if not ok), key=len)[:4])
    return sum(map(int, parsed)) / len(test), sum(valid) / len(valid), result.queries, seconds


def main():
    parser = arguments(__doc__)
    parser.add_argument(
        "--held-out", action="store_true", help="the formats that were not used in development"
    )
    parser.add_argument(
        "--second", action="store_true", help="the twelve that were added to development later"
    )
    parser.add_argument("--only", nargs="+", help="the formats to run")
    parser.add_argument("--alone", type=int, nargs="*", default=[10, 30, 100], help="examples with no oracle")
    parser.add_argument("--aided", type=int, nargs="*", default=[10, 30], help="examples with an oracle")
    parser.add_argument("--show", action="store_true", help="print each grammar and its shortest errors")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time-limit", type=float, default=60, help="for each run")
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # no format uses every kind of token
    chosen = HELD_OUT if options.held_out else SECOND if options.second else DEVELOPMENT
    formats = options.only or list(chosen)[: 3 if options.quick else None]
    settings = [(count, False) for count in options.alone] + [(count, True) for count in options.aided]
    gramloom.learn(["ab", "aabb"])  # compiles the kernels

    def cell(recall, precision, queries, seconds):
        return (
            f"{recall:.3f} / {precision:.3f}, "
            + f"{queries:,.0f} queries, " * bool(queries)
            + f"{seconds:.1f} s"
        )

    header("recall / precision", *(f"{count}{' and an oracle' * aided}" for count, aided in settings))
    table = []
    for format in formats:
        table.append([measure(format, *setting, options) for setting in settings])
        row(format, *(cell(*figures) for figures in table[-1]))
    row("mean", *(cell(*map(mean, zip(*column))) for column in zip(*table)))


if __name__ == "__main__":
    main()
