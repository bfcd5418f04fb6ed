import json
import tempfile
from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fipa_negotiation import CheckError, Verdict
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.ontology.spec import load_ontology
from fipa_negotiation.protocols import vickrey
from fipa_negotiation.protocols.sealed_call import listing_digest
from fipa_negotiation.protocols.second_price import Clearing, Rfq, clear
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import digest, format_instant
from tests.support.cli import ROOT
from tests.support.net import Net
from tests.support.pages import example
from tests.support.scenarios import rfq, ruling, voting


def award(n):
    deals = n["buyer"].results[-1].deals
    return (list(deals[0].parties)[1].partition("@")[0], deals[0].terms["price"]) if deals else None


def test_the_steps_of_one_bidder(net):
    assert net(rfq(120, ann=80, bob=95)).open().transcript("bob") == [
        "buyer>bob cfp",
        "bob>buyer seal",
        "buyer>bob seal-receipt",
        "buyer>bob list",
        "bob>buyer propose",
        "buyer>bob reject",
    ]


@pytest.mark.parametrize("disclosure", ["price-setter", "full"])
@pytest.mark.parametrize(
    ("reserve", "costs", "expected"),
    [
        (120, {"ann": 95, "bob": 80, "cy": 110}, ("bob", 95)),
        (90, {"ann": 80, "bob": 95}, ("ann", 90)),
        (90, {"ann": 90, "bob": 91}, ("ann", 90)),
        (90, {"ann": 80, "bob": 90}, ("ann", 90)),
        (70, {"ann": 80, "bob": 95}, None),
        (120, {"ann": 80}, ("ann", 120)),
        (None, {"ann": 80}, None),
        (None, {"ann": 80, "bob": 95}, ("ann", 95)),
        (120, {"cy": 80, "ann": 80, "bob": 80}, ("cy", 80)),
        (120, {"ann": {}, "bob": {}}, None),
    ],
)
def test_the_award_and_that_every_bidder_agrees_with_it(net, reserve, costs, expected, disclosure):
    n = net(rfq(reserve, top={"disclosure": disclosure}, **costs)).open()
    assert award(n) == expected
    assert not any(seat.codes("misconduct") or seat.codes("refused") or seat.node.clerks for seat in n.seats.values())


def test_by_default_only_the_price_setting_bid_is_opened(net):
    n = net(rfq(120, ann=80, bob=95, cy=110)).open()
    shown = n.content("buyer>cy reject").award
    assert (shown.bids, shown.setter) == (None, n.last("bob>buyer propose").jws)
    full = net(rfq(120, top={"disclosure": "full"}, ann=80, bob=95, cy=110)).open().content("buyer>cy reject").award
    assert [bid.terms["price"] for bid in full.bids] == [80, 95, 110]


def test_one_who_does_not_reveal_is_excluded_and_named(net):
    n = net(rfq(120, ann=80, bob=95, cy=110))
    n.hold = lambda label: label == "bob>buyer propose"
    assert award(n.open().advance(30)) == ("ann", 110)
    assert n.content("buyer>cy reject").award.excluded == ("bob@localhost",)
    assert not n["bob"].codes("misconduct")


def test_a_bid_that_was_deferred_cannot_be_excluded_as_late(net):
    n = net(rfq(120, ann=80, bob=95))
    n.hold = lambda label: label == "buyer>bob reject"
    (reject,) = n.open().held
    n.hold, sent = lambda label: True, reject.envelope
    blank = reject._replace(envelope=replace(sent, content={}))
    defer = n.resign(blank, {"until": format_instant(n.now + 60)}, performative="defer")
    award = sent.content["award"] | {"excluded": ["bob@localhost"], "price": {"price": "120.00"}, "setter": None}
    n.deliver(defer).run()
    listing = n.resign(n.last("buyer>bob list"), seq=sent.seq + 1, prev=digest(defer.jws), ack=sent.ack)
    n.deliver(listing).run()
    n.deliver(n.resign(reject, {"award": award}, seq=sent.seq + 2, prev=digest(listing.jws))).run()
    assert n["bob"].codes("misconduct") == ["bad-award"]


def test_a_reveal_of_another_bid_is_refused(net):
    n = net(rfq(120, ann=80, bob=95))
    n.hold = lambda label: label == "bob>buyer propose" or "not-understood" in label
    n.open().deliver(n.resign(n.held[0], {"terms": {"price": "79.00", "quantity": 100}})).run().advance(30)
    assert (n["buyer"].codes("refused")[0], award(n)) == ("bad-reveal", ("ann", 120))


def test_a_reveal_padded_to_burst_the_award_only_excludes_its_bidder(net):
    n = net(rfq(120, ann=80, bob=95))
    n.hold = lambda label: label == "bob>buyer propose" or "not-understood" in label
    reveal, bob = Jws.split(n.open().held[0].jws, Typ.MESSAGE), n["bob"].config
    n.deliver(n.held[0], sign(Typ.MESSAGE, reveal.payload + b" " * 130_000, bob.key, reveal.kid)).run().advance(30)
    assert (n["buyer"].codes("refused")[0], award(n)) == ("too-large", ("ann", 120))


def test_a_bidder_with_a_receipt_catches_a_list_that_drops_it(net):
    n = net(rfq(120, ann=80, bob=95))
    n.hold = lambda label: label == "buyer>bob list"
    n.open()
    listing, n.hold = n.held[0], lambda label: True
    others = {"ann@localhost": listing.envelope.content["commitments"]["ann@localhost"]}
    n.deliver(n.resign(listing, {"commitments": others})).run()
    assert (n["bob"].codes("misconduct"), n.transcript("bob")[-1]) == (["bad-list"], "bob>buyer withdraw")


@pytest.mark.parametrize(
    ("clearing", "victim"),
    [
        (Clearing("ann@localhost", Decimal("81.00")), "ann"),
        (Clearing("ann@localhost", Decimal("81.00"), "bob@localhost"), "ann"),
        (Clearing("ann@localhost", Decimal("80.00"), "ann@localhost"), "ann"),
        (Clearing("bob@localhost", Decimal("110.00"), "cy@localhost"), "ann"),
        (Clearing("ann@localhost", Decimal("110.00"), "cy@localhost"), "bob"),
        (Clearing("ann@localhost", Decimal("120.00")), "cy"),
        (Clearing(), "ann"),
    ],
)
def test_a_rigged_award_is_caught_by_a_bidder_and_by_an_auditor(net, monkeypatch, clearing, victim):
    n = net(rfq(120, ann=80, bob=95, cy=110))
    n.honest.discard("buyer")
    monkeypatch.setattr(vickrey, "clear", lambda *_: clearing)
    assert n.open()[victim].codes("misconduct") == ["bad-award"]
    with (
        Store(n.run_dir.store) as store,
        pytest.raises(CheckError, match="revealed bids give ann@localhost at price 95"),
    ):
        Verifier(None).read(store.rows("buyer@localhost"), with_private=True)


def test_neither_side_ends_below_its_reservation_value(net):
    def wants(best, worst):
        return {"preferences": {"reservation": 0.5, "terms": {"price": {"best": best, "worst": worst}}}}

    assert award(net(rfq(120, wants(50, 130), ann=80, bob=90)).open()) == ("ann", 90)
    n = net(rfq(None, wants(50, 130), ann=80, bob=91)).open()
    assert (n["buyer"].outcome, n.content("buyer>ann cfp").auction.reserve) == ("no-deal", None)
    assert award(net(rfq(120, ann={"cost": 80} | wants(150, 50), bob=95)).open()) == ("bob", 100)


def test_no_other_bidder_replaces_a_winner_who_votes_no(net):
    n = net(rfq(120, ann={"cost": 80, "participants": [{"use": voting(False)}]}, bob=95)).open()
    assert (n["buyer"].outcome, n["bob"].outcome) == ("aborted", "no-deal")


@pytest.mark.parametrize("buyer", [{"budget": {"amount": 11999}}, {"authority": {"price": {"max": 119}}}])
def test_a_call_whose_reserve_could_not_be_honoured_is_never_sent(net, buyer):
    n = net(rfq(120, buyer, ann=80, bob=95)).open()
    assert (n.transcript(), n["buyer"].outcome) == ([], "deferred")


def test_the_hashes_in_the_specification():
    lines = example("spec/vickrey.md", "text").split()
    (call, sealed, listing), hashes = map(json.loads, lines[::2]), lines[1::2]
    ontology = load_ontology(ROOT / "ontologies/conformance.yaml")
    auction = Rfq(call["conversation"], read_content("cfp", call["call"], ontology), ontology)
    commitment = auction.commitment(sealed["bidder"], ontology.decode(sealed["bid"]), sealed["salt"])
    assert [auction.digest, commitment, listing_digest(read_content("inform", listing, ontology))] == hashes


PRICES = st.integers(1, 12).map(Decimal)


@given(costs=st.lists(PRICES, min_size=1, max_size=5), reserve=st.none() | PRICES, data=st.data())
@settings(max_examples=500)
def test_lying_never_pays_under_the_clearing_rule(costs, reserve, data):
    order = [str(index) for index in range(len(costs))]
    liar = data.draw(st.sampled_from(order))

    def profit(bid):
        result = clear(order, dict(zip(order, costs, strict=True)) | {liar: bid}, reserve)
        return result.price - costs[int(liar)] if result.winner == liar else 0

    assert profit(costs[int(liar)]) == max(profit(Decimal(bid)) for bid in range(14)) >= 0


@cache
def prices_won(reserve, **bids):
    """By bidder. Examples often share an auction, which is then played once."""
    with tempfile.TemporaryDirectory() as folder:
        n = Net(rfq(reserve, **bids), Path(folder)).open()
        n.audit_and_close()
    return {name: [terms["price"] for terms in n[name].terms] for name in bids}


@given(costs=st.lists(PRICES, min_size=2, max_size=3), reserve=st.none() | PRICES, lie=PRICES, data=st.data())
@settings(max_examples=20)
def test_lying_never_pays_in_whole_signed_auctions(costs, reserve, lie, data):
    bids = dict(zip(["ann", "bob", "cy"], costs, strict=False))
    liar = data.draw(st.sampled_from(list(bids)))

    def profit(bid):
        return sum(price - bids[liar] for price in prices_won(reserve, **bids | {liar: bid})[liar])

    assert profit(bids[liar]) >= max(profit(lie), 0)


def test_a_bidder_that_has_not_sealed_by_the_close_is_left_off_the_list(net):
    n = net(rfq(120, ann=80, bob=70))
    n.park = lambda name, question: name == "bob"
    assert (award(n.open().advance(20)), n.content("buyer>bob withdraw").reason) == (("ann", 120), "late")
    assert list(n.content("buyer>ann list").commitments) == ["ann@localhost"]


def test_a_blocked_winner_ends_the_auction_and_no_bid_is_shown(net):
    n = net(rfq(120, ruling(Verdict("block")), ann=80, bob=95)).open()
    assert (award(n), n.transcript("buyer>")[-2:]) == (None, ["buyer>ann withdraw", "buyer>bob withdraw"])


def test_a_review_gives_no_second_chance_to_reveal(net):
    n = net(rfq(120, ruling(Verdict("hold")), ann=80, bob=70))
    n.hold = lambda label: label == "bob>buyer propose"
    n.open().advance(30).release()["buyer"].rule("approve")
    assert (award(n), n.content("buyer>bob withdraw").reason) == (("ann", 120), "late")


def test_a_winner_that_is_silent_after_a_review_gets_no_accept_and_nobody_replaces_it(net):
    n = net(rfq(120, ruling(Verdict("hold")), ann=80, bob=95)).open()
    n.park = lambda name, question: name == "ann"
    n["buyer"].rule("approve")
    assert (award(n.advance(30)), n.content("buyer>ann withdraw").reason) == (None, "timeout")
    assert (n["bob"].outcome, n["bob"].codes("misconduct")) == ("no-deal", [])
