import json

import pytest
from pydantic import BaseModel

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.llm.failure import ModelError
from fipa_negotiation.llm.model import LanguageModel, Meter
from fipa_negotiation.llm.shape import Shape
from fipa_negotiation.llm.spec import ModelSpec
from tests.support.llm import HANG, TOKENS, Status, scripted_model

KEY = "sk-the-named-key-0123456789"


class Count(BaseModel):
    count: int


@pytest.fixture(autouse=True)
def no_ambient_model(monkeypatch):
    for name in ("FIPA_LLM_MODEL", "FIPA_LLM_BASE_URL", "FIPA_LLM_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    with scripted_model({"count": 3}) as model:
        yield model


async def ask(server, meter=None, seconds=None, **spec):
    model = LanguageModel(ModelSpec(**server.spec | spec))
    shape = Shape("Count", Count.model_json_schema(), lambda data: Count.model_validate(data).count)
    return await model.ask("Count.", "a b c", shape, meter=meter, seconds=seconds)


async def failure(server, **options):
    with pytest.raises(ModelError) as caught:
        await ask(server, **options)
    return caught.value


@pytest.mark.parametrize(("output", "key"), [(None, "response_format"), ("tools", "tools"), ("prompted", None)])
async def test_each_way_of_typing_an_answer_gives_the_schema_and_counts_usage(server, output, key):
    meter = Meter()
    assert await ask(server, meter, output=output) == 3
    (call,) = server.calls
    assert {"response_format", "tools"} & set(call.body) == {key} - {None}
    assert "integer" in json.dumps(call.body)
    assert (call.body["temperature"], call.body["max_tokens"]) == (0.2, 2048)
    assert [message["role"] for message in call.body["messages"]] == ["system", "user"]
    assert meter == Meter(calls=1, answers=1, input_tokens=100, output_tokens=20)


async def test_a_retry_carries_the_validation_error(server):
    server.script('{"count": ', {"count": "many"}, 'Sure!\n```json\n{"count": 4}\n```')
    assert await ask(server) == 4
    assert "not valid JSON" in server.calls[1].last
    assert "count: Input should be a valid integer" in server.calls[2].last


@pytest.mark.parametrize("answer", ["no", "", '{"count": NaN}', '{"count": 1, "a": "\\ud800"}', '{"a":' * 5000])
async def test_there_are_three_retries_and_no_more(server, answer):
    server.script(answer)
    assert (await failure(server)).code == "model-invalid"
    assert len(server.calls) == 4


async def test_a_429_is_waited_out_only_if_there_is_time(server):
    server.script(Status(429, {"Retry-After": "0"}), {"count": 5})
    assert await ask(server) == 5
    server.script(Status(429, {"Retry-After": "600"}))
    assert (await failure(server)).kind == "rate-limited"
    assert len(server.calls) == 1


async def test_the_sdk_makes_no_retries_of_its_own(server):
    server.script(Status(500))
    assert (await failure(server, retries=0)).kind == "http-error"
    assert len(server.calls) == 1


async def test_a_hang_ends_at_the_time_limit_and_its_prompt_is_counted(server):
    server.script(HANG)
    assert (await failure(server, meter=(meter := Meter()), seconds=0.3)).kind == "timeout"
    assert (meter.calls, meter.answers) == (1, 0) and meter.input_tokens > 0


async def test_a_server_that_has_stopped_is_unreachable():
    with scripted_model() as server:
        pass
    assert (await failure(server)).kind == "unreachable"


async def test_limits_stop_calls_even_if_the_server_reports_no_usage(server):
    server.script("no")
    assert (await failure(server, meter=Meter(max_calls=2))).kind == "limit"
    assert len(server.calls) == 2
    server.usage, meter = None, Meter(max_tokens=150)
    assert (await failure(server, meter=meter)).kind == "limit"
    assert 0 < meter.input_tokens + meter.output_tokens <= 150


@pytest.mark.parametrize("usage", [dict.fromkeys(TOKENS), {"completion_tokens": 7}, {}])
async def test_counts_that_a_server_leaves_null_are_estimated(server, usage):
    server.usage = usage
    assert await ask(server, meter := Meter()) == 3
    assert meter.calls == 1 and meter.input_tokens > 0 and meter.output_tokens == (usage.get("completion_tokens") or 4)


@pytest.mark.parametrize("hosted", [False, True])
async def test_an_answer_that_repeats_the_key_is_not_valid_however_it_is_escaped(server, monkeypatch, hosted):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    spec = {"model": "openai-chat:scripted", "base_url": None} if hosted else {"api_key_env": "OPENAI_API_KEY"}
    server.script({"count": 1, "note": KEY}, f'{{"count": 2, "note": "\\u0073{KEY[1:]}"}}', {"count": 3})
    assert await ask(server, **spec) == 3


async def test_no_ambient_credential_goes_to_a_custom_address(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "FIPA_LLM_API_KEY"):
        monkeypatch.setenv(name, "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: ambient\nauthorization: Bearer ambient")
    monkeypatch.setenv("FIPA_LLM_MODEL", "openai:scripted")
    await ask(server)
    await ask(server, model=None)
    assert [call.body["model"] for call in server.calls] == ["scripted", "scripted"]
    assert "ambient" not in json.dumps([call.headers for call in server.calls])


@pytest.mark.parametrize("status", [400, 401])
async def test_the_named_key_is_sent_and_never_shown(server, monkeypatch, status):
    monkeypatch.setenv("MINE", KEY)
    server.script(Status(status, message=f"{KEY} is wrong"))
    error = await failure(server, api_key_env="MINE")
    assert [call.headers["authorization"] for call in server.calls] == [f"Bearer {KEY}"]
    assert str(status) in str(error)
    assert KEY not in str(error)


async def test_a_hosted_provider_is_asked_through_a_tool_with_the_named_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("MINE", KEY)
    server.script(Status(500), {"count": 3})
    meter = Meter()
    assert await ask(server, meter, model="openai-chat:scripted", base_url=None, api_key_env="MINE") == 3
    assert meter.calls == len(server.calls) == 2
    assert server.calls[1].body["tools"]
    assert server.calls[1].headers["authorization"] == f"Bearer {KEY}"


def test_a_proxy_that_cannot_be_used_is_found_before_any_call(server, monkeypatch):
    monkeypatch.setenv("all_proxy", server.url.replace("http://", f"gopher://{KEY}@"))
    with pytest.raises(NegotiationError, match=r"bad-environment.*ALL_PROXY") as caught:
        LanguageModel(ModelSpec(**server.spec))
    assert KEY not in str(caught.value)


def test_the_environment_names_a_model(server, monkeypatch):
    assert ModelSpec.from_environment() is None
    for name, value in (server.environment | {"FIPA_LLM_API_KEY": KEY}).items():
        monkeypatch.setenv(name, value)
    assert ModelSpec.from_environment() == ModelSpec(**server.spec, api_key_env="FIPA_LLM_API_KEY")


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ({}, "no-model"),
        ({"model": "test"}, "bad-model"),
        ({"model": "nobody:small"}, "bad-model"),
        ({"model": "openai:small"}, "no-api-key"),
        ({"model": "openai:small", "api_key_env": "NOT_SET"}, "no-api-key"),
        ({"model": "cohere:small"}, "missing-extra"),
        ({"model": "small", "base_url": f"http://me:{KEY}@127.0.0.1/v1"}, "bad-url"),
    ],
)
def test_what_is_missing_is_found_before_any_call(spec, code):
    with pytest.raises(NegotiationError) as caught:
        LanguageModel(ModelSpec.parse(spec, Place()))
    assert caught.value.code == code
    assert KEY not in str(caught.value)
