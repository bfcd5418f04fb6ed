"""A table as a spreadsheet saves it. What could be read in two ways is refused or left as it is, never guessed."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_bytes, read_text
from fipa_negotiation.errors import InputError

CURRENCY_SIGNS = {"EUR": "€", "USD": "$", "GBP": "£", "JPY": "¥", "INR": "₹"}
LAST_HEADER_LINE = 50
_SUMS = ("total", "totals", "subtotal", "grand_total")


@dataclass(frozen=True)
class Sheet:
    text: str
    path: Path
    delimiter: str
    line: int
    """The header's."""
    headings: list[str]

    @property
    def place(self) -> Place:
        return Place(self.path, {(): self.line})

    def rows(self, is_data: Callable[[list[str]], bool] = lambda _: False) -> Iterator[tuple[list[str], Place]]:
        """Those below the header that are not empty, with one cell for each heading.

        A row that starts with the word Total is refused as a sum, unless `is_data` knows better.
        """
        unnamed = next(at for at, heading in enumerate(self.headings) if heading)
        for line, cells in _records(self.text, self.path, self.delimiter):
            if line <= self.line or not any(cells):
                continue
            place = Place(self.path, {(): line})
            # A data frame's row numbers stand first, under no heading.
            cells = ["" if at < unnamed and cell.isdecimal() else cell for at, cell in enumerate(cells)]
            if plain(next(filter(None, cells), "")).rstrip(":") in _SUMS and not is_data(cells):
                raise place.error(
                    "bad-value", "this row is a sum of other rows", "Remove it. If it is none, rename it."
                )
            # Even an empty cell too many counts: an unquoted 92,50 pushes the rest of its row along.
            if len(cells) != len(self.headings) or any(c and not h for h, c in zip(self.headings, cells, strict=True)):
                fix = f"Give each column a heading and one cell, and quote any {self.delimiter!r} in a cell."
                raise place.error("bad-syntax", "the cells of this row do not line up with the header", fix)
            if any(cells):
                yield cells, place


def read_sheet_text(path: Path) -> str:
    """Excel saves a plain CSV in Windows-1252."""
    refuse_workbook(path)
    try:
        return read_text(path)
    except InputError as error:
        if error.code != "bad-encoding" or "\ufffd" in (text := read_bytes(path).decode("cp1252", "replace")):
            raise
        return text


def find_sheet(text: str, path: Path, is_known: Callable[[str], bool], names: Iterable[str]) -> Sheet:
    """The header is the row, and the delimiter, with the most known headings. Titles may stand above it."""
    text = unicodedata.normalize("NFC", text)  # An accent has two spellings that look the same.
    best, found = 0, None
    for delimiter in ",;\t|":
        for line, cells in _records(text, path, delimiter, strict=False):
            if line > LAST_HEADER_LINE:
                break
            if (count := sum(map(is_known, cells))) > best:
                headings = ["" if cell == "Unnamed: 0" else cell for cell in cells]  # As pandas saves it a second time.
                best, found = count, Sheet(text, path, delimiter, line, headings)
    if found is None:
        fix = f"Add a row that names the columns, from: {', '.join(names)}."
        raise Place(path, {(): 1}).error("missing-key", "there is no header", fix)
    return found


def refuse_workbook(path: Path) -> None:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise Place(path).error("bad-value", "this is a workbook", "Save the sheet as CSV UTF-8.")


def plain(heading: str) -> str:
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
