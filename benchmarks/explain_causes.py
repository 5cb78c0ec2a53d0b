"""`gramloom explain` on planted causes: does it predict them, and does it name them?"""

import time
from pathlib import Path

from common import arguments, header, row

import gramloom

GRAMMAR = Path(__file__).parents[1] / "examples" / "calls.gram"


def parts(tree, symbol):
    return [
        tree.subtree(n) for n, (label, _, leaf) in enumerate(tree.nodes()) if label == symbol and not leaf
    ]


def own(tree, symbol):
    return [tree.subtree(n) for n in tree.children() if tree.labels[n] == symbol]


def is_negative(part):
    return part.text.startswith("-") and part.text[1:].isdigit()


def divides_by_zero(expression):
    return bool(own(expression, " / ")) and own(expression, "expression")[0].text == "0"


# Each cause, and words of which a description that names it has one from every group.
CAUSES = {
    "a call with a negative argument inside a loop": (
        lambda tree: any(is_negative(a) for loop in parts(tree, "loop") for a in parts(loop, "argument")),
        [["<loop>"], ["<argument>", "<call>"], ["value <= -", 'with "-"']],
    ),
    "a division by zero": (
        lambda tree: any(map(divides_by_zero, parts(tree, "expression"))),
        [['" / "'], ['"0"', "value = 0"]],
    ),
    "loops nested three deep": (
        lambda tree: any(
            len(parts(b, "loop")) > 1 for a in parts(tree, "loop") for b in parts(a, "loop")[1:]
        ),
        [["<loop>"], ["nesting depth > 2", "nesting depth = 3"]],
    ),
    "a string of over five letters passed to open": (
        lambda tree: any(
            len(string.text) > 7
            for call in parts(tree, "call")
            if call.text.startswith("open")
            for string in parts(call, "string")
        ),
        [['"open"'], ["<string>"], ["length > 7"]],
    ),
    "an assignment to n in a branch, or a call with four arguments": (
        lambda tree: (
            any(a.text[0] == "n" for branch in parts(tree, "branch") for a in parts(branch, "assignment"))
            or any(len(own(call, "argument")) == 4 for call in parts(tree, "call"))
        ),
        [["<branch>"], ['"n"'], ["<call>"], ["number of parts > 4", "number of parts = 5"]],
    ),
}

MARKUP = """
page ::= element{1,2}
element ::= "<" tag attribute{0,3} ">" content{0,3} "</" tag ">"
content ::= element | text @2 | entity
tag ::= "a" @6 | "p" | "ul"
attribute ::= " " key "='" (number | text)? "'"
key ::= "id" | "href" | "width" | "class"
entity ::= "&" ("amp" | "lt" | "#" number) ";"
number ::= [0-9]{1,4}
text ::= [a-z]{1,6}
"""
MARKUP_CAUSES = {
    "a closing tag that differs from its opening tag": (
        lambda tree: any(len({tag.text for tag in own(e, "tag")}) > 1 for e in parts(tree, "element")),
        [["<tag>"], ["not recur under its parent", "another text"]],
    ),
    "one attribute twice on an element": (
        lambda tree: any(
            len(keys := [a.text.split("=")[0] for a in own(e, "attribute")]) > len(set(keys))
            for e in parts(tree, "element")
        ),
        [["<key>"], ["that recurs"]],
    ),
    "a number with a leading zero": (
        lambda tree: any(n.text[0] == "0" and len(n.text) > 1 for n in parts(tree, "number")),
        [["<number>"], ['starts with "0"'], ["length"]],
    ),
    "a character code above 255": (
        lambda tree: any(int(n.text) > 255 for e in parts(tree, "entity") for n in own(e, "number")),
        [["<entity>"], ["value > 2"]],
    ),
    "an empty href": (
        lambda tree: "href=''" in tree.text,
        [["href"], ["''", "number of parts", "comes last"]],
    ),
}


def labelled(grammar, cause, count, seed):
    """Half of the inputs have the cause. They are paired by length, so that length gives nothing away."""
    parser, waiting, found = gramloom.Parser(grammar), {}, {}
    for batch in range(1000):
        for text in gramloom.sample(grammar, 2000, seed=1000 * seed + batch, weighted=True):
            if len(text) <= 200 and text not in found:
                crashes = cause(parser.parse(text))
                if partners := waiting.get((len(text) // 10, not crashes)):
                    found |= {text: not crashes, partners.pop(): crashes}
                else:
                    waiting.setdefault((len(text) // 10, crashes), []).append(text)
                if len(found) >= count:
                    return list(found), list(found.values())
    raise SystemExit("the cause is too rare")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    seeds, calls = range(1 if options.quick else options.seeds), gramloom.load_grammar(GRAMMAR)
    cases = [(calls, *each) for each in CAUSES.items()]
    cases += [(gramloom.read_grammar(MARKUP), *each) for each in MARKUP_CAUSES.items()]
    header("planted cause", "accuracy, %", "named", "CPU s", "reported, for the first seed")
    for grammar, name, (cause, words) in cases:
        runs = []
        for seed in seeds:
            texts, labels = labelled(grammar, cause, 400, seed)
            began = time.process_time()
            found = gramloom.explain(grammar, texts, labels, seed=seed)
            said = " OR ".join(each.description for each in found.causes if each.label == "0")
            named = all(any(word in said for word in group) for group in words)
            runs.append((found.accuracy, named, time.process_time() - began, said))
        accuracy, named, seconds, said = zip(*runs)
        mean = f"{100 * sum(accuracy) / len(runs):.1f}"
        row(name, mean, f"{sum(named)} of {len(runs)}", f"{sum(seconds) / len(runs):.1f}", f"`{said[0]}`")


if __name__ == "__main__":
    main()
