"""Agents on aioxmpp, with agents on SPADE, on real servers."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace
from xml.etree.ElementTree import canonicalize, tostring

import pytest

from fipa_negotiation import InputError, NegotiatingAgent, Stage, UnavailableError
from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.runtime.servers.launch import HOST
from fipa_negotiation.scenario.transports import agent_class, load_agent
from tests.support.cli import ROOT, cli_json
from tests.support.clients import online
from tests.support.company import PUMPS, Companies
from tests.support.scenarios import bargain
from tests.support.servers import Federation


def on_aioxmpp(stage, party, **login):
    config = stage._config(party)
    config = replace(config, login=replace(config.login, transport="aioxmpp", **login))
    return agent_class(config)(config)


@asynccontextmanager
async def running(*agents):
    async with AsyncExitStack() as stack:
        for agent in agents:
            await agent.start()
            stack.push_async_callback(agent.stop)
        yield agents


@pytest.mark.parametrize(
    ("bus", "ours", "encryption"),
    [
        ("prosody", "buyer", "off"),
        ("prosody", "seller", "off"),
        ("prosody", "buyer", "required"),
        ("ejabberd", "seller", "required"),
    ],
    indirect=["bus"],
)
async def test_it_closes_a_deal_with_spade_in_either_role(bus, ours, encryption, caplog):
    async with Stage(bargain() | {"encryption": encryption}, bus=bus) as stage:
        made = [on_aioxmpp(stage, name) if name == ours else stage.agent(name) for name in ("buyer", "seller")]
        async with running(*made) as (buyer, seller):
            bought, sold = await buyer.negotiate(**stage.opening()), await seller.next_result()
    assert bought.outcome == sold.outcome == "committed" and bought.deals[0].hash == sold.deals[0].hash
    assert len(cli_json(f"audit verify {stage.run_dir}")["records"]) == 2
    assert not [record for record in caplog.records if record.name.startswith(("aioxmpp", "asyncio", "fipa"))]


async def test_both_transports_write_the_same_stanza(prosody_installed):
    async with Stage(bargain(), bus="prosody") as stage:
        address, seen = SimpleNamespace(host=HOST, port=stage.port, ca_file=stage._server.ca_file), []
        async with online("other@localhost", address, register=True) as other:
            other.xmpp.add_event_handler("message", lambda message: seen.append(message.xml))
            for agent in (on_aioxmpp(stage, "buyer"), stage.agent("seller")):
                async with running(agent):
                    asking = asyncio.create_task(agent.negotiate(other.jid))
                    await other.receive()
                    asking.cancel()
    first = {xml.attrib.pop("from").partition("@")[0]: xml for xml in reversed(seen)}
    for xml in first.values():
        xml.find("{jabber:client}body").text = "signed"
    ours, theirs = (canonicalize(tostring(first[name])) for name in ("buyer", "seller"))
    assert ours == theirs and "spade:x:metadata" in ours


async def test_it_carries_plain_messages_both_ways(prosody_installed, monkeypatch):
    got = asyncio.Queue()
    monkeypatch.setattr("fipa_negotiation.runtime.host.Host.receive_plain", lambda _, one: got.put_nowait(one) or True)
    async with Stage(bargain(), bus="prosody") as stage:
        async with running(on_aioxmpp(stage, "buyer"), stage.agent("seller")) as agents:
            for sender, receiver in (agents, agents[::-1]):
                ends = {"sender": str(sender.jid), "receiver": str(receiver.jid)}
                message = PlainMessage(**ends, performative="cfp", body='{"item": "<é&>"}' * 9000, thread="t-1")
                assert sender._hosted()._transport.send_plain(message)
                assert await asyncio.wait_for(got.get(), 20) == message
        assert not agents[0]._hosted()._transport.send_plain(message)


async def test_an_unknown_recipient_is_reported(prosody_installed):
    async with Stage(bargain(), bus="prosody") as stage, running(on_aioxmpp(stage, "buyer")) as (buyer,):
        result = await buyer.negotiate("nobody@localhost")
    assert result.outcome == "no-deal" and "nobody@localhost cannot be reached" in result.reason


async def test_a_failed_start_and_a_stop_leave_nothing_behind(prosody_installed):
    async with Stage(bargain(), bus="prosody") as stage:
        before = asyncio.all_tasks()
        with pytest.raises(UnavailableError, match="login-refused"):
            await on_aioxmpp(stage, "buyer", register=False).start()
        buyer = on_aioxmpp(stage, "buyer")
        for _ in range(2):
            async with running(buyer):
                with pytest.raises(InputError, match="running already"):
                    await buyer.start()
        await asyncio.sleep(0.05)
        assert asyncio.all_tasks() == before


async def test_the_embedded_server_is_refused_with_the_reason():
    async with Stage(bargain()) as stage:
        with pytest.raises(UnavailableError, match=r"incompatible-server.*pyjabber"):
            await on_aioxmpp(stage, "buyer", patient=True).start()


@pytest.fixture
def pair(prosody_installed, tmp_path):
    with Federation(1) as (server,), Companies(tmp_path, server) as companies:
        made = companies.add("buyer", role="buyer"), companies.add("seller", role="seller", cost=100)
        for company in made:
            company.configure(server=company.settings["server"] | {"transport": "aioxmpp"})
        yield server, *made


def command_without(module):
    start = "from fipa_negotiation.cli.main import main; main()"
    return [sys.executable, "-c", f"import sys; sys.modules[{module!r}] = None; {start}"]


def negotiate(buyer, seller, command):
    request = [word for term, value in PUMPS.items() for word in ("--request", f"{term}={value}")]
    line = [*command, "negotiate", buyer.path, seller.jid, "--protocol", "vickrey", "--reserve", "120", *request]
    env = os.environ | buyer.env | {"PYTHONPATH": str(ROOT)}
    return json.loads(subprocess.run([*line, "--json"], env=env, capture_output=True, timeout=90).stdout)


def test_the_commands_need_no_spade_and_outlast_a_restart_of_the_server(pair):
    server, buyer, seller = pair
    seller.launch(command := command_without("spade"))
    seller.await_event("ready", connected=True)
    server.kill()
    server.start()
    assert negotiate(buyer, seller, command)["status"] == "committed"
    assert len(seller.events("login")) == 2 and seller.api.get("/health").json()["ok"]
    assert seller.terminate() == 0 and "Traceback" not in seller.log


def test_without_the_extra_the_error_says_how_to_get_it(pair):
    error = negotiate(*pair[1:], command_without("aioxmpp"))["error"]
    assert error["code"] == "missing-extra" and "[aioxmpp]" in error["fix"]


def test_load_agent_honours_the_transport_and_a_spade_agent_refuses_it(pair, monkeypatch):
    _, buyer, _ = pair
    monkeypatch.setenv("XMPP_PASSWORD", "secret")
    assert type(load_agent(buyer.path)).__name__ == "AioxmppAgent"
    with pytest.raises(InputError, match=r"server\.transport.*load_agent"):
        NegotiatingAgent.from_config(buyer.path)
    buyer.configure(server=None)
    assert isinstance(load_agent(buyer.path), NegotiatingAgent)
