import asyncio
import json
from decimal import Decimal

import aiohttp
import pytest

from fipa_negotiation import NegotiationError, Withdraw, run_scenario_async
from fipa_negotiation.documents.place import Place
from fipa_negotiation.hooks import read_hook
from fipa_negotiation.preferences.callback import Callback
from tests.support.authority import ONTOLOGY
from tests.support.calls import call_for
from tests.support.hooks import SECRET, system
from tests.support.pages import example
from tests.support.scenarios import rfq

CALL = call_for({"quantity": 500}, ONTOLOGY)


@pytest.fixture(autouse=True)
def every_session_is_closed(monkeypatch):
    sessions, make = [], aiohttp.ClientSession
    monkeypatch.setenv("ERP_SECRET", SECRET)
    monkeypatch.setattr(aiohttp, "ClientSession", lambda **keys: sessions.append(make(**keys)) or sessions[-1])
    yield
    assert sessions and all(session.closed for session in sessions)


def bid(erp, call=CALL):
    return Callback(read_hook(erp.url, "ERP_SECRET", None, Place())).bid(call)


async def test_it_posts_the_call_as_the_manual_shows_it_and_may_offer_less():
    async with system({"terms": {"price": "92.00", "quantity": 300}}) as erp:
        assert (await bid(erp)).terms == {"price": 92, "quantity": 300}
    assert erp.bodies == [json.loads(example("plugins.md", "json", "divisible"))]


async def test_a_vickrey_call_shows_its_defaults_and_a_price_is_read_exactly():
    call = call_for({"item": "A", "quantity": 5}, protocol="vickrey", divisible=False, reserve=Decimal("99.00"))
    async with system('{"terms": {"price": 1.10}}', {"terms": {"price": 2, "delivery_window": 5}}) as erp:
        assert str((await bid(erp, call)).terms["price"]) == "1.10"
        assert isinstance(await bid(erp, call), Withdraw)
    assert (erp.bodies[0]["request"]["delivery_window"], erp.bodies[0]["reserve"]) == (30, "99.00")


@pytest.mark.parametrize("answer", [204, {"terms": None}])
async def test_it_may_decline(answer):
    async with system(answer) as erp:
        assert isinstance(await bid(erp), Withdraw)


@pytest.mark.parametrize("answer", [200, 500, {"price": 5}, {"terms": [5]}, {"terms": {"price": 5.5}}])
async def test_any_other_answer_is_a_failure(answer):
    async with system(answer) as erp:
        with pytest.raises(NegotiationError):
            await bid(erp)


async def test_a_cancelled_bid_leaves_nothing_open():
    async def cancel(request):
        task.cancel()
        await asyncio.Event().wait()

    async with system(cancel) as erp:
        await asyncio.wait([task := asyncio.create_task(bid(erp))])
    assert task.cancelled()


async def test_a_broken_pricing_system_fails_only_its_own_seller():
    async with system({"terms": {"price": 80}}) as ann, system(500) as bob:
        scenario = rfq(100, ann={"strategy": ann.plugin}, bob={"strategy": bob.plugin}, cat=90)
        result = await run_scenario_async(scenario, bus="memory")
    assert (result.deals[0].parties, result.deals[0].terms["price"]) == (("buyer", "ann"), 90)
    assert [incident.party for incident in result.incidents] == ["bob"]
