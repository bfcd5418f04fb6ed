"""Our agent and the unmodified SPADE agents of behaviours/stock_spade.py, each a process, over Prosody."""

import asyncio
import json
import os
import secrets
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from fipa_negotiation.runtime.desk import Desk
from fipa_negotiation.runtime.login import Keeper
from fipa_negotiation.scenario.transports import load_agent
from tests.conftest import need
from tests.support.cli import ROOT, cli, cli_json
from tests.support.company import PATIENCE, PUMPS, eventually

STOCK = ROOT / "behaviours" / "stock_spade.py"
BUDGET = {"budget": {"amount": 100_000}}


class Stock:
    def __init__(self, server):
        self.server, self.jid, self.process = server, f"stock-{secrets.token_hex(3)}@localhost", None
        self.output = Path("stock.log")

    def start(self, role, *arguments):
        own = {"XMPP_PASSWORD": "secret", "SSL_CERT_FILE": str(self.server.ca_file), "TZ": os.environ["TZ"]}
        command = [sys.executable, "-I", STOCK, role, self.jid, *arguments, f"--port={self.server.port}", "--register"]
        with self.output.open("w") as output:
            env = os.environ | own | {"TMPDIR": str(Path.cwd())}
            self.process = subprocess.Popen(command, env=env, stdout=output, stderr=subprocess.STDOUT)
        self.hears("ready")

    def hears(self, act):
        """The body of each such message."""

        def heard():
            return [line[len(act) + 1 :] for line in self.output.read_text().splitlines() if line.startswith(act)]

        return eventually(heard, explain=self.output.read_text)


@pytest.fixture
def stock(server, monkeypatch):
    monkeypatch.setenv("TZ", "EST5")  # Read as UTC, a reply-by in SPADE's local time would have passed.
    yield (agent := Stock(server))
    if agent.process:
        agent.process.kill()
        agent.process.wait()


def test_the_stock_agents_import_nothing_of_ours():
    imported = [line.split()[1] for line in STOCK.read_text().splitlines() if line.startswith(("import ", "from "))]
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names == {"spade"}


def test_we_call_a_stock_seller_beside_a_signed_one_and_buy_from_it(companies, stock):
    buyer = companies.add("buyer", role="buyer", limits=BUDGET, plain=[stock.jid])
    signed = companies.add("signed", role="seller", quote={"price": 80, "quantity": 20})
    companies.start()
    stock.start("sell", "--price=92.35")

    whole = buyer.open(stock.jid, signed, protocol="contract-net", request=PUMPS | {"quantity": 20}, wait=PATIENCE)
    assert [(deal["unsigned_by"], bool(deal["certificate"])) for deal in whole["deals"]] == [([], True)]
    assert stock.hears("reject-proposal") == ['{"reason":"not-chosen"}']

    line = f"negotiate {buyer.path} {stock.jid} --protocol contract-net --request item=A&B --request quantity=500"
    assert f"NOT SIGNED by {stock.jid}" in cli(line).stdout
    (accepted,) = stock.hears("accept-proposal")
    name = buyer.get("/v1/negotiations", order="newest")["negotiations"][0]["id"]
    assert eventually(lambda: buyer.negotiation(name)["work"]) == {stock.jid: {"status": "done", "detail": "shipped"}}
    (deal,) = buyer.negotiation(name)["deals"]
    assert (deal["terms"], deal["value"]) == (json.loads(accepted), "46175.00")
    assert (deal["unsigned_by"], deal["certificate"]) == ([stock.jid], None)
    assert buyer.api.get(f"/v1/negotiations/{name}/certificates/0").json()["error"]["code"] == "no-certificate"

    (record,) = buyer.audit()["records"]
    assert (record["certificates"], record["plain_messages"], record["unsigned_deals"]) == (1, 7, {stock.jid: 1})
    assert [played["unsigned_by"] for played in cli_json(f"replay {buyer.path}")["conversations"]].count(
        [stock.jid]
    ) == 1


def test_we_sell_to_a_stock_buyer_and_report_the_work_after_being_killed(companies, stock):
    seller = companies.add("seller", role="seller", quote={"price": 92.5}, limits=BUDGET, plain=[stock.jid])
    companies.start()
    stock.start("buy", seller.jid, "--seconds=120")
    (card,) = eventually(lambda: seller.get("/v1/negotiations", status="awaiting-work")["negotiations"])
    assert (card["deals"][0]["unsigned_by"], card["deals"][0]["value"]) == ([stock.jid], "4625.00")
    seller.kill()
    seller.start()
    assert seller.api.post(
        f"/v1/negotiations/{card['id']}/work", json={"status": "done", "detail": "<sent>"}
    ).is_success
    assert stock.process.wait(PATIENCE) == 0
    assert (len(stock.hears("propose")), stock.hears("inform")) == (1, ['{"detail":"<sent>"}'])
    assert seller.audit()["records"][0]["unsigned_deals"] == {stock.jid: 1}


@pytest.mark.parametrize("transport", ["spade", "aioxmpp"])
async def test_a_work_report_that_crosses_our_stop_is_not_lost(companies, stock, monkeypatch, transport):
    need(find_spec(transport), f"{transport} is not installed")
    buyer = companies.add("buyer", role="buyer", plain=[stock.jid], api=None)
    buyer.configure(server=buyer.settings["server"] | {"transport": transport})
    monkeypatch.setenv("XMPP_PASSWORD", buyer.env["XMPP_PASSWORD"])
    monkeypatch.setenv("TZ", "UTC")  # aioxmpp takes only a zone's name.
    stock.start("sell")
    answer, close = Desk.answer, Keeper.close

    async def with_the_seller_paused(desk, *arguments):
        stock.process.send_signal(signal.SIGSTOP)
        return await answer(desk, *arguments)

    async def as_the_report_comes(connection):
        stock.process.send_signal(signal.SIGCONT)
        await asyncio.to_thread(stock.hears, "accept-proposal")
        await asyncio.sleep(0.3)
        await close(connection)

    with monkeypatch.context() as patch:
        patch.setattr(Desk, "answer", with_the_seller_paused)
        patch.setattr(Keeper, "close", as_the_report_comes)
        await (agent := load_agent(buyer.path)).start()
        bought = await agent.negotiate(stock.jid, protocol="contract-net", request=PUMPS)
        await agent.stop()
    await (agent := load_agent(buyer.path)).start()
    try:
        assert (await asyncio.wait_for(agent.wait_for_work(bought.conversation), 10))[stock.jid].done
    finally:
        await agent.stop()


def test_doctor_warns_that_a_plain_peer_cannot_be_probed_and_sends_it_nothing(companies, stock, monkeypatch):
    buyer = companies.add("buyer", role="buyer", plain=[stock.jid], api=None)
    monkeypatch.setenv("XMPP_PASSWORD", buyer.env["XMPP_PASSWORD"])
    stock.start("sell")
    report = cli_json(f"doctor {buyer.path} --peer {stock.jid}")
    found = {check["check"]: check for check in report["checks"] if check["peer"]}
    assert report["ok"] and "signs no deal" in found["peer"]["detail"]
    assert [check["result"] for check in found.values()] == ["ok", "warning", *["skipped"] * 5]
    assert stock.output.read_text() == "ready\n"
