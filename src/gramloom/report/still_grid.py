"""Cross-validated accuracy under every epsilon and M, as a picture."""

from io import BytesIO
from pathlib import Path

import numpy as np

from gramloom.errors import GramloomError, Place
from gramloom.formats.percentages import percent
from gramloom.formats.text import PathLike, suffix, write_bytes
from gramloom.relational.results import Validation


def check_picture(path: PathLike) -> None:
    """Fail now, not after a long run, if the picture cannot be drawn."""
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise GramloomError("a picture's name must end with .png, .svg or .pdf", Place(str(path)))
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise GramloomError('pictures need matplotlib; run pip install "gramloom[plot]"') from None


def save_grid(result: Validation, path: PathLike) -> None:
    """One panel for each view. The colours run from the largest class's share to the best accuracy."""
    check_picture(path)
    if not result.grids:
        raise GramloomError("there is no grid to draw; ask for grids, with a view other than the forest")
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1.2 + 3.6 * len(result.grids), 5), layout="constrained")
    low = 100 * result.baseline
    high = max(low + 1, *(100 * grid.max() for grid in result.grids.values()))
    for axes, (name, grid) in zip(
        figure.subplots(1, len(result.grids), squeeze=False)[0], result.grids.items()
    ):
        shown = 100 * grid
        image = axes.imshow(shown, cmap="viridis", vmin=low, vmax=high, aspect="auto", origin="lower")
        for (row, column), value in np.ndenumerate(shown):
            colour = "black" if value > (low + high) / 2 else "white"
            axes.text(
                column, row, percent(value / 100, 0)[:-1], ha="center", va="center", color=colour, fontsize=9
            )
        axes.set_xticks(range(len(result.epsilons)), [f"{each:g}" for each in result.epsilons])
        axes.set_yticks(range(len(shown)), list(map(str, result.ms[name])))
        axes.set(title=f"{name} (weight {percent(result.weights[name], 0)})", xlabel="epsilon", ylabel="M")
    figure.colorbar(image, ax=figure.axes, label="accuracy, %", extend="min")
    figure.suptitle(f"Held-out accuracy by setting (model: {percent(result.accuracy)})")
    figure.savefig(picture := BytesIO(), format=suffix(path), dpi=110)
    write_bytes(path, picture.getvalue())
