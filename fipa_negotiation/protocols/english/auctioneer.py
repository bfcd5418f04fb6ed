"""The initiator of an English auction. Its clock alone says when the bidding is over.

It shows the standing bid to one outbid bidder at a time, in turn. Each message then brings a step or a departure,
and bidders that answer promptly get the same result on any bus. Nobody waits long for a turn: a slow answer only
means that several are asked at once. A bidder that has kept the others waiting is not waited for again, or it could
use up the auction's time by answering each turn just soon enough.
"""

from fipa_negotiation.acl.content import Accept, Cfp, Confirm, Propose, Reject, Standing
from fipa_negotiation.acl.message import MAX_BYTES
from fipa_negotiation.acl.parts import English
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.call import BIDDER_DEFERRED, CALLED, Caller, listed_bidders
from fipa_negotiation.protocols.english.book import Book, OpenBid
from fipa_negotiation.protocols.english.rules import CONFIRMING, PROPOSED, TABLE, Lot, Settings
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.questions import Objection
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.table import START
from fipa_negotiation.wire import load

_LONGEST_WAIT = 5.0  # For a turn. Near the close it is a quarter of the time that is left.
_PATIENCE = 5.0  # For one bidder's answers, in all.


class EnglishAuctioneer(Caller):
    table = TABLE
    public_reserve = True
    lot: Lot
    _book: Book

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self._settings = load(Settings, setup.settings)
        self._closes = 0.0
        self._turns: dict[Link, None] = {}
        """The bidders, from the one that was asked longest ago."""
        self._awaited: set[Link] = set()
        self._asked_at: dict[Link, float] = {}
        self._taken: dict[Link, float] = {}
        """How long each bidder's answers have taken, in all."""
        self._cut_off: list[str] = []
        self._due: dict[Link, float] = {}
        """When each bidder that waits for its turn gets it at the latest."""

    def make_call(self, closes: float) -> Cfp:
        settings, called = self._settings, self.in_state(START)
        rules = English(
            min_step=settings.min_step,
            extension=settings.extension,
            closes_by=closes + settings.max_extension,
            reserve=self.setup.reserve,
            bidders=None if settings.anonymous else listed_bidders(called),
        )
        self.lot = Lot(call := Cfp(self.agenda, closes, english=rules), self.ontology)
        self._book = Book(self.lot, [link.peer for link in called])
        self._closes, self._turns, self._awaited = closes, dict.fromkeys(called), set(called)
        self._asked_at, self._taken = dict.fromkeys(called, self.now), dict.fromkeys(called, 0.0)
        return call

    def check(self, link: Link, move: Move) -> None:
        if not isinstance(offer := move.content, Propose):
            return
        lot = self.lot
        self.check_offer(link, offer.terms, lot.fixed, {})
        if link.state != CONFIRMING:
            self._book.check(link.peer, lot.price_of(offer.terms))
        elif offer.terms != link.offered.terms:
            raise CheckError("terms-changed", "it confirms another bid than the one that won")
        if link.state != CONFIRMING and move.token and lot.keys.get(link.peer, move.token.key) != move.token.key:
            raise CheckError("wrong-key", "the bid is not signed with the key that the call fixed")
        if len(move.jws) > MAX_BYTES // 4:
            raise CheckError("too-large", "the bid is too large to show to the other bidders")
        if offer.expires <= max(self.now, lot.rules.closes_by):
            raise CheckError("expired", "a bid must stand until after 'closes_by'")

    def receive(self, link: Link, move: Move) -> None:
        if not isinstance(offer := move.content, Propose):
            self.lost(link, "")
            return
        link.offer = move
        if self.closed:
            self.disarm("reply")
            self._award(link)
            return
        self.reopen()
        self._book.take(OpenBid(link.peer, self.lot.price_of(offer.terms), move.jws))
        # A bid that was overtaken extends the auction too, so that its bidder has time for another.
        self._closes = self.lot.closing_after(self.now, self._closes)
        self.wake("close", self._closes, self._close)
        self.lost(link, "")

    def lost(self, link: Link, reason: str) -> None:
        if self.leaving or not self.call:
            return
        if not self.closed:
            self._awaited.discard(link)
            self._taken[link] += self.now - self._asked_at.pop(link, self.now)
            self._go_on()
        elif not self.commit.busy and self._book.leading and self._book.leading.bidder == link.peer:
            self._winner_left(link)

    def close(self) -> None:
        self.reopen()
        self.disarm("turn")
        still_in = (*self.in_state(CALLED, BIDDER_DEFERRED), *self._outbid())
        self._cut_off = [link.peer for link in still_in if link.offer]
        for link in self.in_state(CALLED, BIDDER_DEFERRED):
            self.withdraw(link, "late")
        for link in self._outbid():
            self.send(link, Reject("not-chosen", link.offer.id if link.offer else None))
        if (leading := self._book.leading) is None:
            self.end_without_deal(f"nobody bid ({self.why_none_bid()})")
        elif self.lot.reserve is None and sum(link.offer is not None for link in self._turns) == 1:
            self.leave("no-agreement", "a sole bidder gets no award without a reserve")
        else:
            self._award(self.links[leading.bidder])

    def committed(self) -> None:
        cut_short = f"; time ran out before {', '.join(self._cut_off)} had dropped out" if self._cut_off else ""
        self.report("committed", f"every party voted yes{cut_short}")

    def aborted(self, objection: Objection | None, failed: list[Link]) -> None:
        if objection and objection.review and not self.leaving and (winners := self.in_state(PROPOSED)):
            self._hold(winners[0], objection)
        else:
            self.leave(self.leaving or "aborted", "the auction ended, since no other bidder may take its place")

    def _outbid(self) -> list[Link]:
        leader = self._book.leading and self._book.leading.bidder
        return [link for link in self._turns if link.state == PROPOSED and link.peer != leader]

    def _go_on(self) -> None:
        outbid = self._outbid()
        while outbid and not self._awaited:
            self._ask([outbid.pop(0)])
        latest = self.now + min(_LONGEST_WAIT, (self._closes - self.now) / 4)
        self._due = {link: self._due.get(link, latest) for link in outbid}
        self.disarm("turn")
        if outbid:
            self.wake("turn", min(self._due.values()), self._ask_all)
        elif not self.in_state(CALLED):
            if not (deferred := self.in_state(BIDDER_DEFERRED)):
                self._close()
            elif self._book.leading is None:
                self.report("deferred", f"{', '.join(link.peer for link in deferred)} sent the call to review")

    def _ask_all(self) -> None:
        self._due = {}
        if self.now < self._closes:  # After an outage, both timers are due.
            self._ask(self._outbid())

    def _ask(self, bidders: list[Link]) -> None:
        self._awaited = {link for link in bidders if self._taken[link] < _PATIENCE}
        for link in bidders:
            self._asked_at[link] = self.now
            bid = self._book.announce(link.peer)
            self.send(link, Standing({self.lot.term: bid.price}, self._closes, bid.jws if self.lot.keys else None))
            self._turns[link] = self._turns.pop(link)

    def _award(self, winner: Link) -> None:
        terms, lot, worst = winner.offered.terms, self.lot, self.setup.walk_away
        if winner.state != PROPOSED:
            self._winner_left(winner)
        elif self.limits.exceeded(terms, self.agenda.request):
            self.leave("no-agreement", "the price is beyond the auctioneer's authority")
        elif worst and not lot.reaches(lot.price_of(terms), lot.price_of(worst)):
            self.leave("no-agreement", "the price is worth less to the auctioneer than its reservation value")
        else:
            self.vet({winner: terms}, lambda objection: self._vetted(winner, terms, objection))

    def _vetted(self, winner: Link, terms: Terms, objection: Objection | None) -> None:
        assert winner.offer is not None
        if objection and objection.review:
            self.note_review(objection, {winner.peer: terms})
            self._hold(winner, objection)
        elif objection:
            self.leave("no-agreement", f"the auctioneer may not deal with the winner: {objection.cause}")
        elif winner.offered.expires <= self.now:
            self.leave("timeout", "the winning bid expired before it could be accepted")
        else:
            winner.agreed = terms
            self.send(winner, Accept(winner.offer.id, terms))
            self.commit.begin([winner])

    def _hold(self, winner: Link, objection: Objection) -> None:
        """The bidding never opens again. After the review the winner is asked to renew its bid."""

        def resume(_: Terms) -> None:
            self.send(winner, Confirm())
            silent = f"the winner, {winner.peer}, did not confirm its bid"
            self.wake("reply", self.now + self.rules.reply_timeout, lambda: self.leave("timeout", silent))

        self.defer(winner)
        self.park(objection, {winner.peer: winner.offered.terms}, resume, self.ontology.terms)

    def _winner_left(self, winner: Link) -> None:
        if not self.deals:
            self.note_exception("bid-withdrawn", cause := f"the winner, {winner.peer}, had withdrawn")
            self.leave("ended", cause)
