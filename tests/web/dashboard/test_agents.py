"""The dashboard over a standalone agent's store."""

import asyncio
from pathlib import Path

import pytest

from fipa_negotiation.authority.files import read_key
from tests.scenario.test_profiles import prefers, running
from tests.support.cli import cli_json
from tests.support.dashboard import refusal, served
from tests.support.folders import found

LICENCE = {"ontology": "software-licence"}
BUYER = LICENCE | {"role": "buyer", "strategy": "linear", "deadline": {"rounds": 3}} | prefers("price", 40000, 65000)
SELLER = LICENCE | {"role": "seller", "strategy": "linear"} | prefers("price", 65000, 40000)


@pytest.fixture
def companies():
    return found("buyer@acme.example", BUYER, limits={"budget": {"amount": 100, "currency": "USD"}}), found(
        "sales@vendor.example", SELLER
    )


async def test_a_running_agent_takes_one_ruling_and_only_with_the_key_that_the_server_was_given(companies):
    acme, key = companies[0], read_key(companies[0].parent / "principal.key")
    with served(Path("runs"), acme) as keyless, served(Path("runs"), acme, principal_keys=[key]) as board:
        async with running(*companies) as (buyer, seller):
            assert (await buyer.negotiate(seller.jid)).outcome == "deferred"
            item = keyless.item(keyless.get("reviews")["reviews"][0])
            approval = item["verdicts"][0]
            assert (item["has_principal_key"], approval["possible"], item["excess"][0]["left"]) == (
                False,
                False,
                "100.00",
            )
            assert approval["command"] == f"fipa-negotiation review approve {acme} {item['id']} --key PRINCIPAL.key"
            assert approval["command"] in keyless.rule(item).json()["error"]["fix"]
            answers = await asyncio.gather(*(asyncio.to_thread(board.rule, item) for _ in range(2)))
            assert sorted(answer.status_code for answer in answers) == [200, 409]
            assert (await buyer.next_result()).outcome == "committed"
        view = board.view(item)
        assert [party["known"] for party in view["parties"]] == [True, False]
        assert view["reviews"][0]["ruling"]["reviewer"] == "Purchasing"
        route = f"negotiations/{item['source']}/{item['negotiation']}/certificates/{view['deals'][0]['hash']}"
        Path("deal.json").write_bytes(board.http.get(route).content)
    cli_json(f"audit verify deal.json --trust {acme.parent}/trust.json")


async def test_a_ruling_waits_for_a_stopped_agent_and_is_replaced_only_on_purpose(companies):
    async with running(*companies) as (buyer, seller):
        await buyer.negotiate(seller.jid)
        assert (await seller.next_result()).outcome == "deferred"
    with served(Path("runs"), companies[0]) as board:
        (item,) = board.get("reviews")["reviews"]
        answer = board.rule(item, "amend", terms={"price": 41000})
        assert (answer.status_code, answer.json()["taken"], answer.json()["run"]) == (202, False, None)
        assert board.get("reviews")["reviews"][0]["queued"] == {"verdict": "amend", "reviewer": "Purchasing"}
        assert refusal(board.rule(item, "reject", "Legal")) == (409, "already-ruled")
        assert board.rule(item, "reject", "Legal", replace=True).status_code == 202
        async with running(*companies) as (buyer, _):
            while (await buyer.next_result()).outcome != "no-deal":
                pass
        assert board.get("reviews", status="all")["reviews"][0]["ruling"]["reviewer"] == "Legal"
