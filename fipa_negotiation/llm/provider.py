"""The only module that imports pydantic-ai. One `send` is one request, and a server gets no key but the one named.

It makes direct requests. pydantic-ai's agents would print a banner, and look for updates over the network.
"""

import json
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import httpx2
import openai.resources.chat  # noqa: F401  The SDK would import it during the first move.
from openai import AsyncOpenAI, DefaultAsyncHttpxClient, omit
from openai.types.chat import ChatCompletion
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelAPIError, ModelConnectionError, ModelHTTPError, UnexpectedModelBehavior
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, TextPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import UnavailableError, brief
from fipa_negotiation.llm.failure import ModelError
from fipa_negotiation.llm.shape import Shape
from fipa_negotiation.llm.spec import HOW_TO_CONFIGURE, ModelSpec
from fipa_negotiation.wire import Json

# What llama.cpp, Ollama and vLLM all take. The schema goes as it was written.
_COMPATIBLE = OpenAIModelProfile(
    supports_json_schema_output=True,
    supports_json_object_output=False,
    openai_chat_supports_max_completion_tokens=False,
    openai_chat_supports_multiple_system_messages=False,
    openai_supports_strict_tool_definition=False,
    json_schema_transformer=None,
)
_SCHEMA = "Answer with one JSON object that fits this schema, and with nothing else:\n{schema}"
_CHECK = "Check `model`, `base_url` and `output`."
_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_SHORTEST_SECRET = 12  # Local servers take any word for a key, and an answer may hold that word.
_CHARACTERS_A_TOKEN = 3
_tls = cache(httpx2.create_ssl_context)  # Making one blocks the event loop.


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    cut: bool


class _CompatibleModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
        """Some servers count no tokens, and say so with nulls."""
        data = response.model_dump(warnings=False)
        if isinstance(usage := data.get("usage"), dict):
            usage |= {name: usage.get(name) or 0 for name in ("prompt_tokens", "completion_tokens", "total_tokens")}
        return LenientChatCompletion.model_validate(data)


class Provider:
    def __init__(self, spec: ModelSpec, key: str | None, place: Place) -> None:
        self.spec, self._key = spec, key
        if key is not None and not (key.isascii() and key.isprintable()):
            raise place.at("api_key_env").error("bad-api-key", "the key cannot go in a header", "Copy it again.")
        try:
            _http()
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:  # A proxy's address may hold a password.
            cause = f"the environment's proxy or certificate settings cannot be used ({type(error).__name__})"
            fix = "Check SSL_CERT_FILE, ALL_PROXY, HTTPS_PROXY and HTTP_PROXY. A SOCKS proxy needs the socksio package."
            raise UnavailableError("bad-environment", cause, fix) from None
        if spec.base_url is None:
            self._check(place.at("model"))

    def _check(self, place: Place) -> None:
        provider, _, name = str(self.spec.model).partition(":")
        try:
            infer_provider_class(provider if name else "")
            self._hosted()
        except ImportError as error:
            raise UnavailableError("missing-extra", f"{provider} needs another package", str(error)) from None
        except Exception as error:  # Each provider's SDK has errors of its own.
            if isinstance(error, ValueError) and "Unknown provider" in str(error):
                raise place.error(
                    "bad-model", f"{brief(self.spec.model)} names no provider", HOW_TO_CONFIGURE
                ) from None
            cause = f"{provider} cannot be used: {self.hide(str(error)).split('. ')[0].rstrip('.')}"
            raise place.error("no-api-key", cause, "Set that, or name the key's variable in api_key_env.") from None

    def _hosted(self) -> Model:
        if self._key is None:
            return infer_model(str(self.spec.model))
        return infer_model(str(self.spec.model), lambda name: cast(Any, infer_provider_class(name))(api_key=self._key))

    @asynccontextmanager
    async def exchange(self, instructions: str, prompt: str, shape: Shape[Any]) -> AsyncIterator["Exchange"]:
        """Each has connections of its own, since those belong to one event loop."""
        if self.spec.base_url is None:
            async with self._hosted() as model:
                yield Exchange(self, model, instructions, prompt, shape)
            return
        # The SDK would fill these from the environment, which holds them for OpenAI alone.
        key = self._key or "none"
        ambient = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        headers: dict[str, Any] = dict.fromkeys([*filter(None, ambient), "OpenAI-Organization", "OpenAI-Project"], omit)
        headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
        headers["Authorization"] = f"Bearer {key}"
        async with AsyncOpenAI(
            base_url=self.spec.base_url,
            api_key=key,
            max_retries=0,
            timeout=None,
            default_headers=headers,
            http_client=_http(),
        ) as client:
            server = OpenAICompatibleProvider("compatible", openai_client=client, profile=lambda _: _COMPATIBLE)
            name = str(self.spec.model).removeprefix("openai:")
            yield Exchange(self, _CompatibleModel(name, provider=server), instructions, prompt, shape)

    def hide(self, text: str) -> str:
        """Servers quote the key that they refuse, and a provider may have read it from any variable."""
        for secret in filter(None, (self._key, *_ambient_secrets())):
            text = text.replace(secret, "***")
        return "".join(each if each.isprintable() else " " for each in text[:400])

    def refuse_key(self, answer: Json) -> Json:
        """A gateway may answer with an error that quotes the key, and an answer's words are journalled and sent on."""
        keys = [self._key] if self._key else [] if self.spec.base_url else _ambient_secrets()
        written = json.dumps(answer)
        if any(len(key) >= _SHORTEST_SECRET and json.dumps(key)[1:-1] in written for key in keys):
            raise ValueError("the answer holds the key of the model's server")
        return answer

    def failure(self, error: Exception) -> ModelError:
        if isinstance(error, ModelHTTPError):
            status, wait = error.status_code, error.retry_after or 0
            if status == 429:
                return ModelError("rate-limited", "the model's server answered 429", "Ask less often.", True, wait)
            if status in (401, 403):  # The body may quote a part of the key.
                return ModelError("http-error", f"the model's server answered {status}", "Check the key.")
            cause, said = f"the model's server answered {status}", self.hide(str(error.body))
            if status == 404:
                return ModelError("http-error", cause, "Check `model`, and the path in `base_url`.", quote=said)
            return ModelError("http-error", cause, _CHECK, status >= 500, wait, said)
        if isinstance(error, ModelConnectionError):
            where = self.spec.base_url or "the model's provider"
            return ModelError("unreachable", f"{where} cannot be reached", "Start the server, or check the address.")
        passing = isinstance(error, ModelAPIError | UnexpectedModelBehavior)
        cause = f"the request to the model failed with {type(error).__name__}"
        return ModelError("http-error", cause, _CHECK, passing, quote=self.hide(str(error)))


class Exchange:
    """One question, and the corrections of its answers."""

    def __init__(self, provider: Provider, model: Model, instructions: str, prompt: str, shape: Shape[Any]) -> None:
        self._provider, self._model, self._instructions = provider, model, instructions
        self._parameters = _parameters(provider.spec, shape)
        self._messages: list[ModelMessage] = []
        self._characters = len(instructions) + len(json.dumps(shape.schema))
        self._say(prompt)

    @property
    def tokens(self) -> int:
        """An estimate for the next request."""
        return self._characters // _CHARACTERS_A_TOKEN

    def correct(self, reply: Reply, correction: str) -> None:
        self._messages.append(ModelResponse([TextPart(reply.text or "(nothing)")]))
        self._characters += len(reply.text)
        self._say(correction)

    def _say(self, text: str) -> None:
        self._messages.append(ModelRequest([UserPromptPart(text)], instructions=self._instructions))
        self._characters += len(text)

    async def send(self, answer_tokens: int) -> Reply:
        settings = ModelSettings(temperature=self._provider.spec.temperature, max_tokens=answer_tokens, max_retries=0)
        try:
            response = await model_request(
                self._model, self._messages, model_settings=settings, model_request_parameters=self._parameters
            )
        except Exception as error:  # Each provider's SDK has errors of its own.
            raise self._provider.failure(error) from None
        calls, used = response.tool_calls, response.usage
        given = calls[0].args if calls else response.text
        text = json.dumps(given) if isinstance(given, dict) else (given or "").encode(errors="replace").decode()
        # A server that reports no usage must not escape the limit.
        written = used.output_tokens or len(text) // _CHARACTERS_A_TOKEN
        return Reply(text, used.input_tokens or self.tokens, written, response.finish_reason == "length")


def _ambient_secrets() -> list[str]:
    values = (value.strip() for name, value in os.environ.items() if _SECRET.search(name))
    return [value for value in values if len(value) >= _SHORTEST_SECRET]


def _http() -> httpx2.AsyncClient:
    return DefaultAsyncHttpxClient(verify=_tls(), follow_redirects=False)


def _parameters(spec: ModelSpec, shape: Shape[Any]) -> ModelRequestParameters:
    output = spec.output or ("native" if spec.base_url else "tools")
    if output == "tools":
        tool = ToolDefinition(
            name=shape.name, description="Give your answer.", parameters_json_schema=shape.schema, kind="output"
        )
        return ModelRequestParameters(output_mode="tool", output_tools=[tool], allow_text_output=False)
    return ModelRequestParameters(
        output_mode=output,
        output_object=OutputObjectDefinition(shape.schema, shape.name),
        prompted_output_template=False if output == "native" and shape.explained else _SCHEMA,
    )
