"""The dashboard as an application. Only its static files and its OpenAPI document are served without the token."""

import json
from functools import cache

from fastapi import Depends, FastAPI, Response
from starlette.types import ASGIApp

from fipa_negotiation.web.bearer import requiring
from fipa_negotiation.web.dashboard import pages, play_routes, record_routes, review_routes
from fipa_negotiation.web.dashboard.access import ROOT, TOKEN_VARIABLE
from fipa_negotiation.web.dashboard.board import Board
from fipa_negotiation.web.dashboard.shield import shielded
from fipa_negotiation.web.openapi import errors
from fipa_negotiation.web.problems import Statuses, handle_errors, new_app
from fipa_negotiation.web.requests import MAX_BODY_BYTES
from fipa_negotiation.web.server import limited

_API = f"{ROOT}/v1"
_DOCUMENT = f"{_API}/openapi.json"
_STATUS: Statuses = {
    400: ("malformed",),
    401: ("unauthorized",),
    403: ("hidden-side", "needs-principal", "cannot-start"),
    404: ("unknown-source", "unknown-negotiation", "unknown-item", "unknown-run", "unknown-question", "no-certificate"),
    409: ("not-pending", "already-ruled", "in-use", "not-waiting"),
    429: ("busy",),
}
_ERRORS = errors(
    _401="The bearer token is missing or wrong.",
    _503="A store or a server has failed, or this one is stopping.",
    _4XX="The request is wrong, or cannot be met as things stand.",
)


def make_app(board: Board) -> ASGIApp:
    return shielded(limited(make_routes(board), MAX_BODY_BYTES), board.showing.access)


def make_routes(board: Board) -> FastAPI:
    app = new_app("fipa-negotiation dashboard", "Negotiations, reviews, runs and seats, as the dashboard shows them.")
    app.state.board = board
    handle_errors(app, _STATUS, _DOCUMENT)

    async def note_visit() -> None:
        board.visited.set()

    access = board.showing.access
    origin = f"the value of the server's {TOKEN_VARIABLE}" if access.fixed else "the token in the link that was printed"
    guards = [Depends(requiring(access.token, origin)), Depends(note_visit)]
    for router in record_routes.router, review_routes.router, play_routes.router:
        app.include_router(router, prefix=_API, dependencies=guards, responses=_ERRORS)
    document = cache(lambda: json.dumps(app.openapi()))

    @app.get(_DOCUMENT, include_in_schema=False)
    def get_openapi() -> Response:
        return Response(document(), media_type="application/json")

    app.include_router(pages.router)
    return app
