import asyncio
import base64
import json
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from x402 import x402Client
from x402.http import decode_payment_required_header, decode_payment_response_header, encode_payment_signature_header
from x402.http.clients import x402AsyncTransport

from fipa_negotiation import advisor
from fipa_negotiation.advisor import examples
from fipa_negotiation.advisor.desk import Desk, Limits
from fipa_negotiation.errors import InputError
from fipa_negotiation.payments.pricing import load_prices, priced
from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.web.advisor import advising
from tests.support.company import free_port
from tests.support.payments import PLAIN, client, served, wallet

ROUTES, CENT = ("/referee", "/deal"), 10_000
FILE = "facilitator: {url}\npay_to: shop.pub\ncurrency: USD\nroutes:\n  /referee: 0.01\n"


async def route(request):
    await asyncio.sleep(0.02)
    return JSONResponse({"fair": True}, int(request.query_params.get("status", 200)))


async def open_shop(stack, route=route):
    app = Starlette(routes=[Route(path, route, methods=["POST"]) for path in ROUTES])
    app = await stack.enter_async_context(priced(app, load_prices(Path("prices.yaml"), ROUTES)))
    return await stack.enter_async_context(client(await stack.enter_async_context(served(app))))


@pytest.fixture
async def shop(bank, stack):
    payer, payee = wallet("payer"), wallet("shop")
    bank.accounts.fund(payer.address, "USD", 5 * CENT)
    Path("prices.yaml").write_text(FILE.format(url=bank.url))
    http = await open_shop(stack)
    official = x402Client().register(payer.network, payer)
    official.set_spend_controls({"allowed_assets": [{"network": payer.network, "asset": "USD"}]})

    async def sign(**changes):
        asked = decode_payment_required_header((await http.post("/referee")).headers["payment-required"])
        honest, asked.accepts = asked.accepts[0], [asked.accepts[0].model_copy(update=changes)]
        payment = (await official.create_payment_payload(asked)).model_copy(update={"accepted": honest})
        return {"payment-signature": encode_payment_signature_header(payment)}

    return SimpleNamespace(http=http, official=official, sign=sign, takings=lambda: bank.balance(payee) / CENT)


def reason(answer):
    (detail,) = answer.json()["detail"]
    assert detail.keys() == {"loc", "msg", "type"}
    return answer.status_code, detail["type"]


async def test_the_official_client_pays_for_each_answer_until_its_money_is_gone(shop):
    transport = x402AsyncTransport(shop.official, httpx.AsyncHTTPTransport(**PLAIN))
    async with httpx.AsyncClient(base_url=shop.http.base_url, transport=transport) as paying:
        answers = [await paying.post("/referee") for _ in range(6)]
    assert [answer.json() for answer in answers[:5]] == [{"fair": True}] * 5
    assert decode_payment_response_header(answers[0].headers["payment-response"]).success
    assert (reason(answers[5]), shop.takings()) == ((402, "insufficient_funds"), 5)


async def test_the_advisor_names_its_prices_and_charges_nothing_for_a_422(shop, stack):
    server = advising(Desk(PrivateKey.generate(), (), Limits()), ListenSpec(port=free_port()), Path("prices.yaml"))
    http = await stack.enter_async_context(client(await stack.enter_async_context(server)))
    assert "0.01 USD" in (await http.get("/guide")).text
    described = (await http.get("/openapi.json")).json()["paths"]["/referee"]["post"]
    assert ("0.01 USD" in described["description"], "402" in described["responses"]) == (True, True)
    asked = {
        "buyer": {"budget": 120, "needed_by_days": 7, "cares_most_about": "price"},
        "seller": {"min_price": 80, "preferred_deadline_days": 30, "cares_most_about": "deadline"},
    }
    assert (await http.post("/deal", json=asked)).status_code == 200
    asked["proposed"] = {"price": 80, "deadline_days": 30}
    payment = await shop.sign()
    for body, headers, status, takings in [
        (asked, {}, 402, 0),
        ({}, payment, 422, 0),
        (asked, payment, 200, 1),
        (asked, payment, 402, 1),
    ]:
        answer = await http.post("/referee", json=body, headers=headers)
        assert (answer.status_code, shop.takings()) == (status, takings)


async def test_a_plan_that_is_refused_costs_nothing_and_leaves_the_payment_good(shop, stack, monkeypatch):
    async def plan(request):
        return JSONResponse(advisor.plan(**await request.json()))

    monkeypatch.delenv("FIPA_LLM_MODEL", raising=False)
    http = await open_shop(stack, plan)
    payment, game = await shop.sign(), examples.NASH | {"row_moves": ["a", "b"], "column_moves": ["a", "b"]}
    for body, verified, takings in ({"context": "A van."}, "refused", 0), ({"game": game}, "true", 1):
        answer = await http.post("/referee", json=body, headers=payment)
        assert (answer.json()["verified"], shop.takings()) == (verified, takings)


async def test_every_call_goes_to_the_configured_facilitator_with_its_token(shop, bank, stack, monkeypatch):
    payment, calls = await shop.sign(), []
    monkeypatch.setenv("TILL_TOKEN", "secret\n")
    Path("prices.yaml").write_text(FILE.format(url=f"{{url: '{bank.url}/', token_env: TILL_TOKEN}}"))
    http, send = await open_shop(stack), httpx.AsyncClient.send

    async def watched(self, request, **options):
        if self is not http:
            assert str(request.url).startswith(bank.url)
            calls.append((request.url.path, request.headers.get("authorization")))
        return await send(self, request, **options)

    monkeypatch.setattr(httpx.AsyncClient, "send", watched)
    monkeypatch.delattr(httpx.Client, "send")
    assert (await http.post("/referee", headers=payment)).status_code == 200
    assert calls == [(path, "Bearer secret") for path in ("/supported", "/verify", "/settle")]


async def test_only_priced_routes_cost_however_they_are_spelt(shop):
    assert (await shop.http.post("/deal")).status_code == 200
    assert (await shop.http.get("/referee")).status_code == 405
    for path in ("/referee", "/referee/", "/%72eferee", "/referee%0A", "/referee?x=1", "/Referee", "/x/%2e%2e/referee"):
        assert reason(await shop.http.post(path)) == (402, "payment_required"), path


async def test_an_answer_that_is_not_200_costs_nothing_and_leaves_the_payment_good(shop):
    payment = await shop.sign()
    for status in (201, 422, 503):
        assert (await shop.http.post(f"/referee?status={status}", headers=payment)).status_code == status
    assert shop.takings() == 0
    assert (await shop.http.post("/referee", headers=payment)).status_code == 200


async def test_one_payment_buys_one_answer_even_from_two_servers_at_once(shop, stack):
    payment, other = await shop.sign(), await open_shop(stack)
    answers = await asyncio.gather(*(http.post("/referee", headers=payment) for http in [shop.http, other] * 3))
    answers += [await http.post("/referee", headers=payment) for http in (shop.http, other)]
    assert (sorted(answer.status_code for answer in answers), shop.takings()) == ([200] + [402] * 7, 1)


async def test_a_malformed_or_wrong_payment_gets_402(shop):
    good = json.loads(base64.b64decode((await shop.sign())["payment-signature"]))
    transfer = good["payload"]["transfer"]
    payloads = [
        {},
        {"transfer": 1},
        {"transfer": "\ud800"},
        {"x": float("nan")},
        {"transfer": transfer[:-90] + "A" * 90},
    ]
    bodies = [[], {}, good | {"x402Version": 1}, good | {"x402Version": 3}, *(good | {"payload": p} for p in payloads)]
    headers = [
        b"",
        b"!",
        b"\xff",
        base64.b64encode(b"[" * 5000),
        *(base64.b64encode(json.dumps(b).encode()) for b in bodies),
    ]
    for changes in ({"amount": "1"}, {"pay_to": "0" * 64}, {"max_timeout_seconds": -1}, {"extra": {"deal": "0" * 64}}):
        headers.append((await shop.sign(**changes))["payment-signature"])
    for header in headers:
        assert reason(await shop.http.post("/referee", headers={"payment-signature": header}))[0] == 402, header
    assert shop.takings() == 0


async def test_a_facilitator_that_is_down_gives_503_until_it_is_back(shop, bank, stack):
    payment = await shop.sign()
    await bank.close()
    late = await open_shop(stack)
    for answer in await shop.http.post("/referee", headers=payment), await late.post("/referee"):
        assert reason(answer) == (503, "payments-unavailable")
    await bank.open()
    assert (await late.post("/referee", headers=payment)).status_code == 200


async def test_whoever_may_have_paid_gets_the_answer_and_nobody_else(shop, bank):
    for faults, status, takings in [
        ([Response(status_code=400)], 402, 0),
        ([Response(status_code=401)], 503, 0),
        ([Response("nonsense")], 200, 1),
        (["lost"], 200, 2),
        (["lost", "lost"], 200, 3),
        ([Response(status_code=500)] * 2, 200, 3),
    ]:
        bank.line.faults, payment = faults, await shop.sign()
        assert ((await shop.http.post("/referee", headers=payment)).status_code, shop.takings()) == (status, takings)
    assert reason(await shop.http.post("/referee", headers=payment)) == (402, "payment_used")


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "words"),
    [
        ("/referee", "/refere", "unknown-route", 5, "Did you mean '/referee'?"),
        ("facilitator: {url}\n", "", "missing-key", 1, "Add 'facilitator'"),
        ("{url}", "", "bad-value", 1, "empty"),
        ("{url}", "''", "bad-value", 1, "URL"),
        ("{url}", "http://pay.example", "needs-tls", 1, "https"),
        ("0.01", "0", "bad-value", 5, "above zero"),
        ("0.01", "$1", "bad-value", 5, "number"),
        ("shop.pub", "me", "bad-value", 2, ".pub"),
        ("USD", "dollars", "bad-value", 3, "three letters"),
        ("USD", "USD\nnetwork: eip155:1", "bad-value", 4, "scheme"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(old, new, code, line, words):
    wallet("shop")
    Path("prices.yaml").write_text(FILE.replace(old, new).format(url="http://127.0.0.1:1"))
    with pytest.raises(InputError) as raised:
        load_prices(Path("prices.yaml"), ROUTES)
    assert (raised.value.code, raised.value.line) == (code, line)
    assert words in str(raised.value)


def test_prices_are_told_in_words():
    wallet("shop")
    Path("prices.yaml").write_text(FILE.format(url="http://127.0.0.1:1"))
    assert load_prices(Path("prices.yaml"), ROUTES).routes == {"/referee": "0.01 USD"}
