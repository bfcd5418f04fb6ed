"""An ontology: the terms of one kind of deal, and what such a deal is worth."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, reduce
from types import MappingProxyType
from typing import Any

from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.ontology.terms import MONEY_PLACES, Term
from fipa_negotiation.ontology.values import EXACT, Terms, with_places
from fipa_negotiation.wire import Json, canonical_digest

QUANTITY = "quantity"  # The term that several winners of a contract net may split.


@dataclass(frozen=True, eq=False)
class Ontology:
    name: str
    version: int
    terms: Mapping[str, Term]
    factors: tuple[str, ...] = ()
    """The terms whose product is a deal's value. Exactly one is money. Empty if deals have no value."""
    value_assumed: bool = False
    """Its file names no `value`. This is no part of its hash."""

    @cached_property
    def reference(self) -> str:
        return f"{self.name}/{self.version}"

    @cached_property
    def digest(self) -> str:
        return canonical_digest(self.describe())

    @cached_property
    def price(self) -> Term | None:
        """The money term in a deal's value: what bids and reserves are stated in."""
        return next((self.terms[name] for name in self.factors if self.terms[name].type == "money"), None)

    @cached_property
    def bundle(self) -> Term | None:
        """The only `set` term, which names the items of a deal. None if there are none or several."""
        sets = [term for term in self.terms.values() if term.type == "set"]
        return sets[0] if len(sets) == 1 else None

    def describe(self) -> Json:
        terms = {name: term.describe() for name, term in self.terms.items()}
        value = {"value": " * ".join(self.factors)} if self.factors else {}
        return {"name": self.name, "version": self.version, "terms": terms} | value

    def term(self, name: str) -> Term:
        if name not in self.terms:
            cause = f"{brief(name)} is not a term of {self.name}"
            raise InputError("unknown-term", cause, suggest(str(name), self.terms))
        return self.terms[name]

    def parse(self, raw: Mapping[str, object]) -> Terms:
        """Read some terms as a person or a strategy wrote them."""
        if [*raw.keys()] == [*self.terms]:
            return MappingProxyType({name: term.parse(raw[name]) for name, term in self.terms.items()})
        return self._in_order({name: self.term(name).parse(value) for name, value in raw.items()})

    def decode(self, data: object) -> Terms:
        """Read some terms from the wire."""
        if not isinstance(data, dict):
            raise InputError("bad-value", "terms are not a JSON object")
        if data.keys() == self.terms.keys():
            return MappingProxyType({name: term.decode(data[name]) for name, term in self.terms.items()})
        return self._in_order({name: self.term(name).decode(value) for name, value in data.items()})

    def missing(self, terms: Terms) -> list[str]:
        return [name for name in self.terms if name not in terms]

    def with_defaults(self, terms: Terms) -> Terms:
        defaults = {name: term.default for name, term in self.terms.items() if term.default is not None}
        return self._in_order({**defaults, **terms})

    def divisible(self, request: Terms) -> bool:
        """Whether a request is for a quantity that could be shared out."""
        return QUANTITY in request and self.terms[QUANTITY].type in ("integer", "number")

    def value(self, terms: Terms) -> Decimal | None:
        if not self.factors or any(name not in terms for name in self.factors):
            return None
        factors: list[Any] = [terms[name] for name in self.factors]
        return with_places(reduce(EXACT.multiply, factors, Decimal(1)), MONEY_PLACES)

    def _in_order(self, terms: Terms) -> Terms:
        # Read-only, since strategies and plug-ins are handed the very terms that get signed.
        return MappingProxyType({name: terms[name] for name in self.terms if name in terms})
