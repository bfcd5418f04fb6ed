"""The one check by which both the payer and the collector learn that there is something to pay."""

import pytest

from fipa_negotiation.errors import CheckError
from fipa_negotiation.payments.debt import committed_deals, read_debt
from fipa_negotiation.store.journal import Store
from tests.support.endings import ENDINGS, held
from tests.support.scenarios import quick


def debt(network, name):
    seat = network[name]
    with Store(network.run_dir.store) as store:
        (deal,) = committed_deals(store, seat.jid, network.conversation)
    return read_debt(deal, seat.jid, name, seat.config.trust)


def refusal(network, name):
    with pytest.raises(CheckError) as raised:
        debt(network, name)
    return raised.value.code


def in_doubt(net, name):
    """The other party coordinates, and its decision to commit does not arrive."""
    scenario = quick()
    if name == "buyer":
        for party, own in zip(scenario["parties"], ("seller", "buyer"), strict=True):
            party |= {"name": own, "role": own}
    network = held(net(scenario), "decide").advance(600)
    assert network[name].outcome == "in-doubt"
    return network


def test_an_aborted_deal_is_neither_paid_nor_collected(net):
    network = ENDINGS["aborted"](net)
    for name in "buyer", "seller":
        assert (network[name].outcome, refusal(network, name)) == ("aborted", "not-committed")


@pytest.mark.parametrize("name", ["buyer", "seller"])
def test_a_deal_in_doubt_is_owed_only_once_the_decision_has_come(net, name):
    network = in_doubt(net, name)
    assert refusal(network, name) == "not-committed"
    assert debt(network.release(), name).amount == 100


def test_a_buyers_own_override_makes_no_debt(net):
    (network := in_doubt(net, "buyer"))["buyer"].rule("approve")
    assert (network["buyer"].outcome, refusal(network, "buyer")) == ("committed", "unsigned-deal")
