"""A price list as a spreadsheet saves it. A cell that could be read in two ways is refused, never guessed."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import brief, suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import refuse_grouping_point

Cells = dict[str, tuple[object, Place]]  # What one row says, by column, and where it says it.

AMOUNTS = ("min_quantity", "capacity")
REMARKS = ("description", "notes", "remarks", "comments")
_SIGNS = {"EUR": "€", "USD": "$", "GBP": "£", "JPY": "¥", "INR": "₹"}
_DECIMAL_COMMA = re.compile(r"-?(\d+,(\d{1,2}|\d{4,})|0,\d+|[1-9]\d{0,2}(\.\d{3})+,\d+)")
_SPACED = re.compile(r"-?[1-9]\d{0,2}([ '\xa0\u202f\u2019]\d{3})+([.,]\d+)?")


def read_csv(text: str, path: Path, ontology: Ontology) -> Iterator[Cells]:
    known = {_plain(name): name for name in (*AMOUNTS, "currency", *REMARKS, *ontology.terms)}
    delimiter, start = _find_header(text, path, known)
    columns: list[str] = []
    for line, cells in _records(text, path, delimiter):
        place = Place(path, {(): line})
        if line == start:
            columns = _columns(cells, known, place)
        elif line > start and any(cells):
            # Even an empty cell too many counts: an unquoted 92,50 pushes the rest of its row along.
            if len(cells) != len(columns) or any(cell and not name for name, cell in zip(columns, cells, strict=True)):
                cause = "the cells of this row do not line up with the header"
                raise place.error("bad-syntax", cause, f"Give each column one cell, and quote any {delimiter!r} in it.")
            if _plain(next(filter(None, cells))) in ("total", "subtotal", "grand_total"):
                raise place.error("bad-value", "this row is a sum, and would be sold as an item", "Remove it.")
            row = {name: cell for name, cell in zip(columns, cells, strict=True) if cell}
            yield {name: _cell(name, cell, ontology, delimiter, place.at(name)) for name, cell in row.items()}


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def _records(text: str, path: Path, delimiter: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            place = Place(path, {(): line})
            raise place.error("bad-syntax", f"not valid CSV: {error}", "Check the quotes in this row.") from None


def _find_header(text: str, path: Path, known: dict[str, str]) -> tuple[str, int]:
    """The delimiter and the line that give the most known headings. Titles may stand above that line."""
    best, found = 0, None
    for delimiter in ",;\t|":
        for line, cells in _records(text, path, delimiter, strict=False):
            if line > 50:
                break
            if (count := sum(_plain(cell) in known for cell in cells)) > best:
                best, found = count, (delimiter, line)
    if found is None:
        fix = f"Add a row that names the columns, from: {', '.join(known.values())}."
        raise Place(path, {(): 1}).error("missing-key", "there is no header", fix)
    return found


def _columns(headings: list[str], known: dict[str, str], place: Place) -> list[str]:
    columns: list[str] = []
    for heading in headings:
        if heading and _plain(heading) not in known:
            cause = f"the column {brief(heading)} is not a term"
            raise place.error("unknown-term", cause, suggest(_plain(heading), known.values()))
        if (name := known.get(_plain(heading), "")) and name in columns:
            raise place.error("duplicate-key", f"there are two columns for {name}", "Keep one of the two.")
        columns.append(name)
    return columns


def _cell(name: str, cell: str, ontology: Ontology, delimiter: str, place: Place) -> tuple[str, Place]:
    """Take a spreadsheet's formatting off a number."""
    term = ontology.terms.get(name)
    if not (term.type in ("money", "integer", "number") if term else name in AMOUNTS):
        return cell, place
    if term and term.currency:
        for sign in (term.currency, _SIGNS.get(term.currency, "")):
            cell = cell.removeprefix(sign).removesuffix(sign).strip()
    if delimiter == ";":  # Spreadsheets use semicolons where a point groups thousands.
        with place.blame():
            refuse_grouping_point(cell)
    if _SPACED.fullmatch(cell):
        cell = re.sub(r"[^-\d.,]", "", cell)
    return (cell.replace(".", "").replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell), place
