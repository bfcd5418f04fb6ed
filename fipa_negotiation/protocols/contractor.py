"""A bidder in a contract net. It takes an accept only of what it proposed, or of a smaller share of that."""

import operator

from fipa_negotiation.acl.content import Accept, Cfp, Defer, Done, Failure, Propose, Reject
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import QUANTITY, Ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.call import Respondent
from fipa_negotiation.protocols.contract_net import TABLE, WORKING
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.sharing import changes_offer, changes_request, less_share
from fipa_negotiation.protocols.vocabulary import WorkReport


class Contractor(Respondent):
    table = TABLE

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self._closes = 0.0

    def check(self, link: Link, move: Move) -> None:
        match move.content:
            case Cfp() as call:
                self.check_call(link, call)
            case Accept(offer, terms):
                proposal, request = self.proposal_named(link, offer).content, self.agenda.request
                assert isinstance(proposal, Propose)
                self.check_unexpired(proposal.expires)
                self.check_offer(link, terms, {}, request)
                if changes_offer(self.ontology, request, terms, proposal.terms):
                    raise CheckError("terms-changed", "it accepts other terms than were offered")

    def proposal_named(self, link: Link, offer: str) -> Move:
        return link.offer_named(offer)

    def receive(self, link: Link, move: Move) -> None:
        match move.content:
            case Cfp() as call:
                self._closes = self.award_from(call)
                divisible = self.ontology.divisible(call.agenda.request)
                self.review.leeway = {QUANTITY: operator.le} if divisible else {}
                self.consider(link, call, divisible=divisible)
            case Accept(_, terms):
                link.agreed = terms
                self.give_up_at(link, self.now + self.rules.reply_timeout)
            case Reject(reason):
                self.leave("ended", f"{link.peer} rejected the proposal: {reason}")
            case Defer() as defer:
                self.wait_on(link, defer)

    def award_from(self, call: Cfp) -> float:
        """The time that a proposal must outlast."""
        return call.expires

    def fixed(self) -> Terms:
        return less_share(self.ontology, self.agenda.request, self.agenda.request)

    def fault(self, terms: Terms) -> list[str]:
        return changes_request(self.ontology, self.agenda.request, terms)

    def bid(self, link: Link, terms: Terms) -> None:
        expires = max(self._closes, self.now) + self.rules.offer_ttl
        link.offer = self.send(link, Propose(terms, expires))
        self.give_up_at(link, expires)

    def report_work(self, report: WorkReport) -> None:
        (link,) = self.links.values()
        if link.state != WORKING:
            raise CheckError("illegal-move", "there is no committed work here that is still to be reported")
        self.work[self.setup.me] = report
        self.send(link, Done(report.detail) if report.done else Failure(report.detail))
