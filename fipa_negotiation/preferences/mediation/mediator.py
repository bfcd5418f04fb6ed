"""The built-in mediator: when it speaks, and whether to learn or to close. It knows only the public history."""

from fipa_negotiation.preferences.mediation.drafting import draft, probe, revisit
from fipa_negotiation.preferences.mediation.estimate import Points
from fipa_negotiation.preferences.mediation.notes import CLOSING, Notes
from fipa_negotiation.preferences.strategy import Mediation, Offer, Pass, Withdraw

_CLOSING_ROUNDS = 3
_PROBING = 0.4  # Early objections show what each party likes best.
_REVISITING = 0.6, 0.87  # Only once the parties have begun to concede do they show how much each value matters.


class Mediator:
    def __init__(self, stalled_rounds: int = 3) -> None:
        if type(stalled_rounds) is not int or stalled_rounds < 1:
            raise ValueError("stalled_rounds must be a whole number above 0")
        self.stalled_rounds = stalled_rounds
        self._notes: Notes | None = None

    def mediate(self, mediation: Mediation) -> Offer | Pass | Withdraw:
        if self._notes is None or self._notes.allowed != mediation.allowed:  # A renewed token can change the room.
            self._notes = Notes(mediation)
        notes, sole_proposer = self._notes, mediation.protocol == "mediated"
        notes.catch_up(mediation)
        if lacking := [name for name, value in notes.fixed.items() if value is None]:
            return (Withdraw if sole_proposer else Pass)(rationale=f"it has no value to put for {', '.join(lacking)}")
        if notes.minutes.interrupted:
            return Offer(notes.terms(notes.start()), rationale="the same text, since a review cut its vote short")
        if sole_proposer and (points := _to_learn_from(mediation, notes)) and points not in notes.dead:
            return Offer(notes.terms(points), rationale="a text to learn from")
        if not (why := "the text most likely to suit all" if sole_proposer else self._occasion(mediation, notes)):
            return Pass(rationale="there is no deadlock")
        time = 1.0 if mediation.last else mediation.time
        points = draft(notes.scales, list(notes.estimates.values()), notes.start(), time, mediation.rng, notes.dead)
        return Offer(notes.terms(notes.mended(points)), rationale=why)

    def _occasion(self, mediation: Mediation, notes: Notes) -> str:
        """Why it should step in now, if it should."""
        if _closing(mediation):
            return "the deadline is near"
        if mediation.round - max(notes.movement.round, notes.voted) >= self.stalled_rounds:
            return f"no movement since round {notes.movement.round + 1}"
        return ""


def _closing(mediation: Mediation) -> bool:
    ahead = mediation.time * (mediation.round + _CLOSING_ROUNDS - 1) / max(mediation.round, 1)
    return mediation.last or mediation.time >= CLOSING or round(ahead, 9) >= 1


def _to_learn_from(mediation: Mediation, notes: Notes) -> Points | None:
    time, round_ = mediation.time, mediation.round
    if _closing(mediation):
        return None
    if time < _PROBING and any(round_ < scale.bands for scale in notes.scales):
        return probe(notes.scales, list(notes.estimates.values()), round_, mediation.rng)
    due = _REVISITING[0] < time < _REVISITING[1] and round_ % 3 < 2 and not all(s.ordered for s in notes.scales)
    if due or notes.learned < notes.voted:
        return revisit(notes.scales, notes.start(), notes.put, mediation.rng)
    return None
