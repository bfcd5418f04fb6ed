"""Shows a result in a notebook, as tables and pictures of a bounded size.

It uses no script, style sheet or colour, so it reads the same on a dark theme and in a notebook that is not trusted.
"""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from fipa_negotiation.display.cells import Table
from fipa_negotiation.display.markup import Content, Html, el, joined
from fipa_negotiation.errors import UnavailableError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 40, 20, 200
_TEXT = re.compile(r"(?<=>)[^<]+")
_MATH = re.compile(r"[$\\]")


@dataclass(frozen=True)
class Picture:
    png: bytes
    width: int
    """In CSS pixels."""
    alt: str

    def html(self, style: str | None = None) -> Html:
        source = f"data:image/png;base64,{b64encode(self.png).decode()}"
        return el("img", src=source, alt=self.alt, width=self.width, style=style)


Part: TypeAlias = Html | Table | Picture


class Shown:
    """The base of results that have a display."""

    __slots__ = ()

    def _parts(self) -> Iterator[Part]:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        """MathJax skips these classes. Where they are stripped, it still finds no formula across elements."""
        html = el("div", map(_markup, self._parts()), class_="tex2jax_ignore mathjax_ignore")
        return _TEXT.sub(lambda text: _MATH.sub(r"<span>\g<0></span>", text[0]), html)


def heading(title: str, rest: str = "") -> Html:
    """Not an `h3`, which would get into the notebook's table of contents."""
    return el("p", el("strong", title), rest)


def plotted(draw: Callable[[], "Figure"], alt: str) -> Part:
    """A picture or, without the extra that draws it, a line that says how to get that."""
    try:
        from fipa_negotiation.display.canvas import picture
    except UnavailableError as error:
        return el("p", f"The plot needs the extra `lab`. {error.fix}")
    return picture(draw(), alt)


def _markup(part: Part) -> Html:
    if isinstance(part, Picture):
        return el("p", part.html("max-width:100%"))
    return _table(part.filled()) if isinstance(part, Table) else part


def _table(table: Table) -> Html:
    def row(tag: str, cells: Content) -> Html:
        sides = ("left" if place < table.names else "right" for place in range(_MOST_COLUMNS))
        pairs = zip(cells or (), sides, strict=False)
        return el("tr", (el(tag, _cut(cell), style=f"text-align:{side}") for cell, side in pairs))

    body = (row("td", cells) for cells in table.rows[:MOST_ROWS])
    sizes = (len(table.rows), MOST_ROWS, "rows"), (len(table.titles), _MOST_COLUMNS, "columns")
    cuts = (el("p", f"Only the first {most} of {n:,} {what} are shown.") for n, most, what in sizes if n > most)
    return joined([el("table", el("thead", row("th", table.titles)), el("tbody", body), style="margin-left:0"), cuts])


def _cut(cell: Content) -> Content:
    return f"{cell[:_LONGEST_CELL]}…" if type(cell) is str and len(cell) > _LONGEST_CELL else cell
