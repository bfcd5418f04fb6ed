"""The look of the lab's plots. They make their own figures and never touch pyplot, so they need no display."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from fipa_negotiation.errors import NegotiationWarning
from fipa_negotiation.lab.notation import label
from fipa_negotiation.lab.tables import replacing

INK, FAINT, SLATE, BLUE = "#1f2937", "#e4e7ec", "#8794a8", "#2f6fb3"
COLOURS = (BLUE, "#d55e00", "#009e73", "#a23fa0", "#c99700", "#56b4e9", "#7a5230", SLATE)
STYLE: Any = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # A name may hold dollar signs.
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


@contextmanager
def styled() -> Iterator[None]:
    with rc_context(STYLE), warnings.catch_warnings(record=True) as noted:
        warnings.simplefilter("always")
        yield
    if any("missing from" in str(warning.message) for warning in noted):
        text = "the plot's font lacks some letters of a name. Set `font.family` in your matplotlibrc."
        warnings.warn(text, NegotiationWarning, stacklevel=3)


@contextmanager
def canvas(file: Path, width: float, height: float, title: str, subtitle: str) -> Iterator[Figure]:
    with styled():
        figure = Figure((width, height := height + _HEAD))
        figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - _HEAD / height), w_pad=0.12, h_pad=0.1)
        figure.text(0.15 / width, 1 - 0.34 / height, title, size=14, weight="bold")
        figure.text(0.15 / width, 1 - 0.6 / height, subtitle, color="#5b6779")
        yield figure
        with replacing(file) as draft:
            figure.savefig(draft, format="png", dpi=130)


def short(name: object, limit: int = 34) -> str:
    """Without its middle, since names tend to differ at the end."""
    text = f"{name:g}" if isinstance(name, float) else label(name.item() if hasattr(name, "item") else name)
    return text if len(text) <= limit else f"{text[: limit // 3]}…{text[limit // 3 - limit + 1 :]}"
