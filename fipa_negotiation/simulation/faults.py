"""Decides when something goes wrong.

Each seed switches on its own choice of faults, and allows only so many. Every fault ends by itself,
so a correct system always comes to rest.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random

from fipa_negotiation.simulation.trace import Trace

# The chance of each fault at each opportunity during a commit, at ordinary strength.
RATES = {
    "drop": 0.15,
    "duplicate": 0.1,
    "delay": 0.08,
    "reorder": 0.1,
    "partition": 0.04,
    "one-way-partition": 0.04,
    "clock-skew": 0.5,
    "clock-jump": 0.02,
    "crash": 0.02,
    "restart": 0.015,
    "write-failure": 0.03,
    "read-failure": 0.03,
    "slow-call": 0.02,
    "approver-unavailable": 0.1,
    "participant-votes-no": 0.15,
    "participant-raises": 0.1,
    "participant-hangs": 0.1,
    "phase-two-failure": 0.15,
    "rule-failure": 0.05,
    "withdrawal": 0.015,
    "token-renewal": 0.02,
    "token-revocation": 0.01,
}
POINTS = tuple(
    f"{when}-{what}" for what in ("write", "approver", "participant", "send") for when in ("before", "after")
)
KINDS = (*(kind for kind in RATES if kind != "crash"), *(f"crash-{point}" for point in POINTS))


@dataclass(frozen=True)
class Mix:
    rates: Mapping[str, float] = field(default_factory=dict)
    most: int = 0
    outside_commit: float = 0
    """Scales the rates while no commit is under way."""
    crash_at: int | None = None
    """Crash at this point, counted from 0 across all agents."""


def draw_mix(rng: Random) -> Mix:
    share, strength = rng.choice((0.15, 0.3, 0.5, 0.9)), rng.choice((0.3, 1, 1, 2))
    rates = {kind: rate * strength for kind, rate in RATES.items() if rng.random() < share * (1 + (kind == "crash"))}
    if rng.random() < 0.5:  # Some bugs take one rare fault several times over.
        rates |= {kind: min(5 * RATES[kind], 0.5) for kind in rng.sample(list(RATES), 2)}
    if rng.random() < 0.1:  # Tokens that change while their hellos are lost.
        rates |= {"token-renewal": 0.15, "token-revocation": 0.05, "partition": 0.1, "one-way-partition": 0.1}
    return Mix(rates, rng.choice((2, 5, 12, 30)), rng.choice((0, 0.05, 0.2, 0.6)))


class Faults:
    def __init__(self, mix: Mix, rng: Random, trace: Trace) -> None:
        self._mix, self._rng, self._trace, self._left = mix, rng, trace, mix.most
        self.counts: Counter[str] = Counter()
        self.points = 0

    def strikes(self, kind: str, who: str, *, committing: bool = True, about: str = "") -> bool:
        if struck := self._roll(kind, committing):
            self._count(kind, who, about)
        return struck

    def crashes(self, point: str, who: str, *, committing: bool, decisive: bool) -> bool:
        """A `decisive` point is at a vote or a decision. There are few, and a crash there tests the most."""
        self.points += 1
        if struck := self.points - 1 == self._mix.crash_at or self._roll("crash", committing, 8 if decisive else 1):
            self._count(f"crash-{point}", who, "")
        return struck

    def duration(self) -> float:
        """Mostly brief. Some outlast a reply's timeout, and a few the time for which last moves are resent."""
        return self._rng.uniform(*self._rng.choices(((0.05, 2), (2, 25), (25, 130), (130, 700)), (9, 6, 4, 1))[0])

    def _roll(self, kind: str, committing: bool, weight: float = 1) -> bool:
        if not self._left or (rate := self._mix.rates.get(kind)) is None:
            return False
        if struck := self._rng.random() < rate * weight * (1 if committing else self._mix.outside_commit):
            self._left -= 1
        return struck

    def _count(self, kind: str, who: str, about: str) -> None:
        self.counts[kind] += 1
        self._trace.add(who, f"FAULT {kind} {about}".rstrip())
