"""The routes of the review desk."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from fipa_negotiation.web.dashboard import shapes
from fipa_negotiation.web.dashboard.answers import Our, shaped
from fipa_negotiation.web.dashboard.bodies import ItemsQuery, NewRuling, SideQuery
from fipa_negotiation.web.dashboard.cases import describe_case
from fipa_negotiation.web.dashboard.events import event
from fipa_negotiation.web.openapi import errors, json_body
from fipa_negotiation.web.problems import reply
from fipa_negotiation.web.requests import read_body

router = APIRouter()


@router.get("/reviews", response_model=shapes.Items)
async def list_reviews(board: Our, query: Annotated[ItemsQuery, Query()]) -> Response:
    """One page of the items of all sources."""
    return await board.library.off_loop(lambda: reply(board.inbox.page(query)))


@router.get("/reviews/{source}/{id}", response_model=shapes.Case)
async def get_review(board: Our, source: str, id: str, query: Annotated[SideQuery, Query()]) -> Response:
    """An item, what exceeds authority, and what each verdict would do. Its thread is that of its `negotiation`."""
    library, keys = board.library, board.showing.principal_keys
    return reply(await library.off_loop(lambda: describe_case(library.records.one(source), id, query.party, keys)))


@router.post(
    "/reviews/{source}/{id}/ruling",
    response_model=shapes.Ruled,
    response_description="It is in the journal.",
    responses={202: {"model": shapes.Ruled, "description": "It waits for the agent, or for the run to start."}}
    | errors(
        _403="It takes a principal's key that the server lacks.",
        _409="The item is closed, has a ruling that waits, or is of a run that is being played.",
    ),
    openapi_extra=json_body(NewRuling, {"verdict": "approve", "reviewer": "Purchasing", "note": "Legal has seen it"}),
)
async def rule(board: Our, request: Request, source: str, id: str) -> Response:
    """Approve, reject or amend. A run is then played on in the background."""
    ruled = await board.desk.rule(source, id, read_body(NewRuling, await request.body()))
    board.events.publish(event("reviews", source=source))
    return shaped(ruled, 200 if ruled.taken else 202)
