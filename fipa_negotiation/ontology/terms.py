"""The eight types of term. Ordered ones lie on a grid, so each value has an index and one spelling."""

import json
import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.ontology import values
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import EXACT, Value, spell
from fipa_negotiation.wire import Json

TermType = Literal["money", "integer", "number", "choice", "boolean", "date", "text", "set"]
ORDERED = ("money", "integer", "number", "date")
MONEY_PLACES = 2
_PLAIN_MONEY = re.compile(r"[1-9][0-9]{0,14}\.[0-9]{2}")


@dataclass(frozen=True)
class Term:
    """One thing to agree on. `min`, `max` and `step` belong to ordered types, `values` to the discrete."""

    name: str
    type: TermType
    min: Any = None
    max: Any = None
    step: Any = None
    values: tuple[Value, ...] = ()
    currency: str | None = None
    unit: str | None = None
    default: Value | None = None

    @cached_property
    def ordered(self) -> bool:
        return self.type in ORDERED

    @cached_property
    def free(self) -> bool:
        """Whether the ontology leaves its values open, so that nobody can list, score or search them."""
        return self.type in ("text", "set")

    def read(self, raw: object) -> Value:
        """Read a value of this type as a person or a strategy wrote it. It may lie off the grid."""
        match self.type:
            case "money":
                grid = [end for end in (self.step, self.min) if isinstance(end, Decimal)]
                if self.step is not None and all(values.decimal_places(end) <= MONEY_PLACES for end in grid):
                    values.refuse_grouping_point(raw)
                return values.read_decimal(raw, MONEY_PLACES)
            case "number":
                return values.read_decimal(raw)
            case "integer":
                return values.read_integer(raw)
            case "date":
                return values.read_date(raw)
            case "boolean":
                return values.read_boolean(raw)
            case "set":
                return values.read_names(raw)
        text = values.read_text(raw)
        if self.type == "choice" and text not in self.values:
            cause = f"{brief(text)} is not a value of {self.name}"
            raise InputError("bad-value", cause, suggest(text, map(str, self.values)))
        return text

    def parse(self, raw: object) -> Value:
        """Read a value that may stand in an offer."""
        if (known := self._recognise(raw)) is not None:
            return known
        value = self.read(raw)
        if self.ordered:
            if not self.min <= value <= self.max:
                fix = f"Use a value from {spell(self.min)} to {spell(self.max)}."
                raise InputError("bad-value", f"{spell(value)} is outside the range of {self.name}", fix)
            if self._offset(value) % self._grid[1]:
                fix = f"Use {spell(self.min)} plus a multiple of {spell(self.step)}, or a finer `step`."
                raise InputError("bad-value", f"{spell(value)} is between two steps of {self.name}", fix)
        return value

    def decode(self, spelling: object) -> Value:
        """Read a value from the wire, where only its canonical spelling will do."""
        if self.type == "money" and isinstance(spelling, str) and _PLAIN_MONEY.fullmatch(spelling):
            amount = Decimal(spelling)
            if self._on_grid(amount):
                return amount
        elif (type(spelling) is int and self.type == "integer" and self._on_grid(spelling)) or (
            type(spelling) is str and self.type == "choice" and spelling in self.values
        ):
            return spelling
        value = self.parse(spelling)
        if type(canonical := spell(value)) is not type(spelling) or canonical != spelling:
            raise InputError("bad-value", f"{self.name} is spelt {brief(spelling)}", f"Write {json.dumps(canonical)}.")
        return value

    @cached_property
    def size(self) -> int:
        """How many values it can take; 0 for a free term."""
        return self._offset(self.max) // self._grid[1] + 1 if self.ordered else len(self.values)

    def position(self, value: Value) -> float:
        """Where an ordered value lies, in steps from `min`."""
        origin, step = self._grid
        return (_units(value) - origin) / step

    def indexes_in(self, allowed: Range) -> range:
        """The indexes of an ordered term that lie between the ends of a range."""
        step = self._grid[1]
        first = 0 if allowed.min is None else -(-self._offset(allowed.min) // step)
        last = self.size if allowed.max is None else self._offset(allowed.max) // step
        return range(max(first, 0), min(last + 1, self.size))

    def values_in(self, allowed: Range) -> list[Value]:
        """The values in a range, where the term or the range lists them. A free term lists only its default."""
        own = (self.default,) if self.free and self.default is not None else self.values
        listed = own if allowed.values is None else allowed.values
        return [v for v in listed if v in allowed and (not self.ordered or self._on_grid(v))]

    def has_value_in(self, allowed: Range) -> bool:
        if allowed.values is not None:
            return bool(self.values_in(allowed))
        return not self.ordered or bool(self.indexes_in(allowed))

    def value_at(self, index: int) -> Value:
        if self.type == "date":
            day: date = self.min + timedelta(days=index * self.step)
            return day
        if self.type == "integer":
            return int(self.min + index * self.step)
        number = EXACT.fma(index, self.step, self.min)
        if self._whole_cents:
            return number
        return values.with_places(number, MONEY_PLACES if self.type == "money" else 0)

    def describe(self) -> Json:
        """Everything that gives the term its meaning, in canonical form."""
        given = {key: getattr(self, key) for key in ("type", "min", "max", "step", "currency", "unit", "default")}
        data: Json = {key: spell(value) for key, value in given.items() if value is not None}
        return data | ({"values": list(self.values)} if self.type == "choice" else {})

    @cached_property
    def _whole_cents(self) -> bool:
        """Then arithmetic on the grid keeps the canonical two places by itself."""
        return self.type == "money" and {self.min.as_tuple().exponent, self.step.as_tuple().exponent} == {-MONEY_PLACES}

    @cached_property
    def _grid(self) -> tuple[int, int]:
        return _units(self.min), _units(self.step)

    def _recognise(self, raw: object) -> Value | None:
        """A value that is one of the term's own already, as most of a strategy's are, needs no reading as text."""
        if type(raw) is str:
            return raw if self.type == "choice" and raw in self.values else None
        if type(raw) is int:
            return raw if self.type == "integer" and self._on_grid(raw) else None
        if (
            type(raw) is Decimal
            and self.type in ("money", "number")
            and raw.is_finite()
            and self.min <= raw <= self.max
        ):
            value = self.value_at(self._offset(raw) // self._grid[1])
            return value if value == raw else None
        return None

    def _on_grid(self, value: Value) -> bool:
        return self.min <= value <= self.max and not self._offset(value) % self._grid[1]

    def _offset(self, value: Value) -> int:
        return _units(value) - self._grid[0]


def _units(value: Any) -> int:
    """An ordered value as an exact integer: days, or the smallest unit that a number may use."""
    if isinstance(value, Decimal):
        return int(value.scaleb(values.MAX_PLACES, EXACT))
    return value.toordinal() if isinstance(value, date) else int(value)
