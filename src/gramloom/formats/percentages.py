"""Shares as percentages."""


def percent(share: float, digits: int = 1) -> str:
    """Never rounded to 100% or to 0% unless it is exactly that, since these say "all" and "none"."""
    step = 10.0 ** -(digits + 2)
    if 0 < share < 1:
        share = min(max(share, step), 1 - step)
    return f"{share:.{digits}%}"
