"""The approver's routes. Its log and metrics give codes and never causes, since a cause may quote an amount."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fipa_negotiation.errors import CheckError, NegotiationError, is_store_failure
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.runtime import approver_wire as wire
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.scenario.approver_office import Call, Office
from fipa_negotiation.web.logs import Level, error_fields, log
from fipa_negotiation.wire import Record, dump, printable

with needs_extra("api", "the approver"):
    from fastapi import FastAPI, Request, Response
    from fastapi.responses import JSONResponse
    from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, Histogram, generate_latest

T = TypeVar("T")


class ApproverApi:
    def __init__(self, office: Office) -> None:
        self.office = office
        self._thread = ThreadPoolExecutor(1, "fipa-negotiation books")  # The books take one change at a time anyway.
        self._problems: list[NegotiationError] = []
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "fipa_negotiation_approver_requests",
            "Requests, by `ok` or error code.",
            ["operation", "result"],
            registry=registry,
        )
        self._seconds = Histogram(
            "fipa_negotiation_approver_request_seconds", "Time to answer.", ["operation"], registry=registry
        )
        self._healthy = Gauge(
            "fipa_negotiation_approver_healthy", "1 if its books and files can be read.", registry=registry
        )
        self._holds = Gauge("fipa_negotiation_approver_open_holds", "Holds that are not settled.", registry=registry)
        self._list = Gauge(
            "fipa_negotiation_approver_revocation_list", "The number of the list in force.", registry=registry
        )
        self._listed = 0
        self.app = FastAPI(openapi_url=None)
        self.app.post(wire.PATH)(self._request)
        self.app.post("/v1/revocations")(self._revocations)
        self.app.get("/health")(self._health)
        self.app.get("/metrics")(self._metrics)

    async def in_turn(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    async def look(self) -> None:
        """Take in revocations and try the books, and log what has changed since the last look."""
        problems, watch = await self.in_turn(self._look), self.office.revocations
        for problem in problems:
            if str(problem) not in map(str, self._problems):
                log("unhealthy", "error", **error_fields(problem))
        if self._problems and not problems:
            log("healthy")
        if watch.number != self._listed:
            log("revocations", number=watch.number)
        self._problems, self._listed = problems, watch.number
        self._healthy.set(not problems)
        self._list.set(watch.number)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _look(self) -> list[NegotiationError]:
        try:
            self.office.revocations.refresh()
            self._holds.set(len(self.office.books.open_holds()))
        except NegotiationError as error:
            return [error]
        return list(self.office.revocations.errors.values())

    async def _request(self, request: Request) -> Response:
        started = time.perf_counter()
        try:
            call = self.office.admit(await _text(request), clock())
        except CheckError as error:
            self._requests.labels("unknown", error.code).inc()
            log("refused", "warning", code=error.code, client=request.client and request.client.host)
            return _failure(400 if error.code in ("malformed", "unknown-version") else 403, error)
        try:
            answer = await self.in_turn(self._answer, call)
        except NegotiationError as error:
            self._note(call, error.code, "warning" if isinstance(error, CheckError) else "error", started)
            return _failure(409, error)
        self._note(call, "ok", "info", started)
        return JSONResponse(dump(answer))

    def _answer(self, call: Call) -> Record:
        return self.office.answer(call, clock())  # The time at which its turn has come.

    def _note(self, call: Call, result: str, level: Level, started: float) -> None:
        self._requests.labels(call.operation, result).inc()
        self._seconds.labels(call.operation).observe(time.perf_counter() - started)
        chain, transaction = call.mandate.chain, getattr(call.arguments, "transaction", None)
        log(call.operation, level, result=result, agent=chain.agent, token=chain.id, transaction=transaction)

    async def _revocations(self, request: Request) -> Response:
        try:
            await self.in_turn(self.office.revocations.take, await _text(request))
        except NegotiationError as error:
            log("revocations-refused", "warning", code=error.code, client=request.client and request.client.host)
            return _failure(409 if error.code == "stale-revocations" else 400, error)
        return JSONResponse({"number": self.office.revocations.number})

    async def _health(self) -> Response:
        failing = {"store" if is_store_failure(problem) else "revocations" for problem in self._problems}
        checks = {name: "failed" if name in failing else "ok" for name in ("store", "revocations")}
        return JSONResponse({"ok": not failing, "checks": checks}, 503 if failing else 200)

    async def _metrics(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)


async def _text(request: Request) -> str:
    return (await request.body()).decode("ascii", "replace").strip()


def _failure(status: int, error: NegotiationError) -> Response:
    """`status` is for a refusal. Any other error describes the approver's own machine, and stays in its log."""
    if isinstance(error, CheckError):
        failure = wire.Failure(error.code, printable(error.cause), printable(error.fix))
    else:
        status, failure = 503, wire.Failure(error.code, "it cannot use its books", "See the approver's log.")
    return JSONResponse({"error": dump(failure)}, status)
