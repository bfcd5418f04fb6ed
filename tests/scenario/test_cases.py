"""The shared case files, through the real command, on every bus. Each states its result in its first lines."""

import asyncio
import json
import re
from contextlib import closing
from decimal import Decimal
from functools import cache
from pathlib import Path

import jwt
import pytest

from fipa_negotiation.runtime.servers.launch import Server
from tests.support.cli import cli, cli_json


def messages(result, party):
    lines = map(json.loads, cli(f"audit export {result['run_dir']} --party {party}").stdout.splitlines())
    return [jwt.decode(line["jws"], options={"verify_signature": False}) for line in lines if "jws" in line]


@cache
def in_memory(case):
    return cli_json(f"run {case}.yaml --bus memory")


def licence(result):
    (deal,) = result["deals"]
    assert 45000 <= Decimal(deal["terms"]["price"]) <= 60000 and deal["terms"]["years"] >= 2
    assert result["utilities"]["acme"] >= 0.3 and result["utilities"]["vendor"] >= 0.35
    assert {m["performative"] for m in messages(result, "acme")} >= {"propose", "counter", "accept", "commit"}
    for party, bounds in [("acme", {"years": {"min": 2}}), ("vendor", {})]:
        token = Path(result["run_dir"], "parties", party, "agent.token").read_text().strip()
        claims = jwt.decode(token, options={"verify_signature": False})
        assert claims["bounds"] == bounds and "000.00" not in json.dumps(claims)


def contract_net(result):
    (deal,) = result["deals"]
    assert (deal["parties"], deal["terms"]) == (["shipper", "north"], {"price": "100.00", "delivery_days": 10})
    assert result["utilities"]["shipper"] == pytest.approx(0.644444, abs=1e-6)
    assert messages(result, "west")[-1]["performative"] == "refuse"


def vickrey(result):
    (deal,) = result["deals"]
    assert (deal["parties"], deal["terms"]) == (
        ["plant", "alpha"],
        {"price": "95.25", "quantity": 500, "part": "M8x40"},
    )
    assert cli_json(f"budget show {result['run_dir']}")["budgets"][0]["spent"] == "47625.00"


def defer(result):
    last = messages(result, "buyer")[-1]
    assert re.fullmatch(r"buyer(-\w+)?@localhost", last["sender"])  # It has a suffix on a running server.
    assert (last["performative"], last["content"]["about"]) == ("defer", ["payment_days"])


def no_overlap(result):
    for message in messages(result, "buyer"):
        assert message["performative"] != "defer"
        if terms := message["content"].get("terms"):
            assert Decimal(terms["price"]) <= 50 if "buyer" in message["sender"] else Decimal(terms["price"]) >= 80


def over_budget(result):
    assert {message["performative"] for message in messages(result, "plant")} == {"hello"}
    assert [(i["kind"], i["code"]) for i in result["incidents"]] == [("review", "over-budget")]


EXPECTED = {
    "licence": ("committed", licence),
    "contract-net": ("committed", contract_net),
    "vickrey": ("committed", vickrey),
    "defer": ("deferred", defer),
    "no-overlap": ("no-deal", no_overlap),
    "over-budget": ("deferred", over_budget),
}


@pytest.fixture(scope="module")
def running_ejabberd(ejabberd_installed):
    """One for all the cases, since it takes far longer to start than they do to run."""
    with closing(Server("ejabberd")) as server:
        asyncio.run(server.ready())
        yield f"xmpp://localhost:{server.port} --ca-file {server.ca_file}"


@pytest.mark.parametrize("bus", ["memory", "embedded", "prosody", "ejabberd"], indirect=True)
@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_gives_its_stated_result_with_the_same_terms_on_every_bus(cases, name, bus, request):
    outcome, check = EXPECTED[name]
    bus = request.getfixturevalue("running_ejabberd") if bus == "ejabberd" else bus
    result, reference = cli_json(f"run {cases / name}.yaml --bus {bus}"), in_memory(cases / name)
    assert (result["outcome"], bool(result["deals"])) == (outcome, outcome == "committed")
    check(result)
    assert [deal["terms"] for deal in result["deals"]] == [deal["terms"] for deal in reference["deals"]]
    assert (result["rounds"], result["messages"]) == (reference["rounds"], reference["messages"])
    assert cli_json(f"audit verify {result['run_dir']}")["trusted"]
    assert cli_json(f"replay {result['run_dir']}")["conversations"][0]["outcome"] == outcome
