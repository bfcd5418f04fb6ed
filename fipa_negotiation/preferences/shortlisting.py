"""How a buyer weighs proposals between the rounds of an iterated contract net.

What it tells a bidder follows from its preferences and the proposals alone, never from its reserve or its bounds.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from fipa_negotiation.ontology.ontology import QUANTITY
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import Reason, Terms, read_decimal
from fipa_negotiation.preferences.bidding import BestScore, score
from fipa_negotiation.preferences.history import Bid
from fipa_negotiation.preferences.strategy import Bids, Ranking


class Shortlister(BestScore):
    """Keeps even poor proposals while they could improve. It awards once a round has brought nothing new."""

    def award(self, bids: Bids) -> Ranking:
        ranking = super().award(bids)
        if bids.round is None or bids.round.last:
            return ranking
        if _can_fill(bids) and all(bid in bids.earlier for bid in bids.bids):
            return Ranking(ranking.bidders, final=True, threshold=ranking.threshold, rationale="nothing has improved")
        ranked = sorted(bids.bids, key=lambda bid: score(bids, bid.terms), reverse=True)
        return Ranking([bid.bidder for bid in ranked], rationale=ranking.rationale)


class _Part(NamedTuple):
    """A proposal for a request that may be split. The first two are its score."""

    utility: Fraction
    cheapness: Fraction
    quantity: Fraction


def best_proposals(bids: Bids, standing: Sequence[Bid], winners: int | None, partial: bool) -> tuple[int, ...]:
    """The place of one proposal of each bidder. Of a larger and a better one, whichever gives the better award."""
    best: dict[str, int] = {}
    for place, bid in enumerate(standing):
        if bid.bidder not in best or _replaces(bids, bid, standing[best[bid.bidder]]):
            best[bid.bidder] = place
    if not bids.ontology.divisible(bids.request):
        return tuple(best.values())
    parts = {place: _part(bids, bid.terms) for place, bid in enumerate(standing) if _could_win(bids, bid)}

    def worth(places: dict[str, int]) -> tuple[Fraction, ...]:
        chosen = (parts[place] for place in places.values() if place in parts)
        return _award_worth(chosen, _quantity(bids.request), winners, partial)

    for place, part in parts.items():
        held, tried = parts[best[bidder := standing[place].bidder]], best | {bidder: place}
        if (part.quantity > held.quantity or part[:2] > held[:2]) and worth(tried) > worth(best):
            best = tried
    return tuple(best.values())


def _part(bids: Bids, terms: Terms) -> _Part:
    utility, cheapness = score(bids, terms)
    return _Part(Fraction(utility), Fraction(cheapness), _quantity(terms))


def _award_worth(parts: Iterable[_Part], wanted: Fraction, winners: int | None, partial: bool) -> tuple[Fraction, ...]:
    """What an award to the best scores would place, and then its scores by quantity."""
    ranked = sorted(parts, key=lambda part: part[:2], reverse=True)
    while not partial and winners and len(ranked) > winners and sum(p.quantity for p in ranked[:winners]) < wanted:
        ranked.remove(min(reversed(ranked[:winners]), key=lambda part: part.quantity))
    placed = utility = cheapness = Fraction()
    for part in ranked[:winners]:
        if not (share := min(part.quantity, wanted - placed)):
            break
        placed, utility, cheapness = placed + share, utility + share * part.utility, cheapness + share * part.cheapness
    return placed, utility, cheapness


def _quantity(terms: Terms) -> Fraction:
    return Fraction(read_decimal(terms[QUANTITY]))


def _could_win(bids: Bids, bid: Bid) -> bool:
    return bid.acceptable and bids.preferences.utility(bid.terms) >= bids.preferences.reservation


def _can_fill(bids: Bids) -> bool:
    winning = [bid.terms for bid in bids.bids if _could_win(bids, bid)]
    if bids.ontology.divisible(bids.request):
        return sum(map(_quantity, winning)) >= _quantity(bids.request)
    return bool(winning)


def _replaces(bids: Bids, later: Bid, earlier: Bid) -> bool:
    """Whether a bidder's later proposal is no worse than its earlier one, in score or in quantity."""
    if (could_win := _could_win(bids, later)) != _could_win(bids, earlier):
        return could_win
    if later.acceptable != earlier.acceptable:
        return later.acceptable
    if bids.ontology.divisible(bids.request) and later.terms[QUANTITY] not in Range(min=earlier.terms[QUANTITY]):
        return False
    return score(bids, later.terms) >= score(bids, earlier.terms)


def reasons_for(bids: Bids, terms: Terms) -> tuple[Reason, ...]:
    reasons, price = list(bids.preferences.objections(terms)), bids.ontology.price
    if price and price.name not in bids.preferences.scores:
        reasons.append(Reason(price.name, "lower"))
    reasons = [reason for reason in reasons if reason.term not in bids.request]
    short = bids.ontology.divisible(bids.request) and terms[QUANTITY] != bids.request[QUANTITY]
    return (*reasons, *[Reason(QUANTITY, "higher")] * short)


def price_to_lead(bids: Bids, terms: Terms, leader: Terms) -> Terms | None:
    """The highest price, below its own, at which a proposal would beat the leader's."""
    if (price := bids.ontology.price) is None or price.name in bids.request:
        return None
    lower, to_beat = price.indexes_in(Range(max=terms[price.name]))[:-1], score(bids, leader)
    leading = bisect_left(lower, True, key=lambda i: score(bids, {**terms, price.name: price.value_at(i)}) <= to_beat)
    return {price.name: price.value_at(lower[leading - 1])} if leading else None
