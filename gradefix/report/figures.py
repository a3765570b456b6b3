"""The page's charts, each as the address of an SVG image. None holds a user's text."""

import base64
import io
from typing import cast

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .findings import Findings

INK, MUTED, RULE = "#1c2430", "#566173", "#c9d0da"
BLUE, GREY, GREEN, ORANGE = "#2159b0", "#7f8a9b", "#0b7a55", "#c2500a"
CROWDED = 500  # marks, past which they are drawn as pixels to keep the file small
WIDE, SMALL = (4.8, 3.5), (3.2, 1.7)  # inches
FONT = "DejaVu Sans"
STYLE = {
    "font.family": FONT,
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "lines.linewidth": 1,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "gradefix",
}


@style.context(["default", STYLE])
def before_and_after(found: Findings) -> str:
    """Each object's plain mean against its score."""
    axes, objects = _axes(WIDE), found.objects
    both, area = objects[["raw_mean", "score"]].to_numpy(), _area(len(objects))
    axes.plot([both.min(), both.max()], [both.min(), both.max()], color=RULE, zorder=0)
    moved = objects["moved"].to_numpy() if found.decided else np.zeros(len(objects), bool)
    _dots(axes, both[~moved], area, GREY if moved.any() else BLUE)
    if moved.any():
        for side, colour, marker in (("in", GREEN, "^"), ("out", ORANGE, "v")):
            _dots(axes, both[moved & (objects["now"] == side)], 1.7 * area, colour, marker, f"Moved {side}")
        axes.legend(loc="upper left", markerscale=np.sqrt(20 / area))
    axes.set(xlabel="Plain mean of the raw grades", ylabel=_score_label(found))
    return _image(axes)


@style.context(["default", STYLE])
def ranking(found: Findings) -> str:
    """The scores from best to worst, with their intervals and the cut-off."""
    axes, size = _axes(WIDE), len(found.objects)
    objects = found.objects.assign(place=np.arange(1, size + 1))
    inside = objects["now"] == "in" if found.decided else np.ones(size, bool)
    for part, colour in ((objects[inside], BLUE), (objects[~inside], GREY)):
        if found.measured:
            bars = axes.vlines(part["place"], part["low"], part["high"], colour, alpha=0.35)
            bars.set(linewidth=np.clip(170 / size, 0.1, 4), rasterized=len(part) > CROWDED)
        _dots(axes, part[["place", "score"]].to_numpy(), _area(size) / 2, colour)
    if found.places is not None:
        axes.axvline(found.places + 0.5, color=INK, ls="--", label=f"Cut-off: the best {found.places:,}")
    elif found.pass_mark is not None:
        axes.axhline(found.pass_mark, color=INK, ls="--", label=f"Pass mark: {found.pass_mark:g}")
    if found.cut_off is not None:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, borderpad=0)
    axes.locator_params("x", nbins=6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
    axes.yaxis.set_inverted(found.fit.lower_is_better)
    axes.set(xlabel="Objects, from best to worst", ylabel=_score_label(found))
    return _image(axes)


@style.context(["default", STYLE])
def habit(values: pd.Series, label: str, neutral: float | None = None) -> str:
    """How many graders have each value, beside the ``neutral`` one that needs no correction."""
    axes = _axes(SMALL)
    bins = int(np.clip(2 * np.sqrt(values.nunique()), 9, 25))
    axes.hist(values, bins, color=BLUE, alpha=0.75, rwidth=0.88)
    if neutral is not None:
        axes.axvline(neutral, color=INK, ls="--")
    axes.locator_params("x", nbins=4, steps=[1, 2, 5, 10])
    axes.locator_params("y", nbins=3, integer=True)
    axes.set(xlabel=label, ylabel="Graders")
    return _image(axes)


def _axes(inches: tuple[float, float]) -> Axes:
    return Figure(inches, layout="constrained").add_subplot()


def _image(axes: Axes) -> str:
    """Text is measured in the font that comes with Matplotlib, and shown in the page's narrower one."""
    svg = io.StringIO()
    cast(Figure, axes.figure).savefig(svg, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    text = svg.getvalue().replace(f"'{FONT}'", "Helvetica, Arial, sans-serif")
    return "data:image/svg+xml;base64," + base64.b64encode(text.encode()).decode()


def _dots(
    axes: Axes, points: np.ndarray, area: float, colour: str, marker: str = "o", label: str = ""
) -> None:
    (dots,) = axes.plot(
        *points.T, marker, color=colour, alpha=0.85, markersize=np.sqrt(area), markeredgewidth=0
    )
    dots.set(label=label, rasterized=len(points) > CROWDED)


def _area(dots: int) -> float:
    return float(np.clip(220 / np.sqrt(dots), 2, 60))


def _score_label(found: Findings) -> str:
    return "Corrected score" + " (lower is better)" * found.fit.lower_is_better
