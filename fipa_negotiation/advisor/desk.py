"""Answers requests for a server. Heavy ones run in other processes, which end themselves when their time is up."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from fipa_negotiation.advisor import worker
from fipa_negotiation.advisor.operations import Keys, Operation, signed
from fipa_negotiation.advisor.planner.answer import SessionAnswer
from fipa_negotiation.advisor.planner.request import SessionRequest
from fipa_negotiation.advisor.prose.quota import Quota
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import Json

if TYPE_CHECKING:
    from fipa_negotiation.advisor.prose.interpreter import Interpreter

with needs_extra("advisor", "serving the advisor"):
    import anyio
    import anyio.to_process

    from fipa_negotiation.analysis import games  # noqa: F401  Loaded now, so that no request waits for SciPy.

T = TypeVar("T")

_LIGHT_BYTES = 16_000
_WAITING_PER_WORKER = 8
_ASKING, _WAITING_TO_ASK = 4, 12


@dataclass(frozen=True)
class Limits:
    seconds: float = 10
    workers: int = 2
    model_quota: int = 60
    """The requests in any hour that may go to the language model."""


class Desk:
    def __init__(
        self, key: PrivateKey, trusted: Keys, limits: Limits, interpreter: "Interpreter | None" = None
    ) -> None:
        self.public_key, self.limits, self.interpreter = key.public, limits, interpreter
        self._key, self._trusted = key, (key.public, *trusted)
        self._workers, self._heavy = anyio.CapacityLimiter(limits.workers), set[anyio.CancelScope]()
        self._askers, self._asking = anyio.CapacityLimiter(_ASKING), set[anyio.CancelScope]()
        self._quota, self._closed = Quota(limits.model_quota), False

    async def answer(self, operation: Operation, body: bytes, *, from_page: bool = False) -> Json:
        """Raises `InputError` for the request, and `UnavailableError` for a heavy one that cannot be taken."""
        request: FileModel | bytes = body
        if len(body) <= _LIGHT_BYTES:
            request = worker.read_request(operation, body)
            if not operation.is_heavy(request):
                return signed(operation.work(request, self._trusted), self._key)
        if self.interpreter and worker.is_prose(request):
            return await self._answer_prose(request, from_page)
        found = await self.apart(worker.answer, operation.name, request, self._trusted, self.interpreter is not None)
        if isinstance(found, SessionRequest):
            return await self._answer_prose(found, from_page)
        return signed(found, self._key)

    async def apart(self, work: Callable[..., T], *arguments: object) -> T:
        seconds, workers = self.limits.seconds, self._workers
        run = partial(
            anyio.to_process.run_sync, worker.within, seconds, work, arguments, cancellable=True, limiter=workers
        )
        try:
            return cast(T, await self._admit(run, self._heavy, self.limits.workers * (1 + _WAITING_PER_WORKER)))
        except anyio.BrokenWorkerProcess:
            cause = f"it could not be solved within {seconds:g} s"
            raise InputError("too-hard", cause, "Use fewer terms, values, strategies or rounds.") from None

    async def _answer_prose(self, request: SessionRequest, from_page: bool) -> Json:
        if from_page:
            cause = "a web page may not use the language model"
            raise InputError("from-page", cause, "Send it from a program, or give a structured `model`.")
        return dict(await self._admit(partial(self._interpret, request), self._asking, _ASKING + _WAITING_TO_ASK))

    async def _interpret(self, request: SessionRequest) -> SessionAnswer:
        """It takes a worker only to solve, once the language model has answered."""

        async def solve(structured: SessionRequest) -> SessionAnswer:
            return cast(SessionAnswer, await self.apart(worker.answer, "plan", structured, (), False))

        assert self.interpreter is not None
        async with self._askers:
            return await self.interpreter.answer(request, Place(), solve, self._quota)

    async def _admit(self, work: Callable[[], Awaitable[T]], admitted: set[anyio.CancelScope], room: int) -> T:
        if len(admitted) >= room:
            raise UnavailableError("busy", "too many heavy requests are waiting", "Send it again in a few seconds.")
        admitted.add(scope := anyio.CancelScope())
        try:
            with scope:
                if not self._closed:
                    return await work()
        finally:
            admitted.remove(scope)
        raise UnavailableError("stopping", "the advisor is stopping", "Send it again when it is back.")

    def close(self) -> None:
        """Give up every heavy request, so that each is answered before the server goes."""
        self._closed = True
        for scope in *self._heavy, *self._asking:
            scope.cancel()
