"""Reads a price list, once, and checks every row against the ontology."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from fipa_negotiation.documents.model import Documented, FileModel, Raw, WholeFile, respell_keys
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.documents.sheet import read_sheet_text, refuse_workbook
from fipa_negotiation.documents.written import Written, as_keyword
from fipa_negotiation.errors import brief, suggest
from fipa_negotiation.ontology.ontology import QUANTITY, Ontology
from fipa_negotiation.ontology.values import Value
from fipa_negotiation.preferences.price_list import Prices, Row
from fipa_negotiation.preferences.price_list_csv import AMOUNTS, REMARKS, Cells, read_csv


class BreakSpec(Documented):
    """Every other key is a term."""

    model_config = ConfigDict(extra="allow")

    min_quantity: Raw = None
    """The least quantity that gets these terms."""
    capacity: Raw = None
    """The most that it offers in one deal."""

    @model_validator(mode="before")
    @classmethod
    def _keywords(cls, data: Any) -> Any:
        if isinstance(data, dict):
            respell_keys(data, list(cls.model_fields))
        return data


class ItemSpec(BreakSpec):
    """Every other key is a term, which its breaks share unless they set their own."""

    breaks: Annotated[list[BreakSpec], Field(min_length=1)] | None = None


class PriceListSpec(WholeFile):
    description: str | None = None
    currency: str | None = None
    """If given, it must be the ontology's."""
    items: Annotated[list[ItemSpec], Field(min_length=1)]


class PriceListParams(FileModel):
    file: str


def load_prices(path: Path) -> Callable[[Ontology], Prices]:
    """Read the file now. The result gives its rows their meaning, once for each ontology."""
    refuse_workbook(path)
    if path.suffix.lower() in (".csv", ".tsv", ".txt"):
        text = read_sheet_text(path)
        return cache(lambda ontology: _prices(read_csv(text, path, ontology), ontology, path))
    data, place = read_document(path)
    spec = PriceListSpec.parse(data, place)
    return cache(lambda ontology: _prices(_flatten(spec, place), ontology, path))


def _flatten(spec: PriceListSpec, place: Place) -> Iterator[Cells]:
    def cells(part: BreakSpec, here: Place) -> Cells:
        amounts = {key: value for key in AMOUNTS if (value := getattr(part, key)) is not None}
        return {key: (value, here.at(key)) for key, value in (amounts | (part.model_extra or {})).items()}

    shared: Cells = {} if spec.currency is None else {"currency": (spec.currency, place.at("currency"))}
    for index, item in enumerate(spec.items):
        here = place.at("items", index)
        own = shared | cells(item, here)
        rows = [own | cells(part, here.at("breaks", i)) for i, part in enumerate(item.breaks or ())] or [own]
        if not all(row.keys() - shared.keys() for row in rows):
            raise here.error("missing-key", "this item is empty", "Give it terms, or remove it.")
        yield from rows


def _prices(lines: Iterable[Cells], ontology: Ontology, path: Path) -> Prices:
    rows = [(_row(cells, ontology), _place_of(cells)) for cells in lines]
    if not rows:
        raise Place(path, {(): 1}).error("empty", "the price list has no rows", "Add one for each item.")
    named = {name for row, _ in rows for name in row.terms}
    keys = tuple(name for name, term in ontology.terms.items() if term.free and name in named)
    price = [ontology.price.name] if ontology.price else []
    items: dict[tuple[Value | None, ...], list[Row]] = {}
    seen: set[object] = set()
    for row, place in rows:
        # An empty cell could mean "as above" or "any", and the wrong guess would sell at another item's price.
        if missing := [name for name in (*keys, *price) if name not in row.terms]:
            raise place.error("missing-key", f"this row has no {missing[0]}", f"Give every row its {missing[0]}.")
        identity = row.min_quantity, frozenset(pair for pair in row.terms.items() if pair[0] not in price)
        if identity in seen:
            fix = "Remove one, or give each its own `min_quantity`."
            raise place.error("duplicate-key", "an earlier row prices the same terms and quantity", fix)
        seen.add(identity)
        items.setdefault(tuple(row.terms[name] for name in keys), []).append(row)
    return Prices(keys, {key: _share_capacity(item, ontology, bool(keys)) for key, item in items.items()})


def _place_of(cells: Cells) -> Place:
    """The innermost part of the file that gave the row a cell."""
    place = max((place for _, place in cells.values()), key=lambda place: len(place.steps))
    return replace(place, steps=place.steps[:-1])


def _row(cells: Cells, ontology: Ontology) -> Row:
    terms: dict[str, Value] = {}
    amounts: dict[str, Any] = {}
    for key, (raw, place) in cells.items():
        name = key if key in ontology.terms else as_keyword(Written(key), (*ontology.terms, "currency", *REMARKS))
        with place.blame():
            if name in terms:
                raise place.error("duplicate-key", f"{name} is set twice", "Keep one of the two.")
            if name == QUANTITY:
                fix = "Name it `min_quantity` for a break, or `capacity` for the most on offer."
                raise place.error("unknown-key", "the quantity comes from the request", fix)
            if name in ontology.terms and raw is None:
                raise place.error("bad-value", "it is empty", "Give it a value, or remove it.")
            if name in ontology.terms:
                terms[name] = ontology.terms[name].parse(raw)
            elif name in AMOUNTS:
                amounts[name] = _amount(raw, ontology, place)
            elif name == "currency":
                if str(raw).upper() != (ontology.price.currency if ontology.price else None):
                    cause = f"prices in {ontology.name} are not in {brief(raw)}"
                    raise place.error("bad-value", cause, "List prices in the ontology's currency.")
            elif name not in REMARKS:
                cause = f"{brief(name)} is not a term of {ontology.name}"
                raise place.error("unknown-term", cause, suggest(name, [*ontology.terms, *AMOUNTS, "breaks"]))
    return Row(terms, **amounts)


def _amount(raw: object, ontology: Ontology, place: Place) -> Any:
    term = ontology.terms.get(QUANTITY)
    if term is None or term.type not in ("integer", "number"):
        raise place.error("unknown-key", f"{ontology.name} has no numeric term named {QUANTITY}", "Remove it.")
    amount: Any = term.read(raw)
    if amount < 0:
        raise place.error("bad-value", f"{brief(raw)} is below zero", "Write zero or more.")
    return amount


def _share_capacity(rows: list[Row], ontology: Ontology, one_item: bool) -> list[Row]:
    """A capacity on one of an item's rows is meant for them all. With no text term, choices name the item."""

    def item(row: Row) -> object:
        return one_item or frozenset(pair for pair in row.terms.items() if not ontology.terms[pair[0]].ordered)

    least: dict[object, Any] = {}
    for row in rows:
        if row.capacity is not None:
            least[item(row)] = min(row.capacity, least.get(item(row), row.capacity))
    return [replace(row, capacity=least.get(item(row))) if row.capacity is None else row for row in rows]
