import pytest

from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Mandate
from tests.support.kit import findings

pytestmark = pytest.mark.usefixtures("no_waiting")

PROTOCOLS = ["alternating-offers", "contract-net", "vickrey"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_an_agent_that_never_opens_its_token_fails(monkeypatch, protocol):
    monkeypatch.setattr(Mandate, "bounds", property(lambda mandate: [link.bounds for link in mandate.chain.links]))
    (found,) = await findings("TOK-8.*", protocols=[protocol])
    assert found.broken == "TOK-8"


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_an_agent_that_defers_on_a_bound_fails(monkeypatch, protocol):
    monkeypatch.setattr(Limits, "out_of_scope", lambda limits, terms, request: limits.out_of_bounds(terms))
    (found,) = await findings("MOV-23.*", protocols=[protocol])
    assert found.broken == "MOV-23"
