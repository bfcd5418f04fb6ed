"""Outside weights stand as they are given, so a sum other than 1 is worth a word."""

import math
from collections.abc import Iterable

from fipa_negotiation.errors import brief
from fipa_negotiation.scenario.importing.origin import Origin


def read_weight(raw: object, name: str, origin: Origin, line: int | None = None) -> float:
    what = f"the weight of {brief(name)}"
    if not -1e-9 <= (weight := float(origin.number(raw, what, line))) <= 1e12:
        raise origin.error("bad-value", f"{what} is {weight:g}", "Use a number from 0 to 1.", line)
    return max(weight, 0.0)


def check_weights(weights: Iterable[float], origin: Origin) -> None:
    if not (total := math.fsum(weights)):
        raise origin.error("bad-value", "no issue has a weight", "Give one a weight, or choose others with --profiles.")
    if abs(total - 1) > 1e-3:
        origin.note(f"the weights add up to {total:.4g} and stand as given, with utility capped at 1")
