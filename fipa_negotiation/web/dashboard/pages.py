"""Serves the files of `static/`. They hold nothing private, so they need no token, and a browser may keep them."""

import hashlib
from functools import cache
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.exceptions import HTTPException

from fipa_negotiation.web.dashboard.access import ROOT

STATIC = Path(__file__).with_name("static")
# The system's own table differs between machines, and with `nosniff` a wrong type stops a script.
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
}
_OTHER = "text/plain; charset=utf-8"


class _Static(PathConvertor):
    regex = "(?!v1/).*"  # Or a wrong path or method in the API would be told as a missing file.


register_url_convertor("static", _Static())
router = APIRouter(include_in_schema=False)


@router.get("/")
@router.get(ROOT)
async def to_dashboard() -> Response:
    return RedirectResponse(f".{ROOT}/")


@router.api_route(ROOT + "/{name:static}", methods=["GET", "HEAD"])
async def static_file(request: Request, name: str) -> Response:
    """A name is only ever looked up among the files that are there, and never becomes a path."""
    if (file := _files(STATIC).get(name or "index.html")) is None:
        raise HTTPException(404)
    body, tag, kind = file
    headers = {"etag": tag, "cache-control": "no-cache"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type=kind)


@cache
def _files(folder: Path) -> dict[str, tuple[bytes, str, str]]:
    """Read once, since a page asks for some thirty while the sources are being opened."""
    return {path.relative_to(folder).as_posix(): _read(path) for path in folder.rglob("*") if path.is_file()}


def _read(path: Path) -> tuple[bytes, str, str]:
    body = path.read_bytes()
    return body, f'"{hashlib.sha256(body).hexdigest()[:32]}"', _TYPES.get(path.suffix, _OTHER)
