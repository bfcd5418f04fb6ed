"""A move that the table allows, altered in one place by its own sender, and what its receiver makes of it."""

from dataclasses import replace
from itertools import count

import pytest

from fipa_negotiation import Reject, Verdict
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import canonical_digest, format_instant
from tests.runtime.test_recovery import renewed
from tests.support import english, lots, rounds
from tests.support.scenarios import bargain, call, meeting, quick, rfq, ruling, scripted

NO_HASH = "0" * 64
NO_TERM = [{"term": "colour", "direction": "lower"}]
GONE = object()
HOLD = ruling(Verdict("hold"))

BARGAIN, QUICK, MEETING = bargain(), quick(), meeting()
TENDER = call("contract-net", {"ann": {"quote": {"price": 20, "quantity": 60}}})
CAPPED = call(
    "contract-net", {"ann": {"cost": 20}}, {"authority": {"price": "any", "quantity": {"max": 100, "public": True}}}
)
ROUNDS = rounds.tender(ann=rounds.seller(50, 30), bob=rounds.seller(45, 40))
RFQ, OPEN_RFQ = (rfq(120, top={"disclosure": shown}, ann=80, bob=95) for shown in ("price-setter", "full"))
SOLE_BID, OUTCRY = english.auction(ann=80), english.auction(ann=80, bob=70)
BUNDLES, OPEN_BUNDLES = (lots.purchase(top={"disclosure": shown}) for shown in ("price-setter", "full"))


def edited(content, changes):
    """`changes` go by dotted path. One that is a function is given the value that it replaces."""
    for path, change in changes.items():
        key, _, rest = path.partition(".")
        value = edited(content[key], {rest: change}) if rest else change(content[key]) if callable(change) else change
        content = {name: kept for name, kept in (content | {key: value}).items() if kept is not GONE}
    return content


def stop_at(n, label, passing=0):
    """Hold the network from this move on, after letting `passing` such moves through."""
    seen = count()
    n.hold = lambda sent: bool(n.held) or (sent == label and next(seen) == passing)
    return n


def take(n, frame, body=None):
    """Deliver one frame. Return its receiver's refusals and accusations."""
    n.deliver(frame, body).run()
    seat = n[frame.envelope.receiver.partition("@")[0]]
    return seat.codes("refused"), seat.codes("misconduct")


def altered(n, changes, **envelope):
    frame = n.held[0]
    blank = frame._replace(envelope=replace(frame.envelope, content={}))
    return take(n, n.resign(blank, edited(frame.envelope.content, changes), **envelope))


def twice(listed):
    return [*listed, listed[0]]


@pytest.mark.parametrize(
    ("scenario", "label", "changes", "code"),
    [
        (BARGAIN, "buyer>seller propose", {"agenda.role": "seller"}, "wrong-role"),
        (BARGAIN, "seller>buyer counter", {"reasons": NO_TERM}, "malformed"),
        (QUICK, "seller>buyer accept", {"offer": NO_HASH}, "unknown-offer"),
        (QUICK, "seller>buyer accept", {"terms.price": "101.00"}, "terms-changed"),
        (CAPPED, "buyer>ann cfp", {"agenda.request.quantity": 101}, "beyond-authority"),
        (TENDER, "buyer>ann accept", {"offer": NO_HASH}, "unknown-offer"),
        (TENDER, "buyer>ann accept", {"terms.quantity": 61}, "terms-changed"),
        (ROUNDS, "buyer>ann cfp", {"round": None}, "malformed"),
        (ROUNDS, "buyer>ann cfp", {"round.number": 99}, "malformed"),
        (ROUNDS, "buyer>ann cfp", {"round.reasons": NO_TERM}, "malformed"),
        (ROUNDS, "buyer>ann accept", {"offer": NO_HASH}, "unknown-offer"),
        (RFQ, "buyer>ann cfp", {"auction": None}, "malformed"),
        (RFQ, "buyer>ann cfp", {"auction.bidders": twice}, "malformed"),
        (RFQ, "buyer>ann cfp", {"auction.bidders": lambda listed: listed[1:]}, "not-invited"),
        (RFQ, "buyer>ann cfp", {"auction.reserve": {"quantity": 1}}, "malformed"),
        (RFQ, "buyer>ann cfp", {"agenda.request": {}}, "malformed"),
        (RFQ, "buyer>ann seal-receipt", {"commitment": NO_HASH}, "malformed"),
        (RFQ, "ann>buyer propose", {"reveal.listing": NO_HASH}, "bad-reveal"),
        (RFQ, "ann>buyer propose", {"expires": format_instant(1e9)}, "expired"),
        (RFQ, "buyer>ann accept", {"award": None}, "malformed"),
        (RFQ, "buyer>ann accept", {"offer": NO_HASH}, "unknown-offer"),
        (SOLE_BID, "host>ann cfp", {"english": None}, "malformed"),
        (SOLE_BID, "host>ann cfp", {"english.bidders": twice}, "malformed"),
        (SOLE_BID, "host>ann cfp", {"english.bidders": []}, "not-invited"),
        (SOLE_BID, "host>ann cfp", {"english.min_step": "100%"}, "malformed"),
        (SOLE_BID, "host>ann cfp", {"english.closes_by": format_instant(1e9)}, "malformed"),
        (SOLE_BID, "host>ann cfp", {"agenda.request.price": "90.00"}, "malformed"),
        (SOLE_BID, "host>ann accept", {"offer": NO_HASH}, "unknown-offer"),
        (BUNDLES, "host>ann cfp", {"auction.lot": None}, "malformed"),
        (BUNDLES, "host>ann cfp", {"agenda.request.items": []}, "malformed"),
        (BUNDLES, "host>ann cfp", {"agenda.request.price": "9.00"}, "malformed"),
        (BUNDLES, "host>ann cfp", {"auction.lot.item_prices.x": {"days": 1}}, "malformed"),
        (BUNDLES, "host>ann cfp", {"auction.lot.item_prices.x": GONE}, "malformed"),
        (BUNDLES, "host>ann cfp", {"auction.lot.item_prices.x.price": "181.00"}, "malformed"),
        (BUNDLES, "ann>host propose", {"terms": {}}, "incomplete-offer"),
        (BUNDLES, "ann>host propose", {"terms.days": 31}, "request-changed"),
        (BUNDLES, "ann>host propose", {"bundles": []}, "bad-bundle"),
        (BUNDLES, "ann>host propose", {"expires": format_instant(1e9)}, "expired"),
        (MEETING, "ann>bob cfp", {"meeting": None}, "malformed"),
        (MEETING, "bob>ann accept", {"offer": NO_HASH}, "unknown-offer"),
    ],
)
def test_an_invalid_move_is_refused_with_its_code(net, scenario, label, changes, code):
    assert altered(stop_at(net(scenario), label).open(), changes) == ([code], [])


@pytest.mark.parametrize(
    ("scenario", "label", "changes", "code"),
    [
        (RFQ, "buyer>ann list", {"call": NO_HASH}, "bad-list"),
        (RFQ, "buyer>ann accept", {"award.listing": NO_HASH}, "bad-award"),
        (RFQ, "buyer>ann accept", {"award.winner": "stranger@localhost"}, "bad-award"),
        (RFQ, "buyer>ann accept", {"terms.price": "80.00"}, "bad-award"),
        (OPEN_RFQ, "buyer>ann accept", {"award.bids": lambda bids: bids[:1]}, "bad-award"),
        (OUTCRY, "host>bob standing", {"price.price": "101.00"}, "bad-standing"),
        (BUNDLES, "host>ann accept", {"award.allotment.marks": twice}, "bad-award"),
        (BUNDLES, "host>ann accept", {"award.allotment.gap": "0.100000"}, "bad-award"),
        (BUNDLES, "host>ann accept", {"award.allotment.gap": None, "award.allotment.optimal": False}, "bad-award"),
        (BUNDLES, "host>ann accept", {"award.excluded": ["ann@localhost"]}, "bad-award"),
        (BUNDLES, "host>ann accept", {"terms.price": "3.00"}, "bad-award"),
        (BUNDLES, "host>ann accept", {"terms.items": ["x", "y"]}, "bad-award"),
        (OPEN_BUNDLES, "host>ann accept", {"terms.price": "6.00"}, "bad-award"),
        (OPEN_BUNDLES, "host>ann accept", {"award.allotment.bids": lambda bids: bids[:2]}, "bad-award"),
        (OPEN_BUNDLES, "host>ann accept", {"award.allotment.marks": lambda marks: [*marks, NO_HASH]}, "bad-award"),
    ],
)
def test_a_bidder_keeps_a_false_list_price_or_award_as_proof_and_leaves(net, scenario, label, changes, code):
    n = stop_at(net(scenario), label).open()
    assert altered(n, changes) == ([], [code])
    initiator, bidder = label.split()[0].split(">")
    assert n.content(f"{bidder}>{initiator} withdraw").reason == "misconduct"


@pytest.mark.parametrize(
    ("disclosure", "bids", "marked"),
    [("price-setter", {"ann": "x=9/g y=8/g"}, ["ann"]), ("full", {"ann": "x=9", "bob": "x=8"}, ["ann", "bob"])],
)
def test_an_award_that_breaks_an_xor_group_or_sells_an_item_twice_is_proof(net, disclosure, bids, marked):
    scenario = lots.auction("seller", "xy", "pay-as-bid", top={"disclosure": disclosure}, **bids)
    n = stop_at(net(scenario), "host>ann accept").open()
    marks = [
        canonical_digest({"bidder": n[name].jid, "bundle": bundle.id, "salt": offer.reveal.salt})
        for name in marked
        for offer in [n.content(f"{name}>host propose")]
        for bundle in offer.bundles
    ]
    assert altered(n, {"award.allotment.marks": marks}) == ([], ["bad-award"])


def test_a_rejection_whose_award_names_its_receiver_as_the_winner_is_proof(net):
    n = stop_at(net(RFQ), "buyer>ann accept").open()
    assert altered(n, {"terms": GONE, "reason": "not-chosen"}, performative="reject") == ([], ["bad-award"])


@pytest.mark.parametrize("changes", [{"round.number": 1}, {"round.of": 99}])
def test_a_later_call_neither_repeats_a_round_nor_adds_any(net, changes):
    assert altered(stop_at(net(ROUNDS), "buyer>ann cfp", passing=1).open(), changes) == (["bad-round"], [])


@pytest.mark.parametrize(
    ("scenario", "label", "changes", "verdict"),
    [
        (english.auction(host=HOLD, ann=80), "ann>host propose", {"terms.price": "95.00"}, (["terms-changed"], [])),
        (rfq(120, HOLD, ann=80), "buyer>ann list", {"commitments": {}}, ([], ["bad-list"])),
    ],
)
def test_a_review_changes_neither_the_winning_bid_nor_the_list(net, scenario, label, changes, verdict):
    n = stop_at(net(scenario), label, passing=1).open()
    n[n.scenario.initiator].rule("approve")
    assert altered(n, changes) == verdict
    assert n.advance(30)[label.split()[0].partition(">")[2]].outcome == "no-deal"


def test_an_agent_with_no_role_is_not_drawn_into_an_auction_for_buyers(net):
    n = stop_at(net(SOLE_BID), "host>ann cfp").open()
    n["ann"].restart(profiles=[replace(n["ann"].config.profiles[0], role=None)])
    assert altered(n, {"agenda.role": "seller"}) == (["wrong-role"], [])


@pytest.mark.parametrize(
    ("label", "envelope", "code"),
    [
        ("seller>buyer accept", {"protocol": "vickrey"}, "malformed"),
        ("seller>buyer vote-yes", {"prev": NO_HASH}, "broken-chain"),
        ("buyer>seller prepare", {"ack": 0}, "bad-ack"),
    ],
)
def test_a_move_keeps_to_its_conversations_protocol_and_chains(net, label, envelope, code):
    n = stop_at(net(QUICK), label).open()
    assert altered(n, {}, **envelope) == ([code], [])


@pytest.mark.parametrize("label", ["buyer>seller prepare", "seller>buyer vote-yes", "buyer>seller decide-commit"])
def test_no_step_of_a_commit_counts_for_a_foreign_transaction(net, label):
    n = stop_at(net(QUICK), label).open()
    assert altered(n, {"transaction": f"buyer@localhost/{'0' * 32}/{'0' * 16}"}) == (["wrong-transaction"], [])


def test_a_signed_yes_cannot_be_passed_off_as_a_no(net):
    assert altered(stop_at(net(QUICK), "seller>buyer vote-yes").open(), {"yes": False}) == (["bad-vote"], [])


@pytest.mark.parametrize(
    ("scenario", "label", "code"),
    [(SOLE_BID, "ann>host propose", "too-large"), (MEETING, "bob>ann accept", "malformed")],
)
def test_a_move_that_is_padded_beyond_what_could_be_passed_on_is_refused(net, scenario, label, code):
    n = stop_at(net(scenario), label).open()
    move, key = Jws.split(n.held[0].jws, Typ.MESSAGE), n[label.partition(">")[0]].config.key
    assert take(n, n.held[0], sign(Typ.MESSAGE, move.payload + b" " * 60_000, key, move.kid)) == ([code], [])


@pytest.mark.parametrize(("scenario", "code"), [(SOLE_BID, "wrong-key"), (rfq(120, ann=80), "bad-reveal")])
def test_a_bid_counts_only_under_the_key_that_the_call_showed_to_the_other_bidders(net, scenario, code):
    n = net(scenario)
    n.park = lambda name, question: name == "ann"
    n.open().advance(1).park = lambda name, question: False
    n["ann"].restart(key=(key := PrivateKey.generate()), mandate=renewed(n["ann"], key))
    host = n[n.scenario.initiator]
    assert (host.codes("refused")[:1], host.outcome) == ([code], "no-deal")


@pytest.mark.parametrize(
    ("scenario", "label", "changes", "code"),
    [
        (MEETING, "ann>cat prepare", lambda n: {"tokens": {n["ann"].jid: tokens(n, "ann")}}, "malformed"),
        (MEETING, "ann>cat prepare", lambda n: {"tokens": {n["bob"].jid: tokens(n, "cat")}}, "bad-token"),
        (MEETING, "ann>cat relay", lambda n: {"move": bobs(n, conversation=f"ann@localhost/{'0' * 32}")}, "bad-relay"),
        (MEETING, "ann>cat relay", lambda n: {"move": bobs(n, performative="receipt", content={})}, "illegal-move"),
        (meeting(bob=scripted(Reject())), "bob>ann reject", lambda n: {"reasons": NO_TERM}, "malformed"),
        (
            meeting(bob={"encryption": "on"}),
            "ann>cat relay",
            lambda n: {"tokens": list(renewed(n["bob"]).chain.tokens)},
            "encryption-required",
        ),
    ],
)
def test_a_member_checks_whose_token_and_what_move_it_is_shown(net, scenario, label, changes, code):
    n = stop_at(net(scenario), label).open()
    assert altered(n, changes(n)) == ([code], [])


def tokens(n, name):
    return list(n[name].config.mandate.chain.tokens)


def bobs(n, **changes):
    return n["bob"].node.outbox.sign(replace(n.last("bob>ann join").envelope, **changes)).jws
