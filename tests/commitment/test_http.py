import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from fipa_negotiation import Transaction, UnavailableError, run_scenario_async
from fipa_negotiation.commitment import http
from fipa_negotiation.documents.place import Place
from fipa_negotiation.hooks import read_hook
from tests.support.authority import deal
from tests.support.hooks import SECRET, System, serving, system
from tests.support.pages import example
from tests.support.scenarios import bargain, rfq, voting

YES, NO = {"vote": "yes"}, {"vote": "no"}
NAME, DEALS = deal(5, 20)
ORDER = Transaction(NAME, "buyer@acme.example", DEALS)


@pytest.fixture(autouse=True)
def secret_and_no_pauses(monkeypatch):
    monkeypatch.setenv("ERP_SECRET", SECRET)
    monkeypatch.setattr(http, "_PAUSES", (0, 0, 0))


@asynccontextmanager
async def participant(url):
    made = http.HttpParticipant(read_hook(url, "ERP_SECRET", None, Place()))
    try:
        yield made
    finally:
        await made.close()


async def hang_up(request):
    request.transport.close()
    return web.Response()


async def test_the_request_is_as_the_manual_shows_it():
    async with system(YES) as erp, participant(f"{erp.url}/deals") as ours:
        assert await ours.prepare(ORDER) is True
    (body,), shown = erp.bodies, json.loads(example("plugins.md", "json", "phase"))
    (sent,) = body["deals"]
    assert (body.keys(), sent.keys()) == (shown.keys(), shown["deals"][0].keys())
    assert (erp.requests[0].path, body["transaction"], sent["hash"]) == ("/deals/prepare", NAME, DEALS[0].hash)
    assert (sent["terms"], sent["value"], sent["currency"]) == ({"price": "5.00", "quantity": 20}, "100.00", "EUR")


@pytest.mark.parametrize("answer", [204, 401, 409, "yes", {}, {"vote": True}, {"vote": "YES"}, {"vote": ["yes"]}])
async def test_only_an_explicit_yes_is_a_yes(answer):
    async with system(answer) as erp, participant(erp.url) as ours:
        with pytest.raises(UnavailableError, match="bad-reply"):
            await ours.prepare(ORDER)
    assert len(erp.requests) == 1


async def test_prepare_retries_briefly_under_one_id():
    async with system(hang_up, 429, 503, YES, 500) as erp, participant(erp.url) as ours:
        assert await ours.prepare(ORDER)
        with pytest.raises(UnavailableError, match="500"):
            await ours.prepare(ORDER)
    assert len(erp.requests) == 8 and len({request.headers["webhook-id"] for request in erp.requests}) == 1


async def test_each_phase_party_and_transaction_has_its_own_id():
    others = Transaction(NAME, "seller@parts.example", DEALS), Transaction(f"{NAME[:-1]}1", ORDER.party, ())
    async with system(YES) as erp, participant(erp.url) as ours:
        for transaction in (ORDER, *others):
            for step in (ours.prepare, ours.commit, ours.abort):
                await step(transaction)
    assert len({request.headers["webhook-id"] for request in erp.requests}) == 9


@pytest.mark.parametrize("answer", [302, 404, 500, hang_up])
async def test_phase_two_raises_unless_it_gets_a_2xx(answer):
    async with system(answer) as erp, participant(erp.url) as ours:
        for step in (ours.commit, ours.abort):
            with pytest.raises(UnavailableError):
                await step(ORDER)


async def test_a_no_vote_rolls_everyone_back_and_bargaining_resumes():
    async with system(YES) as buyers, system(NO, YES) as sellers:
        stock = voting()
        seller = {"participants": [{"use": stock}, sellers.plugin]}
        scenario = bargain({"participants": [buyers.plugin]}, seller, deadline={"rounds": 8})
        result = await run_scenario_async(scenario, bus="memory")
    assert (result.outcome, stock.calls) == ("committed", ["prepare", "abort", "prepare", "commit"])
    for erp in (buyers, sellers):
        assert [body["phase"] for body in erp.bodies] == stock.calls
        assert erp.bodies[0]["transaction"] == erp.bodies[1]["transaction"] != erp.bodies[3]["transaction"]


async def test_a_prepare_that_hangs_is_aborted():
    async def hang(request):
        await asyncio.Event().wait()

    async with system(hang, YES) as erp:
        scenario = bargain(seller={"participants": [erp.plugin], "plugin_timeout": 1}, deadline={"rounds": 8})
        result = await run_scenario_async(scenario, bus="memory")
    assert (result.outcome, [body["phase"] for body in erp.bodies[:2]]) == ("committed", ["prepare", "abort"])


@pytest.fixture
def receiver():
    exec(example("plugins.md", "python", "Webhook"), names := {"__name__": "receiver"})
    return names


async def test_the_manuals_receiver_books_a_deal_once_though_its_replies_are_lost(receiver):
    seen = []

    @web.middleware
    async def flaky(request, handler):
        response = await handler(request)
        seen.append(request.match_info["phase"])
        return web.Response(status=500) if seen.count(seen[-1]) < 3 else response

    receiver["app"].middlewares.append(flaky)
    async with serving(receiver["app"]) as url:
        seller = {"cost": 80, "participants": [System(f"{url}/deals").plugin]}
        result = await run_scenario_async(rfq(100, ann=seller, bob=90), bus="memory")
    assert (result.outcome, seen) == ("committed", ["prepare"] * 3 + ["commit"] * 3)
    assert [order["value"] for order in receiver["orders"]] == ["9000.00"]


async def test_the_manuals_receiver_keeps_a_tombstone_and_refuses_another_secret(receiver, monkeypatch):
    async with serving(receiver["app"]) as url, participant(f"{url}/deals") as ours:
        await ours.abort(Transaction(NAME, ORDER.party, ()))
        assert await ours.prepare(ORDER) is False
        monkeypatch.setenv("ERP_SECRET", "whsec_" + "A" * 44)
        with pytest.raises(UnavailableError, match="Check the secret"):
            await ours.commit(ORDER)
    assert not receiver["orders"]
