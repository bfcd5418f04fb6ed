import random

import pytest

from fipa_negotiation import Accept
from fipa_negotiation.acl import content
from fipa_negotiation.protocols.catalog import PROTOCOLS
from fipa_negotiation.protocols.table import START
from fipa_negotiation.protocols.vocabulary import WorkReport
from tests.support.scenarios import bargain, call, rfq, scripted, voting


def test_a_lost_move_is_resent_as_the_same_bytes(net):
    n = net(bargain())
    n.hold = lambda label: label == "seller>buyer counter"
    lost = n.open().held.pop()
    n.release().advance(2)
    assert [frame.jws for frame in n.sent].count(lost.jws) == 2
    assert n["buyer"].outcome == "committed"


def test_acks_ride_on_moves_so_that_only_the_last_needs_a_receipt(net):
    n = net(bargain()).open()
    assert [label for frame in n.sent if "receipt" in (label := n.label(frame))] == ["buyer>seller receipt"]


def test_a_move_that_overtakes_another_is_taken_when_it_is_resent(net):
    n = net(bargain())
    n.hold = lambda label: label == "buyer>seller accept"
    assert "seller>buyer vote-yes" not in n.open().transcript()
    assert n.release().advance(3)["seller"].outcome == "committed"


def test_a_refused_move_uses_up_its_seq_and_changes_nothing_else(net):
    n = net(bargain())
    n.park = lambda name, question: name == "seller"
    n.open().hold = lambda label: True
    conversation = n["seller"].node.clerks[n.conversation].conversation
    n.deliver(n.forge("buyer", "seller", content.Defer(n.now + 5))).run()
    refusal = n.content("seller>buyer not-understood")
    assert (refusal.code, refusal.fix) == ("illegal-move", "Send one of: withdraw.")
    assert len(conversation.channels["buyer@localhost"].received) == 2
    assert conversation.party.links["buyer@localhost"].state == "responder-to-answer"


def test_two_moves_with_one_seq_are_kept_as_proof(net):
    n = net(bargain())
    n.park = lambda name, question: name == "seller"
    n.open().hold = lambda label: True
    twin = n.resign(n.last("buyer>seller propose"), {"terms": {"price": "51.00", "days": 30}})
    n.deliver(twin).run()
    (proof,) = [entry.data for entry in n["seller"].entries if entry.kind == "misconduct"]
    assert (proof["code"], proof["evidence"]) == ("equivocation", [twin.jws])


def test_a_closed_conversation_cannot_be_replayed(net):
    n = net(bargain()).open()
    moves = n.transcript()
    for frame in list(n.sent):
        n.deliver(frame).run()
    assert n.transcript() == moves
    assert set(n["seller"].codes("refused")) == {"replayed"}
    assert len(n["seller"].results) == 1


def test_a_lost_refusal_is_given_again(net):
    n = net(bargain(seller=scripted(Accept()), offer_ttl=1))
    n.hold = lambda label: "accept" in label
    n.open().advance(1.5).hold = lambda label: "not-understood" in label
    n.deliver(n.held.pop()).run().held.clear()
    assert "[expired]" in n.release().advance(2)["seller"].results[0].reason


@pytest.mark.parametrize("lost", ["ann>buyer ack", "ann>buyer done"])
def test_what_the_other_side_waits_for_outlasts_a_long_outage(net, lost):
    n = net(call("contract-net", {"ann": {"quote": {"price": 5}}}))
    n.hold = lambda label: label == lost
    n.open().command("ann", WorkReport(True, "")).advance(3600).held.clear()
    assert n["buyer"].node.clerks and not n.release().advance(60)["buyer"].node.clerks


def test_a_fault_of_our_own_ends_one_conversation_and_tells_the_other_side(net):
    n = net(bargain())
    n.honest.discard("seller")
    n.park = lambda name, question: name == "seller"
    n.open()["seller"].node.clerks[n.conversation].conversation.party.limits = None
    assert (n.answer_parked()["seller"].codes("exception"), n["buyer"].outcome) == (["internal-error"], "no-deal")
    assert n.open()["seller"].outcome == "committed"


def vetoing():
    return {"participants": [{"use": voting(False)}], "budget": {"amount": 100_000}}


QUOTES = {
    "ann": {"quote": {"price": 10, "quantity": 60}},
    "bob": {"quote": {"price": 20}},
    "cy": {"quote": {"price": 30}},
}
LOSSY = {
    "bargain": lambda: bargain(vetoing()),
    "tender": lambda: call("contract-net", QUOTES | {"bob": QUOTES["bob"] | vetoing()}, {"budget": {"amount": 9000}}),
    "rfq": lambda: rfq(120, {"budget": {"amount": 12000}}, ann=80, bob=95, cy=110),
}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("scenario", LOSSY)
def test_all_sides_agree_despite_loss_delay_and_duplication(net, scenario, seed):
    n, rng = net(LOSSY[scenario]()), random.Random(seed)
    n.hold = lambda label: rng.random() < 0.2 + seed / 30
    n.open()
    for _ in range(40):
        rng.shuffle(n.held)
        n.wire.extend([*n.held[::2], *rng.sample(n.sent, 1)])
        n.held.clear()
        n.run().advance(rng.uniform(0, 6) // 0.5 * 0.5)
    n.release().advance(1000)
    deals = {name: {deal.hash for r in seat.results for deal in r.deals} for name, seat in n.seats.items()}
    assert deals.pop("buyer") == set().union(*deals.values())
    for seat in n.seats.values():
        assert not seat.codes("misconduct") and seat.outcome != "in-doubt"
        assert not seat.config.mandate.budgets or seat.balance()[1] == 0
    assert n["buyer"].balance()[0] == sum(deal.value for deal in n["buyer"].results[-1].deals)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_state_of_a_table_can_be_reached_and_can_end(protocol):
    table = PROTOCOLS[protocol][0].table
    edges = {(state, target) for state, _, _, target in table.moves()}
    states = {state for edge in edges for state in edge}
    reached, ending = {START}, {state for state in states if table.final(state)}
    for _ in states:
        reached |= {target for state, target in edges if state in reached}
        ending |= {state for state, target in edges if target in ending}
    assert reached == ending == states


def test_an_agent_that_is_behind_puts_each_resend_off_once(net):
    n = net(bargain())
    n.hold = lambda label: label == "buyer>seller propose"
    node = n.open()["buyer"].node
    ((name, clerk),) = node.clerks.items()
    due = clerk.wake_at

    def resends(at):
        node.wake(name, at, behind=True)
        return [frame.envelope.performative for frame in node.take().frames].count("propose")

    assert [resends(due), clerk.wake_at - due, resends(clerk.wake_at)] == [0, 2, 1]
