"""A sweep's table, which a notebook shows with the sweep's plot. Whatever is made from one is a plain data frame."""

from collections.abc import Iterator
from typing import Any, Self

import pandas as pd

from fipa_negotiation.display.markup import Html
from fipa_negotiation.display.notebook import MOST_ROWS, Part, Shown


class SweepTable(Shown, pd.DataFrame):
    _metadata = ["_sweep"]  # noqa: RUF012
    _sweep: tuple[str, list[str], pd.DataFrame] | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, scenario: str, paths: list[str], summary: pd.DataFrame) -> Self:
        shown = cls(table)
        shown._sweep = scenario, paths, summary
        return shown

    def _parts(self) -> Iterator[Part]:
        from fipa_negotiation.display.canvas import picture  # Matplotlib is slow to load.
        from fipa_negotiation.lab.sweep_plot import plot_sweep

        plain: Any = pd.DataFrame(self)
        yield Html(plain._repr_html_() or plain.to_html(max_rows=MOST_ROWS))
        if self._sweep:
            yield picture(plot_sweep(*self._sweep), "The sweep's means, with 95% intervals")
