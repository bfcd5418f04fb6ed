"""Numeric issues as ordered terms. The score of every value on the grid is the outside format's own."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, Self

from fipa_negotiation.errors import brief
from fipa_negotiation.ontology.values import EXACT, MAX_DIGITS, MAX_PLACES, decimal_places
from fipa_negotiation.scenario.importing.origin import Origin

REAL_STEPS = 100
_FINEST = Decimal(f"1e-{MAX_PLACES}")
Shape = tuple[Callable[[float], float], list[float]]
"""A score for any number, and the numbers at which it bends."""


@dataclass(frozen=True)
class Grid:
    low: Decimal
    high: Decimal
    step: Decimal

    @classmethod
    def real(cls, low: Decimal, high: Decimal) -> Self:
        """Equal steps, kept inside the bounds where those have more decimals than a term may."""
        low, high = low.quantize(_FINEST, ROUND_CEILING, EXACT), high.quantize(_FINEST, ROUND_FLOOR, EXACT)
        step = EXACT.divide(EXACT.subtract(high, low), REAL_STEPS).quantize(_FINEST, ROUND_FLOOR, EXACT)
        return cls(low, high, max(step, _FINEST))

    def check(self, name: str, origin: Origin, line: int | None = None) -> Self:
        if self.low > self.high or self.step <= 0:
            cause = f"the range of {brief(name)} holds no value"
            raise origin.error("bad-value", cause, "Put the lower bound first, and any step above zero.", line)
        if any(abs(n) >= 10**MAX_DIGITS or decimal_places(n) > MAX_PLACES for n in (self.low, self.high, self.step)):
            fix = f"Use at most {MAX_DIGITS} digits before the point and {MAX_PLACES} after it."
            raise origin.error("bad-value", f"the range of {brief(name)} has too many digits", fix, line)
        return self

    @property
    def last(self) -> int:
        return math.floor(self._position(self.high))

    def term(self) -> dict[str, Any]:
        whole = not decimal_places(self.low) and not decimal_places(self.step)
        term = {"type": "integer" if whole else "number", "min": _plain(self.low), "max": _plain(self._at(self.last))}
        return term if whole and self.step == 1 else term | {"step": _plain(self.step)}

    def points(self, score: Callable[[float], float], bends: Iterable[float]) -> list[list[Any]]:
        """The fewest points for a score that is straight between its bends, and may jump at one."""
        near = (round(self._position(Decimal(bend))) for bend in bends if self.low <= bend <= self.high)
        indexes = {0, self.last, *(index + side for index in near for side in (-1, 0, 1))}
        kept: list[tuple[int, float]] = []
        for index in sorted(index for index in indexes if 0 <= index <= self.last):
            point = index, score(float(self._at(index)))
            if len(kept) > 1 and _in_line(kept[-2], kept[-1], point):
                kept.pop()
            kept.append(point)
        if len(kept) == 1:  # A curve takes two points, even where the term has one value.
            kept.append((1, kept[0][1]))
        return [[_plain(self._at(index)), value] for index, value in kept]

    def _at(self, index: int) -> Decimal:
        return EXACT.fma(index, self.step, self.low)

    def _position(self, value: Decimal) -> Decimal:
        return EXACT.divide(EXACT.subtract(value, self.low), self.step)


def _in_line(first: tuple[int, float], middle: tuple[int, float], last: tuple[int, float]) -> bool:
    share = (middle[0] - first[0]) / (last[0] - first[0])
    return abs(first[1] + share * (last[1] - first[1]) - middle[1]) < 1e-14


def _plain(number: Decimal) -> int | float | str:
    """The simplest form that reads back as the same number."""
    if not decimal_places(number):
        return int(number)
    return float(number) if Decimal(repr(float(number))) == number else format(number, "f")
