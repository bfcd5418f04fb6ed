"""Plain language through the desk: over real HTTP, and as an MCP tool."""

import asyncio
import json
import pickle
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest
from mcp import Client

from fipa_negotiation.advisor import examples
from fipa_negotiation.advisor.bodies import read_body
from fipa_negotiation.advisor.desk import Desk, Limits
from fipa_negotiation.advisor.operations import OPERATIONS
from fipa_negotiation.advisor.prose.interpreter import Interpreter
from fipa_negotiation.advisor.prose.quota import Quota, QuotaError
from fipa_negotiation.advisor.tools import make_server
from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.web.advisor import advising
from tests.advisor.planner.sketches import BARGAIN, GAME, VAN
from tests.support.cli import cli, cli_json
from tests.support.company import free_port
from tests.support.llm import HANG, Status

ROUTE = "/v1/negotiation-session"


@pytest.fixture
def desk(llm):
    with closing(Interpreter.from_environment(Path("log.db"))) as interpreter:
        yield Desk(PrivateKey.generate(), (), Limits(workers=1), interpreter)


async def test_the_route_and_the_tool_plan_from_text_within_the_desks_limits(llm, desk, caplog):
    async with (
        advising(desk, ListenSpec(port=free_port())) as url,
        httpx.AsyncClient(base_url=url, timeout=120) as http,
    ):
        answer = (await http.post(ROUTE, json=VAN | {"counterpart_profile": "Patient. " * 2000})).json()
        assert answer["guidance"]["source"] == "llm_derived"
        async with Client(make_server(desk)) as client:
            assert (await client.call_tool("plan", VAN)).structured_content == answer
            (hints,) = (tool.annotations for tool in (await client.list_tools()).tools if tool.name == "plan")
            assert hints.open_world_hint and not hints.read_only_hint

        llm.script(BARGAIN)
        rebound = {"origin": "http://page.example", "host": "page.example"}
        for headers in {"origin": "null"}, {"origin": url}, rebound, {"sec-fetch-site": "cross-site"}:
            assert (await http.post(ROUTE, json=VAN, headers=headers)).status_code == 403
        assert (await http.post(ROUTE, json=VAN | {"learn": "mine.db"})).status_code == 422
        assert not llm.calls

        llm.script(Status(404, message="no such model"))
        refused = await http.post(ROUTE, json=VAN)
        assert refused.json()["verified"] == "refused" and "no such model" not in refused.text
        assert "no such model" in caplog.text

        llm.script(HANG)
        waiting = [asyncio.create_task(http.post(ROUTE, json=VAN)) for _ in range(17)]
        (first,), _ = await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
        assert first.result().status_code == 429
        structured = await http.post(ROUTE, json=examples.PLAN, headers={"origin": url})
        assert structured.json()["verified"] == "true"
        async with asyncio.timeout(60):
            while len(llm.calls) < 4:
                await asyncio.sleep(0.01)
        assert len(llm.calls) == 4
        desk.close()
        assert sorted(one.status_code for one in await asyncio.gather(*waiting)) == [429] + [503] * 16

    llm.script(BARGAIN)
    hurried = Desk(PrivateKey.generate(), (), Limits(seconds=0.001), desk.interpreter)
    answer = await hurried.answer(OPERATIONS["plan"], json.dumps(VAN).encode())
    assert answer["verified"] == "refused" and "too-hard" in answer["reason"]
    assert [bool(one.error) for one in desk.interpreter.logbook.entries()] == [False, True]


async def test_a_clients_text_is_an_example_for_another_only_while_the_operator_shares_it(llm, desk):
    async with advising(desk, ListenSpec(port=free_port())) as url, httpx.AsyncClient(base_url=url) as http:

        async def is_shown():
            llm.script({"kind": "cannot"})
            await http.post(ROUTE, json={"context": "We are buying a van from a dealer, in euros."})
            return VAN["constraints"] in llm.calls[0].prompt

        book, text = desk.interpreter.logbook, json.dumps(VAN)
        book.add("m", text, json.dumps(GAME), None)
        assert not await is_shown()
        assert "entry 2 cannot be an example" in cli("formulations share log.db 1 2", 2).stderr
        assert not await is_shown()
        assert cli_json("formulations share log.db 1") == {"shared": [1]}
        book.add("m", text, json.dumps(GAME), "It ran out of time.")
        assert await is_shown() and "shared  We are" in cli("formulations list log.db").stdout
        cli("formulations share log.db 1 --undo")
        assert not await is_shown()


async def test_the_route_and_the_tool_stop_calling_the_model_at_the_quota(llm, desk):
    llm.script({"kind": "cannot"})
    desk = Desk(PrivateKey.generate(), (), Limits(model_quota=2), desk.interpreter)
    async with advising(desk, ListenSpec(port=free_port())) as url, httpx.AsyncClient(base_url=url) as http:
        replies = [await http.post(ROUTE, json=body) for body in (VAN | {"alternatives": [{}]}, VAN, VAN, VAN)]
    assert [reply.status_code for reply in replies] == [422, 200, 200, 429]
    assert f"again in {replies[-1].headers['retry-after']} s" in replies[-1].json()["detail"][0]["msg"]
    async with Client(make_server(desk)) as client:
        assert "--model-quota" in (await client.call_tool("plan", VAN)).content[0].text
    assert len(llm.calls) == 2


def test_a_request_leaves_the_quota_after_an_hour():
    quota = Quota(2)
    for now in 0, 1000, 3600:
        quota.spend(now)
    with pytest.raises(QuotaError, match="again in 600 s"):
        quota.spend(4000)
    quota.spend(4600)


@pytest.mark.parametrize("padding", [0, 20_000])
async def test_a_structured_request_is_read_once_beside_a_language_model(desk, monkeypatch, padding):
    async def here(work, *arguments):
        return work(*pickle.loads(pickle.dumps(arguments)))

    monkeypatch.setattr(desk, "apart", here)
    monkeypatch.setattr("fipa_negotiation.advisor.worker.read_body", reader := Mock(wraps=read_body))
    answer = await desk.answer(OPERATIONS["plan"], json.dumps(examples.PLAN).encode() + b" " * padding)
    assert (answer["verified"], reader.call_count) == ("true", 1)
