"""Answers a request in plain language. Whatever the language model does, the answer is a marked plan or a refusal.

Only the environment chooses the model. Its address and its server's words go to the operator, through `tell`, and
never into an answer.
"""

import asyncio
import json
import time
import warnings
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from pydantic import ValidationError

from fipa_negotiation.advisor.planner.answer import SessionAnswer
from fipa_negotiation.advisor.planner.problem import formulate
from fipa_negotiation.advisor.planner.reading import check_offers
from fipa_negotiation.advisor.planner.request import SessionRequest
from fipa_negotiation.advisor.prose import prompt
from fipa_negotiation.advisor.prose.figures import Stated
from fipa_negotiation.advisor.prose.logbook import Logbook
from fipa_negotiation.advisor.prose.marking import as_inferred, as_refused
from fipa_negotiation.advisor.prose.quota import Quota
from fipa_negotiation.advisor.prose.sketch import Sketch, one_line
from fipa_negotiation.advisor.prose.translation import translate
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, NegotiationError, NegotiationWarning
from fipa_negotiation.llm.failure import Kind, ModelError
from fipa_negotiation.llm.model import LanguageModel
from fipa_negotiation.llm.shape import Shape
from fipa_negotiation.llm.spec import ModelSpec
from fipa_negotiation.wire import Json

T = TypeVar("T")
Solve = Callable[[SessionRequest], Awaitable[SessionAnswer]]

SECONDS = 120
_ANSWER_TOKENS, _KEPT, _LONGEST, _DEEPEST = 4096, 20_000, 50_000, 20
_OTHERWISE = "or give a structured `model`."
_FAILURES: dict[Kind, str] = {
    "timeout": f"The language model took too long. Try again, {_OTHERWISE}",
    "rate-limited": f"The language model's provider is limiting our requests. Try again later, {_OTHERWISE}",
    "unreachable": f"The language model cannot be reached. Have its server and address checked, {_OTHERWISE}",
}
_FAILED = f"The language model's server failed, or refused the request. Have its name and key checked, {_OTHERWISE}"
_UNFORMULATED = f"The language model gave no formulation that passes our checks. Describe it more plainly, {_OTHERWISE}"
_CANNOT = "The language model could not formulate this as a bargain or a game. Say what is to be agreed, with figures."
_UNSOLVED = f"The language model's formulation could not be solved. Describe fewer terms, {_OTHERWISE}"


@dataclass
class _Attempt:
    written: str
    error: str | None


class Interpreter:
    def __init__(self, spec: ModelSpec, learn: Path | None = None) -> None:
        self._model, self._schema = LanguageModel(spec), Sketch.model_json_schema()
        self.logbook = None if learn is None else Logbook(learn)
        self.tell: Callable[[NegotiationError], None] = _warn
        self.for_strangers = False
        """Then only shared entries are examples, since a language model may repeat whatever its prompt holds."""

    @classmethod
    def from_environment(cls, learn: Path | None) -> Self | None:
        spec = ModelSpec.from_environment()
        return None if spec is None else cls(spec.model_copy(update={"timeout": SECONDS}), learn)

    async def answer(
        self, request: SessionRequest, place: Place, solve: Solve, quota: Quota | None = None
    ) -> SessionAnswer:
        check_offers(request, place)
        text, notes = prompt.describe(request, place), list[str]()
        if quota:
            quota.spend(time.monotonic())
        examples = await self._in_logbook(lambda book: book.nearest(text, only_shared=self.for_strangers), notes) or []
        attempts: list[_Attempt] = []
        answer = await self._plan(request, text, prompt.with_examples(text, examples), attempts, solve)
        for one in attempts:
            await self._in_logbook(partial(_add, self._model.name, text, one), notes)
        return answer | {"warnings": [*answer["warnings"], *dict.fromkeys(notes)]}

    def close(self) -> None:
        if self.logbook:
            self.logbook.close()

    async def _plan(
        self, request: SessionRequest, text: str, asked: str, attempts: list[_Attempt], solve: Solve
    ) -> SessionAnswer:
        stated = await asyncio.to_thread(Stated, prompt.words_of(text))
        suspect = stated if asked != text else None  # Only then can a refusal quote an example's figures.
        shape = Shape("formulation", self._schema, partial(_read, request, attempts), explained=True)
        try:
            sketch, structured = await self._model.ask(prompt.INSTRUCTIONS, asked, shape, answer_tokens=_ANSWER_TOKENS)
        except ModelError as error:
            if error.kind == "invalid":
                return as_refused(_UNFORMULATED, f"The last fault: {error.cause.partition(': ')[2]}.", suspect)
            self.tell(NegotiationError(error.code, error.cause))  # Its fix names a scenario's keys.
            return as_refused(_FAILURES.get(error.kind, _FAILED), "", None)
        if structured is None:
            return as_refused(_CANNOT, f'It said: "{sketch.reason}"' if sketch.reason else "", suspect)
        try:
            answer = await solve(SessionRequest.parse(structured, Place()))
            fault = answer["reason"]
        except InputError as error:
            fault = str(error)
        if fault:
            attempts[-1].error = fault
            return as_refused(_UNSOLVED, fault, suspect)
        return as_inferred(answer, structured, sketch, request, stated)

    async def _in_logbook(self, work: Callable[[Logbook], T], notes: list[str]) -> T | None:
        """A log that fails must not cost a plan."""
        try:
            return await asyncio.to_thread(work, self.logbook) if self.logbook else None
        except NegotiationError as error:
            self.tell(error)
            notes.append("The log of formulations could not be used.")
            return None


def _warn(error: NegotiationError) -> None:
    warnings.warn(str(error), NegotiationWarning, stacklevel=1)


def _add(language_model: str, text: str, attempt: _Attempt, logbook: Logbook) -> None:
    logbook.add(language_model, text, attempt.written, attempt.error)


def _read(request: SessionRequest, attempts: list[_Attempt], data: Json) -> tuple[Sketch, Json | None]:
    """A server may ignore the limit on tokens."""
    _refuse_deep(data, _DEEPEST)
    if len(json.dumps(data, ensure_ascii=False)) > _LONGEST:
        raise ValueError(f"the answer has over {_LONGEST:,} characters")
    return _check(request, attempts, data)


def _refuse_deep(data: object, room: int) -> None:
    """What was only just shallow enough to be parsed could not be written to the log."""
    if room < 0:
        raise ValueError("the answer is nested too deeply")
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            _refuse_deep(item, room - 1)


def _check(request: SessionRequest, attempts: list[_Attempt], data: Json) -> tuple[Sketch, Json | None]:
    """Every check but the solving. It searches nothing, so it may run on a server's loop."""
    try:
        sketch = Sketch.model_validate(data)
        structured = None if sketch.kind == "cannot" else translate(sketch, request)
        if structured and (parsed := SessionRequest.parse(structured, Place())).model:
            formulate(parsed, Place())
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"[bad-value] {Place(steps=first['loc']).name}: {first['msg']}."
        attempts.append(_Attempt(json.dumps(data, ensure_ascii=False)[:_KEPT], one_line(fault[:500])))
        raise
    except InputError as error:
        attempts.append(_Attempt(sketch.as_json(), str(error)))
        raise
    attempts.append(_Attempt(sketch.as_json(), None if structured else "The language model could not formulate it."))
    return sketch, structured
