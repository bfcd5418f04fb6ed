"""A mapping as it applies to one conversation: inward is from agreed terms to own, and outward is back.

Within `allowed` the two directions are exact inverses. Outside it, `inward` still answers, so that a
strategy can score any offer. The caller must check `allowed` before it agrees to anything.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from types import MappingProxyType
from typing import TypeVar

from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.mapping_pairs import NOTHING, Pair
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges, pinned
from fipa_negotiation.ontology.values import Terms, word

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Translation:
    own: Ontology
    agreed: Ontology
    pairs: tuple[Pair, ...]
    own_fixed: Terms
    agreed_fixed: Terms
    day: date
    """The UTC day on which the conversation opened."""

    @cached_property
    def allowed(self) -> Ranges:
        """For each agreed term, exactly the values that have an own value."""
        ranges = {pair.agreed.name: pair.allowed(self.day) for pair in self.pairs}
        # A set is fixed only as empty. Said by its members, that is a bound which a token could hold.
        empty = {name: Range(members=frozenset()) for name, value in self.agreed_fixed.items() if value == ()}
        return _in_order(self.agreed, ranges | pinned(self.agreed_fixed) | empty)

    def inward(self, terms: Terms) -> Terms:
        """An ordered value beyond our range is not clipped, and an excluded choice gets a stand-in."""
        own = {} if self.agreed.missing(terms) else dict(self.own_fixed)
        for name, value in terms.items():
            if pair := self._by_agreed.get(self.agreed.term(name).name):
                own[pair.own.name] = pair.inward(value, self.day)
        return _in_order(self.own, own)

    def outward(self, terms: Mapping[str, object]) -> Terms:
        """Takes values as a person or a strategy wrote them. What it returns lies within `allowed`."""
        own = self.own.parse(terms)
        agreed = {} if self.own.missing(own) else dict(self.agreed_fixed)
        for name, value in own.items():
            if pair := self._by_own.get(name):
                agreed[pair.agreed.name] = pair.outward(value, self.day)
            elif value != (fixed := self.own_fixed[name]):
                cause = f"{self.agreed.name} has no term for {name}, so it cannot be {word(value)}"
                raise InputError("untranslatable", cause, f"Use {word(fixed)}, at which the mapping fixes it.")
        return _in_order(self.agreed, agreed)

    def inward_ranges(self, ranges: Ranges) -> Ranges:
        """For each own term, exactly the values that `outward` takes to within these bounds."""
        for name in ranges:
            self.agreed.term(name)  # To pass over a bound would be to lift it.
        if any(value not in ranges.get(name, Range()) for name, value in self.agreed_fixed.items()):
            return MappingProxyType(dict.fromkeys(self.own.terms, NOTHING))
        own = {pair.own.name: pair.inward_range(ranges.get(pair.agreed.name, Range()), self.day) for pair in self.pairs}
        return _in_order(self.own, own | pinned(self.own_fixed))

    def inward_name(self, term: str) -> str | None:
        return pair.own.name if (pair := self._by_agreed.get(term)) else None

    def outward_name(self, term: str) -> str | None:
        return pair.agreed.name if (pair := self._by_own.get(term)) else None

    @cached_property
    def _by_own(self) -> dict[str, Pair]:
        return {pair.own.name: pair for pair in self.pairs}

    @cached_property
    def _by_agreed(self) -> dict[str, Pair]:
        return {pair.agreed.name: pair for pair in self.pairs}


def _in_order(ontology: Ontology, items: Mapping[str, T]) -> Mapping[str, T]:
    return MappingProxyType({name: items[name] for name in ontology.terms if name in items})
