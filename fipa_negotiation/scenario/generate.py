"""Seeded scenarios of a chosen size and opposition.

The same arguments give the same data on every platform and version of Python: the only source of
chance is `Random.random`, and the only arithmetic is what IEEE 754 rounds exactly.
"""

import math
from dataclasses import dataclass
from numbers import Real
from random import Random
from typing import Any

from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.scenario.plain import plain_scenario

MAX_SCORES = 50_000  # So that the file that holds them can be read back.
_PLACES = 4


def generate_scenario(
    *,
    terms: int = 5,
    values: int | tuple[int, int] = 6,
    parties: int = 2,
    opposition: float = 0.5,
    ordered: int = 0,
    reservation: float | tuple[float, float] = 0.0,
    discount: float | tuple[float, float] = 1.0,
    seed: int = 0,
) -> dict[str, Any]:
    """The data of a scenario file, in which each party's best offer is worth 1 to it and its worst 0.

    `opposition` is 0 for the same tastes, 0.5 for independent ones and 1 for opposite ones, which
    is zero-sum for two parties. The first `ordered` terms are integers, and the rest are choices.
    A pair `(low, high)` is drawn from afresh for each term or party.
    """
    terms = _check("terms", terms, 1, 500, whole=True)
    parties = _check("parties", parties, 2, 100, whole=True)
    ordered = _check("ordered", ordered, 0, terms, whole=True)
    opposition = _check("opposition", opposition, 0, 1)
    seed = _check("seed", seed, 0, 2**53 - 1, whole=True)
    fewest, most = _span("values", values, 2, 1000, whole=True)
    reservations, discounts = _span("reservation", reservation, 0, 1), _span("discount", discount, 0.0001, 1)
    if terms * most * parties > MAX_SCORES:
        cause = f"terms times values times parties is over {MAX_SCORES}"
        raise InputError("too-large", cause, "Ask for fewer of one of them.")

    chance = Random(seed)
    tastes = _Tastes(chance, parties, opposition)
    ontology: dict[str, Any] = {}
    preferences: list[dict[str, Any]] = [{} for _ in range(parties)]
    for index in range(terms):
        size = int(fewest + chance.random() * (most - fewest + 1))
        name = f"term-{index + 1}"
        ontology[name], scorings = tastes.integer(size) if index < ordered else tastes.choice(size)
        for own, weight, scoring in zip(preferences, tastes.weights(), scorings, strict=True):
            own[name] = {"weight": weight} | scoring
    profiles = {
        f"party-{number}": {"reservation": _draw(chance, reservations), "discount": _draw(chance, discounts)}
        | {"terms": own}
        for number, own in enumerate(preferences, 1)
    }
    return plain_scenario(f"generated-{seed}", ontology, profiles)


@dataclass(frozen=True)
class _Tastes:
    """Each party's taste for a term blends a part that all share with a part of its own.

    Above an opposition of 0.5, half of the parties take the shared part upside down. The halves are
    drawn for each term, so that no two of several parties are allies throughout.
    """

    chance: Random
    parties: int
    opposition: float

    @property
    def shared(self) -> float:
        return abs(1 - 2 * self.opposition)

    def weights(self) -> list[float]:
        common = self.chance.random()
        blends = (self.shared * common + (1 - self.shared) * self.chance.random() for _ in range(self.parties))
        return [round(0.1 + 0.9 * blend, _PLACES) for blend in blends]

    def choice(self, size: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        names = [f"v{number}" for number in range(1, size + 1)]
        common = [self.chance.random() for _ in names]
        # With square roots, the correlation between two parties' blends is `shared` itself.
        together, apart = math.sqrt(self.shared), math.sqrt(1 - self.shared)
        scorings = []
        for sign in self._signs():
            blend = [sign * together * part + apart * self.chance.random() for part in common]
            low, high = min(blend), max(blend)
            scores = (round((score - low) / (high - low), _PLACES) for score in blend)
            scorings.append({"scores": dict(zip(names, scores, strict=True))})
        return {"type": "choice", "values": names}, scorings

    def integer(self, size: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """Scores fall in a straight line from one peak. Opposed parties' peaks are drawn toward opposite ends."""
        common, last = self._peak(), size - 1
        scorings = []
        for sign in self._signs():
            pole = (1 + sign) / 2 if self.opposition > 0.5 else common
            peak = round(last * (self.shared * pole + (1 - self.shared) * self._peak()))
            reach = max(peak, last - peak)
            points = [[x + 1, round(1 - abs(x - peak) / reach, _PLACES)] for x in sorted({0, peak, last})]
            scorings.append({"points": points})
        return {"type": "integer", "min": 1, "max": size}, scorings

    def _peak(self) -> float:
        """From 0 to 1. Half of all peaks are at an end, which makes the preference monotone."""
        return min(max(2 * self.chance.random() - 0.5, 0), 1)

    def _signs(self) -> list[int]:
        order = sorted(range(self.parties), key=lambda _: self.chance.random())
        return [-1 if place % 2 and self.opposition > 0.5 else 1 for place in order]


def _draw(chance: Random, span: tuple[float, float]) -> float:
    low, high = span
    return float(min(max(round(low + chance.random() * (high - low), _PLACES), low), high))


def _span(name: str, given: Any, low: float, high: float, *, whole: bool = False) -> tuple[float, float]:
    first, last = given if isinstance(given, tuple | list) and len(given) == 2 else (given, given)
    first, last = (_check(name, end, low, high, whole=whole) for end in (first, last))
    if first > last:
        raise InputError("bad-value", f"{first} is above {last}", "Put the lower end first.", field=name)
    return first, last


def _check(name: str, given: Any, low: float, high: float, *, whole: bool = False) -> Any:
    given = given.item() if isinstance(given, Real) and hasattr(given, "item") else given  # One of NumPy's.
    number = isinstance(given, int) or (isinstance(given, float) and not whole)
    if not number or isinstance(given, bool) or not low <= given <= high:
        fix = f"Use a {'whole ' * whole}number from {low} to {high}."
        raise InputError("bad-value", f"{brief(given)} does not fit", fix, field=name)
    return given
