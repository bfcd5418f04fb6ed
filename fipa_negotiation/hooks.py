"""Calls a company's own HTTP systems: JSON POSTs, signed as the Standard Webhooks specification says.

A request goes to the configured URL and nowhere else. No error or `repr` shows the secret, or more of the URL
than its scheme, host and port, since any other part may hold a credential.
"""

import asyncio
import base64
import hmac
import ipaddress
import json
import os
import re
import ssl
import time
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn
from urllib.parse import urlsplit

from fipa_negotiation.documents.environment import read_variable
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.wire import Json, digest, to_json

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 65_536
MIN_SECRET_BYTES = 24  # The specification's minimum.
PLUGIN_BACKSTOP = 3600.0  # The timeout for a plug-in's request, which the runtime cancels at `plugin_timeout`.

_PREFIX = "whsec_"
_MAKE_SECRET = f"Set it to {_PREFIX} followed by the output of `openssl rand -base64 32`, here and at the receiver."
_HEADERS = {"content-type": "application/json", "accept-encoding": "identity", "user-agent": "fipa-negotiation"}


class HookSpec(FileModel):
    url: str
    secret_env: str
    """The environment variable that holds the signing secret."""
    ca_file: str | None = None
    """The certificates to trust, instead of the system's."""


@dataclass(frozen=True)
class Hook:
    url: str = field(repr=False)
    secret: bytes = field(repr=False)
    """Empty if it was read with `need_secret=False`."""
    ca_file: Path | None = None

    @property
    def origin(self) -> str:
        return origin_of(self.url)


class Reply(NamedTuple):
    status: int
    json: Json | None
    """`None` unless the body is one JSON object within the size limit. Fractions are `Decimal`."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


def read_hook(url: str, secret_env: str, ca_file: str | Path | None, place: Place, *, need_secret: bool = True) -> Hook:
    """`place` is the mapping that holds the three keys."""
    _check_url(url, place.at("url"))
    if secret_env.startswith(_PREFIX) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", secret_env):
        fix = "Put the secret in a variable, and write only its name here, like ERP_SECRET."
        raise place.at("secret_env").error("bad-value", "this is not the name of an environment variable", fix)
    path = None if ca_file is None else (place.folder / ca_file).absolute()
    with place.at("ca_file").blame():
        read_tls(path)
    return Hook(url, _read_secret(secret_env, place.at("secret_env")) if need_secret else b"", path)


class Caller:
    """Keeps connections to one hook, on the event loop of its first `post`. It may be made in any thread."""

    def __init__(self, hook: Hook) -> None:
        if not hook.secret:
            raise InputError("no-secret", f"there is no secret for {hook.origin}", "Read the hook with its secret.")
        import aiohttp  # Slow, so it is paid for here: not by every command, nor by the first request.

        self.hook, self._tls = hook, read_tls(hook.ca_file)
        self._session: aiohttp.ClientSession | None = None

    async def post(self, id: str, body: Json, *, timeout: float, path: str = "") -> Reply:
        """One attempt, to the hook's URL or to `path` below it. Any status is a reply, and none is followed.

        Repeat the `id` in a retry. One that is not just letters, digits, `_` and `-` is sent as its hash.
        """
        import aiohttp

        if self._session is None:
            self._session = aiohttp.ClientSession(
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=None),
                auto_decompress=False,
                trust_env=False,
            )
        url, data = _below(self.hook.url, path), to_json(body).encode()
        headers = _HEADERS | _signed(self.hook.secret, id, data)
        try:
            async with (
                asyncio.timeout(timeout),
                self._session.post(url, data=data, headers=headers, allow_redirects=False, ssl=self._tls) as response,
            ):
                return Reply(response.status, await _read_json(response))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            cause, fix = _explain(error, timeout)
        # Raised out here, so that it keeps no link to aiohttp's error, which quotes the URL.
        raise UnavailableError("hook-unreachable", f"{self.hook.origin} {cause}", fix)

    async def close(self) -> None:
        session, self._session = self._session, None
        if session is not None:
            await session.close()


def origin_of(url: str) -> str:
    """The part of it that may be shown."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_url(url: str, place: Place) -> None:
    if not is_http_url(url) or re.search(r"[\s#]", url):
        fix = "Write it like https://erp.acme.example/deals, with no spaces and no #."
        raise place.error("bad-value", "this is not an HTTP or HTTPS URL", fix)


def _read_secret(variable: str, place: Place) -> bytes:
    text = read_variable(variable, place, "no-secret", _MAKE_SECRET).strip()
    secret = os.fsencode(text)
    if text.startswith(_PREFIX):
        encoded = text.removeprefix(_PREFIX)
        try:
            secret = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except ValueError:
            raise place.error("bad-secret", f"{variable} is not base64 after {_PREFIX}", _MAKE_SECRET) from None
    if len(secret) < MIN_SECRET_BYTES:
        raise place.error("bad-secret", f"the secret in {variable} is under {MIN_SECRET_BYTES} bytes", _MAKE_SECRET)
    return secret


def read_tls(ca_file: Path | None) -> ssl.SSLContext | bool:
    """True stands for aiohttp's own verifying context, which loads the system's certificates only once."""
    try:
        return True if ca_file is None else ssl.create_default_context(cafile=ca_file)
    except FileNotFoundError:
        fix = "The path is relative to the file that names it."
        raise InputError("no-file", f"there is no file {ca_file}", fix) from None
    except OSError:
        raise InputError("bad-value", f"no certificate can be read from {ca_file}", "Name a PEM file.") from None


def _below(url: str, path: str) -> str:
    parts = urlsplit(url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{path}").geturl() if path else url


def _signed(secret: bytes, id: str, data: bytes) -> dict[str, str]:
    # The signed parts are joined with full stops, so an id may hold none.
    id = id if re.fullmatch(r"[A-Za-z0-9_-]{1,128}", id) else f"msg_{digest(id)[:32]}"
    timestamp = str(int(time.time()))
    signature = base64.b64encode(hmac.digest(secret, f"{id}.{timestamp}.".encode() + data, "sha256")).decode()
    return {"webhook-id": id, "webhook-timestamp": timestamp, "webhook-signature": f"v1,{signature}"}


async def _read_json(response: "aiohttp.ClientResponse") -> Json | None:
    data = b""
    async for chunk in response.content.iter_chunked(MAX_REPLY_BYTES):
        if len(data := data + chunk) > MAX_REPLY_BYTES:
            return None
    try:
        value = json.loads(data, parse_float=Decimal, parse_constant=_refuse, object_pairs_hook=_unique)
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _refuse(what: str) -> NoReturn:
    raise ValueError(what)


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    return value if len(value := dict(pairs)) == len(pairs) else _refuse("a key appears twice")


def _explain(error: Exception, timeout: float) -> tuple[str, str]:
    reason = getattr(error, "certificate_error", None) or getattr(error, "os_error", error)
    if isinstance(reason, ssl.SSLCertVerificationError):
        cause = f"has a certificate that cannot be trusted ({reason.verify_message})"
        return cause, "Check the host's name, or give its CA as `ca_file`."
    if isinstance(reason, ssl.SSLError):
        return f"failed in TLS ({reason.reason})", "Check that it serves HTTPS on that port."
    fix = "Check `url`, and that the system is running."
    if isinstance(reason, TimeoutError):
        return f"gave no answer within {timeout:g} s", fix
    number = getattr(reason, "errno", None) or 0
    return f"could not be reached ({os.strerror(number) if number > 0 else type(error).__name__})", fix
