"""Asking a model. An ask ends within its time and its allowance, with a valid answer or a ModelError."""

import asyncio
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from fipa_negotiation.documents.environment import read_variable
from fipa_negotiation.documents.place import Place
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.llm.failure import ModelError
from fipa_negotiation.llm.shape import InvalidAnswerError, Shape
from fipa_negotiation.llm.spec import ModelSpec

if TYPE_CHECKING:
    from fipa_negotiation.llm.provider import Exchange

T = TypeVar("T")

_FIRST_PAUSE = 0.25
_LEAST_ANSWER = 32


@dataclass
class Meter:
    """What has been used. It counts as the calls go, so it is right after a failure or a cancellation too."""

    max_calls: int | None = None
    max_tokens: int | None = None
    calls: int = 0
    answers: int = 0
    """The calls that the model answered, validly or not."""
    input_tokens: int = 0
    output_tokens: int = 0

    def admit(self, prompt: int, answer: int) -> int:
        """Counts a call with a prompt of about so many tokens, and gives the tokens that its answer may have."""
        if self.max_calls is not None and self.calls >= self.max_calls:
            raise ModelError("limit", "the limit on calls is spent", "Raise max_calls.")
        if self.max_tokens is not None:
            left = self.max_tokens - self.input_tokens - self.output_tokens - prompt
            if left < min(answer, _LEAST_ANSWER):
                raise ModelError("limit", "the limit on tokens is spent", "Raise max_tokens.")
            answer = min(answer, left)
        self.calls += 1
        return answer


class LanguageModel:
    """Making one finds a missing model, extra, provider or key, and calls nothing. Any event loop may then ask it."""

    def __init__(self, spec: ModelSpec, place: Place | None = None) -> None:
        place = place or Place()
        self.spec = spec = spec.completed(place)
        self.name = str(spec.model)
        fix = "Set it to the key of the model's provider."
        key = spec.api_key_env and read_variable(spec.api_key_env, place.at("api_key_env"), "no-api-key", fix).strip()
        with needs_extra("llm", "a language model"):
            from fipa_negotiation.llm.provider import Provider
        self._provider = Provider(spec, key, place)

    async def ask(
        self,
        instructions: str,
        prompt: str,
        shape: Shape[T],
        *,
        meter: Meter | None = None,
        seconds: float | None = None,
        answer_tokens: int = 2048,
    ) -> T:
        """`seconds` can only shorten the spec's timeout."""
        seconds = self.spec.timeout if seconds is None else min(seconds, self.spec.timeout)
        late = ModelError(
            "timeout", f"the model gave no valid answer in {max(seconds, 0):.3g} s", "Allow it more time."
        )
        if seconds <= 0:
            raise late
        end = asyncio.get_running_loop().time() + seconds
        screened = replace(shape, read=lambda answer: shape.read(self._provider.refuse_key(answer)))
        try:
            async with asyncio.timeout_at(end), self._provider.exchange(instructions, prompt, shape) as exchange:
                return await self._insist(exchange, screened, meter or Meter(), answer_tokens, end)
        except TimeoutError:
            raise late from None

    async def _insist(self, exchange: "Exchange", shape: Shape[T], meter: Meter, answer_tokens: int, end: float) -> T:
        for attempt in range(self.spec.retries + 1):
            allowed = meter.admit(exchange.tokens, answer_tokens)
            try:
                reply = await exchange.send(allowed)
            except asyncio.CancelledError:  # The server has read the prompt, and may charge for it.
                meter.input_tokens += exchange.tokens
                raise
            except ModelError as error:
                pause = error.retry_after or _FIRST_PAUSE * 2**attempt
                too_late = asyncio.get_running_loop().time() + pause >= end
                if not error.passing or attempt == self.spec.retries or too_late:
                    raise
                await asyncio.sleep(pause)
                continue
            meter.answers += 1
            meter.input_tokens += reply.input_tokens
            meter.output_tokens += reply.output_tokens
            try:
                return shape.parse(reply.text)
            except InvalidAnswerError as error:
                fault = str(error)[:1000].rstrip(".") + (". It was cut off, so be brief" if reply.cut else "")
                exchange.correct(reply, f"That answer is not valid: {fault}. Answer again, with the JSON object only.")
        cause = f"the model's answer was not valid after {self.spec.retries} retries: {self._provider.hide(fault)}"
        raise ModelError("invalid", cause, "Try a stronger model, or another `output`.")
