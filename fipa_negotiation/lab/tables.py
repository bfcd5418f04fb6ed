"""Writes results. A file is replaced whole or not at all, and no cell of a CSV file can act as a formula."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fipa_negotiation.display.dataset import Dataset, filled
from fipa_negotiation.documents.formulas import inert
from fipa_negotiation.extras import has_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_tables(folder: Path, tables: Mapping[str, Dataset | None]) -> None:
    """As CSV and, with the extra `lab`, as Parquet. An earlier file that is not rewritten goes, since it is stale."""
    for name, table in tables.items():
        text, parquet = folder / f"{name}.csv", folder / f"{name}.parquet"
        if table and has_extra("lab"):
            with _replacing(parquet) as draft:
                table.frame().to_parquet(draft, index=False)
        else:
            parquet.unlink(missing_ok=True)
        if table:
            with _replacing(text) as draft:
                _write_csv(draft, table)
        else:
            text.unlink(missing_ok=True)


def write_plot(file: Path, figure: "Figure") -> None:
    from fipa_negotiation.display.canvas import image

    with _replacing(file) as draft:
        draft.write_bytes(image(figure))


def _write_csv(file: Path, table: Dataset) -> None:
    safe = cache(inert)  # The same few names fill most rows.
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(inert, table.columns))
        writer.writerows(
            [safe(cell) if isinstance(cell, str) else filled(cell) for cell in map(row.get, table.columns)]
            for row in table.rows
        )


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
