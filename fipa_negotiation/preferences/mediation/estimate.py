"""What one party's public moves say about its preferences.

The model: each term's value costs the party a loss against its best offer, and it accepts whatever
loses no more in all than it has conceded by then. Every move is thus an inequality in
the unknowns. Each unknown has a normal belief, which an inequality moves by assumed-density
filtering. A strategy need not fit the model, so no move is trusted fully.
"""

from collections.abc import Mapping, Sequence
from math import erfc, exp, sqrt
from operator import getitem

from fipa_negotiation.ontology.values import Direction
from fipa_negotiation.preferences.mediation.scale import Scale
from fipa_negotiation.preferences.mediation.taste import Belief, Loss, Taste

Points = tuple[int, ...]

_NOISE = 0.02**2
_SURE, _LIKELY = 0.02, 0.1  # The odds that a move says nothing: for what it shows, and for what it suggests.
_SLACK = 0.06  # How much more than it must a party's own offer may ask for.
_EXPECTED = 1.7  # An inequality that holds by so many standard deviations teaches too little to be worth the work.
_TOO_MUCH, _BEARABLE = 1, -1
_FRESH = 0.8  # Successive moves say much the same, so only this share of the certainty that one brings is kept.


class Estimate:
    def __init__(self, scales: Sequence[Scale]) -> None:
        self.tastes = [Taste(scale, 1 / len(scales)) for scale in scales]
        self.room = Belief(0.55, 0.18**2)
        """All that it will have conceded by the deadline."""
        self._steady, self._early = Belief(0.35, 0.45**2), Belief(0.0, 0.2**2)
        self._time, self._pace = 0.0, (0.0, 0.0, 0.0)

    def at(self, time: float) -> None:
        """By then it has conceded the share `time**5` of its room, and more if it concedes steadily or early."""
        late = time**5
        self._time, self._pace = time, (late, time - late, sqrt(time) - time)

    def accepted(self, offer: Points) -> None:
        for taste, point in zip(self.tastes, offer, strict=True):
            taste.let_pass(point, self._time)
        self._learn(self._losses(offer), _BEARABLE, _SURE)

    def offered(self, offer: Points) -> None:
        self.accepted(offer)
        self._learn(self._losses(offer), _TOO_MUCH, _LIKELY, _SLACK)

    def countered(self, offer: Points, reasons: Mapping[int, Direction], counter: Points) -> None:
        """A counter changes no more than it must, so it could not have kept any value that it objects to."""
        for index, direction in reasons.items():
            self.tastes[index].object_to(offer[index], direction)
        losses, kept = self._losses(offer), self._losses(counter)
        self._learn(losses, _TOO_MUCH, _SURE)
        for index in reasons:
            self._learn([*kept[:index], losses[index], *kept[index + 1 :]], _TOO_MUCH, _LIKELY)
        self._rank(losses, reasons, [index for index, point in enumerate(offer) if point == counter[index]])

    def rejected(self, offer: Points, reasons: Mapping[int, Direction]) -> None:
        """The values that it does not object to are bearable together, but not with any one that it does."""
        for index, taste in enumerate(self.tastes):
            if index in reasons:
                taste.object_to(offer[index], reasons[index])
            elif reasons:
                taste.let_pass(offer[index], self._time)
            else:
                taste.suspect()
        losses = self._losses(offer)
        self._learn(losses, _TOO_MUCH, _SURE)
        if reasons and (kept := [loss for index, loss in enumerate(losses) if index not in reasons]):
            self._learn(kept, _BEARABLE, _SURE)
            self._rank(losses, reasons, [index for index in range(len(offer)) if index not in reasons])
        for index in reasons if len(reasons) > 1 else ():
            self._learn([*kept, losses[index]], _TOO_MUCH, _LIKELY)

    def _losses(self, offer: Points) -> list[Loss]:
        return list(map(getitem, self.tastes, offer))

    def _rank(self, losses: Sequence[Loss], reasons: Mapping[int, Direction], kept: Sequence[int]) -> None:
        """A party objects first to what hurts it most."""
        if rivals := [losses[index] for index in kept if losses[index][2] and self.tastes[index].objected]:
            weight, deviation, _ = max(rivals, key=lambda loss: loss[0].mean + loss[1].mean)
            for index in reasons:
                named = losses[index]
                self._learn([(named[0], named[1], 1.0), (weight, deviation, -1.0)], _TOO_MUCH, _LIKELY, paced=False)

    def _learn(self, losses: Sequence[Loss], sign: int, doubt: float, slack: float = 0.0, paced: bool = True) -> None:
        """That `sign * (losses + slack - conceded)` is above zero. Unless `paced`, nothing counts as conceded."""
        excess, total = slack, _NOISE
        room, steady, early = self.room, self._steady, self._early
        a, b, c = self._pace
        if paced:
            # What has been conceded is a product of unknowns, so these become its slopes in each of them.
            a, b, c = max(a + b * steady.mean + c * early.mean, 0.0), b * room.mean, c * room.mean
            excess -= a * room.mean
            total += a * a * room.variance + b * b * steady.variance + c * c * early.variance
        for weight, deviation, shape in losses:
            excess += shape * (weight.mean + deviation.mean)
            total += shape * shape * (weight.variance + deviation.variance)
        spread = sqrt(total)
        if (z := sign * excess / spread) > _EXPECTED:
            return
        pull = 0.3989 * exp(-z * z / 2) / (doubt + erfc(-z * 0.7071) / 2)  # The normal density over its integral.
        move, shrink = sign * pull / spread, _FRESH * pull * (pull + z) / total if pull + z > 0 else 0.0
        for belief, factor in ((room, a), (steady, b), (early, c)) if paced else ():
            share = factor * belief.variance
            belief.mean -= move * share
            belief.variance -= shrink * share * share
        for weight, deviation, shape in losses:
            if shape:
                share = shape * weight.variance
                weight.mean += move * share
                weight.variance -= shrink * share * share
                share = shape * deviation.variance
                deviation.mean += move * share
                deviation.variance -= shrink * share * share
