"""The grammar of networks for a table."""

from gramloom.errors import GramloomError
from gramloom.grammar.model import Grammar
from gramloom.models.shorthand import shaped

_WIDTH = 12  # h1 to h12 reach each node of a layer of up to 12 nodes


def network_grammar(
    inputs: int, outputs: int = 1, *, layers: int | None = None, paper: bool = False
) -> Grammar:
    """Networks over x1 to x`inputs`, with up to `layers` hidden layers: by default 2, or 1 with `paper`.

    With `paper`, weights are spelled digit by digit and each link is chosen singly. One layer and one output
    then give the grammar of the last slide. Without it, a node may also read all inputs or a whole layer at once.
    """
    layers = 2 - paper if layers is None else layers
    if not 1 <= layers <= 20:
        raise GramloomError(f"layers is {layers}; give a whole number from 1 to 20")
    leaves = {"features": [f"x{number + 1}" for number in range(inputs)]}
    if paper:
        numbers = {"weight": "<number>", "bias": "<number>"}
        numbers["number"] = "<digit>.<digit><digit> | -<digit>.<digit><digit>"
        leaves["digit"] = list("0123456789")
    else:
        numbers = {}
        leaves["weight"] = leaves["bias"] = [str(number) for number in range(-9, 10) if number]
    node, link = "sig(<sum> + <bias>)", "<weight> * <features> | <sum> + <sum>"
    if paper and layers == outputs == 1:
        shapes = {"sigexpr": "<node> | <node> + <sigexpr>", "node": f"<weight> * {node}", "sum": link}
        return shaped(shapes | numbers, leaves)
    last = ", ".join(["<output>"] * outputs)
    depths = (f"<layer>; {'<deeper>; ' * more}{last} @{3.0**-more}" for more in range(layers))
    shapes = {"network": " | ".join(depths), "layer": "<node> | <node>, <layer>", "node": node, "sum": link}
    shapes |= {"output": "sig(<mix> + <bias>)", "mix": "<weight> * <hidden> | <mix> + <mix>"}
    if layers > 1:
        shapes |= {
            "deeper": "<inner> | <inner>, <deeper>",
            "inner": "sig(<mix> + <bias>) @3 | sig(<mix> + <sum> + <bias>)",
        }
    if paper:
        leaves["hidden"] = [f"h{number + 1}" for number in range(_WIDTH)]
    else:
        shapes["layer"] = "<node> | <node>, <layer> @20"
        shapes["sum"] = "<weight> * x @2 | <links>"
        shapes["links"] = "<weight> * <features> | <weight> * <features> + <links>"
        shapes["mix"] = "<weight> * h"
        shapes["output"] = "sig(<mix> + <bias>) @4 | sig(<mix> + <sum> + <bias>)"
    return shaped(shapes | numbers, leaves)
