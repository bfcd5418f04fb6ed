"""How many offers a party could accept at each reservation value. Every value is held against the same offers."""

from dataclasses import dataclass
from random import Random

import numpy as np

from fipa_negotiation.lab.calibration.subject import Subject
from fipa_negotiation.lab.intervals import rate_interval
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Value

_STEPS = 20


@dataclass(frozen=True, slots=True)
class Acceptance:
    reservation: float
    rate: float
    """The share of offers that are worth this much and lie within the party's bounds."""
    ci95: tuple[float, float]
    utility: float | None
    """The mean of those offers."""
    current: bool


def acceptance_curve(subject: Subject, offers: int, seed: int) -> list[Acceptance]:
    profile, limits, rng = subject.profile, subject.limits, Random(seed)
    preferences = profile.preferences.in_context(profile.context)
    # Any other value of a term that it may not move would be deferred, which is neither a yes nor a no.
    fixed = {name: term.default for name, term in profile.ontology.terms.items() if term.default is not None}
    fixed = {name: value for name, value in fixed.items() if limits.scope is not None and name not in limits.scope}
    fixed |= subject.request
    free = [term for name, term in profile.ontology.terms.items() if name not in fixed and term.size]
    drawn = (fixed | {term.name: _draw(term, rng) for term in free} for _ in range(offers))
    allowed = np.array([preferences.utility(offer) for offer in drawn if not limits.out_of_bounds(offer)])
    curve = []
    for reservation in sorted({step / _STEPS for step in range(_STEPS + 1)} | {preferences.reservation}):
        taken = allowed[allowed >= reservation]
        mean, interval = round(float(taken.mean()), 6) if len(taken) else None, rate_interval(len(taken), offers)
        curve.append(
            Acceptance(reservation, len(taken) / offers, interval, mean, reservation == preferences.reservation)
        )
    return curve


def _draw(term: Term, rng: Random) -> Value:
    index = rng.randrange(term.size)
    return term.value_at(index) if term.ordered else term.values[index]
