"""Amounts of money by the value of one term. Each is a multiple of the price's step, so sums stay on its grid."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from types import MappingProxyType
from typing import Any

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.ontology.mapping_pairs import amount
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import MONEY_PLACES, Term
from fipa_negotiation.ontology.values import EXACT, Value, spell, with_places, word

MAX_POINTS = 100
Written = Mapping[str, Mapping[Any, object]]  # Amounts by term and value, as a person wrote them.


@dataclass(frozen=True, slots=True)
class Schedule:
    """It covers the listed values of a choice or a boolean, and all from the first to the last of an ordered term."""

    term: Term
    points: Mapping[Any, Decimal]
    """Those of an ordered term ascend."""

    @property
    def covered(self) -> Range:
        return Range(min(self.points), max(self.points)) if self.term.ordered else Range(values=tuple(self.points))

    def at(self, value: Value, step: Decimal, rounding: Callable[[Fraction], int]) -> Decimal:
        """On a straight line between the two nearest points, in whole steps."""
        if value in self.points:
            return self.points[value]
        if value not in self.covered:
            raise InputError("bad-value", f"no amount is given for {self.term.name} {word(value)}")
        values = list(self.points)
        below, above = values[(index := bisect_left(values, value)) - 1], values[index]
        here, start, end = (amount(one, date.min) for one in (value, below, above))
        low, high = Fraction(self.points[below]), Fraction(self.points[above])
        exact = low + (high - low) * (here - start) / (end - start)
        return EXACT.multiply(rounding(exact / Fraction(step)), step)


def make_schedule(term: Term, points: Mapping[Any, Decimal]) -> Schedule:
    return Schedule(term, MappingProxyType(dict(sorted(points.items()) if term.ordered else points)))


def total(amounts: Iterable[Decimal]) -> Decimal:
    return with_places(reduce(EXACT.add, amounts, Decimal(0)), MONEY_PLACES)


def read_amount(price: Term, raw: object, origin: Decimal = Decimal(0)) -> Decimal:
    """It must be a whole number of the price's steps from `origin`."""
    number = price.read(raw)
    assert isinstance(number, Decimal)
    if over := Fraction(EXACT.subtract(number, origin)) % Fraction(price.step):
        below = total([number, EXACT.divide(-over.numerator, over.denominator)])
        cause = f"{spell(number)} would put a price between two steps of {price.name}"
        fix = f"Use {spell(below)} or {spell(total([below, price.step]))}, or give {price.name} a finer `step`."
        raise InputError("bad-value", cause, fix)
    return number


def read_schedules(written: Written, ontology: Ontology, place: Place) -> Mapping[str, Schedule]:
    """In the ontology's order. It must have a price."""
    read = {name: _read_schedule(name, points, ontology, place.at(name)) for name, points in written.items()}
    return MappingProxyType({name: read[name] for name in ontology.terms if name in read})


def _read_schedule(name: str, written: Mapping[Any, object], ontology: Ontology, place: Place) -> Schedule:
    with place.blame():
        term, price = ontology.term(name), ontology.price
    assert price is not None
    if name in ontology.factors:
        cause = f"{name} is a factor of the deal's value, so it is not part of a quality"
        raise place.error("bad-value", cause, "Remove it. Each amount is added to the price of one unit.")
    if not term.ordered and term.type not in ("choice", "boolean"):
        raise place.error(
            "bad-value", f"a {term.type} term is not part of a quality", "Remove it, or make it a `choice`."
        )
    if not 0 < len(written) <= MAX_POINTS:
        raise place.error(
            "bad-value", f"it has {len(written)} values", f"Give 1 to {MAX_POINTS}, each with its amount."
        )
    points: dict[Value, Decimal] = {}
    for raw, added in written.items():
        with place.at(str(raw)).blame():
            if (value := term.parse(raw)) in points:
                raise InputError("bad-value", f"{brief(raw)} is given two amounts", "Keep one.")
            points[value] = read_amount(price, added)
    return make_schedule(term, points)
