"""Documents in formats that Python's standard library judges, written as programs and people write them."""

import ast
import json
import random
import tomllib
import warnings
from xml.etree import ElementTree

WORDS = """account active address amount author backup balance bridge cache colour config count country
created debug default device draft email engine error event field folder garden group height host image index
item label language level limit market message method mode name network note order owner parent path port price
query reason region report retry river score server size source status storage summary theme ticket title token
total update user value version weight window zone""".split()  # noqa: SIM905
TAGS = ["catalog", "book", "title", "author", "price", "note", "section", "em"]


def name(rng):
    return rng.choice(WORDS) + rng.choice(["", "", "", "_" + rng.choice(WORDS), str(rng.randrange(30))])


def phrase(rng, extras=(",", ".", "!", "?", ":", " -", "'s", " é", " 東京", " (2)", "%", "/")):
    words = [rng.choice(WORDS) + rng.choice(extras) * (rng.random() < 0.2) for _ in range(rng.randint(1, 6))]
    return rng.choice([str, str.capitalize])(" ".join(words))


def scalar(rng):
    text = phrase(rng) + rng.choice(["", "", "", "", "\n", '"', "\\", "\t"])
    number = rng.choice([round(rng.uniform(-50, 900), rng.randint(1, 4)), 10 ** rng.uniform(-9, 19)])
    return rng.choice([text, text, name(rng), rng.randint(-20, 3000), rng.randrange(3), number, True, False])


def data(rng, depth=0, width=4):
    kind = rng.random() * (0.5 if depth == 0 else 1) + depth / 8
    if kind < 0.35:
        return {name(rng): data(rng, depth + 1) for _ in range(rng.randint(0, width))}
    if kind < 0.55:
        return [data(rng, depth + 1) for _ in range(rng.randint(0, width))]
    return None if rng.random() < 0.08 else scalar(rng)


def json_document(rng, width=4):
    style = rng.choice([{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}])
    text = json.dumps(data(rng, width=width), ensure_ascii=rng.random() < 0.3, **style)
    return text + "\n" * (rng.random() < 0.5)


def toml_value(rng, depth=0):
    kind = rng.random() + depth / 8
    if kind < 0.15:
        return "[" + ", ".join(toml_value(rng, depth + 1) for _ in range(rng.randint(0, 3))) + "]"
    if kind < 0.2:
        return (
            "{ " + ", ".join(f"{name(rng)} = {toml_value(rng, 2)}" for _ in range(rng.randint(1, 2))) + " }"
        )
    return json.dumps(scalar(rng), ensure_ascii=False)


def toml_document(rng):
    lines = []
    for section in range(rng.randint(1, 3)):
        if section or rng.random() < 0.4:
            lines += [""] * bool(lines) + [
                "[" + ".".join(name(rng) for _ in range(rng.choice([1, 1, 2]))) + "]"
            ]
        for _ in range(rng.randint(1, 4)):
            lines += ["# " + phrase(rng)] * (rng.random() < 0.15)
            lines.append(f"{name(rng)} = {toml_value(rng)}" + f"  # {phrase(rng)}" * (rng.random() < 0.1))
    return "\n".join(lines) + "\n"


def xml_document(rng, depth=0):
    tag, kind = rng.choice(TAGS), rng.random() + depth / 5
    head = tag + "".join(f' {name(rng)}="{phrase(rng)}"' for _ in range(rng.choice([0, 0, 1, 2])))
    if kind < 0.6:
        indent = "\n" + "  " * depth
        children = "".join(f"{indent}  {xml_document(rng, depth + 1)}" for _ in range(rng.randint(1, 3)))
        return f"<{head}>{children}{indent}</{tag}>"
    text = rng.choice(
        [phrase(rng), phrase(rng), str(rng.randrange(500)), f"{phrase(rng)} &amp; {phrase(rng)}"]
    )
    return f"<{head}/>" if rng.random() < 0.2 else f"<{head}>{text}</{tag}>"


def literal_document(rng):
    value = data(rng)
    return repr(tuple(value) if isinstance(value, list) and rng.random() < 0.5 else value)


def read_literal(text):
    with warnings.catch_warnings(action="ignore"):
        ast.literal_eval(text)


def verdict(parse):
    def accepts(text):
        try:
            parse(text)
        except Exception:
            return False
        return True

    return accepts


FORMATS = {
    "real JSON": (json_document, verdict(json.loads)),
    "TOML": (toml_document, verdict(tomllib.loads)),
    "real XML": (xml_document, verdict(ElementTree.fromstring)),
    "Python literals": (literal_document, verdict(read_literal)),
}


def documents(format, count, seed):
    """Distinct valid documents."""
    (make, accepts), rng, found = FORMATS[format], random.Random(seed), {}
    while len(found) < count:
        if accepts(text := make(rng)):
            found[text] = None
    return list(found)
