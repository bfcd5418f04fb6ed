"""Each case on the English auction fails an agent that breaks its clause."""

from dataclasses import replace
from decimal import Decimal

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.acl import content as said
from fipa_negotiation.acl import parts
from fipa_negotiation.protocols.english import bidder
from fipa_negotiation.protocols.english.auctioneer import EnglishAuctioneer
from fipa_negotiation.protocols.english.bidder import EnglishBidder
from fipa_negotiation.protocols.english.book import Book
from fipa_negotiation.protocols.english.rules import PROPOSED, Lot
from tests.conformance.test_lax_calls import after, alters, alters_terms, first, sends, skips, wraps
from tests.support.kit import chosen, each_fails_on_its_clause

pytestmark = pytest.mark.usefixtures("no_waiting")


def takes_any_call(monkeypatch):
    def repaired(call, ontology):
        rules = parts.English("1.00", 0, call.expires)
        request = ontology.parse({"item": "bolt", "quantity": 10})
        return Lot(replace(call, agenda=replace(call.agenda, request=request), english=rules), ontology)

    monkeypatch.setattr(bidder, "Lot", repaired)


def refuses_the_overtaken(book, _, price):
    if book.leading and price > book.leading.price:
        raise CheckError("short-bid", "it was overtaken")


def cries_foul(*_):
    raise CheckError("bad-standing", "it looks wrong")


def tells_the_leader(party):
    if len(bidders := party.in_state(PROPOSED)) == 2:
        party._ask(sorted(bidders, key=lambda link: link.peer != party._book.leading.bidder))


def ignores_the_clock(real, party, name, *rest):
    if name != "close":
        real(party, name, *rest)


def forgets_a_leader_who_left(party, link, _):
    if link.state == "ended":
        party._book.leading = None


def raises_on_confirming(real, party, link, terms):
    real(party, link, {**terms, "price": Decimal("101.00")} if link.state == "confirming" else terms)


def with_rules(change):
    return sends(said.Cfp, lambda call, _: replace(call, english=replace(call.english, **change(call.english))))


LAX = {
    "ENG-1.*": [with_rules(lambda rules: {"bidders": rules.bidders[:1]})],
    "ENG-3.falling ENG-3.rising": [alters_terms(said.Propose, price=Decimal("100.00"))],
    "ENG-3.confirms": [wraps(EnglishBidder, "bid", raises_on_confirming)],
    "ENG-2.* ENG-4.*": [takes_any_call, skips(EnglishAuctioneer, "check"), skips(Lot, "reaches", True)],
    "ENG-5.*": [first(Book, "check", refuses_the_overtaken)],
    "ENG-6.equal ENG-6.rising": [wraps(Book, "_rank", lambda _, book, bid: (bid.price, -book._places[bid.bidder]))],
    "ENG-6.anonymous": [alters(said.Standing, bid="the.leaders.message")],
    "ENG-7.*": [wraps(EnglishAuctioneer, "_go_on", lambda _, party: tells_the_leader(party))],
    "ENG-9.*": [skips(EnglishBidder, "_check_standing")],
    "ENG-11.*": [wraps(EnglishBidder, "_check_standing", cries_foul)],
    "ENG-12.*": [sends(said.Standing, lambda standing, _: replace(standing, closes=standing.closes + 100))],
    "ENG-13.* ENG-14.*": [
        after(EnglishAuctioneer, "receive", lambda party, *_: party._close()),
        wraps(EnglishAuctioneer, "wake", ignores_the_clock),
    ],
    "ENG-15.*": [alters_terms(said.Accept, price=Decimal("99.00"))],
    "ENG-16.*": [first(EnglishAuctioneer, "lost", forgets_a_leader_who_left)],
    "ENG-17.*": [skips(EnglishBidder, "check")],
}


@pytest.mark.parametrize("patterns", LAX)
async def test_a_lax_agent_fails_on_the_clause_that_it_breaks(patterns, monkeypatch):
    await each_fails_on_its_clause(patterns, LAX[patterns], monkeypatch)


def test_every_case_has_its_lax_agent():
    assert {case.id for case in chosen("ENG-*")} == {case.id for case in chosen(*" ".join(LAX).split())}
