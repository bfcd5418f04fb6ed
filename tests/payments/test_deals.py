import asyncio
import base64
import json
import shutil
from contextlib import AsyncExitStack, chdir
from decimal import Decimal
from pathlib import Path

import pytest
import yaml
from starlette.responses import JSONResponse, Response

from fipa_negotiation.authority import files
from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.payments import LedgerWallet, collector, pay_deal_async, payer
from fipa_negotiation.payments.collector import collecting, load_collector
from fipa_negotiation.payments.debt import choose_deal
from fipa_negotiation.payments.receipt import PATH
from fipa_negotiation.payments.record import PaymentRecord
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.runtime.memory import MemoryAgent, MemoryBus
from fipa_negotiation.scenario.config import load_config
from fipa_negotiation.signing.jws import Typ, sign
from tests.support.cli import ROOT, cli, cli_json
from tests.support.folders import found, introduce
from tests.support.payments import Line, client, served, wallet

BUYER, SELLER, VALUE = "buyer@acme.example", "sales@parts.example", 452_500_000
ORDER = {"protocol": "contract-net", "request": {"item": "PUMP", "quantity": 5}}
TASKS = ROOT / "behaviours" / "capability.py"


async def start(paths, stack):
    bus = MemoryBus()
    agents = [MemoryAgent(load_config(path, login=False), bus) for path in paths]
    for agent in agents:
        await agent.start()
        stack.push_async_callback(agent.stop)
    return agents


async def negotiate(paths):
    async with AsyncExitStack() as stack:
        buyer, seller = await start(paths, stack)
        bought, _ = await buyer.negotiate(SELLER, **ORDER), await seller.next_result()
        return bought.id, (await buyer.negotiate(SELLER, reserve=10, **ORDER)).id


@pytest.fixture(scope="module")
def dealt(tmp_path_factory):
    """A deal with a newcomer that passed three challenges, and a negotiation that came to nothing."""
    with chdir(folder := tmp_path_factory.mktemp("dealt")):
        buying = {"role": "buyer", "capability": {"challenger": f"{TASKS}:RatingLife"}}
        selling = {"role": "seller", "quote": {"price": "90.50"}, "prover": f"{TASKS}:Engineer"}
        paths = [found(jid, {"ontology": "procurement"} | keys) for jid, keys in ((BUYER, buying), (SELLER, selling))]
        introduce(*paths)
        wallet("acme/wallet"), wallet("parts/wallet"), wallet("thief")
        state("parts/parts.payee")
        return folder, *asyncio.run(negotiate(paths))


def state(out, key="parts/principal.key", agent=SELLER, address="parts/wallet.pub", options=""):
    cli(f"payments payee sign --key {key} --agent {agent} --address {address} --out {out} {options}")
    return Path(out).read_text().strip()


def amend(path, **keys):
    Path(path).write_text(yaml.safe_dump(yaml.safe_load(Path(path).read_text()) | keys))


class Trade:
    def __init__(self, bank, stack, negotiation, failed):
        self.bank, self.stack, self.negotiation, self.failed = bank, stack, negotiation, failed
        self.wallet, self.till = LedgerWallet("acme/wallet.key"), LedgerWallet("parts/wallet.key")
        self.rewrite = None
        bank.accounts.fund(self.wallet.address, "EUR", 3 * VALUE)
        Path("acme/pay.yaml").write_text("agent: agent.yaml\nwallet: wallet.key\n")
        collect = f"agent: agent.yaml\npayee: parts.payee\nfacilitator: {bank.url}\napi: {{port: 1}}\n"
        Path("parts/collect.yaml").write_text(collect)

    async def start_collector(self):
        self._app = await self.stack.enter_async_context(collecting(load_collector(Path("parts/collect.yaml"))))

    async def open(self):
        await self.start_collector()
        self.line = Line(self._answer, lambda scope: b"payment-signature" in dict(scope["headers"]))
        self.url = await self.stack.enter_async_context(served(self.line))

    async def _answer(self, scope, receive, send):
        async def altered(message):
            headers = dict(message.get("headers", ()))
            if self.rewrite and b"payment-required" in headers:
                self.rewrite(asked := json.loads(base64.b64decode(headers[b"payment-required"])))
                headers[b"payment-required"] = base64.b64encode(json.dumps(asked).encode())
                message = message | {"headers": list(headers.items())}
            await send(message)

        await self._app(scope, receive, altered)

    async def pay(self, negotiation=None, settings="acme/pay.yaml", **options):
        return await pay_deal_async(settings, negotiation or self.negotiation, self.url, **options)

    async def refusal(self, *arguments, **options):
        with pytest.raises(NegotiationError) as raised:
            await self.pay(*arguments, **options)
        return raised.value

    @property
    def times_paid(self):
        assert self.bank.balance(self.wallet) + self.bank.balance(self.till) == 3 * VALUE
        return self.bank.balance(self.till) / VALUE


def statuses(company="acme"):
    return [deal["status"] for deal in cli_json(f"payments show {company}/payments.db")["deals"]]


@pytest.fixture
async def trade(dealt, bank, stack):
    shutil.copytree(dealt[0], ".", dirs_exist_ok=True)
    await (made := Trade(bank, stack, *dealt[1:])).open()
    return made


async def test_callers_at_once_pay_once_and_the_command_then_only_reports_it(trade):
    payments = await asyncio.gather(*(trade.pay() for _ in range(3)))
    assert {(paid.seller, paid.amount, paid.currency) for paid in payments} == {(SELLER, Decimal("452.50"), "EUR")}
    requests = trade.line.requests
    again = cli_json(f"payments pay acme/pay.yaml {trade.negotiation} --url {trade.url}")
    assert (again["already_paid"], again["amount"], trade.line.requests) == (True, "452.50", requests)
    assert {paid.transaction for paid in payments} == {again["transaction"]}
    assert (trade.times_paid, statuses(), statuses("parts")) == (1, ["paid"], ["collected"])
    for company in "acme", "parts":
        told = cli(f"payments show {company}/payments.db").stdout
        assert f"{trade.negotiation}  452.50 EUR from {BUYER} to {SELLER}" in told


async def test_every_answer_may_be_lost_and_either_side_may_crash(trade, monkeypatch):
    def crash(*_):
        raise NegotiationError("crashed", "it crashed")

    trade.line.faults = [Response(status_code=502)]
    assert ((await trade.refusal()).code, trade.times_paid, statuses()) == ("seller-failed", 0, ["pending"])
    trade.bank.line.faults = ["lost", "lost"]
    assert ((await trade.refusal()).code, trade.times_paid, statuses("parts")) == ("seller-failed", 1, [])
    await trade.start_collector()
    trade.line.faults = ["lost"]
    assert ((await trade.refusal()).code, statuses("parts")) == ("seller-failed", ["collected"])
    with monkeypatch.context() as patch:
        patch.setattr(PaymentRecord, "keep_receipt", crash)
        assert (await trade.refusal()).code == "crashed"
    cli(f"capability complete acme/agent.yaml {trade.negotiation} --outcome disputed")
    assert ((await trade.pay()).already_paid, trade.times_paid, statuses()) == (True, 1, ["paid"])


async def test_the_ledger_takes_one_payment_for_a_deal_even_if_both_records_are_lost(trade):
    first = await trade.pay()
    amend("acme/pay.yaml", record="new.db")
    amend("parts/collect.yaml", record="new.db")
    await trade.start_collector()
    assert ((await trade.pay()).transaction, trade.times_paid) == (first.transaction, 1)


async def test_a_payment_that_lacked_funds_goes_through_later(trade):
    trade.bank.accounts.fund(trade.wallet.address, "EUR", -3 * VALUE)
    assert "insufficient_funds" in (await trade.refusal()).cause
    trade.bank.accounts.fund(trade.wallet.address, "EUR", 3 * VALUE)
    assert ((await trade.pay()).already_paid, trade.times_paid) == (False, 1)


async def test_a_request_that_differs_from_the_deal_is_refused_unsigned(trade):
    for word, change in {
        "amount": {"amount": str(VALUE + 1)},
        "asset": {"asset": "USD"},
        "network": {"network": "ledger:other"},
        "payee": {"payTo": LedgerWallet("thief.key").address},
        "deal": {"extra": {"deal": "0" * 64}},
    }.items():
        trade.rewrite = lambda asked, change=change: asked["accepts"][0].update(change)
        error = await trade.refusal()
        assert (error.code, f"its {word} is" in error.cause) == ("request-differs", True)
    assert (trade.times_paid, statuses()) == (0, [])


async def test_only_the_sellers_principal_says_where_it_is_paid(trade):
    revoked = state("revoked", address="thief.pub")
    cli("payments payee revoke revoked --key parts/principal.key --revocations acme/parts.revoked")
    amend("acme/agent.yaml", revocations=["parts.revoked"])
    for words, statement in {
        "not signed by parts": state("by-agent", key="parts/agent.key", address="thief.pub"),
        "is for other@": state("other", agent="other@parts.example", address="thief.pub"),
        "expired": state("old", address="thief.pub", options="--valid-for 0.001"),
        "revoked": revoked,
        "no payee statement": None,
    }.items():

        def divert(asked, statement=statement):
            asked["accepts"][0]["payTo"] = LedgerWallet("thief.key").address
            asked["extensions"]["fipa-negotiation"]["info"]["payee"] = statement

        trade.rewrite = divert
        error = await trade.refusal()
        assert (error.code, words in error.cause) == ("bad-payee", True)
    assert statuses() == []


async def test_a_new_address_needs_a_pending_payment_replaced(trade):
    trade.line.faults = [Response(status_code=502)]
    await trade.refusal()
    trade.till = wallet("new")
    Path("parts/parts.payee").write_text(state("new.payee", address="new.pub"))
    assert (await trade.refusal()).code == "payment-pending"
    await trade.pay(replace=True)
    assert trade.times_paid == 1


async def test_a_receipt_by_anyone_else_leaves_the_payment_pending(trade):
    paid = {"v": 1, "tokens": files.read_chain(Path("parts/agent.token")).tokens, "deal": "0" * 64}
    paid |= {"network": "ledger:local", "transaction": "1", "time": "2030-01-01T00:00:00.000Z"}
    for key in "thief.key", "parts/agent.key":
        trade.line.faults = [JSONResponse({"receipt": sign(Typ.PAID, paid, files.read_key(Path(key)))})]
        assert (await trade.refusal()).code == "bad-receipt"
    assert statuses() == ["pending"]


async def test_the_capability_check_comes_first_and_old_challenges_still_count(trade, monkeypatch):
    before = Path("acme/agent.yaml").read_text()
    amend("acme/agent.yaml", capability={"thresholds": [{"from": 0, "confidence": 0.8}]})
    assert "'unproven'" in (await trade.refusal()).cause
    amend("acme/agent.yaml", capability={"thresholds": [{"from": 0, "confidence": 0}]})
    cli(f"capability complete acme/agent.yaml {trade.negotiation} --outcome disputed")
    assert "'disputed'" in (await trade.refusal()).cause
    assert trade.line.requests == 0
    Path("acme/agent.yaml").write_text(before)
    cli(f"capability complete acme/agent.yaml {trade.negotiation} --outcome done")
    monkeypatch.setattr(payer, "clock", lambda: clock() + 86400)
    await trade.pay()
    assert trade.times_paid == 1


async def test_only_the_buyer_pays_and_only_a_committed_deal(trade):
    Path("parts/pay.yaml").write_text(Path("acme/pay.yaml").read_text())
    assert (await trade.refusal(trade.failed)).code == "not-committed"
    assert (await trade.refusal("f" * 32)).code == "unknown-conversation"
    assert (await trade.refusal(settings="parts/pay.yaml")).code == "not-payable"
    assert (await trade.refusal(seller="sale@parts.example")).fix == f"Did you mean {SELLER!r}?"
    assert trade.line.requests == 0
    async with client(trade.url) as stranger:
        for negotiation in trade.negotiation, trade.failed, "f" * 32:
            answer = await stranger.post(PATH, json={"negotiation": negotiation, "password": "0" * 64})
            assert answer.status_code == 404
        assert (await stranger.post(PATH, content=b"\xff")).status_code == 422


async def test_a_scheme_of_the_users_own_signs_once(trade):
    Path("mine.py").write_text(
        "from pathlib import Path\n"
        "from fipa_negotiation.payments import LedgerWallet\n"
        "class Mine(LedgerWallet):\n"
        "    def create_payment_payload(self, requirements):\n"
        "        Path('signed').touch(exist_ok=False)\n"
        "        return super().create_payment_payload(requirements)\n"
    )
    rail = {"network": "ledger:local", "assets": {"EUR": {"asset": "EUR", "decimals": 6}}}
    amend("acme/pay.yaml", wallet=None, scheme={"use": "../mine.py:Mine", "params": {"key": "acme/wallet.key"}}, **rail)
    amend("parts/collect.yaml", scheme="fipa_negotiation.payments.ledger.scheme:LedgerPayee", **rail)
    await trade.start_collector()
    trade.line.faults = [Response(status_code=502)]
    await trade.refusal()
    await trade.pay()
    assert trade.times_paid == 1
    amend("acme/pay.yaml", assets={"EUR": {"asset": "EUR", "decimals": 0}})
    assert (await trade.refusal()).code == "inexact-amount"


async def test_a_reviewers_approval_holds_for_its_deal_while_the_agents_run(trade, stack):
    amend("acme/agent.yaml", capability={"thresholds": [{"from": 0, "confidence": 0.8}], "review_from": 0})
    buyer, seller = await start(["acme/agent.yaml", "parts/agent.yaml"], stack)
    deferred = await buyer.negotiate(SELLER, reserve=100, **ORDER)
    assert deferred.outcome == "deferred"
    assert (await trade.refusal(deferred.id)).code == "not-committed"
    (item,) = cli_json("review list acme/agent.yaml")["items"]
    await asyncio.to_thread(cli, f"review approve acme/agent.yaml {item['id']} --key acme/principal.key")
    for agent in buyer, seller:
        while (await agent.next_result()).outcome != "committed":
            pass
    assert (await trade.refusal()).code == "capability-refused"
    await trade.pay(deferred.id)
    assert trade.times_paid == 1


async def test_a_seller_whose_token_was_revoked_since_is_not_paid(trade):
    cli("token revoke parts/agent.token --key parts/principal.key --revocations acme/parts.revoked")
    amend("acme/agent.yaml", revocations=["parts.revoked"])
    assert "'untrusted'" in (await trade.refusal()).cause


async def test_a_debt_outlasts_the_token_that_the_seller_voted_under(trade, monkeypatch):
    for module in payer, collector:
        monkeypatch.setattr(module, "clock", lambda: clock() + 100 * 86400)
    Path("parts/parts.payee").write_text(state("long.payee", options="--valid-for 200d"))
    assert ((await trade.refusal()).code, trade.times_paid) == ("seller-failed", 0)  # Its receipt would not count.
    cli(
        "token issue --renew --key parts/principal.key --principal parts --approver-key parts/approver.pub"
        f" --agent {SELLER} --agent-key parts/agent.pub --out parts/agent.token --ontology procurement --valid-for 200d"
    )
    await trade.pay()
    assert trade.times_paid == 1


async def test_a_mapped_buyer_pays_each_of_two_sellers_its_own_share(trade):
    bulk = {"name": "bulk", "value": "preis * quantity"}
    bulk["terms"] = {
        "preis": {"type": "money", "currency": "EUR", "min": 1000, "max": 900000, "step": 10},
        "quantity": {"type": "number", "min": 0.001, "max": 50},
    }
    fixed = {"item": "PUMP", "delivery_window": 30, "payment_schedule": "net-30"}
    fixed |= {"liability_cap": 1, "termination_rights": "for-cause"}
    mapping = {"name": "bulk", "version": 1, "own": "bulk.yaml", "agreed": "procurement"}
    mapping["terms"] = [
        {"own": "preis", "agreed": "price", "agreed_is_own_times": "0.001"},
        {"own": "quantity", "agreed": "quantity", "agreed_is_own_times": 1000},
        *({"agreed": name, "fixed": value} for name, value in fixed.items()),
    ]
    for name, data in ("bulk", bulk), ("mapping", mapping):
        Path(f"acme/{name}.yaml").write_text(yaml.safe_dump(data))
    amend(
        "acme/agent.yaml",
        ontology="bulk.yaml",
        mappings=["mapping.yaml"],
        capability={"thresholds": [{"from": 0, "confidence": 0}]},
    )
    selling = {"ontology": "procurement", "role": "seller", "quote": {"price": 50, "quantity": 2}}
    introduce(Path("acme/agent.yaml"), other := found(cheap := "sales@cheap.example", selling))
    async with AsyncExitStack() as stack:
        buyer, *sellers = await start(["acme/agent.yaml", "parts/agent.yaml", other], stack)
        bought = await buyer.negotiate([SELLER, cheap], protocol="contract-net", request={"quantity": "0.005"})
        for seller in sellers:
            await seller.next_result()
    assert (await trade.refusal(bought.id)).code == "missing-option"
    assert (await trade.refusal(bought.id, seller=cheap)).code == "unknown-deal"  # It is the other's collector.
    assert (await trade.pay(bought.id, seller=SELLER)).amount == Decimal("271.50")
    state("cheap/parts.payee", key="cheap/principal.key", agent=cheap)
    Path("parts/collect.yaml").write_text(Path("parts/collect.yaml").read_text().replace("agent: ", "agent: ../cheap/"))
    amend("parts/collect.yaml", payee="../cheap/parts.payee", record="cheap.db")
    await trade.start_collector()
    assert (await trade.pay(bought.id, seller=cheap)).amount == 100
    assert (trade.bank.balance(trade.till), statuses()) == (371_500_000, ["paid", "paid"])


def test_a_seller_that_committed_twice_in_one_negotiation_is_not_paid():
    deals = [{"hash": digit * 64, "parties": {BUYER: "buyer", SELLER: "seller"}} for digit in "12"]
    for seller in None, SELLER:
        with pytest.raises(NegotiationError, match="not-payable"):
            choose_deal(deals, BUYER, seller)
