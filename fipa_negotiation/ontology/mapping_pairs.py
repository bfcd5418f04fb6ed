"""An own term and the agreed term that means the same. A pair is one-to-one, so no value is ever rounded.

`day` is the UTC day on which the conversation opened. It matters only to a date against a number of days.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Any

from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Value, spell, word
from fipa_negotiation.wire import Json

NOTHING = Range(values=())


@dataclass(frozen=True)
class Pair:
    """By itself it joins two text terms or two sets, whose values pass unchanged."""

    own: Term
    agreed: Term

    def inward(self, value: Value, day: date) -> Value:
        """Takes any value of the agreed term."""
        return value

    def outward(self, value: Value, day: date) -> Value:
        """Takes any value of the own term, and raises if there is no agreed one."""
        return value

    def allowed(self, day: date) -> Range:
        """The agreed values that have an own value."""
        return Range()

    def inward_range(self, bound: Range, day: date) -> Range:
        """The own values whose agreed value lies within a bound."""
        if bound.values is None:
            return Range(members=bound.members)
        return Range(values=tuple(value for value in bound.values if value in bound))

    def describe(self) -> Json:
        """Its entry in a mapping file, in canonical form."""
        names = {"own": self.own.name, "agreed": self.agreed.name}
        return names if self.own.unit == self.agreed.unit else names | {"agreed_is_own_times": "1"}


@dataclass(frozen=True)
class Choices(Pair):
    """Choices and booleans. A value that the table leaves out is excluded."""

    table: Mapping[Value, Value]
    """From own to agreed, in the own term's order."""

    def inward(self, value: Value, day: date) -> Value:
        return next((own for own, agreed in self.table.items() if agreed == value), next(iter(self.table)))

    def outward(self, value: Value, day: date) -> Value:
        if value not in self.table:
            cause = f"the mapping excludes {word(value)} as a value of {self.own.name}"
            raise InputError("untranslatable", cause, f"Use one of: {', '.join(map(word, self.table))}.")
        return self.table[value]

    def allowed(self, day: date) -> Range:
        return Range(values=tuple(value for value in self.agreed.values if value in self.table.values()))

    def inward_range(self, bound: Range, day: date) -> Range:
        return Range(values=tuple(own for own, agreed in self.table.items() if agreed in bound))

    def describe(self) -> Json:
        excluded = {
            "exclude_own": [value for value in self.own.values if value not in self.table],
            "exclude_agreed": [value for value in self.agreed.values if value not in self.table.values()],
        }
        table = {word(own): agreed for own, agreed in self.table.items()}
        entry = {"own": self.own.name, "agreed": self.agreed.name, "values": table}
        return entry | {key: values for key, values in excluded.items() if values}


@dataclass(frozen=True)
class Scale(Pair):
    """Ordered terms. Their grids coincide, so an own index and its agreed index differ by a constant."""

    factor: Fraction
    """An agreed amount is the own amount times this."""

    @property
    def counts_days(self) -> bool:
        return (self.own.type == "date") != (self.agreed.type == "date")

    def inward(self, value: Value, day: date) -> Value:
        index = int(index_of(self.agreed, amount(value, day), day)) + self._shift(day)
        try:
            return self.own.value_at(index)
        except OverflowError:  # More days than the calendar holds.
            return date.max if index > 0 else date.min

    def outward(self, value: Value, day: date) -> Value:
        index = int(index_of(self.own, amount(value, day), day)) - self._shift(day)
        if 0 <= index < self.agreed.size:
            return self.agreed.value_at(index)
        cause = f"{spell(value)} for {self.own.name} is outside the range of the agreed term {self.agreed.name}"
        if (usable := self.inward_range(Range(), day)) == NOTHING:
            fix = f"Widen the range of {self.own.name}: none of it can be agreed in a conversation opened on {day}."
        else:
            fix = f"Use a value from {spell(usable.min)} to {spell(usable.max)}."
        raise InputError("untranslatable", cause, fix)

    def allowed(self, day: date) -> Range:
        return _span(self.agreed, self._indexes(Range(), day), 0)

    def inward_range(self, bound: Range, day: date) -> Range:
        indexes, shift = self._indexes(bound, day), self._shift(day)
        if bound.values is None:
            return _span(self.own, indexes, shift)
        listed = (index_of(self.agreed, amount(value, day), day) for value in bound.values)
        kept = (int(index) for index in listed if index.denominator == 1 and int(index) in indexes)
        return Range(values=tuple(self.own.value_at(index + shift) for index in kept))

    def describe(self) -> Json:
        if self.counts_days:
            return {"own": self.own.name, "agreed": self.agreed.name, "days_from": "opening"}
        return super().describe() | ({} if self.factor == 1 else {"agreed_is_own_times": str(self.factor)})

    def _shift(self, day: date) -> int:
        """The own index of the lowest agreed value."""
        return int(index_of(self.own, amount(self.agreed.min, day) / self.factor, day))

    def _indexes(self, bound: Range, day: date) -> range:
        """The agreed indexes that have an own value, and lie between the ends of a bound."""
        shift = self._shift(day)
        first, stop = max(0, -shift), min(self.agreed.size, self.own.size - shift)
        if bound.min is not None:
            first = max(first, math.ceil(index_of(self.agreed, amount(bound.min, day), day)))
        if bound.max is not None:
            stop = min(stop, math.floor(index_of(self.agreed, amount(bound.max, day), day)) + 1)
        return range(first, stop)


def amount(value: Any, day: date) -> Fraction:
    """An ordered value as a number. A date is so many days after `day`."""
    return Fraction((value - day).days if isinstance(value, date) else value)


def index_of(term: Term, number: Fraction, day: date) -> Fraction:
    """Where an amount lies on a term's grid, continued past both ends. It is whole only on a step."""
    return (number - amount(term.min, day)) / Fraction(term.step)


def _span(term: Term, indexes: range, shift: int) -> Range:
    return Range(term.value_at(indexes[0] + shift), term.value_at(indexes[-1] + shift)) if indexes else NOTHING
