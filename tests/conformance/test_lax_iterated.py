"""Each case on the iterated contract net fails an agent that breaks its clause."""

from dataclasses import replace

import pytest

from fipa_negotiation.acl import content as said
from fipa_negotiation.acl.rounds import CallRound
from fipa_negotiation.protocols.call import Caller
from fipa_negotiation.protocols.contractor import Contractor
from fipa_negotiation.protocols.iterated import bidder
from fipa_negotiation.protocols.iterated.bidder import IteratedContractor
from fipa_negotiation.protocols.iterated.buyer import IteratedManager
from tests.conformance.test_lax_calls import first, sends, wraps
from tests.support.kit import chosen, each_fails_on_its_clause

pytestmark = pytest.mark.usefixtures("no_waiting")


def rounds(change):
    return sends(said.Cfp, lambda call, place: replace(call, round=replace(call.round, **change(call.round, place))))


def takes_any_round(_, call, *__, **___):
    if call.round is None:
        object.__setattr__(call, "round", CallRound(1, 1, call.expires))
    return call.round


def names_rivals(real, buyer, peer, call):
    rivals = " ".join(buyer.links.keys() - {peer})
    return replace(call, round=replace(call.round, target={"item": rivals}))


def names_the_latest(real, buyer, link, move):
    latest = isinstance(move, said.Accept) and replace(move, offer=buyer._standing[link.peer][-1].id)
    return real(buyer, link, latest or move)


def hurries(caller, link):
    caller.answered.update(caller.links)


LAX = {
    "ICN-1.*": [rounds(lambda *_: {"number": 1})],
    "ICN-2.*": [wraps(bidder, "check_round", takes_any_round)],
    "ICN-3.*": [rounds(lambda now, place: {"ends": now.ends + place})],
    "ICN-4.*": [wraps(IteratedManager, "_with_feedback", names_rivals)],
    "ICN-6.*": [first(Caller, "heard_from", hurries)],
    "ICN-7.*": [sends(said.Reject, lambda *_: said.Withdraw("ended"))],
    "ICN-9.*": [wraps(IteratedContractor, "award_from", lambda _, one, call: call.expires)],
    "ICN-10.*": [wraps(IteratedManager, "send", names_the_latest)],
    "ICN-11.*": [wraps(IteratedContractor, "proposal_named", lambda _, *named: Contractor.proposal_named(*named))],
    "ICN-12.*": [wraps(bidder, "still_standing", lambda _, proposals, *__: proposals)],
    "MOV-2.round-after-a-review": [wraps(bidder, "check_round", lambda real, *told, **_: real(*told, resumed=False))],
}


@pytest.mark.parametrize("patterns", LAX)
async def test_a_lax_agent_fails_on_the_clause_that_it_breaks(patterns, monkeypatch):
    await each_fails_on_its_clause(patterns, LAX[patterns], monkeypatch)


def test_every_case_has_its_lax_agent():
    assert {case.id for case in chosen("ICN-*")} <= {case.id for case in chosen(*LAX)}
