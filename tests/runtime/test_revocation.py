from dataclasses import replace

import pytest

from fipa_negotiation import CheckError, Verdict
from fipa_negotiation.authority.trust import Revocations, Trust, revoke
from tests.runtime.test_recovery import renewed
from tests.support.scenarios import bargain, call, ruling


def lists(seat):
    """An earlier list that is about another token, and a later one that also revokes the agent's."""
    seat.net.now += 1
    first = revoke(renewed(seat).chain, seat.principal_key, None, seat.net.now)
    return first, revoke(seat.config.mandate.chain, seat.principal_key, Revocations.parse(first), seat.net.now)


def reload(seat, **changes):
    seat.node.reconfigure(config := replace(seat.config, **changes), seat.net.now)
    seat.config = config
    return seat.net.run()


def afresh(seat, **changes):
    return seat.restart(trust=Trust(seat.config.trust.roots.values()), **changes)


def refuses(seat, chain):
    fault = seat.node.reception.peers.fault(chain, seat.net.now)
    return fault is not None and fault.code == "token-revoked"


def test_a_running_agent_takes_a_newer_list_and_a_restart_cannot_bring_back_the_older(net):
    n = net(bargain()).open()
    older, newer = lists(n["buyer"])
    reload(n["seller"], revocations=[older])
    assert not refuses(n["seller"], n["buyer"].config.mandate.chain)
    assert reload(n["seller"], revocations=[newer]).open()["buyer"].outcome == "no-deal"
    assert "token-revoked" in n["seller"].codes("refused")
    with pytest.raises(CheckError, match="stale-revocations"):
        afresh(n["seller"], revocations=[older])
    assert refuses(afresh(n["seller"], revocations=[])["seller"], n["buyer"].config.mandate.chain)


def test_a_list_reaches_counterparties_even_from_the_agent_that_it_revokes(net):
    n = net(bargain()).open()
    older, newer = lists(n["buyer"])
    assert refuses(reload(n["buyer"], revocations=[newer])["seller"], n["buyer"].config.mandate.chain)
    assert refuses(afresh(n["seller"], revocations=[older])["seller"], n["buyer"].config.mandate.chain)


def test_a_counterparty_that_was_away_is_told_until_it_answers(net):
    n = net(bargain()).open()
    buyer, stolen = n["buyer"], n["buyer"].config.mandate.chain
    n.hold, n.now = lambda label: True, n.now + 1
    reload(buyer, revocations=lists(buyer)[1:], mandate=renewed(buyer)).held.clear()
    assert not refuses(n.release()["seller"], stolen)
    for _ in range(2):
        n.now = buyer.node.reception.remind_at
        buyer.node.reception.remind(n.now)
        n.run()
    assert refuses(n["seller"], stolen) and buyer.node.reception.remind_at is None
    assert n.open()["seller"].outcome == "committed"


def test_a_principal_cannot_revoke_anothers_token(net):
    n = net(bargain()).open()
    victim = replace(n["seller"].config.mandate.chain, principal_key=n["buyer"].principal_key.public)
    reload(n["buyer"], revocations=[revoke(victim, n["buyer"].principal_key, None, n.now)])
    assert n.open()["seller"].outcome == "committed"


def test_an_ack_is_not_stuck_behind_a_vote_under_a_revoked_token(net):
    n = net(call("contract-net", {"a": {"cost": 80}, "b": {"cost": 90} | ruling(Verdict("hold"))}))
    n.hold = lambda label: "a>buyer vote" in label
    n.open()
    reload(n["buyer"], revocations=lists(n["a"])[1:]).release().advance(600)
    assert (n["buyer"].outcome, n["a"].outcome, n["a"].node.clerks) == ("deferred", "aborted", {})
