"""Reads a bidder's `bundles`, inline or from a CSV, and checks each against the ontology, with its line."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from fipa_negotiation.bundles.market import Bid
from fipa_negotiation.bundles.reading.bids_csv import read_csv
from fipa_negotiation.bundles.reading.entries import Entry, checked
from fipa_negotiation.documents.model import FileModel, Raw
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.sheet import read_sheet_text
from fipa_negotiation.errors import brief, suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import read_name, read_names
from fipa_negotiation.protocols.combinatorial.call import check_ontology
from fipa_negotiation.runtime.bundling import bundle_terms


class BundleSpec(FileModel):
    items: Raw
    price: Raw
    """For all of the items."""
    group: Raw = None
    """Its XOR group, or a list of them. Of the bundles in one group, at most one wins."""
    id: Raw = None
    """By default its place in the list, counted from 1."""


BundlesRef = Annotated[
    Any,
    BeforeValidator(lambda given: given, json_schema_input_type=str | Annotated[list[BundleSpec], Field(min_length=1)]),
]


def read_bids(
    given: object, bidder: str, ontology: Ontology, place: Place, items: Sequence[str] | None = None
) -> list[Bid]:
    """With the `items` of one auction, a bid for another is an error."""
    with place.blame():
        check_ontology(ontology)
    if isinstance(given, dict) or given == []:
        fix = "Write a list like [{items: [a, b], price: 9}], or the path of a CSV."
        raise place.error("bad-value", "this is no list of bundles", fix)
    entries = list(_inline(given, ontology, place)) if isinstance(given, list) else _rows(given, bidder, place)
    checked(entries, items)
    for bid, here in entries:
        with here.blame():
            bundle_terms(bid.items, bid.price, ontology)
            for name in (bid.id, *bid.groups):
                read_name(name)
    return [bid for bid, _ in entries]


def _inline(listed: list[object], ontology: Ontology, place: Place) -> Iterator[Entry]:
    assert ontology.price is not None
    for index, data in enumerate(listed):
        spec = BundleSpec.parse(data, here := place.at(index))
        with here.blame():
            name = read_name(index + 1 if spec.id is None else spec.id)
            groups = () if spec.group is None else read_names(spec.group)
            price: Any = ontology.price.read(spec.price)
            bid = Bid(name, "", read_names(spec.items), price, groups)
        yield bid, here


def _rows(file: object, bidder: str, place: Place) -> list[Entry]:
    """A sheet may hold the bids of several bidders, and each then takes the rows with its name."""
    path = place.existing(str(file))
    _, entries = read_csv(read_sheet_text(path), path, None, bidder)
    if len(bidders := dict.fromkeys(bid.bidder for bid, _ in entries)) == 1:
        return entries
    if bidder not in bidders:
        raise place.error("bad-value", f"{path.name} has no row of {brief(bidder)}", suggest(bidder, bidders))
    return [(bid, row) for bid, row in entries if bid.bidder == bidder]
