"""The built-in mediator."""

from typing import Any

from fipa_negotiation.ontology.values import Range
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.strategy import Mediation, Offer, Pass
from fipa_negotiation.preferences.utility import Preferences


class Mediator:
    def __init__(self, stalled_rounds: int = 3) -> None:
        self.stalled_rounds = stalled_rounds

    def mediate(self, mediation: Mediation) -> Offer | Pass:
        if mediation.protocol != "mediated" and mediation.round % self.stalled_rounds:
            return Pass()
        near: dict[str, Any] = {}
        for name, term in mediation.ontology.terms.items():
            if term.ordered:
                near[name] = term.value_at(mediation.rng.randrange(term.size))
            else:
                near[name] = mediation.rng.choice(
                    term.values_in(mediation.allowed.get(name, Range())) or [term.default]
                )
        return Offer(Space(mediation.ontology, Preferences(), mediation.allowed).offer(0, near))
