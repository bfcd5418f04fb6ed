"""Each way that a negotiation can go, and what every side is told at each point on the way."""

from functools import cache, partial

import pytest

from fipa_negotiation import Offer
from fipa_negotiation.acl.content import Failure
from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.scenario.records import Records
from tests.support.endings import ENDINGS, held, quotes
from tests.support.net import Net
from tests.support.plain import PlainNet
from tests.support.scenarios import bargain, call, quick, scripted
from tests.support.views import account, look, plain_spoken, shown, sound

SAID = {
    "deal": "buyer accepted seller's offer in round 3, the last before the deadline.",
    "deadline": "apart on price (buyer: 60.00 EUR, seller: 140.00 EUR). A deal that everyone could have accepted did",
    "no-overlap": "buyer may agree only to 70.00 EUR or less, and seller may agree only to 90.00 EUR or more.",
    "walked-away": "There is no deal: seller walked away (too far apart).",
    "broken-strategy": "seller had to stop, because its strategy Scripted failed",
    "silence": "gave up waiting for an answer from",
    "absent": "There is no deal: seller could not be reached",
    "cancelled": "buyer ended the talks, because it was cancelled.",
    "deferred": "waiting for a person at buyer, because its agent has no authority to change days.",
    "approved": "test, reviewing for buyer, approved the change.",
    "amended": "amended the terms to: days 50.",
    "rejected": "There is no deal: a reviewer at buyer said no.",
    "lapsed": "There is no deal: the review at buyer did not end in time.",
    "over-budget": "100.00 EUR is more than the 10.00 EUR that is left of the budget",
    "held": "buyer did not confirm it: a compliance rule holds the deal (Rule: new supplier).",
    "blocked": "a compliance rule forbids",
    "second-try": "a deal failed, because seller did not confirm it: its own system Voting said no.",
    "aborted": "the terms were agreed, but could not be made binding. 3 attempts to close a deal failed, each because",
    "no-vote": "buyer called it off, with no confirmation from seller.",
    "in-doubt": "it confirmed the deal, and has not heard whether it is final. That is still open.",
    "overridden": "seller treats the deal as final. That binds its own side alone.",
    "meeting": "The others accepted ann's offer in round 1 of 3.",
    "meeting-second-try": "cat did not confirm it",
    "meeting-deadline": "the deadline of 3 rounds passed",
    "meeting-deferred": "waiting for a person at cat",
    "mediated": "Everyone accepted the mediator's draft in round 1",
    "mediated-deadline": "The last draft was rejected by bob.",
    "proposals": "ann asked the lowest price. Next was bob, at 25.00 EUR.",
    "next-best": "ann asked less, but its award fell through.",
    "too-dear": "no bid was acceptable to buyer, whose limit was 15.00 EUR.",
    "part-filled": "ann won 60 of the 100 requested",
    "nobody-bid": "There is no deal: nobody bid. Each of ann and bob declined to bid (it has no quote).",
    "rounds": "ann won the deal, and is paid 3,700.00 EUR in all, at a price of 37.00 EUR.",
    "vickrey": "The price is the second-lowest bid, 25.00 EUR from bob.",
    "vickrey-tie": "ann tied with bob for the lowest bid, and was listed first.",
    "vickrey-reserve": "With no runner-up, the price is that limit, 22.00 EUR.",
    "vickrey-too-dear": "every bid was above the limit of 15.00 EUR",
    "vickrey-unopened": "ann did not open its sealed bid in time.",
    "vickrey-aborted": "nobody took the winner's place",
    "vickrey-held": "approved the held deal.",
    "call-over-budget": "No bidder has been asked yet.",
    "scored": "it asked 80.00 EUR for quality that buyer values at 120.00 EUR, a score of 40.00.",
    "english": "The closest rival was ann, at 90.00 EUR.",
    "english-anonymous": "bob held the lowest bid",
    "bundles": "ann had bid 4.00 EUR and bob had bid 5.00 EUR.",
    "bundles-disclosed": "this combination costs the least.",
}


@pytest.fixture(scope="module")
def ended(tmp_path_factory):
    """The network of an ending, played and audited once. Nothing may change it."""

    @cache
    def play(name):
        network = ENDINGS[name](partial(Net, folder=tmp_path_factory.mktemp(name)))
        network.audit_and_close()
        return network

    return play


def views(records, parties):
    for row in records.listing().rows:
        for party in parties:
            try:
                yield records.negotiation(row.source, row.id, party=party)
            except NegotiationError as error:
                assert (error.code, party is None) == ("unknown-negotiation", False)


@pytest.mark.parametrize("name", ENDINGS)
def test_the_account_says_why_and_a_responder_has_a_sound_view(ended, name):
    network = ended(name)
    party, seat = list(network.seats.items())[1]
    with Records([network.run_dir.path]) as records:
        whole, *sides = [plain_spoken(sound(view)) for view in views(records, [None, party])]
    assert SAID[name] in account(whole)
    assert [view.summary.status for view in sides] == [seat.outcome] * bool(seat.outcome)
    assert whole.summary.rounds == whole.steps[-1].round


@pytest.mark.parametrize(
    ("name", "waits"),
    [
        (
            "held",
            ["is getting ready", "round 1 of 9, and waiting for seller", "not yet binding", "waiting for a person"],
        ),
        ("meeting-second-try", ["waiting for bob and cat to join", "waiting for cat.", "to confirm"]),
        (
            "next-best",
            [
                "about to call this attempt off",
                "waiting for bids from ann and bob",
                "waiting for a bid from bob",
                "The award has gone to ann",
            ],
        ),
        ("rounds", ["The bids so far are"]),
        ("vickrey-held", ["waiting for a bid from bob"]),
        ("english", ["waiting for a bid from ann"]),
    ],
)
def test_a_run_in_progress_is_shown_after_every_write(tmp_path, name, waits):
    seen, made = [], []

    class Watched(Net):
        def _turn(self, party, seat):
            written, busy = len(seat.entries), super()._turn(party, seat)
            if len(seat.entries) > written and records.changes():
                sides = [None, party] if party == list(self.seats)[-1] else [None]
                seen.extend(plain_spoken(sound(view)) for view in views(records, sides))
            return busy

    with Records([tmp_path / "runs"]) as records:
        ENDINGS[name](lambda scenario: made.append(Watched(scenario, tmp_path / "runs/one")) or made[0])
        made[0].audit_and_close()
    whole = [view for view in seen if view.viewer is None]
    assert (whole[0].summary.status, whole[-1].summary.status) == ("open", "committed")
    assert [len(view.steps) for view in whole] == sorted(len(view.steps) for view in whole)
    assert whole[-1] == look(tmp_path / "runs/one")
    assert [wait for wait in waits if not any(wait in account(view) for view in whole)] == []


def test_a_review_is_shown_with_its_reviewer_and_widens_what_is_possible(net):
    run = (network := ENDINGS["deferred"](net)).run_dir.path
    waiting = look(run)
    (item,) = waiting.reviews
    assert (item.status, item.needs_principal, item.offers[0].beyond) == ("pending", True, ["days"])
    assert (waiting.summary.pending_reviews, waiting.frontier.zone, waiting.frontier.blocked) == (1, False, ["days"])
    assert look(run, "seller").reviews == []
    network["buyer"].rule("amend", days=50)
    view = look(run)
    (item,) = view.reviews
    step = view.steps[item.ruling.step - 1]
    assert (item.status, item.ruling.amended["days"].value, item.offers[0].beyond) == ("amended", 50, ["days"])
    assert (step.reviewer, step.item, step.label) == ("test", item.id, "Amended by test")
    assert ([change.status for change in view.statuses], view.frontier.zone) == (
        ["deferred", "open", "committed"],
        True,
    )


def test_only_the_side_that_voted_no_is_shown_why(ended):
    run = ended("second-try").run_dir.path
    for party, reason in (None, "its own system Voting said no"), ("seller", "its own system Voting said no"):
        first, second = look(run, party).attempts
        assert [(vote.party, vote.reason) for vote in first.votes if not vote.yes] == [("seller", reason)]
        assert (first.decision.commit, second.decision.commit, second.number) == (False, True, 2)
    assert "Voting" not in look(run, "buyer").model_dump_json()


def test_a_voter_in_doubt_has_no_decision_until_its_principal_settles(net):
    run = (network := ENDINGS["in-doubt"](net)).run_dir.path
    view = look(run, "seller")
    assert (view.summary.status, view.attempts[0].decision, view.deals) == ("in-doubt", None, [])
    assert account(view).startswith("seller has confirmed the deal, but buyer has not said whether it is final.")
    assert [step.unreached for step in look(run).steps if step.act == "decide-commit"] == [["seller"]]
    network["seller"].rule("approve")
    view = look(run, "seller")
    assert (view.deals[0].proof, view.attempts[0].overrides[0].commit) == ("override", True)


def test_a_bidder_in_an_anonymous_auction_learns_no_names(ended):
    view = look(ended("english-anonymous").run_dir.path, "ann")
    assert {bid.party for bid in view.auction.bids} == {"ann", None}
    assert "bob" not in view.model_dump_json()


def test_a_bidder_sees_every_bundle_only_under_full_disclosure(ended):
    sealed, opened = (look(ended(name).run_dir.path, "cy").auction for name in ("bundles", "bundles-disclosed"))
    assert ([bid.party for bid in sealed.bids], sealed.awards) == (["cy"], [])
    assert {bid.party: bool(bid.won) for bid in opened.bids} == {"cy": False, "ann": True, "bob": True}
    assert {award.party: award.payment.amount for award in opened.awards} == {"ann": "7.00", "bob": "8.00"}


def test_a_move_that_was_refused_is_marked_and_is_no_offer(net):
    network = held(net(bargain(seller=scripted(Offer({"price": 150})))), "counter")
    network.now += 20
    frame = network.held.pop()
    network.deliver(network.resign(frame, {"expires": "2020-01-01T00:00:00.000Z"})).run()
    view = look(network.run_dir.path, "buyer")
    (refused,) = [step for step in view.steps if step.refused]
    assert (refused.refused, refused.signature) == ("buyer did not count it: it has expired.", "verified")
    assert [one.party for one in view.terms[0].offers] == ["buyer"]


def test_a_counterpartys_text_has_no_control_or_bidi_characters(net):
    network = net(call("contract-net", quotes(ann=20))).open()
    network.deliver(network.forge("ann", "buyer", Failure("<b>late\u202egnp\u2028x\u2066"))).run()
    view = look(network.run_dir.path, "buyer")
    assert view.steps[-1].text == "ann reported that the work failed. It says: “<b>late gnp x ”"
    assert view.deals[0].work == "failed"


def test_a_negotiation_that_is_still_open_has_its_current_round_in_the_list(net):
    haggling = [scripted(*[Offer({"price": price})] * 9) for price in (60, 140)]
    network = net(quick(*haggling))
    network.hold = lambda label: len(network.transcript()) > 4
    with Records([network.open().run_dir.path]) as records:
        assert [(row.status, row.rounds) for row in records.listing().rows] == [("open", 3)]


@pytest.mark.parametrize("us", ["buyer", "ann"])
def test_plain_fipa_is_shown_as_unsigned(tmp_path, us):
    network = PlainNet(call("contract-net", quotes(ann=20)), tmp_path / "run", us)
    if us == "buyer":
        network.buy("sam", "tom").answer("sam", "propose", {"price": 18}).answer("tom", "refuse", "no\x1b[2Jstock")
        network.answer("sam", "inform", "shipped\u202e").answer("tom", "cancel", "\x07")
    else:
        network.call()
        assert "waiting for the next word from sam@localhost" in account(sound(look(tmp_path / "run")))
        network.answer("sam", "accept-proposal")
    network.audit_and_close()
    view = sound(look(tmp_path / "run"))
    assert {step.signature for step in view.steps if step.receivers} == {"unsigned"}
    assert (view.deals[0].proof, view.attempts[0].decision.commit) == ("unsigned", True)
    assert "sam@localhost signed nothing, so nothing proves that it agreed." in account(view)
    assert [party.initiator for party in view.parties if party.known] == [us == "buyer"]
    assert [award.party for award in view.auction.awards if not award.void] == [view.deals[0].parties[1]]
    assert view.model_dump_json().isprintable() and "\\u001b" not in view.model_dump_json()
    assert shown(view)[0].endswith("cfp")
