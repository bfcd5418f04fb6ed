"""The routes that only read: the server, its sources, their negotiations, and the stream of changes."""

from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from fipa_negotiation.documents.writer import pretty
from fipa_negotiation.scenario.pacing import WATCHABLE
from fipa_negotiation.views.models.listing import Listing
from fipa_negotiation.web.dashboard import shapes
from fipa_negotiation.web.dashboard.answers import Our, download, shaped
from fipa_negotiation.web.dashboard.bodies import ListQuery, SearchQuery, SideQuery
from fipa_negotiation.web.dashboard.plays import MAX_PLAYS
from fipa_negotiation.web.dashboard.sheets import list_sheet, offers_sheet
from fipa_negotiation.wire import Json

Side = Annotated[SideQuery, Query()]

_CSV, _STREAM = "text/csv", "text/event-stream"
_version = cache(version)

router = APIRouter()


def _text(kind: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {kind: {"schema": {"type": "string"}}}}}}


@router.get("/server", response_model=shapes.Server)
async def get_server(board: Our) -> Response:
    """What this server is, and what it can do."""
    server = shapes.Server(
        version=_version("fipa-negotiation"),
        command=board.showing.command,
        can_start=board.showing.runs is not None,
        max_runs=MAX_PLAYS,
        pace=WATCHABLE,
        run=board.featured.id if board.featured else None,
        time=datetime.now(UTC),
    )
    return shaped(server)


@router.get("/sources", response_model=shapes.Sources)
async def list_sources(board: Our) -> Response:
    """Every run and agent that is shown, each with any reason why it cannot be read."""
    return await board.library.off_loop(lambda: shaped(shapes.Sources(sources=board.library.records.sources())))


@router.get("/negotiations", response_model=Listing)
async def list_negotiations(board: Our, query: Annotated[ListQuery, Query()]) -> Response:
    """One page of them, newest first."""
    return await board.library.off_loop(lambda: shaped(board.library.listing(query)))


@router.get("/negotiations.csv", **_text(_CSV))
async def get_list_csv(board: Our, query: Annotated[SearchQuery, Query()]) -> Response:
    """All that fit, newest first."""
    return download(await board.library.off_loop(list_sheet, board.library.every_row(query)), "negotiations.csv", _CSV)


@router.get("/negotiations/{source}/{id}", response_model=shapes.Shown)
async def get_negotiation(board: Our, source: str, id: str, query: Side) -> Response:
    """Its thread, terms, frontier, bids, commits and account."""
    return await board.library.off_loop(lambda: shaped(board.library.negotiation(source, id, query.party)))


@router.get("/negotiations/{source}/{id}/offers.csv", **_text(_CSV))
async def get_offers_csv(board: Our, source: str, id: str, query: Side) -> Response:
    """A row for each offer, bid and acceptance."""
    sheet = await board.library.off_loop(lambda: offers_sheet(board.library.negotiation(source, id, query.party)))
    return download(sheet, f"offers-{id[:12]}.csv", _CSV)


@router.get("/negotiations/{source}/{id}/certificates/{hash}", response_model=Json)
async def get_certificate(board: Our, source: str, id: str, hash: str, query: Side) -> Response:
    """The certificate of the deal with this `hash`, as `audit verify` takes it."""
    text = await board.library.off_loop(lambda: pretty(board.library.certificate(source, id, hash, query.party)))
    return download(text, f"deal-{hash[:12]}.json", "application/json")


@router.get("/events", **_text(_STREAM))
async def get_events(board: Our) -> Response:
    """Server-sent events: `resync`, and then `negotiation`, `reviews`, `seat` and `run`, each naming what changed."""
    board.events.check_room()
    return StreamingResponse(board.events.stream(), media_type=_STREAM, headers={"x-accel-buffering": "no"})
