"""What a mediator makes of the public history. A new instance that reads the same history knows the same."""

from types import MappingProxyType

from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.mediation.estimate import Estimate, Points
from fipa_negotiation.preferences.mediation.movement import Movement
from fipa_negotiation.preferences.mediation.scale import Scale
from fipa_negotiation.preferences.minutes import Entry, Minutes
from fipa_negotiation.preferences.strategy import Mediation

CLOSING = 0.9  # From this time on, every round may be the one that makes the deal.
_NEWS = 0.1  # Before then, a move that repeats one of less than this time ago tells nothing new.


class Notes:
    def __init__(self, mediation: Mediation) -> None:
        self.allowed, self._names = dict(mediation.allowed), list(mediation.ontology.terms)
        self.scales: list[Scale] = []
        self.fixed: dict[str, Value | None] = {}
        """The terms that leave it no choice."""
        self._unspoken: list[str] = []
        for name, term in mediation.ontology.terms.items():
            allowed = mediation.allowed.get(name, Range())
            if term.free:
                self.fixed[name] = next(iter(term.values_in(allowed)), None)
                self._unspoken += [name] * (self.fixed[name] is None and allowed.values is None)
            elif len((scale := Scale(term, allowed)).points) > 1:
                self.scales.append(scale)
            else:
                self.fixed[name] = scale.value(scale.first) if scale.points else None
        self._index = {scale.name: index for index, scale in enumerate(self.scales)}
        self.minutes = Minutes(mediation.parties, texts_only=mediation.protocol == "mediated")
        self.estimates = {party: Estimate(self.scales) for party in mediation.parties}
        self.movement = Movement(self.scales, mediation.parties)
        self.voted = self.learned = 0
        """The round of the latest vote, and that of the latest move that was news."""
        self.dead: set[Points] = set()
        """The texts that failed to commit, or were rejected when there was nothing left to concede."""
        self.put: dict[tuple[int, int], int] = {}
        """For each scale and point, the latest round in which a text had it."""
        self._accepted: dict[str, list[Points]] = {party: [] for party in mediation.parties}
        self._refusers: list[str] = []
        """Those who rejected the latest text."""
        self._heard: dict[object, float] = {}
        self._latest: tuple[Terms | None, Points] = None, ()

    def catch_up(self, mediation: Mediation) -> None:
        # The history has no times, so its rounds are taken to have been equally long.
        now, rounds = mediation.time, mediation.round
        for entry in self.minutes.read(mediation.history):
            self._enter(entry, now if entry.round >= rounds else round(now * entry.round / rounds, 9))
        self.dead.update(map(self._points, self.minutes.aborted))

    def start(self) -> Points:
        if self.minutes.text is None:
            return tuple(scale.home() for scale in self.scales)
        return tuple(map(Scale.allowed_near, self.scales, self._points(self.minutes.text)))

    def mended(self, text: Points) -> Points:
        """A sealed bound gives no reasons. So a term that nobody objects to goes back to what a refuser accepted."""
        points = list(text)
        for index, scale in enumerate(self.scales):
            if any(estimate.tastes[index].objected for estimate in self.estimates.values()):
                continue
            for party in self._refusers:
                if (
                    safe := _nearest(scale, text[index], [offer[index] for offer in self._accepted[party]])
                ) is not None:
                    points[index] = safe
                    break
        return text if tuple(points) in self.dead else tuple(points)

    def terms(self, points: Points) -> Terms:
        moved = {scale.name: scale.value(point) for scale, point in zip(self.scales, points, strict=True)}
        values = moved | {name: value for name, value in self.fixed.items() if value is not None}
        return MappingProxyType({name: values[name] for name in self._names})

    def _points(self, terms: Terms) -> Points:
        if terms is not self._latest[0]:  # Party after party answers the same terms.
            self._latest = terms, tuple([scale.point(terms[scale.name]) for scale in self.scales])
        return self._latest[1]

    def _enter(self, entry: Entry, time: float) -> None:
        step = entry.step
        offer = self._points(entry.answered) if entry.answered else None
        counter = self._points(step.terms) if step.terms else None
        if step.terms and self._unspoken:
            self.fixed |= {name: step.terms[name] for name in self._unspoken}
        if entry.vote and offer and entry.round != self.voted:
            self.voted, self._refusers = entry.round, []
            self.put.update(dict.fromkeys(enumerate(offer), entry.round))
        elif not entry.vote:
            self.movement.note(step.sender, offer if step.act == "accept" else counter, entry.round)
        if entry.vote and step.act == "reject":
            self._refusers.append(step.sender)
        elif backed := offer if step.act == "accept" else counter:
            self._accepted[step.sender].append(backed)
        if offer is not None and step.act == "reject" and time >= 1:
            self.dead.add(offer)
        reasons = {self._index[one.term]: one.direction for one in step.reasons if one.term in self._index}
        move = step.sender, step.act, offer, counter, *reasons
        if time < CLOSING and time < self._heard.get(move, -1) + _NEWS:
            return
        self._heard[move], self.learned, estimate = time, entry.round, self.estimates[step.sender]
        estimate.at(time)
        if offer is not None and step.act == "accept":
            estimate.accepted(offer)
        elif offer is not None and counter is not None:
            estimate.countered(offer, reasons, counter)
        elif offer is not None:
            estimate.rejected(offer, reasons)
        if counter is not None:
            estimate.offered(counter)


def _nearest(scale: Scale, point: int, accepted: list[int]) -> int | None:
    """The accepted point to go back to. `None` if there is none, or `point` is as sure to be within a bound."""
    if not accepted or point in accepted or (scale.ordered and min(accepted) < point < max(accepted)):
        return None
    return scale.allowed_near(min(accepted, key=lambda one: abs(one - point)))
