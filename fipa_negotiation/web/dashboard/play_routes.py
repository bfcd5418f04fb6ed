"""The routes that start and stop runs, and those of the people who sit in them."""

from fastapi import APIRouter, Request, Response

from fipa_negotiation.runtime.seats import SeatPreview, SeatQuestion
from fipa_negotiation.scenario.backstage import billing_of
from fipa_negotiation.web.dashboard import shapes
from fipa_negotiation.web.dashboard.answers import Our, shaped
from fipa_negotiation.web.dashboard.bodies import Move, NewRun
from fipa_negotiation.web.dashboard.catalogue import bundled_scenarios
from fipa_negotiation.web.dashboard.library import id_of
from fipa_negotiation.web.dashboard.plays import Play
from fipa_negotiation.web.openapi import errors, json_body
from fipa_negotiation.web.requests import read_body
from fipa_negotiation.web.responses import Problem

_MOVE = {"schema": {"$ref": "#/components/schemas/SeatMove"}, "example": {"act": "offer", "terms": {"price": "52000"}}}
_TAKES_MOVE = {"requestBody": {"required": True, "content": {"application/json": _MOVE}}}
_TAKES_NOTHING = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}

router = APIRouter()


@router.get("/scenarios", response_model=shapes.Scenarios)
async def list_scenarios(board: Our) -> Response:
    """The bundled scenarios."""
    return shaped(shapes.Scenarios(scenarios=await board.library.off_loop(bundled_scenarios)))


@router.post(
    "/runs",
    status_code=201,
    response_model=shapes.Run,
    responses=errors(_429="Too many runs are being played."),
    openapi_extra=json_body(NewRun, {"scenario": "software-licence", "pace": 0.5}),
)
async def start_run(board: Our, request: Request) -> Response:
    """Start a bundled scenario. The answer comes once its negotiation has opened."""
    return shaped(_described(await board.start(read_body(NewRun, await request.body()))), 201)


@router.get("/runs", response_model=shapes.Runs)
async def list_runs(board: Our) -> Response:
    """Those that this server is playing, and the last 100 that it has played."""
    return shaped(shapes.Runs(runs=[_described(play) for play in reversed(board.player.plays.values())]))


@router.get("/runs/{id}", response_model=shapes.Run)
async def get_run(board: Our, id: str) -> Response:
    """How it stands."""
    return shaped(_described(board.player.find(id)))


@router.post("/runs/{id}/stop", response_model=shapes.Run, openapi_extra=_TAKES_NOTHING)
async def stop_run(board: Our, id: str) -> Response:
    """Its parties withdraw, unless they have voted or wait for a review. Its record stays."""
    await board.player.stop(play := board.player.find(id))
    return shaped(_described(play))


@router.get("/seats", response_model=shapes.WaitingSeats)
async def list_seats(board: Our) -> Response:
    """The questions that wait for a person."""
    fields = set(shapes.Seat.model_fields)
    seats = [shapes.Seat(source=id_of(path), **one.model_dump(include=fields)) for path, one in board.seating.waiting()]
    return shaped(shapes.WaitingSeats(seats=seats))


@router.get("/seats/{id}", response_model=SeatQuestion)
async def get_seat(board: Our, id: str) -> Response:
    """One question, from its own party's side."""
    return shaped(board.seating.find(id))


@router.post("/seats/{id}/preview", response_model=SeatPreview, openapi_extra=_TAKES_MOVE)
async def preview_move(board: Our, request: Request, id: str) -> Response:
    """What a move would come to, and what is wrong with it. Nothing is sent."""
    return shaped(await board.seating.preview(id, await _move(request)))


@router.post("/seats/{id}/answer", status_code=204, openapi_extra=_TAKES_MOVE)
async def send_move(board: Our, request: Request, id: str) -> Response:
    """Make a move. One with a problem is refused, and its question stays."""
    await board.seating.answer(id, await _move(request))
    return Response(status_code=204)


async def _move(request: Request) -> Move:
    return read_body(Move, await request.body(), fraction=str)  # A seat reads text exactly.


def _described(play: Play) -> shapes.Run:
    stage, error = play.stage, play.error
    return shapes.Run(
        id=play.id,
        **billing_of(stage)._asdict(),
        state=play.state,
        source=play.source,
        negotiation=play.negotiation,
        outcome=play.result.outcome if play.result else None,
        error=Problem(code=error.code, cause=error.cause, fix=error.fix, field=None) if error else None,
    )
