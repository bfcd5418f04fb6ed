"""Standalone agents that serve several ontologies and items, some of them through a mapping."""

import asyncio
import re
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from fipa_negotiation import InputError, Ledger
from fipa_negotiation.runtime.memory import MemoryAgent, MemoryBus
from fipa_negotiation.scenario.config import load_config
from tests.support.cli import cli, cli_json
from tests.support.folders import found, introduce

TODAY = datetime.now(UTC).date()
BULK = {
    "name": "bulk",
    "value": "preis * quantity",
    "terms": {
        "preis": {"type": "money", "currency": "EUR", "min": 1000, "max": 900000, "step": 10, "unit": "per 1000"},
        "quantity": {"type": "number", "min": 0.001, "max": 50, "unit": "thousands"},
        "artikel": {"type": "text"},
        "liefertag": {"type": "date", "min": "2020-01-01", "max": "2099-01-01"},
        "zahlung": {"type": "choice", "values": ["vorkasse", "30-tage"], "default": "30-tage"},
    },
}
MAPPING = {
    "name": "bulk-to-procurement",
    "version": 3,
    "own": "bulk.yaml",
    "agreed": "procurement",
    "partners": ["sales@parts.example"],
    "terms": [
        {"own": "preis", "agreed": "price", "agreed_is_own_times": "0.001"},
        {"own": "quantity", "agreed": "quantity", "agreed_is_own_times": 1000},
        {"own": "artikel", "agreed": "item"},
        {"own": "liefertag", "agreed": "delivery_window", "days_from": "opening"},
        {
            "own": "zahlung",
            "agreed": "payment_schedule",
            "values": {"vorkasse": "upfront", "30-tage": "net-30"},
            "exclude_agreed": ["milestones", "net-60"],
        },
        {"agreed": "liability_cap", "fixed": 1},
        {"agreed": "termination_rights", "fixed": "for-cause"},
    ],
}


def prefers(term, best, worst):
    return {"preferences": {"reservation": 0.1, "terms": {term: {"best": best, "worst": worst}}}}


def mapped(jid, **keys):
    own = {"ontology": "bulk.yaml", "mappings": ["mapping.yaml"], "participants": ["ledger"]}
    return found(jid, own | keys, ["procurement"], files={"bulk.yaml": BULK, "mapping.yaml": MAPPING})


@asynccontextmanager
async def running(*configs):
    introduce(*configs)
    bus = MemoryBus()
    async with AsyncExitStack() as stack:
        agents = [MemoryAgent(load_config(config, login=False), bus) for config in configs]
        for agent in agents:
            await agent.start()
            stack.push_async_callback(agent.stop)
        yield agents


async def test_one_agent_sells_several_items_and_buys_in_another_ontology():
    profiles = [
        {"when": {"item": ["PUMP", "VALVE"]}, "quote": {"price": 90}},
        {"when": {"item": "BOLT"}, "quote": {"price": 2}},
        {"ontology": "software-licence", "role": "buyer"} | prefers("price", 40000, 65000),
    ]
    both = ["procurement", "software-licence"]
    parts = found("sales@parts.example", {"ontology": "procurement", "role": "seller", "profiles": profiles}, both)
    licences = {"ontology": "software-licence", "role": "seller"} | prefers("price", 65000, 40000)
    acme = found("buyer@acme.example", {"profiles": [{"ontology": "procurement", "role": "buyer"}, licences]}, both)
    async with running(acme, parts) as (buyer, seller):

        async def buy(item):
            return await buyer.negotiate(seller.jid, protocol="contract-net", request={"item": item, "quantity": 5})

        assert [(await buy(item)).deals[0].terms["price"] for item in ("VALVE", "BOLT")] == [90, 2]
        assert (await buy("GEAR")).outcome == "no-deal"
        licence = await seller.negotiate(buyer.jid, request={"years": 2}, reference="PO-7")
        assert (licence.deals[0].ontology.name, licence.reference) == ("software-licence", "PO-7")
        assert licence.deals[0].parties[seller.jid] == "buyer"
        with pytest.raises(InputError, match="Did you mean 'procurement'"):
            await buyer.negotiate(seller.jid, ontology="procurment")
    assert cli_json(f"replay {parts.parent}/journal.db")["conversations"][-1]["outcome"] == "committed"


async def test_a_buyer_thinks_in_its_own_terms_and_signs_in_the_agreed_ones():
    acme = mapped("buyer@acme.example", role="buyer", **prefers("preis", 50000, 150000))
    parts = found("sales@parts.example", {"ontology": "procurement", "role": "seller"} | prefers("price", 150, 50))
    request = {"artikel": "PUMP", "quantity": "0.5", "liefertag": TODAY + timedelta(days=20)}
    async with running(acme, parts) as (buyer, seller):
        (own,), (theirs,) = (
            (await buyer.negotiate(seller.jid, request=request)).deals,
            (await seller.next_result()).deals,
        )
    assert (own.hash, own.value, dict(own.signed.terms)) == (theirs.hash, theirs.value, dict(theirs.terms))
    assert (theirs.terms["quantity"], theirs.terms["item"], theirs.terms["liability_cap"]) == (500, "PUMP", 1)
    assert (own.terms["preis"], own.terms["liefertag"]) == (theirs.terms["price"] * 1000, request["liefertag"])
    assert Ledger(acme.parent / "ledger.db").bookings()[0]["terms"]["quantity"] == "0.5"
    start, opened = (
        next(
            e["data"]
            for e in cli_json(f"audit show {acme.parent}/journal.db")["journals"][0]["entries"]
            if e["kind"] == k
        )
        for k in ("start", "opened")
    )
    assert start["mappings"] == [{"name": "bulk-to-procurement", "version": 3, "hash": opened["mapping"]}]
    cli(f"audit verify {acme.parent}/journal.db")


@pytest.mark.parametrize("protocol", ["contract-net", "vickrey"])
async def test_a_seller_quotes_in_its_own_terms_and_refuses_a_value_that_it_cannot_map(protocol):
    parts = mapped("sales@parts.example", role="seller", quote={"preis": 80000})
    acme = found("buyer@acme.example", {"ontology": "procurement", "role": "buyer"})
    request = {"item": "PUMP", "quantity": 500}
    async with running(acme, parts) as (buyer, seller):
        result = await buyer.negotiate(seller.jid, protocol=protocol, request=request, reserve=80)
        assert (result.deals[0].terms["price"], (await seller.next_result()).deals[0].terms["preis"]) == (80, 80000)
        unmapped = request | {"payment_schedule": "net-60"}
        assert (await buyer.negotiate(seller.jid, protocol=protocol, request=unmapped)).outcome == "no-deal"


async def test_a_mapped_buyer_calls_for_bids_with_a_reserve_in_its_own_units():
    acme = mapped("buyer@acme.example", role="buyer")
    parts = found("sales@parts.example", {"ontology": "procurement", "role": "seller", "cost": 70})
    request = {"artikel": "PUMP", "quantity": 2, "liefertag": TODAY + timedelta(days=9)}
    async with running(acme, parts) as (buyer, seller):
        result = await buyer.negotiate(seller.jid, protocol="vickrey", request=request, reserve=75000)
        assert (result.deals[0].terms["preis"], result.deals[0].value) == (75000, Decimal(150000))
        with pytest.raises(InputError, match="request"):
            await buyer.negotiate(seller.jid, request=request | {"liefertag": TODAY + timedelta(days=500)})


async def test_a_mapped_conversation_is_resumed_under_the_mapping_that_it_began_with():
    acme = mapped("buyer@acme.example", role="buyer", review_after_rounds=15, **prefers("preis", 50000, 150000))
    parts = found("sales@parts.example", {"ontology": "procurement", "role": "seller"} | prefers("price", 150, 50))
    async with running(acme, parts) as (buyer, seller):
        assert (await buyer.negotiate(seller.jid, request={"artikel": "PUMP", "quantity": 1})).outcome == "deferred"
        await seller.next_result()
    (acme.parent / "mapping.yaml").write_text(yaml.safe_dump(MAPPING).replace("for-cause", "30-days-notice"))
    assert cli_json(f"review approve {acme} {cli_json(f'review list {acme}')['items'][0]['id']}")["taken"] is False
    async with running(acme, parts) as (buyer, _):
        assert (await buyer.next_result()).deals[0].signed.terms["termination_rights"] == "for-cause"


async def test_a_reload_takes_new_prices_and_a_bad_file_changes_nothing():
    parts = found("sales@parts.example", {"ontology": "procurement", "role": "seller", "quote": {"price": 90}})
    async with running(found("buyer@acme.example", {"ontology": "procurement"}), parts) as (buyer, seller):
        parts.write_text(parts.read_text().replace("price: 90", "price: 85"))
        seller.reload()
        parts.write_text(parts.read_text().replace("price: 85", "prize: 1"))
        with pytest.raises(InputError, match="Did you mean 'price'"):
            seller.reload()
        result = await buyer.negotiate(seller.jid, protocol="contract-net", request={"item": "X", "quantity": 1})
    assert result.deals[0].terms["price"] == 85


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ontology": None}, "ontology: this is required"),
        ({"ontology": "freight"}, "does not cover the ontology 'freight'"),
        ({"ontology": None, "cost": 5, "profiles": [{"ontology": "procurement"}]}, "Move it into a profile"),
        ({"profiles": [{"when": {"itme": "X"}}]}, r"profiles\[0\].when.itme: .*Did you mean 'item'"),
        ({"approver": {"key": "approver.key"}}, "does not say where the approver is"),
        ({"encryption": "agent.key"}, "not an encryption key"),
        ({"store": "mysql://x/y"}, "store: a store cannot be at"),
        ({"webhooks": [{"url": "ftp://x", "secret_env": "S"}]}, r"webhooks\[0\].url"),
        ({"server": {"host": "xmpp.example:5222"}}, "server.host: .*`port` beside it"),
        ({"encryption": "required"}, "encryption: there is no file"),
        ({"participants": [{"use": "ledger", "params": {"item": "itme", "stock": {"A": 1}}}]}, "Did you mean 'item'"),
        ({"participants": [{"use": "ledger", "params": {"stock": "20.000"}}]}, "could group thousands"),
        ({"plain": ["stock"]}, r"plain\[0\]: 'stock' is not a JID"),
        ({"plain": ["*@parts.example"]}, "List each JID in full"),
        ({"prices": "nowhere.csv"}, "there is no file"),
    ],
)
def test_a_mistake_in_a_configuration_is_named(keys, message):
    config = found("buyer@acme.example", {"ontology": "procurement"} | keys, ["procurement"])
    introduce(config)
    assert re.search(message, cli(f"validate {config}", 2).output)


def test_a_renewed_token_replaces_the_old_one_and_keeps_its_opening():
    config = found("buyer@acme.example", {"ontology": "procurement"}, encrypted=True)
    introduce(config)
    assert load_config(config, login=False).decryption_key is not None
    old, folder = (config.parent / "agent.opening").read_text(), config.parent
    line = (
        f"token issue --key {folder}/principal.key --principal acme --approver-key {folder}/approver.pub --out"
        f" {folder}/agent.token --agent buyer@acme.example --agent-key {folder}/agent.pub --ontology procurement"
    )
    assert "--renew" in cli(line, 2).output
    assert "wrong-agent" in cli(f"{line.replace('buyer@', 'other@')} --renew", 2).output
    cli(f"{line} --renew")
    (kept,) = Path(folder).glob("agent.opening.*")
    assert (kept.read_text(), {path.stat().st_mode & 0o777 for path in folder.glob("*.opening*")}) == (old, {0o600})
    assert {path.stat().st_mode & 0o777 for path in folder.glob("*.key")} == {0o600}
    assert "names no encryption key" in cli(f"validate {config}", 2).output


async def test_a_second_ruling_replaces_one_that_waits_for_a_stopped_agent():
    acme = found("buyer@acme.example", {"ontology": "procurement"}, limits={"budget": 1})
    parts = found("sales@parts.example", {"ontology": "procurement", "cost": 80})
    async with running(acme, parts) as (buyer, seller):
        await buyer.negotiate(seller.jid, protocol="vickrey", request={"item": "X", "quantity": 1}, reserve=90)
    item = cli_json(f"review list {acme}")["items"][0]["id"]
    cli(f"review approve {acme} {item} --key {acme.parent}/principal.key --reviewer Morning")
    assert cli_json(f"review show {acme} {item}")["queued"] == {"verdict": "approve", "reviewer": "Morning"}
    assert "replaces the ruling by Morning" in cli(f"review reject {acme} {item}").output
    async with running(acme, parts) as (buyer, _):
        assert (await buyer.next_result()).outcome == "no-deal"


async def test_a_review_under_a_mapping_shows_both_ontologies_and_refuses_what_it_cannot_translate():
    site = {"site": {"type": "choice", "values": ["hamburg", "bremen"]}}
    own, mapping = (
        BULK | {"terms": BULK["terms"] | site},
        MAPPING | {"terms": [*MAPPING["terms"], {"own": "site", "fixed": "hamburg"}]},
    )
    keys, files = {"ontology": "bulk.yaml", "mappings": ["mapping.yaml"]}, {"bulk.yaml": own, "mapping.yaml": mapping}
    acme = found("buyer@acme.example", keys, ["procurement"], {"budget": 1}, files)
    async with running(acme, found("sales@parts.example", {"ontology": "procurement", "cost": 70})) as (buyer, seller):
        request = {"artikel": "PUMP", "quantity": 2, "liefertag": TODAY + timedelta(days=9)}
        await buyer.negotiate(seller.jid, protocol="vickrey", request=request, reserve=75000)
        (item,) = cli_json(f"review list {acme}")["items"]
        assert [item["offers"][0][key]["quantity"] for key in ("terms", "own_terms")] == [2000, "2"]
        refused = await asyncio.to_thread(cli_json, f"review amend {acme} {item['id']} --set quantity=60000", 1)
    assert refused["error"]["code"] == "untranslatable"


def test_a_password_in_place_of_its_variable_is_not_repeated():
    introduce(config := found("buyer@acme.example", {"ontology": "procurement", "password_env": "hunter2"}))
    with pytest.raises(InputError, match="variable that this names is not set") as error:
        load_config(config, login=True)
    assert "hunter2" not in str(error.value)
