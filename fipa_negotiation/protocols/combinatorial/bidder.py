"""A bidder in a combinatorial auction.

One winner who votes no ends the auction for all. So before it seals, a bidder makes sure that whichever of its bundles
win together, and whatever the rule then makes the payment, the one deal is within its authority.
"""

import operator
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from decimal import Decimal

from fipa_negotiation.acl.combinatorial import Allotment, BundleBid
from fipa_negotiation.acl.content import Accept, Cfp, Propose
from fipa_negotiation.acl.parts import Award, Reveal
from fipa_negotiation.bundles.market import Bid, Market, total
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import MONEY_PLACES
from fipa_negotiation.ontology.values import Terms, with_places
from fipa_negotiation.preferences.bundles import Lot
from fipa_negotiation.protocols.combinatorial import award as awards
from fipa_negotiation.protocols.combinatorial.call import BundleCall, Bundles
from fipa_negotiation.protocols.combinatorial.table import TABLE
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.party import differing
from fipa_negotiation.protocols.questions import Chosen, MakeBid, Objection, Solve, Solved
from fipa_negotiation.protocols.review import Offers
from fipa_negotiation.protocols.sealed_bidder import SealedRespondent

_OWN_SEARCH = 2.0  # Seconds for finding the most that it could win. If they run out, the solver's bound stands in.


class BundleBidder(SealedRespondent[Bundles]):
    table = TABLE
    rfq: BundleCall
    _bundles: Bundles
    _utmost: Terms
    """All the items that it bids for, at the highest payment that they could lead to."""

    def read_call(self, call: Cfp) -> BundleCall:
        return BundleCall(self.setup.conversation, call, self.ontology)

    def check_call(self, link: Link, call: Cfp) -> None:
        auction = call.auction
        if auction and auction.lot:  # Its bid stays open while the solver runs.
            call = replace(call, auction=replace(auction, reveal_by=auction.reveal_by + auction.lot.time_limit))
        super().check_call(link, call)

    def consider(self, link: Link, call: Cfp, *, divisible: bool) -> None:
        self.review.leeway = {self.rfq.term: operator.le, self.rfq.set_term: lambda won, seen: set(won) <= set(seen)}
        super().consider(link, call, divisible=divisible)

    def bid_question(self, link: Link, call: Cfp, divisible: bool) -> MakeBid:
        rfq, request = self.rfq, {**self.rfq.fixed, **call.agenda.request}
        lot = Lot(rfq.empty.items, rfq.lot.payment, rfq.empty.reverse, rfq.empty.item_prices)
        return replace(super().bid_question(link, call, divisible), request=request, lot=lot)

    def park(
        self, objection: Objection, offers: Offers, resume: Callable[[Terms], None], fixed: Collection[str] = ()
    ) -> None:
        """No one price or set stands for all its bundles, so a reviewer can amend none."""
        super().park(objection, offers, resume, self.ontology.terms)

    def give_up_at(self, link: Link, at: float) -> None:
        super().give_up_at(link, at if link.agreed else at + self.rfq.lot.time_limit)

    def answer_call(self, link: Link, chosen: Chosen, amended: Terms) -> None:
        if self.leaving or chosen.act != "offer":
            super().answer_call(link, chosen, amended)
            return
        if chosen.terms and (changed := differing(chosen.terms, self.rfq.fixed)):
            self._blame(link, "went beyond the request", f"it changed {', '.join(changed)}")
            return
        try:
            self.rfq.check_bundles(self.setup.me, bundles := self._bundles_in(chosen))
        except CheckError as error:
            self._blame(link, "made a bid that the call does not allow", error.cause)
            return
        self._bundles = bundles
        if isinstance(most := self._find_most(bids := self._as_bids(bundles)), Solve):
            self.ask(most, lambda solved: self._check_authority(link, _bound(bids, solved)))
        else:
            self._check_authority(link, most)

    def foresee(self, bundles: Bundles, solve: Callable[[Solve], Solved]) -> tuple[Decimal, list[str]]:
        """The most that these bundles could lead to, and the terms on which that is beyond it. It changes nothing."""
        if isinstance(most := self._find_most(bids := self._as_bids(bundles)), Solve):
            most = _bound(bids, solve(most))
        return most, self._beyond(bids, self._all_at(bids, most))

    def bid(self, link: Link, terms: Terms) -> None:
        self.seal(link, self._bundles)

    def offer(self, expires: float, reveal: Reveal) -> Propose:
        return Propose(self.rfq.fixed, expires + self.rfq.lot.time_limit, reveal=reveal, bundles=self.sealed)

    def still_stands(self, chosen: Chosen) -> bool:
        same = chosen.act == "offer" and self._bundles_in(chosen) == self.sealed
        return same and not self._beyond(self._as_bids(self.sealed), self._utmost)

    def check_award(self, award: Award, accept: Accept | None, *, counted: bool) -> None:
        rfq, me = self.rfq, self.setup.me
        allotment = awards.read_allotment(rfq, award)
        if me in award.excluded:
            raise CheckError("bad-award", f"it excludes {me}, who revealed")
        market = rfq.market({me: self.sealed})
        awards.check_share(market, won := awards.marked(market, {me: self._salt}, allotment))
        terms = accept.terms if accept else None
        if terms != awards.check_payment(rfq, won, terms):
            raise CheckError("bad-award", "it accepts other terms than those of the bundles that it marks")
        if rfq.auction.disclosure == "full" and self._opened(award, allotment).get(me) != terms:
            raise CheckError("bad-award", "it tells the others of another payment than ours")

    def _opened(self, award: Award, allotment: Allotment) -> dict[str, Terms | None]:
        """Each bidder's deal, by an award that opens every bid."""
        rfq, bids = self.rfq, allotment.bids or ()
        if sorted(bid.bidder for bid in bids) != sorted(self.listing.commitments.keys() - set(award.excluded)):
            raise CheckError("bad-award", "it does not open every bid, as the call promised")
        for bid in bids:
            rfq.check_opens(self.listing, bid.bidder, bid.bundles, bid.salt)
            rfq.check_bundles(bid.bidder, bid.bundles)
        market = rfq.market({bid.bidder: bid.bundles for bid in bids})
        allocation = awards.check_allocation(market, {bid.bidder: bid.salt for bid in bids}, allotment)
        shares = awards.by_bidder(allocation.winners)
        return {bid.bidder: awards.check_payment(rfq, shares.get(bid.bidder, ()), bid.price) for bid in bids}

    def _bundles_in(self, chosen: Chosen) -> Bundles:
        """An ordinary offer is a bid for one bundle."""
        if chosen.terms is None:
            return chosen.bundles or ()
        return (BundleBid("1", {name: chosen.terms[name] for name in (self.rfq.term, self.rfq.set_term)}, ()),)

    def _as_bids(self, bundles: Bundles) -> Sequence[Bid]:
        return self.rfq.market({self.setup.me: bundles}).bids

    def _all_at(self, bids: Sequence[Bid], payment: Decimal) -> Terms:
        return self.rfq.terms_for(awards.items_of(bids), with_places(payment, MONEY_PLACES))

    def _find_most(self, bids: Sequence[Bid]) -> Decimal | Solve:
        """The highest payment that they could lead to, or its search. A rough bound does where nothing turns on it."""
        reverse, rough = self.rfq.empty.reverse, total(bid.price for bid in bids)
        if reverse and self.rfq.vcg:
            return awards.payment_range(self.rfq, bids)[1]
        if _exclusive(bids):
            return max(bid.price for bid in bids)
        if not self.setup.vetted and not self._beyond(bids, self._all_at(bids, rough)):
            return rough
        # In reverse, bundles that share an item can win together, so only their groups keep them apart.
        rivals = tuple(replace(bid, items=(bid.id,)) if reverse else bid for bid in bids)
        return Solve(Market(tuple(sorted(awards.items_of(rivals))), rivals), False, _OWN_SEARCH)

    def _beyond(self, bids: Sequence[Bid], utmost: Terms) -> list[str]:
        """The terms that some deal, from one bundle alone up to `utmost`, could take beyond its authority."""
        rfq, price = self.rfq, self.ontology.terms[self.rfq.term]
        singly = [rfq.terms_for(bid.items, bid.price) for bid in bids]
        least = min(awards.payment_range(rfq, [bid])[0] for bid in bids)
        for terms in (*singly, {rfq.term: least}, utmost):
            if beyond := self.limits.exceeded(terms, {}):
                return beyond
        listed = self.limits.bounds.get(rfq.term, Range()).values is not None
        certain = not rfq.vcg and _exclusive(bids)
        return [rfq.term] if utmost[rfq.term] > price.max or (listed and not certain) else []

    def _check_authority(self, link: Link, most: Decimal) -> None:
        if self.leaving:
            return
        self._utmost = self._all_at(bids := self._as_bids(self._bundles), most)
        if beyond := self._beyond(bids, self._utmost):
            cause = f"could win a deal beyond its authority, or the ontology's range, for {', '.join(beyond)}"
            self._blame(link, cause, f"its payment could reach {most:f}. Drop bundles, or put them in XOR groups")
        else:
            self.vet({link: self._utmost}, lambda objection: self._vetted(link, self._utmost, objection))

    def _vetted(self, link: Link, terms: Terms, objection: Objection | None) -> None:
        if objection and objection.review:
            again = Chosen("offer", bundles=self._bundles)
            self._to_review(link, objection, terms, lambda _: self.answer_call(link, again, {}))
        else:
            super()._vetted(link, terms, objection)

    def _blame(self, link: Link, cause: str, detail: str) -> None:
        self.refuse(link, f"{self.blame_strategy(cause, detail)}: {detail}")


def _bound(bids: Sequence[Bid], solved: Solved) -> Decimal:
    return total(bid.price for bid in bids) if solved.bound is None else solved.bound


def _exclusive(bids: Sequence[Bid]) -> bool:
    return len(bids) == 1 or bool(set.intersection(*(set(bid.groups) for bid in bids)))
