"""The look of all plots. They make their own figures and never touch pyplot, so they need no display.

Import this module before one that draws, so that a missing Matplotlib is reported as a missing extra.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fipa_negotiation.display.notebook import Picture
from fipa_negotiation.documents.writer import refuse_existing
from fipa_negotiation.errors import InputError, NegotiationWarning
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.wire import printable

with needs_extra("lab", "a plot"):
    from matplotlib import rc_context
    from matplotlib.backend_bases import RendererBase
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

INK, FAINT, SLATE, BLUE = "#1f2937", "#e4e7ec", "#8794a8", "#2f6fb3"
COLOURS = (BLUE, "#d55e00", "#009e73", "#a23fa0", "#c99700", "#56b4e9", "#7a5230", SLATE)
STYLE: Any = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # A name may hold dollar signs.
    "text.usetex": False,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "savefig.facecolor": "auto",
    "axes.edgecolor": SLATE,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "xtick.color": SLATE,
    "ytick.color": SLATE,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
}
_HEAD = 0.8  # In inches, as are all sizes.
_FORMATS = ("png", "svg", "pdf")
_MOST_PIXELS = 2_500_000
_MOST_LAYERS = 4
# Hollow and of falling sizes, so that solutions at one point all show.
_MARKS = {
    "nash": ("o", 21, "#d55e00"),
    "kalai_smorodinsky": ("s", 13, "#009e73"),
    "egalitarian": ("D", 8, "#a23fa0"),
    "utilitarian": ("^", 6, "#c99700"),
}


@contextmanager
def styled() -> Iterator[None]:
    with rc_context(STYLE), warnings.catch_warnings(record=True) as noted:
        warnings.simplefilter("always")
        yield
    if any("missing from" in str(warning.message) for warning in noted):
        text = "the plot's font lacks some letters of a name. Set `font.family` in your matplotlibrc."
        warnings.warn(text, NegotiationWarning, stacklevel=3)


class Plot(Figure):
    """A figure that keeps its look wherever it is drawn, and that a notebook shows without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        with rc_context(STYLE):  # Ticks are only made now.
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return (drawn := picture(self, "")).png, {"width": drawn.width}


@contextmanager
def canvas(width: float, height: float, title: str, subtitle: str) -> Iterator[Figure]:
    with styled():
        figure = Plot((width, height := height + _HEAD))
        figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - _HEAD / height), w_pad=0.12, h_pad=0.1)
        figure.text(0.15 / width, 1 - 0.34 / height, title, size=14, weight="bold")
        figure.text(0.15 / width, 1 - 0.6 / height, subtitle, color="#5b6779")
        yield figure


def image(figure: Figure, kind: str = "png", dpi: float = 130, **options: Any) -> bytes:
    with styled():
        figure.savefig(stream := BytesIO(), format=kind, dpi=dpi, **options)
    return stream.getvalue()


def picture(figure: Figure, alt: str) -> Picture:
    """On its own white ground, so that it reads on a dark page too."""
    width, height = figure.get_size_inches()
    dpi = min(120, (_MOST_PIXELS / (width * height)) ** 0.5)
    return Picture(image(figure, dpi=dpi, bbox_inches="tight", pad_inches=0.15), round(80 * width), alt)


def kept(figure: Figure, file: str | Path | None) -> Figure:
    """The figure, which is also written to `file` if one is named. Its suffix gives the format, and it must be new."""
    if file is not None:
        if (kind := (path := Path(file)).suffix[1:].lower()) not in _FORMATS:
            fix = "End its name in .png, .svg or .pdf."
            raise InputError("bad-value", "a plot cannot have this format", fix, file=str(path))
        refuse_existing(path)
        drawn = image(figure, kind, 150, bbox_inches="tight", pad_inches=0.25)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            stream.write(drawn)
    return figure


def mark_style(criterion: str, scale: float = 1) -> dict[str, Any]:
    """For a bargaining solution, or for the `deal`."""
    if criterion == "deal":
        return {"marker": "*", "ms": 16 * scale**0.5, "color": INK, "mec": "white", "mew": 0.6}
    marker, size, colour = _MARKS[criterion]
    return {"marker": marker, "ms": size * scale**0.5, "color": colour, "mfc": "none", "mew": 1.7}


def tell_apart(lines: Iterable[Line2D]) -> None:
    """Widens each line that a later one runs along, so that it shows on both sides of that one. No point moves."""
    covered = Counter[object]()
    for line in reversed(list(lines)):
        points = [tuple(point) for point in np.asarray(line.get_xydata()).round(9).tolist()]
        pieces: list[object] = [*pairwise(points)] or [*points]
        layers = max((covered[piece] for piece in pieces), default=0)
        for piece in pieces:
            covered[piece] = layers + 1
        line.set_linewidth(line.get_linewidth() + 2 * min(layers, _MOST_LAYERS))
        if line.get_markersize() and line.get_markerfacecolor() != "none":  # Hollow marks differ in size already.
            line.set_markersize(line.get_markersize() + 3 * min(layers, _MOST_LAYERS))


def short(name: object, limit: int = 34) -> str:
    """Without its middle, since names tend to differ at the end."""
    value = name.item() if hasattr(name, "item") else name
    text = f"{value:g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else str(value)
    text = printable(text, len(text))
    return text if len(text) <= limit else f"{text[: limit // 3]}…{text[limit // 3 - limit + 1 :]}"
