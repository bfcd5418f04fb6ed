"""The initiator of a combinatorial auction.

The bids are fixed when the solver starts, and it is asked once: neither a late reveal, nor a review, nor a winner who
leaves changes the allocation. It is announced only if every winner can be accepted.
"""

from dataclasses import replace
from decimal import Decimal

from fipa_negotiation.acl.combinatorial import Allotment, Lot, OpenBundles
from fipa_negotiation.acl.content import Cfp, Propose
from fipa_negotiation.acl.parts import Auction, Award
from fipa_negotiation.bundles.market import Market, listed
from fipa_negotiation.bundles.solution import Solution
from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.ontology.terms import MONEY_PLACES
from fipa_negotiation.ontology.values import Terms, spell, with_places
from fipa_negotiation.protocols.combinatorial.award import by_bidder, items_of, spell_gap
from fipa_negotiation.protocols.combinatorial.call import BundleCall, Bundles, mark, own_id
from fipa_negotiation.protocols.combinatorial.table import TABLE
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.party import differing
from fipa_negotiation.protocols.questions import Objection, Solve, Solved
from fipa_negotiation.protocols.review import Offers
from fipa_negotiation.protocols.sealed import LISTED, REVEALED, SealedCaller
from fipa_negotiation.protocols.table import ENDED
from fipa_negotiation.wire import Json, load


class BundleAuctioneer(SealedCaller[Bundles]):
    table = TABLE
    rfq: BundleCall
    _solution: Solution | None = None
    _deals: dict[str, Terms]
    """By winner, once there is a solution."""

    def auction(self, closes: float) -> Auction:
        return replace(super().auction(closes), lot=load(Lot, self.setup.settings, self.ontology))

    def read_call(self, call: Cfp) -> BundleCall:
        return BundleCall(self.setup.conversation, call, self.ontology)

    def check_bid(self, link: Link, offer: Propose) -> None:
        rfq = self.rfq
        if missing := [name for name in rfq.fixed if name not in offer.terms]:
            raise CheckError("incomplete-offer", f"the reveal lacks {', '.join(missing)}", "Give every fixed term.")
        if offer.terms.keys() != rfq.fixed.keys() or differing(offer.terms, rfq.fixed):
            raise CheckError("request-changed", "a reveal's own terms must be exactly those that the call fixes")
        rfq.check_bundles(link.peer, bundles := rfq.bid_in(offer))
        for bundle in bundles:
            self.check_offer(link, {**offer.terms, **bundle.terms}, {}, {})
        if offer.expires <= rfq.auction.reveal_by + rfq.lot.time_limit:
            raise CheckError("expired", "a bid must stand until the time limit after 'reveal_by'")

    def lost(self, link: Link, reason: str) -> None:
        gone = self._solution and link.state == ENDED and link.peer in self._deals
        if gone and not (self.commit.busy or self.deals or self.leaving):
            self._go_on()
        else:
            super().lost(link, reason)

    def award(self) -> None:
        for link in self.in_state(LISTED):
            self.withdraw(link, "late")
        if self._solution:
            self._vet_deals()
            return
        market = self.rfq.market({peer: self.rfq.bid_in(offer) for peer, offer in self._offers().items()})
        self.ask(Solve(market, self.rfq.vcg, self.rfq.lot.time_limit), lambda solved: self._solved(market, solved))

    def committed(self) -> None:
        self.report("committed", f"every party voted yes; {self._summary()}")

    def _offers(self) -> dict[str, Propose]:
        offers = {peer: link.offered for peer, link in self.reveals().items()}
        return {peer: offer for peer, offer in offers.items() if isinstance(offer, Propose)}

    def _solved(self, market: Market, solved: Solved) -> None:
        if self.leaving:
            return
        if solved.bound is None:
            self.allocation = _describe(None, self.rfq, solved.uncovered)
            self._no_award(solved.failure)
            return
        ids = set(solved.winners)
        allocation = market.allocate(bid for bid in market.bids if bid.id in ids)
        solution = Solution(allocation, solved.bound, solved.payments)
        self.allocation = _describe(solution, self.rfq, ())
        if (payments := solution.payments) is None:
            needs = "the optimum without each winner" if solution.optimal else f"the optimum ({_gap(solution)})"
            limit = f"{self.rfq.lot.time_limit:g} s"
            self._no_award(f"VCG needs proved optima, and {needs} was not proved within the time limit of {limit}")
            return
        shares = by_bidder(allocation.winners).items()
        self._deals = {peer: self.rfq.terms_for(items_of(won), _money(payments[peer])) for peer, won in shares}
        self._solution = solution
        self._vet_deals()

    def _vet_deals(self) -> None:
        if not self._deals:
            self._conclude()
        elif self._go_on():
            self.vet({self.links[peer]: terms for peer, terms in self._deals.items()}, self._vetted)

    def _vetted(self, objection: Objection | None) -> None:
        if not self._go_on():
            return
        if objection is None:
            self._conclude()
        elif objection.review:
            offers: Offers = dict(self._deals.items())
            self.note_review(objection, offers)
            self.hold_award(objection, offers)
        else:
            self._no_award(f"it may not deal with every winner: {objection.cause}")

    def _go_on(self) -> bool:
        """End the auction unless every winner's deal can be offered now."""
        obstacles = [f"the winner {peer} {why}" for peer in self._deals if (why := self._obstacle(self.links[peer]))]
        if (most := self.rules.max_winners) and len(self._deals) > most:
            obstacles.append(f"it would have {len(self._deals)} winners, and `max_winners` is {most}")
        if obstacles:
            self._no_award(obstacles[0])
        return not obstacles

    def _obstacle(self, link: Link) -> str | None:
        terms = self._deals[link.peer]
        if link.state == ENDED:
            return "has left, and nobody takes its place"
        if link.state == REVEALED and link.offered.expires <= self.now:
            return "made a bid that has expired since"
        try:
            self.ontology.parse(terms)
        except InputError as error:
            return f"would have a deal that the ontology cannot hold: {error.cause}"
        if beyond := link.limits.exceeded(terms, {}):
            return f"would have a deal beyond its own authority for {', '.join(beyond)}"
        if beyond := self.limits.exceeded(terms, self.agenda.request):
            return f"would have a deal beyond the authority of {self.setup.me} for {', '.join(beyond)}"
        return None

    def _no_award(self, why: str) -> None:
        self.leave("no-agreement", f"there is no award: {why}")

    def _conclude(self) -> None:
        assert self._solution is not None
        offers, solution, opened = self._offers(), self._solution, []
        salts = {peer: offer.reveal.salt for peer, offer in offers.items() if offer.reveal}
        for peer, offer in offers.items() if self.rfq.auction.disclosure == "full" else ():
            price = {self.rfq.term: self._deals[peer][self.rfq.term]} if peer in self._deals else None
            opened.append(OpenBundles(peer, self.rfq.bid_in(offer), salts[peer], price))
        marks = tuple(sorted(mark(bid, salts[bid.bidder]) for bid in solution.allocation.winners))
        allotment = Allotment(marks, solution.optimal, spell_gap(solution), tuple(opened) or None)
        award = Award(self.listed, self.excluded(self.reveals()), allotment=allotment)
        if winners := self.announce(award, dict(self._deals.items())):
            self.commit.begin(winners)
        else:
            self.end_without_deal(f"no bundle wins; {self._summary()}")

    def _summary(self) -> str:
        assert self._solution is not None
        solution, left = self._solution, self._solution.allocation.left
        proof = "proved optimal" if solution.optimal else f"NOT proved optimal in its time limit ({_gap(solution)})"
        rest = f"; {'left to the outside' if self.rfq.empty.reverse else 'unsold'}: {listed(left)}" if left else ""
        return f"the allocation is {proof}{rest}"


def _money(amount: Decimal) -> Decimal:
    return with_places(amount, MONEY_PLACES)


def _gap(solution: Solution) -> str:
    return "gap unknown" if solution.gap is None else f"gap {solution.gap * 100:.3g}%"


def _describe(solution: Solution | None, rfq: BundleCall, uncovered: tuple[str, ...]) -> Json:
    """What the solver found, whether or not it led to deals."""
    found = solution.allocation if solution else None
    return {
        "payment": rfq.lot.payment,
        "optimal": bool(solution and solution.optimal),
        "gap": solution.gap if solution else None,
        "welfare": spell(_money(found.welfare)) if found else None,
        "winners": [
            {"bidder": bid.bidder, "id": own_id(bid), "items": list(bid.items), "price": spell(bid.price)}
            for bid in (found.winners if found else ())
        ],
        "left": list(found.left if found else ()),
        "uncovered": list(uncovered),
    }
