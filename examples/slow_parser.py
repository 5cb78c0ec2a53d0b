"""A small backtracking parser for the expressions in `sums.txt`. One construct makes it very slow."""

LONGEST = 15


def steps(text):
    """How many calls it takes to parse `text`. Longer texts score nothing, or the answer would be "more text"."""
    calls = 0

    def expression(at):
        nonlocal calls
        calls += 1
        for operator in "+*":  # the term is read again for each alternative
            end = term(at)
            if end is not None and text[end : end + 1] == operator:
                return expression(end + 1)
        return term(at)

    def term(at):
        if text[at : at + 1] == "(":
            end = expression(at + 1)
            return end + 1 if end is not None and text[end : end + 1] == ")" else None
        return at + 1 if text[at : at + 1] in ("x", "y") else None

    if len(text) <= LONGEST:
        expression(0)
    return calls
