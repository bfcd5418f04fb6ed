"""The items and the groups that the cells of a sheet name. A split that is in doubt is refused."""

import re
from collections.abc import Collection, Mapping

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import brief

_SEPARATORS = (r"[\r\n]+", ";", r"\|", ",", r"(?<!\+)\+(?!\+)")
_SPACE, _NOWHERE = r"\s+", r"(?!)"
_YES = re.compile(r"1([.,]0+)?(e\+0+)?|x|y|yes|true|✓|✔", re.IGNORECASE)
_NO = re.compile(r"(0([.,]0+)?(e\+0+)?|-|n|no|false)?", re.IGNORECASE)
_NO_GROUP = re.compile(r"[-\u2013\u2014]*|n/?a|none|null|nan|no|false", re.IGNORECASE)
_NUMBERED = re.compile(r"(lot|item|lane|good|product|part|block) \S+", re.IGNORECASE)
_JOINED = re.compile(r"(?:[\s/&]|\band\b)+")
_GROUPED = re.compile(r"(?<!\d)[1-9]\d{0,2},(\d{3})(?!\d)")
_PLAIN_COMMA = re.compile(r"(?<!\d),|(?<=\d{4}),|,(?!\d{3}(?!\d))")  # One that cannot group digits.
_LIST = "Put a space after a comma between items, or write the name without its comma."
_FIX = "Put one of ; | + , between items, the same in every row, or list the auction's items with --items."


def marked(cells: Mapping[str, str], place: Place) -> list[str]:
    """The items of a row that has a cell for each."""
    for item, cell in cells.items():
        if not (_YES.fullmatch(cell) or _NO.fullmatch(cell)):
            fix = "In an item's column write 1 or x, or nothing. Or list each bid's items in a column named `items`."
            raise place.at(item).error("bad-value", f"{brief(cell)} does not say whether the bid has this item", fix)
    if {"x", "y"} <= {cell.lower() for cell in cells.values()}:
        fix = "Mark each item with 1, or list each bid's items in one column named `items`."
        raise place.error("bad-value", "x and y could be marks, or the names of items", fix)
    return [item for item, cell in cells.items() if _YES.fullmatch(cell)]


def groups_in(cell: str) -> list[str]:
    """Taken for a name, a word for nothing would make all the bids that have it exclude each other."""
    return [] if _NO_GROUP.fullmatch(cell) else _split(_unwrapped(cell), "|".join(_SEPARATORS))


def split_column(cells: list[tuple[str, Place]], known: Collection[str] | None) -> list[list[str]]:
    cells = [(cell if known and cell in known else _unwrapped(cell), place) for cell, place in cells]
    if known is not None:
        return [_split_known(cell, known) for cell, _ in cells]
    if (separator := _separator(cells)) == ",":
        _refuse_grouped(cells)
    return [_split(cell, separator) for cell, _ in cells]


def refuse_joined(names: Mapping[str, Place]) -> None:
    """As an item of its own, `x/y` would be sold beside `x` and `y`."""
    for name, place in names.items():
        if not (parts := [part for part in _JOINED.split(name) if part]):
            raise place.error("bad-value", f"{brief(name)} could be an item, or join two", _FIX)
        if len(parts) > 1 and all(part in names for part in parts):
            raise place.error("bad-value", f"{brief(name)} could be one item or several", _FIX)


def _unwrapped(cell: str) -> str:
    """Without the brackets and the quotes of a list, a set or a tuple as a program prints it."""
    if match := re.fullmatch(r"(?s)\{(.*)\}|\[(.*)\]|\(([^()]*)\)", cell):
        return re.sub(r"""(^|,)\s*(['"])(.*?)\2""", r"\1\3", "".join(match.groups("")).strip())
    return cell


def _split(cell: str, separator: str) -> list[str]:
    return [name for part in re.split(separator, cell) if (name := " ".join(part.split()))]


def _split_known(cell: str, known: Collection[str]) -> list[str]:
    """The split that leaves the least unknown, so that an error names the very item that is wrong."""
    splits = [_split(cell, separator) for separator in (_NOWHERE, *_SEPARATORS, "|".join(_SEPARATORS), _SPACE)]
    whole = next((names for names in splits if all(name in known for name in names)), None)
    return max(splits, key=lambda names: sum(name in known for name in names)) if whole is None else whole


def _refuse_grouped(cells: list[tuple[str, Place]]) -> None:
    """Split at the comma, the part numbers 1,000 and 2,000 would compete for an item 000."""
    alone = {cell for cell, _ in cells}
    doubts = [(number, place) for cell, place in cells for number in _GROUPED.finditer(cell)]
    separates = any(map(_PLAIN_COMMA.search, alone)) or any(number[1] in alone for number, _ in doubts)
    for number, place in doubts:
        if number[1] not in alone and (number[1].startswith("0") or not separates):
            cause = f"the comma in {brief(number[0])} could group digits or separate items"
            raise place.error("bad-value", cause, _LIST)


def _separator(cells: list[tuple[str, Place]]) -> str:
    used: dict[str, str] = {}
    for cell, place in cells:
        used |= {separator: match[0] for separator in _SEPARATORS if (match := re.search(separator, cell))}
        if len(used) > 1:
            marks = " and ".join(map(repr, used.values()))
            raise place.error("bad-value", f"both {marks} could separate items", _FIX)
    if used:
        return next(iter(used))
    spaced = [(cell, place) for cell, place in cells if len(cell.split()) > 1]
    alone = {cell for cell, _ in cells}
    # Spaces separate items only if some cell is made of names that also stand alone.
    if spaced and not any(alone.issuperset(cell.split()) for cell, _ in spaced):
        for cell, place in spaced:
            if not _NUMBERED.fullmatch(cell):
                fix = f"{_FIX} If no cell has several, end one with +."
                raise place.error("bad-value", f"{brief(cell)} could be one item or several", fix)
        return _NOWHERE
    return _SPACE
