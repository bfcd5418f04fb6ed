"""Serves an ASGI application inside the running loop. Plain HTTP never leaves the machine."""

import asyncio
import errno
import json
import signal
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, NegotiationError, UnavailableError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.hooks import is_loopback
from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.wire import Json

with needs_extra("api", "serving HTTP"):
    import uvicorn
    from starlette.responses import Response
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1_048_576

_BODY_TIMEOUT = 30.0
_LAST_REQUESTS = 3


Describe = Callable[[NegotiationError], Json]


def _as_error(error: NegotiationError) -> Json:
    return {"error": {"code": error.code, "cause": error.cause, "fix": error.fix, "field": None}}


@asynccontextmanager
async def serving(
    app: ASGIApp, spec: ListenSpec, place: Place, *, max_body: int | None = MAX_BODY_BYTES
) -> AsyncIterator[str]:
    """Gives the base URL. `place` is the mapping that holds the keys of `spec`. The app's lifespan is not run.

    `max_body` is `None` for an application whose parts are each `limited` already.
    """
    certificate, key = check_listener(spec, place)
    config = uvicorn.Config(
        app if max_body is None else limited(app, max_body),
        ssl_certfile=certificate,
        ssl_keyfile=key,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_LAST_REQUESTS,
    )
    with closing(_listen(spec)) as listener:
        server = _Server(config)
        task = asyncio.create_task(server.serve([listener]))
        try:
            while not server.started and not task.done():
                await asyncio.sleep(0.005)
            if task.done():
                task.result()
            host = f"[{spec.host}]" if ":" in spec.host else spec.host
            yield f"{'https' if certificate else 'http'}://{host}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task


def stop_on_signal() -> asyncio.Event:
    """SIGTERM and SIGINT set it."""
    stop = asyncio.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


def check_listener(spec: ListenSpec, place: Place) -> tuple[str, str] | tuple[None, None]:
    """Check all that can be checked without taking the port. Gives the paths of the certificate and its key."""
    if spec.cert_file is None and spec.key_file is None:
        if not is_loopback(spec.host):
            fix = "Give `cert_file` and `key_file`, or listen on 127.0.0.1 behind a proxy that does TLS."
            raise place.at("host").error("needs-tls", "plain HTTP is served on loopback only", fix)
        return None, None
    paths = []
    for field, name in (("cert_file", spec.cert_file), ("key_file", spec.key_file)):
        if name is None:
            raise place.error("missing-key", f"HTTPS needs `{field}` too", "Give both `cert_file` and `key_file`.")
        if not (path := place.folder / name).is_file():
            fix = "The path is relative to the file that names it."
            raise place.at(field).error("no-file", f"there is no file {path}", fix)
        paths.append(str(path))
    try:
        # Without a password, OpenSSL would ask the terminal for that of an encrypted key.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(paths[0], paths[1], password="")
    except OSError as error:
        reason = getattr(error, "reason", None) or ("not PEM" if isinstance(error, ssl.SSLError) else error.strerror)
        fix = "Give a PEM certificate and its own unencrypted key, both readable by this user."
        raise place.at("cert_file").error("bad-certificate", f"it cannot be used ({reason})", fix) from None
    return paths[0], paths[1]


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


def _listen(spec: ListenSpec) -> socket.socket:
    family = socket.AF_INET6 if ":" in spec.host else socket.AF_INET
    # asyncio turns off Nagle's algorithm only for sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((spec.host, spec.port))
        listener.listen()
    except (OSError, TypeError) as error:
        listener.close()
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            cause = f"another program is listening on port {spec.port} of {spec.host}"
            raise UnavailableError("port-in-use", cause, "Stop it, or choose another `port`.") from None
        cause = f"cannot listen on port {spec.port} of {spec.host} ({getattr(error, 'strerror', error)})"
        raise UnavailableError("cannot-listen", cause, "Check `host` and `port`.") from None
    return listener


def limited(app: ASGIApp, limit: int, describe: Describe = _as_error) -> ASGIApp:
    """The application is called only once the whole body has come, within the limit."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def refuse(status: int, error: InputError) -> None:
            await Response(json.dumps(describe(error)), status, media_type="application/json")(scope, receive, send)

        body, more = bytearray(), True
        try:
            async with asyncio.timeout(_BODY_TIMEOUT):
                while more and len(body) <= limit:
                    if (message := await receive())["type"] != "http.request":
                        return
                    body += message.get("body", b"")
                    more = message.get("more_body", False)
        except TimeoutError:
            cause = f"the body had not come after {_BODY_TIMEOUT:g} s"
            await refuse(408, InputError("too-slow", cause, "Send it again."))
            return
        if len(body) > limit:
            await refuse(413, InputError("too-large", f"the body is over {limit} bytes", "Send less."))
            return
        unread: list[Message] = [{"type": "http.request", "body": bytes(body), "more_body": False}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await app(scope, replay, send)

    return guarded
