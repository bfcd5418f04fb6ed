"""The values that are left to a term, by a bound or a request."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fipa_negotiation.ontology.values import Terms, Value


@dataclass(frozen=True, slots=True)
class Range:
    """The values that a party may agree to for one term. `None` sets no limit."""

    min: Any = None
    max: Any = None
    values: tuple[Value, ...] | None = None
    members: frozenset[str] | None = None
    """For a `set` term, the names that a value may hold."""

    def __contains__(self, value: Any) -> bool:
        return (
            (self.min is None or value >= self.min)
            and (self.max is None or value <= self.max)
            and (self.values is None or value in self.values)
            and (self.members is None or self.members.issuperset(value))
        )

    def __and__(self, other: "Range") -> "Range":
        values = other.values if self.values is None else tuple(v for v in self.values if v in other)
        members = [side.members for side in (self, other) if side.members is not None]
        return Range(
            max((end for end in (self.min, other.min) if end is not None), default=None),
            min((end for end in (self.max, other.max) if end is not None), default=None),
            values,
            frozenset.intersection(*members) if members else None,
        )


Ranges = Mapping[str, Range]


def within(terms: Terms, ranges: Ranges) -> bool:
    return all(terms[name] in allowed for name, allowed in ranges.items())


def pinned(terms: Terms) -> dict[str, Range]:
    """Ranges that allow exactly these values."""
    return {name: Range(values=(value,)) for name, value in terms.items()}


def intersect(*all_ranges: Ranges) -> dict[str, Range]:
    result: dict[str, Range] = {}
    for ranges in all_ranges:
        for name, allowed in ranges.items():
            result[name] = result[name] & allowed if name in result else allowed
    return result
