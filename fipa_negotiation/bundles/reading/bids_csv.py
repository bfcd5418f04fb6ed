"""A sheet with one bid in each row."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fipa_negotiation.bundles.reading.bundle_cells import groups_in, marked, refuse_joined, split_column
from fipa_negotiation.bundles.reading.columns import read_columns, role_of
from fipa_negotiation.bundles.reading.entries import KEYS, Entry, entry
from fipa_negotiation.bundles.reading.prices import check_one_currency, is_sum, read_column
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.sheet import Sheet, find_sheet
from fipa_negotiation.errors import brief


def read_csv(
    text: str, path: Path, items: Sequence[str] | None, bidder: str | None = None
) -> tuple[Sequence[str] | None, list[Entry]]:
    """The items, if they were given or each has a column, and the bids: `bidder`'s, if the sheet names none."""
    sheet = find_sheet(text, path, lambda heading: role_of(heading) is not None, KEYS)
    roles, item_columns = read_columns(sheet)
    if not (rows := _rows(sheet, roles)):
        raise sheet.place.error("empty", "there are no bids", "Add a row for each.")

    def column(role: str) -> list[tuple[str, Place]]:
        return [(cells[roles[role]], place.at(role)) for cells, place in rows] if role in roles else []

    check_one_currency(column("currency"))
    # Where commas separate cells, spreadsheets write decimal points.
    prices = read_column(column("price"), point_is_usual=sheet.delimiter == ",")
    if item_columns:
        bundles = [marked({item: cells[at] for item, at in item_columns.items()}, place) for cells, place in rows]
    else:
        bundles = split_column(column("items"), None if items is None else set(items))
    entries = []
    for number, ((cells, place), bundle, price) in enumerate(zip(rows, bundles, prices, strict=True), 1):
        names = {role: " ".join(cells[at].split()) for role, at in roles.items()}
        names = {"bidder": bidder} | names if bidder else names
        groups = groups_in(cells[roles["group"]]) if "group" in roles else []
        entries.append(entry(dict(names, items=bundle, price=price, group=groups), number, place))
    _refuse_twins((("", bid.bidder, place) for bid, place in entries if "bidder" in roles), "bidder")
    _refuse_twins(((bid.bidder, group, place) for bid, place in entries for group in bid.groups), "group")
    if items is None:
        _refuse_twins((("", item, place) for bid, place in entries for item in bid.items), "item")
    if items is None and bidder is None and not item_columns:  # A bidder's items are checked against the call's.
        refuse_joined({item: place.at("items") for bid, place in reversed(entries) for item in bid.items})
    return (list(item_columns) or None) if items is None else items, entries


def _rows(sheet: Sheet, roles: Mapping[str, int]) -> list[tuple[list[str], Place]]:
    """A bidder may be called Total. Its row names items, and its price is not that of the rows above it together."""
    rows: list[tuple[list[str], Place]] = []

    def is_bid(cells: list[str]) -> bool:
        if "bidder" not in roles or len(cells) != len(sheet.headings) or cells[roles["bidder"]].lower() != "total":
            return False
        named = (
            [cells[roles["items"]]] if "items" in roles else [c for i, c in enumerate(cells) if i not in roles.values()]
        )
        return any(named) and not is_sum(cells[roles["price"]], [above[roles["price"]] for above, _ in rows])

    for row in sheet.rows(is_bid):
        rows.append(row)
    return rows


def _refuse_twins(names: Iterable[tuple[str, str, Place]], what: str) -> None:
    """Names in one scope that differ only in case. As two items, `Pump` and `pump` would be sold twice."""
    seen: dict[tuple[str, str], str] = {}
    for scope, name, place in names:
        if (earlier := seen.setdefault((scope, name.casefold()), name)) != name:
            cause = f"{brief(name)} and {brief(earlier)} could be one {what} or two"
            raise place.error("bad-value", cause, "Spell them alike, or tell them apart by more than case.")
