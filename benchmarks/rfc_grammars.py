"""The ABNF of three RFCs against Python's own parsers, on samples and near misses.

The folder holds rfc3339.abnf, rfc3986.abnf and rfc8259.abnf, with the rules as the RFCs give them.
"""

import ipaddress
import json
import logging
from datetime import datetime
from urllib.parse import urlsplit

from common import arguments, header, row

import gramloom

TEXTS = 2_000


def date_time(text):
    """The RFC leaves the fields' ranges to its comments, so each digit is first made one that any field takes."""
    return datetime.fromisoformat(text.upper().translate(str.maketrans("0123456789", "1" * 10)))


CASES = [
    ("rfc8259", "JSON-text", "json.loads", json.loads),
    ("rfc3339", "date-time", "datetime.fromisoformat", date_time),
    ("rfc3986", "URI", "urlsplit", urlsplit),
    ("rfc3986", "IPv6address", "IPv6Address", ipaddress.IPv6Address),
    ("rfc3986", "IPv4address", "IPv4Address", ipaddress.IPv4Address),
]


def accepts(parse, text):
    try:
        parse(text)
    except ValueError:
        return False
    return True


def main():
    header(
        "rule",
        "Python's parser",
        "samples that it accepts",
        "near misses that it rejects",
        "the shortest others",
    )
    for name, start, title, parse in CASES:
        grammar = gramloom.load_grammar(options.data / f"{name}.abnf", start=start)
        refused = [text for text in gramloom.sample(grammar, TEXTS) if not accepts(parse, text)]
        misses = gramloom.near_misses(grammar, TEXTS)
        taken = [text for text in misses if accepts(parse, text)]
        others = [*sorted(refused, key=len)[:2], *sorted(taken, key=len)[:2]]
        row(start, title, f"{1 - len(refused) / TEXTS:.1%}", f"{1 - len(taken) / len(misses):.1%}", others)


if __name__ == "__main__":
    options = arguments(__doc__, data=True).parse_args()
    logging.disable(logging.WARNING)
    main()
