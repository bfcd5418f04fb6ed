"""A price list as a spreadsheet saves it. A cell that could be read in two ways is refused, never guessed."""

from collections.abc import Iterator
from pathlib import Path

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.sheet import CURRENCY_SIGNS, find_sheet, plain
from fipa_negotiation.documents.written import Written
from fipa_negotiation.errors import brief, suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import refuse_grouping_point

Cells = dict[str, tuple[object, Place]]  # What one row says, by column, and where it says it.

AMOUNTS = ("min_quantity", "capacity")
REMARKS = ("description", "notes", "remarks", "comments")


def read_csv(text: str, path: Path, ontology: Ontology) -> Iterator[Cells]:
    known = {plain(name): name for name in (*AMOUNTS, "currency", *REMARKS, *ontology.terms)}
    sheet = find_sheet(text, path, lambda heading: plain(heading) in known, known.values())
    columns = _columns(sheet.headings, known, sheet.place)
    rows = list(sheet.rows())
    for at, name in enumerate(columns):
        # As no column at all, it would offer each price for any item.
        if rows and name in ontology.terms and ontology.terms[name].free and not any(cells[at] for cells, _ in rows):
            raise sheet.place.error("missing-key", f"no row has a value for {name}", "Fill it in, or remove it.")
    for cells, place in rows:
        row = {name: cell for name, cell in zip(columns, cells, strict=True) if cell}
        yield {name: _cell(name, cell, ontology, sheet.delimiter, place.at(name)) for name, cell in row.items()}


def _columns(headings: list[str], known: dict[str, str], place: Place) -> list[str]:
    columns: list[str] = []
    for heading in headings:
        if heading and plain(heading) not in known:
            cause = f"the column {brief(heading)} is not a term"
            raise place.error("unknown-term", cause, suggest(plain(heading), known.values()))
        if (name := known.get(plain(heading), "")) and name in columns:
            raise place.error("duplicate-key", f"there are two columns for {name}", "Keep one of the two.")
        columns.append(name)
    return columns


def _cell(name: str, cell: str, ontology: Ontology, delimiter: str, place: Place) -> tuple[str, Place]:
    """Take the currency off an amount."""
    term = ontology.terms.get(name)
    if not (term.type in ("money", "integer", "number") if term else name in AMOUNTS):
        return Written(cell), place
    if term and term.currency:
        for sign in (term.currency, CURRENCY_SIGNS.get(term.currency, "")):
            cell = cell.removeprefix(sign).removesuffix(sign).strip()
    if delimiter == ";":  # Spreadsheets use semicolons where a point groups thousands.
        with place.blame():
            refuse_grouping_point(cell)
    return Written(cell), place
