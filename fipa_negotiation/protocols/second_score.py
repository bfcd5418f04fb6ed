"""The second-score RFQ: the Vickrey RFQ, with each price counted net of the value of its quality.

A score is a net price with its sign turned. The call promises every payment that it could lead to, so it goes out
only if the buyer may take every quality that it values, and pay the most that the best could get.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from decimal import Decimal

from fipa_negotiation.acl.content import Cfp
from fipa_negotiation.acl.parts import Auction
from fipa_negotiation.acl.scoring import ScoringRule
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms, Value, spell
from fipa_negotiation.preferences.history import Bid
from fipa_negotiation.preferences.quality.schedule import Schedule
from fipa_negotiation.preferences.quality.scoring import Scoring, ScoringSpec, build_scoring
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.questions import Chosen, MakeBid, Objection, RankBids
from fipa_negotiation.protocols.review import Offers
from fipa_negotiation.protocols.sealed import ROWS
from fipa_negotiation.protocols.second_price import Rfq
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.table import Table
from fipa_negotiation.protocols.vickrey import Auctioneer, SealedBidder
from fipa_negotiation.wire import dump, load

TABLE = Table("second-score", ROWS)


def read_rule(rule: ScoringRule, ontology: Ontology, request: Terms) -> Scoring:
    terms = {name: {point.value: point.adds for point in points} for name, points in rule.terms.items()}
    try:
        spec = ScoringSpec(base=rule.base, terms=terms, reserve_score=rule.reserve_score)
        scoring = build_scoring(spec, ontology, request, Place().at("scoring"))
    except InputError as error:
        raise CheckError("malformed", f"{error.field}: {error.cause}") from None
    if scoring.describe() != dump(rule):
        raise CheckError("malformed", "'scoring' has a value twice, out of order, or not in its canonical spelling")
    return scoring


class ScoredRfq(Rfq):
    scoring: Scoring

    def read_rules(self) -> None:
        if self.auction.scoring is None or self.auction.reserve is not None:
            raise CheckError("malformed", "a second-score call has a 'scoring', and no 'reserve'")
        self.scoring = read_rule(self.auction.scoring, self.ontology, self.call.agenda.request)
        self.open, self.reserve = tuple(self.scoring.terms), self.scoring.reserve_score.copy_negate()

    def worth(self, terms: Terms) -> Decimal:
        if unvalued := self.scoring.unvalued(terms):
            raise CheckError("bad-quality", f"the call gives no value for this {', '.join(unvalued)}")
        return self.scoring.value(terms)


class ScoreAuctioneer(Auctioneer):
    """Its setup's reserve is the most that it could pay. A reviewer who changes that moves the reserve score."""

    table = TABLE
    none_can_win = "no revealed bid reaches the reserve score"

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        self.scoring = scoring = read_rule(load(ScoringRule, setup.settings), ontology, setup.request)
        super().__init__(replace(setup, reserve={scoring.price.name: scoring.most_paid}), ontology, notary)

    def open(self) -> None:
        scoring, reserve = self.scoring, self.setup.reserve
        assert reserve is not None
        self.scoring = replace(scoring, reserve_score=scoring.score({**scoring.best, **reserve}))
        found = {name: self._beyond(one) for name, one in scoring.terms.items()}
        beyond = {name: value for name, value in found.items() if value is not None}
        if self.limits.exceeded(reserve, {}):
            cause = f"it could have to pay {spell(self.scoring.most_paid)}, which is beyond its authority"
        elif beyond:
            cause = f"a bid could be beyond its authority for {', '.join(beyond)}"
        else:
            super().open()
            return
        self.hold_call(Objection("beyond-authority", cause, review=True), {**reserve, **beyond})

    def park(
        self, objection: Objection, offers: Offers, resume: Callable[[Terms], None], fixed: Collection[str] = ()
    ) -> None:
        """An amended term would join the request, where no open term may stand."""
        super().park(objection, offers, resume, {*fixed, *self.scoring.terms})

    def auction(self, closes: float) -> Auction:
        return replace(super().auction(closes), reserve=None, scoring=load(ScoringRule, self.scoring.describe()))

    def read_call(self, call: Cfp) -> Rfq:
        return ScoredRfq(self.setup.conversation, call, self.ontology)

    def vet(self, offers: Mapping[Link, Terms], then: Callable[[Objection | None], None]) -> None:
        """No one price is too high for every quality, so its strategy is asked whether the deal is worth having."""

        def ranked(chosen: Chosen) -> None:
            if self.leaving:
                return
            if chosen.act == "fail":
                self.leave("no-agreement", self.blame_strategy("failed", chosen.rationale))
            elif chosen.act == "withdraw":
                self.leave("no-agreement")
            elif chosen.bidders:
                Auctioneer.vet(self, offers, then)
            else:
                self.leave("no-agreement", "the deal is worth less to the buyer than its reservation value")

        bids = [Bid(link.peer, terms) for link, terms in offers.items()]
        self.ask(RankBids(limits=self.limits, request=self.agenda.request, bids=bids), ranked)

    def _beyond(self, schedule: Schedule) -> Value | None:
        """A value that may be bid, and that it may not take."""
        term, allowed = schedule.term, self.limits.ranges(self.setup.request).get(schedule.term.name)
        if allowed is None:
            return None
        values = list(schedule.points)
        if term.ordered and allowed.values is not None:  # Of more values than are allowed, one is not.
            values += map(term.value_at, term.indexes_in(schedule.covered)[: len(allowed.values) + 1])
        return next((value for value in values if value not in allowed), None)


class ScoreBidder(SealedBidder):
    table = TABLE
    rfq: ScoredRfq

    def read_call(self, call: Cfp) -> Rfq:
        return ScoredRfq(self.setup.conversation, call, self.ontology)

    def bid_question(self, link: Link, call: Cfp, divisible: bool) -> MakeBid:
        return replace(super().bid_question(link, call, divisible), request=self.rfq.fixed, scoring=self.rfq.scoring)

    def answer_call(self, link: Link, chosen: Chosen, amended: Terms) -> None:
        # A standing quote may well miss what one buyer values, and that is no fault of its strategy.
        if chosen.terms and not self.leaving and (unvalued := self.rfq.scoring.unvalued({**chosen.terms, **amended})):
            self.refuse(link, f"it did not bid: the call gives no value for its {', '.join(unvalued)}")
        else:
            super().answer_call(link, chosen, amended)
