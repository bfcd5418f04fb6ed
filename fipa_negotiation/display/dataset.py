"""Rows of figures as plain values, so that they can be summed, printed and written where pandas is not installed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fipa_negotiation.extras import needs_extra

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]


@dataclass(frozen=True)
class Dataset:
    """A cell is empty if it is `None` or NaN, or if its row lacks the key."""

    rows: Sequence[Row]
    kinds: Mapping[str, str] = field(default_factory=dict)
    """The pandas type of each column that would be guessed wrongly, such as whole numbers with gaps."""
    last: Sequence[str] = ()
    """Columns that come after the others, and are there even if no row has them."""

    @cached_property
    def columns(self) -> list[str]:
        named = dict.fromkeys(name for shape in dict.fromkeys(map(tuple, self.rows)) for name in shape)
        return [*(name for name in named if name not in self.last), *self.last]

    def records(self) -> list[Row]:
        """For JSON, in which an empty cell is null."""
        return [{name: filled(row.get(name)) for name in self.columns} for row in self.rows]

    def frame(self) -> "pd.DataFrame":
        with needs_extra("lab", "a data frame"):
            import pandas as pd

        kinds: Any = self.kinds
        return pd.DataFrame(
            {name: pd.Series([row.get(name) for row in self.rows], dtype=kinds.get(name)) for name in self.columns}
        )


def filled(cell: Any) -> Any:
    return None if isinstance(cell, float) and math.isnan(cell) else cell
