"""Wilson's score interval for a rate of success. Each end rises with a success and falls with a failure."""

import math
from bisect import bisect_left
from statistics import NormalDist


def wilson(successes: int, trials: int, level: float) -> tuple[float, float]:
    """Each end holds, on its own, with the probability `level`. With no trials, any rate is possible."""
    if not trials:
        return 0.0, 1.0
    z = NormalDist().inv_cdf(level)
    middle = (successes + z * z / 2) / (trials + z * z)
    half = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return abs(round(middle - half, 12)), round(middle + half, 12)


def successes_lacking(successes: int, failures: int, level: float, needed: float) -> int:
    """How many more successes would lift the lower end to `needed`, which is below 1."""

    def enough(more: int) -> bool:
        return wilson(successes + more, successes + more + failures, level)[0] >= needed

    high = 1
    while not enough(high):
        high *= 2
    return bisect_left(range(high), True, key=enough)
