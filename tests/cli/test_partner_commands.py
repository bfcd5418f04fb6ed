"""`doctor` and `negotiate`, between two federated servers."""

import asyncio
import json
import subprocess
import time
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from importlib.util import find_spec

import pytest

from fipa_negotiation import NegotiatingAgent
from fipa_negotiation.runtime.config import World
from fipa_negotiation.runtime.servers.launch import Server
from fipa_negotiation.scenario.config import load_config
from tests.conftest import need
from tests.support.cli import WARM_COMMAND, cli, cli_json
from tests.support.folders import found, introduce
from tests.support.servers import Federation


@pytest.fixture(scope="module")
def servers(prosody_installed):
    with Federation() as members:
        yield members


@pytest.fixture
def company(servers, monkeypatch, request):
    monkeypatch.setenv("XMPP_PASSWORD", "secret")

    def make(side, keys, **options):
        server = servers[side == "seller"]
        jid = server.add_account(f"{side}{abs(hash(request.node.name))}", "secret")
        login = {"host": server.host, "port": server.port, "ca_file": str(server.ca_file)}
        usual = {"ontology": "procurement", "role": side, "server": login, "password_env": "XMPP_PASSWORD"}
        return found(jid, usual | keys, **options)

    return make


@asynccontextmanager
async def running(path, **changes):
    await (agent := NegotiatingAgent(replace(load_config(path, login=True), **changes))).start()
    try:
        yield agent
    finally:
        await agent.stop()


async def command(*arguments, code=0):
    line = [*WARM_COMMAND, *map(str, arguments), "--json"]
    done = await asyncio.to_thread(subprocess.run, line, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


async def troubles(config, *peers, code=1):
    report = await command("doctor", config, "--timeout", 2, *(f"--peer={peer}" for peer in peers), code=code)
    return {c["check"]: f"{c['detail']} {c['fix']}" for c in report["checks"] if c["result"] in ("failed", "warning")}


async def test_doctor_passes_beside_a_running_agent_and_negotiate_hands_over_to_it(company):
    buyer, seller = company("buyer", {}, encrypted=True), company("seller", {"cost": 80}, encrypted=True)
    introduce(buyer, seller)
    async with running(buyer), running(seller) as peer:
        assert await troubles(buyer, peer.jid, code=0) == {}
        order = ["negotiate", buyer, peer.jid, "--protocol=vickrey", "--reserve=90", "--idempotency-key=PO-1"]
        order += ["--request=item=PUMP", "--request=quantity=5"]
        first, again = await command(*order), await command(*order)
        assert (first["status"], first["deals"][0]["terms"]["price"], again["id"]) == (
            "committed",
            "90.00",
            first["id"],
        )
        assert (await command(*order, "--request=colour=red", code=2))["error"]["code"] == "key-reused"
        assert (await command(*order[:5], "--request=colour=red", code=2))["error"]["field"] == "request.colour"
        english = [*order[:3], "--protocol=english", *order[-2:], "--reserve=90", "--setting=min_step=1,234"]
        assert "could group thousands" in (await command(*english, code=2))["error"]["cause"]  # As in any file.


async def test_negotiate_starts_the_agent_if_it_must_and_a_running_one_takes_a_ruling(company):
    buyer, seller = company("buyer", {}, limits={"budget": 100}), company("seller", {"cost": 80})
    introduce(buyer, seller)
    async with running(seller) as peer:
        order = ["negotiate", buyer, peer.jid, "--protocol=contract-net", "--request=item=PUMP"]
        assert (await command(*order, "--request=quantity=1"))["deals"][0]["certificate"]["deal"]["terms"][
            "price"
        ] == "80.00"
        assert (await command(*order, "--no-wait", code=2))["error"]["code"] == "not-running"
        (item,) = (await command(*order, "--request=quantity=2"))["reviews"]
        async with running(buyer) as agent:
            assert (await command("review", "approve", buyer, item, "--key", buyer.parent / "principal.key"))["taken"]
            assert (await agent.next_result()).deals[0].value == 160
    assert json.loads(cli(f"budget show {buyer} --json").stdout)["budgets"][0]["left"] == "-140.00"


async def test_doctor_names_what_is_wrong_with_a_partner(company):
    buyer = company("buyer", {})
    keys = {"ontology": "freight", "encryption": {"key": "box.key", "required": True}}
    seller = company("seller", keys, encrypted=True)
    introduce(buyer), introduce(seller)
    async with running(seller, world=World(lambda: time.time() + 400)) as peer:
        assert "trust export" in (await troubles(buyer, peer.jid))["peer"]
        cli(f"trust add {buyer.parent}/root.json --to {seller.parent}/trust.json")
        peer.reload()
        found_ = await troubles(buyer, peer.jid)
    assert found_.keys() == {"trust", "ontology", "encryption", "clock"}
    assert "trust add" in found_["trust"] and "freight/1" in found_["ontology"] and "ahead of" in found_["clock"]


async def test_doctor_names_a_wrong_password_an_unknown_account_and_a_server_that_is_down(
    company, servers, monkeypatch
):
    introduce(buyer := company("buyer", {}))
    assert "Check the JID" in (await troubles(buyer, f"nobody@{servers[1].domain}"))["peer"]
    servers[1].kill()
    try:
        assert "5269" in (await troubles(buyer, f"nobody@{servers[1].domain}"))["federation"]
    finally:
        servers[1].start()
    monkeypatch.setenv("XMPP_PASSWORD", "wrong")
    assert "refused the password" in (await troubles(buyer))["login"]
    monkeypatch.delenv("XMPP_PASSWORD")
    assert "XMPP_PASSWORD is not set" in (await troubles(buyer))["config"]


def test_doctor_logs_in_with_the_configured_transport(monkeypatch):
    need(find_spec("aioxmpp"), "aioxmpp is not installed; it needs Python 3.12 or earlier")
    monkeypatch.setenv("XMPP_PASSWORD", "secret")
    with closing(Server("embedded")) as server:
        asyncio.run(server.ready())
        login = {"host": "127.0.0.1", "port": server.port, "ca_file": str(server.ca_file), "transport": "aioxmpp"}
        config = found("buyer@localhost", {"ontology": "procurement", "server": login, "password_env": "XMPP_PASSWORD"})
        introduce(config)
        last = cli_json(f"doctor {config}", 1)["checks"][-1]
    assert (last["check"], last["result"]) == ("login", "failed") and "aioxmpp refuses" in last["detail"]
