"""One buyer and two sellers, as real processes, which the tests share."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import warm
from tests.support.cli import cli_json
from tests.support.company import PLAIN, PUMPS, Companies, eventually
from tests.support.pages import example

RFQ = {"protocol": "vickrey", "request": PUMPS, "reserve": "118.75"}
TOO_MANY = RFQ | {"request": PUMPS | {"quantity": 90000}}
GATE = """
import asyncio, pathlib

class Gate:
    async def prepare(self, transaction):
        gate = pathlib.Path(__file__).with_name(transaction.deals[0].terms["item"])
        while gate.name.startswith("SLOW") and not gate.exists():
            await asyncio.sleep(0.02)
        return True

    async def commit(self, transaction): pass

    async def abort(self, transaction): pass
"""


@pytest.fixture(scope="module")
def market(tmp_path_factory, server):
    with Companies(tmp_path_factory.mktemp("market"), server) as companies:
        authority = {"price": {"max": "119.37"}}
        limits = {"authority": authority, "budget": {"amount": "4321987.00", "period": "quarter"}}
        buyer = companies.add("buyer", role="buyer", limits=limits, participants=["gate.py:Gate"], plugin_timeout=60)
        (buyer.folder / "gate.py").write_text(GATE)
        companies.add("north", role="seller", cost="104.25")
        companies.add("south", role="seller", cost="97.65")
        companies.start()
        yield companies.members


@pytest.fixture(scope="module")
def buyer(market):
    return market[0]


def error(response, status):
    assert response.status_code == status, response.text
    found = response.json()["error"]
    assert list(found) == ["code", "cause", "fix", "field"]
    return found["code"], found["field"]


def conforms(company, name, data):
    """To the OpenAPI document, which must also name every field."""
    components = company.get("/openapi.json")["components"]
    for schema in components["schemas"].values():
        schema["additionalProperties"] = False
    jsonschema.validate(data, {"$ref": f"#/components/schemas/{name}", "components": components})
    return data


def test_a_purchase_gives_a_certificate_that_verifies(market):
    buyer, north, south = market
    response = buyer.post(north, south, **RFQ, reference="PO-1", wait=60)
    card = conforms(buyer, "Negotiation", response.json())
    assert (response.status_code, card["status"], card["reference"]) == (201, "committed", "PO-1")
    (deal,) = card["deals"]
    assert (deal["counterparty"], deal["terms"]["price"], deal["value"]) == (south.jid, "104.25", "52125.00")
    path = response.headers["location"]
    assert buyer.get(path) == card
    assert (south.ended(card["id"])["deals"][0]["hash"], north.ended(card["id"])["deals"]) == (deal["hash"], [])
    Path("deal.json").write_text(buyer.api.get(f"{path}/certificates/0").text)
    cli_json(f"audit verify deal.json --trust {buyer.folder}/trust.json")
    assert error(buyer.api.get(f"{path}/certificates/1"), 404)[0] == "no-certificate"
    assert error(buyer.api.delete(path), 409)[0] == "too-late"
    assert error(south.api.post(f"{path}/work", json={"status": "done"}), 409)[0] == "no-work"


def test_the_purchase_in_the_manual(market):
    buyer, north, south = market
    script = example("api.md", "sh").replace("sales@north.example", north.jid).replace("sales@south.example", south.jid)
    env = os.environ | buyer.env | {"API": buyer.url, "PATH": warm.path(), "no_proxy": "127.0.0.1"}
    shutil.copy(buyer.folder / "trust.json", ".")
    subprocess.run(["bash", "-ec", script], env=env, check=True)


def test_a_repeated_request_buys_once(market):
    buyer, north, _ = market
    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(lambda _: buyer.post(north, **RFQ, key="once", wait=60), range(6)))
    assert sorted(response.status_code for response in responses) == [200] * 5 + [201]
    assert len({response.text for response in responses}) == 1
    assert error(buyer.post(north, **RFQ | {"reserve": "110"}, key="once"), 409)[0] == "key-reused"


def test_a_number_is_never_read_as_a_float(market):
    buyer, north, _ = market

    def post(reserve):
        body = json.dumps({"counterparties": north.jid, **RFQ}).replace('"118.75"', reserve)
        return buyer.api.post("/v1/negotiations?wait=60", content=body, headers={"idempotency-key": "exact"})

    assert error(post("110.100000000000000001"), 422) == ("bad-value", "reserve")
    assert post("110.10").json()["deals"][0]["terms"]["price"] == "110.10"


def test_a_purchase_beyond_the_budget_waits_for_review(market):
    buyer, north, south = market
    card = buyer.open(north, south, **TOO_MANY, wait=60)
    assert (card["status"], card["deals"]) == ("deferred", [])
    (item,) = conforms(buyer, "Reviews", buyer.get("/v1/reviews", status="pending"))["reviews"]
    assert ([item["id"]], item["code"], buyer.metric("pending_reviews")) == (card["reviews"], "over-budget", 1)
    assert [one["id"] for one in buyer.get("/v1/negotiations", status="deferred")["negotiations"]] == [card["id"]]
    assert buyer.get(f"/v1/reviews/{item['id']}")["thread"][0]["kind"] == "opened"
    assert buyer.negotiation(card["id"], wait=0.1, until="ended")["status"] == "deferred"
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(buyer.negotiation, card["id"], wait=60, until="ended")
        buyer.review("reject", item["id"], "--reviewer dana --note hush-hush")
        assert waiting.result()["status"] == "no-deal"
    assert conforms(buyer, "ReviewWithThread", buyer.get(f"/v1/reviews/{item['id']}"))["status"] == "rejected"
    for status, listed in ("rejected", True), ("closed", True), ("approved", False):
        assert (item["id"] in [one["id"] for one in buyer.get("/v1/reviews", status=status)["reviews"]]) == listed
    assert buyer.events("review", item=item["id"]) and buyer.events("ruling", verdict="reject", reviewer="dana")


def test_withdrawing_may_be_repeated(market):
    buyer, north, _ = market
    path = f"/v1/negotiations/{buyer.open(north, **TOO_MANY, wait=60)['id']}"
    first, second = buyer.api.delete(path), buyer.api.delete(path)
    assert (first.status_code, first.json()["status"], second.json()) == (200, "no-deal", first.json())
    assert buyer.get("/v1/reviews", status="pending")["reviews"] == []


def test_after_a_yes_vote_only_the_coordinator_can_withdraw(market):
    buyer, north, _ = market
    name = buyer.open(north, **RFQ | {"request": PUMPS | {"item": "SLOW-1"}})["id"]
    eventually(lambda: "vote" in north.story(name))
    assert error(north.api.delete(f"/v1/negotiations/{name}"), 409)[0] == "too-late"
    assert buyer.api.delete(f"/v1/negotiations/{name}").status_code == 202
    (buyer.folder / "SLOW-1").touch()
    assert (buyer.ended(name)["status"], north.ended(name)["status"]) == ("aborted", "aborted")


def test_a_seller_finds_its_work_and_reports_it(market):
    buyer, _, south = market
    name = buyer.open(south, protocol="contract-net", request=PUMPS, reserve=118, wait=60)["id"]
    assert south.ended(name)["status"] == "committed"
    assert [card["id"] for card in south.get("/v1/negotiations", status="awaiting-work")["negotiations"]] == [name]
    path, report = f"/v1/negotiations/{name}/work", {"status": "failed", "detail": "out of stock"}
    assert error(buyer.api.post(path, json=report), 409)[0] == "no-work"
    work = {south.jid: {"status": "failed", "detail": "out of stock"}}
    assert south.api.post(path, json=report).json()["work"] == work
    assert eventually(lambda: buyer.negotiation(name)["work"]) == south.api.post(path, json=report).json()["work"]
    assert error(south.api.post(path, json={"status": "done"}), 409)[0] == "already-reported"
    assert error(south.api.post(path, json={"status": "maybe"}), 422) == ("bad-value", "status")
    assert south.get("/v1/negotiations", status="awaiting-work")["negotiations"] == []


def test_pages_give_each_negotiation_once(market):
    buyer, north, _ = market
    for _ in range(3):
        buyer.open(north, **RFQ | {"reserve": 5}, wait=60)
    whole = conforms(buyer, "Negotiations", buyer.get("/v1/negotiations", status="ended"))["negotiations"]
    for order, expected in (("oldest", whole), ("newest", whole[::-1])):
        found, page = [], {"next": "0"}
        while page["next"]:
            page = buyer.get("/v1/negotiations", limit=2, after=page["next"], order=order)
            found += page["negotiations"]
        assert found == expected
    assert buyer.get("/v1/negotiations", status="pending") == {"negotiations": [], "next": None}
    for status in "no-deal", "committed", "open":
        expected = [one for one in whole if one["status"] == status]
        assert buyer.get("/v1/negotiations", status=status)["negotiations"] == expected
    first = buyer.get("/v1/negotiations", status="no-deal", limit=2)
    rest = buyer.get("/v1/negotiations", status="no-deal", after=first["next"])
    assert first["negotiations"] + rest["negotiations"] == [one for one in whole if one["status"] == "no-deal"]


def test_every_route_but_health_needs_the_token(buyer):
    document = buyer.get("/openapi.json")
    with httpx.Client(base_url=buyer.url, **PLAIN) as stranger:
        assert conforms(buyer, "Health", stranger.get("/health").json())["ok"]
        for path, methods in document["paths"].items():
            for method in methods if path != "/health" else ():
                for value in (b"", b"Bearer wrong", "Bearer é".encode(), b"Basic eDp5"):
                    response = stranger.request(method, path.format(id="x", n=0), headers={"authorization": value})
                    assert error(response, 401)[0] == "unauthorized"


def test_the_examples_in_the_openapi_document_fit_it(buyer):
    document = buyer.get("/openapi.json")
    assert "HTTPValidationError" not in json.dumps(document)
    for name, schema in document["components"]["schemas"].items():
        for sample in schema.get("examples", ()):
            conforms(buyer, name, sample)
    for path in ("/v1/negotiations", "/v1/negotiations/{id}/work"):
        body = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]
        jsonschema.validate(body["example"], body["schema"])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"budget": 5}, ("unknown-key", "budget")),
        ({"counterparties": []}, ("bad-value", "counterparties")),
        ({"counterparties": ["nobody"]}, ("bad-value", "counterparties")),
        ({"protocol": "dutch"}, ("bad-value", "protocol")),
        ({"request": PUMPS | {"colour": "red"}}, ("unknown-term", "request.colour")),
        ({"request": PUMPS | {"quantity": [1]}}, ("bad-value", "request.quantity")),
        ({"request": {}}, ("missing-key", "request")),
        ({"reference": "x" * 201}, ("bad-value", "reference")),
        ({"reference": "a\nb"}, ("bad-value", "reference")),
        ({"ontology": "freight"}, ("unknown-ontology", "ontology")),
        ({"role": "seller"}, ("bad-value", "role")),
    ],
)
def test_a_wrong_body_names_its_field(market, change, expected):
    body = {"counterparties": [market[1].jid], **RFQ} | change
    assert error(market[0].api.post("/v1/negotiations", json=body, headers={"idempotency-key": "k"}), 422) == expected


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", b"\xff", b'{"a":1,"a":2}', b'{"reserve":NaN}', b'{"\\ud800":1}', b"[" * 9000, b'{"a":1e' + b"9" * 30],
    ids=range(8),
)
def test_a_body_that_is_not_one_json_object(buyer, body):
    assert error(buyer.api.post("/v1/negotiations", content=body, headers={"idempotency-key": "k"}), 400)


def test_other_wrong_requests(buyer):
    api, path = buyer.api, "/v1/negotiations"
    assert error(api.post(path, json={}), 400) == ("missing-key", "Idempotency-Key")
    assert error(api.post(path, json={}, headers={"idempotency-key": "k" * 256}), 400)[1] == "Idempotency-Key"
    assert error(api.post(path, content=b" " * 70000), 413)[0] == "too-large"
    assert error(api.put(path), 405)[0] == "bad-method"
    assert error(api.get("/docs"), 404)[0] == "no-route"
    assert error(api.get(f"{path}?state=open"), 400) == ("unknown-key", "state")
    assert error(api.get("/v1/reviews/%00"), 404)[0] == "unknown-item"
    for query in ("limit=0", "after=-1", f"after={'9' * 30}", "status=x"):
        assert error(api.get(f"{path}?{query}"), 400)[0] == "bad-value"
    for query in ("wait=nan", "wait=-1", "wait=301", "until=x"):
        assert error(api.get(f"{path}/x?{query}"), 400)[0] == "bad-value"
    for name in ("x", "%00", "%ff", "x" * 3000):
        assert error(api.get(f"{path}/{name}"), 404)[0] == error(api.delete(f"{path}/{name}"), 404)[0]


ODD = st.sampled_from(["1e400", "-0", "9" * 70, "\ud800", "\0", 10**30, 1e300, "vickrey", "contract-net", "seller"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | ODD,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*PUMPS, "price", ""]), inner),
    max_leaves=4,
)
FIELDS = st.sampled_from(["protocol", "request", "reserve", "context", "reference", "ontology", "role", "{x}"])


@settings(max_examples=200)
@given(
    change=st.dictionaries(FIELDS, JSON, min_size=1, max_size=2),
    terms=st.fixed_dictionaries({}, optional=dict.fromkeys(PUMPS, JSON)),
    key=st.uuids(),
)
def test_no_body_is_a_server_error(buyer, change, terms, key):
    body = {"counterparties": ["nobody@localhost"], **RFQ, "request": PUMPS | terms} | change
    response = buyer.api.post("/v1/negotiations", content=json.dumps(body), headers={"idempotency-key": str(key)})
    assert response.status_code in (200, 201, 400, 409, 422), response.text
    if response.is_success:
        assert buyer.api.delete(response.headers["location"]).status_code == 200


def test_metrics_count_what_happens(market):
    buyer, north, _ = market
    before = buyer.metric("outcomes_total", protocol="vickrey", outcome="committed")
    buyer.open(north, **RFQ, wait=60)
    assert buyer.metric("outcomes_total", protocol="vickrey", outcome="committed") == before + 1
    assert [buyer.metric(name) for name in ("connected", "store_up", "in_doubt", "mailbox_dropped_total")] == [
        1,
        1,
        0,
        0,
    ]
    assert buyer.metric("messages_total", direction="sent") and buyer.metric("process_resident_memory_bytes")


def test_nothing_private_reaches_a_log(market):
    buyer, north, south = market
    name = buyer.open(north, south, **RFQ, reference="PO-PRIVATE", wait=60)["id"]
    deferred = buyer.open(north, **TOO_MANY, wait=60)
    buyer.review("reject", deferred["reviews"][0], "--note hush-hush")
    assert buyer.events("opened", negotiation=name) and buyer.events("outcome", negotiation=name, outcome="committed")
    private = ["PUMP-220", "118.75", "119.37", "104.25", "97.65", "52125.0", "4321987", "PO-PRIVATE", "hush", "budget"]
    for company in market:
        assert not [line for line in map(json.loads, company.log.splitlines()) if line["level"] == "error"]
        for text in (*private, *company.env.values(), "eyJ", deferred["reason"]):
            assert text not in company.log
