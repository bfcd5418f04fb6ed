"""The strategy that lets a NegMAS negotiator decide. It passes on nothing that a `Turn` does not show."""

from collections.abc import Callable
from typing import Any

from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Ranges
from fipa_negotiation.preferences.negmas.chance import Chance
from fipa_negotiation.preferences.negmas.outcomes import Outcomes
from fipa_negotiation.preferences.negmas.session import Session
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.strategy import Accept, Offer, Turn, Withdraw
from fipa_negotiation.preferences.utility import Preferences

MOST_OUTCOMES = 1_000_000


def playable_outcomes(ontology: Ontology, preferences: Preferences, ranges: Ranges, bilateral: bool) -> Outcomes:
    if not bilateral:
        cause = "a NegMAS negotiator can only make alternating offers between two parties"
        raise InputError("bad-plugin", cause, "Give this party another strategy.")
    if (outcomes := Outcomes(ontology, preferences, ranges)).count > MOST_OUTCOMES:
        cause = f"a NegMAS negotiator would list {outcomes.count:,} outcomes"
        raise InputError("too-large", cause, f"Use a domain with at most {MOST_OUTCOMES:,}.")
    return outcomes


class Bridge:
    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._chance: Chance | None = None
        self._seat: tuple[Space, Outcomes, Session] | None = None

    def rehearse(self) -> None:
        """Raise if the negotiator cannot be made. They take any keyword and hand it up, so only a trial can tell."""
        with Chance(0).lent():
            self._make()

    def decide(self, turn: Turn) -> Offer | Accept | Withdraw:
        if turn.space.empty:
            return Withdraw(rationale="no offer lies within its bounds")
        self._chance = self._chance or Chance(turn.rng.getrandbits(64))
        with self._chance.lent():
            outcomes, session = self._seated(turn)
            offer = outcomes.outcome(turn.offer) if turn.offer else None
            answer = session.take_turn(offer, turn.acceptable, turn.round, turn.time)
        if isinstance(answer, bool):
            return Accept() if answer else Withdraw(rationale="the negotiator ended the session")
        return Offer(outcomes.terms(answer))

    def _seated(self, turn: Turn) -> tuple[Outcomes, Session]:
        """A new negotiator takes over when its authority changes, or when a deal that it accepted falls through."""
        rounds = turn.rounds
        if self._seat is None or self._seat[0] is not turn.space or self._seat[2].over or turn.voting:
            bilateral = len(turn.parties) == 2 and not turn.voting
            outcomes = playable_outcomes(turn.ontology, turn.preferences, turn.space.ranges, bilateral)
            session = Session(
                self._make(), outcomes.utility_function(), opens=turn.parties[0] == turn.me, rounds=rounds
            )
            self._seat = turn.space, outcomes, session
        if rounds:
            self._seat[2].move_deadline(rounds)
        return self._seat[1:]
