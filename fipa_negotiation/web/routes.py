"""The routes under /v1. Each is async, since the agent may only be touched from its own loop."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response

from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.runtime.register import ENDINGS
from fipa_negotiation.store.journal import Card
from fipa_negotiation.web import requests, responses
from fipa_negotiation.web.office import NOT_OPEN, Office
from fipa_negotiation.web.openapi import errors, json_body
from fipa_negotiation.web.problems import reply
from fipa_negotiation.web.responses import Negotiation
from fipa_negotiation.wire import Json


async def _office(request: Request) -> Office:
    office: Office = request.app.state.office
    return office


Our = Annotated[Office, Depends(_office)]
Key = Annotated[
    str,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]*$",
        min_length=1,
        max_length=255,
        description="Repeating a request with the same key opens nothing new. A key is kept for good.",
        examples=["PO-1042"],
    ),
]


def _window(query: requests.PageQuery) -> tuple[int, int, bool]:
    return int(query.after), query.limit + 1, query.order == "newest"


def _page(name: str, cards: list[Card], limit: int) -> Response:
    """`cards` has one more than the limit, if there is another page."""
    after = str(cards[limit - 1].serial) if len(cards) > limit else None
    return reply({name: [card.body for card in cards[:limit]], "next": after})


router = APIRouter(
    prefix="/v1",
    responses=errors(
        _401="The bearer token is missing or wrong.",
        _503="The agent cannot do this now. Repeat the request later.",
        _4XX="The request is wrong.",
    ),
)
_UNKNOWN = errors(_404="There is no such negotiation.")
_LOCATION: Any = {"Location": {"description": "The negotiation's path.", "schema": {"type": "string"}}}


@router.post(
    "/negotiations",
    status_code=201,
    response_model=Negotiation,
    responses={
        201: {"description": "It was opened.", "headers": _LOCATION},
        200: {"model": Negotiation, "description": "This key opened it before.", "headers": _LOCATION},
    }
    | errors(
        _409="The key was used with another body.",
        _422="The body is wrong, or nobody offers its service. The key stays unused.",
    ),
    openapi_extra=json_body(requests.NewNegotiation, responses.NEW_NEGOTIATION),
)
async def open_negotiation(
    office: Our, request: Request, key: Key, query: Annotated[requests.PostQuery, Query()]
) -> Response:
    """Open a negotiation. With `wait`, answer once its status is no longer `open`."""
    instruction = requests.read_body(requests.NewNegotiation, await request.body()).instruction()
    summary, new = await office.open(instruction, key, query.wait)
    return reply(summary, 201 if new else 200, {"location": f"/v1/negotiations/{summary['id']}"})


@router.get("/negotiations", response_model=responses.Negotiations)
async def list_negotiations(office: Our, query: Annotated[requests.NegotiationsQuery, Query()]) -> Response:
    """One page of them, whoever opened them. `awaiting-work` gives committed contract nets that lack a report."""
    window = _window(query)
    if query.status == "awaiting-work":
        return _page("negotiations", await office.awaiting_work(*window), query.limit)
    return _page("negotiations", await office.select(Kind.NEGOTIATION, query.status, *window), query.limit)


@router.get("/negotiations/{id}", response_model=Negotiation, responses=_UNKNOWN)
async def get_negotiation(office: Our, id: str, query: Annotated[requests.GetQuery, Query()]) -> Response:
    """Its status, and its deals with their certificates."""
    return reply(await office.negotiation(id, query.wait, ENDINGS if query.until == "ended" else NOT_OPEN))


@router.delete(
    "/negotiations/{id}",
    response_model=Negotiation,
    response_description="It has ended with no deal.",
    responses={202: {"model": Negotiation, "description": "A commit is still being settled. Repeat the request."}}
    | _UNKNOWN
    | errors(_409="The agent has voted yes, or the deal is committed."),
)
async def withdraw(office: Our, id: str) -> Response:
    """Leave a negotiation. Its record stays."""
    summary = await office.withdraw(id)
    return reply(summary, 200 if summary["status"] in ENDINGS else 202)


@router.get(
    "/negotiations/{id}/certificates/{n}",
    response_model=Json,
    responses=errors(_404="There is no such negotiation or certificate."),
)
async def get_certificate(office: Our, id: str, n: Annotated[int, Path(ge=0)]) -> Response:
    """The certificate of `deals[n]`, as `audit verify` takes it."""
    return reply(await office.certificate(id, n))


@router.post(
    "/negotiations/{id}/work",
    response_model=Negotiation,
    responses=_UNKNOWN | errors(_409="No report is owed, or another was sent.", _422="The body is wrong."),
    openapi_extra=json_body(requests.NewReport, {"status": "done", "detail": "Shipped as DHL 4711"}),
)
async def report_work(office: Our, request: Request, id: str) -> Response:
    """As the winner of a contract net, tell the buyer how the work went. The same report may be repeated."""
    report = requests.read_body(requests.NewReport, await request.body())
    return reply(await office.report_work(id, report.status == "done", report.detail))


@router.get("/reviews", response_model=responses.Reviews)
async def list_reviews(office: Our, query: Annotated[requests.ReviewsQuery, Query()]) -> Response:
    """One page of the review items. Rulings are made with the `review` command."""
    return _page("reviews", await office.select(Kind.REVIEW, query.status, *_window(query)), query.limit)


@router.get("/reviews/{id}", response_model=responses.ReviewWithThread, responses=errors(_404="There is no such item."))
async def get_review(office: Our, id: str) -> Response:
    """An item, with its negotiation's whole thread."""
    return reply(await office.review(id))
