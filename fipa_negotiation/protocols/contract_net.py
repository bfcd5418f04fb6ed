"""Contract net: one call, sealed proposals, and one or several winners who then report their work.

Losers are told only once the deal is committed, so that a winner who votes no can be replaced by
the next best. A purchase that went to review is resumed by calling its bidders again.
"""

from typing import Any

from fipa_negotiation.acl.content import Accept, Defer, Done, Failure, Propose, Reject
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import QUANTITY, Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import Terms, spell
from fipa_negotiation.preferences.history import Bid
from fipa_negotiation.protocols.call import BIDDER_DEFERRED, BUYER_DEFERRED, CALLED, Caller, call_rows
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.questions import Chosen, Objection, RankBids, out_of_scope
from fipa_negotiation.protocols.review import Offers
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.sharing import Shares, Sharing, is_no_share, largest_share, less_share
from fipa_negotiation.protocols.table import AGREED, ENDED, LEAVE, Table, commit_rows
from fipa_negotiation.protocols.vocabulary import WorkReport

PROPOSED, WORKING = "proposed", "working"

TABLE = Table(
    "contract-net",
    {
        **call_rows({"propose": PROPOSED}, {"cfp": CALLED}),
        (PROPOSED, "initiator"): {"accept": AGREED, "reject": ENDED, "defer": BUYER_DEFERRED} | LEAVE,
        (PROPOSED, "responder"): LEAVE,
        **commit_rows(committed=WORKING, aborted=PROPOSED),
        (WORKING, "responder"): {"done": "done", "failure": "failed"},
    },
)


class Manager(Caller):
    table = TABLE

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self._ranking: list[Link] = []
        self._patient_until = 0.0
        self._only_deferrals_left = False
        self.shortfall = ""

    def check(self, link: Link, move: Move) -> None:
        if isinstance(offer := move.content, Propose):
            request = self.agenda.request
            self.check_offer(link, offer.terms, less_share(self.ontology, request, request), {})
            if is_no_share(self.ontology, request, offer.terms, request):
                raise CheckError("request-changed", "the quantity is nothing, or more than was requested")
            if not self.closed:
                self.check_unexpired(offer.expires)

    def receive(self, link: Link, move: Move) -> None:
        match move.content:
            case Done(detail) | Failure(detail):
                self.work[link.peer] = WorkReport(isinstance(move.content, Done), detail)
                return
            case Defer(until):
                self._patient_until = max(self._patient_until, min(until, self.now + self.rules.max_wait))
            case Propose() if self.review.wait:
                self.defer(link)
            case Propose() if self.closed and not self._only_deferrals_left:
                self.send(link, Reject("late", move.id))
            case Propose(terms):
                link.offer = move
                if beyond := self.limits.out_of_scope(terms, self.agenda.request):
                    self.defer(link, beyond)
        self.lost(link, "")

    def lost(self, link: Link, reason: str) -> None:
        self.check_still_wanted()
        if self.leaving:
            return
        if self._only_deferrals_left:
            self._only_deferrals_left = False
            if link.state != BIDDER_DEFERRED:
                self.reopen()
            self.close()
        elif self.result and link.state == BIDDER_DEFERRED and not self.review.wait:
            self.withdraw(link, "late")
        else:
            self.heard_from(link)

    def close(self) -> None:
        if self.in_state(CALLED):  # Stay a while, to tell latecomers that they are late.
            self.wake("late", self.now + self.rules.reply_timeout, self._dismiss_silent)
        self.choose()

    def choose(self) -> None:
        """Have the strategy weigh the proposals of a call that has closed."""
        bids = [
            Bid(link.peer, terms) for link in self.in_state(PROPOSED) if self.acceptable(terms := link.offered.terms)
        ]
        if bids:
            self.ask(RankBids(limits=self.limits, request=self.agenda.request, bids=bids), self.rank)
        else:
            self.rank(Chosen("rank"))

    def acceptable(self, terms: Terms) -> bool:
        """Within our bounds and our reserve."""
        bounded = less_share(self.ontology, self.agenda.request, terms)
        return not self.limits.out_of_bounds(bounded) and not self.above_reserve(terms)

    def above_reserve(self, terms: Terms) -> bool:
        reserve = self.setup.reserve or {}
        return any(name in terms and terms[name] not in Range(max=most) for name, most in reserve.items())

    def committed(self) -> None:
        self._reject_rest()
        for link in self.in_state(BUYER_DEFERRED, BIDDER_DEFERRED):
            self.withdraw(link, "not-chosen")
        self.report("committed", f"every party voted yes{self.shortfall}")

    def aborted(self, objection: Objection | None, failed: list[Link]) -> None:
        winners = [link for link in self._ranking if link.agreed is not None]
        if objection and objection.review and not self.leaving:
            self._hold_purchase(objection, self.agreed())
            return
        if objection and not failed:  # Our own side said no: try again without those it names, or the weakest.
            failed = [link for link in winners if link.peer in objection.counterparties] or winners[-1:]
        self._ranking = [link for link in self._ranking if link not in failed]
        if self.leaving:
            self.leave(self.leaving)
        else:
            self._award()

    def _dismiss_silent(self) -> None:
        for link in self.in_state(CALLED):
            self.withdraw(link, "timeout")

    def rank(self, chosen: Chosen) -> None:
        if self.leaving:
            return
        if chosen.act == "fail":
            self.leave("failed", self.blame_strategy("failed", chosen.rationale))
            return
        if chosen.act == "withdraw":
            self.leave("no-agreement")
            return
        self._ranking = [self.links[bidder] for bidder in chosen.bidders]
        self._award()

    def _award(self, passed: Shares | None = None) -> None:
        # If a winner left before any prepare went out, the others hold accepts that still stand.
        kept = {link: link.agreed for link in self.in_state(AGREED) if link.agreed}
        for link in self.links.values():
            link.agreed = kept.get(link)
        if not (shares := self._share_out(kept)):
            self._award_nothing()
        elif shares != passed:  # Bidders may leave, and bids expire, while our own side is asked.
            self.vet(shares, lambda objection: self._vetted(shares, objection))
        else:
            for link, terms in shares.items():
                if link not in kept:
                    assert link.offer is not None
                    link.agreed = terms
                    self.send(link, Accept(link.offer.id, terms))
            self.commit.begin(list(shares))

    def _vetted(self, shares: Shares, objection: Objection | None) -> None:
        if objection is None:
            self._award(passed=shares)
        elif objection.review:
            offers: Offers = {link.peer: terms for link, terms in shares.items()}
            self.note_review(objection, offers)
            self._hold_purchase(objection, offers)
        else:
            self.note_exception("passed-over", "a proposal was passed over", f"[{objection.code}] {objection.cause}")
            for link in [link for link in shares if link.peer in objection.counterparties] or shares:
                self._ranking = [other for other in self._ranking if other is not link]
                if link.state == AGREED:
                    self.withdraw(link, "cancelled")
            self._award()

    def _hold_purchase(self, objection: Objection, offers: Offers) -> None:
        self.disarm("late")
        self._ranking = []
        for link in self.in_state(CALLED, AGREED):
            self.withdraw(link, "cancelled")
        for link in self.in_state(PROPOSED):
            self.defer(link)
        self.park(objection, offers, self.call_again)
        self.check_still_wanted()

    def _award_nothing(self) -> None:
        self._reject_rest()
        deferred: Offers = {link.peer: link.offered.terms for link in self.in_state(BUYER_DEFERRED) if link.offer}
        if deferred:
            beyond = (
                name for terms in deferred.values() for name in self.limits.out_of_scope(terms, self.agenda.request)
            )
            self.note_review(objection := out_of_scope(list(dict.fromkeys(beyond))), deferred)
            self._hold_purchase(objection, deferred)
        elif bidders := self.in_state(BIDDER_DEFERRED):
            self._only_deferrals_left = True
            self.wait_until(self._patient_until, f"{', '.join(link.peer for link in bidders)} sent the call to review")
        elif not any(link.offer for link in self.links.values()):
            self.end_without_deal(f"nobody proposed ({self.why_none_bid()})")
        else:
            self.end_without_deal(
                "the acceptable proposals could not fill the request"
                if self._ranking and not self.aborts
                else "no proposal was acceptable"
            )

    def _share_out(self, kept: Shares) -> Shares:
        sharing = Sharing(self.ontology, self.agenda.request, self.rules, self.share_of)
        shares = sharing.share_out(filter(self.is_live, self._ranking), kept)
        left = sharing.left(shares)
        self.shortfall = f"; {spell(left)} of the requested quantity could not be placed" if left else ""
        return shares

    def is_live(self, link: Link) -> bool:
        return link.state == PROPOSED and link.offered.expires > self.now

    def share_of(self, link: Link, left: Any) -> object:
        """Up to what it offered, and what both sides' known authority allows."""
        allowed = Range(max=left) & Range(max=link.offered.terms[QUANTITY])
        allowed &= self.limits.bounds.get(QUANTITY, Range()) & link.limits.ranges({}).get(QUANTITY, Range())
        return largest_share(self.ontology.terms[QUANTITY], allowed)

    def _reject_rest(self) -> None:
        for link in self.in_state(AGREED):
            self.withdraw(link, "cancelled")
        for link in self.in_state(PROPOSED):
            assert link.offer is not None
            self.send(link, Reject("not-chosen", link.offer.id))
