"""Logs a slixmpp client in, with verified TLS and a time limit, and keeps it logged in.

Only this module reconnects, and an attempt is over before the next begins, since they share one client and its events.
"""

import asyncio
import hashlib
import logging
import random
import ssl
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from slixmpp.exceptions import IqError, IqTimeout
from slixmpp.util.sasl.mechanisms import SCRAM

from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.runtime.config import Login

logger = logging.getLogger("fipa_negotiation")

CONNECT_TIMEOUT, LOGIN_TIMEOUT = 5.0, 20.0
PING_INTERVAL = 15.0
_SILENT_INTERVALS = 2  # So a dead link is given up 30 to 45 s after its last stanza.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
_PING = '<iq type="get" id="alive" to="{}"><ping xmlns="urn:xmpp:ping"/></iq>'
_DELETE_ACCOUNT = '<iq type="set" id="leave"><query xmlns="jabber:iq:register"><remove/></query></iq>'


def _salted_password(scram: Any, password: bytes | str, salt: bytes, iterations: int) -> bytes:
    secret = password.encode() if isinstance(password, str) else password
    return hashlib.pbkdf2_hmac(scram.hash().name, secret, salt, iterations)


# SCRAM's Hi() is PBKDF2 (RFC 5802 section 2.2). slixmpp's own, in Python, blocks the loop for 0.1 s a login.
SCRAM.Hi = _salted_password  # type: ignore[method-assign,assignment]


@lru_cache(maxsize=8)
def _context(ca: str | None) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=ca)


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    try:
        return _context(
            ca_file.read_text(errors="ignore").encode("ascii", "ignore").decode() or "?" if ca_file else None
        )
    except (OSError, ValueError) as error:
        cause = f"cannot read a certificate from it ({getattr(error, 'strerror', error)})"
        raise InputError("bad-ca-file", cause, "Name the server's CA, in PEM form.", file=str(ca_file)) from None


def _pauses() -> Iterator[float]:
    """With jitter, so that the agents of a restarted server do not all return at once."""
    pause = _FIRST_PAUSE
    while True:
        yield random.uniform(pause / 2, pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def _most_telling(errors: list[UnavailableError]) -> UnavailableError:
    """A server that refused says more than those that were down."""
    down = UnavailableError("unreachable", "; ".join(error.cause for error in errors), errors[0].fix)
    return next((error for error in errors if error.code != "unreachable"), down)


class Connection:
    def __init__(self, client: Any, login: Login, on_login: Callable[[], None] | None = None) -> None:
        """`on_login` is called after every login, once presence is in effect."""
        self._client, self._login, self._on_login = client, login, on_login
        self._host, self._port = login.host, login.port
        self._attempt: asyncio.Future[None] | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._answered = self._connected = self._closed = False
        self._silence = 0
        self._registration = ""
        client.ssl_context = tls_context(login.ca_file)
        client.default_port = login.port
        client.del_event_handler("session_start", client.session_start)
        client.del_event_handler("register", client.register)
        client.plugin["xep_0199"].disable_keepalive()  # SPADE turns it on, and it would reconnect behind our back.
        client.add_filter("in", self._heard)
        handlers = {
            "session_start": self._started,
            "register": self._register,
            "connection_failed": self._connection_failed,
            "ssl_cert": self._secured,
            "ssl_invalid_chain": self._untrusted,
            "failed_all_auth": self._rejected,
            "disconnected": self._disconnected,
        }
        for event, handler in handlers.items():
            client.add_event_handler(event, handler)

    @property
    def connected(self) -> bool:
        """Logged in, with presence in effect."""
        return self._connected

    @property
    def address(self) -> str:
        """The `host:port` of the latest attempt, and so of the session while connected."""
        return f"{self._host or self._client.boundjid.domain}:{self._port}"

    async def open(self) -> None:
        try:
            await self._log_in()
        except BaseException as error:
            down = isinstance(error, UnavailableError) and error.code == "unreachable"
            if self._closed or not (down and self._login.patient):
                await self.close()
                raise
            logger.warning("%s", error)
        self._keeper = asyncio.create_task(self._keep())

    async def close(self) -> None:
        client, logged_in = self._client, self._connected
        self._connected, self._closed = False, True
        if self._keeper:
            self._keeper.cancel()
        if logged_in and self._login.throwaway:
            client.send(_DELETE_ACCOUNT)  # Not awaited, since a server may answer by closing the stream.
        client.cancel_connection_attempt()
        if logged_in:
            await client.disconnect(wait=1)
        client.abort()
        if sender := client._run_out_filters:  # slixmpp ends this task only when the client is collected.
            sender.cancel()

    async def _log_in(self) -> None:
        errors = []
        for address in [(self._login.host, self._login.port), *self._login.fallbacks]:
            self._host, self._port = address
            try:
                await self._start_session()
                break
            except UnavailableError as error:
                if self._closed:
                    raise
                errors.append(error)
                await self._hang_up()
        else:
            raise _most_telling(errors)
        self._connected = True
        try:
            if self._on_login:
                self._on_login()
        except Exception:  # It must not end the task that reconnects.
            logger.exception("%s failed to act on its login", self._client.boundjid.bare)

    async def _start_session(self) -> None:
        client = self._client
        self._attempt, self._answered = asyncio.get_running_loop().create_future(), False
        try:
            client.connect(*((self._host, self._port) if self._host else ()))
            await asyncio.wait([self._attempt], timeout=CONNECT_TIMEOUT)
            if self._answered:
                await asyncio.wait([self._attempt], timeout=LOGIN_TIMEOUT)
            self._fail("unreachable", "it did not answer with TLS and a login in time", "Check the host and port.")
            await self._attempt
        finally:
            self._attempt.cancel()
        if client.sessionstarted:
            # A round trip, so that our presence is in effect before anyone is told to write to us.
            roster = client.get_roster(timeout=CONNECT_TIMEOUT)
            roster.add_done_callback(lambda done: done.cancelled() or done.exception())  # An error will do as well.
            await asyncio.wait([roster, client.disconnected], return_when=asyncio.FIRST_COMPLETED)
        if not client.sessionstarted:
            raise self._error("unreachable", "it closed the connection after the login", "Check the server's log.")

    async def _hang_up(self) -> None:
        client = self._client
        client.cancel_connection_attempt()
        if client.transport:
            client.abort()
            await asyncio.wait([client.disconnected], timeout=0.25)  # asyncio reports no loss during a TLS handshake.

    async def _keep(self) -> None:
        while True:
            if self._connected:
                await self._watch()
                logger.warning("%s lost its connection to %s", self._client.boundjid.bare, self.address)
            reported = ""
            for pause in _pauses():
                await asyncio.sleep(pause)
                try:
                    await self._log_in()
                    break
                except UnavailableError as error:
                    if error.code != reported:
                        logger.warning("%s", error)
                    reported = error.code
            logger.info("%s is logged in at %s", self._client.boundjid.bare, self.address)

    async def _watch(self) -> None:
        """Returns when the link is gone. Any stanza is a sign of life, since a ping may wait behind a backlog."""
        client, self._silence = self._client, 0
        while self._connected and self._silence <= _SILENT_INTERVALS:
            if self._silence:
                client.send(_PING.format(client.boundjid.domain))
            await asyncio.wait([client.disconnected], timeout=PING_INTERVAL)
            self._silence += 1
        self._connected = False
        await self._hang_up()

    def _heard(self, stanza: object) -> object:
        self._silence = 0
        return stanza

    def _error(self, code: str, cause: str, fix: str) -> UnavailableError:
        return UnavailableError(code, f"{self._client.boundjid.bare} cannot log in at {self.address}: {cause}", fix)

    def _fail(self, code: str, cause: str, fix: str) -> None:
        if self._attempt and not self._attempt.done():
            self._attempt.set_exception(self._error(code, cause, fix))

    def _started(self, _: object) -> None:
        self._client.send_presence(
            ppriority=self._login.priority
        )  # pyjabber routes to a bare JID only with a priority.
        if self._attempt and not self._attempt.done():
            self._attempt.set_result(None)

    def _secured(self, _: object) -> None:
        self._answered = True

    async def _register(self, _: object) -> None:
        if not self._answered:  # Never send a password in the clear.
            return
        request = self._client.Iq(stype="set")
        request["register"]["username"] = self._client.boundjid.user
        request["register"]["password"] = self._login.password
        try:
            await request.send(timeout=LOGIN_TIMEOUT)
        except (IqError, IqTimeout) as error:
            self._registration = f" (registration: {getattr(error, 'condition', 'timeout')})"

    def _connection_failed(self, error: object) -> None:
        if self._host:  # With DNS records there may be other addresses to try.
            self._fail("unreachable", str(error), "Check that the server is running there.")

    def _untrusted(self, error: object) -> None:
        cause = f"its certificate is not trusted ({getattr(error, 'verify_message', error)})"
        self._fail("untrusted-server", cause, "Name its CA with --ca-file or `ca_file`, and use the name it certifies.")

    def _rejected(self, _: object) -> None:
        if not self._answered:
            self._fail("untrusted-server", "it does not offer TLS", "Enable STARTTLS on the server.")
        elif self._login.register:
            fix = "Allow registration on the server, or give the party a `jid` and `password_env`."
            self._fail("login-refused", f"it would not make the account{self._registration}", fix)
        self._fail("login-refused", "it refused the password", "Check the JID and the password.")

    def _disconnected(self, reason: object) -> None:
        self._client.sessionstarted = self._connected = False
        if isinstance(reason, ssl.SSLCertVerificationError):
            self._untrusted(reason)
        self._fail(
            "unreachable", f"it closed the connection ({reason or 'no reason'})", "Check that it serves this domain."
        )
