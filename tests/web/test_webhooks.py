"""Agents that are embedded in the test's own process, and receivers that check every signature."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from fipa_negotiation import NegotiatingAgent
from fipa_negotiation.errors import UnavailableError
from fipa_negotiation.runtime import webhooks
from fipa_negotiation.store.journal_file import _File
from fipa_negotiation.web.responses import NegotiationEvent, ReviewEvent
from tests.support.cli import cli_json
from tests.support.company import PUMPS, free_port
from tests.support.hooks import SECRET, system

RFQ = {"protocol": "vickrey", "request": PUMPS, "reserve": 120}
NOBODY = "nobody@localhost"


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(webhooks, "FIRST_RETRY", 0.02)
    monkeypatch.setattr(webhooks, "LONGEST_RETRY", 0.1)
    monkeypatch.setenv("XMPP_PASSWORD", "secret")
    monkeypatch.setenv("ERP_SECRET", SECRET)


@pytest.fixture
def buyer(companies):
    return companies.add("buyer", role="buyer", limits={"budget": {"amount": 70000}})


def subscribe(company, *urls, **keys):
    company.configure(webhooks=[{"url": url, "secret_env": "ERP_SECRET", **keys} for url in urls])


@asynccontextmanager
async def running(company):
    await (agent := NegotiatingAgent.from_config(company.path)).start()
    try:
        yield agent
    finally:
        await agent.stop()


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def delivered(agent, subscriber="webhook-0"):
    return until(lambda: agent._webhooks.backlog[subscriber] == 0 and agent._webhooks._fed)


async def test_an_ending_is_repeated_until_it_is_taken(companies, buyer):
    seller = companies.add("seller", role="seller", cost=100)
    async with system(500, 302, 204) as erp:
        subscribe(buyer, f"http://127.0.0.1:{free_port()}", erp.url)
        async with running(seller), running(buyer) as agent:
            result = await agent.negotiate(seller.jid, **RFQ, reference="PO-1")
            await delivered(agent, "webhook-1")
            assert agent._webhooks.backlog == {"webhook-0": 1, "webhook-1": 0}
    assert erp.bodies == [erp.bodies[0]] * 3 and len({request.headers["webhook-id"] for request in erp.requests}) == 1
    event = NegotiationEvent(**erp.bodies[0])
    assert (event.type, event.data.id, event.data.reference) == ("negotiation.ended", result.id, "PO-1")
    assert event.data.deals[0].certificate == result.certificates[0]


async def test_a_refused_event_holds_up_only_its_own_negotiation(companies, buyer):
    taken, refusing = [], {"first"}

    async def answer(request):
        if (body := await request.json())["data"]["reference"] in refusing:
            return web.Response(status=400)
        taken.append((body["data"]["reference"], body["type"]))
        return web.Response()

    async with system(answer) as erp:
        subscribe(buyer, erp.url)
        seller = companies.add("seller", role="seller", cost=100)
        async with running(seller), running(buyer) as agent:
            for reference in ("first", "second"):
                result = await agent.negotiate(seller.jid, **RFQ | {"reserve": 900}, reference=reference)
                agent.withdraw(result.conversation)
            await until(lambda: len(taken) == 3)
            refusing.clear()
            await delivered(agent)
    order = ("review.opened", "negotiation.deferred", "negotiation.ended")
    assert taken == [(reference, event) for reference in ("second", "first") for event in order]
    assert ReviewEvent(**erp.bodies[0]).data.code == "over-budget"


async def test_a_backlog_outlasts_restarts_and_goes_through_a_small_window(buyer, monkeypatch, caplog):
    monkeypatch.setattr(webhooks, "WINDOW", 3)
    monkeypatch.setattr(webhooks, "_PAGE", 2)
    subscribe(buyer, f"http://127.0.0.1:{free_port()}")
    async with running(buyer) as agent:
        results = await asyncio.gather(*(agent.negotiate(NOBODY, **RFQ) for _ in range(12)))
        await until(lambda: agent._webhooks.backlog["webhook-0"] == 12 and agent._webhooks._fed)
        assert len(agent._webhooks._couriers[0]._lanes) <= 4
    subscribe(buyer)
    async with running(buyer):
        await until(lambda: "webhook-unconfigured {'subscriber': 'webhook-0', 'events': 12}" in caplog.text)
    async with system(200) as erp:
        subscribe(buyer, erp.url)
        for _ in range(2):
            async with running(buyer) as agent:
                await delivered(agent)
    assert sorted(body["data"]["id"] for body in erp.bodies) == sorted(result.id for result in results)


async def test_delivery_goes_on_after_the_store_has_failed(buyer, monkeypatch):
    commit, failed = _File.commit, []

    def fail_at_first_drop(self, batches):
        if not failed and any(batch.dropped for batch in batches):
            failed.append(True)
            raise UnavailableError("store-failed", "the disk is full")
        commit(self, batches)

    monkeypatch.setattr(_File, "commit", fail_at_first_drop)
    async with system(200) as erp:
        subscribe(buyer, erp.url)
        async with running(buyer) as agent:
            for _ in range(2):
                await agent.negotiate(NOBODY, **RFQ)
                await delivered(agent)
            assert agent._hosted().actor.node.outbox.journal.cards("event") == []
    assert (failed, len(erp.bodies)) == ([True], 2)


async def test_the_negotiate_command_delivers_before_it_exits(buyer):
    async with system(200) as erp:
        subscribe(buyer, erp.url, events=["negotiation.ended"])
        line = f"negotiate {buyer.path} {NOBODY} --protocol vickrey --request item=A --request quantity=1 --reserve 5"
        card = await asyncio.to_thread(cli_json, line)
    assert [body["data"] for body in erp.bodies] == [card]
